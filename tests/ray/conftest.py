import numpy as np
import pandas as pd
import pytest
from local_ray import local_ray


@pytest.fixture(scope="session")
def cluster():
    with local_ray():
        yield


@pytest.fixture
def sales():
    """Twelve daily series of uneven lengths, with a compound key and a price, in no order."""
    random, frames = np.random.default_rng(0), []
    for number in range(12):
        day = np.arange(60 + 15 * number)
        price = random.integers(1, 4, len(day)).astype(float)
        y = 20 * (number + 1) + 5 * np.sin(2 * np.pi * day / 7) - 2 * price + random.normal(0, 0.5, len(day))
        ds = pd.date_range(end="2024-12-31", periods=len(day), unit="us")
        keys = {"store": "abc"[number % 3], "item": number // 3}
        frames.append(pd.DataFrame(keys | {"ds": ds, "y": y, "price": price}))
    return pd.concat(frames).sample(frac=1, random_state=0).reset_index(drop=True)


@pytest.fixture
def prices(sales):
    days = pd.DataFrame({"ds": pd.date_range("2025-01-01", periods=3, unit="us")})
    future = sales[["store", "item"]].drop_duplicates().merge(days, how="cross")
    return future.assign(price=1.0 + np.arange(len(future)) % 5)
