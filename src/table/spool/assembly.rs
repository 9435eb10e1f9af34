//! A spool's pieces as whole columns, each in the type that its role needs.

use std::mem::discriminant;
use std::sync::Arc;
use std::time::Duration;

use arrow_buffer::Buffer;
use foldhash::HashMap;

use super::piece::Piece;
use super::places::{Places, Spooled};
use super::{Chunk, Family, Spool};
use crate::config::DataConfig;
use crate::error::{Error, Result, Warning};
use crate::memory;
use crate::table::csv::{Settled, counted_dates, settle_text};
use crate::table::labels::Interner;
use crate::table::limits::{grow, out_of_memory};
use crate::table::spelling::{DateOrder, Habit};
use crate::table::{Column, Contents, Format, MISSING, NO_LABEL, Style, Table, Text, Times, Values};

/// A spool that takes no more rows.
pub(crate) struct Assembly {
    config: DataConfig,
    tape: Buffer,
    chunks: Vec<Chunk>,
    by_name: HashMap<Arc<str>, usize>,
    readings: Vec<Reading>,
    /// A sample of each column, typed as the whole would be. They differ in length.
    sample: Table,
    spooled: Spooled,
    /// That of earlier rows, which these follow.
    earlier_order: Option<DateOrder>,
    warnings: Vec<Warning>,
    read_time: Duration,
}

/// How the sources of one family are read.
struct Reading {
    is_csv: bool,
    habit: Habit,
    /// By column.
    samples: HashMap<usize, Witness>,
}

/// A column's sample as it came and as it was settled, and its rows in the spool.
struct Witness {
    raw: Column,
    settled: Column,
    rows: Arc<[usize]>,
    has_several_zones: bool,
}

impl Spool {
    /// It must have a row.
    pub(crate) fn close(self) -> Result<Assembly> {
        let counted = |(warning, more): &(Warning, usize)| match more {
            0 => warning.clone(),
            _ => Warning::new(&warning.code, format!("{warning} (and {more} more such)")),
        };
        let mut warnings: Vec<Warning> = self.warnings.iter().map(counted).collect();
        let (mut readings, mut style) = (Vec::new(), Style::default());
        for family in &self.families {
            let (reading, own) = self.settle(family, &mut warnings)?;
            readings.push(reading);
            style = style.or(own);
        }
        let (mut columns, mut samples) = (Vec::new(), HashMap::default());
        for (number, (name, _)) in self.columns.iter().enumerate() {
            let witnesses = || readings.iter().filter_map(|reading| reading.samples.get(&number));
            columns.push(Column::concat(&witnesses().map(|witness| witness.settled.clone()).collect::<Vec<_>>())?);
            samples.insert(name.clone(), witnesses().flat_map(|witness| witness.rows.iter().copied()).collect());
        }
        let spooled = Spooled {
            places: Arc::new(Places { sources: self.sources, jumps: self.lines.finish()? }),
            samples: HashMap::default(),
            first_row: 0,
            habit: readings[0].habit,
            style,
            scratch: self.scratch,
            originals: Vec::new(),
        };
        Ok(Assembly {
            config: self.config.data,
            tape: self.values.finish::<u8>()?.into_inner(),
            chunks: self.chunks,
            by_name: self.by_name,
            readings,
            sample: table(columns, Spooled { samples, ..spooled.clone() }),
            spooled,
            earlier_order: self.style.date_order,
            warnings,
            read_time: self.read_time,
        })
    }

