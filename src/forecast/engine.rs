//! Runs a model forward from any origins, and brings its outputs back to the target's unit.

use std::ops::Range;
use std::sync::Arc;

use super::Model;
use crate::config::{Config, ModelConfig};
use crate::dataset::Dataset;
use crate::device::{self, Plan, State};
use crate::error::{Error, ErrorKind, Result};
use crate::loader::{Identity, Layout, Reach, Recipe, Rows};
use crate::memory;
use crate::models;
use crate::table::Column;

const BATCH_SIZE: usize = 256;

/// Forecasts of one series: from every `stride`th of `origins`, which are its row numbers.
#[derive(Clone, Debug)]
pub(super) struct Request {
    pub(super) series: usize,
    pub(super) origins: Range<usize>,
    pub(super) stride: usize,
}

impl Request {
    pub(super) fn origins(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        self.origins.clone().step_by(self.stride)
    }
}

/// The point forecast and then each quantile. Each has a value for every step ahead of every
/// origin of every request.
pub(super) type Outputs = Vec<Vec<f64>>;

pub(super) fn output_columns(config: &ModelConfig, outputs: Outputs) -> impl Iterator<Item = Column> {
    let names =
        ["forecast".to_owned()].into_iter().chain(config.quantiles.iter().map(|quantile| format!("q{quantile}")));
    names.zip(outputs).map(|(name, values)| Column::floats(&name, values))
}

pub(super) struct Engine {
    pub(super) model: Model,
    recipe: Recipe,
    plan: Box<dyn Plan>,
    reach: Reach,
    horizon: usize,
    /// The graph's outputs for one window.
    width: usize,
    /// The quantiles' positions in the configuration, lowest quantile first.
    ascending: Vec<usize>,
}

impl Engine {
    /// `config` is the model's own, perhaps with another `run` section or horizon.
    pub(super) fn new(model: &Model, config: &Config) -> Result<Self> {
        let (network, reach) = (model.0.blueprint.network(), models::reach(model.config()));
        let mut plan = device::open(&config.run)?.compile(&network.graph.forward(&network.outputs), BATCH_SIZE)?;
        plan.write(State::Weights, &model.0.weights);
        let quantiles = &config.model.quantiles;
        let mut ascending: Vec<usize> = (0..quantiles.len()).collect();
        ascending.sort_by(|&a, &b| quantiles[a].total_cmp(&quantiles[b]));
        let (horizon, width) = (config.model.horizon, network.outputs.len() * reach.horizon);
        Ok(Self { model: model.clone(), recipe: network.recipe, plan, reach, horizon, width, ascending })
    }

    /// No request may be empty.
    pub(super) fn run(&mut self, dataset: &Dataset, identities: &[Identity], requests: &[Request]) -> Result<Outputs> {
        // A model that forecasts one step at a time, and reads no lags, takes a window for each.
        let windows_each = self.horizon.div_ceil(self.reach.horizon);
        let covered =
            |request: &Request| (request.series, request.origins.start..request.origins.end + windows_each - 1);
        let forecasts: usize = requests.iter().map(|request| request.origins().len()).sum();
        let layout = Layout::new(self.reach, requests.iter().map(covered))?;
        let mut origins = memory::reserved(forecasts * windows_each, "the forecasts")?;
        for (request, extent) in requests.iter().zip(&layout.extents) {
            origins.extend(
                request.origins().flat_map(|origin| origin..origin + windows_each).map(|row| extent.frame_row(row)),
            );
        }
        let encoding = &self.model.0.blueprint.encoding;
        self.plan.bind(Arc::new(self.recipe.frame(&Rows {
            dataset,
            encoding,
            identities,
            layout: &layout,
            trained: None,
        })?));
        let mut scaled = memory::filled(origins.len() * self.width, 0.0, "the forecasts")?;
        self.plan.threads(origins.len()).run(|| self.plan.forward(&origins, &mut scaled))?;
        if !scaled.iter().all(|value| value.is_finite()) {
            return Err(Error::new(
                ErrorKind::Diverged,
                "the model's forecast is not finite, because its fit diverged",
            ));
        }

        let column = |_| memory::reserved(forecasts * self.horizon, "the forecasts");
        let mut outputs: Outputs = (0..=self.ascending.len()).map(column).collect::<Result<_>>()?;
        let (mut windows, mut quantiles) = (scaled.chunks(self.width), Vec::new());
        for request in requests {
            let scale = identities[request.series].scale;
            for window in windows.by_ref().take(request.origins().len() * windows_each) {
                for step in 0..self.reach.horizon.min(self.horizon) {
                    outputs[0].push(scale.undo(window[step]));
                    self.quantiles(window, step, &mut quantiles);
                    self.ascending
                        .iter()
                        .zip(&quantiles)
                        .for_each(|(&index, &value)| outputs[1 + index].push(scale.undo(value)));
                }
            }
        }
        Ok(outputs)
    }

    /// One step's scaled quantiles, lowest first. They cross neither each other nor the point
    /// forecast.
    fn quantiles(&self, window: &[f32], step: usize, out: &mut Vec<f32>) {
        let (offsets, levels, point) = (&self.model.0.offsets, &self.model.config().model.quantiles, window[step]);
        out.clear();
        out.extend(self.ascending.iter().map(|&index| {
            let at = index * self.reach.horizon + step;
            let value = offsets.get(at).map_or_else(|| window[self.reach.horizon + at], |offset| point + offset);
            match levels[index].total_cmp(&0.5) {
                std::cmp::Ordering::Less => value.min(point),
                std::cmp::Ordering::Equal => value,
                std::cmp::Ordering::Greater => value.max(point),
            }
        }));
        out.sort_unstable_by(f32::total_cmp);
    }
}
