import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import DAYS, tiny, truth

import ferrocast as fc


def ahead(stores):
    days = pd.date_range("2024-01-01", periods=DAYS + 3, unit="us")[DAYS:]
    return pd.concat(pd.DataFrame({"unique_id": store, "ds": days, "price": 2.0}) for store in stores)


def test_each_series_has_a_model_and_a_bad_one_fails_alone(sales):
    table = pd.concat([sales, sales.tail(2).assign(unique_id="west", y=7.0)])
    with pytest.warns(fc.FerrocastWarning, match="seasonal naive.*west"):
        model = fc.Additive(per_series=True, horizon=3, future="price").fit(table)
    status = model.report.status
    assert list(status.status) == ["ok", "ok", "short"]
    assert list(status.reason.isna()) == [True, True, False]
    assert model.describe()["fleet"] == {"ok": 2, "short": 1}
    assert fc.load(model.to_bytes()).describe()["training"]["device"] == "cpu"

    forecast = model.predict(future=ahead(["north", "south", "west"])).forecast.to_numpy().reshape(3, 3)
    expected = [truth(store, np.arange(DAYS, DAYS + 3), 2.0) for store in ("north", "south")]
    np.testing.assert_allclose(forecast, [*expected, [7, 7, 7]], atol=0.7)

    for copy in (fc.load(model.to_bytes()), pickle.loads(pickle.dumps(model))):
        with pytest.warns(fc.FerrocastWarning, match="failed.*north"):
            partial = copy.forecast(sales, future=ahead(["south"]))
        assert list(partial.status.status) == ["failed", "ok"]
        assert list(partial.table.forecast[3:]) == list(forecast[1])


def test_a_deep_fleet_gives_a_series_the_forecast_of_its_own_fit(sales):
    table = sales.drop(columns="price")
    together = tiny(fc.NHiTS, per_series=True).fit(table).predict()
    alone = tiny(fc.NHiTS, threads=1).fit(table[table.unique_id == "south"]).predict()
    assert list(together.forecast[3:]) == list(alone.forecast)


def test_progress_counts_series_and_a_warm_start_keeps_the_settings(sales, capsys):
    table, seen = sales.drop(columns="price"), []
    model = fc.Additive(per_series=True).fit(table, callbacks=seen.append, progress=True)
    assert (seen[-1].step, seen[-1].total_steps) == (2, 2)
    assert "series 2/2" in capsys.readouterr().err
    assert model.fit(table, warm_start=True).describe()["fleet"] == {"ok": 2}


def test_parameters_are_drawn_for_one_series(sales):
    model = fc.Additive(per_series=True).fit(sales.drop(columns="price"))
    assert set(model.parameters().series) == {"north", "south"}
    assert model.plot_parameters(series="south").axes
    with pytest.raises(fc.ArgumentError, match="give `series`"):
        model.plot_parameters()
