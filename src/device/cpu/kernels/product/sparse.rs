//! Products that skip the zeros of their left factor, which behind a ReLU are half of it or more.
//!
//! A row of the output gains a row of the right factor for each value that is not zero. That takes a load for each
//! multiply-add, so the right factor goes in tiles that stay in the first-level cache. The other terms are summed as
//! in `blocks`, and so to the same bits while the right factor is finite. So the choice may depend on the batch.

use std::ops::Range;

use super::blocks::DEPTH;
use super::cuts::{Cuts, equal_share};
use super::lookahead::{INTERVAL, Lookahead};
use super::pack::{Order, Pack};
use super::sources::{Side, Source, Sources};
use super::{Epilogue, Multiplication};
use crate::device::cpu::kernels::transpose::transpose_strided;
use crate::device::cpu::simd::{Routine, Simd, each_vector, put_each};
use crate::graph::ALIGNMENT;

/// The steps of a tile. Those of a row that are not zero are the bits of one word.
const STEPS: usize = u64::BITS as usize;
/// The most tiles in a run of the depth.
const TILES: usize = DEPTH / STEPS;
/// The rows that pass a tile: the fewest that repay its packing, and the most that stay in the second-level cache.
const ROWS: Range<usize> = 32..128;
/// The least share of zeros that repays the loads.
const LEAST_ZEROS: f32 = 0.4;
/// How many rows ahead the output is fetched.
const FETCH_AHEAD: usize = 6;

/// The vectors of a tile's row: enough sums to keep all the multipliers busy.
const fn vectors<S: Simd>() -> usize {
    if S::LANES >= 8 { 8 } else { MOST_VECTORS }
}
const MOST_VECTORS: usize = 16;

const fn width<S: Simd>() -> usize {
    vectors::<S>() * S::LANES
}

impl Multiplication<'_> {
    /// The rows in a band, if skipping zeros is the quicker way with this much scratch space and runs of this depth.
    #[inline(always)]
    pub(super) fn sparse_band<S: Simd>(&self, run: usize, scratch_len: usize) -> Option<usize> {
        if self.rows < ROWS.start || self.cols < 2 * width::<S>() || run < STEPS {
            return None;
        }
        let room = scratch_len.saturating_sub(STEPS * width::<S>()) / (run.next_multiple_of(STEPS) + width::<S>());
        (room >= ROWS.start && self.share_of_zeros() >= LEAST_ZEROS).then(|| equal_share(self.rows, room.min(ROWS.end)))
    }

    /// Judged by a few cache lines along the diagonal of the first left factor.
    fn share_of_zeros(&self) -> f32 {
        const SAMPLES: usize = 32;
        let term = &self.terms[0];
        let (rows, cols) = if term.left.transposed { (term.depth, self.rows) } else { (self.rows, term.depth) };
        let len = cols.min(ALIGNMENT);
        let sample = |at: usize| at * rows / SAMPLES * term.left.stride + at * (cols - len) / SAMPLES;
        let values = (0..SAMPLES).flat_map(|at| &term.left.values[sample(at)..][..len]);
        values.filter(|&&value| value == 0.0).count() as f32 / (SAMPLES * len) as f32
    }

    #[inline(never)]
    pub(super) fn without_zeros<S: Simd>(
        &self,
        simd: S,
        [run, band]: [usize; 2],
        out: &mut [f32],
        scratch: &mut [f32],
    ) {
        let (depth, width) = (self.terms.iter().map(|term| term.depth).sum(), width::<S>());
        let (right, rest) = scratch.split_at_mut(STEPS * width);
        let (sums, lefts) = rest.split_at_mut(band * width);
        let mut present = [[0; ROWS.end]; TILES];
        let sources = |side, steps, lines| Sources::new(self.terms, side, steps, lines, false);

        for (rows, steps) in Cuts::even(band, self.rows).runs().flat_map(|rows| {
            let runs = Cuts::even(run, depth).runs();
            runs.map(move |steps| (rows.clone(), steps))
        }) {
            let epilogue = self.epilogue.part(steps.start == 0, steps.end == depth);
            let tiles = || Cuts::even(STEPS, steps.len()).runs().map(|of| steps.start + of.start..steps.start + of.end);
            for ((tile, left), present) in tiles().zip(lefts.chunks_mut(band * STEPS)).zip(&mut present) {
                let sources = sources(Side::Left, tile.clone(), rows.clone());
                simd.enter(&Gather { steps: tile.len() }, (sources, left, &mut present[..rows.len()]));
            }
            for cols in Cuts::even(width, self.cols).runs() {
                for ((tile, left), present) in tiles().zip(lefts.chunks(band * STEPS)).zip(&present) {
                    let (panels, height) = (Cuts::even(cols.len(), cols.len()), tile.len());
                    for source in sources(Side::Right, tile.clone(), cols.clone()) {
                        simd.enter(&Pack::<false> { source, panels, order: Order::ByStep, height }, &mut *right);
                    }
                    let (is_last, at) = (tile.end == steps.end, rows.start * self.stride + cols.start);
                    let (step, col) = match (is_last, cols.end < self.cols) {
                        (false, _) => (tile.end, cols.start),
                        (true, true) => (steps.start, cols.end),
                        (true, false) => (steps.end % depth, 0),
                    };
                    let next = sources(Side::Right, step..step + STEPS, col..self.cols.min(col + width));
                    let pass = Pass {
                        left,
                        present: &present[..rows.len()],
                        right,
                        cols: cols.len(),
                        out_stride: self.stride,
                        is_first: tile.start == steps.start,
                        epilogue: is_last.then(|| epilogue.from(cols.start, at)),
                    };
                    simd.enter(&pass, (&mut *sums, &mut out[at..], Lookahead::new(next, rows.len() * INTERVAL)));
                }
            }
        }
    }
}

