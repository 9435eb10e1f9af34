//! The transpose of a matrix of weights, which lets the gradient of a product's input be a plain
//! product too.

use super::Call;
use crate::device::cpu::simd::{Routine, Simd};

pub(super) struct Transpose;

impl Routine<&mut Call<'_>> for Transpose {
    fn reference(&self, call: &mut Call) {
        let input = call.inputs[0];
        call.each(|row, col| input.row(col)[row]);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let input = call.inputs[0];
        if call.adds || input.rows.min(input.cols) < S::BLOCK {
            return self.reference(call);
        }
        // The last block of each side overlaps the one before it.
        for row in (0..input.rows).step_by(S::BLOCK) {
            let row = row.min(input.rows - S::BLOCK);
            for col in (0..input.cols).step_by(S::BLOCK) {
                let col = col.min(input.cols - S::BLOCK);
                let (from, to) = (&input.values[row * input.cols + col..], &mut call.out[col * input.rows + row..]);
                simd.transpose_block(from, input.cols, to, input.rows);
            }
        }
    }
}
