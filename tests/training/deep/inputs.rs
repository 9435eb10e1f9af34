//! Covariates, and the forms that real data takes.

use super::*;

/// Shops whose sales a promotion lifts by 10 in the north, and lowers by 10 in the south.
fn shops(regions: &[&str], rows: std::ops::Range<usize>, with_target: bool) -> Table {
    let (chance, len) = (noise(7, 400), rows.len());
    let each = || regions.iter().flat_map(|region| rows.clone().map(move |day| (*region, day)));
    let promo = |day: usize| f64::from(chance[day] > 0.3);
    let lift = |region| if region == "north" { 10.0 } else { -10.0 };
    let mut columns = vec![
        Column::text("unique_id", each().map(|(region, _)| region)),
        days(rows.clone().cycle().take(regions.len() * len)),
        Column::text("promo", each().map(|(_, day)| ["no", "yes"][promo(day) as usize])),
    ];
    if with_target {
        columns.push(Column::text("region", each().map(|(region, _)| region)));
        columns.push(Column::floats("y", each().map(|(region, day)| 50.0 + lift(region) * promo(day)).collect()));
    }
    Table::new(columns).unwrap()
}

#[test]
fn future_and_static_categories_shape_the_forecast_and_unseen_ones_count_as_unknown() {
    let known = ["north", "south"];
    for kind in ["nhits", "deepar", "tft"] {
        let data = json!({"future": "promo", "static": "region"});
        let mut settings = small(
            kind,
            500,
            json!({"data": data, "model": {"horizon": 3, "lags": 3, "scaling": "none", "dropout": 0}}),
        );
        if kind == "nhits" {
            (settings["model"]["pooling"], settings["model"]["downsampling"]) = (json!([1]), json!([1]));
        }
        let (model, _) = fit(&shops(&known, 0..390, true), &config(settings)).unwrap();
        for origin in [390, 393, 396] {
            let ahead = origin..origin + 3;
            let forecast =
                model.predict(&shops(&known, 0..origin, true), Some(&shops(&known, ahead.clone(), false))).unwrap();
            assert_near(values(&forecast, "forecast"), &floats(&shops(&known, ahead, true), "y"), 2.0);
        }
        let forecast =
            model.predict(&shops(&["east"], 0..390, true), Some(&shops(&["east"], 390..393, false))).unwrap();
        assert_near(values(&forecast, "forecast"), &[45.0; 3], 20.0);
        let codes: Vec<&str> = forecast.warnings().iter().map(|warning| &*warning.code).collect();
        assert_eq!(codes, ["unseen_series", "unseen_category"], "{kind}");
    }
}

#[test]
fn a_past_covariate_that_leads_the_target_is_used() {
    let lead = noise(4, 601);
    let table = |len: usize| {
        Table::new(vec![
            days(0..len),
            Column::floats("y", lead[..len].to_vec()),
            Column::floats("x", lead[1..=len].to_vec()),
        ])
        .unwrap()
    };
    for kind in ["nhits", "tft"] {
        let model = json!({"horizon": 1, "lags": 2, "scaling": "none", "dropout": 0});
        let (model, _) =
            fit(&table(590), &config(small(kind, 400, json!({"data": {"past": "x"}, "model": model})))).unwrap();
        for len in 590..600 {
            assert_near(values(&model.predict(&table(len), None).unwrap(), "forecast"), &lead[len..=len], 0.4);
        }
    }
}

#[test]
fn short_constant_and_holed_series_get_finite_forecasts() {
    let mut holed = weeks(2, 30.0, 60);
    (0..60).filter(|day| day % 5 == 1 || *day > 56).for_each(|day| holed[day] = f64::NAN);
    let silent = [&weeks(3, 30.0, 30)[..], &[f64::NAN; 30]].concat();
    let mut spiky = vec![0.0; 60];
    spiky[40] = 1e9;
    let table = panel(&[
        ("constant", &[4.0; 60]),
        ("holed", &holed),
        ("one", &[3.0]),
        ("short", &weeks(4, 30.0, 5)),
        ("silent", &silent),
        ("spiky", &spiky),
        ("zero", &[0.0; 60]),
    ]);
    for kind in KINDS {
        let (model, warnings) = fit(&table, &config(small(kind, 30, json!({"model": {"quantiles": [0.9]}})))).unwrap();
        let short = warnings.iter().find(|warning| warning.code == "short_series").unwrap();
        assert!(short.message.ends_with("one, short"), "{short:?}");
        let forecast = model.predict(&table, None).unwrap();
        for column in ["forecast", "q0.9"] {
            let series: Vec<&[f64]> = values(&forecast, column).chunks(7).collect();
            assert_eq!([series[0], series[2], series[6]], [[4.0; 7], [3.0; 7], [0.0; 7]], "{kind}");
        }
        let alone = model.predict(&panel(&[("short", &weeks(4, 30.0, 5))]), None).unwrap();
        assert_eq!(values(&alone, "forecast"), &values(&forecast, "forecast")[21..28], "{kind}");
    }
}

