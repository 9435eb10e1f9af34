//! Matrix products. Small ones read their factors where they lie. Large ones go in `blocks` that
//! fit the caches, and `pack` each block first. Both end in the same `tiles` of registers. Where the left
//! factor is largely zeros, `sparse` skips them.
//!
//! Each element is summed in order of depth, in runs whose length depends on the depth alone. So no
//! result depends on the tiling, or on the rest of the batch.

mod bf16;
mod blocks;
mod cuts;
mod lookahead;
mod pack;
mod sources;
mod spare;
mod sparse;
#[cfg(test)]
mod tests;
mod tiles;

use super::{Call, Matrix, put};
use crate::device::cpu::isa::Isa;
use crate::device::cpu::simd::{Routine, Simd};
use crate::graph::{Instruction, Product};
pub(in crate::device::cpu) use {bf16::Bf16, blocks::scratch_len, spare::SpareThreads};

/// The most terms of a [`Multiplication`].
pub(in crate::device::cpu) const MOST_TERMS: usize = 64;

/// A matrix whose rows start `stride` apart, or the transpose of one.
#[derive(Clone, Copy, Default)]
pub(in crate::device::cpu) struct Factor<'a> {
    pub(crate) values: &'a [f32],
    pub(crate) stride: usize,
    pub(crate) transposed: bool,
}

impl<'a> Factor<'a> {
    #[inline(always)]
    pub(in crate::device::cpu) fn of(matrix: Matrix<'a>, transposed: bool) -> Self {
        Self { values: matrix.values, stride: matrix.cols, transposed }
    }

    /// How far apart the rows lie, and how far the columns.
    #[inline(always)]
    fn strides(&self) -> (usize, usize) {
        if self.transposed { (1, self.stride) } else { (self.stride, 1) }
    }

    /// The values from this element on.
    #[inline(always)]
    fn from(&self, row: usize, col: usize) -> &'a [f32] {
        &self.values[row * self.strides().0 + col * self.strides().1..]
    }
}

/// `left · right`, where `left` has `depth` columns.
#[derive(Clone, Copy, Default)]
pub(in crate::device::cpu) struct Term<'a> {
    pub(crate) left: Factor<'a>,
    pub(crate) right: Factor<'a>,
    pub(crate) depth: usize,
}

/// What happens to each sum of products while it is in a register, in this order.
#[derive(Clone, Copy, Default)]
pub(in crate::device::cpu) struct Epilogue<'a> {
    /// A row that is added to every row. It may be empty.
    pub(crate) bias: &'a [f32],
    /// Whether the output's old value is added.
    pub(crate) adds: bool,
    pub(crate) relu: bool,
    /// Laid out like the output, which is zeroed where this is not positive. It may be empty.
    pub(crate) mask: &'a [f32],
}

/// A sum of products that are alike in all but depth, written to rows that start `stride` apart.
#[derive(Clone, Copy)]
pub(in crate::device::cpu) struct Multiplication<'a> {
    pub(crate) terms: &'a [Term<'a>],
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    pub(crate) stride: usize,
    pub(crate) epilogue: Epilogue<'a>,
    /// With this, the factors are rounded to bf16. The sums stay f32.
    pub(crate) bf16: Option<Bf16>,
}

/// Runs on the output and the scratch space.
impl Routine<(&mut [f32], &mut [f32])> for Multiplication<'_> {
    fn reference(&self, (out, _): (&mut [f32], &mut [f32])) {
        let Epilogue { bias, adds, relu, mask } = self.epilogue;
        let read = |from: &[f32]| if self.bf16.is_some() { bf16::round(from[0]) } else { from[0] };
        for (row, col) in (0..self.rows).flat_map(|row| (0..self.cols).map(move |col| (row, col))) {
            let sum = |term: &Term| {
                (0..term.depth).map(|k| read(term.left.from(row, k)) * read(term.right.from(k, col))).sum::<f32>()
            };
            let at = row * self.stride + col;
            put(&mut out[at], self.terms.iter().map(sum).sum::<f32>() + bias.get(col).unwrap_or(&0.0), adds);
            if (relu && out[at] < 0.0) || mask.get(at).is_some_and(|&gate| gate <= 0.0) {
                out[at] = 0.0;
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, (out, scratch): (&mut [f32], &mut [f32])) {
        self.multiply(simd, out, scratch);
    }
}

/// Whether bf16 repays its packing, for weights of this size. The batch has no say, so that a
/// window's result does not depend on it.
pub(in crate::device::cpu) fn gains_from_bf16(inputs: usize, outputs: usize) -> bool {
    inputs.min(outputs) >= 32 && inputs * outputs >= 16 * 1024
}

/// The rows and the depth of a product whose left input lies as `rows` by `cols`.
#[inline(always)]
fn rows_and_depth(op: Product, rows: usize, cols: usize) -> (usize, usize) {
    if op.left_transposed { (cols, rows) } else { (rows, cols) }
}

pub(super) fn instruction_scratch_len(op: Product, instruction: &Instruction, windows: usize) -> usize {
    let left = instruction.inputs[0].shape;
    let (rows, depth) = rows_and_depth(op, left.rows(windows), left.cols);
    scratch_len(rows, depth, instruction.output.shape.cols)
}

/// A fourth input is the epilogue's mask.
#[inline]
pub(super) fn run(isa: Isa, op: Product, call: &mut Call) {
    let ([left, right, bias, mask, ..], cols) = (&call.inputs, call.cols);
    let (rows, depth) = rows_and_depth(op, left.rows, left.cols);
    let terms =
        &[Term { left: Factor::of(*left, op.left_transposed), right: Factor::of(*right, op.right_transposed), depth }];
    let epilogue = Epilogue { bias: bias.values, adds: call.adds, relu: op.relu, mask: mask.values };
    let bf16 = call.bf16.filter(|_| gains_from_bf16(left.cols, cols));
    let product = Multiplication { terms, rows, cols, stride: cols, epilogue, bf16 };
    call.spare.multiply(isa, &product, call.out, call.scratch);
}
