"""What is left automatic comes out as it does in NeuralProphet: epochs, batch size, seasons and changepoints."""

from typing import Any

import neuralprophet
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ferrocast.neuralprophet
from neuralprophet_series import panel, series

# On both sides of each rule for seasons: two days, two weeks and 730 days.
SIZES = {
    "5min": (100, 576, 577, 4033),
    "h": (20, 48, 49, 336, 337, 2200, 10_000),
    "D": (6, 14, 15, 99, 100, 101, 465, 730, 731, 2155),
    "B": (30, 522, 523, 1000),
    "W": (20, 105, 106),
    "MS": (12, 24, 25, 26, 144),
    "QS": (16, 60),
    "YS": (12, 40),
}


class Untrained(neuralprophet.NeuralProphet):  # type: ignore[misc]
    """NeuralProphet up to its first step."""

    def _train(self, df: pd.DataFrame, **_: Any) -> None:
        self._init_train_loader(df)
        self._init_model()


def assert_same_choices(rows: pd.DataFrame, **arguments: Any) -> None:
    models = ferrocast.neuralprophet.NeuralProphet(learning_rate=0.01, **arguments), Untrained(**arguments)
    for m in models:
        if "heat" in rows:
            m.add_lagged_regressor("heat", n_lags=30)
        m.fit(rows, minimal=True)
    ours, theirs = models
    assert ours.config_train.epochs == theirs.config_train.epochs
    assert ours.config_train.batch_size == theirs.config_train.batch_size
    seasons = [m.config_seasonality.periods if m.config_seasonality else {} for m in models]
    assert [(name, season.period, season.resolution) for name, season in seasons[0].items()] == [
        (name, season.period, season.resolution) for name, season in seasons[1].items()
    ]
    changepoints = ours.model.forecaster.describe()["architecture"]["additive"]["changepoints"]
    assert_allclose(changepoints, theirs.config_trend.changepoints[1:], rtol=1e-6)
    assert sum(p.numel() for p in ours.model.parameters()) == sum(p.numel() for p in theirs.model.parameters())


@pytest.mark.parametrize(("freq", "rows"), [(freq, rows) for freq, sizes in SIZES.items() for rows in sizes])
def test_sizes_and_frequencies(freq: str, rows: int) -> None:
    assert_same_choices(series(rows, freq, "2001-01-01"))


@pytest.mark.parametrize("rows", [45, 135, 136, 137, 500, 2190])
def test_lags_and_horizons_count(rows: int) -> None:
    assert_same_choices(series(rows), n_lags=24, n_forecasts=13)
    assert_same_choices(series(rows, "D", "2001-01-01", "heat"), n_lags=5, n_forecasts=7)


def test_gaps_and_series_count() -> None:
    gapped = series(520).drop(index=range(7, 500, 6))
    assert_same_choices(gapped)
    assert_same_choices(gapped, n_lags=3)
    assert_same_choices(panel(300, ragged=40), n_lags=10, n_forecasts=4)
