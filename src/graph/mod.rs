//! The graph engine. A model builds a [`Graph`] of coarse ops. Lowering turns it, with its
//! gradients, into a [`Program`]: a list of kernels over flat buffers, which any device can run.

mod arena;
mod arrange;
mod distribution;
#[cfg(test)]
pub(crate) mod exact;
mod gradient;
mod history;
mod kernel;
mod layer;
mod lower;
mod op;
mod pace;
mod parameter;
mod penalty;
mod program;
mod sequence;
mod terms;
mod trained;
mod window;

pub(crate) use arena::Reuse;
pub(crate) use arrange::{Pick, Repeat};
pub(crate) use distribution::{Distribution, Draw, Likelihood, Quantile};
pub(crate) use history::{Augmentation, Fate, History};
pub(crate) use kernel::{Kernel, Product};
pub(crate) use layer::{Activation, Dropout, Embedding, Gate, Norm, Pool, Weigh};
pub(crate) use op::{Basis, Covariate, Embed, Events, Gather, Lookup, Loss, Multiply, Op, Read, Residual, Trend};
pub(crate) use parameter::{Initial, Parameter};
pub(crate) use penalty::{Penalty, Shrinkage};
pub(crate) use program::{Instruction, MAX_INPUTS, MAX_SIDES, Operand, Place, Program, Section, Stage};
pub(crate) use sequence::{Attention, Lstm, Recall, Rotate};
pub(crate) use trained::Trained;
pub(crate) use window::{MovingAverage, Standardise, WindowScale};

use crate::loader::{Column, Span};

/// Buffers start at multiples of this many floats: a cache line, and the widest vector.
pub(crate) const ALIGNMENT: usize = 16;

/// A value in a graph: a matrix of f32, row after row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tensor(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rows {
    /// So many for each window of the batch.
    Batch(usize),
    Fixed(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) rows: Rows,
    pub(crate) cols: usize,
}

impl Shape {
    pub(crate) fn batch(cols: usize) -> Self {
        Self { rows: Rows::Batch(1), cols }
    }

    /// `each` rows for every window.
    pub(crate) fn steps(each: usize, cols: usize) -> Self {
        Self { rows: Rows::Batch(each), cols }
    }

    pub(crate) fn fixed(rows: usize, cols: usize) -> Self {
        Self { rows: Rows::Fixed(rows), cols }
    }

    #[inline(always)]
    pub(crate) fn rows(self, windows: usize) -> usize {
        match self.rows {
            Rows::Batch(each) => windows * each,
            Rows::Fixed(rows) => rows,
        }
    }

    #[inline(always)]
    pub(crate) fn len(self, windows: usize) -> usize {
        self.rows(windows) * self.cols
    }
}

#[derive(Debug)]
struct Node {
    op: Op,
    inputs: Vec<Tensor>,
    shape: Shape,
}

/// A static computation on a batch of windows. Shapes that do not fit are bugs in a model, and
/// panic while the graph is built.
#[derive(Debug, Default)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
    parameters: Vec<Parameter>,
    penalties: Vec<Penalty>,
    /// Columns of parameters, and their paces.
    paces: Vec<(Tensor, usize, f32)>,
}

impl Graph {
    fn push(&mut self, op: Op, inputs: &[Tensor], shape: Shape) -> Tensor {
        self.nodes.push(Node { op, inputs: inputs.to_vec(), shape });
        Tensor(self.nodes.len() - 1)
    }

    /// An op whose value has the shape of its first input.
    fn push_alike(&mut self, op: Op, inputs: &[Tensor]) -> Tensor {
        self.push(op, inputs, self.shape(inputs[0]))
    }

    pub(crate) fn shape(&self, tensor: Tensor) -> Shape {
        self.nodes[tensor.0].shape
    }

