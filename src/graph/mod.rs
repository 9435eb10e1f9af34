//! The graph engine. A model builds a [`Graph`] of coarse ops. Lowering turns it, with its
//! gradients, into a [`Program`]: a list of kernels over flat buffers, which any device can run.

mod arena;
#[cfg(test)]
pub(crate) mod exact;
mod kernel;
mod lower;
mod op;
mod pace;
mod penalty;
mod program;
mod trained;

pub(crate) use arena::Reuse;
pub(crate) use kernel::{Kernel, Product};
pub(crate) use op::{Basis, Covariate, Embed, Events, Gather, Lookup, Loss, Multiply, Op, Read, Residual, Trend};
pub(crate) use penalty::{Penalty, Shrinkage};
pub(crate) use program::{Instruction, Operand, Place, Program, Stage};
pub(crate) use trained::Trained;

use crate::error::{Error, Result};
use crate::loader::{Column, EventsId, Span, TableId};
use crate::memory;
use crate::random::Random;

/// The most parameters that a model may have.
const MAX_PARAMETERS: usize = 1_000_000_000;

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

/// A trained matrix, and its place in the flat buffer of all of them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    pub(crate) offset: usize,
    /// The standard deviation of its initial values.
    spread: f64,
}

impl Parameter {
    pub(crate) fn range(&self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.rows * self.cols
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

    pub(crate) fn shape(&self, tensor: Tensor) -> Shape {
        self.nodes[tensor.0].shape
    }

    pub(crate) fn parameters(&self) -> &[Parameter] {
        &self.parameters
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
                Op::Linear { relu: true } | Op::Loss(_) => CURVED * highest.min(1),
            });
        }
        degrees[output.0] < CURVED
    }

    pub(crate) fn parameter_count(&self) -> usize {
        self.parameters.iter().map(|parameter| parameter.rows * parameter.cols).sum()
    }

    /// The length of the flat buffer of parameters, padding included.
    pub(crate) fn weights_len(&self) -> usize {
        self.parameters.last().map_or(0, |last| last.range().end.next_multiple_of(ALIGNMENT))
    }

    /// The flat buffer of parameters, all zero.
    pub(crate) fn zero_weights(&self) -> Result<Vec<f32>> {
        if self.parameter_count() > MAX_PARAMETERS {
            return Err(Error::limit(format!(
                "the model would have {} parameters; the limit is {MAX_PARAMETERS}. Lower model.lags, model.horizon or the layers' widths",
                self.parameter_count()
            )));
        }
        memory::filled(self.weights_len(), 0.0, "the parameters")
    }

    pub(crate) fn initial_weights(&self, seed: u64) -> Result<Vec<f32>> {
        let mut weights = self.zero_weights()?;
        // The sampler takes the streams from zero up.
        let mut random = Random::new(seed, u64::MAX);
        for parameter in self.parameters.iter().filter(|parameter| parameter.spread > 0.0) {
            weights[parameter.range()].fill_with(|| (parameter.spread * random.normal()) as f32);
        }
        Ok(weights)
    }

    /// Moves the mean of each embedding table into its shared row. No known code's value changes,
    /// and an unknown code then gets the average of them all.
    pub(crate) fn centre_embeddings(&self, weights: &mut [f32]) {
        for node in self.nodes.iter().filter(|node| matches!(node.op, Op::Embed(_))) {
            let [table, shared] = [0, 1].map(|input| &self.nodes[node.inputs[input].0]);
            let (&Op::Parameter { offset: first }, &Op::Parameter { offset: shared }) = (&table.op, &shared.op) else {
                continue;
            };
            let (rows, cols) = (table.shape.rows(0), table.shape.cols);
            for col in 0..cols {
                let cells = (0..rows).map(|row| first + row * cols + col);
                let mean = (cells.clone().map(|cell| f64::from(weights[cell])).sum::<f64>() / rows as f64) as f32;
                cells.for_each(|cell| weights[cell] -= mean);
                weights[shared + col] += mean;
            }
        }
    }

    /// A parameter that starts at zero.
    pub(crate) fn parameter(&mut self, name: String, rows: usize, cols: usize) -> Tensor {
        self.random_parameter(name, rows, cols, 0.0)
    }

    /// A parameter that starts as normal noise with the standard deviation `spread`.
    pub(crate) fn random_parameter(&mut self, name: String, rows: usize, cols: usize, spread: f64) -> Tensor {
        let offset = self.weights_len();
        self.parameters.push(Parameter { name, rows, cols, offset, spread });
        self.push(Op::Parameter { offset }, &[], Shape::fixed(rows, cols))
    }

    pub(crate) fn constant(&mut self, values: Vec<f32>, rows: usize) -> Tensor {
        let shape = Shape::fixed(rows, values.len() / rows);
        self.push(Op::Constant(values), &[], shape)
    }

    pub(crate) fn gather(&mut self, column: Column, span: Span, read: Read) -> Tensor {
        self.push(Op::Gather(Gather { column, span, read }), &[], Shape::batch(span.len))
    }

    /// `shared` plus each window's own row of `table`.
    pub(crate) fn embed(&mut self, codes: Column, table: Tensor, shared: Tensor) -> Tensor {
        let cols = self.shape(table).cols;
        assert_eq!(self.shape(shared), Shape::fixed(1, cols), "embed: the shared row");
        self.push(Op::Embed(Embed { codes }), &[table, shared], Shape::batch(cols))
    }

    pub(crate) fn trend(
        &mut self,
        time: Column,
        pace: Option<f32>,
        span: Span,
        lines: Tensor,
        knots: Tensor,
    ) -> Tensor {
        assert_eq!(self.shape(lines).cols, 2 * (self.shape(knots).cols + 1), "trend: a line for each segment");
        self.curve(Op::Trend(Trend { time, pace, span }), span, &[lines, knots])
    }

    pub(crate) fn basis(&mut self, table: TableId, span: Span, weights: Tensor) -> Tensor {
        self.curve(Op::Basis(Basis { table, span }), span, &[weights])
    }

    pub(crate) fn events(&mut self, table: EventsId, span: Span, effects: Tensor) -> Tensor {
        self.curve(Op::Events(Events { table, span }), span, &[effects])
    }

    pub(crate) fn covariate(&mut self, column: Column, span: Span, weight: Tensor) -> Tensor {
        assert_eq!(self.shape(weight).cols, 1, "covariate: one weight");
        self.curve(Op::Covariate(Covariate { column, span }), span, &[weight])
    }

    pub(crate) fn lookup(&mut self, codes: Column, span: Span, effects: Tensor) -> Tensor {
        self.curve(Op::Lookup(Lookup { codes, span }), span, &[effects])
    }

    /// An op that is linear in one row of weights, which is shared or each window's own.
    fn curve(&mut self, op: Op, span: Span, inputs: &[Tensor]) -> Tensor {
        assert!(matches!(self.shape(inputs[0]).rows, Rows::Batch(1) | Rows::Fixed(1)), "{op:?}: one row of weights");
        self.push(op, inputs, Shape::batch(span.len))
    }

    pub(crate) fn residual(&mut self, column: Column, span: Span, baseline: Tensor) -> Tensor {
        assert_eq!(self.shape(baseline), Shape::batch(span.len), "residual: the baseline");
        self.push(Op::Residual(Residual { column, span }), &[baseline], Shape::batch(span.len))
    }

    /// `input · weights`.
    pub(crate) fn linear(&mut self, input: Tensor, weights: Tensor) -> Tensor {
        let shape = self.product_shape(input, weights);
        self.push(Op::Linear { relu: false }, &[input, weights], shape)
    }

    /// `max(0, input · weights + bias)`.
    pub(crate) fn relu_layer(&mut self, input: Tensor, weights: Tensor, bias: Tensor) -> Tensor {
        let shape = self.product_shape(input, weights);
        assert_eq!(self.shape(bias), Shape::fixed(1, shape.cols), "linear: the bias");
        self.push(Op::Linear { relu: true }, &[input, weights, bias], shape)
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

    /// The parts' columns side by side.
    pub(crate) fn concat(&mut self, parts: &[Tensor]) -> Tensor {
        if let [only] = parts {
            return *only;
        }
        let (left, right) = parts.split_at(parts.len() / 2);
        let halves = [self.concat(left), self.concat(right)];
        let [left, right] = halves.map(|half| self.shape(half));
        assert_eq!(left.rows, right.rows, "concat: parts of one height");
        self.push(Op::Concat, &halves, Shape { rows: left.rows, cols: left.cols + right.cols })
    }

    /// Each window's values in the same order, in rows of `cols`. It costs nothing.
    pub(crate) fn reshape(&mut self, input: Tensor, cols: usize) -> Tensor {
        let shape = self.shape(input);
        assert!(
            matches!(shape.rows, Rows::Batch(_)) && shape.len(1).is_multiple_of(cols),
            "reshape: {shape:?} by {cols}"
        );
        self.push(Op::Reshape, &[input], Shape { rows: Rows::Batch(shape.len(1) / cols), cols })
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
