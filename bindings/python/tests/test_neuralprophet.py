"""ferrocast.neuralprophet without the peer. The lists of columns and the splits' rows are NeuralProphet 0.9's."""

import copy
import datetime as dt
import io
import pickle
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest
from conftest import python
from matplotlib import pyplot
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ferrocast as fc
from ferrocast.neuralprophet import (
    NeuralProphet,
    df_utils,
    load,
    save,
    set_log_level,
    set_random_seed,
    uncertainty_evaluate,
)

pyplot.switch_backend("agg")

QUICK = {"epochs": 3, "learning_rate": 0.05}


@pytest.fixture(autouse=True)
def seeded():
    set_random_seed(0)


@pytest.fixture
def stores(sales):
    return sales.rename(columns={"unique_id": "ID"})


def fitted(rows, **arguments):
    m = NeuralProphet(**QUICK | arguments)
    m.fit(rows)
    return m


def torch_class(name):
    return type(name, (), {"__module__": "torch.nn"})


@pytest.mark.filterwarnings("ignore:events that match no training row")
def test_planted_effects_are_recovered_and_the_components_sum_to_the_forecast():
    random, day = np.random.default_rng(0), np.arange(500)
    df = pd.DataFrame({"ds": pd.date_range("2022-01-01", periods=500), "price": random.normal(5, 1, 500)})
    df["sale"] = (day % 29 == 3) * 1.0
    trend, week = 100 + 0.1 * day, 6 * np.sin(2 * np.pi * day / 7)
    fourth = (df.ds == "2022-07-04") * 25
    df["y"] = trend + week - 4 * df.price + 15 * df.sale + 8 * df.sale.shift(fill_value=0) - fourth
    m = NeuralProphet(n_changepoints=0).add_future_regressor("price")
    m.add_events("sale", upper_window=1).add_country_holidays("US").fit(df)
    forecast = m.predict(df)
    assert_allclose(forecast.season_weekly, week, atol=0.2)
    assert_allclose(forecast.event_sale[2:6], [0, 15, 8, 0], atol=0.3)
    assert_allclose(forecast["event_Independence Day"], -fourth, atol=1.5)
    assert np.polyfit(df.price, forecast.future_regressor_price, 1)[0] == pytest.approx(-4, abs=0.1)
    assert np.polyfit(day, m.predict_trend(df).trend, 1)[0] == pytest.approx(0.1, abs=0.002)
    parts = forecast[["trend", "season_weekly", "events_additive", "future_regressors_additive"]]
    assert_allclose(parts.sum(axis=1), forecast.yhat1, rtol=1e-5)


def test_each_forecast_stands_in_the_row_that_it_is_of(stores):
    m = NeuralProphet(n_lags=7, n_forecasts=2, quantiles=[0.9, 0.1], **QUICK).add_lagged_regressor("price", 3)
    m.fit(stores)
    forecast = m.predict(stores.sample(frac=1, random_state=0))
    assert list(forecast) == [
        *("ds", "y", "ID", "yhat1", "yhat2", "yhat1 10.0%", "yhat2 10.0%", "yhat1 90.0%", "yhat2 90.0%"),
        *("ar1", "ar2", "lagged_regressor_price1", "lagged_regressor_price2", "trend", "season_weekly"),
    ]
    assert set(forecast.dtypes[3:]) == {np.dtype("f4")}
    assert_frame_equal(forecast[["ds", "y", "ID"]], stores[["ds", "y", "ID"]])
    south = forecast[forecast.ID == "south"].reset_index(drop=True)
    assert south.yhat2.notna().tolist() == [False] * 8 + [True] * 132

    history = stores[stores.ID == "south"][:50]
    own = m.model.forecaster.predict(history)
    assert_allclose([south.yhat1[50], south.yhat2[51]], own.forecast, rtol=1e-6)
    assert_allclose([south["yhat1 10.0%"][50], south["yhat2 10.0%"][51]], own["q0.1"], rtol=1e-6)
    future = m.make_future_dataframe(history)
    raw = m.predict(future, raw=True, decompose=False)
    assert raw.ds.tolist() == [own.ds[0]]
    assert_allclose(raw[["step0", "step1"]].iloc[0], own.forecast, rtol=1e-6)
    latest = m.get_latest_forecast(m.predict(future))
    assert_allclose(latest["origin-0"].astype(float), own.forecast, rtol=1e-6)


