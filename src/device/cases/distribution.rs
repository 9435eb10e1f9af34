//! The ops on distributions.

use super::{CODES, Case, Parts, VALUES, WEIGHTS};
use crate::config::WindowScaling;
use crate::graph::Distribution::{self, NegativeBinomial, Normal, StudentT};
use crate::graph::{Quantile, Read, Tensor};

impl Parts {
    fn distributions(&mut self, distribution: Distribution, count: usize) -> [Tensor; 2] {
        [self.input(1, distribution.arguments() * count), self.scale(WindowScaling::Standard, CODES)]
    }

    fn likelihood(&mut self, distribution: Distribution) -> Tensor {
        let (len, targets) = (self.span.len, if distribution == NegativeBinomial { CODES } else { VALUES });
        let distributions = self.distributions(distribution, len);
        let [target, weight] = [targets, WEIGHTS].map(|column| self.data(column, Read::Value, len));
        self.graph.likelihood(distribution, distributions, target, weight)
    }

    fn quantiles(&mut self, distribution: Distribution) -> Tensor {
        let distributions = self.distributions(distribution, 3);
        let quantiles =
            [0.02, 0.5, 0.9].map(|level| self.graph.quantile(Quantile { distribution, level }, distributions));
        self.graph.concat(&quantiles)
    }
}

pub(super) const LOSSES: &[Case] = &[
    ("normal likelihood", |parts| parts.likelihood(Normal)),
    ("t likelihood", |parts| parts.likelihood(StudentT)),
    ("negative binomial likelihood", |parts| parts.likelihood(NegativeBinomial)),
];

pub(super) const FORWARD: &[Case] = &[
    ("normal quantiles", |parts| parts.quantiles(Normal)),
    ("t quantiles", |parts| parts.quantiles(StudentT)),
    ("negative binomial quantiles", |parts| parts.quantiles(NegativeBinomial)),
    ("ranks", |parts| {
        let (len, samples) = (parts.span.len, parts.input(3, parts.span.len));
        let ranks = parts.graph.indices([len - 1, 0, len / 2, len / 10, len * 2 / 3]);
        parts.graph.ranks(samples, ranks)
    }),
];
