"""Batches of windows, and loaders in somebody else's process."""

import gc
import json
import pickle
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from conftest import DAYS, python
from numpy.lib.stride_tricks import sliding_window_view

import ferrocast as fc
from ferrocast import _dlpack

PRELUDE = """
import os, signal, threading, numpy as np, ferrocast as fc
def new(**options):
    return fc.Loader(np.arange(20000.0), **{"lags": 500, "batch_size": 256, "threads": 3} | options)
"""


def origins(batches):
    return [(1000 * batch["series"] + batch["origin"]).tolist() for batch in batches]


def test_an_epoch_holds_every_window_once_and_kept_batches_stay_whole(sales):
    loader = fc.Loader(sales, lags=14, horizon=7, batch_size=50, future="price")
    batches = list(loader)
    assert len(batches) == len(loader) == 5
    assert origins(loader) != origins(batches)
    keys = loader.series.unique_id.to_numpy()
    del loader
    gc.collect()
    whole = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    order = np.lexsort([whole["origin"], whole["series"]])

    def windows(column):
        return sliding_window_view(sales[column].to_numpy().reshape(2, DAYS), 21, axis=1).reshape(-1, 21)

    np.testing.assert_array_equal(whole["past_target"][order], windows("y")[:, :14].astype("float32"))
    np.testing.assert_array_equal(whole["future_target"][order], windows("y")[:, 14:].astype("float32"))
    np.testing.assert_array_equal(whole["future_covariates"][order, :, 0], windows("price")[:, 14:])
    np.testing.assert_array_equal(whole["origin_time"][order].view("M8[us]"), windows("ds")[:, 14])
    np.testing.assert_array_equal(keys[whole["series"][order]], windows("unique_id")[:, 0])
    assert not any(array.flags.owndata or array.ctypes.data % 64 for array in batches[0].values())


def test_time_features_follow_the_local_clock_and_codes_have_labels():
    ds = pd.date_range("2024-03-30", periods=60, freq="h", tz="Europe/Berlin")
    frame = pd.DataFrame({"ds": ds, "y": 1.0, "shift": np.where(ds.hour < 12, "early", "late")})
    loader = fc.Loader(frame, horizon=60, future="shift", time_features="auto")
    (batch,) = loader
    assert loader.columns["future_time_features"] == ["hour_of_day", "day_of_week", "day_of_month", "day_of_year"]
    np.testing.assert_allclose(batch["future_time_features"][0, :, 0], ds.hour / 23 - 0.5, atol=1e-7)
    assert [loader.vocabularies["shift"][code] for code in batch["future_categories"].flat] == list(frame["shift"])
    assert batch["past_target"].shape == (1, 0)


def test_a_saved_position_resumes_and_two_iterators_do_not_disturb_each_other(sales):
    def new():
        return fc.Loader(sales, lags=7, batch_size=16, seed=3)

    plain, loader, resumed = new(), new(), new()
    expected = [origins(plain) for _ in range(3)]
    first, second = zip(*zip(loader, loader, strict=True), strict=True)
    assert [origins(first), origins(second)] == expected[:2]
    begun = origins(islice(loader, 4))
    resumed.load_state_dict(json.loads(json.dumps(loader.state_dict())))
    assert begun + origins(resumed) == expected[2]
    resumed.set_epoch(1)
    assert origins(resumed) == expected[1]
    with pytest.raises(fc.DataError, match="other data"):
        fc.Loader(sales.assign(y=-sales.y), lags=7, batch_size=16, seed=3).load_state_dict(loader.state_dict())


def test_the_host_can_bring_its_own_weights_and_batches(sales):
    weighted = fc.Loader(sales, lags=7, sampler="weighted", weights=[0, 1])
    assert all(batch["series"].all() for batch in weighted)
    assert origins(weighted.take([[0, 2], range(133, 134)])) == [[7, 9], [1007]]
    with pytest.raises(fc.ArgumentError, match="no item 266"):
        next(weighted.take([[266]]))
    with pytest.raises(fc.ArgumentError, match="whole numbers"):
        next(weighted.take([[0.5]]))


@pytest.mark.parametrize("threads", [0, 2])
def test_a_bad_batch_of_the_hosts_fails_in_its_turn_and_alone(sales, threads):
    batches = fc.Loader(sales, lags=7, threads=threads).take([[0], [266], [0.5], [2], []])
    assert origins([next(batches)]) == [[7]]
    for words in ("no item 266", "whole numbers"):
        with pytest.raises(fc.ArgumentError, match=words):
            next(batches)
    assert origins([next(batches)]) == [[9]]
    with pytest.raises(fc.ArgumentError, match="at least one"):
        next(batches)
    assert list(batches) == list(batches) == []


