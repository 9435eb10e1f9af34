"""A fit in progress."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Generic, TypeVar

from ._config import changed, decode, encode, merge
from ._errors import ArgumentError, CancelledError, FerrocastError, FerrocastWarning, warn
from ._frames import Data, Source, Style, read
from ._library import Handle, Path, c_count, c_path, call, get_object, get_warnings, lib
from ._model import Model, Training
from ._options import SECTIONS
from ._progress import SLICE_MS, Callback, Progress, drive, get_progress, listed
from ._report import Report

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._forecaster import Forecaster

F = TypeVar("F", bound="Forecaster")


def prepare(data: Data, config: bytes) -> tuple[Source, Handle, Style]:
    """Read data and sort it into a dataset."""
    source = read(data, config)
    dataset = Handle("dataset", lib.ferrocast_dataset_new, source.table.pointer, config)
    roles = get_object(lib.ferrocast_dataset_describe, dataset.pointer)["roles"]
    return source, dataset, source.style(roles["series"], roles["time"])


class Trainer(Generic[F]):
    """A fit that you advance yourself. `Forecaster.start` makes one.

    Where it pauses changes nothing about the result. It serves one thread at a time, except for `cancel`.
    """

    def __init__(
        self,
        forecaster: F,
        data: Data,
        *,
        validation: Data | None = None,
        warm_start: bool = False,
        resume: bool | Path = False,
    ) -> None:
        self._forecaster, self._options = forecaster, forecaster.get_params()
        config, start = forecaster._config(), forecaster._fitted()[0] if warm_start else None
        if start:
            # The model knows its columns by name. The defaults might choose others in newer data.
            given = changed(self._options)
            changes = {name: v for name, v in self._options.items() if SECTIONS[name] != "data" or name in given}
            config = merge(start.config, encode(changes))
        source, dataset, self._style = prepare(data, config)
        self._table = source.table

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

    def advance(self, steps: int | None = None, seconds: float | None = None) -> Progress:
        """Train for at most so many gradient steps and about so many seconds. With neither, train to the end."""
        progress = self.progress
        goal = None if steps is None else progress.step + c_count("steps", steps)
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        while progress.step != goal:
            left = max(1.0, min(SLICE_MS, 1000 * (deadline - time.monotonic())))
            progress = self._advance(0 if goal is None else goal - progress.step, int(left))
            if progress.done or time.monotonic() >= deadline:
                break
        self._warn()
        return progress

    def fit(self, *, callbacks: Callback | Iterable[Callback] = (), progress: bool | None = None) -> F:
        """Train to the end, as `Forecaster.fit` does, and return the forecaster that started this fit."""
        functions, start = listed(callbacks), self.progress
        epoch = -(-start.total_steps // max(start.total_epochs, 1))
        self._forecaster.trainer = self
        try:
            end = drive(self._advance, functions, progress, start.step, epoch)
        except BaseException:
            with suppress(FerrocastError):
                if self.progress.step:
                    self._hand_to(self._forecaster)
            raise
        self._hand_to(self._forecaster)
        if end.done:
            self._forecaster.trainer = None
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
        try:
            return get_progress(lib.ferrocast_trainer_advance, self._handle.pointer, steps, milliseconds)
        except CancelledError:
            call(lib.ferrocast_cancel_token_reset, self._token.pointer)
            raise

    def _hand_to(self, forecaster: Forecaster) -> None:
        model = Model(lib.ferrocast_trainer_model, self._handle.pointer)
        forecaster._state = model, Training(self._table, self._style, self.report)

    def _warn(self) -> None:
        told, self._told = self._told, get_warnings(lib.ferrocast_trainer_warnings, self._handle.pointer)
        warn(self._told, told)
