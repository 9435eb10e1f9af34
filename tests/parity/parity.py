"""The Python side of check.py, which describes the arguments and the output."""

import json
import sys
import timeit
import warnings
from pathlib import Path

import pandas as pd

import ferrocast as fc


def forecaster(config: str) -> fc.Additive:
    """Make the forecaster that a configuration file describes. A model's own also has the other kinds' defaults."""
    sections, own = json.loads(Path(config).read_text()).values(), fc.Additive().get_params()
    return fc.Additive(**{key: value for keys in sections for key, value in keys.items() if key in own})


warnings.simplefilter("ignore", fc.FerrocastWarning)
if sys.argv[1] == "time":
    data, config, repeats = sys.argv[2:]
    frame, spec = pd.read_csv(data), forecaster(config)
    time = spec.time or "ds"
    frame[time] = pd.to_datetime(frame[time])
    print(min(timeit.repeat(lambda: spec.fit(frame, progress=False), number=1, repeat=int(repeats))))
else:
    mode, history_path, future_path, config, saved = sys.argv[1:]
    history, future = pd.read_csv(history_path), pd.read_csv(future_path)
    for frame in (history, future):
        frame["ds"] = pd.to_datetime(frame["ds"], utc=True).dt.tz_convert("Europe/Berlin")
    model = forecaster(config).fit(history) if mode == "fit" else fc.load(saved)
    if mode == "fit":
        model.save(saved)
    forecast = model.forecast(history, future=future)
    for key, moment, *numbers in forecast.table.join(forecast.components().iloc[:, 3:]).itertuples(index=False):
        print(key, int(moment.timestamp()), *map(float, numbers), sep=",")
