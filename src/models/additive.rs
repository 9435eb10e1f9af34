//! The additive model of Triebe et al., "NeuralProphet: Explainable Forecasting at Scale" (2021).
//!
//! ```text
//! baseline(t)     = trend(t) + seasons(t) + Σ effect × covariate known ahead(t)
//! forecast(t + h) = baseline(t + h) + AR(y − baseline over the lags)[h] + Σ W · past covariate's lags [h]
//! quantile(t + h) = forecast(t + h) + a second set of the same terms
//! ```
//!
//! The auto-regression reads what the baseline leaves unexplained, and a missing lag repeats the
//! one before it. Quantiles do not pull on the point forecast's own terms.

use serde::{Deserialize, Serialize};

use super::Blueprint;
use crate::config::{Auto, Growth, Harmonics, ModelConfig, Sharing};
use crate::dataset::{Role, Schema};
use crate::error::{Error, Result};
use crate::graph::{Graph, Read, Tensor};
use crate::loader::{Axis, Coding, Encoding, Reach, Recipe, Season, Source, Span};

const DAY: u32 = 86_400;
const WEEK: u32 = 7 * DAY;
const YEAR: u32 = 365 * DAY + DAY / 4;

/// Each level of a past category gets its own matrix of lags × horizon.
const MAX_PAST_LEVELS: usize = 100;

/// The choices made from the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Additive {
    /// Where the slope may change, on the time axis from 0 to 1.
    changepoints: Vec<f32>,
    yearly_harmonics: usize,
    weekly_harmonics: usize,
    daily_harmonics: usize,
}

/// With no lags, each step is forecast on its own, so any horizon is a run of one-step windows.
pub(super) fn reach(config: &ModelConfig) -> Reach {
    Reach { lags: config.lags, horizon: if config.lags == 0 { 1 } else { config.horizon } }
}

/// Higher rates drift along directions that the loss hardly sees and that extrapolate badly. Lags
/// add the worst of them: a trend that the auto-regression undoes.
pub(super) fn ample_rate(config: &ModelConfig) -> f64 {
    if config.lags == 0 { 0.02 } else { 0.01 }
}

impl Additive {
    pub(super) fn choose(config: &ModelConfig, schema: &Schema, encoding: &Encoding) -> Result<Self> {
        for (covariate, coding) in
            schema.covariates.iter().zip(&encoding.covariates).filter(|(covariate, _)| covariate.role == Role::Past)
        {
            let name = &covariate.name;
            if config.lags == 0 {
                return Err(Error::config(format!("data.past: `{name}` is read through lags, but model.lags is 0")));
            }
            if matches!(coding, Coding::Levels(levels) if levels.len() > MAX_PAST_LEVELS) {
                return Err(Error::limit(format!(
                    "data.past: `{name}` has more than the limit of {MAX_PAST_LEVELS} categories"
                )));
            }
        }
        let count = match config.growth {
            Growth::Off => 0,
            Growth::Linear => config.changepoints.given().unwrap_or((encoding.longest / 12).min(10)),
        };
        let harmonics = |key, setting, period, usual| choose_harmonics(key, setting, period, usual, schema, encoding);
        Ok(Self {
            changepoints: (1..=count)
                .map(|index| (config.changepoints_range * index as f64 / (count + 1) as f64) as f32)
                .collect(),
            yearly_harmonics: harmonics("model.yearly_seasonality", config.yearly_seasonality, YEAR, 6)?,
            weekly_harmonics: harmonics("model.weekly_seasonality", config.weekly_seasonality, WEEK, 3)?,
            daily_harmonics: harmonics("model.daily_seasonality", config.daily_seasonality, DAY, 6)?,
        })
    }

    pub(super) fn build(&self, blueprint: &Blueprint, graph: &mut Graph, recipe: &mut Recipe) -> Vec<Tensor> {
        let Reach { lags, horizon } = reach(&blueprint.config.model);
        let mut model = Builder { additive: self, blueprint, graph, recipe, to_lines: None };

        let baseline = model.baseline("");
        let history = if lags > 0 { model.history(&baseline, Span::past(lags)) } else { Vec::new() };
        let terms = model.head("", &baseline, &history, horizon);
        let forecast = model.graph.sum(&terms);

        let mut outputs = vec![forecast];
        for quantile in blueprint.trained_quantiles() {
            let prefix = format!("q{quantile}.");
            let baseline = model.baseline(&prefix);
            let mut terms = model.head(&prefix, &baseline, &history, horizon);
            terms.push(model.graph.detach(forecast));
            outputs.push(model.graph.sum(&terms));
        }
        outputs
    }
}