    fn settle(&self, family: &Family, warnings: &mut Vec<Warning>) -> Result<(Reading, Style)> {
        let own = || (0..self.columns.len()).filter_map(|number| Some((number, family.samples.get(&number)?)));
        let raw = own().map(|(number, sample)| sample.column(&self.columns[number].0)).collect::<Result<Vec<_>>>()?;
        let (mut settled, mut style) = (Settled { columns: raw.clone(), habit: family.habit, date_order: None }, None);
        if let Some(separator) = family.separator {
            let marks = own().flat_map(|(_, sample)| sample.marks()).collect();
            let habit = self.style.habit(separator).unwrap_or(family.habit);
            settled = settle_text(raw.clone(), marks, habit, &self.config.data, warnings)?;
            style = Some(Style::of(separator, settled.habit, settled.date_order.or(family.date_order)));
        }
        let samples = own().zip(raw).zip(settled.columns).map(|(((number, sample), raw), settled)| {
            (
                number,
                Witness { raw, settled, rows: sample.rows[..].into(), has_several_zones: sample.has_several_zones() },
            )
        });
        let reading = Reading { is_csv: family.separator.is_some(), habit: settled.habit, samples: samples.collect() };
        Ok((reading, style.unwrap_or_default()))
    }
}

fn table(columns: Vec<Column>, spooled: Spooled) -> Table {
    Table(Arc::new(Contents::new(columns, Format::Spooled(Box::new(spooled)))))
}

impl Assembly {
    /// A table whose columns suit the same roles as the whole ones. Only their types and names may be relied on.
    pub(crate) fn sample(&self) -> &Table {
        &self.sample
    }

    /// The whole table, with only these of the sample's columns. Its values are mapped from scratch files.
    pub(crate) fn finish(mut self, time: &Column, labels: &[&Column], numbers: &[&Column]) -> Result<Table> {
        let (mut columns, mut originals) = (vec![self.times(time)?], Vec::new());
        for (column, are_labels) in labels.iter().map(|c| (c, true)).chain(numbers.iter().map(|c| (c, false))) {
            if !columns.iter().any(|done| done.name == column.name) {
                columns.push(if are_labels { self.labels(column, &mut originals)? } else { self.numbers(column)? });
            }
        }
        let contents = Contents::new(columns, Format::Spooled(Box::new(Spooled { originals, ..self.spooled })));
        Ok(Table(Arc::new(Contents { warnings: self.warnings, read_time: self.read_time, ..contents })))
    }

    /// The column's piece in each chunk.
    fn pieces(&self, column: &Column) -> Result<Vec<(&Chunk, &Piece)>> {
        let number = self.by_name[column.name()];
        let mut pieces = Vec::new();
        for chunk in &self.chunks {
            let at = chunk.pieces.binary_search_by_key(&number, |(number, _)| *number).map_err(|_| {
                let source = &self.spooled.places.source(chunk.first_row).name;
                Error::data(format!("{source} has no column `{}`, which other rows have", column.name))
            })?;
            pieces.push((chunk, &chunk.pieces[at].1));
        }
        Ok(pieces)
    }

    fn load(&self, piece: &Piece) -> Result<Column> {
        self.spooled.scratch.check_cancelled()?;
        piece.read(&self.tape)
    }

    /// What `read` makes of `pieces` when they follow the column's sample. They start with `chunk`.
    fn beside_sample(
        &self,
        column: &Column,
        chunk: &Chunk,
        pieces: Vec<Column>,
        read: impl Fn(&Table, &Column, &Witness) -> Result<Column>,
    ) -> Result<Column> {
        let reading = &self.readings[chunk.family];
        let witness = &reading.samples[&self.by_name[column.name()]];
        let joined = Column::concat(&[vec![witness.raw.clone()], pieces].concat())?;
        let samples = [(column.name.clone(), witness.rows.clone())].into_iter().collect();
        let spooled = Spooled { samples, first_row: chunk.first_row, habit: reading.habit, ..self.spooled.clone() };
        let both = read(&table(Vec::new(), spooled), &joined, witness)?;
        Ok(both.slice(witness.rows.len(), both.rows() - witness.rows.len()))
    }

    fn numbers(&self, column: &Column) -> Result<Column> {
        let mut tape = self.spooled.scratch.tape()?;
        for (chunk, piece) in self.pieces(column)? {
            let mut piece = self.load(piece)?.renamed(&column.name);
            if matches!(piece.values, Values::Text(_)) {
                piece = self.beside_sample(column, chunk, vec![piece], |table, column, _| {
                    Ok(column.with_values(Values::Floats(table.numbers(column, &self.config)?)))
                })?;
            }
            tape.push(&self.sample.numbers(&piece, &self.config)?)?;
        }
        Ok(Column::new(&column.name, Values::Floats(tape.finish()?)))
    }

