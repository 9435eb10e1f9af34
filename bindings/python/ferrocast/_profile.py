"""Where a fit's time went, and where two fits' time differs."""

from __future__ import annotations

import json
from typing import Any

from ._library import Path, ffi, get_object, get_text, lib


class Profile:
    """The time of each action and op, with the work, settings and machine. `print` shows it as tables."""

    def __init__(self, text: str) -> None:
        self._json = text.encode()

    @classmethod
    def load(cls, path: Path) -> Profile:
        """Read a profile that `save` or the command line wrote."""
        with open(path, encoding="utf-8", errors="replace") as file:
            profile = cls(file.read())
        get_text(lib.ferrocast_profile_text, profile._json)
        return profile

    def save(self, path: Path) -> None:
        """Write JSON, which `ferrocast compare` reads and Perfetto opens as a trace."""
        with open(path, "wb") as file:
            file.write(self._json)

    def to_dict(self) -> dict[str, Any]:
        """Give wall_seconds, actions, ops, work, machine, config and traceEvents."""
        return dict(json.loads(self._json))

    def compare(self, later: Profile) -> Comparison:
        """Find where the time of `later` differs from this run's."""
        return Comparison(self, later)

    def __repr__(self) -> str:
        return get_text(lib.ferrocast_profile_text, self._json)


class Comparison:
    """How a later run differs from an earlier one. `print` shows it as tables.

    Attributes
    ----------
    slowdown
        The relative change of wall time: 0.25 if the later run took a quarter longer.
    """

    def __init__(self, before: Profile, after: Profile) -> None:
        if not isinstance(after, Profile):
            raise TypeError(f"expected a Profile, not {type(after).__name__}")
        self._profiles = before._json, after._json
        slowdown = ffi.new("double *")
        self._differences = get_object(lib.ferrocast_profile_compare, *self._profiles, slowdown)
        self.slowdown: float = slowdown[0]

    def to_dict(self) -> dict[str, Any]:
        """Give actions and ops, largest difference first, and the keys that changed in work, settings and machine."""
        return dict(self._differences)

    def __repr__(self) -> str:
        return get_text(lib.ferrocast_profile_compare_text, *self._profiles)
