"""With NeuralProphet's weights in our model, every column of `predict` is the same to 1e-4.

Both sides fit for one epoch, which settles the scales and shapes. The peer then gets random weights, since trained ones
would hide weak terms, and they are written into our model file.

NeuralProphet finds its Fourier phases in f32, from the seconds since 1970. At today's dates that rounding alone is
larger than the tolerance, so these tests hand its own formula the time in f64. The last test shows both facts.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import neuralprophet
import numpy as np
import pandas as pd
import pytest
import torch
from neuralprophet import time_dataset
from numpy.testing import assert_allclose

import ferrocast
import ferrocast.neuralprophet
from command_line import ModelFile
from neuralprophet_series import panel, series

Tensors = dict[str, np.ndarray]


@dataclass(frozen=True)
class Case:
    rows: pd.DataFrame
    arguments: dict[str, Any] = field(default_factory=dict)
    add: Callable[[Any], Any] = lambda m: m
    # Columns whose meaning differs on purpose, and which are compared by their sum if that has the same meaning.
    summed: str = ""
    apart: str = ""

    def fit(self, package: Any) -> Any:
        m = package.NeuralProphet(epochs=1, learning_rate=0.01, **self.arguments)
        self.add(m)
        m.fit(self.rows[self.rows.ds < self.rows.ds.quantile(0.85)], minimal=True)
        return m


def marked(rows: pd.DataFrame) -> pd.DataFrame:
    step = np.arange(len(rows))
    return rows.assign(sale=(step % 23 == 5) * 1.0, storm=(step % 31 == 9) * 1.0)


def regressors(m: Any) -> None:
    m.add_future_regressor("price").add_future_regressor("heat", mode="multiplicative", normalize="standardize")
    m.add_future_regressor("advert", normalize="minmax")


def events(m: Any) -> None:
    m.add_events("sale", lower_window=-2, upper_window=1).add_events("storm", upper_window=2, mode="multiplicative")


def lagged(m: Any) -> None:
    m.add_lagged_regressor("price", n_lags=7).add_lagged_regressor("heat", n_lags=2, normalize="soft1")
    m.add_lagged_regressor("advert")


DAYS, HOURS = series(900), series(400, "h")
COVARIATES = series(300, "D", "2021-03-01", "price", "heat", "advert")
AR = {"n_lags": 5, "n_forecasts": 3}
LOCAL = {"trend_global_local": "local", "season_global_local": "local"}
CASES = {
    "defaults": Case(DAYS),
    "no growth": Case(DAYS, {"growth": "off"}),
    "one line": Case(DAYS, {"n_changepoints": 0}),
    "discontinuous": Case(DAYS, {"growth": "discontinuous", "n_changepoints": 6, "changepoints_range": 0.9}),
    "given changepoints": Case(DAYS, {"changepoints": ["2022-02-02", "2021-07-01"]}),
    "regularised": Case(DAYS, {"trend_reg": 2, "seasonality_reg": 1, "ar_reg": 1, **AR}),
    "regularised jumps": Case(DAYS, {"trend_reg": 2, "growth": "discontinuous"}),
    "hours": Case(HOURS, {"yearly_seasonality": 2, **AR}),
    "months": Case(series(120, "MS", "2005-01-01"), {"seasonality_mode": "multiplicative"}),
    "month ends": Case(series(120, "ME", "2005-01-01"), AR),
    "business days": Case(series(700, "B"), AR),
    "weeks": Case(series(200, "W")),
    "custom seasons": Case(
        neuralprophet.add_weekday_condition(HOURS.copy()).drop(columns="weekday"),
        add=lambda m: m.add_seasonality("tide", 0.5175, 2).add_seasonality("rest", 1, 3, condition_name="weekend"),
    ),
    "multiplicative seasons": Case(DAYS, {"seasonality_mode": "multiplicative", **AR}),
    "hidden layers": Case(HOURS, {"n_lags": 17, "n_forecasts": 5, "ar_layers": [9, 6]}),
    "one lagged regressor": Case(COVARIATES[["ds", "y", "heat"]], AR, lambda m: m.add_lagged_regressor("heat", 9)),
    "lagged regressors": Case(COVARIATES, AR, lagged, summed="lagged_regressor_"),
    "lagged regressors alone": Case(COVARIATES, {"n_forecasts": 2}, lagged, summed="lagged_regressor_"),
    "lagged network": Case(COVARIATES, {"lagged_reg_layers": [6, 4], **AR}, lagged, summed="lagged_regressor_"),
    "future regressors": Case(COVARIATES, AR, regressors),
    # NeuralProphet puts the sum of a mode's networks in the column of each.
    "future networks": Case(
        COVARIATES, {"future_regressors_model": "neural_nets"}, regressors, apart="future_regressor_(price|advert)"
    ),
    "shared network": Case(COVARIATES, {"future_regressors_model": "shared_neural_nets", **AR}, regressors),
    "network of coefficients": Case(
        COVARIATES, {"future_regressors_model": "shared_neural_nets_coef"}, regressors, apart="future_regressor_"
    ),
    "events": Case(marked(DAYS), AR, events),
    "holidays": Case(DAYS, add=lambda m: m.add_country_holidays("US", lower_window=-1, upper_window=2)),
    "regional holidays": Case(DAYS, AR, lambda m: m.add_country_holidays({"US": "AK"}, mode="multiplicative")),
    "quantiles": Case(
        marked(COVARIATES),
        {"quantiles": [0.05, 0.3, 0.8, 0.9], "ar_layers": [4], **AR},
        lambda m: (regressors(m), events(m)),
    ),
    "global model": Case(panel(), AR),
    "global scale": Case(panel(ragged=11), {"global_normalization": True, **AR}),
    "local terms": Case(panel(ragged=11), LOCAL),
    "tied terms": Case(panel(), {"trend_local_reg": 1, "seasonality_local_reg": 1, **LOCAL, **AR}),
    "one local season": Case(
        panel(200, "h"), {"weekly_seasonality": 2, "daily_seasonality_glocal_mode": "local", "quantiles": [0.2]}
    ),
    "local covariates": Case(panel(120, "D", "2021-03-01", "price", "heat", "advert"), AR, regressors),
    **{f"normalize {way}": Case(DAYS, {"normalize": way, **AR}) for way in ("soft1", "minmax", "standardize", "off")},
}


def trend(m: Any, theirs: Tensors, output: int) -> np.ndarray:
    """A row for each series: the level, the slopes, and the jumps that its intercepts of segments come to."""
    level = theirs["trend.bias"][output]
    if m.config_trend.growth == "off":
        return np.array([[level]])
    common = theirs["trend.trend_k0"][output]
    if "trend.trend_deltas" not in theirs:
        return np.hstack([np.full_like(common, level), common, 0 * common])
    slopes = theirs["trend.trend_deltas"][output]
    if "trend.trend_m" not in theirs:
        return np.hstack([np.full_like(common, level), common, slopes])
    intercepts = theirs["trend.trend_m"][output]
    changes = slopes[:, 1:] if m.config_trend.trend_reg else np.diff(slopes)
    jumps = changes * m.config_trend.changepoints[1:] + np.diff(intercepts)
    return np.hstack([level + intercepts[:, :1], common, slopes, jumps])


def network(theirs: Tensors, prefix: str, hidden: str, output: int, outputs: int) -> tuple[Tensors, np.ndarray]:
    """The hidden layers under our names, and one output's part of the last layer."""
    last = sum(name.startswith(f"{prefix}.") and name.endswith("bias") for name in theirs)
    layers = {f"{hidden}.{layer}.weights": theirs[f"{prefix}.{layer}.weight"].T for layer in range(last)}
    layers |= {f"{hidden}.{layer}.bias": theirs[f"{prefix}.{layer}.bias"] for layer in range(last)}
    return layers, theirs[f"{prefix}.{last}.weight"][output::outputs].T


