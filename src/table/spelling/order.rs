//! Which of day, month and year comes first in a column of dates, and in which century they lie.

use std::hash::Hash;

use foldhash::HashMap;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::date::{self, DAY_FIRST, Day, MONTH_FIRST, YEAR_FIRST};
use super::{Doubt, Misread, SERIAL_HINT, Stamp, Stamps, is_missing};
use crate::calendar::{Lattice, days_since_1970};
use crate::config::{Auto, DataConfig};
use crate::table::Times;

/// A column of two-digit years ends in this year at the latest. It is fixed, so that no result depends on the day
/// on which it is computed.
const LAST_SHORT_YEAR: i16 = 2045;
/// Dates that fill this much of a grid count as regular: business days with many holes still do.
const REGULAR: f64 = 0.4;

/// Which part of a date such as 01/02/03 comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DateOrder {
    Day,
    Month,
    Year,
}

impl DateOrder {
    /// In the order of [`Day::readings`].
    pub(in crate::table) const ALL: [Self; 3] = [Self::Day, Self::Month, Self::Year];
}

impl std::fmt::Display for DateOrder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the {} first", ["day", "month", "year"][*self as usize])
    }
}

pub(in crate::table) struct Dated {
    pub(in crate::table) times: Times,
    /// The order that was taken, if it makes a difference.
    pub(in crate::table) order: Option<DateOrder>,
    pub(in crate::table) doubt: Option<Doubt>,
}

/// Reads the distinct values of one column in the given order, or else in the one way that fits them all.
pub(in crate::table) fn read_times(
    labels: &[&str],
    config: &DataConfig,
    order: Option<DateOrder>,
) -> Result<Dated, Misread> {
    // Each distinct date with the first label that has it, and each label's date and clock.
    let mut days: Vec<(Day, usize)> = Vec::new();
    let mut known: HashMap<Day, usize> = HashMap::default();
    let mut parsed = Vec::new();
    for (index, label) in labels.iter().enumerate() {
        let read = read_label(label, config);
        if read.is_none() && !is_missing(label) {
            return Err(Misread::new(
                index,
                match &config.date_format {
                    Auto::Auto if date::serial_bounds_month(label).is_some() => SERIAL_HINT.into(),
                    Auto::Auto => {
                        "is not a date or time that ferrocast knows; correct it, or set data.date_format".into()
                    }
                    Auto::Given(format) => format!("is not a date in the form of data.date_format, `{format}`"),
                },
            ));
        }
        parsed.push(read.map(|(day, clock)| {
            let day = *known.entry(day).or_insert_with(|| {
                days.push((day, index));
                days.len() - 1
            });
            (day, clock)
        }));
    }
    let mut clocks = parsed.iter().flatten().map(|(_, clock)| clock.map_or(0, |clock| clock.seconds));
    let sub_daily = clocks.next().is_some_and(|first| clocks.any(|seconds| seconds != first));
    let (dates, order) = choose(&days, sub_daily, config, order)?;
    let are_months = || days.iter().all(|&(_, index)| is_year_and_number(labels[index]));
    if config.date_format == Auto::Auto
        && are_months()
        && let Some(reason) = unlike_months(&dates)
    {
        return Err(Misread::new(days[0].1, reason));
    }
    let mut stamps = Stamps::with_capacity(labels.len());
    for (index, parsed) in parsed.into_iter().enumerate() {
        match parsed {
            None => stamps.push_missing(1),
            Some((day, clock)) => stamps.push(Stamp { days: days_since_1970(dates[day]), clock }).ok_or_else(|| {
                Misread::new(index, "is in a column with nanoseconds, which hold only the years 1678 to 2261")
            })?,
        }
    }
    match stamps.odd_row() {
        Some(index) => {
            Err(Misread::new(index, "stands among times of which only some have an offset; spell them alike"))
        }
        None => {
            let (times, doubt) = stamps.finish(config);
            Ok(Dated { times, order, doubt })
        }
    }
}

fn read_label(label: &str, config: &DataConfig) -> Option<(Day, Option<Clock>)> {
    match &config.date_format {
        Auto::Auto => date::read(label),
        // ISO 8601 is always understood, since that is what we write.
        Auto::Given(format) => date::read_as(format, label)
            .or_else(|| Stamp::read_iso(label.trim().as_bytes()).and_then(|_| date::read(label))),
    }
}

