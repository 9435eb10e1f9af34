import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--prefix", required=True, help="where ferrocast is installed")
    parser.addoption("--rlib", required=True, help="libferrocast.rlib, in cargo's folder")


@pytest.fixture
def run(request: pytest.FixtureRequest) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs a page in a process of its own, so that no page leans on another's imports or settings."""
    runner = [sys.executable, str(Path(__file__).with_name("run.py"))]
    runner += [f"{option}={request.config.getoption(option)}" for option in ("--prefix", "--rlib")]
    return lambda *arguments: subprocess.run(
        [*runner, *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
    )
