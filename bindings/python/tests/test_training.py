import json
import time

import numpy as np
import pandas as pd
import pytest
from conftest import DAYS, quick
from pandas.testing import assert_frame_equal
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import ferrocast as fc


def test_callbacks_hear_of_each_epoch_and_change_nothing(sales):
    heard = []
    model = quick(learning_rate="auto").fit(sales, callbacks=[heard.append, lambda progress: 17])
    history = model.report.history
    assert [(each.epoch, each.step, each.loss) for each in heard] == list(
        zip(history.epoch, history.step, history.loss, strict=True)
    )
    assert [each.done for each in heard] == [False, False, False, True]
    assert model.trainer is None
    assert model.to_bytes() == quick(learning_rate="auto").fit(sales).to_bytes()


def test_a_callback_stops_a_fit_that_can_carry_on(sales):
    model = quick().fit(sales, callbacks=lambda progress: np.int64(progress.epoch) == 2)
    assert len(model.report.history) == 2
    assert model.trainer.fit() is model
    assert model.to_bytes() == quick().fit(sales).to_bytes()


def test_an_exception_in_a_callback_reaches_the_caller(sales):
    model = quick()
    with pytest.raises(ZeroDivisionError):
        model.fit(sales, callbacks=lambda progress: 1 / (2 - progress.epoch))
    assert len(model.predict()) == 6
    assert model.trainer.fit().to_bytes() == quick().fit(sales).to_bytes()


def test_where_a_trainer_pauses_changes_nothing(sales):
    trainer = quick(learning_rate="auto").start(sales)
    assert trainer.advance(steps=0).phase == "range_test"
    assert trainer.advance(steps=5).step == 5
    early = trainer.model()
    while not trainer.advance(seconds=0).done:
        pass
    assert early.describe()["training"]["steps"] == 5
    assert trainer.model().to_bytes() == quick(learning_rate="auto").fit(sales).to_bytes()


def test_a_resumed_fit_ends_with_the_same_bits(sales, tmp_path):
    quick(checkpoint=tmp_path / "periodic", checkpoint_steps=5).start(sales).advance(steps=12)
    trainer = quick().start(sales)
    trainer.advance(steps=7)
    trainer.save_checkpoint(tmp_path / "asked")

    assert quick().start(sales, resume=tmp_path / "periodic").progress.step == 10
    unbroken = quick().fit(sales).to_bytes()
    assert quick().fit(sales, resume=tmp_path / "asked").to_bytes() == unbroken
    assert quick(checkpoint=tmp_path / "periodic").fit(sales, resume=True).to_bytes() == unbroken
    with pytest.raises(fc.ConfigError, match="seed"):
        quick(seed=1).fit(sales, resume=tmp_path / "asked")


def test_a_warm_start_goes_on_from_the_weights(sales):
    older = quick(epochs=40).fit(sales[sales.ds < "2024-05-01"])
    fresh = quick(epochs=1).fit(sales)
    for model in (fc.load(older.to_bytes()), older):
        model.set_params(epochs=1).fit(sales, warm_start=True)
        assert model.report.summary["loss"] < fresh.report.summary["loss"] / 2
        assert model.predict().ds[0] == pd.Timestamp("2024-05-20")
    with pytest.raises(fc.ConfigError, match="lags"):
        older.set_params(lags=8).fit(sales, warm_start=True)


def test_a_warm_start_keeps_the_columns_that_the_defaults_chose(lone):
    model = quick().fit(lone.rename(columns={"y": "sold"}))
    assert model.fit(lone.assign(sold=lone.y), warm_start=True).describe()["config"]["data"]["target"] == ["sold"]


