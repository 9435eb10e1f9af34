"""A machine whose GPU is the stand-in."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from jobs import Desk, Run

LIBRARIES = Path(os.environ["STAND_IN_LIBRARIES"])


class Machine(Desk):
    def install(self, *, major: int = 13, without: str = "", **settings: int) -> None:
        """Lay out the libraries of one CUDA release for the commands that follow. `settings` are the stand-in's.

        A library that is to be missing is an empty file, since that also hides one that the system has.
        """
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        names = {"libcuda.so.1": "libcuda.so.1"} | {
            f"{name}.so.{major}": f"{name}.so.13" for name in ("libnvrtc", "libcublas")
        }
        for name in ("libcuda.so.1", "libnvrtc.so.12", "libnvrtc.so.13", "libcublas.so.12", "libcublas.so.13"):
            if name == "libcuda.so.1" and without == "cuGraphLaunch":
                (folder / name).symlink_to(LIBRARIES / "incomplete.so")
            elif name in names and not name.startswith(f"{without}."):
                (folder / name).symlink_to(LIBRARIES / names[name])
            else:
                (folder / name).touch()
        self.variables = {
            "FERROCAST_CUDA_CACHE": "",
            "LD_LIBRARY_PATH": str(folder),
            "LD_PRELOAD": str(LIBRARIES / "clock.so") if "launch_ms" in settings else "",
            "STAND_IN": ",".join(f"{name}={value}" for name, value in ({"driver": major * 1000} | settings).items()),
            "STAND_IN_REPORT": str(folder / "report"),
        }

    def counts(self) -> dict[str, int]:
        """Give the counters of the last process that called the driver. They are empty if none has."""
        report = Path(self.variables["STAND_IN_REPORT"])
        lines = report.read_text().splitlines() if report.exists() else []
        return {name: int(count) for name, count in map(str.split, lines)}

    def python(self, script: str, *arguments: str) -> Run:
        """Run a script of this folder in a process of its own, since a library's path is fixed as one starts."""
        command = [sys.executable, str(Path(__file__).with_name(script)), *arguments]
        variables = os.environ | self.variables
        ended = subprocess.run(command, cwd=self.folder, env=variables, capture_output=True, text=True, timeout=100)
        return Run(ended.returncode, ended.stdout, ended.stderr)
