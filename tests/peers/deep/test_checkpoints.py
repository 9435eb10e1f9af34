"""Lag-Llama's checkpoints, written by its authors' code with random weights, and read back by it."""

import os
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import pandas as pd
import pytest
import torch
from gluonts.dataset.pandas import PandasDataset
from scipy.stats import t
from sktime.libs.lag_llama.gluon.estimator import LagLlamaEstimator

import ferrocast as fc

SMALL = {"context_length": 6, "n_layer": 2, "n_head": 2, "n_embd_per_head": 4, "scaling": "robust", "time_feat": True}
PUBLISHED = SMALL | {"context_length": 32, "n_layer": 8, "n_head": 9, "n_embd_per_head": 16}


def write_checkpoint(path: Path, settings: dict[str, Any]) -> Path:
    torch.manual_seed(0)
    module = LagLlamaEstimator(1, **settings).create_lightning_module()
    with torch.no_grad():
        for name, weights in module.named_parameters():
            if name.endswith("scale"):
                weights.uniform_(0.5, 1.5)
    trainer = lightning.Trainer(logger=False, enable_checkpointing=False, accelerator="cpu")
    trainer.strategy.connect(module)
    trainer.save_checkpoint(path)
    return path


def history(frequency: str, rows: int) -> pd.DataFrame:
    values = 40 + np.random.default_rng(0).normal(size=rows).cumsum()
    values[rows // 2] = np.nan
    return pd.DataFrame({"ds": pd.date_range("1950-01-01", periods=rows, freq=frequency), "y": values})


def peer_quantiles(path: Path, settings: dict[str, Any], table: pd.DataFrame, period: str) -> np.ndarray:
    """The median and the upper quartile of the next step."""
    estimator = LagLlamaEstimator(1, **settings)
    module = estimator.create_lightning_module()
    module.load_state_dict(torch.load(path, weights_only=False)["state_dict"])
    series = PandasDataset(table.set_index("ds").to_period(period), target="y")
    transform = estimator.create_transformation() + estimator._create_instance_splitter(module, "test")
    window = next(iter(transform(series, is_train=False)))
    names = ["past_target", "past_observed_values"] + ["past_time_feat", "future_time_feat"] * settings["time_feat"]
    with torch.no_grad():
        arguments, loc, scale = module.model(**{name: torch.tensor(window[name]).float()[None] for name in names})
    freedom, level, spread = (argument[0, -1].item() for argument in arguments)
    return loc.item() + scale.item() * (level + spread * t.ppf([0.5, 0.75], freedom))


def assert_same_forecast(model: fc.LagLlama, table: pd.DataFrame, expected: np.ndarray) -> None:
    """Paths come in mirrored pairs, so their mean is the median exactly."""
    paths = model.paths(table, horizon=1, samples=10_000).filter(like="path_").to_numpy()
    spread = expected[1] - expected[0]
    assert paths.mean() == pytest.approx(expected[0], abs=1e-3 * spread)
    assert np.quantile(paths, 0.75) == pytest.approx(expected[1], abs=0.06 * spread)


@pytest.mark.parametrize(
    ("frequency", "period", "rows"),
    [("h", "h", 1500), ("D", "D", 50), ("W-WED", "W-WED", 200), ("MS", "M", 90), ("QS", "Q", 40), ("YE", "Y", 20)],
)
def test_an_imported_model_forecasts_as_the_peer_does(tmp_path: Path, frequency: str, period: str, rows: int) -> None:
    path, table = write_checkpoint(tmp_path / "a.ckpt", SMALL), history(frequency, rows)
    assert_same_forecast(fc.LagLlama.from_checkpoint(path), table, peer_quantiles(path, SMALL, table, period))


@pytest.mark.parametrize("changes", [{"scaling": "mean"}, {"scaling": None}, {"time_feat": False}, PUBLISHED])
def test_other_settings_are_carried_over(tmp_path: Path, changes: dict[str, Any]) -> None:
    path, table = write_checkpoint(tmp_path / "a.ckpt", SMALL | changes), history("D", 1200)
    model = fc.load(fc.LagLlama.from_checkpoint(path).to_bytes())
    assert isinstance(model, fc.LagLlama)
    assert_same_forecast(model, table, peer_quantiles(path, SMALL | changes, table, "D"))
    assert (model.describe()["parameters"] == 2_449_299) == (changes is PUBLISHED)


def test_a_longer_context_is_scaled(tmp_path: Path) -> None:
    path, table = write_checkpoint(tmp_path / "a.ckpt", SMALL), history("D", 300)
    longer = SMALL | {"context_length": 24, "rope_scaling": {"type": "linear", "factor": 4.0}}
    expected = peer_quantiles(path, longer, table, "D")
    assert_same_forecast(fc.LagLlama.from_checkpoint(path, lags=24), table, expected)


def test_the_peer_reads_a_model_that_was_trained_here(tmp_path: Path) -> None:
    table, path = history("D", 300), tmp_path / "ours.ckpt"
    model = fc.LagLlama(lags=6, layers=2, hidden_size=8, attention_heads=2, padding="zero", steps=5, batch_size=4)
    with pytest.warns(fc.FerrocastWarning, match="missing"):
        model.fit(table).to_checkpoint(path)
    assert_same_forecast(model, table, peer_quantiles(path, SMALL, table, "D"))
    loaded = LagLlamaEstimator(1, ckpt_path=str(path), **SMALL).create_lightning_module().state_dict()
    assert all(torch.equal(loaded[name], tensor) for name, tensor in torch.load(path)["state_dict"].items())


class Makes:
    """Unpickling it makes a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, (str(self.folder),)


def test_faulty_checkpoints_are_refused_and_run_no_code(tmp_path: Path) -> None:
    path = write_checkpoint(tmp_path / "a.ckpt", SMALL)
    contents = torch.load(path, weights_only=False)
    state = contents["state_dict"] | {"model.transformer.wte.bias": torch.zeros(3)}
    del state["model.transformer.h.1.attn.kv_proj.weight"]
    for changed, words in [
        (contents | {"state_dict": state}, r"missing: `.*h.1.attn.kv_proj.weight`; misshapen: `.*wte.bias` is \(3,\)"),
        (contents | {"callbacks": Makes(tmp_path / "made")}, "refers to code .*mkdir"),
        (contents["state_dict"], "it has no 'state_dict'"),
    ]:
        torch.save(changed, path)
        with pytest.raises(fc.FormatError, match=words):
            fc.LagLlama.from_checkpoint(path)
    assert not (tmp_path / "made").exists()
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(fc.FormatError, match="cut short"):
        fc.LagLlama.from_checkpoint(path)
