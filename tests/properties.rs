//! What must not change a forecast, and what must change it in a known way, on seeded random panels.

mod common;

use std::sync::Arc;

use arrow_array::{ArrayRef, Date64Array, RecordBatch, RecordBatchIterator};
use common::{assert_near, config, csv, fit, forecast, parse, values};
use ferrocast::{Column, Config, Dataset, Table, TimeUnit};
use serde_json::json;

/// Knuth's linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|at| items.swap(at, self.below(at + 1)));
    }
}

#[derive(Clone, Copy)]
struct Row {
    store: i64,
    item: &'static str,
    day: i64,
    y: f64,
    heat: f64,
    sky: &'static str,
    weight: f64,
}

/// Daily or weekly series of unequal spans, with gaps and missing values.
fn panel(random: &mut Random) -> Vec<Row> {
    let (stride, mut rows) = ([1, 7][random.below(2)], Vec::new());
    for (store, item) in [(2, "tea"), (10, "tea"), (10, "rye")] {
        let (start, level) = (random.below(20) as i64, 20.0 + random.below(200) as f64);
        for step in start..start + 60 + random.below(40) as i64 {
            let y = level + 0.25 * step as f64 + (step % 7) as f64 + random.below(32) as f64 / 8.0;
            let y = if random.below(20) == 0 { f64::NAN } else { y };
            let (heat, sky) = (random.below(300) as f64 / 10.0, ["sun", "rain", "fog"][random.below(3)]);
            let row =
                Row { store, item, day: 19_000 + step * stride, y, heat, sky, weight: 1.0 + random.below(3) as f64 };
            rows.extend((random.below(20) > 0).then_some(row));
        }
    }
    rows
}

fn columns(rows: &[Row], unit: TimeUnit, ticks_per_day: i64) -> Vec<Column> {
    vec![
        Column::integers("store", rows.iter().map(|row| row.store).collect()),
        Column::text("item", rows.iter().map(|row| row.item)),
        Column::times("ds", rows.iter().map(|row| row.day * ticks_per_day).collect(), unit, None).unwrap(),
        Column::floats("y", rows.iter().map(|row| row.y).collect()),
        Column::floats("heat", rows.iter().map(|row| row.heat).collect()),
        Column::text("sky", rows.iter().map(|row| row.sky)),
        Column::floats("weight", rows.iter().map(|row| row.weight).collect()),
    ]
}

fn table(rows: &[Row]) -> Table {
    Table::new(columns(rows, TimeUnit::Days, 1)).unwrap()
}

/// Runs `check` on a few panels, with and without lags.
fn for_each_panel(check: impl Fn(&mut Random, Vec<Row>, &Config)) {
    for seed in 0..4 {
        let (lags, past) = if seed % 2 == 0 { (0, json!([])) } else { (7, json!(["heat", "sky"])) };
        let config = config(json!({
            "data": {"series": ["store", "item"], "past": past, "weight": "weight"},
            "model": {"horizon": 5, "lags": lags, "quantiles": [0.1, 0.9]},
            "train": {"steps": 200, "seed": seed},
        }));
        let mut random = Random(seed);
        let rows = panel(&mut random);
        check(&mut random, rows, &config);
    }
}

/// The whole forecast as text, in which every bit of every number counts.
fn written(table: &Table, config: &Config) -> String {
    let forecast = forecast(table, config).unwrap();
    assert_eq!(values(&forecast, "forecast").len(), 15);
    csv(forecast.table())
}

#[test]
fn the_order_of_rows_and_columns_changes_no_forecast() {
    for_each_panel(|random, mut rows, config| {
        let expected = written(&table(&rows), config);
        rows.sort_by_key(|row| -row.day);
        assert_eq!(written(&table(&rows), config), expected);
        random.shuffle(&mut rows);
        let mut columns = columns(&rows, TimeUnit::Days, 1);
        random.shuffle(&mut columns);
        assert_eq!(written(&Table::new(columns).unwrap(), config), expected);
    });
}

#[test]
fn the_unit_of_time_changes_no_forecast() {
    for_each_panel(|_, rows, config| {
        let expected = written(&table(&rows), config);
        let units = [TimeUnit::Seconds, TimeUnit::Milliseconds, TimeUnit::Microseconds, TimeUnit::Nanoseconds];
        for (power, unit) in (0..).zip(units) {
            let table = Table::new(columns(&rows, unit, 86_400 * 1000i64.pow(power))).unwrap();
            assert_eq!(written(&table, config), expected, "{unit:?}");
        }
        let batch = table(&rows).to_arrow().unwrap();
        let date64: ArrayRef = Arc::new(Date64Array::from_iter_values(rows.iter().map(|row| row.day * 86_400_000)));
        let fields = batch.schema_ref().fields().iter().map(|field| field.name()).zip(batch.columns());
        let fields = fields.map(|(name, array)| (name, if name == "ds" { &date64 } else { array }.clone()));
        let batch = RecordBatch::try_from_iter(fields).unwrap();
        let table = Table::from_arrow(RecordBatchIterator::new([Ok(batch.clone())], batch.schema())).unwrap();
        assert_eq!(written(&table, config), expected, "date64");
    });
}

