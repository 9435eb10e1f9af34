"""Writes an HDF5 file of samples, or times shuffled batches from it with either loader. Prints one JSON object."""

import argparse
import itertools
import json
import time
from typing import Any

import h5py
import numpy as np
import torch

BATCH_SIZE = 128


class H5pySamples(torch.utils.data.Dataset[dict[str, Any]]):
    """Each worker opens the file once and keeps its datasets, which is h5py at its quickest."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.datasets: dict[str, Any] = {}
        with h5py.File(path) as file:
            self.rows = len(file["y"])

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, index: int) -> dict[str, Any]:
        self.datasets = self.datasets or dict(h5py.File(self.path))
        return {name: dataset[index] for name, dataset in self.datasets.items()}


def write(path: str, rows: int, layout: dict[str, Any]) -> dict[str, Any]:
    """Random walks of 8 channels and 128 steps, to two decimals as sensors give them. `y` is the row's number."""
    x = np.random.default_rng(0).standard_normal((rows, 128, 8), "float32").cumsum(axis=1).round(2)
    if isinstance(layout.get("chunks"), int) and layout["chunks"] is not True:
        layout["chunks"] = (layout["chunks"], *x.shape[1:])
    with h5py.File(path, "w") as file:
        file["y"] = np.arange(rows)
        return {"chunks": file.create_dataset("x", data=x, **layout).chunks}


def measure(side: str, path: str, batches: int, cache_mb: int | None) -> dict[str, Any]:
    """One pass from a new loader, so nothing is in our cache. The peer's clock starts once its workers deliver."""
    if side == "ferrocast":
        import ferrocast as fc

        started = time.perf_counter()
        epoch = iter(fc.SampleLoader(path, batch_size=BATCH_SIZE, output="torch", threads=2, cache_mb=cache_mb))
    else:
        loader = torch.utils.data.DataLoader(H5pySamples(path), BATCH_SIZE, shuffle=True, num_workers=2)
        epoch = iter(loader)
        next(epoch), next(epoch)
        started = time.perf_counter()
    count = 0
    for batch in itertools.islice(epoch, batches):
        count, last = count + 1, batch
    seconds = (time.perf_counter() - started) / count
    with h5py.File(path) as file:
        if not np.array_equal(last["x"][-1].numpy(), file["x"][int(last["y"][-1])]):
            raise SystemExit("the last sample is not the file's")
    return {"seconds": seconds, "batch_size": BATCH_SIZE}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("job", choices=["write", "ferrocast", "h5py"])
parser.add_argument("path")
parser.add_argument("--rows", type=int, default=25_600)
parser.add_argument("--layout", type=json.loads, default={}, help="keywords of create_dataset; `chunks` may be rows")
parser.add_argument("--batches", type=int, default=10**9)
parser.add_argument("--cache-mb", type=int)

if __name__ == "__main__":
    given = parser.parse_args()
    if given.job == "write":
        print(json.dumps(write(given.path, given.rows, given.layout)))
    else:
        print(json.dumps(measure(given.job, given.path, given.batches, given.cache_mb)))
