//! Bounding, stopping and watching a fit.

use ferrocast::{CancelToken, ErrorKind, Phase, Profile};
use serde_json::json;

use super::common::{assert_near, config, fit, values};
use super::*;

#[test]
fn where_the_host_pauses_changes_no_bit() {
    let (table, settings) = (daily(&sales(300)), json!({"model": {"lags": 7, "horizon": 2}, "train": {"epochs": 20}}));
    let mut paused = trainer(&table, &settings);
    assert_eq!(paused.advance(150, 0).unwrap().phase, Phase::RangeTest);
    let progress = paused.advance(63, 0).unwrap();
    assert_eq!((progress.phase, progress.step), (Phase::Training, 13));
    while !paused.advance(7, 1).unwrap().is_done() {}
    assert_eq!(paused.range_test().unwrap().rows(), 200);
    assert!(finish(paused) == finish(trainer(&table, &settings)));
}

#[test]
fn a_cancelled_fit_can_go_on() {
    let (table, settings) = (daily(&sales(100)), json!({"train": {"solver": "gradient"}}));
    let (mut cancelled, token) = (trainer(&table, &settings), CancelToken::new());
    cancelled.set_cancel_token(Some(token.clone()));
    cancelled.advance(250, 0).unwrap();
    token.cancel();
    assert_refused(cancelled.advance(0, 0), ErrorKind::Cancelled, "cancelled");
    assert_eq!(cancelled.progress().step, 50);
    token.reset();
    assert!(finish(cancelled) == finish(trainer(&table, &settings)));
}

#[test]
fn a_time_limit_ends_an_endless_fit_with_a_warning() {
    let settings = json!({"train": {"steps": 1_000_000_000_000u64, "max_seconds": 0.02}});
    let (_, warnings) = fit(&daily(&sales(100)), &config(settings)).unwrap();
    assert_eq!(warnings.iter().map(|warning| warning.code.as_str()).collect::<Vec<_>>(), ["time_limit"]);
}

#[test]
fn early_stopping_restores_the_best_weights() {
    let table = daily(&noise(9, 200));
    let settings = |mut train: Value| {
        train.as_object_mut().unwrap().extend(
            json!({"validation": 60, "schedule": "constant", "learning_rate": 0.01}).as_object().unwrap().clone(),
        );
        json!({"model": {"lags": 30, "ar_layers": [32]}, "train": train})
    };
    let mut stopped = trainer(&table, &settings(json!({"patience": 4, "epochs": 500})));
    stopped.advance(0, 0).unwrap();
    let losses = floats(&stopped.history().unwrap(), "validation_loss");
    let best = 1 + (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap();
    assert_eq!((losses.len(), stopped.summary()["best_epoch"].as_u64()), (best + 4, Some(best as u64)));

    let (short, _) = fit(&table, &config(settings(json!({"epochs": best})))).unwrap();
    let [restored, expected] = [stopped.model().unwrap(), short].map(|model| model.predict(&table, None).unwrap());
    assert_eq!(values(&restored, "forecast"), values(&expected, "forecast"));
}

#[test]
fn validation_errors_are_those_of_forecasting_the_held_out_steps() {
    let series = sales(200);
    let mut fit =
        trainer(&daily(&series), &json!({"model": {"lags": 7, "horizon": 2}, "train": {"validation": 3, "epochs": 5}}));
    fit.advance(0, 0).unwrap();
    let errors = [197, 198].into_iter().flat_map(|origin| {
        let forecast = fit.model().unwrap().predict(&daily(&series[..origin]), None).unwrap();
        values(&forecast, "forecast")
            .iter()
            .zip(&series[origin..])
            .map(|(forecast, actual)| (forecast - actual).abs())
            .collect::<Vec<_>>()
    });
    assert_near(&floats(&fit.history().unwrap(), "validation_mae")[4..], &[errors.sum::<f64>() / 4.0], 1e-4);
}

#[test]
fn a_diverged_fit_names_the_cause_and_keeps_finite_weights() {
    let table = daily(&sales(200));
    for train in [
        json!({"learning_rate": 1e30}),
        json!({"learning_rate": 1e300, "steps": 1}),
        json!({"learning_rate": 1e4, "weight_decay": 0}),
        json!({"learning_rate": 30, "optimizer": "sgd", "loss": "mse", "validation": 10}),
    ] {
        let mut fit = trainer(&table, &json!({"model": {"lags": 7}, "train": train}));
        assert_refused(fit.advance(0, 0), ErrorKind::Diverged, "train.learning_rate");
        assert_refused(fit.advance(0, 0), ErrorKind::Diverged, "diverged at step");
        values(&fit.model().unwrap().predict(&table, None).unwrap(), "forecast");
    }
}

#[test]
fn accumulated_batches_are_one_larger_batch() {
    let table = daily(&sales(300));
    let [parts, whole] = [(8, 4), (32, 1)].map(|(batch_size, accumulate)| {
        let train = json!({"batch_size": batch_size, "accumulate": accumulate, "steps": 50, "learning_rate": 0.01});
        let mut fit = trainer(&table, &json!({"model": {"lags": 7}, "train": train}));
        fit.advance(0, 0).unwrap();
        floats(&fit.history().unwrap(), "loss")
    });
    assert_near(&parts, &whole, 1e-5);
}

#[test]
fn a_slow_host_shows_as_callbacks_and_compare_names_it_first() {
    let profile = |pause_ms: u64| {
        let mut fit = trainer(&daily(&sales(100)), &json!({"train": {"steps": 100, "learning_rate": 0.01}}));
        while !fit.advance(25, 0).unwrap().is_done() {
            std::thread::sleep(std::time::Duration::from_millis(pause_ms));
        }
        Profile::from_json(&fit.profile().to_json()).unwrap()
    };
    let (quick, slow) = (profile(0), profile(200));
    assert_eq!(quick.compare(&slow).summary()["actions"][0]["name"], "callbacks");
    let json: Value = serde_json::from_str(&slow.to_json()).unwrap();
    let shares = json["actions"].as_array().unwrap().iter().map(|action| action["share"].as_f64().unwrap());
    assert_near(&[shares.sum()], &[1.0], 1e-6);
    assert!(
        json["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .any(|event| event["name"] == "callbacks" && event["dur"].as_f64() >= Some(2e5))
    );
}

#[test]
fn a_long_history_is_thinned_and_steps_cap_the_epochs() {
    let mut fit = trainer(&daily(&sales(5)), &json!({"train": {"epochs": 1_000_000, "steps": 25_000}}));
    assert_eq!(fit.advance(0, 0).unwrap().epoch, 25_000);
    let history = fit.history().unwrap();
    let epochs = history.column("epoch").unwrap().as_integers().unwrap();
    assert_eq!((epochs.len(), &epochs[..2], epochs.last()), (15_000, &[1, 3][..], Some(&25_000)));
}
