//! Matrix products, with the bias and the activation applied while the tile is in registers.
//!
//! Nothing is packed: these models' matrices fit the cache, where packing costs more than it
//! saves. Each element is summed in order of depth, so no result depends on the tiling or on the
//! rest of the batch.

use std::ops::Range;
use std::ptr::{slice_from_raw_parts, slice_from_raw_parts_mut};

use super::{Call, put};
use crate::device::cpu::simd::{Routine, Simd};
use crate::graph::Product;

struct Operands<'a> {
    /// Element `(row, k)` of the left matrix is `left[row * row_stride + k * depth_stride]`.
    left: &'a [f32],
    row_stride: usize,
    depth_stride: usize,
    /// `[depth, cols]`.
    right: &'a [f32],
    bias: &'a [f32],
    rows: usize,
    depth: usize,
    cols: usize,
    relu: bool,
    adds: bool,
}

impl<'a> Operands<'a> {
    #[inline(always)]
    fn new(op: &Product, call: &Call<'a>) -> Self {
        let [left, right, bias, ..] = call.inputs;
        let (rows, depth, row_stride, depth_stride) = if op.left_transposed {
            (left.cols, left.rows, 1, left.cols)
        } else {
            (left.rows, left.cols, left.cols, 1)
        };
        let cols = right.cols;
        assert!(
            left.values.len() == rows * depth && right.values.len() == depth * cols && call.out.len() == rows * cols,
            "product: the operands' sizes"
        );
        let (left, right, bias) = (left.values, right.values, bias.values);
        Self { left, row_stride, depth_stride, right, bias, rows, depth, cols, relu: op.relu, adds: call.adds }
    }

    /// All rows of the columns `cols`, which take `VECTORS` vectors.
    #[inline(always)]
    fn panel<S: Simd, const ROWS: usize, const VECTORS: usize>(&self, simd: S, cols: Range<usize>, out: &mut [f32]) {
        let (tall, short) = (self.rows - self.rows % ROWS, self.rows - self.rows % ROWS % 2);
        if tall > 0 {
            simd.enter(&Tiles::<ROWS, VECTORS> { rows: 0..tall, cols: cols.clone() }, (self, &mut *out));
        }
        if short > tall {
            simd.enter(&Tiles::<2, VECTORS> { rows: tall..short, cols: cols.clone() }, (self, &mut *out));
        }
        if self.rows > short {
            simd.enter(&Tiles::<1, VECTORS> { rows: short..self.rows, cols }, (self, out));
        }
    }
}

/// A part of the output, in tiles of `ROWS` rows by `VECTORS` vectors that stay in registers.
/// Each shape is a function of its own, since one that held them all would take minutes to compile.
struct Tiles<const ROWS: usize, const VECTORS: usize> {
    rows: Range<usize>,
    cols: Range<usize>,
}

impl<const ROWS: usize, const VECTORS: usize> Routine<(&Operands<'_>, &mut [f32])> for Tiles<ROWS, VECTORS> {
    fn reference(&self, (it, out): (&Operands, &mut [f32])) {
        for row in self.rows.clone() {
            for col in self.cols.clone() {
                let terms = (0..it.depth)
                    .map(|k| it.left[row * it.row_stride + k * it.depth_stride] * it.right[k * it.cols + col]);
                let value = terms.sum::<f32>() + it.bias.get(col).unwrap_or(&0.0);
                put(&mut out[row * it.cols + col], if it.relu && value < 0.0 { 0.0 } else { value }, it.adds);
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, (it, out): (&Operands, &mut [f32])) {
        let (col, width) = (self.cols.start, self.cols.len());
        assert!(self.rows.end <= it.rows && self.cols.end <= it.cols && width.div_ceil(S::LANES) == VECTORS);
        let mut lanes = [S::LANES; VECTORS];
        lanes[VECTORS - 1] = width - (VECTORS - 1) * S::LANES;
        let floor = simd.splat(if it.relu { 0.0 } else { f32::NEG_INFINITY });
        for tile in 0..self.rows.len() / ROWS {
            let (row, mut sums) = (self.rows.start + tile * ROWS, [[simd.zero(); VECTORS]; ROWS]);
            // SAFETY: `Operands::new` checked the sizes of all three matrices, and the assertion
            // above keeps the tile's rows and lanes within them.
            unsafe {
                for k in 0..it.depth {
                    let (mut right, first) = ([simd.zero(); VECTORS], it.right.as_ptr().add(k * it.cols + col));
                    for vector in 0..VECTORS {
                        right[vector] = simd.load(&*slice_from_raw_parts(first.add(vector * S::LANES), lanes[vector]));
                    }
                    for i in 0..ROWS {
                        let left = simd.splat(*it.left.as_ptr().add((row + i) * it.row_stride + k * it.depth_stride));
                        for vector in 0..VECTORS {
                            sums[i][vector] = simd.mul_add(left, right[vector], sums[i][vector]);
                        }
                    }
                }
                // Every load comes before any store, since a load that follows a partial store
                // to the same line has to wait for it.
                for vector in 0..VECTORS {
                    let first = col + vector * S::LANES;
                    let bias =
                        if it.bias.is_empty() { simd.zero() } else { simd.load(&it.bias[first..][..lanes[vector]]) };
                    for i in 0..ROWS {
                        sums[i][vector] = simd.max(floor, simd.add(sums[i][vector], bias));
                        if it.adds {
                            let old =
                                slice_from_raw_parts(out.as_ptr().add((row + i) * it.cols + first), lanes[vector]);
                            sums[i][vector] = simd.add(simd.load(&*old), sums[i][vector]);
                        }
                    }
                }
                for i in 0..ROWS {
                    for vector in 0..VECTORS {
                        let first = out.as_mut_ptr().add((row + i) * it.cols + col + vector * S::LANES);
                        simd.store(&mut *slice_from_raw_parts_mut(first, lanes[vector]), sums[i][vector]);
                    }
                }
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Product {
    fn reference(&self, call: &mut Call) {
        let it = Operands::new(self, call);
        Tiles::<1, 1> { rows: 0..it.rows, cols: 0..it.cols }.reference((&it, call.out));
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let it = Operands::new(self, call);
        let mut col = 0;
        while col < it.cols {
            // Panels of even width: five vectors go as three and two, not as four and one.
            let remaining = (it.cols - col).div_ceil(S::LANES);
            let vectors = remaining.div_ceil(remaining.div_ceil(if S::REGISTERS >= 32 { 4 } else { 2 }));
            let cols = col..it.cols.min(col + vectors * S::LANES);
            col = cols.end;
            if const { S::REGISTERS >= 32 } {
                match vectors {
                    1 => it.panel::<S, 8, 1>(simd, cols, call.out),
                    2 => it.panel::<S, 8, 2>(simd, cols, call.out),
                    3 => it.panel::<S, 8, 3>(simd, cols, call.out),
                    _ => it.panel::<S, 6, 4>(simd, cols, call.out),
                }
            } else {
                match vectors {
                    1 => it.panel::<S, 8, 1>(simd, cols, call.out),
                    _ => it.panel::<S, 6, 2>(simd, cols, call.out),
                }
            }
        }
    }
}
