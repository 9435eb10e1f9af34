"""Several tables to train on in one fit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ._config import check_names
from ._dataset import Dataset
from ._frames import Data
from ._options import SECTIONS


class Corpus:
    """Tables of any columns, frequencies and lengths, on which `LagLlama.fit` trains in one run.

    Parameters
    ----------
    tables
        Each is anything that `fit` takes, or a pair of that and its own options for reading it, such as `target`.
    weights
        How often training draws from each table. By default its number of series.

    Examples
    --------
    >>> corpus = Corpus([sales, ("load.csv", {"target": "kw"})], weights=[3, 1])
    >>> LagLlama(horizon=24).fit(corpus).predict(other)
    """

    def __init__(
        self,
        tables: Iterable[Data | Dataset | tuple[Data, Mapping[str, Any]]],
        *,
        weights: Iterable[float] | None = None,
    ) -> None:
        if isinstance(tables, str | Mapping | Dataset) or hasattr(tables, "columns"):
            raise TypeError("`tables` is one table; put it in a list")
        self._tables: list[tuple[Data | Dataset, Mapping[str, Any]]] = [
            table if isinstance(table, tuple) else (table, {}) for table in tables
        ]
        self._weights = None if weights is None else [float(weight) for weight in weights]
        for _, options in self._tables:
            check_names(options, [name for name, section in SECTIONS.items() if section == "data"])
