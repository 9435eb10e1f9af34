#!/bin/sh
# A script for the first release's command line. Later releases must run it unchanged, in an empty folder.
set -eu
export LC_ALL=C

fail() {
    echo "program.sh: $*" >&2
    exit 1
}

# rows FIRST END: two stores' prices and sales, on those days of 2024.
rows() {
    awk -v first="$1" -v end="$2" 'BEGIN {
        split("31 29 31 30 31 30", lengths)
        print "store,day,price,sales"
        for (store = 0; store < 2; store++) for (day = first; day < end; day++) {
            date = day + 1
            for (month = 1; date > lengths[month]; month++) date -= lengths[month]
            price = day * 7 % 11 / 5
            sales = 50 + 20 * store + 0.1 * day + 5 * sin(6.283185307179586 * day / 7) - 3 * price
            printf "%s,2024-%02d-%02d,%g,%.6f\n", store ? "south" : "north", month, date, price, sales
        }
    }'
}

# check FILE: it forecasts the rows of actual.csv.
check() {
    [ "$(head -n 1 "$1")" = store,day,forecast,q0.1,q0.9 ] || fail "the columns of $1"
    paste -d , actual.csv "$1" |
        awk -F , 'NR > 1 && ($1 != $5 || $2 != $6 || ($4 - $7) ^ 2 > 1.5 ^ 2 || $8 > $9) { exit 1 }' ||
        fail "the rows of $1"
}

# within KEY LOW HIGH FILE: the first number under that key of the JSON lies between them.
within() {
    tr -d ' \n' <"$4" | grep -o "\"$1\":[-+.0-9e]*" | head -n 1 |
        awk -F : -v low="$2" -v high="$3" '{ found = $2 != "" && $2 >= low && $2 <= high } END { exit !found }' ||
        fail "$1 in $4 is not from $2 to $3"
}

# refused COMMAND...: it blames its arguments, configuration or data, on standard error alone.
refused() {
    status=0
    ferrocast "$@" >out 2>err || status=$?
    [ "$status" = 2 ] && [ ! -s out ] && [ -s err ] || fail "ferrocast $* ended with $status"
}

rows 0 140 >sales.csv
rows 140 147 >actual.csv
cut -d , -f 1-3 actual.csv >future.csv
cat >job.yaml <<'END'
data: {time: day, target: sales, series: [store], future: [price]}
model:
  kind: additive
  quantiles: [0.1, 0.9]
END

ferrocast forecast sales.csv --config job.yaml --horizon 7 --future future.csv --plot forecast.svg >forecast.csv
check forecast.csv
grep -q '<svg' forecast.svg
ferrocast inspect sales.csv --config job.yaml --json >table.json
within rows 280 280 table.json

for resume in '' --resume; do
    ferrocast fit sales.csv --config job.yaml --horizon 7 --output model --checkpoint checkpoint $resume \
        --set train.solver=gradient --set train.epochs=100 --set train.learning_rate=0.02 \
        --profile profile.json --json >fit.json
    within epochs 100 100 fit.json
done
ferrocast predict model - --future future.csv --output predicted.csv --status status.csv <sales.csv
check predicted.csv
[ "$(grep -c ',ok' status.csv)" = 2 ] || fail "the status of each series"
ferrocast predict model sales.csv --future future.csv --components >components.csv
grep -q '^store,day,forecast,.*trend' components.csv
ferrocast inspect model --json >model.json
within horizon 7 7 model.json
ferrocast evaluate model sales.csv --json >scores.json
within mae 0 1 scores.json
ferrocast compare profile.json profile.json --threshold 10% --json >comparison.json
within slowdown 0 0 comparison.json

rows 0 100 | ferrocast prepare - --config job.yaml --output store >out
rows 100 140 | ferrocast prepare - --append --output store >out
ferrocast fit store --from model --output newer >out
ferrocast predict newer store --future future.csv >newer.csv
check newer.csv

ferrocast backtest sales.csv --config job.yaml --horizon 7 --holdout 14 --stride 7 --refit full --json \
    --output backtest.csv >backtest.json
for key in mae mse smape mase fit_seconds steps parameters; do within $key 0 1000000 backtest.json; done
grep -q '"baseline"' backtest.json
grep -q '"device"' backtest.json
awk -F , 'NR == 1 && $0 != "store,origin,day,step,actual,forecast,q0.1,q0.9" { bad = 1 }
    NR > 1 && ($5 - $6) ^ 2 > 1.5 ^ 2 { bad = 1 }
    END { exit bad || NR != 29 }' backtest.csv || fail "the rows of backtest.csv"

ferrocast holidays US --years 2024 >holidays.csv
grep -q '^2024-07-04,' holidays.csv
ferrocast devices --json >devices.json
grep -q '"cpu"' devices.json

refused forecast absent.csv
refused forecast sales.csv --set model.horizn=7
refused predict model sales.csv
refused backtest sales.csv
