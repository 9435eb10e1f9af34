//! Checkpoints and warm starts.

use ferrocast::ErrorKind;
use serde_json::json;

use super::common::{assert_near, config, fit, values};
use super::*;

#[test]
fn a_resumed_fit_ends_with_the_bits_of_an_unbroken_one() {
    let (folder, series) = (tempfile::tempdir().unwrap(), sales(400));
    let (path, table) = (folder.path().join("checkpoint"), panel(&[("a", &series), ("b", &noise(2, 300))]));
    for settings in [
        json!({"model": {"lags": 7, "quantiles": [0.9], "trend_sharing": "local"}, "train": {"epochs": 12}}),
        json!({"train": {"steps": 500, "schedule": "plateau", "plateau_patience": 0, "optimizer": "sgd", "clip_norm": 0.5}}),
        json!({"model": {"lags": 30, "ar_layers": [16]}, "train": {"patience": 3, "learning_rate": 0.03}}),
        json!({"model": {"lags": 64, "ar_layers": [128]}, "train": {"steps": 40, "batch_size": 200, "learning_rate": 0.001}, "run": {"threads": 2}}),
    ] {
        let config = config(settings.clone());
        let (unbroken, dataset) = (finish(trainer(&table, &settings)), Dataset::new(&table, &config).unwrap());
        let mut fit = trainer(&table, &settings);
        for steps in [17, 230, 1, 42, 0] {
            fit.advance(steps, 0).unwrap();
            fit.save_checkpoint(&path).unwrap();
            fit = Trainer::resume(&dataset, &config, &path).unwrap();
        }
        assert!(finish(fit) == unbroken, "{settings}");
    }
}

#[test]
fn a_checkpoint_of_another_fit_is_refused_with_the_difference() {
    let (folder, mut series) = (tempfile::tempdir().unwrap(), sales(100));
    let path = folder.path().join("checkpoint");
    finish(trainer(&daily(&series), &json!({"train": {"checkpoint": path}})));
    let resume = |series: &[f64], settings: Value| {
        let config = config(settings);
        Trainer::resume(&Dataset::new(&daily(series), &config).unwrap(), &config, &path)
    };
    assert!(
        resume(&series, json!({"run": {"threads": 1}, "train": {"max_seconds": 9}}))
            .unwrap()
            .advance(1, 0)
            .unwrap()
            .is_done()
    );
    assert_refused(
        resume(&series, json!({"train": {"seed": 1}})),
        ErrorKind::Config,
        "`train.seed` was 0 and is now 1",
    );
    assert_refused(resume(&series[..99], json!({})), ErrorKind::Data, "it had 100 rows and there are now 99");
    series[40] += 1e-9;
    assert_refused(resume(&series, json!({})), ErrorKind::Data, "the target's values differ");
}

#[test]
fn a_warm_start_begins_at_the_models_forecast_and_learns_new_series() {
    let (old, new): (Vec<f64>, Vec<f64>) = (sales(407), (0..407).map(|day| 9.0 - 2.0 * weekly(day)).collect());
    let settings = config(json!({"model": {"horizon": 7}, "train": {"solver": "gradient"}}));
    let (model, _) = fit(&panel(&[("old", &old[..380])]), &settings).unwrap();
    let table = panel(&[("new", &new[..400]), ("old", &old[..400])]);
    let dataset = Dataset::new(&table, model.config()).unwrap();
    let mut warm = Trainer::warm(&dataset, model.config(), &model).unwrap();
    let forecast = |model: &ferrocast::Model| values(&model.predict(&table, None).unwrap(), "forecast").to_vec();
    assert_near(&forecast(&warm.model().unwrap())[7..], &forecast(&model)[7..], 1e-3);

    let steps = warm.advance(0, 0).unwrap().step;
    assert_eq!(10 * steps, Trainer::new(&dataset, model.config()).unwrap().progress().total_steps);
    assert_near(&forecast(&warm.model().unwrap())[..7], &new[400..], 0.3);
    assert_near(&forecast(&warm.model().unwrap())[7..], &old[400..], 3.0);

    let other = model.config().with_json(r#"{"model": {"lags": 3}}"#).unwrap();
    assert_refused(
        Trainer::warm(&dataset, &other, &model),
        ErrorKind::Config,
        "`model.lags` was \"auto\" and is now 3",
    );
}

#[test]
fn a_warm_start_learns_a_covariate_that_used_to_be_constant() {
    let promo = |day: usize| f64::from(day >= 100 && day.is_multiple_of(4));
    let rows = |rows: std::ops::Range<usize>| {
        let y = Column::floats("y", rows.clone().map(|day| weekly(day) + 2.0 * promo(day)).collect());
        Table::new(vec![days(rows.clone()), y, Column::floats("promo", rows.map(promo).collect())]).unwrap()
    };
    let (model, _) =
        fit(&rows(0..100), &config(json!({"data": {"future": "promo"}, "train": {"epochs": 100}}))).unwrap();
    let dataset = Dataset::new(&rows(0..200), model.config()).unwrap();
    let mut warm = Trainer::warm(&dataset, model.config(), &model).unwrap();
    warm.advance(0, 0).unwrap();
    let forecast = warm.model().unwrap().predict(&rows(0..200), Some(&rows(200..201))).unwrap();
    assert_near(values(&forecast, "forecast"), &[weekly(200) + 2.0], 0.05);
}
