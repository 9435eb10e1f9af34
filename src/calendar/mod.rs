//! Frequencies and time zones: the regular grid of times on which every series lies.
//!
//! A calendar numbers its times with consecutive integers, the steps. Step 0 is the first one on or after
//! 1970-01-01, give or take a few days, so equal calendars give equal steps whatever data they came from.

mod civil;
mod clock;
mod features;
mod frequency;
pub(crate) mod holidays;
mod infer;
mod lattice;
mod locate;
mod moments;
#[cfg(test)]
mod tests;
mod unit;
mod zone;

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use civil::DAY;
pub(crate) use civil::{DAY_SECONDS, SECOND, days_since_1970, offset_name, parse_offset};
pub(crate) use clock::Clock;
pub(crate) use frequency::{Frequency, MONTHS, WEEKDAYS};
pub(crate) use infer::{Contradiction, Observed};
pub(crate) use lattice::Lattice;
pub(crate) use locate::Locator;
pub(crate) use moments::Moment;
use unit::{Dates, Unit};
use zone::Offsets;
pub(crate) use zone::{Wall, Zone};

use crate::error::{Error, Result};
use crate::memory;

/// A regular grid of times: step `n` is the unit's ordinal `phase + n × stride`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub(crate) struct Calendar {
    unit: Unit,
    stride: i64,
    /// In `0..stride`.
    phase: i64,
    /// For dates: nanoseconds after local midnight.
    time_of_day: i64,
    /// Without a zone, the calendar lies on the wall clock.
    zone: Option<Zone>,
}

impl Calendar {
    /// The finest that time features tell apart.
    pub(crate) const SECONDS: Self =
        Self { unit: Unit::Nanosecond, stride: SECOND, phase: 0, time_of_day: 0, zone: None };

    /// The mean length of a step, unless times are plain integers.
    pub(crate) fn step_seconds(&self) -> Option<f64> {
        (!self.is_integers()).then(|| self.mean_step() / SECOND as f64)
    }

    pub(crate) fn is_business_days(&self) -> bool {
        self.unit == Unit::Date(Dates::Business)
    }

    pub(crate) fn is_integers(&self) -> bool {
        self.unit == Unit::Integer
    }

    /// Whether it steps in absolute time, as hours do and days do not.
    pub(crate) fn is_absolute(&self) -> bool {
        self.unit == Unit::Nanosecond
    }

    pub(crate) fn zone(&self) -> Option<&Zone> {
        self.zone.as_ref()
    }

    /// Appends each step's wall-clock time, in nanoseconds since 1970-01-01. Plain integers have none: the result is
    /// then false.
    pub(crate) fn local_nanos(&self, steps: Range<i64>, out: &mut Vec<i128>) -> bool {
        if self.is_integers() {
            return false;
        }
        match self.zone().filter(|_| self.is_absolute()) {
            None => out.extend(steps.map(|step| self.position(step))),
            zone => {
                let offsets = self.offsets(zone, steps.start, steps.end);
                out.extend(steps.map(|step| self.position(step)).map(|at| at + in_nanos(offsets.at(in_seconds(at)))));
            }
        }
        true
    }

    /// The time of a step, for a message.
    pub(crate) fn describe(&self, step: i64) -> String {
        let position = self.position(step);
        match self.unit {
            Unit::Integer => position.to_string(),
            Unit::Date(_) => civil::spell(position, None, true),
            Unit::LocalNanosecond => civil::spell(position, None, false),
            Unit::Nanosecond => {
                let offset = self.offsets(self.zone(), step, step).at(in_seconds(position));
                civil::spell(position + in_nanos(offset), self.zone().map(|_| offset), false)
            }
        }
    }

    /// A step within one or two of a tick that may lie between steps, for a message.
    pub(crate) fn step_near(&self, tick: i64, clock: &Clock) -> i64 {
        let distance = i128::from(tick) * i128::from(clock.tick()) - self.position(0);
        match self.unit {
            Unit::Integer | Unit::Nanosecond | Unit::LocalNanosecond => distance.div_euclid(self.stride.into()) as i64,
            Unit::Date(_) => (distance as f64 / self.mean_step()).round() as i64,
        }
    }

