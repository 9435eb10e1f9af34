"""The awkward files under tests/data, by path and as the frames that pandas and Polars read from them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import DATA
from pandas.testing import assert_frame_equal

import ferrocast as fc


@pytest.fixture(params=[lambda path: path, pd.read_csv, pl.read_csv], ids=["path", "pandas", "polars"])
def read(request):
    return lambda name: request.param(DATA / name)


def predict(data, ahead=None, **options):
    forecast = fc.Additive(**options).fit(data).predict(future=ahead)
    return forecast.to_pandas() if isinstance(forecast, pl.DataFrame) else forecast


def dates(forecast):
    return forecast.iloc[:, 0].dt.strftime("%Y-%m-%d").tolist()


def test_month_ends(read):
    assert dates(predict(read("month-end.csv"), horizon=3)) == ["2024-02-29", "2024-03-31", "2024-04-30"]
    with pytest.raises(fc.DataError, match="MS"):
        predict(read("month-end.csv"), frequency="MS")


@pytest.mark.parametrize("frequency", ["auto", "W"])
def test_mondays(read, frequency):
    assert dates(predict(read("mondays.csv"), horizon=2, frequency=frequency)) == ["2024-05-20", "2024-05-27"]


def test_trading_days(read):
    with pytest.warns(fc.FerrocastWarning, match="1 "):
        forecast = predict(read("trading-days.csv"), horizon=6)
    assert dates(forecast) == ["2024-07-29", "2024-07-30", "2024-07-31", "2024-08-01", "2024-08-02", "2024-08-05"]


def test_the_autumn_clock_change(read):
    forecast = predict(read("autumn-offsets.csv"), horizon=24, timezone="Europe/Berlin")
    assert forecast.ds[0].isoformat() == "2024-10-29T00:00:00+01:00"
    is_high = forecast.forecast > (forecast.forecast.min() + forecast.forecast.max()) / 2
    assert forecast.ds[is_high].dt.hour.tolist() == list(range(8, 18))

    local = predict(read("autumn-local.csv"), horizon=24, timezone="Europe/Berlin")
    assert local.forecast.tolist() == forecast.forecast.tolist()
    with pytest.raises(fc.DataError, match=r"02:00.*timezone"):
        predict(read("autumn-local.csv"))


def test_a_repeated_day(read):
    with pytest.raises(fc.DataError, match=r"2024-01-10.*series"):
        predict(read("repeated-day.csv"))
    assert fc.Additive(duplicates="mean").inspect(read("repeated-day.csv"))["frequency"] == "D"


@pytest.mark.parametrize("lags", [0, 7])
def test_holes(read, lags):
    with pytest.warns(fc.FerrocastWarning, match="7 ") as caught:
        forecast = predict(read("holes.csv"), horizon=2, lags=lags)
    assert [each.message.code for each in caught] == ["missing_values"]
    assert dates(forecast) == ["2024-03-01", "2024-03-02"]
    assert np.isfinite(forecast.forecast).all()


@pytest.mark.filterwarnings("ignore::ferrocast.FerrocastWarning")
def test_a_spreadsheet():
    forecast = predict(DATA / "spreadsheet.csv", horizon=2)
    assert dates(forecast) == ["2024-02-15", "2024-02-16"]
    np.testing.assert_allclose(forecast.forecast, 1200, rtol=0.1)


def test_days_or_months(read):
    with pytest.raises(fc.DataError, match="date_format"):
        predict(read("day-or-month.csv"))


def test_a_promotion(read):
    with pytest.raises(fc.DataError, match="promo"):
        predict(read("promo.csv"), horizon=3, future="promo")
    with pytest.raises(fc.DataError, match=r"B.*2024-02-1"):
        predict(read("promo.csv"), read("promo-future-short.csv"), horizon=3, future="promo")
    off, on = (
        predict(read("promo.csv"), {"unique_id": ["A", "B"], "ds": ["2024-02-12"] * 2, "promo": [0, b]}, future="promo")
        for b in (0, 1)
    )
    assert on.forecast[0] == off.forecast[0]
    assert on.forecast[1] > off.forecast[1] + 5


def test_years(read):
    forecast = predict(read("years.csv"), horizon=2)
    assert forecast.year.tolist() == [2024, 2025]
    np.testing.assert_allclose(forecast.forecast, [168, 170], atol=2)


def test_a_mistyped_year(read):
    with pytest.raises(fc.DataError, match=r"line 14|row 13"):
        predict(read("typo-year.csv"))


FREQUENCIES = """
    ns 250us 100ms s 30s min 15min 90min h 6h D 3D B W W-WED 2W-SAT SMS SMS-16 SME MS 2MS 6MS ME QS QS-FEB QE QE-NOV
    YS YS-JUL YE YE-JUN BMS BME BQS BQE BYS BYE WOM-3FRI LWOM-FRI
"""


@pytest.mark.parametrize("frequency", FREQUENCIES.split())
@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_generated_times_agree_with_pandas(frequency, zone):
    random = np.random.default_rng(list(frequency.encode()))
    # The first start puts a clock change among the forecasts of hours and days.
    for start in (
        pd.Timestamp("2024-03-08"),
        *(pd.Timestamp("1985") + pd.to_timedelta(random.integers(0, 9000, 2), "D")),
    ):
        times = pd.date_range(start, periods=90, freq=frequency, tz=zone, unit="ns")
        history = pd.Series(random.normal(size=30), index=times[:30])
        for stated in ("auto", frequency):
            options = {"frequency": stated, "yearly_seasonality": False, "steps": 1, "learning_rate": 1e-3}
            forecast = predict(history, horizon=60, **options)
            assert_frame_equal(forecast[["ds"]], pd.DataFrame({"ds": times[30:]}))
