//! Puts an arrival's cells in the file of values, without changing one that a manifest lists.

use std::fs::File;
use std::io;

use super::arrival::Arrival;
use super::folder::Folder;
use super::manifest::{Header, Manifest};
use super::merge;
use super::placement::Placement;
use super::planes::Content;
use super::sources::Sources;
use super::values::{Digest, Stored};
use crate::dataset::{Contents, census, columns};
use crate::error::{Error, Result};
use crate::memory;
use crate::scratch::{Scratch, write_at};
use crate::table::Kind;

const BLOCK_CELLS: usize = 1 << 16;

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
    let Placement { spans, kept, first_cell, cells, is_new_file } = Placement::new(old, arrival, planes.len())?;
    let (generation, file) = folder.values(old.filter(|_| !is_new_file).map(|(_, stored)| stored.generation))?;
    let failed = |cause| Error::io("write to", &folder.path, &cause);

    let mut out = Output { file: &file, unlisted: first_cell, start: 0, buffer: Vec::new() };
    let mut digests = memory::reserved(spans.len() * planes.len(), "the series")?;
    let due: usize = spans.iter().zip(&kept).map(|(span, kept)| span.len - kept).sum();
    let (mut block, mut done, mut gaps) = (Vec::new(), 0, earlier.map_or(0, |old| old.gaps / old.targets.len()));
    if let Some((old, stored)) = old {
        // Altered values must not be given a new checksum.
        let moving = arrival.pairs.iter().zip(&kept).filter(|(_, kept)| **kept == 0).flat_map(|(pair, _)| pair.old());
        stored.verify(old, moving, arrival.rows.threads)?;
    }
    for ((&pair, span), &kept) in arrival.pairs.iter().zip(&spans).zip(&kept) {
        let sources = Sources::new(old, arrival, pair, &planes, &codes);
        gaps = (gaps + span.len - sources.old_steps()).saturating_sub(sources.steps_filled());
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
    out.flush().map_err(failed)?;
    if file.metadata().map_err(failed)?.len() < cells as u64 * 8 {
        file.set_len(cells as u64 * 8).map_err(failed)?;
    }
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
    warnings.extend(census::similar_keys(&contents.keys, keys));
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
