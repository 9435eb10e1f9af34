"""Windows as arrays of PyTorch and JAX, and their scales beside the peers' scalers."""

from typing import Any

import jax
import numpy as np
import pandas as pd
import pytest
import torch
from gluonts.torch.scaler import MeanScaler, StdScaler

import ferrocast as fc
from ferrocast._library import call, ffi, lib


@pytest.fixture
def frame() -> pd.DataFrame:
    random = np.random.default_rng(0)
    y = np.where(random.random(300) < 0.1, np.nan, random.gamma(2, 50, 300))
    return pd.DataFrame({"ds": pd.date_range("2024-01-01", periods=300, freq="h"), "y": y})


@pytest.mark.parametrize(
    ("output", "kind", "address"),
    [("torch", torch.Tensor, torch.Tensor.data_ptr), ("jax", jax.Array, lambda array: array.unsafe_buffer_pointer())],
)
def test_torch_and_jax_get_the_loaders_own_memory(frame: pd.DataFrame, output: Any, kind: Any, address: Any) -> None:
    expected = list(fc.Loader(frame, lags=24, horizon=4))
    loader = fc.Loader(frame, lags=24, horizon=4, output=output, threads=0)
    pointers = []
    take = loader._converters[0]

    def watched(batch: Any, index: int) -> Any:
        view = ffi.new("ferrocast_array *", {"size": ffi.sizeof("ferrocast_array")})
        call(lib.ferrocast_batch_array, batch, index, view)
        pointers.append(int(ffi.cast("size_t", view.data)))
        return take(batch, index)

    loader._converters[0] = watched
    batches = list(loader)
    loader.close()
    assert [address(batch["past_target"]) for batch in batches] == pointers
    for batch, plain in zip(batches, expected, strict=True):
        assert isinstance(batch["past_target"], kind)
        for name in plain:
            np.testing.assert_array_equal(np.asarray(batch[name]), plain[name])


@pytest.mark.parametrize("scaling", ["mean", "standard", "robust"])
def test_scales_match_gluonts_and_torch(frame: pd.DataFrame, scaling: Any) -> None:
    options: dict[str, Any] = {"lags": 24, "min_lags": 10, "batch_size": 300, "output": "torch"}
    (plain,), (ours,) = fc.Loader(frame, **options), fc.Loader(frame, scaling=scaling, **options)
    values, observed = plain["past_target"], plain["past_observed"]
    if scaling == "robust":
        masked = values.masked_fill(observed == 0, torch.nan)
        loc = masked.nanmedian(1, keepdim=True).values
        scale = (masked - loc).abs().nanmedian(1, keepdim=True).values
    else:
        _, loc, scale = (MeanScaler if scaling == "mean" else StdScaler)(keepdim=True)(values, observed)
    torch.testing.assert_close([ours["loc"], ours["scale"]], [loc, scale], rtol=1e-5, atol=1e-5)
    torch.testing.assert_close(ours["past_target"], (values - loc) / scale * observed, rtol=1e-4, atol=1e-4)
