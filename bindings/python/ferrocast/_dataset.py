"""Datasets on disk: opening one, and preparing one."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator, Sequence, Set, ValuesView
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._bar import Bar
from ._config import check_names, encode, merge
from ._errors import FerrocastWarning, warn
from ._frames import Data, Frame, Style, read
from ._library import Function, Handle, Path, c_path, call, ffi, get_object, get_warnings, lib
from ._loader_options import DataOptions
from ._progress import SLICE_MS
from ._table import Table

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Tables come back as they do from a file.
STYLE = Style("", {}, {})


class Dataset:
    """Opens a dataset that `prepare` wrote. Its rows stay on disk, and processes share their pages.

    `fit`, `backtest`, `predict`, `Loader` and `Corpus` take one, or its folder, in place of a table. It goes on showing
    the rows that it had when it was opened. It pickles as its path, so a copy shows those of its first use.

    Attributes
    ----------
    path
        Its folder, as an absolute path.
    """

    def __init__(self, path: Path) -> None:
        self.path: str = os.path.abspath(path)
        self._handle = self._open()

    @property
    def status(self) -> Frame:
        """A row for each series: its keys, its rows, its missing values, and whether it is usable."""
        return STYLE.frame(Table(lib.ferrocast_dataset_status, self._handle.pointer))

    @property
    def warnings(self) -> list[FerrocastWarning]:
        """What preparing it noticed and went on from."""
        return get_warnings(lib.ferrocast_dataset_warnings, self._handle.pointer)

    def describe(self) -> dict[str, Any]:
        """Say how the data was understood: roles, frequency, rows, series, gaps and warnings."""
        return get_object(lib.ferrocast_dataset_describe, self._handle.pointer)

    def __repr__(self) -> str:
        return f"Dataset({self.path!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {"path": self.path}

    # A forecaster that was fitted on it must unpickle on a machine that lacks the folder.
    @cached_property
    def _handle(self) -> Handle:
        return self._open()

    def _open(self) -> Handle:
        return Handle("dataset", lib.ferrocast_dataset_open, c_path(self.path))


def opened(data: object) -> Dataset | None:
    """Give the dataset that `data` is or names, if it is no table."""
    if isinstance(data, str | os.PathLike) and os.path.isdir(data):
        return Dataset(data)
    return data if isinstance(data, Dataset) else None


def prepare(
    data: Data | Iterable[Data],
    path: Path,
    *,
    append: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    **options: Unpack[DataOptions],
) -> Dataset:
    """Sort any number of rows into a dataset on disk, and open it.

    After an error or Ctrl-C, the dataset that the folder held before is unchanged.

    Parameters
    ----------
    data
        A table, a file, a folder of files, or a list or generator of those, which are taken one at a time. Their rows
        may come in any order.
    path
        The dataset's folder.
    append
        Add the rows to the dataset that is there, with its own options, in place of replacing it.
    threads
        By default one for each core.
    progress
        Whether to show a progress bar. By default it appears in terminals and notebooks.
    **options
        The `data` options of docs/options.md.
    """
    check_names(options, DataOptions.__annotations__)
    config = naming = merge(b"", encode({**options, "threads": "auto" if threads is None else threads}))
    if append:
        # For arrays and indexes that have no names of their own.
        roles = Dataset(path).describe()["roles"]
        naming = merge(config, encode({role: roles[role] for role in ("time", "target", "series")}))
    is_several = isinstance(data, Iterator | Sequence | Set | ValuesView) and not isinstance(data, str | bytes)
    sources: Any = data if is_several else [data]
    with _Preparer(
        lib.ferrocast_preparer_append if append else lib.ferrocast_preparer_new, path, config, progress
    ) as it:
        for source in sources:
            if isinstance(source, str | os.PathLike):
                it.run(call, lib.ferrocast_preparer_add_path, it.pointer, c_path(source))
            else:
                it.run(call, lib.ferrocast_preparer_add_table, it.pointer, read(source, naming).table.pointer)
        handle = it.run(Handle, "dataset", lib.ferrocast_preparer_finish, it.pointer)
    dataset = Dataset.__new__(Dataset)
    dataset.path, dataset._handle = os.path.abspath(path), handle
    warn(dataset.warnings)
    return dataset


class _Preparer:
    """Its calls run on a thread of their own, which leaves the caller's free to draw the bar and to hear Ctrl-C."""

    def __init__(self, begin: Function, path: Path, config: bytes, show: bool | None) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._token = Handle("cancel_token", lib.ferrocast_cancel_token_new).pointer
        self.pointer = Handle("preparer", begin, c_path(path), config).pointer
        call(lib.ferrocast_preparer_set_cancel_token, self.pointer, self._token)
        self._worker, self._bar = ThreadPoolExecutor(1), Bar(show)
        # Ctrl-C may strike while the executor starts its thread, which it then never waits for.
        self._in_use, self._is_freed = threading.Lock(), False

    def _work(self, function: Function, *arguments: Any) -> Any:
        with self._in_use:
            return None if self._is_freed else function(*arguments)

    def run(self, function: Function, *arguments: Any) -> Any:
        from concurrent.futures import wait

        work, is_running = self._worker.submit(self._work, function, *arguments), True
        while is_running:
            is_running = bool(wait([work], SLICE_MS / 1000).not_done)
            stands = get_object(lib.ferrocast_preparer_progress, self.pointer)
            count = f" {stands['done']:,} rows" if stands["stage"] == "reading" else ""
            self._bar.show(stands["done"] / stands["total"] if stands["total"] else 0, stands["stage"] + count)
        return work.result()

    def __enter__(self) -> _Preparer:
        return self

    def __exit__(self, *exception: object) -> None:
        call(lib.ferrocast_cancel_token_cancel, self._token)
        self._worker.shutdown()
        # A traceback would keep the handle alive, and with it the folder's lock.
        with self._in_use:
            self._is_freed = True
            ffi.release(self.pointer)
        self._bar.close()
