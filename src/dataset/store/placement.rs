//! Where each series is to lie in the file of values.
//!
//! Each has room to grow, and new steps that fit go there. A series that outgrows its room, or gains a row among its
//! old steps, moves to the end of the file, and the whole moves to a new file once too much of the old one is unused.

use super::arrival::Arrival;
use super::values::Stored;
use crate::dataset::Contents;
use crate::dataset::grid::{MAX_STEPS, Span};
use crate::error::{Error, Result};
use crate::memory;

/// The cells that a plane of `len` steps is given.
fn room(len: usize) -> usize {
    (len + len / 8 + 8).min(u32::MAX as usize)
}

pub(super) struct Placement {
    pub(super) spans: Vec<Span>,
    /// For each, the leading steps that are in their place already: all of the old ones, or none.
    pub(super) kept: Vec<usize>,
    /// The cells of the file before and after.
    pub(super) first_cell: usize,
    pub(super) cells: usize,
    pub(super) is_new_file: bool,
}

impl Placement {
    pub(super) fn new(old: Option<(&Contents, &Stored)>, arrival: &Arrival, planes: usize) -> Result<Self> {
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
        let is_new_file =
            old.is_none_or(|(_, stored)| has_other_names(&stored.file)) || before + extents(true) > used + used / 2;
        let first_cell = if is_new_file { 0 } else { before };
        let mut cells = first_cell;
        for (span, kept) in spans.iter_mut().zip(&mut kept).filter(|(_, kept)| is_new_file || **kept == 0) {
            (span.offset, span.room, *kept) = (cells, room(span.len), 0);
            cells += span.room * planes;
        }
        Ok(Self { spans, kept, first_cell, cells, is_new_file })
    }
}

/// A copy of the folder that was made of hard links has its own plans for the spare room.
#[cfg(unix)]
fn has_other_names(file: &std::fs::File) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.metadata().is_ok_and(|file| file.nlink() > 1)
}

#[cfg(not(unix))]
fn has_other_names(_: &std::fs::File) -> bool {
    false
}
