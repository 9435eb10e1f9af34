"""Holds the stand-in to what CUDA documents. The argument names the check to run."""

import ctypes
import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_float, c_size_t, c_void_p
from functools import cache
from typing import Any

from driver import CudaError, Library, allocate, count, cuda, download, enter, new_stream, upload

SOURCE = b"""
#define KERNEL extern "C" __global__ void
KERNEL store(float* out, int at, float value) { out[at] = value; }
KERNEL copy(float* out, const float* from, int at) { *out = from[at]; }
KERNEL place(float* out) {
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    out[block * blockDim.x + threadIdx.x] = 1000 * blockIdx.z + 100 * blockIdx.y + 10 * blockIdx.x + threadIdx.x;
}
KERNEL reverse(float* out, int waits) {
    __shared__ float row[64];
    row[threadIdx.x] = threadIdx.x;
    if (waits) __syncthreads();
    out[threadIdx.x] = row[63 - threadIdx.x];
}
KERNEL total(float* out, int first, int end) {
    if (threadIdx.x < first || threadIdx.x >= end) return;
    float sum = threadIdx.x;
    for (int flip = 1; flip < 32; flip *= 2) sum += __shfl_xor_sync(0xffffffffu, sum, flip);
    unsigned votes = __ballot_sync(0xffffffffu, threadIdx.x % 32 < 3);
    out[threadIdx.x] = sum + votes / 8.0f;
}
KERNEL diverge(int leaves) {
    if (threadIdx.x < 32) __syncthreads(); else if (!leaves) __syncthreads();
}
KERNEL shared_at(float* out, int at) {
    __shared__ float row[8];
    row[threadIdx.x] = 1;
    *out = row[at];
}
KERNEL vector(float* out, int at) { *(float4*)(out + at) = make_float4(1, 2, 3, 4); }
"""

CHECKS: dict[str, Callable[[], None]] = {}


def check(function: Callable[[], None]) -> None:
    CHECKS[function.__name__] = function


@contextmanager
def refused(code: int) -> Iterator[None]:
    try:
        yield
    except CudaError as error:
        if error.args != (code,):
            raise
    else:
        raise AssertionError(f"it did not fail with {code}")


def load(architecture: str) -> c_void_p:
    nvrtc, image = Library("libnvrtc.so.13"), ctypes.create_string_buffer(4096)
    program = nvrtc.make("nvrtcCreateProgram", SOURCE, None, 0, None, None)
    nvrtc("nvrtcCompileProgram", program, 1, (ctypes.c_char_p * 1)(f"--gpu-architecture={architecture}".encode()))
    nvrtc("nvrtcGetCUBIN" if architecture.startswith("sm") else "nvrtcGetPTX", program, image)
    return cuda.make("cuModuleLoadData", image)


@cache
def module() -> c_void_p:
    return load("sm_90")


def launch(name: str, *values: Any, grid: tuple[int, ...] = (1, 1, 1), threads: int = 1, on: Any = None) -> None:
    typed = [{int: ctypes.c_int, float: c_float}.get(type(value), lambda same: same)(value) for value in values]
    packed = b"".join(map(bytes, typed))
    extra = (c_void_p * 5)(1, ctypes.cast(packed, c_void_p), 2, ctypes.addressof(size := c_size_t(len(packed))), 0)
    function = cuda.make("cuModuleGetFunction", module(), name.encode())
    cuda("cuLaunchKernel", function, *grid, threads, 1, 1, 0, on or stream, None, extra)
    del size


def faults(code: int, name: str, *values: Any, threads: int = 1) -> None:
    """See a launch accepted, its fault reported at the wait, and the context spoilt. Then take the next device."""
    global stream, out
    launch(name, *values, threads=threads)
    with refused(code):
        cuda("cuStreamSynchronize", stream)
    with refused(code):
        allocate(1)
    enter(next(devices))
    module.cache_clear()
    stream, out = new_stream(), allocate(100)


def join(earlier: c_void_p, later: c_void_p) -> None:
    event = cuda.make("cuEventCreate", 0)
    cuda("cuEventRecord", event, earlier)
    cuda("cuStreamWaitEvent", later, event, 0)


def begin_capture() -> None:
    module()
    cuda("cuStreamBeginCapture_v2", stream, 1)


def end_capture() -> c_void_p:
    cuda("cuStreamEndCapture", stream, byref(graph := c_void_p()))
    return cuda.make("cuGraphInstantiateWithFlags", graph, ctypes.c_ulonglong(0))


@check
def threads_know_their_place_and_meet() -> None:
    # Twice, for launches take turns in their order.
    for _ in range(2):
        launch("place", out, grid=(2, 3, 4), threads=2)
        places = [1000 * z + 100 * y + 10 * x + at for z in range(4) for y in range(3) for x in (0, 1) for at in (0, 1)]
        assert download(out, 48, stream) == places
        launch("reverse", out, 1, threads=64)
        assert download(out, 64, stream) == list(range(63, -1, -1))
        launch("total", out, 32, 96, threads=128)
        assert download(out, 96, stream)[32:] == [sum(range(32, 64)) + 7 / 8] * 32 + [sum(range(64, 96)) + 7 / 8] * 32


@check
def what_was_never_written_is_nan() -> None:
    assert all(map(math.isnan, download(out, 100, stream)))
    stale = []
    for _ in range(2):
        launch("reverse", out, 0, threads=64)
        stale.append([math.isnan(value) for value in download(out, 64, stream)])
    assert stale == [[True] * 32 + [False] * 32, [False] * 32 + [True] * 32]


