//! The effect of each row's category. Vectors do not help a scatter whose lanes collide, so the
//! fast forms only walk whole rows.

use super::{Call, Gradient, put};
use crate::device::cpu::simd::{Routine, Simd};
use crate::graph::Lookup;

impl Routine<&mut Call<'_>> for Lookup {
    fn reference(&self, call: &mut Call) {
        let (codes, effects, origins) = (call.frame.column(self.codes), call.inputs[0], call.origins);
        call.each(|window, step| {
            let code = codes[self.span.first(origins[window]) + step];
            if code.is_nan() { 0.0 } else { effects.weights(window)[code as usize] }
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, _: S, call: &mut Call) {
        let (all, origins) = (&mut *call.out, call.origins);
        let (codes, span) = (call.frame.column(self.codes), self.span);
        for window in 0..origins.len() {
            let (out, origin) = (&mut all[window * span.len..][..span.len], origins[window]);
            let effects = call.inputs[0].weights(window);
            for (out, &code) in out.iter_mut().zip(&codes[span.rows(origin)]) {
                put(out, if code.is_nan() { 0.0 } else { effects[code as u32 as usize] }, call.adds);
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Lookup> {
    fn reference(&self, call: &mut Call) {
        let (codes, origins) = (call.frame.column(self.0.codes), call.origins);
        call.each_gradient(|effects, window, step, gradient| {
            let code = codes[self.0.span.first(origins[window]) + step];
            if !code.is_nan() {
                effects[code as usize] += gradient;
            }
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, _: S, call: &mut Call) {
        call.start_from_zero();
        let (all, origins) = (call.inputs[0].values, call.origins);
        let (codes, span, stride) = (call.frame.column(self.0.codes), self.0.span, call.gradient_stride());
        for window in 0..origins.len() {
            let (gradients, origin) = (&all[window * span.len..][..span.len], origins[window]);
            let effects = &mut call.out[window * stride..][..call.cols];
            for (&gradient, &code) in gradients.iter().zip(&codes[span.rows(origin)]) {
                if !code.is_nan() {
                    effects[code as u32 as usize] += gradient;
                }
            }
        }
    }
}
