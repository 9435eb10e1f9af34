"""The additive model beside NeuralProphet's own network and training loop, from the same random weights.

Every step sees all the windows, so both sides have the same batches. We differ on purpose in three ways:

- The target's scale is an order statistic near the 95th percentile, where NeuralProphet interpolates. The two agree
  when the rows less one are a multiple of 20, as here. The last test pins the difference.
- Covariates are centred on their median, not their mean. Here they are symmetric, so the two agree.
- Quantiles train on the true pinball loss. test_pytorch.py checks that.

The series starts in 1970 because NeuralProphet finds its Fourier terms in f32, from seconds since then. At today's
dates its own rounding is larger than the tolerance.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import torch
from neuralprophet import NeuralProphet, df_utils
from numpy.testing import assert_allclose

from command_line import CommandLine, Config, ModelFile

ROWS, STEPS, RATE = 401, 10, 0.01
HARMONICS = {"yearly_seasonality": 2, "weekly_seasonality": 3, "daily_seasonality": 4}


@dataclass(frozen=True)
class Case:
    lags: int = 0
    horizon: int = 1
    layers: list[int] = field(default_factory=list)
    covariates: bool = False

    def rows(self, count: int = ROWS) -> pd.DataFrame:
        random, hour = np.random.default_rng(0), np.arange(count)
        price, heat, noise = random.normal(size=(3, count))
        if self.covariates:
            # A series less its reverse is symmetric about 0.
            price, heat = ((values - values[::-1]) / np.sqrt(2) for values in (price, heat))
        y = 50 + hour / 40 + 6 * np.sin(2 * np.pi * hour / 24) - 2 * price + np.roll(heat, 2) + noise
        rows = pd.DataFrame({"ds": pd.date_range("1970-01-01", periods=count, freq="h"), "y": y})
        return rows.assign(price=5 + price, heat=20 + 4 * heat) if self.covariates else rows

    def config(self, **train: Any) -> Config:
        return {
            "data": {"future": ["price"], "past": ["heat"]} if self.covariates else {},
            "model": {"lags": self.lags, "horizon": self.horizon, "ar_layers": self.layers, **HARMONICS},
            "train": {"solver": "gradient", "batch_size": ROWS, "steps": STEPS, "learning_rate": RATE, **train},
        }


CASES = {
    "trend and seasons": Case(),
    "auto-regression": Case(lags=17, horizon=5),
    "hidden layers": Case(lags=17, horizon=5, layers=[9, 6]),
    "covariates": Case(lags=17, horizon=5, covariates=True),
}


def as_neuralprophet(case: Case, ours: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Our matrices under the names of its parameters. Shapes may still differ by axes of length 1."""
    trend = ours["trend"][0]
    theirs = {
        "trend.bias": trend[:1],
        "trend.trend_k0": trend[1:2],
        "trend.trend_deltas": trend[2:],
        **{f"seasonality.season_params.{name}": ours[f"season.{name}"] for name in ("yearly", "weekly", "daily")},
    }
    for layer in range(len(case.layers)):
        theirs[f"ar_net.{layer}.weight"] = ours[f"ar.{layer}.weights"].T
        theirs[f"ar_net.{layer}.bias"] = ours[f"ar.{layer}.bias"]
    if case.lags:
        theirs[f"ar_net.{len(case.layers)}.weight"] = ours["ar"].T
    if case.covariates:
        theirs["future_regressors.regressor_params.additive"] = ours["covariate.price"]
        theirs["covar_net.0.weight"] = ours["past.heat"].T
    assert sum(matrix.size for matrix in theirs.values()) == sum(matrix.size for matrix in ours.values())
    return theirs


