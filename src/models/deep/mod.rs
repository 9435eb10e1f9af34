//! The deep models. Each body reads a scaled window and its covariates, and gives the arguments of a
//! head for each step ahead: all at once, or one step after another along sample paths.

mod autoregression;
mod deepar;
mod dlinear;
mod head;
mod inputs;
mod inspection;
mod lag_llama;
mod layers;
mod nhits;
mod tft;

use serde::{Deserialize, Serialize};

use super::{Blueprint, Forecaster, Geometry, Network, Regimen};
use crate::calendar::Calendar;
use crate::config::{
    Config, Head, Intervals, ModelConfig, ModelKind, Normalization, TimeFeature, WindowScaling, within,
};
use crate::dataset::{Dataset, Role, Schema};
use crate::error::{Error, Result};
use crate::graph::Tensor;
use crate::loader::{Encoding, Reach, Scaling};
use autoregression::Decoder;
use inputs::Window;
pub(super) use inspection::constant_covariates;
pub(super) use lag_llama::idle_augmentation;
use layers::Builder;
pub(crate) use tft::Explanation;

const MAX_LAGS: usize = 65_536;
const MAX_HORIZON: usize = 4096;
const MAX_HIDDEN_SIZE: usize = 65_536;
const MAX_LAYERS: usize = 48;

/// The choices that shape a deep model, with every `auto` settled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Deep {
    /// Those that it was first trained with.
    lags: usize,
    scaling: WindowScaling,
    head: Head,
    time_features: Vec<TimeFeature>,
    /// How many series the first fit had, and how many categories each covariate. A later one may add rows to
    /// their embeddings, but no columns.
    categories: Vec<usize>,
    body: Body,
}

/// The registry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Body {
    Dlinear(dlinear::DLinear),
    Nhits(nhits::NHits),
    Deepar(deepar::DeepAr),
    Tft(tft::Tft),
    LagLlama(lag_llama::LagLlama),
}

/// What a kind of model takes for the shared settings that are `auto`.
struct Habits {
    lags: usize,
    scaling: WindowScaling,
    time_features: &'static [TimeFeature],
}

/// What the data suggests about the length of a window.
struct Lengths {
    horizon: usize,
    /// In steps, and 1 if there is none.
    season: usize,
    /// Of the median series, and of the longest.
    typical: usize,
    longest: usize,
}

impl Lengths {
    fn of(dataset: &Dataset, horizon: usize) -> Self {
        let (typical, longest) = (dataset.typical_length(), dataset.longest());
        Self { horizon, season: dataset.schema().calendar.season(), typical, longest }
    }

    /// So many horizons or seasons, if that leaves most of a typical series to learn from.
    fn look_back(&self, horizons: usize, seasons: usize) -> usize {
        let room = (self.typical / 3).max((2 * self.season).min(self.typical / 2));
        (horizons * self.horizon).max(seasons * self.season).max(16).min(room).clamp(1, MAX_LAGS)
    }
}

/// A model that forecasts its whole horizon at once.
trait Direct {
    fn forecast(&self, model: &mut Builder, window: &Window) -> Projection;
}

/// What such a model gives, in the window's own scale.
#[derive(Default)]
struct Projection {
    /// Each is a row with the head's first argument for every step ahead, then its second, and so on. They add up.
    parts: Vec<(String, Tensor)>,
    /// What is added to every argument that is a level of the target.
    level: Option<Tensor>,
    explanation: Option<Explanation>,
}

