"""What a host pays over the command line: the predictor through C, and a fit through each binding."""

import statistics
from collections.abc import Iterator

from environments import ROOT
from harness import Bench, median
from report import Other, Row, figure, relative, seconds
from suites import hospital

# `make bench` builds these. Each takes `time DATA CONFIG REPEATS` and prints the seconds of its quickest fit.
PYTHON = ROOT / "build" / "venv" / "bin" / "python"
BINDINGS = {
    "C++": [ROOT / "build" / "parity" / "cpp"],
    "Go": [ROOT / "build" / "parity" / "go"],
    "Python": [PYTHON, ROOT / "tests" / "parity" / "parity.py"],
}
ROUNDS, REPEATS = 5, 3
IMPORT = "import time; started = time.perf_counter(); import ferrocast; print(time.perf_counter() - started)"


def predictor(bench: Bench) -> Iterator[Row]:
    hospital.fit(bench)
    program = bench.compile("predictor.c")
    runs = [bench.run(program, hospital.MODEL, bench.data(hospital.DATA)) for _ in range(3)]
    yield figure("A warm forecast of hospital through C", seconds, median(runs, "median_us") / 1e6, at_most=50e-6)
    yield figure("Its 99th percentile", seconds, median(runs, "p99_us") / 1e6)


def bindings(bench: Bench) -> Iterator[Row]:
    data, config = bench.data(hospital.DATA), bench.scratch / "hospital.json"
    config.write_text(hospital.config_json(bench))
    command_line: list[float] = []
    times: dict[str, list[float]] = {language: [] for language in BINDINGS}
    for _ in range(ROUNDS):
        command_line += [hospital.fit(bench)["fit_seconds"] for _ in range(REPEATS)]
        for language, program in BINDINGS.items():
            times[language].append(float(bench.run(*program, "time", data, config, REPEATS).output))
    beside = Other("command line", min(command_line))
    for language in BINDINGS:
        yield relative(f"Fit of hospital through {language}", seconds, min(times[language]), beside, at_most=1.1)
    imports = [float(bench.run(PYTHON, "-c", IMPORT).output) for _ in range(9)]
    yield figure("`import ferrocast`", seconds, statistics.median(imports), at_most=0.1)
