"""The progress bar, in a terminal or a notebook."""

from __future__ import annotations

import os
import sys
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._progress import Progress

_REDRAW_SECONDS = 0.1
_CELLS = 20


class Bar:
    """With `show` None, it appears only where somebody is watching, and only once the work has lasted a while."""

    def __init__(self, show: bool | None) -> None:
        ipython = sys.modules.get("IPython")
        self._in_notebook = hasattr(ipython and ipython.get_ipython(), "kernel")
        self._in_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._is_shown = self._in_notebook or self._in_terminal if show is None else show
        self._due = 0.0 if show else time.monotonic() + _REDRAW_SECONDS
        self._latest = 0.0, ""
        self._width = 0
        self._display: Any = None

    def update(self, progress: Progress) -> None:
        if self._is_shown:
            self.show(progress.step / max(progress.total_steps, 1), _describe(progress))

    def show(self, share: float, words: str) -> None:
        self._latest = share, words
        if self._is_shown and time.monotonic() >= self._due:
            self._draw(share, words)
            self._due = time.monotonic() + _REDRAW_SECONDS

    def close(self) -> None:
        if self._width:
            self._draw(*self._latest, end="\n")

    def _draw(self, share: float, words: str, end: str = "") -> None:
        if self._in_notebook:
            html = f'<progress value="{share:.4f}" style="width: 16em"></progress> <code>{share:.0%} {words}</code>'
            content = {"text/html": html, "text/plain": f"{share:.0%} {words}"}
            if self._display is None:
                self._display = sys.modules["IPython.display"].display(content, raw=True, display_id=True)
            else:
                self._display.update(content, raw=True)
            self._width = len(words)
        elif sys.stderr is not None:
            line = f"[{'=' * round(share * _CELLS):<{_CELLS}}] {share:4.0%} {words}".ljust(self._width)
            if self._in_terminal:
                # A line that wraps cannot be drawn over.
                line = line[: _columns() - 1]
            print("\r" + line, end=end, file=sys.stderr, flush=True)
            self._width = len(line)


def _columns() -> int:
    try:
        return os.get_terminal_size(sys.stderr.fileno()).columns or 80
    except (OSError, ValueError):
        return 80


def _describe(progress: Progress) -> str:
    if progress.phase == "range_test":
        return f"{progress.seconds:.1f} s  finding a learning rate"
    if not progress.total_epochs:
        return f"{progress.seconds:.1f} s  series {progress.step}/{progress.total_steps}"
    losses = [("loss", progress.loss), ("validation", progress.validation_loss)]
    known = "".join(f"  {name} {value:.4g}" for name, value in losses if value == value)
    return f"{progress.seconds:.1f} s  epoch {progress.epoch}/{progress.total_epochs}{known}"
