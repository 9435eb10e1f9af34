#!/bin/sh
# Usage: outside-checkout.sh PREFIX
# Tests the example as a new module outside the checkout, set up as the manual says, against a moved installation.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -RP "$1" "$work/moved"
cp -R bindings/go "$work/ferrocast"
mkdir "$work/service"
cp examples/go/*.go "$work/service"
cd "$work/service"
export PKG_CONFIG_PATH="$work/moved/lib/pkgconfig" LD_LIBRARY_PATH="$work/moved/lib"

$GO mod init service
$GO mod edit -require=ferrocast@v0.0.0 -replace=ferrocast=../ferrocast
$GO test -count=1 -race .
