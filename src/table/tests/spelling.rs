use jiff::ToSpan;
use jiff::civil::date;

use super::*;
use crate::random::Random;

/// One column, with `|` between its cells, beside another in a file with the given separator.
fn file(name: &str, cells: &str, separator: char, data: &str) -> Table {
    let rows: String = cells.split('|').map(|cell| format!("1{separator}\"{cell}\"\n")).collect();
    read(format!("n{separator}{name}\n{rows}"), data).unwrap()
}

fn numbers(cells: &str, separator: char, data: &str) -> Result<String> {
    let table = file("y", cells, separator, data);
    let values = table.numbers(table.column("y").unwrap(), &config(data).data)?;
    Ok(spelled(&Column::floats("y", values.to_vec())))
}

/// Text in memory must give what a file gives.
fn times(cells: &str, data: &str) -> Result<String> {
    let memory = Table::new(vec![Column::text("ds", cells.split('|'))]).unwrap();
    let [from_file, from_memory] = [file("ds", cells, ',', data), memory]
        .map(|table| table.times(table.column("ds").unwrap(), &config(data).data).map(|column| spelled(&column)));
    assert_eq!(from_file.as_ref().ok(), from_memory.as_ref().ok());
    from_file
}

#[test]
fn numbers_are_read_as_people_spell_them() {
    for (cells, expected) in [
        ("1.5|-2e3|+4|.5|5.|1E-7", "1.5|-2000|4|0.5|5|1e-7"),
        ("1,5|1.234,5|-1.234.567|1.200", "1.5|1234.5|-1234567|1200"),
        ("1,234.5|12,34,567|1,200", "1234.5|1234567|1200"),
        ("1 234,5|1\u{a0}234|1\u{202f}000|1'234", "1234.5|1234|1000|1234"),
        ("1.234|0.125", "1.234|0.125"),
        ("1.234|1234.567", "1.234|1234.567"),
        ("$1,200.50|-$3|($4)|$-5|6", "1200.5|-3|-4|-5|6"),
        ("3,5 €|4 €-", "3.5|-4"),
        ("1.1%|50 %|0", "0.011|0.5|0"),
        ("\u{2212}2.5|(3)|4-|９９．５", "-2.5|-3|-4|99.5"),
        ("1|NA|n/a|NaN|null|#DIV/0!|-||2", "1||||||||2"),
        ("007|08.5", "7|8.5"),
        ("TRUE|false|", "1|0|"),
    ] {
        assert_eq!(numbers(cells, ';', "").unwrap(), expected, "{cells}");
    }
}

