//! Each term of the additive model finds what was planted, and says so in its parameters.

use ferrocast::{ErrorKind, Model, Predictor, Warning};
use serde_json::json;

use super::common::{assert_near, config, fit, values};
use super::*;

const NO_SEASONS: [&str; 2] = ["yearly_seasonality", "weekly_seasonality"];

/// Day 0 of the tests' series is Sunday, 2019-04-14.
fn date(day: usize) -> String {
    let table = Table::new(vec![days(day..day + 1)]).unwrap();
    common::csv(&table).lines().nth(1).unwrap()[..10].to_owned()
}

/// Fits by gradient descent, at a rate that reaches the minimum. Seasons are off unless named.
fn fitted(columns: Vec<Column>, data: Value, mut model: Value) -> (Model, Vec<Warning>) {
    NO_SEASONS.iter().for_each(|key| _ = model.as_object_mut().unwrap().entry(*key).or_insert(json!(false)));
    let train = json!({"learning_rate": 0.05, "weight_decay": 0, "recent_weight": 1});
    fit(&Table::new(columns).unwrap(), &config(json!({"data": data, "model": model, "train": train}))).unwrap()
}

fn noisy(len: usize, spread: f64, truth: impl Fn(usize) -> f64) -> Vec<Column> {
    let values = noise(9, len).into_iter().enumerate().map(|(day, noise)| truth(day) + spread * noise).collect();
    vec![days(0..len), Column::floats("y", values)]
}

/// The effects of the rows of a listing whose component and feature start so.
fn effects(listing: &Table, component: &str, feature: &str) -> Vec<f64> {
    let starts = |name: &str, start: &str| -> Vec<bool> {
        let Some(column) = listing.column(name) else { return vec![true; listing.rows()] };
        column.as_text().unwrap().map(|text| text.unwrap().starts_with(start)).collect()
    };
    let rows = starts("component", component).into_iter().zip(starts("feature", feature));
    floats(listing, "effect").into_iter().zip(rows).filter(|(_, (a, b))| *a && *b).map(|(effect, _)| effect).collect()
}

#[test]
fn a_jump_and_a_bend_at_given_times() {
    let truth =
        |day: usize| 10.0 + 0.1 * day as f64 - 20.0 * f64::from(day >= 200) - 0.15 * day.saturating_sub(400) as f64;
    let settings = json!({"growth": "discontinuous", "changepoint_times": [date(400), date(200), "2031-01-01"]});
    let (model, warnings) = fitted(noisy(600, 0.3, truth), json!({}), settings);
    let parameters = model.parameters().unwrap();
    assert_near(&effects(&parameters, "trend", "level"), &[10.0], 0.2);
    assert_near(&effects(&parameters, "trend", "slope"), &[0.1, 0.0, -0.15], 0.003);
    assert_near(&effects(&parameters, "trend", &format!("jump {}", date(200))), &[-20.0], 0.3);
    assert_near(&effects(&parameters, "trend", &format!("jump {}", date(400))), &[0.0], 0.3);
    assert!(warnings[0].code == "unused_changepoint" && warnings[0].message.contains("2031-01-01"));
}

#[test]
fn a_trend_penalty_keeps_only_the_real_changepoint() {
    let truth = |day: usize| 0.1 * day as f64 - 0.2 * day.saturating_sub(300) as f64;
    let times: Vec<String> = [100, 200, 300, 400, 500].map(date).into();
    let (model, _) =
        fitted(noisy(600, 0.3, truth), json!({}), json!({"changepoint_times": times, "trend_penalty": 2e-3}));
    let changes = effects(&model.parameters().unwrap(), "trend", "slope_change");
    assert_near(&changes, &[0.0, 0.0, -0.2, 0.0, 0.0], 0.02);
    assert!(changes[0].abs() < 1e-9 && changes[4].abs() < 1e-9, "{changes:?}");
}

