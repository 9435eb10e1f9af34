"""The library's table, in and out as plain columns and as Arrow streams."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ._errors import DataError
from ._library import Function, Handle, call, ffi, lib

if TYPE_CHECKING:
    from numpy.typing import NDArray

T = TypeVar("T")

MISSING = -(2**63)
UNITS = {
    "D": lib.FERROCAST_UNIT_DAYS,
    "s": lib.FERROCAST_UNIT_SECONDS,
    "ms": lib.FERROCAST_UNIT_MILLISECONDS,
    "us": lib.FERROCAST_UNIT_MICROSECONDS,
    "ns": lib.FERROCAST_UNIT_NANOSECONDS,
}
_CAPSULE_NAME = b"arrow_array_stream"
# An ArrowArrayStream is five pointers, of which this one is NULL once a consumer has taken the stream.
_RELEASE = 3


class Column(NamedTuple):
    """Float64, int64 or datetime64 values, or with `labels` indices into them, where -1 is missing."""

    name: str
    values: NDArray[Any]
    labels: Sequence[str] | None = None
    zone: str | None = None

    def array(self) -> NDArray[Any]:
        """Give the values, with text spelled out."""
        import numpy as np

        if self.labels is None:
            return self.values
        return np.array([*self.labels, None], dtype=object).take(self.values)


class Table:
    """Named, typed columns of equal length, which the library holds."""

    def __init__(self, function: Function, *arguments: Any) -> None:
        self.pointer = Handle("table", function, *arguments).pointer

    def __reduce__(self) -> tuple[Any, ...]:
        return from_columns, (self.columns(),)

    def columns(self, names: Collection[str] | None = None) -> list[Column]:
        """Copy out every column, or those with the given names."""
        rows, count = ffi.new("size_t *"), ffi.new("size_t *")
        call(lib.ferrocast_table_shape, self.pointer, rows, count)
        view = ffi.new("ferrocast_column *", {"size": ffi.sizeof("ferrocast_column")})
        columns = []
        for index in range(count[0]):
            try:
                call(lib.ferrocast_table_column, self.pointer, index, view)
            except DataError:
                # A column with no plain form is of no use to the library either, so it cannot be among `names`.
                if names is None:
                    raise
            else:
                if names is None or ffi.string(view.name).decode() in names:
                    columns.append(_copy(view))
        return columns

    def export(self, consume: Callable[[Any], T]) -> T:
        """Lend `consume` an object that follows Arrow's PyCapsule interface."""
        signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
        stream = ffi.new("void *[5]")
        capsule = signature(("PyCapsule_New", ctypes.pythonapi))(int(ffi.cast("size_t", stream)), _CAPSULE_NAME, None)
        try:
            call(lib.ferrocast_table_to_arrow, self.pointer, ffi.cast("struct ArrowArrayStream *", stream))
            return consume(_Stream(capsule))
        finally:
            if stream[_RELEASE]:
                ffi.cast("void (*)(void *)", stream[_RELEASE])(stream)


class _Stream:
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def from_arrow(source: Any) -> Table:
    """Read anything that follows Arrow's PyCapsule interface."""
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    capsule = source.__arrow_c_stream__()
    address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, _CAPSULE_NAME)
    return Table(lib.ferrocast_table_from_arrow, ffi.cast("struct ArrowArrayStream *", address))


def from_columns(columns: Sequence[Column]) -> Table:
    """Copy plain columns."""
    import numpy as np

    views = ffi.new("ferrocast_column[]", len(columns))
    lent: list[Any] = []

    def lend(buffer: Any) -> Any:
        lent.append(ffi.from_buffer(buffer))
        return lent[-1]

    for view, (name, values, labels, zone) in zip(views, columns, strict=True):
        view.size, view.rows, view.name = ffi.sizeof("ferrocast_column"), len(values), lend(_c_text(name, [name]))
        if labels is not None:
            text = _c_text(name, labels)
            ends = np.flatnonzero(np.frombuffer(text, np.uint8) == 0)
            starts = np.append(0, ends + 1).astype(np.uintp) + np.uintp(int(ffi.cast("size_t", lend(text))))
            starts[-1] = 0
            view.type, values = lib.FERROCAST_TYPE_TEXT, starts.take(values)
        elif values.dtype.kind == "M":
            view.type, view.unit = lib.FERROCAST_TYPE_TIME, UNITS[np.datetime_data(values.dtype)[0]]
            view.zone, values = lend(_c_text(name, [zone])) if zone else ffi.NULL, values.view(np.int64)
        else:
            view.type = lib.FERROCAST_TYPE_FLOAT64 if values.dtype.kind == "f" else lib.FERROCAST_TYPE_INT64
        view.values = lend(np.require(values, requirements=["C", "A"]))
    return Table(lib.ferrocast_table_from_columns, views, len(columns))


def _c_text(column: str, labels: Iterable[str]) -> bytes:
    """Join texts, each ending with a NUL."""
    parts = [*labels, ""]
    try:
        text = "\0".join(parts).encode()
    except UnicodeEncodeError:
        raise DataError(f"column {column!r} holds text that is not valid Unicode; decode it again") from None
    if text.count(0) >= len(parts):
        raise DataError(f"column {column!r} holds a NUL character; remove it")
    return text


def _copy(view: Any) -> Column:
    import numpy as np

    def read(dtype: Any) -> NDArray[Any]:
        return np.frombuffer(ffi.buffer(view.values, view.rows * np.dtype(dtype).itemsize), dtype).copy()

    name = ffi.string(view.name).decode()
    if view.type == lib.FERROCAST_TYPE_TEXT:
        # Rows with the same text share a pointer, and NULL sorts first.
        pointers, codes = np.unique(read(np.uintp), return_inverse=True)
        labels = [ffi.string(ffi.cast("char *", pointer)).decode() for pointer in pointers.tolist() if pointer]
        return Column(name, codes - (len(pointers) - len(labels)), labels)
    if view.type == lib.FERROCAST_TYPE_TIME:
        unit = next(unit for unit, code in UNITS.items() if code == view.unit)
        return Column(name, read(f"M8[{unit}]"), zone=ffi.string(view.zone).decode() if view.zone else None)
    return Column(name, read(np.float64 if view.type == lib.FERROCAST_TYPE_FLOAT64 else np.int64))
