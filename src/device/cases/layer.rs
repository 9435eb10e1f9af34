//! The layers that treat each row on its own.

use super::given::Given;
use super::{CODES, Case, LEVELS, Parts, Subject, VALUES};
use crate::graph::{Activation, Gate, Graph, Loss, Read, Tensor};

/// The width for which some kernels have a copy of their own.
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

pub(in crate::device) fn the_first_of_equals_gets_the_gradient_of_a_pool<S: Subject>() {
    for (size, subject) in [2, 3].into_iter().flat_map(|size| S::available().map(move |subject| (size, subject))) {
        let mut given = Given::default();
        let input = given.rows(&[1.0; 41], 41);
        let pooled = given.graph.pool(input, size);
        let zeros = given.graph.zeros(given.graph.shape(pooled));
        let loss = given.graph.loss(Loss::Absolute, pooled, zeros, pooled);
        let (_, gradient) = given.finish(loss).gradient(subject, 1, 0, 0);
        assert!(gradient.iter().enumerate().all(|(col, &slope)| (slope > 0.0) == (col % size == 0)));
    }
}

/// Training notices a NaN only if it reaches the loss.
pub(in crate::device) fn a_nan_comes_through_to_its_own_row_alone<S: Subject>() {
    let layers: [fn(&mut Graph, Tensor) -> Tensor; 7] = [
        |graph, input| graph.activation(Activation::Elu, input),
        |graph, input| graph.gate(Gate::Sigmoid, input),
        |graph, input| graph.pool(input, 2),
        |graph, input| graph.pool(input, 3),
        |graph, input| graph.softmax(input),
        |graph, input| {
            let ones = graph.constant(vec![1.0; 6], 1);
            graph.norm(input, ones, Some(ones))
        },
        |graph, input| {
            let ranks = graph.indices([2]);
            graph.ranks(input, ranks)
        },
    ];
    // Every other row has a NaN, each in another column. The rest is large enough to overflow an exponential.
    let values: Vec<f32> = (0..72).map(|at| if at % 13 == 0 { f32::NAN } else { (at % 5 - 2) as f32 * 1e4 }).collect();
    for (number, layer) in layers.iter().enumerate() {
        let mut given = Given::default();
        let input = given.rows(&values, 6);
        let output = layer(&mut given.graph, input);
        let trial = given.finish(output);
        for subject in S::available() {
            let found = trial.values(subject, 12);
            for (row, values) in found.chunks(found.len() / 12).enumerate() {
                assert_eq!(
                    values.iter().all(|value| value.is_finite()),
                    row % 2 == 1,
                    "{number} on {}",
                    subject.name()
                );
            }
        }
    }
}
