//! Puts an arrival's cells in the file of values, without changing one that a manifest lists.
//!
//! Each series has room to grow. New steps that fit go there. A series that outgrows its room, or gains a row among its
//! old steps, moves to the end of the file, and the whole moves to a new file once too much of the old one is unused.

use std::fs::File;
use std::io;
use std::ops::Range;

use super::arrival::Arrival;
use super::folder::Folder;
use super::manifest::{Header, Manifest};
use super::merge::{self, Pair, recode};
use super::planes::{Content, GAP};
use super::values::{Digest, Stored};
use crate::config::Duplicates;
use crate::dataset::grid::{MAX_STEPS, Merge, Span};
use crate::dataset::{Contents, census, columns};
use crate::error::{Error, Result};
use crate::memory;
use crate::scratch::{Scratch, write_at};
use crate::table::Kind;

const BLOCK_CELLS: usize = 1 << 16;

/// The cells that a plane of `len` steps is given.
fn room(len: usize) -> usize {
    (len + len / 8 + 8).min(u32::MAX as usize)
}

/// The dataset that the arrival makes with `old`. Its values are written, but nothing is committed. `report` is told
/// the steps that are done and those that are due.
pub(super) fn write(
    folder: &mut Folder,
    old: Option<(&Contents, &Stored)>,
    arrival: &Arrival,
    scratch: &Scratch,
    report: &dyn Fn(usize, usize),
) -> Result<Contents> {
    let (new, earlier) = (&arrival.contents, old.map(|(old, _)| old));
    let planes = Content::all(&new.schema, new.config.duplicates);
    let (keys, key_columns) = merge::keys(earlier, arrival)?;
    let (covariates, codes) = merge::covariates(earlier, arrival)?;
    let Plan { spans, kept, first_cell, cells, is_new_file } = Plan::new(old, arrival, planes.len())?;
    let (generation, file) = folder.values(old.filter(|_| !is_new_file).map(|(_, stored)| stored.generation))?;
    let failed = |cause| Error::io("write to", &folder.path, &cause);

    let mut out = Output { file: &file, unlisted: first_cell, start: 0, buffer: Vec::new() };
    let mut digests = memory::reserved(spans.len() * planes.len(), "the series")?;
    let due: usize = spans.iter().zip(&kept).map(|(span, kept)| span.len - kept).sum();
    let (mut block, mut done, mut gaps) = (Vec::new(), 0, earlier.map_or(0, |old| old.gaps / old.targets.len()));
    if let Some((old, stored)) = old {
        // Altered values must not be given a new checksum.
        let moving = arrival.pairs.iter().zip(&kept).filter(|(_, kept)| **kept == 0).flat_map(|(pair, _)| pair.old());
        stored.verify(old, moving)?;
    }
    for ((&pair, span), &kept) in arrival.pairs.iter().zip(&spans).zip(&kept) {
        let sources = Sources::new(old, arrival, pair, &planes, &codes);
        gaps = (gaps + span.len - sources.old.map_or(0, |(span, _)| span.len)).saturating_sub(sources.steps_filled());
        for plane in 0..planes.len() {
            let listed = old.zip(pair.old()).filter(|_| kept > 0).map(|((_, stored), key)| stored.digest(key, plane));
            let mut digest: Digest = listed.unwrap_or_default();
            for start in (kept..span.len).step_by(BLOCK_CELLS) {
                scratch.check_cancelled()?;
                let steps = span.start + start as i64..span.start + span.len.min(start + BLOCK_CELLS) as i64;
                sources.cells(plane, steps, &mut block)?;
                digest.extend(&block);
                out.put(span.offset + plane * span.room + start, &block).map_err(failed)?;
                if (done + block.len()) / scratch.batch > done / scratch.batch {
                    report(done / planes.len(), due);
                }
                done += block.len();
            }
            digests.push(digest);
        }
    }
    out.flush().and_then(|()| file.set_len(cells as u64 * 8)).map_err(failed)?;
    report(due, due);

    let (config, time) = earlier.map_or((&new.config, &new.time), |old| (&old.config, &old.time));
    let header = Header {
        generation,
        cells,
        keys: spans.len(),
        data: config.clone(),
        schema: new.schema.clone(),
        time_type: Kind::of(&time.column),
        key_types: key_columns.iter().map(Kind::of).collect(),
        gaps,
        window: earlier.unwrap_or(new).window,
        warnings: new.warnings.clone(),
    };
    let manifest = Manifest { header, spans, digests, keys, key_columns, covariates };
    let mut contents = manifest.map(&folder.path, file).map_err(|cause| match cause.kind() {
        io::ErrorKind::InvalidData => Error::limit("the new times are past the limit of the dataset's type of times"),
        _ => failed(cause),
    })?;
    if let Some(old) = earlier {
        recount(&mut contents, old);
    }
    Ok(contents)
}

