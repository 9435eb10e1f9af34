//! The file and line that each row of a spool came from.

use std::sync::Arc;

use arrow_buffer::ScalarBuffer;
use foldhash::HashMap;

use crate::error::Result;
use crate::scratch::Scratch;
use crate::table::spelling::Habit;
use crate::table::{Column, Format, NO_LABEL, Style, Table, Values};

#[derive(Debug)]
pub(super) struct Source {
    pub(super) name: String,
    pub(super) first_row: usize,
    pub(super) has_lines: bool,
}

#[derive(Debug)]
pub(super) struct Places {
    pub(super) sources: Vec<Source>,
    /// Pairs of a row and the lines above it.
    pub(super) jumps: ScalarBuffer<u64>,
}

impl Places {
    pub(super) fn source(&self, row: usize) -> &Source {
        &self.sources[self.sources.partition_point(|source| source.first_row <= row) - 1]
    }

    /// "line 12 of sales.csv".
    fn of(&self, row: usize) -> String {
        let (Source { name, first_row, has_lines }, jumps) = (self.source(row), self.jumps.as_chunks().0);
        match jumps[..jumps.partition_point(|&[start, _]| start <= row as u64)].last() {
            Some(&[start, lines]) if *has_lines => format!("line {} of {name}", lines + (row as u64 - start) + 1),
            _ => format!("row {} of {name}", row - first_row + 1),
        }
    }
}

/// What a table that was made of a spool's rows knows of them.
#[derive(Clone, Debug)]
pub(in crate::table) struct Spooled {
    pub(super) places: Arc<Places>,
    /// For each column that starts with a sample, the rows of the spool that make it up.
    pub(super) samples: HashMap<Arc<str>, Arc<[usize]>>,
    /// The row of the spool that follows the sample.
    pub(super) first_row: usize,
    pub(in crate::table) habit: Habit,
    pub(in crate::table) style: Style,
    pub(super) scratch: Scratch,
    /// For each column of labels that came as numbers or times, the value of each code and then a missing one.
    pub(super) originals: Vec<Column>,
}

impl Spooled {
    pub(in crate::table) fn place(&self, column: Option<&Column>, row: usize) -> String {
        let sample = column.and_then(|column| self.samples.get(column.name())).map_or(&[][..], |rows| rows);
        self.places.of(sample.get(row).copied().unwrap_or_else(|| self.first_row + row - sample.len()))
    }
}

impl Table {
    /// Where to keep what has a value for each row, if the table itself is too large for the heap.
    pub(crate) fn scratch(&self) -> Option<&Scratch> {
        if let Format::Spooled(spooled) = &self.0.format { Some(&spooled.scratch) } else { None }
    }

    /// The given rows of one of its columns, in the type in which they came.
    pub(crate) fn take(&self, column: &Column, rows: &[usize]) -> Result<Column> {
        if let (Format::Spooled(spooled), Values::Text(text)) = (&self.0.format, &column.values)
            && let Some(original) = spooled.originals.iter().find(|original| original.name == column.name)
        {
            let code = |&row: &usize| match text.codes[row] {
                NO_LABEL => original.rows() - 1,
                code => code as usize,
            };
            return original.take(&rows.iter().map(code).collect::<Vec<_>>());
        }
        column.take(rows)
    }
}