    fn read_times(&self, table: &Table, column: &Column, witness: &Witness) -> Result<Column> {
        let in_earlier_order = self.earlier_order.and_then(|order| column.reading(&self.config, Some(order)));
        let as_settled = || witness.settled.as_times().and_then(|_| column.reading(&self.config, None));
        in_earlier_order.or_else(as_settled).map_or_else(|| table.times(column, &self.config), Ok)
    }

    /// A few times in the type that holds them all.
    fn time_sample(&mut self, column: &Column) -> Result<Column> {
        let (pieces, number) = (self.pieces(column)?, self.by_name[column.name()]);
        let mut samples = Vec::new();
        for (chunk, _) in (0..self.readings.len()).filter_map(|at| pieces.iter().find(|(chunk, _)| chunk.family == at))
        {
            let again = vec![self.readings[chunk.family].samples[&number].raw.clone()];
            // A fault is first met in the sample itself, whose rows have their places.
            samples.push(
                self.beside_sample(column, chunk, again, |table, column, own| self.read_times(table, column, own))?,
            );
        }
        let sample = Column::concat(&samples)?;
        if matches!(sample.values, Values::Text(_)) {
            return Err(unlike_times(column));
        }
        let zones = || self.readings.iter().filter_map(|reading| reading.samples[&number].settled.as_times()?.2);
        let has_several = zones().any(|zone| Some(zone) != sample.as_times().and_then(|(.., zone)| zone))
            || self.readings.iter().any(|reading| reading.samples[&number].has_several_zones);
        match (&sample.values, &self.config.timezone) {
            (Values::Times(times), Some(stated)) if has_several => {
                Ok(sample.with_values(Values::Times(Times { zone: Some(stated[..].into()), ..times.clone() })))
            }
            _ => {
                let message = format!(
                    "column `{}` has several time zones, so its times are taken in UTC; set data.timezone for days and \
                     seasons to follow local time",
                    column.name
                );
                self.warnings.extend(has_several.then(|| Warning::new("mixed_offsets", message)));
                Ok(sample)
            }
        }
    }

    fn times(&mut self, column: &Column) -> Result<Column> {
        let sample = self.time_sample(column)?;
        let (mut tape, mut pending) = (self.spooled.scratch.tape()?, Vec::new());
        let pieces = self.pieces(column)?;
        for (at, (chunk, piece)) in pieces.iter().enumerate() {
            pending.push(self.load(piece)?);
            // Small files are read together, or the sample would cost more than they do.
            let first = pieces[at + 1 - pending.len()].0;
            let is_small = chunk.first_row + piece.rows() - first.first_row < self.spooled.scratch.batch / 16;
            if is_small && pieces.get(at + 1).is_some_and(|(next, _)| next.family == chunk.family) {
                continue;
            }
            let times = match std::mem::take(&mut pending) {
                only if only.len() == 1 && only[0].as_times().is_some() => only[0].clone(),
                all => {
                    self.beside_sample(column, first, all, |table, column, own| self.read_times(table, column, own))?
                }
            };
            match in_type_of(&sample, times)?.map(|times| times.values) {
                Some(Values::Integers(ticks) | Values::Times(Times { ticks, .. })) => tape.push(&ticks)?,
                _ => return Err(unlike_times(column)),
            };
        }
        let ticks = tape.finish()?;
        Ok(sample.with_values(match &sample.values {
            Values::Times(times) => Values::Times(Times { ticks, ..times.clone() }),
            _ => {
                let is_csv = self.readings.iter().any(|reading| reading.is_csv);
                self.warnings.extend(is_csv.then(|| counted_dates(&column.name, &ticks, &self.config)).flatten());
                Values::Integers(ticks)
            }
        }))
    }

