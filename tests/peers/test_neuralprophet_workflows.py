"""The workflows that NeuralProphet's tutorials and guides teach, each run with both imports.

A workflow takes the package and yields its frames by name. They must have the same columns, types and index. Columns
that no weight touches, such as the times and `y`, must be equal, and the others missing in the same rows.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import neuralprophet
import numpy as np
import pandas as pd
import pytest
import torch
from pandas.testing import assert_frame_equal, assert_index_equal, assert_series_equal

import ferrocast.neuralprophet
from neuralprophet_series import panel, series

Frames = Iterator[tuple[str, pd.DataFrame]]
Workflow = Callable[[Any], Frames]

QUICK = {"epochs": 2, "learning_rate": 0.05}
FITTED = re.compile(r"yhat|step|origin-|trend|season_|ar\d|event|.*_regressor|.*ly|.*(oss|MAE|MSE)")
WORKFLOWS: list[Workflow] = []


def workflow(function: Workflow) -> Workflow:
    WORKFLOWS.append(function)
    return function


@workflow
def first_model(np_: Any) -> Frames:
    np_.set_log_level("ERROR")
    np_.set_random_seed(0)
    df = series(800)
    df["ds"] = df.ds.dt.strftime("%Y-%m-%d")
    m = np_.NeuralProphet(**QUICK)
    yield "metrics", m.fit(df)
    yield "history", m.predict(df)
    for historic in (False, True, 30):
        future = m.make_future_dataframe(df, periods=365, n_historic_predictions=historic)
        yield f"future {historic}", future
        yield f"forecast {historic}", m.predict(future)
    yield "one step", m.make_future_dataframe(df)
    yield "trend", m.predict_trend(df)
    yield "seasons", m.predict_seasonal_components(df)


@workflow
def trends(np_: Any) -> Frames:
    df = series()
    df["y"] = df.y.round().astype(int)
    plain = {"yearly_seasonality": False, "weekly_seasonality": False, "daily_seasonality": False}
    for name, settings in {
        "line": {"n_changepoints": 0, **plain},
        "off": {"growth": "off"},
        "given": {"changepoints": ["2021-05-01", "2021-07-15"], "growth": "discontinuous"},
        "sparse": {"n_changepoints": 30, "changepoints_range": 0.95, "trend_reg": 1, "trend_reg_threshold": True},
    }.items():
        m = np_.NeuralProphet(**settings, **QUICK)
        yield f"{name} metrics", m.fit(df, freq="D", progress=None)
        yield name, m.predict(df)


@workflow
def multiplicative_months(np_: Any) -> Frames:
    for freq, stated in [("MS", "MS"), ("ME", "auto"), ("MS", "M"), ("QS", "auto"), ("W", "W"), ("B", "auto")]:
        df = series(100, freq, "2001-01-01")
        m = np_.NeuralProphet(seasonality_mode="multiplicative", seasonality_reg=0.1, **QUICK)
        m.fit(df, freq=stated, minimal=True)
        future = m.make_future_dataframe(df, periods=30, n_historic_predictions=len(df))
        yield f"{freq} as {stated}", m.predict(future)


@workflow
def conditional_seasons(np_: Any) -> Frames:
    df = np_.df_utils.add_quarter_condition(series(400))
    yield "quarters", df
    yield "weekdays", np_.add_weekday_condition(series(20))
    m = np_.NeuralProphet(weekly_seasonality=False, **QUICK)
    for quarter in ("summer", "winter", "spring", "fall"):
        m.add_seasonality(name=f"weekly_{quarter}", period=7, fourier_order=3, condition_name=quarter)
    m.add_seasonality("monthly", 30.5, 2)
    m.fit(df, freq="D")
    future = m.make_future_dataframe(df, periods=60, n_historic_predictions=10)
    yield "future", future.copy()
    yield "conditions carried on", m.predict(future)
    yield "forecast", m.predict(np_.df_utils.add_quarter_condition(future))
    yield "seasons", m.predict_seasonal_components(df)


@workflow
def collect_predictions(np_: Any) -> Frames:
    df = series(200, "h")
    m = np_.NeuralProphet(n_lags=5, n_forecasts=3, ar_layers=[4], ar_reg=0.5, **QUICK)
    yield "metrics", m.fit(df, freq="H")
    forecast = m.predict(df)
    yield "history", forecast
    yield "plain", m.predict(df, decompose=False)
    yield "raw", m.predict(df, raw=True)
    future = m.make_future_dataframe(df)
    yield "future", future
    yield "ahead", m.predict(future)
    yield "raw ahead", m.predict(future, raw=True, decompose=False)
    yield "recent", m.predict(m.make_future_dataframe(df, periods=50, n_historic_predictions=7))
    yield "latest", m.get_latest_forecast(forecast)
    yield "previous", m.get_latest_forecast(forecast, include_previous_forecasts=4, include_history_data=None)
    yield "all", m.get_latest_forecast(forecast, include_history_data=True)
    yield "trend", m.predict_trend(df)
    yield "seasons", m.predict_seasonal_components(df)


@workflow
def lagged_regressors(np_: Any) -> Frames:
    df = series(150, "D", "2021-03-01", "wind", "heat")
    for name, settings in {"linear": {"n_lags": 4}, "alone": {}, "deep": {"lagged_reg_layers": [4]}}.items():
        m = np_.NeuralProphet(n_forecasts=2, **settings, **QUICK)
        m = m.add_lagged_regressor("heat", n_lags=6, normalize="standardize", regularization=0.1)
        m = m.add_lagged_regressor(["wind"], n_lags="scalar")
        m.fit(df)
        yield name, m.predict(df)
        future = m.make_future_dataframe(df, n_historic_predictions=5)
        yield f"{name} future", future
        if m.n_lags:
            yield f"{name} ahead", m.predict(future)


@workflow
def future_regressors(np_: Any) -> Frames:
    whole = series(150, "D", "2021-03-01", "price", "heat", "advert")
    df, ahead = whole[:-10], whole[-10:].drop(columns="y")
    for kind, lags in [("linear", 0), ("linear", 5), ("neural_nets", 0), ("shared_neural_nets", 5)]:
        m = np_.NeuralProphet(n_lags=lags, n_forecasts=3, future_regressors_model=kind, **QUICK)
        m.add_future_regressor("price").add_future_regressor("heat", mode="multiplicative")
        m.add_future_regressor("advert", normalize="minmax")
        m.fit(df)
        future = m.make_future_dataframe(df, regressors_df=ahead, periods=10, n_historic_predictions=4)
        yield f"{kind} {lags} future", future
        yield f"{kind} {lags} ahead", m.predict(future)
        yield f"{kind} {lags} history", m.predict(df)
        yield f"{kind} {lags} raw", m.predict(df, raw=True)
        yield f"{kind} {lags} whole", m.predict(df, auto_extend=False)


@workflow
def events_and_holidays(np_: Any) -> Frames:
    df = series(400)
    dates = pd.to_datetime(["2021-04-02", "2021-09-09", "2022-04-20", "2021-06-01", "2022-04-10"])
    events = pd.DataFrame({"event": ["storm"] * 3 + ["Fair"] * 2, "ds": dates})
    m = np_.NeuralProphet(**QUICK)
    m.add_events("storm", lower_window=-1, upper_window=2, regularization=0.05)
    m.add_events(["Fair"], mode="multiplicative")
    m = m.add_country_holidays("US", lower_window=-1)
    history = m.create_df_with_events(df, events)
    yield "history", history
    yield "metrics", m.fit(history, freq="D")
    future = m.make_future_dataframe(history, events_df=events, periods=30, n_historic_predictions=True)
    yield "future", future
    yield "forecast", m.predict(future)
    yield "future alone", m.make_future_dataframe(history, events, periods=30)
    yield "no events", m.make_future_dataframe(history, periods=5)


@workflow
def uncertainty(np_: Any) -> Frames:
    for lags, steps in [(0, 1), (6, 2)]:
        m = np_.NeuralProphet(n_lags=lags, n_forecasts=steps, quantiles=[0.95, 0.05], **QUICK)
        rest, test = m.split_df(series(300), valid_p=0.2)
        train, calibration = m.split_df(rest, freq="D", valid_p=0.25)
        yield f"{lags} metrics", m.fit(train)
        forecast = m.predict(test)
        yield f"{lags} quantiles", forecast
        yield f"{lags} raw", m.predict(test, raw=True, decompose=False)
        yield f"{lags} trend", m.predict_trend(test, quantile=0.95)
        if lags:
            yield "latest", m.get_latest_forecast(forecast, include_previous_forecasts=1)
        for method, alpha in [("naive", 0.1), ("cqr", 0.1), ("cqr", (0.03, 0.07))]:
            for show in (False, True):
                found = m.conformal_predict(test, calibration, alpha, method, show_all_PI=show, decompose=show)
                yield f"{lags} {method} {alpha} {show}", found
                if not lags:
                    yield f"scores {method} {alpha} {show}", np_.uncertainty_evaluate(found)


@workflow
def validation(np_: Any) -> Frames:
    df = series(260)
    m = np_.NeuralProphet(n_lags=7, n_forecasts=2, **QUICK)
    train, test = m.split_df(df, freq="D", valid_p=0.2)
    yield from {"train": train, "test": test}.items()
    yield "metrics", m.fit(train, validation_df=test, early_stopping=True)
    yield "scores", m.test(test)
    m = np_.NeuralProphet(collect_metrics=["MSE", "MAE"], loss_func=torch.nn.L1Loss, optimizer="SGD")
    yield "chosen metrics", m.fit(train, validation_df=test, epochs=3, batch_size=32, learning_rate=0.01)
    yield "chosen scores", m.test(test, verbose=False)
    m = np_.NeuralProphet(loss_func="MSE", optimizer=torch.optim.Adam, newer_samples_start=0.5, **QUICK)
    yield "named metrics", m.fit(train, metrics={"MAE_own": "MeanAbsoluteError"})


@workflow
def splits(np_: Any) -> Frames:
    def named(name: str, folds: Any) -> Frames:
        for number, (train, test) in enumerate(folds):
            yield from {f"{name} train {number}": train, f"{name} test {number}": test}.items()

    df, many = series(203).set_axis(range(1000, 1203)), panel(131, ragged=9)
    for lags, steps in [(0, 1), (5, 3)]:
        m = np_.NeuralProphet(n_lags=lags, n_forecasts=steps)
        yield from named(f"{lags} share", [m.split_df(df, valid_p=p) for p in (0.2, 0.33, 17)])
        yield from named(f"{lags} panel", [m.split_df(many, local_split=local) for local in (False, True)])
        yield from named(f"{lags} folds", m.crossvalidation_split_df(df, k=4, fold_pct=0.15, fold_overlap_pct=0.3))
        for kind in ("global-time", "local", "intersect"):
            yield from named(f"{lags} {kind}", m.crossvalidation_split_df(many, k=3, global_model_cv_type=kind))
        inner, outer = m.double_crossvalidation_split_df(df, k=3, valid_pct=0.2, test_pct=0.15)
        yield from named(f"{lags} double", inner + outer)
        yield from named(f"{lags} function", [np_.split_df(df, lags, steps, inputs_overbleed=b) for b in (True, False)])


@workflow
def many_series(np_: Any) -> Frames:
    df = panel(ragged=5)
    local = {"trend_global_local": "local", "season_global_local": "local"}
    for name, settings in {
        "global": {"n_lags": 4, "n_forecasts": 2, "global_normalization": True},
        "local": local,
        "glocal": {**local, "trend_local_reg": 1.0, "seasonality_local_reg": 0.5, "n_lags": 3},
    }.items():
        m = np_.NeuralProphet(**settings, **QUICK)
        train, test = m.split_df(df, valid_p=0.33, local_split=True)
        yield f"{name} metrics", m.fit(train, freq="D", validation_df=test)
        future = m.make_future_dataframe(test, periods=2, n_historic_predictions=True)
        yield f"{name} future", future
        forecast = m.predict(future)
        yield name, forecast
        yield f"{name} one", m.predict(test[test.ID == "north"])
        yield f"{name} ahead", m.make_future_dataframe(test, periods=2)
        yield f"{name} scores", m.test(test)
        yield f"{name} trend", m.predict_trend(test)
        yield f"{name} seasons", m.predict_seasonal_components(test)
        if m.n_lags:
            yield f"{name} latest", m.get_latest_forecast(forecast, df_name="coast")
    m = np_.NeuralProphet(unknown_data_normalization=True, **QUICK)
    m.fit(df[df.ID != "north"])
    yield "unseen", m.predict(df[df.ID == "north"])


@workflow
def missing_values(np_: Any) -> Frames:
    df = series(200, "D", "2021-03-01", "heat").drop(index=[20, 21, 22, 90])
    df.loc[[40, *range(120, 143)], "y"] = np.nan
    df.loc[[60, 61], "heat"] = np.nan
    for lags in (0, 5):
        m = np_.NeuralProphet(n_lags=lags, impute_rolling=30, **QUICK).add_future_regressor("heat")
        yield from zip((f"{lags} train", f"{lags} test"), m.split_df(df), strict=True)
        m.fit(df)
        yield f"{lags} forecast", m.predict(df)
    signed = series(30).assign(y=lambda rows: rows.y - 50)
    yield "removed", m.handle_negative_values(signed.copy())
    yield "replaced", m.handle_negative_values(signed.copy(), handle=0.0, columns=["y"])


@workflow
def one_forecast_a_day(np_: Any) -> Frames:
    df = series(24 * 12, "h")
    m = np_.NeuralProphet(n_lags=24, n_forecasts=6, prediction_frequency={"daily-hour": 7}, **QUICK)
    m.fit(df)
    yield "forecast", m.predict(df)


@workflow
def zones_and_order(np_: Any) -> Frames:
    df = series(100, "h")
    df["ds"] = df.ds.dt.tz_localize("Europe/Berlin")
    m = np_.NeuralProphet(**QUICK)
    m.fit(df)
    yield "zoned", m.predict(df)
    yield "backwards", m.predict(df[::-1])


@workflow
def keep_a_model(np_: Any) -> Frames:
    df = series()
    m = np_.NeuralProphet(n_lags=3, **QUICK)
    m.fit(df, minimal=True)
    np_.save(m, "model.np")
    yield "loaded", np_.load("model.np").predict(df)


def assert_alike(ours: pd.DataFrame, theirs: pd.DataFrame, name: str) -> None:
    assert list(ours.columns) == list(theirs.columns), name
    assert_series_equal(ours.dtypes, theirs.dtypes, obj=name)
    assert_index_equal(ours.index, theirs.index, exact=False, obj=name)
    assert_frame_equal(ours.isna(), theirs.isna(), obj=name)
    given = [column for column in ours if isinstance(column, str) and not FITTED.match(column)]
    assert_frame_equal(ours[given], theirs[given], obj=name)


@pytest.mark.parametrize("run", WORKFLOWS)
def test_the_frames_are_alike(run: Workflow, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    # Lightning writes logs where it runs.
    monkeypatch.chdir(tmp_path)
    theirs, ours = dict(run(neuralprophet)), dict(run(ferrocast.neuralprophet))
    assert ours.keys() == theirs.keys()
    for name in theirs:
        assert_alike(ours[name], theirs[name], name)
