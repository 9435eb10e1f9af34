"""Made-up panels, seeded choices of TimeSeriesDataSet's settings, and the comparison of two loaders' batches."""

import random
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch
from pytorch_forecasting import TimeSeriesDataSet
from pytorch_forecasting.data.encoders import (
    EncoderNormalizer,
    GroupNormalizer,
    MultiNormalizer,
    NaNLabelEncoder,
    TorchNormalizer,
)
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

CLASSES = ("state", "grade")
TRANSFORMATIONS = [None, None, "log", "log1p", "logit", "count", "softplus", "relu", "sqrt"]


def panel(seed: int = 0, *, gaps: bool = False, steps: int = 45, first_time: int = 0) -> pd.DataFrame:
    """Six series of unequal lengths, in no order. `sales` has flat runs, where scaling is at its most fragile."""
    rng = np.random.default_rng(seed)
    parts = []
    for store in "cab":
        for item in "yx":
            count = steps - rng.integers(0, 15)
            part = {
                "store": store,
                "item": item,
                "step": first_time + rng.integers(0, 5) + np.arange(count),
                "sales": np.repeat(rng.gamma(4, 10, count), rng.choice([1, 1, 1, 12], count))[:count],
                "share": rng.uniform(0.05, 0.95, count).astype(np.float32),
                "visits": rng.poisson(5, count) + 1,
                "state": rng.choice(["low", "mid", "high"], count),
                "grade": rng.choice([10, 20, 30], count),
                "price": rng.uniform(1, 3, count),
                "heat": rng.uniform(5, 30, count),
                "area": rng.uniform(50, 90),
                "day": rng.choice(["mon", "tue", "wed"], count),
                "easter": rng.choice(["-", "easter"], count),
                "fair": rng.choice(["-", "fair"], count),
                "trust": rng.uniform(0.5, 2, count),
            }
            parts.append(pd.DataFrame(part)[rng.random(count) >= (0.2 if gaps else 0)])
    return pd.concat(parts).sample(frac=1, random_state=seed).reset_index(drop=True)


def plain(frame: pd.DataFrame | None = None, kind: type = TimeSeriesDataSet, **changes: Any) -> TimeSeriesDataSet:
    settings = {
        "time_idx": "step",
        "target": "sales",
        "group_ids": ["store", "item"],
        "min_encoder_length": 4,
        "max_encoder_length": 10,
        "min_prediction_length": 1,
        "max_prediction_length": 3,
        "static_categoricals": ["store"],
        "time_varying_known_categoricals": ["day"],
        "time_varying_known_reals": ["step", "price"],
        "time_varying_unknown_reals": ["sales"],
        "target_normalizer": GroupNormalizer(groups=["store", "item"], transformation="softplus"),
        "add_relative_time_idx": True,
        "add_target_scales": True,
    }
    return kind(panel() if frame is None else frame, **settings | changes)


def normalizer(rng: random.Random, group_ids: list[str], kinds: list[type]) -> TorchNormalizer:
    kind = rng.choice(kinds)
    method = rng.choice(["standard", "standard", "robust"] + ["identity"] * (kind is not GroupNormalizer))
    settings = {"method": method, "center": rng.random() < 0.8, "transformation": rng.choice(TRANSFORMATIONS)}
    if method == "robust" and rng.random() < 0.5:
        settings["method_kwargs"] = {"lower": 0.1, "center": 0.4, "upper": 0.95}
    if kind is EncoderNormalizer:
        settings["max_length"] = rng.choice([None, None, 3, 50, [2, 5], [6, 3]])
    if kind is GroupNormalizer:
        settings["groups"] = rng.choice([group_ids, group_ids, group_ids[::-1], group_ids[:1], group_ids[-1:], []])
        settings["scale_by_group"] = bool(settings["groups"]) and rng.random() < 0.25
    return kind(**settings)


