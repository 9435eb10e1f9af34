//! One date, in every way that it can be read.

use jiff::civil::{Date, ISOWeekDate, Weekday};
use jiff::fmt::strtime;
use jiff::tz::Offset;

use super::clock::{self, Clock, value};
use crate::calendar::DAY_SECONDS;

pub(super) const DAY_FIRST: usize = 0;
pub(super) const MONTH_FIRST: usize = 1;
pub(super) const YEAR_FIRST: usize = 2;

/// The readings of a date, by the order of its parts. One that names its month or starts with a whole year reads
/// the same in all three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Day {
    pub(super) readings: [Option<Reading>; 3],
    pub(super) dotted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Reading {
    /// The year, or only its last two digits if `short`.
    pub(super) year: i16,
    pub(super) short: bool,
    month: i8,
    day: i8,
}

impl Reading {
    fn new(year: &str, month: u32, day: u32) -> Option<Self> {
        let (month, day) = (month.try_into().ok()?, day.try_into().ok()?);
        matches!(year.len(), 2 | 4).then(|| Self {
            year: value(year.as_bytes()) as i16,
            short: year.len() == 2,
            month,
            day,
        })
    }

    fn of(date: Date) -> Self {
        Self { year: date.year(), short: false, month: date.month(), day: date.day() }
    }

    /// The date, with a short year put in the hundred years that end with `last_year`.
    pub(super) fn date(self, last_year: i16) -> Option<Date> {
        let year = if self.short { last_year - (last_year - self.year) % 100 } else { self.year };
        Date::new(year, self.month, self.day).ok()
    }
}

impl Day {
    fn only(reading: Reading) -> Self {
        Self { readings: [Some(reading); 3], dotted: false }
    }

    pub(super) fn exists(&self) -> bool {
        self.readings.iter().flatten().any(|reading| reading.date(2099).is_some())
    }
}

/// Reads a date, and its time if it has one.
pub(super) fn read(text: &str) -> Option<(Day, Option<Clock>)> {
    let text = text.trim();
    if text.len() > 80 {
        return None;
    }
    if !text.is_ascii() && text.contains(['\u{a0}', '\u{202f}']) {
        return read(&text.replace(['\u{a0}', '\u{202f}'], " "));
    }
    // pandas writes a week as its first and last day.
    if let Some((first, last)) = text.split_once('/').filter(|(first, last)| first.len() == 10 && last.len() == 10) {
        return read_day(last).and(read_day(first)).map(|day| (day, None));
    }
    match clock_start(text.as_bytes()) {
        Some(start) => Some((read_day(&text[..start])?, Some(clock::read(&text.as_bytes()[start..])?))),
        None => Some((read_day(text)?, None)),
    }
}

fn clock_start(text: &[u8]) -> Option<usize> {
    let digits_before = |end: usize| end - text[..end].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    if let Some(t) = text.windows(3).position(|w| w[0].is_ascii_digit() && w[1] == b'T' && w[2].is_ascii_digit()) {
        return Some(t + 2);
    }
    if let Some(colon) = memchr::memchr(b':', text) {
        return Some(digits_before(colon));
    }
    match text {
        [hour @ .., b'a' | b'A' | b'p' | b'P', b'm' | b'M'] => Some(digits_before(hour.trim_ascii_end().len())),
        [_, _, _, _, b'-', _, _, b'-', _, _, b' ', _, _] => Some(11),
        _ if matches!(text.len(), 10 | 12 | 14) && text.iter().all(u8::is_ascii_digit) => Some(8),
        _ => None,
    }
}

/// What a word in a date says.
#[derive(Clone, Copy)]
enum Word {
    Month(u32),
    Quarter,
    Week,
}

