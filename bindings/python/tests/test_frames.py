import datetime as dt
import pickle
import uuid
from decimal import Decimal
from zoneinfo import ZoneInfo

import dateutil.tz
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from conftest import DAYS, python, quick
from pandas.testing import assert_frame_equal

import ferrocast as fc

AHEAD = pd.date_range("2024-05-20", periods=3, unit="us")


def values(forecast):
    return np.asarray(forecast["forecast"]).tolist()


def fresh_and_pickled(model):
    return model.predict(), pickle.loads(pickle.dumps(model)).predict()


@pytest.mark.parametrize(
    ("convert", "kind"),
    [
        (pl.from_pandas, pl.DataFrame),
        (lambda frame: pl.from_pandas(frame).lazy(), pl.DataFrame),
        (pa.table, pa.Table),
        (lambda frame: pa.table(frame).combine_chunks().to_batches()[0], pa.Table),
        (lambda frame: pa.table(frame).to_reader(max_chunksize=17), pa.Table),
        (lambda frame: pa.concat_tables([pa.table(frame)] * 2).slice(100, 2 * DAYS), pa.Table),
        (lambda frame: {name: column.to_numpy() for name, column in frame.items()}, dict),
        (lambda frame: frame.to_dict("list"), dict),
        (lambda frame: frame.to_records(index=False), dict),
        (lambda frame: frame.sample(frac=1, random_state=0).iloc[:, ::-1], pd.DataFrame),
        (lambda frame: frame.set_index("ds"), pd.DataFrame),
        (lambda frame: frame.set_index("ds", drop=False), pd.DataFrame),
        (lambda frame: frame.set_index("ds").rename_axis(None), pd.DataFrame),
        (lambda frame: frame.set_index(["unique_id", "ds"]), pd.DataFrame),
        (lambda frame: frame.astype(object), pd.DataFrame),
        (lambda frame: frame.astype("category"), pd.DataFrame),
        (lambda frame: frame.astype({"ds": str}), pd.DataFrame),
        (lambda frame: frame.astype({"price": "Sparse[float]"}), pd.DataFrame),
        (lambda frame: frame.assign(price=frame.price.map(Decimal)), pd.DataFrame),
        (lambda frame: frame.convert_dtypes(), pd.DataFrame),
        (lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"), pd.DataFrame),
    ],
)
def test_every_form_gives_the_same_bits_and_comes_back_in_kind(sales, convert, kind):
    expected = quick(past="price").fit(sales)
    model = quick(past="price").fit(convert(sales))
    for forecast in (*fresh_and_pickled(model), expected.predict(convert(sales))):
        assert type(forecast) is kind
        assert values(forecast) == values(expected.predict())
        assert np.asarray(forecast["unique_id"]).tolist() == ["north"] * 3 + ["south"] * 3
        assert pd.to_datetime(np.asarray(forecast["ds"])).tolist() == [*AHEAD] * 2
    assert type(model.report.history) is type(model.report.status) is kind


@pytest.mark.parametrize(
    "keys",
    [
        pd.Series(["007", "é=1"], dtype=object),
        pd.Series(["", "b"], dtype="string[python]"),
        pd.Series(["a", "b"], dtype=pd.ArrowDtype(pa.string())),
        pd.Series(["a", "b"], dtype=pd.CategoricalDtype(["z", "b", "a"], ordered=True)),
        pd.Series([3, 40], dtype="category"),
        pd.Series([3, 40], dtype="int8"),
        pd.Series([3, 2**62 + 1], dtype="Int64"),
        pd.Series([3, 2**64 - 1], dtype="uint64"),
        pd.Series([0.5, 2], dtype="float32"),
        pd.Series([False, True]),
        pd.Series([1, "b"]),
        pd.Series([uuid.UUID(int=1), uuid.UUID(int=2)]),
        pd.Series([(1, 2), (1, 3)]),
        pd.Series(pd.to_datetime(["2020-01-01", "2021-01-01"], utc=True)),
    ],
    ids=lambda keys: f"{keys.dtype}-{keys[1]}",
)
def test_pandas_keys_come_back_as_they_were_typed(sales, keys):
    model = quick().fit(sales.assign(unique_id=keys.iloc[np.repeat([0, 1], DAYS)].reset_index(drop=True)))
    for forecast in fresh_and_pickled(model):
        assert forecast.unique_id.dtype == keys.dtype
        assert forecast.unique_id.tolist() == keys.repeat(3).tolist()


HOURS = pd.date_range("2024-10-23", "2024-10-27 02:00", freq="h", tz="UTC", unit="us")


@pytest.mark.parametrize(
    "times",
    [
        *(HOURS.tz_localize(None).as_unit(unit) for unit in ("s", "ms", "us", "ns")),
        HOURS,
        HOURS.tz_convert("Europe/Berlin"),
        HOURS.tz_convert(dateutil.tz.gettz("Europe/Berlin")),
        HOURS.tz_convert(dt.timezone(-dt.timedelta(hours=3, minutes=30))),
        HOURS.tz_convert("Europe/Berlin").astype(pd.ArrowDtype(pa.timestamp("us", "Europe/Berlin"))),
        *(pd.period_range("2001", periods=60, freq=freq) for freq in ("h", "D", "W-WED", "M", "Q-NOV", "Y")),
        pd.Index(pd.date_range("2024", periods=60).date),
        pd.Index(pd.date_range("2024", periods=60).date, dtype=pd.ArrowDtype(pa.date32())),
        pd.Index(range(1950, 2010), dtype="int16"),
        pd.Index(range(60), dtype="UInt8"),
    ],
    ids=lambda times: str(times.dtype),
)
def test_pandas_times_come_back_in_their_type_and_zone(times):
    series = pd.Series(np.sin(np.arange(len(times) - 3)), index=times[:-3])
    for data in (series, pd.DataFrame({"ds": times[:-3], "y": series.to_numpy()})):
        for forecast in fresh_and_pickled(quick().fit(data)):
            pd.testing.assert_series_equal(forecast.ds, pd.Series(times[-3:], name="ds"))


def test_times_past_a_narrow_type_are_widened():
    steps, y = np.arange(68, 128, dtype=np.int8), np.sin(np.arange(60))
    for convert in (dict, pd.DataFrame, pl.DataFrame, pa.table):
        for forecast in fresh_and_pickled(quick().fit(convert({"ds": steps, "y": y}))):
            assert np.asarray(forecast["ds"]).tolist() == [128, 129, 130]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["2", "1"]), pl.UInt8, pl.Int128], ids=str)
