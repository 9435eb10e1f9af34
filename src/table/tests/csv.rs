use std::io::{Read, Write, repeat};
use std::sync::Arc;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use super::*;
use crate::ErrorKind;
use crate::random::Random;
use crate::table::TimeUnit;
use crate::threads::Threads;

const CLEAN: &str = "store,day,sales\nZürich,2024-01-01,1.5\nZürich,2024-01-02,\nBern,2024-01-01,-3\n";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn in_blocks(text: &str, data: &str, block_bytes: usize, threads: usize) -> Result<Table> {
    let contents = crate::table::csv::read(
        b"",
        &mut text.as_bytes(),
        &config(data).data,
        Threads::exactly(threads),
        block_bytes,
        None,
    );
    Ok(Table(Arc::new(contents?)))
}

#[test]
fn a_german_spreadsheet_is_read() {
    let table = Table::read(&fixture("spreadsheet.csv"), &config("")).unwrap();
    let text = written(&table);
    assert!(text.starts_with("Datum,Umsatz\n2024-01-01,1199.77\n") && text.ends_with("2024-02-14,1209.86\n"), "{text}");
    assert_eq!((table.rows(), table.place(0), table.warnings()), (45, "line 4".into(), &[][..]));
    let dialect = json!({"separator": ";", "decimal": ",", "encoding": "UTF-8", "header_line": 3});
    assert_eq!(table.describe()["dialect"], dialect);
    assert_eq!(table.describe()["columns"][0], json!({"name": "Datum", "type": "date", "missing": 0}));
}

