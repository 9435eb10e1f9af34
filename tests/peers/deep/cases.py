"""Tiny deep models, with rows and weights that follow from formulas. It imports no peer, so `make test` uses it too."""

import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

RECORD = Path(__file__).resolve().parents[2] / "data" / "deep.json"

Matrices = dict[str, np.ndarray]

HORIZON, STEPS = 5, 10
# A batch has room for all the windows, so their order does not matter.
TRAIN = {
    "steps": STEPS,
    "epoch_steps": 1,
    "batch_size": 1000,
    "optimizer": "adam",
    "learning_rate": 0.002,
    "schedule": "constant",
    "weight_decay": 0,
    "clip_norm": 1e9,
    "recent_weight": 1,
}
NUMBERS = {"static": ["size"], "past": ["visits", "rain"], "future": ["price", "discount"]}
CATEGORIES = {"region": ["east", "north", "west"], "sky": ["clear", "fog", "snow"], "shift": ["a", "b", "c", "d"]}


def wave(name: str, count: int) -> np.ndarray:
    """Values from -1 to 1 with no pattern that a model could share."""
    return np.sin(zlib.crc32(name.encode()) % 1000 + 0.7 * np.arange(1.0, count + 1) ** 2)


def panel(lengths: tuple[int, ...] = (27, 19, 6)) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Hourly counts, and the covariates of the steps after them.

    The first series misses a value, and the last is shorter than any look-back. The numeric covariates are already
    on the scale that a fit would give them, so both sides read the same values.
    """
    frames = []
    for number, length in enumerate(lengths):
        key, step = f"s{number}", np.arange(length + HORIZON)
        y = np.round((1 + number) * (12 + 3 * np.sin(step) + 4 * wave(key, len(step))))
        ds = pd.date_range(f"2024-02-{27 + number} 15:00", periods=len(step), freq="h")
        numbers = {name: wave(key + name, len(step)) for name in NUMBERS["past"] + NUMBERS["future"]}
        labels = {name: np.take(CATEGORIES[name], step + step // 5 + number, mode="wrap") for name in ("sky", "shift")}
        fixed = {"unique_id": key, "size": float(number**2), "region": CATEGORIES["region"][-1 - number]}
        frames.append(pd.DataFrame({"ds": ds, "y": y, "is_past": step < length} | numbers | labels | fixed))
    rows = pd.concat(frames, ignore_index=True)
    rows.loc[11, "y"] = np.nan
    is_past = rows.pop("is_past")
    for role, names in NUMBERS.items():
        for name in names:
            seen = rows.groupby("unique_id")[name].first() if role == "static" else rows[name][is_past]
            median = seen.quantile(0.5, interpolation="lower")
            rows[name] = (rows[name] - median) / np.sqrt(np.mean((seen - median) ** 2))
    return rows[is_past], rows.loc[~is_past, ["unique_id", "ds", "shift", *NUMBERS["future"]]]


@dataclass(frozen=True)
class Case:
    """The settings that are a case's own."""

    model: dict[str, Any]
    data: dict[str, list[str]] = field(default_factory=dict)
    train: dict[str, Any] = field(default_factory=dict)
    # Of the step that shows the gradients. A small one loses digits, and a large one may count as diverged.
    sgd_rate: float = 1

    @property
    def config(self) -> dict[str, dict[str, Any]]:
        model = {"horizon": HORIZON, "normalization": "off"} | self.model
        return {"data": self.data, "model": model, "train": TRAIN | self.train}

    @property
    def draws_paths(self) -> bool:
        return self.model["kind"] in ("deepar", "lag_llama")

    @property
    def draws_counts(self) -> bool:
        return self.model.get("head") == "negative_binomial"

    @property
    def covariates(self) -> list[str]:
        """In the order in which our models read them."""
        return [name for role in NUMBERS for name in self.data.get(role, [])]

    def weights(self, shapes: dict[str, tuple[int, ...]], *, noise: bool) -> Matrices:
        """A matrix for each of our parameters, small enough that nothing saturates.

        Without `noise`, a model that draws sample paths has next to no spread, so all of them are one.
        """
        matrices = {}
        for name, (rows, cols) in shapes.items():
            values = wave(name, rows * cols).reshape(rows, cols) / np.sqrt(rows + 3)
            matrices[name] = (values + name.endswith(".gains")).astype(np.float32)
        if self.draws_paths and not noise:
            matrices["head.weights"][:, 1], matrices["head.bias"][:, 1] = 0, -40
        return matrices

    def write_weights(self, model: Any, *, noise: bool) -> None:
        """Into a `ModelFile`."""
        shapes = {name: matrix.shape for name, matrix in model.weights.items()}
        for name, matrix in self.weights(shapes, noise=noise).items():
            model.weights[name][:] = matrix
        model.save()


