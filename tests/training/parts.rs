//! Forecasts from a dataset, at once and in parts, against those from its table.

use std::fs;

use ferrocast::{Config, Error, ErrorKind, Forecast, Parts, Predictor, Warning};
use serde_json::json;

use super::common::{config, csv, fit, parse};
use super::deep::{KINDS, small};
use super::*;

/// Stores of so many days, with two targets and a covariate in each role. Odd ones have holes.
fn stores(lens: &[usize], settings: &Config) -> Table {
    let mut text = "unique_id,ds,y,z,size,visits,price,offer\n".to_owned();
    for (store, &len) in lens.iter().enumerate() {
        for (day, noise) in (store..).zip(noise(store as u64, len)) {
            let y = 20.0 + store as f64 + 5.0 * weekly(day) + noise;
            let shown = if store % 2 == 1 && day % 9 == 8 { String::new() } else { y.to_string() };
            let offer = ["none", "half", "other"][day % 2 + usize::from(store == 5)];
            text += &format!("s{store},{},{shown},{},{store},{noise},{},{offer}\n", date(day), 2.0 * y, day % 3);
        }
    }
    parse(&text, settings)
}

fn future(lens: &[usize], steps: usize, settings: &Config) -> Table {
    let rows = lens.iter().enumerate().rev().flat_map(|(store, len)| {
        let row = move |day| format!("s{store},{},{},{}\n", date(day), day % 3, ["none", "half", "extra"][day % 3]);
        (store + len..).take(steps).map(row)
    });
    parse(&format!("unique_id,ds,price,offer\n{}", rows.collect::<String>()), settings)
}

fn date(day: usize) -> jiff::civil::Date {
    jiff::civil::date(2024, 1, 1) + jiff::Span::new().days(day as i64)
}

fn settings(kind: &str) -> Config {
    let data = match kind {
        "dlinear" | "lag_llama" => json!({"target": ["y", "z"]}),
        "additive" => json!({"target": ["y", "z"], "past": "visits", "future": ["price", "offer"]}),
        _ => json!({"target": ["y", "z"], "static": "size", "future": ["price", "offer"]}),
    };
    let mut model = json!({"quantiles": [0.1, 0.9]});
    if kind == "additive" {
        let model = json!({"lags": 14, "horizon": 7, "quantiles": [0.1, 0.9]});
        return config(json!({"data": data, "model": model, "train": {"steps": 9, "learning_rate": 0.01}}));
    } else if matches!(kind, "deepar" | "lag_llama") {
        model["samples"] = json!(5);
    }
    config(small(kind, 4, json!({"data": data, "model": model})))
}

