//! The direct solver for one series after another, as a fleet needs it.
//!
//! Each gets the regression that a fit of it alone would run. What a series has in common with the one before it is
//! kept: the graph and its plans if it made the same choices, the design matrix if it also lies on the same steps,
//! and the Gram matrix if its rows also have the same weights. Nothing that is kept depends on a series' values.

use std::sync::Arc;

use super::cost::Cost;
use super::design::{LEADING, RAISE, Sweep, TILE_ROWS, Tile};
use super::pause::pause;
use super::regression::Regression;
use super::restraints::Restraints;
use super::{BATCH_SIZE, MAX_ITERATIONS, Output, Task, not_converged};
use crate::config::{Config, Intervals, ModelKind, Solver};
use crate::dataset::Dataset;
use crate::device::{Choice, Device, Plan, State};
use crate::error::{Result, Warning};
use crate::graph::Graph;
use crate::loader::{Frame, Recipe, Rows, Source};
use crate::memory;
use crate::models::{Blueprint, Network};
use crate::train::course::Course;
use crate::train::range_test;
use crate::train::start::Start;
use crate::train::windows::with_targets;

const WHAT: &str = "the direct solver's rows";

/// With more cells in all its design matrices, a series gains little from sharing and needs its rows streamed.
const MAX_CELLS: usize = 1 << 22;

/// A series' model.
pub(in crate::train) struct Solved<'a> {
    pub(in crate::train) blueprint: Blueprint,
    pub(in crate::train) graph: &'a Graph,
    pub(in crate::train) weights: Vec<f32>,
    pub(in crate::train) warnings: Vec<Warning>,
}

#[derive(Default)]
pub(in crate::train) struct LoneSolver(Option<Shared>);

/// What series with the same graph share.
struct Shared {
    blueprint: Blueprint,
    network: Network,
    outputs: Vec<Output>,
    /// For so many windows and observations: the warnings of the choice of this solver, if it is chosen.
    choice: Option<([usize; 2], Option<Vec<Warning>>)>,
    /// For each output, once the solver is chosen.
    plans: Vec<Box<dyn Plan>>,
    grid: Option<Grid>,
}

/// What series on the same steps share, unless they have covariates.
struct Grid {
    /// The steps of the first and last row, and of the first and last observation.
    steps: [i64; 4],
    /// For each output: room for a series' goals and weights, and then the design's columns, over every row.
    designs: Vec<Vec<f32>>,
    /// The rows' weights, and the first output's Gram matrix under them.
    gram: Option<(Vec<f32>, Vec<f64>)>,
}

/// A regression's rows, by columns.
struct Dense<'a> {
    values: &'a [f32],
    rows: usize,
    size: f64,
}

impl Sweep for Dense<'_> {
    fn rows(&self) -> usize {
        self.rows
    }

    fn typical_target(&self) -> f64 {
        self.size
    }

    async fn sweep(&mut self, mut visit: impl FnMut(&Tile)) -> Result<()> {
        for first in (0..self.rows).step_by(TILE_ROWS) {
            let rows = first..self.rows.min(first + TILE_ROWS);
            visit(&Tile { series: 0, rows, values: &self.values[first..], stride: self.rows });
        }
        pause().await;
        Ok(())
    }
}

impl LoneSolver {
    /// Whether these settings leave any series to this solver.
    pub(in crate::train) fn may_suit(Config { model, train, .. }: &Config) -> bool {
        (model.kind, model.look_back(), model.intervals) == (ModelKind::Additive, 0, Intervals::Quantile)
            && train.solver != Solver::Gradient
            && train.gradient_key().is_none()
            && train.validation.given().unwrap_or(0) == 0
    }

