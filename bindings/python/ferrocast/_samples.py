"""Batches of plain samples, from arrays, .npy files and HDF5."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ._batches import BatchLoader, c_arrays
from ._dlpack import Output, converter
from ._errors import DataError
from ._library import Handle, Path, c_count, lib
from ._loader_options import LoaderOptions

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


class SampleLoader(BatchLoader[dict[str, Any]]):
    """Batches of samples, each a dict of arrays. Sample `i` is row `i` of every field, in the field's own dtype.

    >>> for batch in fc.SampleLoader("train.h5", ["x", "y"], batch_size=256, output="torch"):
    ...     loss = criterion(model(batch["x"]), batch["y"])

    Parameters
    ----------
    data
        An HDF5 or .npy file, or a dict of fields. A field is an array, which is not copied if it is contiguous, the
        path of a .npy file, a pair of an HDF5 file's path and a dataset's, or a dataset that h5py has open.
    datasets
        Which datasets or groups to take from an HDF5 file. By default every dataset in its root.
    output
        The library whose arrays the batches hold.
    weights
        For `sampler="weighted"`, one for each sample.
    cache_mb
        The most megabytes to hold of rows that were decoded from files. By default 512.
    **options
        The `loader` options of docs/options.md.

    Notes
    -----
    An HDF5 enumeration gives its integers, and no attribute is applied. Unless JAX's 64-bit mode is on, `output="jax"`
    leaves 64-bit integers as NumPy arrays, and narrows float64 to float32. A saved position knows the data by up to
    16 of its rows.

    Beside the cache, each thread holds two copies of one chunk, and the index takes 32 bytes for each chunk. A file of
    four times the cache's size has each chunk decoded about eight times in an epoch. Uncompressed rows of over 64 bytes
    that lie in one piece are left to the operating system's cache. Chunks of one row share no work between samples, so
    a first epoch over large ones is bound by decoding, as it is with h5py.
    """

    def __init__(
        self,
        data: Path | Mapping[str, ArrayLike | Path | tuple[Path, str]],
        datasets: str | Iterable[str] | None = None,
        *,
        output: Output = "numpy",
        weights: ArrayLike | None = None,
        cache_mb: int | None = None,
        **options: Unpack[LoaderOptions],
    ) -> None:
        import numpy as np

        arrays, files, order = {}, [], []
        if isinstance(data, str | os.PathLike):
            names = [datasets] if datasets is None or isinstance(datasets, str) else datasets
            files = [{"path": os.fsdecode(data), "dataset": name} for name in names]
        elif not isinstance(data, Mapping):
            raise TypeError(f"expected a file's path or a dict such as {{'x': array}}, not {type(data).__name__}")
        elif datasets is not None:
            raise TypeError("`datasets` goes with the path of an HDF5 file; a dict names its fields itself")
        else:
            for name, field in data.items():
                if not isinstance(name, str):
                    raise TypeError(f"the name of a field must be text, not {name!r}")
                if place := _place(field):
                    files.append({"name": name, **place})
                elif isinstance(field, np.ma.MaskedArray) and np.ma.is_masked(field):
                    raise DataError(f"`{name}` has masked values; give its filled(), and its mask as another field")
                else:
                    arrays[name] = np.asarray(field)
                order.append(name)
        views, keep = c_arrays(arrays)
        settings = {"files": files, "cache_mb": cache_mb and c_count("cache_mb", cache_mb)}
        source = Handle("source", lib.ferrocast_source_from_samples, views, len(views), json.dumps(settings).encode())
        super().__init__(source, options, output=output, weights=weights, keep=keep)
        if output == "jax" and not sys.modules["jax"].config.jax_enable_x64:
            # JAX would cut these to 32 bits, which garbles times and keys.
            for index, described in enumerate(self._description["fields"]):
                if described["dtype"] in ("int64", "uint64"):
                    self._converters[index] = converter("numpy")
        # The library puts arrays before files.
        indices = {name: index for index, name in enumerate(self._names)}
        self._indices = {name: indices[name] for name in order} or indices

    def _assemble(self, arrays: list[Any]) -> dict[str, Any]:
        return {name: arrays[index] for name, index in self._indices.items()}


def _place(field: Any) -> dict[str, str] | None:
    """Say where a field is, if it is in a file."""
    if isinstance(field, str | os.PathLike):
        return {"path": os.fsdecode(field)}
    if isinstance(field, tuple) and len(field) == 2 and isinstance(field[0], str | os.PathLike):
        return {"path": os.fsdecode(field[0]), "dataset": field[1]}
    h5py = sys.modules.get("h5py")
    if h5py and isinstance(field, h5py.Dataset) and field.name and _is_at_its_path(field.file):
        field.file.flush()
        return {"path": field.file.filename, "dataset": field.name}
    return None


def _is_at_its_path(file: Any) -> bool:
    """Tell whether h5py's file can be opened again by name. It may be in memory, or have been moved or replaced."""
    try:
        return file.driver == "sec2" and os.path.samestat(os.fstat(file.id.get_vfd_handle()), os.stat(file.filename))
    except OSError:
        return False
