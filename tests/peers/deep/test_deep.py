"""The deep models beside their peers' own modules, from the same weights and windows."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

import cases
import record
from cases import CASES, HORIZON, PUBLISHED_LAG_LLAMA, RECORD, Case
from command_line import CommandLine, ModelFile
from record import peer_of

ROWS, FUTURE = cases.panel()
ALL = CASES | {"lag-llama as published": PUBLISHED_LAG_LLAMA}
TOLERANCE = 1e-4


def our_model(ferrocast: CommandLine, case: Case, *, noise: bool = True, rows: pd.DataFrame = ROWS) -> ModelFile:
    model = ferrocast.fit(rows, replace(case, train=case.train | {"steps": 1, "batch_size": 1}).config).model
    case.write_weights(model, noise=noise)
    return model


def predict(
    ferrocast: CommandLine, case: Case, model: ModelFile, *flags: str, rows: pd.DataFrame = ROWS
) -> pd.DataFrame:
    future = ("--future", FUTURE) if "future" in case.data else ()
    return pd.DataFrame(ferrocast.run("predict", model.path, rows, *future, *flags))


def assert_near(ours: np.ndarray | pd.DataFrame, peer: np.ndarray, name: str = "", floor: float = 0.0) -> None:
    assert_allclose(ours, peer, rtol=0, atol=TOLERANCE * np.abs(peer).max() + floor, err_msg=name)


@pytest.mark.parametrize("name", [name for name, case in ALL.items() if not case.draws_counts])
def test_outputs_match(ferrocast: CommandLine, name: str) -> None:
    """Where there are sample paths, ours come from its cache or its carried state."""
    case = ALL[name]
    ours = predict(ferrocast, case, our_model(ferrocast, case, noise=False))
    assert_near(ours.loc[:, "forecast":], peer_of(case, noise=False).forecast(ROWS, FUTURE))


@pytest.mark.parametrize("name", ALL)
def test_gradients_match(ferrocast: CommandLine, name: str) -> None:
    """A step of plain SGD moves each weight by its gradient, give or take the weight's rounding."""
    case = ALL[name]
    start, peer = our_model(ferrocast, case), peer_of(case)
    step = {"steps": 1, "optimizer": "sgd", "momentum": 0, "learning_rate": case.sgd_rate}
    end = ferrocast.fit(ROWS, replace(case, train=case.train | step).config, start).model
    assert {name: matrix.shape for name, matrix in start.weights.items()} == peer.shapes
    for parameter, gradient in peer.gradients(ROWS).items():
        assert np.abs(gradient).max() > 0, parameter
        before, after = start.weights[parameter], end.weights[parameter]
        assert_near(before - after, case.sgd_rate * gradient, parameter, floor=2 * np.spacing(np.abs(before).max()))


@pytest.mark.parametrize("name", ALL)
def test_the_first_ten_losses_match(ferrocast: CommandLine, name: str) -> None:
    case = ALL[name]
    ours = ferrocast.fit(ROWS, case.config, our_model(ferrocast, case))
    assert_allclose(ours.epochs.loss, peer_of(case).fit(ROWS), rtol=TOLERANCE)


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("deepar")])
def test_deepar_draws_the_paths_that_gluonts_does(ferrocast: CommandLine, name: str) -> None:
    """Each of our quantiles has its share of the peer's paths below it. A count may have many paths on it."""
    levels, case = [0.5, 0.1, 0.9], CASES[name]
    flags = ("--set=model.samples=10000", f"--set=model.quantiles={levels[1:]}")
    ours = predict(ferrocast, case, our_model(ferrocast, case), *flags).loc[:, "forecast":].to_numpy()[..., None]
    peer = peer_of(case)
    with torch.no_grad():
        paths = peer.paths(peer.windows(ROWS, FUTURE), 10_000).flatten(0, 1).numpy()[:, None]
    assert ((paths < ours).mean(axis=-1) < np.add(levels, 0.025)).all()
    assert ((paths <= ours).mean(axis=-1) > np.subtract(levels, 0.025)).all()


def test_the_published_lag_llama_reads_every_lag_of_a_long_history(ferrocast: CommandLine) -> None:
    """With the series brought into the range of f32 first, as it is by default."""
    case = replace(PUBLISHED_LAG_LLAMA, model=PUBLISHED_LAG_LLAMA.model | {"normalization": "auto"})
    (rows, future), peer = cases.panel((1300, 700, 40)), peer_of(case, noise=False)
    model = our_model(ferrocast, case, noise=False, rows=rows)
    assert sum(matrix.size for matrix in model.weights.values()) == 2_449_299
    assert sum(parameter.numel() for parameter in peer.module.parameters()) == 2_449_299
    assert_near(predict(ferrocast, case, model, rows=rows).loc[:, "forecast":], peer.forecast(rows, future))


def test_lag_llamas_cache_keeps_what_the_peers_does(ferrocast: CommandLine) -> None:
    case = CASES["lag-llama"]
    ours, peer = predict(ferrocast, case, our_model(ferrocast, case, noise=False)), peer_of(case, noise=False)
    with torch.no_grad():
        assert_near(ours.forecast, peer.path(peer.windows(ROWS, FUTURE), cached=True).flatten().numpy())


@pytest.mark.parametrize("name", ["tft", "tft with two layers"])
def test_importances_and_attention_match(ferrocast: CommandLine, name: str, tmp_path: Path) -> None:
    case = CASES[name]
    model, peer = our_model(ferrocast, case), peer_of(case)
    with torch.no_grad():
        output = peer.run(peer.windows(ROWS, FUTURE))
    steps = [peer.module.interpret_output(output, attention_prediction_horizon=step) for step in range(HORIZON)]
    files = {table: tmp_path / f"{table}.csv" for table in ("importances", "attention")}
    predict(ferrocast, case, model, *(f"--{table}={path}" for table, path in files.items()))
    importances, attention = map(pd.read_csv, files.values())

    for role, group in (("static", "static"), ("past", "encoder"), ("future", "decoder")):
        ours = importances[importances.role == role].pivot(index="unique_id", columns="variable", values="importance")
        assert_near(ours[peer.variables[role]], steps[0][f"{group}_variables"].numpy(), role)

    for step, theirs in enumerate(steps, start=1):
        ours = attention[attention.step == step].pivot(index="unique_id", columns="attended_step", values="attention")
        assert_near(ours.loc[:, : step - 1], theirs["attention"].numpy(), f"step {step}")
        assert not ours.loc[:, step:].any(axis=None)


def test_the_record_is_what_the_peers_give() -> None:
    recorded = json.loads(RECORD.read_text())["cases"]
    assert recorded.keys() == CASES.keys(), "run tests/peers/deep/record.py to record it again"
    for name, case in CASES.items():
        for key, values in record.results(case).items():
            assert_allclose(recorded[name][key], values, rtol=2e-5, err_msg=f"{name}: {key}")
