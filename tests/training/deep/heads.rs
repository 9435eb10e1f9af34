//! Each head's quantiles, against those of the noise that was planted.

use super::*;

/// The standard normal's 0.9 quantile.
const UPPER: f64 = 1.281_552;

#[test]
fn each_head_finds_the_quantiles_of_normal_noise() {
    let table = daily(&noise(5, 3000).iter().map(|noise| 20.0 + 3.0 * noise).collect::<Vec<_>>());
    let heads = [
        ("dlinear", json!({"head": "quantile"})),
        ("dlinear", json!({"head": "normal"})),
        ("dlinear", json!({"head": "student_t"})),
        ("dlinear", json!({"intervals": "conformal"})),
        ("deepar", json!({"head": "normal", "samples": 2000})),
    ];
    for (kind, mut model) in heads {
        (model["quantiles"], model["scaling"], model["lags"]) = (json!([0.1, 0.9]), json!("none"), json!(2));
        let train = json!({"batch_size": 128, "validation": if model["intervals"].is_null() { 0 } else { 1500 }});
        let forecast = forecast(&table, &config(small(kind, 300, json!({"model": model, "train": train})))).unwrap();
        for (column, deviations) in [("q0.1", -UPPER), ("forecast", 0.0), ("q0.9", UPPER)] {
            assert_near(values(&forecast, column), &[20.0 + 3.0 * deviations; 7], 0.7);
        }
    }
}

#[test]
fn counts_get_whole_quantiles() {
    // The floor of an exponential is geometric, a negative binomial: 1 − exp(−(k + 1) / 4) of them are at most k.
    let (first, second) = (noise(1, 3000), noise(2, 3000));
    let counts: Vec<f64> = first.iter().zip(second).map(|(x, y)| (2.0 * (x * x + y * y)).floor()).collect();
    for kind in ["dlinear", "deepar"] {
        let model = json!({"head": "negative_binomial", "quantiles": [0.1, 0.9], "scaling": "none", "lags": 2});
        let forecast =
            forecast(&daily(&counts), &config(small(kind, 300, json!({"model": model, "train": {"batch_size": 128}}))))
                .unwrap();
        for (column, count, tolerance) in [("q0.1", 0.0, 0.0), ("forecast", 2.0, 1.0), ("q0.9", 9.0, 3.0)] {
            assert_near(values(&forecast, column), &[count; 7], tolerance);
            assert!(values(&forecast, column).iter().all(|value| value.fract() == 0.0));
        }
    }
    for wrong in [-1.0, 2.5] {
        let settings = config(small("deepar", 1, json!({"model": {"head": "negative_binomial"}})));
        let table = daily(&[&counts[..30], &[wrong]].concat());
        assert_refused(fit(&table, &settings), ErrorKind::Data, &format!("the target is {wrong} at 2019-05-14"));
    }
}

#[test]
fn sample_paths_follow_their_seed_and_give_the_quantiles() {
    let (first, second) = (weeks(1, 30.0, 100), weeks(2, 9.0, 80));
    let (both, alone) = (panel(&[("a", &first), ("b", &second)]), panel(&[("b", &second)]));
    for kind in ["deepar", "lag_llama"] {
        let (model, _) =
            fit(&both, &config(small(kind, 10, json!({"model": {"samples": 19, "quantiles": [0.25]}})))).unwrap();
        let predict = |table: &Table, changes: Value| {
            Predictor::new(&model, &changes.to_string()).unwrap().predict(table, None).unwrap()
        };
        let forecast = predict(&both, json!({}));
        let paths = forecast.paths().unwrap();
        for row in 0..14 {
            let mut drawn: Vec<f64> = (1..=19).map(|path| floats(&paths, &format!("path_{path}"))[row]).collect();
            drawn.sort_by(f64::total_cmp);
            assert_eq!([drawn[4], drawn[9]], ["q0.25", "forecast"].map(|column| values(&forecast, column)[row]));
        }
        let path = |table: &Table, changes: Value| floats(&predict(table, changes).paths().unwrap(), "path_3");
        assert_eq!(path(&alone, json!({"run": {"threads": 1}})), floats(&paths, "path_3")[7..]);
        assert_eq!(path(&alone, json!({"model": {"horizon": 20}}))[..7], floats(&paths, "path_3")[7..]);
        assert_ne!(path(&alone, json!({"train": {"seed": 1}})), path(&alone, json!({})));
        let other = predict(&alone, json!({"model": {"samples": 1, "quantiles": [0.99], "horizon": 1}}));
        assert_eq!(values(&other, "q0.99"), values(&other, "forecast"));
    }
}