def as_ours(m: Any, holidays: list[str]) -> Tensors:
    theirs = {name: parameter.detach().numpy().astype(float) for name, parameter in m.model.named_parameters()}
    quantiles, ours = m.config_train.quantiles, {}
    for output, quantile in enumerate(quantiles):
        # Each of our tensors, and its mode.
        terms = {"trend": (trend(m, theirs, output), "additive")}
        for name in m.config_seasonality.periods if m.config_seasonality else ():
            terms[f"season.{name}"] = (
                theirs[f"seasonality.season_params.{name}"][output],
                m.model.config_seasonality.mode,
            )

        def window(name: str, event: Any, output: int = output) -> list[float]:
            weights = m.model.get_event_weights(name)
            return [
                weights[f"{name}_{at:+}"][output].item() for at in range(event.lower_window, event.upper_window + 1)
            ]

        for name, event in (m.config_events or {}).items():
            terms[f"event.{name}"] = np.array([window(name, event)]), event.mode
        if event := m.config_country_holidays:
            assert set(holidays) == event.holiday_names
            terms["holidays"] = np.array([window(name, event) for name in holidays]).reshape(1, -1), event.mode

        networks = [("ar_net", "ar", "ar", "additive")] if m.n_lags else []
        if m.config["lagged_reg_layers"]:
            networks.append(("covar_net", "past_hidden", "past", "additive"))
        elif m.config_lagged_regressors:
            for name, weights in m.model.get_covar_weights().items():
                terms[f"past.{name}"] = weights.detach().numpy()[output :: len(quantiles)].T, "additive"
        for name, regressor in (m.config_regressors.regressors or {}).items():
            if m.config_regressors.model == "linear":
                weight = m.model.future_regressors.get_reg_weights(name)[output].item()
                terms[f"covariate.{name}"] = np.array([[weight]]), regressor.mode
            else:
                group = name if m.config_regressors.model == "neural_nets" else regressor.mode
                prefix = f"future_regressors.regressor_nets.{group}"
                networks.append((prefix, f"future_hidden.{group}", f"future.{group}", regressor.mode))
        for prefix, hidden, name, mode in networks:
            layers, last = network(theirs, prefix, hidden, output, len(quantiles))
            ours |= layers
            terms[name] = last, mode

        prefix = f"q{quantile}." if output else ""
        for name, (tensor, mode) in terms.items():
            # It subtracts a lower quantile's terms, and we add them. A share of the trend keeps its sign.
            tensor = -tensor if quantile < 0.5 and mode == "additive" else tensor
            if name.startswith(("trend", "season")) and len(tensor) > 1:
                shared = tensor.mean(axis=0, keepdims=True)
                ours[f"{prefix}local.{name}"], tensor = (tensor - shared)[np.argsort(m.id_list)], shared
            ours[prefix + name] = tensor
    return ours


