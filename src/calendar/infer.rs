//! Finding the calendar of a set of times. Only the distinct times count, so neither the order of the rows nor the
//! way they fall into series can change the answer.

use std::ops::RangeInclusive;

use super::civil::{DAY, HOUR};
use super::locate::LocalDates;
use super::unit::{Dates, Unit};
use super::{Calendar, Clock, Frequency, Lattice, Locator, Zone};

/// The distinct times of a panel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Observed<'a> {
    /// Ascending, and at least one.
    pub(crate) ticks: &'a [i64],
    pub(crate) clock: &'a Clock,
    /// The zone that the calendar is to have.
    pub(crate) zone: Option<&'a Zone>,
}

/// How times contradict a stated frequency.
#[derive(Debug, PartialEq)]
pub(crate) enum Contradiction {
    /// One is for dates and the other for plain integers.
    Kind,
    /// This tick lies between its steps.
    Between(i64),
    /// The times lie on it, but plainly follow this coarser calendar.
    Coarser(Calendar),
}

impl<'a> Observed<'a> {
    /// The calendar that holds all the times in the fewest steps. A single date has none.
    pub(crate) fn infer(self) -> Option<Calendar> {
        let even = || i64::try_from(Lattice::spanning(self.ticks[0], self.ticks.iter().copied()).spacing()).ok();
        if self.clock.tick_nanos.is_none() {
            return Some(self.evenly(Unit::Integer, even()?.max(1), self.ticks[0]));
        }
        if self.ticks.len() < 2 {
            return None;
        }
        self.infer_dates().or_else(|| {
            let stride = even()?.checked_mul(self.clock.tick())?;
            let absolute = self.evenly(Unit::Nanosecond, stride, self.ticks[0]);
            let has_gaps = self.steps_spanned(&absolute) > self.ticks.len() as u64;
            Some(if has_gaps { self.infer_local_hours(stride).unwrap_or(absolute) } else { absolute })
        })
    }

    /// Readings at fixed local hours lie on a coarser grid on the wall clock than in absolute time, once the clocks
    /// have changed among them.
    fn infer_local_hours(self, absolute_stride: i64) -> Option<Calendar> {
        self.clock.zone.as_ref().and(self.zone).filter(|zone| !zone.is_fixed() && absolute_stride <= HOUR)?;
        let local = LocalDates::new(self.clock, self.zone, &self.range());
        let times = self.ticks.iter().map(|&tick| local.day_and_time(tick).1);
        let first = local.day_and_time(self.ticks[0]).1;
        let mut lattice = Lattice::new(first - DAY, DAY as u64);
        for time in times {
            if lattice.index(time).is_none() {
                lattice = Lattice::spanning(first - DAY, [lattice.value(1), time]);
            }
            if lattice.spacing() as i64 <= absolute_stride {
                return None;
            }
        }
        self.on_local_hours(lattice.spacing() as i64, self.ticks[0])
    }

    /// The calendar with the same local hours on every day, if `stride` allows one.
    fn on_local_hours(self, stride: i64, through: i64) -> Option<Calendar> {
        let time = LocalDates::new(self.clock, self.zone, &(through..=through)).day_and_time(through).1;
        let (unit, zone) = (Unit::LocalNanosecond, self.zone.cloned());
        (self.clock.zone.is_some() && (HOUR..DAY).contains(&stride) && DAY % stride == 0).then(|| Calendar {
            unit,
            stride,
            phase: time % stride,
            time_of_day: 0,
            zone,
        })
    }

    fn infer_dates(self) -> Option<Calendar> {
        let shortest_day = (22 * HOUR / self.clock.tick()) as u64;
        if self.ticks.windows(2).any(|pair| pair[1].abs_diff(pair[0]) < shortest_day) {
            return None;
        }
        let local = LocalDates::new(self.clock, self.zone, &self.range());
        // The latest time sets the time of day, unless a change of the clocks has moved that very one.
        let (time_of_day, days) = self.ticks.iter().rev().take(2).find_map(|&latest| {
            let time = local.day_and_time(latest).1;
            let mut days = Vec::with_capacity(self.ticks.len());
            for &tick in self.ticks {
                days.push(local.day_at(tick, time)?);
            }
            Some((time, days))
        })?;
        let fits = Dates::through(days[0]).filter_map(|dates| {
            let (first, last) = (dates.ordinal(days[0])?, dates.ordinal(days[days.len() - 1])?);
            let mut seen = 0;
            let ordinals = days.iter().map_while(|&day| dates.ordinal(day)).inspect(|_| seen += 1);
            let stride = Lattice::spanning(first, ordinals).spacing() as i64;
            // A few dates fall on every third business day by chance far more often than by design.
            let plausible = stride == 1 || stride > 1 && matches!(dates, Dates::Daily | Dates::Monthly(_));
            (seen == days.len() && plausible).then(|| ((last - first) / stride, dates, stride, first))
        });
        let (_, dates, stride, first) = fits.min_by_key(|&(steps, ..)| steps)?;
        Some(self.on_dates(dates, stride, first, time_of_day))
    }

