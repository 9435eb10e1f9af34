//! What a calendar counts. A unit numbers the times that lie on it consecutively; that number is their ordinal.

use serde::{Deserialize, Serialize};

use super::civil::{DAY, first_day, month_and_day, weekday};

/// What a calendar counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Unit {
    /// Plain whole numbers.
    Integer,
    /// Absolute time, which changes of the clock do not affect.
    Nanosecond,
    /// Time on the local clock, for readings at fixed hours such as 00, 06, 12 and 18.
    LocalNanosecond,
    /// Dates on the local calendar.
    Date(Dates),
}

/// A recurring choice of dates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Dates {
    Daily,
    /// Monday to Friday.
    Business,
    /// On these two days of each month.
    SemiMonthly(u8, u8),
    Monthly(Anchor),
}

/// One day of each month.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Anchor {
    /// This day, or the last of a month that is too short for it.
    Day(u8),
    FirstBusinessDay,
    LastBusinessDay,
    /// Such as the third Friday: week 2, weekday 4.
    Weekday {
        week: u8,
        weekday: u8,
    },
    LastWeekday(u8),
}

impl Anchor {
    pub(super) const START: Self = Self::Day(1);
    pub(super) const END: Self = Self::Day(31);

    fn day_in(self, month: i64) -> i64 {
        let first = first_day(month);
        let last = || first_day(month + 1) - 1;
        match self {
            Self::Day(day @ ..=28) => first + i64::from(day) - 1,
            Self::Day(day) => last().min(first + i64::from(day) - 1),
            Self::FirstBusinessDay => first + [0, 0, 0, 0, 0, 2, 1][weekday(first) as usize],
            Self::LastBusinessDay => last() - (weekday(last()) - 4).max(0),
            Self::Weekday { week, weekday: wanted } => {
                first + (i64::from(wanted) - weekday(first)).rem_euclid(7) + 7 * i64::from(week)
            }
            Self::LastWeekday(wanted) => last() - (weekday(last()) - i64::from(wanted)).rem_euclid(7),
        }
    }
}

impl Dates {
    /// Every choice of dates that holds `day`, the likeliest first.
    pub(super) fn through(day: i64) -> impl Iterator<Item = Self> {
        let (of_month, weekday) = (month_and_day(day).1 as u8, weekday(day) as u8);
        [
            Self::Monthly(Anchor::END),
            Self::Monthly(Anchor::Day(of_month)),
            Self::Monthly(Anchor::Day(30)),
            Self::Monthly(Anchor::Day(29)),
            Self::Daily,
            Self::SemiMonthly(1, 15),
            Self::SemiMonthly(15, 31),
            Self::SemiMonthly(1, 16),
            Self::Monthly(Anchor::FirstBusinessDay),
            Self::Monthly(Anchor::LastBusinessDay),
            Self::Monthly(Anchor::Weekday { week: ((of_month - 1) / 7).min(3), weekday }),
            Self::Monthly(Anchor::LastWeekday(weekday)),
            Self::Business,
        ]
        .into_iter()
        .filter(move |dates| dates.ordinal(day).is_some())
    }

    /// The number of `day` among these dates, if it is one of them.
    #[inline]
    pub(super) fn ordinal(self, day: i64) -> Option<i64> {
        match self {
            Self::Daily => Some(day),
            Self::Business => (weekday(day) < 5).then(|| (day + 3).div_euclid(7) * 5 + weekday(day)),
            Self::SemiMonthly(..) => {
                let month = month_and_day(day).0;
                [2 * month, 2 * month + 1].into_iter().find(|&half| self.day(half) == day)
            }
            Self::Monthly(anchor) => match (anchor, month_and_day(day)) {
                (Anchor::Day(wanted), (month, of_month)) if of_month == i64::from(wanted) => Some(month),
                (_, (month, _)) => (anchor.day_in(month) == day).then_some(month),
            },
        }
    }

    /// The inverse of [`Self::ordinal`].
    #[inline]
    pub(super) fn day(self, ordinal: i64) -> i64 {
        match self {
            Self::Daily => ordinal,
            Self::Business => ordinal.div_euclid(5) * 7 + ordinal.rem_euclid(5) - 3,
            Self::SemiMonthly(first, second) => {
                Anchor::Day(if ordinal & 1 == 0 { first } else { second }).day_in(ordinal >> 1)
            }
            Self::Monthly(anchor) => anchor.day_in(ordinal),
        }
    }
}

impl Unit {
    /// The mean distance between consecutive ordinals, in nanoseconds unless they are plain integers.
    pub(super) fn mean_length(self) -> f64 {
        const MONTH_DAYS: f64 = 365.2425 / 12.0;
        match self {
            Self::Integer | Self::Nanosecond | Self::LocalNanosecond => 1.0,
            Self::Date(Dates::Daily) => DAY as f64,
            Self::Date(Dates::Business) => DAY as f64 * 7.0 / 5.0,
            Self::Date(Dates::SemiMonthly(..)) => DAY as f64 * MONTH_DAYS / 2.0,
            Self::Date(Dates::Monthly(_)) => DAY as f64 * MONTH_DAYS,
        }
    }
}
