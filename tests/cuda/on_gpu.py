"""Runs the op cases, model parity and benchmarks on a real GPU. `make cuda-kit` puts all that it needs beside it.

Wrong results make it fail. A speed that misses its target is only marked.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from jobs import COVARIATES, MODELS, Desk, Settings, check_parity

KIT = Path(__file__).resolve().parent
# The whole run must fit ten minutes, so a slow fit stops early and no benchmark starts late.
FIT_SECONDS, LAST_START_SECONDS, PEERS_END_SECONDS = 15, 330, 570

MONTHS = {"model.lags": 36, "model.horizon": 18}
WORKLOADS: dict[str, Settings] = {
    "additive": {"model.lags": 72, "model.horizon": 24, "train.steps": 7000, "train.batch_size": 128},
    "dlinear": {"model.lags": 480, "model.horizon": 96, "train.steps": 2000, "train.batch_size": 256},
    "nhits": MONTHS | {"model.hidden_size": 512, "train.steps": 2000, "train.batch_size": 1024},
    "deepar": MONTHS | {"train.steps": 5000, "train.batch_size": 32},
    "tft": COVARIATES | {"model.lags": 24, "model.horizon": 6, "train.steps": 3000, "train.batch_size": 128},
    "lag_llama": {"model.lags": 32, "model.layers": 8, "train.steps": 1000, "train.batch_size": 64},
}


def op_cases() -> str:
    # The others compile for cards that this machine's NVRTC need not know.
    command = [str(KIT / "unit-tests"), "--ignored", "device::cuda", "--skip", "tests::compiling"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert " 0 passed" not in ended.stdout, "no test ran"
    return ended.stdout.strip().splitlines()[-1]


def benchmark(desk: Desk, kind: str, share: float) -> str:
    """Time a whole fit on each device, CUDA's start included. One that stops early is extrapolated."""
    steps = max(1, round(share * WORKLOADS[kind]["train.steps"]))
    fixed = {"model.kind": kind, "train.solver": "gradient", "train.learning_rate": 1e-3, "train.steps": steps}
    settings, seconds = WORKLOADS[kind] | fixed, {}
    for device in "cuda", "cpu", "auto":
        run = desk.fit(device, settings | {"train.max_seconds": FIT_SECONDS * share})
        seconds[device] = run["fit_seconds"] * steps / run["steps"]
    lag = seconds["auto"] / min(seconds["cpu"], seconds["cuda"]) - 1
    times = ", ".join(f"{device} {value:.2f} s" for device, value in seconds.items())
    verdict = "" if lag <= 0.1 else ", which MISSES the target of +10%"
    return f"{times}; auto is {lag:+.0%} on the better{verdict}; it took {run['device']}: {run['device_reason']}"


def peers(data: Path, python: Path, seconds: float) -> str:
    script, binary = KIT / "benches" / "run.py", KIT / "ferrocast"
    command = map(str, [sys.executable, script, data, "gpu", "--binary", binary, "--python", "deep", python])
    ended = subprocess.run([*command], env=os.environ | {"PEER_DEVICE": "cuda"}, timeout=seconds)
    assert ended.returncode == 0, "see above"
    return "see the table above"


def passes(name: str, work: Callable[[], str]) -> bool:
    try:
        print(f"{name}: {work()}", flush=True)
    except (AssertionError, subprocess.TimeoutExpired) as failure:
        print(f"{name}: FAILED: {failure}", flush=True)
        return False
    return True


def main(folder: Path) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data, for the peers")
    parser.add_argument("--peers", type=Path, help="a Python that has benches/peers/deep.txt installed")
    parser.add_argument("--share", type=float, default=1, help="of the benchmarks' steps to take; 0 skips them")
    arguments, started = parser.parse_args(), time.monotonic()
    os.environ.setdefault("FERROCAST_CUDA_CACHE", str(folder / "kernels"))
    # NVRTC and cuBLAS may come from NVIDIA's wheels alone.
    wheels = [str(libraries) for root in sys.path for libraries in Path(root).glob("nvidia/*/lib")]
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), *wheels]))
    desk = Desk(KIT / "ferrocast", folder)
    cpu, *gpus = desk.run("devices").json()
    if not gpus:
        sys.exit(f"error: these tests need a GPU: {cpu['auto'].removeprefix('always: ')}")
    card = gpus[0]
    print(f"{card['description']}, {card['instruction_set']}; {cpu['description']}, {cpu['threads']} threads")

    outcomes = [passes("op cases", op_cases)]
    desk.write_panel()
    precisions = ["f32", "bf16"] if int(card["instruction_set"].removeprefix("sm_")) >= 80 else ["f32"]
    for kind, settings in MODELS.items():
        outcomes += [passes(f"{kind} in {each}", partial(check_parity, desk, settings, each)) for each in precisions]
    desk.write_panel(series=100, rows=1000)
    for kind in WORKLOADS if arguments.share else ():
        if time.monotonic() - started > LAST_START_SECONDS:
            print(f"fit of {kind}: not run, for lack of time")
        else:
            outcomes.append(passes(f"fit of {kind}", partial(benchmark, desk, kind, arguments.share)))
    if arguments.data and arguments.peers and arguments.peers.exists():
        seconds_left = PEERS_END_SECONDS - (time.monotonic() - started)
        outcomes.append(passes("peers", partial(peers, arguments.data, arguments.peers, seconds_left)))
    else:
        print("peers: not run; they need --data, and --peers where they are installed")
    print(f"{sum(outcomes)} of {len(outcomes)} passed in {time.monotonic() - started:.0f} s")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
