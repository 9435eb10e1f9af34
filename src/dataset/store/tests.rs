//! Datasets on disk against `Dataset::new` on the same rows in one table, and against damage.

use std::fs;
use std::path::Path;

use jiff::civil::date;
use jiff::{ToSpan, tz::TimeZone};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use super::Preparer;
use crate::config::Config;
use crate::dataset::Dataset;
use crate::error::{ErrorKind, Result};
use crate::random::Random;
use crate::table::{Column, Table, TimeUnit};
use crate::threads::Threads;
use crate::{CancelToken, Trainer};

fn config(data: &Value) -> Config {
    Config::from_json(&json!({"data": data, "run": {"threads": 2}}).to_string()).unwrap()
}

fn read(text: &str, data: &Value) -> Result<Table> {
    Table::from_reader(text.as_bytes(), "all", &config(data))
}

fn in_memory(text: &str, data: &Value) -> Result<Dataset> {
    Dataset::new(&read(text, data)?, &config(data))
}

/// The files are called `a`, `b` and so on. So small a `batch` makes many chunks and buckets of a few rows.
fn add(mut preparer: Preparer, files: &[impl AsRef<str>], batch: usize) -> Result<Dataset> {
    preparer.spool.scratch.batch = batch;
    for (file, name) in files.iter().zip('a'..) {
        preparer.add_reader(file.as_ref().as_bytes(), &name.to_string())?;
    }
    preparer.finish()
}

fn prepare(files: &[&str], data: Value) -> Result<(Dataset, TempDir)> {
    let folder = tempdir().unwrap();
    Ok((add(Preparer::new(folder.path(), &config(&data))?, files, 64)?, folder))
}

fn append(folder: &TempDir, file: &str) -> Result<Dataset> {
    add(Preparer::append(folder.path(), &Config::default())?, &[file], 64)
}

/// A message without its line numbers and the names of its files.
fn placeless(message: &str) -> String {
    let (mut kept, mut is_place) = (Vec::new(), false);
    for word in message.split(' ') {
        let bare = word.trim_end_matches([':', ';', ',', ')']);
        is_place = ["line", "lines"].contains(&bare.trim_start_matches('('))
            || (is_place && (["of", "and"].contains(&bare) || bare.len() == 1 || bare.parse::<u32>().is_ok()));
        kept.extend((!is_place && word != "of").then_some(word));
    }
    kept.join(" ")
}

/// All that can be learnt of a dataset, with numbers to so many digits.
fn facts(dataset: &Dataset, digits: usize) -> Value {
    dataset.verify().unwrap();
    let spelled = |values: &[f64]| values.iter().map(|value| format!("{value:.digits$e} ")).collect::<String>();
    let series = dataset.all_series().map(|series| {
        let covariates = (0..dataset.schema().covariates.len()).map(|c| match dataset.categories(c) {
            [] => json!(spelled(series.covariate(c))),
            labels => series
                .covariate(c)
                .iter()
                .map(|code| json!((!code.is_nan()).then(|| &labels[*code as usize])))
                .collect(),
        });
        json!([
            series.id(),
            series.start(),
            spelled(series.target()),
            series.weight().map(spelled),
            covariates.collect::<Value>()
        ])
    });
    let mut description = dataset.describe();
    description["bytes"].take();
    description["warnings"] = dataset.warnings().iter().map(|warning| placeless(&warning.message)).collect();
    let mut columns = dataset.key_columns(&[0]).unwrap();
    columns.push(dataset.time_column(None, &[dataset.series(0).start()]).unwrap());
    let types = format!("{:?}", Table::new(columns).unwrap().to_arrow().unwrap());
    json!([description, dataset.schema().calendar, types, dataset.status().to_json(), series.collect::<Value>()])
}

#[track_caller]
fn assert_same(ours: &Dataset, whole: &str, data: &Value) {
    assert_eq!(facts(ours, 17), facts(&in_memory(whole, data).unwrap(), 17));
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = outcome.err().expect("it should have failed");
    assert!(error.kind() == kind && words.iter().all(|word| error.message().contains(word)), "{error:?}");
}

/// A random panel, as lines of CSV.
struct Panel {
    data: Value,
    header: String,
    /// With the step of each.
    lines: Vec<(i64, String)>,
}

