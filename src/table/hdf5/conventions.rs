//! The attributes of the CF conventions that change what a dataset's numbers mean: the marks of missing values,
//! packing, and units such as `days since 2000-01-01`.

use std::sync::Arc;

use arrow_schema::DataType;

use crate::arrays::hdf5::{Dataset, Element};
use crate::calendar::{DAY_SECONDS, SECOND};
use crate::config::DataConfig;
use crate::error::{Result, Warning};
use crate::memory;
use crate::table::roles::map;
use crate::table::spelling::read_times;
use crate::table::{Column, MISSING, TimeUnit, Times, Values};

/// 15 October 1582, in days from 1970. The standard calendar is the Julian one before it.
const GREGORIAN_START: i128 = -141_427;
/// What netCDF leaves in floats that were never written, where there is no `_FillValue`.
const NETCDF_FILL: f64 = 9.969_209_968_386_869e36;

pub(super) fn apply(column: Column, dataset: &Dataset, warnings: &mut Vec<Warning>) -> Result<Column> {
    let column = Packing::of(dataset, warnings).undo(column)?;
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

/// How stored numbers stand for values.
struct Packing {
    marks: Vec<f64>,
    least: f64,
    most: f64,
    /// What to add to a negative integer, if it stands for an unsigned one.
    wrap: i64,
    scale: Option<f64>,
    offset: Option<f64>,
}

impl Packing {
    fn of(dataset: &Dataset, warnings: &mut Vec<Warning>) -> Self {
        let mut numbers = |name: &str| {
            dataset.numbers_attribute(name).unwrap_or_else(|| {
                let message = format!("the attribute `{name}` of `{}` cannot be read, and is ignored", dataset.path);
                let warning = Warning::new("attribute_ignored", message);
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
                Vec::new()
            })
        };
        let (marks, range) = ([numbers("_FillValue"), numbers("missing_value")].concat(), numbers("valid_range"));
        let [least, most, scale, offset] =
            ["valid_min", "valid_max", "scale_factor", "add_offset"].map(|name| numbers(name).first().copied());
        let unsigned = dataset.text_attribute("_Unsigned").is_some_and(|text| text.eq_ignore_ascii_case("true"));
        let wrap = match dataset.element {
            Element::Number(number) if unsigned && number.bytes < 8 => 1i64 << (8 * number.bytes),
            _ => 0,
        };
        let wrapped = |value: f64| if value < 0.0 { value + wrap as f64 } else { value };
        Self {
            marks: marks.into_iter().map(wrapped).collect(),
            least: least.or(range.first().copied()).map_or(f64::NEG_INFINITY, wrapped),
            most: most.or(range.get(1).copied()).map_or(f64::INFINITY, wrapped),
            wrap,
            scale,
            offset,
        }
    }

    fn is_missing(&self, value: f64) -> bool {
        value < self.least || value > self.most || value == NETCDF_FILL || self.marks.contains(&value)
    }

    fn undo(mut self, column: Column) -> Result<Column> {
        if column.origin == Some(DataType::Float32) {
            // The attributes of f32 values are often stored as f64.
            let bounds = [&mut self.least, &mut self.most];
            self.marks.iter_mut().chain(bounds).for_each(|value| *value = f64::from(*value as f32));
        }
        let packed = self.scale.or(self.offset).is_some();
        let float = |value: f64| match value {
            _ if self.is_missing(value) => f64::NAN,
            _ if packed => value * self.scale.unwrap_or(1.0) + self.offset.unwrap_or(0.0),
            _ => value,
        };
        let unwrapped = |value: i64| if value < 0 { value + self.wrap } else { value };
        let values = match &column.values {
            Values::Floats(values) => Values::Floats(map(values, float)?),
            Values::Integers(values) if packed => Values::Floats(map(values, |value| float(unwrapped(value) as f64))?),
            Values::Integers(values) => Values::Integers(map(values, |value| match unwrapped(value) {
                value if self.is_missing(value as f64) => MISSING,
                value => value,
            })?),
            _ => return Ok(column),
        };
        Ok(if packed || self.wrap > 0 { Column::new(column.name(), values) } else { column.with_values(values) })
    }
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
        // A fraction of a day is never exact, so floats are rounded: to the millisecond, or to what 32 bits can tell.
        let blur = match counts.as_floats() {
            Some(values) if counts.origin == Some(DataType::Float32) => {
                values.iter().fold(0.0, |most, value| value.abs().max(most))
                    * f64::from(f32::EPSILON)
                    * self.step as f64
            }
            _ => 0.0,
        };
        let grain = [1_000_000, SECOND, 60 * SECOND, 900 * SECOND].into_iter().find(|&grain| grain as f64 > blur);
        let grain = self.step.min(grain.unwrap_or(3600 * SECOND));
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
