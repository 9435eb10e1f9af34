//! Datasets from small tables, and from seeded panels against a plain map of their rows.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::*;
use crate::config::Config;
use crate::error::{ErrorKind, Result};
use crate::random::Random;
use crate::table::{Table, TimeUnit};
use crate::threads::Threads;

/// 2024-01-01, a Monday.
const NEW_YEAR: i64 = 19_723;

/// A table from rows that are parted by `;` and cells by spaces. `-` is missing. `ds` holds days from [`NEW_YEAR`],
/// or times in ISO 8601.
fn table(text: &str) -> Table {
    let rows: Vec<Vec<&str>> = text.split(';').map(|row| row.split_whitespace().collect()).collect();
    let column = |(at, &name): (usize, &&str)| {
        let cells = || rows[1..].iter().map(|row| Some(row[at]).filter(|&cell| cell != "-"));
        let numbers: Option<Vec<f64>> = cells().map(|cell| cell.map_or(Some(f64::NAN), |c| c.parse().ok())).collect();
        let day = |day: f64| if day.is_nan() { i64::MIN } else { NEW_YEAR + day as i64 };
        let second = |text: &str| TimeZone::UTC.to_timestamp(text.parse().unwrap()).unwrap().as_second();
        match (name, numbers) {
            ("ds", Some(days)) => Column::times(name, days.into_iter().map(day).collect(), TimeUnit::Days, None),
            ("ds", None) => Column::times(name, cells().flatten().map(second).collect(), TimeUnit::Seconds, None),
            ("year", Some(years)) => Ok(Column::integers(name, years.into_iter().map(|year| year as i64).collect())),
            (_, Some(numbers)) => Ok(Column::floats(name, numbers)),
            (_, None) => Ok(Column::text(name, cells())),
        }
    };
    Table::new(rows[0].iter().enumerate().map(column).collect::<Result<_>>().unwrap()).unwrap()
}

fn build(table: &Table, data: Value) -> Result<Dataset> {
    Dataset::new(table, &Config::from_json(&json!({"data": data, "run": {"threads": 3}}).to_string())?)
}

fn dataset(text: &str, data: Value) -> Dataset {
    build(&table(text), data).unwrap()
}

fn conform(trained: &Dataset, history: &Table, future: Option<&str>) -> Result<Dataset> {
    Dataset::conform(history, future.map(table).as_ref(), trained.schema(), trained.config(), Threads::ONE)
}

#[track_caller]
fn assert_says(message: impl ToString, words: &[&str]) {
    let message = message.to_string();
    assert!(words.iter().all(|words| message.contains(words)), "{words:?} not all in: {message}");
}

#[track_caller]
fn assert_refused(text: &str, data: Value, words: &[&str]) {
    assert_says(build(&table(text), data).map(|_| ()).unwrap_err(), words);
}

fn warning<'a>(dataset: &'a Dataset, code: &str) -> Option<&'a Warning> {
    dataset.warnings().iter().find(|warning| warning.code == code)
}

/// Values as they are written for [`table`].
fn spelled(values: &[f64]) -> String {
    values.iter().map(|v| if v.is_nan() { "-".to_owned() } else { v.to_string() }).collect::<Vec<_>>().join(" ")
}

fn shuffle<T>(items: &mut [T], random: &mut Random) {
    (1..items.len()).for_each(|at| items.swap(at, random.below(at + 1)));
}

