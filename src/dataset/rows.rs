//! A table's rows with their series and times, and the way that messages point at them.

use std::fmt::Display;
use std::ops::RangeInclusive;

use arrow_buffer::ScalarBuffer;

use super::keys::{Groups, Keys};
use super::parts::Parts;
use crate::calendar::{Calendar, Clock, Lattice, Locator, Zone};
use crate::config::DataConfig;
use crate::error::{Error, Result};
use crate::table::{Column, MISSING, Table, Values};
use crate::threads::Threads;

/// A longer list of steps would be slower to look up than to work out, and a large share of the heap.
const MAX_LISTED: usize = 1 << 22;

/// The rows of one table, each with its series and its time.
pub(super) struct Rows<'a> {
    pub(super) table: &'a Table,
    pub(super) config: &'a DataConfig,
    pub(super) threads: Threads,
    pub(super) keys: Keys,
    pub(super) groups: Groups,
    /// The time column in the type and zone that output is to have.
    pub(super) time: Column,
    pub(super) ticks: ScalarBuffer<i64>,
    pub(super) clock: Clock,
    /// From the least tick to the greatest.
    pub(super) range: RangeInclusive<i64>,
    /// The rows of the dataset on disk that these are to join.
    pub(super) earlier: usize,
}

impl<'a> Rows<'a> {
    /// The table must have a row, and `time` must have been read as times or integers.
    pub(super) fn new(
        table: &'a Table,
        time: Column,
        series: &[&Column],
        config: &'a DataConfig,
        threads: Threads,
    ) -> Result<Self> {
        let count = table.rows();
        let (ticks, clock) = read(&time)?;
        let keys = Keys::new(series)?;
        let groups = keys.group(count, Parts::new(count, threads), table.scratch())?;
        let mut rows = Self { table, config, threads, keys, groups, time, ticks, clock, range: 0..=0, earlier: 0 };
        rows.range = rows.checked_range()?;
        Ok(rows)
    }

    /// The same rows at other times.
    pub(super) fn set_time(&mut self, time: Column) -> Result<()> {
        (self.ticks, self.clock) = read(&time)?;
        self.time = time;
        self.range = self.checked_range()?;
        Ok(())
    }

    fn checked_range(&self) -> Result<RangeInclusive<i64>> {
        let widen = |(least, greatest): (i64, i64), (low, high): (i64, i64)| (least.min(low), greatest.max(high));
        let none = (i64::MAX, i64::MIN);
        let ends = self.parts().map(|rows| Ok(self.ticks[rows].iter().map(|&tick| (tick, tick)).fold(none, widen)))?;
        let (least, greatest) = ends.into_iter().fold(none, widen);
        let valid = self.clock.range();
        match [least, greatest].into_iter().find(|tick| !valid.contains(tick)) {
            None => Ok(least..=greatest),
            Some(MISSING) => Err(self.time_error(MISSING, "the time is missing; fill it in or remove the row")),
            Some(tick) => {
                let [first, last] = [valid.start(), valid.end()].map(|&end| self.clock.describe(end));
                Err(self.time_error(tick, format_args!("the time is outside the limits of {first} to {last}")))
            }
        }
    }

    pub(super) fn count(&self) -> usize {
        self.ticks.len()
    }

    pub(super) fn parts(&self) -> Parts {
        Parts::new(self.count(), self.threads)
    }

    /// The widest lattice that holds every tick, and the index of the greatest on it.
    pub(super) fn lattice(&self) -> Result<(Lattice, u64)> {
        let origin = *self.range.start();
        let parts = self.parts().map(|part| Ok(Lattice::spanning(origin, self.ticks[part].iter().copied())))?;
        let lattice = Lattice::spanning(origin, parts.iter().map(|lattice| lattice.value(1)));
        Ok((lattice, lattice.index(*self.range.end()).unwrap_or(u64::MAX)))
    }

    /// A locator that is worth using on every row.
    pub(super) fn locator<'b>(&'b self, calendar: &'b Calendar) -> Result<Locator<'b>> {
        let mut locator = Locator::new(calendar, &self.clock, &self.range);
        if locator.is_slow() && self.groups.count > 4 {
            let (lattice, last) = self.lattice()?;
            if last < (self.count() / 4).min(MAX_LISTED) as u64 {
                locator.list(lattice, last as usize + 1)?;
            }
        }
        Ok(locator)
    }

    /// " of series `A`", or nothing for a lone series.
    pub(super) fn of_series(&self, row: usize) -> String {
        if self.keys.is_empty() { String::new() } else { format!(" of series `{}`", self.keys.label(row)) }
    }

    /// A fault in one cell: "column `y` of series `A`, line 12: ...".
    pub(super) fn error(&self, column: &Column, row: usize, message: impl Display) -> Error {
        Error::data(format!("column `{}`{}, {}: {message}", column.name(), self.of_series(row), self.table.place(row)))
    }

    /// A fault in the first row that has this time.
    pub(super) fn time_error(&self, tick: i64, message: impl Display) -> Error {
        self.error(&self.time, self.ticks.iter().position(|&other| other == tick).unwrap_or(0), message)
    }

    /// The fault of a row that lies between the steps of a calendar.
    pub(super) fn off_grid(&self, row: usize, calendar: &Calendar) -> Error {
        let time = self.clock.describe(self.ticks[row]);
        let message = format!(
            "{time} is not on the calendar, which has frequency {calendar} and steps such as {}",
            calendar.describe(calendar.step_near(self.ticks[row], &self.clock))
        );
        self.error(&self.time, row, message)
    }

    /// "lines 11 and 12", and of which files if there are several.
    pub(super) fn places(&self, first: usize, second: usize) -> String {
        fn source(place: &str) -> Option<&str> {
            place.split_once(' ').map(|(_, source)| source)
        }
        let (first, second) = (self.table.place(first), self.table.place(second));
        match (first.split_once(' '), second.split_once(' ')) {
            (Some((noun, first)), Some((_, second))) if source(first) == source(second) => {
                format!("{noun}s {} and {second}", first.split(' ').next().unwrap_or(first))
            }
            _ => format!("{first} and {second}"),
        }
    }
}

pub(super) fn read(time: &Column) -> Result<(ScalarBuffer<i64>, Clock)> {
    match time.values() {
        Values::Integers(ticks) => Ok((ticks.clone(), Clock { tick_nanos: None, zone: None })),
        Values::Times(times) => {
            let zone = times.zone.as_deref().map(Zone::named).transpose()?;
            Ok((times.ticks.clone(), Clock { tick_nanos: Some(times.unit.nanos()), zone }))
        }
        _ => Err(Error::data(format!("column `{}` does not hold times", time.name()))),
    }
}
