#!/usr/bin/env bash
# Wraps rustc, and takes the fuzzer's counters out of every crate but ours. They would slow each run, and lead the
# search into parsers that are not ours to mend. The address sanitizer stays in all of them.
[[ $CARGO_PKG_NAME == ferrocast ]] && exec "$@"
kept=()
for argument; do
    [[ $argument == *sancov-module || $argument == *sanitizer-coverage* ]] || kept+=("$argument")
done
exec "${kept[@]}"
