"""The GluonTS adapter beside GluonTS's own transformations, and under Lag-Llama's training code."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import torch
from gluonts import transform
from gluonts.dataset.common import ListDataset
from gluonts.dataset.loader import as_stacked_batches
from gluonts.time_feature import hour_of_day_index, time_features_from_frequency_str

import ferrocast as fc
from ferrocast.gluonts import to_dataloader

FREQUENCIES = ["s", "10s", "min", "15min", "h", "D", "B", "W", "W-TUE", "M", "2M", "Q", "Y"]
ALONG_TIME = ["target", "observed_values", "time_feat", "feat_dynamic_real"]


def entries(random: np.random.Generator, frequency: str, ahead: int, minutes_later: int = 0) -> Any:
    first = pd.Period(pd.Timestamp("2019-12-27 23:58:30") + pd.Timedelta(minutes=minutes_later), frequency)

    def entry(number: int) -> dict[str, Any]:
        target = random.normal(size=random.integers(12, 40))
        target[random.random(len(target)) < 0.1] = np.nan
        return {
            "start": first + int(random.integers(60)),
            "target": target,
            "item_id": f"item {number}",
            "data_id": number % 2,
            "feat_static_cat": [number % 3, 1],
            "feat_static_real": [random.normal()],
            "feat_dynamic_real": random.normal(size=(2, len(target) + ahead)),
        }

    return ListDataset([entry(number) for number in range(13)], freq=frequency)


def assert_same(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    assert ours.keys() == theirs.keys()
    for name, expected in theirs.items():
        if expected.dtype.kind in "if":
            torch.testing.assert_close({name: ours[name]}, {name: torch.tensor(expected)}, rtol=0, atol=1e-7)
        else:
            np.testing.assert_array_equal(ours[name], expected, name)


@pytest.mark.parametrize("mode", ["training", "validation", "test"])
@pytest.mark.parametrize("frequency", FREQUENCIES)
def test_batches_equal_the_instance_splitters(frequency: str, mode: Any) -> None:
    compare(np.random.default_rng([FREQUENCIES.index(frequency), len(mode)]), [frequency], mode)


@pytest.mark.parametrize("mode", ["training", "validation", "test"])
@pytest.mark.parametrize("frequencies", [["h", "D"], ["D", "15min", "M"], ["W", "W-TUE"], ["7min", "7min"]], ids=str)
def test_series_on_different_grids(frequencies: list[str], mode: Any) -> None:
    compare(np.random.default_rng(len(mode)), frequencies, mode)


@pytest.mark.parametrize("mode", ["training", "test"])
@pytest.mark.parametrize("feature", [hour_of_day_index, lambda periods: [periods.day > 28, periods.quarter]])
def test_time_features_that_the_core_lacks(feature: Any, mode: Any) -> None:
    compare(np.random.default_rng(0), ["h"], mode, feature)


def compare(random: np.random.Generator, frequencies: list[str], mode: Any, *more_features: Any) -> None:
    past, future, min_past = int(random.integers(5, 30)), int(random.integers(1, 5)), int(random.integers(4))
    dummy = float(random.choice([0, 0.5]))
    dataset = []
    for shift, frequency in enumerate(frequencies):
        dataset += entries(random, frequency, future if mode == "test" else 0, shift)
    # Weekly periods show which day of a period the features are taken from.
    features = time_features_from_frequency_str("s") + time_features_from_frequency_str("W")
    features += time_features_from_frequency_str("M") + list(more_features)
    sampler = {
        "training": transform.UniformSplitSampler(p=1.0, min_past=min_past, min_future=future),
        "validation": transform.ValidationSplitSampler(min_past=min_past, min_future=future),
        "test": transform.TestSplitSampler(min_past=min_past),
    }[mode]
    chain = (
        transform.AddTimeFeatures("start", "target", "time_feat", features, future)
        + transform.AddObservedValuesIndicator("target", "observed_values")
        + transform.InstanceSplitter(
            "target", "is_pad", "start", "forecast_start", sampler, past, future, 0, True, ALONG_TIME[1:], dummy
        )
    )
    names = [f"{side}_{name}" for side in ("past", "future") for name in ALONG_TIME]
    names += ["past_is_pad", "feat_static_cat", "feat_static_real", "item_id", "data_id", "forecast_start"]
    instances = chain.apply(dataset, is_train=mode != "test")
    theirs = list(as_stacked_batches(instances, batch_size=50, field_names=names))
    ours = to_dataloader(
        dataset,
        past_length=past,
        future_length=future,
        mode=mode,
        time_features=features,
        min_past=min_past,
        dummy_value=dummy,
        field_names=names,
        batch_size=50,
        sampler="in_order" if mode == "training" else "last",
    )
    for batch, expected in zip(ours, theirs, strict=True):
        assert_same(batch, expected)


@pytest.mark.parametrize("frequency", ["s", "5min", "h", "D", "B", "W", "ME", "QE", "YE"])
def test_automatic_time_features_are_those_of_the_frequency(frequency: str) -> None:
    frame = pd.DataFrame({"ds": pd.date_range("2020-01-01", periods=30, freq=frequency), "y": 1.0})
    names = fc.Loader(frame, time_features="auto").columns.get("future_time_features", [])
    assert names == [feature.__name__ for feature in time_features_from_frequency_str(frequency)]


def test_what_cannot_be_reproduced_is_refused_by_name() -> None:
    dataset = entries(np.random.default_rng(0), "h", 0)
    refused: list[tuple[dict[str, Any], str]] = [
        ({"time_features": ["phase_of_moon_index"]}, "phase_of_moon_index"),
        ({"time_features": [lambda periods: 1.0]}, "one value for each"),
        ({"field_names": ["past_feat_dynamic_real", "feat_dynamic_real"]}, "`feat_dynamic_real` runs along time"),
        ({"field_names": ["past_time_feat"]}, "past_time_feat"),
        ({"mode": "test"}, "feat_dynamic_real"),
    ]
    for options, words in refused:
        with pytest.raises(fc.FerrocastError, match=words):
            to_dataloader(dataset, past_length=5, future_length=2, **options)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"start": "2020-01-01"}, "entry 1 .* pandas Period"),
        ({"target": np.ones((2, 20))}, "entry 1 .* univariate"),
        ({"feat_static_cat": [1]}, "`feat_static_cat` must have the same shape"),
        ({"feat_dynamic_real": np.ones(50)}, "entry 1 has `feat_dynamic_real` of shape"),
    ],
)
def test_a_faulty_entry_is_named(changes: dict[str, Any], words: str) -> None:
    first, second, *_ = entries(np.random.default_rng(0), "h", 0)
    with pytest.raises(fc.DataError, match=words):
        to_dataloader([first, second | changes], past_length=5, future_length=2, time_features=["hour_of_day"])


def test_lag_llama_trains_on_our_batches_with_the_loss_that_it_has_on_its_own(data: Path) -> None:
    from lightning import Trainer
    from sktime.libs.lag_llama.gluon.estimator import LagLlamaEstimator

    frame = pd.read_csv(data / "ETTh1.csv", nrows=3000)
    dataset = ListDataset([{"start": frame.date[0], "target": frame[name]} for name in frame.columns[1:]], freq="h")
    torch.manual_seed(0)
    estimator = LagLlamaEstimator(
        prediction_length=2, context_length=32, time_feat=True, aug_prob=0.0, scaling="robust"
    )
    module = estimator.create_lightning_module()
    geometry: dict[str, Any] = {
        "past_length": estimator.context_length + max(estimator.lags_seq),
        "future_length": 2,
        "time_features": time_features_from_frequency_str("s"),
    }
    validation = to_dataloader(dataset, mode="validation", **geometry)
    transformed = estimator.create_transformation().apply(dataset, is_train=True)
    theirs = next(iter(estimator.create_validation_data_loader(transformed, module)))
    before = module._compute_loss(next(iter(validation))).item()
    assert before == module._compute_loss(theirs).item()

    trainer = Trainer(max_epochs=2, logger=False, enable_checkpointing=False, enable_progress_bar=False)
    trainer.fit(module, to_dataloader(dataset, num_batches_per_epoch=10, **geometry), validation)
    assert trainer.global_step == 20
    assert module._compute_loss(theirs).item() < before
