"""The hospital workload, which most measures share."""

import json

from harness import WORKLOADS, Argument, Bench, Run

DATA = "SF_hospital_load.csv"
HOLDOUT = 876
MODEL = "hospital.ferrocast"


def backtest_arguments(bench: Bench, config: str = "hospital.yaml") -> tuple[Argument, ...]:
    return bench.data(DATA), "--config", WORKLOADS / config, f"--holdout={HOLDOUT}"


def fit(bench: Bench) -> Run:
    """Fits all the rows, and leaves MODEL in the scratch folder."""
    return bench.ferrocast("fit", bench.data(DATA), "--config", WORKLOADS / "hospital.yaml", "--output", MODEL)


def config_json(bench: Bench) -> str:
    """hospital.yaml for hosts that read no YAML."""
    fit(bench)
    return json.dumps(bench.ferrocast("inspect", MODEL)["config"])