#[test]
fn any_order_of_a_ragged_panel_gives_the_same_series() {
    // The last is large enough for several threads, and its keys are too sparse for a table of all pairs.
    for (seed, stores, items, days) in [(1, 1, 1, 50), (2, 3, 4, 30), (3, 200, 200, 9), (4, 500, 1000, 900)] {
        let mut random = Random::new(seed, 0);
        let mut expected: BTreeMap<(i64, String), BTreeMap<i64, Vec<f64>>> = BTreeMap::new();
        let mut rows = Vec::new();
        for _ in 0..stores {
            let (store, item) = (random.below(stores) as i64, format!("item {}", random.below(items)));
            let start = NEW_YEAR + random.below(days) as i64;
            for day in start..start + 5 + random.below(days) as i64 {
                for _ in 0..[0, 1, 1, 1, 1, 3][random.below(6)] {
                    let y = random.normal() * 10f64.powi(random.below(9) as i32);
                    expected.entry((store, item.clone())).or_default().entry(day).or_default().push(y);
                    rows.push((store, item.clone(), day, y));
                }
            }
        }
        let mut first = None;
        for order in 0..3 {
            match order {
                0 => rows.sort_by(|a, b| (a.0, &a.1, a.2).cmp(&(b.0, &b.1, b.2))),
                1 => rows.sort_by_key(|row| row.2),
                _ => shuffle(&mut rows, &mut random),
            }
            let mut columns = vec![
                Column::integers("store", rows.iter().map(|row| row.0).collect()),
                Column::text("item", rows.iter().map(|row| row.1.as_str())),
                Column::times("ds", rows.iter().map(|row| row.2 * 86_400).collect(), TimeUnit::Seconds, None).unwrap(),
                Column::floats("y", rows.iter().map(|row| row.3).collect()),
            ];
            shuffle(&mut columns, &mut random);
            let data = json!({"series": ["store", "item"], "duplicates": "sum"});
            let dataset = build(&Table::new(columns).unwrap(), data).unwrap();
            assert_eq!(dataset.series_count(), expected.len());
            for (index, ((store, item), days)) in expected.iter().enumerate() {
                let series = dataset.series(index);
                assert_eq!((series.id(), series.start()), (format!("{store}/{item}"), *days.keys().next().unwrap()));
                assert_eq!(series.start() + series.target().len() as i64 - 1, *days.keys().last().unwrap());
                for (day, value) in (series.start()..).zip(series.target()) {
                    let sum = days.get(&day).map(|terms| terms.iter().sum::<f64>());
                    assert!(sum.map_or(value.is_nan(), |sum| (sum - value).abs() < 1e-6), "{sum:?} and {value}");
                }
            }
            let bits: Vec<u64> = dataset.contents.targets[0].cells.iter().map(|value| value.to_bits()).collect();
            assert!(*first.get_or_insert_with(|| bits.clone()) == bits, "the order of the rows changed a sum");
        }
    }
}

#[test]
fn gaps_blanks_and_infinities_are_masked_and_counted() {
    let dataset = dataset("ds y; 0 1; 1 -; 3 inf; 4 5; 5 6; 6 -", json!({}));
    assert_eq!(spelled(dataset.series(0).target()), "1 - - - 5 6 -");
    assert_says(warning(&dataset, "missing_values").unwrap(), &["4 missing values", "`y`", "1 step without a row"]);
    assert_says(warning(&dataset, "infinite_values").unwrap(), &["1 infinite value", "`y`", "row 3"]);
}

#[test]
fn numbers_that_look_like_dates_get_a_warning_under_any_name() {
    let dates = [(45_292, "`excel`"), (21_273, "`excel`"), (1 << 30, "`%s`"), (202_051, "`%G%V`")];
    for (first, format) in dates.map(|(first, format)| (first, Some(format))).into_iter().chain([(7, None)]) {
        for name in ["ds", "Date", "time"] {
            let csv = format!("{name},y\n{first},1\n{},2\n{},4\n", first + 1, first + 2);
            let dataset =
                build(&Table::from_reader(csv.as_bytes(), "a.csv", &Config::default()).unwrap(), json!({})).unwrap();
            assert_eq!(dataset.warnings().len(), usize::from(format.is_some()), "{csv}");
            if let Some(format) = format {
                assert_says(warning(&dataset, "integer_times").unwrap(), &[name, format]);
            }
        }
    }
}

#[test]
fn a_wide_sheet_is_told_what_it_needs() {
    assert_refused("region Jan-21 Feb-21 Mar-21 Apr-21; north 1 2 3 4", json!({}), &["header", "transpose"]);
    assert_refused("ds a b; 0 1 2; 1 3 4", json!({"target": "a,b"}), &["a list is written [a,b]"]);
}

#[test]
fn keys_that_look_like_one_stay_apart_with_a_warning() {
    for other in ["EAST", "east.", "east\0"] {
        let dataset = dataset(&format!("unique_id ds y; east 0 1; east 1 2; west 0 1; {other} 2 3"), json!({}));
        assert_eq!(dataset.series_count(), 3);
        assert_says(warning(&dataset, "similar_keys").unwrap(), &["`east`", &other.replace('\0', "\u{fffd}")]);
    }
    let unlike = "a b ds y; x1.5 y 0 1; x15 y 0 1; X1.5 z 0 1; x1 5y 0 1; x1 5y 1 2";
    assert_eq!(warning(&dataset(unlike, json!({"series": ["a", "b"]})), "similar_keys"), None);
}

