"""A fit in progress."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from ._config import changed, decode, encode, merge
from ._corpus import Corpus
from ._dataset import STYLE, Dataset, opened
from ._errors import ArgumentError, CancelledError, ConfigError, FerrocastError, FerrocastWarning, warn
from ._frames import Data, Style, read
from ._group import Group, Member
from ._library import Handle, Path, c_count, c_path, call, ffi, get_object, get_text, get_warnings, lib
from ._model import Model, Training
from ._options import SECTIONS
from ._progress import SLICE_MS, Callback, Progress, drive, get_progress, listed
from ._report import Report
from ._table import Table

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._forecaster import Forecaster

F = TypeVar("F", bound="Forecaster")


class Prepared(NamedTuple):
    """A dataset, with the table that it came from and the settings that made it. A corpus has no one table."""

    table: Table | Dataset | None
    dataset: Handle
    style: Style
    config: bytes


def prepare(data: Data | Dataset | Corpus, config: bytes, start: Model | None = None) -> Prepared:
    """Read data and sort it into a dataset. `start` is the model that the settings derive from."""
    if isinstance(data, Corpus):
        return _prepare_corpus(data, config, start)
    if stored := opened(data):
        return Prepared(stored, stored._handle, STYLE, config)
    source = read(data, config)
    if start:
        config = get_text(lib.ferrocast_model_config_for, start.pointer, source.table.pointer, config).encode()
        dataset = Handle("dataset", lib.ferrocast_model_dataset, start.pointer, source.table.pointer, config)
    else:
        dataset = Handle("dataset", lib.ferrocast_dataset_new, source.table.pointer, config)
    roles = get_object(lib.ferrocast_dataset_describe, dataset.pointer)["roles"]
    return Prepared(source.table, dataset, source.style(roles["series"], roles["time"]), config)


def _prepare_corpus(corpus: Corpus, config: bytes, start: Model | None) -> Prepared:
    parts, weights = [], corpus._weights
    if weights is not None and len(weights) != len(corpus._tables):
        raise ArgumentError(f"the corpus has {len(corpus._tables)} tables but {len(weights)} weights")
    for number, (table, options) in enumerate(corpus._tables, 1):
        try:
            refuse_options(table, options)
            parts.append(prepare(table, merge(config, encode(options)), start)._replace(table=None))
        except FerrocastError as error:
            error.args = (f"table {number} of the corpus: {error}", *error.args[1:])
            raise
    pointers = [part.dataset.pointer for part in parts]
    dataset = Handle("dataset", lib.ferrocast_dataset_corpus, pointers, weights or ffi.NULL, len(parts))
    return Prepared(None, dataset, parts[0].style.untyped(), config)


def refuse_options(data: Data | Dataset, options: Mapping[str, Any]) -> None:
    """Refuse options for reading a table that come with a dataset, where no fit is there to compare them."""
    if options and opened(data):
        raise ConfigError(f"a dataset keeps the options that it was prepared with; leave out {', '.join(options)}")


def continued(start: Model, options: Mapping[str, Any]) -> bytes:
    """Lay a forecaster's options over a model's settings."""
    # The model knows its columns by name. The defaults might choose others in newer data.
    given = changed(options)
    changes = {name: value for name, value in options.items() if SECTIONS[name] != "data" or name in given}
    return merge(start.config, encode(changes))


class Trainer(Generic[F]):
    """A fit that you advance yourself. `Forecaster.start` makes one.

    Where it pauses changes nothing about the result. It serves one thread at a time, except for `cancel`.
    """

    def __init__(
        self,
        forecaster: F,
        data: Data | Dataset | Corpus,
        *,
        validation: Data | None = None,
        warm_start: bool = False,
        resume: bool | Path = False,
        group: Group | None = None,
    ) -> None:
        self._forecaster, self._options = forecaster, forecaster.get_params()
        config, start = forecaster._config(), forecaster._fitted()[0] if warm_start else None
        config = continued(start, self._options) if start else config
        if validation is not None and decode(config).get("validation", "auto") == "auto":
            config = merge(config, encode({"validation": 0}))
        self._table, dataset, self._style, config = prepare(data, config, start)
        self._member = None if group is None else Member(group)
        dataset = self._member.join(dataset) if self._member else dataset

        if resume:
            path = decode(config)["checkpoint"] if resume is True else resume
            if path is None:
                raise ArgumentError("resume=True needs the `checkpoint` option; or give `resume` a checkpoint's path")
            self._handle = Handle("trainer", lib.ferrocast_trainer_resume, dataset.pointer, config, c_path(path))
        elif start:
            self._handle = Handle("trainer", lib.ferrocast_trainer_warm, dataset.pointer, config, start.pointer)
        else:
            self._handle = Handle("trainer", lib.ferrocast_trainer_new, dataset.pointer, config)
        if validation is not None:
            call(lib.ferrocast_trainer_set_validation, self._handle.pointer, read(validation, config).table.pointer)
        self._token = Handle("cancel_token", lib.ferrocast_cancel_token_new)
        call(lib.ferrocast_trainer_set_cancel_token, self._handle.pointer, self._token.pointer)
        self._has_failed = False
        self._told: list[FerrocastWarning] = []
        self._warn()

    @property
    def progress(self) -> Progress:
        """Where the fit stands."""
        return get_progress(lib.ferrocast_trainer_progress, self._handle.pointer)

    @property
    def report(self) -> Report:
        """The history, range test, status, warnings and profile so far."""
        return Report(self._handle.pointer, self._style)

    def advance(self, steps: int | None = None, *, seconds: float | None = None) -> Progress:
        """Train for at most so many gradient steps and about so many seconds. With neither, train to the end."""
        progress = self.progress
        goal = None if steps is None else progress.step + c_count("steps", steps)
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        # Ranks would disagree about their clocks, so the library alone ends a group's time.
        is_one_slice = self._member is not None and deadline != math.inf
        while progress.step != goal:
            left = max(1.0, min(2**62 if is_one_slice else SLICE_MS, 1000 * (deadline - time.monotonic())))
            progress = self._advance(0 if goal is None else goal - progress.step, int(left))
            if progress.done or is_one_slice or time.monotonic() >= deadline:
                break
        self._warn()
        return progress

    def fit(self, *, callbacks: Callback | Iterable[Callback] = (), progress: bool | None = None) -> F:
        """Train to the end, as `Forecaster.fit` does, and return the forecaster that started this fit."""
        functions, start = listed(callbacks), self.progress
        epoch = -(-start.total_steps // start.total_epochs) if start.total_epochs else 0
        self._forecaster.trainer = self
        try:
            end = drive(self._advance, functions, progress, start.step, epoch)
        except BaseException:
            if not self._has_failed:
                self._stop_group()
            with suppress(FerrocastError):
                if self.progress.step:
                    self._hand_to(self._forecaster)
            raise
        self._hand_to(self._forecaster)
        if end.done:
            self._forecaster.trainer = None
        else:
            self._stop_group()
        self._warn()
        return self._forecaster

    def model(self) -> F:
        """Make a new forecaster with the weights as they stand: the best so far under early stopping."""
        forecaster = type(self._forecaster)(**self._options)
        self._hand_to(forecaster)
        return forecaster

    def cancel(self) -> None:
        """From any thread, make the running or next `advance` or `fit` raise `CancelledError`, once."""
        call(lib.ferrocast_cancel_token_cancel, self._token.pointer)

    def save_checkpoint(self, path: Path) -> None:
        """Write all that `resume` needs. A failure leaves an older file whole."""
        call(lib.ferrocast_trainer_save_checkpoint, self._handle.pointer, c_path(path))

    def close(self) -> None:
        """Free the trainer's memory now. Any later call raises `ArgumentError`."""
        self._handle.close()
        self._token.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._handle.release()
        self._token.release()

    def _advance(self, steps: int, milliseconds: int = SLICE_MS) -> Progress:
        self._has_failed = False
        try:
            return get_progress(lib.ferrocast_trainer_advance, self._handle.pointer, steps, milliseconds)
        except FerrocastError as error:
            self._has_failed = True
            if isinstance(error, CancelledError):
                call(lib.ferrocast_cancel_token_reset, self._token.pointer)
            raise

    def _stop_group(self) -> None:
        """Tell the other ranks of a stop that the library knows nothing of, since they would go on waiting."""
        if self._member:
            with suppress(FerrocastError):
                self.cancel()
                self._advance(1)

    def _hand_to(self, forecaster: Forecaster) -> None:
        model = Model(lib.ferrocast_trainer_model, self._handle.pointer)
        forecaster._state = model, Training(self._table, self._style, self.report)

    def _warn(self) -> None:
        told, self._told = self._told, get_warnings(lib.ferrocast_trainer_warnings, self._handle.pointer)
        warn(self._told, told)
