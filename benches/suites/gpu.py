"""The deep models on a GPU, beside their peers on the same card. `make test-cuda` runs it, with PEER_DEVICE=cuda."""

import os
from collections.abc import Iterator

from harness import Bench, BenchmarkError, require_equal
from report import Other, Row, speedup
from suites import lag_llama
from suites.deep import DEEPAR_M3, TFT_STALLION
from suites.deep_workload import step_actions

CUDA = {"run.device": "cuda"}
LAG_LLAMA_STEPS = 300


def gpu(bench: Bench) -> Iterator[Row]:
    """Both sides' fits pay for starting CUDA. With FERROCAST_CUDA_CACHE, only our first compiles its kernels."""
    if os.environ.get("PEER_DEVICE") != "cuda":
        raise BenchmarkError("set PEER_DEVICE=cuda, so that the peers run on the GPU too")
    for contest in TFT_STALLION, DEEPAR_M3:
        ours = contest.backtests(bench, CUDA)
        peer, seconds = contest.run_peer(bench, ours), min(run["fit_seconds"] for run in ours)
        yield speedup(f"Fit of {contest.name}", seconds, Other(contest.peer, peer["fit_seconds"]), at_least=10)
        yield contest.accuracy(ours, peer, f" of {contest.name}")

    fit = lag_llama.WORKLOAD.fit(bench, CUDA | {"train.steps": LAG_LLAMA_STEPS})
    step = sum(step_actions(bench).values()) / fit["steps"]
    peer = bench.peer("deep", "lag_llama.py", LAG_LLAMA_STEPS, 1, 1)
    require_equal(fit, peer, "batch_size", "parameters")
    yield speedup("A step of Lag-Llama", step, Other(lag_llama.PEER, peer["step_seconds"]), at_least=2)