def test_mistakes_are_named(sales):
    with pytest.raises(fc.ConfigError, match="did you mean `batch_size`"):
        fc.Loader(sales, batchsize=3)
    with pytest.raises(fc.ArgumentError, match="'torch'"):
        fc.Loader(sales, output="pytorch")
    with pytest.warns(fc.FerrocastWarning, match="left out: south"):
        loader = fc.Loader(sales[:150], lags=20)
    with pytest.raises(TypeError, match="state_dict"):
        pickle.dumps(loader)
    epoch = iter(loader)
    loader.close()
    for use in (lambda: next(epoch), lambda: iter(loader)):
        with pytest.raises(fc.ArgumentError, match="closed"):
            use()


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_an_array_that_its_consumer_refuses_is_released(lone, monkeypatch, version):
    def refuse(field):
        field.__dlpack__(max_version=version)
        raise BufferError

    loader = fc.Loader(lone, lags=7, threads=0)
    address = next(iter(loader))["past_target"].ctypes.data
    with monkeypatch.context() as patch:
        patch.setattr(np, "from_dlpack", refuse)
        patch.setattr(loader, "_converters", [_dlpack.converter("numpy")])
        with pytest.raises(BufferError):
            next(iter(loader))
    assert next(iter(loader))["past_target"].ctypes.data == address


def test_memory_stays_flat_over_a_hundred_epochs():
    program = """
import resource
loader = new(batches_per_epoch=10)
for epoch in range(110):
    for number, batch in enumerate(loader):
        if number == 5 and epoch % 2:
            break
    if epoch in (9, 109):
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    early, late = map(int, python(PRELUDE + program).split())
    # The batches add up to 800 MB.
    assert late < 1.25 * early


def test_a_forked_child_carries_on_in_the_middle_of_an_epoch():
    program = """
expected = [batch["origin"].tolist() for batch in new()]
loader = new()
epoch = iter(loader)
for number in range(20):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        same = number % 4 or [batch["origin"].tolist() for batch in epoch] == expected[number:]
        next(iter(loader))
        del epoch, loader
        os._exit(0 if same else 1)
    assert next(epoch)["origin"].tolist() == expected[number]
    assert os.waitpid(child, 0)[1] == 0
"""
    python(PRELUDE + program)


def test_ctrl_c_ends_a_wait_and_the_interpreter_exits_with_work_under_way():
    program = """
import time
slow = fc.Loader(np.sin(np.arange(4e5)), lags=300000, scaling="robust", batch_size=8, threads=1, prefetch=1)
epoch = iter(slow)
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.05)
try:
    for kept in epoch:
        pass
except KeyboardInterrupt:
    print(next(epoch)["past_target"].shape)
threading.Thread(target=lambda: [None for _ in new(batches_per_epoch=10**9)], daemon=True).start()
cycle = [new(), next(iter(new()))]
cycle += [cycle, iter(cycle[0])]
time.sleep(0.05)
"""
    assert python(PRELUDE + program) == "(8, 300000)\n"


def test_closing_ends_the_threads_while_an_exception_is_held():
    program = """
import time
def threads():
    return len(os.listdir("/proc/self/task"))
def unreadable(loader):
    try:
        list(loader.take([[0], [10**9]]))
    except fc.FerrocastError as error:
        return error
loader = new()
before = threads()
next(iter(loader))
held = unreadable(loader)
print(held is not None, threads() > before)
loader.close()
deadline = time.monotonic() + 10
while threads() > before and time.monotonic() < deadline:
    time.sleep(0.01)
print(threads() <= before)
"""
    assert python(PRELUDE + program).split() == ["True"] * 3


def test_a_restored_position_outlives_idle_iterators_and_takes():
    data = {"ds": np.arange(20), "y": np.arange(20.0)}
    first, second = (fc.Loader(data, lags=2, horizon=1, batch_size=4) for _ in range(2))
    epoch = iter(first)
    next(epoch)
    list(first.take([[0]]))
    second.load_state_dict(first.state_dict())
    iter(second)
    list(second.take([[0]]))
    rest = [batch["origin"].tolist() for batch in epoch]
    assert len(rest) == 4
    assert [batch["origin"].tolist() for batch in second] == rest


@pytest.mark.parametrize(("level", "size"), [(1e9 + 30, 1), (0, 1e-9)])
def test_windows_of_any_level_and_size_are_scaled(level, size):
    data = {"ds": np.arange(5), "y": level + size * np.array([-1.0, 1, -1, 1, 3])}
    (batch,) = fc.Loader(data, lags=4, horizon=1, scaling="standard")
    np.testing.assert_allclose(batch["past_target"], [[-1, 1, -1, 1]], rtol=2e-3)


def test_values_past_float32_and_weights_with_an_index_are_refused():
    with pytest.raises(fc.DataError, match="5e39 at 1 is too large"):
        fc.Loader({"ds": np.arange(3), "y": np.array([1, 5e39, 2])}, lags=1, horizon=1)
    with pytest.raises(fc.ArgumentError, match="by position"):
        fc.Loader({"ds": np.arange(3), "y": np.ones(3)}, lags=1, sampler="weighted", weights=pd.Series({"a": 1.0}))
