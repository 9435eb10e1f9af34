"""The additive model beside NeuralProphet at its quickest, and beside a compiled JAX scan."""

from collections.abc import Iterator
from typing import Any

from harness import (
    WORKLOADS,
    Bench,
    BenchmarkError,
    Run,
    median,
    peak_bytes,
    require_equal_fits,
    require_equal_scoring,
)
from report import Other, Row, figure, megabytes, number, relative, seconds, speedup
from suites.hospital import DATA, HOLDOUT, backtest_arguments

REPEATS = 5
PEER = "NeuralProphet"
PEYTON = "wp_log_peyton_manning.csv"


def peyton(bench: Bench) -> Iterator[Row]:
    peer = neuralprophet_on_peyton(bench)
    yield from beside_neuralprophet(backtest_peyton(bench, "peyton.yaml"), peer, faster=1000, mae=0.48)


def peyton_direct(bench: Bench) -> Iterator[Row]:
    """Not equal work: the same model and rows, by another method."""
    peer = neuralprophet_on_peyton(bench)
    ours, descent = backtest_peyton(bench, "peyton-direct.yaml"), backtest_peyton(bench, "peyton.yaml")
    require_equal_scoring(ours[0], peer)
    time = median(ours, "fit_seconds")
    work = f"Fit by the direct solver, not equal work: {ours[0]['steps']} iterations"
    yield speedup(work, time, Other(PEER, peer["fit_seconds"]), at_least=1700)
    yield figure("Its time", seconds, time, Other("gradient descent", median(descent, "fit_seconds")), at_most=5e-3)
    lowest = Other("gradient descent", min(run["loss"] for run in descent))
    yield relative("Its training loss", number, median(ours, "loss"), lowest, at_most=1)
    yield figure("MAE", number, median(ours, "mae"), Other(PEER, peer["mae"]), at_most=0.48)


def hospital(bench: Bench) -> Iterator[Row]:
    peer = neuralprophet_on_hospital(bench)
    yield from beside_neuralprophet(backtest_hospital(bench, "hospital.yaml"), peer, faster=300, mae=57)


def monitored(bench: Bench) -> Iterator[Row]:
    """We validate, log and save checkpoints. The peer still does none of that."""
    peer = neuralprophet_on_hospital(bench)
    ours = backtest_hospital(bench, "monitored.yaml")
    require_equal_fits(ours[0], peer)
    epochs = (bench.scratch / "monitored.jsonl").read_text().splitlines()
    written = (bench.scratch / "monitored.checkpoint").is_file() and any((bench.scratch / "monitored").iterdir())
    if not (written and epochs and all("validation_loss" in epoch for epoch in epochs)):
        raise BenchmarkError("the fit left no checkpoint, no event file or no validation in its log")
    beside = Other(PEER, peer["fit_seconds"])
    yield speedup("Fit, with a checkpoint each 1,000 steps", median(ours, "fit_seconds"), beside, at_least=200)
    often = backtest_hospital(bench, "monitored.yaml", {"train.checkpoint_steps": -(-peer["steps"] // len(epochs))})
    yield speedup("Fit, with a checkpoint each epoch", median(often, "fit_seconds"), beside)


def step(bench: Bench) -> Iterator[Row]:
    """Our side is the whole fit over its steps, so it also pays for precompute and shuffling."""
    peer = bench.peer("jax", "jax_scan.py")
    ours = backtest_hospital(bench, "hospital.yaml")
    require_equal_fits(ours[0], peer)
    beside = Other("JAX", peer["fit_seconds"] / peer["steps"])
    yield speedup("A step of hospital", median(ours, "fit_seconds") / ours[0]["steps"], beside, at_least=5)


def backtest_peyton(bench: Bench, config: str) -> list[Run]:
    return bench.backtests(bench.data(PEYTON), "--config", WORKLOADS / config, "--holdout=365", repeats=REPEATS)


def neuralprophet_on_peyton(bench: Bench) -> Run:
    settings = ("--frequency=D", "--holdout=365", "--learning-rate=0.01")
    return bench.peer_once("neuralprophet", "neuralprophet_fit.py", bench.data(PEYTON), *settings)


def backtest_hospital(bench: Bench, config: str, settings: dict[str, Any] | None = None) -> list[Run]:
    return bench.backtests(*backtest_arguments(bench, config), settings=settings, repeats=REPEATS)


def neuralprophet_on_hospital(bench: Bench) -> Run:
    settings = ("--frequency=h", f"--holdout={HOLDOUT}", "--lags=72", "--horizon=24", "--learning-rate=0.01")
    return bench.peer_once("neuralprophet", "neuralprophet_fit.py", bench.data(DATA), *settings)


def beside_neuralprophet(ours: list[Run], peer: Run, *, faster: float, mae: float) -> Iterator[Row]:
    require_equal_fits(ours[0], peer)
    require_equal_scoring(ours[0], peer)
    work = f"Fit: {ours[0]['steps']:,} steps of {ours[0]['batch_size']}, {ours[0]['parameters']:,} parameters"
    yield speedup(work, median(ours, "fit_seconds"), Other(PEER, peer["fit_seconds"]), at_least=faster)
    yield figure("MAE", number, median(ours, "mae"), Other(PEER, peer["mae"]), at_most=mae)
    yield figure("Peak memory", megabytes, peak_bytes(ours), Other(PEER, peer.peak_bytes), at_most=60e6)
