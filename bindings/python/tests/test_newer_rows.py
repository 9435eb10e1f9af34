"""A job that runs day after day: newer rows come few at a time, and spelled otherwise than the first."""

import numpy as np
import pandas as pd
import pytest
from conftest import quick, tiny

import ferrocast as fc


@pytest.fixture
def autumn():
    """Hourly rows that follow Berlin's clocks, which go back after row 626."""
    times = pd.date_range("2024-10-01", "2024-11-05", freq="h", tz="Europe/Berlin")
    return pd.DataFrame({"ds": times, "y": 10 * np.sin(2 * np.pi * times.hour / 24)})


def as_csv(frame, path):
    frame.to_csv(path, index=False)
    return path


@pytest.mark.parametrize("labels", [[0.0, 1.0], [False, True]])
@pytest.mark.parametrize("text_first", [False, True])
def test_an_append_finds_keys_and_categories_in_another_spelling(labels, text_first, tmp_path):
    days = pd.date_range("2024-01-01", periods=20)
    rows = pd.DataFrame({"ds": days.repeat(2), "unique_id": labels * 20, "flag": np.repeat(labels * 10, 2)})
    rows["y"] = np.arange(40.0)
    first, later = rows[:36], rows[36:]
    if text_first:
        first = as_csv(first, tmp_path / "first.csv")
    else:
        later = as_csv(later, tmp_path / "later.csv")
    fc.prepare(first, tmp_path / "rows", future="flag", categorical="flag")
    loader = fc.Loader(fc.prepare(later, tmp_path / "rows", append=True), lags=19, horizon=1, sampler="in_order")
    (batch,) = loader
    assert batch["future_target"].ravel().tolist() == [38, 39]
    assert len(loader.vocabularies["flag"]) == 3


def test_two_spellings_of_a_key_in_one_table_stay_apart_with_a_warning(tmp_path):
    (tmp_path / "first.csv").write_text("unique_id,ds,y\n7,1,1\n7,2,2\n")
    (tmp_path / "later.csv").write_text("unique_id,ds,y\n7,3,3\n7.0,3,4\n")
    fc.prepare(tmp_path / "first.csv", tmp_path / "rows")
    with pytest.warns(fc.FerrocastWarning, match=r"`7` and `7\.0` are two series"):
        fc.prepare(tmp_path / "later.csv", tmp_path / "rows", append=True)


@pytest.mark.parametrize("per_series", [False, True])
def test_a_warm_start_reads_a_few_rows_on_the_models_calendar(per_series):
    rows = pd.DataFrame({"ds": pd.bdate_range("2024-01-01", periods=205), "y": 1.0 + np.arange(205)})
    model = fc.Additive(per_series=per_series).fit(rows[:200]).fit(rows[200:], warm_start=True)
    forecast = model.predict()
    assert forecast["ds"].tolist() == [pd.Timestamp("2024-10-14")]
    assert forecast["forecast"].tolist() == pytest.approx([206], abs=2)


def test_a_warm_start_refuses_rows_that_leave_the_models_calendar_mostly_empty(lone):
    with pytest.raises(fc.DataError, match=r"with frequency D .* has frequency W-MON"):
        fc.Additive().fit(lone).fit(lone[::7], warm_start=True)


def test_a_warm_start_keeps_the_models_zone_when_the_clocks_change(autumn, tmp_path):
    model = fc.Additive().fit(autumn[:500])
    for newer in (as_csv(autumn, tmp_path / "all.csv"), autumn.assign(ds=autumn.ds.dt.tz_convert("UTC"))):
        forecast = model.fit(newer, warm_start=True).predict()
        assert forecast["forecast"].tolist() == pytest.approx([10 * np.sin(2 * np.pi / 24)], abs=0.2)


def test_a_model_of_one_offset_warns_of_another(autumn, tmp_path):
    model = fc.Additive().fit(as_csv(autumn[:500], tmp_path / "summer.csv"))
    model.predict(autumn[:600])
    model.predict(autumn.assign(ds=autumn.ds.dt.tz_convert("UTC")))
    for history in (autumn, as_csv(autumn, tmp_path / "both.csv"), as_csv(autumn[700:], tmp_path / "winter.csv")):
        with pytest.warns(fc.FerrocastWarning, match=r"still follow the model's, \+02:00"):
            model.predict(history)


def test_deepar_warns_of_a_history_that_its_lag_steps_pass(lone):
    model = tiny(fc.DeepAR, lag_steps=[1, 28]).fit(lone)
    assert model.predict(lone[-42:]).equals(model.predict(lone))
    with pytest.warns(fc.FerrocastWarning, match="has 14 rows, but with model.lag_steps the model reads 4[12]"):
        model.predict(lone[-14:])


@pytest.mark.parametrize("per_series", [False, True])
def test_a_backtest_warns_if_the_model_has_seen_its_holdout(lone, per_series):
    model = quick(per_series=per_series).fit(lone[:-10])
    model.backtest(lone, holdout=10, pretrained=True)
    with pytest.warns(fc.FerrocastWarning, match="trained up to 2024-05-09"):
        model.backtest(lone, holdout=11, pretrained=True)
