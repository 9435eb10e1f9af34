//! The direct solver: answers known by hand, and its place in the host's loop.

use ferrocast::{CancelToken, Config, ErrorKind, Model, Phase};
use serde_json::json;

use super::common::{assert_near, config, fit, values};
use super::*;

fn direct(model: Value) -> Value {
    json!({"model": model, "train": {"solver": "direct"}})
}

fn with_covariates(target: &[f64], covariates: &[(&str, &[f64])]) -> Table {
    let mut columns = vec![days(0..target.len()), Column::floats("y", target.to_vec())];
    columns.extend(covariates.iter().map(|(name, values)| Column::floats(name, values.to_vec())));
    Table::new(columns).unwrap()
}

/// The values of one component's parameters.
fn parameters(model: &Model, component: &str) -> Vec<f64> {
    let table = model.parameters().unwrap();
    let text = common::csv(&table);
    let rows = text.lines().skip(1).zip(floats(&table, "value"));
    rows.filter(|(line, _)| line.split(',').nth(1) == Some(component)).map(|(_, value)| value).collect()
}

#[test]
fn a_level_is_the_mean_the_median_or_the_quantile() {
    let table = daily(&[9.0, 1.0, 2.0, 100.0, 4.0, 3.0, 8.0, 6.0, 7.0, 5.0, 20.0]);
    // Huber's level has the errors within 2 in balance with those beyond: 5 × 6 − 30 + 2 × (3 − 3) = 0.
    for (train, level) in
        [(json!({"loss": "mse"}), 15.0), (json!({"loss": "mae"}), 6.0), (json!({"huber_delta": 2}), 6.0)]
    {
        let settings = config(json!({
            "model": {"growth": "off", "normalization": "off", "quantiles": [0.2, 0.9]},
            "train": {"solver": "direct", "weight_decay": 0, "recent_weight": 1},
        }));
        let settings = settings.with_json(&json!({"train": train}).to_string()).unwrap();
        let forecast = common::forecast(&table, &settings).unwrap();
        assert_near(&["q0.2", "forecast", "q0.9"].map(|name| values(&forecast, name)[0]), &[3.0, level, 20.0], 1e-4);
    }
}

#[test]
fn the_lasso_shrinks_orthogonal_effects_by_its_threshold_and_clears_the_rest() {
    let wave =
        |half: usize| (0..64).map(|row| if (row / half).is_multiple_of(2) { 1.0 } else { -1.0 }).collect::<Vec<_>>();
    let (strong, weak) = (wave(1), wave(2));
    let target: Vec<f64> = strong.iter().zip(&weak).map(|(strong, weak)| 5.0 + 2.0 * strong - 0.2 * weak).collect();
    let term = |name| json!({"name": name, "penalty": 0.5, "normalization": "off"});
    let settings = json!({
        "data": {"future": ["strong", "weak"]},
        "model": {"growth": "off", "weekly_seasonality": false, "normalization": "off", "covariates": [term("strong"), term("weak")]},
        "train": {"solver": "direct", "loss": "mse", "weight_decay": 0, "recent_weight": 1},
    });
    let table = with_covariates(&target, &[("strong", &strong), ("weak", &weak)]);
    let (model, _) = fit(&table, &config(settings)).unwrap();
    assert_near(&parameters(&model, "future_strong"), &[1.75], 1e-6);
    assert_eq!(parameters(&model, "future_weak"), [0.0]);
    assert_near(&[model.evaluate(&table).unwrap()["penalty"].as_f64().unwrap()], &[0.875], 1e-6);
}

