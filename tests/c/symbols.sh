#!/bin/sh
# Usage: symbols.sh INSTALLED_LIB_FOLDER CARGO_ARTIFACT_FOLDER
# Every library exports just the names in packaging/symbols.txt, and that list only grows.
set -eu
list=packaging/symbols.txt

fail() {
    echo "$*" >&2
    exit 1
}

exports_the_list() {
    nm --defined-only --extern-only "$@" | awk 'NF == 3 { print $3 }' | LC_ALL=C sort | diff "$list" - ||
        fail "nm $*: the exports differ from $list. Add new names to it; never remove one."
}

exports_the_list --dynamic "$2/libferrocast.so"
exports_the_list --dynamic "$1/libferrocast.so"
exports_the_list "$1/libferrocast.a"

if grep -v '^ferrocast_' "$list"; then
    fail "every name in $list must start with ferrocast_"
fi

readelf --dynamic "$1/libferrocast.so" | grep -q 'SONAME.*\[libferrocast\.so\.1\]' || fail "the SONAME has changed"

for name in $(grep -ho 'ferrocast_[a-z_]*(' tests/frozen/v*/ferrocast.h | tr -d '('); do
    grep -qx "$name" "$list" || fail "$name was released, so it must stay in $list"
done

while read -r name; do
    grep -q "$name(" tests/c/nulls.c || fail "$name is missing from tests/c/nulls.c"
done <"$list"
