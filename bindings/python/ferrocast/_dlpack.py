"""A batch's fields as arrays of NumPy, PyTorch or JAX, which share its memory through DLPack.

A capsule here has no destructor, since one in Python could run as the interpreter exits. None is needed: each goes
straight to its consumer, and is released by hand if the consumer fails to take it.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any, Literal

from ._errors import ArgumentError
from ._library import call, ffi, lib

Output = Literal["numpy", "torch", "jax"]
# From a batch and the number of a field.
Converter = Callable[[Any, int], Any]

# DLPack's kinds of device.
_CPU, _CUDA = 1, 2
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_is_named = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))


class _Protocol:
    """One of DLPack's two structs. `deleter` is the offset of that member."""

    def __init__(self, name: bytes, struct: str, export: Any, deleter: int) -> None:
        self.name, self.out, self.export, self.deleter = name, ffi.typeof(f"struct {struct} **"), export, deleter


_POINTER, _ADDRESS = ffi.sizeof("void *"), ffi.typeof("size_t")
_LEGACY = _Protocol(b"dltensor", "DLManagedTensor", lib.ferrocast_batch_to_legacy_dlpack, 24 + 4 * _POINTER)
_VERSIONED = _Protocol(b"dltensor_versioned", "DLManagedTensorVersioned", lib.ferrocast_batch_to_dlpack, 8 + _POINTER)


class _Field:
    """Follows the array API's DLPack protocol, for one consumer."""

    __slots__ = ("_batch", "_index", "_lent")

    def __init__(self, batch: Any, index: int) -> None:
        self._batch, self._index = batch, index
        self._lent: tuple[_Protocol, Any, object] | None = None

    def __dlpack_device__(self) -> tuple[int, int]:
        gpu: int = lib.ferrocast_batch_gpu(self._batch)
        return (_CPU, 0) if gpu < 0 else (_CUDA, gpu)

    def __dlpack__(
        self, *, stream: int | None = None, max_version: tuple[int, int] | None = None, **_: object
    ) -> object:
        # None is the legacy default stream, which the library assumes. With -1 the consumer asks for no wait.
        if stream is not None and stream != -1:
            call(lib.ferrocast_batch_use_on, self._batch, ffi.cast("void *", stream))
        protocol = _VERSIONED if max_version and max_version[0] >= 1 else _LEGACY
        out = ffi.new(protocol.out)
        call(protocol.export, self._batch, self._index, out)
        capsule = _new_capsule(int(ffi.cast(_ADDRESS, out[0])), protocol.name, None)
        self._lent = protocol, out[0], capsule
        return capsule

    def release_if_refused(self) -> None:
        if self._lent:
            protocol, tensor, capsule = self._lent
            # A consumer renames the capsule that it takes.
            if _is_named(capsule, protocol.name):
                ffi.cast("void (**)(void *)", ffi.cast("char *", tensor) + protocol.deleter)[0](tensor)


def converter(output: Output, on_gpu: bool = False) -> Converter:
    """Import the library that `output` names, and give the way to its arrays."""
    consume = _consumer(output, on_gpu)

    def convert(batch: Any, index: int) -> Any:
        field = _Field(batch, index)
        try:
            return consume(field)
        except BaseException:
            field.release_if_refused()
            raise

    return convert


def _consumer(output: Output, on_gpu: bool) -> Callable[[_Field], Any]:
    from importlib import import_module

    if output not in ("numpy", "torch", "jax"):
        raise ArgumentError(f"`output` is {output!r}; it must be 'numpy', 'torch' or 'jax'")
    if on_gpu and output != "torch":
        raise ArgumentError(f"`output` is {output!r}, but only 'torch' takes batches on a GPU")
    from_dlpack: Callable[[object], Any] = import_module("jax.dlpack" if output == "jax" else output).from_dlpack
    # Given a capsule, PyTorch skips a negotiation that takes longer than the conversion. On a GPU it needs that,
    # to name its stream.
    return (lambda field: from_dlpack(field.__dlpack__())) if output == "torch" and not on_gpu else from_dlpack
