//! A column times a weight.

use super::{Call, Gradient, or_zero};
use crate::device::cpu::simd::{Routine, Simd, each_vector, put_each};
use crate::graph::Covariate;

impl Routine<&mut Call<'_>> for Covariate {
    fn reference(&self, call: &mut Call) {
        let (column, weight, origins) = (call.frame.column(self.column), call.inputs[0], call.origins);
        call.each(|window, step| weight.weights(window)[0] * or_zero(column[self.span.first(origins[window]) + step]));
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (all, origins) = (&mut *call.out, call.origins);
        let (column, span) = (call.frame.column(self.column), self.span);
        for window in 0..origins.len() {
            let (out, origin) = (&mut all[window * span.len..][..span.len], origins[window]);
            let (values, weight) = (&column[span.rows(origin)], call.inputs[0].weights(window)[0]);
            if let ([out], [value]) = (&mut *out, values) {
                super::put(out, weight * or_zero(*value), call.adds);
                continue;
            }
            put_each!(S, simd, out, call.adds, at => {
                let value = simd.load(&values[at()]);
                simd.mul(simd.splat(weight), simd.where_observed(value, value))
            });
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Covariate> {
    fn reference(&self, call: &mut Call) {
        let (column, origins) = (call.frame.column(self.0.column), call.origins);
        call.each_gradient(|weight, window, step, gradient| {
            weight[0] += gradient * or_zero(column[self.0.span.first(origins[window]) + step]);
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        call.start_from_zero();
        let (all, origins) = (call.inputs[0].values, call.origins);
        let (column, span, shared) = (call.frame.column(self.0.column), self.0.span, call.gradient_stride() == 0);
        let mut sum = simd.zero();
        for window in 0..origins.len() {
            let (gradients, origin) = (&all[window * span.len..][..span.len], origins[window]);
            let values = &column[span.rows(origin)];
            each_vector!(S, at in span.len, {
                let value = simd.load(&values[at()]);
                sum = simd.mul_add(simd.load(&gradients[at()]), simd.where_observed(value, value), sum);
            });
            if !shared {
                call.out[window] += simd.total(std::mem::replace(&mut sum, simd.zero()));
            }
        }
        call.out[0] += simd.total(sum);
    }
}