def drawn(seed: int) -> TimeSeriesDataSet:
    """A data set with settings drawn from the seed. The peer itself rejects some of them."""
    rng = random.Random(seed)

    def chance(probability: float) -> bool:
        return rng.random() < probability

    def some(*names: str) -> list[str]:
        return [name for name in names if chance(0.6)]

    gaps, first_time = chance(0.4), rng.choice([0, 0, -20, 1000])
    frame = panel(seed, gaps=gaps, first_time=first_time)
    group_ids = rng.choice([["store", "item"], ["item", "store"], ["store"]])
    frame = frame if len(group_ids) == 2 else frame[frame.item == "x"]
    targets = rng.sample(["sales", "sales", "share", "visits", "state"], 1) if chance(0.7) else ["sales", "share"]
    targets += some("grade", "visits") if len(targets) > 1 else []
    kinds = [EncoderNormalizer, EncoderNormalizer, GroupNormalizer, TorchNormalizer]
    normalizers = [NaNLabelEncoder() if name in CLASSES else normalizer(rng, group_ids, kinds) for name in targets]
    listed = len(targets) > 1 or chance(0.1)
    past, future = rng.choice([2, 5, 9, 22]), rng.choice([1, 3, 6])
    settings: dict[str, Any] = {
        "time_idx": "step",
        "target": targets if listed else targets[0],
        "target_normalizer": "auto" if chance(0.15) else MultiNormalizer(normalizers) if listed else normalizers[0],
        "group_ids": group_ids,
        "weight": rng.choice([None, None, "trust", "visits"]),
        "max_encoder_length": past,
        "min_encoder_length": rng.choice([past, max(past // 2, 2), 2, 0]),
        "max_prediction_length": future,
        "min_prediction_length": rng.choice([future, 1]),
        "min_prediction_idx": first_time + rng.randrange(10, 30) if chance(0.25) else None,
        "static_categoricals": some(*group_ids),
        "static_reals": some("area"),
        "time_varying_known_categoricals": some("day", "events"),
        "time_varying_known_reals": some("step", "price"),
        "time_varying_unknown_categoricals": some(*(name for name in targets if name == "state")),
        "time_varying_unknown_reals": some("heat") + [name for name in targets if name not in CLASSES and chance(0.85)],
        "allow_missing_timesteps": gaps,
        "add_relative_time_idx": chance(0.5),
        "add_target_scales": chance(0.5),
        "add_encoder_length": rng.choice(["auto", True, False]),
        "randomize_length": rng.choice([False, False, True, (2.0, 3.0)]),
        "predict_mode": chance(0.1),
    }
    varying = [name for key, names in settings.items() if key.startswith("time_varying") for name in names]
    if "events" in varying:
        settings["variable_groups"] = {"events": ["easter", "fair"]}
    if "day" in varying and chance(0.5):
        settings["categorical_encoders"] = {"day": NaNLabelEncoder(add_nan=True)}
    if chance(0.4):
        lagged = some(*(name for name in varying if name != "events"))
        settings["lags"] = {name: rng.sample([1, 2, 4], 2) for name in lagged}
    if gaps:
        fills = {"sales": 0.5, "share": 0.5, "visits": 1, "price": 2.0, "heat": 7.0, "day": "mon"}
        settings["constant_fill_strategy"] = {name: fills[name] for name in some(*fills) if name in varying + targets}
    settings["scalers"] = {
        name: rng.choice([None, RobustScaler(), *(normalizer(rng, group_ids, kinds[:3]) for _ in range(3))])
        for name in some("price", "heat")
    }
    # The peer cannot lag a covariate that one of scikit-learn's scalers was fitted on.
    for name in settings.get("lags", {}).keys() & {"step", "price", "heat"}:
        if not isinstance(settings["scalers"].get(name), TorchNormalizer):
            settings["scalers"][name] = None
    for name in some(f"{targets[0]}_center", f"{targets[0]}_scale"):
        scalers = [StandardScaler(with_mean=False), RobustScaler(), MinMaxScaler(), MaxAbsScaler()]
        settings["scalers"][name] = rng.choice(scalers)
    dataset = TimeSeriesDataSet(frame, **settings)
    if chance(0.2):
        other = panel(seed + 1, gaps=gaps, first_time=first_time)
        other = other[(other.store != "a") & other.item.isin(frame.item)]
        dataset = TimeSeriesDataSet.from_dataset(dataset, other, predict=chance(0.5))
    if chance(0.15):
        dataset = dataset.filter(lambda index: (index.store != "b") & (index.time_idx_last % 3 > 0))
    overwritten = {"price": 2.5, "day": "tue", "area": 60.0, "store": "c"}
    if chance(0.2) and (name := rng.choice(list(overwritten))) in dataset.reals + dataset.flat_categoricals:
        dataset.set_overwrite_values(overwritten[name], name, rng.choice(["all", "encoder", "decoder"]))
    return dataset


def seeded(make: Callable[[], Iterable[Any]], epochs: int = 1) -> list[Any]:
    """The batches of some epochs. After each comes a draw from the global generator, such as dropout would make."""
    torch.manual_seed(1)
    np.random.seed(1)
    loader = make()
    return [(batch, torch.rand(1)) for _ in range(epochs) for batch in loader]


def assert_identical(ours: Any, theirs: Any, where: str = "batches") -> None:
    """The same containers, keys, order, types, shapes and values."""
    assert type(ours) is type(theirs), where
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs), where
        for key in theirs:
            assert_identical(ours[key], theirs[key], f"{where}[{key!r}]")
    elif isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs), where
        for place, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_identical(*pair, f"{where}[{place}]")
    elif theirs is not None:
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0, equal_nan=True, msg=lambda text: f"{where}: {text}")
