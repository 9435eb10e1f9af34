//! The layers that treat each row on its own.

use super::{CODES, Case, LEVELS, Parts, VALUES};
use crate::graph::{Activation, Gate, Read, Tensor};

/// A width that kernels have a copy of their own for.
const USUAL: usize = 16;

impl Parts {
    fn activation(&mut self, activation: Activation) -> Tensor {
        let input = self.input(2, self.span.len);
        self.graph.activation(activation, input)
    }

    fn gate(&mut self, gate: Gate, cols: usize) -> Tensor {
        let input = self.input(2, 2 * cols);
        self.graph.gate(gate, input)
    }

    fn norm(&mut self, centred: bool, cols: usize) -> Tensor {
        let (input, gains) = (self.input(3, cols), self.matrix(1, cols));
        let biases = centred.then(|| self.matrix(1, cols));
        self.graph.norm(input, gains, biases)
    }

    fn weigh(&mut self, cols: usize) -> Tensor {
        let (input, shares) = (self.input(3, cols), self.input(3, 5));
        self.graph.weigh(input, shares, 3)
    }

    fn pool(&mut self, size: usize) -> Tensor {
        let input = self.input(2, self.span.len);
        self.graph.pool(input, size)
    }

    fn embedding(&mut self, cols: usize) -> Tensor {
        let table = self.matrix(LEVELS + 1, cols);
        self.graph.embedding(CODES, self.span, table, 0.0)
    }
}

pub(super) const CASES: &[Case] = &[
    ("narrow embedding", |parts| parts.embedding(3)),
    ("embedding", |parts| parts.embedding(9)),
    ("elu", |parts| parts.activation(Activation::Elu)),
    ("sigmoid", |parts| parts.activation(Activation::Sigmoid)),
    ("sigmoid gate", |parts| parts.gate(Gate::Sigmoid, parts.span.len)),
    ("sigmoid gate of the usual width", |parts| parts.gate(Gate::Sigmoid, USUAL)),
    ("silu gate", |parts| parts.gate(Gate::Silu, parts.span.len)),
    ("layer norm", |parts| parts.norm(true, parts.span.len + 2)),
    ("layer norm of the usual width", |parts| parts.norm(true, USUAL)),
    ("rms norm", |parts| parts.norm(false, parts.span.len + 1)),
    ("norm of values that are not trained", |parts| {
        let (values, gains) = (parts.data(VALUES, Read::Value, 5), parts.matrix(1, 5));
        parts.graph.norm(values, gains, None)
    }),
    ("softmax", |parts| {
        let input = parts.input(3, parts.span.len + 1);
        parts.graph.softmax(input)
    }),
    ("weigh", |parts| parts.weigh(parts.span.len)),
    ("weigh at the usual width", |parts| parts.weigh(USUAL)),
    ("pool of pairs", |parts| parts.pool(2)),
    ("pool", |parts| parts.pool(5)),
];
