//! Cuts a product into blocks that fit the caches.
//!
//! A block of the right factor stays in the second-level cache while strips of the left one pass
//! it. Depths are counted in words, as in `sources`.

use super::cuts::{Cuts, equal_share};
use super::lookahead::{INTERVAL, Lookahead};
use super::pack::{Order, Pack};
use super::sources::{Side, Sources};
use super::tiles::{Panel, STRIP, panel_width, panels};
use super::{Epilogue, Factor, Multiplication, Term};
use crate::device::cpu::simd::Simd;
use crate::graph::ALIGNMENT;

/// The words of the deepest block.
pub(super) const DEPTH: usize = 512;
/// The floats of the largest block: half of a small second-level cache.
const BLOCK: usize = 64 * 1024;
/// The rows of a left factor that are packed at once.
const BAND: usize = 2 * STRIP;
/// Where they are not packed, the rows that pass one panel before the next panel's turn.
const UNPACKED_BAND: usize = 6 * STRIP;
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

    /// The most words in a block. It must not depend on the rows, since it decides how sums are rounded.
    #[inline(always)]
    fn deepest(&self, packing: Packing) -> usize {
        // Each step of a transposed left factor lies on a cache line of its own. Packing it is
        // repeated for each block, which had therefore better be wide than deep.
        match (self.terms[0].left.transposed, packing.left) {
            (false, _) => DEPTH,
            (true, false) => DEPTH / 2,
            (true, true) => DEPTH / 4,
        }
    }

    /// Not inlined, and so compiled without the vector instructions. That keeps each shape of tile
    /// a function of its own.
    #[inline(never)]
    pub(super) fn multiply<S: Simd>(&self, simd: S, out: &mut [f32], scratch: &mut [f32]) {
        let (packing, term) = (self.packing(), &self.terms[0]);
        if const { super::bf16::is_built::<S>() } && self.bf16.is_some() {
            return self.in_blocks::<S, true>(simd, packing, out, scratch);
        }
        let run = equal_share(self.terms.iter().map(|term| term.depth).sum(), self.deepest(packing));
        if let Some(band) = self.sparse_band::<S>(run, scratch.len()) {
            return self.without_zeros(simd, [run, band], out, scratch);
        }
        if packing.left || packing.right || term.depth > self.deepest(packing) {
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
        let depth = self.terms.iter().map(|term| term.words(BF16)).sum();
        let run = equal_share(depth, self.deepest(packing));
        // A left factor is packed again for each block. Otherwise small blocks leave room to fetch the next.
        let floats = if packing.left { BLOCK } else { BLOCK / 4 * (S::REGISTERS / 16) };
        let (all, width) = (panels::<S>(self.cols), panel_width::<S>());
        let block = equal_share(self.cols.div_ceil(width), (floats / (run * width)).max(1)) * width;
        let blocks = Cuts { first: all.first + block - width, width: block, len: self.cols };
        let (rights, lefts) = scratch.split_at_mut((run * block.min(self.cols)).next_multiple_of(ALIGNMENT));
        let left_order = if BF16 && !left.transposed { Order::ByLine } else { Order::ByStep };
        let (band_rows, strip_rows) = if packing.left { (BAND, STRIP) } else { (UNPACKED_BAND, UNPACKED_BAND) };
        // A factor that is read where it lies has no sources.
        let sources = |side, words, lines| {
            let is_packed = if matches!(side, Side::Left) { packing.left } else { packing.right };
            Sources::new(if is_packed { self.terms } else { &[] }, side, words, lines, BF16)
        };

        for words in Cuts::even(run, depth).runs() {
            let (height, epilogue) = (words.len(), self.epilogue.part(words.start == 0, words.end == depth));
            let pack = |side, lines, panels, order, packed: &mut [f32]| {
                for source in sources(side, words.clone(), lines) {
                    simd.enter(&Pack::<BF16> { source, panels, order, height }, &mut *packed);
                }
            };
            for cols in blocks.runs() {
                let panels = Cuts { first: if cols.start == 0 { all.first } else { width }, width, len: cols.len() };
                pack(Side::Right, cols.clone(), panels, Order::ByStep, rights);
                let (word, col) = if cols.end < self.cols { (words.start, cols.end) } else { (words.end, 0) };
                let next_block = sources(Side::Right, word..word + run, col..self.cols.min(col + block));
                // The tiles' steps for each row. Where both factors are packed, each has half of them.
                let steps = (cols.len() / width * height / 6) >> usize::from(packing.left);
                let mut next_block = Lookahead::new(next_block, self.rows * steps);
                for band in Cuts::even(band_rows, self.rows).runs() {
                    let strips = Cuts::even(strip_rows, band.len());
                    pack(Side::Left, band.clone(), strips, left_order, lefts);
                    let next_band = sources(Side::Left, words.clone(), band.end..self.rows.min(band.end + BAND));
                    let mut next_band = Lookahead::new(next_band, BAND * steps);
                    for strip in strips.runs() {
                        let row = band.start + strip.start;
                        let (left, (row_stride, depth_stride)) = match (packing.left, left_order) {
                            (true, Order::ByStep) => (&lefts[strip.start * height..], (1, strip.len())),
                            (true, Order::ByLine) => (&lefts[strip.start * height..], (height, 1)),
                            (false, _) => (left.from(row, words.start), left.strides()),
                        };
                        for panel in panels.runs() {
                            let col = cols.start + panel.start;
                            let (right, right_stride) = if packing.right {
                                (&rights[panel.start * height..panel.end * height], panel.len())
                            } else {
                                (right.from(words.start, col), right.stride)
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
                            let ahead = if next_band.refill() { &mut next_band } else { &mut next_block };
                            ahead.refill();
                            panel.multiply::<S, BF16>(simd, &mut out[at..], (height >= INTERVAL).then_some(ahead));
                        }
                    }
                }
            }
        }
    }
}

impl Epilogue<'_> {
    /// Its share in one run of the depth. Later runs add to what the first left in the output.
    pub(super) fn part(mut self, first: bool, last: bool) -> Self {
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
    pub(super) fn from(self, col: usize, at: usize) -> Self {
        Self { bias: self.bias.get(col..).unwrap_or_default(), mask: self.mask.get(at..).unwrap_or_default(), ..self }
    }
}
