//! What the model's terms are made of: shared and local weights, their penalties, and hidden layers.

use std::ops::Range;

use super::Additive;
use crate::config::{Mode, ModelConfig, Sharing};
use crate::graph::{Graph, Shrinkage, Tensor};
use crate::loader::{Recipe, Source, Span};
use crate::models::Blueprint;

/// A function of time, ready to be read over any span.
pub(super) type Curve = Box<dyn Fn(&mut Graph, Span) -> Tensor>;

pub(super) struct Term {
    /// Its name among the components.
    pub(super) name: String,
    pub(super) mode: Mode,
    pub(super) curve: Curve,
}

/// A row of weights. With many series, each may add a row of departures to it.
pub(super) struct Weights {
    shared: Tensor,
    departures: Option<Tensor>,
    /// The row that each window reads.
    pub(super) row: Tensor,
}

pub(super) struct Builder<'a> {
    pub(super) additive: &'a Additive,
    pub(super) blueprint: &'a Blueprint,
    pub(super) config: &'a ModelConfig,
    pub(super) graph: &'a mut Graph,
    pub(super) recipe: &'a mut Recipe,
    pub(super) itemised: bool,
    /// The output that is being built, unless it is the point forecast.
    pub(super) quantile: Option<f64>,
    /// The trend's constant matrix, which all outputs share.
    pub(super) to_lines: Option<Tensor>,
}

/// Lags already tell the series apart, and terms of their own on top of that overfit, unless a
/// penalty ties them together.
pub(super) fn is_local(sharing: Sharing, sharing_penalty: f64, config: &ModelConfig) -> bool {
    sharing == Sharing::Local || (sharing == Sharing::Auto && (config.ar_lags() == 0 || sharing_penalty > 0.0))
}

/// The name that one output gives its own copy of a parameter.
pub(super) fn of_output(quantile: Option<f64>, name: &str) -> String {
    quantile.map_or_else(|| name.to_owned(), |quantile| format!("q{quantile}.{name}"))
}

/// The name of the series' departures from a parameter.
pub(super) fn of_series(name: &str) -> String {
    format!("local.{name}")
}

impl<'a> Builder<'a> {
    pub(super) fn new(
        additive: &'a Additive,
        blueprint: &'a Blueprint,
        graph: &'a mut Graph,
        recipe: &'a mut Recipe,
        itemised: bool,
    ) -> Self {
        let config = &blueprint.config.model;
        Self { additive, blueprint, config, graph, recipe, itemised, quantile: None, to_lines: None }
    }

    /// A matrix of the output in hand.
    pub(super) fn parameter(&mut self, name: &str, rows: usize, cols: usize) -> Tensor {
        self.graph.parameter(of_output(self.quantile, name), rows, cols)
    }

    pub(super) fn weights(&mut self, name: &str, count: usize, local: bool) -> Weights {
        let (shared, series) = (self.parameter(name, 1, count), self.blueprint.encoding.series.len());
        let departures = (local && series > 1).then(|| self.parameter(&of_series(name), series, count));
        let embed = |departures| self.graph.embed(self.recipe.column(Source::SeriesCode), departures, shared);
        Weights { shared, departures, row: departures.map_or(shared, embed) }
    }

    /// A penalty's strength for one output. The cost is a mean over the outputs.
    pub(super) fn each_output(&self, strength: f64) -> f64 {
        strength / (1 + self.blueprint.trained_quantiles().len()) as f64
    }

    /// Penalises `cols` of the shared weights, and of the mean series' departures.
    pub(super) fn shrink(&mut self, weights: &Weights, cols: Range<usize>, kind: Shrinkage, strength: f64) {
        self.graph.penalise(weights.shared, .., cols.clone(), kind, self.each_output(strength));
        self.penalise_departures(weights, cols, kind, strength);
    }

    pub(super) fn hasten(&mut self, weights: &Weights, col: usize, pace: f32) {
        [weights.shared].into_iter().chain(weights.departures).for_each(|matrix| self.graph.hasten(matrix, col, pace));
    }

    /// Penalises the mean square of the departures in `cols`.
    pub(super) fn tie(&mut self, weights: &Weights, cols: Range<usize>, strength: f64) {
        self.penalise_departures(weights, cols.clone(), Shrinkage::Squared, strength / cols.len().max(1) as f64);
    }

    fn penalise_departures(&mut self, weights: &Weights, cols: Range<usize>, kind: Shrinkage, strength: f64) {
        if let Some(departures) = weights.departures {
            let strength = self.each_output(strength) / self.blueprint.encoding.series.len() as f64;
            self.graph.penalise(departures, .., cols, kind, strength);
        }
    }

    /// Hidden ReLU layers that all outputs share. The weights start as He's normal noise.
    pub(super) fn layers(&mut self, name: &str, mut inputs: usize, widths: &[usize], bias_spread: f64) -> Layers {
        let layer = |(number, &width): (usize, &usize)| {
            let spread = (2.0 / inputs as f64).sqrt();
            let weights = self.graph.random_parameter(format!("{name}.{number}.weights"), inputs, width, spread);
            inputs = width;
            (weights, self.graph.random_parameter(format!("{name}.{number}.bias"), 1, width, bias_spread))
        };
        Layers(widths.iter().enumerate().map(layer).collect())
    }
}

/// The weights and bias of each layer.
#[derive(Clone)]
pub(super) struct Layers(Vec<(Tensor, Tensor)>);

impl Layers {
    pub(super) fn first_weights(&self) -> Option<Tensor> {
        self.0.first().map(|&(weights, _)| weights)
    }

    pub(super) fn apply(&self, graph: &mut Graph, input: Tensor) -> Tensor {
        self.0.iter().fold(input, |input, &(weights, bias)| graph.relu_layer(input, weights, bias))
    }
}
