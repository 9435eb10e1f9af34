"""The loop that advances a trainer or a backtest, and what it tells the user."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any, Literal

from ._bar import Bar
from ._library import Function, call, ffi, lib

# Python runs its signal handlers between calls, so this bounds the wait for Ctrl-C.
SLICE_MS = 50

_PHASES: dict[int, Literal["range_test", "training", "done"]] = {
    lib.FERROCAST_PHASE_RANGE_TEST: "range_test",
    lib.FERROCAST_PHASE_TRAINING: "training",
    lib.FERROCAST_PHASE_DONE: "done",
}


@dataclass(frozen=True)
class Progress:
    """Where a fit stands. Steps leave out the range test's, and a figure that is not known yet is NaN."""

    phase: Literal["range_test", "training", "done"]
    step: int
    total_steps: int
    epoch: int
    total_epochs: int
    loss: float
    validation_loss: float
    learning_rate: float
    seconds: float

    @property
    def done(self) -> bool:
        """Whether nothing is left to do."""
        return self.phase == "done"


Callback = Callable[[Progress], object]

_FIGURES = [field.name for field in fields(Progress)[1:]]


def get_progress(function: Function, *arguments: Any) -> Progress:
    """Call a function whose last argument receives the progress."""
    out = ffi.new("ferrocast_progress *", {"size": ffi.sizeof("ferrocast_progress")})
    call(function, *arguments, out)
    return Progress(_PHASES[out.phase], *(getattr(out, name) for name in _FIGURES))


def listed(callbacks: Callback | Iterable[Callback]) -> list[Callback]:
    """Check callbacks before any work is done."""
    functions = [callbacks] if callable(callbacks) else list(callbacks)
    for function in functions:
        if not callable(function):
            raise TypeError(f"a callback must be callable, not {type(function).__name__}")
    return functions


def drive(
    advance: Callable[[int], Progress], callbacks: list[Callback], show: bool | None, step: int = 0, every: int = 0
) -> Progress:
    """Advance from `step` until the work is done or a callback stops it.

    The callbacks are called at multiples of `every` steps, or with 0 after each slice of time, and at the end.
    """
    bar = Bar(show)
    try:
        while True:
            progress = advance(every - step % every if callbacks and every else 0)
            bar.update(progress)
            is_due = progress.done or not every or (progress.step > step and progress.step % every == 0)
            step = progress.step
            answers = [callback(progress) for callback in callbacks] if is_due else []
            if progress.done or any(map(_is_true, answers)):
                return progress
    finally:
        bar.close()


def _is_true(answer: object) -> bool:
    # Not truthiness: `lambda progress: file.write(...)` returns a count, and does not mean to stop.
    return answer is True or (getattr(answer, "dtype", None) == "bool" and bool(answer))
