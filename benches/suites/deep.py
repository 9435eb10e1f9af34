"""DLinear, N-HiTS, DeepAR and the TFT beside the libraries that their users come from."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness import Bench, Run, median, peak_bytes, require_equal_fits, require_equal_scoring
from report import Other, Row, figure, megabytes, number, percent, relative, speedup
from suites.deep_workload import BF16, Workload, profile, step_actions, table, with_bf16

METRICS = {"mae": "MAE", "mse": "MSE", "smape": "sMAPE"}


@dataclass(frozen=True)
class Contest(Workload):
    """A workload with its peer and its targets."""

    peer: str
    faster: float
    metric: str
    error: float

    def run_peer(self, bench: Bench, ours: list[Run]) -> Run:
        peer = bench.peer_once("deep", "deep_fit.py", self.name, table(bench, self.table), ours[0]["steps"])
        require_equal_fits(ours[0], peer)
        require_equal_scoring(ours[0], peer)
        return peer

    def accuracy(self, ours: list[Run], peer: Run, suffix: str = "") -> Row:
        beside = Other(self.peer, peer[self.metric])
        return figure(METRICS[self.metric] + suffix, number, median(ours, self.metric), beside, at_most=self.error)

    def rows(self, bench: Bench, ours: list[Run]) -> Iterator[Row]:
        peer = self.run_peer(bench, ours)
        work = f"Fit: {ours[0]['steps']:,} steps of {ours[0]['batch_size']:,}, {ours[0]['parameters']:,} parameters"
        yield speedup(work, median(ours, "fit_seconds"), Other(self.peer, peer["fit_seconds"]), at_least=self.faster)
        yield self.accuracy(ours, peer)
        yield relative("Peak memory", megabytes, peak_bytes(ours), Other(self.peer, peer.peak_bytes), at_most=0.25)


DLINEAR_ETT = Contest("dlinear-ett", "ett", 2880, "neuralforecast", faster=150, metric="mse", error=0.38)
NHITS_ETT = Contest("nhits-ett", "ett", 2880, "neuralforecast", faster=8, metric="mse", error=0.40)
NHITS_M3 = Contest("nhits-m3", "m3", 18, "neuralforecast", faster=1.8, metric="smape", error=14.4)
DEEPAR_M3 = Contest("deepar-m3", "m3", 18, "GluonTS", faster=6, metric="smape", error=17.5)
TFT_STALLION = Contest("tft-stallion", "stallion", 6, "pytorch-forecasting", faster=12, metric="mae", error=285)


def dlinear_ett(bench: Bench) -> Iterator[Row]:
    return DLINEAR_ETT.rows(bench, DLINEAR_ETT.backtests(bench))


def nhits_ett(bench: Bench) -> Iterator[Row]:
    return NHITS_ETT.rows(bench, NHITS_ETT.backtests(bench))


def tft_stallion(bench: Bench) -> Iterator[Row]:
    return TFT_STALLION.rows(bench, TFT_STALLION.backtests(bench))


def deepar_m3(bench: Bench) -> Iterator[Row]:
    ours = DEEPAR_M3.backtests(bench)
    yield from DEEPAR_M3.rows(bench, ours)
    DEEPAR_M3.fit(bench)
    yield DEEPAR_M3.sampling(bench, DEEPAR_M3.run_peer(bench, ours), DEEPAR_M3.peer, at_least=3)


def nhits_m3(bench: Bench) -> Iterator[Row]:
    ours = NHITS_M3.backtests(bench)
    # Before the peer's minutes, so that the machine is as it was for us.
    arithmetic = list(arithmetic_rates(bench, median(ours, "fit_seconds")))
    yield from NHITS_M3.rows(bench, ours)
    yield from arithmetic

    def halved() -> list[Row]:
        runs, peer = NHITS_M3.backtests(bench, BF16), NHITS_M3.run_peer(bench, ours)
        time = speedup(
            "Fit with bf16", median(runs, "fit_seconds"), Other(NHITS_M3.peer, peer["fit_seconds"]), at_least=3
        )
        return [time, NHITS_M3.accuracy(runs, peer, " with bf16")]

    yield from with_bf16(halved)


def arithmetic_rates(bench: Bench, fit_seconds: float) -> Iterator[Row]:
    """The operations that the last backtest's program really has, over the time of a whole fit."""
    work, threads = profile(bench)["work"], profile(bench)["machine"]["threads"]
    ours = work["flops_per_step"] * work["steps"] / fit_seconds / 1e9
    program = bench.compile("fma.c", ["-march=native", "-ffp-contract=fast", "-pthread"])
    peak = max(run["flops"] / run.wall_seconds for run in (bench.run(program, threads) for _ in range(5))) / 1e9
    jax = bench.peer("jax", "jax_perceptron.py")["flops_per_second"] / 1e9
    yield figure("GFLOP/s", number, ours, Other("JAX", jax), at_least=jax)
    yield figure(f"Share of the FMA peak of {number(peak)} GFLOP/s", percent, ours / peak, at_least=0.6)


def threads(bench: Bench) -> Iterator[Row]:
    """Short fits in alternation. Noise only adds time, so the quickest of each are compared."""
    for workload, steps in ((NHITS_ETT, 30), (NHITS_M3, 15), (TFT_STALLION, 100)):
        times: dict[int, list[float]] = {1: [], 2: []}
        for count in [*times] * 3:
            run = workload.fit(bench, {"train.steps": steps, "run.threads": count})
            times[count].append(sum(step_actions(bench).values()) / run["steps"])
        alone = Other("one thread", min(times[1]))
        yield speedup(f"A step of {workload.name} on two threads", min(times[2]), alone, at_least=1.7)
