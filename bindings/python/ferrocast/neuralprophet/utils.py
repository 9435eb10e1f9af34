"""Where older scripts import these four from."""

from ._archive import load, save
from ._process import set_log_level, set_random_seed

__all__ = ["load", "save", "set_log_level", "set_random_seed"]
