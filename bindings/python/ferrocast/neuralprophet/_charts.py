"""A figure described once, as panels of marks, for either matplotlib or plotly to draw."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple

from .._errors import ArgumentError
from ._process import tell
from ._terms import choice

BACKENDS = ("plotly", "plotly-static", "plotly-resampler", "matplotlib")
ACTUAL, MODEL, OTHER = "#404040", "#1f77b4", "#ff7f0e"

Size = tuple[float, float]


class Mark(NamedTuple):
    """A band lies between `base` and `y`. A mark with a name is in the legend."""

    kind: Literal["line", "points", "bars", "band"]
    x: Any
    y: Any
    name: str | None = None
    colour: str = MODEL
    opacity: float = 1.0
    base: Any = None


class Chart(NamedTuple):
    """One panel. `ticks` labels places on its x axis."""

    marks: list[Mark]
    xlabel: str
    ylabel: str
    is_share: bool = False
    ticks: dict[float, str] | None = None


def draw(charts: list[Chart], backend: str | None, size: Size | None, ax: Any = None) -> Any:
    """Draw panels one under another, in a figure of `size` inches."""
    if backend is None:
        backend = "plotly" if ax is None and find_spec("plotly") else "matplotlib"
    library = choice("plotting_backend", backend.lower(), BACKENDS).partition("-")[0]
    if not find_spec(library):
        raise ImportError(f"this plot needs {library}: pip install {library}")
    if ax is not None and library == "plotly":
        tell("no_effect", "ax is matplotlib's; to draw on it, give plotting_backend='matplotlib'")
    if not charts:
        raise ArgumentError("there is nothing to plot")
    figure = import_module(f"{__package__}._{library}").draw(charts, size or (10, 0.5 + 2.5 * len(charts)), ax)
    if backend == "plotly-resampler":
        tell("no_effect", "this is a plain plotly figure; pass it to plotly_resampler.FigureResampler to resample it")
    if backend == "plotly-static" and _in_notebook():
        if find_spec("kaleido"):
            return figure.show("svg")
        tell("no_effect", "plotly needs kaleido for a static figure, so this one is interactive")
    return figure


def show(figure: Any) -> None:
    """Show a figure that is not returned. pyplot keeps its own for `pyplot.show`."""
    if figure is not None and not hasattr(figure, "savefig"):
        figure.show()


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")
