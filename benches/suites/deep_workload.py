"""What the measures of deep models share: their tables, their configurations and their profiles."""

import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import WORKLOADS, Argument, Bench, BenchmarkError, Run
from report import Other, Row, speedup

Settings = dict[str, Any]

MODEL, PROFILE = "deep.ferrocast", "deep-profile.json"
BF16 = {"run.precision": "bf16"}


def table(bench: Bench, name: str) -> Path:
    """One of those that benches/peers/tables.py makes."""
    folder = bench.scratch / "tables"
    bench.peer_once("deep", "tables.py", bench.data("ETTh1.csv").parent, folder)
    return folder / f"{name}.parquet"


@dataclass(frozen=True)
class Workload:
    name: str
    table: str
    holdout: int

    def _arguments(self, bench: Bench) -> tuple[Argument, ...]:
        return table(bench, self.table), "--config", WORKLOADS / f"{self.name}.yaml", "--profile", PROFILE

    def backtests(self, bench: Bench, settings: Settings | None = None) -> list[Run]:
        return bench.backtests(*self._arguments(bench), f"--holdout={self.holdout}", settings=settings)

    def fit(self, bench: Bench, settings: Settings | None = None) -> Run:
        """Fits all the rows, and leaves MODEL in the scratch folder."""
        return bench.ferrocast("fit", *self._arguments(bench), "--output", MODEL, settings=settings)

    def sampling(self, bench: Bench, peer: Run, name: str, *, at_least: float) -> Row:
        """Forecasts by the last fit. Our time is the whole process's, so it includes the files and the output."""
        settings = {"model.samples": peer["samples"]}
        runs = [bench.ferrocast("predict", MODEL, table(bench, self.table), settings=settings) for _ in range(3)]
        series = len({row["unique_id"] for row in json.loads(runs[0].output)})
        ours, other = statistics.median(run.wall_seconds for run in runs), Other(name, peer["sampling_seconds"])
        return speedup(f"{peer['samples']} paths for each of {series:,} series", ours, other, at_least=at_least)


def profile(bench: Bench) -> Any:
    """That of the last fit or backtest."""
    return json.loads((bench.scratch / PROFILE).read_text())


def step_actions(bench: Bench) -> dict[str, float]:
    """The seconds that the last fit spent on each part of its steps."""
    seconds = {action["name"]: action["seconds"] for action in profile(bench)["actions"]}
    return {name: seconds[name] for name in ("gather", "transfer", "forward", "backward", "optimiser")}


def with_bf16(measure: Callable[[], list[Row]]) -> list[Row]:
    try:
        return measure()
    except BenchmarkError as error:
        if "bf16 needs the instruction" not in str(error):
            raise
        return [Row("With bf16", "not measured: this CPU lacks bf16")]
