//! Causal attention, a `block` of queries and a head at a time.
//!
//! The gradient computes the shares again. A tape of them would grow with the square of the context,
//! and reading it back from memory takes as long as computing it.

mod block;
mod recall;
mod tiles;

use std::ops::Range;

use super::{Call, Gradient, Matrix};
use crate::device::cpu::simd::{Routine, Simd, keep_rolled};
use crate::graph::{Attention, Shape};
use block::{Block, QUERIES};
pub(super) use recall::scratch_len as recall_scratch_len;
use tiles::Strided;

/// The shares alone, averaged over the heads.
pub(super) struct Shares(pub(super) Attention);

pub(super) fn scratch_len(op: &Attention, keys: Shape) -> usize {
    (keys.cols / op.heads + 2 * keys.rows(1)) * QUERIES
}

/// One head of one window.
#[derive(Clone, Copy)]
struct Head<'a> {
    op: Attention,
    window: usize,
    /// Its first column.
    col: usize,
    width: usize,
    /// How many queries the window has, and how many keys.
    queries: usize,
    keys: usize,
    /// The queries and the keys of all heads.
    inputs: [Matrix<'a>; 2],
    flags: Matrix<'a>,
}

impl<'a> Head<'a> {
    /// Number `number` among the heads of all `windows`.
    #[inline(always)]
    fn new(op: Attention, inputs: [Matrix<'a>; 2], flags: Matrix<'a>, windows: usize, number: usize) -> Self {
        let (width, queries, keys) = (inputs[0].cols / op.heads, inputs[0].rows / windows, inputs[1].rows / windows);
        Self { op, window: number / op.heads, col: number % op.heads * width, width, queries, keys, inputs, flags }
    }

    /// Where its part of a row starts, in a matrix that is laid out like the queries.
    #[inline(always)]
    fn at_query(&self, query: usize) -> usize {
        (self.window * self.queries + query) * self.inputs[0].cols + self.col
    }

    /// The same, in one that is laid out like the keys.
    #[inline(always)]
    fn at_key(&self, key: usize) -> usize {
        (self.window * self.keys + key) * self.inputs[0].cols + self.col
    }

    /// The keys that lie within reach of any of `queries`.
    #[inline(always)]
    fn reached(&self, queries: Range<usize>) -> Range<usize> {
        (queries.start + self.op.horizon).saturating_sub(self.op.reach)..queries.end - 1 + self.op.horizon
    }

    /// Puts one query's share of every key at the start of `scratch`.
    fn shares_of<'s>(&self, query: usize, scratch: &'s mut [f32]) -> &'s [f32] {
        let ([queries, keys], shares) = (self.inputs, &mut scratch[..self.keys]);
        shares.fill(f32::NEG_INFINITY);
        for key in self.reached(query..query + 1) {
            if self.flags.values.is_empty() || self.flags.row(self.window)[key] != 0.0 {
                shares[key] =
                    dot(&queries.values[self.at_query(query)..], &keys.values[self.at_key(key)..], self.width);
            }
        }
        softmax(shares, self.width);
        shares
    }

    /// Puts the shares of the block of queries from `first` on at the start of `shares`, and returns
    /// the block and the keys that they are of.
    #[inline(always)]
    fn shares<S: Simd>(&self, simd: S, first: usize, turned: &mut [f32], shares: &mut [f32]) -> (Block, Range<usize>) {
        let block = Block { queries: QUERIES.min(self.queries - first), width: self.width };
        let keys = self.reached(first..first + block.queries);
        let scores = &mut shares[..keys.len() * QUERIES];
        let queries = self.inputs[0].strided(self.at_query(first));
        block.score(simd, self.inputs[1].strided(self.at_key(keys.start)), queries, turned, scores);
        if !self.flags.values.is_empty() {
            let flags = &self.flags.row(self.window)[keys.clone()];
            for key in 0..flags.len() {
                if flags[key] == 0.0 {
                    scores[key * QUERIES..][..QUERIES].fill(f32::NEG_INFINITY);
                }
            }
        }
        for vector in 0..block.queries.div_ceil(S::LANES) {
            let lane = vector * S::LANES;
            let (earliest, latest) = (first + lane, first + block.queries.min(lane + S::LANES) - 1);
            let (earliest, latest) = (self.reached(earliest..earliest + 1), self.reached(latest..latest + 1));
            // The keys at either edge are hidden from some of the lanes.
            for key in earliest.end..latest.end {
                let limits = &LIMITS[QUERIES - 1 - (key - earliest.end)..];
                limit(simd, &mut scores[(key - keys.start) * QUERIES + lane..], limits);
            }
            for key in earliest.start..latest.start {
                let limits = &LIMITS[2 * QUERIES - 1 - (key + self.op.reach - earliest.end)..];
                limit(simd, &mut scores[(key - keys.start) * QUERIES + lane..], limits);
            }
            block.softmax(simd, scores, lane, earliest.start - keys.start..latest.end - keys.start);
        }
        (block, keys)
    }
}

