//! Forms of real data that have broken other forecasting libraries, from the file to the forecast.

mod common;

use std::path::Path;
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{
    ArrayRef, Date32Array, DictionaryArray, Float32Array, LargeStringArray, RecordBatch, RecordBatchIterator,
    StringArray, StringViewArray,
};
use common::{assert_near, config, csv, fit, forecast, parse, values};
use ferrocast::{Backtest, BacktestOptions, Config, Dataset, ErrorKind, Forecast, Result, Table, Warning};
use jiff::ToSpan;
use jiff::civil::{Date, date};
use serde_json::{Value, json};

fn read(file: &str, config: &Config) -> Result<Table> {
    Table::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(file), config)
}

fn run(file: &str, settings: Value) -> Result<Forecast> {
    let config = config(settings);
    forecast(&read(file, &config)?, &config)
}

/// A column as it is written to CSV.
fn spelled(table: &Table, column: &str) -> Vec<String> {
    let alone = Table::new(vec![table.column(column).unwrap().clone()]).unwrap();
    csv(&alone).lines().skip(1).map(String::from).collect()
}

fn times(forecast: &Forecast) -> Vec<String> {
    spelled(forecast.table(), "ds")
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &[&str]) {
    let error = result.err().expect("it was accepted");
    assert!(words.iter().all(|words| error.message().contains(words)), "{words:?} not all in: {error}");
    assert_eq!(error.kind(), ErrorKind::Data, "{error}");
}

#[track_caller]
fn assert_warns(warnings: &[Warning], words: &str) {
    assert!(warnings.iter().any(|warning| warning.message.contains(words)), "no `{words}` in {warnings:?}");
}

/// The weekly wave that the daily files follow, from Monday on.
fn wave(day: usize) -> f64 {
    100.0 + 10.0 * (std::f64::consts::TAU * day as f64 / 7.0).sin()
}

fn day(number: usize) -> Date {
    date(2024, 1, 1) + (number as i64).days()
}

/// The wave from 1 January 2024 for each key, at a scale and for a number of days.
fn panel(series: &[(&str, f64, usize)]) -> String {
    let rows = series.iter().flat_map(|&(key, scale, days)| {
        (0..days).map(move |number| format!("{key},{},{:.2}\n", day(number), scale * wave(number)))
    });
    format!("unique_id,ds,y\n{}", rows.collect::<String>())
}

#[test]
fn month_ends_stay_month_ends() {
    let forecast = run("month-end.csv", json!({"model": {"horizon": 3}})).unwrap();
    assert_eq!(times(&forecast), ["2024-02-29", "2024-03-31", "2024-04-30"]);
    assert_near(values(&forecast, "forecast"), &[105.0, 108.7, 110.0], 2.0);
    assert_refused(run("month-end.csv", json!({"data": {"frequency": "MS"}})), &["MS", "ME", "line 2"]);
}

#[test]
fn weeks_keep_their_weekday() {
    for frequency in ["auto", "W"] {
        let forecast = run("mondays.csv", json!({"data": {"frequency": frequency}, "model": {"horizon": 2}})).unwrap();
        assert_eq!(times(&forecast), ["2024-05-20", "2024-05-27"]);
    }
}

#[test]
fn a_holiday_is_a_gap_and_a_weekend_is_not() {
    let config = config(json!({"model": {"horizon": 6}}));
    let table = read("trading-days.csv", &config).unwrap();
    let description = Dataset::new(&table, &config).unwrap().describe();
    assert_eq!((&description["frequency"], &description["gaps"]), (&json!("B"), &json!(1)));
    let forecast = forecast(&table, &config).unwrap();
    assert_eq!(times(&forecast), ["2024-07-29", "2024-07-30", "2024-07-31", "2024-08-01", "2024-08-02", "2024-08-05"]);
    values(&forecast, "forecast");
}

