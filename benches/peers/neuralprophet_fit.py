"""Fits NeuralProphet and scores it on the forecasts that `ferrocast backtest` makes. Prints JSON."""

import argparse
import json
import logging
import time
import warnings

import numpy as np
import pandas as pd
from neuralprophet import NeuralProphet, set_random_seed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a CSV file of times and values")
    parser.add_argument("--frequency", required=True)
    parser.add_argument("--holdout", type=int, required=True)
    parser.add_argument("--lags", type=int, default=0)
    parser.add_argument("--horizon", type=int, default=1)
    parser.add_argument("--learning-rate", type=float, help="by default, the range test finds one")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore")
    logging.disable(logging.WARNING)

    rows = pd.read_csv(arguments.data, header=0, names=["ds", "y"], parse_dates=["ds"]).sort_values("ds")
    # The holdout counts steps of the calendar, whether or not each has a row.
    recent = pd.date_range(end=rows.ds.max(), periods=arguments.lags + arguments.holdout, freq=arguments.frequency)
    training = rows[rows.ds < recent[arguments.lags]]
    horizon = arguments.horizon if arguments.lags else 1
    set_random_seed(0)
    model = NeuralProphet(n_lags=arguments.lags, n_forecasts=horizon, learning_rate=arguments.learning_rate)

    started = time.perf_counter()
    # `minimal` turns off the metrics and the progress bar, which cost time and change no weight.
    model.fit(training, freq=arguments.frequency, progress=None, minimal=True)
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
