//! Frequencies as pandas spells them: reading a stated one, and naming a calendar's.

use std::fmt;

use super::Calendar;
use super::civil::{DAY, HOUR, SECOND, weekday};
use super::unit::{Anchor, Dates, Unit};
use crate::error::{Error, Result};

pub(crate) const WEEKDAYS: [&str; 7] = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"];
pub(crate) const MONTHS: [&str; 12] =
    ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
const DURATIONS: [(&str, i64); 6] =
    [("h", HOUR), ("min", 60 * SECOND), ("s", SECOND), ("ms", 1_000_000), ("us", 1_000), ("ns", 1)];

/// A stated frequency. What it leaves open, such as the weekday of `W`, comes from the data.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Frequency {
    spelling: String,
    /// `None` stands for months with any anchor.
    pub(super) unit: Option<Unit>,
    pub(super) stride: i64,
    /// A period in ordinals, and the remainder that every ordinal must leave: the weekday of `W-SAT`.
    residue: (i64, i64),
}

impl Frequency {
    pub(crate) fn parse(spelling: &str) -> Result<Self> {
        Self::read(spelling.trim()).ok_or_else(|| {
            Error::config(format!(
                "data.frequency: cannot read `{spelling}`; use auto, or a frequency such as 500ms, 30s, 15min, h, D, \
                 B, W, W-SAT, SMS, MS, ME, BME, QS, QE-NOV or YS"
            ))
        })
    }

    fn read(spelling: &str) -> Option<Self> {
        let (count, rest) = spelling.split_at(spelling.find(|c: char| !c.is_ascii_digit()).unwrap_or(spelling.len()));
        let count: i64 = if count.is_empty() && !rest.is_empty() { 1 } else { count.parse().ok()? };
        let rest = rest.trim_start();
        // Letter case matters only here: `MS` is month starts.
        let rest = if rest == "ms" { "L".to_owned() } else { rest.to_ascii_uppercase() };
        let (name, suffix) = rest.split_once('-').map_or((rest.as_str(), None), |(name, suffix)| (name, Some(suffix)));
        let position = |names: &[&str], name: &str| names.iter().position(|known| *known == name).map(|at| at as u8);
        let dates = |dates| Some(Unit::Date(dates));
        let nanos = |length| (Some(Unit::Nanosecond), length, (1, 0));
        let plain = |unit| (unit, 1, (1, 0));
        let (unit, length, residue) = match (name, suffix) {
            ("", None) => plain(Some(Unit::Integer)),
            ("NS" | "N", None) => nanos(1),
            ("US" | "U", None) => nanos(1_000),
            ("L", None) => nanos(1_000_000),
            ("S" | "SEC", None) => nanos(SECOND),
            ("MIN" | "T", None) => nanos(60 * SECOND),
            ("H", None) => nanos(HOUR),
            ("D", None) => plain(dates(Dates::Daily)),
            ("B", None) => plain(dates(Dates::Business)),
            ("W", None) => (dates(Dates::Daily), 7, (1, 0)),
            ("W", Some(day)) => (dates(Dates::Daily), 7, (7, (i64::from(position(&WEEKDAYS, day)?) + 4) % 7)),
            ("SMS", None | Some("15")) => plain(dates(Dates::SemiMonthly(1, 15))),
            ("SMS", Some("16")) => plain(dates(Dates::SemiMonthly(1, 16))),
            ("SME" | "SM", None | Some("15")) => plain(dates(Dates::SemiMonthly(15, 31))),
            ("WOM", Some(suffix)) => {
                let (week, day) = suffix.split_at_checked(1)?;
                let (week, weekday) = (position(&["1", "2", "3", "4"], week)?, position(&WEEKDAYS, day)?);
                plain(dates(Dates::Monthly(Anchor::Weekday { week, weekday })))
            }
            ("LWOM", Some(day)) => plain(dates(Dates::Monthly(Anchor::LastWeekday(position(&WEEKDAYS, day)?)))),
            _ => {
                let (business, name) = name.strip_prefix('B').map_or((false, name), |name| (true, name));
                let (period, edge) = name.split_at_checked(1)?;
                let months = [1, 3, 12, 12][usize::from(position(&["M", "Q", "Y", "A"], period)?)];
                let anchor = match (business, edge) {
                    (false, "") => None,
                    (false, "S") => Some(Anchor::START),
                    (false, "E") => Some(Anchor::END),
                    (true, "S") => Some(Anchor::FirstBusinessDay),
                    (true, "E" | "") => Some(Anchor::LastBusinessDay),
                    _ => return None,
                };
                let residue = match suffix {
                    Some(_) if months == 1 => return None,
                    Some(month) => (months, i64::from(position(&MONTHS, month)?) % months),
                    None => (1, 0),
                };
                (anchor.and_then(|anchor| dates(Dates::Monthly(anchor))), months, residue)
            }
        };
        let stride = count.checked_mul(length).filter(|&stride| stride > 0)?;
        Some(Self { spelling: spelling.to_owned(), unit, stride, residue })
    }

