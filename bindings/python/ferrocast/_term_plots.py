"""Plots of a model's terms: their components over time, and their parameters."""

from __future__ import annotations

import calendar
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._config import Settings
from ._errors import ArgumentError
from ._plots import _ACTUAL, _MODEL, _OTHER, _choose_one, _label, _latest, _line, _naming, _nearest, _panels, _rows
from ._table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_TERMS, _MOST_BARS = 12, 12
_TREND_PANELS = {"level": "level", "jump": "jumps"} | dict.fromkeys(["slope", "slope_change"], "slope and its changes")
_MONTH_STARTS = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334]
_TICKS: dict[str, dict[float, str]] = {
    "season_yearly": dict(zip(_MONTH_STARTS, calendar.month_abbr[1:], strict=True)),
    "season_weekly": dict(enumerate(calendar.day_abbr)),
    "season_daily": {hour / 24: f"{hour:02}:00" for hour in range(0, 25, 3)},
}

Columns = dict[str, NDArray[Any]]
Chart = tuple[str, Callable[["Axes"], None]]


def components(table: Table, is_hindcast: bool, series: Any, context: int | None) -> Figure:
    """Draw one series' terms, each in a panel, with all events in one and all holidays in another."""
    columns = table.columns()
    at = max(index for index, column in enumerate(columns) if column.name.rstrip("_") == "forecast")
    keys, times = (columns[: at - 3], columns[at - 2]) if is_hindcast else (columns[: at - 1], columns[at - 1])
    groups = _rows(keys, len(times.values))
    key = _choose_one(groups, series)
    rows = _latest(_nearest(groups[key], times, columns[at - 1]) if is_hindcast else groups[key], context)

    terms: Columns = {}
    for column in columns[at + 1 :]:
        kind = column.name.partition("_")[0]
        name = f"{kind}s" if kind in ("event", "holiday") else column.name
        terms[name] = terms.get(name, 0) + column.values[rows]
    widest = sorted(terms, key=lambda name: -np.ptp(np.nan_to_num(terms[name])))[:_MOST_TERMS]
    shown = {"forecast": columns[at].values[rows]} | {name: terms[name] for name in terms if name in widest}
    figure, panels = _panels(None, len(shown), height=1.5)
    for panel, (name, values) in zip(panels, shown.items(), strict=True):
        _line(panel, times.values[rows], values, _ACTUAL if name == "forecast" else _MODEL, name)
        panel.sharex(panels[0])
        _label(panel, times, [], ())
        panel.set_title(name, loc="left", fontsize="medium", parse_math=False)
        panel.label_outer()
    notes = [_naming(keys, key)] * bool(keys)
    notes += [f"the {len(widest)} largest of {len(terms)} terms"] * (len(widest) < len(terms))
    panels[0].set_title(", ".join(notes), loc="right", fontsize="medium", parse_math=False)
    return figure


def parameters(table: Table, seasons: Table, settings: Settings, series: Any) -> Figure:
    """Draw the point forecast's parameters, in a panel for each kind of term."""
    label = None if series is None else "/".join(map(str, series if isinstance(series, tuple) else [series]))
    terms, curves, shares = _by_component(table, label), _by_component(seasons, label), _multiplicative(settings)
    charts = [*_trend(terms["trend"])]
    for name, rows in curves.items():
        values, unit = _amounts(rows, shares(name))
        charts.append((f"{name}{unit}", partial(_season, name, rows["position"], values)))
    charts += [*_effects(terms, shares), *_inputs(terms)]
    figure, panels = _panels(None, len(charts))
    for panel, (title, draw) in zip(panels, charts, strict=True):
        draw(panel)
        panel.set_title(title, loc="left", fontsize="medium", parse_math=False)
        panel.set_axisbelow(True)
    return figure


def _by_component(table: Table, label: str | None) -> dict[str, Columns]:
    """Split the point forecast's rows by component: the series' own where it has any, and else the shared ones."""
    columns = {column.name: column.array() for column in table.columns()}
    is_point, is_shared = columns["output"] == "forecast", np.equal(columns["series"], np.array(None))
    is_own = is_shared if label is None else columns["series"] == label
    if not is_own.any() and not is_shared.all():
        fault = "a fleet's series share nothing, so give `series`" if label is None else f"there is no series {label!r}"
        raise ArgumentError(f"{fault}; the first is {columns['series'][~is_shared][0]!r}")
    found = {}
    for name in dict.fromkeys(columns["component"][is_point]):
        is_term = is_point & (columns["component"] == name)
        rows = is_term & (is_own if (is_term & is_own).any() else is_shared)
        if rows.any():
            found[name] = {key: values[rows] for key, values in columns.items()}
    return found