QUANTILES = {"quantiles": [0.1, 0.9]}
NO_DROPOUT = {"dropout": 0, "category_dropout": 0}
DLINEAR = {"kind": "dlinear", "lags": 9, "min_lags": 3, "moving_average": 5}
NHITS = {"kind": "nhits", "lags": 9, "min_lags": 3, "layers": 2, "pooling": [4, 2, 1], "downsampling": [4, 2, 1]}
DEEPAR = {"kind": "deepar", "lags": 7, "min_lags": 1, "hidden_size": 10, "layers": 2, "lag_steps": [1, 2, 3, 7]}
DEEPAR |= NO_DROPOUT | {"time_features": ["hour_of_day", "day_of_week"]}
TFT = {"kind": "tft", "lags": 8, "min_lags": 1, "scaling": "standard", "lag_steps": []} | NO_DROPOUT
# The peer's scale for a window of one value is 1e-10, where ours is 1.
LAG_LLAMA = {"kind": "lag_llama", "min_lags": 3, "padding": "zero"}
SMALL_LAG_LLAMA = LAG_LLAMA | {"hidden_size": 24, "attention_heads": 3, "layers": 2, "lag_steps": [1, 2, 5, 9]}

CASES = {
    "dlinear": Case(DLINEAR | {"scaling": "none"}, train={"loss": "mae"}, sgd_rate=1 / 16),
    "dlinear with quantiles": Case(DLINEAR | QUANTILES | {"scaling": "standard"}, train={"loss": "pinball"}),
    # At this width the two coarser stacks multiply their first layers' weights together, and the finest does not.
    "nhits": Case(
        NHITS | {"hidden_size": 20, "blocks": 2, "scaling": "standard"}, train={"loss": "mse"}, sgd_rate=1 / 8
    ),
    "nhits with covariates": Case(
        NHITS | QUANTILES | {"hidden_size": 12, "blocks": 1, "scaling": "robust"}, NUMBERS, {"loss": "pinball"}
    ),
    "deepar": Case(DEEPAR | {"head": "student_t"}, {"static": ["region", "size"], "future": ["price"]}),
    "deepar normal": Case(DEEPAR | {"head": "normal", "layers": 1}),
    "deepar negative binomial": Case(DEEPAR | {"head": "negative_binomial"}, {"static": ["region"]}),
    "tft": Case(
        TFT | QUANTILES | {"hidden_size": 16, "attention_heads": 2, "layers": 1, "time_features": ["hour_of_day"]},
        {"static": ["region", "size"], "past": ["visits", "sky"], "future": ["shift", "price"]},
        {"loss": "pinball"},
    ),
    # With no covariates, the decoder has one variable and nothing to select.
    "tft with two layers": Case(
        TFT | {"hidden_size": 8, "attention_heads": 4, "layers": 2, "time_features": []}, train={"loss": "pinball"}
    ),
    # The horizon is longer than the context, so a path's cache forgets its own tokens too.
    "lag-llama": Case(SMALL_LAG_LLAMA | {"lags": 3}),
    "lag-llama with rotary scaling": Case(SMALL_LAG_LLAMA | {"lags": 8, "rotary_scaling": 2.5}),
}
# It takes too long for `make test`.
PUBLISHED_LAG_LLAMA = Case(LAG_LLAMA, train={"learning_rate": 1e-4}, sgd_rate=1 / 16)