#[test]
fn an_empty_series_does_not_sink_the_rest() {
    let dataset = dataset("unique_id ds y; A 0 1; A 1 2; B 0 -; B 1 -; C 1 4; - 0 1; - 1 2", json!({}));
    assert_says(warning(&dataset, "empty_series").unwrap(), &["`B`"]);
    assert!(warning(&dataset, "missing_keys").is_some());
    let status = dataset.status();
    let statuses: Vec<_> = status.column("status").unwrap().as_text().unwrap().flatten().collect();
    assert_eq!(statuses, ["ok", "ok", "empty", "short"]);
    assert_eq!(status.column("missing").unwrap().as_integers().unwrap(), [0, 0, 2, 0]);
    assert_eq!(dataset.describe()["short"], json!({"count": 1, "series": ["C"]}));
    assert_refused("ds y; 0 -; 1 -", json!({}), &["every value of `y` is missing"]);
}

#[test]
fn roles_have_defaults_and_clear_refusals() {
    let roles = |text: &str, data| dataset(text, data).describe()["roles"].clone();
    let found = roles("note sales ID year; a 1 7 2020; b 2 7 2021", json!({}));
    assert_eq!([&found["time"], &found["target"][0], &found["series"][0]], ["year", "sales", "ID"]);
    assert_eq!(roles("id ds sales; 1 0 5; 2 1 6", json!({}))["series"], json!([]));
    assert_eq!(roles("ds price sales; 0 1 5; 1 1 6", json!({"past": "price"}))["target"][0], "sales");

    let text = "ds a b; 0 1 2; 1 2 3";
    assert_refused(text, json!({}), &["`a`, `b`", "data.target"]);
    assert_refused(text, json!({"target": "aa"}), &["no column `aa`", "data.target"]);
    assert_refused(text, json!({"target": "a", "past": "a"}), &["data.past", "data.target"]);
    assert_refused(text, json!({"target": "a", "categorical": "b"}), &["not a covariate"]);
    assert_refused("a y; 0 1; 1 2", json!({}), &["data.time"]);
    assert_refused("ds y", json!({}), &["too few rows"]);
    assert_refused("ds y; 0 1", json!({}), &["too few rows", "data.frequency"]);
    assert_refused("ds y; 0 1; - 2; 2 3", json!({}), &["`ds`", "row 2", "missing"]);
    assert_refused("ds y; 0 1; 1 2", json!({"timezone": "Berlin"}), &["data.timezone", "`Berlin`"]);
}

#[test]
fn several_targets_are_series_that_share_covariates() {
    let data = json!({"series": "status", "target": ["b", "a"], "past": "x"});
    let dataset = dataset("status ds a b x; 10 0 1 2 3; 10 1 4 5 6; 9 1 7 8 9", data);
    let series: Vec<_> = (0..4).map(|index| dataset.series(index)).collect();
    assert_eq!(series.iter().map(|s| s.id()).collect::<Vec<_>>(), ["9/b", "9/a", "10/b", "10/a"]);
    assert_eq!(series.iter().map(|s| spelled(s.target())).collect::<Vec<_>>(), ["8", "7", "2 5", "1 4"]);
    assert_eq!(series[3].covariate(0), [3.0, 6.0]);
    let keys = dataset.key_columns(&[3, 0]).unwrap();
    assert_eq!(keys[0].as_floats().unwrap(), [10.0, 9.0]);
    assert_eq!((keys[1].name(), keys[1].as_text().unwrap().flatten().collect()), ("target", vec!["a", "b"]));
    assert!(dataset.status().column("status_").is_some());
}

#[test]
fn compound_keys_never_share_an_id() {
    let dataset =
        dataset(r"a b ds y; x/y z 0 1; x y/z 0 1; x\ y/z 1 1; x - 1 1; x \0 1 1", json!({"series": ["a", "b"]}));
    assert_eq!((0..5).map(|index| dataset.series(index).id()).collect::<std::collections::HashSet<_>>().len(), 5);
}

