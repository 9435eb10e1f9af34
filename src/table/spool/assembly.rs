//! A spool's pieces as whole columns, each in the type that its role needs.

use std::mem::discriminant;
use std::sync::Arc;

use arrow_buffer::Buffer;
use foldhash::HashMap;

use super::piece::Piece;
use super::places::{Places, Spooled};
use super::{Chunk, Family, Spool};
use crate::config::{Auto, DataConfig};
use crate::error::{Error, Result, Warning};
use crate::table::csv::{Settled, settle_text};
use crate::table::spelling::{DateOrder, Habit, Mark};
use crate::table::{Column, Contents, Format, Style, Table, Values};

/// A spool that takes no more rows.
pub(crate) struct Assembly {
    pub(super) config: DataConfig,
    tape: Buffer,
    chunks: Vec<Chunk>,
    pub(super) by_name: HashMap<Arc<str>, usize>,
    pub(super) readings: Vec<Reading>,
    /// A sample of each column, typed as the whole would be. They differ in length.
    sample: Table,
    pub(super) spooled: Spooled,
    /// That of earlier rows, which these follow.
    pub(super) earlier_order: Option<DateOrder>,
    /// Whether the times of those rows are plain integers.
    pub(super) follows_integers: bool,
    pub(super) warnings: Vec<Warning>,
}

/// How the sources of one family are read.
pub(super) struct Reading {
    pub(super) is_csv: bool,
    habit: Habit,
    /// By column.
    pub(super) samples: HashMap<usize, Witness>,
}

/// A column's sample as it came and as it was settled, and its rows in the spool.
pub(super) struct Witness {
    pub(super) raw: Column,
    pub(super) settled: Column,
    rows: Arc<[usize]>,
    pub(super) has_several_zones: bool,
    /// Between commas, a chunk's points are taken for decimal marks before other rows can say otherwise.
    has_misread_points: bool,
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
            follows_integers: false,
            warnings,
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
        let has_commas = family.separator == Some(b',')
            && settled.habit == Habit::Proven(Mark::Comma)
            && self.config.data.decimal == Auto::Auto;
        let samples = own().zip(raw).zip(settled.columns).map(|(((number, sample), raw), settled)| {
            (
                number,
                Witness {
                    raw,
                    settled,
                    rows: sample.rows[..].into(),
                    has_several_zones: sample.has_several_zones(),
                    has_misread_points: has_commas && sample.has_points(),
                },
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
    pub(crate) fn finish(
        mut self,
        time: &Column,
        follows_integers: bool,
        labels: &[&Column],
        numbers: &[&Column],
    ) -> Result<Table> {
        self.follows_integers = follows_integers;
        let (mut columns, mut originals) = (vec![self.times(time)?], Vec::new());
        for (column, are_labels) in labels.iter().map(|c| (c, true)).chain(numbers.iter().map(|c| (c, false))) {
            if !columns.iter().any(|done| done.name == column.name) {
                columns.push(if are_labels { self.labels(column, &mut originals)? } else { self.numbers(column)? });
            }
        }
        let contents = Contents::new(columns, Format::Spooled(Box::new(Spooled { originals, ..self.spooled })));
        Ok(Table(Arc::new(Contents { warnings: self.warnings, ..contents })))
    }

    /// The column's piece in each chunk.
    pub(super) fn pieces(&self, column: &Column) -> Result<Vec<(&Chunk, &Piece)>> {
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

    pub(super) fn load(&self, piece: &Piece) -> Result<Column> {
        self.spooled.scratch.check_cancelled()?;
        piece.read(&self.tape)
    }

    /// What `read` makes of `pieces` when they follow the column's sample. They start with `chunk`.
    pub(super) fn beside_sample(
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
            if self.readings[chunk.family].samples[&self.by_name[column.name()]].has_misread_points {
                return Err(Error::data(format!(
                    "column `{}` has numbers with a point, but other rows have decimal commas; set data.decimal",
                    column.name
                )));
            }
            if matches!(piece.values, Values::Text(_)) {
                piece = self.beside_sample(column, chunk, vec![piece], |table, column, _| {
                    Ok(column.with_values(Values::Floats(table.numbers(column, &self.config)?)))
                })?;
            }
            tape.push(&self.sample.numbers(&piece, &self.config)?)?;
        }
        Ok(Column::new(&column.name, Values::Floats(tape.finish()?)))
    }
}

/// `piece` in the type and unit of `sample`, if that can hold it.
pub(super) fn in_type_of(sample: &Column, piece: Column) -> Result<Option<Column>> {
    let kind = |column: &Column| {
        (discriminant(&column.values), column.as_times().map(|(_, unit, zone)| (unit, zone.is_some())))
    };
    if kind(&piece) == kind(sample) {
        return Ok(Some(piece));
    }
    let both = Column::concat(&[sample.clone(), piece])?;
    Ok((kind(&both) == kind(sample)).then(|| both.slice(sample.rows(), both.rows() - sample.rows())))
}
