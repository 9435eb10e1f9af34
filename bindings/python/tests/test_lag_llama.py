import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import tiny

import ferrocast as fc
from ferrocast import _published

LOAD = pd.DataFrame(
    {
        "site": pd.Categorical(["north"] * 60),
        "hour": pd.date_range("2024-03-30", periods=60, freq="h", tz="Europe/Berlin"),
        "kw": 5 + np.sin(np.arange(60.0)),
        "cost": 1.0,
    }
)
COLUMNS = {"series": "site", "target": "kw"}


@pytest.fixture
def general(sales):
    return tiny(fc.LagLlama).fit(fc.Corpus([sales, (LOAD, COLUMNS), np.arange(30.0)], weights=[2, 1, 1]))


def test_a_corpus_says_what_it_holds(sales, general):
    tables = general.inspect(fc.Corpus([sales, (LOAD, COLUMNS)], weights=[3, 1]))["tables"]
    assert [(table["frequency"], round(table["share"], 9)) for table in tables] == [("D", 0.75), ("h", 0.25)]
    assert list(general.report.status["table"])[-2:] == [2, 3]
    with pytest.raises(fc.ArgumentError, match="give the rows"):
        pickle.loads(pickle.dumps(general)).predict()


def test_a_faulty_corpus_is_refused(sales):
    for corpus, error, words in [
        (fc.Corpus([sales, LOAD]), fc.DataError, "table 2 of the corpus: any of the columns"),
        (fc.Corpus([sales], weights=[1, 2]), fc.ArgumentError, "1 tables but 2 weights"),
        (fc.Corpus([]), fc.ArgumentError, "at least one"),
    ]:
        with pytest.raises(error, match=words):
            tiny(fc.LagLlama).fit(corpus)
    with pytest.raises(fc.ConfigError, match="unknown option `lags`"):
        fc.Corpus([(sales, {"lags": 3})])
    with pytest.raises(fc.ArgumentError, match="only lag_llama"):
        fc.Additive().fit(fc.Corpus([sales]))


def test_other_tables_come_back_in_their_own_types(general):
    forecast = general.predictor(horizon=2, **COLUMNS).predict(LOAD)
    assert list(forecast.dtypes[:2]) == list(LOAD.dtypes[:2])
    assert forecast["hour"][0] == LOAD["hour"].iloc[-1] + pd.Timedelta(hours=1)
    years = pl.DataFrame({"year": pl.Series(range(2000, 2020), dtype=pl.Int16), "n": np.arange(20.0)})
    assert general.predict(years, horizon=1)["year"].dtype == pl.Int16
    assert general.hindcast(years).table["origin"].dtype == pl.Int16


def test_fine_tuning_and_backtests_leave_the_old_columns_behind(sales):
    model = fc.load(tiny(fc.LagLlama, **COLUMNS).fit(LOAD).to_bytes())
    assert model.backtest(sales, 9, pretrained=True).summary["steps"] == 0
    assert model.backtest(sales, 9, stride=9, pretrained=True, refit="warm").summary["steps"] > 0
    assert list(model.fit(sales, warm_start=True).predict()) == ["unique_id", "ds", "forecast"]


def test_the_published_names_lead_there_and_back(general):
    arguments = _published.model_kwargs(general.describe())
    state = _published.from_safetensors(general.to_bytes(), arguments)
    assert sum(values.size for values in state.values()) == general.describe()["parameters"]
    again = _published.from_safetensors(_published.to_safetensors(state, arguments), arguments)
    assert all(np.array_equal(again[name], values) for name, values in state.items())

    state["stray"] = state.pop("model.transformer.ln_f.scale")
    state["model.transformer.wte.bias"] = np.zeros(3)
    with pytest.raises(fc.FormatError, match=r"missing: `model.transformer.ln_f.scale`.*wte.bias` is \(3,\).*`stray`"):
        _published.to_safetensors(state, arguments)
