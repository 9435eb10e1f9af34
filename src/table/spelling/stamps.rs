//! Parsed times on their way to a column, whose unit and zone are known only at its end.

use std::sync::Arc;

use jiff::civil::Date;

use super::Doubt;
use super::clock::{self, Clock, value};
use crate::calendar::{DAY_SECONDS, SECOND, Zone, days_since_1970, offset_name};
use crate::config::DataConfig;
use crate::error::Result;
use crate::table::limits::grow;
use crate::table::times::Iso;
use crate::table::{MISSING, TimeUnit, Times};

/// One time as it was written: on the wall clock.
#[derive(Clone, Copy, Debug)]
pub(in crate::table) struct Stamp {
    pub(super) days: i64,
    pub(super) clock: Option<Clock>,
}

impl Stamp {
    pub(in crate::table) fn has_offset(self) -> bool {
        self.clock.is_some_and(|clock| clock.offset.is_some())
    }

    /// The quick way, for the ISO 8601 that programs write.
    #[inline]
    pub(in crate::table) fn read_iso(text: &[u8]) -> Option<Self> {
        let (&[a, b, c, d, b'-', e, f, b'-', g, h], rest) = text.split_first_chunk()? else { return None };
        if ![a, b, c, d, e, f, g, h].iter().all(u8::is_ascii_digit) {
            return None;
        }
        let date = Date::new(value(&[a, b, c, d]) as i16, value(&[e, f]) as i8, value(&[g, h]) as i8).ok()?;
        let clock = match rest {
            [] => None,
            [b'T' | b' ', clock @ ..] => Some(clock::read(clock)?),
            _ => return None,
        };
        Some(Self { days: days_since_1970(date), clock })
    }
}

#[derive(Debug)]
pub(in crate::table) struct Stamps {
    /// On the wall clock, in the coarsest unit that holds them all.
    ticks: Vec<i64>,
    unit: TimeUnit,
    /// The rows at which the offset changes.
    offsets: Vec<(usize, Option<i32>)>,
}

impl Stamps {
    pub(in crate::table) fn with_capacity(rows: usize) -> Self {
        Self { ticks: Vec::with_capacity(rows), unit: TimeUnit::Days, offsets: Vec::new() }
    }

    pub(in crate::table) fn len(&self) -> usize {
        self.ticks.len()
    }

    pub(in crate::table) fn push_missing(&mut self, rows: usize) {
        self.ticks.resize(self.ticks.len() + rows, MISSING);
    }

    /// Fails if nanoseconds are needed and a time lies outside the 584 years that they span.
    #[inline]
    pub(in crate::table) fn push(&mut self, Stamp { days, clock }: Stamp) -> Option<()> {
        let needed = match clock.map(|clock| clock.nanos) {
            None => TimeUnit::Days,
            Some(0) => TimeUnit::Seconds,
            Some(nanos) if nanos % 1_000_000 == 0 => TimeUnit::Milliseconds,
            Some(nanos) if nanos % 1_000 == 0 => TimeUnit::Microseconds,
            Some(_) => TimeUnit::Nanoseconds,
        };
        self.refine(needed)?;
        let Clock { seconds, nanos, offset } = clock.unwrap_or(Clock { seconds: 0, nanos: 0, offset: None });
        let seconds = days * DAY_SECONDS + i64::from(seconds);
        let tick = match self.unit {
            TimeUnit::Days => days,
            TimeUnit::Seconds => seconds,
            unit => seconds.checked_mul(SECOND / unit.nanos())?.checked_add(i64::from(nanos) / unit.nanos())?,
        };
        self.note_offset(self.ticks.len(), offset);
        self.ticks.push(tick);
        Some(())
    }

    fn note_offset(&mut self, row: usize, offset: Option<i32>) {
        if self.offsets.last().is_none_or(|&(_, last)| last != offset) {
            self.offsets.push((row, offset));
        }
    }

