"""The files that only Python stores, as each release wrote them. The core's are in tests/training/stored.rs."""

import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

import ferrocast as fc
from ferrocast import neuralprophet


@pytest.fixture(params=["v1"])
def files(request):
    return ROOT / "tests" / "frozen" / request.param / "files"


def test_a_pickled_forecaster_continues_its_history(files):
    forecast = pickle.loads((files / "additive.pickle").read_bytes()).predict(future=files / "future.csv")
    np.testing.assert_allclose(forecast["forecast"], pd.read_csv(files / "additive.forecast.csv").forecast, atol=1e-3)


@pytest.mark.parametrize("ending", ["np", "pickle"])
def test_a_neuralprophet_gives_its_forecast(files, ending):
    path = files / f"neuralprophet.{ending}"
    model = neuralprophet.load(path) if ending == "np" else pickle.loads(path.read_bytes())
    north = pd.read_csv(files / "daily.csv", parse_dates=["ds"]).query("unique_id == 'north'")
    forecast = model.predict(north[["ds", "y", "price", "heat"]])
    expected = pd.read_csv(files / "neuralprophet.forecast.csv", parse_dates=["ds"])
    pd.testing.assert_frame_equal(forecast.tail(5).reset_index(drop=True), expected, check_dtype=False, atol=1e-3)


def test_a_newer_neuralprophet_is_refused_as_such(tmp_path):
    with zipfile.ZipFile(tmp_path / "newer.np", "w") as archive:
        archive.writestr("neuralprophet.json", json.dumps({"version": 99, "state": {"$record": "Unheard"}}))
    with pytest.raises(fc.FormatError, match="version 99, from a newer ferrocast"):
        neuralprophet.load(tmp_path / "newer.np")


def test_a_loader_goes_on_from_its_position_unless_that_is_newer(files):
    saved = json.loads((files / "loader.json").read_text())
    daily = pd.read_csv(files / "daily.csv", parse_dates=["ds"])
    loader = fc.Loader(daily[["unique_id", "ds", "y"]], lags=4, horizon=1, batch_size=3, seed=1)
    loader.load_state_dict(saved["position"])
    assert next(iter(loader))["future_target"].ravel().tolist() == saved["next"]
    with pytest.raises(fc.FormatError, match="version 99, from a newer ferrocast"):
        loader.load_state_dict({"version": 99})