    /// Fits the one series of `dataset`, or leaves it to a fit of its own.
    pub(in crate::train) async fn fit(&mut self, dataset: &Dataset, config: &Config) -> Result<Option<Solved<'_>>> {
        let (split, blueprint) = Start::Fresh.settle(dataset, config)?;
        blueprint.check_rows(dataset)?;
        let kept = self.0.take().filter(|shared| shared.blueprint.builds_like(&blueprint));
        let shared = self.0.insert(kept.unwrap_or_else(|| Shared::new(&blueprint)));
        let len = dataset.series(0).target().len();
        if shared.network.graph.parameter_count().saturating_mul(len) > MAX_CELLS {
            return Ok(None);
        }
        let used: Vec<usize> = with_targets(dataset.series(0), 0..len, 1).collect();
        let Some(mut warnings) = shared.choose(dataset, config, used.len())? else { return Ok(None) };
        // No target is beyond this solver's reach.
        let noticed =
            Start::Fresh.inspect(&blueprint, dataset)?.into_iter().filter(|warning| warning.code != "unscaled");
        warnings.extend(split.warnings.into_iter().chain(noticed));

        let weights = shared.solve(dataset, &blueprint, &used, &mut warnings).await?;
        let is_finite = weights.iter().all(|weight| weight.is_finite());
        Ok(is_finite.then_some(Solved { blueprint, graph: &shared.network.graph, weights, warnings }))
    }
}

impl Shared {
    fn new(blueprint: &Blueprint) -> Self {
        let (blueprint, network) = (blueprint.clone(), blueprint.network());
        Self { blueprint, network, outputs: Vec::new(), choice: None, plans: Vec::new(), grid: None }
    }

    /// Decides as a fit of the series alone does.
    fn choose(&mut self, dataset: &Dataset, config: &Config, windows: usize) -> Result<Option<Vec<Warning>>> {
        if windows == 0 {
            return Ok(None);
        }
        let counts = [windows, dataset.series(0).target().iter().filter(|value| !value.is_nan()).count()];
        if let Some((_, choice)) = self.choice.as_ref().filter(|(known, _)| *known == counts) {
            return Ok(choice.clone());
        }
        let (network, course) = (&self.network, Course::new(&config.train, windows, false));
        let task = Task { config, network, trained: dataset, course, trials: range_test::STEPS, is_warm: false };
        let mut warnings = Vec::new();
        let choice = Start::Fresh.is_direct(&task, &mut warnings)?.then_some(warnings);
        if choice.is_some() && self.plans.is_empty() {
            let device = Choice::new(&config.run)?;
            self.outputs = Output::all(network);
            let plans = self.outputs.iter().map(|output| device.compile(&output.program, BATCH_SIZE));
            self.plans = plans.collect::<Result<_>>()?;
        }
        self.choice = Some((counts, choice.clone()));
        Ok(choice)
    }

    /// The grid of this series, to whose frame the plans are bound.
    async fn grid(&mut self, dataset: &Dataset, blueprint: &Blueprint, origins: &[u32]) -> Result<Grid> {
        let (start, observed) = (dataset.series(0).start(), &blueprint.encoding.steps);
        let steps = [start, start + origins.len() as i64 - 1, observed.start, observed.end - 1];
        if let Some(grid) =
            self.grid.take().filter(|grid| grid.steps == steps && blueprint.schema.covariates.is_empty())
        {
            return Ok(grid);
        }
        let (frame, rows) = (Arc::new(frame(&self.network.recipe, dataset, blueprint)?), origins.len());
        let (mut weights, mut designs) = (self.network.graph.zero_weights()?, Vec::new());
        for (Output { unknowns, .. }, plan) in self.outputs.iter().zip(&mut self.plans) {
            plan.bind(frame.clone())?;
            let mut design = memory::filled((LEADING + unknowns.shared) * rows, 0.0, WHAT)?;
            // With every weight at zero, so is the output.
            for (cell, column) in unknowns.cells()?.into_iter().zip(design[LEADING * rows..].chunks_exact_mut(rows)) {
                weights[cell] = RAISE;
                forward(&mut **plan, &weights, origins, column)?;
                weights[cell] = 0.0;
                column.iter_mut().for_each(|value| *value /= RAISE);
            }
            designs.push(design);
            pause().await;
        }
        Ok(Grid { steps, designs, gram: None })
    }

