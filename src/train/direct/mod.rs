//! The direct solver, for models that are linear in their weights. It minimises gradient descent's
//! objective, with weight decay as a prior, by iteratively reweighted least squares.
//!
//! No gradient flows from a quantile to the point forecast, so the outputs are fitted one after
//! another. Each iteration counts as a step, and as an epoch.

mod choice;
mod cholesky;
mod cost;
mod design;
mod kink;
mod lone;
mod normal;
mod pause;
mod regression;
mod restraints;
#[cfg(test)]
mod tests;
mod unknowns;
mod vectors;

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

pub(super) use choice::{Task, is_chosen};
use cost::Cost;
use design::{Design, KEPT_BYTES, Sample, Sweep};
pub(super) use lone::LoneSolver;
pub(super) use pause::pause;
use regression::Regression;
use restraints::Restraints;
use serde::{Deserialize, Serialize};
use unknowns::Unknowns;

use super::clock::Action;
use super::method::{Run, Stop};
use super::windows::Windows;
use crate::device::Device;
use crate::error::{Result, Warning};
use crate::graph::{Graph, Loss, Program};
use crate::loader::Column;
use crate::memory;
use crate::models::Network;

const MAX_ITERATIONS: u64 = 200;
const BATCH_SIZE: usize = 256;

/// How far a direct fit has got. With the weights it is all that a checkpoint needs, because a
/// resumed fit repeats the iterations of the output in hand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stage {
    output: usize,
    iterations: u64,
}

impl Stage {
    /// A resumed fit repeats these iterations before it takes a step.
    pub(super) fn is_possible(self) -> bool {
        self.iterations < MAX_ITERATIONS
    }
}

struct Output {
    program: Program,
    unknowns: Unknowns,
    loss: Loss,
    horizon: usize,
}

impl Output {
    fn all(network: &Network) -> Vec<Self> {
        let Network { graph, outputs, objective, .. } = network;
        let output = |(&output, &loss)| Self {
            program: graph.forward(&[output]),
            unknowns: Unknowns::new(graph.trained_by(output)),
            loss,
            horizon: graph.shape(output).cols,
        };
        outputs.iter().zip(&objective.criterion.losses).map(output).collect()
    }

    fn usual_iterations(&self) -> u64 {
        match self.loss {
            Loss::Squared => 2,
            Loss::Huber { .. } => 5,
            Loss::Absolute | Loss::Pinball { .. } => 15,
        }
    }
}

/// An iteration under way. It hands the regression back, and says whether that has converged.
type Iteration = Pin<Box<dyn Future<Output = Result<(Regression, bool)>> + Send>>;

fn iteration(mut regression: Regression) -> Iteration {
    Box::pin(async move { regression.iterate().await.map(|converged| (regression, converged)) })
}

fn not_converged() -> Warning {
    let message = "the direct solver stopped short of its tolerance; train.solver: gradient may fit better";
    Warning::new("not_converged", message)
}

pub(super) struct Direct {
    device: Box<dyn Device>,
    outputs: Vec<Output>,
    windows: Arc<Windows>,
    target: Column,
    weight: Column,
    /// The weights that the fit started from.
    pub(super) start: Vec<f32>,
    /// For the output in hand: its unknowns' places in the weights, and the iterations so far.
    cells: Vec<usize>,
    iterations: u64,
    under_way: Option<Iteration>,
    kept_bytes: usize,
}

impl Direct {
    pub(super) fn new(
        device: Box<dyn Device>,
        network: &Network,
        windows: Arc<Windows>,
        weights: &[f32],
    ) -> Result<Self> {
        Ok(Self {
            device,
            outputs: Output::all(network),
            windows,
            target: network.objective.criterion.target,
            weight: network.objective.criterion.weight,
            start: memory::copied(weights, "the parameters")?,
            cells: Vec::new(),
            iterations: 0,
            under_way: None,
            kept_bytes: KEPT_BYTES,
        })
    }

    /// A guess at the iterations still to come. It is 0 only at the end.
    pub(super) fn steps_left(&self, stage: Stage) -> u64 {
        let mut usual = self.outputs.iter().skip(stage.output).map(Output::usual_iterations);
        usual.next().map_or(0, |usual| usual.saturating_sub(stage.iterations).max(1)) + usual.sum::<u64>()
    }

    /// Goes on to the end of the next iteration, or until the budget is spent.
    pub(super) fn advance(&mut self, mut run: Run) -> Result<Stop> {
        let mut stage = run.position.direct.unwrap_or_default();
        let outcome = self.poll(stage, &mut run);
        run.clock.lap(Action::Solve);
        let Some((regression, converged)) = outcome? else { return Ok(Stop::Midway) };
        self.iterations += 1;
        if self.iterations <= stage.iterations {
            self.under_way = Some(iteration(regression));
            return Ok(Stop::Midway);
        }
        run.last_good.copy_from_slice(run.weights);
        self.cells.iter().zip(&regression.solution).for_each(|(&cell, &weight)| run.weights[cell] = weight as f32);
        stage.iterations = self.iterations;
        if converged || stage.iterations >= MAX_ITERATIONS {
            run.warnings.extend((!converged).then(not_converged));
            stage = Stage { output: stage.output + 1, iterations: 0 };
        } else {
            self.under_way = Some(iteration(regression));
        }
        run.budget.steps -= 1;
        (run.position.step, run.position.direct) = (run.position.step + 1, Some(stage));
        run.course.total_steps = run.position.step + self.steps_left(stage);
        Ok(Stop::EpochEnd)
    }

    /// After an error, the output in hand starts again.
    fn poll(&mut self, stage: Stage, run: &mut Run) -> Result<Option<(Regression, bool)>> {
        let mut iteration = match self.under_way.take() {
            Some(iteration) => iteration,
            None => iteration(self.begin(stage.output, run.graph, run.weights, run.config.train.weight_decay)?),
        };
        loop {
            if let Poll::Ready(outcome) = iteration.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                return outcome.map(Some);
            }
            if run.budget.is_spent() || run.budget.check_cancelled().is_err() {
                self.under_way = Some(iteration);
                return Ok(None);
            }
        }
    }

    fn begin(&mut self, output: usize, graph: &Graph, weights: &[f32], weight_decay: f64) -> Result<Regression> {
        let Output { program, unknowns, loss, horizon } = &self.outputs[output];
        (self.cells, self.iterations) = (unknowns.cells()?, 0);
        let (plan, windows) = (self.device.compile(program, BATCH_SIZE)?, self.windows.clone());
        let sample = Sample { plan, windows, target: self.target, weight: self.weight, horizon: *horizon };
        let design =
            Design::new(sample, unknowns, &self.cells, memory::copied(weights, "the parameters")?, self.kept_bytes)?;
        let restraints = Restraints::new(graph.penalties(), &self.cells, &self.start, design.rows())?;
        Regression::new(unknowns.clone(), design, Cost::of(*loss), restraints, weight_decay)
    }
}