#[test]
fn covariates_follow_their_roles() {
    let text =
        "ID ds y region sky month w; B 0 1 west sun 10 1; B 2 2 - rain 9 0.5; B 3 - west - 9 -; A 0 3 east sun 9 2";
    let data =
        json!({"static": ["region", "ID"], "past": "sky", "future": "month", "categorical": "month", "weight": "w"});
    let dataset = dataset(text, data);
    assert_eq!([0, 1, 2, 3].map(|c| dataset.categories(c).join(" ")), ["east west", "A B", "rain sun", "10 9"]);
    assert_eq!([0, 1, 2, 3].map(|c| spelled(dataset.series(1).covariate(c))), ["1", "1", "1 - 0 -", "0 - 1 1"]);
    assert_eq!(dataset.series(1).weight().unwrap(), [1.0, 0.0, 0.5, 0.0]);
    assert_says(warning(&dataset, "missing_covariates").unwrap(), &["1 missing value ", "`sky`"]);

    let view = dataset.truncated(&[0, 2]);
    assert!(view.series(0).target().is_empty());
    assert_eq!([0, 2, 3].map(|c| view.series(1).covariate(c).len()), [1, 2, 4]);
    assert_eq!((view.series(1).target().len(), view.series(1).weight().unwrap().len()), (2, 2));

    assert_refused(text, json!({"static": "sky"}), &["`sky`", "series `B`", "rows 1 and 2", "data.past"]);
    assert_refused("ds y w; 0 1 1; 1 1 -2", json!({"weight": "w"}), &["`w`", "row 2", "-2"]);
    assert_refused("ds y w; 0 1 1; 1 1 -", json!({"weight": "w"}), &["`w`", "row 2", "missing"]);
    assert_refused("ds y w; 0 1 0; 1 1 0", json!({"weight": "w"}), &["every weight"]);
}

#[test]
fn repeated_times_are_refused_unless_they_may_be_combined() {
    let text = "ID ds y price kind; A 0 1 10 a; A 1 2 10 a; A 1 6 20 b; A 1 - 30 a; A 2 - 10 a; A 2 - 10 a";
    assert_refused(text, json!({}), &["series `A`", "2024-01-02", "rows 2 and 3", "data.series", "sum or mean"]);
    for (duplicates, y) in [("sum", "1 8 -"), ("mean", "1 4 -")] {
        let dataset = dataset(text, json!({"duplicates": duplicates, "past": "price"}));
        assert_eq!([dataset.series(0).target(), dataset.series(0).covariate(0)].map(spelled), [y, "10 20 10"]);
    }
    assert_refused(text, json!({"duplicates": "sum", "past": "kind"}), &["`kind`", "different categories"]);
}

#[test]
fn the_repeated_autumn_hour_follows_the_rows_where_they_are_in_order() {
    let rows = ["01:30 1", "02:00 5", "02:30 3", "02:00 4", "02:30 6", "03:00 2", "03:30 7"];
    let load = |order: &[usize], zone: Value| {
        let rows: String = order.iter().map(|&at| format!("; 2024-10-27T{}", rows[at])).collect();
        build(&table(&format!("ds y{rows}")), json!({"timezone": zone}))
    };
    for order in [[0, 1, 2, 3, 4, 5, 6], [6, 5, 4, 3, 2, 1, 0], [0, 1, 3, 2, 4, 5, 6]] {
        let dataset = load(&order, json!("Europe/Berlin")).unwrap();
        assert_eq!(spelled(dataset.series(0).target()), "1 5 3 4 6 2 7");
        assert_eq!(dataset.describe()["end"], "2024-10-27T03:30:00+01:00");
        assert_eq!(dataset.warnings(), []);
    }
    for order in [[5, 1, 2, 0, 3, 4, 6], [4, 3, 6, 0, 2, 1, 5]] {
        let dataset = load(&order, json!("Europe/Berlin")).unwrap();
        assert_eq!(spelled(dataset.series(0).target()), "1 4 3 5 6 2 7");
        assert!(warning(&dataset, "ambiguous_times").is_some());
    }
    assert_says(load(&[0, 1, 2, 3], Value::Null).unwrap_err(), &["02:00", "rows 2 and 4", "data.timezone"]);
    let spring = "ds y; 2024-03-31T01:00 1; 2024-03-31T02:00 2; 2024-03-31T03:00 3";
    assert_refused(spring, json!({"timezone": "Europe/Berlin"}), &["row 2", "never happened"]);
    let spring = dataset("ds y; 2024-03-31T01:00 1; 2024-03-31T03:00 2", json!({"timezone": "Europe/Berlin"}));
    assert_eq!(spring.describe()["frequency"], "h");
}

