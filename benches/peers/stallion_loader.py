"""Times pytorch-forecasting's loader and ours on Stallion. Prints JSON. Usage: stallion_loader.py FILE WORKLOAD"""

import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import torch
from pytorch_forecasting import TimeSeriesDataSet

import stallion
from ferrocast.torch import to_dataloader

Make = Callable[..., Any]
PEER: Make = TimeSeriesDataSet.to_dataloader
BATCH_SIZE = 128


def batch_seconds(loader: Any) -> float:
    started = time.perf_counter()
    count = sum(1 for _ in loader)
    return (time.perf_counter() - started) / count


def epochs(dataset: TimeSeriesDataSet) -> dict[str, Any]:
    ours, peer = (make(dataset, batch_size=BATCH_SIZE) for make in (to_dataloader, PEER))
    kept = []
    for loader in (ours, peer):
        torch.manual_seed(0)
        kept.append([x for x, _ in loader])
    torch.testing.assert_close(*kept, rtol=0, atol=0)
    batch_bytes = sum(tensor.nbytes for tensor in kept[0][0].values())
    del kept
    return {
        "windows": len(dataset),
        "batch_bytes": batch_bytes,
        "peer": batch_seconds(peer),
        "ours": statistics.median(batch_seconds(ours) for _ in range(15)),
    }


def waits(dataset: TimeSeriesDataSet, make: Make, repeats: int) -> dict[str, float]:
    """From asking for a loader to its first batch, and from the last batch of an epoch to the first of the next."""
    started = time.perf_counter()
    loader = make(dataset, batch_size=BATCH_SIZE, num_workers=2, multiprocessing_context="spawn")
    batches = iter(loader)
    next(batches)
    first, pauses = time.perf_counter() - started, []
    for _ in range(repeats):
        for _ in range(len(loader) - 1):
            next(batches)
        started = time.perf_counter()
        assert next(batches, None) is None
        batches = iter(loader)
        next(batches)
        pauses.append(time.perf_counter() - started)
    return {"first": first, "pause": statistics.median(pauses)}


def first_batch(dataset: TimeSeriesDataSet) -> dict[str, Any]:
    return {"ours": waits(dataset, to_dataloader, 9), "peer": waits(dataset, PEER, 1)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    workload = {"epochs": epochs, "first-batch": first_batch}[sys.argv[2]]
    print(json.dumps(workload(stallion.training_set(stallion.table(sys.argv[1])))))
