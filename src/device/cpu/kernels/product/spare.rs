//! Threads that have no part of a batch, or have finished theirs, take rows of the others' large
//! products. Cores that are shared, or of two kinds, run at different speeds, and the quick ones would
//! otherwise wait. Who computes a row changes none of its bits.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::tiles::STRIP;
use super::{Factor, MOST_TERMS, Multiplication, Term};
use crate::device::cpu::aligned::Aligned;
use crate::device::cpu::isa::Isa;
use crate::error::Result;

/// The arithmetic of a product whose half repays waking a thread.
const FEWEST_FLOPS: usize = 8_000_000;

#[derive(Default)]
pub(in crate::device::cpu) struct SpareThreads {
    idle: AtomicUsize,
    /// One for each thread that can be spare.
    scratch: Vec<Mutex<Aligned>>,
}

impl SpareThreads {
    pub(in crate::device::cpu) fn new(most: usize, scratch_len: usize) -> Result<Self> {
        let scratch = (0..most).map(|_| Aligned::sparse(scratch_len, "the activations").map(Mutex::new));
        Ok(Self { idle: AtomicUsize::new(0), scratch: scratch.collect::<Result<_>>()? })
    }

    /// Says how many threads of the caller's pool have nothing to do. Outside a pool it must be none.
    #[inline]
    pub(in crate::device::cpu) fn reset(&self, idle: usize) {
        self.idle.store(idle, Relaxed);
    }

    /// Counts the calling thread as spare.
    pub(in crate::device::cpu) fn enlist(&self) {
        self.idle.fetch_add(1, Relaxed);
    }

    #[inline]
    pub(in crate::device::cpu) fn multiply(
        &self,
        isa: Isa,
        product: &Multiplication,
        out: &mut [f32],
        scratch: &mut [f32],
    ) {
        let depth: usize = product.terms.iter().map(|term| term.depth).sum();
        let is_large = product.rows >= 2 * STRIP && 2 * product.rows * depth * product.cols >= FEWEST_FLOPS;
        if is_large && self.idle.fetch_update(Relaxed, Relaxed, |idle| idle.checked_sub(1)).is_ok() {
            self.share(isa, product, out, scratch);
            return self.enlist();
        }
        isa.run(product, (out, scratch));
    }

    #[inline(never)]
    fn share(&self, isa: Isa, product: &Multiplication, out: &mut [f32], scratch: &mut [f32]) {
        let Some(mut borrowed) = self.scratch.iter().find_map(|scratch| scratch.try_lock().ok()) else {
            return isa.run(product, (out, scratch));
        };
        let middle = (product.rows / 2).next_multiple_of(6);
        let mut terms = [Term::default(); MOST_TERMS];
        for (lower, term) in terms.iter_mut().zip(product.terms) {
            *lower = Term { left: Factor { values: term.left.from(middle, 0), ..term.left }, ..*term };
        }
        let epilogue = product.epilogue.from(0, middle * product.stride);
        let lower =
            Multiplication { terms: &terms[..product.terms.len()], rows: product.rows - middle, epilogue, ..*product };
        let ((top, bottom), borrowed) = (out.split_at_mut(middle * product.stride), &mut **borrowed);
        rayon::join(
            || self.multiply(isa, &Multiplication { rows: middle, ..*product }, top, scratch),
            || self.multiply(isa, &lower, bottom, borrowed),
        );
    }
}
