//! A tiny table, and a tiny fit of each kind on it.
// The fuzzers use this too.
#![allow(unreachable_pub)]

use std::fmt::Write;

use serde_json::{Value, json};

/// Two series with a column for every role, whose time on row `row` is `time(row)`.
pub fn panel(time: impl Fn(usize) -> String) -> Vec<u8> {
    let mut csv = "unique_id,ds,y,price,promo,heat,region,weight\n".to_owned();
    for (row, (key, region)) in (0..30).flat_map(|row| [(row, ("north", "a")), (row, ("south", "b"))]) {
        let y = if row == 9 { String::new() } else { (row % 7 * key.len() + row / 3).to_string() };
        let promo = ["on", "off", "off"][row % 3];
        writeln!(csv, "{key},{},{y},{},{promo},{}.5,{region},{}", time(row), row % 5, row % 11, row % 2).unwrap();
    }
    csv.into_bytes()
}

pub fn daily_panel() -> Vec<u8> {
    panel(|row| format!("2024-01-{:02}", row + 1))
}

/// A tiny fit of each kind, with most of the terms that it can have.
pub fn settings() -> Vec<Value> {
    let covariates = json!({"static": "region", "past": "heat", "future": ["price", "promo"]});
    let steps = json!({"steps": 6, "batch_size": 2, "learning_rate": 0.01});
    let deep = |data: &Value, mut model: Value| {
        (model["lags"], model["horizon"]) = (json!(4), json!(2));
        json!({"data": data, "model": model, "train": steps})
    };
    vec![
        json!({"data": {"target": "y"}, "model": {"horizon": 2}}),
        json!({"data": {"future": ["price", "weight"]}, "train": {"solver": "direct"}, "model": {
            "quantiles": [0.9], "changepoint_times": ["2024-01-10"], "trend_penalty": 0.1, "holidays": "US",
            "seasonalities": {"name": "odd", "period": 3.5, "harmonics": 1, "condition": "weight"},
            "events": {"name": "sale", "dates": ["2024-01-15"], "after": 1}}}),
        json!({"data": covariates, "train": steps, "model": {
            "lags": 3, "horizon": 2, "ar_layers": [2], "past_layers": [2], "future_layers": [2], "quantiles": [0.1, 0.9],
            "seasonality_mode": "multiplicative", "growth": "discontinuous", "normalization_sharing": "local"}}),
        json!({"data": {"weight": "weight"}, "model": {"lags": 2, "quantiles": [0.9], "intervals": "conformal"}, "train": {
            "epochs": 4, "batch_size": 16, "learning_rate": 0.01, "schedule": "plateau", "patience": 2, "averaging": 0.5}}),
        json!({"model": {"lags": 2}, "train": {"epochs": 2, "batch_size": 4}}),
        json!({"data": {"future": "promo"}, "model": {"lags": 2, "horizon": 2}, "train": {"per_series": true}}),
        deep(&json!({}), json!({"kind": "dlinear", "moving_average": 3, "head": "normal", "quantiles": [0.9]})),
        deep(&covariates, json!({"kind": "nhits", "hidden_size": 2, "layers": 1, "series_embedding": true})),
        deep(
            &json!({"future": "promo"}),
            json!({"kind": "deepar", "hidden_size": 2, "samples": 3, "lag_steps": [1, 2]}),
        ),
        deep(&covariates, json!({"kind": "tft", "hidden_size": 2, "attention_heads": 1, "quantiles": [0.9]})),
        deep(
            &json!({}),
            json!({"kind": "lag_llama", "hidden_size": 4, "layers": 1, "samples": 2, "lag_steps": [1, 2]}),
        ),
    ]
}
