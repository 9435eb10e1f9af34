"""NeuralProphet's settings as the options of `ferrocast.Additive`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from .._config import Settings
from . import _lightning
from ._columns import ORIGIN_FIELDS
from ._process import tell
from ._terms import SHARING, Event, Training, choice, normalization, strength

if TYPE_CHECKING:
    from ._specification import Specification

_NETWORKS = {"neural_nets": "separate", "shared_neural_nets": "shared", "shared_neural_nets_coef": "coefficients"}


def of_arguments(given: Mapping[str, Any]) -> Settings:
    """Translate what neither the data nor the added terms can change."""
    choice("future_regressors_model", given["future_regressors_model"], ("linear", *_NETWORKS))
    choice("trend_global_local", given["trend_global_local"], SHARING)
    for field in given["prediction_frequency"] or ():
        choice("a key of prediction_frequency", field, ORIGIN_FIELDS)
    options = {
        # The metrics frame has a row for each epoch, which only this solver has.
        "solver": "gradient",
        "lags": given["n_lags"],
        "normalization": normalization(given["normalize"]),
        "seasonality_mode": given["seasonality_mode"],
        "seasonality_penalty": 1e-3 * (strength("seasonality_reg", given["seasonality_reg"]) or 0),
        "recent_weight": given["newer_samples_weight"],
        "recent_start": given["newer_samples_start"],
        "validation": 0,
    }
    if _counts(given, given["n_lags"], "n_lags is 0", "ar_layers", "ar_reg"):
        options["ar_layers"] = list(given["ar_layers"] or ())
        options["ar_penalty"] = 1e-4 * (strength("ar_reg", given["ar_reg"]) or 0)
    options |= _trend(given) | _lightning.loss(given["loss_func"]) | _lightning.optimizer(given["optimizer"])
    return options | _lightning.device(given["accelerator"]) | _lightning.trainer(given["trainer_config"] or {})


def of_training(training: Training) -> Settings:
    sizes = {"epochs": training.epochs, "batch_size": training.batch_size, "learning_rate": training.learning_rate}
    return {name: value for name, value in sizes.items() if value is not None}


def of_terms(model: Specification) -> Settings:
    """Translate the seasons, regressors, events and holidays, once the fit has settled them."""
    given, past, future = model.config, model.config_lagged_regressors, model.config_regressors
    options: Settings = {
        "time": "ds",
        "target": "y",
        # The library describes a fixed day of the month in words, and finds that day for itself.
        "frequency": str(model.data_freq).split(" ")[0],
        "past": list(past),
        "future": model._known_ahead(),
        "horizon": model.n_forecasts,
        **dict.fromkeys(("yearly_seasonality", "weekly_seasonality", "daily_seasonality"), False),
        "events": [{"name": name, **_window(event)} for name, event in model.config_events.items()],
        "covariates": [
            {"name": name, "penalty": term.reg_lambda or 0, "normalization": term.normalize, **own}
            for name, term, own in [(name, term, {"lags": term.n_lags}) for name, term in past.items()]
            + [(name, term, {"mode": term.mode}) for name, term in future.regressors.items()]
        ],
    }
    if holidays := model.config_country_holidays:
        options["holidays"] = holidays.regions
        options |= {f"holiday_{key}": value for key, value in _window(holidays).items()}
    if _counts(given, past, "there is no lagged regressor", "lagged_reg_layers"):
        options["past_layers"] = list(given["lagged_reg_layers"] or ())
    if future.model != "linear" and _counts(given, future.regressors, "there is none", "future_regressors_model"):
        options["future_layers"] = [given["future_regressors_d_hidden"]] * given["future_regressors_num_hidden_layers"]
        if options["future_layers"]:
            options["future_network"] = _NETWORKS[future.model]
    return options | _sharing(model)


def _trend(given: Mapping[str, Any]) -> Settings:
    growth = choice("growth", given["growth"], ("linear", "discontinuous", "off"))
    options: Settings = {"growth": growth}
    if not _counts(given, growth != "off", "growth is off", "changepoints", "trend_reg", "trend_reg_threshold"):
        return options
    if given["changepoints"] is None:
        count = given["n_changepoints"]
        options |= {"changepoints": count, "changepoint_range": given["changepoints_range"]}
    elif count := len(given["changepoints"]):
        options["changepoint_times"] = [time.isoformat() for time in sorted(pd.to_datetime(given["changepoints"]))]
    else:
        options["changepoints"] = 0
    penalty, threshold = strength("trend_reg", given["trend_reg"]) or 0, given["trend_reg_threshold"]
    has_changes = _counts(given, count, "there are no changepoints", "trend_reg")
    if _counts(given, has_changes and penalty, "the trend is not regularised", "trend_reg_threshold"):
        if threshold is True:
            threshold = 3 / (3 + (1 + penalty) * math.sqrt(count))
        options["trend_penalty"] = 1e-3 * penalty
        options["trend_penalty_threshold"] = strength("trend_reg_threshold", threshold) or 0
    return options


def _sharing(model: Specification) -> Settings:
    given, many = model.config, len(model.id_list) > 1
    is_global = given["global_normalization"] or not many
    seasons = [
        {"name": name, "period": season.period, "harmonics": season.resolution}
        | {"condition": season.condition_name, "sharing": season.global_local if many else "global"}
        for name, season in model.config_seasonality.periods.items()
    ]
    # NeuralProphet shares the axis of time only where it shares the scale. Dates of changepoints need a shared one.
    shares_time = (is_global and given["global_time_normalization"]) or given["changepoints"] is not None
    options: Settings = {
        "series": ["ID"] if many else [],
        "seasonalities": seasons,
        "seasonality_sharing": "global",
        "trend_sharing": given["trend_global_local"] if many else "global",
        "normalization_sharing": "global" if is_global else "local",
        "time_axis": "panel" if shares_time or not many else "series",
    }
    if _counts(given, options["trend_sharing"] == "local", "there is one trend", "trend_local_reg"):
        options["trend_sharing_penalty"] = strength("trend_local_reg", given["trend_local_reg"]) or 0
    if _counts(given, any(s["sharing"] == "local" for s in seasons), "no season is local", "seasonality_local_reg"):
        options["seasonality_sharing_penalty"] = strength("seasonality_local_reg", given["seasonality_local_reg"]) or 0
    return options


def _window(event: Event) -> Settings:
    penalty = event.reg_lambda or 0
    return {"before": -event.lower_window, "after": event.upper_window, "mode": event.mode, "penalty": penalty}


def _counts(given: Mapping[str, Any], condition: object, otherwise: str, *names: str) -> bool:
    """Say whether the arguments have anything to act on, and if not, warn of those that are set."""
    for name in () if condition else names:
        value = given[name]
        if len(value) if hasattr(value, "__len__") else value:
            tell("no_effect", f"{name} has no effect: {otherwise}")
    return bool(condition)