#[test]
fn a_mistyped_year_is_named_but_a_long_pause_is_not() {
    let days =
        |days: &mut dyn Iterator<Item = i64>| days.fold("ds y".to_owned(), |text, day| format!("{text}; {day} 1"));
    for (stride, error) in [(1, 366), (1, -365_242), (1, 2_556_697), (7, 7305)] {
        let text = days(&mut (0..20).map(|at| at * stride + if at == 12 { error } else { 0 }));
        assert_refused(&text, json!({}), &["`ds`", "row 13"]);
        assert_refused(&text, json!({"frequency": format!("{stride}D")}), &["`ds`", "row 13"]);
    }
    assert_refused("year y; 2019 1; 2020 1; 20211 1; 2022 1; 2023 1", json!({}), &["row 3", "20211"]);
    assert_eq!(dataset(&days(&mut (0..20).chain(900..920)), json!({})).describe()["gaps"], 880);
    let apart = "ID ds y; A 0 1; A 1 1; A 2 1; A 3 1; A 4 1; A 20 1; B 5000 1";
    assert_eq!(dataset(apart, json!({})).series_count(), 2);
}

#[test]
fn irregular_times_and_clashing_anchors_are_refused() {
    let weekly = "ID ds y; A 0 1; A 7 1; A 14 1; B 1 1; B 8 1; B 15 1; C 5 1; C 12 1";
    assert_refused(weekly, json!({}), &["no regular calendar", "rows 1 and 2 of series `A`"]);
    assert_eq!(dataset(weekly, json!({"frequency": "D"})).series(0).target().len(), 15);

    let jittered = (0..50).map(|minute| minute * 60_000_000_000 + minute * minute % 7).collect();
    let columns =
        vec![Column::times("ds", jittered, TimeUnit::Nanoseconds, None).unwrap(), Column::floats("y", vec![1.0; 50])];
    let error = build(&Table::new(columns).unwrap(), json!({})).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert_says(error, &["the limit is 1005000", "irregular"]);
}

#[test]
fn wild_ticks_give_errors_and_never_panics() {
    let mut random = Random::new(5, 0);
    let units = [TimeUnit::Days, TimeUnit::Seconds, TimeUnit::Microseconds, TimeUnit::Nanoseconds];
    for round in 0..3000 {
        let (count, width) = (1 + random.below(7), random.below(64));
        let edges = [0, 0, i64::MAX, i64::MIN + 1, 1 << 62, -1 << 62];
        let ticks: Vec<i64> = (0..count)
            .map(|_| edges[random.below(6) * (round & 1)] ^ (random.bits() as i64 >> width >> ((round & 2) * 20)))
            .collect();
        let zone = [None, None, Some("America/New_York")][random.below(3)];
        let time =
            Column::times("ds", ticks.clone(), units[random.below(4)], zone).ok().filter(|_| random.below(5) > 0);
        let table =
            Table::new(vec![time.unwrap_or(Column::integers("ds", ticks)), Column::floats("y", vec![1.0; count])]);
        let frequency = ["auto", "auto", "ns", "D", "YS", "1", "9000000000000000000D", "2000000h"][random.below(8)];
        let zone = [None, None, Some("Asia/Tehran")][random.below(3)];
        if let Ok(dataset) = build(&table.unwrap(), json!({"frequency": frequency, "timezone": zone})) {
            assert_eq!(dataset.describe()["rows"], count);
            assert_eq!(dataset.time_column(None, &[dataset.series(0).start()]).map(|column| column.rows()), Ok(1));
        }
    }
}

