import os
from pathlib import Path

import pytest
from machine import Machine


@pytest.fixture
def machine(tmp_path):
    made = Machine(Path(os.environ["FERROCAST_BINARY"]), tmp_path)
    made.write_panel()
    made.install()
    return made
