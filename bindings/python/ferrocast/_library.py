"""The C ABI: calls, errors and handles. cffi releases the GIL for every call."""

from __future__ import annotations

import ctypes
import json
import operator
import os
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any, NoReturn

from ._errors import BY_CODE, ArgumentError, FerrocastError, FerrocastWarning

# maturin writes this module when it builds the wheel.
_native = import_module("ferrocast._native")
ffi: Any = _native.ffi
lib: Any = _native.lib

Path = str | os.PathLike[str]
Function = Callable[..., Any]

if lib.ferrocast_abi_version() < lib.FERROCAST_ABI_VERSION:
    raise ImportError(
        f"this package needs version {lib.FERROCAST_ABI_VERSION} of ferrocast's ABI, but the library in it has "
        f"version {lib.ferrocast_abi_version()}; reinstall ferrocast"
    )

# cffi would unload the library as Python exits, under its worker threads and the handles that are freed last.
ctypes.pythonapi.Py_IncRef(ctypes.py_object(lib))

__version__: str = ffi.string(lib.ferrocast_version()).decode()

# `by` is what a Python function raised inside the call that this thread is making.
interrupted = threading.local()


def call(function: Function, *arguments: Any) -> None:
    """Call a function that can fail, and raise its error."""
    try:
        error = function(*arguments)
    finally:
        # A traceback holds this frame, and must not keep a closed handle and its threads alive through it.
        del arguments
    if error:
        code, message = lib.ferrocast_error_code(error), ffi.string(lib.ferrocast_error_message(error)).decode()
        lib.ferrocast_error_free(error)
        raise vars(interrupted).pop("by", None) or BY_CODE.get(code, FerrocastError)(message)


def get_text(function: Function, *arguments: Any) -> str:
    """Call a function whose last argument receives text."""
    out = ffi.new("char **")
    try:
        call(function, *arguments, out)
        text: str = ffi.string(out[0]).decode()
        return text
    finally:
        lib.ferrocast_string_free(out[0])


def get_object(function: Function, *arguments: Any) -> dict[str, Any]:
    """Call a function whose last argument receives a JSON object."""
    return dict(json.loads(get_text(function, *arguments)))


def get_warnings(function: Function, *arguments: Any) -> list[FerrocastWarning]:
    """Call a function whose last argument receives warnings."""
    return [FerrocastWarning(item["message"], item["code"]) for item in json.loads(get_text(function, *arguments))]


class Handle:
    """Owns the `ferrocast_NOUN` that a function gives in its last argument.

    It is freed with the last reference to its pointer. A running call holds one, so no thread can free it under
    another. `keep` is memory that it borrows, which lives until then.
    """

    def __init__(self, noun: str, function: Function, *arguments: Any, keep: object = None) -> None:
        out = ffi.new(f"ferrocast_{noun} **")
        try:
            call(function, *arguments, out)
        finally:
            del arguments  # as in `call`
        self._noun = noun
        free = getattr(lib, f"ferrocast_{noun}_free")
        self._pointer = ffi.gc(out[0], free if keep is None else lambda pointer, keep=keep: free(pointer))

    @property
    def pointer(self) -> Any:
        pointer = self._pointer
        if pointer is None:
            raise ArgumentError(f"the {self._noun} is closed")
        return pointer

    def share(self) -> Handle:
        """Give another owner of the same object, which is released on its own."""
        other = Handle.__new__(Handle)
        other._noun, other._pointer = self._noun, self.pointer
        return other

    def release(self) -> None:
        self._pointer = None

    def close(self) -> None:
        if self._pointer is None:
            raise ArgumentError(f"the {self._noun} is already closed")
        self.release()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {self._noun} cannot be pickled or copied; pickle the model")


def c_path(path: Path) -> bytes:
    """Encode a path for C."""
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ArgumentError(f"the path {path!r} holds a NUL character")
    return encoded


def c_count(name: str, count: int) -> int:
    """Check that an argument fits an unsigned integer."""
    if not 0 <= operator.index(count) < 2**63:
        raise ArgumentError(f"`{name}` is {count}; it must be a whole number from 0 up")
    return operator.index(count)


def devices() -> list[dict[str, Any]]:
    """List the devices that can train: name, description, instruction_set, threads, auto, and a GPU's memory_bytes."""
    return list(json.loads(get_text(lib.ferrocast_devices)))
