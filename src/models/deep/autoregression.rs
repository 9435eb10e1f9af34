//! Models that forecast one step at a time. A *token* holds lagged values and features, and gives the
//! distribution of the value after its newest lag.
//!
//! In training, tokens hold the true values. In a forecast, the history is read once, and then each sample path
//! feeds its own draws back.

use super::head::distribution;
use super::inputs::Window;
use super::layers::Builder;
use super::{Lengths, MAX_LAGS};
use crate::calendar::Calendar;
use crate::config::within;
use crate::error::{Error, Result};
use crate::graph::{Draw, Shape, Tensor};
use crate::loader::{Reach, Source, Span};
use crate::models::{Criterion, Objective};
use crate::random::Random;

pub(super) trait Decoder {
    /// How far before the forecast value each of a token's lags lies.
    fn lag_steps(&self) -> &[usize];

    /// The steps ahead that a training window has.
    fn taught_steps(&self, horizon: usize) -> usize;

    /// The `past` values before the origin, and `ahead` more.
    fn window(&self, model: &mut Builder, past: usize, ahead: usize) -> Window;

    /// The rest of each token: a row for each value of `targets`.
    fn features(&self, model: &mut Builder, window: &Window, targets: Span) -> Tensor;

    /// The hidden state after each token, and what there is to remember of them.
    fn read(&self, model: &mut Builder, tokens: Tensor) -> (Tensor, Vec<Tensor>);

    /// Readies that memory for `paths` paths of `steps` more tokens.
    fn branch(&self, model: &mut Builder, memory: &mut Vec<Tensor>, paths: usize, steps: usize);

    /// The hidden state of each path after its token number `step`.
    fn advance(&self, model: &mut Builder, memory: &mut [Tensor], tokens: Tensor, step: usize) -> Tensor;
}

/// The oldest of `lags` tokens reads further back still.
pub(super) fn reach(decoder: &dyn Decoder, lags: usize, horizon: usize) -> Reach {
    let longest = decoder.lag_steps().iter().copied().max().unwrap_or(1);
    Reach { lags: lags + longest - 1, horizon: decoder.taught_steps(horizon) }
}

/// The last week of steps, and those around a few whole cycles of the clock and the calendar, as far as the
/// series reach.
pub(super) fn seasonal_lag_steps(calendar: &Calendar, lengths: &Lengths) -> Vec<usize> {
    const DAY: f64 = 86_400.0;
    // Seconds, how many such cycles, and the steps on either side of each.
    const CYCLES: [(f64, usize, usize); 6] =
        [(60.0, 3, 2), (3600.0, 3, 2), (DAY, 7, 1), (7.0 * DAY, 4, 1), (30.0 * DAY, 1, 1), (364.0 * DAY, 3, 1)];
    const FURTHEST: usize = 1200;
    let around = |step: f64| {
        CYCLES.into_iter().flat_map(move |(seconds, count, spread)| {
            let middles = (1..=count).map(move |cycles| (cycles as f64 * seconds / step).round() as usize);
            middles.flat_map(move |middle| middle.saturating_sub(spread)..=middle.saturating_add(spread))
        })
    };
    // Plain integers have no known season, so they get room for the usual ones.
    let mut steps: Vec<usize> =
        calendar.step_seconds().map_or_else(|| (1..=25).collect(), |step| around(step).chain(1..=7).collect());
    steps.retain(|step| (1..=FURTHEST.min(lengths.longest / 2).max(1)).contains(step));
    steps.sort_unstable();
    steps.dedup();
    steps
}

pub(super) fn check_lag_steps(steps: &[usize]) -> Result<()> {
    within("the length of model.lag_steps", steps.len(), 1..=256)?;
    if let Some(at) = (0..steps.len()).find(|&at| steps[..at].contains(&steps[at])) {
        return Err(Error::config(format!("model.lag_steps lists {} twice", steps[at])));
    }
    steps.iter().try_for_each(|&step| within("each of model.lag_steps", step, 1..=MAX_LAGS))
}

