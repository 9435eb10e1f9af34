//! From the ticks of a column to the steps of a calendar.

use std::ops::RangeInclusive;

use super::civil::{DAY, DAY_SECONDS, HOUR, SECOND};
use super::unit::{Dates, Unit};
use super::zone::{Offsets, Wall, Zone};
use super::{Calendar, Clock, Lattice};
use crate::error::Result;
use crate::memory;

/// Reads the ticks of one column as local dates.
#[derive(Debug)]
pub(super) struct LocalDates<'a> {
    clock: &'a Clock,
    offsets: Offsets,
    /// Local midnights that are kept in UTC or at one offset move by an hour twice a year.
    may_drift: bool,
}

impl<'a> LocalDates<'a> {
    /// For `ticks` of `clock`. Instants are seen from `zone`, or else from their own.
    pub(super) fn new(clock: &'a Clock, zone: Option<&Zone>, ticks: &RangeInclusive<i64>) -> Self {
        let zone = clock.zone.as_ref().map(|own| zone.unwrap_or(own));
        Self { clock, offsets: clock.offsets(zone, ticks), may_drift: zone.is_some_and(Zone::is_fixed) }
    }

    /// The date, and nanoseconds since midnight.
    #[inline]
    pub(super) fn day_and_time(&self, tick: i64) -> (i64, i64) {
        let (second, nanos) = self.clock.seconds(tick);
        let wall = second + i64::from(self.offsets.at(second));
        (wall.div_euclid(DAY_SECONDS), wall.rem_euclid(DAY_SECONDS) * SECOND + nanos)
    }

    /// The date on which `tick` stands for the given time of day.
    #[inline]
    pub(super) fn day_at(&self, tick: i64, time_of_day: i64) -> Option<i64> {
        let (day, time) = self.day_and_time(tick);
        if time == time_of_day {
            return Some(day);
        }
        let days_later = (time - time_of_day + DAY / 2).div_euclid(DAY);
        let (day, shift) = (day + days_later, time - time_of_day - days_later * DAY);
        // Some zones skip midnight itself, and that day then starts at one o'clock.
        let wall = day * DAY_SECONDS + time_of_day / SECOND;
        let skipped = matches!(self.offsets.of_wall(wall), Wall::Skipped { before }
            if shift % SECOND == 0 && wall - i64::from(before) == self.clock.seconds(tick).0);
        (skipped || self.may_drift && shift.abs() == HOUR).then_some(day)
    }
}

/// Finds the steps of one column's ticks.
#[derive(Debug)]
pub(crate) struct Locator<'a> {
    calendar: &'a Calendar,
    local: LocalDates<'a>,
    shortcut: Shortcut,
}

/// A way to a step that needs no arithmetic of dates.
#[derive(Debug)]
enum Shortcut {
    None,
    /// Most steps are evenly spaced in ticks: those ticks, and the step of the first.
    Even(Lattice, i64),
    /// The step of each point of a lattice.
    Listed(Lattice, Vec<Option<i64>>),
}

impl<'a> Locator<'a> {
    /// For `ticks` of `clock`. If the calendar counts absolute time in a zone, they must be instants.
    pub(crate) fn new(calendar: &'a Calendar, clock: &'a Clock, ticks: &RangeInclusive<i64>) -> Self {
        let local = match calendar.unit {
            Unit::Nanosecond if calendar.zone.is_some() => {
                LocalDates { clock, offsets: Offsets::default(), may_drift: false }
            }
            _ => LocalDates::new(clock, calendar.zone.as_ref(), ticks),
        };
        let spacing = match calendar.unit {
            Unit::Integer | Unit::Nanosecond | Unit::LocalNanosecond => Some(calendar.stride),
            Unit::Date(Dates::Daily) => calendar.stride.checked_mul(DAY),
            Unit::Date(_) => None,
        };
        let spacing = spacing.filter(|spacing| spacing % clock.tick() == 0 && local.offsets.is_constant());
        let mut locator = Self { calendar, local, shortcut: Shortcut::None };
        if let Some((spacing, first)) = spacing.zip(locator.step_by_calendar(*ticks.start())) {
            locator.shortcut = Shortcut::Even(Lattice::new(*ticks.start(), (spacing / clock.tick()) as u64), first);
        }
        locator
    }

    /// Whether [`Self::step`] has to work out each tick's date.
    pub(crate) fn is_slow(&self) -> bool {
        matches!(self.shortcut, Shortcut::None)
    }

    /// Works out the first `count` points of `lattice` in advance, which pays where many rows share each time.
    pub(crate) fn list(&mut self, lattice: Lattice, count: usize) -> Result<()> {
        let mut steps = memory::reserved(count, "the steps of the calendar")?;
        steps.extend((0..count as u64).map(|index| self.step_by_calendar(lattice.value(index))));
        self.shortcut = Shortcut::Listed(lattice, steps);
        Ok(())
    }

    /// The step of a tick within the range that this was made for, or `None` if it lies between steps.
    #[inline(always)]
    pub(crate) fn step(&self, tick: i64) -> Option<i64> {
        let known = match &self.shortcut {
            Shortcut::None => None,
            Shortcut::Even(lattice, first) => lattice.index(tick).map(|index| first.wrapping_add_unsigned(index)),
            Shortcut::Listed(lattice, steps) => lattice.index(tick).and_then(|index| *steps.get(index as usize)?),
        };
        known.or_else(|| self.step_by_calendar(tick))
    }

    /// Whether a tick falls on a weekend that a calendar of business days passes over.
    pub(crate) fn is_day_off(&self, tick: i64) -> bool {
        self.calendar.is_business_days() && Dates::Business.ordinal(self.local.day_and_time(tick).0).is_none()
    }

    #[inline(never)]
    fn step_by_calendar(&self, tick: i64) -> Option<i64> {
        let Calendar { unit, stride, phase, time_of_day, .. } = *self.calendar;
        let ordinal = match unit {
            Unit::Integer => i128::from(tick),
            Unit::Nanosecond | Unit::LocalNanosecond => {
                let (day, time) = self.local.day_and_time(tick);
                i128::from(day) * i128::from(DAY) + i128::from(time)
            }
            Unit::Date(dates) => dates.ordinal(self.local.day_at(tick, time_of_day)?)?.into(),
        };
        let distance = ordinal - i128::from(phase);
        match i64::try_from(distance) {
            Ok(distance) if stride == 1 => Some(distance),
            Ok(distance) => (distance % stride == 0).then_some(distance / stride),
            Err(_) if distance % i128::from(stride) == 0 => i64::try_from(distance / i128::from(stride)).ok(),
            Err(_) => None,
        }
    }
}