#[test]
fn seasons_follow_local_time_through_the_end_of_daylight_saving() {
    let settings = json!({"data": {"timezone": "Europe/Berlin"}, "model": {"horizon": 24}});
    let offsets = run("autumn-offsets.csv", settings.clone()).unwrap();
    assert_eq!(times(&offsets), (0..24).map(|hour| format!("2024-10-29T{hour:02}:00:00+01:00")).collect::<Vec<_>>());
    let high: Vec<usize> = (0..24).filter(|&hour| values(&offsets, "forecast")[hour] > 60.0).collect();
    assert_eq!(high, (8..=17).collect::<Vec<_>>());

    assert_eq!(csv(run("autumn-local.csv", settings).unwrap().table()), csv(offsets.table()));
    assert_refused(run("autumn-local.csv", json!({})), &["2024-10-27T02:00", "data.timezone"]);
}

#[test]
fn a_repeated_day_is_refused_unless_it_may_be_combined() {
    let words = ["2024-01-10", "lines 11 and 12", "data.series", "sum or mean"];
    assert_refused(run("repeated-day.csv", json!({})), &words);
    for (duplicates, tenth) in [("sum", 164.86), ("mean", 82.43)] {
        let history = run("repeated-day.csv", json!({"data": {"duplicates": duplicates}})).unwrap().history().unwrap();
        assert_near(&history.column("actual").unwrap().as_floats().unwrap()[9..11], &[tenth, 104.08], 1e-9);
    }
}

#[test]
fn holes_are_masked_and_counted() {
    for lags in [0, 7] {
        let config = config(json!({"model": {"lags": lags, "horizon": 3}}));
        let table = read("holes.csv", &config).unwrap();
        let (model, warnings) = fit(&table, &config).unwrap();
        assert_warns(&warnings, "7 missing values");
        let forecast = model.predict(&table, None).unwrap();
        assert_eq!(times(&forecast), ["2024-03-01", "2024-03-02", "2024-03-03"]);
        assert_near(values(&forecast, "forecast"), &[60, 61, 62].map(wave), 2.0);
    }
}

#[test]
fn missing_values_at_the_end_do_not_move_the_origin() {
    for lags in [0, 2, 7] {
        let config = config(json!({"model": {"lags": lags}}));
        let table = parse(&(panel(&[("A", 1.0, 56)]) + "A,2024-02-26,\nA,2024-02-27,inf\n"), &config);
        let forecast = forecast(&table, &config).unwrap();
        assert_eq!(times(&forecast), ["2024-02-28"]);
        assert_near(values(&forecast, "forecast"), &[wave(58)], 10.0);
    }
}

#[test]
fn a_german_spreadsheet_is_read_as_saved() {
    let forecast = run("spreadsheet.csv", json!({"model": {"horizon": 2}})).unwrap();
    assert_eq!(spelled(forecast.table(), "Datum"), ["2024-02-15", "2024-02-16"]);
    assert_near(values(&forecast, "forecast"), &[1204.3, 1195.7], 2.0);
}

#[test]
fn days_or_months_is_a_question_that_a_setting_answers() {
    assert_refused(run("day-or-month.csv", json!({})), &["ambiguous", "data.date_format"]);
    for (format, next) in [("%d/%m/%Y", "2024-01-13"), ("%m/%d/%Y", "2025-01-01")] {
        assert_eq!(times(&run("day-or-month.csv", json!({"data": {"date_format": format}})).unwrap()), [next]);
    }
}

#[test]
fn a_promotion_lifts_the_series_that_has_one() {
    let config = config(json!({"data": {"future": ["promo"]}, "model": {"horizon": 3}}));
    let table = read("promo.csv", &config).unwrap();
    let (model, _) = fit(&table, &config).unwrap();
    let short = read("promo-future-short.csv", &config).unwrap();
    let future = parse(&(csv(&short) + "B,2024-02-14,0\n"), &config);
    let expected = [wave(0), wave(1), wave(2), wave(0) + 30.0, wave(1), wave(2)];
    assert_near(values(&model.predict(&table, Some(&future)).unwrap(), "forecast"), &expected, 4.0);

    let days = "at 2024-02-12, 2024-02-13, 2024-02-14";
    assert_refused(model.predict(&table, None), &["`promo`", &format!("`A` {days}"), &format!("`B` {days}")]);
    assert_refused(model.predict(&table, Some(&short)), &["missing for series `B` at 2024-02-14;"]);
}

