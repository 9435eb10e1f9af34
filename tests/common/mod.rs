//! The main job in one call, and ways to look at its result.

use ferrocast::{Config, Dataset, Forecast, Model, Result, Table, Trainer, Warning};
use serde_json::Value;

pub(crate) fn config(json: Value) -> Config {
    Config::from_json(&json.to_string()).unwrap()
}

pub(crate) fn parse(csv: &str, config: &Config) -> Table {
    Table::from_reader(csv.as_bytes(), "the test", config).unwrap()
}

/// The fitted model, and the warnings of its fit.
pub(crate) fn fit(table: &Table, config: &Config) -> Result<(Model, Vec<Warning>)> {
    let mut trainer = Trainer::new(&Dataset::new(table, config)?, config)?;
    assert!(trainer.advance(0, 0)?.is_done());
    Ok((trainer.model()?, trainer.warnings().to_vec()))
}

pub(crate) fn forecast(table: &Table, config: &Config) -> Result<Forecast> {
    fit(table, config)?.0.predict(table, None)
}

/// A column of a forecast, which must be finite.
#[track_caller]
pub(crate) fn values<'a>(forecast: &'a Forecast, column: &str) -> &'a [f64] {
    let values = forecast.table().column(column).unwrap().as_floats().unwrap();
    assert!(!values.is_empty() && values.iter().all(|value| value.is_finite()), "{values:?}");
    values
}

pub(crate) fn csv(table: &Table) -> String {
    let mut bytes = Vec::new();
    table.write_csv(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
pub(crate) fn assert_near(values: &[f64], expected: &[f64], tolerance: f64) {
    let near = values.iter().zip(expected).all(|(value, expected)| (value - expected).abs() <= tolerance);
    assert!(near && values.len() == expected.len(), "{values:?} is not within {tolerance} of {expected:?}");
}
