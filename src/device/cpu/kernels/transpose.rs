//! The transpose of each window's own rows.

use super::{Call, Matrix};
use crate::device::cpu::simd::{Routine, Simd};

pub(super) struct Transpose;

impl Routine<&mut Call<'_>> for Transpose {
    fn reference(&self, call: &mut Call) {
        let (input, rows) = (call.inputs[0], call.cols);
        call.each(|row, col| input.row(row / input.cols * rows + col)[row % input.cols]);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (input, rows) = (call.inputs[0], call.cols);
        let len = rows * input.cols;
        for window in 0..input.rows / rows {
            let own = Matrix { values: &input.values[window * len..][..len], rows, cols: input.cols };
            transpose(simd, own, &mut call.out[window * len..][..len]);
        }
    }
}

#[inline(always)]
pub(super) fn transpose<S: Simd>(simd: S, input: Matrix, out: &mut [f32]) {
    if input.rows.min(input.cols) < S::BLOCK {
        for row in 0..input.rows {
            for col in 0..input.cols {
                out[col * input.rows + row] = input.row(row)[col];
            }
        }
        return;
    }
    // The last block of each side overlaps the one before it.
    for row in (0..input.rows).step_by(S::BLOCK) {
        let row = row.min(input.rows - S::BLOCK);
        for col in (0..input.cols).step_by(S::BLOCK) {
            let col = col.min(input.cols - S::BLOCK);
            let (from, to) = (&input.values[row * input.cols + col..], &mut out[col * input.rows + row..]);
            simd.transpose_block(from, input.cols, to, input.rows);
        }
    }
}
