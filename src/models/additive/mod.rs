//! The additive model of Triebe et al., "NeuralProphet: Explainable Forecasting at Scale" (2021).
//!
//! ```text
//! baseline(t)     = trend(t) + Σ additive terms(t) + trend(t) × Σ multiplicative terms(t)
//! forecast(t + h) = baseline(t + h) + AR(y − baseline over the lags)[h] + F(past covariates' lags)[h]
//! quantile(t + h) = forecast(t + h) + a second set of the same terms
//! ```
//!
//! A term is a season, an event, or a covariate that is known ahead. The auto-regression reads what
//! the baseline leaves unexplained, and a missing lag repeats the one before it. Quantiles do not
//! pull on the point forecast's own terms.

mod builder;
mod choices;
mod covariates;
mod events;
mod inspection;
mod lags;
mod parameters;
mod roles;
mod seasons;
mod trend;

use serde::{Deserialize, Serialize};

use super::{Blueprint, Component, Criterion, Forecaster, Geometry, Network, Objective};
use crate::config::{Mode, ModelConfig, Normalization};
use crate::graph::{Graph, Read, Tensor};
use crate::loader::{Axis, Reach, Recipe, Source, Span};
use builder::{Builder, Curve, Term};
use seasons::Seasonality;

/// The choices made from the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Additive {
    axis: Axis,
    /// Whether `growth: auto` came to `discontinuous`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    jumps: bool,
    /// Where the trend may change, on the axis, and the same as times for people to read.
    changepoints: Vec<f32>,
    changepoint_times: Vec<String>,
    seasons: Vec<Seasonality>,
    /// The holidays of the training years, sorted.
    holidays: Vec<String>,
    /// The size of the typical series, in units of its scale's width. Multiplicative terms are
    /// divided by it, so that they learn at the pace of the others.
    typical_size: f32,
}

/// With no lags, each step is forecast on its own, so any horizon is a run of one-step windows.
pub(super) fn geometry(config: &ModelConfig) -> Geometry {
    let lags = config.look_back();
    Geometry { reach: Reach { lags, horizon: if lags == 0 { 1 } else { config.horizon } }, lags, min_lags: None }
}

/// The highest peak learning rate that a long fit gains from. Higher rates drift along directions that the loss hardly sees and that extrapolate badly. Lags
/// add the worst of them: a trend that the auto-regression undoes.
pub(crate) fn ample_rate(config: &ModelConfig) -> f64 {
    if config.ar_lags() == 0 { 0.02 } else { 0.01 }
}

/// The parts of one output that depend on time alone.
struct Baseline {
    trend: Curve,
    terms: Vec<Term>,
}

impl Additive {
    /// Takes out what follows from one series' own rows, and returns its size if that shapes the graph.
    pub(super) fn take_particulars(&mut self, config: &ModelConfig) -> Option<f32> {
        self.changepoint_times = Vec::new();
        let size = std::mem::replace(&mut self.typical_size, 1.0);
        self.multiplies(config).then_some(size)
    }

    pub(super) fn set_size(&mut self, size: f32) {
        self.typical_size = size;
    }

    fn multiplies(&self, config: &ModelConfig) -> bool {
        let modes = self.seasons.iter().map(|season| season.mode).chain([config.holiday_mode]);
        let modes = modes.chain(config.events.iter().map(|event| event.mode));
        modes.chain(config.covariates.iter().map(|term| term.mode)).any(|mode| mode == Mode::Multiplicative)
    }

    /// Whether two blueprints with the same settings, and with these choices, have the same graph.
    pub(super) fn builds_like(&self, blueprint: &Blueprint, other: &Self, its: &Blueprint) -> bool {
        let pace = |blueprint: &Blueprint| self.axis.pace(&blueprint.schema.calendar, &blueprint.encoding);
        (self.axis, &self.changepoints, &self.seasons) == (other.axis, &other.changepoints, &other.seasons)
            && (self.jumps, &self.holidays) == (other.jumps, &other.holidays)
            && pace(blueprint) == pace(its)
            && (self.typical_size == other.typical_size || !self.multiplies(&blueprint.config.model))
    }

    pub(super) fn network(&self, blueprint: &Blueprint) -> Network {
        let Forecaster { mut graph, mut recipe, reach, outputs, .. } = self.forecaster(blueprint, None);
        let criterion = Criterion::new(blueprint, &mut recipe);
        let truth = criterion.truth(&mut graph, Span::future(reach.horizon));
        let total = criterion.sum(&mut graph, &outputs, truth);
        Network { graph, recipe, outputs, objective: Objective { total, held_out: None, criterion } }
    }

