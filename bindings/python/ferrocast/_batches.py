"""What every loader does, whatever its source: epochs, positions and arrays."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar, cast
from weakref import WeakSet

from ._config import encode_flat
from ._dlpack import Output, converter
from ._errors import ArgumentError
from ._library import Function, Handle, c_count, call, ffi, get_object, lib
from ._progress import SLICE_MS

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Self

T = TypeVar("T")


def c_arrays(arrays: Mapping[str, NDArray[Any]]) -> tuple[Any, object]:
    """Describe arrays to the library, and give what must be kept for as long as it reads them.

    An array is copied only if it is not contiguous, aligned and in the machine's byte order.
    """
    import numpy as np

    views = ffi.new("ferrocast_array[]", len(arrays))
    kept = []
    for view, (name, array) in zip(views, arrays.items(), strict=True):
        dtype = getattr(lib, f"FERROCAST_DTYPE_{array.dtype.name.upper()}", None)
        if dtype is None:
            raise TypeError(f"`{name}` holds {array.dtype}; it must hold booleans, integers or floats of up to 64 bits")
        plain = np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
        c_name, shape = ffi.new("char[]", name.encode()), ffi.new("int64_t[]", plain.shape)
        view.size, view.name, view.dtype = ffi.sizeof("ferrocast_array"), c_name, dtype
        view.rank, view.shape, view.data = plain.ndim, shape, ffi.cast("void *", plain.ctypes.data)
        kept.append((plain, c_name, shape))
    return views, kept


class BatchLoader(Generic[T]):
    """Batches that threads gather ahead. Each iteration is an epoch."""

    def __init__(
        self,
        source: Handle,
        options: Mapping[str, Any],
        *,
        output: Output = "numpy",
        weights: ArrayLike | None = None,
        keep: object = None,
    ) -> None:
        self._keep = keep
        self._epochs: WeakSet[Handle] = WeakSet()
        labels = getattr(weights, "index", None)
        if labels is not None and not callable(labels) and list(labels) != list(range(len(labels))):
            raise ArgumentError("`weights` go by position, but these have an index; order them, and pass their values")
        given = ffi.NULL if weights is None else _c_vector("weights", weights, "double", "float64")
        count = 0 if weights is None else len(given)
        arguments = source.pointer, encode_flat(options), given, count
        self._handle = Handle("loader", lib.ferrocast_loader_new, *arguments, keep=keep)
        self._description = get_object(lib.ferrocast_loader_describe, self._handle.pointer)
        self._names: list[str] = [field["name"] for field in self._description["fields"]]
        on_gpu = self._description["options"]["device"] != "cpu"
        self._converters = [converter(output, on_gpu)] * len(self._names)

    def __len__(self) -> int:
        """Count the batches in an epoch, which all ranks have as many of."""
        return int(self._description["batches"])

    def __iter__(self) -> Iterator[T]:
        """Begin the next epoch, or the rest of the one whose position was restored."""
        return _Epoch(self, lib.ferrocast_loader_begin)

    def describe(self) -> dict[str, Any]:
        """Give the `items`, the `batches` in an epoch, the `fields`, the `options`, and what the source adds."""
        return deepcopy(self._description)

    def take(self, batches: Iterable[ArrayLike]) -> Iterator[T]:
        """Run an epoch over batches of your own choice, each a list of item numbers, as from a batch sampler."""
        return self._choose(((items, None) for items in batches), self._description["options"]["prefetch"])

    def set_epoch(self, epoch: int) -> None:
        """Set the number of the next epoch. Without this, epochs count up from 0."""
        call(lib.ferrocast_loader_set_epoch, self._handle.pointer, c_count("epoch", epoch))

    def state_dict(self) -> dict[str, Any]:
        """Give the position after the last batch that was handed out, as plain JSON values."""
        return get_object(lib.ferrocast_loader_position, self._handle.pointer)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next iteration carry on from a position, which must be for the same data and options."""
        call(lib.ferrocast_loader_restore, self._handle.pointer, json.dumps(dict(state)).encode())

    def close(self) -> None:
        """Stop the threads and free the buffers now. Batches stay valid, and any later call raises `ArgumentError`."""
        self._handle.close()
        self.__exit__()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for handle in [self._handle, *self._epochs]:
            handle.release()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a loader cannot be pickled or copied; make one in each process, and pass its state_dict()")

    def _assemble(self, arrays: list[Any]) -> T:
        """Make a batch of the arrays, which are in the order of the fields."""
        return cast("T", dict(zip(self._names, arrays, strict=True)))

    def _choose(self, requests: Iterable[tuple[ArrayLike, ArrayLike | None]], ahead: int) -> Iterator[T]:
        """Run an epoch over pairs of items and draws, reading `ahead` of them beyond the batch that is due."""
        return _ChosenEpoch(_Epoch(self, lib.ferrocast_loader_begin_chosen), iter(requests), ahead)