/// A vector that is read across either step hides its first lanes, or its last.
static LIMITS: [f32; 3 * QUERIES] = {
    let (mut limits, mut at) = ([f32::NEG_INFINITY; 3 * QUERIES], QUERIES);
    while at < 2 * QUERIES {
        limits[at] = f32::INFINITY;
        at += 1;
    }
    limits
};

#[inline(always)]
fn limit<S: Simd>(simd: S, scores: &mut [f32], limits: &[f32]) {
    let scores = &mut scores[..S::LANES];
    simd.store(scores, simd.min(simd.load(&limits[..S::LANES]), simd.load(scores)));
    keep_rolled();
}

impl<'a> Matrix<'a> {
    /// The rows from element `at` on.
    #[inline(always)]
    fn strided(&self, at: usize) -> Strided<'a> {
        Strided { values: &self.values[at..], stride: self.cols }
    }
}

fn dot(left: &[f32], right: &[f32], width: usize) -> f32 {
    (0..width).map(|at| left[at] * right[at]).sum()
}

fn add_scaled(out: &mut [f32], factor: f32, values: &[f32], width: usize) {
    (0..width).for_each(|at| out[at] += factor * values[at]);
}

/// Turns one query's unscaled scores into shares. All are 0 if every score is −∞.
fn softmax(scores: &mut [f32], width: usize) {
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = ((*score - highest) / (width as f32).sqrt()).exp());
    let sum = scores.iter().sum::<f32>().max(1.0);
    scores.iter_mut().for_each(|weight| *weight /= sum);
}

