//! Attention of each sample path's new step. On the history, a block of paths is a block of queries
//! like any other. Each path's own keys and values are read once, so memory sets their pace.

use super::block::{Block, QUERIES};
use super::tiles::Strided;
use super::{add_scaled, dot, softmax};
use crate::device::cpu::kernels::{Call, Matrix};
use crate::device::cpu::simd::{MAX_LANES, Routine, Simd, each_vector, keep_rolled};
use crate::graph::{Recall, Shape};

/// How many floats ahead a path's own keys and values are fetched.
const AHEAD: usize = 1024;

pub(in super::super) fn scratch_len(op: &Recall, queries: Shape, history: Shape) -> usize {
    let (width, blocks) = (queries.cols / op.heads, queries.rows(1).div_ceil(QUERIES));
    let rows = history.rows(1) + op.filled + width + (1 + blocks) * op.filled * op.heads;
    rows * QUERIES + queries.cols + MAX_LANES * width
}

impl Routine<&mut Call<'_>> for Recall {
    fn reference(&self, call: &mut Call) {
        let ([queries, keys, values, own_keys, own_values], windows) = (call.inputs, call.origins.len());
        let (paths, steps, cols) = (queries.rows / windows, keys.rows / windows, queries.cols);
        let (width, shared) = (cols / self.heads, steps - self.forgotten);
        let shares = &mut call.scratch[..shared + self.filled];
        call.out.fill(0.0);
        for (path, col) in (0..queries.rows).flat_map(|path| (0..cols).step_by(width).map(move |col| (path, col))) {
            let key_and_value = |key: usize| match key.checked_sub(shared) {
                None => [keys, values].map(|history| &history.row(path / paths * steps + self.forgotten + key)[col..]),
                Some(slot) => [own_keys, own_values].map(|own| &own.row(path)[slot * cols + col..]),
            };
            for key in 0..shares.len() {
                shares[key] = dot(&queries.row(path)[col..], key_and_value(key)[0], width);
            }
            softmax(shares, width);
            for key in 0..shares.len() {
                add_scaled(&mut call.out[path * cols + col..], shares[key], key_and_value(key)[1], width);
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([queries, keys, values, own_keys, own_values], windows) = (call.inputs, call.origins.len());
        let (paths, steps, cols) = (queries.rows / windows, keys.rows / windows, queries.cols);
        let (heads, width, shared) = (self.heads, cols / self.heads, steps - self.forgotten);
        // Each path has a score, and later a share, for each head of each of its own slots.
        let own_len = self.filled * heads;
        let (scores, rest) = call.scratch.split_at_mut((shared + self.filled) * QUERIES);
        let (turned, rest) = rest.split_at_mut(width * QUERIES);
        let (by_path, rest) = rest.split_at_mut(own_len * QUERIES);
        let (blocks, rest) = rest.split_at_mut(own_len * paths.next_multiple_of(QUERIES));
        let query = &mut rest[..cols + S::LANES * width];
        for window in 0..windows {
            let block = |first: usize| Block { queries: QUERIES.min(paths - first), width };
            for first in (0..paths).step_by(QUERIES) {
                for lane in 0..block(first).queries {
                    let path = window * paths + first + lane;
                    let keys = Slots::new(own_keys, path, self.filled * cols);
                    for copy in query.chunks_mut(cols) {
                        copy.copy_from_slice(&queries.row(path)[..copy.len()]);
                    }
                    keys.score(simd, query, cols, width, &mut by_path[lane * own_len..][..own_len]);
                }
                let rows = Strided { values: by_path, stride: own_len };
                Block { width: own_len, ..block(first) }.turn(simd, rows, &mut blocks[first * own_len..]);
            }
            for head in 0..heads {
                let history = (window * steps + self.forgotten) * cols + head * width;
                for first in (0..paths).step_by(QUERIES) {
                    let (block, at) = (block(first), (window * paths + first) * cols + head * width);
                    let own = blocks[first * own_len..].as_chunks_mut::<QUERIES>().0;
                    if shared > 0 {
                        block.score(
                            simd,
                            keys.strided(history),
                            queries.strided(at),
                            turned,
                            &mut scores[..shared * QUERIES],
                        );
                    }
                    for slot in 0..self.filled {
                        scores.as_chunks_mut().0[shared + slot] = own[slot * heads + head];
                    }
                    for vector in 0..block.queries.div_ceil(S::LANES) {
                        block.softmax(simd, scores, vector * S::LANES, 0..shared + self.filled);
                    }
                    for slot in 0..self.filled {
                        own[slot * heads + head] = scores.as_chunks().0[shared + slot];
                    }
                    if shared > 0 {
                        block.mix(simd, &scores[..shared * QUERIES], values.strided(history), &mut call.out[at..]);
                    }
                }
            }
            for path in 0..paths {
                let (row, lane) = (window * paths + path, path % QUERIES);
                let (out, shares) =
                    (&mut call.out[row * cols..][..cols], blocks[(path - lane) * own_len..].as_chunks().0);
                if shared == 0 {
                    out.fill(0.0);
                }
                let (slots, shares) = (Slots::new(own_values, row, self.filled * cols), (shares, lane));
                for four in 0..self.filled / 4 {
                    slots.mix::<S, 4>(simd, 4 * four, shares, heads, width, out);
                }
                for slot in self.filled / 4 * 4..self.filled {
                    slots.mix::<S, 1>(simd, slot, shares, heads, width, out);
                }
            }
        }
    }
}

/// One path's own keys or values: head after head of slot after slot.
struct Slots<'a> {
    filled: &'a [f32],
    /// The empty part of the row, which lies before the next path's.
    gap: usize,
}

