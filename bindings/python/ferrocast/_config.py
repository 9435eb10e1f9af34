"""Keyword arguments, to and from the library's JSON configuration."""

from __future__ import annotations

import datetime as dt
import json
import os
from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import fields
from typing import Any

from ._errors import ConfigError
from ._library import get_text, lib
from ._options import SECTIONS, Options

Settings = dict[str, Any]

DEFAULTS: Settings = {field.name: field.default for kind in Options.__subclasses__() for field in fields(kind)}


def check_names(names: Iterable[str], known: Collection[str] = SECTIONS) -> None:
    """Refuse a keyword that is no option."""
    for name in names:
        if name not in known:
            from difflib import get_close_matches

            nearest = get_close_matches(name, known, n=1)
            advice = f"did you mean `{nearest[0]}`?" if nearest else f"the options are {', '.join(known)}"
            raise ConfigError(f"unknown option `{name}`; {advice}")


def changed(options: Mapping[str, Any]) -> Settings:
    """Pick the options that are not at their defaults."""
    return {name: value for name, value in options.items() if _plain(name, value) != _plain(name, DEFAULTS[name])}


def encode(options: Mapping[str, Any], kind: str | None = None) -> bytes:
    """Sort options into their sections, as JSON."""
    check_names(options)
    sections: dict[str, Settings] = {"model": {"kind": kind}} if kind else {}
    for name, value in options.items():
        sections.setdefault(SECTIONS[name], {})[name] = _plain(name, value)
    return json.dumps(sections).encode()


def encode_flat(options: Mapping[str, Any]) -> bytes:
    """Write options that have no sections as JSON. The library checks their names."""
    return json.dumps({name: _plain(name, value) for name, value in options.items()}).encode()


def merge(config: bytes, changes: bytes) -> bytes:
    """Lay `changes` over `config`."""
    return get_text(lib.ferrocast_config_merge, config, changes).encode()


def decode(config: bytes) -> Settings:
    """Flatten a configuration's sections."""
    return {name: value for section in json.loads(config).values() for name, value in section.items()}


def _plain(name: str, value: Any) -> Any:
    if isinstance(value, float) and value - value != 0:
        raise ConfigError(f"`{name}` is {value}; it must be finite")
    # A frame's columns may be labelled with numbers, which go in as their text.
    if type(value) is int and SECTIONS.get(name) == "data":
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, dt.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {key: _plain(name, item) for key, item in value.items()}
    # NumPy would give the finest times as bare numbers.
    if type(value).__module__ == "numpy" and hasattr(value, "dtype") and value.dtype.kind == "M":
        return value.astype(str).tolist()
    # NumPy's scalars and arrays, and a frame's `columns`.
    if hasattr(value, "tolist"):
        return _plain(name, value.tolist())
    if isinstance(value, Set):
        return sorted(_plain(name, list(value)))
    if isinstance(value, Collection) and not isinstance(value, bytes):
        return [_plain(name, item) for item in value]
    raise TypeError(f"`{name}` takes numbers, text, times, or lists or dicts of them, not {type(value).__name__}")
