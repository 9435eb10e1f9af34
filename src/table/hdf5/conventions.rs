//! The attributes of the CF conventions that change what a dataset's numbers mean: the marks of missing values,
//! packing, and units such as `days since 2000-01-01`.

use std::sync::Arc;

use crate::arrays::hdf5::Dataset;
use crate::config::DataConfig;
use crate::error::{Result, Warning};
use crate::memory;
use crate::table::roles::map;
use crate::table::spelling::read_times;
use crate::table::times::{DAY_SECONDS, SECOND};
use crate::table::{Column, MISSING, TimeUnit, Times, Values};

/// 15 October 1582, in days from 1970. The standard calendar is the Julian one before it.
const GREGORIAN_START: i128 = -141_427;

pub(super) fn apply(column: Column, dataset: &Dataset, warnings: &mut Vec<Warning>) -> Result<Column> {
    let column = unpack(mask(column, dataset)?, dataset)?;
    let numeric = matches!(column.values, Values::Floats(_) | Values::Integers(_));
    let Some(units) = dataset.text_attribute("units").filter(|units| numeric && units.contains(" since ")) else {
        return Ok(column);
    };
    let calendar = dataset.text_attribute("calendar").unwrap_or_else(|| "standard".into());
    if let Some(clock) = Clock::new(&units, &calendar.to_lowercase())
        && let Some(times) = clock.times(&column)?
    {
        return Ok(Column::new(column.name(), Values::Times(times)));
    }
    let name = column.name();
    let message = format!("column `{name}` stays plain numbers: `{units}` on the {calendar} calendar gives no dates");
    warnings.push(Warning::new("time_units", message));
    Ok(column)
}

fn mask(column: Column, dataset: &Dataset) -> Result<Column> {
    let marks: Vec<f64> =
        ["_FillValue", "missing_value"].iter().filter_map(|name| dataset.number_attribute(name)).collect();
    // A mark for f32 values is often stored as an f64.
    let is_mark = |value: f64| marks.iter().any(|&mark| value == mark || value == f64::from(mark as f32));
    Ok(match &column.values {
        _ if marks.is_empty() => column,
        Values::Floats(values) => {
            column.with_values(Values::Floats(map(values, |value| if is_mark(value) { f64::NAN } else { value })?))
        }
        Values::Integers(values) => {
            let masked = |value| if marks.contains(&(value as f64)) { MISSING } else { value };
            column.with_values(Values::Integers(map(values, masked)?))
        }
        _ => column,
    })
}

fn unpack(column: Column, dataset: &Dataset) -> Result<Column> {
    let [scale, offset] = ["scale_factor", "add_offset"].map(|name| dataset.number_attribute(name));
    let unpacked = |value: f64| value * scale.unwrap_or(1.0) + offset.unwrap_or(0.0);
    let values = match &column.values {
        _ if scale.or(offset).is_none() => return Ok(column),
        Values::Floats(values) => map(values, unpacked)?,
        Values::Integers(values) => {
            map(values, |value| if value == MISSING { f64::NAN } else { unpacked(value as f64) })?
        }
        _ => return Ok(column),
    };
    Ok(Column::new(column.name(), Values::Floats(values)))
}

/// Counts of `step` since `origin`, both in nanoseconds.
struct Clock {
    step: i64,
    origin: i128,
    zone: Option<Arc<str>>,
}

impl Clock {
    /// None for months and years, which CF takes as fixed fractions, and for the calendars of climate models.
    fn new(units: &str, calendar: &str) -> Option<Self> {
        let (step, origin) = units.split_once(" since ")?;
        let step = match step.trim().to_lowercase().as_str() {
            "weeks" | "week" => 7 * DAY_SECONDS * SECOND,
            "days" | "day" | "d" => DAY_SECONDS * SECOND,
            "hours" | "hour" | "hrs" | "hr" | "h" => 3600 * SECOND,
            "minutes" | "minute" | "mins" | "min" => 60 * SECOND,
            "seconds" | "second" | "secs" | "sec" | "s" => SECOND,
            "milliseconds" | "millisecond" | "ms" => 1_000_000,
            "microseconds" | "microsecond" | "us" => 1000,
            "nanoseconds" | "nanosecond" | "ns" => 1,
            _ => return None,
        };
        // Anything but a year of four digits first could be read in another order than CF's.
        let origin = Some(origin.trim()).filter(|origin| origin.find('-') == Some(4))?;
        let Times { ticks, unit, zone } = read_times(&[&padded(origin)], &DataConfig::default(), None).ok()?.times;
        let origin = i128::from(ticks[0]) * i128::from(unit.nanos());
        let gregorian = match calendar {
            "standard" | "gregorian" => origin >= GREGORIAN_START * i128::from(TimeUnit::Days.nanos()),
            other => other == "proleptic_gregorian",
        };
        gregorian.then_some(Self { step, origin, zone })
    }

    /// In the coarsest unit that holds them all. None if some are out of its range.
    fn times(self, counts: &Column) -> Result<Option<Times>> {
        // A fraction of a day is never exact, so floats are rounded to the millisecond.
        let grain = self.step.min(1_000_000);
        let nanos = |row: usize| match &counts.values {
            Values::Integers(counts) if counts[row] != MISSING => {
                Some(self.origin + i128::from(counts[row]) * i128::from(self.step))
            }
            Values::Floats(counts) if counts[row].is_finite() => {
                let grains = (counts[row] * (self.step / grain) as f64).round() as i64;
                Some(self.origin + i128::from(grains) * i128::from(grain))
            }
            _ => None,
        };
        let rows = counts.rows();
        let holds_all = |unit: &TimeUnit| (0..rows).filter_map(nanos).all(|time| time % i128::from(unit.nanos()) == 0);
        let dates = self.zone.is_none() && self.step >= TimeUnit::Days.nanos();
        let units = [TimeUnit::Days, TimeUnit::Seconds, TimeUnit::Milliseconds, TimeUnit::Microseconds];
        let unit = units.into_iter().skip(usize::from(!dates)).find(holds_all).unwrap_or(TimeUnit::Nanoseconds);
        let mut ticks: Vec<i64> = memory::reserved(rows, "a column")?;
        let tick = |time: i128| (time / i128::from(unit.nanos())).try_into().ok();
        ticks.extend((0..rows).map_while(|row| nanos(row).map_or(Some(MISSING), tick)));
        Ok((ticks.len() == rows).then(|| Times { ticks: ticks.into(), unit, zone: self.zone }))
    }
}

/// `1970-01-01 00:00:00.0` for `1970-1-1 0:0:0.0`.
fn padded(origin: &str) -> String {
    let mut padded = String::new();
    for run in origin.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if matches!(run, [b'0'..=b'9']) && !padded.ends_with('.') {
            padded.push('0');
        }
        padded.push_str(&String::from_utf8_lossy(run));
    }
    padded
}
