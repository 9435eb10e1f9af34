//! A window's scale, and values in and out of it.

use super::Call;
use crate::device::cpu::simd::{Maths, Routine, Simd, each_vector, put_each};
use crate::graph::{Standardise, WindowScale};
use crate::loader;

/// A row with NaN for what is missing, and as many f64 wherever their alignment puts them.
pub(super) fn scratch_len(cols: usize) -> usize {
    3 * cols + 1
}

/// The scale of the values that are not NaN, as two f32.
#[inline(always)]
fn measure(op: &WindowScale, values: &[f32], scratch: &mut [f32]) -> [f32; 2] {
    let found = loader::WindowScale::within(op.scaling, values, op.flat.into(), bytemuck::pod_align_to_mut(scratch).1);
    [found.loc as f32, (found.scale as f32).max(op.least).clamp(f32::MIN_POSITIVE, f32::MAX)]
}

impl Routine<&mut Call<'_>> for WindowScale {
    fn reference(&self, call: &mut Call) {
        let [input, flags, ..] = call.inputs;
        let (observed, scratch) = call.scratch.split_at_mut(input.cols);
        for row in 0..input.rows {
            for col in 0..input.cols {
                observed[col] = if flags.row(row)[col] == 1.0 { input.row(row)[col] } else { f32::NAN };
            }
            call.out[2 * row..][..2].copy_from_slice(&measure(self, observed, scratch));
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let [input, flags, ..] = call.inputs;
        let (observed, scratch) = call.scratch.split_at_mut(input.cols);
        for row in 0..input.rows {
            let (values, flags) = (input.row(row), &flags.row(row)[..input.cols]);
            each_vector!(S, at in input.cols, {
                let counts = simd.equal(simd.load(&flags[at()]), simd.splat(1.0));
                simd.store(&mut observed[at()], simd.select(counts, simd.load(&values[at()]), simd.splat(f32::NAN)));
            });
            call.out[2 * row..][..2].copy_from_slice(&measure(self, observed, scratch));
        }
    }
}

impl Routine<&mut Call<'_>> for Standardise {
    fn reference(&self, call: &mut Call) {
        let [input, scale, flags, ..] = call.inputs;
        call.each(|row, col| {
            let value = (input.row(row)[col] - scale.row(row)[0]) / scale.row(row)[1];
            if flags.rows > 0 && flags.row(row)[col] == 0.0 { 0.0 } else { value.clamp(-Self::LIMIT, Self::LIMIT) }
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([input, scale, flags, ..], cols) = (call.inputs, call.cols);
        for row in 0..input.rows {
            let (values, out) = (&input.row(row)[..cols], &mut call.out[row * cols..][..cols]);
            let flags = if flags.rows > 0 { Some(&flags.row(row)[..cols]) } else { None };
            let (location, shrink) = (simd.splat(scale.row(row)[0]), simd.splat(1.0 / scale.row(row)[1]));
            put_each!(S, simd, out, false, at => {
                let value = simd.mul(simd.sub(simd.load(&values[at()]), location), shrink);
                let value = simd.clamp(value, -Self::LIMIT, Self::LIMIT);
                match flags {
                    Some(flags) => simd.select(simd.equal(simd.load(&flags[at()]), simd.zero()), simd.zero(), value),
                    None => value,
                }
            });
        }
    }
}

pub(super) struct Restore;

impl Routine<&mut Call<'_>> for Restore {
    fn reference(&self, call: &mut Call) {
        let [input, scale, ..] = call.inputs;
        call.each(|row, col| scale.row(row)[0] + scale.row(row)[1] * input.row(row)[col]);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([input, scale, ..], cols) = (call.inputs, call.cols);
        for row in 0..input.rows {
            let (values, out) = (&input.row(row)[..cols], &mut call.out[row * cols..][..cols]);
            let (location, spread) = (simd.splat(scale.row(row)[0]), simd.splat(scale.row(row)[1]));
            put_each!(S, simd, out, false, at => simd.mul_add(simd.load(&values[at()]), spread, location));
        }
    }
}

/// With two values for each window, it has no use for vectors.
pub(super) fn magnitude(call: &mut Call) {
    let [scale, lift, log_unit, ..] = call.inputs;
    call.each(|row, col| {
        let (value, log_unit) = (f64::from(scale.row(row)[col]), f64::from(log_unit.values[row]));
        if col == 1 {
            return (value.ln() + log_unit) as f32;
        }
        softplus((value + f64::from(lift.values[row])).abs().ln() + log_unit) as f32
    });
}

/// `ln(1 + exp(x))`.
pub(super) fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}
