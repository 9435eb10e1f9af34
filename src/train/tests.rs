//! What only the trainer's insides can show. Its behaviour is tested in `tests/training`.

use serde_json::json;

use super::{Budget, Fit};
use crate::random::Random;
use crate::table::{Column, Table, TimeUnit};
use crate::{Config, Dataset};

fn table() -> Table {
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
    Table::new(columns).unwrap()
}

#[test]
fn every_parameter_of_the_additive_model_gets_a_gradient() {
    let table = table();
    let config = json!({
        "data": {"future": ["price", "cost", "promo", "open"], "past": ["heat", "sky"], "static": "region"},
        "model": {
            "trend_sharing": "local", "seasonality_sharing": "local", "growth": "discontinuous", "changepoints": 2,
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
    let mut trainer = Fit::new(&Dataset::new(table, config).unwrap(), config).unwrap();
    let before = trainer.weights.clone();
    trainer.spend(&mut Budget::new(0, 0, None)).unwrap();
    assert_eq!(trainer.graph.parameters().len(), parameters);
    for parameter in trainer.graph.parameters() {
        let moved = parameter.range().filter(|&at| trainer.weights[at] != before[at]).count();
        assert!(2 * moved > parameter.range().len(), "only {moved} values of {} moved", parameter.name);
    }
}

/// One step of plain SGD moves the weights by the gradient, which is held against the graph's definition in f64.
#[test]
fn each_deep_models_gradient_matches_finite_differences_and_reaches_every_parameter() {
    let all = json!({"future": ["price", "promo"], "past": ["heat", "sky"], "static": "region"});
    let calm = |mut model: serde_json::Value| {
        (model["dropout"], model["category_dropout"], model["hidden_size"]) = (json!(0), json!(0), json!(6));
        model
    };
    for (data, mut model) in [
        (json!({}), json!({"kind": "dlinear", "moving_average": 3, "head": "normal"})),
        (all.clone(), calm(json!({"kind": "nhits", "quantiles": [0.2], "downsampling": [2, 2, 1], "blocks": 2}))),
        (json!({}), json!({"kind": "nhits", "hidden_size": 13, "head": "student_t"})),
        (
            json!({"future": ["price", "promo"]}),
            calm(json!({"kind": "deepar", "lag_steps": [1, 3], "series_embedding": true})),
        ),
        (all, calm(json!({"kind": "tft", "layers": 2, "embedding_size": 3, "time_features": []}))),
        (json!({}), json!({"kind": "lag_llama", "hidden_size": 4, "layers": 2, "lag_steps": [1, 3]})),
    ] {
        (model["lags"], model["horizon"]) = (json!(5), json!(4));
        let train = json!({"steps": 2, "optimizer": "sgd", "schedule": "constant", "learning_rate": 1, "weight_decay": 0, "clip_norm": 1e9, "batch_size": 99});
        let config = Config::from_json(&json!({"data": data, "model": model, "train": train}).to_string()).unwrap();
        let dataset = Dataset::new(&table(), &config).unwrap().truncated(&[6, 8]);
        let mut trainer = Fit::new(&dataset, &config).unwrap();
        let (before, network) = (trainer.weights.clone(), trainer.blueprint.network());
        trainer.spend(&mut Budget::new(1, 0, None)).unwrap();
        let (windows, mut random) = (&trainer.sanity, Random::new(1, 0));
        let slope = |direction: &[f64]| {
            let [ahead, behind] = [1e-7, -1e-7].map(|nudge| {
                let moved: Vec<f64> =
                    before.iter().zip(direction).map(|(&weight, way)| f64::from(weight) + nudge * way).collect();
                network.graph.evaluate(&moved, &windows.frame, &windows.origins, None)[network.objective.total][0]
            });
            (ahead - behind) / 2e-7
        };
        for parameter in network.graph.parameters() {
            assert!(parameter.range().any(|at| trainer.weights[at] != before[at]), "{model}: {}", parameter.name);
        }
        // Each direction covers every fourth parameter.
        for first in 0..4 {
            let mut direction = vec![0.0; before.len()];
            for parameter in network.graph.parameters().iter().skip(first).step_by(4) {
                direction[parameter.range()].fill_with(|| random.normal());
            }
            let terms = (0..before.len()).map(|at| f64::from(before[at] - trainer.weights[at]) * direction[at]);
            let (found, size) = (terms.clone().sum::<f64>(), terms.map(|term| term * term).sum::<f64>().sqrt());
            assert!(
                (found - slope(&direction)).abs() < 1e-4 * size.max(1.0),
                "{model}: {found} against {}",
                slope(&direction)
            );
        }
    }
}