enum Way<'a> {
    Direct(&'a dyn Direct),
    Stepwise(&'a dyn Decoder),
}

impl Body {
    fn way(&self) -> Way<'_> {
        match self {
            Self::Dlinear(body) => Way::Direct(body),
            Self::Nhits(body) => Way::Direct(body),
            Self::Tft(body) => Way::Direct(body),
            Self::Deepar(body) => Way::Stepwise(body),
            Self::LagLlama(body) => Way::Stepwise(body),
        }
    }

    /// The kind, the covariates that it reads, and how it is usually trained.
    fn traits(&self) -> (ModelKind, &'static [Role], Regimen) {
        const ALL: &[Role] = &[Role::Static, Role::Past, Role::Future];
        match self {
            Self::Dlinear(_) => (ModelKind::Dlinear, &[], dlinear::REGIMEN),
            Self::Nhits(_) => (ModelKind::Nhits, ALL, nhits::REGIMEN),
            Self::Deepar(_) => (ModelKind::Deepar, &[Role::Static, Role::Future], deepar::REGIMEN),
            Self::Tft(_) => (ModelKind::Tft, ALL, tft::REGIMEN),
            Self::LagLlama(_) => (ModelKind::LagLlama, &[], lag_llama::REGIMEN),
        }
    }

    fn check(&self) -> Result<()> {
        match self {
            Self::Dlinear(body) => body.check(),
            Self::Nhits(body) => body.check(),
            Self::Deepar(body) => body.check(),
            Self::Tft(body) => body.check(),
            Self::LagLlama(body) => body.check(),
        }
    }
}

/// The width and the depth of a body.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Size {
    hidden_size: usize,
    layers: usize,
}

impl Size {
    fn choose(config: &ModelConfig, hidden_size: usize, layers: usize) -> Self {
        Self {
            hidden_size: config.hidden_size.given().unwrap_or(hidden_size),
            layers: config.layers.given().unwrap_or(layers),
        }
    }

    fn check(self) -> Result<()> {
        within("model.hidden_size", self.hidden_size, 1..=MAX_HIDDEN_SIZE)?;
        within("model.layers", self.layers, 1..=MAX_LAYERS)
    }
}

impl Deep {
    /// It reads the calendar and the series' lengths, and none of their values. The additive model gives `None`.
    pub(super) fn choose(config: &Config, dataset: &Dataset) -> Result<Option<Self>> {
        let (model, calendar) = (&config.model, &dataset.schema().calendar);
        let lengths = || Lengths::of(dataset, model.horizon);
        let (body, habits) = match model.kind {
            ModelKind::Additive => return Ok(None),
            ModelKind::Dlinear => dlinear::choose(model, &lengths()),
            ModelKind::Nhits => nhits::choose(model, &lengths()),
            ModelKind::Deepar => deepar::choose(model, &lengths(), calendar),
            ModelKind::Tft => tft::choose(model, &lengths()),
            ModelKind::LagLlama => lag_llama::choose(model),
        };
        Self::settle(config, dataset.schema(), body, habits).map(Some)
    }

    /// Only Lag-Llama chooses nothing from the data.
    pub(super) fn without_data(config: &Config, schema: &Schema) -> Result<Self> {
        let kind = config.model.kind;
        if kind != ModelKind::LagLlama {
            return Err(Error::config(format!(
                "model.kind is {kind}, but only lag_llama needs no data beside its tensors"
            )));
        }
        let (body, habits) = lag_llama::choose(&config.model);
        Self::settle(config, schema, body, habits)
    }

    fn settle(config: &Config, schema: &Schema, body: Body, habits: Habits) -> Result<Self> {
        let model = &config.model;
        // A general model's features must serve every frequency.
        let calendar = if model.kind == ModelKind::LagLlama { &Calendar::SECONDS } else { &schema.calendar };
        let head = head::choose(model, matches!(body.way(), Way::Stepwise(_)));
        let scaling = if head == Head::NegativeBinomial { WindowScaling::Mean } else { habits.scaling };
        let time_features = match model.time_features.clone().given() {
            Some(features) => calendar.resolve_features(&features)?,
            None if habits.time_features == [TimeFeature::Auto] => calendar.resolve_features(habits.time_features)?,
            None => habits.time_features.to_vec(),
        };
        let lags = model.lags.given().unwrap_or(habits.lags.max(model.min_lags.given().unwrap_or(0)));
        let deep = Self {
            lags,
            scaling: model.scaling.given().unwrap_or(scaling),
            head,
            time_features,
            categories: Vec::new(),
            body,
        };
        deep.check(config, &schema.covariates).map(|()| deep)
    }

    /// Makes the choices that rest on the training values.
    pub(super) fn suited_to(mut self, trained: &Dataset, config: &Config) -> Result<Self> {
        if matches!(self.body, Body::Deepar(_)) {
            deepar::suit(&mut self, trained, &config.model)?;
        }
        Ok(self)
    }

