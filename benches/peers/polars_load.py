"""Reads a panel with Polars and sorts it by series and time. Prints JSON. Usage: polars_load.py FILE"""

import json
import sys
import time

import polars as pl


def main() -> None:
    path = sys.argv[1]
    started = time.perf_counter()
    # A stated type is quicker than `try_parse_dates`.
    table = pl.read_csv(path, schema_overrides={"ds": pl.Date}) if path.endswith(".csv") else pl.read_parquet(path)
    table = table.sort("unique_id", "ds")
    seconds = time.perf_counter() - started
    print(json.dumps({"seconds": seconds, "rows": table.height, "series": table["unique_id"].n_unique()}))


if __name__ == "__main__":
    main()
