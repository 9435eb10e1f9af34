"""A DataLoader whose samplers are PyTorch's and whose batches are the core's."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pytorch_forecasting.data.samplers import TimeSynchronizedBatchSampler
from pytorch_forecasting.data.timeseries import TimeSeriesDataSet
from torch.utils.data import DataLoader, SequentialSampler

from .._batches import BatchLoader, c_arrays
from .._library import Handle, lib
from ._normalizers import refuse
from ._translation import Batch, Snapshot, Translation, batch

Request = tuple[NDArray[np.int64], NDArray[np.float32] | None]

# The core gathers up to 1,024 batches, counting the one that is due.
_MOST_AHEAD = 1023


def to_dataloader(
    time_series_dataset: TimeSeriesDataSet,
    train: bool = True,
    batch_size: int = 64,
    batch_sampler: Iterable[Iterable[int]] | str | None = None,
    *,
    device: str | torch.device = "cpu",
    **kwargs: Any,
) -> DataLoader[Any]:
    """Replace `time_series_dataset.to_dataloader(...)`. Under the same seed, it gives the same batches.

    Parameters
    ----------
    time_series_dataset
        A TimeSeriesDataSet of pytorch-forecasting.
    train
        The default of `shuffle`, and of `drop_last` unless that would leave no full batch.
    batch_size
        Windows in a batch.
    batch_sampler
        Any of PyTorch's, or "synchronized" for batches whose decoders start at the same time.
    device
        Where the batches are. With "cuda" or "cuda:1" they are copied there ahead of the work that is queued.
    **kwargs
        DataLoader's other arguments. `num_workers` counts threads, so `worker_init_fn`, `multiprocessing_context`,
        `timeout` and `in_order` have no effect. `pin_memory` pins each batch on the caller's thread. Threads always
        persist, but only with `persistent_workers` do the workers' random states last from one epoch to the next.

    Raises
    ------
    ConfigError
        For a setting whose batches cannot be reproduced, which it names:

        - Python that would run for each window: a `collate_fn`, a subclass's own `__getitem__`, or an
          `EncoderNormalizer` subclass's own `fit` or `transform`.
        - `batch_size=None`, and wrappers such as `Subset` and `ConcatDataset`.
        - In an `EncoderNormalizer`, a `transformation` that looks beyond each value, or one on a column that is
          computed for each window, such as `relative_time_idx`.
        - On the target scales of an `EncoderNormalizer`, any scaler but scikit-learn's standard, robust, min-max
          and max-abs.
        - `constant_fill_strategy` for anything but an input or a numeric target, if the data has gaps.
        - A column that is computed for each window, if no real variable is a float.

    Notes
    -----
    The data set still fits its encoders and lists its windows, and PyTorch's samplers still choose them. ferrocast
    cuts, fills, scales and pads each window, from one copy of the data set's rows. A change to the data set, such as
    `set_overwrite_values` or `filter`, takes effect at the next epoch.

    The order and the lengths from `randomize_length` match draw for draw, with or without workers, and PyTorch's
    generator is left in the same state. The exceptions are:

    - If `worker_init_fn` reseeds the workers, as `seed_everything(workers=True)` does, random lengths have the same
      distribution but other draws.
    - An `EncoderNormalizer` matches to the bit on x86-64 with PyTorch 2.16. Elsewhere PyTorch may round the last bit
      of a mean or quantile otherwise. So may a `transformation` of your own, which is applied to all rows at once.
    - An `EncoderNormalizer` is not left fitted on the last window.

    The data set's own faults are kept, since models have been trained on them:

    - When `randomize_length` shortens a window, `decoder_time_idx` is early by the steps that were dropped. If
      `min_prediction_idx` has cut that window's decoder, `decoder_lengths` can also overstate it.
    - A `GroupNormalizer` whose `groups` differ from `group_ids`, even in order, can give another series' or the
      median `target_scale`.
    """
    dataset = time_series_dataset
    if not isinstance(dataset, TimeSeriesDataSet):
        refuse(f"a {type(dataset).__name__}: it must be a TimeSeriesDataSet, which `filter` or a sampler can narrow")
    if batch_size is None and batch_sampler is None:
        refuse("`batch_size=None`, which turns batching off")
    shuffle = kwargs.pop("shuffle", train)
    drop_last = kwargs.pop("drop_last", bool(train and batch_size is not None and len(dataset) > batch_size))
    if isinstance(batch_sampler, str):
        if batch_sampler != "synchronized":
            raise ValueError(f"`batch_sampler` is {batch_sampler!r}; it must be a sampler or 'synchronized'")
        batch_sampler = TimeSynchronizedBatchSampler(SequentialSampler(dataset), batch_size, shuffle, drop_last)
    if batch_sampler is None:
        kwargs |= {"batch_size": batch_size, "shuffle": shuffle, "drop_last": drop_last}
    kwargs = {"collate_fn": dataset._collate_fn} | kwargs
    return WindowLoader(dataset, device=device, batch_sampler=batch_sampler, **kwargs)


class WindowLoader(DataLoader):  # type: ignore[misc]
    """Takes DataLoader's own arguments, because Lightning makes it anew from them to shard it or to predict."""

    def __init__(self, dataset: TimeSeriesDataSet, device: str | torch.device = "cpu", **kwargs: Any) -> None:
        super().__init__(dataset, **kwargs)
        self.device = device
        self._engine: Engine | None = None
        self._current_engine()

    def check_worker_number_rationality(self) -> None:
        """Warn of nothing, for there are no processes."""

    def __iter__(self) -> Epoch:
        # Generators are drawn from just when DataLoader would draw, or dropout would get other numbers afterwards.
        engine, workers = self._current_engine(), self.num_workers
        if self.persistent_workers and self._iterator is not None:
            generators = self._iterator
        else:
            chosen = iter(self.batch_sampler)
            seed = torch.empty((), dtype=torch.int64).random_(generator=self.generator).item()
            generators = [torch.Generator().manual_seed(seed + worker) for worker in range(workers)] or [None]
        if workers:
            chosen = iter(self.batch_sampler)
        # All that persists of workers is their generators. Lightning ends them by clearing this attribute.
        self._iterator: Any = generators if self.persistent_workers else None
        return Epoch(self, engine.batches(map(self._request, chosen, itertools.cycle(generators))))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_engine": None, "_iterator": None}

    def _current_engine(self) -> Engine:
        if self.collate_fn is not self.dataset._collate_fn:
            refuse("`collate_fn`, which would need each window as Python objects")
        ahead = min(self.num_workers * (self.prefetch_factor or 2), _MOST_AHEAD)
        # To PyTorch, "cuda" is the current GPU, which Lightning sets for each rank.
        device = f"cuda:{torch.cuda.current_device()}" if str(self.device) == "cuda" else str(self.device)
        engine = self._engine
        if (
            engine is None
            or (engine.ahead, engine.device) != (ahead, device)
            or not engine.snapshot.matches(self.dataset)
        ):
            engine = self._engine = Engine(self.dataset, self.num_workers, ahead, device)
        return engine

    def _request(self, chosen: Iterable[int], generator: torch.Generator | None) -> Request:
        windows, count = np.fromiter(chosen, np.int64), len(self.dataset)
        # As unsigned numbers, negative ones are out of range too.
        if windows.view(np.uint64).max(initial=0) >= count:
            if (outside := windows[(windows < -count) | (windows >= count)]).size:
                raise IndexError(f"the sampler chose window {outside[0]}, but the data set has {count}")
            windows %= count
        if self.dataset.randomize_length is None:
            return windows, None
        # One call gives what a beta variate for each window in turn would, and only this one takes a generator.
        concentrations = torch.tensor([float(value) for value in self.dataset.randomize_length[:2]], device="cpu")
        shares = torch._sample_dirichlet(concentrations.expand(len(windows), 2), generator)
        return windows, shares.numpy()[:, 0].astype(np.float32)


