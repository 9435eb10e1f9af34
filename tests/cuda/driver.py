"""The driver API, NVRTC and cuBLAS through ctypes, for scripts that run on the stand-in."""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_float, c_size_t, c_void_p
from functools import cached_property
from typing import Any


class CudaError(Exception):
    """Its argument is the code."""


class Library:
    """Calls raise `CudaError` where they return a code."""

    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def raw(self) -> ctypes.CDLL:
        return ctypes.CDLL(self._name)

    def __call__(self, function: str, *arguments: Any) -> None:
        if code := getattr(self.raw, function)(*arguments):
            raise CudaError(code)

    def make(self, function: str, *arguments: Any) -> c_void_p:
        """Call a function whose first argument receives a handle."""
        handle = c_void_p()
        self(function, byref(handle), *arguments)
        return handle


cuda = Library("libcuda.so.1")


def count(name: str) -> int:
    cuda.raw.stand_in_number.restype = ctypes.POINTER(ctypes.c_longlong)
    return int(cuda.raw.stand_in_number(name.encode())[0])


def enter(device: int = 0) -> None:
    cuda("cuInit", 0)
    cuda("cuCtxPushCurrent_v2", cuda.make("cuDevicePrimaryCtxRetain", device))


def new_stream() -> c_void_p:
    return cuda.make("cuStreamCreate", 1)


def allocate(floats: int) -> c_void_p:
    return cuda.make("cuMemAlloc_v2", c_size_t(4 * floats))


def upload(values: Sequence[float], stream: c_void_p) -> c_void_p:
    address = allocate(len(values))
    cuda("cuMemcpyHtoDAsync_v2", address, (c_float * len(values))(*values), c_size_t(4 * len(values)), stream)
    return address


def download(address: c_void_p, floats: int, stream: c_void_p) -> list[float]:
    values = (c_float * floats)()
    cuda("cuMemcpyDtoHAsync_v2", values, address, c_size_t(4 * floats), stream)
    cuda("cuStreamSynchronize", stream)
    return list(values)
