//! Where a time lies in its minute, hour, day, week, month and year, from -0.5 to 0.5, as GluonTS defines it.

use std::ops::Range;

use super::Calendar;
use super::civil::{DAY, DAY_SECONDS, HOUR, SECOND, first_day, month_and_day, weekday};
use super::unit::{Anchor, Dates, Unit};
use crate::config::TimeFeature::{self, *};
use crate::error::{Error, Result};

impl Calendar {
    /// `features`, with those that vary from step to step in place of `Auto`.
    pub(crate) fn resolve_features(&self, features: &[TimeFeature]) -> Result<Vec<TimeFeature>> {
        const FINEST_FIRST: [TimeFeature; 6] =
            [SecondOfMinute, MinuteOfHour, HourOfDay, DayOfWeek, DayOfMonth, DayOfYear];
        let suitable: &[TimeFeature] = match self.step_seconds().map(|seconds| seconds as i64) {
            None if features.iter().any(|&feature| feature != Auto) => {
                return Err(Error::config("time_features needs dates, but the time column holds plain integers"));
            }
            None => &[],
            Some(..60) => &FINEST_FIRST,
            Some(..3600) => &FINEST_FIRST[1..],
            Some(..DAY_SECONDS) => &FINEST_FIRST[2..],
            Some(seconds) => match seconds / DAY_SECONDS {
                ..7 => &FINEST_FIRST[3..],
                7..30 => &[DayOfMonth, WeekOfYear],
                30..365 => &[MonthOfYear],
                _ => &[],
            },
        };
        let each = |feature| if feature == Auto { suitable.to_vec() } else { vec![feature] };
        Ok(features.iter().copied().flat_map(each).collect())
    }

    /// Appends `[steps, features]`, by the local clock. They must be resolved.
    pub(crate) fn push_features(&self, features: &[TimeFeature], steps: Range<i64>, out: &mut Vec<f32>) {
        self.push_features_at(features, steps, out, |time| time);
    }

    /// The same for the periods of pandas, which GluonTS reads. A month, a quarter or a year counts as its last day,
    /// and an hour or a day as its start.
    pub(crate) fn push_period_features(&self, features: &[TimeFeature], steps: Range<i64>, out: &mut Vec<f32>) {
        let whole = |unit: &i64| matches!(self.unit, Unit::Date(_)) || self.stride % unit == 0;
        let unit = [DAY, HOUR, 60 * SECOND].into_iter().find(whole).unwrap_or(1);
        self.push_features_at(features, steps, out, |time| match self.unit {
            Unit::Date(Dates::Monthly(anchor)) => {
                let ends = matches!(anchor, Anchor::END | Anchor::LastBusinessDay);
                let months = [12, 3].into_iter().find(|months| !ends && self.stride % months == 0).unwrap_or(1);
                let month = month_and_day(time.div_euclid(DAY.into()) as i64).0;
                i128::from(first_day(month + months) - 1) * i128::from(DAY)
            }
            _ => time - time.rem_euclid(unit.into()),
        });
    }

    fn push_features_at(
        &self,
        features: &[TimeFeature],
        steps: Range<i64>,
        out: &mut Vec<f32>,
        moment: impl Fn(i128) -> i128,
    ) {
        const BLOCK: usize = 4096;
        let mut times = Vec::new();
        for first in steps.clone().step_by(BLOCK) {
            times.clear();
            self.local_nanos(first..steps.end.min(first.saturating_add(BLOCK as i64)), &mut times);
            for time in times.iter().map(|&time| moment(time)) {
                let (day, second) = (time.div_euclid(DAY.into()) as i64, time.rem_euclid(DAY.into()) as i64 / SECOND);
                out.extend(features.iter().map(|&feature| value(feature, day, second)));
            }
        }
    }
}

fn value(feature: TimeFeature, day: i64, second: i64) -> f32 {
    let of_year = |day: i64| day - first_day(month_and_day(day).0.div_euclid(12) * 12);
    let (index, count) = match feature {
        Auto => unreachable!("the features are resolved"),
        SecondOfMinute => (second % 60, 60),
        MinuteOfHour => (second / 60 % 60, 60),
        HourOfDay => (second / 3600, 24),
        DayOfWeek => (weekday(day), 7),
        DayOfMonth => (month_and_day(day).1 - 1, 31),
        DayOfYear => (of_year(day), 366),
        // An ISO week belongs to the year of its Thursday.
        WeekOfYear => (of_year(day - weekday(day) + 3) / 7, 53),
        MonthOfYear => (month_and_day(day).0.rem_euclid(12), 12),
    };
    (index as f64 / f64::from(count - 1) - 0.5) as f32
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;
    use jiff::civil::date;

    use super::*;

    /// The expected values are those of `pandas.period_range`.
    #[test]
    fn a_period_counts_as_in_pandas() {
        let monthly = |anchor, stride, phase| Calendar {
            unit: Unit::Date(Dates::Monthly(anchor)),
            stride,
            phase,
            ..Calendar::SECONDS
        };
        let half_past = Calendar { stride: HOUR, phase: HOUR / 2, ..Calendar::SECONDS };
        for (calendar, step, minute, day, of_year) in [
            (monthly(Anchor::START, 1, 0), 601, 0, 29, 60),
            (monthly(Anchor::START, 3, 0), 201, 0, 30, 182),
            (monthly(Anchor::END, 3, 2), 201, 0, 30, 182),
            (monthly(Anchor::START, 12, 0), 50, 0, 31, 366),
            (half_past.clone(), 25, 0, 2, 2),
            (Calendar { stride: 3 * HOUR / 4, ..half_past }, 1, 15, 1, 1),
        ] {
            let mut found = Vec::new();
            calendar.push_period_features(&[MinuteOfHour, DayOfMonth, DayOfYear], step..step + 1, &mut found);
            let indices =
                found.iter().zip([59.0, 30.0, 365.0]).map(|(value, last)| ((value + 0.5) * last).round() as i32);
            assert_eq!(indices.collect::<Vec<_>>(), [minute, day - 1, of_year - 1], "{calendar}");
        }
    }

    #[test]
    fn features_agree_with_jiff() {
        for day in -1500..3000i64 {
            let second = (day * 7919).rem_euclid(DAY_SECONDS);
            let time = date(1970, 1, 1).at(0, 0, 0, 0) + day.days() + second.seconds();
            for (feature, index, last) in [
                (SecondOfMinute, i16::from(time.second()), 59),
                (MinuteOfHour, time.minute().into(), 59),
                (HourOfDay, time.hour().into(), 23),
                (DayOfWeek, time.weekday().to_monday_zero_offset().into(), 6),
                (DayOfMonth, (time.day() - 1).into(), 30),
                (DayOfYear, time.day_of_year() - 1, 365),
                (WeekOfYear, (time.iso_week_date().week() - 1).into(), 52),
                (MonthOfYear, (time.month() - 1).into(), 11),
            ] {
                let expected = f32::from(index) / last as f32 - 0.5;
                assert!((value(feature, day, second) - expected).abs() < 1e-6, "{feature:?} of {time}");
            }
        }
    }
}