/// Counts again what is missing. Of the other warnings, the new ones take the place of old ones of their kind.
fn recount(contents: &mut Contents, old: &Contents) {
    let Some(stored) = &contents.stored else { return };
    let (schema, keys, targets) = (&contents.schema, contents.spans.len(), contents.targets.len());
    let missing = |plane: usize| (0..keys).map(|key| stored.missing(key, plane)).sum::<usize>();
    let is_renewed = |code: &str| contents.warnings.iter().any(|new| new.code == code);
    let others = old.warnings.iter().filter(|old| !is_renewed(&old.code)).chain(&contents.warnings);
    let mut warnings: Vec<_> = others.filter(|warning| !census::CODES.contains(&&*warning.code)).cloned().collect();
    warnings.extend(census::missing_values(schema, (0..targets).map(missing).sum(), contents.gaps));
    warnings.extend(census::missing_keys(&contents.keys, keys));
    for (covariate, column) in schema.covariates.iter().zip(&contents.covariates) {
        let count = match column.values.index {
            0 => columns::missing(&column.values.cells),
            plane => missing(plane),
        };
        warnings.extend(census::missing_covariate(covariate, count, contents.gaps / targets));
    }
    warnings.extend(census::empty_series(contents));
    contents.warnings = warnings;
}

/// Where each series is to lie.
struct Plan {
    spans: Vec<Span>,
    /// For each, the leading steps that are in their place already: all of the old ones, or none.
    kept: Vec<usize>,
    /// The cells of the file before and after.
    first_cell: usize,
    cells: usize,
    is_new_file: bool,
}

impl Plan {
    fn new(old: Option<(&Contents, &Stored)>, arrival: &Arrival, planes: usize) -> Result<Self> {
        let count = arrival.pairs.len();
        let (mut spans, mut kept) = (memory::reserved(count, "the series")?, memory::reserved(count, "the series")?);
        for pair in &arrival.pairs {
            let was = old.zip(pair.old()).map(|((old, _), key)| old.spans[key]);
            let (span, stays) = match (was, pair.arrived().map(|key| arrival.contents.spans[key])) {
                (Some(was), Some(more)) => {
                    let start = was.start.min(more.start);
                    let len = was.end().max(more.end()).abs_diff(start) as usize;
                    (Span { start, len, rows: was.rows + more.rows, ..was }, more.start == was.end() && len <= was.room)
                }
                (Some(was), None) => (was, true),
                (None, Some(more)) => (more, false),
                (None, None) => unreachable!("a pair has a key"),
            };
            if span.len > MAX_STEPS {
                return Err(Error::limit(format!("a series would have more than the limit of {MAX_STEPS} steps")));
            }
            spans.push(if stays { span } else { Span { room: room(span.len), ..span } });
            kept.push(was.filter(|_| stays).map_or(0, |was| was.len));
        }
        let extents = |moving_only: bool| -> usize {
            let chosen = spans.iter().zip(&kept).filter(|(_, kept)| !moving_only || **kept == 0);
            chosen.map(|(span, _)| span.room * planes).sum()
        };
        let (used, before) = (extents(false), old.map_or(0, |(_, stored)| stored.cells.len()));
        let is_new_file = old.is_none() || before + extents(true) > used + used / 2;
        let first_cell = if is_new_file { 0 } else { before };
        let mut cells = first_cell;
        for (span, kept) in spans.iter_mut().zip(&mut kept).filter(|(_, kept)| is_new_file || **kept == 0) {
            (span.offset, span.room, *kept) = (cells, room(span.len), 0);
            cells += span.room * planes;
        }
        Ok(Self { spans, kept, first_cell, cells, is_new_file })
    }
}

/// The old cells and the new ones of one key.
struct Sources<'a> {
    old: Option<(&'a Span, &'a [f64])>,
    new: Option<&'a Span>,
    arrival: &'a Arrival<'a>,
    planes: &'a [Content],
    /// For each covariate, the dataset's code for each of the arrival's.
    codes: &'a [Vec<f64>],
}

impl<'a> Sources<'a> {
    fn new(
        old: Option<(&'a Contents, &'a Stored)>,
        arrival: &'a Arrival<'a>,
        pair: Pair,
        planes: &'a [Content],
        codes: &'a [Vec<f64>],
    ) -> Self {
        let old = old.zip(pair.old()).map(|((old, stored), key)| (&old.spans[key], &stored.cells[..]));
        Self { old, new: pair.arrived().map(|key| &arrival.contents.spans[key]), arrival, planes, codes }
    }

    /// `None` outside the old steps.
    #[inline]
    fn old_cell(&self, plane: usize, step: i64) -> Option<f64> {
        let (span, cells) = self.old.filter(|(span, _)| (span.start..span.end()).contains(&step))?;
        Some(cells[span.offset + plane * span.room + (step - span.start) as usize])
    }