#[test]
fn years_are_times() {
    let forecast = run("years.csv", json!({"model": {"horizon": 2}})).unwrap();
    assert_eq!(forecast.table().column("year").unwrap().as_integers().unwrap(), [2024, 2025]);
    assert_near(values(&forecast, "forecast"), &[168.0, 170.0], 1.5);
}

#[test]
fn a_mistyped_year_is_named() {
    for frequency in ["auto", "D"] {
        assert_refused(run("typo-year.csv", json!({"data": {"frequency": frequency}})), &["line 14", "9024-01-13"]);
    }
}

#[test]
fn exports_give_what_their_cleaned_copies_give() {
    let config = config(json!({"model": {"horizon": 4}}));
    let result =
        |lines: Vec<String>, end: &str| csv(forecast(&parse(&lines.join(end), &config), &config).unwrap().table());
    let file = |header: &str, unit: jiff::Span, row: &dyn Fn(jiff::civil::DateTime, f64) -> String| {
        let times = date(2015, 1, 1).at(0, 0, 0, 0).series(unit).take(400).enumerate();
        let rows = times.map(|(number, time)| row(time, (wave(number) * 100.0).round() / 100.0));
        [header.to_owned()].into_iter().chain(rows).collect::<Vec<_>>()
    };
    let clean = |unit| file("ds,y", unit, &|time, y| format!("{time},{y}"));

    assert_eq!(result(clean(1.month()), "\r"), result(clean(1.month()), "\n"));

    let mut quoted = file(r#""ds","y""#, 1.day(), &|time, y| format!("\"{}\",{y}", time.date()));
    quoted[1..].sort_by_key(|row| row.chars().rev().collect::<String>());
    assert_eq!(result(quoted, "\r\n"), result(clean(1.day()), "\n"));

    let mut american = file("ds,y", 1.hour(), &|time, y| format!("{},{y}", time.strftime("%-m/%-d/%y %-H:%M")));
    american[1..].sort();
    assert_eq!(result(american, "\n"), result(clean(1.hour()), "\n"));
}

#[test]
fn arrow_keys_of_every_layout_come_back_in_their_own() {
    let config = config(json!({"model": {"horizon": 2, "lags": 3}}));
    // The first and last rows are sliced off, and one value is null.
    let rows = [("cut", 0)].into_iter().chain((0..60).map(|row| (["B", "A"][row % 2], row / 2))).chain([("off", 0)]);
    let rows: Vec<(&str, usize)> = rows.collect();
    let y = |row: usize| (row != 20).then(|| wave(rows[row].1).round() as f32);
    let lines = (1..=60).map(|row| format!("{},{},{}\n", rows[row].0, day(rows[row].1), y(row).unwrap_or(f32::NAN)));
    let expected =
        forecast(&parse(&format!("unique_id,ds,y\n{}", lines.collect::<String>()), &config), &config).unwrap();

    let keys = || rows.iter().map(|row| row.0);
    let layouts: [ArrayRef; 4] = [
        Arc::new(StringArray::from_iter_values(keys())),
        Arc::new(LargeStringArray::from_iter_values(keys())),
        Arc::new(StringViewArray::from_iter_values(keys())),
        Arc::new(keys().collect::<DictionaryArray<Int8Type>>()),
    ];
    for keys in layouts {
        let ds: ArrayRef = Arc::new(Date32Array::from_iter_values(rows.iter().map(|row| 19_723 + row.1 as i32)));
        let y: ArrayRef = Arc::new((0..rows.len()).map(y).collect::<Float32Array>());
        let batch = RecordBatch::try_from_iter([("unique_id", keys.clone()), ("ds", ds.clone()), ("y", y)]).unwrap();
        let chunks = [batch.slice(1, 17), batch.slice(18, 0), batch.slice(18, 43)].map(Ok);
        let table = Table::from_arrow(RecordBatchIterator::new(chunks, batch.schema())).unwrap();
        let forecast = forecast(&table, &config).unwrap();
        assert_eq!(csv(forecast.table()), csv(expected.table()));
        let output = forecast.table().to_arrow().unwrap();
        assert_eq!([output.column(0).data_type(), output.column(1).data_type()], [keys.data_type(), ds.data_type()]);
    }
}

#[test]
fn keys_come_back_as_typed_and_never_as_formulas() {
    let keys = ["-5", "007", "1e3", "+A1", "=SUM(A1)", "@x", "NA"];
    let config = Config::default();
    let forecast = forecast(&parse(&panel(&keys.map(|key| (key, 1.0, 21))), &config), &config).unwrap();
    let written = csv(forecast.table());
    assert!(written.lines().all(|line| !line.trim_start_matches('"').starts_with(['=', '+', '@'])), "{written}");
    for table in [forecast.table(), &parse(&written, &config)] {
        assert_eq!(table.column("unique_id").unwrap().as_text().unwrap().flatten().collect::<Vec<_>>(), keys);
    }
}

#[test]
fn short_and_empty_series_do_not_sink_the_rest() {
    let config = config(json!({"model": {"lags": 14, "horizon": 2}}));
    let text = panel(&[("long", 1.0, 84), ("short", 5.0, 3)]) + "void,2024-01-01,\nvoid,2024-01-02,\n";
    let table = parse(&text, &config);
    let (model, warnings) = fit(&table, &config).unwrap();
    assert_warns(&warnings, "short");
    assert_warns(&warnings, "void");
    let forecast = model.predict(&table, None).unwrap();
    assert_eq!(times(&forecast)[..4], ["2024-03-25", "2024-03-26", "2024-01-04", "2024-01-05"]);
    assert_near(&values(&forecast, "forecast")[..2], &[wave(0), wave(1)], 2.0);
    assert_near(&values(&forecast, "forecast")[2..4], &[500.0, 500.0], 100.0);
    let status = spelled(&forecast.status().unwrap(), "status");
    assert!(status[0] == "ok" && status[1] != "ok" && status[2] != "ok", "{status:?}");
}

#[test]
fn lags_rows_are_enough_to_predict_and_a_new_series_has_its_own_scale() {
    let config = config(json!({"model": {"lags": 14, "horizon": 2}}));
    let text = panel(&[("A", 1.0, 84), ("B", 3.0, 84)]);
    let (model, _) = fit(&parse(&text, &config), &config).unwrap();
    let predict = |text: &str| model.predict(&parse(text, &config), None).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    let recent = predict(&[&lines[..1], &lines[lines.len() - 14..]].concat().join("\n"));
    assert_eq!(values(&recent, "forecast"), &values(&predict(&text), "forecast")[2..]);

    let unseen = predict(&panel(&[("C", 1000.0, 84)]));
    assert_near(values(&unseen, "forecast"), &[1000.0 * wave(0), 1000.0 * wave(1)], 3000.0);
}

#[test]
fn text_in_the_target_is_named() {
    let config = Config::default();
    let table = parse(&(panel(&[("A", 1.0, 20)]) + "A,2024-01-21,closed\n"), &config);
    assert_refused(forecast(&table, &config), &["`y`", "line 22", "closed"]);
}

#[test]
fn our_columns_give_way_to_keys_and_times_of_the_same_name() {
    let config = config(json!({
        "data": {"series": ["origin", "forecast", "actual", "count"], "time": "step"},
        "model": {"horizon": 1},
        "train": {"epochs": 1},
    }));
    let rows: String = (0..30).map(|step| format!("a,b,c,d,{step},{}\n", wave(step))).collect();
    let table = parse(&format!("origin,forecast,actual,count,step,y\n{rows}"), &config);
    let assert_starts = |table: &Table, start: &str| assert!(csv(table).starts_with(start), "{}", csv(table));
    let forecast = forecast(&table, &config).unwrap();
    assert_starts(forecast.table(), "origin,forecast,actual,count,step,forecast_\na,b,c,d,30,");
    assert_starts(&forecast.history().unwrap(), "origin,forecast,actual,count,step,actual_\na,b,c,d,0,100\n");

    let options = BacktestOptions::new(2);
    let mut backtest = Backtest::new(&Dataset::new(&table, &config).unwrap(), &config, options).unwrap();
    assert!(backtest.advance(0, 0).unwrap().is_done());
    let start = "origin,forecast,actual,count,origin_,step,step_,actual_,forecast_\na,b,c,d,27,28,1,";
    assert_starts(&backtest.forecasts().unwrap(), start);
    assert_starts(&backtest.by_series().unwrap(), "origin,forecast,actual,count,count_,mae");
}