class _Epoch(Generic[T]):
    """One iteration. Unlike a generator, it can carry on after an error or an interrupt."""

    def __init__(self, loader: BatchLoader[T], begin: Function) -> None:
        self._loader = loader
        self.handle = Handle("epoch", begin, loader._handle.pointer, keep=loader._keep)
        loader._epochs.add(self.handle)

    def __iter__(self) -> Self:
        return self

    def __length_hint__(self) -> int:
        remaining = ffi.new("uint64_t *")
        call(lib.ferrocast_epoch_remaining, self.handle.pointer, remaining)
        return int(remaining[0])

    def __next__(self) -> T:
        loader, out = self._loader, ffi.new("ferrocast_batch **")
        try:
            # Python handles signals between the calls.
            while True:
                call(lib.ferrocast_epoch_next, self.handle.pointer, SLICE_MS, out)
                if batch := out[0]:
                    return loader._assemble([convert(batch, index) for index, convert in enumerate(loader._converters)])
                if not self.__length_hint__():
                    raise StopIteration
        finally:
            lib.ferrocast_batch_free(out[0])


class _ChosenEpoch(Generic[T]):
    """An epoch of the host's own batches. One that is refused raises in its turn, and the rest still come."""

    def __init__(self, epoch: _Epoch[T], requests: Iterator[tuple[ArrayLike, ArrayLike | None]], ahead: int) -> None:
        self._epoch: _Epoch[T] | None = epoch
        self._requests, self._ahead, self._submitted = requests, ahead, 0
        # Each with the number of batches that were submitted before it.
        self._refusals: deque[tuple[int, ArgumentError]] = deque()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        epoch = self._epoch
        if epoch is None:
            raise StopIteration
        pending = epoch.__length_hint__()
        given = self._submitted - pending
        for items, draws in islice(self._requests, self._ahead + 1 - pending - len(self._refusals)):
            try:
                _submit(epoch.handle, items, draws)
                self._submitted += 1
            except ArgumentError as error:
                self._refusals.append((self._submitted, error))
        if self._refusals and self._refusals[0][0] <= given:
            raise self._refusals.popleft()[1]
        if given == self._submitted:
            # Its threads go back to the loader.
            epoch.handle.release()
            self._epoch = None
            raise StopIteration
        return next(epoch)


def _submit(epoch: Handle, items: ArrayLike, draws: ArrayLike | None) -> None:
    c_items = _c_vector("items", items, "int64_t", "int64")
    c_draws = ffi.NULL if draws is None else _c_vector("draws", draws, "float", "float32")
    if draws is not None and len(c_draws) != len(c_items):
        raise ArgumentError(f"there are {len(c_draws)} draws for {len(c_items)} items")
    call(lib.ferrocast_epoch_submit, epoch.pointer, c_items, len(c_items), c_draws)


def _c_vector(name: str, values: ArrayLike, c_type: str, dtype: str) -> Any:
    import numpy as np

    array = np.asarray(values)
    whole = dtype == "int64"
    if array.ndim != 1 or (array.size and array.dtype.kind not in ("iu" if whole else "biuf")):
        wanted = "whole numbers" if whole else "numbers"
        raise ArgumentError(f"`{name}` must be a flat list of {wanted}, not {array.dtype} of shape {array.shape}")
    return ffi.from_buffer(f"{c_type}[]", np.require(array, dtype, ["C", "A"]))
