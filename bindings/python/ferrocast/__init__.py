"""Neural forecasting on one native library.

>>> import ferrocast as fc
>>> model = fc.Additive(horizon=24, lags=72, quantiles=[0.1, 0.9]).fit(df)
>>> model.predict()
"""

from ._backtest import Backtest
from ._corpus import Corpus
from ._dataset import Dataset, prepare
from ._errors import (
    ArgumentError,
    BusyError,
    CancelledError,
    ConfigError,
    DataError,
    DeviceError,
    DivergedError,
    FerrocastError,
    FerrocastWarning,
    FormatError,
    GroupError,
    InternalError,
    IoError,
    LimitError,
    NotFittedError,
    NotFoundError,
)
from ._forecaster import Forecaster
from ._group import Group
from ._holidays import holiday_regions, holidays
from ._kinds import TFT, Additive, DeepAR, DLinear, LagLlama, NHiTS, load
from ._library import __version__ as __version__
from ._library import devices
from ._loader import Loader
from ._options import Covariate, Event, Seasonality
from ._predictor import Forecast, Predictor
from ._profile import Comparison, Profile
from ._progress import Progress
from ._report import Report
from ._samples import SampleLoader
from ._trainer import Trainer

__all__ = [
    "TFT",
    "Additive",
    "ArgumentError",
    "Backtest",
    "BusyError",
    "CancelledError",
    "Comparison",
    "ConfigError",
    "Corpus",
    "Covariate",
    "DLinear",
    "DataError",
    "Dataset",
    "DeepAR",
    "DeviceError",
    "DivergedError",
    "Event",
    "FerrocastError",
    "FerrocastWarning",
    "Forecast",
    "Forecaster",
    "FormatError",
    "Group",
    "GroupError",
    "InternalError",
    "IoError",
    "LagLlama",
    "LimitError",
    "Loader",
    "NHiTS",
    "NotFittedError",
    "NotFoundError",
    "Predictor",
    "Profile",
    "Progress",
    "Report",
    "SampleLoader",
    "Seasonality",
    "Trainer",
    "devices",
    "holiday_regions",
    "holidays",
    "load",
    "prepare",
]

# Pickles and tracebacks then hold the public names, which never move.
for _name in __all__:
    globals()[_name].__module__ = __name__
