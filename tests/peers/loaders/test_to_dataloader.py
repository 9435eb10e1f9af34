"""`ferrocast.torch.to_dataloader` gives the batches of pytorch-forecasting's own, to the bit."""

import copy
import itertools
import multiprocessing
import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pytest
import torch
from pytorch_forecasting import TimeSeriesDataSet
from pytorch_forecasting.data.encoders import EncoderNormalizer, GroupNormalizer, MultiNormalizer, NaNLabelEncoder
from sklearn.preprocessing import PowerTransformer
from torch.utils.data import DataLoader, DistributedSampler, Subset, SubsetRandomSampler, WeightedRandomSampler

import ferrocast as fc
from ferrocast.torch import to_dataloader
from time_series_data_sets import assert_identical, drawn, panel, plain, seeded


def compare(dataset: TimeSeriesDataSet, epochs: int = 1, **arguments: Any) -> None:
    theirs = seeded(lambda: dataset.to_dataloader(**arguments), epochs)
    assert theirs
    assert_identical(seeded(lambda: to_dataloader(dataset, **arguments), epochs), theirs)


@pytest.mark.parametrize("first_seed", range(0, 400, 50))
def test_a_sweep_of_settings(first_seed: int) -> None:
    compared = 0
    for seed in range(first_seed, first_seed + 50):
        arguments = {"train": seed % 4 > 0, "batch_size": [1, 7, 32][seed % 3]}
        try:
            dataset = drawn(seed)
            theirs = seeded(lambda: itertools.islice(dataset.to_dataloader(**arguments), 4))  # noqa: B023
        except (AssertionError, IndexError, KeyError, NotImplementedError, RuntimeError, TypeError, ValueError):
            continue
        ours = seeded(lambda: itertools.islice(to_dataloader(dataset, **arguments), 4))  # noqa: B023
        assert_identical(ours, theirs, f"seed {seed}")
        compared += 1
    assert compared >= 20


