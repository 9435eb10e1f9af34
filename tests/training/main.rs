//! Training, from a table to a model and its forecasts, on series whose truth is planted.

mod backtests;
#[path = "../common/mod.rs"]
mod common;
mod components;
mod control;
mod damage;
mod deep;
mod direct;
mod fleets;
// It is never edited, whatever later formatters and lints say.
#[allow(clippy::all, deprecated)]
#[rustfmt::skip]
#[path = "../frozen/v1/program.rs"]
mod frozen_program;
mod groups;
mod lag_llama;
mod pages;
mod parts;
mod recovery;
mod resume;
mod stored;
mod terms;
mod validation;

use std::f64::consts::TAU;

use ferrocast::{Column, Dataset, Table, TimeUnit, Trainer};
use serde_json::Value;

/// Seeded standard normal noise.
fn noise(seed: u64, len: usize) -> Vec<f64> {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    let mut uniform = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1u64 << 53) as f64
    };
    (0..len).map(|_| (0..12).map(|_| uniform()).sum::<f64>() - 6.0).collect()
}

fn days(days: impl Iterator<Item = usize>) -> Column {
    Column::times("ds", days.map(|day| (18_000 + day as i64) * 86_400).collect(), TimeUnit::Seconds, None).unwrap()
}

fn daily(values: &[f64]) -> Table {
    Table::new(vec![days(0..values.len()), Column::floats("y", values.to_vec())]).unwrap()
}

fn panel(series: &[(&str, &[f64])]) -> Table {
    let keys = Column::text("unique_id", series.iter().flat_map(|(key, values)| values.iter().map(move |_| *key)));
    let values = series.iter().flat_map(|(_, values)| values.iter().copied()).collect();
    Table::new(vec![keys, days(series.iter().flat_map(|(_, values)| 0..values.len())), Column::floats("y", values)])
        .unwrap()
}

fn weekly(day: usize) -> f64 {
    (TAU * day as f64 / 7.0).sin()
}

/// A rising line and a week, with noise.
fn sales(len: usize) -> Vec<f64> {
    noise(1, len).iter().enumerate().map(|(day, noise)| 100.0 + 0.05 * day as f64 + 8.0 * weekly(day) + noise).collect()
}

fn trainer(table: &Table, settings: &Value) -> Trainer {
    let config = common::config(settings.clone());
    Trainer::new(&Dataset::new(table, &config).unwrap(), &config).unwrap()
}

/// The model file at the end of the fit.
fn finish(mut trainer: Trainer) -> Vec<u8> {
    assert!(trainer.advance(0, 0).unwrap().is_done());
    trainer.model().unwrap().to_bytes().unwrap()
}

fn floats(table: &Table, name: &str) -> Vec<f64> {
    table.column(name).unwrap().as_floats().unwrap().to_vec()
}

#[track_caller]
fn assert_refused<T>(outcome: ferrocast::Result<T>, kind: ferrocast::ErrorKind, words: &str) {
    let error = outcome.err().expect("an error");
    assert!(error.kind() == kind && error.message().contains(words), "{error:?}");
}
