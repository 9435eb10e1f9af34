//! Cuts a product into blocks that fit the caches.
//!
//! A block of the right factor stays in the second-level cache while strips of the left one pass
//! it. Depths are counted in *words*: one step of f32, or two of bf16.

use std::ops::Range;

use super::cuts::{Cuts, equal_share};
use super::lookahead::Lookahead;
use super::pack::{Order, Pack};
use super::tiles::{Panel, STRIP, panel_width, panels};
use super::{Epilogue, Factor, Multiplication, Term};
use crate::device::cpu::simd::Simd;
use crate::graph::ALIGNMENT;

/// The deepest block. A transposed left factor gets half, since it must be packed beside it.
const DEPTH: usize = 512;
/// The floats of the largest block: half of a small second-level cache.
const BLOCK: usize = 64 * 1024;
/// The rows that pass one panel before the next panel's turn.
const BAND: usize = 2 * STRIP;
/// Rows that lie a multiple of this apart crowd into a few sets of the first-level cache.
const CROWDED: usize = 128;

/// The scratch space for a product of this size, or of any smaller one.
pub(in crate::device::cpu) fn scratch_len(rows: usize, depth: usize, cols: usize) -> usize {
    let depth = depth.min(DEPTH);
    (depth * cols).min(BLOCK) + ALIGNMENT + depth * rows.min(BAND)
}

/// Which factors are packed.
#[derive(Clone, Copy, PartialEq)]
struct Packing {
    left: bool,
    right: bool,
}

