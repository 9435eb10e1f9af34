//! Validation tables, training metrics and `evaluate`.

use ferrocast::{ErrorKind, Model};
use serde_json::json;

use super::common::{assert_near, config, fit, values};
use super::*;

fn rows(series: &[f64], rows: std::ops::Range<usize>) -> Table {
    Table::new(vec![days(rows.clone()), Column::floats("y", series[rows].to_vec())]).unwrap()
}

#[test]
fn a_table_validates_as_the_same_held_out_steps_do() {
    let series = sales(260);
    let settings = |validation: usize| {
        json!({"model": {"lags": 7, "horizon": 2, "quantiles": [0.1, 0.9], "intervals": "conformal"},
               "train": {"validation": validation, "epochs": 30, "patience": 3, "learning_rate": 0.02}})
    };
    let (mut held, mut given) =
        (trainer(&daily(&series), &settings(60)), trainer(&rows(&series, 0..200), &settings(0)));
    assert_refused(given.advance(0, 0), ErrorKind::Config, "train.validation above 0, or a validation table");
    assert_refused(given.set_validation(&rows(&series, 255..260)), ErrorKind::Data, "validation table: too few rows");
    assert_refused(held.set_validation(&rows(&series, 193..260)), ErrorKind::Config, "train.validation: 0");
    given.set_validation(&rows(&series, 193..260)).unwrap();
    let [held, given] = [&mut held, &mut given].map(|fit| {
        fit.advance(0, 0).unwrap();
        let forecast = fit.model().unwrap().predict(&daily(&series), None).unwrap();
        let history = ["validation_loss", "validation_rmse"].map(|name| floats(&fit.history().unwrap(), name));
        [&history.concat(), values(&forecast, "q0.9")].concat()
    });
    assert_near(&given, &held, 1e-3);
}

#[test]
fn a_resumed_fit_needs_its_validation_table_again() {
    let (folder, series) = (tempfile::tempdir().unwrap(), sales(150));
    let (path, settings) = (folder.path().join("checkpoint"), json!({"train": {"epochs": 9, "learning_rate": 0.02}}));
    let (training, validation) = (rows(&series, 0..100), rows(&series, 100..150));
    let mut unbroken = trainer(&training, &settings);
    unbroken.set_validation(&validation).unwrap();
    unbroken.advance(20, 0).unwrap();
    unbroken.save_checkpoint(&path).unwrap();

    let config = config(settings.clone());
    let mut resumed = Trainer::resume(&Dataset::new(&training, &config).unwrap(), &config, &path).unwrap();
    assert_refused(resumed.advance(0, 0), ErrorKind::Argument, "give the same table again");
    assert_refused(resumed.set_validation(&rows(&series, 100..149)), ErrorKind::Data, "it had 50 rows");
    resumed.set_validation(&validation).unwrap();
    assert!(finish(resumed) == finish(unbroken));

    let mut late = trainer(&training, &settings);
    late.advance(1, 0).unwrap();
    assert_refused(late.set_validation(&validation), ErrorKind::Argument, "before the fit's first step");
}

#[test]
fn evaluation_and_the_last_epochs_metrics_are_the_errors_of_each_forecast() {
    let series = sales(1200);
    let settings = json!({"model": {"lags": 3}, "train": {"epochs": 4, "metrics": true, "loss": "mse"}});
    let mut fit = trainer(&daily(&series), &settings);
    fit.advance(0, 0).unwrap();
    let (model, history) = (fit.model().unwrap(), fit.history().unwrap());
    let measure = |rows: &Table, name: &str| model.evaluate(rows).unwrap()[name].as_f64().unwrap();
    for name in ["mae", "rmse", "scaled_mae", "scaled_rmse"] {
        assert_near(&floats(&history, name)[3..], &[measure(&daily(&series), name)], 1e-9);
    }

    let error = |origin: usize| {
        values(&model.predict(&rows(&series, 0..origin), None).unwrap(), "forecast")[0] - series[origin]
    };
    let (errors, last) = ([1198, 1199].map(error), rows(&series, 1195..1200));
    let expected = [2.0, (errors[0].abs() + errors[1].abs()) / 2.0, errors[0].hypot(errors[1]) / 2f64.sqrt()];
    assert_near(&["windows", "mae", "rmse"].map(|name| measure(&last, name)), &expected, 1e-4);
    assert_near(&[measure(&last, "loss")], &[measure(&last, "scaled_rmse").powi(2)], 1e-9);
}

#[test]
fn evaluation_warns_of_missing_values_and_unseen_series() {
    let mut series = sales(50);
    let (model, _) = fit(&panel(&[("a", &series)]), &config(json!({}))).unwrap();
    series[9] = f64::NAN;
    let warnings = model.evaluate(&panel(&[("b", &series)])).unwrap()["warnings"].clone();
    assert_eq!([&warnings[0]["code"], &warnings[1]["code"]], ["missing_values", "unseen_series"]);
}

#[test]
fn recency_rises_only_after_its_start() {
    // A level fitted by squared error is the weighted mean.
    let series: Vec<f64> = (0..=100).map(f64::from).collect();
    let level = |model: &Model| values(&model.predict(&daily(&series), None).unwrap(), "forecast")[0];
    let settings = json!({"model": {"growth": "off", "weekly_seasonality": false},
        "train": {"loss": "mse", "weight_decay": 0, "recent_weight": 9, "recent_start": 0.75}});
    let weight = |row: f64| 1.0 + 8.0 * (TAU / 4.0 * ((row - 75.0) / 25.0).max(0.0)).sin().powi(2);
    let mean =
        series.iter().map(|&row| weight(row) * row).sum::<f64>() / series.iter().map(|&row| weight(row)).sum::<f64>();
    assert_near(&[level(&fit(&daily(&series), &config(settings)).unwrap().0)], &[mean], 0.3);
}