def twins(case: Case) -> tuple[Any, Any]:
    """Our model and the peer's, with the same random weights."""
    ours, theirs = case.fit(ferrocast.neuralprophet), case.fit(neuralprophet)
    torch.manual_seed(0)
    for parameter in theirs.model.parameters():
        parameter.data.normal_(0.05, 0.3)
    ours.model.forecaster.save("twin.ferrocast")
    file = ModelFile(Path("twin.ferrocast"))
    tensors = as_ours(theirs, ours.model.forecaster.describe()["architecture"]["additive"]["holidays"])
    assert tensors.keys() == file.weights.keys()
    for name, tensor in tensors.items():
        file.weights[name][...] = tensor.reshape(file.weights[name].shape)
    file.save()
    ours.model.forecaster = ferrocast.load(file.path)
    return ours, theirs


def assert_same(ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
    assert list(ours.columns) == list(theirs.columns)
    for name in theirs.select_dtypes("number"):
        # A value near 0 still carries the f32 rounding of the terms that cancelled in it.
        assert_allclose(ours[name], theirs[name], rtol=1e-4, atol=1e-5 * theirs[name].abs().max(), err_msg=name)


def find_phases_in_f64(monkeypatch: pytest.MonkeyPatch) -> None:
    def terms(dates: pd.Series, period: float, series_order: int) -> np.ndarray:
        days = (dates - pd.Timestamp(0)) / pd.Timedelta(days=1)
        return time_dataset.fourier_series_t(days.to_numpy(), period, series_order)

    monkeypatch.setattr(time_dataset, "fourier_series", terms)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    # Lightning writes logs where it runs.
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", CASES)
def test_forecasts_and_components_match(name: str, monkeypatch: pytest.MonkeyPatch) -> None:
    find_phases_in_f64(monkeypatch)
    case = CASES[name]
    frames = [m.predict(case.rows) for m in twins(case)]
    for frame in frames:
        # NeuralProphet shares out the lagged regressors' sum by their weights alone. Ours are each one's own effect.
        for step in range(1, case.arguments["n_forecasts"] + 1) if case.summed else ():
            parts = frame.filter(regex=rf"^{case.summed}\D+{step}$")
            frame[parts.columns] = np.tile(parts.sum(axis=1, skipna=False), (parts.shape[1], 1)).T
        if case.apart:
            frame.drop(columns=frame.filter(regex=case.apart).columns, inplace=True)
    assert_same(*frames)


@pytest.mark.parametrize("name", ["months", "business days", "custom seasons", "tied terms", "global scale"])
def test_the_other_frames_match(name: str, monkeypatch: pytest.MonkeyPatch) -> None:
    find_phases_in_f64(monkeypatch)
    rows, models = CASES[name].rows, twins(CASES[name])
    assert_same(*(m.predict_trend(rows) for m in models))
    assert_same(*(m.predict_seasonal_components(rows) for m in models))
    assert_same(*(m.predict(rows, raw=True) for m in models))
    assert_same(*(m.predict(m.make_future_dataframe(rows, periods=9, n_historic_predictions=2)) for m in models))
    # The peer's RMSE is a mean over its batches, which here are one.
    assert_same(*(m.test(rows).filter(regex="MAE|RMSE") for m in models))


@pytest.mark.parametrize("method", ["naive", "cqr"])
def test_conformal_intervals_match(method: str, monkeypatch: pytest.MonkeyPatch) -> None:
    find_phases_in_f64(monkeypatch)
    models = twins(Case(DAYS, {"quantiles": [0.1, 0.9], "n_lags": 4}))
    frames = [m.conformal_predict(DAYS[800:], DAYS[600:800], 0.2, method, show_all_PI=True) for m in models]
    assert_same(*frames)
    assert_same(ferrocast.neuralprophet.uncertainty_evaluate(frames[1]), neuralprophet.uncertainty_evaluate(frames[1]))


def test_the_peers_own_phases_are_good_enough_only_near_1970() -> None:
    def largest_difference(start: str) -> float:
        case = Case(series(400, "h", start))
        ours, theirs = (m.predict(case.rows).season_daily for m in twins(case))
        return (ours - theirs).abs().max() / theirs.abs().max()

    assert largest_difference("1970-01-01") < 1e-4 < 1e-2 < largest_difference("2021-03-01") < 1e-1
