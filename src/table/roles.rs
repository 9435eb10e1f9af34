//! A column as what its role needs: numbers, times or labels.

use arrow_buffer::ScalarBuffer;
use arrow_schema::DataType;
use foldhash::HashMap;

use super::cells::Cells;
use super::csv::counted_dates;
use super::labels::{Interner, NO_LABEL, Text};
use super::spelling::{
    Dated, Habit, Mark, Misread, SERIAL_HINT, are_serial_months, is_date, is_missing, is_number, quoted, read_numbers,
    read_times,
};
use super::{Column, Format, MISSING, Table, Times, Values};
use crate::config::{Auto, DataConfig};
use crate::error::{Error, Result, Warning};
use crate::memory;

/// How many values tell what a column mostly holds.
const SAMPLE: usize = 100;

impl Table {
    /// A column of this table as numbers, NaN where missing. Floats are shared, not copied. Text is parsed, and the
    /// error names the column, line and value. Infinities are passed on.
    pub(crate) fn numbers(&self, column: &Column, config: &DataConfig) -> Result<ScalarBuffer<f64>> {
        match &column.values {
            Values::Floats(values) => Ok(values.clone()),
            Values::Integers(values) => map(values, |value| if value == MISSING { f64::NAN } else { value as f64 }),
            Values::Text(text) => {
                let habit = match &self.0.format {
                    Format::Csv(dialect) => dialect.habit,
                    Format::Spooled(spooled) => spooled.habit,
                    _ => Habit::Plain,
                };
                let labels = text.labels_in_use();
                let numbers = read_numbers(&labels, config.decimal.given().map(Mark::new), habit);
                text.spread(&numbers.map_err(|misread| self.misread(column, text, misread))?.values, f64::NAN)
            }
            Values::Times(_) => Err(Error::data(format!("column `{}` holds times, not numbers", column.name))),
            Values::Unusable { reason, .. } => Err(column.unusable(reason)),
        }
    }

    /// A column of this table as [`Values::Times`], or as [`Values::Integers`] if its times are plain whole numbers.
    /// Text and compact dates (20240131) are parsed. Rows without a time hold [`MISSING`].
    pub(crate) fn times(&self, column: &Column, config: &DataConfig) -> Result<Column> {
        if column.as_times().is_some() {
            return Ok(column.clone());
        }
        let automatic = config.date_format == Auto::Auto;
        let text = match column.whole_numbers()? {
            Some(values) if automatic && !are_compact_dates(&values, 6) && !are_serial_months(&values) => {
                return Ok(column.with_values(Values::Integers(values)));
            }
            Some(values) if automatic => Column::new("", Values::Integers(values)).labels()?,
            _ => column.labels()?,
        };
        let labels = text.labels_in_use();
        let Dated { times, .. } = read_times(&labels, config, None).map_err(|mut misread| {
            // Among numbers, it is the one that is not whole that is wrong.
            let is_whole =
                |label: &str| is_missing(label) || label.trim().parse().ok().and_then(whole_number).is_some();
            if automatic
                && misread.reason != SERIAL_HINT
                && is_whole(labels[misread.index])
                && let Some(index) = labels.iter().position(|label| !is_whole(label))
            {
                let reason = "is not a whole number like the other times; correct it, or set data.date_format".into();
                misread = Misread { index, reason };
            }
            self.misread(column, &text, misread)
        })?;
        Ok(Column::new(&column.name, Values::Times(Times { ticks: text.spread(&times.ticks, MISSING)?, ..times })))
    }

    /// For what [`Self::times`] gave. Other formats have a type for dates, and a spool has warned already.
    pub(crate) fn doubt_about_times(&self, times: &Column, config: &DataConfig) -> Option<Warning> {
        let counts = times.as_integers().filter(|_| matches!(self.0.format, Format::Csv(_)))?;
        counted_dates(&times.name, counts, config)
    }

    fn misread(&self, column: &Column, text: &Text, Misread { index, reason }: Misread) -> Error {
        let row = text.codes.iter().position(|&code| code as usize == index).unwrap_or(0);
        let place = match &self.0.format {
            Format::Spooled(spooled) => spooled.place(Some(column), row),
            _ => self.place(row),
        };
        Error::data(format!("column `{}`, {place}: {} {reason}", column.name, quoted(&text.labels[index])))
    }
}

impl Column {
    /// This column as times that continue plain integers, if it can. A few of those may look like dates, as 200101 does.
    pub(crate) fn counts(&self, config: &DataConfig) -> Result<Option<Self>> {
        let values = if config.date_format == Auto::Auto { self.whole_numbers()? } else { None };
        Ok(values.map(|values| self.with_values(Values::Integers(values))))
    }

