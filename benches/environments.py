"""Installs each peer in an environment of its own. Usage: environments.py PEER, which prints its Python."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "benches" / "peers"


def python(peer: str) -> Path:
    """The interpreter that has `benches/peers/PEER.txt` installed. It is made anew when that file changes."""
    requirements, folder = PEERS / f"{peer}.txt", ROOT / "build" / "peers" / peer
    interpreter, installed = folder / "bin" / "python", folder / "installed.txt"
    if installed.is_file() and installed.read_text() == requirements.read_text():
        return interpreter
    print(f"installing {peer} in {folder}", file=sys.stderr)
    commands: list[list[str | Path]]
    if shutil.which("uv"):
        commands = [
            ["uv", "venv", "--quiet", "--clear", "--python", sys.executable, folder],
            ["uv", "pip", "install", "--quiet", "--python", interpreter, "-r", requirements],
        ]
    else:
        commands = [
            [sys.executable, "-m", "venv", "--clear", folder],
            [interpreter, "-m", "pip", "install", "--quiet", "-r", requirements],
        ]
    for command in commands:
        subprocess.run(command, check=True, stdout=sys.stderr)
    shutil.copy(requirements, installed)
    return interpreter


def variables() -> dict[str, str]:
    """Our environment, less the settings that would keep a peer's BLAS from choosing its best kernels."""
    return {name: value for name, value in os.environ.items() if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}


if __name__ == "__main__":
    print(python(sys.argv[1]))
