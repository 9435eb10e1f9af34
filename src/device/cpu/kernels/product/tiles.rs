//! The innermost loops: tiles of the output that stay in registers while the depth is summed.

use std::ops::Range;
use std::ptr::{slice_from_raw_parts, slice_from_raw_parts_mut};

use super::Epilogue;
use super::cuts::Cuts;
use super::lookahead::{INTERVAL, Lookahead};
use crate::device::cpu::simd::{Routine, Simd};
use crate::graph::ALIGNMENT;

/// The columns of a whole panel: as many vectors as leave registers for six rows.
pub(super) const fn panel_width<S: Simd>() -> usize {
    S::LANES * if S::REGISTERS >= 32 { 4 } else { 2 }
}

/// Rows that tiles of every height divide.
pub(super) const STRIP: usize = 24;

/// Cuts `cols` into panels. The narrow one goes first, so that a last vector that is not whole has
/// a neighbour in its own panel to overlap, and only a matrix narrower than a vector needs masks.
#[inline(always)]
pub(super) fn panels<S: Simd>(cols: usize) -> Cuts {
    let width = panel_width::<S>();
    Cuts { first: (cols.wrapping_sub(1) % width / S::LANES + 1) * S::LANES, width, len: cols }
}

/// A product whose columns fit the registers. All of its slices start at its first element.
#[derive(Clone, Copy)]
pub(super) struct Panel<'a> {
    /// Element `(row, k)` is `left[row * row_stride + k * depth_stride]`.
    pub(super) left: &'a [f32],
    pub(super) row_stride: usize,
    pub(super) depth_stride: usize,
    pub(super) right: &'a [f32],
    pub(super) right_stride: usize,
    pub(super) out_stride: usize,
    pub(super) rows: usize,
    pub(super) depth: usize,
    pub(super) cols: usize,
    pub(super) epilogue: Epilogue<'a>,
}

type Arguments<'a, 'b> = (&'a Panel<'a>, &'a mut [f32], Option<&'a mut Lookahead<'b>>);

impl Panel<'_> {
    #[inline(always)]
    pub(super) fn multiply<S: Simd, const BF16: bool>(
        &self,
        simd: S,
        out: &mut [f32],
        mut ahead: Option<&mut Lookahead>,
    ) {
        let (rows, vectors) = (self.rows, self.cols.div_ceil(S::LANES));
        if vectors == 1 {
            return simd.enter(&Tiles::<8, 1, BF16>(0..rows), (self, out, ahead));
        }
        // Tiles of four rows finish what tiles of six leave. Lower ones would wait on their own sums.
        let tall = rows - [0, 7, 8, 3, 4, 0][rows % 6].min(rows);
        macro_rules! tall_then_short {
            ($vectors:literal) => {{
                if tall > 0 {
                    simd.enter(&Tiles::<6, $vectors, BF16>(0..tall), (self, &mut *out, ahead.as_deref_mut()));
                }
                if tall < rows {
                    simd.enter(&Tiles::<4, $vectors, BF16>(tall..rows), (self, out, ahead));
                }
            }};
        }
        if const { S::REGISTERS < 32 } {
            tall_then_short!(2)
        } else {
            match vectors {
                2 => simd.enter(&Tiles::<8, 2, BF16>(0..rows), (self, out, ahead)),
                3 => simd.enter(&Tiles::<8, 3, BF16>(0..rows), (self, out, ahead)),
                _ => tall_then_short!(4),
            }
        }
    }

    /// Panics unless every element of `rows` lies within its slice.
    #[inline(always)]
    fn check(&self, rows: &Range<usize>, out: &[f32]) {
        let (Epilogue { bias, mask, .. }, last) = (self.epilogue, rows.end - 1);
        let written = last * self.out_stride + self.cols;
        assert!(
            rows.start < rows.end
                && self.depth > 0
                && last * self.row_stride + (self.depth - 1) * self.depth_stride < self.left.len()
                && (self.depth - 1) * self.right_stride + self.cols <= self.right.len()
                && written <= out.len()
                && (mask.is_empty() || written <= mask.len())
                && (bias.is_empty() || self.cols <= bias.len()),
            "product: the operands' sizes"
        );
    }
}

/// Some rows of a panel, in tiles of `ROWS` rows by `VECTORS` vectors. Each shape is a function of
/// its own, since one that held them all would take minutes to compile.
///
/// No tile has an edge. A last vector overlaps the one before it, and rows past the end repeat the
/// last row. Either way a value is computed and stored twice.
struct Tiles<const ROWS: usize, const VECTORS: usize, const BF16: bool>(Range<usize>);

