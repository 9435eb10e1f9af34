//! A weighted sum of features that repeat, such as the Fourier terms of a season.
//!
//! When the batch covers more rows than the table has entries, the sum is taken once for each
//! entry and windows copy from that. A week of hours then costs 168 sums a step, not one for
//! every row of every window.

use super::{Call, Gradient, put};
use crate::device::cpu::simd::{Routine, Simd, each_vector, put_each};
use crate::graph::Basis;
use crate::loader::FeatureTable;

const COPIES: usize = 4;

pub(super) fn scratch_len(op: &Basis, windows: usize) -> usize {
    COPIES * windows * op.span.len / 2
}

#[inline(always)]
fn worth_tabulating(op: &Basis, table: &FeatureTable, windows: usize) -> bool {
    2 * table.entries <= windows * op.span.len
}

/// `out[i] = Σ_f weights[f] × table[first + i][f]`, for a table stored by feature.
#[inline(always)]
fn combine<S: Simd>(simd: S, table: &FeatureTable, first: usize, weights: &[f32], out: &mut [f32], adds: bool) {
    // Several vectors at a time share each weight, and hide the latency of each other's sums.
    let mut done = combine_blocks::<S, 4>(simd, table, first, weights, out, adds);
    done += combine_blocks::<S, 2>(simd, table, first + done, weights, &mut out[done..], adds);
    let (first, out) = (first + done, &mut out[done..]);
    put_each!(S, simd, out, adds, at => {
        let mut sum = simd.zero();
        for (feature, &weight) in weights.iter().enumerate() {
            sum = simd.mul_add(simd.splat(weight), simd.load(&table.values[feature * table.entries + first..][at()]), sum);
        }
        sum
    });
}

/// [`combine`] for as many whole blocks of `VECTORS` as fit. Returns the values that they cover.
#[inline(always)]
fn combine_blocks<S: Simd, const VECTORS: usize>(
    simd: S,
    table: &FeatureTable,
    first: usize,
    weights: &[f32],
    out: &mut [f32],
    adds: bool,
) -> usize {
    let (len, mut done) = (VECTORS * S::LANES, 0);
    for block in out.chunks_exact_mut(len) {
        let mut sums = [simd.zero(); VECTORS];
        for (feature, &weight) in weights.iter().enumerate() {
            let values = &table.values[feature * table.entries + first + done..][..len];
            for (vector, sum) in sums.iter_mut().enumerate() {
                *sum = simd.mul_add(simd.splat(weight), simd.load(&values[vector * S::LANES..][..S::LANES]), *sum);
            }
        }
        for (vector, &sum) in sums.iter().enumerate() {
            simd.put(&mut block[vector * S::LANES..][..S::LANES], sum, adds);
        }
        done += len;
    }
    done
}

/// `out[f] += Σ_i gradients[i] × table[first + i][f]`, for a table stored by feature.
#[inline(always)]
fn project<S: Simd>(simd: S, table: &FeatureTable, first: usize, gradients: &[f32], out: &mut [f32]) {
    // Features come in pairs of sine and cosine, which share each load of the gradient.
    let feature = |number: usize| &table.values[number * table.entries + first..][..gradients.len()];
    let (pairs, odd) = out.as_chunks_mut::<2>();
    for (pair, out) in pairs.iter_mut().enumerate() {
        let (features, mut sums) = ([feature(2 * pair), feature(2 * pair + 1)], [simd.zero(); 2]);
        each_vector!(S, at in gradients.len(), {
            let gradient = simd.load(&gradients[at()]);
            sums[0] = simd.mul_add(gradient, simd.load(&features[0][at()]), sums[0]);
            sums[1] = simd.mul_add(gradient, simd.load(&features[1][at()]), sums[1]);
        });
        *out = [out[0] + simd.total(sums[0]), out[1] + simd.total(sums[1])];
    }
    if let [out] = odd {
        *out += dot(simd, gradients, feature(2 * pairs.len()));
    }
}

/// The dot product of `a` with the start of `b`.
#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let (b, mut sum) = (&b[..a.len()], simd.zero());
    each_vector!(S, at in a.len(), {
        sum = simd.mul_add(simd.load(&a[at()]), simd.load(&b[at()]), sum);
    });
    simd.total(sum)
}