/// Copies a tile of the left factor to `[rows, STEPS]`, and notes which of its `steps` are not zero.
struct Gather {
    steps: usize,
}

impl Routine<(Sources<'_>, &mut [f32], &mut [u64])> for Gather {
    fn reference(&self, _: (Sources, &mut [f32], &mut [u64])) {
        unreachable!("the reference product skips nothing")
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, (sources, left, present): (Sources, &mut [f32], &mut [u64])) {
        for Source { values, stride, by_line, lines, steps, top } in sources {
            if !by_line {
                transpose_strided(simd, (values, stride), (steps, lines), (&mut left[top..], STEPS));
                continue;
            }
            for line in 0..lines {
                let (from, to) = (&values[line * stride..][..steps], &mut left[line * STEPS + top..][..steps]);
                put_each!(S, simd, to, false, at => simd.load(&from[at()]));
            }
        }
        for (present, row) in present.iter_mut().zip(left.as_chunks::<STEPS>().0) {
            let mut zeros = 0;
            for vector in 0..STEPS / S::LANES {
                let is_zero = simd.equal(simd.load(&row[vector * S::LANES..]), simd.zero());
                zeros |= u64::from(simd.mask_bits(is_zero)) << (vector * S::LANES);
            }
            *present = !zeros & (u64::MAX >> (STEPS - self.steps));
        }
    }
}

/// A band of rows passes one tile of the right factor.
struct Pass<'a> {
    left: &'a [f32],
    present: &'a [u64],
    /// `[STEPS, cols]`. A row that is narrower than a tile is read on into the next, for sums that are not used.
    right: &'a [f32],
    cols: usize,
    out_stride: usize,
    is_first: bool,
    /// With the last tile of a run.
    epilogue: Option<Epilogue<'a>>,
}

impl Routine<(&mut [f32], &mut [f32], Lookahead<'_>)> for Pass<'_> {
    fn reference(&self, _: (&mut [f32], &mut [f32], Lookahead)) {
        unreachable!("the reference product skips nothing")
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, (kept, out, mut ahead): (&mut [f32], &mut [f32], Lookahead)) {
        let Self { right, cols, out_stride, .. } = *self;
        assert!(cols <= width::<S>() && STEPS * width::<S>() <= right.len());
        ahead.refill();
        for row in 0..self.present.len() {
            let (left, kept) = (&self.left[row * STEPS..][..STEPS], &mut kept[row * width::<S>()..][..width::<S>()]);
            ahead.advance(simd);
            let mut sums = [simd.zero(); MOST_VECTORS];
            if !self.is_first {
                for vector in 0..vectors::<S>() {
                    sums[vector] = simd.load(&kept[vector * S::LANES..]);
                }
            }
            let mut present = self.present[row];
            while present != 0 {
                let step = present.trailing_zeros() as usize;
                present &= present - 1;
                // SAFETY: `step` is below `STEPS`, so the assertion leaves a tile's width behind the start of its row.
                let right = unsafe { right.get_unchecked(step * cols..step * cols + width::<S>()) };
                let factor = simd.splat(left[step]);
                for vector in 0..vectors::<S>() {
                    sums[vector] = simd.mul_add(factor, simd.load(&right[vector * S::LANES..]), sums[vector]);
                }
            }
            for vector in 0..vectors::<S>() {
                simd.store(&mut kept[vector * S::LANES..], sums[vector]);
            }

            let Some(Epilogue { bias, adds, relu, mask }) = self.epilogue else { continue };
            let (start, later) = (row * out_stride, (row + FETCH_AHEAD) * out_stride);
            for line in (0..width::<S>()).step_by(ALIGNMENT) {
                simd.prefetch(out.as_ptr().wrapping_add(later + line));
                if !mask.is_empty() {
                    simd.prefetch(mask.as_ptr().wrapping_add(later + line));
                }
            }
            let out = &mut out[start..][..cols];
            each_vector!(S, at in cols, {
                let mut sum = simd.load(&kept[at()]);
                if !bias.is_empty() {
                    sum = simd.add(sum, simd.load(&bias[at()]));
                }
                if adds {
                    sum = simd.add(simd.load(&out[at()]), sum);
                }
                if relu {
                    sum = simd.max(simd.zero(), sum);
                }
                if !mask.is_empty() {
                    sum = simd.select(simd.less(simd.zero(), simd.load(&mask[start..][at()])), sum, simd.zero());
                }
                simd.store(&mut out[at()], sum);
            });
        }
    }
}