#[test]
fn custom_and_conditional_seasons() {
    let (summer, moon) =
        (|day: usize| f64::from(day % 200 < 90), |day: usize| (TAU * (18_000 + day) as f64 / 29.53).cos());
    let truth = |day: usize| 50.0 + 3.0 * moon(day) + 5.0 * summer(day) * weekly(day);
    let mut columns = noisy(800, 0.2, truth);
    columns.push(Column::floats("summer", (0..800).map(summer).collect()));
    let seasons =
        json!([{"name": "lunar", "period": 29.53, "harmonics": 2}, {"name": "weekly", "condition": "summer"}]);
    let (model, _) = fitted(columns, json!({"future": "summer"}), json!({"seasonalities": seasons, "growth": "off"}));
    assert_near(&effects(&model.parameters().unwrap(), "season_lunar", ""), &[0.0, 3.0, 0.0, 0.0], 0.05);
    let from_monday: Vec<f64> = (1..8).map(|day| 5.0 * weekly(day)).collect();
    assert_near(&effects(&model.seasons().unwrap(), "season_weekly", ""), &from_monday, 0.1);
}

#[test]
fn a_season_of_plain_numbers_counts_their_unit() {
    let truth = |step: usize| [4.0, 1.0, 0.0, 3.0][step % 4];
    let columns = vec![
        Column::integers("ds", (0..80).map(|step| 10 * step).collect()),
        Column::floats("y", (0..80).map(truth).collect()),
    ];
    let settings =
        json!({"horizon": 4, "growth": "off", "seasonalities": {"name": "cycle", "period": 40, "harmonics": 2}});
    let (model, _) = fitted(columns.clone(), json!({}), settings);
    assert_near(
        values(&model.predict(&Table::new(columns).unwrap(), None).unwrap(), "forecast"),
        &[4.0, 1.0, 0.0, 3.0],
        0.02,
    );
}

#[test]
fn multiplicative_terms_are_shares_of_the_trend_at_any_level() {
    let price = noise(4, 700);
    for level in [20.0, 5000.0] {
        let share = |day: usize| 0.2 * weekly(day) + 0.3 * f64::from(day % 50 == 7) - 0.05 * price[day];
        let mut columns = noisy(700, 0.1, |day| (level + 0.1 * day as f64) * (1.0 + share(day)));
        columns.push(Column::floats("price", price.clone()));
        let settings = json!({
            "changepoints": 0, "weekly_seasonality": true, "seasonality_mode": "multiplicative",
            "events": {"name": "fair", "dates": (7..700).step_by(50).map(date).collect::<Vec<_>>(), "mode": "multiplicative"},
            "covariates": {"name": "price", "mode": "multiplicative"},
        });
        let (model, _) = fitted(columns, json!({"future": "price"}), settings);
        let parameters = model.parameters().unwrap();
        assert_near(&effects(&parameters, "event_fair", "+0"), &[0.3], 0.005);
        assert_near(&effects(&parameters, "future_price", "weight"), &[-0.05], 0.002);
        let from_monday: Vec<f64> = (1..8).map(|day| 0.2 * weekly(day)).collect();
        assert_near(&effects(&model.seasons().unwrap(), "season_weekly", ""), &from_monday, 0.005);
    }
}

#[test]
fn events_by_date_and_by_column_have_an_effect_on_each_day_of_their_windows() {
    let around = |day: usize| [2.0, 9.0, -4.0, -1.0].get((day + 1) % 40).copied().unwrap_or(0.0);
    let (history, future) = (noisy(598, 0.1, |day| 30.0 + around(day)), vec![days(598..604)]);
    let with_flag = |columns: &[Column], days: std::ops::Range<usize>| {
        [columns, &[Column::floats("sale", days.map(|day| f64::from(day % 40 == 0)).collect())]].concat()
    };
    let dates: Vec<String> = (0..=600).step_by(40).map(date).collect();
    for (data, dates) in [(json!({}), dates), (json!({"future": "sale"}), Vec::new())] {
        let events = json!([{"name": "sale", "dates": dates, "before": 1, "after": 2}, {"name": "eclipse", "dates": "1999-08-11"}]);
        let (history, future) = (with_flag(&history, 0..598), Table::new(with_flag(&future, 598..604)).unwrap());
        let (model, warnings) = fitted(history.clone(), data, json!({"horizon": 6, "growth": "off", "events": events}));
        assert_near(&effects(&model.parameters().unwrap(), "event_sale", ""), &[2.0, 9.0, -4.0, -1.0], 0.15);
        let forecast = model.predict(&Table::new(history).unwrap(), dates.is_empty().then_some(&future)).unwrap();
        assert_near(values(&forecast, "forecast"), &[30.0, 32.0, 39.0, 26.0, 29.0, 30.0], 0.15);
        assert!(warnings.len() == 1 && warnings[0].message.ends_with("learn no effect: eclipse"), "{warnings:?}");
    }
}

