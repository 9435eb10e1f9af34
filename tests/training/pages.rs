//! Fits that hold only a page of their rows at a time.

use ferrocast::{Column, Dataset, Model, Table, Trainer};
use serde_json::{Value, json};

use crate::common::config;
use crate::{days, finish, floats, noise, panel, sales, trainer};

/// Five series with holes, a promotion that lifts two days, and weights.
fn table() -> Table {
    let rows = || (0..5).flat_map(|key| (0..300 + 70 * key).map(move |day| (key, day)));
    let (base, promoted) = (sales(600), |key: usize, day: usize| f64::from((day + key).is_multiple_of(17)));
    let value = |(key, day): (usize, usize)| match day % 41 {
        38.. => f64::NAN,
        _ => (key + 1) as f64 * (base[day] + 20.0 * promoted(key, day) + 10.0 * promoted(key, day + 16)),
    };
    Table::new(vec![
        Column::integers("unique_id", rows().map(|(key, _)| key as i64).collect()),
        days(rows().map(|(_, day)| day)),
        Column::floats("y", rows().map(value).collect()),
        Column::floats("promo", rows().map(|(key, day)| promoted(key, day)).collect()),
        Column::floats("w", rows().map(|(key, day)| (key + day % 4) as f64).collect()),
    ])
    .unwrap()
}

fn paged(mut settings: Value, rows: usize) -> Value {
    settings["train"]["page_rows"] = json!(rows);
    settings
}

/// With a rate that moves no weight, an epoch's loss is the mean over the windows that it drew.
#[test]
fn a_pass_draws_each_window_once_with_the_values_of_a_whole_frame() {
    let data = json!({"target": "y", "weight": "w", "future": ["promo"]});
    let models = [
        json!({"lags": 9, "horizon": 2, "events": [{"name": "promo", "after": 1}], "holidays": ["US"]}),
        json!({"kind": "nhits", "lags": 12, "horizon": 3, "hidden_size": 8}),
        json!({"kind": "deepar", "lags": 6, "horizon": 2, "hidden_size": 4}),
    ];
    for model in models {
        let train = json!({"epochs": 1, "batch_size": 7, "learning_rate": 0.01, "validation": 0});
        let mut settings = json!({"data": data, "model": model, "train": train});
        let start = Model::from_bytes(&finish(trainer(&table(), &settings))).unwrap();
        settings["train"]["epochs"] = json!(2);
        settings["train"]["learning_rate"] = json!(1e-20);
        let losses = |settings: Value| {
            let config = config(settings);
            let mut trainer = Trainer::warm(&Dataset::new(&table(), &config).unwrap(), &config, &start).unwrap();
            trainer.advance(0, 0).unwrap();
            floats(&trainer.history().unwrap(), "loss")
        };
        let whole = losses(settings.clone());
        for rows in [1, 150, 1000] {
            let in_pages = losses(paged(settings.clone(), rows));
            assert!(in_pages.iter().zip(&whole).all(|(a, b)| (a - b).abs() < 1e-5 * b.abs()), "{in_pages:?} {whole:?}");
        }
    }
}

#[test]
fn pages_learn_as_well_as_a_whole_frame() {
    let settings = json!({
        "data": {"target": "y", "future": ["promo"]},
        "model": {"events": [{"name": "promo", "after": 1}]},
        "train": {"epochs": 40, "validation": 30},
    });
    let error = |settings: Value| {
        let model = Model::from_bytes(&finish(trainer(&table(), &settings))).unwrap();
        model.evaluate(&table()).unwrap()["mae"].as_f64().unwrap()
    };
    let (whole, in_pages) = (error(settings.clone()), error(paged(settings, 400)));
    // The noise alone gives about 2.6, and the promotion would add 6.
    assert!(whole < 3.5 && in_pages < 1.1 * whole, "{in_pages} against {whole}");
}

#[test]
fn a_paged_fit_resumes_to_the_same_bits() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fit");
    let wide = json!({"kind": "nhits", "lags": 12, "horizon": 3, "hidden_size": 64});
    for (model, train) in [(json!({"lags": 5}), json!({"epochs": 3})), (wide, json!({"steps": 190, "batch_size": 8}))] {
        let config = config(paged(json!({"data": {"target": "y"}, "model": model, "train": train}), 500));
        let dataset = Dataset::new(&table(), &config).unwrap();
        let mut first = Trainer::new(&dataset, &config).unwrap();
        assert!(!first.advance(143, 0).unwrap().is_done());
        first.save_checkpoint(&path).unwrap();
        assert!(finish(Trainer::resume(&dataset, &config, &path).unwrap()) == finish(first));
    }
}

#[test]
fn a_corpus_in_pages_keeps_its_tables_shares() {
    let settings = json!({
        "model": {"kind": "lag_llama", "lags": 8, "horizon": 2, "layers": 1, "hidden_size": 8, "attention_heads": 1, "lag_steps": [1, 7]},
        "train": {"steps": 400, "batch_size": 16, "epoch_steps": 400, "learning_rate": 1e-20},
    });
    let spiky: Vec<f64> = noise(2, 200).iter().map(|value| (2.0 * value).exp()).collect();
    let loss = |settings: Value, weights: [f64; 2]| {
        let config = config(settings);
        let tables = [&sales(3000), &spiky].map(|values| Dataset::new(&panel(&[("a", values)]), &config).unwrap());
        Trainer::new(&Dataset::corpus(&tables, Some(&weights)).unwrap(), &config).unwrap().advance(0, 0).unwrap().loss
    };
    let (even, skewed) = (loss(settings.clone(), [1.0, 1.0]), loss(settings.clone(), [15.0, 1.0]));
    let in_pages = loss(paged(settings, 600), [1.0, 1.0]);
    assert!((in_pages - even).abs() < 0.25 * (skewed - even).abs(), "{in_pages} against {even} and {skewed}");
}
