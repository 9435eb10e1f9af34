//! Which solver a fit gets.

use super::Output;
use super::design::KEPT_BYTES;
use super::unknowns::Unknowns;
use crate::config::{Config, ModelKind, Solver};
use crate::dataset::Dataset;
use crate::error::{Error, Result, Warning};
use crate::graph::Loss;
use crate::loader::Season;
use crate::models::Network;
use crate::train::course::Course;

/// With more, one factorisation would keep the host waiting.
const MAX_SHARED: usize = 2048;
/// `auto` does not spend more on the series' blocks.
const MODEST_BYTES: usize = 256 << 20;
/// Two, less some missing values.
const LEAST_PERIODS: f64 = 1.9;

/// What the choice rests on.
pub(in crate::train) struct Task<'a> {
    pub(in crate::train) config: &'a Config,
    pub(in crate::train) network: &'a Network,
    pub(in crate::train) trained: &'a Dataset,
    /// What gradient descent would take, and the steps of its range test.
    pub(in crate::train) course: Course,
    pub(in crate::train) trials: u64,
    pub(in crate::train) is_warm: bool,
}

/// Whether the direct solver runs. If it is asked for against better judgement, `warnings` says so.
pub(in crate::train) fn is_chosen(solver: Solver, task: &Task, warnings: &mut Vec<Warning>) -> Result<bool> {
    let Task { config, network, course, trials, .. } = task;
    let kind = config.model.kind;
    if solver == Solver::Direct && kind != ModelKind::Additive {
        return Err(Error::config(format!("train.solver: direct is for the additive model, but model.kind is {kind}")));
    }
    if solver == Solver::Gradient || kind != ModelKind::Additive || config.train.gradient_key().is_some() {
        return Ok(false);
    }
    let outputs = outputs(config, network);
    if solver == Solver::Direct {
        if !sees_seasons_repeat(task, &outputs?) {
            let message = "a series has under two periods of a season, which the direct solver may confuse with its trend; train.solver: gradient is safer";
            warnings.push(Warning::new("short_for_season", message));
        }
        return Ok(true);
    }
    let Ok(outputs) = outputs else { return Ok(false) };
    // A warm start may bring only a few new rows, whose exact fit would forget the old ones. A time limit may come
    // before the later outputs' turn.
    let is_hurried = config.train.max_seconds.is_some() && outputs.len() > 1;
    if task.is_warm || is_hurried || !sees_seasons_repeat(task, &outputs) {
        return Ok(false);
    }
    let modest = |Output { unknowns: Unknowns { shared, local, series, .. }, .. }: &Output| {
        series * local * (shared + local) * size_of::<f64>() <= MODEST_BYTES
    };
    let penalised = !network.graph.penalties().is_empty();
    let direct: f64 = outputs.iter().map(|output| direct_time(output, course.windows, penalised)).sum();
    Ok(outputs.iter().all(modest) && direct < descent_time(network, course, *trials))
}

/// Whether the rows tell seasons from trends. Where they do not, an exact fit plays large terms off against each
/// other and extrapolates wildly, while gradient descent never gets that far.
fn sees_seasons_repeat(Task { network, trained, .. }: &Task, outputs: &[Output]) -> bool {
    let calendar = &trained.schema().calendar;
    let step = Season::new(calendar.mean_step_days(), 0, calendar).period;
    let period = network.recipe.seasons().map(|season| season.period).max().unwrap_or(0) as f64 / step as f64;
    let observed = |series| trained.series(series).target().iter().filter(|value| !value.is_nan()).count();
    let counts = (0..trained.series_count()).map(observed).filter(|&count| count > 0);
    let rows = if outputs.iter().any(|output| output.unknowns.local > 0) { counts.min() } else { counts.max() };
    rows.unwrap_or(0) as f64 >= LEAST_PERIODS * period
}

fn outputs(config: &Config, network: &Network) -> Result<Vec<Output>> {
    if !network.outputs.iter().all(|&output| network.graph.is_linear(output)) {
        let cause = if config.model.ar_lags() > 0 { "model.lags" } else { "a multiplicative term or a hidden layer" };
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

// The two estimates are roughly in nanoseconds, and were held against timings on one machine. They read no clock, so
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
    design + rows * (passes * (15.0 + shared) + grams * shared * (3.0 + 0.1 * shared)) + iterations * factorisation
}
