#!/bin/sh
# Usage: example.sh PROGRAM FERROCAST
# Runs the MPI example on two ranks, and compares its forecasts with those of the command line's fit in one process.
set -eu
program=$1 ferrocast=$2 mpirun=$PWD/tests/mpi/mpirun.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Five series of different lengths and levels. Rank 0 gets only the fourth.
awk 'BEGIN {
    print "unique_id,ds,y"
    for (s = 1; s <= 5; s++) for (t = 0; t < 60 + 25 * s; t++) print s "," t "," 10 * s + s * sin(t * 0.9) + sin(t * t)
}' >all.csv
awk -F, 'NR == 1 || $1 == 4' all.csv >0.csv
awk -F, '$1 != 4' all.csv >1.csv
config='{"model": {"kind": "dlinear", "horizon": 4, "lags": 14}, "train": {"steps": 200, "batch_size": 32}}'
echo "$config" >config.json
"$ferrocast" fit all.csv --config config.json --output alone.ferrocast >/dev/null
"$ferrocast" predict alone.ferrocast all.csv >alone.csv

agrees() {
    rm -f ranks.ferrocast
    sh "$mpirun" 2 "$program" "$config" ranks.ferrocast "$@"
    "$ferrocast" predict ranks.ferrocast all.csv | paste -d, - alone.csv | awk -F, '
        NR > 1 && $1 == $4 && $2 == $5 && ($3 - $6) ^ 2 < 1e-6 { close_rows++ }
        END { if (close_rows != 20) { print "only " close_rows + 0 " of 20 forecasts agree"; exit 1 } }'
}
agrees 0.csv 1.csv
agrees all.csv

if sh "$mpirun" 2 "$program" "$config" ranks.ferrocast 0.csv absent.csv 2>log.txt; then
    echo "a rank without its file went unnoticed"
    exit 1
fi
grep -q '^error: .*absent.csv' log.txt
echo "two ranks over MPI give the forecasts of one process"