@pytest.mark.parametrize("time", [pl.Date, pl.Datetime("ms"), pl.Datetime("ns", "UTC")], ids=str)
def test_polars_types_come_back(sales, dtype, time):
    frame = pl.from_pandas(sales.replace({"north": "1", "south": "2"})).cast({"unique_id": dtype, "ds": time})
    for forecast in fresh_and_pickled(quick().fit(frame)):
        assert forecast.select("unique_id", "ds").schema == frame.select("unique_id", "ds").schema
        assert forecast["unique_id"].cast(pl.String).to_list() == list("111222")


@pytest.mark.parametrize(
    "key", [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())], ids=str
)
@pytest.mark.parametrize("time", [pa.date32(), pa.date64(), pa.timestamp("s"), pa.timestamp("ns", "UTC")], ids=str)
def test_arrow_types_come_back(sales, key, time):
    table = pa.table(sales[["unique_id", "ds", "y"]]).cast(pa.schema({"unique_id": key, "ds": time, "y": pa.float64()}))
    for forecast in fresh_and_pickled(quick().fit(table)):
        assert forecast.schema.types[:2] == [key, time]
        assert values(forecast) == values(quick().fit(sales).predict())


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.astype({"y": "Int32"}),
        lambda frame: frame.astype({"y": "Float32"}),
        lambda frame: frame.astype({"y": "int64[pyarrow]"}),
        lambda frame: frame.astype({"y": "Int64"}).astype({"y": object}),
        lambda frame: frame.astype({"y": "category"}),
        lambda frame: {"ds": frame.ds, "y": np.ma.masked_equal(frame.y.fillna(-1).to_numpy(int), -1)},
        lambda frame: {"ds": frame.ds, "y": frame.y.astype("Int64").tolist()},
        lambda frame: {"ds": frame.ds, "y": [None if y != y else y for y in frame.y]},
        pl.from_pandas,
    ],
)
def test_every_spelling_of_missing_is_masked(lone, convert):
    holed = lone.assign(y=lone.y.round().mask(lone.index.isin([9, 50, DAYS - 1])))
    with pytest.warns(fc.FerrocastWarning, match="3 "):
        model, expected = quick().fit(convert(holed)), quick().fit(holed)
    assert values(model.predict()) == values(expected.predict())


