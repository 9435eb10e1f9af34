//! The distinct times of a table, which are all that its calendar depends on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow_buffer::ScalarBuffer;

use super::parts::Parts;
use super::rows::Rows;
use crate::error::Result;
use crate::memory;
use crate::scratch::Scratch;

const WHAT: &str = "the distinct times";

/// The distinct ticks, ascending. They nearly always lie on a lattice little longer than the table, and are then found
/// by marking its points.
pub(super) fn distinct(rows: &Rows) -> Result<ScalarBuffer<i64>> {
    let (ticks, scratch) = (&rows.ticks, rows.table.scratch());
    if ticks.is_sorted_by(|a, b| a < b) {
        return Ok(ticks.clone());
    }
    let (lattice, last) = rows.lattice()?;
    let words = last / 64 + 1;
    match scratch {
        Some(scratch) if words > ticks.len().min(8 * scratch.batch) as u64 => return merged(ticks, scratch),
        None if words > ticks.len() as u64 => return Ok(sorted(ticks)?.into()),
        _ => {}
    }
    let marks = Parts::new(words as usize, rows.threads).collect(WHAT, |_| AtomicU64::new(0))?;
    rows.parts().map(|part| {
        for index in ticks[part].iter().filter_map(|&tick| lattice.index(tick)) {
            let (word, bit) = (&marks[(index / 64) as usize], 1 << (index % 64));
            // In a panel most times are marked already, and reading alone keeps the threads out of each other's way.
            if word.load(Relaxed) & bit == 0 {
                word.fetch_or(bit, Relaxed);
            }
        }
        Ok(())
    })?;
    let count = marks.iter().map(|word| word.load(Relaxed).count_ones() as usize).sum();
    let (mut next, mut bits) = (0, 0u64);
    Scratch::collect(scratch, count, WHAT, |_, found| {
        for tick in found {
            while bits == 0 {
                (next, bits) = (next + 1, marks[next].load(Relaxed));
            }
            *tick = lattice.value((next as u64 - 1) * 64 + u64::from(bits.trailing_zeros()));
            bits &= bits - 1;
        }
        Ok(())
    })
}

fn sorted(ticks: &[i64]) -> Result<Vec<i64>> {
    let mut sorted = memory::copied(ticks, WHAT)?;
    sorted.sort_unstable();
    sorted.dedup();
    Ok(sorted)
}

/// Sorts the ticks in runs, and merges those.
fn merged(ticks: &[i64], scratch: &Scratch) -> Result<ScalarBuffer<i64>> {
    let (mut tape, mut heads) = (scratch.tape()?, BinaryHeap::new());
    for run in ticks.chunks(scratch.batch) {
        scratch.check_cancelled()?;
        let run = sorted(run)?;
        let start = tape.push(&run)?;
        heads.push((Reverse(run[0]), start, start + run.len()));
    }
    let (runs, mut tape) = (tape.finish::<i64>()?, scratch.tape()?);
    let mut found = memory::reserved(scratch.batch, WHAT)?;
    while let Some((Reverse(tick), at, end)) = heads.pop() {
        heads.extend((at + 1 < end).then(|| (Reverse(runs[at + 1]), at + 1, end)));
        if heads.peek().is_none_or(|(next, ..)| next.0 != tick) {
            found.push(tick);
        }
        if found.len() == scratch.batch || heads.is_empty() {
            scratch.check_cancelled()?;
            tape.push(&found)?;
            found.clear();
        }
    }
    tape.finish()
}