@pytest.mark.parametrize(
    ("times", "stated", "following"),
    [
        (pd.date_range(end="2024-01-31", periods=30, freq="ME"), "MS", ["2024-02-29", "2024-03-31"]),
        (pd.date_range(end="2024-07-26", periods=60, freq="B"), "auto", ["2024-07-29", "2024-07-30"]),
        (pd.date_range(end="2024-01-01", periods=30, freq="MS").shift(14, "D"), "auto", ["2024-02-15", "2024-03-15"]),
        (pd.date_range(end="2024-01-01", periods=60, freq="5min"), "5T", ["2024-01-01 00:05", "2024-01-01 00:10"]),
    ],
)
@pytest.mark.parametrize("lags", [0, 3])
def test_the_future_follows_the_calendar(times, stated, following, lags):
    df = pd.DataFrame({"ds": times.astype(str), "y": np.arange(len(times)) % 5})
    m = NeuralProphet(n_lags=lags, n_forecasts=2 if lags else 1, **QUICK)
    m.fit(df, freq=stated)
    forecast = m.predict(m.make_future_dataframe(df, periods=2))[lags:]
    assert forecast.ds.tolist() == pd.to_datetime(following).tolist()
    assert forecast.trend.notna().all()


def test_local_midnights_stay_dates_when_the_clocks_change(lone):
    zoned = lone.assign(ds=lone.ds.dt.tz_localize("America/New_York"))
    m = NeuralProphet(n_lags=3, **QUICK).add_events("fair")
    marked = m.create_df_with_events(zoned, zoned[100:101].assign(event="fair"))
    m.fit(marked)
    assert marked.fair.idxmax() == 100
    assert m.predict(marked).ds.equals(lone.ds)


@pytest.mark.parametrize("kind", [str, object])
def test_midnights_with_changing_offsets_stay_dates(lone, kind):
    zoned = lone.assign(ds=lone.ds.dt.tz_localize("America/New_York").astype(kind))
    m = fitted(zoned)
    assert m.predict(zoned).ds.equals(lone.ds)
    assert m.predict(zoned.tail(1)).ds.tolist() == [lone.ds.iloc[-1]]


def test_midnights_are_hours_like_any_other_to_an_hourly_model(lone):
    hours = lone.assign(ds=pd.date_range("2024-01-01", periods=len(lone), freq="h", tz="America/New_York"))
    m = fitted(hours)
    assert_frame_equal(m.predict(hours[::24]), m.predict(hours)[::24].reset_index(drop=True), rtol=1e-5)


@pytest.mark.parametrize(("stated", "own"), [("D", "MS"), ("D", "h"), ("C", "B")])
def test_a_wrong_freq_gives_way_to_the_datas(lone, stated, own):
    times = pd.date_range("2010-01-01", periods=len(lone) + 2, freq=own)
    df, m = lone.assign(ds=times[:-2]), NeuralProphet(**QUICK)
    with pytest.warns(fc.FerrocastWarning, match=f"freq is '{stated}', but the times follow {own}"):
        m.fit(df, freq=stated)
    assert m.make_future_dataframe(df, periods=2).ds.tolist() == times[-2:].tolist()


def test_blanks_that_end_a_series_take_its_last_value(stores):
    df = stores[["ID", "ds", "y"]].sort_values(["ID", "ds"], ignore_index=True)
    m, blanks = fitted(df, n_lags=5), df.index[df.ID == "north"][-2:]
    holed = df.assign(y=df.y.mask(df.index.isin(blanks)))
    with pytest.warns(fc.FerrocastWarning, match="2 missing values at the end"):
        future = m.make_future_dataframe(holed)
    assert_frame_equal(future, m.make_future_dataframe(holed.ffill()))


def test_a_series_in_place_of_a_frame_is_named(stores):
    m = NeuralProphet(**QUICK).add_future_regressor("price")
    m.fit(stores)
    with pytest.raises(TypeError, match="DataFrame, not Series"):
        m.make_future_dataframe(stores, regressors_df=stores.price)


def test_splits_fall_where_neuralprophets_do(lone, stores):
    m = NeuralProphet(n_lags=5, n_forecasts=3)
    train, test = m.split_df(lone, valid_p=0.2)
    assert (train.index[-1], test.index[0]) == (111, 107)
    folds = m.crossvalidation_split_df(lone, k=3, fold_pct=0.1, fold_overlap_pct=0.5)
    assert [(len(train), test.index[0], test.index[-1]) for train, test in folds] == [
        (111, 106, 125),
        (118, 113, 132),
        (125, 120, 139),
    ]
    train, _ = m.split_df(stores.drop(index=range(40)), local_split=False)
    assert train.groupby("ID").ds.max().nunique() == 1
    with pytest.raises(fc.DataError, match="fewer rows to train on"):
        m.crossvalidation_split_df(lone, k=20)


