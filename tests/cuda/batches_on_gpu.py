"""Takes a loader's batches from the GPU as PyTorch does. The argument names the check to run."""

import ctypes
import os
import sys
import types
from collections.abc import Callable
from ctypes import c_size_t, c_void_p
from typing import Any

import numpy as np
from driver import allocate, count, cuda, enter, new_stream

import ferrocast as fc

OPTIONS: dict[str, Any] = {"lags": 5, "horizon": 2, "batch_size": 7, "future": ["price"]}
LEGACY_STREAM = c_void_p(1)


class Managed(ctypes.Structure):
    """DLManagedTensorVersioned, as DLPack 1.0 lays it out."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context", c_void_p),
        ("deleter", ctypes.CFUNCTYPE(None, c_void_p)),
        ("flags", ctypes.c_uint64),
        ("data", c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
    )


class Tensor:
    """Stands for PyTorch's. It names its current stream, and is released with no regard for work that is queued."""

    stream: c_void_p | None = None

    def __init__(self, field: Any) -> None:
        self.device = field.__dlpack_device__()
        capsule = field.__dlpack__(stream=Tensor.stream and Tensor.stream.value, max_version=(1, 0))
        pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        self._managed = Managed.from_address(pointer(capsule, b"dltensor_versioned"))
        assert tuple(self._managed.device) == self.device

    def __del__(self) -> None:
        self._managed.deleter(ctypes.addressof(self._managed))

    def queue_read(self) -> np.ndarray[Any, Any]:
        """Give an array that holds the values once the current stream has got that far."""
        managed = self._managed
        dtype = {0: "i", 1: "u", 2: "f", 6: "b"}[managed.code] + str(managed.bits // 8)
        array = np.empty(managed.shape[: managed.rank], dtype)
        if array.size:
            copy = c_void_p(array.ctypes.data), c_void_p(managed.data), c_size_t(array.nbytes)
            cuda("cuMemcpyDtoHAsync_v2", *copy, Tensor.stream or LEGACY_STREAM)
        return array


def loader(device: str = "cuda:1") -> fc.Loader:
    return fc.Loader("panel.csv", output="torch", device=device, **OPTIONS)


def read_an_epoch() -> None:
    """Queue a read of each batch and drop it. Nothing waits for the reads until the end."""
    with loader() as batches:
        found = [{name: tensor.queue_read() for name, tensor in batch.items()} for batch in batches]
        assert count("uploads") == len(found) > 20
        # Buffers go round.
        assert count("allocations") <= 12
    cuda("cuStreamSynchronize", Tensor.stream or LEGACY_STREAM)
    for ours, expected in zip(found, fc.Loader("panel.csv", **OPTIONS), strict=True):
        np.testing.assert_equal(ours, expected)


def the_default_stream_sees_every_batch() -> None:
    read_an_epoch()


def the_named_stream_sees_every_batch() -> None:
    Tensor.stream = new_stream()
    read_an_epoch()


def a_tensor_outlives_its_loader_and_then_frees_its_memory() -> None:
    with loader() as batches:
        kept = next(iter(batches))["past_target"]
    assert kept.device == (2, 1)
    if os.fork() == 0:
        del kept
        os._exit(0)
    assert os.wait()[1] == 0
    values = kept.queue_read()
    del kept
    assert count("bytes") == count("pinned_bytes") == 0
    np.testing.assert_equal(values, next(iter(fc.Loader("panel.csv", **OPTIONS)))["past_target"])


def what_cannot_work_is_refused() -> None:
    def refusal(work: Callable[[], object]) -> str:
        try:
            work()
        except fc.FerrocastError as error:
            return f"{type(error).__name__}: {error}"
        return ""

    assert refusal(lambda: loader("cuda:2")).startswith("DeviceError: `device` is cuda:2")
    assert refusal(lambda: loader("auto")).startswith("ConfigError: `device` is auto")
    assert "only 'torch'" in refusal(lambda: fc.Loader("panel.csv", device="cuda", **OPTIONS))
    allocate(count("memory") // 4)
    assert "memory" in refusal(lambda: next(iter(loader())))


CHECKS = {
    check.__name__: check
    for check in (
        the_default_stream_sees_every_batch,
        the_named_stream_sees_every_batch,
        a_tensor_outlives_its_loader_and_then_frees_its_memory,
        what_cannot_work_is_refused,
    )
}

if __name__ == "__main__":
    sys.modules["torch"] = types.SimpleNamespace(from_dlpack=Tensor)  # type: ignore[assignment]
    enter(1)
    CHECKS[sys.argv[1]]()
