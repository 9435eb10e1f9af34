import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import DAYS, PRICE_EFFECT, quick

import ferrocast as fc

FAIRS = pd.to_datetime(["2024-01-11", "2024-02-10", "2024-04-03"])


def test_a_hindcast_splits_into_the_planted_terms(sales):
    sales["y"] += 20 * sales.ds.isin(FAIRS)
    model = fc.Additive(future="price", events={"name": "fair", "dates": FAIRS}, growth="off").fit(sales)
    terms = model.hindcast().components()
    assert terms.ds.tolist() == sales.ds.tolist()
    assert terms.origin.dtype == terms.ds.dtype == sales.ds.dtype
    assert terms.loc[:, "trend":].sum(axis=1).tolist() == pytest.approx(terms.forecast.tolist(), abs=1e-2)
    assert terms.event_fair.tolist() == pytest.approx((20.0 * sales.ds.isin(FAIRS)).tolist(), abs=2)
    assert np.polyfit(sales.price, terms.future_price, 1)[0] == pytest.approx(PRICE_EFFECT, abs=0.5)


def test_a_hindcast_starts_from_every_origin_and_ends_as_predict_would(lone):
    model = quick().fit(lone)
    table = model.hindcast().table
    assert table.step.tolist() == [1, 2, 3] * (DAYS - 7 - 3 + 1)
    assert table.actual.tail(3).tolist() == lone.y.tail(3).tolist()
    assert table.forecast.tail(3).tolist() == pytest.approx(model.predict(lone[:-3]).forecast.tolist())
    loaded = fc.load(model.to_bytes())
    assert loaded.hindcast(pl.from_pandas(lone)).table["forecast"].to_list() == table.forecast.tolist()
    with pytest.raises(fc.ArgumentError, match=r"model\.hindcast\(history\)"):
        loaded.hindcast()


def test_the_components_of_a_quantile(lone):
    model = quick(quantiles=[0.9]).fit(lone)
    assert model.components().forecast.tolist() == model.predict().forecast.tolist()
    assert model.components(quantile=0.9)["q0.9"].tolist() == model.predict()["q0.9"].tolist()
    with pytest.raises(fc.ArgumentError, match=r"0\.9"):
        model.components(quantile=0.1)


def test_parameters_and_seasons_are_in_the_units_of_the_data(sales):
    model = fc.Additive(future="price").fit(pl.from_pandas(sales[sales.unique_id == "north"]))
    [effect] = model.parameters().filter(component="future_price")["effect"]
    assert effect == pytest.approx(PRICE_EFFECT, abs=0.3)
    weekly = model.seasons().filter(pl.col("position") % 1 == 0, component="season_weekly")
    assert weekly["effect"].to_numpy() == pytest.approx(10 * np.sin(2 * np.pi * weekly["position"] / 7), abs=0.5)
    assert fc.load(model.to_bytes()).parameters().value.tolist() == model.parameters()["value"].to_list()


def test_a_validation_table_is_scored_as_a_hindcast_of_it(lone):
    later = lone[100 - 7 :]
    model = quick().fit(lone[:100], validation=later)
    table = model.hindcast(later).table
    mae = (table.forecast - table.actual).abs().mean()
    assert model.report.history.validation_mae.iloc[-1] == pytest.approx(mae, rel=1e-4)
    assert model.evaluate(later)["mae"] == pytest.approx(mae, rel=1e-4)


def test_holidays_are_listed():
    bavaria = fc.holidays("DE-BY", 2024)
    assert bavaria.iloc[1].tolist() == [pd.Timestamp("2024-01-06"), "Epiphany"]
    assert len(fc.holidays("Germany", (2024, 2025))) == len(fc.holidays("DE", range(2024, 2026))) == 18
    with pytest.raises(fc.ArgumentError, match="a range"):
        fc.holidays("DE", [2020, 2024])
    regions = fc.holiday_regions().set_index("region")
    assert regions.loc["US-NY"].tolist() == ["UnitedStates", 1950, 2070]
    assert fc.holidays("US-NY").date.dt.year.agg(["min", "max"]).tolist() == [1950, 2070]
    with pytest.raises(fc.ConfigError, match="did you mean `DE`"):
        fc.holidays("Germny")
