//! Pausing, cancelling, resuming and continuing a fleet's fit.

use ferrocast::{CancelToken, ErrorKind};

use super::*;

fn start(stores: &[Store], settings: &Value) -> (Trainer, Dataset, Config) {
    let config = fleet_config(settings);
    let dataset = Dataset::new(&table(stores), &config).unwrap();
    (Trainer::new(&dataset, &config).unwrap(), dataset, config)
}

#[test]
fn a_step_is_a_series_and_pauses_change_no_bit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    for settings in [json!({"model": {"quantiles": [0.9]}}), json!({"model": {"lags": 7}, "train": {"steps": 2000}})] {
        let unbroken = finish(start(&stores(), &settings).0);
        let ((mut fit, dataset, config), token) = (start(&stores(), &settings), CancelToken::new());
        let progress = fit.advance(2, 0).unwrap();
        assert_eq!((progress.step, progress.total_steps), (2, 5));
        let status = predict(&fit.model().unwrap(), &stores()).status().unwrap();
        assert_eq!(texts(&status, "status").iter().filter(|status| *status == "pending").count(), 3);

        fit.set_cancel_token(Some(token.clone()));
        token.cancel();
        assert_refused(fit.advance(0, 0), ErrorKind::Cancelled, "cancelled");
        token.reset();
        fit.advance(1, 1).unwrap();
        fit.save_checkpoint(&path).unwrap();
        let mut resumed = Trainer::resume(&dataset, &config, &path).unwrap();
        assert_eq!(resumed.progress().step, fit.progress().step);
        while !resumed.advance(0, 1).unwrap().is_done() {}
        assert!(finish(fit) == unbroken && finish(resumed) == unbroken, "{settings}");

        let fewer = Dataset::new(&table(&stores()[1..]), &config).unwrap();
        assert_refused(Trainer::resume(&fewer, &config, &path), ErrorKind::Data, "it had 5 series");
    }
}

#[test]
fn a_time_limit_leaves_series_pending_and_a_checkpoint_to_go_on_from() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    let (mut fit, dataset, config) = start(&stores(), &json!({"train": {"max_seconds": 1e-9, "checkpoint": path}}));
    assert!(fit.advance(0, 0).unwrap().is_done());
    assert!(["pending_series", "time_limit"].iter().all(|code| fit.warnings().iter().any(|it| it.code == *code)));
    let unhurried = config.with_json(r#"{"train": {"max_seconds": null}}"#).unwrap();
    assert!(finish(Trainer::resume(&dataset, &unhurried, &path).unwrap()) == finish(start(&stores(), &json!({})).0));
}

#[test]
fn a_warm_start_continues_each_model_fits_new_series_and_keeps_the_rest() {
    let (stores, config) = (stores(), fleet_config(&json!({})));
    let warm = |stores: &[Store], config: &Config, model: &Model| {
        let trainer = Trainer::warm(&Dataset::new(&table(stores), config)?, config, model)?;
        Model::from_bytes(&finish(trainer))
    };
    let early = |stores: &[Store], config: &Config| fit(&rows_of(stores, |len| 0..len - 10), config).unwrap().0;
    let old = early(&stores[..3], &config);
    let newer = [("b", 0, stores[1].2[..2].to_vec()), stores[2].clone(), stores[3].clone()];
    let forecast = predict(&warm(&newer, &config, &old).unwrap(), &stores[..4]);

    let plain = plain_config(&old);
    let continued = warm(&stores[2..3], &plain, &early(&stores[2..3], &plain)).unwrap();
    let expected = [&old, &old, &continued, &fit(&table(&stores[3..4]), &plain).unwrap().0];
    for (store, model) in stores.chunks(1).zip(expected) {
        assert_eq!(of_store(forecast.table(), "forecast", store[0].0), values(&predict(model, store), "forecast"));
    }
    assert_refused(warm(&stores, &plain, &old), ErrorKind::Config, "the model is a fleet");
    assert_refused(warm(&stores, &config, &continued), ErrorKind::Config, "the model is no fleet");
}

#[test]
fn a_general_model_is_fine_tuned_for_each_series() {
    let (stores, config) = (stores(), fleet_config(&every_setting()[12]));
    let plain = config.with_json(r#"{"train": {"per_series": false}, "run": {"threads": 1}}"#).unwrap();
    let general = fit(&table(&stores), &plain).unwrap().0;
    let [fleet, alone] = [(&stores[..], &config), (&stores[4..], &plain)].map(|(stores, config)| {
        let trainer = Trainer::warm(&Dataset::new(&table(stores), config).unwrap(), config, &general).unwrap();
        predict(&Model::from_bytes(&finish(trainer)).unwrap(), stores)
    });
    assert_eq!(of_store(fleet.table(), "forecast", "e"), values(&alone, "forecast"));
}

#[test]
fn a_warm_start_gives_a_series_that_has_outgrown_its_model_a_new_one() {
    let (values, config) = (crate::sales(120), fleet_config(&json!({"model": {"horizon": 7, "quantiles": [0.9]}})));
    let dataset = |len: usize| Dataset::new(&crate::panel(&[("a", &values[..len])]), &config).unwrap();
    let done = |mut trainer: Trainer| {
        trainer.advance(0, 0).unwrap();
        (trainer.model().unwrap(), trainer.warnings().iter().any(|warning| warning.code == "narrow_quantiles"))
    };
    let (young, warned) = done(Trainer::new(&dataset(8), &config).unwrap());
    let (warm, still_warned) = done(Trainer::warm(&dataset(120), &config, &young).unwrap());
    assert!(warned && !still_warned);
    let forecast = |model: ferrocast::Model| {
        crate::floats(model.predict(&crate::panel(&[("a", &values)]), None).unwrap().table(), "forecast")
    };
    assert_eq!(forecast(warm), forecast(done(Trainer::new(&dataset(120), &config).unwrap()).0));
}
