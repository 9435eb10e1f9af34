import copy
import inspect
import json
import pickle
import re
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.base
from conftest import DAYS, KINDS, ROOT, quick, truth
from pandas.testing import assert_frame_equal
from safetensors import safe_open

import ferrocast as fc


def test_a_forecast_recovers_the_process_that_made_the_data(sales):
    model = fc.Additive(horizon=7, future="price", quantiles=[0.1, 0.9]).fit(sales)
    days = pd.date_range("2024-05-20", periods=7, unit="us")
    prices = pd.DataFrame({"unique_id": np.repeat(["north", "south"], 7), "ds": [*days] * 2, "price": [1.0, 3.0] * 7})
    forecast = model.predict(future=prices)

    assert list(forecast) == ["unique_id", "ds", "forecast", "q0.1", "q0.9"]
    assert_frame_equal(forecast[["unique_id", "ds"]], prices[["unique_id", "ds"]])
    expected = [truth(row.unique_id, DAYS + row.Index % 7, row.price) for row in prices.itertuples()]
    np.testing.assert_allclose(forecast.forecast, expected, atol=1.5)
    assert (forecast["q0.1"] < forecast["q0.9"]).all()


def test_predict_continues_the_training_data_or_any_other(lone):
    model = quick().fit(lone)
    assert_frame_equal(model.predict(), model.predict(lone.tail(7)), check_exact=True)
    assert model.predict(lone.head(31)).ds[0] == pd.Timestamp("2024-02-01")
    assert_frame_equal(model.predict(horizon=2), model.predict().head(2))


def test_changing_the_frame_after_the_fit_changes_nothing(lone):
    y = lone.y.to_numpy().copy()
    model = quick().fit(y)
    before = model.predict()["forecast"]
    y[:] = 0
    np.testing.assert_array_equal(model.predict()["forecast"], before)


def test_a_model_loads_from_its_path_or_its_bytes(sales, tmp_path):
    model = quick(quantiles=[0.1, 0.9]).fit(sales)
    model.save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == model.to_bytes()
    for source in (tmp_path / "model", str(tmp_path / "model"), model.to_bytes()):
        loaded = fc.load(source)
        assert (type(loaded), loaded.lags, loaded.describe()) == (fc.Additive, 7, model.describe())
        assert_frame_equal(loaded.predict(sales), model.predict(), check_exact=True)
        with pytest.raises(fc.ArgumentError, match="holds no history"):
            loaded.predict()
        assert pickle.loads(pickle.dumps(loaded)).to_bytes() == model.to_bytes()


def test_the_safetensors_package_opens_a_model_file(sales, tmp_path):
    model = quick().fit(sales)
    model.save(tmp_path / "model")
    with safe_open(tmp_path / "model", "numpy") as file:
        weights = [file.get_tensor(name) for name in set(file.keys()) - {"checksum"}]
        assert json.loads(file.metadata()["ferrocast"])["format"] == "model"
    assert sum(each.size for each in weights) == model.describe()["parameters"]
    assert all(each.dtype == np.float32 and np.isfinite(each).all() for each in weights)


@pytest.mark.parametrize("duplicate", [lambda model: pickle.loads(pickle.dumps(model)), copy.deepcopy])
def test_a_pickled_model_continues_its_training_data(sales, duplicate):
    model = quick(past="price").fit(sales)
    other = duplicate(model)
    assert_frame_equal(other.predict(), model.predict(), check_exact=True)
    assert_frame_equal(other.report.history, model.report.history)
    assert other.get_params() == model.get_params()


def test_a_pickle_leaves_out_columns_that_the_model_does_not_read(lone):
    assert b"confidential" not in pickle.dumps(quick().fit(lone.assign(note="confidential")))


def test_scikit_learn_clones_the_options_and_not_the_fit(lone):
    model = quick(quantiles=[0.1, 0.9], ar_layers=np.array([4])).fit(lone)
    clone = sklearn.base.clone(model)
    with pytest.raises(fc.NotFittedError):
        clone.predict()
    assert clone.fit(lone).to_bytes() == model.to_bytes()
    assert len(clone.set_params(horizon=5).fit(lone).predict()) == 5


