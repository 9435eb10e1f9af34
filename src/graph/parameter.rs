//! The trained matrices, which lie in one flat buffer, and their first values.

use std::ops::Range;

use super::{ALIGNMENT, Graph, Op, Shape, Tensor};
use crate::error::{Error, Result};
use crate::memory;
use crate::random::Random;

/// The most parameters that a model may have.
const MAX_PARAMETERS: usize = 1_000_000_000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Initial {
    /// Noise with this standard deviation.
    Normal(f64),
    /// Noise up to this size.
    Uniform(f64),
    /// 1 in these cells, and 0 in the rest.
    Ones(Range<usize>),
    /// Each of these in turn, for an equal share of the cells.
    Levels(Vec<f32>),
}

/// A trained matrix, and its place in the flat buffer of all of them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    pub(crate) offset: usize,
    initial: Initial,
}

impl Parameter {
    pub(crate) fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.rows * self.cols
    }
}

impl Graph {
    pub(crate) fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    pub(crate) fn parameter_count(&self) -> usize {
        self.parameters.iter().map(|parameter| parameter.rows * parameter.cols).sum()
    }

    /// The length of the flat buffer of parameters, padding included.
    pub(crate) fn weights_len(&self) -> usize {
        self.parameters.last().map_or(0, |last| last.range().end.next_multiple_of(ALIGNMENT))
    }

    pub(crate) fn check_size(&self) -> Result<()> {
        if self.parameter_count() > MAX_PARAMETERS {
            return Err(Error::limit(format!(
                "the model would have {} parameters; the limit is {MAX_PARAMETERS}. Lower model.lags, model.horizon or the layers' widths",
                self.parameter_count()
            )));
        }
        Ok(())
    }

    /// The flat buffer of parameters, all zero.
    pub(crate) fn zero_weights(&self) -> Result<Vec<f32>> {
        self.check_size()?;
        memory::filled(self.weights_len(), 0.0, "the parameters")
    }

    pub(crate) fn initial_weights(&self, seed: u64) -> Result<Vec<f32>> {
        let mut weights = self.zero_weights()?;
        // The sampler takes the streams from zero up.
        let mut random = Random::new(seed, u64::MAX);
        for parameter in &self.parameters {
            let values = &mut weights[parameter.range()];
            match parameter.initial {
                Initial::Ones(ref cells) => values[cells.clone()].fill(1.0),
                Initial::Levels(ref levels) => {
                    let each = values.len() / levels.len();
                    values.chunks_mut(each).zip(levels).for_each(|(cells, &level)| cells.fill(level));
                }
                Initial::Normal(spread) if spread > 0.0 => values.fill_with(|| (spread * random.normal()) as f32),
                Initial::Normal(_) => {}
                Initial::Uniform(bound) => values.fill_with(|| (bound * (2.0 * random.uniform() - 1.0)) as f32),
            }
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
        self.parameter_from(name, rows, cols, Initial::Normal(spread))
    }

    pub(crate) fn parameter_from(&mut self, name: String, rows: usize, cols: usize, initial: Initial) -> Tensor {
        let offset = self.weights_len();
        self.parameters.push(Parameter { name, rows, cols, offset, initial });
        self.push(Op::Parameter { offset }, &[], Shape::fixed(rows, cols))
    }
}