def test_flags_and_categories_with_holes_agree_across_libraries(sales):
    sales["dear"] = (sales.price > 2).astype("boolean").mask(sales.index == 4)
    sales["band"] = sales.price.map({1.0: "low", 2.0: "mid"}).astype("category")
    with pytest.warns(fc.FerrocastWarning):
        models = [quick(past=["dear", "band"]).fit(each) for each in (sales, pl.from_pandas(sales), pa.table(sales))]
    assert len({model.to_bytes() for model in models}) == 1


def test_columns_that_are_not_used_may_hold_anything(lone):
    odd = {"lists": [[1]] * DAYS, "span": lone.ds - lone.ds[0], "nothing": None, "raw": b"\xff"}
    polars = pl.from_pandas(lone.assign(**odd)).with_columns(pl.Series("things", [object()] * DAYS), none=None, no=[])
    for data in (lone.assign(**odd, z=1j, cut=pd.cut(lone.y, 2)), polars, pa.table(lone.assign(**odd))):
        for forecast in fresh_and_pickled(quick().fit(data)):
            assert values(forecast) == values(quick().fit(lone).predict())


def test_columns_keep_labels_that_are_not_text(lone):
    assert list(quick().fit(lone.set_axis([0, 1], axis=1)).predict()) == [0, "forecast"]


def test_several_targets_and_a_compound_key(sales):
    frame = sales.assign(floor=np.int8(2)).rename(columns={"unique_id": "Store"})
    model = quick(series=["store", "floor"], target=["y", "price"]).fit(frame)
    for forecast in fresh_and_pickled(model):
        assert list(forecast) == ["Store", "floor", "target", "ds", "forecast"]
        assert (forecast.floor.dtype, len(forecast), set(forecast.target)) == ("int8", 12, {"y", "price"})


def test_arrays_count_steps_and_number_their_series(sales):
    wide = sales.y.to_numpy().reshape(2, DAYS).T
    forecast = quick().fit(wide).predict()
    assert forecast["unique_id"].tolist() == [0, 0, 0, 1, 1, 1]
    assert forecast["ds"].tolist() == [DAYS, DAYS + 1, DAYS + 2] * 2
    long = pd.DataFrame({"ds": range(DAYS), "y": wide[:, 1]})
    for array in (wide[:, 1], wide[:, 1].astype(">f8"), np.ascontiguousarray(wide)[:, 1]):
        assert values(quick().fit(array).predict()) == values(quick().fit(long).predict())


@pytest.mark.parametrize(
    "write",
    [
        lambda frame, path: frame.to_csv(path, index=False),
        lambda frame, path: frame.to_csv(path, compression="gzip", sep=";", decimal=","),
        lambda frame, path: frame.to_parquet(path),
        lambda frame, path: frame.astype({"unique_id": "category"}).set_index("ds").to_parquet(path, row_group_size=50),
        lambda frame, path: frame.to_feather(path),
        lambda frame, path: pl.from_pandas(frame).write_csv(path),
        lambda frame, path: pl.from_pandas(frame).write_parquet(path),
        lambda frame, path: pl.from_pandas(frame).cast({"unique_id": pl.Categorical}).write_ipc(path),
        lambda frame, path: pl.from_pandas(frame).write_ipc_stream(path),
        lambda frame, path: pyarrow.parquet.write_table(pa.table(frame), path, compression="zstd"),
    ],
)
def test_files_that_pandas_polars_and_pyarrow_write_give_the_same_bits(sales, tmp_path, write):
    write(sales, tmp_path / "données")
    model = quick().fit(tmp_path / "données")
    (tmp_path / "données").unlink()
    for forecast in fresh_and_pickled(model):
        assert_frame_equal(forecast, quick().fit(sales).predict(), check_exact=True, check_dtype=False)