    #[inline]
    fn had_row(&self, step: i64) -> bool {
        self.old_cell(0, step).is_some_and(|cell| cell.to_bits() != GAP)
    }

    /// The steps that gain their first row.
    fn steps_filled(&self) -> usize {
        let Some(span) = self.new else { return 0 };
        span.cells()
            .zip(span.start..)
            .filter(|&(cell, step)| self.arrival.grid.is_filled(cell) && !self.had_row(step))
            .count()
    }

    /// Fills `block` with one plane's cells at these steps.
    fn cells(&self, plane: usize, steps: Range<i64>, block: &mut Vec<f64>) -> Result<()> {
        let content = self.planes[plane];
        let gap = if plane == 0 {
            f64::from_bits(GAP)
        } else if content == Content::Weight {
            0.0
        } else {
            f64::NAN
        };
        block.clear();
        block.resize((steps.end - steps.start) as usize, gap);
        // The steps that the block shares with a span, as places in each.
        let shared = |span: &Span| {
            let (start, end) = (steps.start.max(span.start), steps.end.min(span.end()));
            (start < end)
                .then(|| ((start - steps.start) as usize, (start - span.start) as usize, (end - start) as usize))
        };
        if let Some((span, cells)) = self.old
            && let Some((at, from, len)) = shared(span)
        {
            block[at..][..len].copy_from_slice(&cells[span.offset + plane * span.room + from..][..len]);
        }
        let Some((span, (at, from, len))) = self.new.and_then(|span| Some((span, shared(span)?))) else {
            return Ok(());
        };
        let codes = if let Content::Covariate(c) = content { &self.codes[c][..] } else { &[] };
        let values = &self.arrival.planes[plane].cells;
        for ((slot, cell), step) in
            block[at..][..len].iter_mut().zip(span.offset + from..).zip(span.start + from as i64..)
        {
            if self.arrival.grid.is_filled(cell) {
                let value = recode(codes, values[cell]);
                *slot = if self.had_row(step) { self.combine(plane, step, cell, [*slot, value])? } else { value };
            }
        }
        Ok(())
    }

    /// One value for a step that had rows and gains more.
    #[cold]
    fn combine(&self, plane: usize, step: i64, cell: usize, [was, is]: [f64; 2]) -> Result<f64> {
        let Arrival { rows, grid, contents, planes, .. } = self.arrival;
        let (schema, duplicates) = (&contents.schema, contents.config.duplicates);
        let refusal = |name: &str, fault: &str| {
            let row = grid.row_of(cell);
            let (series, place, time) = (rows.of_series(row), rows.table.place(row), schema.calendar.describe(step));
            Err(Error::data(format!(
                "column `{name}`{series}, {place}: the dataset already has a row at {time}{fault}"
            )))
        };
        if duplicates == Duplicates::Error {
            let advice =
                "; append only new rows, or to combine them prepare it with data.duplicates set to sum or mean";
            return refusal(&schema.time, advice);
        }
        let merged = match (self.planes[plane].merge(schema, duplicates), self.planes[plane]) {
            _ if was.is_nan() || is.is_nan() => {
                if was.is_nan() {
                    is
                } else {
                    was
                }
            }
            (Merge::Sum, _) => was + is,
            _ if was == is => was,
            (Merge::Same, Content::Covariate(c)) => {
                return refusal(
                    &schema.covariates[c].name,
                    " with another category, which data.duplicates cannot combine",
                );
            }
            _ => {
                let tally = self.planes.iter().position(|&other| other == Content::Tally(plane)).unwrap_or(plane);
                // A weight that no row gave is 0, and has no tally.
                let [old, new] =
                    [self.old_cell(tally, step).unwrap_or(0.0), planes[tally].cells[cell]].map(|rows| rows.max(0.0));
                let share = new / (old + new).max(1.0);
                (was * (1.0 - share) + is * share).clamp(was.min(is), was.max(is))
            }
        };
        Ok(if merged.is_finite() { merged } else { f64::NAN })
    }
}

/// Joins the cells that follow each other into long writes.
struct Output<'a> {
    file: &'a File,
    /// From this cell on, the file holds nothing that a manifest lists.
    unlisted: usize,
    start: usize,
    buffer: Vec<f64>,
}

impl Output<'_> {
    fn put(&mut self, cell: usize, values: &[f64]) -> io::Result<()> {
        // Zeros in a little unused room cost less than another call.
        const BRIDGE: usize = 2048;
        let end = self.start + self.buffer.len();
        let is_near = self.start >= self.unlisted && (end..end + BRIDGE).contains(&cell);
        if !is_near || self.buffer.len() >= 2 * BLOCK_CELLS {
            self.flush()?;
            self.start = cell;
        }
        self.buffer.resize(cell - self.start, 0.0);
        self.buffer.extend_from_slice(values);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        write_at(self.file, self.start as u64 * 8, bytemuck::cast_slice(&self.buffer)).map(|()| self.buffer.clear())
    }
}
