//! Costs of the parameters themselves, which a fit minimises together with the loss.

use std::ops::{Range, RangeBounds};

use super::{Graph, Op, Tensor};

/// The cost of one weight `w`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shrinkage {
    /// `max(0, |w| − free)`.
    Absolute { free: f32 },
    /// `ln(1 + |w| / knee)`, which clears small weights and hardly touches large ones.
    Logarithmic { knee: f32 },
    /// `w²`.
    Squared,
}

impl Shrinkage {
    pub(crate) const LASSO: Self = Self::Absolute { free: 0.0 };
}

/// `strength` times the summed cost of a block of one parameter.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Penalty {
    pub(crate) kind: Shrinkage,
    pub(crate) strength: f64,
    /// The block's first row in the flat buffer. The others follow it, `stride` apart.
    first: Range<usize>,
    rows: usize,
    stride: usize,
}

impl Penalty {
    /// The stretches of the flat buffer that it covers.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let Self { first: Range { start, end }, rows, stride, .. } = *self;
        let (count, len) = if end - start == stride { (1, rows * stride) } else { (rows, end - start) };
        (0..count).map(move |row| start + row * stride..start + row * stride + len)
    }

    pub(crate) fn cost(&self, weight: f64) -> f64 {
        self.strength
            * match self.kind {
                Shrinkage::Absolute { free } => (weight.abs() - f64::from(free)).max(0.0),
                Shrinkage::Logarithmic { knee } => (weight.abs() / f64::from(knee)).ln_1p(),
                Shrinkage::Squared => weight * weight,
            }
    }
}

fn indices(bounds: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    use std::ops::Bound::{Excluded, Included, Unbounded};
    let start = if let Included(&start) = bounds.start_bound() { start } else { 0 };
    match bounds.end_bound() {
        Included(&last) => start..last + 1,
        Excluded(&end) => start..end,
        Unbounded => start..len,
    }
}

impl Graph {
    /// Adds a penalty on a block of `parameter`, unless it would cost nothing.
    pub(crate) fn penalise(
        &mut self,
        parameter: Tensor,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
        kind: Shrinkage,
        strength: f64,
    ) {
        let node = &self.nodes[parameter.0];
        let Op::Parameter { offset } = node.op else { panic!("penalise: {:?} is no parameter", node.op) };
        let (rows, cols, stride) = (indices(rows, node.shape.rows(0)), indices(cols, node.shape.cols), node.shape.cols);
        if strength > 0.0 && !rows.is_empty() && !cols.is_empty() {
            let start = offset + rows.start * stride;
            let first = start + cols.start..start + cols.end;
            self.penalties.push(Penalty { kind, strength, first, rows: rows.len(), stride });
        }
    }

    pub(crate) fn penalties(&self) -> &[Penalty] {
        &self.penalties
    }

    /// The cost of all penalties at `weights`.
    pub(crate) fn penalty(&self, weights: &[f32]) -> f64 {
        let cost = |penalty: &Penalty| -> f64 {
            penalty.runs().flatten().map(|cell| penalty.cost(weights[cell].into())).sum()
        };
        self.penalties.iter().map(cost).fold(0.0, |sum, cost| sum + cost)
    }
}
