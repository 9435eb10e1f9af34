"""What the trainer's features cost and give on hospital: the profile, warm starts and intervals."""

import statistics
from collections.abc import Iterator

from harness import Bench, Run, median
from report import Other, Row, figure, number, percent, relative, seconds
from suites import hospital

PAIRS = 30


def profile(bench: Bench) -> Iterator[Row]:
    arguments = hospital.backtest_arguments(bench)
    # In alternation, so that a drift in the machine's speed falls on both. Noise only adds time, and here
    # it is larger than the effect, so the quickest of each are compared.
    plain, profiled = [], []
    for _ in range(PAIRS):
        plain.append(bench.ferrocast("backtest", *arguments).wall_seconds)
        profiled.append(bench.ferrocast("backtest", *arguments, "--profile").wall_seconds)
    without = Other("without", min(plain))
    yield relative("The process with `--profile`", seconds, min(profiled), without, at_most=1.03)

    program, config = bench.compile("profile.c"), hospital.config_json(bench)
    shares = [accounted(bench.run(program, bench.data(hospital.DATA), config)) for _ in range(9)]
    yield figure("Share of a host's wall time in the actions", percent, statistics.median(shares), at_least=0.98)


def accounted(run: Run) -> float:
    return float(sum(action["seconds"] for action in run["profile"]["actions"]) / run["wall_seconds"])


def warm_start(bench: Bench) -> Iterator[Row]:
    """Each day of the holdout brings a refit and a forecast. Never refitting shows what a refit is worth."""
    arguments = hospital.backtest_arguments(bench)
    stale, warm, fresh = (
        bench.backtests(*arguments, "--stride=24", f"--refit={refit}", settings={"train.epochs": "auto"})
        for refit in ("none", "warm", "full")
    )
    refits, first_fit = warm[0]["fits"] - 1, stale[0]["steps"]
    warm_steps, fresh_steps = (runs[0]["steps"] - first_fit for runs in (warm, fresh))
    yield relative(f"Steps of {refits} daily refits", number, warm_steps, Other("fresh fits", fresh_steps), at_most=0.1)
    mae = median(warm, "mae")
    yield relative("Their MAE", number, mae, Other("fresh fits", median(fresh, "mae")), at_most=1)
    yield figure("Their MAE", number, mae, Other("no refit", median(stale, "mae")))


def intervals(bench: Bench) -> Iterator[Row]:
    arguments = hospital.backtest_arguments(bench)
    for source, name in (("conformal", "conformal"), ("quantile", "trained")):
        runs = bench.backtests(*arguments, settings={"model.quantiles": [0.1, 0.9], "model.intervals": source})
        yield figure(f"Coverage of {name} 80% intervals on hospital", percent, median(runs, "coverage"))
