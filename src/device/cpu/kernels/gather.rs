//! Windows of a column.

use super::{Call, or_zero, put};
use crate::device::cpu::simd::{Routine, Simd, each_vector};
use crate::graph::{Gather, Read};

impl Routine<&mut Call<'_>> for Gather {
    fn reference(&self, call: &mut Call) {
        let (column, origins) = (call.frame.column(self.column), call.origins);
        call.each(|window, step| {
            let value = column[self.span.first(origins[window]) + step];
            match self.read {
                Read::Value => or_zero(value),
                Read::Indicator(code) => f32::from(value == code),
            }
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (column, span, adds) = (call.frame.column(self.column), self.span, call.adds);
        if span.len == 1 && self.read == Read::Value {
            for (out, &origin) in call.out.iter_mut().zip(call.origins) {
                put(out, or_zero(column[span.first(origin)]), adds);
            }
            return;
        }
        for (out, &origin) in call.out.chunks_exact_mut(span.len).zip(call.origins) {
            let values = &column[span.rows(origin)];
            each_vector!(S, at in span.len, {
                let value = simd.load(&values[at()]);
                let value = match self.read {
                    Read::Value => simd.where_observed(value, value),
                    Read::Indicator(code) => simd.select(simd.equal(value, simd.splat(code)), simd.splat(1.0), simd.zero()),
                };
                simd.put(&mut out[at()], value, adds);
            });
        }
    }
}