    /// Whether ticks of so many nanoseconds can tell every step exactly.
    pub(crate) fn fits_ticks(&self, nanos: i64) -> bool {
        match self.unit {
            Unit::Integer => true,
            Unit::Nanosecond | Unit::LocalNanosecond => self.stride % nanos == 0 && self.phase % nanos == 0,
            Unit::Date(_) => self.time_of_day % nanos == 0,
        }
    }

    /// The steps as ticks of `clock`: the inverse of a [`Locator`]. The ticks must be fine enough.
    pub(crate) fn ticks(&self, steps: &[i64], clock: &Clock) -> Result<Vec<i64>> {
        let mut ticks = memory::reserved(steps.len(), "the time column")?;
        let (Some(&first), Some(&last)) = (steps.iter().min(), steps.iter().max()) else { return Ok(ticks) };
        let on_wall_clock = !self.is_absolute() || self.zone.is_none();
        let zone = clock.zone.as_ref().filter(|_| on_wall_clock).map(|own| self.zone().unwrap_or(own));
        let (offsets, range) = (self.offsets(zone, first, last), clock.range());
        for &step in steps {
            let mut nanos = self.position(step);
            if zone.is_some() {
                nanos -= in_nanos(offsets.of_wall(in_seconds(nanos)).offset());
            }
            let tick = i64::try_from(nanos / i128::from(clock.tick())).ok().filter(|tick| range.contains(tick));
            ticks.push(tick.ok_or_else(|| {
                let (time, latest) = (self.describe(step), clock.describe(*range.end()));
                Error::limit(format!(
                    "the time {time} is past the limit of the time column's type, {latest}; shorten the horizon"
                ))
            })?);
        }
        Ok(ticks)
    }

    /// The integer itself, or nanoseconds since 1970: in UTC for absolute steps in a zone, else on the wall clock.
    #[inline]
    pub(crate) fn position(&self, step: i64) -> i128 {
        // Billions of years, yet far from overflowing the arithmetic of dates.
        const FAR: i128 = 1 << 40;
        let ordinal = i128::from(step) * i128::from(self.stride) + i128::from(self.phase);
        match self.unit {
            Unit::Integer | Unit::Nanosecond | Unit::LocalNanosecond => ordinal,
            Unit::Date(dates) => {
                i128::from(dates.day(ordinal.clamp(-FAR, FAR) as i64)) * i128::from(DAY) + i128::from(self.time_of_day)
            }
        }
    }

    /// Whether observations could run from step `first` to `last`, with room for `earlier` steps before that one.
    pub(crate) fn can_span(&self, first: i64, last: i64, earlier: usize) -> bool {
        // Past the year 9999 in nanoseconds, and past any plain integer.
        const FAR: u128 = 1 << 68;
        let start = i64::try_from(earlier).ok().and_then(|earlier| last.checked_sub(earlier.max(1)));
        first <= last
            && last < i64::MAX
            && start.is_some()
            && [first, last].into_iter().all(|step| self.position(step).unsigned_abs() < FAR)
    }

    fn offsets(&self, zone: Option<&Zone>, first_step: i64, last_step: i64) -> Offsets {
        Offsets::new(zone, in_seconds(self.position(first_step)), in_seconds(self.position(last_step)))
    }

    /// The mean distance between the positions of consecutive steps.
    pub(crate) fn mean_step(&self) -> f64 {
        self.unit.mean_length() * self.stride as f64
    }

    /// The same in days, or in the times' own unit where they are plain numbers.
    pub(crate) fn mean_step_days(&self) -> f64 {
        self.mean_step() / self.day_length()
    }
}

#[inline]
fn in_seconds(nanos: i128) -> i64 {
    match i64::try_from(nanos) {
        Ok(nanos) => nanos.div_euclid(SECOND),
        Err(_) => nanos.div_euclid(SECOND.into()).clamp(i64::MIN.into(), i64::MAX.into()) as i64,
    }
}

#[inline]
fn in_nanos(offset: i32) -> i128 {
    (i64::from(offset) * SECOND).into()
}

impl Serialize for Calendar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Calendar {
    /// A calendar comes back from a model file, which may hold anything.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let calendar = Self::deserialize(deserializer)?;
        let sound = (0..calendar.stride).contains(&calendar.phase) && (0..DAY).contains(&calendar.time_of_day);
        sound.then_some(calendar).ok_or_else(|| serde::de::Error::custom("the calendar is not a possible one"))
    }
}
