//! Rows dealt into buckets of consecutive cells, so that a column too large for the heap is scattered a bucket at a
//! time. It is a counting sort through a scratch file, and reads and writes in long runs whatever the rows' order.

use std::ops::Range;

use arrow_buffer::{ArrowNativeType, ScalarBuffer};

use crate::error::Result;
use crate::memory;
use crate::scratch::Scratch;

/// Buckets are made of bins, which are few enough for their counts to stay in the cache.
const BINS: usize = 1 << 16;

#[derive(Debug)]
pub(super) struct Buckets {
    pub(super) all: Vec<Bucket>,
    /// A cell's bin is its number without so many low bits.
    shift: u32,
    of_bin: Vec<u32>,
    /// Whether the rows come bucket by bucket as they are.
    pub(super) are_in_order: bool,
    pub(super) scratch: Scratch,
}

#[derive(Clone, Debug)]
pub(super) struct Bucket {
    pub(super) cells: Range<usize>,
    /// The places of its rows once they are dealt.
    pub(super) rows: Range<usize>,
}

impl Buckets {
    /// `cells` has the cell of each row, which is below `len`.
    pub(super) fn new(cells: &[u32], len: usize, scratch: &Scratch) -> Result<Self> {
        let shift = len.div_ceil(BINS).next_power_of_two().ilog2();
        let mut counts = memory::filled(len.div_ceil(1 << shift), 0usize, "the buckets")?;
        cells.iter().for_each(|&cell| counts[(cell >> shift) as usize] += 1);
        let (mut all, mut of_bin) = (vec![Bucket { cells: 0..0, rows: 0..0 }], Vec::new());
        for (bin, count) in counts.into_iter().enumerate() {
            let Bucket { cells, rows } = all[all.len() - 1].clone();
            let end = len.min((bin + 1) << shift);
            if !cells.is_empty() && (end - cells.start).max(rows.len() + count) > scratch.batch / 2 {
                all.push(Bucket { cells: cells.end..end, rows: rows.end..rows.end + count });
            } else if let Some(last) = all.last_mut() {
                (last.cells.end, last.rows.end) = (end, rows.end + count);
            }
            of_bin.push(all.len() as u32 - 1);
        }
        let are_in_order = cells.is_sorted_by_key(|&cell| of_bin[(cell >> shift) as usize]);
        Ok(Self { all, shift, of_bin, are_in_order, scratch: scratch.clone() })
    }

    /// The `value` of each row, bucket by bucket. Within a bucket the rows keep their order.
    pub(super) fn deal<T: ArrowNativeType>(
        &self,
        cells: &[u32],
        value: impl Fn(usize) -> T,
    ) -> Result<ScalarBuffer<T>> {
        let size = (2 * self.scratch.batch / self.all.len()).clamp(64, 1 << 15);
        let mut buffers = memory::filled(self.all.len() * size, T::default(), "the buckets")?;
        // For each bucket, the rows in its buffer and the place of the first of them.
        let mut states: Vec<(usize, usize)> = self.all.iter().map(|bucket| (0, bucket.rows.start)).collect();
        let mut tape = self.scratch.tape()?;
        for (row, &cell) in cells.iter().enumerate() {
            let bucket = self.of_bin[(cell >> self.shift) as usize] as usize;
            let (held, place) = &mut states[bucket];
            buffers[bucket * size + *held] = value(row);
            *held += 1;
            if *held == size {
                self.scratch.check_cancelled()?;
                tape.put(*place, &buffers[bucket * size..][..size])?;
                (*held, *place) = (0, *place + size);
            }
        }
        for (buffer, (held, place)) in buffers.chunks(size).zip(states) {
            tape.put(place, &buffer[..held])?;
        }
        tape.finish()
    }
}

impl Bucket {
    /// The row that was dealt to `place`. This searches, and is for messages.
    pub(super) fn row(&self, cells: &[u32], place: usize) -> usize {
        let mut own = (0..cells.len()).filter(|&row| self.cells.contains(&(cells[row] as usize)));
        own.nth(place - self.rows.start).unwrap_or(0)
    }
}
