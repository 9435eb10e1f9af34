import contextlib
import os
import pickle
import signal
import threading
import time
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import DAYS, quick, tiny

import ferrocast as fc


@pytest.fixture
def stored(sales, tmp_path):
    return fc.prepare(sales, tmp_path / "sales", future="price")


@pytest.fixture
def prices():
    return pd.DataFrame({"ds": pd.date_range("2024-01-01", periods=DAYS + 3, unit="us")[DAYS:], "price": [1.0, 3, 2]})


def test_files_and_frames_in_any_order_give_the_model_of_their_table(sales, tmp_path):
    shuffled = sales.sample(frac=1, random_state=0)
    shuffled[:100].to_parquet(tmp_path / "first.parquet", index=False)
    sources = iter([tmp_path / "first.parquet", shuffled[100:200], pl.from_pandas(shuffled[200:])])
    dataset = fc.prepare(sources, tmp_path / "sales", future="price")
    assert dataset.status.rows.tolist() == [DAYS, DAYS]
    expected = quick(future="price").fit(sales).parameters()
    for model in quick().fit(dataset), quick(future="price", time="ds").fit(tmp_path / "sales"):
        pd.testing.assert_frame_equal(model.parameters(), expected)
    assert quick().backtest(dataset, 6).summary["mae"] == quick(future="price").backtest(sales, 6).summary["mae"]
    with pytest.raises(fc.ConfigError, match=r"data\.past"):
        quick(past="price").fit(dataset)


def test_parts_make_up_the_forecast_and_warn_once(sales, stored, prices):
    model = quick(quantiles=[0.9]).fit(stored)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        parts = list(model.predict_parts(future=prices, rows=3))
        assert [warning.message.code for warning in caught] == ["shared_future"]
        whole, from_table = model.predict(future=prices), model.predict(sales, future=prices)
        from_polars = list(model.predict_parts(pl.from_pandas(sales), future=prices, rows=1, horizon=2))
    assert [part.unique_id.tolist() for part in parts] == [["north"] * 3, ["south"] * 3]
    pd.testing.assert_frame_equal(pd.concat(parts, ignore_index=True), whole)
    assert whole.forecast.tolist() == from_table.forecast.tolist()
    assert pl.concat(from_polars)["forecast"].to_list() == whole.forecast[[0, 1, 3, 4]].tolist()
    hindcasts = [part.components() for part in model.predictor().hindcast_parts(stored.path, rows=1)]
    pd.testing.assert_frame_equal(pd.concat(hindcasts, ignore_index=True), model.hindcast().components())
    with pytest.raises(fc.DataError, match="future values of `price`"):
        model.predict_parts()


def test_an_append_shows_in_a_copy_and_not_in_what_was_open(sales, tmp_path):
    is_early = sales.ds < "2024-04-01"
    before = fc.prepare(pa.Table.from_pandas(sales[is_early], preserve_index=False).to_reader(50), tmp_path)
    after = fc.prepare(sales[~is_early], tmp_path, append=True)
    counts = [dataset.describe()["rows"] for dataset in (before, after, pickle.loads(pickle.dumps(before)))]
    assert counts == [is_early.sum(), 2 * DAYS, 2 * DAYS]


def test_a_model_pickles_its_datasets_path_and_loads_without_it(sales, tmp_path):
    model = quick().fit(fc.prepare(sales, tmp_path / "sales"))
    pickled = pickle.dumps(model)
    pd.testing.assert_frame_equal(pickle.loads(pickled).predict(), model.predict())
    (tmp_path / "sales").rename(tmp_path / "moved")
    assert len(pickle.loads(pickled).predict(sales)) == 6
    with pytest.raises(fc.NotFoundError):
        pickle.loads(pickled).predict()


def test_a_loader_gives_the_batches_of_the_table(sales, stored):
    options = {"lags": 9, "horizon": 2, "batch_size": 100, "time_features": ["day_of_week"]}
    with fc.Loader(stored, **options) as loader:
        for batch, expected in zip(loader, fc.Loader(sales, future="price", **options), strict=True):
            np.testing.assert_equal(batch, expected)
    assert stored.describe()["series"] == 2
    with pytest.raises(fc.ConfigError, match="leave out past"):
        fc.Loader(stored, past="price", **options)


def test_a_corpus_takes_a_dataset_and_its_model_any_other(lone, stored, tmp_path):
    dataset = fc.prepare(lone.rename(columns={"y": "kw"}), tmp_path / "load", target="kw")
    model = tiny(fc.LagLlama).fit(fc.Corpus([dataset, lone]))
    assert len(model.predict(stored)) == 6
    assert (
        len(tiny(fc.LagLlama, target="y").fit(lone).set_params(target=[]).fit(dataset, warm_start=True).predict()) == 3
    )


def test_ctrl_c_leaves_the_earlier_dataset_and_frees_its_folder(sales, stored, tmp_path):
    os.mkfifo(tmp_path / "endless.csv")

    def feed():
        with open(tmp_path / "endless.csv", "wb", buffering=0) as pipe:
            pipe.write(b"ds,y\n")
            os.kill(os.getpid(), signal.SIGINT)
            with contextlib.suppress(BrokenPipeError):
                for _ in range(10_000):
                    pipe.write(b"2024-01-01,1\n" * 10_000)

    feeder = threading.Thread(target=feed, daemon=True)
    # A test runner in the background starts with the signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        feeder.start()
        with pytest.raises(KeyboardInterrupt) as kept:
            fc.prepare(tmp_path / "endless.csv", stored.path)
    finally:
        signal.signal(signal.SIGINT, previous)
    feeder.join()
    assert fc.Dataset(stored.path).describe()["rows"] == 2 * DAYS
    assert kept.traceback
    assert fc.prepare(sales[:DAYS], stored.path).describe()["rows"] == DAYS


def test_ctrl_c_while_the_worker_starts_frees_nothing_under_it(sales, tmp_path, monkeypatch):
    entered, ended = threading.Event(), threading.Event()
    start, call = threading.Thread.start, fc._dataset.call

    def interrupted_start(thread):
        start(thread)
        entered.wait()
        raise KeyboardInterrupt

    def slow_call(*arguments):
        if threading.current_thread() is threading.main_thread():
            return call(*arguments)
        entered.set()
        time.sleep(0.2)
        ended.set()

    monkeypatch.setattr(threading.Thread, "start", interrupted_start)
    monkeypatch.setattr(fc._dataset, "call", slow_call)
    with pytest.raises(KeyboardInterrupt):
        fc.prepare(sales, tmp_path)
    assert ended.is_set()


def test_progress_is_shown_when_asked_for(sales, tmp_path, capsys):
    fc.prepare(sales, tmp_path, progress=True)
    assert "100% writing" in capsys.readouterr().err
