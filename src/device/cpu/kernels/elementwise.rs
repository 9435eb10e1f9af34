//! The small kernels that join ops together.

use super::{Call, Matrix};
use crate::device::cpu::simd::{Routine, Simd, each_vector};
use crate::graph::Multiply;

pub(super) struct CopyValues;

impl Routine<&mut Call<'_>> for CopyValues {
    fn reference(&self, call: &mut Call) {
        let input = call.inputs[0];
        call.each(|row, col| input.row(row)[col]);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (input, adds) = (&call.inputs[0].values[..call.out.len()], call.adds);
        each_vector!(S, at in input.len(), {
            simd.put(&mut call.out[at()], simd.load(&input[at()]), adds);
        });
    }
}

impl Routine<&mut Call<'_>> for Multiply {
    fn reference(&self, call: &mut Call) {
        let [left, right, ..] = call.inputs;
        call.each(|row, col| self.factor * left.row(row)[col] * right.row(row)[col]);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (len, adds) = (call.out.len(), call.adds);
        let (left, right) = (&call.inputs[0].values[..len], &call.inputs[1].values[..len]);
        each_vector!(S, at in len, {
            let scaled = simd.mul(simd.splat(self.factor), simd.load(&left[at()]));
            simd.put(&mut call.out[at()], simd.mul(scaled, simd.load(&right[at()])), adds);
        });
    }
}

pub(super) struct ReluGradient;

impl Routine<&mut Call<'_>> for ReluGradient {
    fn reference(&self, call: &mut Call) {
        for (gradient, &value) in call.out.iter_mut().zip(call.inputs[1].values) {
            *gradient = if value > 0.0 { *gradient } else { 0.0 };
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (values, out) = (&call.inputs[1].values[..call.out.len()], &mut *call.out);
        each_vector!(S, at in values.len(), {
            let active = simd.less(simd.zero(), simd.load(&values[at()]));
            let gradient = simd.select(active, simd.load(&out[at()]), simd.zero());
            simd.store(&mut out[at()], gradient);
        });
    }
}

pub(super) struct ColumnSums;

impl Routine<&mut Call<'_>> for ColumnSums {
    fn reference(&self, call: &mut Call) {
        let input = call.inputs[0];
        call.each(|_, col| (0..input.rows).map(|row| input.row(row)[col]).sum());
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let input = call.inputs[0];
        sum_columns(simd, input, call.out, call.adds);
    }
}

#[inline(always)]
pub(super) fn sum_columns<S: Simd>(simd: S, input: Matrix, out: &mut [f32], adds: bool) {
    // Each addition waits for the one before it, so several sums are kept: side by side, or else of rows in turn.
    const SUMS: usize = 4;
    let strip = SUMS * S::LANES;
    let wide = input.cols - input.cols % strip;
    for first in (0..wide).step_by(strip) {
        let mut sums = [simd.zero(); SUMS];
        for row in 0..input.rows {
            let values = &input.values[row * input.cols + first..][..strip];
            for part in 0..SUMS {
                sums[part] = simd.add(sums[part], simd.load(&values[part * S::LANES..]));
            }
        }
        for part in 0..SUMS {
            simd.put(&mut out[first + part * S::LANES..][..S::LANES], sums[part], adds);
        }
    }
    each_vector!(S, at in input.cols - wide, {
        let (first, len) = (wide + at().start, at().len());
        let mut sums = [simd.zero(); SUMS];
        for group in 0..input.rows / SUMS {
            for part in 0..SUMS {
                let values = &input.values[(group * SUMS + part) * input.cols + first..][..len];
                sums[part] = simd.add(sums[part], simd.load(values));
            }
        }
        for row in input.rows - input.rows % SUMS..input.rows {
            sums[0] = simd.add(sums[0], simd.load(&input.values[row * input.cols + first..][..len]));
        }
        simd.put(&mut out[first..][..len], simd.add(simd.add(sums[0], sums[1]), simd.add(sums[2], sums[3])), adds);
    });
}