#[test]
fn newer_history_takes_the_trained_calendar_and_keeps_its_own_type() {
    let trained = dataset(
        "ds y w; 2024-07-01T00:00 1 1; 2024-07-01T01:00 2 1",
        json!({"timezone": "Europe/Berlin", "weight": "w"}),
    );
    let next = |time: Column| {
        let newer = conform(&trained, &Table::new(vec![Column::floats("y", vec![1.0]), time]).unwrap(), None)?;
        let column = newer.time_column(None, &[newer.series(0).start() + 1])?;
        Ok(column.as_times().map(|(ticks, unit, zone)| (ticks[0], unit, zone.unwrap().to_owned())).unwrap())
    };
    let midnight = NEW_YEAR * 86_400;
    let tokyo = Column::times("ds", vec![midnight * 1000], TimeUnit::Milliseconds, Some("Asia/Tokyo")).unwrap();
    assert_eq!(next(tokyo), Ok(((midnight + 3600) * 1000, TimeUnit::Milliseconds, "Asia/Tokyo".into())));
    let date = Column::times("ds", vec![NEW_YEAR], TimeUnit::Days, None).unwrap();
    assert_eq!(next(date), Ok((midnight, TimeUnit::Seconds, "Europe/Berlin".into())));
    let between: Result<_> = next(Column::times("ds", vec![midnight + 60], TimeUnit::Seconds, None).unwrap());
    assert_says(between.unwrap_err(), &["row 1", "2024-01-01T00:01:00+01:00", "frequency h"]);
    assert_says(next(Column::integers("ds", vec![3])).unwrap_err(), &["plain integers"]);
}

#[test]
fn a_future_table_continues_each_series_from_its_own_end() {
    let history = table("ID ds y x kind; A 3 1 1 b; A 4 1 2 b; A 7 1 3 b; B 3 1 4 b; B 4 1 5 b");
    let trained = build(&history, json!({"future": ["x", "kind"]})).unwrap();
    assert!(trained.schema().calendar.is_business_days());
    let with = |future: &str| conform(&trained, &history, Some(future));
    let x = |dataset: &Dataset| [0, 1].map(|index| spelled(dataset.series(index).covariate(0)));

    // Rows of the past, of weekends, of unknown series and of the far future do not matter.
    let given =
        with("kind x ds ID; a 9 9 B; a 6 7 B; c 7 8 A; a 8 9 A; z 0 7 A; a 0 5 B; a 0 8 C; a 0 700000 A").unwrap();
    assert_eq!(x(&given), ["1 2 3 7 8", "4 5 6 - 9"]);
    assert_eq!(given.series(0).covariate(1), [1.0, 1.0, 1.0, 2.0, 0.0]);
    assert_eq!(given.require_future(1), Ok(()));
    let words = ["`x`, `kind`", "series `A` at 2024-01-11;", "series `B` at 2024-01-09;"];
    assert_says(given.require_future(3).unwrap_err(), &words);
    assert_says(trained.require_future(2).unwrap_err(), &["`B` at 2024-01-08, 2024-01-09", "a future table"]);

    let shared = with("ds x kind; 7 6 b; 8 7 b").unwrap();
    assert_eq!(x(&shared), ["1 2 3 7", "4 5 6 7"]);
    assert_says(warning(&shared, "shared_future").unwrap(), &["`ID`"]);
    assert_says(with("ds x; 8 1").unwrap_err(), &["the future table", "no column `kind`"]);
    assert_says(with("ds x kind; 8 1 b; 8 2 b").unwrap_err(), &["the future table", "rows 1 and 2"]);
    assert_says(with("ds x kind; 2024-01-09T12:00 1 b").unwrap_err(), &["the future table", "not on the calendar"]);
    assert_says(
        conform(&build(&history, json!({})).unwrap(), &history, Some("ds x; 8 1")).unwrap_err(),
        &["data.future"],
    );
}

#[test]
fn a_resolved_configuration_gives_the_same_roles_whatever_else_a_table_holds() {
    let trained = dataset("ds sales sky; 0 1 sun; 1 2 rain", json!({"past": "sky"}));
    let config = Config { data: trained.schema().resolve(trained.config()), ..Config::default() };
    let newer = Dataset::new(&table("ID ds y sales sky; a 5 0 1 1; a 6 0 2 2"), &config).unwrap();
    assert_eq!(newer.schema(), trained.schema());
}

