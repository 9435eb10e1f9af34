//! Times that a configuration names, and the steps that they fall on.

use std::ops::{Range, RangeInclusive};

use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;

use super::civil::{DAY, days_since_1970, first_day, month_and_day, weekday};
use super::unit::{Anchor, Dates, Unit};
use super::zone::Offsets;
use super::{Calendar, in_nanos, in_seconds};
use crate::error::{Error, Result};

/// A whole day, or one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    /// Counted from 1970-01-01.
    Day(i64),
    /// On the scale of [`Calendar::position`].
    Instant(i128),
}

impl From<Date> for Moment {
    fn from(date: Date) -> Self {
        Self::Day(days_since_1970(date))
    }
}

fn day_of(nanos: i128) -> i64 {
    nanos.div_euclid(DAY.into()) as i64
}

impl Calendar {
    /// Reads ISO 8601 dates and times, or whole numbers if the calendar counts those. Data frames
    /// write dates as midnights, so a list of nothing but local midnights is one of days.
    pub(crate) fn moments<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Result<Vec<Moment>> {
        if self.is_integers() {
            let number = |text: &str| {
                let unread = |_| Error::config(format!("`{text}` is not a whole number, as the data's times are"));
                text.parse::<i64>().map(|number| Moment::Instant(number.into())).map_err(unread)
            };
            return texts.map(number).collect();
        }
        let times: Vec<_> = texts.map(|text| self.read(text)).collect::<Result<_>>()?;
        let all_days = times.iter().all(|(wall, _)| wall % i128::from(DAY) == 0);
        let moment = |(wall, position): (i128, Option<i128>)| match position {
            Some(position) if !all_days => Moment::Instant(position),
            _ => Moment::Day(day_of(wall)),
        };
        Ok(times.into_iter().map(moment).collect())
    }

    /// The time on this calendar's wall clock and, unless it is only a date, its position.
    fn read(&self, text: &str) -> Result<(i128, Option<i128>)> {
        let pieces = Pieces::parse(text.trim()).map_err(|_| {
            Error::config(format!("cannot read `{text}`; write a date as 2024-12-31, and a time as 2024-12-31T18:00"))
        })?;
        let since_midnight = pieces.time().map_or(0, |time| time.duration_since(Time::midnight()).as_nanos());
        let written = i128::from(days_since_1970(pieces.date())) * i128::from(DAY) + since_midnight;
        let (Some(offset), Some(zone)) = (pieces.to_numeric_offset(), self.zone()) else {
            return Ok((written, pieces.time().map(|_| self.position_of_wall(written))));
        };
        let utc = written - in_nanos(offset.seconds());
        let second = in_seconds(utc);
        let wall = utc + in_nanos(Offsets::new(Some(zone), second, second).at(second));
        Ok((wall, Some(if self.is_absolute() { utc } else { wall })))
    }

    fn position_of_wall(&self, wall: i128) -> i128 {
        let (zone, second) = (self.zone().filter(|_| self.is_absolute()), in_seconds(wall));
        wall - in_nanos(Offsets::new(zone, second, second).of_wall(second).offset())
    }

    /// The position at which a moment begins.
    pub(crate) fn start_of(&self, moment: Moment) -> i128 {
        match moment {
            Moment::Day(day) => self.position_of_wall(i128::from(day) * i128::from(DAY)),
            Moment::Instant(position) => position,
        }
    }

    /// The first step at or after a position.
    pub(crate) fn step_from(&self, position: i128) -> i64 {
        // Far beyond any series, yet with room to add a window.
        const FAR: i128 = i64::MAX as i128 - (1 << 32);
        let distance = position - self.position(0);
        if !matches!(self.unit, Unit::Date(_)) {
            return (-(-distance).div_euclid(self.stride.into())).clamp(-FAR, FAR) as i64;
        }
        // No choice of dates strays further than this from even steps.
        let near = (distance as f64 / self.mean_step()) as i64;
        (near - 4..near + 5).find(|&step| self.position(step) >= position).unwrap_or(near)
    }

    /// The steps that a moment covers, moved by `offset`. A day covers each step within it, and
    /// moves by days. Otherwise it is the one step that holds the moment, and moves by steps.
    pub(crate) fn steps_of(&self, moment: Moment, offset: i64) -> Range<i64> {
        let step = match (moment, self.unit) {
            (Moment::Instant(position), Unit::Date(_)) => return self.steps_of(Moment::Day(day_of(position)), offset),
            (Moment::Instant(position), _) => self.step_from(position + 1) - 1,
            (Moment::Day(day), _)
                if self.mean_step() <= DAY as f64 || (self.is_business_days() && self.stride == 1) =>
            {
                return self.step_of_day(day + offset)..self.step_of_day(day + offset + 1);
            }
            (Moment::Day(day), _) => self.step_holding(day),
        };
        step + offset..step + offset + 1
    }

    fn step_of_day(&self, day: i64) -> i64 {
        self.step_from(self.start_of(Moment::Day(day)))
    }