    /// Whether it steps in absolute time, as hours do and days do not.
    pub(crate) fn is_absolute(&self) -> bool {
        self.unit == Some(Unit::Nanosecond)
    }

    /// Whether the date with this ordinal among `dates` may be a step.
    pub(super) fn allows(&self, dates: Dates, ordinal: i64) -> bool {
        self.unit.map_or(matches!(dates, Dates::Monthly(_)), |unit| unit == Unit::Date(dates))
            && ordinal.rem_euclid(self.residue.0) == self.residue.1
    }

    /// The step in years, if it is whole years.
    pub(super) fn years(&self) -> Option<i64> {
        (matches!(self.unit, None | Some(Unit::Date(Dates::Monthly(_)))) && self.stride % 12 == 0)
            .then_some(self.stride / 12)
    }
}

impl fmt::Display for Frequency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling)
    }
}

impl Calendar {
    /// For a message that tells it from another, which may have the same frequency.
    pub(crate) fn in_full(&self) -> String {
        let zone = self.zone().map_or(String::new(), |zone| format!(" in {}", zone.name()));
        format!("frequency {self}{zone} and steps such as {}", self.describe(0))
    }
}

impl fmt::Display for Calendar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stride, phase, .. } = *self;
        let day_name = |weekday: i64| WEEKDAYS[weekday as usize % 7];
        let (count, name) = match self.unit {
            Unit::Integer => return write!(f, "{stride}"),
            Unit::Nanosecond | Unit::LocalNanosecond => {
                let (name, nanos) = DURATIONS.into_iter().find(|(_, nanos)| stride % nanos == 0).unwrap_or(("ns", 1));
                (stride / nanos, name.to_owned())
            }
            Unit::Date(Dates::Daily) if stride % 7 == 0 => (stride / 7, format!("W-{}", day_name(weekday(phase)))),
            Unit::Date(Dates::Daily) => (stride, "D".to_owned()),
            Unit::Date(Dates::Business) => (stride, "B".to_owned()),
            Unit::Date(Dates::SemiMonthly(1, 15)) => (stride, "SMS".to_owned()),
            Unit::Date(Dates::SemiMonthly(1, second)) => (stride, format!("SMS-{second}")),
            Unit::Date(Dates::SemiMonthly(..)) => (stride, "SME".to_owned()),
            Unit::Date(Dates::Monthly(Anchor::Weekday { week, weekday })) => {
                (stride, format!("WOM-{}{}", u32::from(week) + 1, day_name(weekday.into())))
            }
            Unit::Date(Dates::Monthly(Anchor::LastWeekday(day))) => (stride, format!("LWOM-{}", day_name(day.into()))),
            Unit::Date(Dates::Monthly(anchor)) => {
                // As in pandas, quarters are named by the month that starts or ends the year.
                let ends = matches!(anchor, Anchor::END | Anchor::LastBusinessDay);
                let (count, period, month) = match stride {
                    3 => (1, 'Q', Some(if ends { phase + 9 } else { phase })),
                    _ if stride % 12 == 0 => (stride / 12, 'Y', Some(phase % 12)),
                    _ => (stride, 'M', None),
                };
                let month = month.map_or(String::new(), |month| format!("-{}", MONTHS[month as usize]));
                let edge = if ends { 'E' } else { 'S' };
                let name = match anchor {
                    Anchor::Day(day @ 2..=30) => format!("{period}{month} (day {day})"),
                    Anchor::Day(_) => format!("{period}{edge}{month}"),
                    _ => format!("B{period}{edge}{month}"),
                };
                (count, name)
            }
        };
        if count == 1 { f.write_str(&name) } else { write!(f, "{count}{name}") }
    }
}

impl Calendar {
    /// The period of the seasonal-naive baseline, in steps.
    pub(crate) fn season(&self) -> usize {
        let periods: &[i64] = match self.unit {
            Unit::Integer => &[],
            Unit::Nanosecond | Unit::LocalNanosecond => &[DAY, 7 * DAY],
            Unit::Date(Dates::Daily) if self.stride % 7 == 0 => &[52 * 7],
            Unit::Date(Dates::Daily) => &[7],
            Unit::Date(Dates::Business) => &[5],
            Unit::Date(Dates::SemiMonthly(..)) => &[24],
            Unit::Date(Dates::Monthly(_)) => &[12],
        };
        let period = periods.iter().find(|&&period| period > self.stride && period % self.stride == 0);
        period.map_or(1, |period| (period / self.stride) as usize)
    }
}