/// Its effect is a hundred times the series' usual spread, and its column may be of any size.
#[test]
fn default_training_reaches_a_rare_closure() {
    let closed = |day: usize| f64::from(day % 365 == 255);
    for (size, lags) in [(1.0, 0), (0.01, 0), (1000.0, 3)] {
        let mut columns = noisy(1095, 1.0, |day| 100.0 * (1.0 - closed(day)));
        columns.push(Column::floats("closed", (0..1095).map(|day| size * closed(day)).collect()));
        let settings = json!({"data": {"future": "closed"}, "model": {"events": {"name": "closed"}, "lags": lags}, "train": {"solver": "gradient"}});
        let (model, _) = fit(&Table::new(columns).unwrap(), &config(settings)).unwrap();
        assert_near(&[size * effects(&model.parameters().unwrap(), "event_closed", "")[0]], &[-100.0], 3.0);
    }
}

#[test]
fn default_training_follows_a_late_changepoint() {
    let table = Table::new(noisy(400, 0.3, |day| 100.0 + 2.0 * day.saturating_sub(380) as f64)).unwrap();
    let settings = json!({"model": {"changepoint_times": date(380)}, "train": {"solver": "gradient"}});
    assert_near(values(&common::forecast(&table, &config(settings)).unwrap(), "forecast"), &[140.0], 5.0);
}

#[test]
fn a_fitted_model_takes_new_dates_for_its_events() {
    let columns = noisy(200, 0.1, |day| 10.0 + 5.0 * f64::from(day % 50 == 0));
    let events = |last: usize| json!({"name": "fair", "dates": (0..=last).step_by(50).map(date).collect::<Vec<_>>()});
    let (model, _) = fitted(columns.clone(), json!({}), json!({"growth": "off", "events": events(150)}));
    let (table, changes) = (Table::new(columns).unwrap(), json!({"model": {"events": events(200)}}).to_string());
    assert_near(values(&model.predict(&table, None).unwrap(), "forecast"), &[10.0], 0.2);
    assert_near(
        values(&Predictor::new(&model, &changes).unwrap().predict(&table, None).unwrap(), "forecast"),
        &[15.0],
        0.2,
    );
    let newer = model.config().with_json(&changes).unwrap();
    assert!(Trainer::warm(&Dataset::new(&table, &newer).unwrap(), &newer, &model).is_ok());
    let wider = json!({"model": {"events": {"name": "fair", "dates": date(0), "after": 1}}}).to_string();
    assert_refused(Predictor::new(&model, &wider), ErrorKind::Config, "need a new fit");
}

#[test]
fn terms_that_no_row_can_train_are_named() {
    // From 14 April to 30 October 2019, with nothing on 4 July.
    let mut columns = noisy(200, 1.0, |day| if day == 81 { f64::NAN } else { 500.0 });
    columns.push(Column::floats("winter", vec![0.0; 200]));
    let settings =
        json!({"holidays": "US", "seasonalities": {"name": "weekly", "condition": "winter"}, "normalization": "off"});
    let table = Table::new(columns).unwrap();
    let trainer =
        trainer(&table, &json!({"data": {"future": "winter"}, "model": settings, "train": {"solver": "gradient"}}));
    let message = |code: &str| &trainer.warnings().iter().find(|warning| warning.code == code).unwrap().message;
    let holidays = message("unmatched_event");
    assert!(
        holidays.contains("Christmas") && holidays.contains("Independence") && !holidays.contains("Labor"),
        "{holidays}"
    );
    assert!(message("hidden_season").ends_with("winter") && message("unscaled").contains("normalization"));
}

