"""HDF5 files as tables for our own models: each layout must give what the same frame gives."""

import h5py
import numpy as np
import pandas as pd
import pytest
from conftest import quick

import ferrocast as fc


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


def write(path, datasets, attributes=None, **options):
    with h5py.File(path, "w", **options) as file:
        for name, values in datasets.items():
            file[name] = values
        for name, given in (attributes or {}).items():
            file[name].attrs.update(given)
    return path


def forecast(data, **options):
    result = pd.DataFrame(quick(**options).fit(data).predict())
    return result.astype({"ds": "datetime64[s]"}) if "ds" in result and result.ds.dtype.kind != "i" else result


def assert_same(path, frame, **options):
    table = {"table": options.pop("table")} if "table" in options else {}
    ours, expected = forecast(path, **options, **table), forecast(frame, **options)
    pd.testing.assert_frame_equal(ours, expected, check_dtype=False, check_exact=True)


def dates(frame, dtype="S10"):
    return frame.ds.dt.strftime("%Y-%m-%d").to_numpy(object).astype(dtype)


@pytest.mark.parametrize("text", ["S12", h5py.string_dtype()])
@pytest.mark.parametrize("options", [{}, {"libver": "latest"}, {"userblock_size": 1024}])
def test_datasets_and_records_are_columns(path, sales, text, options):
    columns = {"unique_id": sales.unique_id.to_numpy(object).astype(text), "ds": dates(sales, text)}
    columns["y"] = sales.y.to_numpy(">f8")
    assert_same(write(path, {f"a/b/{name}": values for name, values in columns.items()}, **options), sales)
    records = np.empty(len(sales), [(name, values.dtype) for name, values in columns.items()])
    for name, values in columns.items():
        records[name] = values
    assert_same(write(path, {"records": records, "version": 3}, **options), sales)


def test_enumerations_are_keys_and_a_single_column_may_be_a_matrix(path, sales):
    store = (sales.unique_id == "south").to_numpy().astype(h5py.enum_dtype({"north": 0, "south": 1}, ">i2"))
    assert_same(write(path, {"unique_id": store, "ds": dates(sales), "y": sales[["y"]].to_numpy()}), sales)


@pytest.mark.parametrize("unit", ["D", "h", "s", "ns"])
def test_datetime64(path, lone, unit):
    times = lone.ds.to_numpy().astype(f"datetime64[{unit}]")
    assert_same(write(path, {"ds": times.astype(h5py.opaque_dtype(times.dtype)), "y": lone.y}), lone)


