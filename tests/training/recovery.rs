//! The additive model finds what was planted.

use std::ops::Range;

use ferrocast::{ErrorKind, Predictor};
use serde_json::json;

use super::common::{assert_near, config, csv, fit, forecast, values};
use super::*;

#[test]
fn a_bent_trend_and_two_seasons() {
    let truth = |day: usize| {
        let time = day as f64;
        50.0 + 0.05 * time - 0.08 * (time - 600.0).max(0.0) + 4.0 * weekly(day) + 6.0 * (TAU * time / 365.25).cos()
    };
    let observed: Vec<f64> = noise(2, 1500).iter().enumerate().map(|(day, noise)| truth(day) + 0.5 * noise).collect();
    // The automatic rate stops short of the exact minimum on purpose, which suits real series better.
    for (train, tolerance) in
        [(json!({"learning_rate": 0.1}), 0.6), (json!({"solver": "gradient"}), 1.2), (json!({"solver": "direct"}), 1.2)]
    {
        let settings = config(json!({"model": {"horizon": 90}, "train": train}));
        let forecast = forecast(&daily(&observed), &settings).unwrap();
        assert_near(values(&forecast, "forecast"), &(1500..1590).map(truth).collect::<Vec<_>>(), tolerance);
    }
}

#[test]
fn a_yearly_season_outlasts_validation_and_is_never_dropped_silently() {
    let truth = |day: usize| 200.0 + 0.05 * day as f64 + 40.0 * (TAU * day as f64 / 365.25).sin();
    let observed: Vec<f64> = noise(2, 790).iter().enumerate().map(|(day, noise)| truth(day) + 2.0 * noise).collect();
    let conformal = config(json!({"model": {"horizon": 30, "quantiles": [0.1, 0.9], "intervals": "conformal"}}));
    let forecast = forecast(&daily(&observed), &conformal).unwrap();
    assert_near(values(&forecast, "forecast"), &(790..820).map(truth).collect::<Vec<_>>(), 20.0);

    for (days, model, warns) in [
        (700, json!({}), true),
        (790, json!({}), false),
        (300, json!({}), false),
        (700, json!({"lags": 7}), false),
        (700, json!({"yearly_seasonality": false}), false),
        (700, json!({"seasonalities": [{"name": "annual", "period": 365, "harmonics": 4}]}), false),
    ] {
        let settings = config(json!({"model": model}));
        let dataset = ferrocast::Dataset::new(&daily(&observed[..days]), &settings).unwrap();
        let trainer = ferrocast::Trainer::new(&dataset, &settings).unwrap();
        assert_eq!(trainer.warnings().iter().any(|warning| warning.code == "missing_season"), warns, "{days} {model}");
    }
}

#[test]
fn an_autoregression_decays_at_its_rate_from_newer_history() {
    let mut level = 0.0;
    let mut series: Vec<f64> = noise(3, 4000)
        .iter()
        .map(|noise| {
            level = 0.8 * level + noise;
            level
        })
        .collect();
    for (layers, tolerance) in [(json!([]), 0.3), (json!([16]), 0.7)] {
        let settings = json!({"model": {"lags": 3, "horizon": 4, "ar_layers": layers, "growth": "off", "yearly_seasonality": false, "weekly_seasonality": false}});
        let (model, _) = fit(&daily(&series[..4000]), &config(settings)).unwrap();
        series.extend([2.0, 2.5, 3.0]);
        assert_near(
            values(&model.predict(&daily(&series), None).unwrap(), "forecast"),
            &[2.4, 1.92, 1.536, 1.229],
            tolerance,
        );
    }
}

