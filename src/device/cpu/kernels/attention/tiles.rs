//! Attention's products. One side of each is only a head wide, so they are a few hundred cycles long.
//! Through the general product, which has tiles and an epilogue to choose, attention takes a tenth longer.

use std::ptr::{slice_from_raw_parts, slice_from_raw_parts_mut};

use crate::device::cpu::kernels::put;
use crate::device::cpu::simd::{Routine, Simd, keep_rolled};

/// Rows that start `stride` apart: one head's columns of a matrix, or a block's scores.
#[derive(Clone, Copy)]
pub(super) struct Strided<'a> {
    pub(super) values: &'a [f32],
    pub(super) stride: usize,
}

impl<'a> Strided<'a> {
    #[inline(always)]
    pub(super) fn row(self, row: usize, width: usize) -> &'a [f32] {
        &self.values[row * self.stride..][..width]
    }
}

/// `left · right`, written to rows that start `stride` apart. Each element is summed in order of depth.
pub(super) struct Shallow<'a> {
    pub(super) left: Strided<'a>,
    pub(super) left_transposed: bool,
    pub(super) right: Strided<'a>,
    /// Rows, depth and columns. None is 0.
    pub(super) size: [usize; 3],
    pub(super) stride: usize,
    pub(super) adds: bool,
}

impl Shallow<'_> {
    /// How far apart the left factor's rows lie, and how far its columns.
    #[inline(always)]
    fn left_strides(&self) -> (usize, usize) {
        if self.left_transposed { (1, self.left.stride) } else { (self.left.stride, 1) }
    }

    /// The columns from `col` on that fill `VECTORS` vectors of `lanes` lanes.
    ///
    /// # Safety
    /// Those columns lie within `size`, and `size` within the factors and `out`.
    #[inline(always)]
    unsafe fn panel<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        col: usize,
        lanes: usize,
        out: &mut [f32],
    ) {
        let ([rows, depth, _], (row_stride, depth_stride)) = (self.size, self.left_strides());
        let mut row = 0;
        while row < rows {
            // SAFETY: the caller vouches for the sizes. Rows past the last repeat it, and are not stored.
            unsafe {
                let mut lefts = [self.left.values.as_ptr(); ROWS];
                for i in 0..ROWS {
                    lefts[i] = lefts[i].add((row + i).min(rows - 1) * row_stride);
                }
                let mut sums = [[simd.zero(); VECTORS]; ROWS];
                for k in 0..depth {
                    let first = self.right.values.as_ptr().add(k * self.right.stride + col);
                    let mut right = [simd.zero(); VECTORS];
                    for vector in 0..VECTORS {
                        right[vector] = simd.load(&*slice_from_raw_parts(first.add(vector * S::LANES), lanes));
                    }
                    for i in 0..ROWS {
                        let left = simd.splat(*lefts[i].add(k * depth_stride));
                        for vector in 0..VECTORS {
                            sums[i][vector] = simd.mul_add(left, right[vector], sums[i][vector]);
                        }
                    }
                    keep_rolled();
                }
                for i in 0..ROWS {
                    if row + i < rows {
                        for vector in 0..VECTORS {
                            let first = out.as_mut_ptr().add((row + i) * self.stride + col + vector * S::LANES);
                            simd.put(&mut *slice_from_raw_parts_mut(first, lanes), sums[i][vector], self.adds);
                        }
                    }
                }
            }
            row += ROWS;
        }
    }
}

impl Routine<&mut [f32]> for Shallow<'_> {
    fn reference(&self, out: &mut [f32]) {
        let ([rows, depth, cols], (row_stride, depth_stride)) = (self.size, self.left_strides());
        for (row, col) in (0..rows).flat_map(|row| (0..cols).map(move |col| (row, col))) {
            let term = |k: usize| self.left.values[row * row_stride + k * depth_stride] * self.right.row(k, cols)[col];
            put(&mut out[row * self.stride + col], (0..depth).map(term).sum(), self.adds);
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, out: &mut [f32]) {
        let ([rows, depth, cols], (row_stride, depth_stride)) = (self.size, self.left_strides());
        assert!(
            rows.min(depth) > 0
                && (rows - 1) * row_stride + (depth - 1) * depth_stride < self.left.values.len()
                && (depth - 1) * self.right.stride + cols <= self.right.values.len()
                && (rows - 1) * self.stride + cols <= out.len(),
            "attention: the factors' sizes"
        );
        let mut col = 0;
        // SAFETY: the assertion checked the sizes, and each panel ends at or before `cols`.
        unsafe {
            while col + 2 * S::LANES <= cols {
                self.panel::<S, 4, 2>(simd, col, S::LANES, out);
                col += 2 * S::LANES;
            }
            if col + S::LANES <= cols {
                self.panel::<S, 8, 1>(simd, col, S::LANES, out);
                col += S::LANES;
            }
            if col < cols {
                self.panel::<S, 4, 1>(simd, col, cols - col, out);
            }
        }
    }
}