/// All that one value can change about how its column is read as times: by its date, and by its time of day.
pub(in crate::table) fn date_traits(label: &str, config: &DataConfig) -> (impl Hash + use<>, impl Hash + use<>) {
    let (day, clock) = read_label(label, config).unzip();
    let clock = clock.flatten().map(|Clock { seconds, nanos, offset }| {
        (seconds.div_ceil(60), [1_000_000_000, 1_000_000, 1_000].map(|unit| nanos % unit == 0), offset)
    });
    ((day, is_missing(label)), clock)
}

/// Whether a date has only digits, and too few for a day: `2024-4`, `202404`.
fn is_year_and_number(label: &str) -> bool {
    !label.contains(char::is_alphabetic) && label.split(|c: char| !c.is_ascii_digit()).count() <= 2 && label.len() <= 7
}

/// Financial years and numbered quarters are spelled as months are. Only the whole column shows what they are.
fn unlike_months(dates: &[Date]) -> Option<&'static str> {
    let has_month = |month| dates.iter().any(|date| date.month() == month);
    if dates.len() >= 3 && dates.iter().all(|date| i16::from(date.month()) == (date.year() + 1) % 100) {
        Some("looks like a financial year, not a month; give one of its two years alone")
    } else if dates.len() >= 6 && dates.iter().all(|date| date.month() <= 4) && (1..=4).all(has_month) {
        Some(
            "could be a month or a quarter, since no row goes past 4; spell quarters as 2024Q1, or for months set \
             data.date_format, such as `%Y-%m`",
        )
    } else {
        None
    }
}

/// One order of day, month and year that fits every date.
struct Candidate {
    order: usize,
    dates: Vec<Date>,
    grid: Grid,
}

fn choose(
    days: &[(Day, usize)],
    sub_daily: bool,
    config: &DataConfig,
    given: Option<DateOrder>,
) -> Result<(Vec<Date>, Option<DateOrder>), Misread> {
    let readings = [DAY_FIRST, MONTH_FIRST, YEAR_FIRST].map(|order| {
        let last_year = last_year(days, order);
        days.iter().map(|(day, _)| day.readings[order]?.date(last_year)).collect::<Vec<_>>()
    });
    let failures = readings.each_ref().map(|dates| dates.iter().filter(|date| date.is_none()).count());
    let usual = if failures[MONTH_FIRST] < failures[DAY_FIRST] { MONTH_FIRST } else { DAY_FIRST };
    let mut candidates: Vec<Candidate> = Vec::new();
    let allowed = |order: usize| failures[order] == 0 && given.is_none_or(|given| given as usize == order);
    for (order, dates) in readings.iter().enumerate().filter(|(order, _)| allowed(*order)) {
        let dates: Vec<Date> = dates.iter().flatten().copied().collect();
        if candidates.iter().all(|candidate| candidate.dates != dates) {
            candidates.push(Candidate { order, grid: Grid::of(&dates, sub_daily), dates });
        }
    }

    // Nearly any dd/mm/yy is also some yy/mm/dd, so that reading must not hide a mistyped date.
    if failures[usual] > 0 && failures[usual] * 2 < days.len() {
        candidates.retain(|Candidate { grid, .. }| grid.filled >= REGULAR && grid.months != Some(12));
    }
    let best = candidates.iter().map(|candidate| candidate.grid.filled).fold(0.0, f64::max);
    prefer(&mut candidates, |candidate| best >= REGULAR && candidate.grid.filled > best / 2.0);
    if let Auto::Given(frequency) = &config.frequency {
        let unit = frequency.trim_start_matches(|c: char| c.is_ascii_digit());
        let monthly = unit.trim_start_matches('B').starts_with(['M', 'Q', 'Y', 'A']);
        prefer(&mut candidates, |candidate| candidate.grid.months.is_some() == monthly);
    }
    // A run of days, misread with its two-digit year at the other end, is the same odd day of year after year.
    if candidates.iter().any(|candidate| candidate.order == YEAR_FIRST) {
        prefer(&mut candidates, |Candidate { dates, grid, .. }| {
            grid.months != Some(12) || dates[0].day() == 1 || dates[0] == dates[0].last_of_month()
        });
        prefer(&mut candidates, |candidate| candidate.order != YEAR_FIRST || candidate.grid.filled >= REGULAR);
    }
    // No country puts the month first between dots.
    prefer(&mut candidates, |candidate| candidate.order == DAY_FIRST && days.iter().any(|(day, _)| day.dotted));

    match &mut candidates[..] {
        [only] => {
            let order = (readings[DAY_FIRST] != readings[MONTH_FIRST]).then_some(DateOrder::ALL[only.order]);
            Ok((std::mem::take(&mut only.dates), order))
        }
        [] => {
            let failed = readings[usual].iter().position(Option::is_none).unwrap_or(0);
            let (day, index) = days[failed];
            Err(Misread::new(
                index,
                match (day.exists(), usual) {
                    (false, _) => "is not a day in the calendar; correct it, or set data.date_format",
                    (true, DAY_FIRST) => {
                        "is not a date with the day first, as in other rows; correct it, or set data.date_format"
                    }
                    (true, _) => {
                        "is not a date with the month first, as in other rows; correct it, or set data.date_format"
                    }
                },
            ))
        }
        [one, other, ..] => {
            let differing = one.dates.iter().zip(&other.dates).position(|(a, b)| a != b).unwrap_or(0);
            let (day, index) = days[differing];
            let short = day.readings.iter().flatten().any(|reading| reading.short);
            let [one, other] = [one, other].map(|candidate| {
                let format = ["%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d"][candidate.order];
                let format = if short { format.replace('Y', "y") } else { format.into() };
                (candidate.dates[differing].strftime("%-d %B %Y").to_string(), format)
            });
            let reason = format!(
                "is ambiguous: it could be {} or {}, and no other row tells the day from the month; \
                 set data.date_format, such as `{}` for the first or `{}` for the second",
                one.0, other.0, one.1, other.1
            );
            Err(Misread::new(index, reason))
        }
    }
}

