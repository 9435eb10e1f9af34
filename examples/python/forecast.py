"""Backtest, fit, save, reload and plot a forecast of weekly CO2.

python examples/python/forecast.py examples/data/co2.csv co2.ferrocast co2.png
"""

import sys

import pandas as pd

import ferrocast as fc

data_path, model_path, plot_path = sys.argv[1:]
co2 = pd.read_csv(data_path, parse_dates=["date"])
model = fc.Additive(horizon=26, lags=52, quantiles=[0.1, 0.9])

scores = model.backtest(co2, holdout=156).summary
print(f"MAE over the last three years: {scores['mae']:.2f} ppm; seasonal naive: {scores['baseline']['mae']:.2f} ppm")

model.fit(co2)
model.plot().savefig(plot_path)
model.save(model_path)

# A model file holds no history, so a loaded model is given the rows to continue.
print(fc.load(model_path).predict(co2.tail(52)).head())
