"""Forecasts over Ray Data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import ray

from .._config import decode
from .._forecaster import Forecaster
from .._kinds import load
from ._fleet import Fleet
from ._panel import Columns, Panel, find, materialized, schema_of
from ._parcels import gather, pack, rows_of, run, scatter

if TYPE_CHECKING:
    from ray.data import Dataset


@dataclass(frozen=True)
class Forecast:
    """The `table` and `status` of `ferrocast.Forecast`, as Ray datasets whose series are in no particular order."""

    table: Dataset
    status: Dataset


def forecast(
    model: Forecaster | Fleet,
    history: Dataset,
    *,
    future: Dataset | None = None,
    horizon: int | None = None,
    quantiles: float | Sequence[float] | None = None,
    samples: int | None = None,
    seed: int | None = None,
) -> Forecast:
    """Continue each series in `history`, with many series in each task.

    `model` is a `Fleet` or any fitted forecaster. The other arguments are those of `Forecaster.predict`.
    """
    if isinstance(model, Fleet):
        rows, bounds, models = materialized(history), model._bounds, model._models
        keys = Columns.of(schema_of(rows), decode(load(ray.get(models[0]))._fitted()[0].config)).series
    else:
        panel = Panel(history, decode(model._fitted()[0].config), None)
        rows, bounds, keys = panel.rows, panel.bounds, panel.columns.series
        models = [ray.put(model.to_bytes())] * (len(bounds) + 1)

    parcels, no_future = scatter(rows, "history", keys, bounds), None
    if future is not None:
        future = materialized(future)
        schema = schema_of(future)
        # A future table that lacks a key column holds for many series.
        own_keys, no_future = find(schema, keys), schema.empty_table()
        parcels = parcels.union(scatter(future, "future", own_keys if len(own_keys) == len(keys) else None, bounds))
    changes = {"horizon": horizon, "quantiles": quantiles, "samples": samples, "seed": seed, "threads": 1}
    changes = {name: value for name, value in changes.items() if value is not None}

    def forecast_part(part: int, tables: dict[str, Any]) -> dict[str, bytes]:
        if "history" not in tables:
            return {}
        predictor = load(ray.get(models[part])).predictor(**changes)
        result = predictor.forecast(tables["history"], future=tables.get("future", no_future))
        return {"table": pack(result.table), "status": pack(result.status)}

    results = run(gather(parcels, len(bounds) + 1), forecast_part)
    return Forecast(rows_of(results, "table"), rows_of(results, "status"))
