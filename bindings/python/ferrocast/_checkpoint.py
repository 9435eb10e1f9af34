"""Lag-Llama's Lightning checkpoints. PyTorch reads them in its weights-only mode, so no code of theirs runs."""

from __future__ import annotations

import os
import pickle
import zipfile
from typing import Any

import torch

from ._config import Settings
from ._errors import FormatError, NotFoundError
from ._library import Path
from ._published import Tensors

_NEEDED = ("context_length", "lags_seq", "n_layer", "n_head", "n_embd_per_head", "scaling")
# The settings hold a distribution and a loss. Pickle spells a constructor's keywords with the last three.
_STOOD_IN_FOR = (
    "gluonts.torch.",
    "sktime.libs.lag_llama.gluon.",
    "builtins.getattr",
    "builtins.object",
    "functools.partial",
)


class _Inert:
    """Stands in for an object whose class is never imported. Whatever is done with it gives the same one."""

    def __new__(cls, *arguments: object) -> _Inert:
        return _INERT

    def __call__(self, *arguments: object) -> _Inert:
        return self

    def __setstate__(self, state: object) -> None:
        pass


_INERT: _Inert = object.__new__(_Inert)


def read(path: Path) -> tuple[Tensors, Settings]:
    """Give the tensors, and the `model_kwargs` that they were made with."""
    name = os.fsdecode(path)
    if not os.path.isfile(name):
        raise NotFoundError(f"{name} is not a file that exists")
    if not zipfile.is_zipfile(name):
        raise FormatError(f"{name} is not a PyTorch checkpoint, or is cut short")
    if not hasattr(torch.serialization, "get_unsafe_globals_in_checkpoint"):
        raise ImportError(f"reading a checkpoint safely needs PyTorch 2.6 or later, not {torch.__version__}")
    try:
        named = torch.serialization.get_unsafe_globals_in_checkpoint(name)
        if foreign := sorted(each for each in named if not each.startswith(_STOOD_IN_FOR)):
            raise FormatError(f"{name} refers to code that no Lag-Llama checkpoint needs: {', '.join(foreign)}")
        stand_ins: list[Any] = [(_Inert, each) for each in named]
        with torch.serialization.safe_globals([*stand_ins, (_INERT, f"{__name__}._INERT")]):
            contents = torch.load(name, map_location="cpu", weights_only=True)
        state = {key: tensor.detach().float().numpy() for key, tensor in contents["state_dict"].items()}
        arguments = contents["hyper_parameters"]["model_kwargs"]
        if not 1 <= arguments["n_layer"] <= len(state):
            raise ValueError(f"it has {len(state)} tensors for {arguments['n_layer']} layers")
        return state, {key: arguments[key] for key in _NEEDED} | arguments
    except FormatError:
        raise
    except KeyError as cause:
        raise FormatError(f"{name} is not a Lag-Llama checkpoint: it has no {cause}") from cause
    except (pickle.UnpicklingError, AttributeError, IndexError, RuntimeError, TypeError, ValueError) as cause:
        raise FormatError(f"{name} is not a Lag-Llama checkpoint: {cause}") from cause


def write(path: Path, state: Tensors, arguments: Settings, horizon: int) -> None:
    """Write tensors and plain values alone."""
    settings = {"model_kwargs": arguments, "context_length": arguments["context_length"], "prediction_length": horizon}
    contents = {
        "state_dict": {name: torch.from_numpy(values) for name, values in state.items()},
        "hyper_parameters": settings,
        # Lightning reads no checkpoint without it.
        "pytorch-lightning_version": "2.0.0",
    }
    torch.save(contents, os.fsdecode(path))