#[test]
fn a_holiday_covers_each_hour_of_its_local_day() {
    // From 2021-12-01 00:00 in New York to the end of 2023-12-23, less than two days before Christmas.
    let (start, hours) = (1_638_334_800, 753 * 24);
    let christmas = |hour: usize| [24, 389].contains(&(hour / 24));
    let times = (0..hours as i64).map(|hour| start + 3600 * hour).collect();
    let columns = vec![
        Column::times("ds", times, TimeUnit::Seconds, Some("America/New_York")).unwrap(),
        Column::floats(
            "y",
            (0..hours).map(|hour| (hour % 2) as f64 - if christmas(hour) { 7.0 } else { 0.0 }).collect(),
        ),
    ];
    let table = Table::new(columns).unwrap();
    let settings = json!({
        "model": {"horizon": 72, "growth": "off", "holidays": "US", "yearly_seasonality": false, "weekly_seasonality": false, "daily_seasonality": false},
        "train": {"loss": "mse", "epochs": 8, "learning_rate": 0.1},
    });
    let forecast = fit(&table, &config(settings)).unwrap().0.predict(&table, None).unwrap();
    let expected = [[0.0; 24], [-7.0; 24], [0.0; 24]].concat();
    assert_near(&floats(&forecast.components(None).unwrap(), "holiday_Christmas Day"), &expected, 0.3);
}

#[test]
fn a_sparse_autoregression_keeps_only_the_lags_that_count() {
    let mut series = noise(3, 3000);
    (12..3000).for_each(|day| series[day] += 0.5 * series[day - 1] - 0.3 * series[day - 12]);
    let columns = vec![days(0..3000), Column::floats("y", series)];
    let (model, _) = fitted(columns, json!({}), json!({"lags": 20, "growth": "off", "ar_penalty": 1e-3}));
    let weights: Vec<f64> = effects(&model.parameters().unwrap(), "ar", "lag").into_iter().rev().collect();
    assert_near(&[weights[0], weights[11]], &[0.5, -0.3], 0.07);
    assert!(weights.iter().filter(|&&weight| weight == 0.0).count() >= 16, "{weights:?}");
}

#[test]
fn a_past_covariate_has_lags_of_its_own_and_a_penalty_clears_a_useless_one() {
    let (heat, dice) = (noise(5, 900), noise(6, 900));
    let mut columns = noisy(900, 0.1, |day| 20.0 + 2.0 * heat[day.saturating_sub(3)]);
    columns.extend([Column::floats("heat", heat.clone()), Column::floats("dice", dice)]);
    let covariates = json!([{"name": "heat", "lags": 4}, {"name": "dice", "lags": 2, "penalty": 0.1}]);
    let (model, _) =
        fitted(columns, json!({"past": ["heat", "dice"]}), json!({"horizon": 2, "covariates": covariates}));
    let parameters = model.parameters().unwrap();
    assert_near(&effects(&parameters, "past_heat", "lag"), &[0.0, 0.0, 2.0, 0.0, 0.0, 2.0, 0.0, 0.0], 0.03);
    assert_eq!(effects(&parameters, "past_dice", "lag"), [0.0; 4]);
}

#[test]
fn networks_learn_effects_that_bend() {
    let heat = noise(5, 1502);
    let bend = |day: usize| 4.0 * heat[day].abs();
    let history = |shift: usize| {
        let mut columns = noisy(1500, 0.1, |day| 20.0 + bend(day.saturating_sub(shift)));
        columns.push(Column::floats("heat", heat[..1500].to_vec()));
        columns
    };
    let future = Table::new(vec![days(1500..1502), Column::floats("heat", heat[1500..].to_vec())]).unwrap();
    for network in ["separate", "shared", "coefficients"] {
        let settings = json!({"horizon": 2, "growth": "off", "future_layers": [16], "future_network": network});
        let (model, _) = fitted(history(0), json!({"future": "heat"}), settings);
        let forecast = model.predict(&Table::new(history(0)).unwrap(), Some(&future)).unwrap();
        assert_near(values(&forecast, "forecast"), &[20.0 + bend(1500), 20.0 + bend(1501)], 0.4);
    }
    let settings =
        json!({"horizon": 2, "growth": "off", "past_layers": [16], "covariates": {"name": "heat", "lags": 2}});
    let (model, _) = fitted(history(2), json!({"past": "heat"}), settings);
    let forecast = model.predict(&Table::new(history(2)).unwrap(), None).unwrap();
    assert_near(values(&forecast, "forecast"), &[20.0 + bend(1498), 20.0 + bend(1499)], 0.4);
}

