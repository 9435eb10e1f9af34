//! Backtests see no future, and intervals cover what they claim.

use ferrocast::{Backtest, BacktestOptions, ErrorKind, Refit};
use serde_json::json;

use super::common::{assert_near, config, forecast, values};
use super::*;

fn backtest(table: &Table, settings: &Value, holdout: usize, stride: usize, refit: Refit) -> Backtest {
    let config = config(settings.clone());
    let mut backtest = Backtest::new(
        &Dataset::new(table, &config).unwrap(),
        &config,
        BacktestOptions::new(holdout).with_stride(stride).with_refit(refit),
    )
    .unwrap();
    assert_refused(backtest.summary(), ErrorKind::Argument, "not done");
    while !backtest.advance(500, 0).unwrap().is_done() {}
    backtest
}

#[test]
fn changing_every_target_after_an_origin_changes_no_forecast_from_it() {
    let (series, flat) = (sales(200), [3.0; 200]);
    let spoilt = |series: &[f64]| [&series[..190], &[1e6; 10]].concat();
    let tables =
        [panel(&[("a", &series), ("flat", &flat)]), panel(&[("a", &spoilt(&series)), ("flat", &spoilt(&flat))])];
    let settings = json!({"model": {"lags": 7, "horizon": 5, "quantiles": [0.9]}, "train": {"epochs": 10}});
    for refit in [Refit::None, Refit::Warm, Refit::Full] {
        let [clean, changed] =
            tables.each_ref().map(|table| backtest(table, &settings, 20, 5, refit).forecasts().unwrap());
        for column in ["forecast", "q0.9"] {
            // Each series has origins at 180, 185, 190 and 195, and only the last sees the change.
            let [clean, changed] = [&clean, &changed].map(|table| floats(table, column));
            assert_eq!((&clean[..15], &clean[20..35]), (&changed[..15], &changed[20..35]), "{refit:?}");
            assert_ne!(clean[15..20], changed[15..20]);
        }
    }
}

#[test]
fn changing_the_validation_steps_changes_no_weight() {
    let series = sales(200);
    let settings = config(json!({"model": {"lags": 7, "horizon": 3}, "train": {"validation": 30, "epochs": 10}}));
    let [clean, changed] = [series.clone(), [&series[..170], &[-5e3; 30]].concat()].map(|trained| {
        let (model, _) = super::common::fit(&daily(&trained), &settings).unwrap();
        model.predict(&daily(&series), None).unwrap()
    });
    assert_eq!(values(&clean, "forecast"), values(&changed, "forecast"));
}

#[test]
fn a_full_refit_gives_what_separate_fits_give() {
    let (series, settings) = (sales(120), json!({"model": {"horizon": 4}, "train": {"epochs": 30}}));
    let done = backtest(&daily(&series), &settings, 11, 3, Refit::Full);
    let separate = [109, 112, 115].map(|origin| {
        values(&forecast(&daily(&series[..origin]), &config(settings.clone())).unwrap(), "forecast").to_vec()
    });
    assert_eq!(floats(&done.forecasts().unwrap(), "forecast"), separate.concat());

    let error = |origin: usize, step: usize| (separate[origin][step] - series[109 + 3 * origin + step]).abs();
    let by_step: Vec<f64> = (0..4).map(|step| (0..3).map(|origin| error(origin, step)).sum::<f64>() / 3.0).collect();
    assert_near(&floats(&done.by_step().unwrap(), "mae"), &by_step, 1e-12);
    assert_near(&floats(&done.by_series().unwrap(), "mae"), &[by_step.iter().sum::<f64>() / 4.0], 1e-12);
    let naive =
        (0..12).map(|at| 109 + at / 4 * 3 + at % 4).map(|day| (series[day] - series[day - 7]).abs()).sum::<f64>()
            / 12.0;
    assert_near(&[done.summary().unwrap()["baseline"]["mae"].as_f64().unwrap()], &[naive], 1e-12);
}

#[test]
fn conformal_intervals_cover_four_in_five_of_a_stationary_series() {
    for (seed, lags) in [(11, 0), (12, 5), (13, 14)] {
        let mut level = 0.0;
        // Skewed and correlated noise, which a symmetric interval would misjudge.
        let step = |(day, noise): (usize, &f64)| {
            level = 0.5 * level + (0.6 * noise).exp();
            level + weekly(day)
        };
        let series: Vec<f64> = noise(seed, 16_000).iter().enumerate().map(step).collect();
        let model =
            json!({"lags": lags, "horizon": 3, "growth": "off", "quantiles": [0.1, 0.9], "intervals": "conformal"});
        let settings = json!({"model": model, "train": {"epochs": 5, "validation": 5000}});
        let summary = backtest(&daily(&series), &settings, 6000, 1, Refit::None).summary().unwrap();
        assert_near(&[summary["coverage"].as_f64().unwrap()], &[0.8], 0.03);
    }
}

#[test]
fn a_series_that_starts_to_vary_late_is_tested_as_it_is_predicted_and_trains_on_all_its_rows() {
    let (steady, launch) = (sales(200), [vec![0.0; 170], sales(30)].concat());
    let table = panel(&[("launch", &launch), ("steady", &steady)]);
    let settings = json!({"model": {"lags": 7}});
    let tested = floats(&backtest(&table, &settings, 40, 3, Refit::None).forecasts().unwrap(), "forecast");
    let (model, _) =
        super::common::fit(&panel(&[("launch", &launch[..160]), ("steady", &steady[..160])]), &config(settings))
            .unwrap();
    let predicted = (160..200)
        .step_by(3)
        .map(|rows| values(&model.predict(&panel(&[("launch", &launch[..rows])]), None).unwrap(), "forecast")[0]);
    assert_eq!(tested[..14], predicted.collect::<Vec<_>>());

    let validated = forecast(&table, &config(json!({"train": {"validation": 40}}))).unwrap();
    assert!(values(&validated, "forecast")[0] > 50.0);
}

#[test]
fn conformal_intervals_from_few_errors_have_width_and_a_warning() {
    let mut series = sales(100);
    series[97..].fill(f64::NAN);
    let model = json!({"lags": 7, "horizon": 5, "quantiles": [0.25, 0.75], "intervals": "conformal"});
    let (model, warnings) =
        super::common::fit(&daily(&series), &config(json!({"model": model, "train": {"validation": 7}}))).unwrap();
    assert!(warnings.iter().any(|warning| warning.code == "thin_calibration"), "{warnings:?}");
    let forecast = model.predict(&daily(&series), None).unwrap();
    assert!(values(&forecast, "q0.25").iter().zip(values(&forecast, "q0.75")).all(|(low, high)| low < high));
}
