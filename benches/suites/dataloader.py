"""`ferrocast.torch.to_dataloader` beside pytorch-forecasting's own, in one process and on one data set."""

from collections.abc import Iterator

from harness import Bench, BenchmarkError, Run
from report import Other, Row, speedup

PEER = "pytorch-forecasting"


def measure(bench: Bench, workload: str) -> Run:
    return bench.peer("loaders", "stallion_loader.py", bench.data("stallion.parquet"), workload)


def stallion(bench: Bench) -> Iterator[Row]:
    """The script fails unless both give identical batches for a whole epoch."""
    run = measure(bench, "epochs")
    work = f"A batch of {run['batch_bytes'] / 1e6:.1f} MB, from {run['windows']:,} windows"
    yield speedup(work, run["ours"], Other(PEER, run["peer"]), at_least=100)


def first_batch(bench: Bench) -> Iterator[Row]:
    run = measure(bench, "first-batch")
    ours, peer = run["ours"], run["peer"]
    yield speedup("The first batch, with two workers", ours["first"], Other(PEER, peer["first"]), at_least=200)
    yield speedup("The pause between epochs", ours["pause"], Other(PEER, peer["pause"]))


def tft(bench: Bench) -> Iterator[Row]:
    run = bench.peer("loaders", "tft_example.py")
    ours, peer = run["ours"], run["peer"]
    if ours["loss"] != peer["loss"]:
        raise BenchmarkError(f"the validation loss is {ours['loss']} on our loader and {peer['loss']} on the peer's")
    yield speedup(f"The whole TFT example, with {ours['steps']} steps", ours["seconds"], Other(PEER, peer["seconds"]))
