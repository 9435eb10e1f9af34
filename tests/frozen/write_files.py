"""Writes one of each file that ferrocast stores into a new folder, with the forecasts that each must give.

    PYTHONPATH=tests/ray python tests/frozen/write_files.py tests/frozen/vN/files

Run it once for a release that raises a format's version. It needs pandas and Ray.
"""

import json
import pickle
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from local_ray import local_ray

import ferrocast as fc
from ferrocast import neuralprophet

KINDS = {
    "additive": fc.Additive,
    "dlinear": fc.DLinear,
    "nhits": fc.NHiTS,
    "deepar": fc.DeepAR,
    "tft": fc.TFT,
    "lag_llama": fc.LagLlama,
}
HORIZON = 3
KNOWN = {"static": ["region"], "future": ["price", "promo"]}
ALL = {**KNOWN, "past": ["heat"]}
SHORT = {"steps": 40, "batch_size": 8, "learning_rate": 0.02}
SMALL = {"lags": 8, "hidden_size": 4}
ADDITIVE = {
    "lags": 7,
    "ar_layers": [4],
    "holidays": ["DE"],
    "events": [{"name": "fair", "dates": ["2024-04-10", "2024-05-11"], "after": 1}],
}


def case(table: str, data: dict[str, Any], model: dict[str, Any], train: dict[str, Any], pause: int) -> dict[str, Any]:
    """A fit of `table`, whose checkpoint is written after `pause` steps."""
    model = {"horizon": HORIZON, "quantiles": [0.1, 0.9], **model}
    return {"table": table, "pause": pause, "config": {"data": {"target": "y", **data}, "model": model, "train": train}}


CASES = {
    "additive": case("daily", ALL, ADDITIVE, SHORT, 30),
    "direct": case("hourly", {"timezone": "Europe/Berlin"}, {"quantiles": []}, {"solver": "direct"}, 1),
    "dlinear": case("daily", {}, {"kind": "dlinear", "lags": 8, "intervals": "conformal"}, SHORT, 30),
    "nhits": case("daily", ALL, {"kind": "nhits", "head": "normal", **SMALL}, SHORT, 30),
    "deepar": case("daily", KNOWN, {"kind": "deepar", "layers": 1, **SMALL}, SHORT, 30),
    "tft": case("daily", ALL, {"kind": "tft", "embedding_size": 2, **SMALL}, SHORT, 30),
    "lag_llama": case("monthly", {}, {"kind": "lag_llama", "layers": 1, "attention_heads": 1, **SMALL}, SHORT, 30),
    "fleet": case("monthly", {}, {}, {"per_series": True}, 1),
}


def write_tables(folder: Path) -> None:
    random = np.random.default_rng(1)

    def panel(times: pd.DatetimeIndex, period: int, keys: list[str]) -> pd.DataFrame:
        steps = np.arange(len(times))
        shape = 20 + 0.1 * steps + 4 * np.sin(2 * np.pi * steps / period)
        levels = [(key, (level + 1) * shape + random.normal(size=len(times))) for level, key in enumerate(keys)]
        return pd.concat([pd.DataFrame({"unique_id": key, "ds": times, "y": y}) for key, y in levels])

    daily = panel(pd.date_range("2024-03-15", periods=56 + HORIZON), 7, ["north", "south"])
    daily["region"] = daily["unique_id"].map({"north": "coast", "south": "hills"})
    daily["price"], daily["heat"] = random.uniform(1, 3, len(daily)), random.normal(10, 2, len(daily))
    daily["promo"] = random.choice(["on", "off"], len(daily))
    daily["y"] += 3 * (daily["promo"] == "on") - 2 * daily["price"]
    is_past = daily["ds"] < "2024-05-10"
    tables = {
        "daily": daily[is_past],
        "future": daily.loc[~is_past, ["unique_id", "ds", "price", "promo"]],
        # The clocks go forward in its forecast.
        "hourly": panel(pd.date_range(end="2024-03-31", periods=72, freq="h", tz="Europe/Berlin"), 24, ["grid"]),
        "monthly": panel(pd.date_range("2020-01-31", periods=40, freq="ME"), 12, ["east", "west"]),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, float_format="%.2f")


