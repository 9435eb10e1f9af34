//! The scores of a block of queries on the keys that they see, for one head.
//!
//! A row holds one key's scores, with a query in each lane. So a softmax runs down the rows and never
//! across a vector, and no more than one block's scores exist at a time.

use std::f32::consts::{LN_2, LOG2_E};
use std::ops::Range;

use super::tiles::{Shallow, Strided};
use crate::device::cpu::simd::{Simd, keep_rolled, polynomial};

/// The most queries in a block, and the length of a row of scores. Every vector's length divides it.
pub(super) const QUERIES: usize = 16;

/// The keys whose shares and values stay in the first-level cache while all tiles of a product pass them.
const RUN: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub(super) queries: usize,
    /// Of a head.
    pub(super) width: usize,
}

impl Block {
    /// The lanes in use, with those that fill up the last vector.
    #[inline(always)]
    pub(super) fn lanes<S: Simd>(self) -> usize {
        self.queries.next_multiple_of(S::LANES)
    }

    #[inline(always)]
    pub(super) fn scale(self) -> f32 {
        1.0 / (self.width as f32).sqrt()
    }

    /// Turns a row for each query into a lane for each.
    #[inline(always)]
    pub(super) fn turn<S: Simd>(self, simd: S, rows: Strided, turned: &mut [f32]) {
        if self.queries < self.lanes::<S>() {
            turned[..self.width * QUERIES].fill(0.0);
        }
        if self.queries.min(self.width) < S::BLOCK {
            for query in 0..self.queries {
                for (at, &value) in rows.row(query, self.width).iter().enumerate() {
                    turned[at * QUERIES + query] = value;
                }
            }
            return;
        }
        // The last square of each side overlaps the one before it.
        for query in 0..self.queries.div_ceil(S::BLOCK) {
            let query = (query * S::BLOCK).min(self.queries - S::BLOCK);
            for at in 0..self.width.div_ceil(S::BLOCK) {
                let at = (at * S::BLOCK).min(self.width - S::BLOCK);
                let from = &rows.values[query * rows.stride + at..];
                simd.transpose_block(from, rows.stride, &mut turned[at * QUERIES + query..], QUERIES);
            }
        }
    }

    /// Fills `scores` with the products of the first of `keys` and `queries`. `turned` is scratch space.
    #[inline(always)]
    pub(super) fn score<S: Simd>(
        self,
        simd: S,
        keys: Strided,
        queries: Strided,
        turned: &mut [f32],
        scores: &mut [f32],
    ) {
        self.turn(simd, queries, turned);
        let (right, size) =
            (Strided { values: turned, stride: QUERIES }, [scores.len() / QUERIES, self.width, self.lanes::<S>()]);
        simd.enter(&Shallow { left: keys, left_transposed: false, right, size, stride: QUERIES, adds: false }, scores);
    }

    /// Sets each query's row of `out` to the sum of the keys' `rows`, weighed by its `shares`.
    #[inline(always)]
    pub(super) fn mix<S: Simd>(self, simd: S, shares: &[f32], rows: Strided, out: &mut [f32]) {
        for (run, shares) in shares.chunks(RUN * QUERIES).enumerate() {
            let (left, stride) = (Strided { values: shares, stride: QUERIES }, rows.stride);
            let right = Strided { values: &rows.values[run * RUN * stride..], stride };
            let size = [self.queries, shares.len() / QUERIES, self.width];
            simd.enter(&Shallow { left, left_transposed: true, right, size, stride, adds: run > 0 }, &mut *out);
        }
    }

    /// Adds to each key's row of `out` the sum of the queries' `rows`, weighed by their `shares` of it.
    #[inline(always)]
    pub(super) fn spread<S: Simd>(self, simd: S, shares: &[f32], rows: Strided, out: &mut [f32]) {
        let (left, stride) = (Strided { values: shares, stride: QUERIES }, rows.stride);
        let size = [shares.len() / QUERIES, self.queries, self.width];
        simd.enter(&Shallow { left, left_transposed: false, right: rows, size, stride, adds: true }, out);
    }

