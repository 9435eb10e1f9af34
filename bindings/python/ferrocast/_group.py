"""Data-parallel training over the host's all-reduce."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from types import TracebackType
from typing import TYPE_CHECKING, Any

from ._library import Handle, c_count, ffi, interrupted, lib

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Group:
    """A process's place among those that train one model together.

    Attributes
    ----------
    rank, world_size
        Its number, from 0, and how many there are.
    all_reduce
        Replaces the values of a float32 array, in place, with their sums over all ranks. It runs on the thread that
        trains. An exception from it ends the fit, and reaches the caller.

    Examples
    --------
    >>> group = Group(comm.rank, comm.size, lambda values: comm.Allreduce(MPI.IN_PLACE, values))
    >>> model = NHiTS(horizon=28).fit(own_series, group=group)
    """

    rank: int
    world_size: int
    all_reduce: Callable[[NDArray[np.float32]], object]


class Member:
    """A group as the library calls it. It must outlive every call on a dataset that has joined, and on its trainers."""

    def __init__(self, group: Group) -> None:
        import numpy as np

        if not callable(group.all_reduce):
            raise TypeError(f"`all_reduce` must be callable, not {type(group.all_reduce).__name__}")

        def all_reduce(pointer: Any, count: int, _: Any) -> int:
            # A traceback, or a transport that has timed out, keeps the array after the library has freed its own.
            values = np.frombuffer(ffi.buffer(pointer, 4 * count), np.float32).copy()
            group.all_reduce(values)
            ffi.memmove(pointer, values, 4 * count)
            return 0

        self._callback = ffi.callback("ferrocast_all_reduce", all_reduce, error=1, onerror=_keep)
        self._place = c_count("rank", group.rank), c_count("world_size", group.world_size)

    def join(self, dataset: Handle) -> Handle:
        arguments = *self._place, self._callback, ffi.NULL, ffi.NULL
        return Handle("dataset", lib.ferrocast_dataset_in_group, dataset.pointer, *arguments)


def _keep(_: type[BaseException], exception: BaseException, traceback: TracebackType | None) -> None:
    interrupted.by = exception.with_traceback(traceback)