def test_the_metrics_are_those_of_the_forecasts(lone):
    m = NeuralProphet(n_lags=7, n_forecasts=2, **QUICK)
    train, test = m.split_df(lone)
    metrics = m.fit(train, validation_df=test)
    assert list(metrics) == [
        *("MAE_val", "RMSE_val", "Loss_val", "RegLoss_val", "epoch"),
        *("train_loss", "reg_loss", "MAE", "RMSE", "Loss", "RegLoss"),
    ]
    assert metrics.epoch.tolist() == [0, 1, 2]
    for rows, column in [(train, "MAE"), (test, "MAE_val")]:
        forecast = m.predict(rows)
        errors = forecast[["yhat1", "yhat2"]].sub(forecast.y, axis=0).abs()
        assert metrics[column].iloc[-1] == pytest.approx(np.nanmean(errors), rel=1e-4)
    assert m.test(test, verbose=False).MAE_val[0] == pytest.approx(metrics.MAE_val.iloc[-1])
    windows = len(train) - 8
    assert m.trainer.global_step == 3 * -(-windows // m.config_train.batch_size)
    assert sum(p.numel() for p in m.model.parameters()) == 13 + 6 + 14
    assert m.model.ar_weights.detach().numpy().shape == (2, 7)


def test_regularisation_is_in_the_loss_and_removes_weak_lags(lone):
    m = NeuralProphet(n_lags=20, ar_reg=50, epochs=40, learning_rate=0.05, weekly_seasonality=False)
    last = m.fit(lone).iloc[-1]
    weights = m.model.ar_weights
    assert last.RegLoss == pytest.approx(1e-4 * 50 * np.log1p(3 * np.e * np.abs(weights)).sum(), rel=1e-4)
    assert last.RegLoss < last.Loss
    assert np.count_nonzero(weights) < 10


@pytest.mark.parametrize("validated", [False, True])
def test_early_stopping_ends_a_fit_that_has_stopped_learning(lone, validated):
    m = NeuralProphet(epochs=400, learning_rate=0.05, trainer_config={"schedule": "constant"})
    metrics = m.fit(lone[:100], validation_df=lone[100:] if validated else None, early_stopping=True)
    assert metrics["Loss_val" if validated else "Loss"].idxmin() == len(metrics) - 21
    assert (m.trainer.current_epoch, m.config_train.epochs) == (len(metrics), 400)


def test_a_fit_continues_only_when_asked(lone):
    m = NeuralProphet(n_lags=7, learning_rate=0.01, epochs=2)
    first = m.fit(lone[:100])
    with pytest.raises(RuntimeError, match="continue_training=True"):
        m.fit(lone)
    second = m.fit(lone, epochs=5, continue_training=True)
    assert len(second) == 5
    assert second.Loss[0] < first.Loss[0] / 2


@pytest.mark.parametrize(("method", "alpha"), [("naive", 0.2), ("cqr", 0.2), ("cqr", (0.05, 0.15))])
def test_conformal_intervals_miss_the_share_that_was_asked_for(method, alpha):
    noise = np.random.default_rng(0).exponential(size=3000)
    df = pd.DataFrame({"ds": pd.date_range("2020-01-01", periods=3000, freq="h"), "y": noise})
    m = fitted(df[:500], growth="off", quantiles=[0.3, 0.7])
    forecast = m.conformal_predict(df[1750:], df[500:1750], alpha, method)
    assert uncertainty_evaluate(forecast)["yhat1", "miscoverage_rate"][0] == pytest.approx(0.2, abs=0.04)
    if isinstance(alpha, tuple):
        assert (forecast.y < forecast["yhat1 30.0%"]).mean() == pytest.approx(0.05, abs=0.025)


def test_naive_intervals_need_no_quantiles(lone):
    forecast = fitted(lone).conformal_predict(lone[100:], lone[:100], 0.1)
    assert (forecast["yhat1 5.0%"] < forecast.yhat1).all()
    assert_allclose(forecast["yhat1 5.0%"] + forecast["yhat1 95.0%"], 2 * forecast.yhat1, rtol=1e-6)


def test_short_gaps_are_imputed_within_each_series_and_long_ones_masked(stores):
    stores = stores.drop(columns="price")
    gapped = stores.drop(index=[10, 11, *range(50, 100)])
    with pytest.warns(fc.FerrocastWarning) as told:
        forecast = fitted(gapped, n_lags=3).predict(gapped)
    assert {warning.message.code for warning in told} == {"imputed", "missing_values"}
    assert_allclose(forecast.y[9:13], np.linspace(stores.y[9], stores.y[12], 4))
    assert np.isnan(forecast.y[75])
    assert forecast.yhat1.isna().sum() == 2 * 3


def test_prediction_frequency_keeps_the_chosen_origins(lone):
    forecast = fitted(lone, n_lags=7, n_forecasts=2, prediction_frequency={"weekly-day": 6}).predict(lone)
    assert set(forecast.ds[forecast.yhat1.notna()].dt.day_name()) == {"Monday"}
    assert set(forecast.ds[forecast.trend.notna()].dt.day_name()) == {"Monday", "Tuesday"}


def test_a_model_of_one_series_forecasts_each_of_several(lone, stores):
    m = fitted(lone, n_lags=3)
    both = m.predict(stores)
    assert_allclose(both.yhat1[140:], m.predict(stores[140:][["ds", "y"]]).yhat1)


def test_an_unseen_series_needs_leave(stores):
    stores = stores.drop(columns="price").assign(ID=np.repeat([10, 9], 140))
    with pytest.raises(fc.DataError, match=r"'3'.*unknown_data_normalization"):
        fitted(stores).predict(stores[:50].assign(ID=3))
    forecast = fitted(stores, epochs=30).predict(stores)
    assert forecast.groupby("ID").yhat1.mean().to_dict() == pytest.approx({9: 284, 10: 84}, abs=5)


@pytest.mark.filterwarnings("ignore:events that match no training row")
def test_a_model_survives_saving_pickling_and_copying(stores, tmp_path):
    m = NeuralProphet(n_lags=np.int64(4), changepoints=[pd.Timestamp("2024-03-01")])
    m.add_future_regressor("price").add_country_holidays("DE").fit(stores, epochs=2)
    save(m, tmp_path / "model.np")
    save(m, buffer := io.BytesIO())
    for twin in (load(tmp_path / "model.np"), load(buffer), pickle.loads(pickle.dumps(m)), copy.deepcopy(m)):
        assert_frame_equal(twin.predict(stores), m.predict(stores), check_exact=True)
        assert len(twin.fit(stores, epochs=1, continue_training=True)) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["model.np"]


def test_a_foreign_file_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "torch.np", "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps({}))
    with pytest.raises(fc.FormatError, match="fit those models again"):
        load(tmp_path / "torch.np")
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent.np")


def test_the_seed_fixes_a_run_of_fits(lone):
    def forecasts():
        set_random_seed(5)
        return [fitted(lone).predict(lone).yhat1.tolist() for _ in range(2)]

    first, second = forecasts()
    assert first != second
    assert forecasts() == [first, second]


def test_torch_and_lightning_arguments_become_options(lone):
    trainer = {"gradient_clip_val": 0.5, "max_time": dt.timedelta(minutes=2), "threads": 1}
    m = fitted(lone, loss_func=torch_class("SmoothL1Loss"), optimizer=torch_class("Adam"), trainer_config=trainer)
    wanted = {"huber_delta": 1, "optimizer": "adam", "weight_decay": 0, "clip_norm": 0.5, "max_seconds": 120}
    assert wanted.items() <= m.model.forecaster.get_params().items()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ({"trainer_config": {"logger": True}}, {}, "`log` and `tensorboard`"),
        ({"trainer_config": {"strategy": "ddp"}}, {}, "'strategy'.*no effect"),
        ({"accelerator": "mps"}, {}, "`device`"),
        ({}, {"checkpointing": True}, "'checkpoint'"),
        ({}, {"num_workers": 2}, "'threads'"),
        ({"n_forecasts": 3}, {}, "n_forecasts is now 1"),
        ({"ar_layers": [4]}, {}, "ar_layers has no effect: n_lags is 0"),
        ({"growth": "off", "trend_reg": 1}, {}, "trend_reg has no effect"),
        ({"trend_local_reg": 1}, {}, "trend_local_reg has no effect"),
        ({"lagged_reg_layers": [4]}, {}, "lagged_reg_layers has no effect"),
    ],
)
def test_nothing_is_silently_ignored(lone, arguments, options, message):
    with pytest.warns(fc.FerrocastWarning, match=message) as told:
        NeuralProphet(**QUICK, **arguments).fit(lone, **options)
    assert told[0].filename == __file__


def test_the_log_level_hides_warnings():
    with warnings.catch_warnings(record=True) as told:
        set_log_level("ERROR")
        NeuralProphet(accelerator="mps")
        assert not told
        set_log_level("WARNING")
        NeuralProphet(accelerator="mps")
        assert len(told) == 1


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda df: NeuralProphet(loss_func=lambda a, b: a - b), "loss_func.*'MSE'"),
        (lambda df: NeuralProphet(optimizer=torch_class("RMSprop")), "optimizer.*AdamW"),
        (lambda df: NeuralProphet(collect_metrics={"R2": "R2Score"}), "ferrocast has MAE"),
        (lambda df: NeuralProphet(growth="logistic"), "growth is 'logistic'"),
        (lambda df: NeuralProphet(quantiles=[1.5]), "quantiles"),
        (lambda df: NeuralProphet().add_country_holidays("Atlantis"), "Atlantis"),
        (lambda df: NeuralProphet().add_events("a").add_future_regressor("a"), "already used"),
        (lambda df: NeuralProphet().add_future_regressor("heat").fit(df), "no column 'heat'"),
        (lambda df: NeuralProphet().fit(pd.concat([df, df[3:4]])), "2024-01-04.*two rows"),
        (lambda df: NeuralProphet().fit(df.assign(y="many")), "'y' must hold numbers"),
        (lambda df: NeuralProphet().fit(df.replace(df.ds[9], df.ds[9].replace(hour=7)), freq="D"), "contradicts.*D"),
        (lambda df: NeuralProphet().fit(df.assign(ds=df.ds + pd.to_timedelta(df.index**2, "s")), "D"), "contradicts"),
        (lambda df: NeuralProphet().predict(df), "not fitted"),
        (lambda df: fitted(df).add_events("late"), "before the fit"),
        (lambda df: fitted(df, n_lags=7).predict(df[:7]), "make_future_dataframe"),
        (lambda df: fitted(df).plot_components(fitted(df).predict(df), components="events"), "'events'"),
    ],
)
def test_mistakes_are_named(lone, mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake(lone)


@pytest.mark.parametrize("backend", ["matplotlib", "plotly"])
def test_plots_draw_the_frames_and_the_weights(stores, backend):
    def panels(figure):
        """Each panel's label and the values of its last line, or its bars."""
        if backend == "plotly":
            return {figure.layout[f"yaxis{trace.yaxis[1:]}"].title.text: trace.y for trace in figure.data}
        figure.savefig(io.BytesIO(), dpi=20)
        pyplot.close(figure)
        return {
            ax.get_ylabel(): ax.lines[-1].get_ydata() if ax.lines else [bar.get_height() for bar in ax.patches]
            for ax in figure.axes
        }

    df = df_utils.add_weekday_condition(stores).drop(columns="weekday").assign(heat=np.arange(280) % 9)
    m = NeuralProphet(n_lags=4, n_forecasts=2, quantiles=[0.1, 0.9], season_global_local="local", **QUICK)
    m.add_future_regressor("price").add_lagged_regressor("heat").add_events("weekend", mode="multiplicative").fit(df)
    m.set_plotting_backend(backend)
    forecast = m.conformal_predict(df, df, 0.1, show_all_PI=True, auto_extend=False)
    south = forecast[forecast.ID == "south"]

    assert_allclose(panels(m.plot(forecast, "south", forecast_in_focus=2))["y"], south.yhat2)
    assert_allclose(panels(m.conformal_plot(south))["y"], south.yhat1)
    assert panels(m.plot_latest_forecast(south))["y"][-1] == south.yhat2.iloc[-1]
    components = panels(m.plot_components(forecast, "south"))
    assert list(components) == [
        *("Trend", "weekly seasonality", "Auto-regression", "Lagged heat", "Multiplicative events"),
        *("Additive future regressors", "Uncertainty"),
    ]
    assert_allclose(components["weekly seasonality"], south.season_weekly)
    parameters = panels(m.plot_parameters(df_name="south", forecast_in_focus=2, weekly_start=1))
    assert_allclose(parameters["Trend"][4:], south.trend[4:], rtol=1e-5)
    assert_allclose(parameters["weekly seasonality"], south.season_weekly[7:14], rtol=1e-4)
    assert_allclose(parameters["AR weight, 2 ahead"], m.model.ar_weights[1, ::-1], rtol=1e-6)


def test_it_imports_no_plotting_library_and_no_torch():
    program = "import sys, ferrocast.neuralprophet; print({'torch', 'matplotlib', 'plotly'} & set(sys.modules))"
    assert python(program).strip() == "set()"
