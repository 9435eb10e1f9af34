//! Heads: from a network's last layer to forecasts, and to the loss that trains it.

use super::Projection;
use super::inputs::Window;
use super::layers::Builder;
use crate::config::{Head, Intervals, ModelConfig};
use crate::graph::{Distribution, Initial, Quantile, Shape, Tensor};
use crate::loader::Span;
use crate::models::{Component, Criterion, Objective};

pub(super) fn choose(config: &ModelConfig, draws_paths: bool) -> Head {
    config.head.given().unwrap_or(match config.quantiles.is_empty() || config.intervals == Intervals::Conformal {
        _ if draws_paths => Head::StudentT,
        true => Head::Point,
        false => Head::Quantile,
    })
}

pub(super) fn distribution(head: Head) -> Option<Distribution> {
    match head {
        Head::Point | Head::Quantile => None,
        Head::Normal => Some(Distribution::Normal),
        Head::StudentT => Some(Distribution::StudentT),
        Head::NegativeBinomial => Some(Distribution::NegativeBinomial),
    }
}

impl Builder<'_> {
    /// The arguments that the head takes for each step.
    pub(super) fn head_width(&self) -> usize {
        distribution(self.deep.head).map_or(1 + self.blueprint.trained_quantiles().len(), Distribution::arguments)
    }

    /// A bias that sets the quantiles apart as those of noise with a spread of about 1 are.
    pub(super) fn neutral_arguments(&self) -> Initial {
        let logistic = |level: f64| (0.58 * (level / (1.0 - level)).ln()) as f32;
        Initial::Levels(if self.deep.head == Head::Quantile {
            self.levels().into_iter().map(logistic).collect()
        } else {
            vec![0.0]
        })
    }

    /// From a row for each step to one row, argument by argument.
    pub(super) fn by_argument(&mut self, steps: Tensor) -> Tensor {
        let arguments = self.graph.transpose(steps);
        self.graph.flatten(arguments)
    }

    pub(super) fn arguments(&mut self, projection: &Projection) -> Tensor {
        let mut terms: Vec<Tensor> = projection.parts.iter().map(|(_, part)| *part).collect();
        let (horizon, width) = (self.config.horizon, self.head_width());
        let levels = match self.deep.head {
            Head::Point | Head::Quantile => width,
            Head::Normal | Head::StudentT => 1,
            Head::NegativeBinomial => 0,
        };
        if let Some(level) = projection.level {
            let spread =
                self.graph.constant((0..width * horizon).map(|at| f32::from(at < levels * horizon)).collect(), 1);
            terms.push(self.graph.linear(level, spread));
        }
        if let [only] = terms[..] { only } else { self.graph.sum(&terms) }
    }

    /// The median's level, and then each quantile's.
    fn levels(&self) -> Vec<f64> {
        [&[0.5], self.blueprint.trained_quantiles()].concat()
    }

    /// Each output's own columns, in the window's scale.
    fn split(&mut self, arguments: Tensor, outputs: usize) -> Vec<Tensor> {
        let steps = self.width(arguments) / outputs;
        (0..outputs).map(|output| self.graph.columns(arguments, output * steps..(output + 1) * steps)).collect()
    }

    /// The point forecast and each quantile, in the series' scale.
    pub(super) fn outputs(&mut self, arguments: Tensor, window: &Window) -> Vec<Tensor> {
        let Some(distribution) = distribution(self.deep.head) else {
            let restored = self.graph.restore(arguments, window.scale);
            return self.split(restored, self.head_width());
        };
        let quantiles = self.levels().into_iter().map(|level| Quantile { distribution, level });
        quantiles.map(|quantile| self.graph.quantile(quantile, [arguments, window.scale])).collect()
    }

    /// The same from sample paths, which have a row for each step. The value of rank `k` among `n` has on average
    /// the share `k / (n + 1)` of its distribution below it.
    pub(super) fn outputs_of_paths(&mut self, paths: Tensor) -> Vec<Tensor> {
        let (levels, count) = (self.levels(), self.width(paths));
        let rank = |level: &f64| ((level * (count + 1) as f64).round() as usize).clamp(1, count) - 1;
        let ranks = self.graph.indices(levels.iter().map(rank));
        let quantiles = self.graph.ranks(paths, ranks);
        let quantiles = self.by_argument(quantiles);
        self.split(quantiles, levels.len())
    }

    /// The loss over the horizon.
    pub(super) fn objective(&mut self, arguments: Tensor, window: &Window) -> Objective {
        let criterion = Criterion::new(self.blueprint, &mut self.recipe);
        let total = self.loss(arguments, window, Span::future(self.config.horizon), &criterion);
        Objective { total, held_out: Some(total), criterion }
    }

    pub(super) fn loss(&mut self, arguments: Tensor, window: &Window, span: Span, criterion: &Criterion) -> Tensor {
        let [targets, weights] = criterion.truth(&mut self.graph, span);
        let targets = window.truth.map_or(targets, |truth| {
            let first = self.width(truth) - 1 - span.back;
            self.graph.columns(truth, first..first + span.len)
        });
        if let Some(distribution) = distribution(self.deep.head) {
            return self.graph.likelihood(distribution, [arguments, window.scale], targets, weights);
        }
        let (targets, outputs) =
            (self.standardise(targets, window.scale, None), self.split(arguments, self.head_width()));
        criterion.sum(&mut self.graph, &outputs, [targets, weights])
    }

    /// The window's level, and then each part of the point forecast. A model of one part, or of counts, has none.
    pub(super) fn components(&mut self, projection: &Projection, window: &Window) -> Vec<Component> {
        if projection.parts.len() < 2 && projection.level.is_none() || self.deep.head == Head::NegativeBinomial {
            return Vec::new();
        }
        let (zero, horizon) = (self.graph.zeros(Shape::batch(1)), self.config.horizon);
        let level = self.graph.repeat(projection.level.unwrap_or(zero), horizon);
        let level = self.graph.flatten(level);
        let mut components = vec![Component { name: "level".into(), value: self.graph.restore(level, window.scale) }];
        let spread = self.graph.columns(window.scale, 1..2);
        for (name, part) in &projection.parts {
            let point = self.graph.columns(*part, 0..horizon);
            components.push(Component { name: name.clone(), value: self.graph.weigh(point, spread, 0) });
        }
        components
    }
}
