"""The user's tables in, and ours back in the same kind. A frame library is imported only when it is needed."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from .._config import Settings, decode
from .._library import c_path, lib
from .._table import Table, from_arrow

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from numpy.typing import ArrayLike, NDArray

    from .._dataset import Dataset


class ArrowStream(Protocol):
    """A table of PyArrow, DuckDB or any other library that follows Arrow's PyCapsule interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data: TypeAlias = (
    "pd.DataFrame | pd.Series[Any] | pl.DataFrame | pl.LazyFrame | ArrowStream"
    " | NDArray[Any] | Mapping[str, ArrayLike] | str | os.PathLike[str]"
)
# A table of the kind that came in.
Frame: TypeAlias = Any


class Names(NamedTuple):
    """What to call the columns of data that has no names of its own."""

    time: str
    target: str
    series: str

    @classmethod
    def of(cls, settings: Settings) -> Names:
        def first(names: str | list[str] | None, default: str) -> str:
            return names if isinstance(names, str) else names[0] if names else default

        return cls(settings["time"] or "ds", first(settings["target"], "y"), first(settings["series"], "unique_id"))


class Style(NamedTuple):
    """How to give a table back: by which module here, and with which of that library's types for keys and times."""

    library: str
    keys: Mapping[str, Any]
    times: Mapping[str, Any]

    def frame(self, table: Table) -> Frame:
        library = self.library or ("pandas" if find_spec("pandas") else "numpy")
        return import_module(f"{__name__}.{library}").write(table, self.keys, self.times)

    def untyped(self) -> Style:
        """Give the style of tables without keys and times, whose own columns may bear the same names."""
        return Style(self.library, {}, {})

    def keyed(self) -> Style:
        """Give the style of tables with keys but no times, one of whose own columns may bear the time column's name."""
        return Style(self.library, self.keys, {})


class Source(NamedTuple):
    """Data that the library has read, with the library and the column types that it came in."""

    table: Table
    library: str
    types: Mapping[str, Any]

    def style(self, keys: list[str], time: str) -> Style:
        def typed(names: list[str]) -> dict[str, Any]:
            # The library also finds a column under another case, and gives it back under its own name.
            wanted = {name.strip().lower() for name in names}
            return {name: kind for name, kind in self.types.items() if name.strip().lower() in wanted}

        times = typed([time])
        origin = {"origin": next(iter(times.values()))} if times else {}
        return Style(self.library, typed(keys), origin | times)


def read(data: Data | Dataset, config: bytes) -> Source:
    """Hand any kind of table to the library. `config` holds every setting. A dataset is none."""
    if isinstance(data, str | os.PathLike):
        return Source(Table(lib.ferrocast_table_read, c_path(data), config), "", {})
    if _is(data, "pandas", "DataFrame", "Series"):
        library = "pandas"
    elif _is(data, "polars", "DataFrame", "LazyFrame"):
        library = "polars"
    elif _is(data, "pyarrow", "Table", "RecordBatch", "RecordBatchReader"):
        library = "pyarrow"
    elif _is(data, "numpy", "ndarray") or isinstance(data, Mapping):
        library = "numpy"
    elif _is(data, "polars", "Series") or _is(data, "pyarrow", "Array", "ChunkedArray"):
        raise TypeError("one column holds no times; put it in a table beside them, or give its to_numpy()")
    elif hasattr(data, "__arrow_c_stream__"):
        return Source(from_arrow(data), "pyarrow" if find_spec("pyarrow") else "", {})
    else:
        raise TypeError(
            "expected a pandas, Polars or Arrow table, a NumPy array, a dict of columns or a file's path, "
            f"not {type(data).__name__}"
        )
    table, types = import_module(f"{__name__}.{library}").read(data, Names.of(decode(config)))
    return Source(table, library, types)


def _is(data: object, module: str, *classes: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(data, tuple(getattr(loaded, name) for name in classes))