impl Panel {
    fn new(random: &mut Random, has_faults: bool) -> Self {
        let (clock, duplicates) = (random.below(8), ["error", "sum", "mean"][random.below(3)]);
        let (separator, mark) = [(",", "."), (";", ",")][random.below(2)];
        let time = |step: i64| {
            let day = date(2023, 12, 20) + step.days();
            let hour = "2024-10-26T12:00Z".parse::<jiff::Timestamp>().unwrap() + step.hours();
            let hour = hour.to_zoned_datetime(TimeZone::get("Europe/Berlin").unwrap());
            match clock {
                0 => day.to_string(),
                1 => day.strftime("%d/%m/%Y").to_string(),
                2 => day.strftime("%m/%d/%Y").to_string(),
                3 => (date(2020, 1, 1) + step.months()).last_of_month().strftime("%Y%m%d").to_string(),
                4 => (5 * step).to_string(),
                5 => hour.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
                6 => (date(2024, 1, 1).at(0, 0, 0, 0) + (250 * step).milliseconds()).to_string(),
                _ => hour.strftime("%Y-%m-%d %H:%M").to_string(),
            }
        };
        let mut lines = Vec::new();
        for series in 0..1 + random.below(6) {
            let (store, item) = (["10", "9", "north", "", "007", "9"][series], series / 5);
            let first = if series == 0 { 0 } else { random.below(50) as i64 };
            for step in first..first + if series == 0 { 60 } else { 1 + random.below(30) as i64 } {
                let rows = if series == 0 { 1 } else { [0, 1, 1, 1, 1, 1, 1, 3][random.below(8)] };
                for _ in 0..rows.min(if duplicates == "error" { 1 } else { 3 }) {
                    let mut number = || match random.below(12) {
                        0 => String::new(),
                        1 => "NA".to_owned(),
                        2..6 => random.below(100).to_string(),
                        6 => format!("1{mark}125"),
                        _ => (random.below(400) as f64 / 4.0).to_string().replace('.', mark),
                    };
                    let (y, z, price) = (number(), number(), number());
                    let sky = ["sun", "rain", "", "fog", "cloud"][(step as usize / 12 + series) % 5];
                    let region = ["", ["west", "east"][series % 2]][random.below(2)];
                    let (item, weight) = (item.to_string(), (1 + random.below(3)).to_string());
                    lines.push((
                        step,
                        [store, &item, &time(step), &y, &z, &price, sky, region, &weight].join(separator),
                    ));
                }
            }
        }
        if has_faults {
            let at = random.below(lines.len());
            let (step, line) = lines[at].clone();
            let mut cells: Vec<String> = line.split(separator).map(String::from).collect();
            let (column, fault) = [
                (3, "oops".to_owned()),
                (5, "oops".to_owned()),
                (3, "inf".to_owned()),
                (2, time(40_000)),
                (2, String::new()),
                (2, "soon".to_owned()),
                (6, "hail".to_owned()),
                (7, "south".to_owned()),
                (8, "-1".to_owned()),
            ][random.below(9)]
            .clone();
            cells[column] = fault;
            // Of two faults in one row, either may be met first. So an unreadable row is no repeated one.
            if cells.iter().any(|cell| cell == "oops") {
                lines.remove(at);
            }
            lines.push((step, cells.join(separator)));
        }
        let data = json!({
            "series": ["store", "item"],
            "target": &["y", "z"][..1 + random.below(2)],
            "past": ["sky"],
            "future": ["price"],
            "static": ["region"],
            "weight": (random.below(2) == 0).then_some("w"),
            "duplicates": duplicates,
            "timezone": (clock == 7).then_some("Europe/Berlin"),
        });
        Self { data, header: ["store", "item", "ds", "y", "z", "price", "sky", "region", "w"].join(separator), lines }
    }

    fn shuffle(&mut self, random: &mut Random) {
        (1..self.lines.len()).for_each(|at| self.lines.swap(at, random.below(at + 1)));
    }

    fn text(&self, lines: &[(i64, String)]) -> String {
        lines.iter().fold(format!("{}\n", self.header), |text, (_, line)| text + line + "\n")
    }
}

#[test]
fn files_in_any_order_give_the_dataset_or_the_error_of_their_one_table() {
    let (folder, mut errors) = (tempdir().unwrap(), 0);
    for seed in 0..150 {
        let random = &mut Random::new(seed, 0);
        let mut panel = Panel::new(random, seed % 3 == 0);
        match random.below(3) {
            0 => panel.lines.sort_by_key(|(step, _)| *step),
            1 => panel.shuffle(random),
            _ => {}
        }
        let size = panel.lines.len().div_ceil(1 + random.below(20));
        let files: Vec<String> = panel.lines.chunks(size).map(|lines| panel.text(lines)).collect();
        let preparer = Preparer::new(folder.path(), &config(&panel.data)).unwrap();
        let ours = add(preparer, &files, 8 << random.below(8)).and_then(|_| Dataset::open(folder.path()));
        let outcomes = [ours, in_memory(&panel.text(&panel.lines), &panel.data)];
        let [ours, whole] = outcomes.map(|outcome| match outcome {
            Ok(dataset) => Ok((facts(&dataset, 17), dataset.schema().clone())),
            Err(error) => Err((error.kind(), placeless(error.message()))),
        });
        assert_eq!(ours, whole, "seed {seed}");
        errors += usize::from(whole.is_err());
    }
    assert!((25..60).contains(&errors), "{errors} errors");
}

