//! Fetches what will be packed next while the tiles do their arithmetic.

use std::ops::Range;

use crate::device::cpu::simd::Simd;
use crate::graph::ALIGNMENT;

/// The steps of depth between two requests. A whole tile's lines at once would fill the queue of
/// cache misses, and stall it.
pub(super) const INTERVAL: usize = 64;
const MOST_LINES: usize = 12;

/// Rows of memory, which are asked for a few cache lines at a time.
#[derive(Default)]
pub(super) struct Lookahead<'a> {
    values: &'a [f32],
    stride: usize,
    len: usize,
    rows: usize,
    /// What remains of the first of the rows.
    rest: Range<usize>,
    lines: usize,
}

impl<'a> Lookahead<'a> {
    /// Spreads `rows` rows of `len` over so many `steps` of tiles.
    pub(super) fn new(values: &'a [f32], stride: usize, rows: usize, len: usize, steps: usize) -> Self {
        let lines = (rows * len.div_ceil(ALIGNMENT) * INTERVAL).div_ceil(steps.max(1)).min(MOST_LINES);
        Self { values, stride, len, rows, rest: 0..len, lines }
    }

    #[inline(always)]
    pub(super) fn is_done(&self) -> bool {
        self.rows == 0
    }

    #[inline(always)]
    pub(super) fn advance<S: Simd>(&mut self, simd: S) {
        let mut lines = self.lines;
        while lines > 0 && self.rows > 0 {
            simd.prefetch(self.values.as_ptr().wrapping_add(self.rest.start));
            (self.rest.start, lines) = (self.rest.start + ALIGNMENT, lines - 1);
            if self.rest.is_empty() {
                let end = self.rest.end + self.stride;
                (self.rest, self.rows) = (end - self.len..end, self.rows - 1);
            }
        }
    }
}
