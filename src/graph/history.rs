//! Long windows of a column whose series lie close together, and their augmentation in training.

use super::{Graph, Op, Shape, Tensor};
use crate::loader::{Column, Span};
use crate::random::Random;

/// The column's values over the span, or with `flags` 1 for each. Either is 0 where the value is missing, and for the
/// rows more than `ages[origin]` before the origin. Those belong to another series or to none, and are never read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct History {
    pub(crate) column: Column,
    /// Whole numbers, never missing.
    pub(crate) ages: Column,
    pub(crate) span: Span,
    pub(crate) flags: bool,
    /// Only for values, and only in training.
    pub(crate) augmentation: Option<Augmentation>,
}

/// Frequency masking and mixing, from Chen et al., "FrAug: Frequency Domain Augmentation for Time Series
/// Forecasting" (2023).
///
/// It changes the `n` rows that the window has. They and the last `n` of a partner's window are each standardised by
/// the mean and the deviation of their own observed values. What is missing or constant becomes 0, and zeros follow up
/// to the next power of two, `N`. Each frequency from 1 to `N / 2` then meets its [`Fate`], and 0 is kept. The result
/// gets the window's mean and deviation back, and what was missing stays so.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Augmentation {
    /// The share of windows that it changes.
    pub(crate) share: f64,
    pub(crate) mask: f64,
    pub(crate) mix: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Kept,
    Masked,
    /// It takes the partner's amplitude and phase.
    Mixed,
}

impl Augmentation {
    /// The longest span that it takes.
    pub(crate) const MAX_LEN: usize = 4096;

    /// If the window is changed: its partner's origin, one of the first `origins` rows of the frame, and the fate of
    /// each frequency from 1 up. As in dropout, all follows from the step's noise and the window's origin.
    pub(crate) fn draw(self, noise: u64, origin: u32, origins: usize) -> Option<(u32, impl Iterator<Item = Fate>)> {
        let mut random = Random::new(!noise, origin.into());
        let (is_changed, partner) = (random.uniform() < self.share, random.below(origins) as u32);
        let fates = std::iter::repeat_with(move || match random.uniform() {
            draw if draw < self.mix => Fate::Mixed,
            draw if draw < self.mix + (1.0 - self.mix) * self.mask => Fate::Masked,
            _ => Fate::Kept,
        });
        is_changed.then_some((partner, fates))
    }
}

impl Graph {
    pub(crate) fn history(&mut self, op: History) -> Tensor {
        assert!(op.span.back <= op.span.len, "history: the span reaches the origin");
        let fits = !op.flags && op.span.len <= Augmentation::MAX_LEN;
        assert!(op.augmentation.is_none() || fits, "history: {op:?} cannot be augmented");
        self.push(Op::History(op), &[], Shape::batch(op.span.len))
    }
}