def _multiplicative(settings: Settings) -> Callable[[str], bool]:
    """Give a test of whether a component is a share of the trend."""
    usual = {"season": settings["seasonality_mode"], "holiday": settings["holiday_mode"]}
    modes = {f"season_{entry['name']}": entry["mode"] for entry in settings["seasonalities"]}
    modes |= {f"event_{entry['name']}": entry["mode"] for entry in settings["events"]}
    for kind in ("future", "static"):
        modes |= {f"{kind}_{entry['name']}": entry["mode"] for entry in settings["covariates"]}
    return lambda name: bool((modes.get(name) or usual.get(name.partition("_")[0])) == "multiplicative")


def _amounts(rows: Columns, is_share: bool = False) -> tuple[NDArray[Any], str]:
    """Give the numbers in the data's units where those are known, and what to say of the unit."""
    if np.isnan(rows["effect"]).any():
        return rows["value"], ", scaled"
    return rows["effect"], ", as a share of the trend" if is_share else ""


def _trend(rows: Columns) -> Iterator[Chart]:
    values, unit = _amounts(rows)
    bars: dict[str, dict[str, float]] = defaultdict(dict)
    for feature, value in zip(rows["feature"], values, strict=True):
        kind, _, time = feature.partition(" ")
        if kind != "level" or len(values) == 1:
            bars[_TREND_PANELS[kind]][time or kind] = value
    for title, named in bars.items():
        yield f"trend: {title}{unit}", partial(_bars, named)


def _effects(terms: dict[str, Columns], shares: Callable[[str], bool]) -> Iterator[Chart]:
    bars: dict[str, dict[str, float]] = defaultdict(dict)
    for component, rows in terms.items():
        kind, _, name = component.partition("_")
        if kind in ("event", "holiday"):
            values, unit = _amounts(rows, shares(component))
            title = f"{kind}s{unit}"
        elif kind in ("future", "static") and not _is_network(rows):
            # Covariates have different units, so only their scaled weights compare.
            values, title = rows["value"], f"{'multiplicative ' * shares(component)}covariates, scaled"
        else:
            continue
        for feature, value in zip(rows["feature"], values, strict=True):
            bars[title][name if len(values) == 1 else f"{name} {feature}"] = value
    for title, named in bars.items():
        yield title, partial(_bars, named)


def _inputs(terms: dict[str, Columns]) -> Iterator[Chart]:
    for component, rows in terms.items():
        if _is_network(rows):
            sizes = defaultdict(list)
            for feature, value in zip(rows["feature"], rows["value"], strict=True):
                if feature.startswith("layer0 ") and not feature.startswith("layer0 bias>"):
                    sizes[feature.removeprefix("layer0 ").rpartition(">")[0]].append(abs(value))
            means = {name: float(np.mean(each)) for name, each in sizes.items()}
            yield f"{component}: mean size of each input's weights", partial(_bars, means)
        elif component.partition("_")[0] in ("ar", "past"):
            first = rows["step"] == 1
            weights = dict(zip(rows["feature"][first], rows["value"][first], strict=True))
            # The lags of a categorical covariate are named with each category.
            draw = _bars if any(" " in feature for feature in weights) else _lags
            yield f"{component}: weight by lag, one step ahead", partial(draw, weights)


def _is_network(rows: Columns) -> bool:
    return any(feature.startswith("layer0 ") for feature in rows["feature"])


def _season(name: str, positions: NDArray[Any], values: NDArray[Any], panel: Axes) -> None:
    _line(panel, positions, values, _MODEL, name)
    if name in _TICKS:
        panel.set_xticks(list(_TICKS[name]), list(_TICKS[name].values()))


def _bars(named: dict[str, float], panel: Axes) -> None:
    largest = set(sorted(named, key=lambda name: -abs(named[name]))[:_MOST_BARS])
    names = [name for name in named if name in largest]
    values = [named[name] for name in names]
    panel.barh(range(len(names)), values, height=0.7, color=_colours(values))
    panel.set_yticks(range(len(names)), names, parse_math=False, fontsize="small")
    # A lone bar would fill the panel.
    room = max(0.6, (5 - len(names)) / 2)
    panel.set_ylim(len(names) - 1 + room, -room)
    panel.axvline(0, color=_ACTUAL, linewidth=0.8)
    if len(names) < len(named):
        panel.set_title(f"the {len(names)} largest of {len(named)}", loc="right", fontsize="medium")


def _lags(weights: dict[str, float], panel: Axes) -> None:
    values = list(weights.values())
    panel.bar([int(feature.removeprefix("lag")) for feature in weights], values, color=_colours(values))
    panel.axhline(0, color=_ACTUAL, linewidth=0.8)
    panel.locator_params(axis="x", integer=True)
    panel.set_xlabel("lag")


def _colours(values: list[float]) -> list[str]:
    return [_OTHER if value < 0 else _MODEL for value in values]
