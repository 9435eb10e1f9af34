"""An exception class for each kind of error, and the warning."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable
from typing import ClassVar


class FerrocastError(Exception):
    """The base of every error here. `code` is the C ABI's number for its kind."""

    code: ClassVar[int]


class ArgumentError(FerrocastError, ValueError):
    """A call was made wrongly, or on something that is closed."""

    code = 1


class NotFittedError(ArgumentError, AttributeError):
    """The forecaster needs a fit first."""


class ConfigError(FerrocastError, ValueError):
    """An option is unknown, or has a value that cannot be used."""

    code = 2


class DataError(FerrocastError, ValueError):
    """The data cannot be read as a table, or cannot be modelled."""

    code = 3


class NotFoundError(FerrocastError, FileNotFoundError):
    """A file or folder does not exist."""

    code = 4


class IoError(FerrocastError, OSError):
    """The operating system refused a read or a write."""

    code = 5


class FormatError(FerrocastError, ValueError):
    """A model file, checkpoint or profile is damaged, foreign or from a newer release."""

    code = 6


class DivergedError(FerrocastError, ArithmeticError):
    """Training made the loss explode. The last good weights are kept."""

    code = 7


class CancelledError(FerrocastError):
    """The work was cancelled. A trainer can carry on."""

    code = 8


class BusyError(FerrocastError, RuntimeError):
    """Another thread is using a trainer or predictor."""

    code = 9


class LimitError(FerrocastError):
    """The input is past a stated limit, or memory ran out."""

    code = 10


class DeviceError(FerrocastError, RuntimeError):
    """The requested device or instruction set is not available."""

    code = 11


class InternalError(FerrocastError, RuntimeError):
    """A bug in ferrocast."""

    code = 12


class GroupError(FerrocastError, RuntimeError):
    """The all-reduce of a group failed, or another rank did."""

    code = 13


BY_CODE = {kind.code: kind for kind in FerrocastError.__subclasses__()}


class FerrocastWarning(UserWarning):
    """Something that did not stop the work. `code` is a stable name for programs, such as `missing_values`."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.code = code


def warn(found: Iterable[FerrocastWarning], told: Iterable[FerrocastWarning] = ()) -> None:
    """Issue the warnings that the user has not been `told`, against the line that called this package."""
    known = {warning.message for warning in told}
    for warning in found:
        if warning.message not in known:
            level, frame = 1, sys._getframe()
            while frame.f_back and frame.f_globals.get("__name__", "").startswith("ferrocast."):
                level, frame = level + 1, frame.f_back
            warnings.warn(warning, stacklevel=level)
