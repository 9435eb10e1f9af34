//! How much of a batch the device takes at a time.

use super::failure;
use super::lanes::MAX_TASKS;
use crate::error::Result;
use crate::graph::{Program, Reuse};

/// Kernels count in 32-bit integers, with room for a sum of two.
const MAX_LEN: usize = 1 << 30;

/// Where a plan changes its ways. They follow from the card, not from what is free on it, so that a fit repeats.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) arena_bytes: u64,
    /// An arena that stays below this without it reuses no memory, which would tie independent branches together.
    pub(super) spacious_bytes: u64,
    /// A larger frame is streamed.
    pub(super) frame_bytes: u64,
    /// From so many multiplications on, a product that is not narrow goes to cuBLAS.
    pub(super) large_product: usize,
    /// With a side below this a product is bound by memory, however long the others are.
    pub(super) narrow_product: usize,
    /// An LSTM of up to this width scans in one launch. A wider one has too many weights for one block.
    pub(super) widest_scan: usize,
    /// In words, as NVIDIA recommends for the architecture.
    pub(super) workspace_len: usize,
}

impl Limits {
    pub(super) fn new(memory_bytes: u64, architecture: u32) -> Self {
        Self {
            arena_bytes: memory_bytes / 3,
            spacious_bytes: (memory_bytes / 16).min(1 << 30),
            frame_bytes: memory_bytes / 3,
            large_product: 1 << 24,
            narrow_product: 16,
            widest_scan: 192,
            workspace_len: if architecture >= 90 { 8 << 20 } else { 1 << 20 },
        }
    }
}

/// A program with its places in the arena.
pub(super) struct Layout {
    pub(super) program: Program,
    /// The most windows that the arena holds.
    pub(super) part: usize,
    pub(super) arena_len: usize,
    /// The results of one window.
    pub(super) width: usize,
    pub(super) trains: bool,
}

impl Layout {
    /// Divides a batch into as few equal parts as fit, halving them.
    pub(super) fn new(program: &Program, batch_size: usize, limits: &Limits) -> Result<Self> {
        let width = program.results.iter().map(|result| result.shape.len(1)).sum::<usize>();
        let trains = program.trains();
        let lay_out = |part: usize, reuse: Reuse| {
            let mut program = program.clone();
            Self { arena_len: program.lay_out(part, reuse), program, part, width, trains }
        };
        let mut part = batch_size.max(1);
        loop {
            let outputs = program.instructions.iter().flat_map(|step| step.outputs());
            let largest = outputs.map(|output| output.shape.len(part)).fold(part * width, usize::max);
            if largest < MAX_LEN {
                let spacious = (program.instructions.len() <= MAX_TASKS).then(|| lay_out(part, Reuse::Off));
                let layout = spacious.filter(|layout| layout.arena_bytes() <= limits.spacious_bytes);
                let layout = layout.unwrap_or_else(|| lay_out(part, Reuse::On));
                if part == 1 || layout.arena_bytes() <= limits.arena_bytes {
                    return Ok(layout);
                }
            } else if part == 1 {
                return Err(failure(format!(
                    "one window of this model has {largest} values in a layer, which is too many for CUDA"
                )));
            }
            part = part.div_ceil(2);
        }
    }

    pub(super) fn arena_bytes(&self) -> u64 {
        4 * (self.arena_len + self.part * self.width) as u64
    }
}