fn choose_harmonics(
    key: &str,
    setting: Auto<Harmonics>,
    period: u32,
    usual: usize,
    schema: &Schema,
    encoding: &Encoding,
) -> Result<usize> {
    let step = schema.calendar.step_seconds();
    let exact = step.map_or(0.0, |step| f64::from(period) / step);
    let steps_in_period = exact.round();
    // Where steps divide the period, higher harmonics than these would only repeat the lower ones.
    let divides = (exact - steps_in_period).abs() < 0.01;
    let usual = if divides { usual.min((steps_in_period / 2.0).ceil() as usize) } else { usual };
    let history = step.unwrap_or(0.0) * encoding.longest as f64;
    // Two calendar years are half a day short of two mean ones.
    let twice_seen = history >= 2.0 * f64::from(period / DAY * DAY);
    match setting {
        Auto::Auto => Ok(if twice_seen && steps_in_period >= 2.0 { usual } else { 0 }),
        Auto::Given(Harmonics::Switch(false) | Harmonics::Count(0)) => Ok(0),
        Auto::Given(_) if step.is_none() => {
            Err(Error::config(format!("{key} needs dates, but the times are plain numbers")))
        }
        Auto::Given(_) if steps_in_period < 2.0 => {
            Err(Error::config(format!("{key} needs shorter steps than the data's frequency, {}", schema.calendar)))
        }
        Auto::Given(Harmonics::Switch(true)) => Ok(usual),
        Auto::Given(Harmonics::Count(count)) => Ok(count),
    }
}

/// One term of a baseline, ready to be read over any span.
type Curve = Box<dyn Fn(&mut Graph, Span) -> Tensor>;

struct Builder<'a> {
    additive: &'a Additive,
    blueprint: &'a Blueprint,
    graph: &'a mut Graph,
    recipe: &'a mut Recipe,
    /// The trend's constant matrix, which every quantile shares.
    to_lines: Option<Tensor>,
}

