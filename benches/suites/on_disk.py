"""Datasets on disk: preparing, opening, appending and training, within a bound on the heap."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import Argument, Bench, BenchmarkError, Run, median
from report import Other, Row, figure, megabytes, relative, seconds

HEAP_BYTES = 512_000_000
REPEATS = 3
FIT = {
    "model.kind": "dlinear",
    "model.lags": 96,
    "model.horizon": 24,
    "train.steps": 20_000,
    "train.batch_size": 256,
    "train.learning_rate": 0.001,
    "train.validation": 0,
    "run.device": "cpu",
}
NOT_STEPS = ("read", "precompute", "range test", "validation", "callbacks", "checkpoint", "logs")


@dataclass(frozen=True)
class Case:
    """`steps` is None for one series of all the rows. `share` is of the rows, for a format that fills the disk."""

    steps: int | None
    order: str
    format: str = "parquet"
    share: float = 1.0


TRAINED = Case(2000, "by time")
CASES = [
    TRAINED,
    Case(2000, "by series"),
    Case(200, "scattered"),
    Case(None, "scattered"),
    Case(2000, "by time", "csv", 0.25),
]


def on_disk(bench: Bench) -> Iterator[Row]:
    opener, dataset, whole = bench.compile("open.c"), bench.scratch / "dataset", bench.scratch / "whole.parquet"
    for case in CASES:
        rows = int(bench.rows * case.share)
        steps = case.steps or rows
        series = max(rows // steps, 1)
        shape = (f"--series={series}", f"--order={case.order}", f"--format={case.format}")
        more = [f"--whole={whole}"] if case == TRAINED else []
        prepared = prepare(bench, dataset, [*shape, f"--steps={steps}", *more])
        if (prepared["rows"], prepared["series"], prepared["gaps"]) != (series * steps, series, 0):
            raise BenchmarkError(f"the dataset is not that of the rows: {prepared.output}")
        name = f"{series:,} series of {steps:,} steps, {case.order}, from {case.format}"
        yield figure(f"Prepare {name}", seconds, prepared.wall_seconds)
        yield figure("Its peak heap", megabytes, prepared.peak_heap_bytes, at_most=HEAP_BYTES)
        yield figure(
            "Open it", seconds, median([bench.run(opener, dataset) for _ in range(7)], "seconds"), at_most=0.05
        )
        if case == TRAINED:
            yield from training(bench, dataset, whole)
            whole.unlink()
        appended = prepare(bench, dataset, [*shape, "--steps=1", f"--first-step={steps}"], "--append")
        yield figure("Append a step to each series", seconds, appended.wall_seconds)
        shutil.rmtree(dataset)


def prepare(bench: Bench, dataset: Path, shape: list[str], *flags: Argument) -> Run:
    parts = bench.scratch / "parts"
    bench.peer("polars", "polars_parts.py", parts, *shape)
    try:
        return bench.ferrocast("prepare", parts, "--output", dataset, *flags, heap_bytes=HEAP_BYTES)
    finally:
        shutil.rmtree(parts)


def training(bench: Bench, dataset: Path, whole: Path) -> Iterator[Row]:
    profile = bench.scratch / "profile.json"

    def fit(data: Path, heap_bytes: int | None) -> tuple[float, Run]:
        run = bench.ferrocast(
            "fit", data, "--output=model", f"--profile={profile}", settings=FIT, heap_bytes=heap_bytes
        )
        actions = json.loads(profile.read_text())["actions"]
        return sum(action["seconds"] for action in actions if action["name"] not in NOT_STEPS) / run["steps"], run

    # In alternation, and the quickest of each, since noise only adds time.
    pairs = [(fit(dataset, HEAP_BYTES), fit(whole, None)) for _ in range(REPEATS)]
    on_disk, in_memory = ([pair[side] for pair in pairs] for side in (0, 1))
    beside = Other("In memory", min(step for step, _ in in_memory))
    yield relative("A step of training on it", seconds, min(step for step, _ in on_disk), beside, at_most=1.2)
    heap = max(run.peak_heap_bytes for _, run in on_disk)
    beside = Other("In memory", max(run.peak_bytes for _, run in in_memory))
    yield figure("The peak heap of that fit", megabytes, heap, beside, at_most=HEAP_BYTES)