/// A run over the true values.
struct Run {
    window: Window,
    hidden: Tensor,
    memory: Vec<Tensor>,
}

/// Reads the tokens of the look-back, and `ahead` more.
fn run(model: &mut Builder, decoder: &dyn Decoder, ahead: usize) -> Run {
    let (lags, steps) = (model.lags, decoder.lag_steps());
    let (past, count) = (reach(decoder, lags, 1).lags, lags + ahead);
    let window = decoder.window(model, past, ahead);
    let first_target = past - lags + 1;
    let places =
        model.graph.indices((0..count).flat_map(|token| steps.iter().map(move |step| first_target + token - step)));
    let lagged = model.graph.pick(window.values, places, 0);
    let lagged = model.graph.reshape(lagged, steps.len());
    let features = decoder.features(model, &window, Span { back: lags - 1, len: count });
    let tokens = model.graph.concat(&[lagged, features]);
    let (hidden, memory) = decoder.read(model, tokens);
    Run { window, hidden, memory }
}

fn head(model: &mut Builder, hidden: Tensor) -> Tensor {
    model.dense("head", hidden, model.head_width())
}

/// The forecasts of each step ahead from the true values before it, and the loss of every token. Validation
/// counts only the steps ahead, since the look-back was trained on.
pub(super) fn teach(model: &mut Builder, decoder: &dyn Decoder) -> (Vec<Tensor>, Objective) {
    let (lags, horizon) = (model.lags, decoder.taught_steps(model.config.horizon));
    let Run { window, hidden, .. } = run(model, decoder, horizon - 1);
    let (all, count) = (head(model, hidden), model.steps(hidden));
    let ahead = model.graph.rows(all, lags - 1..count);
    let [all, ahead] = [all, ahead].map(|steps| model.by_argument(steps));
    let criterion = Criterion::new(model.blueprint, &mut model.recipe);
    let total = model.loss(all, &window, Span { back: lags - 1, len: count }, &criterion);
    let held_out = Some(model.loss(ahead, &window, Span::future(horizon), &criterion));
    (vec![model.outputs(ahead, &window)[0]], Objective { total, held_out, criterion })
}

/// A row for each step ahead, with the value of each path there.
pub(super) fn sample(model: &mut Builder, decoder: &dyn Decoder) -> Tensor {
    let (lags, horizon, paths) = (model.lags, model.config.horizon, model.config.samples);
    let distribution = distribution(model.deep.head).expect("the head was checked");
    let Run { window, hidden, mut memory } = run(model, decoder, 0);
    let last = model.graph.rows(hidden, lags - 1..lags);
    let arguments = head(model, last);
    let mut arguments = model.graph.repeat(arguments, paths);

    let (past, features) = (model.width(window.values), decoder.features(model, &window, Span::future(horizon)));
    let room = model.graph.zeros(Shape::batch(horizon));
    let values = model.graph.concat(&[window.values, room]);
    let mut values = model.graph.repeat(values, paths);
    let places = model.graph.indices(decoder.lag_steps().iter().map(|step| past + 1 - step));
    decoder.branch(model, &mut memory, paths, horizon.max(2) - 1);

    let (keys, mut drawn) = (model.recipe.column(Source::Key), Vec::new());
    for step in 0..horizon {
        let seed = Random::new(model.blueprint.config.train.seed, step as u64).bits();
        let distributions = model.by_argument(arguments);
        drawn.push(model.graph.draw(Draw { distribution, seed, keys }, [distributions, window.scale]));
        if step + 1 < horizon {
            let newest = model.standardise(drawn[step], window.scale, None);
            let newest = model.graph.reshape(newest, 1);
            values = model.graph.overwrite(values, past + step, newest);
            let features = model.graph.rows(features, step + 1..step + 2);
            let parts = [model.graph.pick(values, places, step), model.graph.repeat(features, paths)];
            let tokens = model.graph.concat(&parts);
            let hidden = decoder.advance(model, &mut memory, tokens, step);
            arguments = head(model, hidden);
        }
    }
    model.graph.stack(&drawn)
}
