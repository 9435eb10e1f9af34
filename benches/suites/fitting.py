"""The additive model at equal work, beside NeuralProphet at its quickest and a compiled JAX scan."""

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
from report import Other, Row, figure, megabytes, number, speedup
from suites.hospital import DATA, HOLDOUT, backtest_arguments

REPEATS = 5
PEER = "NeuralProphet"


def peyton(bench: Bench) -> Iterator[Row]:
    data = bench.data("wp_log_peyton_manning.csv")
    peer = bench.peer(
        "neuralprophet", "neuralprophet_fit.py", data, "--frequency=D", "--holdout=365", "--learning-rate=0.01"
    )
    ours = bench.backtests(data, "--config", WORKLOADS / "peyton.yaml", "--holdout=365", repeats=REPEATS)
    yield from beside_neuralprophet(ours, peer, faster=1000, mae=0.48)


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