impl Multiplication<'_> {
    /// A copy repays itself if many tiles read it, and either the original would not stay in the
    /// cache or it comes from memory.
    #[inline(always)]
    fn packing(&self) -> Packing {
        let ([Term { left, right, depth }], None) = (self.terms, self.bf16) else {
            return Packing { left: true, right: true };
        };
        let crowds = |factor: &Factor| factor.stride.is_multiple_of(CROWDED) && depth * factor.stride > 8 * 1024;
        Packing {
            left: left.transposed && self.cols > if crowds(left) { 32 } else { 128 },
            right: right.transposed
                || (crowds(right) && self.rows > 12)
                || (depth * self.cols > 16 * 1024 && self.cols > 128 && self.rows > BAND),
        }
    }

    #[inline(always)]
    fn deepest(&self) -> usize {
        if self.terms[0].left.transposed { DEPTH / 2 } else { DEPTH }
    }

    /// Not inlined, and so compiled without the vector instructions. That keeps each shape of tile
    /// a function of its own.
    #[inline(never)]
    pub(super) fn multiply<S: Simd>(&self, simd: S, out: &mut [f32], scratch: &mut [f32]) {
        let (packing, term) = (self.packing(), &self.terms[0]);
        if const { super::bf16::is_built::<S>() } && self.bf16.is_some() {
            return self.in_blocks::<S, true>(simd, packing, out, scratch);
        }
        if packing.left || packing.right || term.depth > self.deepest() {
            return self.in_blocks::<S, false>(simd, packing, out, scratch);
        }
        let (row_stride, depth_stride) = term.left.strides();
        for cols in panels::<S>(self.cols).runs() {
            let panel = Panel {
                left: term.left.values,
                row_stride,
                depth_stride,
                right: &term.right.values[cols.start..],
                right_stride: term.right.stride,
                out_stride: self.stride,
                rows: self.rows,
                depth: term.depth,
                cols: cols.len(),
                epilogue: self.epilogue.from(cols.start, cols.start),
            };
            panel.multiply::<S, false>(simd, &mut out[cols.start..], None);
        }
    }

    #[inline(never)]
    fn in_blocks<S: Simd, const BF16: bool>(&self, simd: S, packing: Packing, out: &mut [f32], scratch: &mut [f32]) {
        let Term { left, right, .. } = self.terms[0];
        let depth = self.terms.iter().map(words::<BF16>).sum();
        let run = equal_share(depth, self.deepest());
        // A left factor is packed again for each block. Otherwise small blocks leave room to fetch the next.
        let floats = if packing.left { BLOCK } else { BLOCK / 4 * (S::REGISTERS / 16) };
        let (all, width) = (panels::<S>(self.cols), panel_width::<S>());
        let block = equal_share(self.cols.div_ceil(width), (floats / (run * width)).max(1)) * width;
        let blocks = Cuts { first: all.first + block - width, width: block, len: self.cols };
        let (rights, lefts) = scratch.split_at_mut((run * block.min(self.cols)).next_multiple_of(ALIGNMENT));
        let left_order = if BF16 && !left.transposed { Order::ByLine } else { Order::ByStep };

        for steps in Cuts::even(run, depth).runs() {
            let (height, epilogue) = (steps.len(), self.epilogue.part(steps.start == 0, steps.end == depth));
            for cols in blocks.runs() {
                let panels = Cuts { first: if cols.start == 0 { all.first } else { width }, width, len: cols.len() };
                let mut ahead = Lookahead::default();
                if packing.right {
                    self.pack::<S, BF16>(simd, Side::Right, &steps, cols.start, panels, Order::ByStep, rights);
                    let (word, col) = if cols.end < self.cols { (steps.start, cols.end) } else { (steps.end, 0) };
                    if word < depth && self.terms.len() == 1 {
                        let tile_steps = self.rows / 6 * (cols.len() / width) * height;
                        let next = if BF16 { 2 * word..2 * (word + run) } else { word..word + run };
                        ahead = self.lookahead(next, col..col + block, tile_steps);
                    }
                }
                for band in Cuts::even(BAND, self.rows).runs() {
                    let strips = Cuts::even(if packing.left { STRIP } else { BAND }, band.len());
                    if packing.left {
                        self.pack::<S, BF16>(simd, Side::Left, &steps, band.start, strips, left_order, lefts);
                    }
                    for strip in strips.runs() {
                        let row = band.start + strip.start;
                        let (left, (row_stride, depth_stride)) = match (packing.left, left_order) {
                            (true, Order::ByStep) => (&lefts[strip.start * height..], (1, strip.len())),
                            (true, Order::ByLine) => (&lefts[strip.start * height..], (height, 1)),
                            (false, _) => (left.from(row, steps.start), left.strides()),
                        };
                        for panel in panels.runs() {
                            let col = cols.start + panel.start;
                            let (right, right_stride) = if packing.right {
                                (&rights[panel.start * height..panel.end * height], panel.len())
                            } else {
                                (right.from(steps.start, col), right.stride)
                            };
                            let at = row * self.stride + col;
                            let panel = Panel {
                                left,
                                row_stride,
                                depth_stride,
                                right,
                                right_stride,
                                out_stride: self.stride,
                                rows: strip.len(),
                                depth: height,
                                cols: panel.len(),
                                epilogue: epilogue.from(col, at),
                            };
                            panel.multiply::<S, BF16>(simd, &mut out[at..], (height >= 64).then_some(&mut ahead));
                        }
                    }
                }
            }
        }
    }

    /// Fetches a block of the right factor, as far as that reaches, over so many steps of tiles.
    fn lookahead(&self, steps: Range<usize>, cols: Range<usize>, tile_steps: usize) -> Lookahead<'_> {
        let Term { right, depth, .. } = self.terms[0];
        let (high, wide) = (steps.end.min(depth) - steps.start, cols.end.min(self.cols) - cols.start);
        let (rows, len) = if right.transposed { (wide, high) } else { (high, wide) };
        Lookahead::new(right.from(steps.start, cols.start), right.stride, rows, len, tile_steps)
    }

    /// Packs some words of the terms, laid end to end, for the lines from `first` on.
    #[allow(clippy::too_many_arguments, reason = "they are a block's coordinates")]
    fn pack<S: Simd, const BF16: bool>(
        &self,
        simd: S,
        side: Side,
        block: &Range<usize>,
        first: usize,
        panels: Cuts,
        order: Order,
        packed: &mut [f32],
    ) {
        let (mut start, per_word) = (0, if BF16 { 2 } else { 1 });
        for term in self.terms {
            let shared = block.start.max(start)..block.end.min(start + words::<BF16>(term));
            if !shared.is_empty() {
                let step = (shared.start - start) * per_word;
                let (from, stride, by_line) = match side {
                    Side::Left => (term.left.from(first, step), term.left.stride, !term.left.transposed),
                    Side::Right => (term.right.from(step, first), term.right.stride, term.right.transposed),
                };
                let depth = (shared.len() * per_word).min(term.depth - step);
                let (height, top) = (block.len(), shared.start - block.start);
                simd.enter(&Pack::<BF16> { from, stride, by_line, depth, panels, order, height, top }, &mut *packed);
            }
            start += words::<BF16>(term);
        }
    }
}

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

fn words<const BF16: bool>(term: &Term) -> usize {
    if BF16 { term.depth.div_ceil(2) } else { term.depth }
}

impl Epilogue<'_> {
    /// Its share in one run of the depth. Later runs add to what the first left in the output.
    fn part(mut self, first: bool, last: bool) -> Self {
        if !first {
            (self.bias, self.adds) = (&[], true);
        }
        if !last {
            (self.relu, self.mask) = (false, &[]);
        }
        self
    }

    /// For the part of the output that starts in column `col`, at offset `at`.
    #[inline(always)]
    fn from(self, col: usize, at: usize) -> Self {
        Self { bias: self.bias.get(col..).unwrap_or_default(), mask: self.mask.get(at..).unwrap_or_default(), ..self }
    }
}