#[test]
fn a_sharing_penalty_draws_local_seasons_together() {
    let series = [2.0, 6.0].map(|size| (0..280).map(|day| 10.0 + size * weekly(day)).collect::<Vec<_>>());
    let table = panel(&[("a", &series[0]), ("b", &series[1])]);
    // With squared errors, each keeps 1 / (1 + 2 × penalty / weights) of its departure.
    for (penalty, departure) in [(0.0, 2.0), (1.0, 1.0), (1000.0, 0.0)] {
        let settings = json!({
            "model": {
                "growth": "off", "weekly_seasonality": 1, "seasonality_sharing_penalty": penalty,
                "normalization_sharing": "global",
            },
            "train": {"loss": "mse", "learning_rate": 0.02, "weight_decay": 0, "recent_weight": 1},
        });
        let mondays: Vec<f64> = floats(&fit(&table, &config(settings)).unwrap().0.seasons().unwrap(), "effect");
        let sizes: Vec<f64> = mondays.into_iter().step_by(7).map(|effect| effect / weekly(1)).collect();
        assert_near(&sizes, &[4.0, 4.0 - departure, 4.0 + departure], 0.05);
    }
}

#[test]
fn every_normalization_gives_the_same_effects() {
    let price: Vec<f64> = noise(4, 400).iter().map(|noise| 3.0 + noise).collect();
    for normalization in ["auto", "soft", "soft1", "minmax", "standardize", "off"] {
        let mut columns = noisy(400, 0.01, |day| 4.0 - 0.5 * price[day]);
        columns.push(Column::floats("price", price.clone()));
        let covariates = json!({"name": "price", "normalization": normalization});
        let settings = json!({"growth": "off", "normalization": normalization, "covariates": covariates});
        let (model, _) = fitted(columns, json!({"future": "price"}), settings);
        assert_near(&effects(&model.parameters().unwrap(), "future_price", ""), &[-0.5], 0.01);
    }
}

#[test]
fn terms_that_do_not_fit_the_data_are_refused_by_name() {
    let mut columns = noisy(60, 1.0, |_| 0.0);
    columns.extend([Column::floats("price", noise(1, 60)), Column::floats("heat", noise(2, 60))]);
    let table = Table::new(columns).unwrap();
    let season = |condition: &str| json!({"seasonalities": {"name": "weekly", "condition": condition}});
    for (mut model, kind, words) in [
        (json!({"events": {"name": "sale"}}), ErrorKind::Config, "data.future must list `sale`"),
        (json!({"events": {"name": "sale", "dates": "1/5/2019"}}), ErrorKind::Config, "events: cannot read `1/5/2019`"),
        (json!({"changepoint_times": 7}), ErrorKind::Config, "model.changepoint_times: cannot read `7`"),
        (json!({"holidays": "Narnia"}), ErrorKind::Config, "model.holidays"),
        (json!({"covariates": {"name": "prize"}}), ErrorKind::Config, "did you mean `price`?"),
        (json!({"covariates": {"name": "price", "lags": 2}}), ErrorKind::Config, "is not in data.past"),
        (
            json!({"covariates": {"name": "heat", "mode": "multiplicative"}}),
            ErrorKind::Config,
            "cannot be multiplicative",
        ),
        (season("heat"), ErrorKind::Config, "data.future must list `heat`"),
        (season("price"), ErrorKind::Data, "column `price` is a season's condition, from 0 to 1"),
    ] {
        model["lags"] = json!(2);
        let settings = config(json!({"data": {"future": "price", "past": "heat"}, "model": model}));
        assert_refused(fit(&table, &settings), kind, words);
    }
}

#[test]
fn a_condition_out_of_range_is_refused_in_every_later_table() {
    let with_condition = |value: f64| [noisy(60, 1.0, |_| 0.0), vec![Column::floats("open", vec![value; 60])]].concat();
    let (data, seasons) =
        (json!({"future": "open"}), json!({"seasonalities": {"name": "weekly", "condition": "open"}}));
    let (model, _) = fitted(with_condition(1.0), data.clone(), seasons.clone());
    let mut trainer = trainer(&Table::new(with_condition(1.0)).unwrap(), &json!({"data": data, "model": seasons}));
    let bad = Table::new(with_condition(7.0)).unwrap();
    assert_refused(Predictor::new(&model, "").unwrap().hindcast(&bad), ErrorKind::Data, "from 0 to 1, but is 7");
    assert_refused(model.evaluate(&bad), ErrorKind::Data, "from 0 to 1, but is 7");
    assert_refused(trainer.set_validation(&bad), ErrorKind::Data, "from 0 to 1, but is 7");
}