/// The table and the status as CSV, which spells every bit, and the warnings.
fn joined(parts: &[Forecast]) -> (String, String, Vec<Warning>) {
    let text = |table: fn(&Forecast) -> Table| {
        let mut bytes = Vec::new();
        table(&parts[0]).write_csv_with(parts[1..].iter().map(table).map(Ok), &mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    };
    let warnings = parts.iter().flat_map(Forecast::warnings).cloned().collect();
    (text(|part| part.table().clone()), text(|part| part.status().unwrap()), warnings)
}

fn all(parts: ferrocast::Result<Parts>) -> Vec<Forecast> {
    parts.unwrap().map(Result::unwrap).collect()
}

#[test]
fn the_parts_of_every_kind_make_up_the_forecast_from_the_table() {
    // Some are too short for a window, at either end too, and the last two were not trained on.
    let lens = [3, 60, 45, 9, 30, 50, 4];
    for kind in ["additive"].into_iter().chain(KINDS) {
        let settings = settings(kind);
        let (table, ahead) = (stores(&lens, &settings), future(&lens, 7, &settings));
        let ahead = (!matches!(kind, "dlinear" | "lag_llama")).then_some(&ahead);
        let mut predictor = Predictor::new(&fit(&stores(&lens[..5], &settings), &settings).unwrap().0, "").unwrap();
        // The dataset has covariates that the model does not read.
        let data = json!({"target": ["y", "z"], "static": "size", "past": "visits", "future": ["offer", "price"]});
        let dataset = Dataset::new(&table, &config(json!({"data": data}))).unwrap();

        let whole = joined(&[predictor.predict(&table, ahead).unwrap()]);
        assert!(whole.2.iter().any(|warning| warning.code == "short_series"), "{kind}");
        assert_eq!(joined(&[predictor.predict_dataset(&dataset, ahead).unwrap()]), whole, "{kind}");
        for (rows, count) in [(1, 14), (21, 5), (0, 1)] {
            let parts = all(predictor.predict_parts(&dataset, ahead, rows));
            assert_eq!((parts.len(), &joined(&parts)), (count, &whole), "{kind}");
        }
        let whole = joined(&[predictor.hindcast(&table).unwrap()]);
        assert_eq!(joined(&[predictor.hindcast_dataset(&dataset).unwrap()]), whole, "{kind}");
        let parts = all(predictor.hindcast_parts(&dataset, 1));
        assert_eq!((parts.len(), joined(&parts)), (8, whole), "{kind}");
    }
}

#[test]
fn what_does_not_suit_the_model_is_refused_before_the_first_part() {
    let (settings, lens) = (settings("additive"), [40, 40, 40]);
    let table = stores(&lens, &settings);
    let mut predictor = Predictor::new(&fit(&table, &settings).unwrap().0, "").unwrap();
    let dataset = |changes: Value| {
        Dataset::new(&table, &settings.with_json(&json!({"data": changes}).to_string()).unwrap()).unwrap()
    };
    for (changes, words) in [
        (json!({"target": "y"}), "its data.target is [y], and the model's is [y, z]"),
        (json!({"past": []}), "no covariate `visits` for data.past"),
        (json!({"categorical": "price"}), "`price` is future and categorical, and the model's is future and numeric"),
        (json!({"timezone": "Asia/Tokyo"}), "frequency D in Asia/Tokyo"),
    ] {
        assert_refused(predictor.predict_parts(&dataset(changes), None, 1), ErrorKind::Data, words);
    }
    for ahead in [None, Some(future(&lens[..2], 7, &settings)), Some(future(&lens, 6, &settings))] {
        let expected = predictor.predict(&table, ahead.as_ref()).err().unwrap();
        assert_eq!(predictor.predict_parts(&dataset(json!({})), ahead.as_ref(), 1).err(), Some(expected));
    }
}

#[test]
fn a_fit_may_repeat_any_of_a_datasets_settings_but_contradict_none() {
    let settings = settings("additive");
    let dataset = Dataset::new(&stores(&[40], &settings), &settings).unwrap();
    let start = |data: Value| Trainer::new(&dataset, &config(json!({"data": data, "model": {"lags": 2}})));
    assert!(start(json!({"past": "visits", "time": "ds", "frequency": "D"})).is_ok());
    assert_refused(start(json!({"past": "visits", "frequency": "W"})), ErrorKind::Config, "data.frequency");
}

#[test]
fn parts_are_written_as_one_file_or_not_at_all() {
    let (folder, parts) = (tempfile::tempdir().unwrap(), [("a", 3), ("b", 1), ("c", 2)]);
    let values = sales(3);
    let [first, rest @ ..] = parts.map(|(key, len)| panel(&[(key, &values[..len])]));
    let whole = csv(&panel(&parts.map(|(key, len)| (key, &values[..len]))));
    for name in ["t.csv", "t.tsv.gz", "t.parquet", "t.arrow", "t.arrows"] {
        let path = folder.path().join(name);
        first.write_with(rest.iter().cloned().map(Ok), &path).unwrap();
        let failure = Error::new(ErrorKind::Diverged, "planted");
        assert_eq!(first.write_with([Ok(first.clone()), Err(failure.clone())].into_iter(), &path), Err(failure));
        assert_refused(first.write_with([Ok(daily(&values))].into_iter(), &path), ErrorKind::Argument, "columns");
        assert_eq!(csv(&Table::read(&path, &Config::default()).unwrap()), whole, "{name}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 5);
}
