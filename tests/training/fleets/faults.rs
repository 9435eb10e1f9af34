//! A bad series fails alone, and a bad setting fails the whole.

use ferrocast::ErrorKind;

use super::*;

fn codes(warnings: &[ferrocast::Warning]) -> Vec<&str> {
    warnings.iter().map(|warning| &*warning.code).collect()
}

#[test]
fn bad_series_get_a_status_and_leave_the_others_alone() {
    let (good, config) = (stores(), fleet_config(&json!({"model": {"quantiles": [0.1, 0.9]}})));
    let bad = [("flat", 0, vec![7.0; 30]), ("none", 0, vec![f64::NAN; 30]), ("two", 0, vec![1.0, 3.0])];
    let mut all = [&good[..], &bad].concat();
    let mut trainer = Trainer::new(&Dataset::new(&table(&all), &config).unwrap(), &config).unwrap();
    trainer.advance(0, 0).unwrap();
    assert_eq!(texts(&trainer.status(), "status")[4..], ["ok", "constant", "empty", "short"]);
    assert!(texts(&trainer.status(), "reason")[7].contains("the series has 2"));
    assert_eq!(codes(trainer.warnings()), ["missing_values", "empty_series", "short_series", "narrow_quantiles"]);

    let fleet = Model::from_bytes(&trainer.model().unwrap().to_bytes().unwrap()).unwrap();
    assert_eq!(fleet.describe()["fleet"], json!({"ok": 5, "constant": 1, "short": 1, "empty": 1}));
    all.push(("young", 0, (0..10).map(f64::from).collect()));
    let (forecast, clean) = (predict(&fleet, &all), predict(&fit(&table(&good), &config).unwrap().0, &good));
    assert!(csv(forecast.table()).starts_with(&csv(clean.table())));
    assert_eq!(texts(&forecast.status().unwrap(), "status")[5..], ["constant", "empty", "short", "unseen"]);
    assert_eq!(codes(forecast.warnings())[2..], ["short_series", "unseen_series"]);
    let own = |column, key| of_store(forecast.table(), column, key);
    assert_eq!([own("forecast", "flat"), own("forecast", "two")], [[7.0; 4], [3.0; 4]]);
    assert_eq!((own("forecast", "none"), own("forecast", "young")), (vec![], vec![3.0, 4.0, 5.0, 6.0]));
    // A mean change of 2 is a deviation of 2.507, and the 90th percentile lies 1.2816 of those above.
    assert_near(&own("q0.9", "two"), &[1.0, 2.0, 3.0, 4.0].map(|steps: f64| 3.0 + 3.2124 * steps.sqrt()), 1e-3);

    let dataset = Dataset::new(&table(&all), &config).unwrap();
    let parts = Predictor::new(&fleet, "").unwrap().predict_parts(&dataset, None, 4).unwrap();
    let in_parts: Vec<f64> = parts.flat_map(|part| floats(part.unwrap().table(), "q0.1")).collect();
    assert_eq!(in_parts, values(&forecast, "q0.1"));
}

#[test]
fn a_fleet_of_bad_series_is_no_error() {
    let bad = [("a", 0, vec![1.0, 2.0, 3.0]), ("b", 0, vec![5.0, 4.0, 6.0])];
    let (fleet, warnings) = fit(&table(&bad), &fleet_config(&json!({"model": {"lags": 7}}))).unwrap();
    assert_eq!(codes(&warnings), ["short_series"]);
    assert_eq!(values(&predict(&fleet, &bad), "forecast"), [[3.0; 4], [6.0; 4]].concat());
    assert_eq!(fleet.parameters().unwrap().rows(), 0);
    assert_eq!(Predictor::new(&fleet, "").unwrap().hindcast(&table(&bad)).unwrap().table().rows(), 0);
}

#[test]
fn a_fit_that_diverges_or_meets_a_forbidden_value_fails_alone() {
    let counts: Vec<f64> = sales(60).iter().map(|value| value.round()).collect();
    let brief = json!({"steps": 30, "learning_rate": 0.01, "optimizer": "sgd"});
    for (model, bad, words) in [
        (json!({"kind": "dlinear", "lags": 7, "head": "negative_binomial"}), 0.37, "whole numbers"),
        (json!({"normalization": "off", "growth": "off", "lags": 7}), 1e9, "diverged"),
    ] {
        let (small, mut train) = (if bad < 1.0 { 1.0 } else { 1e-3 }, brief.clone());
        train["loss"] = json!(if bad < 1.0 { "huber" } else { "mse" });
        let scaled = |by: f64| counts.iter().map(|count| count * by).collect();
        let stores = [("a", 0, scaled(bad)), ("b", 0, scaled(small))];
        let fleet = fit(&table(&stores), &fleet_config(&json!({"model": model, "train": train}))).unwrap().0;
        let status = predict(&fleet, &stores).status().unwrap();
        assert_eq!(texts(&status, "status"), ["failed", "ok"], "{model}");
        assert!(texts(&status, "reason")[0].contains(words), "{}", csv(&status));
    }
}

