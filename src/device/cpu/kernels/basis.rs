//! A weighted sum of features that repeat, such as the Fourier terms of a season.
//!
//! When the batch covers more rows than the table has entries, the sum is taken once for each
//! entry and windows copy from that. A week of hours then costs 168 sums a step, not one for
//! every row of every window.

use super::{Call, Gradient, put};
use crate::device::cpu::simd::{Routine, Simd, each_vector};
use crate::graph::Basis;
use crate::loader::FeatureTable;

#[inline(always)]
fn worth_tabulating(op: &Basis, table: &FeatureTable, windows: usize) -> bool {
    2 * table.entries <= windows * op.span.len
}

/// `out[i] = Σ_f weights[f] × table[first + i][f]`, for a table stored by feature.
#[inline(always)]
fn combine<S: Simd>(simd: S, table: &FeatureTable, first: usize, weights: &[f32], out: &mut [f32], adds: bool) {
    // Four vectors at a time share each weight, and hide the latency of each other's sums.
    let (mut first, mut out) = (first, out);
    while out.len() >= 4 * S::LANES {
        let mut sums = [simd.zero(); 4];
        for (feature, &weight) in weights.iter().enumerate() {
            let values = &table.values[feature * table.entries + first..][..4 * S::LANES];
            for (sum, values) in sums.iter_mut().zip(values.chunks_exact(S::LANES)) {
                *sum = simd.mul_add(simd.splat(weight), simd.load(values), *sum);
            }
        }
        let (block, rest) = out.split_at_mut(4 * S::LANES);
        for (sum, out) in sums.into_iter().zip(block.chunks_exact_mut(S::LANES)) {
            simd.put(out, sum, adds);
        }
        (first, out) = (first + 4 * S::LANES, rest);
    }
    each_vector!(S, at in out.len(), {
        let mut sum = simd.zero();
        for (feature, &weight) in weights.iter().enumerate() {
            sum = simd.mul_add(simd.splat(weight), simd.load(&table.values[feature * table.entries + first..][at()]), sum);
        }
        simd.put(&mut out[at()], sum, adds);
    });
}

/// `out[f] += Σ_i gradients[i] × table[first + i][f]`, for a table stored by feature.
#[inline(always)]
fn project<S: Simd>(simd: S, table: &FeatureTable, first: usize, gradients: &[f32], out: &mut [f32]) {
    for (feature, out) in out.iter_mut().enumerate() {
        *out += dot(simd, gradients, &table.values[feature * table.entries + first..]);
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
        let (table, weights, span, adds) = (call.frame.table(self.table), call.inputs[0], self.span, call.adds);
        let slots = table.slots.as_slice();
        if span.len == 1 && weights.rows == 1 && table.width <= S::LANES && !table.by_feature {
            let (weights, width, values) = (simd.load(weights.values), table.width, table.values.as_slice());
            for (out, &origin) in call.out.iter_mut().zip(call.origins) {
                let features = simd.load(&values[slots[span.first(origin)] as usize * width..][..width]);
                put(out, simd.total(simd.mul(weights, features)), adds);
            }
            return;
        }
        let windows = call.out.chunks_exact_mut(span.len).zip(call.origins);
        if !table.by_feature {
            for (window, (out, &origin)) in windows.enumerate() {
                for (entry, out) in (slots[span.first(origin)] as usize..).zip(out) {
                    put(out, dot(simd, weights.weights(window), &table.values[entry * table.width..]), adds);
                }
            }
        } else if weights.rows == 1 && worth_tabulating(self, table, call.origins.len()) {
            let sums = &mut call.scratch[..table.entries];
            combine(simd, table, 0, weights.values, sums, false);
            for (out, &origin) in windows {
                let sums = &sums[slots[span.first(origin)] as usize..][..span.len];
                each_vector!(S, at in span.len, {
                    simd.put(&mut out[at()], simd.load(&sums[at()]), adds);
                });
            }
        } else {
            for (window, (out, &origin)) in windows.enumerate() {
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
        let (table, span, stride, width) =
            (call.frame.table(self.0.table), self.0.span, call.gradient_stride(), call.cols);
        let (slots, values) = (table.slots.as_slice(), table.values.as_slice());
        let windows = call.inputs[0].values.chunks_exact(span.len).zip(call.origins);
        if span.len == 1 && stride == 0 && !table.by_feature {
            each_vector!(S, at in width, {
                let mut sum = simd.zero();
                for (&gradient, &origin) in call.inputs[0].values.iter().zip(call.origins) {
                    let features = &values[slots[span.first(origin)] as usize * width..][at()];
                    sum = simd.mul_add(simd.splat(gradient), simd.load(features), sum);
                }
                simd.put(&mut call.out[at()], sum, true);
            });
        } else if !table.by_feature {
            for (window, (gradients, &origin)) in windows.enumerate() {
                let out = &mut call.out[window * stride..][..width];
                each_vector!(S, at in width, {
                    let mut sum = simd.zero();
                    for (entry, &gradient) in (slots[span.first(origin)] as usize..).zip(gradients) {
                        sum = simd.mul_add(simd.splat(gradient), simd.load(&values[entry * width..][at()]), sum);
                    }
                    simd.put(&mut out[at()], sum, true);
                });
            }
        } else if stride == 0 && worth_tabulating(&self.0, table, call.origins.len()) {
            let sums = &mut call.scratch[..table.entries];
            sums.fill(0.0);
            for (gradients, &origin) in windows {
                let sums = &mut sums[slots[span.first(origin)] as usize..][..span.len];
                each_vector!(S, at in span.len, {
                    simd.put(&mut sums[at()], simd.load(&gradients[at()]), true);
                });
            }
            project(simd, table, 0, sums, call.out);
        } else {
            for (window, (gradients, &origin)) in windows.enumerate() {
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
