"""The deep models' accuracy when only their kind and the horizon are given."""

from collections.abc import Iterator

from harness import Bench, median
from report import Other, Row, figure, number, percent, relative, seconds
from suites.deep_workload import table

KINDS = {"dlinear": "DLinear", "nhits": "N-HiTS", "deepar": "DeepAR", "tft": "TFT"}
# How far above a published error ours may lie.
MARGIN = 1.03


def m3(bench: Bench) -> Iterator[Row]:
    """N-HiTS is held to the figure of N-BEATS, from which it descends."""
    return monthly(bench, "m3", 18, {"nhits": Other("N-BEATS, published", 0.93)})


def tourism(bench: Bench) -> Iterator[Row]:
    return monthly(bench, "tourism", 24, {"deepar": Other("published", 1.41)})


def monthly(bench: Bench, panel: str, horizon: int, published: dict[str, Other]) -> Iterator[Row]:
    for kind, name in KINDS.items():
        settings = {"model.kind": kind, "model.horizon": horizon, "model.quantiles": [0.1, 0.9]}
        runs = bench.backtests(table(bench, panel), f"--holdout={horizon}", settings=settings)
        mase, naive = median(runs, "mase"), Other("seasonal naive", runs[0]["baseline"]["mase"])
        measure = f"{name}: MASE after {seconds(median(runs, 'fit_seconds'))}"
        yield relative(measure, number, mase, naive, at_most=1)
        if kind in published:
            yield relative(f"{name}: the same", number, mase, published[kind], at_most=MARGIN)
        yield figure(f"{name}: coverage of 80% intervals", percent, median(runs, "coverage"))


def ett(bench: Bench) -> Iterator[Row]:
    for kind, published in (("dlinear", 0.375), ("nhits", 0.378)):
        runs = bench.backtests(
            table(bench, "ett"), "--holdout=2880", settings={"model.kind": kind, "model.horizon": 96}
        )
        measure = f"{KINDS[kind]}: MSE after {seconds(median(runs, 'fit_seconds'))}"
        yield relative(measure, number, median(runs, "mse"), Other("published", published), at_most=MARGIN)
