//! Each row several times over.

use super::columns::copy;
use super::elementwise::sum_columns;
use super::{Call, Gradient, Matrix};
use crate::device::cpu::simd::{Routine, Simd};
use crate::graph::Repeat;

impl Routine<&mut Call<'_>> for Repeat {
    fn reference(&self, call: &mut Call) {
        let input = call.inputs[0];
        call.each(|row, col| input.row(row / self.times)[col]);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (input, adds, out) = (call.inputs[0], call.adds, &mut *call.out);
        for row in 0..input.rows {
            for time in row * self.times..(row + 1) * self.times {
                copy(simd, input.row(row), &mut out[time * input.cols..][..input.cols], adds);
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Repeat> {
    fn reference(&self, call: &mut Call) {
        let (gradient, times) = (call.inputs[0], self.0.times);
        call.each(|row, col| (0..times).map(|time| gradient.row(row * times + time)[col]).sum());
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (gradient, rows, cols) = (call.inputs[0], self.0.times, call.cols);
        for row in 0..gradient.rows / rows {
            let copies = Matrix { values: &gradient.values[row * rows * cols..][..rows * cols], rows, cols };
            sum_columns(simd, copies, &mut call.out[row * cols..][..cols], call.adds);
        }
    }
}
