//! Seeded panels and options, against a reading of each field's definition one cell at a time.

use super::*;
use crate::config::{Config, parse_options};
use crate::loader::{Batch, WindowScale};
use crate::random::Random;
use crate::table::{Column, Table, TimeUnit};

/// The first day of a series, and its targets.
type Raw = (i64, Vec<f64>);

const LABELS: [&str; 3] = ["a", "b", "c"];

/// The covariates follow from the day and the series. `p` is missing with the target.
fn dataset(panel: &[Raw]) -> Dataset {
    let each = panel.iter().enumerate();
    let rows: Vec<(usize, i64, f64)> =
        each.flat_map(|(series, (start, y))| (*start..).zip(y).map(move |(day, &y)| (series, day, y))).collect();
    let floats = |name, value: fn(&(usize, i64, f64)) -> f64| Column::floats(name, rows.iter().map(value).collect());
    let columns = vec![
        Column::text("unique_id", rows.iter().map(|row| LABELS[row.0])),
        Column::times("ds", rows.iter().map(|row| row.1).collect(), TimeUnit::Days, None).unwrap(),
        floats("y", |row| row.2),
        floats("p", |row| -row.2),
        floats("f", |row| row.1 as f64),
        floats("s", |row| 10.0 + row.0 as f64),
        floats("w", |row| (row.1 % 2) as f64),
        Column::text("k", rows.iter().map(|row| LABELS[row.1 as usize % 3])),
    ];
    let data = r#"{"data": {"past": "p", "future": ["f", "k"], "static": "s", "weight": "w", "frequency": "D"}}"#;
    Dataset::new(&Table::new(columns).unwrap(), &Config::from_json(data).unwrap()).unwrap()
}

fn windows(panel: &[Raw], options: &Value) -> Result<Windows> {
    Windows::new(&dataset(panel), parse_options(&options.to_string())?)
}

fn field(source: &Windows, batch: &Batch, name: &str, window: usize) -> Vec<f64> {
    let array = &batch.arrays[source.fields.iter().position(|field| field.name == name).expect(name)];
    let all: Vec<f64> = match array.dtype {
        DType::F32 => array.values::<f32>().iter().map(|&value| value.into()).collect(),
        _ => array.values::<i64>().iter().map(|&value| value as f64).collect(),
    };
    let len = all.len() / array.shape[0] as usize;
    all[window * len..][..len].to_vec()
}

