import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.base
from conftest import tiny
from pandas.testing import assert_frame_equal

import ferrocast as fc

each_kind = pytest.mark.parametrize("kind", [fc.DLinear, fc.NHiTS, fc.DeepAR, fc.TFT, fc.LagLlama])
each_sampler = pytest.mark.parametrize("kind", [fc.DeepAR, fc.LagLlama])


@each_kind
def test_a_model_comes_back_as_its_own_class(sales, kind):
    model = tiny(kind, quantiles=[0.1, 0.9]).fit(sales)
    forecast = model.predict()
    assert list(forecast) == ["unique_id", "ds", "forecast", "q0.1", "q0.9"]
    for other in (fc.load(model.to_bytes()), pickle.loads(pickle.dumps(model)), sklearn.base.clone(model).fit(sales)):
        assert type(other) is kind
        assert_frame_equal(other.predict(sales), forecast, check_exact=True)


@each_kind
def test_a_resumed_fit_ends_as_an_unbroken_one(sales, kind, tmp_path):
    with tiny(kind).start(sales) as trainer:
        trainer.advance(2)
        trainer.save_checkpoint(tmp_path / "checkpoint")
        unbroken = trainer.fit()
    resumed = tiny(kind).fit(sales, resume=tmp_path / "checkpoint")
    assert_frame_equal(resumed.predict(), unbroken.predict(), check_exact=True)


@each_kind
def test_a_warm_start_goes_on_from_the_weights_with_the_lags_that_were_chosen(sales, kind):
    model = tiny(kind, lags="auto", learning_rate=0.01).fit(sales)
    warm = fc.load(model.to_bytes()).set_params(learning_rate=1e-9).fit(sales, warm_start=True)
    assert (warm.lags, warm.describe()["lags"]) == ("auto", model.describe()["lags"])
    assert_frame_equal(warm.predict(), model.predict(), rtol=1e-4)


@each_kind
def test_a_backtest_reports_the_coverage_of_its_interval(sales, kind):
    backtest = tiny(kind, quantiles=[0.1, 0.9]).backtest(sales, 9, stride=3, refit="warm")
    rows = backtest.forecasts
    assert len(rows) == 18
    assert backtest.summary["coverage"] == pytest.approx(rows.actual.between(rows["q0.1"], rows["q0.9"]).mean())


@each_sampler
def test_the_forecast_and_any_quantile_come_from_the_paths(sales, kind):
    model, asked = tiny(kind).fit(sales), {"horizon": 5, "samples": 19, "seed": 4}
    forecast, paths = model.predict(quantiles=0.8, **asked), model.paths(**asked)
    assert list(paths) == ["unique_id", "ds", *(f"path_{number}" for number in range(1, 20))]
    assert_frame_equal(paths.iloc[:, :2], forecast.iloc[:, :2])
    expected = np.quantile(paths.iloc[:, 2:], [0.5, 0.8], axis=1, method="weibull")
    np.testing.assert_allclose(forecast.iloc[:, 2:].T, expected, rtol=1e-5)
    assert not paths.equals(model.paths(**asked | {"seed": 5}))


def test_a_distribution_gives_quantiles_that_it_was_not_fitted_with(lone):
    forecast = tiny(fc.DLinear, head="normal").fit(lone).predict(quantiles=[0.15865525, 0.97724987])
    centre, below, above = forecast.iloc[:, 1:].to_numpy().T
    np.testing.assert_allclose(above - centre, 2 * (centre - below), rtol=1e-3)


@pytest.mark.parametrize(
    ("kind", "terms"), [(fc.DLinear, ["trend", "remainder"]), (fc.NHiTS, ["stack_1", "stack_2", "stack_3"])]
)
def test_the_components_sum_to_the_forecast(sales, kind, terms):
    components = tiny(kind).fit(sales).components()
    assert list(components) == ["unique_id", "ds", "forecast", "level", *terms]
    np.testing.assert_allclose(components.iloc[:, 3:].sum(axis=1), components.forecast, rtol=1e-5)


def test_importances_and_attention_are_shares_and_attention_is_causal(sales):
    model = tiny(fc.TFT, static="region", past="price").fit(sales.assign(region=sales.unique_id.str[0]))
    importances, attention = model.importances(), model.attention()
    assert {("static", "region"), ("past", "price")} < set(zip(importances.role, importances.variable, strict=True))
    np.testing.assert_allclose(importances.groupby(["unique_id", "role"]).importance.sum(), [1] * 6, rtol=1e-5)
    np.testing.assert_allclose(attention.groupby(["unique_id", "step"]).attention.sum(), [1] * 6, rtol=1e-5)
    assert sorted(set(attention.attended_step)) == list(range(-13, 4))
    assert not attention.query("attended_step > step").attention.any()


def test_explanations_keep_the_type_of_the_keys_but_not_of_the_times(sales):
    sales = sales.assign(unique_id=pd.factorize(sales.unique_id)[0].astype("int8")).rename(columns={"ds": "step"})
    attention = tiny(fc.TFT).fit(pl.from_pandas(sales)).attention()
    assert attention.dtypes == [pl.Int8, pl.Int64, pl.Int64, pl.Float64]
