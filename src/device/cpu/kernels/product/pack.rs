//! Copies a block of a factor into panels, each of which a tile reads from start to end.

use super::bf16::{pair_neighbours, pair_rows};
use super::cuts::Cuts;
use super::sources::Source;
use super::tiles::{STRIP, panel_width};
use crate::device::cpu::kernels::transpose::transpose_strided;
use crate::device::cpu::simd::{Routine, Simd, put_each};

/// The most lines of bf16 that wait to be transposed, and the most words of each.
const STAGE: (usize, usize) = (8, 128);

/// Where a word of the lines `a..b` goes, in their panel at `a × height`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// The panel is `[height, b − a]`.
    ByStep,
    /// The panel is `[b − a, height]`. Only for bf16 that lies by line, since f32 would need no copy.
    ByLine,
}

/// Packs a source into panels that are `height` words deep.
pub(super) struct Pack<'a, const BF16: bool> {
    pub(super) source: Source<'a>,
    pub(super) panels: Cuts,
    pub(super) order: Order,
    pub(super) height: usize,
}

impl<const BF16: bool> Routine<&mut [f32]> for Pack<'_, BF16> {
    fn reference(&self, _: &mut [f32]) {
        unreachable!("the reference product packs nothing")
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, packed: &mut [f32]) {
        if !self.source.by_line {
            self.copy_steps(simd, packed);
        } else if BF16 && self.order == Order::ByLine {
            for line in 0..self.panels.len {
                let from = &self.source.values[line * self.source.stride..][..self.source.steps];
                pair_neighbours(simd, from, &mut packed[line * self.height + self.source.top..]);
            }
        } else {
            self.transpose_lines(simd, packed);
        }
    }
}

impl<const BF16: bool> Pack<'_, BF16> {
    #[inline(always)]
    fn copy_steps<S: Simd>(&self, simd: S, packed: &mut [f32]) {
        let Source { values, stride, steps, top, .. } = self.source;
        // A few rows at a time, so that the source is read nearly in order.
        for words in Cuts::even(8, if BF16 { steps.div_ceil(2) } else { steps }).runs() {
            for lines in self.panels.runs() {
                let from = &values[lines.start..];
                let panel = &mut packed[lines.start * self.height + top * lines.len()..];
                // The usual widths are constants, and their rows a few moves.
                macro_rules! copy {
                    ($width:expr) => {
                        for word in words.clone() {
                            let to = &mut panel[word * $width..][..$width];
                            if BF16 {
                                let even = &from[2 * word * stride..];
                                pair_rows(simd, even, (2 * word + 1 < steps).then(|| &even[stride..]), to);
                            } else {
                                let from = &from[word * stride..][..$width];
                                put_each!(S, simd, to, false, at => simd.load(&from[at()]));
                            }
                        }
                    };
                }
                match lines.len() {
                    STRIP => copy!(STRIP),
                    width if width == panel_width::<S>() => copy!(panel_width::<S>()),
                    width => copy!(width),
                }
            }
        }
    }

    #[inline(always)]
    fn transpose_lines<S: Simd>(&self, simd: S, packed: &mut [f32]) {
        let Source { values, stride, steps, top, .. } = self.source;
        let mut stage = if BF16 { Some([[0.0; STAGE.1]; STAGE.0]) } else { None };
        for lines in self.panels.runs() {
            let (from, width) = (&values[lines.start * stride..], lines.len());
            let panel = &mut packed[lines.start * self.height + top * width..];
            let Some(stage) = &mut stage else {
                transpose_strided(simd, (from, stride), (width, steps), (panel, width));
                continue;
            };
            for lines in Cuts::even(STAGE.0, width).runs() {
                for steps in Cuts::even(2 * STAGE.1, steps).runs() {
                    for line in lines.clone() {
                        pair_neighbours(simd, &from[line * stride..][steps.clone()], &mut stage[line - lines.start]);
                    }
                    let (size, to) = ((lines.len(), steps.len().div_ceil(2)), steps.start / 2 * width + lines.start);
                    transpose_strided(simd, (stage.as_flattened(), STAGE.1), size, (&mut panel[to..], width));
                }
            }
        }
    }
}
