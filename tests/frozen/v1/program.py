"""A program for the first release. Later releases must run it unchanged."""

import pickle
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import ferrocast as fc
from ferrocast.neuralprophet import NeuralProphet

DAYS, START = 140, pd.Timestamp("2024-01-01")
ROLES: dict[str, Any] = {"time": "day", "target": "sales", "series": "store", "future": "price"}
SETTINGS: dict[str, Any] = ROLES | {"horizon": 7, "quantiles": [0.1, 0.9]}


def price(day: Any) -> Any:
    return day * 7 % 11 / 5


def truth(store: Any, day: Any) -> Any:
    return 50 + 20 * store + 0.1 * day + 5 * np.sin(2 * np.pi * day / 7) - 3 * price(day)


def rows(first: int, count: int) -> pd.DataFrame:
    store, day = np.repeat([0, 1], count), np.tile(np.arange(first, first + count), 2)
    names, dates = np.array(["north", "south"])[store], START + pd.to_timedelta(day, "D")
    return pd.DataFrame({"store": names, "day": dates, "price": price(day), "sales": truth(store, day)})


history, actual = rows(0, DAYS), rows(DAYS, 7)
future = actual.drop(columns="sales")


def check(forecast: Any) -> None:
    assert list(forecast.columns) == ["store", "day", "forecast", "q0.1", "q0.9"]
    assert list(forecast["store"]) == list(actual["store"])
    assert list(forecast["day"]) == list(actual["day"])
    np.testing.assert_allclose(forecast["forecast"], actual["sales"], atol=1.5)
    assert (forecast["q0.1"] <= forecast["q0.9"]).all()


def refusal(call: Callable[[], object]) -> tuple[type, int]:
    try:
        call()
    except fc.FerrocastError as error:
        return type(error), error.code
    raise AssertionError("the call succeeded")


# The short way, and what a model can say.
model = fc.Additive(**SETTINGS).fit(history, progress=False)
check(model.predict(future=future))
check(pickle.loads(pickle.dumps(model)).predict(history, future=future))
assert model.inspect(history)["frequency"] == "D"
assert model.describe()["kind"] == "additive"
assert model.evaluate(history)["mae"] < 1
assert model.get_params()["horizon"] == 7
forecast = model.forecast(future=future)
terms = forecast.components().drop(columns=["store", "day", "forecast"])
np.testing.assert_allclose(terms.sum(axis=1), forecast.table["forecast"], atol=1e-2)
assert list(forecast.status["status"]) == ["ok", "ok"]
assert {"component", "value", "effect"} <= set(model.parameters().columns)
assert len(model.hindcast().table) == 280

# A fit that is stepped, cancelled and resumed.
descent = fc.Additive(**SETTINGS, solver="gradient", epochs=100, learning_rate=0.02)
with descent.start(history) as trainer:
    early = trainer.advance(5, seconds=60)
    assert (early.phase, early.step, early.total_epochs, early.done) == ("training", 5, 100, False)
    trainer.cancel()
    assert refusal(trainer.advance) == (fc.CancelledError, 8)
    trainer.save_checkpoint("checkpoint")
heard: list[fc.Progress] = []
descent.fit(history, resume="checkpoint", callbacks=heard.append).save("model")
report = descent.report
assert heard[-1].done
assert (len(report.history), report.summary["steps"]) == (100, early.total_steps)
report.profile.save("profile.json")
assert report.profile.compare(fc.Profile.load("profile.json")).slowdown == 0
loaded = fc.load(fc.load("model").to_bytes())
assert isinstance(loaded, fc.Additive)
with loaded.predictor() as predictor:
    check(predictor.predict(history, future=future))
alone = fc.Group(0, 1, lambda values: None)
check(loaded.fit(history, warm_start=True, group=alone).predict(future=future))

# A fleet, on a dataset on disk.
fc.prepare(rows(0, 100), "store", **ROLES)
stored = fc.prepare(rows(100, DAYS - 100), "store", append=True)
week = fc.Seasonality(name="weekly", harmonics=2)
fleet = fc.Additive(horizon=7, quantiles=[0.1, 0.9], per_series=True, growth="linear", seasonalities=[week]).fit(stored)
check(pd.concat(fleet.predict_parts(fc.Dataset("store"), future=future, rows=7), ignore_index=True))

backtest = fc.Additive(**SETTINGS).backtest(history, 14, stride=7, refit="full")
assert backtest.summary["mae"] < 1 < 2 < backtest.summary["baseline"]["mae"]
assert [len(table) for table in (backtest.forecasts, backtest.by_series, backtest.by_step)] == [28, 2, 7]

# Each deep kind, for just long enough to show its results' form.
plain = history.drop(columns="price")
for kind in (fc.DLinear, fc.NHiTS, fc.DeepAR, fc.LagLlama, fc.TFT):
    size = {} if kind is fc.DLinear else {"hidden_size": 16, "layers": 1}
    deep = kind(series="store", horizon=7, lags=28, steps=2, batch_size=8, **size).fit(plain)
    deep_forecast = fc.load(deep.to_bytes()).forecast(plain)
    assert list(deep_forecast.table["day"]) == list(actual["day"])
    assert np.isfinite(deep_forecast.table["forecast"]).all()
np.testing.assert_allclose(deep_forecast.attention().groupby(["store", "step"])["attention"].sum(), 1, atol=1e-3)

with fc.Loader(history, **ROLES, lags=14, horizon=7, holdout=20, split="train", batch_size=32) as loader:
    assert (len(loader), loader.describe()["items"]) == (7, 200)
    for batch in loader:
        days = batch["origin"][:, None] + np.arange(-14, 7)
        window = np.hstack([batch["past_target"], batch["future_target"]])
        np.testing.assert_allclose(window, truth(batch["series"][:, None], days), atol=1e-3)
    loader.load_state_dict(loader.state_dict())
assert [list(batch["y"]) for batch in fc.SampleLoader({"y": np.array([3, 1, 4, 1])}).take([[2, 0]])] == [[4, 3]]

# A script that was written for NeuralProphet.
north = history[:DAYS].rename(columns={"day": "ds", "sales": "y"})[["ds", "y", "price"]]
prophet = NeuralProphet(n_changepoints=0, epochs=100, learning_rate=0.05).add_future_regressor("price")
prophet.fit(north, freq="D", progress=None)
ahead = prophet.make_future_dataframe(north, regressors_df=future[:7][["price"]], periods=7)
np.testing.assert_allclose(prophet.predict(ahead)["yhat1"], actual["sales"][:7], atol=1.5)

assert pd.Timestamp("2024-07-04") in set(pd.to_datetime(fc.holidays("US", 2024)["date"]))
assert "DE-BY" in set(fc.holiday_regions()["region"])
assert fc.devices()[0]["name"] == "cpu"
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    fc.Additive(**SETTINGS).fit(history.drop(index=[30, 31]))
assert "missing_values" in [each.message.code for each in caught if isinstance(each.message, fc.FerrocastWarning)]
assert refusal(lambda: fc.Additive(horizon=0)) == (fc.ConfigError, 2)
assert refusal(fc.Additive().predict) == (fc.NotFittedError, 1)
assert refusal(model.predict) == (fc.DataError, 3)
assert refusal(lambda: fc.load("absent")) == (fc.NotFoundError, 4)
assert refusal(lambda: fc.load(b"no model")) == (fc.FormatError, 6)
