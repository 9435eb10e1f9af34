"""Batches of windows, for your own model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._batches import BatchLoader
from ._config import check_names, encode, encode_flat, merge
from ._dataset import Dataset
from ._dlpack import Output, converter
from ._errors import FerrocastWarning, warn
from ._frames import Data, Frame
from ._library import Handle, lib
from ._loader_options import DataOptions, LoaderOptions, WindowOptions
from ._table import Table
from ._trainer import prepare, refuse_options

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


class _Options(DataOptions, WindowOptions, LoaderOptions, total=False):
    pass


class Loader(BatchLoader[dict[str, Any]]):
    """Batches of windows, each a dict of arrays: `past_target`, `future_target`, their masks, and what you ask for.

    >>> for batch in fc.Loader(df, lags=96, horizon=24, batch_size=512, output="torch"):
    ...     loss = (model(batch["past_target"]) - batch["future_target"]).abs().mul(batch["future_observed"]).mean()

    Parameters
    ----------
    data
        Anything that `Forecaster.fit` takes.
    output
        The library whose arrays the batches hold.
    weights
        For `sampler="weighted"`, one for each series or for each window. By default the `weight` column.
    **options
        The `data`, `window` and `loader` options of docs/options.md.

    Attributes
    ----------
    columns
        For each field with a last axis of columns, their names.
    vocabularies
        For each categorical covariate, the label of each code. Code 0 is missing or padding.

    Notes
    -----
    A new loader reads the data once, to check it. Its threads start with the first epoch, and run on into the next
    while you validate or save. Two iterators over one loader are two epochs, and the position follows the newer.
    The `weighted` sampler holds 8 bytes for each weight that you give, or at most 32 MiB for a weight column.
    """

    def __init__(
        self,
        data: Data | Dataset,
        *,
        output: Output = "numpy",
        weights: ArrayLike | None = None,
        **options: Unpack[_Options],
    ) -> None:
        check_names(options, _Options.__annotations__)
        reading, window, batching = (_pick(options, kind) for kind in (DataOptions, WindowOptions, LoaderOptions))
        refuse_options(data, reading)
        _, dataset, self._style, _ = prepare(data, merge(b"", encode(reading)))
        self._dataset = dataset.share()
        source = Handle("source", lib.ferrocast_source_from_dataset, self._dataset.pointer, encode_flat(window))
        super().__init__(source, batching, output=output, weights=weights)
        if output == "jax":
            # JAX would narrow the times to 32 bits, which cannot hold them.
            self._converters[self._names.index("origin_time")] = converter("numpy")
        self.columns: dict[str, list[Any]] = self._description["columns"]
        self.vocabularies: dict[str, list[str | None]] = self._description["vocabularies"]
        warn(FerrocastWarning(item["message"], item["code"]) for item in self._description["warnings"])

    @property
    def series(self) -> Frame:
        """A row for each series, with its keys. A batch's `series` field holds row numbers of this table."""
        return self._style.frame(Table(lib.ferrocast_dataset_status, self._dataset.pointer))

    def __exit__(self, *exception: object) -> None:
        super().__exit__()
        self._dataset.release()


def _pick(options: Mapping[str, Any], kind: type) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in kind.__annotations__}
