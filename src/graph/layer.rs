//! The layers of deep models that treat each row on its own.

use super::{Graph, Op, Shape, Tensor};
use crate::loader::{Column, Span};

/// Row `1 + code` of the table for each row of the span, and row 0 where the code is missing. In
/// training, a window's codes are all missing with the probability of `unknown`, which trains row 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Embedding {
    pub(crate) codes: Column,
    pub(crate) span: Span,
    pub(crate) unknown: Dropout,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Activation {
    /// `x` above 0, and `exp(x) − 1` below.
    Elu,
    Sigmoid,
}

/// Joins the left half `a` of each row and its right half `b`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gate {
    /// `a × sigmoid(b)`.
    Sigmoid,
    /// `a × sigmoid(a) × b`.
    Silu,
}

/// In training, each value becomes 0 with the probability `rate`, and the rest grow to keep the
/// mean. Which ones follows from the step's noise, the salt, the window's origin and the value's
/// place in the window. So it depends on no state, and not on how a batch is divided.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Dropout {
    pub(crate) rate: f32,
    pub(crate) salt: u32,
}

/// Divides each row by `√(mean square + EPSILON)`, and multiplies it by a row of gains. If
/// `centred`, the row's mean is first taken off, and a row of biases is added last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Norm {
    pub(crate) centred: bool,
}

impl Norm {
    pub(crate) const EPSILON: f32 = 1e-5;
}

/// Each row of the first input, times column `col` of that row of the second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Weigh {
    pub(crate) col: usize,
}

/// The largest of each `size` columns, and last of those left over. The first of equals gets the gradient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pool {
    pub(crate) size: usize,
}

impl Graph {
    /// Embeddings of one column are unknown together.
    pub(crate) fn embedding(&mut self, codes: Column, span: Span, table: Tensor, unknown_rate: f32) -> Tensor {
        let unknown = Dropout { rate: unknown_rate, salt: !(codes.0 as u32) };
        let shape = Shape::steps(span.len, self.shape(table).cols);
        self.push(Op::Embedding(Embedding { codes, span, unknown }), &[table], shape)
    }

    pub(crate) fn activation(&mut self, activation: Activation, input: Tensor) -> Tensor {
        self.push_alike(Op::Activation(activation), &[input])
    }

    pub(crate) fn gate(&mut self, gate: Gate, input: Tensor) -> Tensor {
        let shape = self.shape(input);
        assert!(shape.cols.is_multiple_of(2), "gate: two halves");
        self.push(Op::Gate(gate), &[input], Shape { cols: shape.cols / 2, ..shape })
    }

    pub(crate) fn dropout(&mut self, input: Tensor, rate: f32) -> Tensor {
        if rate == 0.0 {
            return input;
        }
        self.push_alike(Op::Dropout(Dropout { rate, salt: self.nodes.len() as u32 }), &[input])
    }

    /// With biases it is a layer norm, and without them an RMS norm.
    pub(crate) fn norm(&mut self, input: Tensor, gains: Tensor, biases: Option<Tensor>) -> Tensor {
        let (inputs, row) = ([&[input, gains], biases.as_slice()].concat(), Shape::fixed(1, self.shape(input).cols));
        assert!(inputs[1..].iter().all(|&weights| self.shape(weights) == row), "norm: a row of weights");
        self.push_alike(Op::Norm(Norm { centred: biases.is_some() }), &inputs)
    }

    pub(crate) fn softmax(&mut self, input: Tensor) -> Tensor {
        self.push_alike(Op::Softmax, &[input])
    }

    pub(crate) fn weigh(&mut self, input: Tensor, shares: Tensor, col: usize) -> Tensor {
        let shape = self.shape(shares);
        assert!(shape.rows == self.shape(input).rows && col < shape.cols, "weigh: a share for each row");
        self.push_alike(Op::Weigh(Weigh { col }), &[input, shares])
    }

    pub(crate) fn pool(&mut self, input: Tensor, size: usize) -> Tensor {
        let shape = self.shape(input);
        if size == 1 {
            return input;
        }
        self.push(Op::Pool(Pool { size }), &[input], Shape { cols: shape.cols.div_ceil(size), ..shape })
    }
}
