"""Fits of 100 steps by PyTorch's own optimisers, schedulers and losses, in f64.

Run as a script, it records a few steps of each in tests/data/pytorch.json, which tests/optimisers.rs holds us to.
Every step sees all the windows, so their order does not matter and a step is an epoch.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional
from torch.optim import lr_scheduler

RECORD = Path(__file__).resolve().parent.parent / "data" / "pytorch.json"
RECORDED_STEPS = [1, 2, 10, 30, 60, 100]

# With 61 rows the 95th percentile is one of the values, however it is defined.
SERIES = [20 + 2 * (time % 7) + (time * time * 5 % 11) + time / 8 for time in range(61)]
LAGS, HORIZON, WINDOWS, STEPS = 4, 2, 56, 100
MODEL = {"lags": LAGS, "horizon": HORIZON, "growth": "off"}
TRAIN = {
    "solver": "gradient",
    "steps": STEPS,
    "batch_size": WINDOWS,
    "optimizer": "adamw",
    "learning_rate": 0.02,
    "schedule": "constant",
    "weight_decay": 0.1,
    "loss": "huber",
    "huber_delta": 0.3,
    "recent_weight": 1,
}
SCHEDULES: dict[str, dict[str, Any]] = {
    "constant": {},
    "one_cycle": {},
    "cosine": {"warmup_steps": 10},
    "exponential": {"rate_decay": 0.97},
    "plateau": {"rate_decay": 0.5, "plateau_patience": 2},
}
# What each case changes in TRAIN.
CASES: dict[str, dict[str, Any]] = {
    **{
        f"{optimiser} {schedule}": {"optimizer": optimiser, "schedule": schedule, **settings}
        for optimiser in ("adamw", "adam", "sgd")
        for schedule, settings in SCHEDULES.items()
    },
    "sgd without momentum": {"optimizer": "sgd", "momentum": 0.0},
    "adam with another beta": {"optimizer": "adam", "momentum": 0.7},
    "adamw clipped": {"clip_norm": 0.1},
    "sgd clipped": {"optimizer": "sgd", "clip_norm": 0.1},
    "accumulated and clipped": {"optimizer": "sgd", "clip_norm": 0.3, "batch_size": WINDOWS // 4, "accumulate": 4},
    "mse": {"loss": "mse"},
    "mae": {"loss": "mae", "schedule": "one_cycle"},
    "pinball": {"loss": "pinball", "schedule": "one_cycle"},
}


@dataclass(frozen=True)
class Course:
    """Each step's loss and learning rate, and the weights at the end."""

    losses: list[float]
    rates: list[float]
    weights: dict[str, torch.Tensor]


def pinball(forecast: torch.Tensor, actual: torch.Tensor, quantile: float) -> torch.Tensor:
    return torch.where(actual > forecast, quantile, 1 - quantile).mul((actual - forecast).abs()).mean()


def point_loss(forecast: torch.Tensor, actual: torch.Tensor, train: dict[str, Any]) -> torch.Tensor:
    match train["loss"]:
        case "huber":
            return functional.smooth_l1_loss(forecast, actual, beta=train["huber_delta"])
        case "mse":
            return functional.mse_loss(forecast, actual)
        case "mae":
            return functional.l1_loss(forecast, actual)
        case _:
            return pinball(forecast, actual, 0.5)


def optimiser_for(parameters: list[torch.Tensor], train: dict[str, Any]) -> torch.optim.Optimizer:
    rate, decay, momentum = train["learning_rate"], train["weight_decay"], train.get("momentum", 0.9)
    if train["optimizer"] == "sgd":
        return torch.optim.SGD(parameters, rate, momentum=momentum, weight_decay=decay)
    adam = torch.optim.AdamW if train["optimizer"] == "adamw" else torch.optim.Adam
    return adam(parameters, rate, betas=(momentum, 0.999), weight_decay=decay)


