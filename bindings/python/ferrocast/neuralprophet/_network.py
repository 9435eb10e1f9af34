"""The fitted model, which stands where NeuralProphet keeps its PyTorch network."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._errors import warn
from .._forecaster import Forecaster
from .._kinds import load
from .._table import Column, Table
from ._panel import Mask, Panel, Rows

Values = dict[str, NDArray[Any]]

# A frame to predict on has blanks by design, and the fit has warned of the rest.
_EXPECTED = ("missing_values", "missing_covariates", "empty_series")


class Weights(np.ndarray[Any, np.dtype[np.float32]]):
    """An array that also answers the calls with which scripts read a PyTorch tensor."""

    def numel(self) -> int:
        return self.size

    def detach(self) -> Weights:
        return self

    cpu = detach

    def numpy(self) -> NDArray[np.float32]:
        return np.asarray(self)


class Hindcast(NamedTuple):
    """Forecasts by series, origin and step: each one's row of the panel, its step from 0, and the library's columns."""

    rows: Rows
    steps: Rows
    forecasts: Values
    components: Values

    def where(self, chosen: Mask) -> Hindcast:
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    def take(self, chosen: Rows) -> Hindcast:
        forecasts, components = ({name: values[chosen] for name, values in part.items()} for part in self[2:])
        return Hindcast(self.rows[chosen], self.steps[chosen], forecasts, components)


class Network:
    """The weights as read-only arrays, through the calls that scripts make of NeuralProphet's network.

    Attributes
    ----------
    forecaster
        The `ferrocast.Additive` that does the work. Its `save` writes a model file that every binding loads.
    """

    def __init__(self, forecaster: Forecaster) -> None:
        self.forecaster = forecaster

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the training rows, which a forecaster would bring along.
        return _restored, (self.forecaster.to_bytes(),)

    @property
    def learning_rate(self) -> float:
        """The peak rate, whether it was given or found."""
        return float(self.forecaster.describe()["training"]["learning_rate"])

    @property
    def ar_weights(self) -> Weights:
        """The first layer of the auto-regression: a row for each step ahead or hidden unit, oldest lag first."""
        tensors = self._tensors
        if "ar" not in tensors:
            raise AttributeError("this model has no auto-regression; give it n_lags")
        return tensors.get("ar.0.weights", tensors["ar"]).T

    def named_parameters(self) -> Iterator[tuple[str, Weights]]:
        """Give the tensors of the model file, under their names there."""
        return iter(self._tensors.items())

    def parameters(self) -> Iterator[Weights]:
        """Give the tensors of the model file."""
        return iter(self._tensors.values())

    def get_covar_weights(self) -> dict[str, Weights]:
        """Give each lagged regressor's part of the first layer, laid out as `ar_weights` is."""
        options, tensors = self.forecaster.get_params(), self._tensors
        if not options["past_layers"]:
            return {name: tensors[f"past.{name}"].T for name in options["past"]}
        lags = {term["name"]: term.get("lags") for term in options["covariates"]}
        ends = np.cumsum([lags[name] for name in options["past"]])
        first: Any = tensors["past_hidden.0.weights"].T
        return {name: first[:, end - lags[name] : end] for name, end in zip(options["past"], ends, strict=True)}

    @property
    def _tensors(self) -> dict[str, Weights]:
        contents = self.forecaster.to_bytes()
        start = 8 + int.from_bytes(contents[:8], "little")
        return {
            name: np.ndarray(tensor["shape"], "<f4", contents, start + tensor["data_offsets"][0]).view(Weights)
            for name, tensor in json.loads(contents[8:start]).items()
            if tensor.get("dtype") == "F32"
        }

    def _table(self, name: str) -> pd.DataFrame:
        """Give the model's `parameters` or `seasons`."""
        table: Table = getattr(self.forecaster._fitted()[0], name)()
        return pd.DataFrame({column.name: column.array() for column in table.columns()})

    def _hindcast(
        self, panel: Panel, names: list[str], *, decompose: bool, quantile: float | None = None, **changes: Any
    ) -> Hindcast:
        """Forecast from every origin in the panel, whose named columns are read."""
        is_keyed = bool(self.forecaster.get_params()["series"])
        table, predictor = panel.table(names, keyed=is_keyed), self.forecaster.predictor(**changes)
        # A model of one series takes each of several as that one.
        spans = [(0, len(table))] if is_keyed else zip(panel.starts, panel.starts + panel.sizes, strict=True)
        parts = []
        for start, end in spans:
            forecast = predictor._hindcast(table[start:end])
            warn(warning for warning in forecast.warnings if warning.code not in _EXPECTED)
            columns = {column.name: column for column in forecast._table().columns()}
            when = columns["ds"].values
            codes = _codes(panel, columns["ID"]) if is_keyed else np.full(len(when), panel.codes[start])
            steps = columns["step"].values - 1 if "step" in columns else np.zeros(len(when), np.intp)
            components = _values(forecast._components(quantile).columns()) if decompose else {}
            parts.append(Hindcast(panel.find(codes, when), steps, _values(list(columns.values())), components))
        whole = parts[0] if len(parts) == 1 else Hindcast(*map(_joined, zip(*parts, strict=True)))
        # Without lags, the steps between the panel's rows are forecast too.
        whole = whole.where(whole.rows >= 0)
        # The library may sort the series in another order than pandas does.
        codes = panel.codes[whole.rows]
        return whole if np.all(codes[1:] >= codes[:-1]) else whole.take(np.argsort(codes, kind="stable"))


def _restored(contents: bytes) -> Network:
    return Network(load(contents))


def _codes(panel: Panel, ids: Column) -> Rows:
    return np.take(panel.ids.astype(str).get_indexer(pd.Index(list(ids.labels or ()))), ids.values)


def _values(columns: list[Column]) -> Values:
    return {column.name: column.values for column in columns if column.values.dtype.kind == "f"}


def _joined(parts: tuple[Any, ...]) -> Any:
    if isinstance(parts[0], dict):
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return np.concatenate(parts)
