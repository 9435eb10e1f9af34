"""Writes the files in this folder, which hold one small table as pandas, Polars and PyArrow save it."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
KEYS = ["007", "NA", None, "007"]
TIMES = [datetime(2024, 10, 27, hour) for hour in range(3)] + [None]
DAYS = [date(2024, 2, 28), date(2024, 2, 29), None, date(1969, 12, 31)]
PRICES = [Decimal("19.99"), None, Decimal("-0.10"), Decimal("3.00")]
COLUMNS = {
    "key": KEYS,
    "category": KEYS,
    "time": TIMES,
    "day": DAYS,
    "y": [1.5, None, -2.0, 1e30],
    "count": [1, None, 3, 4],
    "price": PRICES,
    "flag": [True, False, None, True],
    "nested": [[1], [], None, [2, 3]],
}

frame = pd.DataFrame(COLUMNS).astype({"category": "category", "count": "Int16", "flag": "boolean"})
frame["time"] = frame["time"].dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")
frame.to_parquet(HERE / "pandas.parquet", row_group_size=3)
frame.to_feather(HERE / "pandas.feather", chunksize=3)

polars = pl.DataFrame(COLUMNS).with_columns(
    pl.col("category").cast(pl.Categorical),
    pl.col("count").cast(pl.UInt8),
    pl.col("time").dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin"),
)
polars.write_parquet(HERE / "polars.parquet")
polars.write_ipc(HERE / "polars.arrow", compression="zstd")
polars.write_ipc_stream(HERE / "polars.arrows")

pq.write_table(
    pa.table({"y": [1.0, 2.0], "note": ["a", "b"]}),
    HERE / "brotli.parquet",
    compression={"y": "gzip", "note": "brotli"},
)
