"""Fits a peer's deep model, and scores it on the forecasts that `ferrocast backtest` makes. Prints JSON.

Usage: deep_fit.py WORKLOAD TABLE STEPS, where the table is from tables.py. A peer is imported only by its own
workloads, so that no other counts in its memory.
"""

import contextlib
import json
import logging
import os
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import torch

import stallion
from tables import ETT_TEST, ETT_TRAINING

Result = dict[str, float]
T = TypeVar("T")

DEVICE = os.environ.get("PEER_DEVICE", "cpu")
QUIET = {"accelerator": DEVICE, "devices": 1, "enable_progress_bar": False, "enable_model_summary": False}
M3_HORIZON = 18


def timed(work: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def scores(actual: np.ndarray, forecast: np.ndarray, module: torch.nn.Module) -> Result:
    errors = np.abs(actual - forecast, dtype=float)
    sizes = np.maximum(np.abs(actual) + np.abs(forecast), np.finfo(np.float32).tiny)
    return {
        "mae": errors.mean(),
        "mse": np.square(errors).mean(),
        "smape": 200 * (errors / sizes).mean(),
        "points": errors.size,
        "parameters": sum(parameter.numel() for parameter in module.parameters()),
    }


def split_m3(rows: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows to train on, and a row of test values for each series."""
    rows = rows.sort_values(["unique_id", "ds"])
    test = rows.groupby("unique_id").tail(M3_HORIZON)
    return rows.drop(test.index), test.y.to_numpy().reshape(-1, M3_HORIZON)


def fit_neuralforecast(kind: str, rows: pd.DataFrame, frequency: str, **settings: Any) -> tuple[Any, Result]:
    from neuralforecast import NeuralForecast, models

    panel = NeuralForecast([getattr(models, kind)(**settings, **QUIET, logger=False)], frequency)
    _, seconds = timed(lambda: panel.fit(rows[["unique_id", "ds", "y"]]))
    model = panel.models[0]
    return panel, {
        "fit_seconds": seconds,
        "steps": len(model.train_trajectories),
        "batch_size": model.windows_batch_size,
    }


def ett(kind: str, rows: pd.DataFrame, steps: int) -> Result:
    lags, horizon = 480, 96
    settings = {"h": horizon, "input_size": lags, "windows_batch_size": 256, "learning_rate": 1e-3, "num_lr_decays": 3}
    panel, work = fit_neuralforecast(
        kind, rows.groupby("unique_id").head(ETT_TRAINING), "h", max_steps=steps, **settings
    )
    model = panel.models[0].eval()
    tested = torch.tensor(np.stack([y.tail(lags + ETT_TEST) for _, y in rows.groupby("unique_id").y]))
    windows, forecasts = tested.float().unfold(1, lags + horizon, 1), []
    for history in windows[..., :lags, None]:
        batch = {"insample_y": history, "insample_mask": torch.ones_like(history)}
        with torch.no_grad():
            forecasts.append(model(batch | dict.fromkeys(["stat_exog", "hist_exog", "futr_exog"]))[..., 0])
    return work | scores(windows[..., lags:].numpy(), torch.stack(forecasts).numpy(), model)


def nhits_m3(rows: pd.DataFrame, steps: int) -> Result:
    training, actual = split_m3(rows)
    settings = {"h": M3_HORIZON, "input_size": 36, "scaler_type": "robust", "windows_batch_size": 1024}
    panel, work = fit_neuralforecast("NHITS", training, "MS", max_steps=steps, **settings)
    forecast = panel.predict().sort_values(["unique_id", "ds"]).NHITS.to_numpy()
    return work | scores(actual, forecast.reshape(actual.shape), panel.models[0])


def deepar_m3(rows: pd.DataFrame, steps: int) -> Result:
    from gluonts.dataset.common import ListDataset
    from gluonts.torch import DeepAREstimator

    training, actual = split_m3(rows)
    series = ListDataset([{"start": one.ds.iloc[0], "target": one.y} for _, one in training.groupby("unique_id")], "M")
    epoch = min(steps, 50)
    trainer = QUIET | {"max_epochs": steps // epoch}
    estimator = DeepAREstimator("M", M3_HORIZON, num_batches_per_epoch=epoch, trainer_kwargs=trainer)
    fitted, seconds = timed(lambda: estimator.train_model(series))
    medians, sampling = timed(lambda: [paths.quantile(0.5) for paths in fitted.predictor.predict(series)])
    work = {"fit_seconds": seconds, "steps": fitted.trainer.global_step, "batch_size": estimator.batch_size}
    work |= {"sampling_seconds": sampling, "samples": estimator.num_parallel_samples}
    return work | scores(actual, np.array(medians), fitted.trained_net)


def tft_stallion(rows: pd.DataFrame, steps: int) -> Result:
    from lightning.pytorch import Trainer
    from pytorch_forecasting import TemporalFusionTransformer, TimeSeriesDataSet

    training, quiet = stallion.training_set(rows), QUIET | {"logger": False, "enable_checkpointing": False}
    size = {"hidden_size": 16, "attention_head_size": 2, "hidden_continuous_size": 8}
    model = TemporalFusionTransformer.from_dataset(training, **size, dropout=0.1, learning_rate=0.03)
    trainer, batches = Trainer(max_steps=steps, gradient_clip_val=0.1, **quiet), training.to_dataloader(batch_size=128)
    _, seconds = timed(lambda: trainer.fit(model, batches))
    test = TimeSeriesDataSet.from_dataset(training, rows, predict=True, stop_randomization=True)
    forecast = model.predict(test.to_dataloader(False, len(test)), return_y=True, trainer_kwargs=quiet)
    work = {"fit_seconds": seconds, "steps": trainer.global_step, "batch_size": batches.batch_size}
    return work | scores(forecast.y[0].cpu().numpy(), forecast.output.cpu().numpy(), model)


WORKLOADS = {
    "dlinear-ett": partial(ett, "DLinear"),
    "nhits-ett": partial(ett, "NHITS"),
    "nhits-m3": nhits_m3,
    "deepar-m3": deepar_m3,
    "tft-stallion": tft_stallion,
}

if __name__ == "__main__":
    workload, table, steps = sys.argv[1:]
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.manual_seed(0)
    np.random.seed(0)
    with contextlib.redirect_stdout(sys.stderr):
        result = WORKLOADS[workload](pd.read_parquet(table), int(steps))
    print(json.dumps(result))
