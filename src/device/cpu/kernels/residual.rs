//! What a baseline leaves unexplained. Both kernels rewrite their input.

use super::{Call, Gradient};
use crate::device::cpu::simd::{Routine, Simd, put_each};
use crate::graph::Residual;

/// Replaces each value with `column − value`, or with `−value` for the gradient.
fn reference(op: &Residual, call: &mut Call, gradient: bool) {
    let column = call.frame.column(op.column);
    for (at, out) in call.out.iter_mut().enumerate() {
        let observed = column[op.span.first(call.origins[at / call.cols]) + at % call.cols];
        *out = match (observed.is_nan(), gradient) {
            (true, _) => 0.0,
            (false, false) => observed - *out,
            (false, true) => -*out,
        };
    }
}

#[inline(always)]
fn fast<S: Simd>(simd: S, op: &Residual, call: &mut Call, gradient: bool) {
    let (column, span) = (call.frame.column(op.column), op.span);
    let (all, origins) = (&mut *call.out, call.origins);
    if gradient && call.frame.is_complete(op.column) {
        return put_each!(S, simd, all, false, at => simd.sub(simd.zero(), simd.load(&all[at()])));
    }
    for window in 0..origins.len() {
        let (out, origin) = (&mut all[window * span.len..][..span.len], origins[window]);
        let values = &column[span.rows(origin)];
        put_each!(S, simd, out, false, at => {
            let observed = simd.load(&values[at()]);
            let difference = simd.sub(if gradient { simd.zero() } else { observed }, simd.load(&out[at()]));
            simd.where_observed(observed, difference)
        });
    }
}

impl Routine<&mut Call<'_>> for Residual {
    fn reference(&self, call: &mut Call) {
        reference(self, call, false);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        fast(simd, self, call, false);
    }
}

impl Routine<&mut Call<'_>> for Gradient<Residual> {
    fn reference(&self, call: &mut Call) {
        reference(&self.0, call, true);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        fast(simd, &self.0, call, true);
    }
}