    /// Turns the scores of the vector of queries from `lane` on into shares. They see no key outside
    /// `keys`, and those within that a query must not see have a score of −∞.
    #[inline(always)]
    pub(super) fn softmax<S: Simd>(self, simd: S, scores: &mut [f32], lane: usize, keys: Range<usize>) {
        assert!(lane + S::LANES <= QUERIES);
        let (rows, _) = scores.as_chunks_mut::<QUERIES>();
        let (before, rest) = rows.split_at_mut(keys.start);
        let (rows, after) = rest.split_at_mut(keys.len());
        for unseen in [before, after] {
            for row in unseen {
                simd.store(&mut row[lane..][..S::LANES], simd.zero());
                keep_rolled();
            }
        }
        let mut highest = simd.splat(f32::MIN);
        for row in &*rows {
            highest = simd.max(highest, simd.load(&row[lane..][..S::LANES]));
        }
        let (scale, mut sum) = (simd.splat(self.scale() * LOG2_E), simd.zero());
        for row in &mut *rows {
            let scores = &mut row[lane..][..S::LANES];
            let power = simd.mul(simd.sub(simd.load(scores), highest), scale);
            let weight = weight(simd, power);
            simd.store(scores, weight);
            sum = simd.add(sum, weight);
        }
        // The highest score alone weighs 1, so only a query that sees nothing has less.
        let reciprocal = simd.div(simd.splat(1.0), simd.max(simd.splat(0.5), sum));
        for row in rows {
            let weights = &mut row[lane..][..S::LANES];
            simd.store(weights, simd.mul(simd.load(weights), reciprocal));
        }
    }

    /// Turns the gradients of `shares` into those of the unscaled scores.
    #[inline(always)]
    pub(super) fn softmax_gradient<S: Simd>(self, simd: S, shares: &[f32], gradients: &mut [f32]) {
        let (shares, gradients) = (shares.as_chunks::<QUERIES>().0, gradients.as_chunks_mut::<QUERIES>().0);
        let gradients = &mut gradients[..shares.len()];
        for vector in 0..self.queries.min(QUERIES).div_ceil(S::LANES) {
            let (at, mut mean) = (|| vector * S::LANES..(vector + 1) * S::LANES, simd.zero());
            for key in 0..shares.len() {
                mean = simd.add(mean, simd.mul(simd.load(&shares[key][at()]), simd.load(&gradients[key][at()])));
            }
            let scale = simd.splat(self.scale());
            for key in 0..shares.len() {
                let excess = simd.mul(simd.sub(simd.load(&gradients[key][at()]), mean), scale);
                simd.store(&mut gradients[key][at()], simd.mul(simd.load(&shares[key][at()]), excess));
            }
        }
    }
}

/// `2^power`, for a power that is not positive, in two thirds of the operations of a general exponential.
/// From −48 down it is 0, which keeps subnormals out of the products.
#[inline(always)]
fn weight<S: Simd>(simd: S, power: S::Vector) -> S::Vector {
    const LEAST: u32 = 48;
    // The exponent's bits are biased by `LEAST` and not by 127, so they run out there. The polynomial makes up for it.
    const GAIN: f32 = (1u128 << (127 - LEAST)) as f32;
    let (power, rounder) = (simd.max(simd.splat(-(LEAST as f32)), power), simd.splat(((3 << 22) + LEAST) as f32));
    let rounded = simd.add(power, rounder);
    let rest = simd.sub(power, simd.sub(rounded, rounder));
    // A minimax fit of the relative error of `2^rest`.
    let terms =
        [GAIN, LN_2 * GAIN, 0.240_222_42 * GAIN, 0.055_507_336 * GAIN, 0.009_671_54 * GAIN, 0.001_326_47 * GAIN];
    simd.mul(simd.shift_left(rounded, 23), polynomial(simd, rest, terms))
}
