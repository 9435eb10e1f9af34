"""A model for each series, fitted over Ray Data."""

from __future__ import annotations

import json
import os
import uuid
import zipfile
from pathlib import Path as LocalPath
from typing import TYPE_CHECKING, Any

import ray

from .._errors import ArgumentError, ConfigError, FormatError, NotFoundError
from .._forecaster import Forecaster
from .._library import Path
from ._panel import Panel, settings_of, with_calendar_shown
from ._parcels import fetch, pack, rows_of, run

if TYPE_CHECKING:
    from ray.data import Dataset

_INDEX, _VERSION = "fleet.json", 1


class Fleet:
    """A model for each series, in parts that lie in Ray's object store. `fit_fleet` and `Fleet.load` make one."""

    def __init__(self, bounds: list[int], models: list[Any], status: Dataset | None = None) -> None:
        self._bounds, self._models, self._status = bounds, models, status

    @property
    def status(self) -> Dataset:
        """A row for each series, which says how the fit treated it."""
        if self._status is None:
            raise ArgumentError("a saved fleet holds no report of its fit; a forecast has a status of its own")
        return self._status

    def save(self, path: Path) -> None:
        """Write a ZIP file with an ordinary model file for each part. A failure leaves an older one whole."""
        draft = LocalPath(f"{os.fspath(path)}.{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("xb") as file:
                with zipfile.ZipFile(file, "w") as archive:
                    archive.writestr(_INDEX, json.dumps({"version": _VERSION, "bounds": self._bounds}))
                    for part, model in enumerate(self._models):
                        archive.writestr(_member(part), ray.get(model))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    @classmethod
    def load(cls, path: Path) -> Fleet:
        """Read what `save` wrote, on a cluster of any size. Only this process needs to see the file."""
        name = os.fspath(path)
        try:
            with zipfile.ZipFile(name) as archive:
                index = json.loads(archive.read(_INDEX))
                if index["version"] > _VERSION:
                    raise FormatError(f"{name} has format version {index['version']}, from a newer ferrocast")
                parts = range(len(index["bounds"]) + 1)
                return cls(index["bounds"], [ray.put(archive.read(_member(part))) for part in parts])
        except FileNotFoundError:
            raise NotFoundError(f"{name} is not a file that exists") from None
        except (zipfile.BadZipFile, json.JSONDecodeError, KeyError, TypeError) as cause:
            raise FormatError(f"{name} is damaged, or is not a fleet that ferrocast.ray saved: {cause}") from cause

    def __repr__(self) -> str:
        return f"<ferrocast.ray.Fleet in {len(self._models)} parts>"


def fit_fleet(forecaster: Forecaster, data: Dataset, *, parts: int | None = None) -> Fleet:
    """Fit a model for each series, with many series in each task. Each gets the model that a local fit gives it.

    Parameters
    ----------
    forecaster
        The options, with `per_series=True`. It is left unchanged.
    data
        The rows, in any order and any blocks.
    parts
        How many tasks share the series. By default the cluster's cores, or more, so that each has about 128 MB.
    """
    settings = settings_of(forecaster)
    if not settings["per_series"]:
        raise ConfigError("fit_fleet needs `per_series=True`; ferrocast.ray.fit trains one model on all series")
    for option in ("checkpoint", "log", "tensorboard"):
        if settings[option]:
            raise ConfigError(f"every task would write to the one `{option}`; unset it, as Ray reruns a lost task")
    panel = Panel(data, settings, parts)
    settled, columns, times = panel.settled(forecaster, threads=1), panel.columns, panel.times

    def fit_part(_: int, tables: dict[str, Any]) -> dict[str, bytes]:
        rows = with_calendar_shown(tables["rows"], settled, columns, times)
        fitted = type(settled)(**settled.get_params()).fit(rows, progress=False)
        return {"model": fitted.to_bytes(), "status": pack(fitted.report.status)}

    results = run(panel.gathered(), fit_part)
    models = {part: ray.put(model) for part, model in fetch(results, "model")}
    return Fleet(panel.bounds, [models[part] for part in sorted(models)], rows_of(results, "status"))


def _member(part: int) -> str:
    return f"part-{part:05}.ferrocast"
