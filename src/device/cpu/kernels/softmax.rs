//! Each row's shares, and rows that are weighed by one of them.

use std::ops::Range;

use super::{Call, Gradient, Matrix, put};
use crate::device::cpu::simd::{LEAST_EXPONENT, MAX_LANES, Maths, Routine, Simd, by_width, each_vector, put_each};
use crate::graph::Weigh;

fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

/// The dot products of up to a vector's worth of rows.
#[inline(always)]
fn dots<S: Simd>(simd: S, left: Matrix, right: Matrix, cols: usize, rows: Range<usize>) -> [f32; MAX_LANES] {
    let (first, count) = (rows.start * cols, rows.len());
    let (left, right) = (&left.values[first..][..count * cols], &right.values[first..][..count * cols]);
    let (mut sums, mut dots) = ([simd.zero(); MAX_LANES], [0.0; MAX_LANES]);
    for row in 0..count {
        let (left, right, mut sum) = (&left[row * cols..][..cols], &right[row * cols..][..cols], simd.zero());
        each_vector!(S, at in cols, {
            sum = simd.mul_add(simd.load(&left[at()]), simd.load(&right[at()]), sum);
        });
        sums[row] = sum;
    }
    simd.store(&mut dots, simd.totals(sums));
    dots
}

pub(super) struct Softmax;

impl Routine<&mut Call<'_>> for Softmax {
    fn reference(&self, call: &mut Call) {
        for (out, values) in call.out.chunks_mut(call.cols).zip(call.inputs[0].values.chunks(call.cols)) {
            let top = values.iter().copied().fold(f32::MIN, f32::max);
            let odds = |value: f32| if value - top < LEAST_EXPONENT { 0.0 } else { (value - top).exp() };
            let total: f32 = values.iter().map(|&value| odds(value)).sum();
            out.iter_mut().zip(values).for_each(|(out, &value)| *out = odds(value) / total);
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (input, cols, all, least) = (call.inputs[0], call.cols, &mut *call.out, simd.splat(f32::MIN));
        for row in 0..input.rows {
            let (values, out, mut top) = (input.row(row), &mut all[row * cols..][..cols], least);
            each_vector!(S, at in values.len(), {
                top = simd.max(top, simd.keep_first(at().len(), simd.load(&values[at()]), least));
            });
            let top = simd.splat(simd.largest(top));
            put_each!(S, simd, out, false, at => simd.sub(simd.load(&values[at()]), top));
        }
        // Narrow rows would leave most lanes of the costly part idle.
        each_vector!(S, at in all.len(), {
            let odds = simd.exp(simd.load(&all[at()]));
            simd.store(&mut all[at()], odds);
        });
        let (mut sums, mut shrinks) = ([simd.zero(); MAX_LANES], [0.0; MAX_LANES]);
        for group in all.chunks_mut(S::LANES * cols) {
            for (sum, odds) in sums.iter_mut().zip(group.chunks_exact(cols)) {
                *sum = simd.zero();
                each_vector!(S, at in cols, {
                    *sum = simd.add(*sum, simd.load(&odds[at()]));
                });
            }
            simd.store(&mut shrinks, simd.reciprocal(simd.totals(sums)));
            for (out, &shrink) in group.chunks_exact_mut(cols).zip(&shrinks) {
                put_each!(S, simd, out, false, at => simd.mul(simd.load(&out[at()]), simd.splat(shrink)));
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Softmax> {
    fn reference(&self, call: &mut Call) {
        let [gradient, shares, ..] = call.inputs;
        call.each(|row, col| shares.row(row)[col] * (gradient.row(row)[col] - dot(gradient.row(row), shares.row(row))));
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([gradient, shares, ..], cols, adds, all) = (call.inputs, call.cols, call.adds, &mut *call.out);
        for first in (0..shares.rows).step_by(S::LANES) {
            let rows = first..shares.rows.min(first + S::LANES);
            let means = dots(simd, gradient, shares, cols, rows.clone());
            for row in rows {
                let (gradient, shares, out) = (gradient.row(row), shares.row(row), &mut all[row * cols..][..cols]);
                let mean = simd.splat(means[row - first]);
                put_each!(S, simd, out, adds, at => {
                    simd.mul(simd.load(&shares[at()]), simd.sub(simd.load(&gradient[at()]), mean))
                });
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Weigh {
    fn reference(&self, call: &mut Call) {
        let [input, shares, ..] = call.inputs;
        call.each(|row, col| input.row(row)[col] * shares.row(row)[self.col]);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([input, shares, ..], col, adds, all) = (call.inputs, self.col, call.adds, &mut *call.out);
        by_width!(
            cols = call.cols,
            for row in 0..input.rows {
                let (values, out) = (&input.values[row * cols..][..cols], &mut all[row * cols..][..cols]);
                let share = simd.splat(shares.values[row * shares.cols + col]);
                put_each!(S, simd, out, adds, at => simd.mul(simd.load(&values[at()]), share));
            }
        );
    }
}

impl Routine<&mut Call<'_>> for Gradient<Weigh> {
    fn reference(&self, call: &mut Call) {
        let [gradient, input, ..] = call.inputs;
        for row in 0..input.rows {
            put(&mut call.out[row * call.cols + self.0.col], dot(gradient.row(row), input.row(row)), call.adds);
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([gradient, input, ..], stride, adds) = (call.inputs, call.cols, call.adds);
        let out = &mut call.out[self.0.col..];
        by_width!(
            cols = input.cols,
            each_vector!(S, rows in input.rows, {
                let dots = dots(simd, gradient, input, cols, rows());
                for row in 0..rows().len() {
                    put(&mut out[(rows().start + row) * stride], dots[row], adds);
                }
            })
        );
    }
}