#[test]
fn appends_give_the_dataset_of_all_their_rows_and_leave_earlier_readers_theirs() {
    let mut generations = Vec::new();
    for seed in 0..24 {
        let (random, folder) = (&mut Random::new(seed, 1), tempdir().unwrap());
        let mut panel = Panel::new(random, false);
        // Only rows that come together can tell which of a repeated hour each is.
        if !panel.data["timezone"].is_null() {
            continue;
        }
        // The first rows show the calendar and the spelling. The others come by time, some of them late.
        let is_first = |(step, line): &(i64, String)| (8..32).contains(step) && line.starts_with("10");
        let mut turn =
            |line: &(i64, String)| if is_first(line) { -1 } else { line.0 + [0, 0, 0, 0, 0, 25][random.below(6)] };
        panel.lines.sort_by_cached_key(|line| turn(line));
        let mut end = panel.lines.iter().filter(|line| is_first(line)).count();
        let preparer = Preparer::new(folder.path(), &config(&panel.data)).unwrap();
        let first = add(preparer, &[panel.text(&panel.lines[..end])], 32).unwrap();
        let before = facts(&first, 17);
        while end < panel.lines.len() {
            let more = &panel.lines[end..panel.lines.len().min(end + 1 + random.below(30))];
            append(&folder, &panel.text(more)).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            end += more.len();
        }
        let ours = Dataset::open(folder.path()).unwrap();
        let whole = in_memory(&panel.text(&panel.lines), &panel.data).unwrap();
        assert_eq!(facts(&ours, 9), facts(&whole, 9), "seed {seed}");
        assert_eq!(facts(&first, 17), before, "seed {seed}");
        generations.push(ours.contents.stored.as_ref().unwrap().generation);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
    assert!(generations.iter().any(|&generation| generation > 1));
}

fn days(key: &str, days: std::ops::Range<i64>) -> String {
    days.map(|day| format!("{key},{},{day}.5\n", date(2024, 1, 1) + day.days())).collect()
}

const HEADER: &str = "unique_id,ds,y\n";

#[test]
fn a_step_at_a_time_costs_a_bounded_number_of_copies() {
    let (_, folder) = prepare(&[&format!("{HEADER}{}{}", days("a", 0..400), days("b", 0..4000))], json!({})).unwrap();
    let (mut moves, mut place) = (0, None);
    for day in 400..520 {
        let dataset = append(&folder, &format!("{HEADER}{}", days("a", day..day + 1))).unwrap();
        let (spans, stored) = (&dataset.contents.spans, dataset.contents.stored.as_ref().unwrap());
        moves += usize::from(place.replace(spans[0].offset).is_some_and(|before| before != spans[0].offset));
        assert_eq!((stored.generation, spans[1].offset), (1, 458));
    }
    assert_eq!(moves, 1);
    let whole = format!("{HEADER}{}{}", days("a", 0..520), days("b", 0..4000));
    assert_same(&Dataset::open(folder.path()).unwrap(), &whole, &json!({}));
}

#[test]
fn an_append_that_does_not_fit_is_refused_and_changes_nothing() {
    let first = "unique_id,ds,y,kind\na,2024-01-01,1,x\na,2024-01-08,,x\na,2024-01-15,3,x\na,2024-01-22,4,x\n";
    let (dataset, folder) = prepare(&[first], json!({"static": ["kind"]})).unwrap();
    let contents =
        || ["manifest", "values.1"].map(|name| fs::read(folder.path().join(format!("ferrocast.{name}"))).unwrap());
    let before = contents();
    for (rows, words) in [
        ("b,2024-01-01,1,x\na,2024-01-08,2,x", "series `a`, line 3 of a: the dataset already has a row at 2024-01-08"),
        ("a,2024-01-30,2,x", "line 2 of a: 2024-01-30 is not on the calendar"),
        ("a,2204-01-02,2,x", "2204-01-02 lies far from the other times, which run from 2024-01-01 to 2024-01-22"),
        ("a,2024-01-29,2,z", "`kind` of series `a` is in data.static"),
        ("a,5,2,x", "holds plain integers, but the dataset's times are dates"),
    ] {
        assert_fails(append(&folder, &format!("unique_id,ds,y,kind\n{rows}\n")), ErrorKind::Data, &[words]);
        assert!(contents() == before);
    }
    assert_fails(append(&folder, "unique_id,ds,y\na,2024-01-29,2\n"), ErrorKind::Data, &["no column `kind`"]);
    assert_fails(
        Preparer::append(folder.path(), &config(&json!({"past": ["kind"]}))),
        ErrorKind::Config,
        &["data.past"],
    );
    assert_fails(
        Preparer::append(&folder.path().join("none"), &Config::default()),
        ErrorKind::NotFound,
        &["no dataset"],
    );
    assert_eq!(facts(&append(&folder, "unique_id,ds,y,kind\n").unwrap(), 17), facts(&dataset, 17));
}

#[test]
fn what_one_file_leaves_open_another_settles() {
    let files = ["ds;y;x\n01/02/2024;1,250;\n", "x;DS;y\n7;31/01/2024;2,5\n", "ds;y;x\n", "ds;y;x\n02/02/2024;3;NA\n"];
    let data = json!({"past": ["x"]});
    let (dataset, folder) = prepare(&files, data.clone()).unwrap();
    let whole = "ds,y,x\n2024-01-31,2.5,7\n2024-02-01,1.25,\n2024-02-02,3,\n";
    assert_same(&dataset, whole, &data);
    let dataset = append(&folder, "ds;y;x\n03/02/2024;4,125;1\n").unwrap();
    assert_same(&dataset, &format!("{whole}2024-02-03,4.125,1\n"), &data);

    // Files with different separators come from different programs.
    let files = ["ds;y\n13.01.2024;1.000,5\n", "ds,y\n01/14/2024,\"1,000.5\"\n"];
    assert_same(&prepare(&files, json!({})).unwrap().0, "ds,y\n2024-01-13,1000.5\n2024-01-14,1000.5\n", &json!({}));
}

#[test]
fn roles_are_chosen_from_all_the_files() {
    let files = ["id,day,sales,note\n1,2024-01-01,,a\n", "id,day,sales,note\n2,2024-01-02,5,b\n3,2024-01-03,6,c\n"];
    let whole = "id,day,sales,note\n1,2024-01-01,,a\n2,2024-01-02,5,b\n3,2024-01-03,6,c\n";
    assert_same(&prepare(&files, json!({})).unwrap().0, whole, &json!({}));
    let keyed = [files[0], files[1], "id,day,sales,note\n1,2024-01-02,7,d\n"];
    assert_same(&prepare(&keyed, json!({})).unwrap().0, &format!("{whole}1,2024-01-02,7,d\n"), &json!({}));
}

#[test]
fn errors_name_the_file_and_the_line() {
    let (first, data) = (format!("Sales\n{HEADER}{}", days("a", 0..5)), || json!({}));
    let with = |rows: &str| prepare(&[&first, &format!("{HEADER}\n{rows}\n")], data());
    assert_fails(with("a,2024-01-03,1"), ErrorKind::Data, &["repeated, on line 5 of a and line 3 of b;"]);
    assert_fails(with("b,2024-01-03,1\nb,2024-01-03,1"), ErrorKind::Data, &["repeated, on lines 3 and 4 of b;"]);
    assert_fails(with("b,2024-01-03,1\nb,2024-01-04,x1"), ErrorKind::Data, &["`y`, line 4 of b: `x1` is not a number"]);
    assert_fails(with("b,2024-01-03,1\nb,2024-02-30,1"), ErrorKind::Data, &["`ds`, line 4 of b: `2024-02-30`"]);
    assert_fails(with("b,2024-01-03,1,2"), ErrorKind::Data, &["b: line 3: there are 4 fields"]);
    assert_fails(prepare(&[&first, "unique_id,ds\nb,2024-01-03\n"], data()), ErrorKind::Data, &["b has no column `y`"]);
    assert_fails(prepare(&[HEADER], data()), ErrorKind::Data, &["too few rows"]);
}

#[test]
fn a_long_file_is_read_in_chunks_and_its_last_lines_still_count() {
    let time = |minute: i64| (date(2024, 1, 1).at(0, 0, 0, 0) + minute.minutes()).strftime("%m/%d/%Y %H:%M");
    // Only the 13th day tells the day from the month, and only the last value the decimal mark.
    let lines = (0..18_000).map(|minute| format!("{};1.{:03};{:60}\n", time(minute), minute % 1000, minute));
    let text = format!("ds;y;note\n{}{};0,5;\n", lines.collect::<String>(), time(18_000));
    let (folder, data) = (tempdir().unwrap(), json!({}));
    let prepare = |text: &str| add(Preparer::new(folder.path(), &config(&data)).unwrap(), &[text], 4096);
    let dataset = prepare(&text).unwrap();
    assert_eq!(dataset.series(0).target()[1], 1001.0);
    assert_same(&dataset, &text, &data);
    assert_fails(prepare(&format!("{text}{};5 kg;\n", time(18_001))), ErrorKind::Data, &["line 18003 of a: `5 kg`"]);
}

#[test]
fn sparse_times_are_merged_from_sorted_runs() {
    let mut panel = String::from("unique_id,ds,y\n");
    for at in (0..300).rev() {
        panel += &format!("{},{},1\n", at % 3, at / 3 + at % 3 * 1_000_000 + at % 3 / 2 * 7);
    }
    assert_same(&prepare(&[&panel], json!({})).unwrap().0, &panel, &json!({}));
}

#[test]
fn typed_tables_keep_their_types_unless_they_differ() {
    let table = |keys: Column, ticks: Vec<i64>, unit, zone| {
        let values = Column::integers("y", ticks.iter().map(|tick| tick % 7).collect());
        Table::new(vec![keys, Column::times("ds", ticks, unit, Some(zone)).unwrap(), values]).unwrap()
    };
    let (folder, config) = (tempdir().unwrap(), Config::default());
    let prepare = |tables: &[Table]| {
        let mut preparer = Preparer::new(&folder.path().join("out"), &config)?;
        tables.iter().try_for_each(|table| preparer.add_table(table))?;
        preparer.finish().and_then(|_| Dataset::open(&folder.path().join("out")))
    };
    let keys = Column::integers("unique_id", vec![10, 9, i64::MIN, 10, 9, 10]);
    let hours = table(keys, vec![0, 0, 0, 3600, 3600, 7200], TimeUnit::Seconds, "Asia/Tokyo");
    for name in ["hours.parquet", "hours.arrow", "hours.csv.gz"] {
        let path = folder.path().join(name);
        hours.write(&path).unwrap();
        let mut preparer = Preparer::new(&folder.path().join("out"), &config).unwrap();
        preparer.spool.scratch.batch = 4;
        preparer.add_path(&path).unwrap();
        preparer.finish().unwrap();
        let whole = Dataset::new(&Table::read(&path, &config).unwrap(), &config).unwrap();
        assert_eq!(facts(&Dataset::open(&folder.path().join("out")).unwrap(), 17), facts(&whole, 17), "{name}");
    }

    let later = |zone| table(Column::text("unique_id", ["9", "x"]), vec![7_200_000, 0], TimeUnit::Milliseconds, zone);
    let mixed = prepare(&[hours.clone(), later("Asia/Tokyo")]).unwrap();
    let keys = mixed.key_columns(&[0, 1, 2, 3]).unwrap();
    assert_eq!(keys[0].as_text().unwrap().collect::<Vec<_>>(), [Some("9"), Some("10"), None, Some("x")]);
    assert_eq!(mixed.series(0).target(), [0.0, 2.0, 3.0]);
    assert_eq!(
        mixed.time_column(None, &[1]).unwrap().as_times().unwrap(),
        (&[3_600_000][..], TimeUnit::Milliseconds, Some("Asia/Tokyo"))
    );
    let zones = prepare(&[hours.clone(), later("Europe/Oslo")]).unwrap();
    assert_eq!((&zones.describe()["timezone"], &*zones.warnings()[0].code), (&json!("UTC"), "mixed_offsets"));
    let naive = read("unique_id,ds,y\n9,1970-01-01 05:00,1\n", &json!({})).unwrap();
    assert_fails(prepare(&[hours, naive]), ErrorKind::Data, &["`ds` is of different kinds"]);
}

#[test]
fn folders_give_their_files_and_their_partitions() {
    let (folder, data) = (tempdir().unwrap(), json!({"series": "store"}));
    for (path, text) in [
        ("run=3/store=a%2Fb/day=2024-01-01/part-0.csv", "sales,note\n1,x\n"),
        ("run=3/store=a%2Fb/day=2024-01-02/part-0.csv", "sales,note\n2,y\n"),
        ("run=3/store=__HIVE_DEFAULT_PARTITION__/day=2024-01-02/part-0.csv", "sales,note\n3,z\n"),
        ("run=3/_SUCCESS", ""),
        ("run=3/.part-0.csv.crc", "?"),
    ] {
        fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        fs::write(folder.path().join(path), text).unwrap();
    }
    // The second time, the dataset's own files are among those of the folder.
    for _ in 0..2 {
        let mut preparer = Preparer::new(folder.path(), &config(&data)).unwrap();
        preparer.add_path(folder.path()).unwrap();
        let whole = "store,day,sales\na/b,2024-01-01,1\na/b,2024-01-02,2\n,2024-01-02,3\n";
        assert_same(&preparer.finish().unwrap(), whole, &data);
    }
}

#[test]
fn an_append_on_another_clock_is_warned_of() {
    let hours = |offset: &str| (0..3).map(|hour| format!("2024-03-30T0{hour}:00{offset},1\n")).collect::<String>();
    let days = (27..30).map(|day| format!("2024-03-{day}T23:00Z,1\n")).collect::<String>();
    for (first, zone, later, codes) in [
        (hours(""), None, "2024-03-30T03:00", &[][..]),
        (hours(""), None, "2024-03-30T03:00+01:00", &["unknown_zone"]),
        (hours(""), Some("Europe/Berlin"), "2024-03-30T03:00", &[]),
        (hours(""), Some("Europe/Berlin"), "2024-03-30T02:00Z", &[]),
        (hours("+01:00"), None, "2024-03-30T03:00+01:00", &[]),
        (hours("+01:00"), None, "2024-03-30T03:00", &["unknown_zone"]),
        (hours("+01:00"), None, "2024-03-30T04:00+02:00", &["mixed_offsets"]),
        (days.clone(), None, "2024-03-30T23:00Z", &[]),
        (days, None, "2024-03-30T22:00Z", &["unknown_zone"]),
    ] {
        let (_, folder) = prepare(&[&format!("ds,y\n{first}")], json!({"timezone": zone})).unwrap();
        let dataset = append(&folder, &format!("ds,y\n{later},2\n")).unwrap();
        assert_eq!(dataset.series(0).target(), [1.0, 1.0, 1.0, 2.0], "{later}");
        assert_eq!(dataset.warnings().iter().map(|warning| &*warning.code).collect::<Vec<_>>(), codes, "{later}");
    }
}

#[test]
fn offsets_continue_a_named_zone_without_a_warning() {
    // Berlin's clocks go forward at 01:00 UTC on 31 March 2024.
    let hours = (0..3).map(|hour| 1_711_832_400 + 3600 * hour).collect();
    let times = Column::times("ds", hours, TimeUnit::Seconds, Some("Europe/Berlin")).unwrap();
    let first = Table::new(vec![times, Column::floats("y", vec![1.0; 3])]).unwrap();
    for later in ["2024-03-31T01:00+01:00,2\n", "2024-03-31T01:00+01:00,2\n2024-03-31T03:00+02:00,2\n"] {
        let (folder, later) = (tempdir().unwrap(), format!("ds,y\n{later}"));
        let mut preparer = Preparer::new(folder.path(), &Config::default()).unwrap();
        preparer.add_table(&first).unwrap();
        let old = preparer.finish().unwrap();
        let history = read(&later, &json!({})).unwrap();
        let conformed = Dataset::conform(&history, None, old.schema(), old.config(), Threads::ONE).unwrap();
        assert_eq!((append(&folder, &later).unwrap().warnings(), conformed.warnings()), (&[][..], &[][..]), "{later}");
    }
}

#[test]
fn a_counter_that_grows_into_the_range_of_serial_dates_stays_a_counter() {
    let (_, folder) = prepare(&["ds,y\n9998,1\n9999,2\n10000,3\n"], json!({})).unwrap();
    assert_eq!(append(&folder, "ds,y\n10001,4\n").unwrap().warnings(), []);
}

#[test]
fn integers_that_look_like_months_continue_plain_integers() {
    let rows = |steps: std::ops::Range<i64>| steps.map(|step| format!("{step},{},1\n", step % 7)).collect::<String>();
    let (data, later) = (json!({"future": "x"}), format!("ds,y,x\n{}", rows(200_101..200_104)));
    let first = format!("ds,y,x\n{}", rows(200_090..200_101));
    let (dataset, folder) = prepare(&[&first], data.clone()).unwrap();
    assert_same(&append(&folder, &later).unwrap(), &format!("{first}{}", rows(200_101..200_104)), &data);

    // So they do for a model, as its history and as its future table.
    let [first, later] = [first, later].map(|text| read(&text, &data).unwrap());
    let conform = |history: &Table, future: Option<&Table>| {
        Dataset::conform(history, future, dataset.schema(), dataset.config(), Threads::ONE).unwrap()
    };
    assert_eq!(conform(&later, None).series(0).start(), 200_101);
    conform(&first, Some(&later)).require_future(3).unwrap();
}

#[test]
fn folders_above_the_given_path_are_no_columns() {
    let (folder, out, rows) = (tempdir().unwrap(), tempdir().unwrap(), "day,y\n2024-01-01,1\n2024-01-02,2\n");
    let inner = folder.path().join("exported=2024-06-01/unique_id=a");
    fs::create_dir_all(&inner).unwrap();
    fs::write(inner.join("part.csv"), rows).unwrap();
    let keyed = "unique_id,day,y\na,2024-01-01,1\na,2024-01-02,2\n";
    for (path, whole) in [(inner.join("part.csv"), rows), (inner.join(""), keyed), (inner, keyed)] {
        let mut preparer = Preparer::new(out.path(), &config(&json!({}))).unwrap();
        preparer.add_path(&path).unwrap();
        assert_same(&preparer.finish().unwrap(), whole, &json!({}));
    }
}

#[test]
fn a_second_writer_is_busy_and_one_that_stops_changes_nothing() {
    let whole = format!("{HEADER}{}", days("a", 0..9));
    let (_, folder) = prepare(&[&whole], json!({})).unwrap();
    for stage in ["reading", "sorting", "writing"] {
        let (mut preparer, token) = (Preparer::new(folder.path(), &Config::default()).unwrap(), CancelToken::new());
        assert_fails(Preparer::append(folder.path(), &Config::default()), ErrorKind::Busy, &["another writer"]);
        preparer.set_cancel_token(Some(token.clone()));
        preparer.set_progress(move |now, _, _| {
            if now == stage {
                token.cancel()
            }
        });
        assert_fails(add(preparer, &[format!("{HEADER}{}", days("b", 0..99))], 64), ErrorKind::Cancelled, &[]);
        assert_same(&Dataset::open(folder.path()).unwrap(), &whole, &json!({}));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
    let mut preparer = Preparer::append(folder.path(), &Config::default()).unwrap();
    preparer.add_reader(format!("{HEADER}{}", days("b", 0..9)).as_bytes(), "good").unwrap();
    assert!(preparer.add_path(Path::new("no such file")).is_err());
    assert_fails(preparer.finish(), ErrorKind::NotFound, &["no such file"]);
}

/// tests/frozen/v1/files/tallies.dataset was prepared from this, and is never to be made again.
const SMALL: &str =
    "unique_id,ds,y,sky,kind,w\n1,1,1,sun,x,1\n1,2,2,fog,x,1\n1,4,3,sun,x,2\n2,2,,sun,z,1\n2,3,5,,z,1\n";

fn small_data() -> Value {
    json!({"past": ["sky"], "static": ["kind"], "weight": "w", "duplicates": "sum"})
}

fn small() -> TempDir {
    prepare(&[SMALL], small_data()).unwrap().1
}

fn open_and_verify(folder: &TempDir) -> Result<Dataset> {
    Dataset::open(folder.path()).and_then(|dataset| dataset.verify().map(|()| dataset))
}

#[test]
fn every_truncation_and_every_flipped_bit_that_is_read_is_an_error() {
    let folder = small();
    let sound = facts(&open_and_verify(&folder).unwrap(), 17);
    for name in ["ferrocast.manifest", "ferrocast.values.1"] {
        let (path, mut noticed) = (folder.path().join(name), 0);
        let bytes = fs::read(&path).unwrap();
        for at in 0..bytes.len() {
            let mut altered = bytes.clone();
            altered[at] ^= 1 << (at % 8);
            fs::write(&path, &bytes[..at]).unwrap();
            assert_fails(Dataset::open(folder.path()), ErrorKind::Format, &["damaged"]);
            fs::write(&path, altered).unwrap();
            match open_and_verify(&folder) {
                Ok(dataset) => assert_eq!(facts(&dataset, 17), sound),
                Err(error) => noticed += usize::from(error.kind() == ErrorKind::Format),
            }
        }
        // The six steps have four planes. The rest of that file is room to grow.
        assert_eq!(noticed, if name.ends_with("manifest") { bytes.len() } else { 6 * 4 * 8 });
        fs::write(&path, bytes).unwrap();
    }
}

#[test]
fn damage_is_met_by_those_who_would_read_it() {
    let folder = small();
    let path = folder.path().join("ferrocast.values.1");
    let mut bytes = fs::read(&path).unwrap();
    bytes[0] ^= 1;
    fs::write(&path, bytes).unwrap();
    let dataset = Dataset::open(folder.path()).unwrap();
    dataset.subset(1..2).verify().unwrap();
    assert_fails(dataset.verify(), ErrorKind::Format, &["series `1` have been altered"]);
    assert_fails(append(&folder, "unique_id,ds,y,sky,kind,w\n1,3,1,sun,x,1\n"), ErrorKind::Format, &["altered"]);

    #[cfg(unix)]
    {
        let described = dataset.describe();
        fs::write(&path, "").unwrap();
        assert_fails(dataset.subset(1..2).verify(), ErrorKind::Format, &["cut short since it was opened"]);
        assert_eq!((dataset.describe(), dataset.status().rows()), (described, 2));
        fs::remove_file(path).unwrap();
        assert_fails(Dataset::open(folder.path()), ErrorKind::Format, &["is gone"]);
    }
}

fn write_with_checksum(path: &Path, mut manifest: Vec<u8>) {
    let end = manifest.len() - 4;
    let checksum = crc32fast::hash(&manifest[..end]);
    manifest[end..].copy_from_slice(&checksum.to_le_bytes());
    fs::write(path, manifest).unwrap();
}

#[test]
fn nonsense_under_a_right_checksum_is_an_error_or_a_dataset_that_works() {
    let folder = small();
    let path = folder.path().join("ferrocast.manifest");
    let (manifest, values) = (fs::read(&path).unwrap(), fs::read(folder.path().join("ferrocast.values.1")).unwrap());
    let (mut opened, fit) = (0, Config::from_json(r#"{"model": {"lags": 1}, "train": {"steps": 1}}"#).unwrap());
    let tables = 20 + usize::from(u16::from_le_bytes([manifest[12], manifest[13]]));
    for at in 12..manifest.len() - 4 {
        let nonsense: &[u8] = if at >= tables {
            &[0, 1, 0x40, 0x7f, 0xff]
        } else if manifest[at].is_ascii_digit() {
            b"09"
        } else {
            b"w"
        };
        for &byte in nonsense {
            let mut altered = manifest.clone();
            altered[at] = byte;
            write_with_checksum(&path, altered);
            let Ok(dataset) = open_and_verify(&folder) else { continue };
            opened += 1;
            facts(&dataset, 1);
            if at >= tables && byte != manifest[at] {
                let _ = Trainer::new(&dataset, &fit);
            }
        }
    }
    assert!(opened > 100);

    // The first series has four steps, in planes of 12 cells: its target, its weights and its codes of `sky`.
    for (plane, value) in [(0, f64::INFINITY), (1, -1.0), (1, f64::NAN), (2, 2.0), (2, 0.5), (2, -1.0)] {
        let (mut manifest, mut values, start) = (manifest.clone(), values.clone(), plane * 12 * 8);
        values[start..][..8].copy_from_slice(&value.to_le_bytes());
        let digest = &mut manifest[tables + 2 * 32 + plane * 8..];
        digest[..4].copy_from_slice(&crc32fast::hash(&values[start..][..4 * 8]).to_le_bytes());
        digest[4] += u8::from(value.is_nan());
        fs::write(folder.path().join("ferrocast.values.1"), values).unwrap();
        write_with_checksum(&path, manifest);
        assert_fails(Dataset::open(folder.path()).unwrap().verify(), ErrorKind::Format, &["altered"]);
    }
}

#[test]
fn a_dataset_of_version_1_still_opens_and_takes_more_rows() {
    let (stored, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/v1/files/tallies.dataset"), tempdir().unwrap());
    for name in ["ferrocast.manifest", "ferrocast.values.1"] {
        fs::copy(stored.join(name), folder.path().join(name)).unwrap();
    }
    assert_same(&Dataset::open(folder.path()).unwrap(), SMALL, &small_data());
    let (header, more) = (SMALL.lines().next().unwrap(), "1,3,7,sun,x,1\n1,4,1,sun,x,4\n");
    assert_same(&append(&folder, &format!("{header}\n{more}")).unwrap(), &format!("{SMALL}{more}"), &small_data());
}

#[test]
fn a_newer_version_is_refused_as_such() {
    let folder = small();
    let path = folder.path().join("ferrocast.manifest");
    let mut manifest = fs::read(&path).unwrap();
    manifest[8] = 2;
    write_with_checksum(&path, manifest);
    assert_fails(Dataset::open(folder.path()), ErrorKind::Format, &["version 2, from a newer ferrocast"]);
    assert_fails(Preparer::append(folder.path(), &Config::default()), ErrorKind::Format, &["newer"]);
}

#[test]
fn an_append_that_would_rename_or_merge_series_is_refused() {
    let rows = |keys: Column, first: i64| {
        let times = Column::integers("ds", vec![first, first + 1, first + 2]);
        Table::new(vec![keys, times, Column::floats("y", vec![1.0, 2.0, 3.0])]).unwrap()
    };
    let folder = tempdir().unwrap();
    let write = |preparer: Result<Preparer>, table: Table| {
        let mut preparer = preparer?;
        preparer.add_table(&table).and_then(|()| preparer.finish())
    };
    let hashed = Column::integers("unique_id", vec![(1 << 60) + 1; 3]);
    write(Preparer::new(folder.path(), &Config::default()), rows(hashed, 0)).unwrap();
    let floats = rows(Column::floats("unique_id", vec![5.0; 3]), 3);
    assert_fails(
        write(Preparer::append(folder.path(), &Config::default()), floats),
        ErrorKind::Data,
        &["would become"],
    );
    assert_eq!(Dataset::open(folder.path()).unwrap().series(0).id(), "1152921504606846977");

    let (_, lone) = prepare(&["ds,y\n1,1\n2,2\n3,3\n"], json!({})).unwrap();
    assert_fails(append(&lone, "unique_id,ds,y\nb,4,9\n"), ErrorKind::Data, &["one series without a key"]);
}

#[test]
fn quoted_decimal_commas_hold_for_later_files() {
    let first = "ds,y\n1,\"30,5\"\n2,\"1.234,5\"\n3,7\n";
    let (_, folder) = prepare(&[first], json!({})).unwrap();
    assert_fails(append(&folder, "ds,y\n4,1.234\n"), ErrorKind::Data, &["set data.decimal"]);
    assert_fails(prepare(&[first, "ds,y\n4,1.234\n"], json!({})), ErrorKind::Data, &["set data.decimal"]);
    let dataset = append(&folder, "ds,y\n4,\"1,234\"\n").unwrap();
    dataset.verify().unwrap();
    assert_eq!(dataset.series(0).target(), [30.5, 1234.5, 7.0, 1.234]);
}

#[cfg(unix)]
#[test]
fn a_linked_copy_is_left_alone_and_new_values_keep_the_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let files = |folder: &TempDir| fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
    let ((_, folder), copy) = (prepare(&["ds,y\n1,1\n2,2\n3,3\n"], json!({})).unwrap(), tempdir().unwrap());
    for path in files(&folder) {
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        fs::hard_link(&path, copy.path().join(path.file_name().unwrap())).unwrap();
    }
    append(&folder, "ds,y\n4,4\n").unwrap();
    append(&copy, "ds,y\n4,-4\n").unwrap();
    assert_same(&Dataset::open(folder.path()).unwrap(), "ds,y\n1,1\n2,2\n3,3\n4,4\n", &json!({}));
    assert!(files(&folder).all(|path| path.metadata().unwrap().permissions().mode() & 0o777 == 0o600));
}
