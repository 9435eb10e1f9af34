"""Accuracy on public series when both sides choose their own epochs, batch size, rate and seasons."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from environments import ROOT
from harness import Bench, median, require_equal_scoring
from report import Other, Row, number, relative
from suites import hospital


@dataclass(frozen=True)
class Task:
    name: str
    data: Path
    frequency: str
    holdout: int
    horizon: int
    lags: int = 0


def last_rows(bench: Bench, name: str, count: int) -> Path:
    """The end of a file that would take the peer minutes as a whole."""
    header, *rows = bench.data(name).read_text().splitlines()
    path = bench.scratch / name
    path.write_text("\n".join([header, *rows[-count:], ""]))
    return path


def defaults(bench: Bench) -> Iterator[Row]:
    passengers = bench.data("air_passengers.csv")
    tasks = [
        Task("peyton", bench.data("wp_log_peyton_manning.csv"), "D", holdout=365, horizon=365),
        Task("R page views", bench.data("wp_log_R_outliers1.csv"), "D", holdout=365, horizon=365),
        Task("air passengers", passengers, "MS", holdout=24, horizon=24),
        Task("air passengers", passengers, "MS", holdout=24, horizon=12, lags=12),
        Task("CO₂", ROOT / "examples" / "data" / "co2.csv", "W-SAT", holdout=104, horizon=104),
        Task("Yosemite", last_rows(bench, "yosemite_temps.csv", 2880), "5min", holdout=576, horizon=12, lags=36),
        Task("sunspots", last_rows(bench, "sunspots.csv", 3650), "D", holdout=365, horizon=7, lags=30),
        Task("hospital", bench.data(hospital.DATA), "h", holdout=hospital.HOLDOUT, horizon=24, lags=72),
    ]
    for task in tasks:
        split = (task.data, f"--holdout={task.holdout}", f"--horizon={task.horizon}")
        peer = bench.peer(
            "neuralprophet", "neuralprophet_fit.py", *split, f"--lags={task.lags}", f"--frequency={task.frequency}"
        )
        ours = bench.backtests(*split, settings={"model.lags": task.lags})
        require_equal_scoring(ours[0], peer)
        measure = f"MAE on {task.name}" + (f", {task.lags} lags" if task.lags else "") + f", horizon {task.horizon}"
        yield relative(measure, number, median(ours, "mae"), Other("NeuralProphet", peer["mae"]), at_most=1)