impl<const ROWS: usize, const VECTORS: usize, const BF16: bool> Routine<Arguments<'_, '_>>
    for Tiles<ROWS, VECTORS, BF16>
{
    fn reference(&self, _: Arguments) {
        unreachable!("the reference product has no tiles")
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, (panel, out, mut ahead): Arguments) {
        panel.check(&self.0, out);
        assert!(panel.cols.div_ceil(S::LANES) == VECTORS);
        let Panel { depth, depth_stride, right_stride, epilogue: Epilogue { bias, adds, relu, mask }, .. } = *panel;
        let lanes = if VECTORS == 1 { panel.cols } else { S::LANES };
        let mut starts = [0; VECTORS];
        for vector in 1..VECTORS {
            starts[vector] = if vector == VECTORS - 1 { panel.cols - S::LANES } else { vector * S::LANES };
        }
        // Rows narrower than a vector are still read in whole ones, as far as the slice allows.
        let mut whole = depth;
        while VECTORS == 1 && whole > 0 && (whole - 1) * right_stride + S::LANES > panel.right.len() {
            whole -= 1;
        }
        let (mut lefts, mut outs) = ([0; ROWS], [0; ROWS]);
        let mut row = self.0.start;
        while row < self.0.end {
            if row == self.0.start || row + ROWS > self.0.end {
                for i in 1..ROWS {
                    let below = i.min(self.0.end - 1 - row);
                    (lefts[i], outs[i]) = (below * panel.row_stride, below * panel.out_stride);
                }
            }
            // SAFETY: `check` found every row of every operand within its slice, up to `cols`. `lefts`
            // and `outs` stay on those rows, and `starts` with `lanes` within those columns. The
            // first `whole` rows of `right` have a whole vector behind their start. Tiles of bf16 are
            // only reached with a `Bf16`, which proves their instruction.
            unsafe {
                let first = out.as_mut_ptr().add(row * panel.out_stride);
                if ahead.is_some() {
                    for i in 0..ROWS {
                        for line in (0..VECTORS * S::LANES).step_by(ALIGNMENT) {
                            simd.prefetch(first.wrapping_add(outs[i] + line));
                        }
                    }
                }
                let mut sums = [[simd.zero(); VECTORS]; ROWS];
                let (mut left, mut right) = (panel.left.as_ptr().add(row * panel.row_stride), panel.right.as_ptr());
                macro_rules! step {
                    ($lanes:expr) => {
                        let mut factors = [simd.zero(); VECTORS];
                        for vector in 0..VECTORS {
                            factors[vector] = simd.load(&*slice_from_raw_parts(right.add(starts[vector]), $lanes));
                        }
                        for i in 0..ROWS {
                            let factor = simd.splat(*left.add(lefts[i]));
                            for vector in 0..VECTORS {
                                sums[i][vector] = if BF16 {
                                    simd.dot_pairs(factor, factors[vector], sums[i][vector])
                                } else {
                                    simd.mul_add(factor, factors[vector], sums[i][vector])
                                };
                            }
                        }
                        (left, right) = (left.wrapping_add(depth_stride), right.wrapping_add(right_stride));
                    };
                }
                let mut remaining = whole;
                while remaining > 0 {
                    let mut steps = remaining;
                    if let Some(ahead) = ahead.as_mut().filter(|ahead| !ahead.is_done()) {
                        steps = steps.min(INTERVAL);
                        ahead.advance(simd);
                    }
                    for _ in 0..steps {
                        step!(S::LANES);
                    }
                    remaining -= steps;
                }
                for _ in whole..depth {
                    step!(lanes);
                }

                macro_rules! each_sum {
                    (|$sum:ident, $at:ident, $col:ident| $body:expr) => {
                        for i in 0..ROWS {
                            for vector in 0..VECTORS {
                                let ($sum, $at, $col) = (sums[i][vector], outs[i] + starts[vector], starts[vector]);
                                sums[i][vector] = $body;
                            }
                        }
                    };
                }
                if !bias.is_empty() {
                    each_sum!(|sum, _at, col| simd.add(sum, simd.load(bias.get_unchecked(col..col + lanes))));
                }
                // Every load comes before any store, so that what is stored twice is added once.
                if adds {
                    each_sum!(|sum, at, _col| simd.add(simd.load(&*slice_from_raw_parts(first.add(at), lanes)), sum));
                }
                if relu {
                    each_sum!(|sum, _at, _col| simd.max(simd.zero(), sum));
                }
                if !mask.is_empty() {
                    let mask = mask.as_ptr().add(row * panel.out_stride);
                    each_sum!(|sum, at, _col| {
                        let gate = simd.load(&*slice_from_raw_parts(mask.add(at), lanes));
                        simd.select(simd.less(simd.zero(), gate), sum, simd.zero())
                    });
                }
                for i in 0..ROWS {
                    for vector in 0..VECTORS {
                        let to = slice_from_raw_parts_mut(first.add(outs[i] + starts[vector]), lanes);
                        simd.store(&mut *to, sums[i][vector]);
                    }
                }
            }
            row += ROWS;
        }
    }
}
