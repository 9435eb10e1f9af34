"""NeuralProphet 0.9's interface over ferrocast's additive model. A script changes only its import.

>>> from ferrocast.neuralprophet import NeuralProphet
>>> m = NeuralProphet(n_lags=72, n_forecasts=24)
>>> metrics = m.fit(df)
>>> forecast = m.predict(m.make_future_dataframe(df))
"""

from importlib.util import find_spec

if not find_spec("pandas"):
    raise ImportError("ferrocast.neuralprophet needs pandas, which is in the `neuralprophet` extra: pip install pandas")

from .. import __version__ as __version__
from . import df_utils, utils
from ._archive import load, save
from ._process import set_log_level, set_random_seed
from .df_utils import add_quarter_condition, add_weekday_condition, split_df
from .forecaster import NeuralProphet
from .uncertainty import uncertainty_evaluate

__all__ = [
    "NeuralProphet",
    "add_quarter_condition",
    "add_weekday_condition",
    "df_utils",
    "load",
    "save",
    "set_log_level",
    "set_random_seed",
    "split_df",
    "uncertainty_evaluate",
    "utils",
]
