"""A faster loader for pytorch-forecasting's TimeSeriesDataSet, with the same batches.

>>> from ferrocast.torch import to_dataloader
>>> loader = to_dataloader(time_series_dataset, train=True, batch_size=128)
"""

from importlib.util import find_spec

if find_spec("pytorch_forecasting") is None:
    raise ModuleNotFoundError(
        "ferrocast.torch needs pytorch-forecasting: pip install 'ferrocast[torch]'", name="pytorch_forecasting"
    )

from ._loader import to_dataloader

__all__ = ["to_dataloader"]