#[test]
fn a_panel_of_months_that_share_their_times_is_placed_like_one_series() {
    let ends = [30, 59, 90, 151];
    let rows = (0..200).flat_map(|id| ends.map(|day| format!("; {id} {day} {}", id + day)));
    let panel = dataset(&format!("ID ds y{}", rows.collect::<String>()), json!({}));
    assert_eq!(panel.describe()["frequency"], "ME");
    assert_eq!(panel.schema().calendar.describe(panel.series(199).start()), "2024-01-31");
    assert_eq!(spelled(panel.series(100).target()), "130 159 190 - 251");
}

fn csv(text: &str) -> Table {
    Table::from_reader(text.as_bytes(), "the test", &Config::default()).unwrap()
}

fn first_time(dataset: &Dataset) -> String {
    dataset.schema().calendar.describe(dataset.series(0).start())
}

#[test]
fn short_history_is_read_as_the_training_file_was() {
    let newer = csv("ds,y\n01/04/2024,1\n");
    for (training, expected) in
        [("30/01/2024,1\n31/01/2024,2", "2024-04-01"), ("01/30/2024,1\n01/31/2024,2", "2024-01-04")]
    {
        let trained = build(&csv(&format!("ds,y\n{training}\n")), json!({})).unwrap();
        let saved: Schema = serde_json::from_value(json!(trained.schema())).unwrap();
        let dataset = Dataset::conform(&newer, None, &saved, trained.config(), Threads::ONE).unwrap();
        assert_eq!(first_time(&dataset), expected);
        assert!(warning(&dataset, "date_order").is_some());
    }
    let days = dataset("ds y; 0 1; 1 2", json!({}));
    assert_says(conform(&days, &newer, None).map(|_| ()).unwrap_err(), &["ambiguous", "data.date_format"]);
    let months = conform(&dataset("ds y; 0 1; 31 2; 60 3", json!({})), &newer, None).unwrap();
    assert_eq!((first_time(&months).as_str(), months.warnings().len()), ("2024-04-01", 0));

    let trained = build(&csv("ds;y\n2024-01-01;1.200,5\n2024-01-02;1.300\n"), json!({})).unwrap();
    let value = |text| conform(&trained, &csv(text), None).map(|dataset| dataset.series(0).target()[0]);
    assert_eq!(value("ds;y\n2024-01-03;1.234\n").unwrap(), 1234.0);
    assert_eq!(value("ds,y\n2024-01-03,1.234\n").unwrap(), 1.234);
    assert_eq!(value("ds;y\n2024-01-03;1.25\n").unwrap(), 1.25);
}

#[test]
fn a_short_future_table_is_read_so_that_it_continues_the_history() {
    let history = csv("ds;y;x\n2024-01-30;1,5;1\n2024-01-31;2;2\n");
    let trained = build(&history, json!({"future": "x"})).unwrap();
    for future in ["ds;x\n01/02/2024;1.003\n02/02/2024;1.004\n", "ds;x\n02/01/24;1.003\n02/02/24;1.004\n"] {
        let dataset =
            Dataset::conform(&history, Some(&csv(future)), trained.schema(), trained.config(), Threads::ONE).unwrap();
        assert_eq!(spelled(dataset.series(0).covariate(0)), "1 2 1003 1004");
        assert!(dataset.warnings().is_empty());
    }
}

#[test]
fn fixed_local_hours_keep_to_the_clock() {
    // Sydney's clocks went back on 7 April 2024, and forward on 6 October.
    let rows = |offset: fn(i8, i8) -> &'static str| {
        let times = (5..9).flat_map(|day| [0, 6, 12, 18].map(|hour| (day, hour)));
        let rows = times.map(|(day, hour)| format!("2024-04-{day:02}T{hour:02}:00:00{},1\n", offset(day, hour)));
        csv(&format!("ds,y\n{}", rows.collect::<String>()))
    };
    let (local, offsets) = (rows(|_, _| ""), rows(|day, hour| if (day, hour) <= (7, 0) { "+11:00" } else { "+10:00" }));
    for (table, frequency) in [(&local, "auto"), (&local, "6h"), (&offsets, "auto"), (&offsets, "6h")] {
        let trained = build(table, json!({"timezone": "Australia/Sydney", "frequency": frequency})).unwrap();
        let series = trained.series(0);
        assert_eq!((trained.schema().calendar.to_string().as_str(), series.target().len()), ("6h", 16));
        assert_eq!(conform(&trained, &local, None).unwrap().series(0).start(), series.start());
        // 2024-10-06 at 00:00+10:00 and at 06:00+11:00.
        let spring = series.start() + 4 * 184;
        let times = trained.time_column(None, &[spring, spring + 1]).unwrap();
        assert_eq!(times.as_times().unwrap().0, [1_728_136_800, 1_728_154_800]);
    }
    assert_says(build(&offsets, json!({})).map(|_| ()).unwrap_err(), &["local hours", "data.timezone"]);
    let on_the_wall = build(&local, json!({})).unwrap();
    assert_says(conform(&on_the_wall, &offsets, None).map(|_| ()).unwrap_err(), &["several offsets", "no zone"]);
}

