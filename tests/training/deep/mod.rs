//! The deep models, at sizes that train in moments.

mod explanations;
mod heads;
mod inputs;

use ferrocast::{ErrorKind, Model, Predictor};
use serde_json::json;

use super::common::{assert_near, config, fit, forecast, values};
use super::*;

pub(super) const KINDS: [&str; 5] = ["dlinear", "nhits", "deepar", "tft", "lag_llama"];

/// A small model of a week ahead, with `changes`.
pub(super) fn small(kind: &str, steps: u64, changes: Value) -> Value {
    let model = match kind {
        "dlinear" => json!({"moving_average": 7}),
        "nhits" => json!({"hidden_size": 32}),
        "deepar" => json!({"hidden_size": 8, "lag_steps": [1, 7]}),
        "tft" => json!({"hidden_size": 8, "embedding_size": 4, "time_features": ["day_of_week"]}),
        _ => json!({"hidden_size": 8, "layers": 1, "lag_steps": [1, 7], "time_features": []}),
    };
    let train = json!({"steps": steps, "batch_size": 16, "learning_rate": 0.02});
    let mut settings = json!({"model": model, "train": train});
    for more in [json!({"model": {"kind": kind, "horizon": 7, "lags": 14}}), changes] {
        for (section, keys) in more.as_object().unwrap() {
            keys.as_object().unwrap().iter().for_each(|(key, value)| settings[section][key] = value.clone());
        }
    }
    settings
}

/// A week around `level`, with noise of 1.
fn weeks(seed: u64, level: f64, len: usize) -> Vec<f64> {
    noise(seed, len).iter().enumerate().map(|(day, noise)| level + 10.0 * weekly(day) + noise).collect()
}

#[test]
fn every_kind_learns_a_week_and_keeps_it_in_its_file() {
    let table = panel(&[("a", &weeks(1, 30.0, 300)), ("b", &weeks(2, 50.0, 200))]);
    let truth: Vec<f64> = [(30.0, 300), (50.0, 200)]
        .into_iter()
        .flat_map(|(level, len)| (len..len + 7).map(move |day| level + 10.0 * weekly(day)))
        .collect();
    for kind in KINDS {
        let (model, warnings) = fit(&table, &config(small(kind, 400, json!({})))).unwrap();
        let first = model.predict(&table, None).unwrap();
        assert_near(values(&first, "forecast"), &truth, 2.5);
        assert!(warnings.is_empty() && first.warnings().is_empty(), "{kind}: {warnings:?}");
        let again = Model::from_bytes(&model.to_bytes().unwrap()).unwrap().predict(&table, None).unwrap();
        assert_eq!(values(&first, "forecast"), values(&again, "forecast"), "{kind}");
    }
}

#[test]
fn a_resumed_fit_with_dropout_ends_with_the_bits_of_an_unbroken_one() {
    let (folder, table) =
        (tempfile::tempdir().unwrap(), panel(&[("a", &weeks(1, 30.0, 200)), ("b", &weeks(2, 9.0, 90))]));
    let path = folder.path().join("checkpoint");
    for kind in &KINDS[1..] {
        let changes = |dropout: f64| {
            let train = json!({"patience": 9, "averaging": 0.5, "batch_size": 64});
            json!({"model": {"dropout": dropout}, "train": train, "run": {"threads": 2}})
        };
        let settings = small(kind, 35, changes(0.3));
        let (unbroken, config) = (finish(trainer(&table, &settings)), config(settings.clone()));
        let (mut fit, dataset) = (trainer(&table, &settings), Dataset::new(&table, &config).unwrap());
        for steps in [3, 7, 14] {
            fit.advance(steps, 0).unwrap();
            fit.save_checkpoint(&path).unwrap();
            fit = Trainer::resume(&dataset, &config, &path).unwrap();
        }
        assert!(finish(fit) == unbroken, "{kind}");
        let first_loss = |dropout| trainer(&table, &small(kind, 35, changes(dropout))).advance(1, 0).unwrap().loss;
        assert_ne!(first_loss(0.3), first_loss(0.0), "{kind}");
    }
}

#[test]
fn no_target_that_is_held_out_changes_a_weight() {
    let honest = weeks(1, 30.0, 120);
    let altered: Vec<f64> =
        honest.iter().enumerate().map(|(day, value)| if day < 100 { *value } else { -value }).collect();
    for kind in KINDS {
        let settings = config(small(kind, 20, json!({"train": {"validation": 20}})));
        let [first, second] = [&honest, &altered].map(|series| {
            let (model, _) = fit(&daily(series), &settings).unwrap();
            values(&model.predict(&daily(&honest), None).unwrap(), "forecast").to_vec()
        });
        assert_eq!(first, second, "{kind}");
    }
}

#[test]
fn by_default_a_fit_stops_early_and_keeps_its_best_epoch() {
    let (table, model) = (daily(&noise(3, 150)), json!({"kind": "nhits", "horizon": 7, "hidden_size": 64}));
    let mut fit = trainer(&table, &json!({ "model": model }));
    let end = fit.advance(0, 0).unwrap();
    let (losses, summary) = (floats(&fit.history().unwrap(), "validation_loss"), fit.summary());
    assert!(end.step < end.total_steps, "{end:?}");
    assert_eq!(summary["validation_loss"], losses.iter().copied().fold(f64::MAX, f64::min));
    assert_eq!(summary["best_epoch"], end.epoch - 10);

    let whole = trainer(&table, &json!({"model": model, "train": {"steps": 12}})).advance(0, 0).unwrap();
    assert!(whole.step == 12 && whole.validation_loss.is_nan(), "{whole:?}");
}