class Engine(BatchLoader[Batch]):
    """The core's loader, over a data set as it stood at one time."""

    def __init__(self, dataset: TimeSeriesDataSet, workers: int, ahead: int, device: str) -> None:
        spans = Translation(dataset).spans
        arrays, keep = c_arrays(spans.arrays)
        source = Handle("source", lib.ferrocast_source_from_spans, arrays, len(arrays), spans.to_json().encode())
        options = {"sampler": "in_order", "threads": min(workers, os.cpu_count() or 1), "prefetch": ahead + 1}
        super().__init__(source, options | {"device": device}, output="torch", keep=keep)
        self.ahead, self.device, self.snapshot = ahead, device, Snapshot(dataset)
        self._targets = len(dataset.target_names) if dataset.multi_target else None

    def batches(self, requests: Iterator[Request]) -> Iterator[Batch]:
        # Workers are given their first batches before any is asked for.
        first = list(itertools.islice(requests, self.ahead))
        return self._choose(itertools.chain(first, requests), self.ahead)

    def _assemble(self, arrays: list[Any]) -> Batch:
        return batch(dict(zip(self._names, arrays, strict=True)), self._targets)


class Epoch:
    """One pass, with a length as DataLoader's iterators have."""

    def __init__(self, loader: WindowLoader, batches: Iterator[Batch]) -> None:
        self._sampler, self._batches = loader.batch_sampler, batches
        self._pin = loader.pin_memory and str(loader.device) == "cpu" and torch.cuda.is_available()

    def __iter__(self) -> Epoch:
        return self

    def __len__(self) -> int:
        return len(self._sampler)

    def __next__(self) -> Any:
        given = next(self._batches)
        return torch.utils.data._utils.pin_memory.pin_memory(given) if self._pin else given
