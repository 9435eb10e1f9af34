"""Runs ferrocast and its peers as processes, and checks that they did equal work."""

import contextlib
import json
import os
import re
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import environments
from environments import PEERS, ROOT

SEEDS = (0, 1, 2)
ROWS_ON_DISK = 200_000_000
WORKLOADS = ROOT / "benches" / "workloads"

Argument = str | int | float | Path


class BenchmarkError(Exception):
    """A workload cannot be measured."""


@dataclass(frozen=True)
class Run:
    """A finished process. Indexing reads the JSON object that it printed."""

    output: str
    wall_seconds: float
    peak_bytes: int
    peak_heap_bytes: int = 0

    def __getitem__(self, key: str) -> Any:
        return json.loads(self.output)[key]


def median(runs: Iterable[Run], key: str) -> float:
    return float(statistics.median(run[key] for run in runs))


def peak_bytes(runs: Iterable[Run]) -> int:
    return max(run.peak_bytes for run in runs)


def require_equal(ours: Run, peer: Run, *keys: str, tolerance: float = 0.0) -> None:
    for key in keys:
        if abs(ours[key] - peer[key]) > tolerance * peer[key]:
            raise BenchmarkError(f"the work is not equal: {key} is {ours[key]} for us and {peer[key]} for the peer")


def require_equal_fits(ours: Run, peer: Run) -> None:
    require_equal(ours, peer, "steps", "batch_size")
    require_equal(ours, peer, "parameters", tolerance=0.1)


def require_equal_scoring(ours: Run, peer: Run) -> None:
    points = sum(step["count"] for step in ours["by_step"])
    if points != peer["points"]:
        raise BenchmarkError(f"we were scored on {points} forecasts and the peer on {peer['points']}")


class HeapWatch(threading.Thread):
    """Bounds a process's heap, and samples what it has resident that is no file's. Only Linux can."""

    def __init__(self, pid: int, heap_bytes: int) -> None:
        super().__init__(daemon=True)
        self.peak_bytes, self._status = 0, Path(f"/proc/{pid}/status")
        if sys.platform == "linux":
            # The limit counts all private writable memory, touched or not, and no read-only mapping.
            resource.prlimit(pid, resource.RLIMIT_DATA, (heap_bytes, heap_bytes))
            self.start()

    def run(self) -> None:
        with contextlib.suppress(OSError):
            while resident := re.search(r"RssAnon:\s*(\d+)", self._status.read_text()):
                self.peak_bytes = max(self.peak_bytes, 1024 * int(resident[1]))
                time.sleep(0.005)


class Bench:
    """What a workload is given: the data, a scratch folder, and ways to run each side."""

    def __init__(
        self, data: Path, prefix: Path, binary: Path, package: Path, interpreters: dict[str, Path], scratch: Path
    ) -> None:
        self.scratch = scratch
        self.rows = ROWS_ON_DISK
        self._data, self._binary, self._interpreters = data, binary, interpreters
        self._peer_runs: dict[tuple[Argument, ...], Run] = {}
        self._variables = environments.variables() | {
            "PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig"),
            "LD_LIBRARY_PATH": ":".join(filter(None, [str(prefix / "lib"), os.environ.get("LD_LIBRARY_PATH")])),
            "PYTHONPATH": str(package),
        }

    def data(self, name: str) -> Path:
        if not (self._data / name).is_file():
            raise BenchmarkError(f"there is no {name} in {self._data}; docs/benchmarks.md says where it comes from")
        return self._data / name

    def run(self, *command: Argument, heap_bytes: int | None = None) -> Run:
        """Runs a command to its end, in the scratch folder. With `heap_bytes`, its heap is bounded and measured."""
        words = [str(word) for word in command]
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            started = time.perf_counter()
            process = subprocess.Popen(words, stdout=output, stderr=errors, cwd=self.scratch, env=self._variables)
            watch = HeapWatch(process.pid, heap_bytes) if heap_bytes else None
            # Only wait4 gives the peak memory of one child.
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if process.returncode != 0:
                raise BenchmarkError(f"{shlex.join(words)} ended with {process.returncode}:\n{errors.read()}")
            resident = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            return Run(output.read(), seconds, resident, watch.peak_bytes if watch else 0)

    def ferrocast(
        self,
        *arguments: Argument,
        settings: dict[str, Any] | None = None,
        as_json: bool = True,
        heap_bytes: int | None = None,
    ) -> Run:
        changes = [f"--set={key}={json.dumps(value)}" for key, value in (settings or {}).items()]
        return self.run(self._binary, *arguments, *changes, *["--json"] * as_json, heap_bytes=heap_bytes)

    def backtests(self, *arguments: Argument, settings: dict[str, Any] | None = None, repeats: int = 1) -> list[Run]:
        """A backtest for each seed, `repeats` times over."""
        return [
            self.ferrocast("backtest", *arguments, settings=(settings or {}) | {"train.seed": seed})
            for seed in SEEDS * repeats
        ]

    def peer(self, peer: str, script: str, *arguments: Argument) -> Run:
        """Runs a script of benches/peers in that peer's environment, where it can also import ferrocast."""
        return self.run(self._interpreters.get(peer) or environments.python(peer), PEERS / script, *arguments)

    def peer_once(self, peer: str, script: str, *arguments: Argument) -> Run:
        """The same, for a slow run that several workloads are compared with."""
        key = (peer, script, *arguments)
        if key not in self._peer_runs:
            self._peer_runs[key] = self.peer(peer, script, *arguments)
        return self._peer_runs[key]

    def compile(self, source: str, flags: list[str] | None = None) -> Path:
        """Builds a C program of benches/, against the installed library unless it has `flags` of its own."""
        compiler = shlex.split(os.environ.get("CC", "cc"))
        flags = flags or shlex.split(self.run("pkg-config", "--cflags", "--libs", "ferrocast").output)
        program = self.scratch / Path(source).stem
        self.run(*compiler, "-O2", ROOT / "benches" / source, *flags, "-o", program)
        return program