@pytest.mark.parametrize(
    ("units", "first", "step"),
    [
        ("days since 2024-01-01", 0, 24),
        ("hours since 2023-12-31 00:00:00.0", 24, 1),
        ("seconds since 1970-1-1 0:0:0", 1_704_067_200, 1),
        ("days since 1900-01-01T00:00:00", 45_290.0, 1),
    ],
)
def test_times_with_cf_units(path, lone, units, first, step):
    hours = np.arange(len(lone)) * step
    counts = first + hours * {"d": 1 / 24, "h": 1, "s": 3600}[units[0]]
    frame = lone.assign(ds=pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h"))
    assert_same(write(path, {"ds": counts, "y": lone.y}, {"ds": {"units": units}}), frame)


def test_fractions_of_days_in_32_bits(path, lone):
    hours = np.arange(len(lone))
    write(path, {"ds": (366 + hours / 24).astype("f4"), "y": lone.y}, {"ds": {"units": "days since 2024-01-01"}})
    assert_same(path, lone.assign(ds=pd.Timestamp("2025-01-01") + pd.to_timedelta(hours, "h")))


@pytest.mark.parametrize(
    ("stored", "attributes"),
    [
        ([-999, -888], {"missing_value": [-999, -888]}),
        ([-999, -999], {"missing_value": "-999"}),
        ([-1, 1e6], {"valid_range": [0, 1000]}),
        ([9.969209968386869e36] * 2, {}),
    ],
)
def test_the_marks_of_missing_values(path, lone, stored, attributes):
    y = lone.y.to_numpy(copy=True)
    y[[5, 9]] = stored
    write(path, {"ds": dates(lone), "y": y}, {"y": attributes})
    y[[5, 9]] = np.nan
    with pytest.warns(fc.FerrocastWarning, match="2 missing"):
        assert_same(path, lone.assign(y=y))


def test_unsigned_values_in_a_signed_type(path, lone):
    y = (lone.y.to_numpy() + 100).astype("u1")
    assert_same(write(path, {"ds": dates(lone), "y": y.view("i1")}, {"y": {"_Unsigned": "true"}}), lone.assign(y=y))


def test_what_is_passed_over_is_a_warning(path, lone):
    datasets = {"ds": dates(lone), "y": lone.y, "far": h5py.ExternalLink("other.h5", "x")}
    with h5py.File(write(path, datasets, {"y": {"_FillValue": "none"}}), "a") as file:
        file.create_dataset("junk", data=lone.y, scaleoffset=2)
    with pytest.warns(fc.FerrocastWarning) as caught:
        assert_same(path, lone)
    for words in ("other.h5", "_FillValue", "scaleoffset"):
        assert any(words in str(warning.message) for warning in caught), words


def test_another_calendar_stays_plain_numbers(path, lone):
    steps = np.arange(len(lone))
    write(path, {"ds": steps, "y": lone.y}, {"ds": {"units": "days since 2024-01-01", "calendar": "360_day"}})
    with pytest.warns(fc.FerrocastWarning, match="360_day"):
        assert_same(path, lone.assign(ds=steps))


def test_packed_values_and_their_missing_mark(path, lone):
    packed = np.round((lone.y.to_numpy() - 50) * 4).astype("i2")
    packed[5] = -9999
    marks = {"scale_factor": 0.25, "add_offset": [50.0], "_FillValue": np.int16(-9999)}
    write(path, {"ds": dates(lone), "y": packed}, {"y": marks})
    with pytest.warns(fc.FerrocastWarning, match="1 missing"):
        assert_same(path, lone.assign(y=np.where(packed == -9999, np.nan, packed / 4 + 50)))


@pytest.mark.parametrize("order", [np.asarray, np.transpose])
def test_a_matrix_gives_numbered_columns(path, sales, lone, order):
    wide = sales.pivot(index="ds", columns="unique_id", values="y").to_numpy()
    write(path, {"ds": dates(lone), "y": order(wide)})
    with pytest.raises(fc.DataError, match="`y_0` to `y_1`"):
        forecast(path)
    assert_same(path, lone[["ds"]].assign(y_0=wide[:, 0], y_1=wide[:, 1]), target=["y_0", "y_1"])


def test_several_tables_need_the_setting_unless_one_has_the_target(path, lone):
    train = {"train/ds": dates(lone), "train/y": lone.y, "meta/sites": [1, 2]}
    assert_same(write(path, train | {"train/up": h5py.SoftLink("/")}), lone)
    write(path, train | {"test/ds": dates(lone), "test/y": -lone.y})
    with pytest.raises(fc.DataError, match=r"data\.table to one of `/meta`, `/test`, `/train`"):
        forecast(path)
    assert_same(path, lone, table="train")


def test_datasets_of_another_length(path, lone):
    with pytest.warns(fc.FerrocastWarning, match=r"left out.*`sites` \[2\]"):
        assert_same(write(path, {"ds": dates(lone), "y": lone.y, "sites": [1, 2]}), lone)
    with pytest.raises(fc.DataError, match=r"140 rows: `y` \[139\]"):
        forecast(write(path, {"ds": dates(lone), "y": lone.y[1:]}))
    with pytest.raises(fc.DataError, match=r"differ in length.*data\.time"):
        forecast(write(path, {"day": dates(lone), "load": lone.y[1:]}))


def test_what_cannot_be_read_is_named(path, lone):
    with pytest.raises(fc.DataError, match="pandas' to_hdf"):
        forecast(write(path, {"df/axis0": [1]}, {"df": {"pandas_type": np.bytes_("frame")}}))
    with h5py.File(write(path, {"ds": dates(lone)}), "a") as file:
        file.create_dataset("load", data=lone.y, scaleoffset=2)
    with pytest.raises(fc.DataError, match=r"`/load`.*scaleoffset"):
        forecast(path)


def test_a_small_file_cannot_fill_the_memory(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("y", (10**9,), "f8", chunks=(1000,))
    with pytest.raises(fc.LimitError, match="expands"):
        forecast(path)
