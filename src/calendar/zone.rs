//! Time zones, and their offsets over a span of time as a small table.

use jiff::Timestamp;
use jiff::fmt::temporal::{DateTimeParser, DateTimePrinter};
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};

use super::civil::{DAY_SECONDS, parse_offset};
use crate::error::{Error, Result};

/// A time zone that is saved by name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Zone(pub(crate) TimeZone);

impl Zone {
    /// The zone with an IANA name, or with a fixed offset such as `+05:30`.
    pub(crate) fn named(name: &str) -> Result<Self> {
        let fixed = || {
            let seconds = parse_offset(name.strip_prefix("UTC").unwrap_or(name).as_bytes())?;
            Offset::from_seconds(seconds).ok().map(TimeZone::fixed)
        };
        fixed().or_else(|| TimeZone::get(name).ok()).map(Self).ok_or_else(|| {
            Error::data(format!("unknown time zone `{name}`; use an IANA name such as Europe/Berlin, or an offset"))
        })
    }

    /// The IANA name, or an offset such as `+01:00`.
    pub(crate) fn name(&self) -> String {
        DateTimePrinter::new().time_zone_to_string(&self.0).unwrap_or_default()
    }

    /// Whether this is a bare offset or UTC, which say nothing of daylight saving where the data came from.
    pub(crate) fn is_fixed(&self) -> bool {
        self.0.to_fixed_offset().is_ok()
    }

    pub(crate) fn is_utc(&self) -> bool {
        self.0.to_fixed_offset().is_ok_and(Offset::is_zero)
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        zone.name()
    }
}

impl TryFrom<String> for Zone {
    type Error = jiff::Error;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        DateTimeParser::new().parse_time_zone(name).map(Self)
    }
}

/// The offsets, in seconds east of UTC, that a wall-clock time may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wall {
    Once(i32),
    /// The clocks went back, so the time came twice.
    Twice {
        first: i32,
        second: i32,
    },
    /// The clocks went forward past it.
    Skipped {
        before: i32,
    },
}

impl Wall {
    /// The usual choice: the first of two, and a skipped time moves forward with the clocks.
    pub(super) fn offset(self) -> i32 {
        match self {
            Self::Once(offset) | Self::Twice { first: offset, .. } | Self::Skipped { before: offset } => offset,
        }
    }
}

/// A zone's offsets over a span. A look-up here costs a few nanoseconds, in any order of times.
#[derive(Debug, Default)]
pub(crate) struct Offsets {
    initial: i32,
    changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug)]
struct Change {
    second: i64,
    before: i32,
    after: i32,
}

impl Offsets {
    /// For instants or wall-clock times from `first` to `last`, in seconds since 1970. No zone has an offset of 0.
    pub(super) fn new(zone: Option<&Zone>, first: i64, last: i64) -> Self {
        let Some(Zone(zone)) = zone else { return Self::default() };
        const MARGIN: i64 = 2 * DAY_SECONDS;
        let start = Timestamp::from_second(first.saturating_sub(MARGIN));
        let start = start.unwrap_or(if first < 0 { Timestamp::MIN } else { Timestamp::MAX });
        let initial = zone.to_offset(start).seconds();
        let mut before = initial;
        let changes = zone
            .following(start)
            .map(|change| (change.timestamp().as_second(), change.offset().seconds()))
            .take_while(|&(second, _)| second <= last.saturating_add(MARGIN))
            .map(|(second, after)| Change { second, before: std::mem::replace(&mut before, after), after })
            .collect();
        Self { initial, changes }
    }

    pub(super) fn is_constant(&self) -> bool {
        self.changes.is_empty()
    }

    fn after(&self, changes: usize) -> i32 {
        changes.checked_sub(1).map_or(self.initial, |last| self.changes[last].after)
    }

    /// The offset at an instant.
    #[inline]
    pub(super) fn at(&self, second: i64) -> i32 {
        self.after(self.changes.partition_point(|change| change.second <= second))
    }

    /// The offsets of a wall-clock time.
    #[inline]
    pub(crate) fn of_wall(&self, second: i64) -> Wall {
        let past = self.changes.partition_point(|c| c.second + i64::from(c.before.max(c.after)) <= second);
        match self.changes.get(past) {
            Some(&Change { second: at, before, after }) if at + i64::from(before.min(after)) <= second => {
                if after > before { Wall::Skipped { before } } else { Wall::Twice { first: before, second: after } }
            }
            _ => Wall::Once(self.after(past)),
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::AmbiguousOffset;

    use super::*;

    #[test]
    fn the_table_agrees_with_jiff_at_every_half_hour() {
        let (first, last) = (1_293_840_000, 1_356_998_400);
        for name in ["Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia", "+05:30", "UTC"] {
            let zone = Zone::try_from(name.to_owned()).unwrap();
            assert_eq!(zone.name(), name);
            let offsets = Offsets::new(Some(&zone), first, last);
            for second in (first..=last).step_by(1800) {
                let instant = Timestamp::from_second(second).unwrap();
                assert_eq!(offsets.at(second), zone.0.to_offset(instant).seconds(), "{name} {instant}");
                let expected = match zone.0.to_ambiguous_timestamp(Offset::UTC.to_datetime(instant)).offset() {
                    AmbiguousOffset::Unambiguous { offset } => Wall::Once(offset.seconds()),
                    AmbiguousOffset::Gap { before, .. } => Wall::Skipped { before: before.seconds() },
                    AmbiguousOffset::Fold { before, after } => {
                        Wall::Twice { first: before.seconds(), second: after.seconds() }
                    }
                };
                assert_eq!(offsets.of_wall(second), expected, "{name} {instant}");
            }
        }
    }
}