    /// A time at the end of a month stands for the period that it ends. A weekly one stands for its
    /// week, from Monday to Sunday, and any other for the period that it starts.
    fn step_holding(&self, day: i64) -> i64 {
        let month = month_and_day(day).0;
        match self.unit {
            Unit::Date(Dates::Monthly(Anchor::END | Anchor::LastBusinessDay | Anchor::LastWeekday(_))) => {
                self.step_of_day(first_day(month))
            }
            Unit::Date(Dates::Monthly(_)) => self.step_of_day(first_day(month + 1)) - 1,
            Unit::Date(Dates::SemiMonthly(_, 31)) => self.step_of_day(day),
            Unit::Date(Dates::Daily) if self.stride % 7 == 0 => self.step_of_day(day + 7 - weekday(day)) - 1,
            _ => self.step_of_day(day + 1) - 1,
        }
    }

    /// The local years of the first and the last of `steps`.
    pub(crate) fn years(&self, steps: &Range<i64>) -> RangeInclusive<i16> {
        let [first, last] = [steps.start, steps.end - 1].map(|step| {
            let mut wall = Vec::new();
            self.local_nanos(step..step + 1, &mut wall);
            let year = 1970 + month_and_day(day_of(wall.first().copied().unwrap_or(0))).0.div_euclid(12);
            year.clamp(-9999, 9999) as i16
        });
        first..=last
    }

    /// Whether all steps are equally long, as months and business days are not.
    pub(crate) fn is_even(&self) -> bool {
        matches!(self.unit, Unit::Integer | Unit::Nanosecond | Unit::LocalNanosecond | Unit::Date(Dates::Daily))
    }

    /// The positions in a day, or 1 where times are plain numbers. Periods are given in this unit.
    pub(crate) fn day_length(&self) -> f64 {
        if self.is_integers() { 1.0 } else { DAY as f64 }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::calendar::civil::HOUR;

    fn calendar(unit: serde_json::Value, stride: i64, phase: i64, zone: Option<&str>) -> Calendar {
        serde_json::from_value(json!({"unit": unit, "stride": stride, "phase": phase, "time_of_day": 0, "zone": zone}))
            .unwrap()
    }

    /// The first step that the time covers, and how many it does.
    fn covered(calendar: &Calendar, time: &str, offset: i64) -> (String, usize) {
        let steps = calendar.steps_of(calendar.moments([time].into_iter()).unwrap()[0], offset);
        (calendar.describe(steps.start), steps.count())
    }

    #[test]
    fn a_day_covers_its_hours_in_local_time() {
        let berlin = calendar(json!("nanosecond"), HOUR, 0, Some("Europe/Berlin"));
        for (time, offset, first, count) in [
            ("2024-10-27", 0, "2024-10-27T00:00:00+02:00", 25),
            ("2024-03-30 00:00:00", 1, "2024-03-31T00:00:00+01:00", 23),
            ("2024-07-01T18:30", -2, "2024-07-01T16:00:00+02:00", 1),
            ("2024-10-27T01:00Z", 0, "2024-10-27T02:00:00+01:00", 1),
        ] {
            assert_eq!(covered(&berlin, time, offset), (first.to_owned(), count), "{time}");
        }
    }

    #[test]
    fn a_day_falls_in_the_period_that_holds_it() {
        let (days, months) = (json!({"date": "daily"}), |day: u8| json!({"date": {"monthly": {"day": day}}}));
        // 2024-05-15 is a Wednesday, and step 0 of days is a Thursday.
        for (unit, stride, phase, offset, first, count) in [
            (days.clone(), 1, 0, -1, "2024-05-14", 1),
            (days.clone(), 7, 4, 0, "2024-05-13", 1),
            (days.clone(), 7, 3, 0, "2024-05-19", 1),
            (days, 7, 1, 1, "2024-05-24", 1),
            (json!({"date": "business"}), 1, 0, 2, "2024-05-17", 1),
            (json!({"date": "business"}), 1, 0, 3, "2024-05-20", 0),
            (months(1), 1, 0, 0, "2024-05-01", 1),
            (months(20), 1, 0, 0, "2024-05-20", 1),
            (months(31), 1, 0, -1, "2024-04-30", 1),
            (months(1), 3, 0, 0, "2024-04-01", 1),
            (months(31), 3, 2, 0, "2024-06-30", 1),
            (months(1), 12, 0, 0, "2024-01-01", 1),
        ] {
            let calendar = calendar(unit, stride, phase, None);
            assert_eq!(covered(&calendar, "2024-05-15", offset), (first.to_owned(), count), "{calendar}");
        }
        assert_eq!(covered(&calendar(json!("integer"), 5, 1, None), "-3", 1), ("1".to_owned(), 1));
    }

    #[test]
    fn every_step_is_found_from_its_own_position() {
        let units = [json!("business"), json!({"semi_monthly": [1, 15]}), json!({"monthly": "last_business_day"})];
        for calendar in units.map(|unit| calendar(json!({ "date": unit }), 1, 0, None)) {
            for step in (-20_000..20_000).step_by(7) {
                let position = calendar.position(step);
                assert_eq!([position, position + 1].map(|position| calendar.step_from(position)), [step, step + 1]);
            }
        }
    }
}
