"""Fits a model for each series of a table in memory and forecasts its test steps, by prophet-batch or by ferrocast."""

import argparse
import json
import logging
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

WORKERS = 2

Forecaster = Callable[[pd.DataFrame], pd.DataFrame]


def prophet_batch(options: dict[str, Any], frequency: str) -> Forecaster:
    from prophet_batch import forecast_many

    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    quickest = {"include_history": False, "uncertainty_samples": 0, "n_jobs": WORKERS, "seed": 0}
    return lambda table: forecast_many(table, periods=options["horizon"], freq=frequency, **quickest)


def ferrocast(options: dict[str, Any], frequency: str) -> Forecaster:
    """It finds the frequency by itself."""
    import ferrocast as fc

    return lambda table: fc.Additive(**options, threads=WORKERS).fit(table).predict()


def main() -> None:
    sides = {"prophet-batch": (prophet_batch, "yhat"), "ferrocast": (ferrocast, "forecast")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=sides)
    parser.add_argument("table", help="from fleet_tables.py")
    parser.add_argument("config", type=Path)
    parser.add_argument("frequency")
    arguments = parser.parse_args()

    sections = yaml.safe_load(arguments.config.read_text()).values()
    options = {key: value for section in sections for key, value in section.items()}
    table, (side, column) = pd.read_parquet(arguments.table), sides[arguments.side]
    test = table.groupby("unique_id").tail(options["horizon"])
    history, forecaster = table.drop(test.index).reset_index(drop=True), side(options, arguments.frequency)

    started = time.perf_counter()
    forecast = forecaster(history)
    seconds = time.perf_counter() - started

    actual, predicted = test.y.to_numpy(), forecast.sort_values(["unique_id", "ds"])[column].to_numpy()
    errors = np.abs(actual - predicted)
    smape = 200 * np.mean(errors / (np.abs(actual) + np.abs(predicted)))
    print(json.dumps({"seconds": seconds, "points": len(errors), "mae": errors.mean(), "smape": smape}))


if __name__ == "__main__":
    main()