fn read_day(text: &str) -> Option<Day> {
    let mut numbers = [""; 3];
    let mut count = 0;
    // With the count of the numbers before it.
    let mut word: Option<(Word, usize)> = None;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let run = |inside: fn(char) -> bool| rest.find(|c| !inside(c)).unwrap_or(rest.len());
        let length = if first.is_ascii_digit() {
            let length = run(|c| c.is_ascii_digit());
            *numbers.get_mut(count).filter(|_| length <= 8)? = &rest[..length];
            count += 1;
            length
        } else if first.is_alphabetic() {
            let length = run(char::is_alphabetic);
            let lower = rest[..length].to_lowercase();
            if !is_filler(&lower, count) && word.replace((read_word(&lower)?, count)).is_some() {
                return None;
            }
            length
        } else {
            " -/.,'_".contains(first).then_some(1)?
        };
        rest = &rest[length..];
    }
    let n = |digits: &str| value(digits.as_bytes());
    let small = |digits: &str| digits.len() <= 2;
    let year_and = |a, b| match (str::len(a), str::len(b)) {
        (4, 1..=2) => Some((a, n(b))),
        (1..=2, 4) => Some((b, n(a))),
        _ => None,
    };
    let reading = match (word, &numbers[..count]) {
        (None, &[all])
            if matches!(all.len(), 6 | 8)
                && (1800..=2200).contains(&n(&all[..4]))
                && all.len() == text.trim_end_matches(['T', ' ']).len() =>
        {
            Reading::new(&all[..4], n(&all[4..6]), if all.len() == 8 { n(&all[6..]) } else { 1 })
        }
        // 2024.5 is a number, and 1234-5 a code.
        (None, &[_, month]) if month.len() == 1 && text.contains(['.', ',']) => None,
        (None, &[a, b]) => {
            let (year, month) = year_and(a, b).filter(|(year, _)| (1600..=2200).contains(&n(year)))?;
            Reading::new(year, month, 1)
        }
        (None, &[year, month, day]) if year.len() == 4 && small(month) && small(day) => {
            Reading::new(year, n(month), n(day))
        }
        (None, &[a, b, c]) if small(a) && small(b) => {
            let year_first = Reading::new(a, n(b), n(c)).filter(|_| b.len() == 2 && c.len() == 2);
            let readings = [Reading::new(c, n(b), n(a)), Reading::new(c, n(a), n(b)), year_first];
            return Some(Day { readings, dotted: text.matches('.').count() >= 2 });
        }
        // Spreadsheets write Jan-24 for January 2024, while "Jan 24" is a day without a year.
        (Some((Word::Month(month), before)), &[year])
            if year.len() == 4 || (before == 0 && text.contains(['-', '\''])) =>
        {
            Reading::new(year, month, 1)
        }
        (Some((Word::Month(month), _)), &[year, day]) if year.len() == 4 && small(day) => {
            Reading::new(year, month, n(day))
        }
        (Some((Word::Month(month), _)), &[day, year]) if small(day) => Reading::new(year, month, n(day)),
        (Some((Word::Quarter, _)), &[a, b]) => {
            let (year, quarter) = if a.len() == 1 { (b, a) } else { (a, b) };
            Reading::new(year, (n(quarter) * 3).checked_sub(2).filter(|_| quarter.len() == 1)?, 1)
        }
        (Some((Word::Week, _)), &[a, b, ref day @ ..]) => {
            let (year, week) = year_and(a, b)?;
            let day = Weekday::from_monday_one_offset(day.first().map_or(1, |day| n(day)).try_into().ok()?).ok()?;
            ISOWeekDate::new(n(year) as i16, week as i8, day).ok().map(|week| Reading::of(week.date()))
        }
        _ => None,
    };
    reading.map(Day::only)
}

/// Words that add nothing to the numbers: weekdays, ordinal endings, the M of 2024M01.
fn is_filler(word: &str, numbers_before: usize) -> bool {
    const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
    const JOINERS: [&str; 16] =
        ["t", "m", "st", "nd", "rd", "th", "er", "of", "de", "at", "年", "月", "日", "년", "월", "일"];
    (numbers_before > 0 && JOINERS.contains(&word))
        || (word.len() >= 3 && WEEKDAYS.iter().any(|day| day.starts_with(word)))
}