impl Builder<'_> {
    fn baseline(&mut self, prefix: &str) -> Vec<Curve> {
        let Additive { yearly_harmonics, weekly_harmonics, daily_harmonics, .. } = *self.additive;
        let mut curves = vec![self.trend(prefix)];
        curves.extend(self.seasons(format!("{prefix}yearly"), &[(YEAR, yearly_harmonics)]));
        // A week is whole days, so both repeat together and share one table.
        curves
            .extend(self.seasons(format!("{prefix}weekly_daily"), &[(WEEK, weekly_harmonics), (DAY, daily_harmonics)]));
        for (index, covariate) in
            self.blueprint.schema.covariates.iter().enumerate().filter(|(_, covariate)| covariate.role != Role::Past)
        {
            let (name, column) =
                (format!("{prefix}covariate.{}", covariate.name), self.recipe.column(Source::Covariate(index)));
            curves.push(match &self.blueprint.encoding.covariates[index] {
                Coding::Scaled(_) => {
                    let weight = self.graph.parameter(name, 1, 1);
                    Box::new(move |graph, span| graph.covariate(column, span, weight))
                }
                Coding::Levels(levels) => {
                    let effects = self.graph.parameter(name, 1, levels.len().max(1));
                    Box::new(move |graph, span| graph.lookup(column, span, effects))
                }
            });
        }
        curves
    }

    /// The parameters are a level, a common slope, and each segment's departure from that slope.
    /// A constant matrix turns them into each segment's own line, such that the lines meet.
    fn trend(&mut self, prefix: &str) -> Curve {
        let (config, knots) = (&self.blueprint.config.model, &self.additive.changepoints);
        let segments = knots.len() + 1;
        let count = match config.growth {
            Growth::Off => 1,
            Growth::Linear => 2 + segments,
        };
        let start = |segment: usize| if segment == 0 { 0.0 } else { knots[segment - 1] };
        let line = |parameter: usize, segment: usize| match parameter {
            0 => [1.0, 0.0],
            1 => [0.0, 1.0],
            _ if parameter - 2 == segment => [-start(segment), 1.0],
            _ if parameter - 2 < segment => [start(parameter - 1) - start(parameter - 2), 0.0],
            _ => [0.0, 0.0],
        };
        let to_lines = *self.to_lines.get_or_insert_with(|| {
            let rows = (0..count).flat_map(|parameter| (0..segments).flat_map(move |segment| line(parameter, segment)));
            self.graph.constant(rows.collect(), count)
        });
        let parameters = self.weights(format!("{prefix}trend"), count, config.trend_sharing);
        let lines = self.graph.linear(parameters, to_lines);

        let axis = if self.is_local(config.trend_sharing) { Axis::Series } else { Axis::Panel };
        let (time, pace) = (self.recipe.column(Source::Time(axis)), axis.pace(&self.blueprint.encoding) as f32);
        let knots = self.graph.constant(knots.clone(), 1);
        Box::new(move |graph, span| graph.trend(time, pace, span, lines, knots))
    }

    fn seasons(&mut self, name: String, periods: &[(u32, usize)]) -> Option<Curve> {
        let seasons = periods.iter().map(|&(period_seconds, harmonics)| Season { period_seconds, harmonics });
        let seasons: Vec<Season> = seasons.filter(|season| season.harmonics > 0).collect();
        let terms = seasons.iter().map(|season| 2 * season.harmonics).reduce(|a, b| a + b)?;
        let (table, weights) =
            (self.recipe.fourier(&seasons), self.weights(name, terms, self.blueprint.config.model.season_sharing));
        Some(Box::new(move |graph, span| graph.basis(table, span, weights)))
    }

    /// Lags already tell the series apart, and terms of their own on top of that overfit.
    fn is_local(&self, sharing: Sharing) -> bool {
        sharing == Sharing::Local || (sharing == Sharing::Auto && self.blueprint.config.model.lags == 0)
    }

    /// A row of weights. Local ones are the shared row plus each series' departure from it.
    fn weights(&mut self, name: String, count: usize, sharing: Sharing) -> Tensor {
        let series = self.blueprint.encoding.series.len();
        let shared = self.graph.parameter(name.clone(), 1, count);
        if !self.is_local(sharing) || series == 1 {
            return shared;
        }
        let departures = self.graph.parameter(format!("{name}.local"), series, count);
        self.graph.embed(self.recipe.column(Source::SeriesCode), departures, shared)
    }

    /// The named inputs that the forecast is a linear function of: the auto-regression's last
    /// hidden layer, and the lags of each past covariate.
    fn history(&mut self, baseline: &[Curve], past: Span) -> Vec<(String, Tensor)> {
        let terms: Vec<Tensor> = baseline.iter().map(|curve| curve(self.graph, past)).collect();
        let explained = self.graph.sum(&terms);
        let mut hidden = self.graph.residual(self.recipe.column(Source::Target), past, explained);
        for (layer, &width) in self.blueprint.config.model.ar_layers.iter().enumerate() {
            let inputs = self.graph.shape(hidden).cols;
            let weights =
                self.graph.random_parameter(format!("ar.{layer}.weights"), inputs, width, (2.0 / inputs as f64).sqrt());
            let bias = self.graph.parameter(format!("ar.{layer}.bias"), 1, width);
            hidden = self.graph.relu_layer(hidden, weights, bias);
        }
        let mut history = vec![("ar".to_owned(), hidden)];
        for (index, covariate) in
            self.blueprint.schema.covariates.iter().enumerate().filter(|(_, covariate)| covariate.role == Role::Past)
        {
            let (name, column) = (&covariate.name, self.recipe.column(Source::Covariate(index)));
            match &self.blueprint.encoding.covariates[index] {
                Coding::Scaled(_) => {
                    history.push((format!("past.{name}"), self.graph.gather(column, past, Read::Value)))
                }
                Coding::Levels(levels) => history.extend((0..levels.len()).map(|code| {
                    (format!("past_level.{code}.{name}"), self.graph.gather(column, past, Read::Indicator(code as f32)))
                })),
            }
        }
        history
    }

    /// The terms of one output over the horizon.
    fn head(&mut self, prefix: &str, baseline: &[Curve], history: &[(String, Tensor)], horizon: usize) -> Vec<Tensor> {
        let mut terms: Vec<Tensor> = baseline.iter().map(|curve| curve(self.graph, Span::future(horizon))).collect();
        for (name, input) in history {
            let weights = self.graph.parameter(format!("{prefix}{name}"), self.graph.shape(*input).cols, horizon);
            terms.push(self.graph.linear(*input, weights));
        }
        terms
    }
}