#[test]
fn every_cell_is_what_its_definition_says() {
    let (mut random, mut checked) = (Random::new(5, 0), 0);
    for _ in 0..80 {
        let gaps = 6 * random.below(2);
        let mut series = || {
            let (start, len) = (random.below(40) as i64, 3 + random.below(20));
            let mut value =
                |row| if row > 0 && gaps > 0 && random.below(gaps) == 0 { f64::NAN } else { random.normal() };
            (start, (0..len).map(&mut value).collect())
        };
        let panel: [Raw; 3] = [series(), series(), series()];
        let (lags, horizon, stride) = (1 + random.below(8), 1 + random.below(4), 1 + random.below(3));
        let (min_lags, min_horizon) = (random.below(lags + 1), random.below(horizon + 1));
        let (holdout, held) = [(0, false), (4, false), (4, true)][random.below(3)];
        let (scaling, cut) = (["none", "standard", "robust", "mean"][random.below(4)], random.below(2) == 0);
        let options = json!({
            "lags": lags, "horizon": horizon, "stride": stride, "min_lags": min_lags, "min_horizon": min_horizon,
            "holdout": holdout, "split": if held { "holdout" } else { "train" }, "scaling": scaling, "random_lags": cut,
            "lag_features": [1, 5], "time_features": "day_of_week",
        });
        let mut expected = Vec::new();
        for (series, (_, y)) in panel.iter().enumerate() {
            let end = if held { y.len() } else { y.len().saturating_sub(holdout) };
            let fits = |&origin: &usize| {
                let on_stride = origin + min_horizon <= end && (end - min_horizon - origin) % stride == 0;
                end > 0 && on_stride && origin >= min_lags && (!held || origin + holdout >= y.len())
            };
            expected.extend((0..=end).filter(fits).map(|origin| (series, origin as i64, end as i64)));
        }
        let Ok(source) = windows(&panel, &options) else {
            assert!(expected.is_empty(), "{options}");
            continue;
        };
        assert_eq!(source.items(), expected.len(), "{options}");
        let batch = Batch::of(&source, &(0..source.items()).collect::<Vec<_>>()).unwrap();
        let unheld = Windows::holding(&source.dataset, source.options.clone(), 0).unwrap();
        let direct = Batch::of(&unheld, &(0..source.items()).collect::<Vec<_>>()).unwrap();
        assert_eq!(unheld.fingerprint(), source.fingerprint());
        for (at, name) in (0..source.items()).flat_map(|at| source.fields.iter().map(move |field| (at, &field.name))) {
            assert_eq!(field(&unheld, &direct, name, at), field(&source, &batch, name, at), "{name}: {options}");
        }
        for (at, (series, origin, end)) in expected.into_iter().enumerate() {
            let (start, y) = &panel[series];
            let check = |name: &str, wanted: Vec<f64>| {
                let found = field(&source, &batch, name, at);
                let near =
                    |(a, b): (&f64, &f64)| (a - if b.is_nan() { 0.0 } else { *b }).abs() <= 1e-5 * (1.0 + a.abs());
                assert!(
                    found.len() == wanted.len() && found.iter().zip(&wanted).all(near),
                    "{name} of {at}: {options}"
                );
            };
            let real = lags as i64 - field(&source, &batch, "past_is_pad", at).iter().sum::<f64>() as i64;
            let most = origin.min(lags as i64);
            assert!((if cut { min_lags as i64 } else { most }..=most).contains(&real));
            let past = &y[(origin - real) as usize..origin as usize];
            let WindowScale { loc, scale } = WindowScale::of(source.options.scaling, past, &mut Vec::new());
            let raw = |row: i64| if (0..end).contains(&row) { y[row as usize] } else { f64::NAN };
            let (scaled, seen) = (|row| (raw(row) - loc) / scale, |row| f64::from(!raw(row).is_nan()));
            let cells = |rows: std::ops::Range<i64>, end: i64, cell: &dyn Fn(i64) -> Vec<f64>| {
                let padded =
                    |row| if (origin - real..end).contains(&row) { cell(row) } else { vec![0.0; cell(0).len()] };
                rows.flat_map(padded).collect()
            };
            let (before, after) = (origin - lags as i64..origin, origin..origin + horizon as i64);
            for (side, rows) in [("past", &before), ("future", &after)] {
                let check = |name, end, cell: &dyn Fn(i64) -> Vec<f64>| {
                    check(&format!("{side}_{name}"), cells(rows.clone(), end, cell));
                };
                check("target", end, &|row| vec![scaled(row)]);
                check("observed", end, &|row| vec![seen(row)]);
                check("categories", end, &|row| vec![((start + row) % 3 + 1) as f64]);
                check("lag_features", i64::MAX, &|row| vec![scaled(row - 1), scaled(row - 5)]);
                check("time_features", i64::MAX, &|row| vec![((start + row + 3) % 7) as f64 / 6.0 - 0.5]);
            }
            check("past_covariates", cells(before.clone(), end, &|row| vec![-raw(row), (start + row) as f64]));
            check("past_covariates_observed", cells(before, end, &|row| vec![seen(row), 1.0]));
            check("future_covariates", cells(after.clone(), end, &|row| vec![(start + row) as f64]));
            check("future_weight", cells(after, end, &|row| vec![((start + row) % 2) as f64]));
            check("static_covariates", vec![10.0 + series as f64]);
            for (name, value) in [("series", series as i64), ("origin", origin), ("origin_time", start + origin)] {
                check(name, vec![value as f64]);
            }
            if scaling != "none" {
                check("loc", vec![loc]);
                check("scale", vec![scale]);
            }
            checked += 1;
        }
    }
    assert!(checked > 500);
}

#[test]
fn a_high_level_is_removed_before_values_are_narrowed() {
    let source = windows(&[(0, [1.0, -1.0, 3.0].map(|y| 1e9 + y).into())], &json!({"lags": 2, "scaling": "standard"}));
    let source = source.unwrap();
    assert!((field(&source, &Batch::of(&source, &[0]).unwrap(), "future_target", 0)[0] - 3.0).abs() < 1e-5);
}

#[test]
fn weights_come_from_the_origin_and_any_change_shows_in_the_fingerprint() {
    let source = |last: f64, options: Value| windows(&[(0, vec![1.0, 2.0, 3.0, last])], &options).unwrap();
    let first = source(4.0, json!({"lags": 1}));
    assert_eq!([0, 1, 2].map(first.weights().unwrap()), [1.0, 0.0, 1.0]);
    assert_ne!(first.fingerprint(), source(5.0, json!({"lags": 1})).fingerprint());
    assert_ne!(first.fingerprint(), source(4.0, json!({"lags": 1, "scaling": "mean"})).fingerprint());
}

#[test]
fn what_cannot_be_cut_is_explained() {
    let panel = [(0, vec![1.0; 3]), (0, vec![1.0; 9])];
    for (options, words) in [
        (json!({"lags": 9}), "the longest series has 9 steps"),
        (json!({"lags": 2, "min_lags": 3}), "min_lags is 3"),
        (json!({"scaling": "mean"}), "lags is 0"),
        (json!({"holdout": 1, "horizon": 2, "split": "holdout"}), "holdout is 1"),
        (json!({"time_features": "weekday"}), "`day_of_week`"),
    ] {
        let error = windows(&panel, &options).err().unwrap();
        assert!(error.message().contains(words), "{error}");
    }
    assert!(windows(&panel, &json!({"lags": 4})).unwrap().warnings().last().unwrap().message.contains("left out: a;"));
}
