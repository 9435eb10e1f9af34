//! Ops on the distributions that a model forecasts.
//!
//! A window's distributions are one row: the first argument of each, then the second of each, and so
//! on. With them goes the window's scale, and their values are in the unit that it was measured in.

use super::{Graph, Op, Shape, Tensor};
use crate::loader::Column;

/// Below, `a`, `b` and `c` are the arguments, and `soft(x)` is `ln(1 + exp(x)) + FLOOR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Distribution {
    /// `location + spread × (a + soft(b) × z)`, where `z` is standard normal.
    Normal,
    /// The same, where `z` is Student's t with `2 + soft(c)` degrees of freedom.
    StudentT,
    /// Counts with the mean `r × odds` and the variance `r × odds × (1 + odds)`, where `r` is `soft(a)`
    /// and the odds are `exp(b) × spread`. The location is not used.
    NegativeBinomial,
}

impl Distribution {
    pub(crate) const FLOOR: f32 = 1e-6;

    pub(crate) fn arguments(self) -> usize {
        if self == Self::StudentT { 3 } else { 2 }
    }
}

/// The mean of `−weight × ln(density of the target)` over the batch. The inputs are the
/// distributions, the targets, the weights and the scale. Only the first gets a gradient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Likelihood(pub(crate) Distribution);

/// The least value at which each distribution has reached the probability `level`. It has no gradient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Quantile {
    pub(crate) distribution: Distribution,
    pub(crate) level: f64,
}

/// A random value from each distribution. It follows from `seed`, the window's value of `keys` at
/// its origin, and the column. Under a symmetric distribution, each odd column mirrors the noise of
/// the one before it, which steadies the median. It has no gradient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Draw {
    pub(crate) distribution: Distribution,
    pub(crate) seed: u64,
    pub(crate) keys: Column,
}

impl Graph {
    pub(crate) fn likelihood(
        &mut self,
        distribution: Distribution,
        [arguments, scale]: [Tensor; 2],
        target: Tensor,
        weight: Tensor,
    ) -> Tensor {
        let shape = self.values_of(distribution, arguments, scale);
        assert!(self.shape(target) == shape && self.shape(weight) == shape, "likelihood: a target for each");
        self.push(Op::Likelihood(Likelihood(distribution)), &[arguments, target, weight, scale], Shape::fixed(1, 1))
    }

    pub(crate) fn quantile(&mut self, op: Quantile, [arguments, scale]: [Tensor; 2]) -> Tensor {
        self.push(Op::Quantile(op), &[arguments, scale], self.values_of(op.distribution, arguments, scale))
    }

    pub(crate) fn draw(&mut self, op: Draw, [arguments, scale]: [Tensor; 2]) -> Tensor {
        self.push(Op::Draw(op), &[arguments, scale], self.values_of(op.distribution, arguments, scale))
    }

    /// Of each row's values in rising order, those at the places `ranks`, which come from
    /// [`Self::indices`]. It has no gradient.
    pub(crate) fn ranks(&mut self, samples: Tensor, ranks: Tensor) -> Tensor {
        self.push(Op::Ranks, &[samples, ranks], Shape { cols: self.shape(ranks).cols, ..self.shape(samples) })
    }

    fn values_of(&self, distribution: Distribution, arguments: Tensor, scale: Tensor) -> Shape {
        self.check_scale(arguments, scale);
        let cols = self.shape(arguments).cols;
        assert!(cols.is_multiple_of(distribution.arguments()), "{distribution:?}: {cols} arguments");
        Shape::batch(cols / distribution.arguments())
    }
}
