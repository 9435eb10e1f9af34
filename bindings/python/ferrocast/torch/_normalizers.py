"""pytorch-forecasting's normalizers and scikit-learn's scalers, as the settings and numbers that they hold."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pytorch_forecasting.data.encoders import EncoderNormalizer, GroupNormalizer, NaNLabelEncoder, TorchNormalizer
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from .._errors import ConfigError


def refuse(what: str) -> NoReturn:
    """Name something whose batches we cannot reproduce."""
    raise ConfigError(f"ferrocast cannot reproduce {what}; use the data set's own `to_dataloader` for it")


def overridden(instance: object, base: type, *names: str) -> list[str]:
    """List those of a base class's methods that the instance has replaced."""
    own = vars(instance)
    return [name for name in names if name in own or getattr(type(instance), name) is not getattr(base, name)]


def window_scaler(normalizer: Any, variable: str, rows: NDArray[Any]) -> dict[str, Any]:
    """Describe an EncoderNormalizer that is fitted on one column of `rows`."""
    methods = ("fit", "transform", "preprocess", "get_parameters", "_set_parameters")
    for method in overridden(normalizer, EncoderNormalizer, *methods):
        refuse(f"`{type(normalizer).__name__}.{method}`, which would run for each window of `{variable}`")
    method_settings: dict[str, Any] = {"name": normalizer.method}
    if normalizer.method == "standard":
        # PyTorch vectorises the sum of a contiguous column. Filling gaps lays a window out by rows.
        method_settings["vectorised"] = rows.strides[0] == rows.itemsize
        method_settings["vectorised_with_gaps"] = rows.size == len(rows)
    elif normalizer.method == "robust":
        given = normalizer._method_kwargs
        quantiles = (("lower", "lower", 0.25), ("middle", "center", 0.5), ("upper", "upper", 0.75))
        method_settings |= {ours: float(given.get(theirs, default)) for ours, theirs, default in quantiles}
    lengths = [int(length) for length in np.ravel(normalizer.max_length if normalizer.max_length is not None else 0)]
    if len(lengths) not in (1, 2) or min(lengths) < 0:
        refuse(f"`max_length={normalizer.max_length}` in the EncoderNormalizer of `{variable}`")
    # A length of 0 sets no limit of its own.
    center_steps, scale_steps = (length or max(lengths) or None for length in (lengths[0], lengths[-1]))
    return {
        "method": method_settings,
        "centered": bool(normalizer.center),
        "center_steps": center_steps,
        "scale_steps": scale_steps,
    }


def transformed(normalizer: Any, variable: str, values: NDArray[Any]) -> NDArray[Any] | None:
    """Apply an EncoderNormalizer's transformation to all rows at once. None if it returns them as they are."""

    def apply(part: NDArray[Any]) -> Any:
        return normalizer.preprocess(torch.from_numpy(part.copy())).detach().numpy()

    probe = torch.from_numpy(values[:2].copy())
    if normalizer.preprocess(probe) is probe and probe.tolist() == values[:2].tolist():
        return None
    whole = np.asarray(apply(values))
    # A function that looks beyond each value, as a running sum does, gives other results on parts of the rows.
    parts = [slice(start, start + 7) for start in np.linspace(0, len(values) - 1, 8, dtype=int)]
    if whole.shape != values.shape or not all(
        np.allclose(apply(values[part]), whole[part], rtol=1e-6, atol=0, equal_nan=True) for part in parts
    ):
        refuse(f"the `transformation` of `{variable}`, because it does not treat each value alone")
    return whole


def shift_and_unit(scaler: Any, variable: str) -> tuple[float, float]:
    """Express a fitted scaler of one column as (x - shift) / unit."""
    kind = type(scaler)
    shift, unit = 0.0, 1.0
    if kind is StandardScaler:
        shift, unit = scaler.mean_ if scaler.with_mean else 0.0, scaler.scale_ if scaler.with_std else 1.0
    elif kind is RobustScaler:
        shift, unit = scaler.center_ if scaler.with_centering else 0.0, scaler.scale_ if scaler.with_scaling else 1.0
    elif kind is MinMaxScaler and not scaler.clip:
        unit = 1 / scaler.scale_.astype(float)
        shift = -scaler.min_ * unit
    elif kind is MaxAbsScaler and not getattr(scaler, "clip", False):
        unit = scaler.scale_
    elif scaler is not None:
        refuse(f"`scalers[{variable!r}]`, {scaler!r}, on the scales that an EncoderNormalizer finds for each window")
    return np.asarray(shift, dtype=float).item(), np.asarray(unit, dtype=float).item()


def series_scales(normalizer: Any, groups: NDArray[np.int64], group_ids: list[str]) -> NDArray[Any]:
    """Look up the `target_scale` of each row of `groups`, for a normalizer that was fitted beforehand."""

    def ask(some: NDArray[np.int64]) -> NDArray[Any]:
        answers = [normalizer.get_parameters(torch.from_numpy(group), group_ids) for group in some]
        # Tensors keep their type in a batch, and arrays do not.
        return np.asarray(torch.stack(answers)) if torch.is_tensor(answers[0]) else np.array(answers, dtype=np.float32)

    kind = type(normalizer)
    if kind in (TorchNormalizer, NaNLabelEncoder) or (kind is GroupNormalizer and not normalizer._groups):
        return ask(groups[:1]).repeat(len(groups), axis=0)
    if kind is not GroupNormalizer or normalizer.scale_by_group or len(normalizer._groups) != len(group_ids):
        return ask(groups)
    # Asking takes a tenth of a millisecond for each series, so the usual case is read from its table at once.
    keys = pd.MultiIndex.from_arrays(list(groups.T)) if len(group_ids) > 1 else pd.Index(groups[:, 0])
    found = normalizer.norm_.index.get_indexer(keys)
    scales = np.array(normalizer.norm_.to_numpy()[found], dtype=np.float32)
    scales[found < 0] = [normalizer.missing_[name] for name in normalizer.names]
    return scales
