"""Lag-Llama at its published size, beside bare PyTorch."""

from collections.abc import Iterator

from harness import Bench, Run, require_equal
from report import Other, Row, figure, megabytes, percent, speedup
from suites.deep_workload import BF16, Workload, profile, step_actions, with_bf16

WORKLOAD = Workload("lag-llama", "ett", 24)
PEER = "bare PyTorch"
PEER_STEPS = 15


def lag_llama(bench: Bench) -> Iterator[Row]:
    """Our step is the whole fit over its steps, so it also pays for the loader, precompute and the first weights."""
    ours = WORKLOAD.fit(bench)
    actions, horizon = step_actions(bench), profile(bench)["config"]["model"]["horizon"]
    peer = bench.peer("deep", "lag_llama.py", min(PEER_STEPS, ours["steps"]), ours["series"], horizon)
    require_equal(ours, peer, "batch_size", "parameters")

    def step(measure: str, run: Run, at_least: float) -> Row:
        return speedup(measure, run["fit_seconds"] / run["steps"], Other(PEER, peer["step_seconds"]), at_least=at_least)

    yield step(f"A step of {ours['batch_size']}, {ours['parameters']:,} parameters", ours, 2)
    yield figure("Loading's share of it", percent, actions["gather"] / sum(actions.values()), at_most=0.03)
    yield figure("Peak memory", megabytes, ours.peak_bytes)
    yield WORKLOAD.sampling(bench, peer, "PyTorch with its cache", at_least=5)
    yield from with_bf16(lambda: [step("A step with bf16", WORKLOAD.fit(bench, BF16), 3)])
