//! One half of each row lets the other through.

use super::activation::{TOGETHER, sigmoid};
use super::{Call, Gradient};
use crate::device::cpu::simd::{Maths, Routine, Simd, by_width, each_vector, stage};
use crate::graph::Gate;

/// Runs `$body` on groups of [`TOGETHER`] rows, and then on each that is left. `$count` is a constant.
macro_rules! in_groups {
    ($count:ident rows from $first:ident of $rows:expr, $body:block) => {{
        for group in 0..$rows / TOGETHER {
            const $count: usize = TOGETHER;
            let $first = group * TOGETHER;
            $body
        }
        for $first in $rows - $rows % TOGETHER..$rows {
            const $count: usize = 1;
            $body
        }
    }};
}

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
    let (input, adds, out) = (call.inputs[0], call.adds, &mut *call.out);
    in_groups!(N rows from first of input.rows, {
        let (input, out) = (&input.values[2 * first * half..][..2 * N * half], &mut out[first * half..][..N * half]);
        each_vector!(S, at in half, {
            let a = stage!(simd, row in N => simd.load(&input[2 * row * half..][at()]));
            let b = stage!(simd, row in N => simd.load(&input[(2 * row + 1) * half..][at()]));
            let open = simd.sigmoids(if op == Gate::Sigmoid { b } else { a });
            for row in 0..N {
                let value = simd.mul(a[row], open[row]);
                let value = if op == Gate::Sigmoid { value } else { simd.mul(value, b[row]) };
                simd.put(&mut out[row * half..][at()], value, adds);
            }
        });
    });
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
    let ([gradient, input, ..], adds, out, one) = (call.inputs, call.adds, &mut *call.out, simd.splat(1.0));
    in_groups!(N rows from first of input.rows, {
        let (start, len) = (2 * first * half, 2 * N * half);
        let (input, out) = (&input.values[start..][..len], &mut out[start..][..len]);
        let gradient = &gradient.values[first * half..][..N * half];
        each_vector!(S, at in half, {
            let a = stage!(simd, row in N => simd.load(&input[2 * row * half..][at()]));
            let b = stage!(simd, row in N => simd.load(&input[(2 * row + 1) * half..][at()]));
            let open = simd.sigmoids(if op == Gate::Sigmoid { b } else { a });
            for row in 0..N {
                let passed = simd.mul(simd.load(&gradient[row * half..][at()]), open[row]);
                let held = simd.mul(a[row], simd.sub(one, open[row]));
                let (of_a, of_b) = match op {
                    Gate::Sigmoid => (passed, simd.mul(passed, held)),
                    Gate::Silu => (simd.mul(simd.mul(passed, b[row]), simd.add(one, held)), simd.mul(passed, a[row])),
                };
                simd.put(&mut out[2 * row * half..][at()], of_a, adds);
                simd.put(&mut out[(2 * row + 1) * half..][at()], of_b, adds);
            }
        });
    });
}