    /// It has the components of output number `itemised`.
    pub(super) fn forecaster(&self, blueprint: &Blueprint, itemised: Option<usize>) -> Forecaster {
        let (mut graph, mut recipe) = (Graph::default(), Recipe::default());
        let (outputs, mut components) = self.build(blueprint, &mut graph, &mut recipe, itemised.is_some());
        let (reach, components) = (blueprint.geometry().reach, itemised.map(|output| components.swap_remove(output)));
        Forecaster {
            graph,
            recipe,
            reach,
            outputs,
            components: components.unwrap_or_default(),
            paths: None,
            explanation: None,
        }
    }

    /// The outputs, and for each the components that it sums. Only if `itemised` does each term
    /// have a component of its own. Otherwise terms are merged wherever that is quicker.
    fn build(
        &self,
        blueprint: &Blueprint,
        graph: &mut Graph,
        recipe: &mut Recipe,
        itemised: bool,
    ) -> (Vec<Tensor>, Vec<Vec<Component>>) {
        let (lags, horizon) = (blueprint.config.model.ar_lags(), blueprint.geometry().reach.horizon);
        let mut model = Builder::new(self, blueprint, graph, recipe, itemised);
        let networks = model.future_networks();

        let point = model.baseline(&networks);
        let mut history = Vec::new();
        if lags > 0 {
            let explained = model.over(Span::past(lags), &point, None);
            let explained = model.sum(&explained);
            history.push(model.auto_regression(explained));
        }
        history.extend(model.past_covariates());

        let mut parts = model.over(Span::future(horizon), &point, None);
        let trend = parts[0].value;
        parts.extend(model.heads(&history, horizon));
        let forecast = model.sum(&parts);

        let (mut outputs, mut components) = (vec![forecast], vec![parts]);
        for &quantile in blueprint.trained_quantiles() {
            model.quantile = Some(quantile);
            let baseline = model.baseline(&networks);
            let mut parts = model.over(Span::future(horizon), &baseline, Some(trend));
            parts.extend(model.heads(&history, horizon));
            let mut terms: Vec<Tensor> = parts.iter().map(|part| part.value).collect();
            terms.push(model.graph.detach(forecast));
            outputs.push(model.graph.sum(&terms));
            components.push(parts);
        }
        (outputs, components)
    }
}

impl Builder<'_> {
    fn baseline(&mut self, networks: &[covariates::Network]) -> Baseline {
        let trend = self.trend();
        let terms = [self.seasons(), self.events(), self.known_covariates(networks)];
        Baseline { trend, terms: terms.into_iter().flatten().collect() }
    }

    /// The trend over `span`, and then each term. A quantile is given the point forecast's trend.
    fn over(&mut self, span: Span, baseline: &Baseline, point_trend: Option<Tensor>) -> Vec<Component> {
        let trend = (baseline.trend)(self.graph, span);
        let (mut parts, mut shares) = (vec![Component { name: "trend".into(), value: trend }], Vec::new());
        for term in &baseline.terms {
            let part = Component { name: term.name.clone(), value: (term.curve)(self.graph, span) };
            if term.mode == Mode::Additive { &mut parts } else { &mut shares }.push(part);
        }
        if shares.is_empty() {
            return parts;
        }
        if !self.itemised {
            shares = vec![Component { name: String::new(), value: self.sum(&shares) }];
        }
        let (level, factor) = (self.level(span, trend, point_trend), self.additive.typical_size.recip());
        for Component { name, value } in shares {
            parts.push(Component { name, value: self.graph.multiply(level, value, factor) });
        }
        parts
    }

    /// What multiplicative terms are shares of. Under NeuralProphet's normalisations that is, as
    /// there, each output's own scaled trend, whose zero is not the target's.
    fn level(&mut self, span: Span, trend: Tensor, point_trend: Option<Tensor>) -> Tensor {
        if self.config.normalization != Normalization::Auto {
            return trend;
        }
        let trend = point_trend.map_or(trend, |trend| self.graph.detach(trend));
        let lift = self.graph.gather(self.recipe.column(Source::Lift), span, Read::Value);
        self.graph.sum(&[trend, lift])
    }

    fn sum(&mut self, parts: &[Component]) -> Tensor {
        self.graph.sum(&parts.iter().map(|part| part.value).collect::<Vec<_>>())
    }
}