fn read_word(word: &str) -> Option<Word> {
    /// In English, German, French, Spanish, Italian, Dutch and Portuguese.
    const MONTHS: [&str; 12] = [
        "january januar jänner janvier enero gennaio januari janeiro",
        "february februar février fevrier febrero febbraio februari fevereiro",
        "march märz mrz mars marzo maart mrt março",
        "april avril abril aprile",
        "may mai mayo maggio mei maio",
        "june juni juin junio giugno junho",
        "july juli juillet julio luglio julho",
        "august août aout agosto augustus",
        "september septembre septiembre settembre setembro",
        "october oktober octobre octubre ottobre outubro",
        "november novembre noviembre novembro",
        "december dezember décembre decembre diciembre dicembre dezembro",
    ];
    match word {
        "q" | "qtr" | "quarter" => Some(Word::Quarter),
        "w" | "week" | "kw" => Some(Word::Week),
        _ => {
            let mut fitting =
                (1..).zip(MONTHS).filter(|(_, names)| names.split(' ').any(|name| name.starts_with(word)));
            let (month, _) = fitting.next()?;
            (word.len() >= 3 && fitting.next().is_none()).then_some(Word::Month(month))
        }
    }
}

/// Reads a date as `data.date_format` says.
pub(super) fn read_as(format: &str, text: &str) -> Option<(Day, Option<Clock>)> {
    if format == "excel" {
        return read_serial(text);
    }
    let mut parts = strtime::parse(format, text.trim()).ok()?;
    let (date, time, offset) = if let Some(instant) = parts.timestamp() {
        let utc = Offset::UTC.to_datetime(instant);
        (utc.date(), Some(utc.time()), Some(0))
    } else {
        // A format may stop at the week, the month or the year.
        if parts.iso_week().is_some() && parts.weekday().is_none() {
            parts.set_weekday(Some(Weekday::Monday));
        }
        let date = parts.to_date().ok().or_else(|| {
            let whole = parts.day().is_none() && !["%j", "%U", "%W", "%V"].iter().any(|part| format.contains(part));
            parts.set_month(parts.month().or(Some(1))).ok()?;
            parts.set_day(Some(1)).ok()?;
            parts.to_date().ok().filter(|_| whole)
        })?;
        let time = if parts.hour().is_some() { Some(parts.to_time().ok()?) } else { None };
        (date, time, parts.offset().map(Offset::seconds))
    };
    let mut reading = Reading::of(date);
    if format.contains("%y") {
        reading = Reading { year: reading.year % 100, short: true, ..reading };
    }
    let clock = time.map(|time| Clock {
        seconds: time.duration_since(jiff::civil::Time::MIN).as_secs() as u32,
        nanos: time.subsec_nanosecond() as u32,
        offset,
    });
    Some((Day::only(reading), clock))
}

/// Whether this is a serial number from 1927 to 2064, and if so whether it is the first or last day of a month.
pub(super) fn serial_bounds_month(text: &str) -> Option<bool> {
    let date = read_serial(text)?.0.readings[0]?.date(0).filter(|date| (1927..=2064).contains(&date.year()))?;
    Some(date.day() == 1 || date == date.last_of_month())
}

/// A spreadsheet's serial number: days since 1899-12-30, with the time of day as the fraction.
fn read_serial(text: &str) -> Option<(Day, Option<Clock>)> {
    // Below 61, spreadsheets count a 29 February 1900 that never was.
    let serial = text.trim().replace(',', ".").parse().ok().filter(|serial: &f64| (61.0..3e6).contains(serial))?;
    let seconds = (serial * DAY_SECONDS as f64).round() as i64;
    let date = Date::constant(1899, 12, 30).checked_add(jiff::SignedDuration::from_secs(seconds)).ok()?;
    let seconds = (seconds % DAY_SECONDS) as u32;
    Some((Day::only(Reading::of(date)), (seconds > 0).then_some(Clock { seconds, nanos: 0, offset: None })))
}
