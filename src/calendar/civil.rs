//! Gregorian dates as days since 1970-01-01. These are whole-number formulas with no limit on the year, so a
//! calendar can be extended as far as a model asks.

use std::fmt::Write;

use jiff::civil::Date;

pub(crate) const SECOND: i64 = 1_000_000_000;
pub(super) const HOUR: i64 = 3600 * SECOND;
pub(super) const DAY: i64 = 24 * HOUR;
pub(crate) const DAY_SECONDS: i64 = 86_400;

/// 0001-01-01 to 9999-12-31, which is what ISO 8601 can spell.
pub(super) const SPELLABLE_DAYS: std::ops::RangeInclusive<i64> = -719_162..=2_932_896;

// The formulas start the year in March, so that the leap day comes last.
const DAYS_SINCE_MARCH_OF_YEAR_0: i64 = 719_468;
const MONTHS_SINCE_MARCH_OF_YEAR_0: i64 = 1970 * 12 - 2;
const DAYS_IN_400_YEARS: i64 = 146_097;

/// The month that holds `day`, counted from January 1970, and the day of that month, from 1.
pub(super) fn month_and_day(day: i64) -> (i64, i64) {
    let quarter_days = 4 * (day + DAYS_SINCE_MARCH_OF_YEAR_0) + 3;
    let century = quarter_days.div_euclid(DAYS_IN_400_YEARS);
    let of_century = quarter_days.rem_euclid(DAYS_IN_400_YEARS) as u32 | 3;
    let (year, of_year) = (of_century / 1461, of_century % 1461 / 4);
    let month = (5 * of_year + 2) / 153;
    let months = century * 1200 + i64::from(year * 12 + month);
    (months - MONTHS_SINCE_MARCH_OF_YEAR_0, i64::from(of_year - (153 * month + 2) / 5 + 1))
}

/// The first day of a month that is counted from January 1970.
pub(super) fn first_day(month: i64) -> i64 {
    let months = month + MONTHS_SINCE_MARCH_OF_YEAR_0;
    let (era, of_era) = (months.div_euclid(4800), months.rem_euclid(4800) as u32);
    let (year, month) = (of_era / 12, of_era % 12);
    let days = year * 365 + year / 4 - year / 100 + (153 * month + 2) / 5;
    era * DAYS_IN_400_YEARS + i64::from(days) - DAYS_SINCE_MARCH_OF_YEAR_0
}

#[inline]
pub(crate) fn days_since_1970(date: Date) -> i64 {
    date.duration_since(Date::constant(1970, 1, 1)).as_secs() / DAY_SECONDS
}

/// Monday is 0.
pub(super) fn weekday(day: i64) -> i64 {
    (day + 3).rem_euclid(7)
}

/// A wall-clock time in ISO 8601, with its offset in seconds if it has one. `terse` leaves out a time of midnight.
pub(super) fn spell(local_nanos: i128, offset: Option<i32>, terse: bool) -> String {
    let (day, time) = (local_nanos.div_euclid(DAY.into()) as i64, local_nanos.rem_euclid(DAY.into()) as i64);
    let (month, of_month) = month_and_day(day);
    let mut text = format!("{:04}-{:02}-{of_month:02}", 1970 + month.div_euclid(12), month.rem_euclid(12) + 1);
    if terse && time == 0 {
        return text;
    }
    // Writing to a string cannot fail.
    let seconds = time / SECOND;
    let _ = write!(text, "T{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if time % SECOND != 0 {
        text.push_str(format!(".{:09}", time % SECOND).trim_end_matches('0'));
    }
    text.extend(offset.map(offset_name));
    text
}

/// Seconds east of UTC in `Z`, `+01`, `+0100` or `+01:00`.
#[inline]
pub(crate) fn parse_offset(text: &[u8]) -> Option<i32> {
    let (sign, digits) = match *text {
        [b'Z' | b'z'] => return Some(0),
        [sign, h] | [sign, h, b':', b'0', b'0'] => (sign, [b'0', h, b'0', b'0']),
        [sign, h, i] => (sign, [h, i, b'0', b'0']),
        [sign, h, i, m, n] | [sign, h, i, b':', m, n] => (sign, [h, i, m, n]),
        _ => return None,
    };
    let [h, i, m, n] = digits.map(|digit| i32::from(digit.wrapping_sub(b'0')));
    let seconds = (h * 10 + i) * 3600 + (m * 10 + n) * 60;
    let valid = h < 3 && i < 10 && m < 6 && n < 10 && seconds < 86_400;
    match sign {
        b'+' if valid => Some(seconds),
        b'-' if valid => Some(-seconds),
        _ => None,
    }
}

/// `+01:00`, and the seconds too for the local mean times of long ago.
pub(crate) fn offset_name(seconds: i32) -> String {
    let (sign, size) = (if seconds < 0 { '-' } else { '+' }, seconds.abs());
    match size % 60 {
        0 => format!("{sign}{:02}:{:02}", size / 3600, size / 60 % 60),
        rest => format!("{sign}{:02}:{:02}:{rest:02}", size / 3600, size / 60 % 60),
    }
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;
    use jiff::civil::date;

    use super::*;

    #[test]
    fn dates_agree_with_jiff() {
        for day in (-1_000_000..=*SPELLABLE_DAYS.end()).step_by(13).chain(-800..30_000) {
            let expected = date(1970, 1, 1) + day.days();
            let month = (i64::from(expected.year()) - 1970) * 12 + i64::from(expected.month()) - 1;
            assert_eq!(month_and_day(day), (month, expected.day().into()), "{expected}");
            assert_eq!(first_day(month), day + 1 - i64::from(expected.day()), "{expected}");
            assert_eq!(weekday(day), i64::from(expected.weekday().to_monday_zero_offset()), "{expected}");
        }
    }

    #[test]
    fn times_are_spelled_in_iso_8601() {
        let midnight = |day: &i64| spell(i128::from(*day) * i128::from(DAY), None, true);
        assert_eq!([SPELLABLE_DAYS.start(), SPELLABLE_DAYS.end()].map(midnight), ["0001-01-01", "9999-12-31"]);
        assert_eq!(spell(-250_000_000, Some(-12_600), true), "1969-12-31T23:59:59.75-03:30");
    }
}
