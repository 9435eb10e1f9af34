//! N-HiTS, from Challu et al., "N-HiTS: Neural Hierarchical Interpolation for Time Series Forecasting" (2023).
//!
//! Each stack looks at the window through a coarser or finer pooling, and forecasts a few knots:
//!
//! ```text
//! hidden   = MLP(pool(residual), pool(covariates), static covariates)
//! residual = residual − linear(hidden)
//! forecast = last value + Σ interpolate(linear(hidden))
//! ```
//!
//! The last block has no backcast, since nothing would read it.

use serde::{Deserialize, Serialize};

use super::inputs::{Variable, Window};
use super::layers::Builder;
use super::{Body, Direct, Habits, Lengths, MAX_LAGS, Projection, Size};
use crate::config::{ModelConfig, WindowScaling, within};
use crate::dataset::Role;
use crate::error::{Error, Result};
use crate::graph::Tensor;
use crate::loader::Span;
use crate::models::Regimen;

pub(super) const REGIMEN: Regimen = Regimen { batch_size: 256, rate: 1e-3, steps: [500, 3000] };

/// Each step of a category has as many inputs as its embedding is wide.
const WIDEST_EMBEDDING: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct NHits {
    #[serde(flatten)]
    size: Size,
    pooling: Vec<usize>,
    downsampling: Vec<usize>,
    blocks: usize,
}

pub(super) fn choose(config: &ModelConfig, lengths: &Lengths) -> (Body, Habits) {
    let (pooling, downsampling) = (config.pooling.to_vec(), config.downsampling.to_vec());
    let body = NHits { size: Size::choose(config, 256, 2), pooling, downsampling, blocks: config.blocks };
    (Body::Nhits(body), Habits { lags: lengths.look_back(5, 7), scaling: WindowScaling::Standard, time_features: &[] })
}

impl Direct for NHits {
    fn forecast(&self, model: &mut Builder, window: &Window) -> Projection {
        let (lags, variables) = (model.lags, model.variables(WIDEST_EMBEDDING));
        let covariates: Vec<(Role, Tensor)> =
            variables.iter().map(|variable| (variable.role, channels(model, variable))).collect();
        // Newest first, so that a pool that is not full holds the oldest values.
        let backwards = model.graph.indices((0..lags).rev());
        let [mut residual, observed] = [window.values, window.observed].map(|row| model.graph.pick(row, backwards, 0));
        let mut projection = Projection { level: Some(model.graph.columns(residual, 0..1)), ..Projection::default() };

        for (stack, (&pooling, &downsampling)) in self.pooling.iter().zip(&self.downsampling).enumerate() {
            let pool = |&(role, channels): &(Role, Tensor)| {
                let pooled = model.graph.pool(channels, if role == Role::Static { 1 } else { pooling });
                model.graph.flatten(pooled)
            };
            let (covariates, mut forecasts): (Vec<Tensor>, _) = (covariates.iter().map(pool).collect(), Vec::new());
            for block in 0..self.blocks {
                let name = format!("stack.{stack}.block.{block}");
                let inputs = [&[model.graph.pool(residual, pooling)], &covariates[..]].concat();
                let inputs = model.graph.concat(&inputs);
                let hidden = self.perceptron(model, &name, inputs);
                forecasts.push(interpolated(model, &name, hidden, downsampling));
                // Nothing reads what the last block leaves.
                if (stack + 1, block + 1) != (self.pooling.len(), self.blocks) {
                    let backcast = model.dense(&format!("{name}.backcast"), hidden, lags);
                    residual = model.subtract(residual, backcast);
                    residual = model.graph.multiply(residual, observed, 1.0);
                }
            }
            projection.parts.push((format!("stack_{}", stack + 1), model.graph.sum(&forecasts)));
        }
        projection
    }
}

impl NHits {
    /// As in the authors' library, a linear layer leads into the hidden ones.
    fn perceptron(&self, model: &mut Builder, name: &str, mut input: Tensor) -> Tensor {
        let (inputs, width) = (model.width(input), self.size.hidden_size);
        let [entry, entry_bias] = model.weights_and_bias(&format!("{name}.entry"), inputs, width);
        for layer in 0..self.size.layers {
            let [mut weights, mut bias] = model.weights_and_bias(&format!("{name}.hidden.{layer}"), width, width);
            if layer == 0 && 4 * inputs <= width {
                // With few inputs, multiplying the two layers' weights costs less than taking a batch through both.
                (weights, bias) = (model.graph.linear(entry, weights), model.graph.affine(entry_bias, weights, bias));
            } else if layer == 0 {
                input = model.graph.affine(input, entry, entry_bias);
            }
            input = model.graph.relu_layer(input, weights, bias);
            input = model.dropout(input, 0.0);
        }
        input
    }

    pub(super) fn check(&self) -> Result<()> {
        let (stacks, others) = (self.pooling.len(), self.downsampling.len());
        if stacks != others {
            return Err(Error::config(format!(
                "model.pooling has {stacks} stacks, but model.downsampling has {others}"
            )));
        }
        within("the length of model.pooling", stacks, 1..=16)?;
        for (key, sizes) in
            [("each of model.pooling", &self.pooling), ("each of model.downsampling", &self.downsampling)]
        {
            sizes.iter().try_for_each(|&size| within(key, size, 1..=MAX_LAGS))?;
        }
        within("model.blocks", self.blocks, 1..=16)?;
        self.size.check()
    }
}

/// A row over all known steps for each of a variable's columns.
fn channels(model: &mut Builder, variable: &Variable) -> Tensor {
    let ahead = if variable.role == Role::Future { model.config.horizon } else { 0 };
    let steps = model.read(variable, Span { back: model.lags, len: model.lags + ahead });
    model.graph.transpose(steps)
}

/// One knot for every `downsampling` steps ahead, each in the middle of its steps.
fn interpolated(model: &mut Builder, name: &str, hidden: Tensor, downsampling: usize) -> Tensor {
    let horizon = model.config.horizon;
    let count = (horizon / downsampling).max(1);
    let knots = model.dense(&format!("{name}.knots"), hidden, model.head_width() * count);
    if count == horizon {
        return knots;
    }
    let lines = model.interpolation(count, horizon, |step| (step + 0.5) * count as f64 / horizon as f64 - 0.5);
    let knots = model.graph.reshape(knots, count);
    let steps = model.graph.linear(knots, lines);
    model.graph.flatten(steps)
}
