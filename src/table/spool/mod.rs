//! Many files as one table that lies on disk.
//!
//! The readers hand over chunks, typed only as far as one chunk leaves no doubt. Each column's values go to a scratch
//! file as a `piece`, and those that bear on how it is to be read go to its `sample` too. The samples then settle types,
//! spellings and roles as the whole columns would, and `assembly` reads each piece beside its column's sample.

mod assembly;
mod folders;
mod labelling;
mod piece;
mod places;
mod sample;
mod timing;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use piece::Piece;
use places::Source;
pub(super) use places::Spooled;
use sample::{Interest, Sample};

use super::limits::check_shape;
use super::read::{Sink, read_file, read_from};
use super::spelling::{DateOrder, Habit};
use super::{Column, Contents, Format, Style, Table, same_name};
use crate::config::Config;
use crate::error::{Result, Warning};
use crate::scratch::{Scratch, Tape};

/// Thousands of files may each give the same warning.
const WARNINGS_OF_A_KIND: usize = 5;

/// Is told the rows so far, after each chunk.
type Report<'a> = &'a (dyn Fn(usize) + Sync);

/// The rows that have been added so far.
pub(crate) struct Spool {
    config: Config,
    /// That of earlier rows, which these are to follow.
    style: Style,
    pub(crate) scratch: Scratch,
    values: Tape,
    /// Pairs of a row and its line, wherever that does not follow from the row before.
    lines: Tape,
    /// The columns, in the order and spelling in which they first came.
    columns: Vec<(Arc<str>, Interest)>,
    by_name: HashMap<Arc<str>, usize>,
    families: Vec<Family>,
    chunks: Vec<Chunk>,
    sources: Vec<Source>,
    rows: usize,
    /// Each with the number of later ones of its kind that were left out.
    warnings: Vec<(Warning, usize)>,
}

/// Sources that are taken to spell alike: CSV files with one separator, or all that are not CSV.
struct Family {
    separator: Option<u8>,
    habit: Habit,
    date_order: Option<DateOrder>,
    /// By column.
    samples: HashMap<usize, Sample>,
}

struct Chunk {
    family: usize,
    first_row: usize,
    /// By column, ascending. Only columns that may have a role are kept.
    pieces: Vec<(usize, Piece)>,
}

