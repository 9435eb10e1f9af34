"""Runs every model through the command line, on the stand-in or on a GPU. It needs only the standard library."""

import datetime
import json
import math
import os
import random
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Settings = dict[str, Any]

COVARIATES = {"data.static": ["region"], "data.future": ["price"]}
WINDOW = {"model.lags": 8, "model.horizon": 3, "model.quantiles": [0.1, 0.9]}
DEEP = WINDOW | {"model.hidden_size": 8, "model.dropout": 0.1}
SAMPLING = DEEP | {"model.lag_steps": [1, 2, 7], "model.samples": 5}
MODELS: dict[str, Settings] = {
    "additive": WINDOW | COVARIATES | {"model.ar_layers": [5], "model.holidays": ["US"], "model.trend_penalty": 0.1},
    "dlinear": {"model.kind": "dlinear"} | WINDOW | {"model.moving_average": 3},
    "nhits": {"model.kind": "nhits"} | DEEP | COVARIATES,
    "deepar": {"model.kind": "deepar"} | SAMPLING | COVARIATES,
    "tft": {"model.kind": "tft"} | DEEP | COVARIATES | {"data.past": ["heat"]},
    "lag_llama": SAMPLING | {"model.kind": "lag_llama", "model.layers": 2, "model.attention_heads": 2},
}
# Its products are large enough for cuBLAS, which alone narrows them to bf16.
MODELS["wide nhits"] = MODELS["nhits"] | {
    "model.hidden_size": 384,
    "model.pooling": [1],
    "model.downsampling": [1],
    "train.batch_size": 120,
    "train.learning_rate": 1e-3,
}
FEW_STEPS = {"train.solver": "gradient", "train.steps": 4, "train.batch_size": 5, "train.learning_rate": 0.01}


@dataclass(frozen=True)
class Run:
    """A process that has ended. Indexing reads the JSON that it printed."""

    status: int
    output: str
    errors: str

    def json(self) -> Any:
        assert self.status == 0, f"it ended with {self.status}:\n{self.errors}"
        return json.loads(self.output)

    def __getitem__(self, key: str) -> Any:
        return self.json()[key]


@dataclass
class Desk:
    """A folder with a panel in it, and the command line to run there."""

    binary: Path
    folder: Path
    variables: Mapping[str, str] = field(default_factory=dict)

    def write_panel(self, series: int = 3, rows: int = 60, ahead: int = 3) -> None:
        """Write daily counts with a weekly season, a few gaps and covariates, and the prices to come."""
        draw, first = random.Random(0), datetime.date(2020, 12, 1)
        days = [first + datetime.timedelta(days=row) for row in range(rows + ahead)]
        with (self.folder / "panel.csv").open("w") as panel, (self.folder / "future.csv").open("w") as future:
            panel.write("unique_id,ds,y,region,price,heat\n")
            future.write("unique_id,ds,price\n")
            for number in range(series):
                for row, day in enumerate(days):
                    price, heat = draw.uniform(1, 2), draw.gauss(0, 1)
                    value = round((5 + number % 5) * (15 + 3 * math.sin(row * 2 * math.pi / 7) - 2 * price + heat))
                    if row >= rows:
                        future.write(f"s{number},{day},{price:.3f}\n")
                    elif row % 23 != 11:
                        panel.write(f"s{number},{day},{value},r{number % 2},{price:.3f},{heat:.3f}\n")

    def run(self, *arguments: str, settings: Settings | None = None) -> Run:
        changes = [f"--set={key}={json.dumps(value)}" for key, value in (settings or {}).items()]
        command = [str(self.binary), *arguments, *changes, "--json"]
        variables = os.environ | self.variables
        ended = subprocess.run(command, cwd=self.folder, env=variables, capture_output=True, text=True, timeout=300)
        return Run(ended.returncode, ended.stdout, ended.stderr)

    def fit(self, device: str, settings: Settings, *arguments: str, model: str = "model") -> Run:
        return self.run("fit", "panel.csv", "--output", model, *arguments, settings=settings | {"run.device": device})

    def forecast(self, device: str, settings: Settings, model: str = "model") -> list[float]:
        """Give every number of the forecast by a model that was fitted with `settings`."""
        future = ["--future", "future.csv"] if "data.future" in settings else []
        rows = self.run("predict", model, "panel.csv", *future, settings={"run.device": device}).json()
        return [value for row in rows for value in row.values() if isinstance(value, float)]


def distance(ours: list[float], theirs: list[float]) -> float:
    return math.dist(ours, theirs) / math.hypot(*theirs)


def check_parity(desk: Desk, settings: Settings, precision: str) -> str:
    """Hold a short fit and its forecast on the GPU against the CPU's in f32, and say how near they came.

    Each device forecasts with the other's model. The fits must differ by far less than training moved them.
    """
    settings = FEW_STEPS | {"train.validation": 6} | settings
    desk.fit("cpu", settings | {"train.learning_rate": 1e-9}, model="untrained").json()
    on_cpu = desk.fit("cpu", settings, model="cpu")
    on_gpu = desk.fit("cuda", settings | {"run.precision": precision}, model="gpu")
    assert (on_cpu["device"], on_gpu["device"]) == ("cpu", "cuda:0")
    expected = desk.forecast("cpu", settings, "cpu")
    moved = distance(desk.forecast("cpu", settings, "untrained"), expected)
    gaps = {
        "loss": abs(on_gpu["loss"] / on_cpu["loss"] - 1),
        "validation loss": abs(on_gpu["validation_loss"] / on_cpu["validation_loss"] - 1),
        "training": distance(desk.forecast("cpu", settings, "gpu"), expected) / moved,
        "forecast": distance(desk.forecast("cuda", settings, "cpu"), expected),
    }
    limits = [1e-4, 1e-3, 1e-2, 1e-4] if precision == "f32" else [1e-2, 2e-2, 0.2, 1e-4]
    report = ", ".join(f"{name} {gap:.1e}" for name, gap in gaps.items())
    assert all(gap <= limit for gap, limit in zip(gaps.values(), limits, strict=True)), report
    return report
