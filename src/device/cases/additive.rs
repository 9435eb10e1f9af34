//! The ops of additive models. Each case also runs with weights of each window's own.

use super::{CODES, Case, LEVELS, Parts, ROWS, TABLES, TIME, UNEVEN_TIME, VALUES, WEIGHTS};
use crate::graph::{Read, Tensor};
use crate::loader::{Column, EventsId, TableId};

const SEGMENTS: usize = 20;

impl Parts {
    fn weights(&mut self, cols: usize) -> Tensor {
        let shared = self.matrix(1, cols);
        if !self.local {
            return shared;
        }
        let table = self.matrix(LEVELS, cols);
        self.graph.embed(CODES, table, shared)
    }

    fn trend(&mut self) -> Tensor {
        let lines = self.weights(2 * SEGMENTS);
        self.trend_of(lines, TIME, Some(1.0 / ROWS as f32))
    }

    fn trend_of(&mut self, lines: Tensor, time: Column, pace: Option<f32>) -> Tensor {
        let knots = self.graph.constant((1..SEGMENTS).map(|knot| (knot as f32 / SEGMENTS as f32).powi(2)).collect(), 1);
        self.graph.trend(time, pace, self.span, lines, knots)
    }

    fn basis(&mut self, table: usize) -> Tensor {
        let weights = self.weights(TABLES[table].1);
        self.graph.basis(TableId(table), self.span, weights)
    }

    /// A layer of `width` between two that keep the span's length.
    fn layers(&mut self, width: usize) -> Tensor {
        let (input, len) = (self.trend(), self.span.len);
        let (first, bias, second) = (self.matrix(len, width), self.matrix(1, width), self.matrix(width, len));
        let hidden = self.graph.relu_layer(input, first, bias);
        self.graph.linear(hidden, second)
    }
}

pub(super) const CASES: &[Case] = &[
    ("trend", Parts::trend),
    ("trend on uneven steps", |parts| {
        let lines = parts.weights(2 * SEGMENTS);
        parts.trend_of(lines, UNEVEN_TIME, None)
    }),
    ("events", |parts| {
        let effects = parts.weights(LEVELS);
        parts.graph.events(EventsId(0), parts.span, effects)
    }),
    ("multiply", |parts| {
        let (left, right) = (parts.trend(), parts.basis(0));
        let product = parts.graph.multiply(left, right, -0.7);
        parts.graph.sum(&[left, product])
    }),
    ("concat of weights", |parts| {
        let weights = [2, 13, 4].map(|cols| parts.weights(cols));
        let weights = parts.graph.concat(&weights);
        parts.graph.basis(TableId(1), parts.span, weights)
    }),
    ("a layer on each step", |parts| {
        let inputs = [parts.trend(), parts.basis(0), parts.basis(2)].map(|input| parts.graph.reshape(input, 1));
        let (input, weights) = (parts.graph.concat(&inputs), parts.matrix(3, 1));
        let output = parts.graph.linear(input, weights);
        parts.graph.reshape(output, parts.span.len)
    }),
    ("basis, short table by entry", |parts| parts.basis(0)),
    ("basis, wide table by entry", |parts| parts.basis(1)),
    ("basis, short table by feature", |parts| parts.basis(2)),
    ("basis, long table by feature", |parts| parts.basis(3)),
    ("covariate", |parts| {
        let weight = parts.weights(1);
        parts.graph.covariate(VALUES, parts.span, weight)
    }),
    ("lookup", |parts| {
        let effects = parts.weights(LEVELS);
        parts.graph.lookup(CODES, parts.span, effects)
    }),
    ("embed", |parts| {
        let (table, shared) = (parts.matrix(LEVELS, parts.span.len), parts.matrix(1, parts.span.len));
        parts.graph.embed(CODES, table, shared)
    }),
    ("gather", |parts| {
        let reads = [(VALUES, Read::Value), (CODES, Read::Indicator(0.0))];
        let terms = reads.map(|(column, read)| parts.graph.gather(column, parts.span, read));
        let (input, weights) = (parts.graph.sum(&terms), parts.matrix(parts.span.len, parts.span.len));
        parts.graph.linear(input, weights)
    }),
    ("residual", |parts| {
        let baseline = parts.trend();
        parts.graph.residual(VALUES, parts.span, baseline)
    }),
    ("residual of a complete column", |parts| {
        let baseline = parts.trend();
        parts.graph.residual(WEIGHTS, parts.span, baseline)
    }),
    ("residual of a value that is needed again", |parts| {
        let baseline = parts.trend();
        let residual = parts.graph.residual(VALUES, parts.span, baseline);
        parts.graph.sum(&[residual, baseline, baseline])
    }),
    ("constant matrix", |parts| {
        let constant = parts.graph.constant((0..3 * 2 * SEGMENTS).map(|at| (at as f32).sin()).collect(), 3);
        let weights = parts.weights(3);
        let lines = parts.graph.linear(weights, constant);
        parts.trend_of(lines, TIME, Some(1.0 / ROWS as f32))
    }),
    ("narrow layers", |parts| parts.layers(3)),
    ("wide layers", |parts| parts.layers(61)),
    ("detach", |parts| {
        let (first, second) = (parts.trend(), parts.basis(0));
        let detached = parts.graph.detach(first);
        parts.graph.sum(&[first, second, detached])
    }),
];