@check
def threads_may_not_diverge() -> None:
    faults(719, "diverge", 0, threads=64)
    faults(719, "diverge", 1, threads=64)
    faults(719, "total", out, 0, 40, threads=64)


@check
def kernels_stay_in_bounds() -> None:
    faults(700, "store", out, 100, 1.0)
    faults(700, "store", out, -1, 1.0)
    faults(700, "copy", out, out, 128)
    faults(700, "shared_at", out, 8)
    faults(700, "vector", out, 1)
    faults(1, "store", c_void_p(ctypes.addressof(c_float())), 0, 1.0)
    cuda("cuMemFree_v2", out)
    faults(1, "store", out, 0, 1.0)


@check
def launches_have_limits() -> None:
    for shape in {"grid": (0, 1, 1)}, {"grid": (1, 65536, 1)}, {"threads": 1025}, {"threads": 0}:
        with refused(1):
            launch("place", out, **shape)
    with refused(1):
        launch("store", out, 0)
    with refused(500):
        launch("absent")
    load("compute_75")
    for architecture in "sm_89", "compute_120":
        with refused(209):
            load(architecture)


@check
def the_host_cannot_read_the_device_nor_a_forked_child_use_it() -> None:
    if os.fork() == 0:
        with refused(3):
            allocate(1)
        ctypes.string_at(out, 1)
        os._exit(0)
    assert os.WTERMSIG(os.wait()[1]) == signal.SIGSEGV
    with refused(1):
        download(out, 101, stream)
    with refused(2):
        allocate(1 << 30)


@check
def calls_need_their_own_context() -> None:
    codes = []
    thread = threading.Thread(target=lambda: codes.append(cuda.raw.cuStreamSynchronize(stream)))
    thread.start()
    thread.join()
    assert codes == [201], codes
    enter(1)
    with refused(400):
        cuda("cuStreamSynchronize", stream)
    with refused(1):
        download(out, 1, new_stream())


@check
def work_waits_until_something_depends_on_it() -> None:
    other, values = new_stream(), upload([7], stream)
    assert math.isnan(download(values, 1, other)[0])
    join(stream, other)
    assert download(values, 1, other) == [7]
    pinned = cuda.make("cuMemHostAlloc", c_size_t(4), 0)
    cuda("cuMemcpyHtoDAsync_v2", out, pinned, c_size_t(4), stream)
    ctypes.memset(pinned, 0, 4)
    with refused(700):
        cuda("cuStreamSynchronize", stream)


@check
def a_graph_shows_a_missing_edge() -> None:
    other = new_stream()
    for has_edge, expected in (True, {2}), (False, {1, 2}):
        begin_capture()
        join(stream, other)
        launch("store", out, 0, 1.0)
        if has_edge:
            join(stream, other)
        launch("store", out, 0, 2.0, on=other)
        join(other, stream)
        graph, seen = end_capture(), set()
        for _ in range(2):
            cuda("cuGraphLaunch", graph, stream)
            seen |= {*download(out, 1, stream)}
        assert seen == expected
    assert [count(name) for name in ("graph_launches", "kernel_launches", "downloads", "waits")] == [4, 0, 4, 4]


@check
def a_capture_forbids_some_calls() -> None:
    other = new_stream()
    forbidden: list[tuple[int, Callable[[], object]]] = [
        (900, lambda: allocate(1)),
        (900, lambda: cuda("cuMemFree_v2", out)),
        (900, lambda: cuda("cuStreamSynchronize", stream)),
        (905, lambda: join(other, stream)),
    ]
    for code, call in forbidden:
        begin_capture()
        with refused(code):
            call()
        with refused(901):
            end_capture()
    begin_capture()
    join(stream, other)
    launch("store", out, 0, 1.0, on=other)
    with refused(904):
        end_capture()


@check
def products_are_column_major() -> None:
    cublas = Library("libcublas.so.13")
    handle = cublas.make("cublasCreate_v2")
    cublas("cublasSetStream_v2", handle, stream)
    # [[1, 2, 3], [4, 5, 6]] with a gap after each column, and [[1, 0], [0, 1], [2, 1.001]] as its transpose.
    a, b = upload([1, 4, math.nan, 2, 5, math.nan, 3, 6], stream), upload([1, 0, 0, 1, 2, 1.001], stream)

    def multiply(beta: float = 0, lda: int = 3, columns: int = 2, compute: int = 68) -> None:
        one, kept = byref(c_float(1)), byref(c_float(beta))
        cublas("cublasGemmEx", handle, 0, 1, 2, columns, 3, one, a, 0, lda, b, 0, 2, kept, out, 0, 2, compute, -1)

    multiply()
    assert [round(value, 4) for value in download(out, 4, stream)] == [7, 16, 5.003, 11.006]
    multiply(beta=-1, compute=75)
    assert [round(value, 4) for value in download(out, 4, stream)] == [0, 0, -0.003, -0.006]
    for wrong in {"lda": 1}, {"columns": -1}:
        with refused(7):
            multiply(**wrong)
    begin_capture()
    with refused(15):
        multiply()
    end_capture()
    multiply(lda=4)
    with refused(1):
        cuda("cuStreamSynchronize", stream)


if __name__ == "__main__":
    devices = iter(range(count("devices")))
    enter(next(devices))
    stream, out = new_stream(), allocate(100)
    CHECKS[sys.argv[1]]()