def test_the_report_has_the_history_range_test_and_status(sales):
    report = quick(learning_rate="auto", epochs=500, patience=2, validation=20).fit(sales).report
    history = report.history
    assert report.summary["best_epoch"] == history.epoch[history.validation_loss.idxmin()] == len(history) - 2
    assert (
        report.range_test.learning_rate.min() < report.summary["learning_rate"] < report.range_test.learning_rate.max()
    )
    assert report.status[["unique_id", "rows", "status"]].values.tolist() == [
        ["north", DAYS, "ok"],
        ["south", DAYS, "ok"],
    ]


def test_a_divergence_is_an_error_that_keeps_finite_weights(sales):
    model = quick(optimizer="sgd", loss="mse", learning_rate=1e4, schedule="constant")
    with pytest.raises(fc.DivergedError, match="learning_rate"):
        model.fit(sales)
    assert np.isfinite(model.predict().forecast).all()


def test_tensorboards_own_reader_loads_the_logs(sales, tmp_path):
    model = quick(validation=20, tensorboard=tmp_path / "run", log=tmp_path / "log.jsonl").fit(sales)
    history, events = model.report.history, EventAccumulator(str(tmp_path / "run")).Reload()
    for tag in ("loss", "validation_loss", "learning_rate"):
        assert [event.step for event in events.Scalars(tag)] == history.step.tolist()
        assert [event.value for event in events.Scalars(tag)] == history[tag].astype("float32").tolist()
    lines = (tmp_path / "log.jsonl").read_text().splitlines()
    assert [json.loads(line)["loss"] for line in lines] == history.loss.tolist()


def test_compare_names_a_slow_callback_first(sales, tmp_path):
    quick().fit(sales).report.profile.save(tmp_path / "before.json")
    before = fc.Profile.load(tmp_path / "before.json")
    after = quick(seed=1).fit(sales, callbacks=lambda progress: time.sleep(0.25)).report.profile
    comparison = before.compare(after)
    assert comparison.to_dict()["actions"][0]["name"] == "callbacks"
    assert [change["key"] for change in comparison.to_dict()["settings"]] == ["train.seed"]
    assert comparison.slowdown == pytest.approx(after.to_dict()["wall_seconds"] / before.to_dict()["wall_seconds"] - 1)
    assert "callbacks" in str(comparison)
    assert "backward" in str(after)
    with pytest.raises(TypeError, match="Profile"):
        before.compare("after.json")


@pytest.mark.parametrize(("refit", "fits"), [("none", 1), ("warm", 3), ("full", 3)])
def test_a_backtests_errors_are_those_of_its_forecasts(sales, refit, fits):
    model = quick(quantiles=[0.1, 0.9])
    backtest = model.backtest(sales, 13, stride=5, refit=refit)
    rows = backtest.forecasts.merge(sales, on=["unique_id", "ds"])
    errors = (rows.forecast - rows.y).abs()
    assert (len(rows), backtest.summary["fits"]) == (2 * 3 * 3, fits)
    assert backtest.summary["mae"] == pytest.approx(errors.mean())
    assert backtest.summary["coverage"] == pytest.approx(rows.y.between(rows["q0.1"], rows["q0.9"]).mean())
    np.testing.assert_allclose(backtest.by_series.mae, errors.groupby(rows.unique_id).mean())
    np.testing.assert_allclose(backtest.by_step.mae, errors.groupby(rows.step).mean())
    assert backtest.profile.to_dict()["work"]["steps"] == backtest.summary["steps"]

    first = rows[rows.origin == rows.origin.min()].reset_index(drop=True)
    direct = model.fit(sales[sales.ds <= first.origin[0]]).predict()
    assert_frame_equal(first[list(direct)], direct)


def test_a_backtest_gives_origins_the_type_of_the_times(lone):
    forecasts = quick().backtest(lone.set_index("ds").to_period(), 5).forecasts
    assert forecasts.origin.dtype == forecasts.ds.dtype == "period[D]"


def test_a_callback_cancels_a_backtest(sales):
    with pytest.raises(fc.CancelledError):
        quick(epochs=10**8).backtest(sales, 5, callbacks=lambda progress: True)