#[test]
fn a_series_without_its_future_or_its_lags_fails_alone() {
    let settings = json!({"data": {"future": ["price", "promo"]}, "model": {"lags": 7}, "train": {"epochs": 2}});
    let mut stores = stores();
    let fleet = fit(&table(&stores), &fleet_config(&settings)).unwrap().0;
    let whole = predict(&fleet, &stores);
    stores[4].2.truncate(5);
    let forecast = fleet.predict(&table(&stores), Some(&rows_of(&stores[1..], |len| len..len + 4))).unwrap();
    let status = forecast.status().unwrap();
    assert_eq!(texts(&status, "status"), ["failed", "ok", "ok", "ok", "short"]);
    assert!(texts(&status, "reason")[0].contains("needs future values of `price`"));
    assert_eq!(values(&forecast, "forecast")[..4], stores[0].2[83..87]);
    assert_eq!(values(&forecast, "forecast")[4..16], values(&whole, "forecast")[4..16]);
    assert_refused(fleet.predict(&table(&stores), None), ErrorKind::Data, "give them in a future table");
}

#[test]
fn settings_that_no_series_can_use_are_refused_at_the_start() {
    let table = table(&stores());
    for (settings, words) in [
        (json!({"model": {"trend_sharing": "global"}}), "share nothing"),
        (json!({"train": {"log": "fit.jsonl"}}), "keeps no epochs"),
        (json!({"model": {"daily_seasonality": true}}), "needs shorter steps"),
        (json!({"model": {"lags": 7}, "train": {"solver": "direct"}}), "linear in its parameters"),
        (json!({"train": {"patience": 2, "validation": 0}}), "train.patience needs"),
    ] {
        let config = fleet_config(&json!({})).with_json(&settings.to_string());
        let trainer = config.and_then(|config| Trainer::new(&Dataset::new(&table, &config)?, &config));
        assert_refused(trainer, ErrorKind::Config, words);
    }
    let mut trainer = trainer(&table, &json!({"train": {"per_series": true}}));
    assert_refused(trainer.set_validation(&table), ErrorKind::Config, "no validation table");
}

#[test]
fn an_edited_file_with_a_good_checksum_is_refused() {
    let bytes = fit(&table(&stores()), &fleet_config(&json!({}))).unwrap().0.to_bytes().unwrap();
    for (from, to) in
        [(r#"{"Ok":[0,"#, r#"{"Ok":[9,"#), (r#"["trend",1,"#, r#"["trend",2,"#), (r#"["trend""#, r#"["trent""#)]
    {
        let (mut edited, at) = (bytes.clone(), bytes.windows(from.len()).position(|it| it == from.as_bytes()).unwrap());
        edited[at..][..to.len()].copy_from_slice(to.as_bytes());
        let (body, checksum) = edited.split_last_chunk_mut().unwrap();
        *checksum = crc32fast::hash(body).to_le_bytes();
        assert_refused(Model::from_bytes(&edited), ErrorKind::Format, "damaged");
    }
}

#[test]
fn a_repeated_time_fails_its_series_unless_most_have_one() {
    let (stores, config) = (stores(), fleet_config(&json!({})));
    let repeating = |keys: &[&str]| {
        let more: String = keys.iter().map(|key| format!("{key},2019-04-20,1,0,no\n")).collect();
        super::super::common::parse(&(csv(&table(&stores)).replace("T00:00:00", "") + &more), &config)
    };
    let (fleet, warnings) = fit(&repeating(&["b"]), &config).unwrap();
    assert_eq!(codes(&warnings), ["repeated_times", "missing_values", "failed_series"]);
    let clean = fit(&table(&stores), &config).unwrap().0;
    for (model, history) in [(&fleet, table(&stores)), (&clean, repeating(&["b"]))] {
        let forecast = model.predict(&history, None).unwrap();
        let status = forecast.status().unwrap();
        assert_eq!(texts(&status, "status"), ["ok", "failed", "ok", "ok", "ok"]);
        assert!(
            texts(&status, "reason")[1].contains("2019-04-20 is repeated, on lines 98 and 423"),
            "{}",
            csv(&status)
        );
        assert_eq!(values(&forecast, "forecast")[8..], values(&predict(&clean, &stores), "forecast")[8..]);
    }
    assert_refused(fit(&repeating(&["a", "b", "e"]), &config), ErrorKind::Data, "is repeated");
}
