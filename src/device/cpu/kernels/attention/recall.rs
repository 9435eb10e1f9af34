//! Attention of each sample path's new step. On the history, a block of paths is a block of queries
//! like any other. Each path's own keys and values are read once, so memory sets their pace.

use super::block::{Block, QUERIES};
use super::tiles::Strided;
use super::{add_scaled, dot, softmax};
use crate::device::cpu::kernels::Call;
use crate::device::cpu::simd::{Routine, Simd, each_vector};
use crate::graph::{Recall, Shape};

pub(in super::super) fn scratch_len(op: &Recall, history: Shape) -> usize {
    (history.cols / op.heads + history.rows(1) + op.filled) * QUERIES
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
        let (width, shared) = (cols / self.heads, steps - self.forgotten);
        let (turned, rest) = call.scratch.split_at_mut(width * QUERIES);
        let scores = &mut rest[..(shared + self.filled) * QUERIES];
        for window in 0..windows {
            for first in (window * paths..(window + 1) * paths).step_by(QUERIES) {
                let block = Block { queries: QUERIES.min((window + 1) * paths - first), width };
                for col in (0..cols).step_by(width) {
                    let (history, own) = ((window * steps + self.forgotten) * cols + col, first * cols + col);
                    let (of_history, of_own) = scores.split_at_mut(shared * QUERIES);
                    if shared > 0 {
                        block.score(simd, keys.strided(history), queries.strided(own), turned, of_history);
                    }
                    of_own.fill(0.0);
                    for path in 0..block.queries {
                        let slots = Strided { values: &own_keys.row(first + path)[col..], stride: cols };
                        let query = &queries.row(first + path)[col..][..width];
                        for slot in 0..self.filled {
                            let (key, mut sum) = (slots.row(slot, width), simd.zero());
                            each_vector!(S, at in width, {
                                sum = simd.mul_add(simd.load(&query[at()]), simd.load(&key[at()]), sum);
                            });
                            of_own[slot * QUERIES + path] = simd.total(sum);
                        }
                    }
                    for vector in 0..block.queries.div_ceil(S::LANES) {
                        block.softmax(simd, scores, vector * S::LANES, 0..shared + self.filled);
                    }
                    let (of_history, of_own) = scores.split_at(shared * QUERIES);
                    if shared > 0 {
                        block.mix(simd, of_history, values.strided(history), &mut call.out[own..]);
                    }
                    for path in 0..block.queries {
                        let slots = Strided { values: &own_values.row(first + path)[col..], stride: cols };
                        let out = &mut call.out[own + path * cols..][..width];
                        each_vector!(S, at in width, {
                            let mut sum = simd.zero();
                            for slot in 0..self.filled {
                                let share = simd.splat(of_own[slot * QUERIES + path]);
                                sum = simd.mul_add(share, simd.load(&slots.row(slot, width)[at()]), sum);
                            }
                            simd.put(&mut out[at()], sum, shared > 0);
                        });
                    }
                }
            }
        }
    }
}