impl Routine<&mut Call<'_>> for Attention {
    fn reference(&self, call: &mut Call) {
        let ([queries, keys, values, flags, _], windows) = (call.inputs, call.origins.len());
        call.out.fill(0.0);
        for head in (0..windows * self.heads).map(|number| Head::new(*self, [queries, keys], flags, windows, number)) {
            for query in 0..head.queries {
                let out = &mut call.out[head.at_query(query)..];
                for (key, &share) in head.shares_of(query, call.scratch).iter().enumerate() {
                    add_scaled(out, share, &values.values[head.at_key(key)..], head.width);
                }
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([queries, keys, values, flags, _], windows) = (call.inputs, call.origins.len());
        let (turned, shares) = call.scratch.split_at_mut(queries.cols / self.heads * QUERIES);
        for number in 0..windows * self.heads {
            let head = Head::new(*self, [queries, keys], flags, windows, number);
            for first in (0..head.queries).step_by(QUERIES) {
                let (block, seen) = head.shares(simd, first, turned, shares);
                let (shares, out) = (&shares[..seen.len() * QUERIES], &mut call.out[head.at_query(first)..]);
                block.mix(simd, shares, values.strided(head.at_key(seen.start)), out);
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Attention> {
    fn reference(&self, call: &mut Call) {
        let ([gradient, queries, keys, values, flags], windows) = (call.inputs, call.origins.len());
        let [of_keys, of_values] = &mut call.sides;
        [&mut call.out, of_keys, of_values].into_iter().for_each(|gradient| gradient.fill(0.0));
        for number in 0..windows * self.0.heads {
            let head = Head::new(self.0, [queries, keys], flags, windows, number);
            for query in 0..head.queries {
                let (shares, own, width) = (head.shares_of(query, call.scratch), head.at_query(query), head.width);
                let of_share = |key: usize| dot(&gradient.values[own..], &values.values[head.at_key(key)..], width);
                let mean: f32 = (0..head.keys).map(|key| shares[key] * of_share(key)).sum();
                for key in 0..head.keys {
                    let (of_score, at) =
                        (shares[key] * (of_share(key) - mean) / (width as f32).sqrt(), head.at_key(key));
                    add_scaled(&mut call.out[own..], of_score, &keys.values[at..], width);
                    add_scaled(&mut of_keys[at..], of_score, &queries.values[own..], width);
                    add_scaled(&mut of_values[at..], shares[key], &gradient.values[own..], width);
                }
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([gradient, queries, keys, values, flags], windows) = (call.inputs, call.origins.len());
        let [of_keys, of_values] = &mut call.sides;
        let (turned, rest) = call.scratch.split_at_mut(queries.cols / self.0.heads * QUERIES);
        for number in 0..windows * self.0.heads {
            let head = Head::new(self.0, [queries, keys], flags, windows, number);
            if head.col == 0 {
                of_keys[head.at_key(0)..head.at_key(head.keys)].fill(0.0);
                of_values[head.at_key(0)..head.at_key(head.keys)].fill(0.0);
            }
            for first in (0..head.queries).step_by(QUERIES) {
                let (block, seen) = head.shares(simd, first, turned, rest);
                let (shares, rest) = rest.split_at_mut(seen.len() * QUERIES);
                let (of_scores, own, at) = (&mut rest[..shares.len()], head.at_query(first), head.at_key(seen.start));
                block.score(simd, values.strided(at), gradient.strided(own), turned, of_scores);
                block.spread(simd, shares, gradient.strided(own), &mut of_values[at..]);
                block.softmax_gradient(simd, shares, of_scores);
                block.mix(simd, of_scores, keys.strided(at), &mut call.out[own..]);
                block.spread(simd, of_scores, queries.strided(own), &mut of_keys[at..]);
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Shares {
    fn reference(&self, call: &mut Call) {
        let ([queries, keys, flags, ..], windows) = (call.inputs, call.origins.len());
        call.out.fill(0.0);
        for number in 0..windows * self.0.heads {
            let head = Head::new(self.0, [queries, keys], flags, windows, number);
            for query in 0..head.queries {
                let out = &mut call.out[(head.window * head.queries + query) * head.keys..];
                add_scaled(out, 1.0 / self.0.heads as f32, head.shares_of(query, call.scratch), head.keys);
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([queries, keys, flags, ..], windows) = (call.inputs, call.origins.len());
        let (turned, shares) = call.scratch.split_at_mut(queries.cols / self.0.heads * QUERIES);
        let part = 1.0 / self.0.heads as f32;
        call.out.fill(0.0);
        for number in 0..windows * self.0.heads {
            let head = Head::new(self.0, [queries, keys], flags, windows, number);
            for first in (0..head.queries).step_by(QUERIES) {
                let (block, seen) = head.shares(simd, first, turned, shares);
                for query in 0..block.queries {
                    let out = &mut call.out[(head.window * head.queries + first + query) * head.keys..][seen.clone()];
                    for key in 0..out.len() {
                        out[key] += part * shares[key * QUERIES + query];
                    }
                }
            }
        }
    }
}