#[test]
fn collinear_features_share_their_effect_and_constant_ones_get_none() {
    let (price, flat) = (noise(4, 200), vec![3.0; 200]);
    let target: Vec<f64> = sales(200).iter().zip(&price).map(|(sales, price)| sales + 6.0 * price).collect();
    let table = with_covariates(&target, &[("price", &price), ("copy", &price), ("flat", &flat)]);
    for loss in ["huber", "mse", "mae"] {
        let [alone, copied] = [json!(["price"]), json!(["price", "copy", "flat"])].map(|future| {
            let train = json!({"solver": "direct", "loss": loss, "weight_decay": 0});
            fit(&table, &config(json!({"data": {"future": future, "target": "y"}, "train": train}))).unwrap().0
        });
        let half = parameters(&alone, "future_price")[0] / 2.0;
        let found = ["future_price", "future_copy", "future_flat"].map(|name| parameters(&copied, name)[0]);
        assert_near(&found, &[half, half, 0.0], 1e-4);
    }
}

#[test]
fn exact_data_is_fitted_exactly_in_spite_of_weight_decay() {
    for (series, next) in [(vec![3.0, 5.0, 7.0, 9.0], 11.0), (vec![2.0; 30], 2.0)] {
        let forecast = common::forecast(&daily(&series), &config(direct(json!({"quantiles": [0.1]})))).unwrap();
        assert_near(&["forecast", "q0.1"].map(|name| values(&forecast, name)[0]), &[next; 2], 1e-4);
    }
}

#[test]
fn weight_decay_spares_a_rare_and_large_effect() {
    let fair = |day: usize| f64::from(day % 40 == 10);
    let target: Vec<f64> = (0..90).map(|day| 100.0 + (day as f64).sin() + 20.0 * fair(day)).collect();
    let table = with_covariates(&target, &[("fair", &(0..90).map(fair).collect::<Vec<_>>())]);
    let settings = json!({"data": {"future": "fair"}, "model": {"growth": "off", "events": {"name": "fair"}}});
    let (model, _) = fit(&table, &config(settings)).unwrap();
    let next = |fair| {
        let future = Table::new(vec![days(90..91), Column::floats("fair", vec![fair])]).unwrap();
        values(&model.predict(&table, Some(&future)).unwrap(), "forecast")[0]
    };
    assert_eq!(model.describe()["training"]["solver"], "direct");
    assert_near(&[next(1.0) - next(0.0)], &[20.0], 1.0);
}

#[test]
fn pauses_cancellations_and_resumes_change_no_bit() {
    let (folder, series) = (tempfile::tempdir().unwrap(), sales(200));
    let (path, table) = (folder.path().join("checkpoint"), panel(&[("a", &series), ("b", &noise(2, 90))]));
    let settings =
        json!({"model": {"quantiles": [0.9], "trend_penalty": 1e-4}, "train": {"solver": "direct", "validation": 9}});
    let config = config(settings.clone());
    let (dataset, (earlier, _)) =
        (Dataset::new(&table, &config).unwrap(), fit(&panel(&[("a", &series[..150])]), &config).unwrap());
    for start in
        [&(|| Trainer::new(&dataset, &config)) as &dyn Fn() -> _, &|| Trainer::warm(&dataset, &config, &earlier)]
    {
        let (mut fit, token) = (start().unwrap(), CancelToken::new());
        fit.set_cancel_token(Some(token.clone()));
        let progress = fit.advance(2, 0).unwrap();
        assert_eq!((progress.phase, progress.step, progress.epoch), (Phase::Training, 2, 2));
        token.cancel();
        assert_refused(fit.advance(0, 0), ErrorKind::Cancelled, "cancelled");
        token.reset();
        for (steps, ms) in [(1, 0), (0, 1), (9, 0), (0, 1), (3, 0), (0, 0)] {
            fit.advance(steps, ms).unwrap();
            fit.save_checkpoint(&path).unwrap();
            fit = Trainer::resume(&dataset, &config, &path).unwrap();
        }
        let (progress, history) = (fit.advance(0, 0).unwrap(), fit.history().unwrap());
        assert_eq!(
            (progress.total_steps, floats(&history, "validation_mae").len() as u64),
            (progress.step, progress.step)
        );
        assert!(finish(fit) == finish(start().unwrap()));
    }
}