    /// The calendar of a stated frequency, anchored on these times.
    pub(crate) fn anchor(self, frequency: &Frequency) -> Result<Calendar, Contradiction> {
        let integers = self.clock.tick_nanos.is_none();
        let years = frequency.years().filter(|_| self.ticks[0] >= 1000 && *self.range().end() <= 9999);
        let mut candidates = Vec::new();
        // Any one time may be the odd one out, so several get to propose an anchor.
        for tick in self.spread(5).map(|at| self.ticks[at]).rev() {
            match (frequency.unit, years) {
                (Some(Unit::Integer), _) if integers => {
                    candidates.push(self.evenly(Unit::Integer, frequency.stride, tick));
                }
                (_, Some(years)) if integers => candidates.push(self.evenly(Unit::Integer, years, tick)),
                (unit, _) if integers || unit == Some(Unit::Integer) => return Err(Contradiction::Kind),
                (Some(Unit::Nanosecond), _) => {
                    candidates.push(self.evenly(Unit::Nanosecond, frequency.stride, tick));
                    candidates.extend(self.on_local_hours(frequency.stride, tick));
                }
                _ => {
                    let (day, time) = LocalDates::new(self.clock, self.zone, &(tick..=tick)).day_and_time(tick);
                    candidates.extend(Dates::through(day).filter_map(|dates| {
                        let ordinal = dates.ordinal(day).filter(|&ordinal| frequency.allows(dates, ordinal))?;
                        Some(self.on_dates(dates, frequency.stride, ordinal, time))
                    }));
                }
            }
        }
        let Some(calendar) = candidates.iter().find(|calendar| self.between(calendar).next().is_none()) else {
            let best = candidates.iter().min_by_key(|calendar| self.between(calendar).count());
            let odd = best.and_then(|calendar| self.between(calendar).next());
            return Err(Contradiction::Between(odd.unwrap_or(self.ticks[0])));
        };
        let count = self.ticks.len() as u64;
        let convincing = |found: &Calendar| count >= 8 || count >= 4 && self.steps_spanned(found) == count;
        match self.infer() {
            Some(found) if found.is_coarser_than(calendar) && convincing(&found) => Err(Contradiction::Coarser(found)),
            _ => Ok(calendar.clone()),
        }
    }

    /// One reading at 10:30 turns an hourly calendar into a half-empty one of 30 minutes. If a few such strays are
    /// all that `inferred` rests on, this is the first of them, and the calendar that the other times follow.
    pub(crate) fn stray(self, inferred: &Calendar) -> Option<(i64, Calendar)> {
        const WINDOW: usize = 4;
        let count = self.ticks.len();
        if count < WINDOW + 2 || self.steps_spanned(inferred) < count as u64 * 3 / 2 {
            return None;
        }
        let proposals = self.spread(9).filter_map(|at| {
            let first = at.min(count - WINDOW);
            Self { ticks: &self.ticks[first..first + WINDOW], ..self }.infer()
        });
        let verdicts = proposals.filter(|proposal| proposal.is_coarser_than(inferred)).filter_map(|proposal| {
            let locator = Locator::new(&proposal, self.clock, &self.range());
            let steps = || self.ticks.iter().filter_map(|&tick| locator.step(tick));
            let strays = count - steps().count();
            let adjacent = steps().zip(steps().skip(1)).filter(|(step, next)| next.abs_diff(*step) == 1).count();
            (strays <= count.div_ceil(10) && adjacent * 2 >= count).then_some((strays, proposal))
        });
        let (_, calendar) = verdicts.min_by_key(|&(strays, _)| strays)?;
        let first = self.between(&calendar).next()?;
        Some((first, calendar))
    }

    /// Whether the time of day moves by an hour, as daylight saving makes it do when the real zone is not known.
    pub(crate) fn drifts(self, calendar: &Calendar) -> bool {
        matches!(calendar.unit, Unit::Date(_))
            && self.clock.zone.is_some()
            && self.zone.is_some_and(Zone::is_fixed)
            && self.ticks.iter().any(|tick| tick.abs_diff(self.ticks[0]) % (DAY / self.clock.tick()) as u64 != 0)
    }

    fn range(self) -> RangeInclusive<i64> {
        self.ticks[0]..=self.ticks[self.ticks.len() - 1]
    }

    /// So many positions among the times, from the first to the last.
    fn spread(self, count: usize) -> impl DoubleEndedIterator<Item = usize> {
        let last = self.ticks.len() - 1;
        (0..count).map(move |nth| nth * last / (count - 1))
    }

    /// The times that lie between the calendar's steps.
    fn between(self, calendar: &'a Calendar) -> impl Iterator<Item = i64> {
        let locator = Locator::new(calendar, self.clock, &self.range());
        self.ticks.iter().copied().filter(move |&tick| locator.step(tick).is_none())
    }

    /// The number of steps from the first time to the last, on a calendar that holds both.
    fn steps_spanned(self, calendar: &Calendar) -> u64 {
        let range = self.range();
        let locator = Locator::new(calendar, self.clock, &range);
        let ends = locator.step(*range.start()).zip(locator.step(*range.end()));
        ends.map_or(u64::MAX, |(first, last)| last.abs_diff(first).saturating_add(1))
    }

    fn evenly(self, unit: Unit, stride: i64, through: i64) -> Calendar {
        let phase = (i128::from(through) * i128::from(self.clock.tick())).rem_euclid(stride.into()) as i64;
        Calendar { unit, stride, phase, time_of_day: 0, zone: self.zone.cloned() }
    }

    fn on_dates(self, dates: Dates, stride: i64, through: i64, time_of_day: i64) -> Calendar {
        let phase = through.rem_euclid(stride);
        Calendar { unit: Unit::Date(dates), stride, phase, time_of_day, zone: self.zone.cloned() }
    }
}

impl Calendar {
    /// Business days do not count as coarser than days: a daily series may well lack its weekends.
    fn is_coarser_than(&self, other: &Self) -> bool {
        self.mean_step() > 1.5 * other.mean_step()
    }
}
