"""Fits NeuralProphet and scores it on the forecasts that `ferrocast backtest` makes. Prints JSON.

With --ferrocast the import changes, and nothing else.
"""

import argparse
import json
import logging
import time
import warnings
from importlib import import_module

import numpy as np
import pandas as pd


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a CSV file of times and values")
    parser.add_argument("--frequency", required=True)
    parser.add_argument("--holdout", type=int, required=True)
    parser.add_argument("--lags", type=int, default=0)
    parser.add_argument("--horizon", type=int, default=1)
    parser.add_argument("--learning-rate", type=float, help="by default, the range test finds one")
    parser.add_argument("--layers", type=int, nargs="+", default=[])
    parser.add_argument("--quantiles", type=float, nargs="+", default=[])
    parser.add_argument("--past", nargs=2, metavar=("COLUMN", "LAGS"), help="a lagged regressor")
    parser.add_argument("--holidays", metavar="COUNTRY")
    parser.add_argument("--metrics", action="store_true", help="collect them in each epoch, as a fit does by default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ferrocast", action="store_true")
    arguments = parser.parse_args()
    package = import_module("ferrocast.neuralprophet" if arguments.ferrocast else "neuralprophet")
    warnings.filterwarnings("ignore")
    logging.disable(logging.WARNING)

    rows = pd.read_csv(arguments.data, parse_dates=[0])
    rows = rows.set_axis(["ds", "y", *rows.columns[2:]], axis=1).sort_values("ds")
    # The holdout counts steps of the calendar, whether or not each has a row.
    recent = pd.date_range(end=rows.ds.max(), periods=arguments.lags + arguments.holdout, freq=arguments.frequency)
    training = rows[rows.ds < recent[arguments.lags]]
    horizon = arguments.horizon if arguments.lags else 1
    package.set_random_seed(arguments.seed)
    model = package.NeuralProphet(
        n_lags=arguments.lags,
        n_forecasts=horizon,
        ar_layers=arguments.layers,
        quantiles=arguments.quantiles,
        learning_rate=arguments.learning_rate,
    )
    if arguments.past:
        model.add_lagged_regressor(arguments.past[0], n_lags=int(arguments.past[1]))
    if arguments.holidays:
        model.add_country_holidays(arguments.holidays)

    started = time.perf_counter()
    # `minimal` turns off the metrics and the progress bar, which cost time and change no weight.
    model.fit(training, freq=arguments.frequency, progress=None, minimal=not arguments.metrics)
    fit_seconds = time.perf_counter() - started

    forecasts = model.predict(rows[rows.ds >= recent[0]], decompose=False).set_index("ds")
    # The file's own values: the `y` that comes back has its gaps filled in.
    actual = rows.set_index("ds").y
    errors = np.concatenate([(forecasts[f"yhat{step + 1}"] - actual).dropna() for step in range(horizon)])
    result = {
        "fit_seconds": fit_seconds,
        "mae": float(np.abs(errors).mean()),
        "points": len(errors),
        "steps": model.trainer.global_step,
        "batch_size": model.config_train.batch_size,
        "parameters": sum(parameter.numel() for parameter in model.model.parameters()),
        "learning_rate": model.model.learning_rate,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