#[test]
fn the_unit_of_the_target_changes_no_forecast() {
    let series = weeks(1, 30.0, 80);
    for kind in &KINDS[..4] {
        let in_unit = |unit: f64| {
            let table = daily(&series.iter().map(|value| value * unit).collect::<Vec<_>>());
            let forecast = forecast(&table, &config(small(kind, 10, json!({})))).unwrap();
            values(&forecast, "forecast").iter().map(|value| value / unit).collect::<Vec<_>>()
        };
        let plain = in_unit(1.0);
        [-900, 900].into_iter().for_each(|power| assert_near(&in_unit(2f64.powi(power)), &plain, 1e-3));
    }
}

/// A barely trained model forecasts its window's location, give or take a few spreads.
#[test]
fn a_forecast_goes_on_from_the_last_values_however_they_differ_from_the_rest() {
    let rising: Vec<f64> =
        weeks(1, 0.0, 100).iter().zip(0..).map(|(value, day)| value + 5.0 * f64::from(day)).collect();
    let (model, _) =
        fit(&daily(&rising), &config(small("dlinear", 2, json!({"model": {"quantiles": [0.9]}})))).unwrap();
    for (ending, expected, tolerance, warnings) in
        [(vec![f64::NAN; 20], rising[99], 10.0, 2), (vec![0.0; 20], 0.0, 10.0, 0), (weeks(2, 3e6, 20), 3e6, 30.0, 0)]
    {
        let forecast = model.predict(&daily(&[&rising[..], &ending].concat()), None).unwrap();
        ["forecast", "q0.9"]
            .into_iter()
            .for_each(|column| assert_near(values(&forecast, column), &[expected; 7], tolerance));
        assert_eq!(forecast.warnings().len(), warnings, "{:?}", forecast.warnings());
    }
    let late = model.predict(&daily(&[&[f64::NAN; 50], &rising[..3]].concat()), None).unwrap();
    assert!(late.warnings().iter().any(|warning| warning.code == "short_series"));
}

#[test]
fn every_step_ahead_is_trained_on_a_series_hardly_longer_than_the_horizon() {
    let line: Vec<f64> = (0..9).map(f64::from).collect();
    let forecast = forecast(&daily(&line), &config(small("dlinear", 50, json!({})))).unwrap();
    assert!(values(&forecast, "forecast")[6] > 5.0, "the window's mean is 4: {:?}", values(&forecast, "forecast"));
}

#[test]
fn deepar_suits_its_head_and_scaling_to_the_data() {
    let rare: Vec<f64> = noise(1, 100).iter().map(|&noise| f64::from(noise > 1.0)).collect();
    for (series, head, scaling) in [
        (rare, "negative_binomial", "mean"),
        (weeks(1, 1e5, 100), "student_t", "standard"),
        (weeks(1, 30.0, 100), "student_t", "mean"),
    ] {
        let (model, _) = fit(&daily(&series), &config(small("deepar", 1, json!({})))).unwrap();
        let chosen = &model.describe()["architecture"]["deep"];
        assert_eq!([&chosen["head"], &chosen["scaling"]], [head, scaling]);
    }
}

#[test]
fn a_covariate_that_cannot_be_learnt_or_is_missing_ahead_is_named() {
    let rows = |rows: std::ops::Range<usize>| {
        let promo = Column::floats("promo", rows.clone().map(|day| f64::from(day > 95)).collect());
        Table::new(vec![days(rows.clone()), Column::floats("y", rows.map(weekly).collect()), promo]).unwrap()
    };
    let settings = config(small("nhits", 1, json!({"data": {"future": "promo"}, "train": {"validation": 10}})));
    let (model, warnings) = fit(&rows(0..100), &settings).unwrap();
    assert!(warnings[0].code == "constant_covariate" && warnings[0].message.contains("promo"), "{warnings:?}");
    // N-HiTS reads its whole horizon's covariates for each step.
    let mut shorter = Predictor::new(&model, r#"{"model": {"horizon": 2}}"#).unwrap();
    assert_refused(shorter.predict(&rows(0..100), Some(&rows(100..102))), ErrorKind::Data, "promo");
}
