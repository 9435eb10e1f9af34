"""A model for each series: beside prophet-batch, on ever more series, and under the defaults."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from harness import WORKLOADS, Argument, Bench, median, peak_bytes, require_equal
from report import Other, Row, figure, megabytes, number, relative, seconds, speedup

REPEATS = 5
GROWTH_DAYS = 100
PANELS = [f"{source}-{kind}" for source in ("M1", "M3", "Tourism") for kind in ("yearly", "quarterly", "monthly")]


def table(bench: Bench, name: str, *size: Argument) -> tuple[Path, int]:
    """The file, and the test steps at the end of each series."""
    path = bench.scratch / "fleet.parquet"
    return path, bench.peer("fleet", "fleet_tables.py", name, path, *size)["horizon"]


def beside_peer(bench: Bench, job: tuple[Argument, ...], faster: float, error: str, at_most: float) -> Iterator[Row]:
    peer = bench.peer("fleet", "fleet_fit.py", "prophet-batch", *job)
    ours = [bench.peer("fleet", "fleet_fit.py", "ferrocast", *job) for _ in range(REPEATS)]
    require_equal(ours[0], peer, "points")
    time, score = (Other("prophet-batch", peer[key]) for key in ("seconds", error.lower()))
    yield speedup("Fit and forecast", median(ours, "seconds"), time, at_least=faster)
    yield figure(error, number, ours[0][error.lower()], score, at_most=at_most)


def daily(bench: Bench) -> Iterator[Row]:
    return beside_peer(bench, (table(bench, "daily")[0], WORKLOADS / "fleet-daily.yaml", "D"), 30, "MAE", 2.47)


def m3(bench: Bench) -> Iterator[Row]:
    return beside_peer(bench, (table(bench, "M3-monthly")[0], WORKLOADS / "fleet-m3.yaml", "MS"), 100, "sMAPE", 16)


def growth(bench: Bench) -> Iterator[Row]:
    """The whole command, from a Parquet file to another."""
    times, peaks = [], []
    for count in (10_000, 100_000):
        path, _ = table(bench, "daily", f"--series={count}", f"--days={GROWTH_DAYS}")
        command = ("forecast", path, "--config", WORKLOADS / "fleet-daily.yaml", "--output=forecast.parquet")
        runs = [bench.ferrocast(*command, as_json=False) for _ in range(3)]
        times.append(statistics.median(run.wall_seconds for run in runs))
        peaks.append(peak_bytes(runs))
    yield relative("Time for 100,000 series", seconds, times[1], Other("10,000", times[0]), at_most=10)
    yield relative("Peak memory for 100,000 series", megabytes, peaks[1], Other("10,000", peaks[0]), at_most=10)


def defaults(bench: Bench) -> Iterator[Row]:
    for panel in PANELS:
        path, horizon = table(bench, panel)
        command = ("backtest", path, f"--holdout={horizon}", f"--horizon={horizon}", "--set=train.per_series=true")
        ours, linear = bench.ferrocast(*command), bench.ferrocast(*command, "--set=model.growth=linear")
        others = f"`growth: linear`: {number(linear['smape'])}; seasonal naive: {number(ours['baseline']['smape'])}"
        yield Row(f"sMAPE on {panel.replace('-', ' ')}", number(ours["smape"]), others)
