"""Writes a seeded panel of a step a minute, as a folder of files. Each is made on its own, so any size will do."""

import argparse
import math
from pathlib import Path

import numpy as np
import polars as pl

FILE_ROWS = 5_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--series", type=int, required=True)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--first-step", type=int, default=0)
    parser.add_argument("--order", choices=["by series", "by time", "scattered"], required=True)
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    parser.add_argument("--whole", type=Path, help="also write all the rows to this one Parquet file")
    arguments = parser.parse_args()

    rows = arguments.series * arguments.steps
    # Multiples of a number near the golden section visit every row once, and never two neighbours in succession.
    stride = next(stride for stride in range(int(0.618 * rows), rows + 2) if math.gcd(stride, rows) == 1)
    arguments.folder.mkdir()
    for start in range(0, rows, FILE_ROWS):
        row = np.arange(start, min(start + FILE_ROWS, rows))
        if arguments.order == "by time":
            step, series = np.divmod(row, arguments.series)
        else:
            series, step = np.divmod(row * stride % rows if arguments.order == "scattered" else row, arguments.steps)
        step += arguments.first_step
        noise = np.random.default_rng(start).normal(0, 3, len(row))
        table = pl.DataFrame(
            {
                "unique_id": series,
                "ds": np.datetime64("2020-01-01", "ms") + 60_000 * step,
                "y": np.round(100 + series % 50 + 10 * np.sin(2 * np.pi * step / 12) + noise, 1),
            }
        ).with_columns(unique_id="item_" + pl.col("unique_id").cast(pl.String))
        path = arguments.folder / f"part-{start // FILE_ROWS:04}.{arguments.format}"
        if arguments.format == "csv":
            table.write_csv(path, datetime_format="%Y-%m-%d %H:%M")
        else:
            table.write_parquet(path)
    if arguments.whole:
        pl.scan_parquet(arguments.folder).sink_parquet(arguments.whole)


if __name__ == "__main__":
    main()
