mod arrow;
mod csv;
mod hdf5;
mod spelling;

use std::path::{Path, PathBuf};

use super::{Column, Table};
use crate::config::Config;
use crate::error::Result;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

/// `data` is the inside of the configuration's `data` section.
fn config(data: &str) -> Config {
    Config::from_json(&format!(r#"{{"data": {{{data}}}}}"#)).unwrap()
}

fn read(bytes: impl AsRef<[u8]>, data: &str) -> Result<Table> {
    Table::from_reader(bytes.as_ref(), "input", &config(data))
}

fn written(table: &Table) -> String {
    let mut bytes = Vec::new();
    table.write_csv(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// A column's values as they are written, with `|` between them.
fn spelled(column: &Column) -> String {
    written(&Table::new(vec![column.clone()]).unwrap()).lines().skip(1).collect::<Vec<_>>().join("|")
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T>, parts: &[&str]) {
    let error = outcome.unwrap_err();
    assert!(parts.iter().all(|part| error.message().contains(part)), "expected {parts:?} in: {error}");
}

#[test]
fn columns_must_be_equally_long_and_differently_named() {
    let column = |name, rows| Column::floats(name, vec![0.0; rows]);
    assert_fails(Table::new(vec![column("a", 2), column("b", 3)]), &["`b` has 3 rows", "`a` has 2"]);
    assert_fails(Table::new(vec![column("a", 2), column("a", 2)]), &["several", "`a`"]);
}

#[test]
fn a_name_is_found_loosely_unless_that_is_ambiguous() {
    let table = read("Unique Id,sales,Sales ,DS\n1,2,3,4\n", "").unwrap();
    let found = |name| table.column(name).map(Column::name);
    assert_eq!([found("unique_id"), found("ds"), found("Sales")], [Some("Unique Id"), Some("DS"), Some("Sales")]);
    assert_eq!(found("SALES"), None);
    assert_fails(table.require("uniqe_id", "data.series"), &["data.series", "did you mean `Unique Id`"]);
}

#[test]
fn keys_agree_across_types() {
    for column in [
        Column::integers("k", vec![7, i64::MIN, 0]),
        Column::floats("k", vec![7.0, f64::NAN, -0.0]),
        Column::text("k", [Some("7"), None, Some("0")]),
    ] {
        let text = column.labels().unwrap();
        assert_eq!([0, 1, 2].map(|row| text.get(row)), [Some("7"), None, Some("0")]);
    }
}

#[test]
fn labels_that_no_row_has_do_not_count() {
    let column = Column::text("y", ["1.5", "oops", "2"]).take(&[2, 0]).unwrap();
    let table = Table::new(vec![column.clone()]).unwrap();
    assert_eq!(table.numbers(&column, &config("").data).unwrap()[..], [2.0, 1.5]);
}

#[test]
fn settings_that_cannot_work_are_refused() {
    for (key, value) in [("separator", "é"), ("separator", "a"), ("decimal", ";"), ("date_format", "dd/mm/yyyy")] {
        assert_fails(Config::from_json(&format!(r#"{{"data": {{"{key}": "{value}"}}}}"#)), &[key, value]);
    }
}
