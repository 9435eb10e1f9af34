import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from conftest import quick, tiny

import ferrocast as fc


def on_two_ranks(work):
    """Run `work(group)` on two threads, and give each one's result or exception."""
    barrier, terms = threading.Barrier(2, timeout=20), [None, None]

    def run(rank):
        def all_reduce(values):
            terms[rank] = values.copy()
            barrier.wait()
            values[:] = terms[0] + terms[1]
            barrier.wait()

        try:
            return work(fc.Group(rank, 2, all_reduce))
        except TimeoutError as error:
            # As a transport does whose peer has gone.
            barrier.abort()
            return error
        except Exception as error:
            return error

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(run, range(2)))


@pytest.fixture
def shards(sales):
    north, south = (rows.drop(columns="price") for _, rows in sales.groupby("unique_id"))
    return south.tail(50), pd.concat([north, north.head(90).assign(unique_id="west", y=north.y * 2)])


@pytest.mark.parametrize("make", [lambda: quick(learning_rate="auto", patience=2), lambda: tiny(fc.NHiTS, steps=40)])
def test_uneven_shards_give_the_model_of_one_process(shards, make):
    first, second = on_two_ranks(lambda group: make().fit(shards[group.rank], group=group))
    whole = pd.concat(shards)
    assert first.to_bytes() == second.to_bytes()
    np.testing.assert_allclose(first.predict(whole).forecast, make().fit(whole).predict().forecast, rtol=1e-4)
    assert set(first.predict().unique_id) == {"south"}


def test_ranks_pause_at_the_same_step(shards):
    def work(group):
        trainer = quick(epochs=10**6).start(shards[group.rank], group=group)
        return [trainer.advance(seconds=0.01 + 0.06 * group.rank).step for _ in range(3)]

    first, second = on_two_ranks(work)
    assert first == second == sorted(set(first))


@pytest.mark.parametrize("callback", [lambda progress: True, lambda progress: 1 / 0])
def test_a_callback_that_stops_one_rank_stops_the_other(shards, callback):
    def work(group):
        return quick(epochs=10**6).fit(shards[group.rank], group=group, callbacks=[] if group.rank else callback)

    first, second = on_two_ranks(work)
    assert isinstance(first, fc.Additive | ZeroDivisionError)
    assert isinstance(second, fc.CancelledError)


def test_a_failed_all_reduce_raises_its_own_exception_and_is_not_called_again(shards):
    late_calls = []

    def work(group):
        def all_reduce(values):
            if trainer and group.rank:
                late_calls.append(values)
                raise TimeoutError("planted")
            group.all_reduce(values)

        trainer = None
        trainer = trainers[group.rank] = quick().start(shards[group.rank], group=fc.Group(group.rank, 2, all_reduce))
        trainer.fit()

    trainers = {}
    first, second = on_two_ranks(work)
    assert isinstance(first, threading.BrokenBarrierError)
    assert str(second) == "planted"
    with pytest.raises(fc.GroupError):
        trainers[1].advance()
    assert len(late_calls) == 1


def test_a_wrong_group_is_refused(sales):
    with pytest.raises(fc.ArgumentError, match="rank"):
        quick().fit(sales, group=fc.Group(2, 2, print))
    with pytest.raises(TypeError, match="must be callable"):
        quick().fit(sales, group=fc.Group(0, 2, None))
