//! Functions of one value, which ignore where rows end.

use super::{Call, Gradient};
use crate::device::cpu::simd::{LEAST_EXPONENT, Maths, Routine, Simd, each_vector, stage};
use crate::graph::Activation;

/// How many vectors go through an exponential together.
pub(super) const TOGETHER: usize = 4;

/// With the same tail as [`Maths::sigmoid`].
pub(super) fn sigmoid(x: f32) -> f32 {
    if x < LEAST_EXPONENT { 0.0 } else { 1.0 / (1.0 + (-x).exp()) }
}

/// Of up to `N` vectors.
#[inline(always)]
fn elu<S: Simd, const N: usize>(simd: S, input: &[f32], out: &mut [f32]) {
    let x = stage!(simd, at in N => simd.load(&input[at * S::LANES..]));
    let below = simd.exp_m1(stage!(simd, at in N => simd.min(simd.zero(), x[at])));
    for at in 0..N {
        // exp(x) − 1 is never less than x.
        simd.store(&mut out[at * S::LANES..], simd.max(below[at], x[at]));
    }
}

impl Routine<&mut Call<'_>> for Activation {
    fn reference(&self, call: &mut Call) {
        let input = call.inputs[0];
        call.each(|row, col| match (self, input.row(row)[col]) {
            (Self::Elu, x) if x > 0.0 => x,
            (Self::Elu, x) => x.exp_m1(),
            (Self::Sigmoid, x) => sigmoid(x),
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (input, out) = (&call.inputs[0].values[..call.out.len()], &mut *call.out);
        match self {
            Self::Elu => {
                let whole = input.len() - input.len() % (TOGETHER * S::LANES);
                for first in (0..whole).step_by(TOGETHER * S::LANES) {
                    let len = TOGETHER * S::LANES;
                    elu::<S, TOGETHER>(simd, &input[first..][..len], &mut out[first..][..len]);
                }
                for first in (whole..input.len()).step_by(S::LANES) {
                    elu::<S, 1>(simd, &input[first..], &mut out[first..]);
                }
            }
            Self::Sigmoid => each_vector!(S, at in out.len(), {
                simd.store(&mut out[at()], simd.sigmoid(simd.load(&input[at()])));
            }),
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Activation> {
    fn reference(&self, call: &mut Call) {
        let [gradient, values, ..] = call.inputs;
        call.each(|row, col| {
            let value = values.row(row)[col];
            let slope = match self.0 {
                Activation::Elu => value.min(0.0) + 1.0,
                Activation::Sigmoid => value * (1.0 - value),
            };
            gradient.row(row)[col] * slope
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (op, adds, out, one) = (self.0, call.adds, &mut *call.out, simd.splat(1.0));
        let (gradient, values) = (&call.inputs[0].values[..out.len()], &call.inputs[1].values[..out.len()]);
        each_vector!(S, at in out.len(), {
            let value = simd.load(&values[at()]);
            let slope = match op {
                Activation::Elu => simd.add(simd.min(simd.zero(), value), one),
                Activation::Sigmoid => simd.mul(value, simd.sub(one, value)),
            };
            simd.put(&mut out[at()], simd.mul(simd.load(&gradient[at()]), slope), adds);
        });
    }
}