impl Routine<&mut Call<'_>> for Basis {
    fn reference(&self, call: &mut Call) {
        let (table, weights, origins) = (call.frame.table(self.table), call.inputs[0], call.origins);
        call.each(|window, step| {
            let entry = table.slots[self.span.first(origins[window])] as usize + step;
            weights
                .weights(window)
                .iter()
                .enumerate()
                .map(|(feature, weight)| weight * table.value(entry, feature))
                .sum()
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (all, origins) = (&mut *call.out, call.origins);
        let (table, weights, span, adds) = (call.frame.table(self.table), call.inputs[0], self.span, call.adds);
        let slots = table.slots.as_slice();
        if span.len == 1 && weights.rows == 1 && table.width <= S::LANES && !table.by_feature {
            let (weights, width, values) = (simd.load(weights.values), table.width, table.values.as_slice());
            for (out, &origin) in all.iter_mut().zip(origins) {
                let features = simd.load(&values[slots[span.first(origin)] as usize * width..][..width]);
                put(out, simd.total(simd.mul(weights, features)), adds);
            }
            return;
        }
        if !table.by_feature {
            for window in 0..origins.len() {
                let (out, origin) = (&mut all[window * span.len..][..span.len], origins[window]);
                for (entry, out) in (slots[span.first(origin)] as usize..).zip(out) {
                    put(out, dot(simd, weights.weights(window), &table.values[entry * table.width..]), adds);
                }
            }
        } else if weights.rows == 1 && worth_tabulating(self, table, origins.len()) {
            let sums = &mut call.scratch[..table.entries];
            combine(simd, table, 0, weights.values, sums, false);
            for window in 0..origins.len() {
                let (out, origin) = (&mut all[window * span.len..][..span.len], origins[window]);
                let sums = &sums[slots[span.first(origin)] as usize..][..span.len];
                put_each!(S, simd, out, adds, at => simd.load(&sums[at()]));
            }
        } else {
            for window in 0..origins.len() {
                let (out, origin) = (&mut all[window * span.len..][..span.len], origins[window]);
                combine(simd, table, slots[span.first(origin)] as usize, weights.weights(window), out, adds);
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Basis> {
    fn reference(&self, call: &mut Call) {
        let (table, origins) = (call.frame.table(self.0.table), call.origins);
        call.each_gradient(|weights, window, step, gradient| {
            let entry = table.slots[self.0.span.first(origins[window])] as usize + step;
            for (feature, weight) in weights.iter_mut().enumerate() {
                *weight += gradient * table.value(entry, feature);
            }
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        call.start_from_zero();
        let (all, origins) = (call.inputs[0].values, call.origins);
        let (table, span, stride, width) =
            (call.frame.table(self.0.table), self.0.span, call.gradient_stride(), call.cols);
        let (slots, values) = (table.slots.as_slice(), table.values.as_slice());
        if span.len == 1 && stride == 0 && !table.by_feature {
            each_vector!(S, at in width, {
                let mut sum = simd.zero();
                for (&gradient, &origin) in all.iter().zip(origins) {
                    let features = &values[slots[span.first(origin)] as usize * width..][at()];
                    sum = simd.mul_add(simd.splat(gradient), simd.load(features), sum);
                }
                simd.put(&mut call.out[at()], sum, true);
            });
        } else if !table.by_feature {
            for window in 0..origins.len() {
                let (gradients, origin) = (&all[window * span.len..][..span.len], origins[window]);
                let out = &mut call.out[window * stride..][..width];
                each_vector!(S, at in width, {
                    let mut sum = simd.zero();
                    for (entry, &gradient) in (slots[span.first(origin)] as usize..).zip(gradients) {
                        sum = simd.mul_add(simd.splat(gradient), simd.load(&values[entry * width..][at()]), sum);
                    }
                    simd.put(&mut out[at()], sum, true);
                });
            }
        } else if stride == 0 && worth_tabulating(&self.0, table, origins.len()) {
            // Windows overlap in a short table, and each would wait for the last one's stores.
            // So they take turns between several copies.
            let (entries, copies) = (table.entries, if table.entries < 16 * span.len { COPIES } else { 1 });
            let sums = &mut call.scratch[..copies * entries];
            sums.fill(0.0);
            for window in 0..origins.len() {
                let (gradients, origin) = (&all[window * span.len..][..span.len], origins[window]);
                let first = (window & (copies - 1)) * entries + slots[span.first(origin)] as usize;
                let sums = &mut sums[first..][..span.len];
                put_each!(S, simd, sums, true, at => simd.load(&gradients[at()]));
            }
            let (sums, others) = sums.split_at_mut(entries);
            for other in others.chunks_exact(entries) {
                put_each!(S, simd, sums, true, at => simd.load(&other[at()]));
            }
            project(simd, table, 0, sums, call.out);
        } else {
            for window in 0..origins.len() {
                let (gradients, origin) = (&all[window * span.len..][..span.len], origins[window]);
                project(
                    simd,
                    table,
                    slots[span.first(origin)] as usize,
                    gradients,
                    &mut call.out[window * stride..][..width],
                );
            }
        }
    }
}
