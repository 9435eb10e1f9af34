"""The library's fitted model, and the history that it continues."""

from __future__ import annotations

from typing import Any, NamedTuple

from ._config import decode
from ._dataset import Dataset
from ._frames import Style
from ._library import Function, Handle, call, ffi, get_text, lib
from ._report import Report
from ._table import Table, from_columns


class Model:
    """Weights, scalers and every setting. It never changes."""

    def __init__(self, function: Function, *arguments: Any) -> None:
        self.pointer = Handle("model", function, *arguments).pointer
        self.config = get_text(lib.ferrocast_model_config, self.pointer).encode()

    def parameters(self) -> Table:
        return Table(lib.ferrocast_model_parameters, self.pointer)

    def seasons(self) -> Table:
        return Table(lib.ferrocast_model_seasons, self.pointer)

    def to_bytes(self) -> bytes:
        out, size = ffi.new("uint8_t **"), ffi.new("size_t *")
        try:
            call(lib.ferrocast_model_to_bytes, self.pointer, out, size)
            return bytes(ffi.buffer(out[0], size[0]))
        finally:
            lib.ferrocast_bytes_free(out[0], size[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return from_bytes, (self.to_bytes(),)


def from_bytes(contents: bytes | bytearray | memoryview) -> Model:
    """Read the contents of a model file."""
    buffer = ffi.from_buffer(contents)
    return Model(lib.ferrocast_model_from_bytes, buffer, len(buffer))


class Training(NamedTuple):
    """What a fit leaves beside the model, and a model file does not hold."""

    table: Table | Dataset | None
    style: Style
    report: Report

    def without_unused_columns(self, model: Model) -> Training:
        settings = decode(model.config)
        # Lag-Llama's settings need not name the columns that it reads.
        if not isinstance(self.table, Table) or settings["kind"] == "lag_llama":
            return self
        roles = [settings[role] for role in ("target", "series", "static", "past", "future")]
        names = {settings["time"], *(name for names in roles for name in names)}
        return self._replace(table=from_columns(self.table.columns(names)))
