//! Joining matrices side by side, and taking them apart again.

use super::{Call, put};
use crate::device::cpu::simd::{Routine, Simd, put_each};

#[inline(always)]
fn copy<S: Simd>(simd: S, from: &[f32], to: &mut [f32], adds: bool) {
    if to.len() < S::LANES {
        // Narrow rows lie close together, where masked stores would wait for each other.
        for col in 0..to.len() {
            put(&mut to[col], from[col], adds);
        }
    } else {
        put_each!(S, simd, to, adds, at => simd.load(&from[at()]));
    }
}

pub(super) struct Concat;

impl Routine<&mut Call<'_>> for Concat {
    fn reference(&self, call: &mut Call) {
        let [left, right, _] = call.inputs;
        call.each(|row, col| if col < left.cols { left.row(row)[col] } else { right.row(row)[col - left.cols] });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let [left, right, _] = call.inputs;
        for row in 0..left.rows {
            let (first, second) = call.out[row * call.cols..][..call.cols].split_at_mut(left.cols);
            copy(simd, left.row(row), first, call.adds);
            copy(simd, right.row(row), second, call.adds);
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