    pub(super) fn with_categories_of(self, encoding: &Encoding) -> Self {
        let counts = encoding.covariates.iter().map(|coding| coding.levels().map_or(0, <[_]>::len));
        Self { categories: [encoding.series.len()].into_iter().chain(counts).collect(), ..self }
    }

    /// How each series is brought into the range of f32 before its windows are scaled.
    pub(super) fn series_scaling(&self, config: &ModelConfig, schema: &Schema) -> Scaling {
        let normalization = match (config.normalization, self.scaling) {
            (Normalization::Auto, _) if self.head == Head::NegativeBinomial => Normalization::Off,
            (Normalization::Auto, _) if config.kind == ModelKind::LagLlama => Normalization::Absolute,
            (Normalization::Auto, WindowScaling::Mean) => Normalization::Absolute,
            (Normalization::Auto, WindowScaling::None) => Normalization::Standardize,
            (normalization, _) => normalization,
        };
        Scaling::new(normalization, self.scaling != WindowScaling::None, config, schema)
    }

    pub(super) fn regimen(&self) -> Regimen {
        self.body.traits().2
    }

    /// Whether it forecasts by drawing sample paths, and so as far ahead as it is asked.
    pub(super) fn draws_paths(&self) -> bool {
        matches!(self.body.way(), Way::Stepwise(_))
    }

    /// Takes the settings of `newer` that no parameter depends on.
    pub(super) fn adopt(&self, config: &mut ModelConfig, newer: &ModelConfig) {
        (config.min_lags, config.dropout, config.category_dropout) =
            (newer.min_lags, newer.dropout, newer.category_dropout);
        if head::distribution(self.head).is_some() && config.intervals == Intervals::Quantile {
            config.quantiles = newer.quantiles.clone();
        }
        if self.draws_paths() {
            (config.horizon, config.samples) = (newer.horizon, newer.samples);
        }
        if config.kind == ModelKind::LagLlama {
            (config.lags, config.rotary_scaling) = (newer.lags, newer.rotary_scaling);
            (config.augmentation, config.frequency_mask, config.frequency_mix) =
                (newer.augmentation, newer.frequency_mask, newer.frequency_mix);
        }
    }

    pub(super) fn geometry(&self, config: &ModelConfig) -> Geometry {
        let lags = config.lags.given().unwrap_or(self.lags);
        let (reach, usual) = match self.body.way() {
            Way::Direct(_) => (Reach { lags, horizon: config.horizon }, lags.div_ceil(3)),
            Way::Stepwise(decoder) => (autoregression::reach(decoder, lags, config.horizon), 1),
        };
        Geometry { reach, lags, min_lags: Some(config.min_lags.given().unwrap_or(usual)) }
    }

    pub(super) fn network(&self, blueprint: &Blueprint) -> Network {
        let mut model = Builder::new(self, blueprint);
        let (outputs, objective) = match self.body.way() {
            Way::Direct(body) => {
                let window = model.window(model.lags, model.lags, 0);
                let projection = body.forecast(&mut model, &window);
                let arguments = model.arguments(&projection);
                (model.outputs(arguments, &window), model.objective(arguments, &window))
            }
            Way::Stepwise(decoder) => autoregression::teach(&mut model, decoder),
        };
        Network { graph: model.graph, recipe: model.recipe, outputs, objective }
    }

    pub(super) fn forecaster(&self, blueprint: &Blueprint) -> Forecaster {
        let (mut model, config) = (Builder::new(self, blueprint), &blueprint.config.model);
        let reach = Reach { horizon: config.horizon, ..self.geometry(config).reach };
        let (mut components, mut paths, mut explanation) = (Vec::new(), None, None);
        let outputs = match self.body.way() {
            Way::Direct(body) => {
                let window = model.window(model.lags, model.lags, 0);
                let projection = body.forecast(&mut model, &window);
                let arguments = model.arguments(&projection);
                components = model.components(&projection, &window);
                explanation = projection.explanation;
                model.outputs(arguments, &window)
            }
            Way::Stepwise(decoder) => {
                let drawn = *paths.insert(autoregression::sample(&mut model, decoder));
                model.outputs_of_paths(drawn)
            }
        };
        Forecaster { graph: model.graph, recipe: model.recipe, reach, outputs, components, paths, explanation }
    }
}
