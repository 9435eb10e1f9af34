//! Windows of a column.

use super::{Call, or_zero, put};
use crate::device::cpu::simd::{Routine, Simd, put_each};
use crate::graph::{Gather, Read};
use crate::loader::copy_window;

impl Routine<&mut Call<'_>> for Gather {
    fn reference(&self, call: &mut Call) {
        let (column, origins) = (call.frame.column(self.column), call.origins);
        call.each(|window, step| {
            let value = column[self.span.first(origins[window]) + step];
            match self.read {
                Read::Value => or_zero(value),
                Read::Observed => f32::from(!value.is_nan()),
                Read::Indicator(code) => f32::from(value == code),
            }
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (all, origins) = (&mut *call.out, call.origins);
        let (column, span, read, adds) = (call.frame.column(self.column), self.span, self.read, call.adds);
        if span.len == 1 && read == Read::Value {
            for (out, &origin) in all.iter_mut().zip(origins) {
                put(out, or_zero(column[span.first(origin)]), adds);
            }
            return;
        }
        for window in 0..origins.len() {
            let (out, origin) = (&mut all[window * span.len..][..span.len], origins[window]);
            let values = &column[span.rows(origin)];
            if read == Read::Value && !adds {
                copy_window(values, out);
                continue;
            }
            put_each!(S, simd, out, adds, at => {
                let value = simd.load(&values[at()]);
                match read {
                    Read::Value => simd.where_observed(value, value),
                    Read::Observed => simd.where_observed(value, simd.splat(1.0)),
                    Read::Indicator(code) => {
                        simd.select(simd.equal(value, simd.splat(code)), simd.splat(1.0), simd.zero())
                    }
                }
            });
        }
    }
}
