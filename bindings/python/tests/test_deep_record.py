"""The deep models beside their PyTorch peers, without installing any. tests/peers/deep/record.py records the values."""

import json

import pytest
from numpy.testing import assert_allclose

import cases
import ferrocast as fc
from command_line import ModelFile

KINDS = {"dlinear": fc.DLinear, "nhits": fc.NHiTS, "deepar": fc.DeepAR, "tft": fc.TFT, "lag_llama": fc.LagLlama}
RECORDED = json.loads(cases.RECORD.read_text())["cases"]
ROWS, FUTURE = cases.panel()

# A short series and a missing value are among the rows on purpose.
pytestmark = pytest.mark.filterwarnings("ignore::ferrocast.FerrocastWarning")


def with_formula_weights(case, path, *, noise):
    options = {key: value for section in case.config.values() for key, value in section.items()}
    KINDS[options.pop("kind")](**options).fit(ROWS).save(path)
    case.write_weights(ModelFile(path), noise=noise)
    return fc.load(path)


@pytest.mark.parametrize("name", cases.CASES)
def test_the_first_ten_losses_are_the_peers(name, tmp_path):
    model = with_formula_weights(cases.CASES[name], tmp_path / "model", noise=True).fit(ROWS, warm_start=True)
    assert_allclose(model.report.history["loss"], RECORDED[name]["losses"], rtol=1e-4)


@pytest.mark.parametrize("name", [name for name, case in cases.CASES.items() if not case.draws_counts])
def test_the_forecast_is_the_peers(name, tmp_path):
    case = cases.CASES[name]
    model = with_formula_weights(case, tmp_path / "model", noise=False)
    forecast = model.predict(ROWS, future=FUTURE if "future" in case.data else None)
    assert_allclose(forecast.loc[:, "forecast":].to_numpy().ravel(), RECORDED[name]["forecast"], rtol=1e-4, atol=1e-3)
