//! Which solver a fit gets.

use super::Output;
use super::design::KEPT_BYTES;
use super::unknowns::Unknowns;
use crate::config::{Config, Solver};
use crate::error::{Error, Result};
use crate::graph::Loss;
use crate::models::Network;
use crate::train::course::Course;

/// With more, one factorisation would keep the host waiting.
const MAX_SHARED: usize = 2048;
/// `auto` does not spend more on the series' blocks.
const MODEST_BYTES: usize = 256 << 20;

/// Whether the direct solver runs. `course` is what gradient descent would take, after `trials`
/// steps of a range test.
pub(in crate::train) fn is_chosen(
    solver: Solver,
    config: &Config,
    network: &Network,
    course: &Course,
    trials: u64,
) -> Result<bool> {
    if solver == Solver::Gradient || config.train.gradient_key().is_some() {
        return Ok(false);
    }
    let outputs = outputs(config, network);
    if solver == Solver::Direct {
        return outputs.map(|_| true);
    }
    let Ok(outputs) = outputs else { return Ok(false) };
    let modest = |Output { unknowns: Unknowns { shared, local, series, .. }, .. }: &Output| {
        series * local * (shared + local) * size_of::<f64>() <= MODEST_BYTES
    };
    let penalised = !network.graph.penalties().is_empty();
    let direct: f64 = outputs.iter().map(|output| direct_time(output, course.windows, penalised)).sum();
    Ok(outputs.iter().all(modest) && direct < descent_time(network, course, trials))
}

fn outputs(config: &Config, network: &Network) -> Result<Vec<Output>> {
    if !network.outputs.iter().all(|&output| network.graph.is_linear(output)) {
        let cause = if config.model.lags > 0 { "model.lags" } else { "a multiplicative term or a hidden layer" };
        let advice = "use `auto` or `gradient`";
        return Err(Error::config(format!(
            "train.solver: direct needs a model that is linear in its parameters, which {cause} rules out; {advice}"
        )));
    }
    let outputs = Output::all(network);
    match outputs.iter().map(|output| output.unknowns.shared).find(|&shared| shared > MAX_SHARED) {
        Some(shared) => Err(Error::limit(format!(
            "train.solver: direct takes up to {MAX_SHARED} parameters that all series share, but the model has {shared}; use `auto` or `gradient`"
        ))),
        None => Ok(outputs),
    }
}

// The two estimates are in nanoseconds, fitted to timings on one machine. They read no clock, so
// the same input gets the same solver everywhere.

fn descent_time(network: &Network, course: &Course, trials: u64) -> f64 {
    let program = network.graph.forward_and_backward(network.objective.total);
    let step = 0.1 * program.flops(course.step_size) as f64 + 0.5 * program.weights_len as f64 + 500.0;
    (course.total_steps + trials) as f64 * step
}

fn direct_time(output: &Output, windows: usize, penalised: bool) -> f64 {
    let Unknowns { shared, local, series, .. } = output.unknowns;
    let [shared, local, series, rows] = [shared, local, series, windows * output.horizon].map(|count| count as f64);
    let kinked = matches!(output.loss, Loss::Absolute | Loss::Pinball { .. });
    // The slowest of many series sets the pace.
    let iterations =
        output.usual_iterations().max(if penalised { 10 } else { 0 }) as f64 * (1.0 + series.ln_1p() / 4.0);
    let (passes, grams) =
        if kinked { (4.0 * iterations, iterations) } else { (iterations + 1.0, 1.0 + iterations / 20.0) };
    let streamed = (1.0 - KEPT_BYTES as f64 / (rows * shared * size_of::<f32>() as f64)).max(0.0);
    let design = (1.0 + streamed * passes) * shared * 0.1 * output.program.flops(windows) as f64;
    let factorisation = series * (2000.0 + 0.3 * local * shared * shared) + 0.05 * shared.powi(3);
    design
        + rows * (passes * (5.0 + 0.3 * shared) + grams * shared * (1.0 + 0.04 * shared))
        + iterations * factorisation
}