class Peer(NeuralProphet):  # type: ignore[misc]
    """NeuralProphet with its default loss, optimiser and schedule. It starts from given weights and keeps notes."""

    def __init__(self, case: Case, start: ModelFile) -> None:
        shape = {"n_lags": case.lags, "n_forecasts": case.horizon, "ar_layers": case.layers}
        super().__init__(epochs=STEPS, batch_size=ROWS, learning_rate=RATE, **shape, **HARMONICS)
        if case.covariates:
            self.add_future_regressor("price", normalize="standardize")
            self.add_lagged_regressor("heat", normalize="standardize")
        self.start = as_neuralprophet(case, start.weights)
        self.losses: list[float] = []
        self.first_gradients: dict[str, np.ndarray] = {}
        self.fit(case.rows(), freq="h", progress=None, minimal=True)

    def rewind(self) -> None:
        for name, parameter in self.model.named_parameters():
            if parameter.numel():
                parameter.data = torch.tensor(self.start[name].copy()).reshape(parameter.shape)

    def _init_model(self) -> Any:
        network = super()._init_model()
        self.rewind()
        backward = network.manual_backward

        def noted_backward(loss: torch.Tensor) -> None:
            backward(loss)
            self.losses.append(loss.item())
            for name in self.start:
                self.first_gradients.setdefault(name, network.get_parameter(name).grad.numpy().copy())

        network.manual_backward = noted_backward
        return network


@pytest.fixture(params=CASES)
def case(request: pytest.FixtureRequest) -> Case:
    return CASES[request.param]


@pytest.fixture
def start(ferrocast: CommandLine, case: Case) -> ModelFile:
    """A model of the case with random weights, for zeros would hide most terms."""
    model, random = ferrocast.fit(case.rows(), case.config()).model, np.random.default_rng(1)
    for _, matrix in sorted(model.weights.items()):
        matrix[...] = random.normal(scale=0.1, size=matrix.shape)
    model.save()
    return model


@pytest.fixture
def peer(case: Case, start: ModelFile, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Peer:
    # Lightning writes logs where it runs.
    monkeypatch.chdir(tmp_path)
    return Peer(case, start)


def test_outputs_match(ferrocast: CommandLine, case: Case, start: ModelFile, peer: Peer) -> None:
    peer.rewind()
    rows = case.rows(ROWS + 60)
    theirs = peer.predict(rows, decompose=False)
    # From the first segment of the trend to past the end of the training rows.
    for origin in range(20, ROWS + 50, 47):
        future = ["--future", rows[["ds", "price"]][origin:]] if case.covariates else []
        ours = [row["forecast"] for row in ferrocast.run("predict", start.path, rows[:origin], *future)]
        expected = [theirs[f"yhat{step + 1}"][origin + step] for step in range(case.horizon)]
        # A forecast near 0 still carries the f32 rounding of a series near 50.
        assert_allclose(ours, expected, rtol=5e-5, atol=2e-5)


def test_gradients_match(ferrocast: CommandLine, case: Case, start: ModelFile, peer: Peer) -> None:
    """One plain SGD step moves each weight by the rate times its gradient."""
    sgd = case.config(steps=1, optimizer="sgd", schedule="constant", momentum=0, weight_decay=0, learning_rate=RATE)
    moved = ferrocast.fit(case.rows(), sgd, start).model.weights
    ours = as_neuralprophet(case, {name: (start.weights[name] - moved[name]) / RATE for name in moved})
    for name, theirs in peer.first_gradients.items():
        assert np.abs(theirs).max() > 1e-3, name
        assert_allclose(ours[name].ravel(), theirs.ravel(), atol=1e-5, err_msg=name)


def test_the_first_ten_losses_match(ferrocast: CommandLine, case: Case, start: ModelFile, peer: Peer) -> None:
    assert len(peer.losses) == STEPS
    assert_allclose(ferrocast.fit(case.rows(), case.config(), start).epochs.loss, peer.losses, rtol=5e-5)


def test_our_scale_is_the_order_statistic_above_theirs(ferrocast: CommandLine) -> None:
    rows = pd.DataFrame({"ds": range(32), "y": np.arange(32.0)})
    assert df_utils.get_normalization_params(rows.y.to_numpy(), "soft").scale == pytest.approx(29.45)
    model = ferrocast.fit(rows, {"model": {"growth": "off"}}).model
    model.weights["trend"][...] = 1
    model.save()
    assert ferrocast.run("predict", model.path, rows)[0]["forecast"] == 30
