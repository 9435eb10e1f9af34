#!/bin/sh
# Usage: moved-prefix.sh PREFIX
# Moves an installation out of the checkout, then builds and runs the C example against it in every way.
set -eu
data=$PWD/examples/data/co2.csv
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mv "$1" "$work/moved"
cp -R examples/c "$work/source"
cd "$work"
unset LD_LIBRARY_PATH
export PKG_CONFIG_PATH="$work/moved/lib/pkgconfig"

libdir=$(pkg-config --variable=libdir ferrocast)
$CC source/forecast.c $(pkg-config --cflags --libs ferrocast) -Wl,-rpath,"$libdir" -o shared
cmake -S source -B cmake -DCMAKE_PREFIX_PATH="$work/moved" >/dev/null
cmake --build cmake >/dev/null

./shared "$data" co2.ferrocast >expected.txt 2>log.txt || { cat log.txt; exit 1; }
grep -q '^2002-01-05 ' expected.txt
agrees() {
    "$1" "$data" co2.ferrocast 2>log.txt | cmp - expected.txt || { cat log.txt; exit 1; }
}
agrees cmake/forecast
moved/bin/ferrocast predict co2.ferrocast "$data" 2>/dev/null | grep -q '^2002-01-05,'

rm moved/lib/libferrocast.so*
$CC source/forecast.c $(pkg-config --static --cflags --libs ferrocast) -o static
agrees ./static
agrees cmake/forecast-static
echo "the moved prefix works through pkg-config and CMake, shared and static"