#[test]
fn a_subset_shows_the_same_series_under_new_numbers() {
    let text = "ID ds y z; a 0 1 2; a 1 3 4; b 0 5 6; b 1 7 8; b 2 9 10; c 0 11 12; c 1 13 14";
    let panel = dataset(text, json!({"target": ["y", "z"]}));
    let corpus = Dataset::corpus(&[panel.subset(0..2), panel.subset(2..6)], None).unwrap();
    for whole in [&panel, &corpus] {
        let part = whole.truncated(&[2, 2, 2, 1, 2, 2]).subset(1..6).subset(2..4);
        let shown: Vec<_> = part.all_series().map(|series| (series.id(), spelled(series.target()))).collect();
        assert_eq!(shown, [("b/z".into(), "6".into()), ("c/y".into(), "11 13".into())]);
        assert_eq!(spelled(part.truncated(&[5, 1]).series(1).target()), "11");
        assert_eq!(part.status().rows(), 2);
    }
    let keys = panel.subset(3..5).key_columns(&[1, 0]).unwrap();
    let labels = keys.iter().map(|column| column.labels().unwrap()).collect::<Vec<_>>();
    assert_eq!(
        [labels[0].get(0), labels[1].get(0), labels[0].get(1), labels[1].get(1)],
        ["c", "y", "b", "z"].map(Some)
    );
    assert_eq!(corpus.subset(3..5).parts().iter().map(|part| part.series.clone()).collect::<Vec<_>>(), [0..0, 0..2]);
}

#[test]
fn the_times_of_every_part_have_one_spelling_and_one_type() {
    use std::sync::Arc;

    use arrow_array::{ArrayRef, Int8Array, RecordBatch, RecordBatchIterator, StringArray, TimestampSecondArray};

    let parts = |times: ArrayRef| {
        let keys: ArrayRef = Arc::new(StringArray::from(vec!["a", "a", "b", "b"]));
        let values: ArrayRef = Arc::new(Int8Array::from(vec![1; 4]));
        let batch = RecordBatch::try_from_iter([("unique_id", keys), ("ds", times), ("y", values)]).unwrap();
        let dataset = Dataset::new(
            &Table::from_arrow(RecordBatchIterator::new([Ok(batch.clone())], batch.schema())).unwrap(),
            &Config::default(),
        )
        .unwrap();
        let history = History::new(&dataset, None, dataset.schema(), dataset.config(), Threads::ONE).unwrap();
        let history = history.reaching(1).unwrap();
        [0, 1].map(|series| {
            let part = history.part(series..series + 1).unwrap();
            Table::new(vec![part.time_column(None, &[part.series(0).start() + 2]).unwrap()]).unwrap()
        })
    };
    let spelled = |ticks: Vec<i64>| {
        parts(Arc::new(TimestampSecondArray::from(ticks))).map(|part| part.to_json()[0]["ds"].clone())
    };
    assert_eq!(spelled(vec![0, 86_400, 86_400, 172_800]), ["1970-01-03", "1970-01-04"]);
    assert_eq!(spelled(vec![-7200, -3600, -3600, 0]), ["1970-01-01T00:00:00", "1970-01-01T01:00:00"]);

    for (last, kind) in [(126, "Int8"), (127, "Int64")] {
        let parts = parts(Arc::new(Int8Array::from(vec![last - 2, last - 1, last - 1, last])));
        assert_eq!(parts.map(|part| part.to_arrow().unwrap().column(0).data_type().to_string()), [kind; 2]);
    }
}
