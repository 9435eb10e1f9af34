"""Writes a seeded panel of daily series. Prints, as JSON, the size of its columns as Arrow arrays."""

import argparse
import json

import numpy as np
import polars as pl

DAYS = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="a .csv or .parquet file")
    parser.add_argument("--series", type=int, required=True)
    parser.add_argument("--keys", choices=["text", "integer"], required=True)
    parser.add_argument("--order", choices=["by series", "by time"], required=True)
    arguments = parser.parse_args()

    random, rows = np.random.default_rng(0), arguments.series * DAYS
    row = np.arange(rows)
    if arguments.order == "by time":
        day, series = np.divmod(row, arguments.series)
    else:
        series, day = np.divmod(row, DAYS)
    table = pl.DataFrame(
        {
            "unique_id": series,
            "ds": np.datetime64("2020-01-01") + day,
            "y": np.round(100 + series % 50 + 10 * np.sin(2 * np.pi * day / 7) + random.normal(0, 3, rows), 2),
        }
    )
    key_bytes = 8
    if arguments.keys == "text":
        table = table.with_columns(unique_id="item_" + pl.col("unique_id").cast(pl.String).str.zfill(5))
        key_bytes = 4 + len(table["unique_id"][0])
    if arguments.output.endswith(".csv"):
        table.write_csv(arguments.output)
    else:
        table.write_parquet(arguments.output)
    print(json.dumps({"decoded_bytes": rows * (key_bytes + 4 + 8)}))


if __name__ == "__main__":
    main()