#[test]
fn covariates_of_every_role_have_their_effects() {
    let (price, heat, dice) = (noise(4, 600), noise(5, 600), noise(6, 600));
    let label = |value: &f64| if *value > 0.5 { "on" } else { "off" };
    let lift = |day: usize| f64::from(label(&dice[day]) == "on");
    let y = (0..600usize).map(|day| {
        20.0 - 3.0 * price[day]
            + 5.0 * lift(day)
            + 2.0 * heat[day.saturating_sub(2)]
            + 4.0 * lift(day.saturating_sub(2))
    });
    let y: Vec<f64> = y.collect();
    let ahead = |rows: std::ops::Range<usize>| {
        vec![
            days(rows.clone()),
            Column::floats("price", price[rows.clone()].to_vec()),
            Column::text("promo", dice[rows].iter().map(label)),
        ]
    };
    let past = [
        Column::floats("y", y[..598].to_vec()),
        Column::floats("heat", heat[..598].to_vec()),
        Column::text("sky", dice[..598].iter().map(label)),
    ];
    let table = Table::new([&ahead(0..598)[..], &past].concat()).unwrap();
    let settings =
        json!({"data": {"future": ["price", "promo"], "past": ["heat", "sky"]}, "model": {"lags": 2, "horizon": 2}});
    let (model, _) = fit(&table, &config(settings)).unwrap();
    let forecast = model.predict(&table, Some(&Table::new(ahead(598..600)).unwrap())).unwrap();
    assert_near(values(&forecast, "forecast"), &y[598..], 0.2);
}

#[test]
fn each_series_has_its_own_trend_and_season_unless_they_are_shared() {
    let truths: [fn(usize) -> f64; 2] =
        [|day| 1000.0 + day as f64 + 30.0 * weekly(day), |day| 9.0 - 0.02 * day as f64 - weekly(day)];
    let [up, down] = truths.map(|truth| (0..214).map(truth).collect::<Vec<_>>());
    let table = panel(&[("down", &down[..200]), ("up", &up[..200])]);
    let local = forecast(&table, &config(json!({"model": {"horizon": 14}}))).unwrap();
    assert_near(&values(&local, "forecast")[..14], &down[200..], 0.1);
    assert_near(&values(&local, "forecast")[14..], &up[200..], 4.0);

    let shared = json!({"model": {"horizon": 14, "trend_sharing": "global", "seasonality_sharing": "global"}});
    let parameters = |settings: Value| trainer(&table, &settings).summary()["parameters"].clone();
    assert_eq!((parameters(shared), parameters(json!({}))), (json!(13 + 6), json!(3 * (13 + 6))));
}

fn shape(unit: f64, len: usize) -> Vec<f64> {
    (0..len).map(|day| unit * (10.0 + weekly(day))).collect()
}

#[test]
fn an_unseen_series_takes_the_common_shape_at_its_own_scale() {
    for lags in [0, 7] {
        let table = panel(&[("a", &shape(1.0, 140)), ("b", &shape(30.0, 140))]);
        let (model, _) = fit(&table, &config(json!({"model": {"lags": lags, "horizon": 7}}))).unwrap();
        let forecast = model.predict(&panel(&[("new", &shape(500.0, 140))]), None).unwrap();
        assert_near(values(&forecast, "forecast"), &shape(500.0, 147)[140..], 10.0);
        assert_eq!(csv(&forecast.status().unwrap()), "unique_id,rows,missing,status\nnew,140,0,unseen\n");
    }
}

#[test]
fn a_short_series_is_padded_and_named() {
    let table = panel(&[("a", &shape(1.0, 140)), ("stub", &shape(2.0, 4))]);
    let (model, warnings) = fit(&table, &config(json!({"model": {"lags": 7, "horizon": 7}}))).unwrap();
    assert!(warnings.iter().any(|it| it.code == "short_series" && it.message.ends_with("stub")), "{warnings:?}");
    let forecast = model.predict(&table, None).unwrap();
    assert_near(&values(&forecast, "forecast")[..7], &shape(1.0, 147)[140..], 0.1);
    assert_near(&values(&forecast, "forecast")[7..], &[20.0; 7], 4.0);
    assert_eq!(csv(&forecast.status().unwrap()), "unique_id,rows,missing,status\na,140,0,ok\nstub,4,0,short\n");
}

#[test]
fn a_covariate_far_outside_its_training_values_is_named() {
    let table = |rows: Range<usize>, price: f64| {
        let prices = rows.clone().map(|day| if day < 200 { 10.0 + 1e-3 * (day % 3) as f64 } else { price });
        let fair = Column::floats("fair", rows.clone().map(|day| f64::from(day % 200 == 1)).collect());
        let sales = (rows.start == 0).then(|| Column::floats("y", sales(200)));
        Table::new([days(rows), fair, Column::floats("price", prices.collect())].into_iter().chain(sales).collect())
            .unwrap()
    };
    for per_series in [false, true] {
        let settings = json!({"data": {"future": ["fair", "price"]}, "model": {"horizon": 3}, "train": {"per_series": per_series}});
        let (history, config) = (table(0..200, 0.0), config(settings));
        let (model, _) = fit(&history, &config).unwrap();
        let warnings = |price| model.predict(&history, Some(&table(200..203, price))).unwrap().warnings().to_vec();
        // A flag that was set just once in training is no surprise.
        assert_eq!(warnings(10.004), []);
        let far = warnings(12.0);
        assert!(far.len() == 1 && far[0].code == "far_covariate" && far[0].message.contains("`price`"), "{far:?}");
    }
}