def test_any_arrow_stream_goes_in(sales):
    class Foreign:
        def __arrow_c_stream__(self, requested_schema=None):
            return pa.table(sales).__arrow_c_stream__()

    assert values(quick().fit(Foreign()).predict()) == values(quick().fit(sales).predict())


def test_datetime_objects_keep_their_zone():
    times = [each.astimezone(ZoneInfo("Europe/Berlin")) for each in HOURS.to_pydatetime()]
    for data in ({"ds": times, "y": range(len(times))}, pd.DataFrame({"ds": times, "y": 1}, dtype=object)):
        found = quick().inspect(data)
        assert (found["timezone"], found["steps"], found["missing"]) == ("Europe/Berlin", len(times), 0)


@pytest.mark.parametrize(("library", "absent"), [("pandas", "pyarrow polars"), ("polars", "pyarrow pandas")])
def test_each_library_works_without_the_others(library, absent):
    program = """
        import sys
        sys.modules.update(dict.fromkeys(sys.argv[2].split()))
        import datetime as dt, ferrocast as fc
        library = __import__(sys.argv[1])
        days = [dt.datetime(2024, 1, day, tzinfo=dt.timezone.utc) for day in range(1, 31)]
        forecast = fc.Additive().fit(library.DataFrame({"ID": ["a"] * 30, "ds": days, "y": range(30)})).predict()
        assert isinstance(forecast, library.DataFrame)
        print(forecast["ID"][0], forecast["ds"][0])
    """
    assert python(program, library, absent) == "a 2024-01-31 00:00:00+00:00\n"


@pytest.mark.parametrize(("off", "on"), [(False, True), (1.0, 2.0)])
def test_labels_match_across_kinds_of_table(lone, tmp_path, off, on):
    flag = np.arange(DAYS) % 3 == 0
    history = lone.assign(y=10.0 * flag, kind=np.where(flag, on, off), unique_id=on)
    model = fc.Additive(horizon=3, future="kind", categorical="kind").fit(history)
    future = pd.DataFrame({"unique_id": on, "ds": AHEAD, "kind": [on, off, on]})
    history.to_csv(tmp_path / "history.csv", index=False)
    future.to_csv(tmp_path / "future.csv", index=False)
    for tables in [(tmp_path / "history.csv", tmp_path / "future.csv"), (pa.table(history), pa.table(future))]:
        assert values(model.predict(tables[0], future=tables[1])) == pytest.approx([10, 0, 10], abs=0.1)


def test_local_times_in_a_dict_stay_local(lone):
    hours = np.datetime64("2024-06-01T00:00:00") + np.arange(DAYS) * np.timedelta64(1, "h")
    forecast = quick(timezone="Asia/Tokyo").fit({"ds": hours, "y": lone.y}).predict()
    assert forecast["ds"][0] == hours[-1] + np.timedelta64(1, "h")


@pytest.mark.parametrize("column", [pl.Series, pa.array])
def test_a_column_in_a_dict_keeps_its_zone(lone, column):
    days = [dt.datetime(2024, 1, 1, tzinfo=ZoneInfo("Europe/Berlin")) + dt.timedelta(day) for day in range(DAYS)]
    assert quick().inspect({"ds": column(days), "y": lone.y})["timezone"] == "Europe/Berlin"


def test_timestamps_in_a_list_keep_their_nanoseconds(lone):
    times = pd.date_range("2024-01-01", periods=DAYS + 3, freq="1500ns")
    forecast = quick().fit({"ds": list(times[:DAYS]), "y": lone.y}).predict()
    assert np.array_equal(forecast["ds"], times[DAYS:])


def test_columns_labelled_with_numbers_can_be_named(lone):
    numbered = lone.set_axis([0, 1], axis=1)
    assert values(quick(time=0, target=[1]).fit(numbered).predict()) == values(quick().fit(lone).predict())