#[test]
fn a_warm_start_begins_at_the_models_forecast_and_has_room_for_new_series() {
    let (old, new) = (weeks(1, 30.0, 100), weeks(2, 70.0, 100));
    for kind in ["nhits", "deepar", "tft"] {
        let settings = config(small(kind, 20, json!({"model": {"series_embedding": true}})));
        let (model, _) = fit(&panel(&[("a", &old)]), &settings).unwrap();
        let table = panel(&[("a", &old), ("b", &new), ("c", &new), ("d", &new)]);
        let mut warm = Trainer::warm(&Dataset::new(&table, &settings).unwrap(), &settings, &model).unwrap();
        let known = |model: &Model| values(&model.predict(&table, None).unwrap(), "forecast")[..7].to_vec();
        assert_eq!(known(&warm.model().unwrap()), known(&model), "{kind}");
        warm.advance(0, 0).unwrap();
        assert!(warm.model().unwrap().predict(&table, None).unwrap().warnings().is_empty());
    }
}

#[test]
fn a_warm_start_trains_on_the_newest_rows_and_a_table_can_take_their_place_in_validation() {
    let (series, model) = (weeks(1, 30.0, 200), json!({"kind": "dlinear", "horizon": 7, "lags": 3}));
    let settings = config(json!({"model": model, "train": {"batch_size": 8}}));
    let (old, dataset) = (
        trainer(&daily(&series[..180]), &json!({ "model": model })).model().unwrap(),
        Dataset::new(&daily(&series), &settings).unwrap(),
    );
    assert_eq!(Trainer::warm(&dataset, &settings, &old).unwrap().summary()["windows"], 199);

    let mut fit = trainer(&daily(&series), &json!({"model": model, "train": {"validation": 0, "batch_size": 8}}));
    fit.set_validation(&daily(&weeks(2, 30.0, 50))).unwrap();
    fit.advance(200, 0).unwrap();
    assert_eq!(fit.summary()["best_epoch"], 2);
}

#[test]
fn settings_that_a_model_cannot_use_are_refused() {
    let table =
        Table::new(vec![days(0..60), Column::floats("y", sales(60)), Column::floats("x", noise(1, 60))]).unwrap();
    for (kind, changes, words) in [
        ("dlinear", json!({"data": {"future": "x"}}), "data.future names `x`, but dlinear reads no such"),
        ("deepar", json!({"data": {"past": "x"}}), "data.past names `x`"),
        ("dlinear", json!({"model": {"moving_average": 4}}), "must be odd"),
        ("dlinear", json!({"model": {"lags": 0}}), "model.lags is 0"),
        ("dlinear", json!({"model": {"horizon": 5000}}), "4096"),
        ("nhits", json!({"model": {"pooling": [4, 1]}}), "model.pooling has 2 stacks"),
        ("nhits", json!({"model": {"head": "point", "quantiles": [0.9]}}), "gives no quantiles"),
        ("nhits", json!({"model": {"head": "quantile"}}), "none to train"),
        ("tft", json!({"model": {"attention_heads": 3}}), "must divide"),
        ("deepar", json!({"model": {"head": "point"}}), "must be a distribution"),
        ("deepar", json!({"train": {"loss": "mse"}}), "train.loss"),
        ("deepar", json!({"model": {"head": "negative_binomial", "scaling": "robust"}}), "mean or none"),
        ("deepar", json!({"model": {"lag_steps": [7, 7]}}), "lists 7 twice"),
        ("deepar", json!({"model": {"layers": 1, "dropout": 0.5}}), "model.dropout has no effect"),
        ("nhits", json!({"model": {"embedding_size": 3}}), "model.embedding_size has no effect"),
        ("tft", json!({"model": {"category_dropout": 0.5}}), "model.category_dropout has no effect"),
        ("tft", json!({"model": {"lag_steps": [365]}}), "model.lag_steps has no effect"),
        ("tft", json!({"model": {"hidden_size": 40_000}}), "2048"),
        ("deepar", json!({"model": {"lag_steps": [0]}}), "model.lag_steps"),
    ] {
        assert_refused(fit(&table, &config(small(kind, 1, changes))), ErrorKind::Config, words);
    }
    let direct = json!({"model": {"kind": "dlinear"}, "train": {"solver": "direct"}});
    assert_refused(fit(&table, &config(direct)), ErrorKind::Config, "is for the additive model");

    let (model, _) = fit(&table, &config(small("dlinear", 1, json!({})))).unwrap();
    assert_refused(Predictor::new(&model, r#"{"model": {"horizon": 8}}"#), ErrorKind::Config, "need a new fit");
    assert_refused(model.parameters(), ErrorKind::Argument, "only the additive model");
}

#[test]
fn a_model_too_large_for_memory_is_refused_with_its_size() {
    let refusal = |kind, model: Value| fit(&daily(&sales(60)), &config(small(kind, 1, json!({ "model": model }))));
    assert_refused(refusal("nhits", json!({"hidden_size": 60_000})), ErrorKind::Limit, "parameters; the limit is");
    // Its parameters would fit, but one window's activations take hundreds of gigabytes. Only Linux says what is free.
    if cfg!(target_os = "linux") {
        let long =
            json!({"lags": 65_536, "hidden_size": 1024, "lag_steps": (1..=256).collect::<Vec<_>>(), "layers": 48});
        assert_refused(refusal("deepar", long), ErrorKind::Limit, " parameters needs ");
    }
}