impl Spool {
    pub(crate) fn new(scratch: Scratch, config: Config, style: Style) -> Result<Self> {
        let (values, lines) = (scratch.tape()?, scratch.tape()?);
        let (columns, by_name, families, chunks, sources, rows, warnings) = Default::default();
        Ok(Self { config, style, scratch, values, lines, columns, by_name, families, chunks, sources, rows, warnings })
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// Adds a file, or the files in a folder and below it that `is_own` does not claim by their name.
    pub(crate) fn add_path(&mut self, path: &Path, is_own: fn(&str) -> bool, report: Report) -> Result<()> {
        for file in folders::files(path, is_own)? {
            let partitions = folders::partitions(path, &file, &self.config.data);
            self.add(&file.display().to_string(), &partitions, report, |config, sink| {
                read_file(&file, config, Some(sink))
            })?;
        }
        Ok(())
    }

    pub(crate) fn add_reader(&mut self, mut reader: impl Read + Send, name: &str, report: Report) -> Result<()> {
        self.add(name, &[], report, |config, sink| read_from(&mut reader, name, config, Some(sink)))
    }

    pub(crate) fn add_table(&mut self, table: &Table, report: Report) -> Result<()> {
        self.begin(&format!("table {}", self.sources.len() + 1));
        self.accept(&table.0, &[], report)
    }

    fn begin(&mut self, name: &str) {
        self.sources.push(Source { name: name.into(), first_row: self.rows, has_lines: false });
    }

    /// `read` hands chunks to the sink, and gives the last one.
    fn add(
        &mut self,
        name: &str,
        partitions: &[Column],
        report: Report,
        read: impl FnOnce(&Config, &mut Sink) -> Result<Contents>,
    ) -> Result<()> {
        let (config, cells) = (self.config.clone(), self.scratch.batch);
        self.begin(name);
        let wanted = |names: &[&str]| Interest::all(names, &config.data).map(|own| own != Interest::None).collect();
        let mut accept = |chunk: Contents| self.accept(&chunk, partitions, report);
        let last = read(&config, &mut Sink { cells, wanted: &wanted, accept: &mut accept })?;
        accept(last)
    }

    /// Takes rows of the latest source. `partitions` have one row, which holds for them all.
    fn accept(&mut self, contents: &Contents, partitions: &[Column], report: Report) -> Result<()> {
        self.scratch.check_cancelled()?;
        contents.warnings.iter().for_each(|warning| self.warn(warning));
        let rows = contents.columns.first().map_or(0, Column::rows);
        if rows == 0 {
            return Ok(());
        }
        check_shape(self.rows + rows, 1)?;
        let dialect = if let Format::Csv(dialect) = &contents.format { Some(dialect) } else { None };
        if let Some((dialect, source)) = dialect.zip(self.sources.last_mut()) {
            source.has_lines = true;
            let jumps = dialect.jumps.iter().filter(|(row, _)| *row < rows);
            self.lines.push(&jumps.flat_map(|&(row, line)| [(self.rows + row) as u64, line]).collect::<Vec<_>>())?;
        }
        let separator = dialect.map(|dialect| dialect.separator);
        let family = self.families.iter().position(|family| family.separator == separator).unwrap_or_else(|| {
            let (habit, date_order) = dialect.map_or((Habit::Plain, None), |own| (own.habit, own.date_order));
            self.families.push(Family { separator, habit, date_order, samples: HashMap::default() });
            self.families.len() - 1
        });
        let own = &contents.columns;
        let lacking = |partition: &&Column| !own.iter().any(|column| same_name(column.name(), partition.name()));
        let all: Vec<&Column> = own.iter().chain(partitions.iter().filter(lacking)).collect();
        let numbers = self.number(&all.iter().map(|column| column.name()).collect::<Vec<_>>())?;

        // A reader's chunk may be somewhat larger than was asked for, and a host's table is of any size.
        let size = (2 * self.scratch.batch / own.len()).max(1);
        for start in (0..rows).step_by(size) {
            self.scratch.check_cancelled()?;
            let (count, mut pieces) = (size.min(rows - start), Vec::new());
            for (at, (column, &number)) in all.iter().zip(&numbers).enumerate() {
                let column = if at < own.len() { column.slice(start, count) } else { column.take(&vec![0; count])? };
                let mark = dialect.and_then(|dialect| *dialect.marks.get(at)?);
                let interest = self.columns[number].1;
                let sample = self.families[family].samples.entry(number).or_default();
                sample.add(&column, mark, self.rows, interest, &self.config.data)?;
                if interest != Interest::None {
                    pieces.push((number, Piece::write(&column, &mut self.values)?));
                }
            }
            pieces.sort_by_key(|(number, _)| *number);
            self.chunks.push(Chunk { family, first_row: self.rows, pieces });
            self.rows += count;
            report(self.rows);
        }
        Ok(())
    }

    /// The number of each column. Files may differ in the order of their columns, and in the case of their names.
    fn number(&mut self, names: &[&str]) -> Result<Vec<usize>> {
        if let Some(numbers) = names.iter().map(|&name| self.by_name.get(name).copied()).collect() {
            return Ok(numbers);
        }
        let earlier = self.columns.len();
        let mut numbers = Vec::new();
        for (&name, interest) in names.iter().zip(Interest::all(names, &self.config.data)) {
            let alike = |(known, _): &(Arc<str>, Interest)| same_name(known, name) && !names.contains(&&**known);
            let known = self.by_name.get(name).copied().or_else(|| self.columns[..earlier].iter().position(alike));
            numbers.push(known.unwrap_or_else(|| {
                self.by_name.insert(name.into(), self.columns.len());
                self.columns.push((name.into(), interest));
                self.columns.len() - 1
            }));
        }
        check_shape(0, self.columns.len()).map(|()| numbers)
    }

    fn warn(&mut self, warning: &Warning) {
        let mut alike = self.warnings.iter_mut().filter(|(earlier, _)| earlier.code == warning.code);
        match (alike.nth(WARNINGS_OF_A_KIND - 1), self.sources.last()) {
            (Some((_, more)), _) => *more += 1,
            (None, source) => {
                let name = source.map_or("", |source| &source.name);
                self.warnings.push((Warning::new(&warning.code, format!("{name}: {warning}")), 0));
            }
        }
    }
}
