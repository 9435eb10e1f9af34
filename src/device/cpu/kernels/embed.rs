//! A row of a table for each window.

use super::{Call, Gradient};
use crate::device::cpu::simd::{Routine, Simd, each_vector};
use crate::graph::Embed;

#[inline(always)]
fn code(op: &Embed, call: &Call, window: usize) -> Option<usize> {
    let code = call.frame.column(op.codes)[call.origins[window] as usize];
    (!code.is_nan()).then_some(code as usize)
}

impl Routine<&mut Call<'_>> for Embed {
    fn reference(&self, call: &mut Call) {
        let ([table, shared, ..], codes, origins) = (call.inputs, call.frame.column(self.codes), call.origins);
        call.each(|window, col| {
            let code = codes[origins[window] as usize];
            shared.values[col] + if code.is_nan() { 0.0 } else { table.row(code as usize)[col] }
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let [table, shared, ..] = call.inputs;
        for window in 0..call.origins.len() {
            let own = code(self, call, window).map(|code| table.row(code));
            let out = &mut call.out[window * call.cols..][..call.cols];
            each_vector!(S, at in call.cols, {
                let mut value = simd.load(&shared.values[at()]);
                if let Some(own) = own {
                    value = simd.add(value, simd.load(&own[at()]));
                }
                simd.put(&mut out[at()], value, call.adds);
            });
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Embed> {
    fn reference(&self, call: &mut Call) {
        call.start_from_zero();
        for window in 0..call.origins.len() {
            let Some(code) = code(&self.0, call, window) else { continue };
            for col in 0..call.cols {
                call.out[code * call.cols + col] += call.inputs[0].row(window)[col];
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        call.start_from_zero();
        for window in 0..call.origins.len() {
            let Some(code) = code(&self.0, call, window) else { continue };
            let (out, gradient) = (&mut call.out[code * call.cols..][..call.cols], call.inputs[0].row(window));
            each_vector!(S, at in call.cols, {
                simd.put(&mut out[at()], simd.load(&gradient[at()]), true);
            });
        }
    }
}
