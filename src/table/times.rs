//! Times as whole ticks since 1970, with an explicit unit and zone.

use std::fmt::Write;
use std::sync::Arc;

use arrow_buffer::ScalarBuffer;
use jiff::{Timestamp, civil};

use super::MISSING;
use crate::calendar::{DAY_SECONDS, SECOND, Zone, offset_name};

/// The length of one tick of a column of times. Coarser units compare as less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum TimeUnit {
    /// Dates, which have no time of day and no zone.
    Days,
    /// Seconds.
    Seconds,
    /// Milliseconds.
    Milliseconds,
    /// Microseconds.
    Microseconds,
    /// Nanoseconds.
    Nanoseconds,
}

impl TimeUnit {
    /// Nanoseconds in a tick.
    pub fn nanos(self) -> i64 {
        match self {
            Self::Days => DAY_SECONDS * SECOND,
            Self::Seconds => SECOND,
            Self::Milliseconds => 1_000_000,
            Self::Microseconds => 1_000,
            Self::Nanoseconds => 1,
        }
    }
}

/// With a zone, ticks count from 1970-01-01 in UTC. Without one they count on the wall clock.
#[derive(Clone, Debug)]
pub(crate) struct Times {
    /// [`MISSING`] where there is no time.
    pub(crate) ticks: ScalarBuffer<i64>,
    pub(crate) unit: TimeUnit,
    /// An IANA name or an offset such as `+01:00`; see [`Zone::named`].
    pub(crate) zone: Option<Arc<str>>,
}

/// Spells the ticks of one column in ISO 8601.
pub(super) struct Iso {
    unit: TimeUnit,
    zone: Option<Zone>,
    pub(super) date_only: bool,
}

impl Iso {
    /// Wall-clock times that are all midnight are spelled as dates, since data frames hold dates so. Unless it is
    /// known if they are `dates`, it takes two: the one next hour of an hourly series can be midnight by chance.
    pub(super) fn new(times: &Times, dates: Option<bool>) -> Self {
        let day = TimeUnit::Days.nanos() / times.unit.nanos();
        let present = || times.ticks.iter().filter(|tick| **tick != MISSING);
        let midnights = times.zone.is_none() && present().all(|tick| tick % day == 0);
        Self {
            unit: times.unit,
            // A column's zone was checked when the column was made.
            zone: times.zone.as_deref().and_then(|name| Zone::named(name).ok()),
            date_only: midnights && (day == 1 || dates.unwrap_or_else(|| present().min() != present().max())),
        }
    }

    pub(super) fn wall_clock(unit: TimeUnit) -> Self {
        Self { unit, zone: None, date_only: unit == TimeUnit::Days }
    }

    /// A tick outside the years -9999 to 9999 is spelled as its number.
    pub(super) fn push(&self, tick: i64, out: &mut String) {
        let nanos = i128::from(tick) * i128::from(self.unit.nanos());
        let offset = self
            .zone
            .as_ref()
            .map(|zone| zone.0.to_offset(Timestamp::from_nanosecond(nanos).unwrap_or(Timestamp::MAX)));
        let local = nanos + offset.map_or(0, |offset| i128::from(offset.seconds()) * i128::from(SECOND));
        let epoch = civil::DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
        let local = jiff::SignedDuration::try_from_nanos_i128(local).and_then(|since| epoch.checked_add(since).ok());
        // Writing to a string cannot fail.
        let _ = match (local, offset) {
            (None, _) => write!(out, "{tick}"),
            (Some(local), Some(offset)) => write!(out, "{local}{}", offset_name(offset.seconds())),
            (Some(local), None) if self.date_only => write!(out, "{}", local.date()),
            (Some(local), None) => write!(out, "{local}"),
        };
    }
}
