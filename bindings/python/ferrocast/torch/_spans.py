"""Arrays and their description, as the core's source of spans takes them."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Place(NamedTuple):
    """A column of a track."""

    track: int
    column: int


class Spans:
    """A description under construction. src/loader/spans/spec.rs defines its terms."""

    def __init__(self, arrays: dict[str, NDArray[Any]], split: dict[str, Any]) -> None:
        self.arrays = arrays
        self._split = split
        self._tracks: list[dict[str, Any]] = []
        self.rows: list[NDArray[Any]] = []
        self._labels: list[int] = []
        self._edits: list[dict[str, Any]] = []

    def track(self, name: str, rows: NDArray[Any], *, past: bool = True, future: bool = True) -> int:
        self._tracks.append({"array": self._array(name, rows), "past": past, "future": future})
        self.rows.append(rows)
        return len(self._tracks) - 1

    def label(self, name: str, by_series: NDArray[Any]) -> None:
        self._labels.append(self._array(name, by_series))

    def edit(self, kind: str, **settings: Any) -> None:
        named = {key: value._asdict() if isinstance(value, Place) else value for key, value in settings.items()}
        self._edits.append({"kind": kind, **named})

    def set(self, name: str, output: Place, steps: str, values: ArrayLike) -> NDArray[Any]:
        """Write values over some steps of a column. Returns them in its type."""
        cast = np.asarray(values).astype(self.rows[output.track].dtype).reshape(-1)
        self.edit("set", output=output, steps=steps, values=self._array(name, cast))
        return cast

    def column(self, place: Place) -> NDArray[Any]:
        rows = self.rows[place.track]
        return rows if rows.ndim == 1 else rows[:, place.column]

    def to_json(self) -> str:
        return json.dumps({"split": self._split, "tracks": self._tracks, "labels": self._labels, "edits": self._edits})

    def _array(self, name: str, values: NDArray[Any]) -> int:
        while name in self.arrays:
            name += "'"
        self.arrays[name] = values
        return len(self.arrays) - 1
