//! Runs a model forward from any origins, and brings its outputs back to the target's unit.

use std::sync::Arc;

use super::Model;
use super::fleet::FleetEngine;
use super::points::{Points, Request};
use crate::config::{Config, ModelConfig};
use crate::device::{Choice, Device, Plan, State, Work};
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::graph::{Program, Tensor};
use crate::loader::{Frame, Identity, Reach, Recipe, Rows, Scale};
use crate::memory;
use crate::models::Forecaster;
use crate::table::Column;

const BATCH_SIZE: usize = 256;

/// The most scaled values that are held at once, unless one batch has more.
const PART_FLOATS: usize = 1 << 20;

/// The point forecast and then each quantile. Each has a value for each of the [`Points`].
pub(super) type Outputs = Vec<Vec<f64>>;

pub(super) fn output_columns(config: &ModelConfig, outputs: Outputs) -> impl Iterator<Item = Column> {
    let names =
        ["forecast".to_owned()].into_iter().chain(config.quantiles.iter().map(|quantile| format!("q{quantile}")));
    names.zip(outputs).map(|(name, values)| Column::floats(&name, values))
}

/// The scaled results of one window.
#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    values: &'a [f32],
    steps: usize,
}

impl<'a> Window<'a> {
    pub(super) fn results(self) -> impl Iterator<Item = &'a [f32]> {
        self.values.chunks(self.steps)
    }

    fn get(self, result: usize, step: usize) -> f32 {
        self.values[result * self.steps + step]
    }
}

/// Computes some tensors of a model's graph.
pub(super) struct Runner {
    model: Model,
    recipe: Recipe,
    device: Choice,
    plan: Box<dyn Plan>,
    /// Kept for as long as `auto` may yet try the GPU.
    program: Option<Program>,
    /// Of one window.
    flops: u64,
    /// For large calls, if `auto` found the GPU quicker at them.
    large_plan: Option<Box<dyn Plan>>,
    reach: Reach,
    /// The values of one window.
    width: usize,
}

impl Runner {
    pub(super) fn new(model: &Model, config: &Config, forecaster: Forecaster, results: &[Tensor]) -> Result<Self> {
        let Forecaster { graph, recipe, reach, .. } = forecaster;
        let (device, program) = (Choice::to_forecast(&config.run)?, graph.forward(results));
        let advice = "lower model.samples, model.horizon or run.threads";
        memory::check_room(device.bytes(&program, BATCH_SIZE) as f64, "this forecast", advice)?;
        let mut plan = device.compile(&program, BATCH_SIZE)?;
        plan.write(State::Weights, &model.0.weights)?;
        let width = results.iter().map(|&result| graph.shape(result).len(1)).sum();
        let (flops, program) = (program.flops(BATCH_SIZE) / BATCH_SIZE as u64, device.is_open().then_some(program));
        Ok(Self { model: model.clone(), recipe, device, plan, program, flops, large_plan: None, reach, width })
    }

    /// The plan for a call of this size. The first large one settles the choice of device.
    fn plan(&mut self, frame: &Arc<Frame>, origins: &[u32]) -> Result<&mut dyn Plan> {
        let (batch, weights) = (&origins[..origins.len().min(BATCH_SIZE)], &self.model.0.weights);
        let is_large = self.device.is_large(self.flops * batch.len() as u64, origins.len() as f64 / batch.len() as f64);
        if let Some(program) = &self.program.take_if(|_| is_large) {
            self.device.race(&Work { program, batch_size: BATCH_SIZE, frame, weights, origins: batch })?;
            if self.device.is_gpu() {
                let mut plan = self.device.compile(program, BATCH_SIZE)?;
                self.large_plan = plan.write(State::Weights, weights).map(|()| Some(plan))?;
            }
        }
        Ok(&mut **self.large_plan.as_mut().filter(|_| is_large).unwrap_or(&mut self.plan))
    }

    /// Calls `visit` for each point in turn, with its series' scale, its window and its step there.
    /// Each result must have a value for every step.
    pub(super) fn visit(
        &mut self,
        points: Points,
        identities: &[Identity],
        mut visit: impl FnMut(Scale, Window, usize),
    ) -> Result<()> {
        let steps = self.reach.horizon;
        self.windows(points, identities, |_, scale, values| {
            (0..steps.min(points.horizon)).for_each(|step| visit(scale, Window { values, steps }, step));
        })
    }