    /// Moves to `unit` if it is finer. On failure nothing has changed.
    #[inline]
    fn refine(&mut self, unit: TimeUnit) -> Option<()> {
        if unit > self.unit {
            let factor = self.unit.nanos() / unit.nanos();
            self.ticks.iter().all(|&tick| tick == MISSING || tick.checked_mul(factor).is_some()).then_some(())?;
            self.ticks.iter_mut().filter(|tick| **tick != MISSING).for_each(|tick| *tick *= factor);
            self.unit = unit;
        }
        Some(())
    }

    /// Whether `other` could be appended, which needs a unit that holds both.
    pub(in crate::table) fn append(&mut self, other: &mut Self) -> Result<bool> {
        if self.refine(other.unit).and_then(|()| other.refine(self.unit)).is_none() {
            return Ok(false);
        }
        grow(&mut self.ticks, other.len())?;
        for &(row, offset) in &other.offsets {
            self.note_offset(self.len() + row, offset);
        }
        self.ticks.extend(&other.ticks);
        Ok(true)
    }

    /// Each row's tick and offset.
    fn rows(&mut self) -> impl Iterator<Item = (&mut i64, Option<i32>)> {
        let (mut changes, mut offset) = (self.offsets.iter().peekable(), None);
        self.ticks.iter_mut().enumerate().map(move |(row, tick)| {
            offset = changes.next_if(|change| change.0 == row).map_or(offset, |change| change.1);
            (tick, offset)
        })
    }

    /// Spells each row again, for a column that turns out to be text.
    pub(in crate::table) fn spell(mut self, mut each: impl FnMut(Option<&str>) -> Result<()>) -> Result<()> {
        let (iso, mut text) = (Iso::wall_clock(self.unit), String::new());
        self.rows().try_for_each(|(&mut tick, offset)| {
            text.clear();
            iso.push(tick, &mut text);
            text.extend(offset.map(offset_name));
            each((tick != MISSING).then_some(&text))
        })
    }

    /// The first row that has an offset when those before it have none, or the other way round.
    pub(in crate::table) fn odd_row(&self) -> Option<usize> {
        self.offsets.iter().find(|(_, offset)| offset.is_some() != self.offsets[0].1.is_some()).map(|(row, _)| *row)
    }

    /// For a column without an [odd row](Self::odd_row).
    pub(in crate::table) fn finish(mut self, config: &DataConfig) -> (Times, Option<Doubt>) {
        let stated = config.timezone.as_deref().filter(|name| Zone::named(name).is_ok());
        let day = TimeUnit::Days.nanos() / self.unit.nanos();
        let mut doubt = None;
        let zone: Option<Arc<str>> = match (&self.offsets[..], stated) {
            ([] | [(_, None)], _) => None,
            ([(_, Some(0))], _) => Some("UTC".into()),
            (_, Some(stated)) => Some(stated.into()),
            ([(_, Some(offset))], None) => Some(offset_name(*offset).into()),
            // Local midnights through summer and winter, as in daily prices, are just dates.
            _ if self.ticks.iter().all(|&tick| tick == MISSING || tick % day == 0) => {
                self.ticks.iter_mut().filter(|tick| **tick != MISSING).for_each(|tick| *tick /= day);
                self.unit = TimeUnit::Days;
                None
            }
            _ => {
                let message = "has several offsets from UTC, so its times are taken in UTC; \
                               set data.timezone for days and seasons to follow local time";
                doubt = Some(Doubt { code: "mixed_offsets", message: message.into() });
                Some("UTC".into())
            }
        };
        if zone.is_some() {
            let second = SECOND / self.unit.nanos();
            for (tick, offset) in self.rows().filter(|(tick, _)| **tick != MISSING) {
                *tick = tick.saturating_sub(i64::from(offset.unwrap_or(0)) * second);
            }
        }
        self.ticks.shrink_to_fit();
        (Times { ticks: self.ticks.into(), unit: self.unit, zone }, doubt)
    }
}
