"""Fleets and forecasts over Ray Data, and one global model on Ray Train. It needs the extra `ferrocast[ray]`.

>>> import ferrocast.ray
>>> sales = ray.data.read_parquet("sales/")
>>> fleet = ferrocast.ray.fit_fleet(fc.Additive(per_series=True, horizon=28), sales)
>>> ferrocast.ray.forecast(fleet, sales).table.write_parquet("forecasts/")
>>> model = ferrocast.ray.fit(fc.NHiTS(horizon=28), sales, scaling_config=ScalingConfig(num_workers=8))
"""

from importlib.util import find_spec

if not find_spec("ray"):
    raise ImportError("ferrocast.ray needs Ray; install ferrocast with its `ray` extra")

from ._fleet import Fleet, fit_fleet
from ._forecast import Forecast, forecast
from ._train import fit

__all__ = ["Fleet", "Forecast", "fit", "fit_fleet", "forecast"]

for _name in __all__:
    globals()[_name].__module__ = __name__
