//! One half of each row lets the other through.

use super::activation::sigmoid;
use super::{Call, Gradient};
use crate::device::cpu::simd::{Maths, Routine, Simd, by_width, each_vector};
use crate::graph::Gate;

impl Routine<&mut Call<'_>> for Gate {
    fn reference(&self, call: &mut Call) {
        let (input, half) = (call.inputs[0], call.cols);
        call.each(|row, col| {
            let (a, b) = (input.row(row)[col], input.row(row)[half + col]);
            match self {
                Self::Sigmoid => a * sigmoid(b),
                Self::Silu => a * sigmoid(a) * b,
            }
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        match self {
            Self::Sigmoid => by_width!(half = call.cols, values(simd, Self::Sigmoid, half, call)),
            Self::Silu => values(simd, Self::Silu, call.cols, call),
        }
    }
}

#[inline(always)]
fn values<S: Simd>(simd: S, op: Gate, half: usize, call: &mut Call) {
    let (input, adds, all) = (call.inputs[0], call.adds, &mut *call.out);
    for row in 0..input.rows {
        let (left, right) = input.values[2 * row * half..][..2 * half].split_at(half);
        let (right, out) = (&right[..half], &mut all[row * half..][..half]);
        each_vector!(S, at in half, {
            let (a, b) = (simd.load(&left[at()]), simd.load(&right[at()]));
            let value = match op {
                Gate::Sigmoid => simd.mul(a, simd.sigmoid(b)),
                Gate::Silu => simd.mul(simd.mul(a, simd.sigmoid(a)), b),
            };
            simd.put(&mut out[at()], value, adds);
        });
    }
}

impl Routine<&mut Call<'_>> for Gradient<Gate> {
    fn reference(&self, call: &mut Call) {
        let ([gradient, input, ..], half) = (call.inputs, call.cols / 2);
        call.each(|row, col| {
            let (a, b) = (input.row(row)[col % half], input.row(row)[half + col % half]);
            let slopes = match self.0 {
                Gate::Sigmoid => [sigmoid(b), a * sigmoid(b) * (1.0 - sigmoid(b))],
                Gate::Silu => [b * sigmoid(a) * (1.0 + a * (1.0 - sigmoid(a))), a * sigmoid(a)],
            };
            gradient.row(row)[col % half] * slopes[col / half]
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        match self.0 {
            Gate::Sigmoid => by_width!(half = call.cols / 2, gradients(simd, Gate::Sigmoid, half, call)),
            Gate::Silu => gradients(simd, Gate::Silu, call.cols / 2, call),
        }
    }
}

#[inline(always)]
fn gradients<S: Simd>(simd: S, op: Gate, half: usize, call: &mut Call) {
    let ([gradients, input, ..], adds, all, one) = (call.inputs, call.adds, &mut *call.out, simd.splat(1.0));
    for row in 0..input.rows {
        let (left, right) = input.values[2 * row * half..][..2 * half].split_at(half);
        let (out_left, out_right) = all[2 * row * half..][..2 * half].split_at_mut(half);
        let (right, out_right) = (&right[..half], &mut out_right[..half]);
        let gradient = &gradients.values[row * half..][..half];
        each_vector!(S, at in half, {
            let (a, b) = (simd.load(&left[at()]), simd.load(&right[at()]));
            let open = simd.sigmoid(if op == Gate::Sigmoid { b } else { a });
            let (passed, held) = (simd.mul(simd.load(&gradient[at()]), open), simd.mul(a, simd.sub(one, open)));
            let (of_a, of_b) = match op {
                Gate::Sigmoid => (passed, simd.mul(passed, held)),
                Gate::Silu => (simd.mul(simd.mul(passed, b), simd.add(one, held)), simd.mul(passed, a)),
            };
            simd.put(&mut out_left[at()], of_a, adds);
            simd.put(&mut out_right[at()], of_b, adds);
        });
    }
}
