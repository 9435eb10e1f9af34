//! Where an axis has its ticks, and what they say.

use std::iter::successors;
use std::ops::Range;

use jiff::civil::{self, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp};

const SECOND: i128 = 1_000_000_000;
const MINUTE: i128 = 60 * SECOND;
const HOUR: i128 = 60 * MINUTE;
const DAY: i128 = 24 * HOUR;
const MEAN_MONTH: i128 = 2_629_746 * SECOND;

/// What the numbers along an axis mean.
#[derive(Clone)]
pub(super) enum Scale {
    Linear,
    /// Counts, which have no ticks between them.
    Whole,
    Log,
    /// Places that have names, such as weekdays.
    Named(Vec<(f64, String)>),
    /// Nanoseconds after `zero`, which counts from 1970. An f64 could not tell close times apart by itself.
    Time {
        zero: i128,
        zone: TimeZone,
        /// The nanoseconds below which there is nothing to tell.
        resolution: i128,
    },
}

pub(super) struct Tick {
    /// As [`Scale::place`] gives it.
    pub(super) at: f64,
    pub(super) label: String,
    /// A second line that holds for this tick and the next ones, such as the year of a month.
    pub(super) context: Option<String>,
}

impl Scale {
    /// Where a value lies along the axis. It is not finite if the value cannot be shown.
    pub(super) fn place(&self, value: f64) -> f64 {
        match self {
            Self::Log => value.log10(),
            // The span between two places must be finite too.
            _ if value.is_finite() => value.clamp(-1e307, 1e307),
            _ => f64::NAN,
        }
    }

    /// Round values within `range`, about `most` of them at most.
    pub(super) fn ticks(&self, range: &Range<f64>, most: usize) -> Vec<Tick> {
        let least_step = (range.end - range.start) / most.max(2) as f64;
        let mut ticks = match self {
            Self::Linear => linear(range, least_step),
            Self::Whole => linear(range, least_step.max(1.0)),
            Self::Named(names) => {
                names.iter().map(|(at, name)| Tick { at: *at, label: name.clone(), context: None }).collect()
            }
            Self::Log => logarithmic(range, least_step),
            Self::Time { zero, zone, resolution } => {
                times(range, (least_step as i128).max(*resolution), *zero, zone).unwrap_or_default()
            }
        };
        ticks.retain(|tick| (range.start..=range.end).contains(&tick.at));
        for index in (1..ticks.len()).rev() {
            if ticks[index].context == ticks[index - 1].context {
                ticks[index].context = None;
            }
        }
        ticks
    }
}

/// The multiples of 1, 2 or 5 times a power of ten.
fn linear(range: &Range<f64>, least_step: f64) -> Vec<Tick> {
    let power = 10f64.powf(least_step.log10().floor());
    let step = [1.0, 2.0, 5.0].map(|m| m * power).into_iter().find(|step| *step >= least_step).unwrap_or(10.0 * power);
    let exponent = |value: f64| (value.log10() + 1e-9).floor() as i32;
    let (last_digit, first_digit) = (exponent(step), exponent(range.start.abs().max(range.end.abs())));
    let digits = |count: i32| count.clamp(0, 17) as usize;
    let label = |at: f64| match first_digit {
        -4..=8 => format!("{at:.0$}", digits(-last_digit)),
        _ if at == 0.0 => "0".into(),
        _ => format!("{at:.0$e}", digits(first_digit - last_digit)),
    };
    let first = (range.start / step).ceil();
    let count = ((range.end - range.start) / step) as usize;
    // Adding zero turns -0 into 0.
    let places = (0..=count.min(100)).map(|index| (first + index as f64) * step + 0.0);
    places.map(|at| Tick { at, label: label(at), context: None }).collect()
}

fn logarithmic(range: &Range<f64>, least_step: f64) -> Vec<Tick> {
    if range.end - range.start < 1.0 {
        let values = 10f64.powf(range.start)..10f64.powf(range.end);
        let least_step = (values.end - values.start) * least_step / (range.end - range.start);
        return linear(&values, least_step).into_iter().map(|tick| Tick { at: tick.at.log10(), ..tick }).collect();
    }
    let multiples: &[i32] = if least_step <= 0.33 { &[1, 2, 5] } else { &[1] };
    let tick = |multiple: i32, power: i32| Tick {
        at: f64::from(power) + f64::from(multiple).log10(),
        label: match power {
            -4..=4 => format!("{:.1$}", f64::from(multiple) * 10f64.powi(power), (-power).max(0) as usize),
            _ => format!("{multiple}e{power}"),
        },
        context: None,
    };
    (range.start.floor() as i32..=range.end.ceil() as i32)
        .filter(|power| power % least_step.ceil() as i32 == 0)
        .flat_map(|power| multiples.iter().map(move |&multiple| tick(multiple, power)))
        .collect()
}