#[test]
fn chunks_and_file_formats_change_no_forecast() {
    for_each_panel(|random, rows, config| {
        let (table, folder) = (table(&rows), tempfile::tempdir().unwrap());
        let expected = written(&table, config);
        for name in ["data.csv", "data.parquet", "data.arrow"] {
            table.write(&folder.path().join(name)).unwrap();
            assert_eq!(written(&Table::read(&folder.path().join(name), config).unwrap(), config), expected, "{name}");
        }
        assert_eq!(written(&parse(&csv(&table).replace('\n', "\r\n"), config), config), expected, "CRLF");

        let batch = table.to_arrow().unwrap();
        let mut cuts: Vec<usize> = (0..9).map(|_| random.below(rows.len())).chain([0, rows.len()]).collect();
        cuts.sort_unstable();
        let chunks = cuts.windows(2).map(|cut| Ok(batch.slice(cut[0], cut[1] - cut[0])));
        let chunked = Table::from_arrow(RecordBatchIterator::new(chunks, batch.schema())).unwrap();
        assert_eq!(written(&chunked, config), expected, "{cuts:?}");
    });
}

#[test]
fn shifting_and_scaling_the_target_shifts_and_scales_the_forecast() {
    for_each_panel(|_, rows, config| {
        let plain = forecast(&table(&rows), config).unwrap();
        for (scale, shift) in [(1.0, 1e9), (3.0, -5000.0), (1e-12, 0.0), (1e15, 0.0), (1e-200, 0.0), (1e200, 1e201)] {
            let moved: Vec<Row> = rows.iter().map(|&row| Row { y: row.y * scale + shift, ..row }).collect();
            let moved = forecast(&table(&moved), config).unwrap();
            for column in ["forecast", "q0.1", "q0.9"] {
                let undone: Vec<f64> = values(&moved, column).iter().map(|value| (value - shift) / scale).collect();
                assert_near(&undone, values(&plain, column), 0.01);
            }
        }
    });
}

/// The forecasts of a week after 120 days of `y`, with and without lags.
fn continued(y: impl Fn(i64) -> f64) -> Vec<f64> {
    let days = Column::times("ds", (0..120).collect(), TimeUnit::Days, None).unwrap();
    let table = Table::new(vec![days, Column::floats("y", (0..120).map(y).collect())]).unwrap();
    let with_lags = |lags| {
        let config = config(json!({"model": {"horizon": 7, "lags": lags, "quantiles": [0.1, 0.9]}}));
        let forecast = fit(&table, &config).unwrap().0.predict(&table, None).unwrap();
        assert!(values(&forecast, "q0.1").iter().zip(values(&forecast, "q0.9")).all(|(low, high)| low <= high));
        values(&forecast, "forecast").to_vec()
    };
    [0, 14].into_iter().flat_map(with_lags).collect()
}

#[test]
fn a_constant_is_continued_at_any_scale() {
    for level in [0.0, 42.0, -0.1, 1e-30, 1e300] {
        assert_near(&continued(|_| level), &[level; 14], level.abs() * 1e-3);
    }
}

#[test]
fn a_spike_does_not_swamp_the_forecast() {
    let weekly = |day: i64| 10.0 + (day % 7) as f64;
    let expected: Vec<f64> = (120..127).chain(120..127).map(weekly).collect();
    assert_near(&continued(|day| if day == 40 { 1e6 } else { weekly(day) }), &expected, 3.0);
    assert_near(&continued(|day| if day % 37 == 11 { 500.0 } else { 0.0 }), &[0.0; 14], 25.0);
}

#[test]
fn the_size_of_a_dataset_depends_on_its_rows_alone() {
    let rows = panel(&mut Random(9));
    let bytes = |lags: usize, horizon: usize, threads: usize| {
        let settings = json!({
            "data": {"series": ["store", "item"], "past": "heat"},
            "model": {"lags": lags, "horizon": horizon},
            "run": {"threads": threads},
        });
        Dataset::new(&table(&rows), &config(settings)).unwrap().describe()["bytes"].as_u64().unwrap() as usize
    };
    assert_eq!(bytes(1, 1, 1), bytes(100_000, 100_000, 4));
    assert!((16 * rows.len()..20 * rows.len()).contains(&bytes(1, 1, 1)));
}
