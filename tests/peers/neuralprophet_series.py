"""Synthetic series with something for each term of the additive model to find."""

import numpy as np
import pandas as pd


def series(rows: int = 240, freq: str = "D", start: str = "2021-03-01", *extra: str, seed: int = 0) -> pd.DataFrame:
    """`ds`, `y`, and a column of noise for each name in `extra`, which moves `y`."""
    random, step = np.random.default_rng(seed), np.arange(rows)
    y = 50 + 20 * seed + step / 20 + 4 * np.sin(2 * np.pi * step / 7) + random.normal(size=rows)
    columns = {name: random.normal(10, 3, rows) for name in extra}
    return pd.DataFrame(
        {"ds": pd.date_range(start, periods=rows, freq=freq), "y": y + sum(columns.values()), **columns}
    )


def panel(rows: int = 120, freq: str = "D", start: str = "2021-03-01", *extra: str, ragged: int = 0) -> pd.DataFrame:
    """Three series on different scales, not in the order of their names. Each starts `ragged` rows after the last."""
    parts = [
        series(rows, freq, start, *extra, seed=seed).assign(ID=name)[seed * ragged :]
        for seed, name in enumerate(["west", "coast", "north"])
    ]
    return pd.concat(parts, ignore_index=True)
