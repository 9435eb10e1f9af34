//! The ops that move values about, and weights that are derived from other weights.

use super::{Case, Parts};
use crate::graph::{Shape, Tensor};

/// One matrix made of three, which lowering computes once for all parts of a batch.
fn derived_weights(parts: &mut Parts, rows: usize) -> Tensor {
    let (left, right, beside) = (parts.matrix(rows, 3), parts.matrix(3, 7), parts.matrix(rows, 4));
    let product = parts.graph.linear(left, right);
    let joined = parts.graph.concat(&[product, beside]);
    parts.graph.columns(joined, 1..10)
}

pub(super) const CASES: &[Case] = &[
    ("columns", |parts| {
        let (len, input) = (parts.span.len, parts.input(3, parts.span.len + 5));
        parts.graph.columns(input, 2..2 + len)
    }),
    ("concat of every narrow width", |parts| {
        let inputs = [1, 2, 3, 4, 5, 6, 7, 8, 16].map(|cols| parts.input(2, cols));
        parts.graph.concat(&inputs)
    }),
    ("rows and stack", |parts| {
        let (input, zeros) = (parts.input(4, parts.span.len), parts.graph.zeros(Shape::batch(parts.span.len)));
        let some = parts.graph.rows(input, 1..3);
        parts.graph.stack(&[some, zeros, input])
    }),
    ("transpose of few rows", |parts| {
        let input = parts.input(3, parts.span.len);
        parts.graph.transpose(input)
    }),
    ("transpose", |parts| {
        let input = parts.input(11, parts.span.len);
        parts.graph.transpose(input)
    }),
    ("repeat", |parts| {
        let input = parts.input(2, parts.span.len);
        parts.graph.repeat(input, 7)
    }),
    ("derived weights", |parts| {
        let (input, weights) = (parts.input(2, parts.span.len), derived_weights(parts, parts.span.len));
        let biases = [parts.matrix(1, 9), parts.matrix(1, 9)];
        let bias = parts.graph.sum(&biases);
        parts.graph.affine(input, weights, bias)
    }),
    ("derived weights that serve twice", |parts| {
        let (input, weights) = (parts.input(1, 9), derived_weights(parts, 9));
        let hidden = parts.graph.linear(input, weights);
        parts.graph.linear(hidden, weights)
    }),
    ("repeated weights", |parts| {
        let (input, weights) = (parts.input(1, 6), parts.matrix(2, parts.span.len));
        let weights = parts.graph.repeat(weights, 3);
        parts.graph.linear(input, weights)
    }),
];

pub(super) const FORWARD: &[Case] = &[
    ("pick", |parts| {
        let (len, input) = (parts.span.len, parts.input(2, parts.span.len + 3));
        let indices = parts.graph.indices((0..11).map(|at| at * at % len));
        parts.graph.pick(input, indices, 3)
    }),
    ("overwrite", |parts| {
        let (len, input) = (parts.span.len, parts.input(2, parts.span.len));
        let store = parts.graph.zeros(Shape::steps(2, 2 * len + 3));
        let store = parts.graph.overwrite(store, 1, input);
        parts.graph.overwrite(store, len + 2, input)
    }),
];
