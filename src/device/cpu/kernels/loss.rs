//! Weighted mean losses. Each part of a batch divides by the size of the whole, so parts add up.

use super::{Call, Gradient, put};
use crate::device::cpu::simd::{Routine, Simd, each_vector};
use crate::graph::Loss;

/// The cost of an error, and its slope.
fn cost(loss: Loss, error: f32) -> (f32, f32) {
    let sign = f32::from(error > 0.0) - f32::from(error < 0.0);
    match loss {
        Loss::Squared => (error * error, 2.0 * error),
        Loss::Absolute => (error.abs(), sign),
        Loss::Huber { delta } if error.abs() < delta => (error * error / (2.0 * delta), error / delta),
        Loss::Huber { delta } => (error.abs() - delta / 2.0, sign),
        Loss::Pinball { quantile } => {
            let slope = sign * if error > 0.0 { 1.0 - quantile } else { quantile };
            (slope * error, slope)
        }
    }
}

#[inline(always)]
fn costs<S: Simd>(simd: S, loss: Loss, error: S::Vector) -> (S::Vector, S::Vector) {
    let (below, above) = match loss {
        Loss::Squared => return (simd.mul(error, error), simd.add(error, error)),
        Loss::Huber { delta } => {
            let slope = simd.max(simd.splat(-1.0), simd.min(simd.splat(1.0), simd.mul(error, simd.splat(1.0 / delta))));
            return (simd.mul(slope, simd.mul_add(slope, simd.splat(-delta / 2.0), error)), slope);
        }
        Loss::Absolute => (-1.0, 1.0),
        Loss::Pinball { quantile } => (-quantile, 1.0 - quantile),
    };
    let slope = simd.select(simd.less(error, simd.zero()), simd.splat(below), simd.zero());
    let slope = simd.select(simd.less(simd.zero(), error), simd.splat(above), slope);
    (simd.mul(slope, error), slope)
}

#[inline(always)]
fn share(call: &Call) -> f32 {
    1.0 / (call.batch_size * call.inputs[0].cols) as f32
}

impl Routine<&mut Call<'_>> for Loss {
    fn reference(&self, call: &mut Call) {
        let [prediction, target, weight, ..] = call.inputs.map(|input| input.values);
        let total: f32 = (0..target.len()).map(|at| weight[at] * cost(*self, prediction[at] - target[at]).0).sum();
        let mean = total * share(call);
        put(&mut call.out[0], mean, call.adds);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let prediction = call.inputs[0].values;
        let (target, weight) = (&call.inputs[1].values[..prediction.len()], &call.inputs[2].values[..prediction.len()]);
        let mut sum = simd.zero();
        each_vector!(S, at in prediction.len(), {
            let (cost, _) = costs(simd, *self, simd.sub(simd.load(&prediction[at()]), simd.load(&target[at()])));
            sum = simd.mul_add(simd.load(&weight[at()]), cost, sum);
        });
        let mean = simd.total(sum) * share(call);
        put(&mut call.out[0], mean, call.adds);
    }
}

impl Routine<&mut Call<'_>> for Gradient<Loss> {
    fn reference(&self, call: &mut Call) {
        let ([prediction, target, weight, ..], share) = (call.inputs, share(call));
        call.each(|row, col| {
            weight.row(row)[col] * share * cost(self.0, prediction.row(row)[col] - target.row(row)[col]).1
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (share, loss, adds, out) = (simd.splat(share(call)), self.0, call.adds, &mut *call.out);
        let [prediction, target, weight, ..] = call.inputs;
        let (prediction, target, weight) =
            (&prediction.values[..out.len()], &target.values[..out.len()], &weight.values[..out.len()]);
        each_vector!(S, at in out.len(), {
            let (_, slope) = costs(simd, loss, simd.sub(simd.load(&prediction[at()]), simd.load(&target[at()])));
            simd.put(&mut out[at()], simd.mul(simd.mul(simd.load(&weight[at()]), share), slope), adds);
        });
    }
}
