//! Matrix products, with the bias and the activation applied while the tile is in registers.
//!
//! Nothing is packed: these models' matrices fit the cache, where packing costs more than it
//! saves. Each element is summed in order of depth, so no result depends on the tiling or on the
//! rest of the batch.

use super::Call;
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
        let [left, right, bias] = call.inputs;
        let (rows, depth, row_stride, depth_stride) =
            if op.transposed { (left.cols, left.rows, 1, left.cols) } else { (left.rows, left.cols, left.cols, 1) };
        let cols = right.cols;
        assert!(
            left.values.len() == rows * depth && right.values.len() == depth * cols,
            "product: the operands' sizes"
        );
        let (left, right, bias) = (left.values, right.values, bias.values);
        Self { left, row_stride, depth_stride, right, bias, rows, depth, cols, relu: op.relu, adds: call.adds }
    }

    /// All rows of the `width` columns from `col` on, which take `VECTORS` vectors.
    #[inline(always)]
    fn panel<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        col: usize,
        width: usize,
        out: &mut [f32],
    ) {
        let mut row = 0;
        while row + ROWS <= self.rows {
            self.tile::<S, ROWS, VECTORS>(simd, row, col, width, out);
            row += ROWS;
        }
        if ROWS > 4 && row + 4 <= self.rows {
            self.tile::<S, 4, VECTORS>(simd, row, col, width, out);
            row += 4;
        }
        for row in row..self.rows {
            self.tile::<S, 1, VECTORS>(simd, row, col, width, out);
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        row: usize,
        col: usize,
        width: usize,
        out: &mut [f32],
    ) {
        assert!(row + ROWS <= self.rows && col + width <= self.cols && width.div_ceil(S::LANES) == VECTORS);
        let lanes =
            |vector: usize| vector * S::LANES..if vector + 1 < VECTORS { (vector + 1) * S::LANES } else { width };
        let mut sums = [[simd.zero(); VECTORS]; ROWS];
        for k in 0..self.depth {
            let mut right = [simd.zero(); VECTORS];
            for vector in 0..VECTORS {
                // SAFETY: `new` checked that `right` is `depth × cols`, and the assertion above
                // keeps these lanes within its columns.
                right[vector] =
                    simd.load(unsafe { self.right.get_unchecked(k * self.cols + col..).get_unchecked(lanes(vector)) });
            }
            for i in 0..ROWS {
                // SAFETY: `new` checked that `left` is `rows × depth`, and the assertion above
                // keeps this row within it.
                let left = simd
                    .splat(unsafe { *self.left.get_unchecked((row + i) * self.row_stride + k * self.depth_stride) });
                for vector in 0..VECTORS {
                    sums[i][vector] = simd.mul_add(left, right[vector], sums[i][vector]);
                }
            }
        }
        if !self.bias.is_empty() {
            for vector in 0..VECTORS {
                let bias = simd.load(&self.bias[col..][lanes(vector)]);
                for i in 0..ROWS {
                    sums[i][vector] = simd.add(sums[i][vector], bias);
                }
            }
        }
        let floor = simd.splat(if self.relu { 0.0 } else { f32::NEG_INFINITY });
        let out = &mut out[row * self.cols..][..ROWS * self.cols];
        // SAFETY: `out` is `ROWS × cols`, and the assertion above keeps the lanes within a row.
        unsafe {
            // Every load comes before any store, since a load that follows a partial store to
            // the same line has to wait for it.
            for i in 0..ROWS {
                for vector in 0..VECTORS {
                    sums[i][vector] = simd.max(floor, sums[i][vector]);
                    if self.adds {
                        let old = simd.load(out.get_unchecked(i * self.cols + col..).get_unchecked(lanes(vector)));
                        sums[i][vector] = simd.add(old, sums[i][vector]);
                    }
                }
            }
            for i in 0..ROWS {
                for vector in 0..VECTORS {
                    simd.store(
                        out.get_unchecked_mut(i * self.cols + col..).get_unchecked_mut(lanes(vector)),
                        sums[i][vector],
                    );
                }
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Product {
    fn reference(&self, call: &mut Call) {
        let it = Operands::new(self, call);
        call.each(|row, col| {
            let terms =
                (0..it.depth).map(|k| it.left[row * it.row_stride + k * it.depth_stride] * it.right[k * it.cols + col]);
            let value = terms.sum::<f32>() + it.bias.get(col).unwrap_or(&0.0);
            if it.relu && value < 0.0 { 0.0 } else { value }
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let it = Operands::new(self, call);
        let roomy = S::REGISTERS >= 32;
        let mut col = 0;
        while col < it.cols {
            // Panels of even width: five vectors go as three and two, not as four and one.
            let remaining = (it.cols - col).div_ceil(S::LANES);
            let vectors = remaining.div_ceil(remaining.div_ceil(if roomy { 4 } else { 3 }));
            let width = (vectors * S::LANES).min(it.cols - col);
            match vectors {
                1 => it.panel::<S, 8, 1>(simd, col, width, call.out),
                2 if roomy => it.panel::<S, 8, 2>(simd, col, width, call.out),
                2 => it.panel::<S, 6, 2>(simd, col, width, call.out),
                3 if roomy => it.panel::<S, 8, 3>(simd, col, width, call.out),
                _ if roomy => it.panel::<S, 6, 4>(simd, col, width, call.out),
                _ => it.panel::<S, 4, 3>(simd, col, width, call.out),
            }
            col += width;
        }
    }
}
