import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ferrocast as fc

ROOT = Path(__file__).parents[3]
DATA = ROOT / "tests" / "data"
DAYS = 140
PRICE_EFFECT = -8.0
KINDS = {
    "additive": fc.Additive,
    "dlinear": fc.DLinear,
    "nhits": fc.NHiTS,
    "deepar": fc.DeepAR,
    "tft": fc.TFT,
    "lag_llama": fc.LagLlama,
}


def truth(store, day, price):
    return {"north": 100.0, "south": 300.0}[store] + 10 * np.sin(2 * np.pi * day / 7) + PRICE_EFFECT * price


@pytest.fixture
def sales():
    """Two stores' daily sales: a level, a weekly season and the effect of a price, with a little noise."""
    random, day = np.random.default_rng(0), np.arange(DAYS)
    frames = []
    for store in ("north", "south"):
        price = random.integers(1, 4, DAYS).astype(float)
        y = truth(store, day, price) + random.normal(0, 0.5, DAYS)
        ds = pd.date_range("2024-01-01", periods=DAYS, unit="us")
        frames.append(pd.DataFrame({"unique_id": store, "ds": ds, "y": y, "price": price}))
    return pd.concat(frames, ignore_index=True)


@pytest.fixture
def lone(sales):
    return sales.loc[sales.unique_id == "north", ["ds", "y"]]


def quick(**options):
    return fc.Additive(**{"horizon": 3, "lags": 7, "epochs": 4, "learning_rate": 0.01} | options)


def tiny(kind, **options):
    """A deep model that fits in an instant."""
    size = {fc.DLinear: {}, fc.LagLlama: {"hidden_size": 8, "layers": 1, "lag_steps": [1, 7], "samples": 9}}
    usual = {"horizon": 3, "lags": 14, "steps": 6, "batch_size": 8} | size.get(kind, {"hidden_size": 4})
    return kind(**usual | options)


def python(program, *arguments, **options):
    """Run a program in an interpreter of its own, and give what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(program), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout
