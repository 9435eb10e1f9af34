import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import DAYS, python, quick, tiny
from matplotlib import pyplot

import ferrocast as fc


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def drawn(figure):
    """Render the figure, and give each panel's lines by their labels."""
    figure.savefig(io.BytesIO(), format="png")
    return [{line.get_label(): line.get_ydata() for line in panel.lines} for panel in figure.axes]


def test_a_forecast_has_a_panel_for_each_series_with_its_intervals(sales):
    model = quick(quantiles=[0.9, 0.1, 0.5]).fit(pl.from_pandas(sales))
    figure, south = model.plot(context=20), model.predict().tail(3)
    lines = drawn(figure)[1]
    assert [panel.get_title("left") for panel in figure.axes] == ["unique_id = north", "unique_id = south"]
    assert lines["actual"].tolist() == sales.y.tail(20).tolist()
    assert lines["forecast"].tolist() == south["forecast"].to_list()
    [band] = figure.axes[1].collections
    assert set(band.get_paths()[0].vertices[:, 1]) == {*south["q0.1"], *south["q0.9"]}


def test_one_series_goes_on_given_axes_and_its_key_stays_text(sales):
    model = quick(horizon=1, quantiles=[0.1, 0.9]).fit(sales.replace("south", r"$\oops$"))
    figure, ax = pyplot.subplots()
    assert model.plot(series=r"$\oops$", ax=ax) is figure
    assert drawn(figure)[0]["forecast"].tolist() == model.predict().forecast.head(1).tolist()
    with pytest.raises(fc.ArgumentError, match="no series 'east'"):
        model.plot(series="east")


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "+09:00"])
def test_the_axis_shows_local_time(zone):
    series = pd.Series(np.sin(np.arange(99)), pd.date_range("2024", periods=99, freq="h", tz=zone))
    axis = quick().fit(series).plot().axes[0].xaxis
    assert axis.get_major_formatter().format_data_short(0).endswith("09:00:00")


def test_a_backtest_shows_forecasts_that_follow_one_another_and_the_errors(lone):
    backtest = quick(quantiles=[0.1, 0.9]).backtest(lone.y.to_numpy(), 9)
    series, errors = drawn(backtest.plot())
    assert series["actual"].tolist() == lone.y.tail(9).tolist()
    assert series["forecast"].tolist() == backtest.forecasts["forecast"][:3].tolist()
    assert series["_forecast"].tolist() == backtest.forecasts["forecast"][-3:].tolist()
    assert errors["seasonal naive"].tolist() == backtest.by_step["baseline_mae"].tolist()


def test_the_loss_curve_and_the_range_test(lone):
    report = quick(learning_rate="auto", validation=20).fit(lone).report
    assert drawn(report.plot_loss())[0]["validation"].tolist() == report.history.validation_loss.tolist()
    assert drawn(report.plot_range_test())[0]["smoothed"].tolist() == report.range_test.smoothed.tolist()
    with pytest.raises(fc.ArgumentError, match="no range test"):
        quick().fit(lone).report.plot_range_test()


def test_without_matplotlib_the_error_names_the_extra():
    program = """
        import sys, numpy as np, ferrocast as fc
        sys.modules["matplotlib"] = None
        try:
            fc.Additive().fit(np.arange(30.0)).plot()
        except ImportError as error:
            print(error)
    """
    assert "`plot` extra" in python(program)


@pytest.mark.filterwarnings("ignore:events that match no training row")
def test_a_hindcast_and_its_components_show_each_time_once(sales):
    hindcast = quick(future="price", holidays="US", quantiles=[0.1, 0.9]).fit(sales).hindcast()
    assert drawn(hindcast.plot(series="south"))[0]["actual"].tolist() == sales.y.tail(DAYS - 7).tolist()
    figure = hindcast.plot_components(series="south", context=30)
    lines = {name: values for panel in drawn(figure) for name, values in panel.items()}
    assert set(lines) == {"forecast", "trend", "season_weekly", "holidays", "future_price", "ar"}
    assert len(lines["trend"]) == 30
    assert lines.pop("forecast") == pytest.approx(sum(lines.values()), abs=1e-2)


def test_parameters_have_a_panel_for_each_kind_of_term(sales):
    event = {"name": "fair", "dates": "2024-02-10", "after": 1, "mode": "multiplicative"}
    price = {"name": "price", "mode": "multiplicative"}
    model = quick(future="price", covariates=price, events=event, trend_sharing="local").fit(sales)
    figure = model.plot_parameters(series="south")
    drawn(figure)
    panels = {panel.get_title("left").split(":")[0].split(",")[0]: panel for panel in figure.axes}
    assert list(panels) == ["trend", "season_weekly", "events", "multiplicative covariates", "ar"]
    assert [label.get_text() for label in panels["events"].get_yticklabels()] == ["fair +0", "fair +1"]
    weights = model.parameters().query("component == 'ar' and step == 1")
    assert [bar.get_height() for bar in panels["ar"].patches] == weights.value.tolist()
    with pytest.raises(fc.ArgumentError, match="no series 'east'"):
        model.plot_parameters(series="east")


def test_each_stack_of_nhits_has_a_panel(sales):
    forecast = tiny(fc.NHiTS).fit(sales).forecast()
    lines = {
        name: values for panel in drawn(forecast.plot_components(series="south")) for name, values in panel.items()
    }
    assert lines["stack_3"].tolist() == forecast.components().stack_3.tail(3).tolist()


def test_importances_and_attention_are_averaged_or_of_one_series(sales):
    forecast = tiny(fc.TFT, past="price").fit(sales).forecast()
    importances, attention = forecast.importances().query("role == 'past'"), forecast.attention()
    for series, note in [(None, "mean of 2 series"), ("south", "unique_id = south")]:
        figure, keys = forecast.plot_importances(series=series), [series] if series else ["north", "south"]
        drawn(figure)
        [panel] = [panel for panel in figure.axes if panel.get_title("left") == f"past inputs, {note}"]
        shares = importances[importances.unique_id.isin(keys)].groupby("variable").importance.mean().nlargest(12)
        assert [label.get_text() for label in panel.get_yticklabels()] == shares.index.tolist()
        assert [bar.get_width() for bar in panel.patches] == pytest.approx(shares.tolist())

        figure = forecast.plot_attention(series=series)
        grid = attention[attention.unique_id.isin(keys)].pivot_table("attention", "step", "attended_step")
        np.testing.assert_allclose(drawn(figure)[0]["attention"], grid.mean())
        np.testing.assert_allclose(figure.axes[1].images[0].get_array(), grid)
