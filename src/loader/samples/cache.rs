//! Decoded rows of one array, kept so that a chunk is not decoded again for each row of it that a batch wants.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use crate::arrays::{Array, Scratch, Wanted};
use crate::error::Result;
use crate::memory;

const UNCLAIMED: u32 = 0;
const DONE: u32 = u32::MAX;

/// Holds a fixed set of rows, each from when its block is first needed. Nothing is evicted: under a shuffle, the rows
/// that were used last are no likelier to be used next.
///
/// No thread ever waits for another, so a forked child, in which the others are gone, cannot hang.
pub(super) struct Cache {
    /// Distinct and ascending. None for all.
    rows: Option<Arc<Vec<usize>>>,
    blocks: Vec<Block>,
}

/// The rows that are decoded together.
struct Block {
    /// Indices into the cache's rows.
    rows: Range<usize>,
    /// [`UNCLAIMED`], the process in which a thread is decoding them, or [`DONE`]. Only the thread that makes it
    /// [`DONE`] sets `bytes`, so that never blocks.
    claim: AtomicU32,
    bytes: OnceLock<Vec<u8>>,
}

impl Block {
    fn new(rows: Range<usize>) -> Self {
        Self { rows, claim: UNCLAIMED.into(), bytes: OnceLock::new() }
    }

    /// A forked child takes over the claims of its parent's threads.
    fn try_claim(&self, process: u32) -> bool {
        let held = self.claim.load(Ordering::Relaxed);
        held != DONE
            && held != process
            && self.claim.compare_exchange(held, process, Ordering::Relaxed, Ordering::Relaxed).is_ok()
    }
}

impl Cache {
    /// The most that a cache needs for each of its blocks, beside the rows.
    pub(super) const BLOCK_BYTES: usize = size_of::<Block>() + 16;

    pub(super) fn of_all(array: &Array) -> Result<Self> {
        let (rows, step) = (array.rows(), array.block_rows());
        let mut blocks = memory::reserved(rows.div_ceil(step), "the cache")?;
        blocks.extend((0..rows).step_by(step).map(|start| Block::new(start..rows.min(start + step))));
        Ok(Self { rows: None, blocks })
    }

    pub(super) fn of_some(array: &Array, rows: Arc<Vec<usize>>) -> Result<Self> {
        let step = array.block_rows();
        let mut blocks = memory::reserved(rows.len().min(array.rows().div_ceil(step)), "the cache")?;
        let mut end = 0;
        for block in rows.chunk_by(|a, b| a / step == b / step) {
            end += block.len();
            blocks.push(Block::new(end - block.len()..end));
        }
        Ok(Self { rows: Some(rows), blocks })
    }

    /// Like [`Array::gather`], for rows that are among this cache's.
    pub(super) fn gather(&self, array: &Array, wanted: &[Wanted], out: &mut [u8], scratch: &mut Scratch) -> Result<()> {
        let step = array.block_rows();
        let (process, mut deferred) = (std::process::id(), Vec::new());
        for wanted in wanted.chunk_by(|a, b| a.row / step == b.row / step) {
            let block = self.block(wanted[0].row, step);
            if block.try_claim(process) {
                let rows = block.rows.clone().map(|index| self.rows.as_ref().map_or(index, |rows| rows[index]));
                let bytes = array.read_rows(rows, scratch);
                // A failure may pass, as on a network disk, and a later batch may then try again.
                block.claim.store(if bytes.is_ok() { DONE } else { UNCLAIMED }, Ordering::SeqCst);
                let _ = block.bytes.set(bytes?);
            }
            if !self.copy(block, wanted, array.row_bytes(), out) {
                deferred.push((block, wanted));
            }
        }
        // Another thread was decoding these, and has most likely finished by now.
        for (block, wanted) in deferred {
            if !self.copy(block, wanted, array.row_bytes(), out) {
                array.gather(wanted, out, scratch)?;
            }
        }
        Ok(())
    }

    fn block(&self, row: usize, step: usize) -> &Block {
        &self.blocks[match &self.rows {
            None => row / step,
            Some(rows) => self.blocks.partition_point(|block| rows[block.rows.end - 1] < row),
        }]
    }

    /// False if the block is not decoded yet.
    fn copy(&self, block: &Block, wanted: &[Wanted], row_bytes: usize, out: &mut [u8]) -> bool {
        let Some(bytes) = block.bytes.get() else { return false };
        for &Wanted { row, place } in wanted {
            let index = match &self.rows {
                None => row - block.rows.start,
                Some(rows) => rows[block.rows.clone()].partition_point(|&held| held < row),
            };
            out[place * row_bytes..][..row_bytes].copy_from_slice(&bytes[index * row_bytes..][..row_bytes]);
        }
        true
    }
}
