"""Runs workloads beside their peers and prints a Markdown table. docs/benchmarks.md gives the method."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import report
from environments import ROOT
from harness import ROWS_ON_DISK, Bench, BenchmarkError
from suites import (
    dataloader,
    deep,
    deep_defaults,
    defaults,
    drop_in,
    fitting,
    fleets,
    gpu,
    hosts,
    lag_llama,
    loading,
    long_series,
    on_disk,
    ranks,
    samples,
    training,
)

# To add a workload, write a function that yields its rows and name it here. Those that share a peer's
# run stand together, so that both sides meet the machine in the same state.
WORKLOADS: dict[str, Callable[[Bench], Iterator[report.Row]]] = {
    "peyton": fitting.peyton,
    "peyton-direct": fitting.peyton_direct,
    "hospital": fitting.hospital,
    "drop-in-hospital": drop_in.drop_in_hospital,
    "monitored": fitting.monitored,
    "step": fitting.step,
    "price": drop_in.price,
    "drop-in-price": drop_in.drop_in_price,
    "drop-in-defaults": drop_in.drop_in_defaults,
    "profile": training.profile,
    "warm-start": training.warm_start,
    "intervals": training.intervals,
    "predictor": hosts.predictor,
    "bindings": hosts.bindings,
    "loading": loading.loading,
    "on-disk": on_disk.on_disk,
    "hdf5": samples.hdf5,
    "long-series": long_series.long_series,
    "stallion": dataloader.stallion,
    "first-batch": dataloader.first_batch,
    "tft": dataloader.tft,
    "defaults": defaults.defaults,
    "dlinear-ett": deep.dlinear_ett,
    "nhits-ett": deep.nhits_ett,
    "nhits-m3": deep.nhits_m3,
    "deepar-m3": deep.deepar_m3,
    "tft-stallion": deep.tft_stallion,
    "threads": deep.threads,
    "lag-llama": lag_llama.lag_llama,
    "defaults-m3": deep_defaults.m3,
    "defaults-tourism": deep_defaults.tourism,
    "defaults-ett": deep_defaults.ett,
    "fleet-daily": fleets.daily,
    "fleet-m3": fleets.m3,
    "fleet-growth": fleets.growth,
    "fleet-defaults": fleets.defaults,
    "mpi": ranks.mpi,
    "ray": ranks.ray,
}
# These run only when they are named.
ON_REQUEST = {"gpu": gpu.gpu}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("workloads", nargs="*", metavar="workload", help=f"by default all: {', '.join(WORKLOADS)}")
    parser.add_argument("--prefix", type=Path, default=ROOT / "build" / "prefix", help="where ferrocast is installed")
    parser.add_argument("--binary", type=Path, help="the command line to measure, in place of the installed one")
    parser.add_argument("--package", type=Path, default=ROOT / "build" / "package", help="holds the Python package")
    parser.add_argument(
        "--python", nargs=2, action="append", default=[], metavar=("PEER", "PATH"), help="a peer that is installed"
    )
    parser.add_argument("--rows", type=int, default=ROWS_ON_DISK, help="the size of the on-disk workload")
    arguments = parser.parse_args()
    arguments.binary = arguments.binary or arguments.prefix / "bin" / "ferrocast"
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if not arguments.binary.is_file():
        parser.error(f"there is no {arguments.binary}; run `make stage`, or give --prefix")
    if unknown := [name for name in arguments.workloads if name not in WORKLOADS | ON_REQUEST]:
        parser.error(f"there is no workload `{unknown[0]}`; choose from {', '.join(WORKLOADS)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    failures = []
    # Beside the build rather than in /tmp, which may be memory: checkpoints must pay for a real disk.
    (ROOT / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build") as scratch:
        paths = (path.resolve() for path in (arguments.data, arguments.prefix, arguments.binary, arguments.package))
        data, prefix, binary, package = paths
        # A virtual environment's interpreter is a link, which must not be followed.
        interpreters = {peer: Path(path).absolute() for peer, path in arguments.python}
        bench = Bench(data, prefix, binary, package, interpreters, Path(scratch))
        bench.rows = arguments.rows
        device = json.loads(bench.ferrocast("devices").output)[0]
        machine = f"{device['description']}, {device['instruction_set']}, {device['threads']} threads"
        print(f"{machine}; load average {os.getloadavg()[0]:.1f} at the start.\n\n{report.HEADER}", flush=True)
        for name in arguments.workloads or WORKLOADS:
            try:
                for row in (WORKLOADS | ON_REQUEST)[name](bench):
                    print(report.line(name, row), flush=True)
            except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
                failures.append(f"error: {name}: {error}")
    for failure in failures:
        print(failure, file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
