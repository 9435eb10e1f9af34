"""The arguments that name parts of PyTorch and Lightning, as ferrocast's options. Neither is imported."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping
from typing import Any

from .._config import Settings
from .._errors import ConfigError
from .._options import SECTIONS
from ._process import tell

_LOSS_NAMES = {
    **dict.fromkeys(("smoothl1", "smoothl1loss", "huber"), "huber"),
    **dict.fromkeys(("mae", "maeloss", "l1", "l1loss"), "mae"),
    **dict.fromkeys(("mse", "mseloss", "l2", "l2loss"), "mse"),
}
# A class comes with PyTorch's defaults, and a name with NeuralProphet's.
_LOSS_CLASSES: dict[str, Settings] = {
    "SmoothL1Loss": {"loss": "huber", "huber_delta": 1.0},
    "HuberLoss": {"loss": "huber", "huber_delta": 1.0},
    "L1Loss": {"loss": "mae"},
    "MSELoss": {"loss": "mse"},
}
_DECAY_OF_NAMES = {"adamw": 1e-3, "sgd": 1e-4}
_DECAY_OF_CLASSES = {"AdamW": 1e-2, "Adam": 0.0, "SGD": 0.0}

_METRICS = ("MAE", "MSE", "RMSE")
_TORCHMETRICS = {"MeanAbsoluteError": "MAE", "MeanSquaredError": "MSE"}

_RENAMED = {
    "max_epochs": "epochs",
    "max_steps": "steps",
    "max_time": "max_seconds",
    "gradient_clip_val": "clip_norm",
    "accumulate_grad_batches": "accumulate",
}
_INSTEAD = {
    "callbacks": "use fit's early_stopping and progress, or the `patience`, `checkpoint` and `log` options here",
    "logger": "use the `log` and `tensorboard` options here",
    "default_root_dir": "nothing is written unless the `checkpoint`, `log` or `tensorboard` option names a path",
    "enable_checkpointing": "use the `checkpoint` option here",
    "enable_progress_bar": "use fit's progress",
    "profiler": "every fit is profiled: see model.forecaster.report.profile",
    "deterministic": "a fit always is, given set_random_seed",
    "accelerator": "use the `device` option here",
    "devices": "use the `device` and `threads` options here",
    "precision": "the `precision` option is f32 or bf16",
}


def _torch_name(thing: object) -> str:
    return thing.__name__ if isinstance(thing, type) and thing.__module__.startswith("torch.") else ""


def loss(loss_func: object) -> Settings:
    if isinstance(loss_func, str) and loss_func.lower() in _LOSS_NAMES:
        return {"loss": _LOSS_NAMES[loss_func.lower()]}
    if options := _LOSS_CLASSES.get(_torch_name(loss_func)):
        return options
    raise ConfigError(
        f"loss_func is {loss_func!r}, which ferrocast cannot run; use 'SmoothL1Loss', 'MAE' or 'MSE', or one of "
        f"torch.nn's classes {', '.join(_LOSS_CLASSES)}"
    )


def optimizer(given: object) -> Settings:
    name, decays = (
        (given.lower(), _DECAY_OF_NAMES) if isinstance(given, str) else (_torch_name(given), _DECAY_OF_CLASSES)
    )
    if name not in decays:
        raise ConfigError(
            f"optimizer is {given!r}, which ferrocast does not have; use 'AdamW' or 'SGD', or one of torch.optim's "
            f"classes {', '.join(_DECAY_OF_CLASSES)}"
        )
    return {"optimizer": name.lower(), "weight_decay": decays[name]}


def device(accelerator: str | None) -> Settings:
    if accelerator in ("auto", "cpu"):
        return {"device": accelerator}
    if accelerator is not None:
        tell("lightning", f"accelerator {accelerator!r} is Lightning's; ferrocast's `device` option is left at auto")
    return {}


def trainer(config: Mapping[str, Any]) -> Settings:
    """Translate the keys of Lightning's Trainer that have an equivalent, and pass on ferrocast's own options."""
    options = {}
    for key, value in config.items():
        if key in _RENAMED:
            if value not in (None, -1):
                options[_RENAMED[key]] = _seconds(value) if key == "max_time" else value
        elif SECTIONS.get(key) in ("train", "run") and key not in _INSTEAD:
            options[key] = value
        else:
            instead = _INSTEAD.get(key, "it takes ferrocast's `train` and `run` options instead")
            tell("lightning", f"trainer_config[{key!r}] is for Lightning and has no effect; {instead}")
    return options


def _seconds(span: str | dt.timedelta | Mapping[str, float]) -> float:
    if isinstance(span, str):
        span = dict(zip(("days", "hours", "minutes", "seconds"), map(float, span.split(":")), strict=True))
    return (span if isinstance(span, dt.timedelta) else dt.timedelta(**span)).total_seconds()


def metrics(wanted: object) -> dict[str, str]:
    """Give the measure of each column that is asked for, in the order of the columns."""
    if not wanted:
        return {}
    if isinstance(wanted, Mapping):
        measures = {column: _TORCHMETRICS.get(name) for column, name in wanted.items()}
    else:
        names = ["MAE", "RMSE"] if wanted is True else wanted if isinstance(wanted, list | tuple) else [wanted]
        measures = {name: str(name).upper() for name in names}
    if any(measure not in _METRICS for measure in measures.values()):
        raise ConfigError(
            f"the metrics are {wanted!r}; ferrocast has {', '.join(_METRICS)}, and of torchmetrics' names "
            f"{' and '.join(_TORCHMETRICS)}. Compute others from predict's frame"
        )
    return {column: str(measures[column]) for column in sorted(measures)}