    /// Calls `visit` for each window in turn, with its request's number, its series' scale and its results.
    pub(super) fn windows(
        &mut self,
        points: Points,
        identities: &[Identity],
        mut visit: impl FnMut(usize, Scale, &[f32]),
    ) -> Result<()> {
        // A model that forecasts one step at a time, and reads no lags, takes a window for each.
        let (Points { dataset, requests, horizon }, steps) = (points, self.reach.horizon);
        let windows_each = horizon.div_ceil(steps);
        let covered =
            |request: &Request| (request.series, request.origins.start..request.origins.end + windows_each - 1);
        let layout = self.recipe.layout(self.reach, requests.iter().map(covered))?;
        let mut origins = memory::reserved(points.origins().saturating_mul(windows_each), "the forecasts")?;
        for (request, extent) in requests.iter().zip(&layout.extents) {
            origins.extend(
                request.origins().flat_map(|origin| origin..origin + windows_each).map(|row| extent.frame_row(row)),
            );
        }
        let encoding = &self.model.0.blueprint.encoding;
        let rows = Rows { dataset, encoding, identities, layout: &layout, trained: None };
        let (frame, width) = (Arc::new(self.recipe.frame(&rows)?), self.width);
        let plan = self.plan(&frame, &origins)?;
        plan.bind(frame)?;

        let part = (PART_FLOATS / width).max(BATCH_SIZE);
        let mut scaled = memory::filled(part.min(origins.len()) * width, 0.0, "the forecasts")?;
        let mut owners = requests.iter().enumerate().flat_map(|(number, request)| {
            std::iter::repeat_n((number, identities[request.series].scale), request.origins().len() * windows_each)
        });
        for origins in origins.chunks(part) {
            let scaled = &mut scaled[..origins.len() * width];
            plan.threads(origins.len()).run(|| plan.forward(origins, scaled))??;
            if !scaled.iter().all(|value| value.is_finite()) {
                let message = "the model's forecast is not finite, because its fit diverged";
                return Err(Error::new(ErrorKind::Diverged, message));
            }
            scaled.chunks(width).zip(&mut owners).for_each(|(values, (request, scale))| visit(request, scale, values));
        }
        Ok(())
    }
}

pub(super) enum Engine {
    Single(Box<SingleEngine>),
    Fleet(Box<FleetEngine>),
}

impl Engine {
    /// `config` is the model's own, perhaps with another `run` section or horizon.
    pub(super) fn new(model: &Model, config: &Config) -> Result<Self> {
        Ok(match model.fleet() {
            None => Self::Single(Box::new(SingleEngine::new(model, config)?)),
            Some(fleet) => Self::Fleet(Box::new(FleetEngine::new(model, fleet, config)?)),
        })
    }

    pub(super) fn model(&self) -> &Model {
        match self {
            Self::Single(engine) => engine.model(),
            Self::Fleet(engine) => &engine.model,
        }
    }

    pub(super) fn warn(&self, warnings: &mut Vec<Warning>) {
        if let Self::Single(engine) = self {
            engine.runner.device.warn(warnings);
        }
    }
}

pub(super) struct SingleEngine {
    runner: Runner,
    /// The quantiles' positions in the configuration, in the order in which they are uncrossed:
    /// the median, if there is one, and then outwards from it.
    outwards: Vec<usize>,
}

impl SingleEngine {
    pub(super) fn new(model: &Model, config: &Config) -> Result<Self> {
        let (forecaster, quantiles) = (model.0.blueprint.forecaster(), &config.model.quantiles);
        let mut outwards: Vec<usize> = (0..quantiles.len()).collect();
        outwards.sort_by(|&a, &b| (quantiles[a] - 0.5).abs().total_cmp(&(quantiles[b] - 0.5).abs()));
        let outputs = forecaster.outputs.clone();
        Ok(Self { runner: Runner::new(model, config, forecaster, &outputs)?, outwards })
    }

    pub(super) fn model(&self) -> &Model {
        &self.runner.model
    }

    /// Runs another model with the same graph from now on. The device must have been named, so that there is one plan.
    pub(super) fn adopt(&mut self, model: Model) -> Result<()> {
        self.runner.model = model;
        self.runner.plan.write(State::Weights, &self.runner.model.0.weights)
    }

    /// No quantile crosses the point forecast, or one that lies nearer to the median.
    pub(super) fn run(&mut self, points: Points, identities: &[Identity]) -> Result<Outputs> {
        let model = self.model().clone();
        let (offsets, levels) = (&model.0.offsets, &model.config().model.quantiles);
        let column = |_| memory::reserved(points.len(), "the forecasts");
        let mut outputs: Outputs = (0..=levels.len()).map(column).collect::<Result<_>>()?;
        self.runner.visit(points, identities, |scale, window, step| {
            let point = window.get(0, step);
            outputs[0].push(scale.undo(point));
            let (mut lowest, mut highest) = (point, point);
            for &index in &self.outwards {
                let conformal = offsets.get(index * window.steps + step);
                let value = conformal.map_or_else(|| window.get(1 + index, step), |offset| point + offset);
                let value = match levels[index].total_cmp(&0.5) {
                    std::cmp::Ordering::Less => value.min(lowest),
                    std::cmp::Ordering::Equal => value,
                    std::cmp::Ordering::Greater => value.max(highest),
                };
                (lowest, highest) = (lowest.min(value), highest.max(value));
                outputs[1 + index].push(scale.undo(value));
            }
        })?;
        Ok(outputs)
    }
}
