//! Fetches what will be packed next while the tiles do their arithmetic.

use std::ops::Range;

use super::sources::{Source, Sources};
use crate::device::cpu::simd::Simd;
use crate::graph::ALIGNMENT;

/// The steps of depth between two requests. A whole tile's cache lines at once would fill the queue
/// of misses, and stall it.
pub(super) const INTERVAL: usize = 64;
/// The most cache lines in one request.
const MOST_AT_ONCE: usize = 12;

/// A block's sources, which are asked for a few cache lines at a time.
pub(super) struct Lookahead<'a> {
    sources: Sources<'a>,
    at_once: usize,
    // Of the source in hand: its rows, and what remains of the first of them.
    values: &'a [f32],
    stride: usize,
    len: usize,
    rows: usize,
    rest: Range<usize>,
}

impl<'a> Lookahead<'a> {
    /// Spreads the requests over so many `steps` of tiles.
    pub(super) fn new(sources: Sources<'a>, steps: usize) -> Self {
        let at_once = (sources.len() * INTERVAL).div_ceil(steps.max(1) * ALIGNMENT).min(MOST_AT_ONCE);
        Self { sources, at_once, values: &[], stride: 0, len: 0, rows: 0, rest: 0..0 }
    }

    /// Moves on to the next source if the one in hand is done. Returns whether any work is left.
    pub(super) fn refill(&mut self) -> bool {
        if self.is_done()
            && let Some(Source { values, stride, by_line, lines, steps, .. }) = self.sources.next()
        {
            (self.rows, self.len) = if by_line { (lines, steps) } else { (steps, lines) };
            (self.values, self.stride, self.rest) = (values, stride, 0..self.len);
        }
        !self.is_done()
    }

    #[inline(always)]
    pub(super) fn is_done(&self) -> bool {
        self.rows == 0
    }

    #[inline(always)]
    pub(super) fn advance<S: Simd>(&mut self, simd: S) {
        let mut count = self.at_once;
        while count > 0 && self.rows > 0 {
            simd.prefetch(self.values.as_ptr().wrapping_add(self.rest.start));
            (self.rest.start, count) = (self.rest.start + ALIGNMENT, count - 1);
            if self.rest.is_empty() {
                let end = self.rest.end + self.stride;
                (self.rest, self.rows) = (end - self.len..end, self.rows - 1);
            }
        }
    }
}
