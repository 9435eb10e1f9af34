//! Joining matrices side by side, and taking them apart again.

use super::{Call, put};
use crate::device::cpu::simd::{Routine, Simd, put_each};

#[inline(always)]
pub(super) fn copy<S: Simd>(simd: S, from: &[f32], to: &mut [f32], adds: bool) {
    if to.len() < S::LANES {
        // Narrow rows lie close together, where masked stores would wait for each other.
        for col in 0..to.len() {
            put(&mut to[col], from[col], adds);
        }
    } else {
        put_each!(S, simd, to, adds, at => simd.load(&from[at()]));
    }
}

pub(super) struct Insert {
    pub(super) first: usize,
}

impl Routine<&mut Call<'_>> for Insert {
    fn reference(&self, call: &mut Call) {
        let input = call.inputs[0];
        for (at, &value) in input.values.iter().enumerate() {
            put(&mut call.out[at / input.cols * call.cols + self.first + at % input.cols], value, call.adds);
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let input = call.inputs[0];
        for row in 0..input.rows {
            copy(simd, input.row(row), &mut call.out[row * call.cols + self.first..][..input.cols], call.adds);
        }
    }
}

pub(super) struct Columns {
    pub(super) first: usize,
}

impl Routine<&mut Call<'_>> for Columns {
    fn reference(&self, call: &mut Call) {
        let input = call.inputs[0];
        call.each(|row, col| input.row(row)[self.first + col]);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let input = call.inputs[0];
        for row in 0..input.rows {
            copy(simd, &input.row(row)[self.first..], &mut call.out[row * call.cols..][..call.cols], call.adds);
        }
    }
}