#[test]
fn what_is_no_number_is_named_with_its_line() {
    for odd in ["about 3", "1.2.3", "12,34.5", "--3", "-(3)", "3 4", "1e", "0x10", "2024-01-01", "5%"] {
        assert_fails(numbers(&format!("1.5|2.5|{odd}|4"), ';', ""), &["column `y`, line 4", odd]);
    }
    assert_fails(numbers("1.5|2.5|3,5", ';', ""), &["line 4", "`3,5`", "decimal mark"]);
    assert_fails(numbers("1|$2|€3", ';', ""), &["line 4", "`€3`", "`$2`"]);
    assert_fails(numbers("1,5", ';', r#""decimal": ".""#), &["line 2", "data.decimal"]);
}

#[test]
fn a_mark_before_three_digits_needs_evidence() {
    assert_fails(numbers("987|1.234", ';', ""), &["line 3", "1.234 or 1234", "data.decimal"]);
    assert_fails(numbers("987|1,234", '\t', ""), &["line 3", "1234 or 1.234", "data.decimal"]);
    assert_eq!(numbers("987|1.234", ';', r#""decimal": ",""#).unwrap(), "987|1234");
    assert_eq!(numbers("987|1.234", ';', r#""decimal": ".""#).unwrap(), "987|1.234");
    assert_eq!(numbers("987|1.234", ',', "").unwrap(), "987|1.234");
    assert_eq!(numbers("987|1,234", ',', "").unwrap(), "987|1234");
    assert_eq!(file("y", "987|1,234", ',', "").warnings()[0].code, "decimal_mark");
    assert_eq!(written(&read("y;price\n1.234;2,5\n", "").unwrap()), "y,price\n1234,2.5\n");
    assert_eq!(written(&read("y;price\n1.234;2.5\n", "").unwrap()), "y,price\n1.234,2.5\n");
}

#[test]
fn dates_are_read_as_people_spell_them() {
    for (expected, spellings) in [
        ("2024-03-31", "2024-03-31|2024/3/31|2024.03.31|20240331|31/03/2024|3/31/2024|31.3.2024|3/31/24|31-Mar-24"),
        ("2024-03-31", "31 March 2024|Mar 31, 2024|Sunday, March 31st, 2024|31. März 2024|31 de marzo de 2024"),
        ("2024-03-31", "2024年3月31日|31MAR2024|2024-Mar-31|2024-W13-7|20240331.0"),
        ("2024-04-01", "2024-04|2024/4|04/2024|2024.04|202404|2024M04|Apr 2024|Apr-24|2024 April|2024-W14"),
        ("2024-04-01", "2024Q2|2024-Q2|Q2 2024|Q2-24|2Q2024"),
        ("2024-03-31T15:00:00", "2024-03-31 15:00|2024-03-31T15|3/31/2024 3:00 PM|31 Mar 2024 3pm|2024033115"),
        ("2024-03-31T15:00:00", "20240331T150000|3/31/24, 3:00:00\u{202f}p.m.|20240331150000"),
        ("2024-03-31T00:30:00", "3/31/2024 12:30 AM|2024-03-31 0:30"),
        ("2024-04-01T00:00:00", "2024-03-31 24:00"),
        ("2024-03-31T15:00:01.25", "2024-03-31 15:00:01.250|31.03.2024 15:00:01,25"),
        ("1969-12-31T23:59:59.000000001", "1969-12-31 23:59:59.000000001"),
        ("2024-03-31T15:00:00+00:00", "2024-03-31T15:00Z|2024-03-31 15:00:00 UTC|Sun, 31 Mar 2024 15:00:00 GMT"),
        ("2024-03-31T15:00:00-05:30", "2024-03-31T15:00:00-05:30|2024-03-31 15:00 -0530|3/31/2024 3:00 PM UTC-05:30"),
        (
            "2024-03-31T15:00:00+02:00",
            "2024-03-31 15:00+02|2024-03-31 15:00 CEST|2024-03-31T15:00+02:00[Europe/Berlin]",
        ),
        ("1990", "1990|1990.0"),
    ] {
        for spelling in spellings.split('|') {
            assert_eq!(times(spelling, "").as_deref(), Ok(expected), "{spelling}");
        }
    }
}

#[test]
fn what_is_no_date_is_named_with_its_line() {
    for odd in [
        "soon",
        "2023-02-29",
        "2024-13-01",
        "2024-01-03 25:00",
        "2024-01-03 9.30",
        "Jan 24",
        "2024-01-03T10:00:00+01:00",
    ] {
        assert_fails(times(&format!("2024-01-01|2024-01-02|{odd}"), ""), &["column `ds`, line 4", odd]);
    }
    assert_fails(times("1|2|3.5", ""), &["line 4", "`3.5`", "whole number"]);
    assert_fails(times("13/01/2024|14/01/2024|01/15/2024", ""), &["line 4", "day first"]);
    // As year, month and day, every one of these would be a date.
    assert_fails(times("27/02/23|28/02/23|30/02/23", ""), &["line 4", "`30/02/23`"]);
    let compact: Vec<String> = (20240210..=20240230).map(|day| day.to_string()).collect();
    assert_fails(times(&compact.join("|"), ""), &["line 22", "`20240230`"]);
}

#[test]
fn day_or_month_is_an_error_that_a_setting_settles() {
    let second = |data| {
        let table = Table::read(&fixture("day-or-month.csv"), &config(data))?;
        table.times(&table.columns()[0], &config(data).data)?.take(&[1]).map(|column| spelled(&column))
    };
    assert_fails(second(""), &["line 3", "`02/01/2024`", "2 January 2024", "1 February 2024", "data.date_format"]);
    assert_eq!(second(r#""date_format": "%d/%m/%Y""#).unwrap(), "2024-01-02");
    assert_eq!(second(r#""date_format": "%m/%d/%Y""#).unwrap(), "2024-02-01");
    assert_eq!(second(r#""frequency": "D""#).unwrap(), "2024-01-02");
    assert_eq!(second(r#""frequency": "MS""#).unwrap(), "2024-02-01");
}

#[test]
fn a_stated_format_is_followed() {
    for (format, cells, expected) in [
        ("%Y-%d-%m", "2024-02-01", "2024-01-02"),
        ("%d/%m/%Y", "02/01/2024|2024-01-03|NA", "2024-01-02|2024-01-03|"),
        ("%d/%m/%y %H.%M", "02/01/49 09.30", "1949-01-02T09:30:00"),
        ("%d%m%Y", "02012024|13012024", "2024-01-02|2024-01-13"),
        ("%Y", "1990|1991", "1990-01-01|1991-01-01"),
        ("%Y-%j", "2024-060", "2024-02-29"),
        ("%s", "1704067200", "2024-01-01T00:00:00+00:00"),
        ("excel", "45292|45293", "2024-01-01|2024-01-02"),
        ("excel", "45292|45292.041666667", "2024-01-01T00:00:00|2024-01-01T01:00:00"),
    ] {
        assert_eq!(times(cells, &format!(r#""date_format": "{format}""#)).as_deref(), Ok(expected), "{format}");
    }
    assert_fails(times("31/01/2024|31/02/2024", r#""date_format": "%d/%m/%Y""#), &["line 3", "%d/%m/%Y"]);
    assert_fails(times("45292|45292.5", ""), &["line 2", "`excel`"]);
    assert_fails(times("45292|45323|45352", ""), &["line 2", "`excel`"]);
}

#[test]
fn changing_offsets_keep_their_instants() {
    let autumn = "2024-10-27T02:00+02:00|2024-10-27T02:00+01:00";
    assert_eq!(times(autumn, "").unwrap(), "2024-10-27T00:00:00+00:00|2024-10-27T01:00:00+00:00");
    assert_eq!(file("ds", autumn, ',', "").warnings()[0].code, "mixed_offsets");
    let local = times(autumn, r#""timezone": "Europe/Berlin""#);
    assert_eq!(local.unwrap(), "2024-10-27T02:00:00+02:00|2024-10-27T02:00:00+01:00");
    assert_eq!(times("2024-10-27 00:00+02:00|2024-10-28 00:00+01:00", "").unwrap(), "2024-10-27|2024-10-28");
}

/// Regular dates in any common spelling are read right or refused, and refused only when they are few.
#[test]
fn regular_dates_are_never_misread() {
    let formats =
        ["%d/%m/%Y", "%m/%d/%Y", "%-m/%-d/%y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y", "%d.%m.%y", "%y-%m-%d", "%d-%b-%y"];
    let mut random = Random::new(4, 0);
    for _ in 0..1500 {
        let (format, kind, count) = (formats[random.below(formats.len())], random.below(4), 2 + random.below(60));
        let step = [1.day(), 1.week(), 1.month(), 3.months()][kind];
        let day = if kind < 2 { 1 + random.below(28) } else { 1 };
        let start = date(1950 + random.below(75) as i16, 1 + random.below(12) as i8, day as i8);
        let spell = |format: &str| {
            start.series(step).take(count).map(|date| date.strftime(format).to_string()).collect::<Vec<_>>().join("|")
        };
        match times(&spell(format), "") {
            Ok(read) => assert_eq!(read, spell("%Y-%m-%d"), "{}", spell(format)),
            Err(error) => assert!(count <= 12 && error.message().contains("ambiguous"), "{}: {error}", spell(format)),
        }
    }
}

#[test]
fn weeks_are_their_first_days() {
    let mondays = "2020-12-28|2021-01-04";
    assert_eq!(times("2020-12-28/2021-01-03|2021-01-04/2021-01-10", "").unwrap(), mondays);
    assert_eq!(times("202053|202101", r#""date_format": "%G%V""#).unwrap(), mondays);
    assert_eq!(times("2020-53|2021-01", r#""date_format": "%G-%V""#).unwrap(), mondays);
}

#[test]
fn financial_years_and_numbered_quarters_are_not_months() {
    assert_fails(times("2008/09|2009/10|2010/11", ""), &["`2008/09`", "financial year"]);
    for quarters in ["2023-1|2023-2|2023-3|2023-4|2024-1|2024-2", "202301|202302|202303|202304|202401|202402"] {
        assert_fails(times(quarters, ""), &["quarter", "data.date_format"]);
    }
    let months = "2023-01-01|2023-02-01|2023-03-01|2023-04-01|2024-01-01|2024-02-01";
    assert_eq!(times("2023-1|2023-2|2023-3|2023-4|2024-1|2024-2", r#""date_format": "%Y-%m""#).unwrap(), months);
    assert_eq!(times(months, "").unwrap(), months);
}
