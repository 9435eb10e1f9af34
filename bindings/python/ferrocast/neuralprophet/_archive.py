"""A saved NeuralProphet: a zip archive of its settings as JSON and its model file. Loading one runs no code."""

from __future__ import annotations

import contextlib
import dataclasses
import io
import json
import os
import uuid
import zipfile
from typing import IO, Any, TypeAlias

from .._errors import FormatError, NotFoundError
from .._kinds import load as load_forecaster
from . import _terms
from ._network import Network
from ._process import tell
from .forecaster import NeuralProphet

File: TypeAlias = "str | os.PathLike[str] | IO[bytes]"

_VERSION = 1
_SETTINGS, _MODEL = "neuralprophet.json", "model.ferrocast"
_RECORD = "$record"
_RECORDS: dict[str, Any] = {name: kind for name, kind in vars(_terms).items() if dataclasses.is_dataclass(kind)}


def save(forecaster: NeuralProphet, path: File) -> None:
    """Write a model to a path or a binary file. A failure leaves an older file at that path whole."""
    state = {name: value for name, value in vars(forecaster).items() if name != "model"}
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w") as archive:
        archive.writestr(_SETTINGS, json.dumps({"version": _VERSION, "state": state}, default=_plain))
        if forecaster.fitted:
            archive.writestr(_MODEL, forecaster.model.forecaster.to_bytes())
    if not isinstance(path, str | os.PathLike):
        path.write(contents.getvalue())
        return
    draft = f"{os.fspath(path)}.{uuid.uuid4().hex}.part"
    try:
        with open(draft, "xb") as file:
            file.write(contents.getvalue())
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(draft)


def load(path: File, map_location: Any = None) -> NeuralProphet:
    """Read what `save` wrote. A file that NeuralProphet itself wrote holds PyTorch objects, and is refused."""
    if map_location is not None and str(map_location) != "cpu":
        tell("lightning", "map_location is PyTorch's; a ferrocast model holds no device, and picks one as it forecasts")
    model = NeuralProphet()
    try:
        with zipfile.ZipFile(path) as archive:
            settings = archive.read(_SETTINGS)
            # A newer release may have records that this one cannot build.
            if (version := json.loads(settings)["version"]) > _VERSION:
                raise FormatError(f"{path} has format version {version}, from a newer ferrocast")
            vars(model).update(json.loads(settings, object_hook=_record)["state"])
            if model.fitted:
                model.model = Network(load_forecaster(archive.read(_MODEL)))
    except FormatError:
        raise
    except FileNotFoundError as cause:
        raise NotFoundError(f"there is no file {path}") from cause
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as cause:
        raise FormatError(
            f"{path} is damaged, or ferrocast.neuralprophet.save did not write it. ferrocast.load reads a plain "
            "model file. NeuralProphet's own files need PyTorch, so fit those models again"
        ) from cause
    return model


def _plain(value: Any) -> Any:
    if type(value) in _RECORDS.values():
        return {_RECORD: type(value).__name__, **vars(value)}
    # What is left is times, paths, and PyTorch's classes, which the constructor has translated already.
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else str(value)


def _record(fields: dict[str, Any]) -> Any:
    return _RECORDS[fields.pop(_RECORD)](**fields) if _RECORD in fields else fields