#[test]
fn every_way_of_saving_gives_the_clean_table() {
    let (header, rows) = CLEAN.split_once('\n').unwrap();
    let quoted = format!("\"{}", CLEAN.replace(',', "\",\"").replace('\n', "\"\n\""));
    let quoted = quoted.strip_suffix('"').unwrap();
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\r\r\n"),
        CLEAN.trim_end().into(),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace(",\n", ",NA\n").replace(',', "  "),
        CLEAN.replace(",\n", "\n"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace('\n', "\n,,\n  \n"),
        quoted.into(),
        quoted.replace(',', " , "),
        format!("\u{feff}{quoted}"),
        format!("sep=~\n{}", CLEAN.replace(',', "~")),
        format!("Sales, by store, by day, in francs\n\n{CLEAN}"),
        format!("Report,,\nExported,2024-02-01,\n,,\n{CLEAN}"),
        format!("# Source: tills; all\n# Exported: 2024-02-01\n{CLEAN}"),
        format!("{}{CLEAN}", "# A long licence, line after line\n".repeat(150)),
        format!("Where,When,How much\n{CLEAN}"),
        format!("{header}\n(name),(date),(CHF)\n{rows}"),
        format!("```csv\n{CLEAN}```\n"),
        format!("{CLEAN}Total,,-1.5\n\nSource: tills\n"),
        CLEAN.replace("Bern", &format!("{header}\nBern")),
    ];
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let encoded = [
        utf16(&format!("\u{feff}{CLEAN}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{CLEAN}"), u16::to_be_bytes),
        utf16(CLEAN, u16::to_le_bytes),
        CLEAN.chars().map(|c| c as u8).collect(),
        [gzip(&CLEAN.as_bytes()[..30]), gzip(&CLEAN.as_bytes()[30..])].concat(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        let table = read(&bytes, "").map(|table| written(&table));
        assert_eq!(table.as_deref(), Ok(CLEAN), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn no_row_of_data_is_taken_for_a_header_or_a_footer() {
    for text in [
        "store,2023,2024\nA,1,2\nB,3,4\n",
        "day,101,102\n2024-01-01,1,2\n2024-01-02,3,4\n",
        "day,sales\n2024-01-01,about 3\n2024-01-02,4\n2024-01-03,5\n2024-01-04,6\n",
        "day,sales\n2024-01-01,\n2024-01-02,\n2024-01-03,5\n",
        "t,sales\n1,\n2,\n3,5\n4,6\n",
        "store,day,sales\nA,2024-01-01,1\nTotal,2024-01-01,\n",
        "store,year,sales\nA,2023,1\nTotal,2023,1\n",
        "store,region\nA,north\nB,south\n",
        "day,sales\n",
    ] {
        let table = read(text, "").unwrap();
        assert_eq!((written(&table).as_str(), table.warnings()), (text, &[][..]));
    }
    assert_eq!(
        written(&read(",0\n2024-01-01,1\n2024-01-02,2\n", "").unwrap()),
        "column 1,0\n2024-01-01,1\n2024-01-02,2\n"
    );
    assert_eq!(read("day,y,note\n2024-01-01,1,\n2024-01-02,2,\n,,checked\n", "").unwrap().rows(), 2);
    let table = read("2024-01-01,1\n2024-01-02,2\n", "").unwrap();
    assert_eq!(written(&table), "column 1,column 2\n2024-01-01,1\n2024-01-02,2\n");
    assert_eq!(table.warnings()[0].code, "no_header");
}

#[test]
fn row_numbers_and_flags_are_no_default_target() {
    let table = read(",day,sales,open,empty\n0,2024-01-01,5,True,\n1,2024-01-02,6,False,\n", "").unwrap();
    let names = |passes: &dyn Fn(&Column) -> bool| {
        table.columns().iter().filter(|c| passes(c)).map(Column::name).collect::<Vec<_>>()
    };
    assert_eq!(names(&Column::holds_numbers), ["sales"]);
    assert_eq!(names(&|column| column.holds_dates(&config("").data)), ["day"]);
}

#[test]
fn broken_structure_is_an_error_with_its_line() {
    assert_fails(read("", ""), &["input", "empty"]);
    assert_fails(read("ds,y\n2024-01-01,1,5\n2024-01-02,2,5\n", ""), &["line 2", "3 fields but 2", "data.separator"]);
    assert_fails(read("k,y\na,1\n\"b,2\nc,3\n", ""), &["line 3", "quote"]);
    assert_fails(read("k,y\na,1\n\"b,2\n\"c\",3\n", ""), &["line 3", "quote"]);
    assert_fails(read(b"PK\x03\x04....", ""), &["spreadsheet", "CSV"]);
    assert_fails(read(b"\xff\xfea\0,\0b", ""), &["UTF-16"]);
    assert_eq!(Table::read(Path::new("no/such.csv"), &config("")).unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_bad_column_fails_only_when_it_is_used() {
    let table = read("y,note,note,when\n1,a,b,01/02/2024\n2,c,d,31/31/31\n", "").unwrap();
    let numbers = |name| table.numbers(table.column(name).unwrap(), &config("").data);
    assert_eq!(numbers("y").unwrap()[..], [1.0, 2.0]);
    assert_fails(numbers("note"), &["`note`", "several columns"]);
}

#[test]
fn keys_come_back_as_typed_and_never_as_formulas() {
    let keys = [
        "007",
        "7",
        "NA",
        "1e5",
        "1.10",
        "-5",
        "=1+1",
        "@x",
        "+a",
        "-",
        "'=x",
        "''@",
        "'a",
        " b ",
        "a,\"b\"\r\nc",
        "x;=1",
        "\t=1",
    ];
    let table = Table::new(vec![Column::text("=key", keys), Column::integers("y", vec![1; keys.len()])]).unwrap();
    let text = written(&table);
    assert!(
        text.starts_with("'=key,y\n007,1\n7,1\nNA,1\n1e5,1\n1.10,1\n-5,1\n'=1+1,1\n'@x,1\n'+a,1\n'-,1\n''=x,1\n"),
        "{text}"
    );
    assert_eq!(read(text, r#""series": "=key""#).unwrap().to_json(), table.to_json());
    for (name, data) in [("unique_id", ""), ("id", ""), ("size", r#""categorical": "size""#)] {
        let text = format!("{name},y\n1e5,1\n1.10,2\nNA,3\n");
        assert_eq!(written(&read(&text, data).unwrap()), text);
    }
}

#[test]
fn dates_stay_dates_and_zoned_times_get_offsets() {
    let column = |ticks: &[i64], unit, zone| spelled(&Column::times("t", ticks.to_vec(), unit, zone).unwrap());
    assert_eq!(column(&[-1, i64::MIN, 0], TimeUnit::Days, None), "1969-12-31||1970-01-01");
    assert_eq!(column(&[0, 86_400_000], TimeUnit::Milliseconds, None), "1970-01-01|1970-01-02");
    assert_eq!(column(&[86_400], TimeUnit::Seconds, None), "1970-01-02T00:00:00");
    assert_eq!(column(&[0], TimeUnit::Seconds, Some("America/New_York")), "1969-12-31T19:00:00-05:00");
    assert_fails(Column::times("t", vec![], TimeUnit::Seconds, Some("Mars/Olympus")), &["`t`", "Mars/Olympus"]);
}

/// Columns change their look from stretch to stretch, so blocks disagree about their types.
#[test]
fn blocks_and_threads_change_neither_values_nor_lines() {
    let mut random = Random::new(1, 0);
    for _ in 0..12 {
        let line_end = ["\n", "\r\n", "\r"][random.below(3)];
        let mut text = format!("Title{line_end}unique_id;ds;y;units;code;region{line_end}");
        let (mut lines, mut expected, mut line) = (Vec::new(), Vec::new(), 3);
        for stretch in (0..4).map(|index| (index + line_end.len()) % 4) {
            for row in 0..200 + random.below(100) {
                let (key, typed) =
                    [("007", "007"), ("a;\"b", "\"a;\"\"b\""), ("x\ny", "\"x\ny\""), ("5\" disk", "5\" disk")]
                        [random.below(4)];
                let times = [
                    ("2024-01-13", "00:00:00"),
                    ("2024-01-13 09:30", "09:30:00"),
                    ("2024-01-13 09:30:00.5", "09:30:00.5"),
                ];
                let time = (stretch < 3).then(|| times[stretch]);
                let (y, value) =
                    [("3", Some(3.0)), ("NA", None), ("2,125", Some(2.125)), ("1.000,5", Some(1000.5))][stretch];
                let units = [Some(row), None, Some(row), Some(0)][stretch];
                let (code, region) = (["12", "012", "12", "A"][stretch], ["NA", "EU", "NA", "NA"][stretch]);
                let (ds, typed_units) =
                    (time.map_or("", |time| time.0), units.map_or("n/a".into(), |units| units.to_string()));
                text += &format!("{typed};{ds};{y};{typed_units};{code};{region}{line_end}");
                let ds = time.map(|time| format!("2024-01-13T{}", time.1));
                expected.push(
                    json!({"unique_id": key, "ds": ds, "y": value, "units": units, "code": code, "region": region}),
                );
                lines.push(format!("line {line}"));
                let blanks = usize::from(random.below(20) == 0);
                text += &line_end.repeat(blanks);
                line += 1 + blanks + key.matches('\n').count();
            }
        }
        text += "Total;;1;2;;";
        for (block_bytes, threads) in [(1 << 20, 1), (16, 1), (300 + random.below(3000), 3)] {
            let table = in_blocks(&text, "", block_bytes, threads).unwrap();
            assert_eq!(table.rows(), expected.len());
            for (row, read) in table.to_json().as_array().unwrap().iter().enumerate() {
                assert_eq!((read, &table.place(row)), (&expected[row], &lines[row]), "blocks of {block_bytes}");
            }
            assert!(table.warnings()[0].message.contains(&format!("line {line};")), "{:?}", table.warnings());
        }
    }
}

#[test]
fn a_late_fault_has_its_own_line() {
    let rows = "2024-01-01,1.25\n".repeat(3000);
    let table = in_blocks(&format!("ds,y\n{rows}2024-02-30,oops\n{rows}"), "", 1000, 2).unwrap();
    assert_fails(table.numbers(&table.columns()[1], &config("").data), &["line 3002", "`oops`"]);
    assert_fails(table.times(&table.columns()[0], &config("").data), &["line 3002", "`2024-02-30`"]);
    assert_fails(in_blocks(&format!("ds,y\n{rows}1,2,3\n{rows}4,5,6\n"), "", 1000, 2), &["line 3002", "`3`"]);
}

#[test]
fn a_cut_gzip_file_is_never_a_shorter_table() {
    let whole = gzip(CLEAN.as_bytes());
    assert_eq!(read(&whole, "").unwrap().describe()["compression"], "gzip");
    for length in 2..whole.len() {
        assert_fails(read(&whole[..length], ""), &["cut short"]);
    }
}

#[test]
fn input_past_a_limit_is_refused_with_the_limit() {
    let endless =
        |start: &'static str, byte| Table::from_reader(start.as_bytes().chain(repeat(byte)), "input", &config(""));
    let bomb = [gzip(b"k,y\n"), gzip(format!("{},1\n", "a".repeat(1 << 20)).as_bytes()).repeat(100)].concat();
    let wide: String = (0..20_000).map(|column| format!("c{column},")).collect();
    for (outcome, limit) in [
        (endless("", b'a'), "16 MiB"),
        (endless("k,y\na,1\n\"", b'\n'), "16 MiB"),
        (read(format!("{}\n", "a,".repeat(100_001)).repeat(2), ""), "100000"),
        (read(format!("ds,{wide}\n{}", "1,2\n".repeat(2000)), ""), "cells to pad"),
        (read(bomb, ""), "300 times"),
    ] {
        let error = outcome.map(|table| table.rows()).unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.message().contains(limit), "{limit}: {error}");
    }
}

#[test]
fn random_text_never_panics() {
    let pieces = [
        ",",
        ",",
        ";",
        "\n",
        "\n",
        "\r",
        "\"",
        " ",
        "\t",
        "1",
        "2024",
        "01",
        "-",
        "/",
        ".",
        ":",
        "T",
        "Q",
        "W",
        "Jan",
        "pm",
        "é",
        "€",
        "(",
        ")",
        "'",
        "%",
        "+",
        "ds",
        "NA",
        "Total",
        "\u{feff}",
        "99999999",
        "sep=",
        "2024-01-01",
    ];
    let mut random = Random::new(2, 0);
    let mut tables = 0;
    for _ in 0..5000 {
        let text: String = (0..random.below(25)).map(|_| pieces[random.below(pieces.len())]).collect();
        for table in [read(&text, ""), Table::new(vec![Column::text("ds", [text.as_str()])])].into_iter().flatten() {
            tables += 1;
            for column in table.columns() {
                let _ = (table.numbers(column, &config("").data), table.times(column, &config("").data));
            }
        }
    }
    assert!(tables > 6000, "{tables}");
}