ARGUMENTS: dict[str, Callable[[TimeSeriesDataSet], dict[str, Any]]] = {
    "defaults": lambda _: {},
    "validation": lambda _: {"train": False, "batch_size": 50},
    "one short batch": lambda _: {"batch_size": 1000},
    "unshuffled": lambda _: {"shuffle": False, "drop_last": False},
    "generator": lambda _: {"generator": torch.Generator().manual_seed(5)},
    "synchronized": lambda _: {"batch_sampler": "synchronized", "batch_size": 4},
    "synchronized in order": lambda _: {"batch_sampler": "synchronized", "train": False},
    "weighted": lambda dataset: {"sampler": WeightedRandomSampler(range(len(dataset)), 200), "shuffle": False},
    "subset": lambda _: {"sampler": SubsetRandomSampler(np.arange(0, 90, 2)), "shuffle": False, "batch_size": 9},
    "tensor": lambda _: {"sampler": torch.arange(20).numpy(), "train": False},
    "sharded": lambda dataset: {"sampler": DistributedSampler(dataset, 3, 1), "shuffle": False, "batch_size": 16},
    "lists": lambda _: {"batch_sampler": [[3], [5, 5, -1], list(range(100))]},
    "pinned": lambda _: {"pin_memory": True},
    "workers": lambda _: {"num_workers": 2, "batch_size": 16, "timeout": 60},
    "persistent workers": lambda _: {"num_workers": 3, "persistent_workers": True, "prefetch_factor": 1},
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_arguments_of_the_dataloader(name: str) -> None:
    dataset = plain(randomize_length=True)
    ours, theirs = partial(to_dataloader, dataset), dataset.to_dataloader
    assert len(ours(**ARGUMENTS[name](dataset))) == len(theirs(**ARGUMENTS[name](dataset)))
    assert_identical(*(seeded(lambda make=make: make(**ARGUMENTS[name](dataset)), 2) for make in (ours, theirs)))


@pytest.mark.parametrize("workers", [0, 2])
def test_an_endless_sampler_is_read_as_it_is_needed(workers: int) -> None:
    def endless() -> Iterator[int]:
        while True:
            yield int(torch.randint(100, ()))

    dataset = plain()
    arguments = {"shuffle": False, "batch_size": 5, "num_workers": workers}
    ours = seeded(lambda: itertools.islice(to_dataloader(dataset, sampler=endless(), **arguments), 9))
    assert_identical(ours, seeded(lambda: itertools.islice(dataset.to_dataloader(sampler=endless(), **arguments), 9)))


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("method", ["standard", "robust"])
def test_long_windows_are_summed_in_the_same_order(method: str, gaps: bool) -> None:
    dataset = plain(
        panel(steps=1400, gaps=gaps),
        min_encoder_length=20,
        max_encoder_length=1300,
        allow_missing_timesteps=gaps,
        target_normalizer=EncoderNormalizer(method=method),
        scalers={"price": EncoderNormalizer(method=method)},
    )
    compare(dataset, sampler=range(0, len(dataset), 151), train=False)


def test_series_that_the_normalizer_has_not_seen() -> None:
    frame = panel()
    encoders = {"store": NaNLabelEncoder(add_nan=True), "item": NaNLabelEncoder(add_nan=True)}
    training = plain(frame[frame.store != "a"], categorical_encoders=encoders)
    compare(TimeSeriesDataSet.from_dataset(training, frame))


def test_a_repeated_time() -> None:
    frame = panel(gaps=True)
    repeated = frame[frame.step == 17].assign(sales=1.0)
    compare(plain(pd.concat([frame, repeated], ignore_index=True), allow_missing_timesteps=True), train=False)


def test_no_past_and_no_inputs() -> None:
    nothing = {
        key: [] for key in ("static_categoricals", "time_varying_known_categoricals", "time_varying_known_reals")
    }
    settings = nothing | {"time_varying_unknown_reals": [], "add_relative_time_idx": False, "add_target_scales": False}
    compare(plain(min_encoder_length=0, max_encoder_length=0, **settings))
    compare(
        plain(
            **settings | {"time_varying_unknown_reals": ["visits"]}, scalers={"visits": None}, add_encoder_length=False
        )
    )


def test_one_normalizer_for_two_targets_with_lags() -> None:
    both = ["sales", "share"]
    normalizer = MultiNormalizer([EncoderNormalizer()] * 2)
    compare(plain(target=both, time_varying_unknown_reals=both, target_normalizer=normalizer, lags={"sales": [1]}))


def test_a_transformation_of_the_users_own() -> None:
    compare(
        plain(target_normalizer=EncoderNormalizer(transformation={"forward": torch.log10, "reverse": lambda y: 10**y}))
    )


def test_changes_to_the_data_set_reach_the_next_epoch() -> None:
    dataset = plain(min_prediction_length=3)
    ours, theirs = to_dataloader(dataset, train=False), dataset.to_dataloader(train=False)
    changes = [
        lambda: dataset.set_overwrite_values(torch.tensor([1.0, 2.0, 3.0]), "price"),
        lambda: dataset.set_overwrite_values("wed", "day", "encoder"),
        dataset.reset_overwrite_values,
        lambda: dataset.filter(lambda index: index.store == "b", copy=False),
        lambda: dataset.data["reals"].mul_(2),
        lambda: dataset.index.sort_values("time", inplace=True),
    ]
    for change in changes:
        change()
        assert_identical(list(ours), list(theirs))


@pytest.mark.parametrize("workers", [0, 2])
def test_kept_batches_and_two_iterators_do_not_disturb_each_other(workers: int) -> None:
    dataset = plain()
    loader = to_dataloader(dataset, train=False, batch_size=8, num_workers=workers)
    abandoned = iter(loader)
    next(abandoned)[0]["encoder_cont"].zero_()
    pairs = list(zip(loader, loader, strict=True))
    del loader, abandoned
    assert_identical(pairs, [(batch, batch) for batch in dataset.to_dataloader(train=False, batch_size=8)])


def test_more_prefetching_than_the_core_allows() -> None:
    dataset = plain()
    ours = to_dataloader(dataset, train=False, num_workers=64, prefetch_factor=32)
    assert_identical(list(ours), list(dataset.to_dataloader(train=False)))


@pytest.mark.parametrize("workers", [0, 2])
def test_a_forked_child_finishes_the_epoch(workers: int) -> None:
    dataset = plain()
    expected = list(dataset.to_dataloader(train=False, batch_size=16))
    batches = iter(to_dataloader(dataset, train=False, batch_size=16, num_workers=workers))
    next(batches)

    def finish() -> None:
        assert_identical(list(batches), expected[1:])

    child = multiprocessing.get_context("fork").Process(target=finish, daemon=True)
    child.start()
    finish()
    child.join(60)
    assert child.exitcode == 0


def test_it_is_a_dataloader_that_can_be_copied() -> None:
    dataset = plain()
    loader = to_dataloader(dataset, train=False)
    assert isinstance(loader, DataLoader)
    assert loader.dataset is dataset
    for twin in (copy.deepcopy(loader), pickle.loads(pickle.dumps(loader))):
        assert_identical(list(twin), list(loader))


class Noisy(TimeSeriesDataSet):
    def __getitem__(self, index: int) -> Any:
        return super().__getitem__(index)


class Clipping(EncoderNormalizer):
    def fit(self, y: Any) -> Any:
        return super().fit(y.clip(0, 50))


def with_window_scaling(**changes: Any) -> TimeSeriesDataSet:
    return plain(**{"target_normalizer": EncoderNormalizer()} | changes)


REFUSED: dict[str, Callable[[], Any]] = {
    "collate_fn": lambda: to_dataloader(plain(), collate_fn=list),
    "batch_size=None": lambda: to_dataloader(plain(), train=False, batch_size=None),
    "Subset": lambda: to_dataloader(Subset(plain(), [0])),
    "Noisy.__getitem__": lambda: to_dataloader(plain(kind=Noisy)),
    "Clipping.fit": lambda: to_dataloader(plain(target_normalizer=Clipping())),
    "sales_scale.*PowerTransformer": lambda: to_dataloader(
        with_window_scaling(scalers={"sales_scale": PowerTransformer()})
    ),
    "`transformation` of `sales`": lambda: to_dataloader(
        plain(target_normalizer=EncoderNormalizer(transformation={"forward": partial(torch.cumsum, dim=0)}))
    ),
    "constant_fill_strategy.'trust'": lambda: to_dataloader(
        plain(panel(gaps=True), allow_missing_timesteps=True, weight="trust", constant_fill_strategy={"trust": 0})
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_reproduced_is_refused_by_name(name: str) -> None:
    with pytest.raises(fc.ConfigError, match=name):
        REFUSED[name]()


def test_mistakes_reach_the_caller() -> None:
    dataset = plain(target_normalizer=GroupNormalizer())
    with pytest.raises(ValueError, match="batch_sampler"):
        to_dataloader(dataset, batch_sampler="synchronised")
    for index in (len(dataset), -len(dataset) - 1):
        with pytest.raises(IndexError, match=str(index)):
            list(to_dataloader(dataset, batch_sampler=[[0, index]]))
    dataset.set_overwrite_values(torch.tensor([1.0, 2.0]), "price")
    with pytest.raises(fc.DataError, match="set_overwrite_values of price` has 2 values for 3 steps"):
        list(to_dataloader(dataset, train=False))