#[test]
fn no_value_of_the_training_rows_is_called_far() {
    let spiky = |day: usize| if day % 200 == 2 { 500.0 } else { (day % 10) as f64 / 10.0 };
    let price = |rows: Range<usize>| Column::floats("price", rows.map(spiky).collect());
    let history = Table::new(vec![days(0..200), price(0..200), Column::floats("y", sales(200))]).unwrap();
    let future = Table::new(vec![days(200..203), price(200..203)]).unwrap();
    for normalization in ["auto", "soft", "soft1", "minmax", "standardize", "absolute", "off"] {
        let model = json!({"horizon": 3, "covariates": [{"name": "price", "normalization": normalization}]});
        let (model, _) = fit(&history, &config(json!({"data": {"future": "price"}, "model": model}))).unwrap();
        assert_eq!(model.predict(&history, Some(&future)).unwrap().warnings(), [], "{normalization}");
    }
}

#[test]
fn quantiles_from_few_values_are_called_narrow() {
    let config = config(json!({"model": {"quantiles": [0.9]}}));
    let is_narrow = |warnings: &[ferrocast::Warning]| warnings.iter().any(|it| it.code == "narrow_quantiles");
    let [(_, few), (model, enough)] = [99, 100].map(|len| fit(&daily(&sales(len)), &config).unwrap());
    assert!(is_narrow(&few) && !is_narrow(&enough));
    let newer = Dataset::new(&daily(&sales(30)), &config).unwrap();
    assert!(!is_narrow(Trainer::warm(&newer, &config, &model).unwrap().warnings()));
}

#[test]
fn quantiles_are_those_of_the_noise_and_never_cross() {
    let series: Vec<f64> = noise(7, 3000).iter().map(|noise| 10.0 + 2.0 * noise).collect();
    let settings = json!({"model": {"horizon": 3, "quantiles": [0.9, 0.1], "growth": "off", "yearly_seasonality": false, "weekly_seasonality": false}});
    let plain = forecast(&daily(&series), &config(settings)).unwrap();
    assert_near(values(&plain, "q0.1"), &[10.0 - 2.563; 3], 0.2);
    assert_near(values(&plain, "q0.9"), &[10.0 + 2.563; 3], 0.2);

    let far =
        forecast(&daily(&sales(40)), &config(json!({"model": {"horizon": 400, "quantiles": [0.55, 0.4, 0.45, 0.6]}})))
            .unwrap();
    let columns = ["q0.4", "q0.45", "forecast", "q0.55", "q0.6"].map(|name| values(&far, name));
    assert!((0..400).all(|step| columns.map(|column| column[step]).is_sorted()));
}

#[test]
fn recent_rows_and_weighted_rows_count_for_more() {
    let step: Vec<f64> = (0..400).map(|day| f64::from(day >= 200)).collect();
    let level = |table: &Table, data: Value, recent: f64| {
        let train =
            json!({"recent_weight": recent, "loss": "mse", "batch_size": 400, "epochs": 600, "learning_rate": 0.05});
        let settings = json!({"data": data, "model": {"growth": "off", "weekly_seasonality": false}, "train": train});
        values(&forecast(table, &config(settings)).unwrap(), "forecast")[0]
    };
    // Weights of 2 − cos(πt) give the second half a share of 1/2 + 1/2π.
    assert_near(
        &[level(&daily(&step), json!({}), 1.0), level(&daily(&step), json!({}), 3.0)],
        &[0.5, 0.5 + 1.0 / TAU],
        0.005,
    );
    let weights = Column::floats("w", step.iter().map(|value| 4e9 - 3e9 * value).collect());
    let weighted = Table::new(vec![days(0..400), Column::floats("y", step), weights]).unwrap();
    assert_near(&[level(&weighted, json!({"weight": "w"}), 1.0)], &[0.2], 0.005);
}