    /// Whether `output` is affine in the parameters. What is detached counts as a constant.
    pub(crate) fn is_linear(&self, output: Tensor) -> bool {
        const CURVED: u8 = 2;
        let mut degrees: Vec<u8> = Vec::with_capacity(output.0 + 1);
        for node in &self.nodes[..=output.0] {
            let degree = |input: usize| degrees[node.inputs[input].0];
            let highest = (0..node.inputs.len()).map(degree).max().unwrap_or(0);
            degrees.push(match node.op {
                Op::Parameter { .. } => 1,
                Op::Constant(_) | Op::Gather(_) | Op::Detach => 0,
                Op::Embed(_) | Op::Trend(_) | Op::Basis(_) | Op::Events(_) | Op::Covariate(_) | Op::Lookup(_) => {
                    highest
                }
                Op::Residual(_) | Op::Sum | Op::Concat | Op::Reshape => highest,
                Op::Linear { relu: false } | Op::Multiply(_) => highest.max(degree(0) + degree(1)).min(CURVED),
                _ => CURVED * highest.min(1),
            });
        }
        degrees[output.0] < CURVED
    }

    pub(crate) fn constant(&mut self, values: Vec<f32>, rows: usize) -> Tensor {
        let shape = Shape::fixed(rows, values.len() / rows);
        self.push(Op::Constant(values), &[], shape)
    }

    pub(crate) fn gather(&mut self, column: Column, span: Span, read: Read) -> Tensor {
        self.push(Op::Gather(Gather { column, span, read }), &[], Shape::batch(span.len))
    }

    /// `input · weights`.
    pub(crate) fn linear(&mut self, input: Tensor, weights: Tensor) -> Tensor {
        let shape = self.product_shape(input, weights);
        self.push(Op::Linear { relu: false }, &[input, weights], shape)
    }

    /// `input · weights + bias`.
    pub(crate) fn affine(&mut self, input: Tensor, weights: Tensor, bias: Tensor) -> Tensor {
        self.layer(input, weights, bias, false)
    }

    /// `max(0, input · weights + bias)`.
    pub(crate) fn relu_layer(&mut self, input: Tensor, weights: Tensor, bias: Tensor) -> Tensor {
        self.layer(input, weights, bias, true)
    }

    fn layer(&mut self, input: Tensor, weights: Tensor, bias: Tensor, relu: bool) -> Tensor {
        let shape = self.product_shape(input, weights);
        assert_eq!(self.shape(bias), Shape::fixed(1, shape.cols), "linear: the bias");
        self.push(Op::Linear { relu }, &[input, weights, bias], shape)
    }

    fn product_shape(&self, input: Tensor, weights: Tensor) -> Shape {
        let (input, weights) = (self.shape(input), self.shape(weights));
        assert_eq!(weights.rows, Rows::Fixed(input.cols), "linear: {input:?} times {weights:?}");
        Shape { rows: input.rows, cols: weights.cols }
    }

    pub(crate) fn sum(&mut self, terms: &[Tensor]) -> Tensor {
        let shape = self.shape(terms[0]);
        assert!(terms.iter().all(|&term| self.shape(term) == shape), "sum: terms of one shape");
        self.push(Op::Sum, terms, shape)
    }

    /// `factor × left × right`, element by element.
    pub(crate) fn multiply(&mut self, left: Tensor, right: Tensor, factor: f32) -> Tensor {
        assert_eq!(self.shape(left), self.shape(right), "multiply: operands of one shape");
        self.push(Op::Multiply(Multiply { factor }), &[left, right], self.shape(left))
    }

    /// The same value, through which no gradient flows.
    pub(crate) fn detach(&mut self, input: Tensor) -> Tensor {
        self.push(Op::Detach, &[input], self.shape(input))
    }

    /// The mean of `weight × loss(prediction − target)` over the batch. Only `prediction` gets a
    /// gradient.
    pub(crate) fn loss(&mut self, loss: Loss, prediction: Tensor, target: Tensor, weight: Tensor) -> Tensor {
        let shape = self.shape(prediction);
        assert!(self.shape(target) == shape && self.shape(weight) == shape, "loss: operands of one shape");
        self.push(Op::Loss(loss), &[prediction, target, weight], Shape::fixed(1, 1))
    }
}