#[test]
fn a_time_budget_interrupts_an_iteration() {
    let mut fit = trainer(&daily(&sales(60_000)), &direct(json!({"changepoints": 60})));
    assert_eq!(fit.advance(0, 1).unwrap().step, 0);
}

#[test]
fn a_warm_start_keeps_what_it_knew_of_an_absent_series() {
    let (rising, falling) = (sales(200), sales(200).into_iter().rev().collect::<Vec<_>>());
    let both = panel(&[("falling", &falling), ("rising", &rising)]);
    let (model, _) = fit(&both, &config(direct(json!({"horizon": 7})))).unwrap();
    let dataset = Dataset::new(&panel(&[("rising", &rising)]), model.config()).unwrap();
    let warm = Model::from_bytes(&finish(Trainer::warm(&dataset, model.config(), &model).unwrap())).unwrap();
    let [before, after] = [model, warm].map(|model| model.predict(&both, None).unwrap());
    assert_near(values(&after, "forecast"), values(&before, "forecast"), 0.3);
}

#[test]
fn auto_solves_directly_only_where_that_applies_and_nothing_says_otherwise() {
    let table = daily(&sales(400));
    let solver = |settings: Value| trainer(&table, &settings).summary()["solver"].clone();
    assert_eq!(solver(json!({})), "direct");
    for settings in [
        json!({"train": {"solver": "gradient"}}),
        json!({"train": {"epochs": 500}}),
        json!({"model": {"lags": 2}}),
        json!({"model": {"yearly_seasonality": true}}),
        json!({"model": {"quantiles": [0.9]}, "train": {"max_seconds": 9}}),
        json!({"model": {"seasonality_mode": "multiplicative"}}),
        json!({"model": {"holidays": "US", "holiday_after": 9}, "train": {"loss": "mae"}}),
    ] {
        assert_eq!(solver(settings.clone()), "gradient", "{settings}");
    }
}

#[test]
fn rows_that_an_exact_fit_would_misread_get_gradient_descent_or_a_warning() {
    let series = sales(830);
    let ragged = panel(&[("long", &series), ("short", &series[..150])]);
    assert_eq!(trainer(&ragged, &json!({})).summary()["solver"], "gradient");
    assert_eq!(trainer(&ragged, &direct(json!({}))).warnings()[0].code, "short_for_season");

    let (model, _) = fit(&daily(&series[..800]), &config(json!({}))).unwrap();
    assert_eq!(model.describe()["training"]["solver"], "direct");
    let newer = Table::new(vec![days(800..829), Column::floats("y", series[800..829].to_vec())]).unwrap();
    let dataset = Dataset::new(&newer, model.config()).unwrap();
    let warm = Model::from_bytes(&finish(Trainer::warm(&dataset, model.config(), &model).unwrap())).unwrap();
    assert_eq!(warm.describe()["training"]["solver"], "gradient");
    assert_near(values(&warm.predict(&newer, None).unwrap(), "forecast"), &series[829..], 4.0);
    let insisting = model.config().with_json(r#"{"train": {"solver": "direct"}}"#).unwrap();
    assert_eq!(Trainer::warm(&dataset, &insisting, &model).unwrap().warnings().last().unwrap().code, "partial_history");
}

#[test]
fn what_the_direct_solver_cannot_do_is_refused_with_the_cause() {
    let table = daily(&sales(100));
    assert_refused(fit(&table, &config(direct(json!({"lags": 3})))), ErrorKind::Config, "model.lags rules out");
    let multiplied = config(direct(json!({"seasonality_mode": "multiplicative"})));
    assert_refused(fit(&table, &multiplied), ErrorKind::Config, "a multiplicative term");
    let contradiction = Config::from_json(r#"{"train": {"solver": "direct", "learning_rate": 0.1}}"#);
    assert_refused(contradiction, ErrorKind::Config, "train.learning_rate is a setting of gradient descent");
}