    fn whole_numbers(&self) -> Result<Option<ScalarBuffer<i64>>> {
        Ok(match &self.values {
            Values::Integers(values) => Some(values.clone()),
            Values::Floats(values) if values.iter().all(|&value| whole_number(value).is_some()) => {
                Some(map(values, |value| whole_number(value).unwrap_or(MISSING))?)
            }
            Values::Text(text) => {
                let read = |label: &&str| match label.trim() {
                    label if is_missing(label) => Some(MISSING),
                    label => label.parse().ok().or_else(|| whole_number(label.parse().ok()?)),
                };
                let values: Option<Vec<i64>> = text.labels_in_use().iter().map(read).collect();
                values.map(|values| text.spread(&values, MISSING)).transpose()?
            }
            Values::Floats(_) | Values::Times(_) | Values::Unusable { .. } => None,
        })
    }

    /// Whether this is a candidate for the default target: numbers, or text that is mostly numbers. Flags, empty
    /// columns and the row numbers that data frames save are not.
    pub(crate) fn holds_numbers(&self) -> bool {
        match &self.values {
            Values::Floats(values) => values.iter().any(|value| !value.is_nan()),
            Values::Integers(values) => {
                let unnamed = ["column ", "Unnamed: "].iter().any(|start| self.name.starts_with(start));
                let counts = || values.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
                let is_index = self.name.starts_with("__index_level_") || (unnamed && counts());
                !is_index && self.origin != Some(DataType::Boolean)
            }
            Values::Text(text) => mostly(text, is_number),
            Values::Times(_) | Values::Unusable { .. } => false,
        }
    }

    /// Whether this is a candidate for the default time column: times, or text or integers that spell dates.
    pub(crate) fn holds_dates(&self, config: &DataConfig) -> bool {
        let fits_format = |label: &str| config.date_format != Auto::Auto && read_times(&[label], config, None).is_ok();
        match &self.values {
            Values::Times(_) => true,
            Values::Text(text) => mostly(text, |label| is_date(label) || fits_format(label)),
            Values::Integers(values) => {
                let mut present = values.iter().filter(|value| **value != MISSING).take(SAMPLE).peekable();
                are_compact_dates(values, 8)
                    || (present.peek().is_some() && present.all(|value| fits_format(&value.to_string())))
            }
            Values::Floats(_) | Values::Unusable { .. } => false,
        }
    }

    /// The column as keys or categories. Text is shared, not copied; 7, 7.0 and "7" give the same label.
    pub(crate) fn labels(&self) -> Result<Text> {
        match &self.values {
            Values::Text(text) => Ok(text.clone()),
            Values::Floats(values) => self.spelled(values.iter().map(|value| value.to_bits())),
            Values::Integers(values) | Values::Times(Times { ticks: values, .. }) => {
                self.spelled(values.iter().map(|value| value.cast_unsigned()))
            }
            Values::Unusable { reason, .. } => Err(self.unusable(reason)),
        }
    }

    /// Spells each distinct value once. `bits` tells the rows' values apart.
    fn spelled(&self, bits: impl Iterator<Item = u64>) -> Result<Text> {
        let (mut cells, mut labels, mut label) = (Cells::new(self, &mut None), Interner::default(), String::new());
        let mut known: HashMap<u64, u32> = HashMap::default();
        let mut last = None;
        let mut codes = memory::to_fill(self.rows(), "a column")?;
        codes.extend(bits.enumerate().map(|(row, bits)| match last {
            Some((last, code)) if last == bits => code,
            _ => {
                let code = *known.entry(bits).or_insert_with(|| {
                    label.clear();
                    cells.get(row).push(&mut label);
                    if label.is_empty() { NO_LABEL } else { labels.code(&label) }
                });
                last = Some((bits, code));
                code
            }
        }));
        Ok(labels.finish(codes))
    }
}

pub(super) fn map<T: Copy, U: arrow_buffer::ArrowNativeType>(
    values: &[T],
    convert: impl Fn(T) -> U,
) -> Result<ScalarBuffer<U>> {
    let mut converted = memory::to_fill(values.len(), "a column")?;
    converted.extend(values.iter().map(|&value| convert(value)));
    Ok(converted.into())
}

fn whole_number(value: f64) -> Option<i64> {
    if value.is_nan() { Some(MISSING) } else { (value.fract() == 0.0 && value.abs() < 9e15).then_some(value as i64) }
}

fn mostly(text: &Text, passes: impl Fn(&str) -> bool) -> bool {
    let sample = text.labels.iter().filter(|label| !is_missing(label)).take(SAMPLE);
    sample.clone().filter(|label| passes(label)).count() * 2 > sample.count()
}

/// Whether numbers spell dates such as 20240131, with at least so many digits. A mistyped one among full dates does
/// not make them plain numbers, but 202413 does, since it may be a week or a count.
fn are_compact_dates(values: &[i64], digits: u32) -> bool {
    let present = || values.iter().filter(|value| **value != MISSING);
    match present().next().and_then(|first| first.checked_ilog10()).map(|log| log + 1) {
        Some(6) if digits <= 6 => {
            present().all(|value| (1800..=2200).contains(&(value / 100)) && (1..=12).contains(&(value % 100)))
        }
        Some(8 | 10 | 12 | 14) => {
            let sample = present().step_by(values.len().div_ceil(SAMPLE) | 1);
            sample.clone().filter(|value| is_date(&value.to_string())).count() * 10 >= sample.count() * 9
        }
        _ => false,
    }
}