#[test]
fn the_lags_alone_give_the_forecast_of_the_whole_history() {
    let series = sales(300);
    let (model, _) = fit(&daily(&series), &config(json!({"model": {"lags": 14, "horizon": 5}}))).unwrap();
    let last = |rows: usize| {
        Table::new(vec![days(300 - rows..300), Column::floats("y", series[300 - rows..].to_vec())]).unwrap()
    };
    let whole = model.predict(&last(300), None).unwrap();
    assert_eq!(csv(model.predict(&last(14), None).unwrap().table()), csv(whole.table()));
    assert_refused(model.predict(&last(13), None), ErrorKind::Data, "too few rows");

    let shorter = Predictor::new(&model, r#"{"model": {"horizon": 2}}"#).unwrap().predict(&last(14), None).unwrap();
    assert_eq!(values(&shorter, "forecast"), &values(&whole, "forecast")[..2]);
    assert_refused(Predictor::new(&model, r#"{"model": {"horizon": 6}}"#), ErrorKind::Config, "model.horizon");
}

#[test]
fn what_the_model_cannot_use_is_refused() {
    let table = Table::new(vec![
        Column::integers("ds", (0..30).collect()),
        Column::floats("y", sales(30)),
        Column::floats("x", noise(8, 30)),
    ])
    .unwrap();
    for (settings, kind, words) in [
        (json!({"data": {"past": "x"}}), ErrorKind::Config, "model.lags is 0"),
        (json!({"model": {"weekly_seasonality": true}}), ErrorKind::Config, "needs dates"),
        (json!({"model": {"lags": 28, "horizon": 3}}), ErrorKind::Data, "too few rows"),
        (json!({"train": {"validation": 29}}), ErrorKind::Data, "train.validation holds out 29"),
        (json!({"run": {"device": "cuda:99"}}), ErrorKind::Device, "cuda"),
        (json!({"model": {"lags": 5, "ar_layers": [65_536, 65_536]}}), ErrorKind::Limit, "parameters; the limit is"),
    ] {
        assert_refused(fit(&table, &config(settings)), kind, words);
    }
}

#[test]
fn a_rare_large_promotion_is_learnt_in_full() {
    let promo = |day: usize| f64::from(day.is_multiple_of(28));
    let ahead =
        |rows: std::ops::Range<usize>| vec![days(rows.clone()), Column::floats("promo", rows.map(promo).collect())];
    let y = Column::floats(
        "y",
        noise(14, 560).iter().enumerate().map(|(day, noise)| 10.0 + 1000.0 * promo(day) + noise).collect(),
    );
    let table = Table::new([ahead(0..560), vec![y]].concat()).unwrap();
    let (model, _) = fit(&table, &config(json!({"data": {"future": "promo"}, "model": {"horizon": 2}}))).unwrap();
    let forecast = model.predict(&table, Some(&Table::new(ahead(560..562)).unwrap())).unwrap();
    assert_near(values(&forecast, "forecast"), &[1010.0, 10.0], 3.0);
}

#[test]
fn a_missing_last_value_does_not_pull_a_random_walk_back_to_its_trend() {
    let mut walk: Vec<f64> = noise(15, 1000)
        .iter()
        .scan(0.0, |level, step| {
            *level += step;
            Some(*level)
        })
        .collect();
    let (model, _) = fit(&daily(&walk), &config(json!({"model": {"lags": 5}}))).unwrap();
    let level = walk[999] + 100.0;
    walk.extend([level, level, level, level, f64::NAN]);
    assert_near(values(&model.predict(&daily(&walk), None).unwrap(), "forecast"), &[level], 15.0);
}

#[test]
fn a_week_is_found_in_steps_that_do_not_divide_it() {
    let truth = |day: usize| [3.0, 9.0, 1.0, 7.0, 2.0, 8.0, 5.0][day % 7];
    let table =
        Table::new(vec![days((0..400).step_by(2)), Column::floats("y", (0..400).step_by(2).map(truth).collect())])
            .unwrap();
    let forecast = forecast(&table, &config(json!({"model": {"horizon": 7}}))).unwrap();
    assert_near(values(&forecast, "forecast"), &(400..414).step_by(2).map(truth).collect::<Vec<_>>(), 0.05);
}
