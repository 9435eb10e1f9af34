"""The price workload, and NeuralProphet's scripts with only the import changed."""

from collections.abc import Iterator

from harness import SEEDS, WORKLOADS, Argument, Bench, Run, median, require_equal, require_equal_fits
from report import Other, Row, figure, number, speedup
from suites import hospital
from suites.fitting import PEER, beside_neuralprophet, neuralprophet_on_hospital

SCRIPT = "neuralprophet", "neuralprophet_fit.py"
PRICE_DATA, PRICE_HOLDOUT = "price_ercot_dam.csv", 2554
QUICKEST, DEFAULTS = "--learning-rate=0.01", "--metrics"


def hospital_script(bench: Bench) -> tuple[Argument, ...]:
    return bench.data(hospital.DATA), "--frequency=h", f"--holdout={hospital.HOLDOUT}", "--lags=72", "--horizon=24"


def price_script(bench: Bench) -> tuple[Argument, ...]:
    terms = "--lags 168 --horizon 24 --layers 64 64 --quantiles 0.1 0.9 --past temp_celsius_houston 24 --holidays US"
    return bench.data(PRICE_DATA), "--frequency=h", f"--holdout={PRICE_HOLDOUT}", *terms.split()


def price(bench: Bench) -> Iterator[Row]:
    peer = bench.peer_once(*SCRIPT, *price_script(bench), QUICKEST)
    ours = bench.backtests(bench.data(PRICE_DATA), "--config", WORKLOADS / "price.yaml", f"--holdout={PRICE_HOLDOUT}")
    yield from beside_neuralprophet(ours, peer, faster=80, mae=4.5)


def drop_in_hospital(bench: Bench) -> Iterator[Row]:
    script = hospital_script(bench)
    yield from both_imports(bench, (*script, QUICKEST), neuralprophet_on_hospital(bench), faster=200, mae=57)


def drop_in_price(bench: Bench) -> Iterator[Row]:
    script = (*price_script(bench), QUICKEST)
    yield from both_imports(bench, script, bench.peer_once(*SCRIPT, *script), faster=80, mae=4.5)


def drop_in_defaults(bench: Bench) -> Iterator[Row]:
    """Both sides search for a learning rate, and collect metrics in each epoch."""
    for name, arguments, faster, mae in [("hospital", hospital_script, 200, 57), ("price", price_script, 80, 4.5)]:
        script = (*arguments(bench), DEFAULTS)
        yield from both_imports(bench, script, bench.peer(*SCRIPT, *script), faster=faster, mae=mae, of=f" of {name}")


def both_imports(
    bench: Bench, script: tuple[Argument, ...], peer: Run, *, faster: float, mae: float, of: str = ""
) -> Iterator[Row]:
    ours = [bench.peer(*SCRIPT, *script, "--ferrocast", f"--seed={seed}") for seed in SEEDS]
    require_equal_fits(ours[0], peer)
    require_equal(ours[0], peer, "points")
    yield speedup(f"Fit{of}", median(ours, "fit_seconds"), Other(PEER, peer["fit_seconds"]), at_least=faster)
    yield figure(f"MAE{of}", number, median(ours, "mae"), Other(PEER, peer["mae"]), at_most=mae)