def scheduler_for(optimiser: torch.optim.Optimizer, train: dict[str, Any]) -> Any:
    match train["schedule"]:
        case "one_cycle":
            peak = train["learning_rate"]
            return lr_scheduler.OneCycleLR(optimiser, peak, STEPS, div_factor=10, final_div_factor=10, three_phase=True)
        case "cosine":
            warmup = train["warmup_steps"]
            rise = lr_scheduler.LinearLR(optimiser, start_factor=1 / warmup, total_iters=warmup - 1)
            fall = lr_scheduler.CosineAnnealingLR(optimiser, STEPS - warmup)
            return lr_scheduler.SequentialLR(optimiser, [rise, fall], milestones=[warmup])
        case "exponential":
            return lr_scheduler.ExponentialLR(optimiser, train["rate_decay"])
        case "plateau":
            factor, patience = train["rate_decay"], train["plateau_patience"]
            return lr_scheduler.ReduceLROnPlateau(optimiser, factor=factor, patience=patience, eps=0)
        case _:
            return lr_scheduler.ConstantLR(optimiser, factor=1)


def fit(train: dict[str, Any], quantiles: tuple[float, ...] = ()) -> Course:
    """Fits a level and an auto-regression, and for each quantile another pair that adds to the forecast."""
    series = torch.tensor(SERIES, dtype=torch.float64)
    scaled = (series - series.min()) / (series.quantile(0.95) - series.min())
    windows = scaled.unfold(0, LAGS + HORIZON, 1)
    weights = {
        prefix + name: torch.zeros(shape, dtype=torch.float64, requires_grad=True)
        for prefix in ("", *(f"q{quantile}." for quantile in quantiles))
        for name, shape in (("trend", (1, 1)), ("ar", (LAGS, HORIZON)))
    }

    def loss_of(batch: torch.Tensor) -> torch.Tensor:
        residuals, actual = batch[:, :LAGS] - weights["trend"], batch[:, LAGS:]
        forecast = weights["trend"] + residuals @ weights["ar"]
        loss = point_loss(forecast, actual, train)
        for quantile in quantiles:
            offset = weights[f"q{quantile}.trend"] + residuals @ weights[f"q{quantile}.ar"]
            loss = loss + pinball(forecast.detach() + offset, actual, quantile)
        return loss

    optimiser = optimiser_for(list(weights.values()), train)
    scheduler = scheduler_for(optimiser, train)
    course = Course([], [], weights)
    for _ in range(STEPS):
        optimiser.zero_grad()
        batches = windows.split(train["batch_size"])
        losses = [loss_of(batch) / len(batches) for batch in batches]
        for loss in losses:
            loss.backward()
        if "clip_norm" in train:
            torch.nn.utils.clip_grad_norm_(weights.values(), train["clip_norm"])
        course.losses.append(sum(loss.item() for loss in losses))
        course.rates.append(optimiser.param_groups[0]["lr"])
        optimiser.step()
        scheduler.step(*([course.losses[-1]] if train["schedule"] == "plateau" else []))
    return course


def record() -> str:
    def at_steps(values: list[float]) -> list[float]:
        return [float(f"{values[step - 1]:.7g}") for step in RECORDED_STEPS]

    def case(name: str) -> str:
        course = fit(TRAIN | CASES[name])
        fields = {"train": CASES[name], "loss": at_steps(course.losses), "learning_rate": at_steps(course.rates)}
        return f"    {json.dumps(name)}: {json.dumps(fields)}"

    head = {
        "made_by": f"tests/peers/pytorch_fits.py with PyTorch {torch.__version__.split('+')[0]}",
        "series": SERIES,
        "config": {"model": MODEL, "train": TRAIN},
        "steps": RECORDED_STEPS,
    }
    fields = "".join(f"  {json.dumps(key)}: {json.dumps(value)},\n" for key, value in head.items())
    return "{\n" + fields + '  "cases": {\n' + ",\n".join(map(case, CASES)) + "\n  }\n}\n"


if __name__ == "__main__":
    RECORD.write_text(record())
