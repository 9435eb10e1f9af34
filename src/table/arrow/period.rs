//! The periods of pandas, which Arrow holds as their numbers since 1970.

use arrow_schema::{DataType, Field};
use jiff::civil::Date;

use crate::calendar::{MONTHS, WEEKDAYS, days_since_1970};
use crate::table::{MISSING, TimeUnit, Times};

pub(super) fn is_period(field: &Field) -> bool {
    field.extension_type_name() == Some("pandas.period") && *field.data_type() == DataType::Int64
}

/// The time at which each period starts, or `None` if the frequency is unknown or a period is out of range.
pub(super) fn starts(field: &Field, mut ordinals: Vec<i64>) -> Option<Times> {
    let metadata: serde_json::Value = serde_json::from_str(field.extension_type_metadata()?).ok()?;
    // A multiple makes a period longer, but it is still numbered in the plain unit.
    let frequency = metadata["freq"].as_str()?.trim_start_matches(|c: char| c.is_ascii_digit());
    let (name, end) = frequency.split_once('-').unwrap_or((frequency, ""));
    let place = |names: &[&str]| names.iter().position(|name| *name == end).map(|at| at as i64);
    let in_months = matches!(name, "Y" | "A" | "Q" | "M");
    // Years, quarters and weeks are named by the month or the day on which the year or week ends.
    let (unit, length, shift) = match name {
        "Y" | "A" => (TimeUnit::Days, 12, place(&MONTHS)? - 11),
        "Q" => (TimeUnit::Days, 3, place(&MONTHS)? - 11),
        "W" => (TimeUnit::Days, 7, (place(&WEEKDAYS)? + 1) % 7 - 10),
        "M" | "D" => (TimeUnit::Days, 1, 0),
        "B" => (TimeUnit::Days, 1, 3),
        "h" | "H" => (TimeUnit::Seconds, 3600, 0),
        "min" | "T" => (TimeUnit::Seconds, 60, 0),
        "s" | "S" => (TimeUnit::Seconds, 1, 0),
        "ms" | "L" => (TimeUnit::Milliseconds, 1, 0),
        "us" | "U" => (TimeUnit::Microseconds, 1, 0),
        "ns" | "N" => (TimeUnit::Nanoseconds, 1, 0),
        _ => return None,
    };
    for ordinal in ordinals.iter_mut().filter(|ordinal| **ordinal != MISSING) {
        let count = ordinal.checked_mul(length)?.checked_add(shift)?;
        *ordinal = if in_months {
            let year = i16::try_from(1970 + count.div_euclid(12)).ok()?;
            days_since_1970(Date::new(year, count.rem_euclid(12) as i8 + 1, 1).ok()?)
        } else if name == "B" {
            count.div_euclid(5).checked_mul(7)?.checked_add(count.rem_euclid(5) - 3)?
        } else {
            count
        };
    }
    Some(Times { ticks: ordinals.into(), unit, zone: None })
}
