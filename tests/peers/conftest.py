"""The fixtures that `make test-peers` configures."""

from pathlib import Path

import pytest

from command_line import CommandLine


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--binary", type=Path, default=Path("build/prefix/bin/ferrocast"), help="the ferrocast command line"
    )
    parser.addoption("--data", type=Path, required=True, help="the folder of public data")


@pytest.fixture
def ferrocast(request: pytest.FixtureRequest, tmp_path: Path) -> CommandLine:
    return CommandLine(request.config.getoption("--binary").resolve(), tmp_path)


@pytest.fixture
def data(request: pytest.FixtureRequest) -> Path:
    return Path(request.config.getoption("--data")).resolve()