def write_fit(folder: Path, name: str, table: str, pause: int, config: dict[str, dict[str, Any]]) -> None:
    options = {key: value for section in config.values() for key, value in section.items()}
    future = pd.read_csv(folder / "future.csv") if "future" in options else None

    def write_forecast(model: fc.Forecaster, stage: str) -> None:
        forecast = model.predict(pd.read_csv(folder / f"{table}.csv"), future=future)
        forecast.to_csv(folder / f"{name}.{stage}.csv", index=False, float_format="%.4f")

    trainer = KINDS[options.pop("kind", "additive")](**options, threads=1).start(folder / f"{table}.csv")
    trainer.advance(pause)
    trainer.save_checkpoint(folder / f"{name}.checkpoint")
    write_forecast(trainer.model(), "paused")
    model = trainer.fit(progress=False)
    model.save(folder / f"{name}.ferrocast")
    write_forecast(model, "forecast")
    if name == "additive":
        (folder / "additive.pickle").write_bytes(pickle.dumps(model))


def write_dataset(folder: Path) -> None:
    daily = pd.read_csv(folder / "daily.csv")
    is_early = daily["ds"] < "2024-05-01"
    fc.prepare(daily[is_early], folder / "daily.dataset", target="y", **ALL)
    fc.prepare(daily[~is_early], folder / "daily.dataset", append=True)
    (folder / "daily.dataset" / "ferrocast.lock").unlink(missing_ok=True)


def write_python_files(folder: Path) -> None:
    daily = pd.read_csv(folder / "daily.csv", parse_dates=["ds"])
    north = daily.loc[daily["unique_id"] == "north", ["ds", "y", "price", "heat"]]
    model = neuralprophet.NeuralProphet(n_lags=7, n_forecasts=2, quantiles=[0.1, 0.9], epochs=5, learning_rate=0.02)
    model.add_lagged_regressor("heat").add_future_regressor("price").add_country_holidays("DE")
    model.add_seasonality("fortnight", 14, 2).fit(north, progress=None)
    neuralprophet.save(model, folder / "neuralprophet.np")
    (folder / "neuralprophet.pickle").write_bytes(pickle.dumps(model))
    model.predict(north).tail(5).to_csv(folder / "neuralprophet.forecast.csv", index=False, float_format="%.4f")

    loader = fc.Loader(daily[["unique_id", "ds", "y"]], lags=4, horizon=1, batch_size=3, seed=1)
    batches = iter(loader)
    next(batches)
    position = {"position": loader.state_dict(), "next": next(batches)["future_target"].ravel().tolist()}
    (folder / "loader.json").write_text(json.dumps(position) + "\n")


@local_ray()
def write_ray_fleet(folder: Path) -> None:
    import ray

    import ferrocast.ray

    monthly = ray.data.from_pandas(pd.read_csv(folder / "monthly.csv", parse_dates=["ds"]))
    forecaster = fc.Additive(horizon=HORIZON, quantiles=[0.1, 0.9], per_series=True)
    ferrocast.ray.fit_fleet(forecaster, monthly, parts=2).save(folder / "fleet.ray")


def main(folder: Path) -> None:
    warnings.simplefilter("ignore", fc.FerrocastWarning)
    folder.mkdir(parents=True)
    write_tables(folder)
    lines = (f"{json.dumps(name)}: {json.dumps(fit)}" for name, fit in CASES.items())
    (folder / "fits.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    for name, fit in CASES.items():
        write_fit(folder, name, **fit)
    write_dataset(folder)
    write_python_files(folder)
    write_ray_fleet(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
