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
    transpose_strided(simd, (input.values, input.cols), (input.rows, input.cols), (out, input.rows));
}

/// Writes the transpose of `rows` by `cols` values. Each matrix comes with its stride.
#[inline(always)]
pub(super) fn transpose_strided<S: Simd>(
    simd: S,
    from: (&[f32], usize),
    (rows, cols): (usize, usize),
    to: (&mut [f32], usize),
) {
    let ((from, from_stride), (to, to_stride)) = (from, to);
    if rows < S::BLOCK || cols < S::BLOCK {
        for row in 0..rows {
            for col in 0..cols {
                to[col * to_stride + row] = from[row * from_stride + col];
            }
        }
        return;
    }
    // The last square of each side overlaps the one before it.
    for row in 0..rows.div_ceil(S::BLOCK) {
        let row = (row * S::BLOCK).min(rows - S::BLOCK);
        for col in 0..cols.div_ceil(S::BLOCK) {
            let col = (col * S::BLOCK).min(cols - S::BLOCK);
            simd.transpose_block(
                &from[row * from_stride + col..],
                from_stride,
                &mut to[col * to_stride + row..],
                to_stride,
            );
        }
    }
}
