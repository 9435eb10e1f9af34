//! Passes over rows: in one part on the calling thread for small tables, in parallel parts for large ones.

use std::ops::Range;

use arrow_buffer::{ArrowNativeType, ScalarBuffer};
use rayon::prelude::*;

use crate::error::Result;
use crate::scratch::Scratch;
use crate::threads::Threads;

/// Fewer rows than this take less time than waking a thread.
const LEAST_ROWS: usize = 1 << 16;

/// A division of rows into consecutive parts, one for each thread that is worth using.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parts {
    rows: usize,
    part_rows: usize,
    threads: Threads,
}

impl Parts {
    pub(super) fn new(rows: usize, threads: Threads) -> Self {
        Self { rows, part_rows: rows.div_ceil(threads.count()).max(LEAST_ROWS), threads }
    }

    /// Larger parts, for a pass that takes memory of its own for each.
    pub(super) fn of_at_least(self, rows: usize) -> Self {
        Self { part_rows: self.part_rows.max(rows), ..self }
    }

    /// The result of `work` on each part, in order. There is at least one. The error is that of the earliest part.
    pub(super) fn map<T: Send>(self, work: impl Fn(Range<usize>) -> Result<T> + Sync) -> Result<Vec<T>> {
        self.fill(&mut vec![(); self.rows], |rows, _| work(rows))
    }

    /// Like [`Self::map`], where each part may also write its own share of `out`, which has one item a row.
    pub(super) fn fill<V: Send, T: Send>(
        self,
        out: &mut [V],
        work: impl Fn(Range<usize>, &mut [V]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        if self.rows <= self.part_rows {
            return Ok(vec![work(0..self.rows, out)?]);
        }
        let results: Vec<Result<T>> = self.threads.install(|| {
            let parts = out.par_chunks_mut(self.part_rows).enumerate();
            parts.map(|(part, out)| work(part * self.part_rows..part * self.part_rows + out.len(), out)).collect()
        })?;
        results.into_iter().collect()
    }

    /// Like [`Self::collect`], but into a file if there is scratch space.
    pub(super) fn buffer<T: ArrowNativeType>(
        self,
        scratch: Option<&Scratch>,
        what: &str,
        item: impl Fn(usize) -> T + Sync,
    ) -> Result<ScalarBuffer<T>> {
        if scratch.is_none() {
            return self.collect(what, item).map(Into::into);
        }
        let fill = |rows: Range<usize>, out: &mut [T]| {
            rows.zip(out).for_each(|(row, slot)| *slot = item(row));
            Ok(())
        };
        self.fill_buffer(scratch, what, fill).map(|(items, _)| items)
    }

    /// Like [`Self::fill`], into a new buffer, which is a file if there is scratch space.
    pub(super) fn fill_buffer<V: ArrowNativeType, T: Send>(
        self,
        scratch: Option<&Scratch>,
        what: &str,
        work: impl Fn(Range<usize>, &mut [V]) -> Result<T> + Sync,
    ) -> Result<(ScalarBuffer<V>, Vec<T>)> {
        let mut results = Vec::new();
        let items = Scratch::collect(scratch, self.rows, what, |block, out| {
            let placed =
                |part: Range<usize>, out: &mut [V]| work(block.start + part.start..block.start + part.end, out);
            Self::new(block.len(), self.threads).fill(out, placed).map(|more| results.extend(more))
        })?;
        Ok((items, results))
    }

    /// The values of `item` for every row. Each thread is the first to touch its share of the memory, which for a
    /// large vector costs more than the writing does.
    pub(super) fn collect<T: Send>(self, what: &str, item: impl Fn(usize) -> T + Sync) -> Result<Vec<T>> {
        let mut items = crate::memory::to_fill(self.rows, what)?;
        if self.rows <= self.part_rows {
            items.extend((0..self.rows).map(item));
        } else {
            self.threads
                .install(|| items.par_extend((0..self.rows).into_par_iter().with_min_len(LEAST_ROWS).map(&item)))?;
        }
        Ok(items)
    }
}
