"""Run as a script, it records each case's losses and forecast by the peers in tests/data/deep.json.

bindings/python/tests/test_deep_record.py holds us to them without installing any.
"""

import json
from importlib.metadata import version

import numpy as np

import cases
from cases import CASES, RECORD, Case
from peer import Peer
from peer_deepar import DeepAr
from peer_lag_llama import LagLlama
from peer_neuralforecast import DLinear, NHits
from peer_tft import Tft

PEERS = {"dlinear": DLinear, "nhits": NHits, "deepar": DeepAr, "tft": Tft, "lag_llama": LagLlama}
PACKAGES = ["neuralforecast", "gluonts", "pytorch-forecasting", "sktime"]


def peer_of(case: Case, *, noise: bool = True) -> Peer:
    peer = PEERS[case.model["kind"]](case)
    peer.load(case.weights(peer.shapes, noise=noise))
    return peer


def results(case: Case) -> dict[str, list[float]]:
    """Counts are always random, so they have no forecast."""
    rows, future = cases.panel()
    values = {"losses": np.array(peer_of(case).fit(rows))}
    if not case.draws_counts:
        values["forecast"] = peer_of(case, noise=False).forecast(rows, future)
    return {key: [float(f"{value:.6g}") for value in array.flat] for key, array in values.items()}


def record() -> str:
    made_by = "tests/peers/deep/record.py with " + ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    lines = ",\n".join(f"    {json.dumps(name)}: {json.dumps(results(case))}" for name, case in CASES.items())
    return f'{{\n  "made_by": {json.dumps(made_by)},\n  "cases": {{\n{lines}\n  }}\n}}\n'


if __name__ == "__main__":
    RECORD.write_text(record())
