"""Shuffled batches from HDF5, beside h5py under a PyTorch DataLoader with two workers."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from harness import Bench, require_equal
from report import Other, Row, speedup

SCRIPT = "hdf5_loader.py"
# A quarter of the decoded file.
SMALL_CACHE_MB = 26


class Case(NamedTuple):
    name: str
    layout: dict[str, Any]
    # The peer's batches all cost the same, so where they are slow a few tell the time.
    peer_batches: int
    beyond_cache: bool = False


CASES = [
    Case("contiguous", {}, 198),
    Case("chunks of 32 rows", {"chunks": 32}, 100),
    Case("gzip, a chunk for each row", {"chunks": 1, "compression": "gzip"}, 100),
    Case("gzip, chunks of 32 rows", {"chunks": 32, "compression": "gzip"}, 30, beyond_cache=True),
    Case("gzip and shuffle, h5py's chunks", {"chunks": True, "compression": "gzip", "shuffle": True}, 4),
]


def hdf5(bench: Bench) -> Iterator[Row]:
    path = bench.scratch / "samples.h5"
    for case in CASES:
        bench.peer("loaders", SCRIPT, "write", path, f"--layout={json.dumps(case.layout)}")
        peer = bench.peer("loaders", SCRIPT, "h5py", path, f"--batches={case.peer_batches}")
        measures: dict[str, list[str]] = {f"A batch: {case.name}": []}
        if case.beyond_cache:
            measures["The same, four times the cache's size"] = [f"--cache-mb={SMALL_CACHE_MB}"]
        for measure, arguments in measures.items():
            ours = bench.peer("loaders", SCRIPT, "ferrocast", path, *arguments)
            require_equal(ours, peer, "batch_size")
            yield speedup(measure, ours["seconds"], Other("h5py", peer["seconds"]), at_least=3)
