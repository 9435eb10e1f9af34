//! What only the trainer's insides can show. Its behaviour is tested in `tests/training`.

use serde_json::json;

use super::Trainer;
use crate::random::Random;
use crate::table::{Column, Table, TimeUnit};
use crate::{Config, Dataset};

#[test]
fn every_parameter_of_the_additive_model_gets_a_gradient() {
    let (rows, mut random) = (2 * 300, Random::new(0, 0));
    let mut noise = |name| Column::floats(name, (0..rows).map(|_| random.normal()).collect());
    let label = |name, every: usize| Column::text(name, (0..rows).map(|row| ["a", "b"][row / every % 2]));
    let hours =
        Column::times("ds", (0..rows as i64).map(|row| row % 300 * 3600).collect(), TimeUnit::Seconds, None).unwrap();
    let columns = vec![
        hours,
        label("unique_id", 300),
        noise("y"),
        noise("price"),
        noise("heat"),
        noise("cost"),
        Column::floats("open", (0..rows).map(|row| f64::from(row % 11 < 5)).collect()),
        label("promo", 7),
        label("sky", 5),
        label("region", 300),
    ];
    let table = Table::new(columns).unwrap();
    let config = json!({
        "data": {"future": ["price", "cost", "promo", "open"], "past": ["heat", "sky"], "static": "region"},
        "model": {
            "trend_sharing": "local", "season_sharing": "local", "growth": "discontinuous", "changepoints": 2,
            "lags": 9, "horizon": 3, "ar_layers": [5, 4], "quantiles": [0.2], "weekly_seasonality": true,
            "seasonalities": {"name": "shift", "period": 0.4, "harmonics": 2, "condition": "open", "mode": "multiplicative"},
            "events": {"name": "sale", "dates": "1970-01-05", "after": 1},
        },
        "train": {"steps": 3, "batch_size": 1000, "learning_rate": 0.01, "weight_decay": 0},
    });
    let config = Config::from_json(&config.to_string()).unwrap();
    let networks = r#"{"model": {"past_layers": [6], "future_layers": [9], "future_network": "coefficients"}}"#;
    // For each of two outputs: local terms, the event, covariates and lags. Then the hidden layers.
    assert_all_move(&table, &config, 2 * (8 + 1 + 4 + 4) + 4);
    assert_all_move(&table, &config.with_json(networks).unwrap(), 2 * (8 + 1 + 3 + 2) + 8);
}

fn assert_all_move(table: &Table, config: &Config, parameters: usize) {
    let mut trainer = Trainer::new(&Dataset::new(table, config).unwrap(), config).unwrap();
    let before = trainer.weights.clone();
    trainer.advance(0, 0).unwrap();
    assert_eq!(trainer.graph.parameters().len(), parameters);
    for parameter in trainer.graph.parameters() {
        let moved = parameter.range().filter(|&at| trainer.weights[at] != before[at]).count();
        assert!(2 * moved > parameter.range().len(), "only {moved} values of {} moved", parameter.name);
    }
}
