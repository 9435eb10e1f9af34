"""Optimisers, schedules, losses, clipping and accumulation beside PyTorch's, at each of 100 steps."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import pytorch_fits
from command_line import CommandLine, Fit
from pytorch_fits import CASES, MODEL, RECORD, SERIES, TRAIN, Course

ROWS = pd.DataFrame({"ds": range(len(SERIES)), "y": SERIES})
TOLERANCE = 1e-5


def assert_same_course(ours: Fit, peer: Course) -> None:
    assert_allclose(ours.epochs.learning_rate, peer.rates, rtol=1e-9)
    assert_allclose(ours.epochs.loss, peer.losses, rtol=TOLERANCE)
    assert ours.model.weights.keys() == peer.weights.keys()
    for name, weights in peer.weights.items():
        assert_allclose(ours.model.weights[name], weights.detach(), atol=TOLERANCE, err_msg=name)


@pytest.mark.parametrize("case", CASES)
def test_losses_rates_and_weights_match(ferrocast: CommandLine, case: str) -> None:
    train = TRAIN | CASES[case]
    assert_same_course(ferrocast.fit(ROWS, {"model": MODEL, "train": train}), pytorch_fits.fit(train))


def test_quantiles_train_on_the_true_pinball_loss(ferrocast: CommandLine) -> None:
    """NeuralProphet tilts its Huber loss instead, which is not least at the quantile, so it is no reference here."""
    train = TRAIN | {"schedule": "one_cycle"}
    ours = ferrocast.fit(ROWS, {"model": MODEL | {"quantiles": [0.1, 0.9]}, "train": train})
    assert_same_course(ours, pytorch_fits.fit(train, quantiles=(0.1, 0.9)))


def test_no_case_could_pass_for_another() -> None:
    """Otherwise a setting that is ignored, such as a plateau that never comes, would go unnoticed."""
    losses = {name: np.array(pytorch_fits.fit(TRAIN | changes).losses) for name, changes in CASES.items()}
    for one, other in itertools.combinations(losses, 2):
        assert np.abs(losses[one] / losses[other] - 1).max() > 10 * TOLERANCE, (one, other)


def test_the_record_is_what_pytorch_gives() -> None:
    assert RECORD.read_text() == pytorch_fits.record(), "run tests/peers/pytorch_fits.py to record it again"


def test_tensorboard_reads_our_events(ferrocast: CommandLine, tmp_path: Path) -> None:
    folder = str(tmp_path / "events")
    epochs = ferrocast.fit(ROWS, {"model": MODEL, "train": TRAIN | {"validation": 10, "tensorboard": folder}}).epochs
    events = EventAccumulator(folder).Reload()
    for name in ("loss", "learning_rate", "validation_loss"):
        assert [event.step for event in events.Scalars(name)] == list(epochs.step)
        assert_allclose([event.value for event in events.Scalars(name)], epochs[name], rtol=1e-6)
