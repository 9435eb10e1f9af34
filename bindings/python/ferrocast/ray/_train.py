"""One model for all series, on Ray Train."""

from __future__ import annotations

import os
import tempfile
import warnings
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
import ray

from .._dataset import Dataset as DiskDataset
from .._errors import ConfigError, DataError, FerrocastError, FerrocastWarning, GroupError, warn
from .._forecaster import Forecaster
from .._frames import Data
from .._library import Path
from .._model import Model, Training
from .._trainer import Trainer
from ._group import join
from ._panel import Panel, own_threads, settings_of, with_calendar_shown
from ._parcels import tables_of

if TYPE_CHECKING:
    from ray.data import Dataset
    from ray.train import BackendConfig, RunConfig, ScalingConfig

F = TypeVar("F", bound=Forecaster)
# From a worker's rank and the number of workers, its data.
Shard = Callable[[int, int], Any]

_CHECKPOINT, _MODEL = "trainer.checkpoint", "model.ferrocast"
_CHECKPOINT_SECONDS = 60.0


def fit(
    forecaster: F,
    data: Dataset | DiskDataset | Path,
    *,
    scaling_config: ScalingConfig,
    run_config: RunConfig | None = None,
    backend_config: BackendConfig | None = None,
    validation: Data | None = None,
    warm_start: bool = False,
    timeout_seconds: float = 1800,
) -> F:
    """Train one model on several workers, and return `forecaster`, fitted. It gets the weights of a local fit.

    Parameters
    ----------
    forecaster
        Its `batch_size` is that of all workers together. `checkpoint_seconds` and `checkpoint_steps` say how often Ray
        gets a checkpoint, which also holds the model so far as `model.ferrocast`.
    data
        A Ray dataset, whose series are divided among the workers. Or a `ferrocast.Dataset`, or a path, that all
        workers can read.
    scaling_config, run_config
        As for any trainer of Ray's. After a failure that `run_config` allows, or in a new run of the same name,
        training carries on from the latest checkpoint.
    backend_config
        With `ray.train.torch.TorchConfig(backend="gloo")`, gradients are summed in PyTorch's ring, not in one actor.
    validation, warm_start
        As for `Forecaster.fit`. Every worker gets the whole validation table.
    timeout_seconds
        How long a worker waits for the others before it fails. A backend has its own setting.
    """
    from ray.train import WorkerGroupError
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    settings = settings_of(forecaster)
    if settings["per_series"]:
        raise ConfigError("with `per_series=True` there is no one model to train; call ferrocast.ray.fit_fleet")
    if settings["checkpoint"]:
        raise ConfigError("Ray keeps the checkpoints; unset `checkpoint`, and give `run_config` a `storage_path`")
    start = forecaster._fitted()[0] if warm_start else None
    # Workers run in another folder.
    validation = os.path.abspath(validation) if isinstance(validation, str | os.PathLike) else validation
    cores = max(1, int((scaling_config.resources_per_worker or {}).get("CPU", 1)))
    data = data.path if isinstance(data, DiskDataset) else data
    if isinstance(data, str | os.PathLike):
        shard: Shard = partial(_whole, os.path.abspath(data))
        settled = type(forecaster)(**forecaster.get_params() | {"threads": own_threads(forecaster, cores)})
    else:
        panel = Panel(data, settings, scaling_config.max_workers)
        settled = panel.settled(forecaster, cores)
        shard = _shards(panel, settled, scaling_config.max_workers)

    def work() -> tuple[Model, Training | None] | None:
        return _work(settled, start, shard, validation, timeout_seconds)

    configs = {"scaling_config": scaling_config, "run_config": run_config, "backend_config": backend_config}
    try:
        forecaster._state = DataParallelTrainer(work, **configs).fit().return_value
    except WorkerGroupError as error:
        for failure in error.worker_failures.values():
            if isinstance(failure, FerrocastError) and not isinstance(failure, GroupError):
                raise failure from error
        raise
    warn(forecaster.report.warnings)
    return forecaster


def _whole(path: str, rank: int, world_size: int) -> str:
    return path


def _shards(panel: Panel, forecaster: Forecaster, workers: int) -> Shard:
    """Lay a shard for each worker in the object store, where it outlives the worker."""
    if (parts := len(panel.bounds) + 1) < workers:
        raise DataError(
            f"each of {workers} workers needs a series, but there are {parts}; give a path, which all share"
        )
    gathered, columns, times = panel.gathered(), panel.columns, panel.times
    blocks = [each.to_arrow_refs() for each in gathered.split(parts, equal=True)]

    def shard(rank: int, world_size: int) -> Any:
        # An elastic run may have fewer workers than shards.
        own = ray.get([block for each in blocks[rank::world_size] for block in each])
        tables = [tables["rows"] for block in own for _, tables in tables_of(block)]
        return with_calendar_shown(pa.concat_tables(tables, promote_options="permissive"), forecaster, columns, times)

    return shard


def _work(
    forecaster: Forecaster, start: Model | None, shard: Shard, validation: Data | None, timeout_seconds: float
) -> tuple[Model, Training | None] | None:
    """Train as one worker. Rank 0 returns the result."""
    from ray.train import get_checkpoint

    # The driver issues them, once.
    warnings.simplefilter("ignore", FerrocastWarning)
    steps, seconds = forecaster.checkpoint_steps, forecaster.checkpoint_seconds
    forecaster.set_params(checkpoint_steps=None, checkpoint_seconds=None)
    forecaster._state = (start, None) if start else None
    group = join(timeout_seconds)
    begin = partial(
        forecaster.start,
        shard(group.rank, group.world_size),
        group=group,
        validation=validation,
        warm_start=bool(start),
    )
    if checkpoint := get_checkpoint():
        with checkpoint.as_directory() as folder:
            trainer = begin(resume=os.path.join(folder, _CHECKPOINT))
    else:
        trainer = begin()
    del begin

    is_done = False
    while not is_done:
        is_done = trainer.advance(steps, seconds=seconds or (None if steps else _CHECKPOINT_SECONDS)).done
        _report(trainer, group.rank)
    if group.rank != 0:
        return None
    model, training = trainer.model()._fitted()
    # A dataset on disk travels as its path, but rows stay here.
    if training and not isinstance(training.table, DiskDataset):
        training = training._replace(table=None)
    return model, training


def _report(trainer: Trainer[Any], rank: int) -> None:
    """Give Ray the progress, and from rank 0 a checkpoint. It waits for all workers."""
    from ray.train import Checkpoint, report

    metrics = asdict(trainer.progress)
    if rank != 0:
        report(metrics)
        return
    with tempfile.TemporaryDirectory() as folder:
        trainer.save_checkpoint(os.path.join(folder, _CHECKPOINT))
        # Conformal intervals are calibrated at the end, so such a model does not exist before.
        with nullcontext() if trainer.progress.done else suppress(FerrocastError):
            trainer.model().save(os.path.join(folder, _MODEL))
        report(metrics, Checkpoint.from_directory(folder))
