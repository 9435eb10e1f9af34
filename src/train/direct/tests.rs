//! The solver against the graph's own definition of the objective, in f64.

use serde_json::{Value, json};

use crate::random::Random;
use crate::table::{Column, Table, TimeUnit};
use crate::train::method::Method;
use crate::train::{Budget, Fit};
use crate::{Config, Dataset};

/// Three daily series of unequal length, with gaps, outliers, weights and covariates.
fn panel(days: usize) -> Table {
    let mut random = Random::new(3, 0);
    let rows = || (0..3).flat_map(|series| (10 * series..days).map(move |day| (series, day)));
    let price: Vec<f64> = rows().map(|_| random.normal()).collect();
    let value = |((series, day), price): ((usize, usize), &f64)| {
        let noise = random.normal() * if random.below(12) == 0 { 9.0 } else { 1.0 };
        let trend = (day as f64 / days as f64 - 0.2 * series as f64).abs();
        if day % 17 == 5 { f64::NAN } else { 9.0 * trend + (day % 7) as f64 + price + noise }
    };
    let columns = vec![
        Column::floats("y", rows().zip(&price).map(value).collect()),
        Column::text("unique_id", rows().map(|(series, _)| ["a", "b", "c"][series])),
        Column::times("ds", rows().map(|(_, day)| day as i64 * 86_400).collect(), TimeUnit::Seconds, None).unwrap(),
        Column::floats("w", rows().map(|(_, day)| (day % 4) as f64).collect()),
        Column::text("promo", rows().map(|(_, day)| ["no", "no", "yes"][day % 3])),
        Column::floats("heat", rows().map(|_| random.normal()).collect()),
        Column::floats("price", price),
    ];
    Table::new(columns).unwrap()
}

fn trainer(table: &Table, changes: &Value) -> Fit {
    let usual = json!({"data": {"future": ["price", "promo"], "weight": "w", "target": "y"}, "train": {"solver": "direct", "weight_decay": 0}});
    let config = Config::from_json(&usual.to_string()).unwrap().with_json(&changes.to_string()).unwrap();
    Fit::new(&Dataset::new(table, &config).unwrap(), &config).unwrap()
}

#[test]
fn no_small_move_lowers_the_objective() {
    let (table, mut random) = (panel(60), Random::new(0, 0));
    for changes in [
        json!({}),
        json!({"train": {"loss": "mse"}, "model": {"seasonality_sharing_penalty": 2, "trend_sharing": "global"}}),
        json!({"train": {"loss": "mae"}, "model": {"growth": "discontinuous", "changepoints": 2}}),
        json!({"train": {"huber_delta": 0.01}, "model": {"quantiles": [0.05, 0.8]}}),
        json!({"model": {
            "trend_penalty": 0.002, "seasonality_penalty": 0.1, "covariates": {"name": "price", "penalty": 0.01},
        }}),
        json!({"train": {"loss": "pinball"}, "model": {"trend_penalty": 0.01, "trend_penalty_threshold": 0.1, "quantiles": [0.9]}}),
        json!({"data": {"past": "heat"}, "model": {"horizon": 2, "covariates": {"name": "heat", "lags": 3, "penalty": 0.01}}}),
    ] {
        let mut fit = trainer(&table, &changes);
        assert!(fit.spend(&mut Budget::new(0, 0, None)).unwrap().step < 60, "{changes}");
        let (total, windows) = (fit.blueprint.network().objective.total, &fit.measured.as_ref().unwrap()[0]);
        let evaluate = |weights: &[f32], frozen| {
            let exact: Vec<f64> = weights.iter().map(|&weight| weight.into()).collect();
            fit.graph.evaluate(&exact, &windows.frame, &windows.origins, frozen)
        };
        let found = evaluate(&fit.weights, None);
        let least = found[total][0] + fit.graph.penalty(&fit.weights);
        let cells: Vec<usize> = fit.graph.parameters().iter().flat_map(|parameter| parameter.range()).collect();
        for _ in 0..20 {
            let moves = [(); 2].map(|()| (cells[random.below(cells.len())], 2e-3 * random.normal() as f32));
            for sign in [-1.0, 1.0] {
                let mut moved = fit.weights.clone();
                moves.iter().for_each(|&(cell, by)| moved[cell] += sign * by);
                let objective = evaluate(&moved, Some(&found))[total][0] + fit.graph.penalty(&moved);
                assert!(objective > least - 3e-8, "{changes}: {moves:?} gains {}", least - objective);
            }
        }
    }
}

#[test]
fn rows_that_are_not_kept_give_the_same_bits() {
    let (table, changes) =
        (panel(1400), json!({"model": {"yearly_seasonality": false, "changepoints": 1, "quantiles": [0.7]}}));
    let [kept, streamed] = [super::KEPT_BYTES, 0].map(|bytes| {
        let mut fit = trainer(&table, &changes);
        let Method::Direct(direct) = &mut fit.method else { panic!("the direct solver was asked for") };
        direct.kept_bytes = bytes;
        fit.spend(&mut Budget::new(0, 0, None)).unwrap();
        fit.weights
    });
    assert_eq!(kept, streamed);
}