    /// The column as text. If it came as something else, `originals` gains the value of each label.
    fn labels(&self, column: &Column, originals: &mut Vec<Column>) -> Result<Column> {
        let (mut tape, mut labels, mut distinct) =
            (self.spooled.scratch.tape()?, Interner::default(), Distinct::default());
        for (_, piece) in self.pieces(column)? {
            let piece = self.load(piece)?.renamed(&column.name);
            let mut codes = memory::reserved(piece.rows(), "a column")?;
            if !is_typed(column) {
                labels.recode(&piece.labels()?, &mut codes)?;
            } else {
                let unlike = || Error::data(format!("column `{}` has types that do not go together", column.name));
                match in_type_of(column, piece)?.ok_or_else(unlike)?.values {
                    // Adding 0 makes one value of the two zeros.
                    Values::Floats(values) => {
                        let bits = |value: &f64| if value.is_nan() { MISSING } else { (value + 0.0).to_bits() as i64 };
                        distinct.recode(values.iter().map(bits), &mut codes)?;
                    }
                    Values::Integers(values) | Values::Times(Times { ticks: values, .. }) => {
                        distinct.recode(values.iter().copied(), &mut codes)?;
                    }
                    _ => return Err(unlike()),
                }
            }
            tape.push(&codes)?;
        }
        let codes = tape.finish()?;
        if !is_typed(column) {
            return Ok(column.with_values(Values::Text(Text { codes, ..labels.finish(Vec::new()) })));
        }
        let original = distinct.finish(column);
        // Distinct values have distinct labels, which are coded in order.
        let text = Text { codes, ..original.labels()? };
        originals.push(original);
        Ok(Column::new(&column.name, Values::Text(text)))
    }
}

fn is_typed(column: &Column) -> bool {
    matches!(column.values, Values::Floats(_) | Values::Integers(_) | Values::Times(_))
}

/// `piece` in the type and unit of `sample`, if that can hold it.
fn in_type_of(sample: &Column, piece: Column) -> Result<Option<Column>> {
    let kind = |column: &Column| {
        (discriminant(&column.values), column.as_times().map(|(_, unit, zone)| (unit, zone.is_some())))
    };
    if kind(&piece) == kind(sample) {
        return Ok(Some(piece));
    }
    let both = Column::concat(&[sample.clone(), piece])?;
    Ok((kind(&both) == kind(sample)).then(|| both.slice(sample.rows(), both.rows() - sample.rows())))
}

fn unlike_times(column: &Column) -> Error {
    Error::data(format!(
        "column `{}` is of different kinds from file to file: its times must all be plain integers, all have a time \
         zone, or all have none",
        column.name
    ))
}

/// Gives each distinct number or time the next code. Floats go by their bits.
#[derive(Default)]
struct Distinct {
    codes: HashMap<i64, u32>,
    values: Vec<i64>,
}

impl Distinct {
    fn recode(&mut self, values: impl Iterator<Item = i64>, codes: &mut Vec<u32>) -> Result<()> {
        let mut last = (MISSING, NO_LABEL);
        for value in values {
            if value != last.0 {
                last = (value, if value == MISSING { NO_LABEL } else { self.code(value)? });
            }
            codes.push(last.1);
        }
        Ok(())
    }

    fn code(&mut self, value: i64) -> Result<u32> {
        if let Some(&code) = self.codes.get(&value) {
            return Ok(code);
        }
        self.codes.try_reserve(1).map_err(|_| out_of_memory())?;
        grow(&mut self.values, 1)?;
        self.codes.insert(value, self.values.len() as u32);
        self.values.push(value);
        Ok(self.values.len() as u32 - 1)
    }

    /// The value of each code and then a missing one, in the type of `column`.
    fn finish(mut self, column: &Column) -> Column {
        self.values.push(MISSING);
        column.with_values(match &column.values {
            Values::Floats(_) => {
                let float = |&bits: &i64| if bits == MISSING { f64::NAN } else { f64::from_bits(bits as u64) };
                Values::Floats(self.values.iter().map(float).collect())
            }
            Values::Times(times) => Values::Times(Times { ticks: self.values.into(), ..times.clone() }),
            _ => Values::Integers(self.values.into()),
        })
    }
}
