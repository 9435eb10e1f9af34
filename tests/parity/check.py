"""Checks that every language gives one fixture the same forecast and components, bit for bit, from every model file.

Usage: check.py FERROCAST NAME=COMMAND...

FERROCAST is the command line. Each COMMAND takes `fit|load HISTORY FUTURE CONFIG MODEL`: `fit` trains and saves MODEL,
and `load` reads it. Both then print the forecast as rows of key, Unix seconds, the forecast, its quantiles and its
components, from their own language's types. The C++, Go and Python programs also take `time DATA CONFIG REPEATS`, and
print the fewest seconds that it took to get from the table in memory to a fitted model.
"""

import json
import math
import random
import shlex
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta, timezone
from itertools import zip_longest
from pathlib import Path

KEYS = ["Köln", "north"]
HOURS, HORIZON = 400, 12
# Berlin's clocks go back in the fifth hour of the forecast.
ORIGIN = datetime(2024, 10, 26, 21, tzinfo=timezone.utc)
CONFIG = {
    "data": {"series": ["store"], "future": ["price"], "timezone": "Europe/Berlin"},
    "model": {
        "horizon": HORIZON,
        "lags": 24,
        "ar_layers": [16],
        "quantiles": [0.1, 0.9],
        "seasonalities": [{"name": "daily", "mode": "multiplicative"}],
        "events": [{"name": "fair", "dates": ["2024-10-20", "2024-10-27"], "before": 1}],
        # The forecast starts in the last hour of Austria's national day.
        "holidays": ["AT"],
    },
    "train": {"steps": 300, "seed": 7},
}

Rows = list[tuple[str, int, list[str]]]


def write_fixture(folder: Path) -> list[Path]:
    """Write the history, with a gap and a missing value, then the future table and the configuration."""
    noise = random.Random(0)
    history, future = ["store,ds,price,y"], ["store,ds,price"]
    for level, key in enumerate(KEYS, 1):
        for hour in range(-HOURS, HORIZON):
            # Few digits, since the parser of some pandas releases misses the last bit of a long number.
            price = round(noise.uniform(1, 2), 2)
            sales = round(100 * level + 20 * math.sin(hour * math.tau / 24) - 15 * price + noise.gauss(0, 2), 3)
            row = f"{key},{(ORIGIN + timedelta(hours=hour)).isoformat()},{price}"
            if hour >= 0:
                future.append(row)
            elif hour != -200:
                history.append(f"{row},{'' if hour == -100 else sales}")
    files = {"history.csv": "\n".join(history), "future.csv": "\n".join(future), "config.json": json.dumps(CONFIG)}
    for name, text in files.items():
        (folder / name).write_text(text + "\n", encoding="utf-8")
    return [folder / name for name in files]


def run(*command: str | Path) -> list[list[str]]:
    """Run a program and split its output into fields."""
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stderr}")
    return [line.split(",") for line in done.stdout.splitlines()]


def main(ferrocast: str, commands: dict[str, str], folder: Path) -> None:
    """Fit in each language, then load each model in each language."""
    history, future, config = write_fixture(folder)

    def forecast(name: str, mode: str, model: Path) -> Rows:
        if name in commands:
            rows = run(*shlex.split(commands[name]), mode, history, future, config, model)
            return [(key, int(time), [float(x).hex() for x in rest]) for key, time, *rest in rows]
        if mode == "fit":
            run(ferrocast, "fit", history, "--config", config, "--output", model)
        command = ["forecast", history, "--config", config] if mode == "fit" else ["predict", model, history]
        table, terms = (run(ferrocast, *command, "--future", future, *flags) for flags in ([], ["--components"]))
        assert {"season_daily", "event_fair", "holiday_National Day"} <= set(terms[0]), terms[0]
        rows = [row + parts[3:] for row, parts in zip(table, terms, strict=True)]
        return [(key, seconds(time), [float(x).hex() for x in rest]) for key, time, *rest in rows[1:]]

    def seconds(time: str) -> int:
        return int(datetime.fromisoformat(time.replace("Z", "+00:00")).timestamp())

    names = ["command line", *commands]
    results = {f"{name}, fitting": forecast(name, "fit", folder / name) for name in names}
    results |= {f"{name}, from {saver}": forecast(name, "load", folder / saver) for saver in names for name in names}

    expected = results["command line, fitting"]
    grid = [(key, int(ORIGIN.timestamp()) + 3600 * step) for key in KEYS for step in range(HORIZON)]
    assert sorted((key, time) for key, time, _ in expected) == grid, expected
    assert all(len(set(numbers[:3])) == 3 and "nan" not in numbers for _, _, numbers in expected), expected
    wrong = {case: rows for case, rows in results.items() if rows != expected}
    for case, rows in wrong.items():
        got, wanted = next(pair for pair in zip_longest(rows, expected) if pair[0] != pair[1])
        print(f"{case}: {got}, not {wanted}", file=sys.stderr)
    if wrong:
        sys.exit(f"{len(wrong)} of {len(results)} forecasts differ from the command line's")
    print(f"{len(results)} forecasts agree bit for bit: {', '.join(names)}")


with tempfile.TemporaryDirectory() as scratch:
    main(sys.argv[1], dict(argument.split("=", 1) for argument in sys.argv[2:]), Path(scratch))
