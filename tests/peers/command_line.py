"""ferrocast as these tests see it: the command line, its log and its model file."""

import json
import subprocess
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Config = dict[str, dict[str, Any]]


class ModelFile:
    """The matrices of a safetensors file, which may be changed in place and saved."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._bytes = bytearray(path.read_bytes())
        start = 8 + int.from_bytes(self._bytes[:8], "little")
        self.weights = {
            name: np.ndarray(tensor["shape"], "<f4", self._bytes, start + tensor["data_offsets"][0])
            for name, tensor in json.loads(self._bytes[8:start]).items()
            if name not in ("__metadata__", "checksum")
        }

    def save(self) -> None:
        body = bytes(self._bytes[:-4])
        self.path.write_bytes(body + zlib.crc32(body).to_bytes(4, "little"))


@dataclass(frozen=True)
class Fit:
    model: ModelFile
    epochs: pd.DataFrame


class CommandLine:
    def __init__(self, binary: Path, folder: Path) -> None:
        self._binary, self._folder, self._files = binary, folder, 0

    def _path(self, suffix: str) -> Path:
        self._files += 1
        return self._folder / f"{self._files}{suffix}"

    def _file(self, content: pd.DataFrame | Config | Path | str) -> Path | str:
        if isinstance(content, pd.DataFrame):
            content.to_csv(path := self._path(".csv"), index=False)
        elif isinstance(content, dict):
            (path := self._path(".json")).write_text(json.dumps(content))
        else:
            return content
        return path

    def run(self, *arguments: pd.DataFrame | Config | Path | str) -> Any:
        """What the command prints with `--json`. Tables and configurations are passed as files."""
        command = [self._binary, *map(self._file, arguments), "--json"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def fit(self, rows: pd.DataFrame, config: Config, start: ModelFile | None = None) -> Fit:
        model, log = self._path(".ferrocast"), self._path(".jsonl")
        warm = [f"--from={start.path}"] if start else []
        self.run("fit", rows, "--config", config, "--output", model, f"--set=train.log={log}", *warm)
        return Fit(ModelFile(model), pd.read_json(log, lines=True, precise_float=True))