@pytest.mark.parametrize("kind", KINDS)
def test_each_key_that_a_kind_has_is_a_documented_keyword_with_its_default(kind):
    sections = json.loads((ROOT / "docs" / "config.schema.json").read_text())["properties"].values()
    every = {name: key for section in sections for name, key in section["properties"].items()}
    assert list(KINDS) == every.pop("kind")["x-kinds"]
    keys = {name: key["default"] for name, key in every.items() if kind in key.get("x-kinds", KINDS)}
    assert json.loads(json.dumps(KINDS[kind]().get_params())) == keys
    assert set(keys) == set(inspect.signature(KINDS[kind]).parameters)
    assert set(keys) == set(KINDS[kind].__init__.__doc__.splitlines()) & set(every)


def test_repr_shows_what_was_chosen():
    assert repr(fc.Additive(seed=np.int64(0), past=[], horizon=24, target="kw")) == "Additive(target='kw', horizon=24)"


def test_a_refused_change_changes_nothing():
    model = quick()
    with pytest.raises(fc.ConfigError, match="horizon is 0"):
        model.set_params(lags=9, horizon=0)
    assert (model.lags, model.horizon) == (7, 3)


def test_one_model_serves_many_threads(sales):
    model = quick().fit(sales)

    def serve(_):
        with model.predictor(horizon=2) as predictor:
            return [predictor.predict(sales) for _ in range(5)] + [model.predict(horizon=2)]

    with ThreadPoolExecutor(4) as pool:
        for forecasts in pool.map(serve, range(8)):
            for forecast in forecasts:
                assert_frame_equal(forecast, model.predict(horizon=2), check_exact=True)


def test_warnings_and_status_are_data_too(sales):
    model = quick().fit(sales)
    newer = pd.concat([sales, sales.tail(9).assign(unique_id="west")])
    with pytest.warns(fc.FerrocastWarning, match="west") as caught:
        forecast = model.forecast(newer)
    assert [(each.message.code, each.filename) for each in caught] == [("unseen_series", __file__)]
    assert [each.code for each in forecast.warnings] == ["unseen_series"]
    assert forecast.status.set_index("unique_id").status.to_dict() == {"north": "ok", "south": "ok", "west": "unseen"}
    assert forecast.history.actual.tolist() == newer.y.tolist()


def test_inspect_says_how_data_is_understood(sales):
    found = quick(past="price").inspect(sales.drop(index=5))
    assert (found["frequency"], found["series"], found["missing"]) == ("D", 2, 1)
    assert found["roles"]["covariates"][0]["name"] == "price"


def test_the_example_runs(tmp_path, monkeypatch, capsys):
    paths = [ROOT / "examples" / "data" / "co2.csv", tmp_path / "model", tmp_path / "plot.png"]
    monkeypatch.setattr(sys, "argv", ["forecast.py", *map(str, paths)])
    with pytest.warns(fc.FerrocastWarning, match="missing"):
        runpy.run_path(str(ROOT / "examples" / "python" / "forecast.py"))
    ours, baseline = map(float, re.findall(r"([\d.]+) ppm", capsys.readouterr().out))
    assert ours < baseline
    assert paths[2].read_bytes().startswith(b"\x89PNG")


def test_scikit_learn_can_tell_whether_it_is_fitted(lone):
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    with pytest.raises(NotFittedError):
        check_is_fitted(quick())
    check_is_fitted(quick().fit(lone))


def test_times_in_settings_may_be_of_any_kind(lone):
    days = pd.to_datetime(["2024-01-11", "2024-02-10"]).as_unit("ns")
    kinds = [days, days.to_series(), days.to_numpy(), list(days.to_numpy()), set(days.date), pl.Series(list(days.date))]
    expected = quick(events={"name": "fair", "dates": ["2024-01-11", "2024-02-10"]}).fit(lone).predict()
    assert not expected.equals(quick().fit(lone).predict())
    for dates in kinds:
        assert quick(events=[fc.Event(name="fair", dates=dates)]).fit(lone).predict().equals(expected)
