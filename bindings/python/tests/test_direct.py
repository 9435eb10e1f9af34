"""The direct solver beside scikit-learn, on a model that is a plain regression."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import HuberRegressor, Lasso, QuantileRegressor

import ferrocast as fc

NAMES = ["a", "b", "c", "d"]


@pytest.fixture
def rows():
    """Correlated covariates, of which one has no effect, with uneven weights and heavy tails."""
    random = np.random.default_rng(0)
    features = random.normal(size=(300, 4)) + random.normal(size=(300, 1))
    y = 5 + features @ [2.0, -1.0, 0.3, 0.0] + random.standard_t(3, 300)
    weight = random.uniform(0.2, 2, 300)
    return pd.DataFrame(features, columns=NAMES).assign(ds=range(300), y=y, weight=weight / weight.mean())


def assert_agrees(rows, peer, *, column="forecast", penalty=0.0, **options):
    model = fc.Additive(
        solver="direct",
        weight_decay=0,
        recent_weight=1,
        growth="off",
        normalization="off",
        future=NAMES,
        weight="weight",
        covariates=[{"name": name, "penalty": penalty, "normalization": "off"} for name in NAMES],
        horizon=5,
        **options,
    ).fit(rows)
    # The intercept, and then each covariate's effect on top of it.
    probes = pd.DataFrame(np.eye(5, 4, k=-1), columns=NAMES)
    ours = model.predict(future=probes.assign(ds=range(300, 305)))[column].to_numpy()
    peer.fit(rows[NAMES], rows.y, sample_weight=rows.weight)
    np.testing.assert_allclose(ours, peer.predict(probes), atol=2e-3)
    assert (ours[1:] == ours[0]).tolist() == (peer.coef_ == 0).tolist()
    assert model.report.summary["solver"] == "direct"


@pytest.mark.parametrize("epsilon", [1.1, 3.0])
def test_huber_regression(rows, epsilon):
    peer = HuberRegressor(epsilon=epsilon, alpha=0).fit(rows[NAMES], rows.y, sample_weight=rows.weight)
    assert_agrees(rows, peer, huber_delta=float(epsilon * peer.scale_))


def test_the_lasso(rows):
    peer = Lasso(alpha=0.4, tol=1e-10)
    assert_agrees(rows, peer, loss="mse", penalty=0.8)
    assert 0 in peer.coef_


def test_median_regression_with_a_penalty(rows):
    peer = QuantileRegressor(alpha=0.1)
    assert_agrees(rows, peer, loss="pinball", penalty=0.1)
    assert 0 in peer.coef_


@pytest.mark.parametrize("quantile", [0.1, 0.95])
def test_quantile_regression(rows, quantile):
    assert_agrees(rows, QuantileRegressor(quantile=quantile, alpha=0), column=f"q{quantile}", quantiles=[quantile])
