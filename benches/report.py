"""Measurements beside their targets, as a Markdown table."""

import math
from collections.abc import Callable
from dataclasses import dataclass

Unit = Callable[[float], str]


def number(value: float) -> str:
    """Three significant digits, and every digit before the point."""
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(decimals, 0)}f}"


def seconds(value: float) -> str:
    scale, name = (1e6, "µs") if value < 1e-3 else (1e3, "ms") if value < 1 else (1, "s")
    return f"{number(value * scale)} {name}"


def megabytes(value: float) -> str:
    return f"{value / 1e6:,.0f} MB"


def percent(value: float) -> str:
    return f"{value:.1%}"


def times(value: float) -> str:
    return f"{number(value)}×"


@dataclass(frozen=True)
class Row:
    """One measure of one workload. `met` is None where there is no target."""

    measure: str
    ours: str
    other: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None


@dataclass(frozen=True)
class Other:
    """The figure that ours is compared with, and whose it is."""

    name: str
    value: float


def figure(
    measure: str,
    unit: Unit,
    ours: float,
    other: Other | None = None,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Row:
    """A figure whose target, if it has one, is a bound on the figure itself."""
    beside = f"{other.name}: {unit(other.value)}" if other else ""
    ratio = times(ours / other.value) if other else ""
    if at_least is not None:
        return Row(measure, unit(ours), beside, ratio, f"≥ {unit(at_least)}", ours >= at_least)
    if at_most is not None:
        return Row(measure, unit(ours), beside, ratio, f"≤ {unit(at_most)}", ours <= at_most)
    return Row(measure, unit(ours), beside, ratio)


def relative(measure: str, unit: Unit, ours: float, other: Other, *, at_most: float) -> Row:
    """A figure that may be at most a multiple of the other."""
    ratio = ours / other.value
    beside = f"{other.name}: {unit(other.value)}"
    return Row(measure, unit(ours), beside, times(ratio), f"≤ {at_most:g}×", ratio <= at_most)


def speedup(measure: str, ours: float, other: Other, *, at_least: float | None = None) -> Row:
    """A time that must be some times shorter than the other."""
    ratio = other.value / ours
    target, met = ("", None) if at_least is None else (f"{at_least:,g}× faster", ratio >= at_least)
    return Row(measure, seconds(ours), f"{other.name}: {seconds(other.value)}", f"{times(ratio)} faster", target, met)


HEADER = "| Workload | Measure | ferrocast | Beside | Ratio | Target | Met |\n|---|---|--:|--:|--:|--:|---|"


def line(workload: str, row: Row) -> str:
    met = {None: "", True: "yes", False: "**no**"}[row.met]
    return "| " + " | ".join([workload, row.measure, row.ours, row.other, row.ratio, row.target, met]) + " |"
