"""What a script sets once for all its models: the seed, and whether it is warned."""

from __future__ import annotations

import itertools
import logging
import warnings

import numpy as np

from .._errors import ArgumentError, FerrocastWarning, warn

_seeds = itertools.count()


def set_random_seed(seed: int = 0) -> None:
    """Give the next fit this seed, and each later one the next number. NumPy's global generator is seeded too."""
    global _seeds
    np.random.seed(seed)
    _seeds = itertools.count(int(seed))


def next_seed() -> int:
    return next(_seeds)


def set_log_level(log_level: str | int = "INFO", include_handlers: bool = False) -> None:
    """Hide every `FerrocastWarning` at `ERROR` and above, and show them at lower levels.

    ferrocast logs nothing else, so there are no handlers for `include_handlers` to include.
    """
    level = logging.getLevelName(log_level.upper()) if isinstance(log_level, str) else log_level
    if not isinstance(level, int):
        raise ArgumentError(f"log_level is {log_level!r}; it must be DEBUG, INFO, WARNING, ERROR or CRITICAL")
    warnings.filterwarnings("ignore" if level > logging.WARNING else "default", category=FerrocastWarning)


def tell(code: str, message: str) -> None:
    """Warn, against the script's own line."""
    warn([FerrocastWarning(message, code)])
