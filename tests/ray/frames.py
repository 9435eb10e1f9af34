"""Between pandas and Ray Data."""

import pandas as pd
import pyarrow as pa
import ray

OPTIONS = {"series": ["store", "item"], "horizon": 3}


def blocks(frame, count=3):
    """A dataset in which every series is spread over the blocks."""
    tables = [pa.Table.from_pandas(frame.iloc[start::count], preserve_index=False) for start in range(count)]
    return ray.data.from_arrow(tables)


def assert_same(dataset, expected):
    actual = pa.concat_tables(dataset.iter_batches(batch_format="pyarrow", batch_size=None)).to_pandas()
    order = [name for name in ("store", "item", "ds") if name in expected]
    actual, expected = (frame.sort_values(order).reset_index(drop=True) for frame in (actual, expected))
    pd.testing.assert_frame_equal(actual, expected, check_exact=True, check_dtype=False)