    /// Fits the outputs in turn, on the `used` rows.
    async fn solve(
        &mut self,
        dataset: &Dataset,
        blueprint: &Blueprint,
        used: &[usize],
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<f32>> {
        let (train, mut recipe) = (&blueprint.config.train, Recipe::default());
        let sources = [Source::Target, Source::Weight { recent: train.recent_weight, start: train.recent_start }];
        let columns = sources.map(|source| recipe.column(source));
        let own = frame(&recipe, dataset, blueprint)?;
        let [targets, row_weights] = columns.map(|column| own.column(column));
        let (len, origins): (usize, Vec<u32>) = (targets.len(), (0..targets.len() as u32).collect());
        let sum: f64 = used.iter().map(|&row| f64::from(targets[row].abs())).sum();
        let size = if sum > 0.0 { sum / used.len() as f64 } else { 1.0 };

        let mut grid = self.grid(dataset, blueprint, &origins).await?;
        let (graph, mut gathered) = (&self.network.graph, Vec::new());
        let mut weights = graph.zero_weights()?;
        for (number, (output, design)) in self.outputs.iter().zip(&mut grid.designs).enumerate() {
            let (goals, rest) = design.split_at_mut(len);
            goals.fill(0.0);
            if number > 0 {
                forward(&mut *self.plans[number], &weights, &origins, goals)?;
            }
            for ((goal, target), &weight) in goals.iter_mut().zip(targets).zip(row_weights) {
                *goal = if weight > 0.0 { target - *goal } else { 0.0 };
            }
            rest[..len].copy_from_slice(row_weights);
            if used.len() < len {
                gathered = memory::reserved(design.len() / len * used.len(), WHAT)?;
                design.chunks_exact(len).for_each(|column| gathered.extend(used.iter().map(|&row| column[row])));
            }

            let rows = Dense { values: if used.len() < len { &gathered } else { design }, rows: used.len(), size };
            let (cells, cost) = (output.unknowns.cells()?, Cost::of(output.loss));
            let restraints = Restraints::new(graph.penalties(), &cells, &weights, used.len())?;
            let mut regression = Regression::new(output.unknowns.clone(), rows, cost, restraints, train.weight_decay)?;
            let known = grid.gram.as_ref().filter(|(weights, _)| number == 0 && weights == row_weights);
            let is_known = known.map(|(_, gram)| regression.adopt_gram(gram)).is_some();
            // The first iteration never ends a fit.
            let mut converged = regression.iterate().await?;
            if number == 0 && !is_known {
                grid.gram = regression.first_gram().map(|gram| (row_weights.to_vec(), gram.to_vec()));
            }
            for _ in 1..MAX_ITERATIONS {
                converged = regression.iterate().await?;
                if converged {
                    break;
                }
            }
            warnings.extend((!converged).then(not_converged));
            cells.iter().zip(&regression.solution).for_each(|(&cell, &weight)| weights[cell] = weight as f32);
        }
        self.grid = Some(grid);
        Ok(weights)
    }
}

/// Every row of the one series, in order.
fn frame(recipe: &Recipe, dataset: &Dataset, blueprint: &Blueprint) -> Result<Frame> {
    let layout = recipe.layout(blueprint.geometry().reach, [(0, 0..dataset.series(0).target().len())])?;
    let (encoding, identities) = (&blueprint.encoding, blueprint.encoding.identify(dataset));
    recipe.frame(&Rows { dataset, encoding, identities: &identities, layout: &layout, trained: Some(dataset) })
}

fn forward(plan: &mut dyn Plan, weights: &[f32], origins: &[u32], out: &mut [f32]) -> Result<()> {
    plan.write(State::Weights, weights)?;
    plan.threads(origins.len()).run(|| plan.forward(origins, out))?.map(drop)
}