impl<'a> Slots<'a> {
    #[inline(always)]
    fn new(cache: Matrix<'a>, path: usize, len: usize) -> Self {
        Self { filled: &cache.row(path)[..len], gap: cache.cols - len }
    }

    /// The address of what will be read a while after element `at`. The CPU would not guess at the gap.
    #[inline(always)]
    fn ahead_of(&self, at: usize) -> *const f32 {
        let (at, len) = (at + AHEAD.min(self.filled.len()), self.filled.len());
        self.filled.as_ptr().wrapping_add(if at < len { at } else { at + self.gap })
    }

    /// Sets each of `scores` to the product of one head of one key with that head of the query. `query` holds
    /// its `cols` values over and over, so that a vector of heads may run on into the next slot.
    #[inline(always)]
    fn score<S: Simd>(&self, simd: S, query: &[f32], cols: usize, width: usize, scores: &mut [f32]) {
        let (mut col, advance) = (cols - S::LANES * width % cols, S::LANES * width % cols);
        each_vector!(S, heads in scores.len(), {
            col = if col + advance < cols { col + advance } else { col + advance - cols };
            let (first, count, mut sums) = (heads().start * width, heads().len(), [simd.zero(); MAX_LANES]);
            let (keys, query) = (&self.filled[first..][..count * width], &query[col..][..count * width]);
            let ahead = self.ahead_of(first);
            each_vector!(S, at in width, {
                for head in 0..S::LANES {
                    if head < count {
                        let (start, len) = (head * width + at().start, at().len());
                        // SAFETY: both slices hold `count` heads, and `at` lies within one.
                        let (key, query) = unsafe { (keys.get_unchecked(start..start + len), query.get_unchecked(start..start + len)) };
                        sums[head] = simd.mul_add(simd.load(query), simd.load(key), sums[head]);
                        simd.prefetch(ahead.wrapping_add(start));
                    }
                }
            });
            simd.store(&mut scores[heads()], simd.totals(sums));
        });
    }

    /// Adds to `out` the values of `N` slots from `first` on. `lane` of a row of `shares` weighs each head of each.
    #[inline(always)]
    fn mix<S: Simd, const N: usize>(
        &self,
        simd: S,
        first: usize,
        (shares, lane): (&[[f32; QUERIES]], usize),
        heads: usize,
        width: usize,
        out: &mut [f32],
    ) {
        let cols = out.len();
        let (mut values, mut rows, mut ahead) = ([self.filled; N], [shares; N], [self.filled.as_ptr(); N]);
        for slot in 0..N {
            values[slot] = &self.filled[(first + slot) * cols..][..cols];
            rows[slot] = &shares[(first + slot) * heads..][..heads];
            ahead[slot] = self.ahead_of((first + slot) * cols);
        }
        each_vector!(S, at in width, {
            for head in 0..heads {
                let at = head * width + at().start..head * width + at().end;
                let mut sum = simd.load(&out[at.clone()]);
                for slot in 0..N {
                    sum = simd.mul_add(simd.splat(rows[slot][head][lane]), simd.load(&values[slot][at.clone()]), sum);
                    simd.prefetch(ahead[slot].wrapping_add(at.start));
                }
                simd.store(&mut out[at], sum);
                keep_rolled();
            }
        });
    }
}
