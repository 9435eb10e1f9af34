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
        label("promo", 7),
        label("sky", 5),
        label("region", 300),
    ];
    let config = json!({
        "data": {"future": ["price", "promo"], "past": ["heat", "sky"], "static": "region"},
        "model": {"trend_sharing": "local", "season_sharing": "local",
                  "lags": 9, "horizon": 3, "ar_layers": [5, 4], "quantiles": [0.2], "yearly_seasonality": true, "weekly_seasonality": true},
        "train": {"steps": 3, "batch_size": 1000, "learning_rate": 0.01, "weight_decay": 0},
    });
    let config = Config::from_json(&config.to_string()).unwrap();
    let mut trainer = Trainer::new(&Dataset::new(&Table::new(columns).unwrap(), &config).unwrap(), &config).unwrap();
    let before = trainer.weights.clone();
    trainer.advance(0, 0).unwrap();
    assert_eq!(trainer.graph.parameters().len(), 2 * (6 + 3 + 4) + 4);
    for parameter in trainer.graph.parameters() {
        let moved = parameter.range().filter(|&at| trainer.weights[at] != before[at]).count();
        assert!(2 * moved > parameter.range().len(), "only {moved} values of {} moved", parameter.name);
    }
}
