"""pytorch-forecasting's models train and predict on our loader as they do on their own."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lightning.pytorch as pl
import pandas as pd
import pytest
import torch
from pytorch_forecasting import (
    Baseline,
    DeepAR,
    NBeats,
    NHiTS,
    QuantileLoss,
    TemporalFusionTransformer,
    TimeSeriesDataSet,
)
from pytorch_forecasting.tuning import Tuner

from ferrocast.torch import to_dataloader
from time_series_data_sets import assert_identical, panel, plain

Make = Callable[..., Any]
LOADERS: tuple[Make, Make] = (to_dataloader, TimeSeriesDataSet.to_dataloader)
QUIET = {"accelerator": "cpu", "logger": False, "enable_progress_bar": False, "enable_model_summary": False}


class Losses(pl.Callback):
    def __init__(self) -> None:
        self.seen: list[float] = []

    def on_train_batch_end(self, trainer: Any, model: Any, outputs: Any, *_: Any) -> None:
        self.seen.append(outputs["loss"].item())

    on_validation_batch_end = on_train_batch_end


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def start(make: Make, **arguments: Any) -> tuple[TemporalFusionTransformer, Any, Any]:
    """A seeded script's first lines. Dropout and the random lengths draw from the same generator."""
    pl.seed_everything(3, verbose=False)
    training = plain(randomize_length=True)
    validation = TimeSeriesDataSet.from_dataset(training, panel(), predict=True)
    model = TemporalFusionTransformer.from_dataset(training, hidden_size=4, dropout=0.2, loss=QuantileLoss())
    return model, make(training, batch_size=16, **arguments), make(validation, train=False, batch_size=4, **arguments)


def fit(make: Make, arguments: dict[str, Any], **settings: Any) -> list[float]:
    (model, training, validation), losses = start(make, **arguments), Losses()
    trainer = pl.Trainer(max_epochs=2, callbacks=[losses], enable_checkpointing=False, **QUIET, **settings)
    trainer.fit(model, training, validation)
    return losses.seen


@pytest.mark.parametrize("arguments", [{}, {"num_workers": 2}, {"num_workers": 2, "persistent_workers": True}], ids=str)
def test_the_tft_has_the_same_losses(arguments: dict[str, Any]) -> None:
    ours, theirs = (fit(make, arguments, limit_train_batches=4) for make in LOADERS)
    assert len(set(ours)) == 2 + 2 * (4 + 2)
    assert ours == theirs


FIXED = {"min_encoder_length": 10, "min_prediction_length": 3, "add_relative_time_idx": False}
UNIVARIATE = {"static_categoricals": [], "time_varying_known_categoricals": [], "time_varying_known_reals": []}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (DeepAR, {"lags": {"sales": [2]}, "target_normalizer": "auto"}),
        (NBeats, FIXED | UNIVARIATE | {"add_target_scales": False}),
        (NHiTS, FIXED),
    ],
    ids=["DeepAR", "NBeats", "NHiTS"],
)
def test_other_models_have_the_same_losses(kind: Any, settings: dict[str, Any]) -> None:
    def train(make: Make) -> list[float]:
        pl.seed_everything(3, verbose=False)
        dataset, losses = plain(**settings), Losses()
        trainer = pl.Trainer(max_steps=3, callbacks=[losses], enable_checkpointing=False, **QUIET)
        trainer.fit(kind.from_dataset(dataset, learning_rate=1e-4), make(dataset, batch_size=8))
        return losses.seen

    ours, theirs = map(train, LOADERS)
    assert len(set(ours)) == 3
    assert ours == theirs


def test_the_learning_rate_finder_has_the_same_losses() -> None:
    def find(make: Make) -> dict[str, list[float]]:
        model, training, validation = start(make)
        tuner = Tuner(pl.Trainer(enable_checkpointing=False, **QUIET))
        return tuner.lr_find(model, training, validation, num_training=25).results

    ours, theirs = map(find, LOADERS)
    assert len(ours["loss"]) > 20
    assert ours == theirs


@pytest.mark.parametrize("mode", ["prediction", "quantiles", "raw"])
def test_predictions_are_the_same(mode: str) -> None:
    def predict(make: Make) -> Any:
        model, _, validation = start(make)
        extras = {f"return_{name}": True for name in ("index", "x", "decoder_lengths")}
        return model.predict(validation, mode=mode, trainer_kwargs=dict(QUIET), **extras)

    ours, theirs = map(predict, LOADERS)
    assert_identical(*((dict(one.output.items()) if mode == "raw" else one.output) for one in (ours, theirs)))
    assert_identical([ours.x, ours.decoder_lengths], [theirs.x, theirs.decoder_lengths])
    pd.testing.assert_frame_equal(ours.index, theirs.index)


def test_the_baseline_is_the_same() -> None:
    loaders = (make(plain(predict_mode=True), train=False) for make in LOADERS)
    ours, theirs = (Baseline().predict(loader, return_y=True, trainer_kwargs=dict(QUIET)) for loader in loaders)
    assert_identical([ours.output, ours.y], [theirs.output, theirs.y])


def test_each_rank_has_the_same_losses() -> None:
    """Lightning builds each rank's loader anew, around a sampler of its own. The ranks run this file."""
    subprocess.run([sys.executable, __file__], check=True, timeout=300)
    first, second = (torch.load(f"rank{rank}.pt") for rank in range(2))
    assert first[0] == first[1]
    assert second[0] == second[1]
    assert first[0] != second[0]


if __name__ == "__main__":
    both = [fit(make, {}, strategy="ddp_find_unused_parameters_true", devices=2) for make in LOADERS]
    torch.save(both, f"rank{torch.distributed.get_rank()}.pt")
