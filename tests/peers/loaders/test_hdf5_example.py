"""The PyTorch loop over HDF5 in examples/python."""

import runpy
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[3] / "examples" / "python" / "hdf5_loop.py"


def test_the_example_learns_its_waves(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE), str(tmp_path / "waves.h5")])
    runpy.run_path(str(EXAMPLE))
    # The waves have a variance of 0.5, and their noise of 0.01.
    assert float(capsys.readouterr().out.split()[-1]) < 0.03