/// Keeps the candidates that pass, unless none does.
fn prefer(candidates: &mut Vec<Candidate>, passes: impl Fn(&Candidate) -> bool) {
    if candidates.iter().any(&passes) {
        candidates.retain(passes);
    }
}

/// The year in which a column of two-digit years ends: the one before the longest stretch that it leaves out.
fn last_year(days: &[(Day, usize)], order: usize) -> i16 {
    let mut used = [false; 100];
    for reading in days.iter().filter_map(|(day, _)| day.readings[order]).filter(|reading| reading.short) {
        used[reading.year as usize] = true;
    }
    let is_used = |year: i16| used[year as usize % 100];
    let unused_after = |year: i16| (year + 1..year + 100).take_while(|&later| !is_used(later)).count();
    let years = (LAST_SHORT_YEAR - 99..=LAST_SHORT_YEAR).filter(|&year| is_used(year));
    years.max_by_key(|&year| unused_after(year)).unwrap_or(LAST_SHORT_YEAR)
}

/// The coarsest even grid of days or months on which some dates lie.
struct Grid {
    /// The share of its points that have a date.
    filled: f64,
    /// Its step, if that is in months.
    months: Option<i64>,
}

impl Grid {
    fn of(dates: &[Date], sub_daily: bool) -> Self {
        let monthly = !sub_daily
            && (dates.iter().all(|date| date.day() == dates[0].day())
                || dates.iter().all(|date| *date == date.last_of_month()));
        let month = |date: &Date| i64::from(date.year()) * 12 + i64::from(date.month());
        let mut points: Vec<i64> =
            dates.iter().map(|date| if monthly { month(date) } else { days_since_1970(*date) }).collect();
        points.sort_unstable();
        points.dedup();
        let [first, last] = [points.first(), points.last()].map(|point| point.copied().unwrap_or(0));
        let step = if sub_daily { 1 } else { Lattice::spanning(first, points.iter().copied()).spacing().max(1) as i64 };
        Self { filled: points.len() as f64 / ((last - first) / step + 1) as f64, months: monthly.then_some(step) }
    }
}
