//! What a baseline leaves unexplained. Both kernels rewrite their input. Only a window with a
//! missing value needs the reference form, which carries values across the gap.

use super::{Call, Gradient};
use crate::device::cpu::simd::{Routine, Simd, each_vector, put_each};
use crate::graph::Residual;

fn residuals(values: &[f32], baseline: &mut [f32]) {
    let mut latest = 0.0;
    for (value, out) in values.iter().zip(baseline) {
        if !value.is_nan() {
            latest = value - *out;
        }
        *out = latest;
    }
}

fn baseline_gradients(values: &[f32], gradients: &mut [f32]) {
    let mut carried = 0.0;
    for (value, out) in values.iter().zip(gradients).rev() {
        carried += *out;
        *out = if value.is_nan() { 0.0 } else { -std::mem::take(&mut carried) };
    }
}

fn reference(op: &Residual, call: &mut Call, rewrite: fn(&[f32], &mut [f32])) {
    for (out, &origin) in call.out.chunks_exact_mut(op.span.len).zip(call.origins) {
        rewrite(&call.frame.column(op.column)[op.span.rows(origin)], out);
    }
}

#[inline(always)]
fn has_gap<S: Simd>(simd: S, values: &[f32]) -> bool {
    let mut sum = simd.zero();
    each_vector!(S, at in values.len(), {
        sum = simd.add(sum, simd.load(&values[at()]));
    });
    simd.total(sum).is_nan()
}

impl Routine<&mut Call<'_>> for Residual {
    fn reference(&self, call: &mut Call) {
        reference(self, call, residuals);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (column, complete, span) = (call.frame.column(self.column), call.frame.is_complete(self.column), self.span);
        let (all, origins) = (&mut *call.out, call.origins);
        for window in 0..origins.len() {
            let (out, values) = (&mut all[window * span.len..][..span.len], &column[span.rows(origins[window])]);
            if !complete && has_gap(simd, values) {
                residuals(values, out);
            } else {
                put_each!(S, simd, out, false, at => simd.sub(simd.load(&values[at()]), simd.load(&out[at()])));
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Residual> {
    fn reference(&self, call: &mut Call) {
        reference(&self.0, call, baseline_gradients);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (column, span, all, origins) =
            (call.frame.column(self.0.column), self.0.span, &mut *call.out, call.origins);
        if call.frame.is_complete(self.0.column) {
            return put_each!(S, simd, all, false, at => simd.sub(simd.zero(), simd.load(&all[at()])));
        }
        for window in 0..origins.len() {
            let (out, values) = (&mut all[window * span.len..][..span.len], &column[span.rows(origins[window])]);
            if has_gap(simd, values) {
                baseline_gradients(values, out);
            } else {
                put_each!(S, simd, out, false, at => simd.sub(simd.zero(), simd.load(&out[at()])));
            }
        }
    }
}
