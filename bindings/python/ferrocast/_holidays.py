"""The built-in holidays."""

from __future__ import annotations

from numbers import Integral
from typing import Any

from ._dataset import STYLE
from ._errors import ArgumentError
from ._frames import Frame
from ._library import c_count, lib
from ._table import Table


def holidays(region: str, years: int | tuple[int, int] | range | None = None) -> Frame:
    """List the public holidays of a region.

    Parameters
    ----------
    region
        A country such as "US", or a subdivision such as "DE-BY", as in the `holidays` option.
    years
        One year, a tuple of the first and the last, or a `range`. By default all that are covered.

    Returns
    -------
    `date` and `holiday`, as a pandas frame if pandas is installed, and otherwise as a dict of arrays.
    """
    if "\0" in region:
        raise ArgumentError(f"the region {region!r} holds a NUL character")
    first, last = _span(years)
    return STYLE.frame(Table(lib.ferrocast_holidays, region.encode(), c_count("years", first), c_count("years", last)))


def holiday_regions() -> Frame:
    """List every region whose holidays are known: `region`, `country`, `first_year` and `last_year`."""
    return STYLE.frame(Table(lib.ferrocast_holiday_regions))


def _span(years: Any) -> tuple[int, int]:
    if years is None:
        return 0, 0
    if isinstance(years, Integral):
        return int(years), int(years)
    if isinstance(years, range) and years.step == 1:
        return years.start, years.stop - 1
    if isinstance(years, tuple) and len(years) == 2:
        return years
    raise ArgumentError(f"`years` is {years!r}; give one year, a tuple of the first and the last, or a range of years")
