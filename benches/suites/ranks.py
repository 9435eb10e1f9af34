"""What training on several ranks costs: over MPI, and over Ray."""

import json
import math
import random
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from environments import ROOT
from harness import Bench, median
from report import Other, Row, figure, number, seconds

SERIES, DAYS = 1000, 1461
MPIRUN = "sh", ROOT / "tests" / "mpi" / "mpirun.sh"


@dataclass(frozen=True)
class Network:
    """A model whose steps are timed. Its batch is that of all ranks together."""

    kind: str
    model: dict[str, int]
    batch_size: int
    steps: int

    def train(self) -> dict[str, float]:
        return {"batch_size": self.batch_size, "learning_rate": 0.001, "validation": 0}


NETWORKS = {
    "small": Network("DLinear", {"lags": 56, "horizon": 28}, batch_size=256, steps=4000),
    "large": Network("NHiTS", {"lags": 56, "horizon": 28, "hidden_size": 512, "layers": 3}, batch_size=1024, steps=40),
}


def panel(bench: Bench) -> Path:
    """Daily series with a level, a weekly season and noise."""
    path, generator = bench.scratch / "ranks.csv", random.Random(0)
    if not path.exists():
        days = [date.fromordinal(date(2020, 1, 1).toordinal() + day).isoformat() for day in range(DAYS)]
        with path.open("w") as file:
            file.write("unique_id,ds,y\n")
            for key in range(SERIES):
                values = (
                    100 + key % 50 + 9 * math.sin(day * math.tau / 7) + generator.gauss(0, 3) for day in range(DAYS)
                )
                file.writelines(f"{key},{day},{value:.2f}\n" for day, value in zip(days, values, strict=True))
    return path


def mpi(bench: Bench) -> Iterator[Row]:
    flags = bench.run("pkg-config", "--cflags", "--libs", "ferrocast", "ompi-c").output
    program = bench.compile("mpi/steps.c", shlex.split(flags))
    for name, network in NETWORKS.items():
        model, train = network.model | {"kind": network.kind.lower()}, network.train() | {"steps": 2 * network.steps}
        config = json.dumps({"model": model, "train": train, "run": {"threads": 1, "device": "cpu"}})
        runs = [[bench.run(*MPIRUN, n, program, panel(bench), config, network.steps) for n in (1, 2)] for _ in range(3)]
        one, two = zip(*runs, strict=True)
        size = f"{one[0]['summary']['parameters']:,} parameters, batches of {network.batch_size:,}"
        step, alone = median(two, "seconds"), Other("one rank", median(one, "seconds"))
        yield figure(f"A step on two ranks of a core each: {name} ({size})", seconds, step, alone)
        yield figure("Of that, in the all-reduce", seconds, median(two, "all_reduce_seconds"))
        yield figure("Bytes summed in a step", number, median(two, "bytes"))
        yield figure("All-reduces in a step", number, median(two, "calls"))


def ray(bench: Bench) -> Iterator[Row]:
    models = {name: [each.kind, each.model | each.train(), each.steps] for name, each in NETWORKS.items()}
    run = bench.peer("ray", "ray_fits.py", panel(bench), json.dumps(models))
    yield figure("Starting a local Ray", seconds, run["start"])
    fleet = run["fleet"]
    local = Other("local", fleet["local"])
    yield figure(f"A fleet of {SERIES:,} series, read, fitted and forecast", seconds, fleet["first"], local)
    yield figure("Again, with Ray's workers running", seconds, fleet["second"], local)
    for name in NETWORKS:
        fit = run[name]
        yield figure(f"A step on two workers: {name}", seconds, fit["step"], Other("local", fit["local_step"]))
        yield figure("The rest of that fit", seconds, fit["rest"], Other("local", fit["local_rest"]))
