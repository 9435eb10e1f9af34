import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import ray
from frames import OPTIONS, assert_same, blocks

import ferrocast as fc
import ferrocast.ray
from ferrocast.ray import _keys


@pytest.mark.usefixtures("cluster")
def test_a_fleet_is_the_local_one_and_survives_its_file(sales, prices, tmp_path):
    sales.loc[(sales.store == "a") & (sales.item == 1), "y"] = np.nan
    options = OPTIONS | {"per_series": True, "future": "price"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        local = fc.Additive(**options).fit(sales)
        with pytest.warns(fc.FerrocastWarning) as caught:
            fleet = ferrocast.ray.fit_fleet(fc.Additive(**options), blocks(sales), parts=3)
        assert {each.code for each in local.report.warnings} == {
            getattr(each.message, "code", "") for each in caught
        } - {""}
        assert_same(fleet.status, local.report.status)

        fleet.save(tmp_path / "fleet.zip")
        with zipfile.ZipFile(tmp_path / "fleet.zip") as archive:
            assert fc.load(archive.read("part-00002.ferrocast")).per_series
        # Keys of another type find their models, and a new series gets what it gets locally.
        newer = pd.concat([sales, sales[sales.item == 0].assign(item=9)]).astype({"item": str})
        ahead = pd.concat([prices, prices[prices.item == 0].assign(item=9)]).astype({"item": float})
        loaded = ferrocast.ray.Fleet.load(tmp_path / "fleet.zip")
        forecast = ferrocast.ray.forecast(loaded, blocks(newer, 2), future=blocks(ahead))
        expected = local.forecast(newer, future=ahead)
    assert {"ok", "empty", "unseen"} <= set(expected.status.status)
    assert_same(forecast.table, expected.table)
    assert_same(forecast.status, expected.status)


@pytest.mark.usefixtures("cluster")
@pytest.mark.filterwarnings("ignore::ferrocast.FerrocastWarning")
def test_every_part_has_the_calendar_of_the_whole(sales):
    three, day = sales[sales.item == 3], sales.ds.dt.dayofweek
    # Alone, one would have business days and another weeks.
    rows = three[(three.store == "a") | (three.store == "b") & (day < 5) | (three.store == "c") & (day == 0)]
    options = OPTIONS | {"per_series": True, "target": "y", "horizon": 7}
    fleet = ferrocast.ray.fit_fleet(fc.Additive(**options), blocks(rows), parts=3)
    assert "3 parts" in repr(fleet)
    assert_same(ferrocast.ray.forecast(fleet, blocks(rows)).table, fc.Additive(**options).fit(rows).predict())


@pytest.mark.usefixtures("cluster")
@pytest.mark.filterwarnings("ignore::ferrocast.FerrocastWarning")
def test_a_global_model_forecasts_as_it_does_locally(sales, prices):
    model = fc.Additive(**OPTIONS, lags=7, future="price", epochs=3, quantiles=[0.1, 0.9]).fit(sales)
    for_all_stores = prices[prices.store == "a"].drop(columns="store")
    forecast = ferrocast.ray.forecast(model, ray.data.from_pandas(sales), future=blocks(for_all_stores), horizon=2)
    assert_same(forecast.table, model.predict(future=for_all_stores, horizon=2))


@pytest.mark.usefixtures("cluster")
def test_faults_arrive_as_the_librarys_errors(sales, tmp_path):
    fleet = fc.Additive(**OPTIONS, per_series=True)
    with pytest.raises(fc.DataError, match="duplicates"):
        ferrocast.ray.fit_fleet(fleet, blocks(pd.concat([sales, sales])))
    with pytest.raises(fc.DataError, match="no column `item`"):
        ferrocast.ray.fit_fleet(fleet, blocks(sales.drop(columns="item")))
    with pytest.raises(fc.ConfigError, match="per_series=True"):
        ferrocast.ray.fit_fleet(fc.Additive(), blocks(sales))
    with pytest.raises(TypeError, match="from_pandas"):
        ferrocast.ray.fit_fleet(fleet, sales)
    (tmp_path / "other.zip").write_text("ds,y")
    with pytest.raises(fc.FormatError, match="is not a fleet"):
        ferrocast.ray.Fleet.load(tmp_path / "other.zip")


@pytest.mark.usefixtures("cluster")
@pytest.mark.filterwarnings("ignore::ferrocast.FerrocastWarning")
@pytest.mark.parametrize("release", ["v1"])
def test_a_stored_fleet_gives_its_forecast_and_a_newer_one_is_refused(release, tmp_path):
    files = Path(__file__).parents[1] / "frozen" / release / "files"
    history = ray.data.from_pandas(pd.read_csv(files / "monthly.csv", parse_dates=["ds"]))
    forecast = ferrocast.ray.forecast(ferrocast.ray.Fleet.load(files / "fleet.ray"), history).table.to_pandas()
    expected = pd.read_csv(files / "fleet.forecast.csv")
    np.testing.assert_allclose(forecast.sort_values(["unique_id", "ds"]).forecast, expected.forecast, atol=1e-3)

    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as archive:
        archive.writestr("fleet.json", '{"version": 99}')
    with pytest.raises(fc.FormatError, match="version 99, from a newer ferrocast"):
        ferrocast.ray.Fleet.load(tmp_path / "newer.zip")


def test_saved_fleets_can_rely_on_the_hash():
    # The CRC-32 of "7.0", of "north" and of nothing, modulo 2**20.
    table = pa.table({"text": ["7", "North", None], "number": [7, 7, None], "real": [7.0, 7.0, np.nan]})
    assert _keys.buckets(table, ["text"]).tolist() == [725895, 667842, 0]
    assert _keys.buckets(table, ["number"]).tolist() == _keys.buckets(table, ["real"]).tolist() == [725895, 725895, 0]


def test_no_part_is_empty_and_none_is_needlessly_large():
    random = np.random.default_rng(0)
    for _ in range(300):
        sizes = (random.pareto(0.7, 40) * (random.random(40) < random.random())).astype(np.int64)
        sizes[random.integers(40)] += 1
        parts = int(random.integers(1, 12))
        totals = [run.sum() for run in np.split(sizes, _keys.even_bounds(sizes, parts))]
        assert len(totals) == min(parts, np.count_nonzero(sizes))
        assert 0 < min(totals) <= max(totals) <= sizes.sum() / len(totals) + sizes.max()