/// Round times on the zone's own clock and calendar.
fn times(range: &Range<f64>, least_step: i128, zero: i128, zone: &TimeZone) -> Option<Vec<Tick>> {
    let start = zone.to_datetime(Timestamp::from_nanosecond(zero + range.start as i128).ok()?);
    let fractions = (0..9).flat_map(|power| [1, 2, 5].map(|multiple| multiple * 10i128.pow(power)));
    let clock = [SECOND, MINUTE].into_iter().flat_map(|unit| [1, 2, 5, 10, 15, 30].map(|count| count * unit));
    let longer = [1, 2, 3, 6, 12, 24, 2 * 24, 4 * 24, 7 * 24, 14 * 24].map(|hours| hours * HOUR);

    let (first, step, formats) = match fractions.chain(clock).chain(longer).find(|step| *step >= least_step) {
        Some(step) => {
            // Counted from a Monday, so that weeks start on one.
            let past = start.duration_since(civil::date(1970, 1, 5).into()).as_nanos().rem_euclid(step);
            let first = start.checked_sub(SignedDuration::try_from_nanos_i128(past)?).ok()?;
            let formats = match step {
                DAY.. => ("%-d %b", Some("%Y")),
                MINUTE.. => ("%H:%M", Some("%-d %b %Y")),
                _ => ("%H:%M:%S%.f", Some("%-d %b %Y")),
            };
            (first, Span::new().try_nanoseconds(step as i64).ok()?, formats)
        }
        None => {
            let years = (0..4).flat_map(|power| [12, 24, 60].map(|months| months * 10i32.pow(power)));
            let months = [1, 2, 3, 6].into_iter().chain(years).find(|&n| i128::from(n) * MEAN_MONTH >= least_step)?;
            let month = (i32::from(start.year()) * 12 + i32::from(start.month()) - 1).div_euclid(months) * months;
            let first = civil::Date::new(month.div_euclid(12) as i16, month.rem_euclid(12) as i8 + 1, 1).ok()?;
            let formats = if months < 12 { ("%b", Some("%Y")) } else { ("%Y", None) };
            (first.into(), Span::new().try_months(months).ok()?, formats)
        }
    };
    let tick = |time: DateTime| {
        let instant = zone.to_timestamp(time).ok()?;
        // A time that the clocks skipped is called what they showed instead.
        let shown = zone.to_datetime(instant);
        Some(Tick {
            at: (instant.as_nanosecond() - zero) as f64,
            label: shown.strftime(formats.0).to_string(),
            context: formats.1.map(|format| shown.strftime(format).to_string()),
        })
    };
    let times = successors(Some(first), |time| time.checked_add(step).ok());
    Some(times.map_while(tick).take_while(|tick| tick.at <= range.end).take(100).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: &Scale, range: Range<f64>, most: usize) -> String {
        let label = |tick: Tick| tick.context.map_or(tick.label.clone(), |more| format!("{} ({more})", tick.label));
        scale.ticks(&range, most).into_iter().map(label).collect::<Vec<_>>().join(", ")
    }

    fn time_labels(start: &str, days: f64, zone: &str) -> String {
        let zero = start.parse::<Timestamp>().unwrap().as_nanosecond();
        let scale = Scale::Time { zero, zone: TimeZone::get(zone).unwrap(), resolution: 1 };
        labels(&scale, 0.0..days * DAY as f64, 5)
    }

    #[test]
    fn numbers_are_round_at_any_scale() {
        assert_eq!(labels(&Scale::Linear, -0.25..0.45, 4), "-0.2, 0.0, 0.2, 0.4");
        assert_eq!(labels(&Scale::Linear, 1.1e-12..2.7e-12, 4), "1.5e-12, 2.0e-12, 2.5e-12");
        assert_eq!(labels(&Scale::Whole, 2021.5..2024.2, 10), "2022, 2023, 2024");
        assert_eq!(labels(&Scale::Log, -6.5..0.5, 4), "1e-6, 0.0001, 0.01, 1");
        assert_eq!(labels(&Scale::Log, -1.1..0.1, 6), "0.1, 0.2, 0.5, 1");
    }

    #[test]
    fn times_are_round_on_the_local_calendar() {
        assert_eq!(time_labels("1990-06-01T00:00Z", 6000.0, "UTC"), "1995, 2000, 2005");
        assert_eq!(time_labels("2023-09-10T00:00Z", 330.0, "UTC"), "Oct (2023), Jan (2024), Apr, Jul");
        assert_eq!(time_labels("2024-05-01T00:00Z", 22.0, "UTC"), "6 May (2024), 13 May, 20 May");
        assert_eq!(
            time_labels("2024-10-26T09:30Z", 1.6, "Europe/Berlin"),
            "12:00 (26 Oct 2024), 00:00 (27 Oct 2024), 12:00, 00:00 (28 Oct 2024)"
        );
    }
}
