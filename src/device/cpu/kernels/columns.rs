//! Joining matrices side by side, and taking them apart again.

use super::{Call, put};
use crate::device::cpu::simd::{Routine, Simd, put_each};

#[inline(always)]
pub(super) fn copy<S: Simd>(simd: S, from: &[f32], to: &mut [f32], adds: bool) {
    if to.len() < S::LANES {
        // Narrow rows lie close together, where masked stores would wait for each other.
        let (len, from) = (to.len(), &from[..to.len()]);
        if len & 8 != 0 {
            copy_piece::<8>(from, to, 0, adds);
        }
        if len & 4 != 0 {
            copy_piece::<4>(from, to, len & 8, adds);
        }
        if len & 2 != 0 {
            copy_piece::<2>(from, to, len & 12, adds);
        }
        if len & 1 != 0 {
            put(&mut to[len - 1], from[len - 1], adds);
        }
    } else {
        put_each!(S, simd, to, adds, at => simd.load(&from[at()]));
    }
}

#[inline(always)]
fn copy_piece<const LEN: usize>(from: &[f32], to: &mut [f32], first: usize, adds: bool) {
    let (from, to) = (&from[first..first + LEN], &mut to[first..first + LEN]);
    // Read whole before any is written, the values need no proof that they do not overlap.
    let mut values = [0.0; LEN];
    values.copy_from_slice(from);
    if adds {
        for at in 0..LEN {
            values[at] += to[at];
        }
    }
    to.copy_from_slice(&values);
}

/// Some columns of one matrix, and their place in another.
struct Strip<'a> {
    from: &'a [f32],
    to: &'a mut [f32],
    /// Of `from` and of `to`.
    strides: [usize; 2],
    rows: usize,
    cols: usize,
    adds: bool,
}

impl Strip<'_> {
    /// Narrower strips go down their rows several times, with a piece of constant width each time.
    const WIDE: usize = 16;

    #[inline(always)]
    fn copy<S: Simd>(mut self, simd: S) {
        if self.cols < Self::WIDE {
            let done = self.copy_pieces::<8>(0);
            let done = self.copy_pieces::<4>(done);
            let done = self.copy_pieces::<2>(done);
            self.copy_pieces::<1>(done);
            return;
        }
        for row in 0..self.rows {
            let (from, to) = (&self.from[row * self.strides[0]..], &mut self.to[row * self.strides[1]..]);
            copy(simd, &from[..self.cols], &mut to[..self.cols], self.adds);
        }
    }

    /// Copies as many pieces as fit from the column `first` on, and returns the column after them.
    #[inline(always)]
    fn copy_pieces<const LEN: usize>(&mut self, mut first: usize) -> usize {
        while first + LEN <= self.cols {
            for row in 0..self.rows {
                let (from, to) = (row * self.strides[0] + first, row * self.strides[1] + first);
                copy_piece::<LEN>(&self.from[from..], &mut self.to[to..], 0, self.adds);
            }
            first += LEN;
        }
        first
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
        let (from, to, strides) = (input.values, &mut call.out[self.first..], [input.cols, call.cols]);
        Strip { from, to, strides, rows: input.rows, cols: input.cols, adds: call.adds }.copy(simd);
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
        let (from, to, strides) = (&input.values[self.first..], &mut *call.out, [input.cols, call.cols]);
        Strip { from, to, strides, rows: input.rows, cols: call.cols, adds: call.adds }.copy(simd);
    }
}
