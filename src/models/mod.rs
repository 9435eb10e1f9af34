//! Models. Each is a function from a configuration to a graph, and knows nothing of threads,
//! vectors or devices.

mod additive;
mod deep;
mod listing;
mod lone;
mod objective;
mod reading;

use serde::{Deserialize, Serialize};

use crate::config::{Auto, Config, DataConfig, Intervals, ModelConfig, ModelKind, RunConfig};
use crate::dataset::{Dataset, Schema};
use crate::error::{Error, Result, Warning};
use crate::graph::{Graph, Tensor};
use crate::loader::{Coding, Encoding, Reach, Recipe, Scaling};
use crate::table::Table;
use additive::Additive;
pub(crate) use additive::ample_rate;
use deep::Deep;
pub(crate) use deep::Explanation;
pub(crate) use lone::{Outline, Particulars};
pub(crate) use objective::{Criterion, Objective};

/// Each family of models, with the choices that it made from the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Architecture {
    Additive(Additive),
    Deep(Deep),
}

/// Everything about a model but its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Blueprint {
    pub(crate) config: Config,
    pub(crate) schema: Schema,
    pub(crate) encoding: Encoding,
    pub(crate) architecture: Architecture,
}

/// The windows that a model trains on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub(crate) reach: Reach,
    /// The past rows that a series needs, not to count as short. A window may read more.
    pub(crate) lags: usize,
    /// For a model that masks the rows that a window lacks: the fewest past ones that it trains on.
    pub(crate) min_lags: Option<usize>,
}

/// How a deep model is trained, unless the settings say otherwise.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Regimen {
    pub(crate) batch_size: usize,
    pub(crate) rate: f64,
    /// On little data, and on much.
    pub(crate) steps: [u64; 2],
}

/// The graph that trains a model, and what it reads.
pub(crate) struct Network {
    pub(crate) graph: Graph,
    pub(crate) recipe: Recipe,
    /// The scaled point forecast, then each quantile that the criterion reads.
    pub(crate) outputs: Vec<Tensor>,
    pub(crate) objective: Objective,
}

/// The graph that forecasts, with the same parameters. Only what is asked for is ever computed.
pub(crate) struct Forecaster {
    pub(crate) graph: Graph,
    pub(crate) recipe: Recipe,
    pub(crate) reach: Reach,
    /// The scaled point forecast, then each trained quantile.
    pub(crate) outputs: Vec<Tensor>,
    pub(crate) components: Vec<Component>,
    /// A row for each step ahead, with each sample path's scaled value.
    pub(crate) paths: Option<Tensor>,
    pub(crate) explanation: Option<Explanation>,
}

/// One of the terms that an output sums, over the horizon.
pub(crate) struct Component {
    pub(crate) name: String,
    pub(crate) value: Tensor,
}

/// That of a new model of `dataset`.
pub(crate) fn geometry(config: &Config, dataset: &Dataset) -> Result<Geometry> {
    let deep = Deep::choose(config, dataset)?;
    Ok(deep.map_or_else(|| additive::geometry(&config.model), |deep| deep.geometry(&config.model)))
}

/// The part of `config` that belongs to a model: not where one run happened or kept its files.
pub(crate) fn lasting_config(config: &Config, dataset: &Dataset) -> Config {
    let data = match config.model.kind {
        // The next table may have other columns, another frequency and another dialect.
        ModelKind::LagLlama => {
            let named = if dataset.is_corpus() { &config.data } else { dataset.config() };
            DataConfig {
                frequency: Auto::Auto,
                separator: Auto::Auto,
                decimal: Auto::Auto,
                table: None,
                ..named.clone()
            }
        }
        _ => dataset.schema().resolve(dataset.config()),
    };
    Config { data, model: config.model.clone(), train: config.train.without_files(), run: RunConfig::default() }
}

/// How a model remembers what it was trained on.
pub(crate) fn lasting_schema(dataset: &Dataset) -> Schema {
    if dataset.is_corpus() { Schema::blank() } else { dataset.schema().clone() }
}

impl Blueprint {
    /// Settles scalers and every automatic choice. Of `dataset`'s values it reads only those in `trained`, which
    /// lacks the last `held_out` steps.
    pub(crate) fn fit(dataset: &Dataset, trained: &Dataset, held_out: usize, config: &Config) -> Result<Self> {
        let (schema, model, deep) = (lasting_schema(trained), &config.model, Deep::choose(config, dataset)?);
        let deep = deep.map(|deep| deep.suited_to(trained, config)).transpose()?;
        let plain = || Scaling::new(model.normalization, false, model, &schema);
        let scaling = deep.as_ref().map_or_else(plain, |deep| deep.series_scaling(model, &schema));
        let encoding = match model.kind {
            ModelKind::LagLlama => Encoding::anonymous(scaling),
            _ => Encoding::fit(trained, scaling)?,
        };
        let architecture = match deep {
            Some(deep) => Architecture::Deep(deep.with_categories_of(&encoding)),
            None => Architecture::Additive(Additive::choose(config, &schema.calendar, &encoding, held_out)?),
        };
        let blueprint = Self { config: lasting_config(config, trained), schema, encoding, architecture };
        blueprint.check_architecture().map(|()| blueprint)
    }

    /// That of a general model whose weights come from elsewhere.
    pub(crate) fn without_data(config: &Config) -> Result<Self> {
        let (model, schema) = (&config.model, Schema::blank());
        let deep = Deep::without_data(config, &schema)?;
        let encoding = Encoding::anonymous(deep.series_scaling(model, &schema));
        let config = Config { train: config.train.without_files(), run: RunConfig::default(), ..config.clone() };
        Ok(Self { config, schema, encoding, architecture: Architecture::Deep(deep) })
    }

    /// Whether it knows no series, column or frequency in particular, and so can forecast any.
    pub(crate) fn is_general(&self) -> bool {
        self.config.model.kind == ModelKind::LagLlama
    }

    /// Whether a blueprint from a file holds together.
    pub(crate) fn check(&self) -> Result<()> {
        self.config.check()?;
        // A warm start would write there.
        if self.config.train != self.config.train.without_files() {
            return Err(Error::format("its settings name a file to write"));
        }
        if !self.encoding.lies_on(&self.schema.calendar) {
            return Err(Error::format("its training times are not possible ones"));
        }
        let Encoding { series, covariates, .. } = &self.encoding;
        let categorical = covariates.iter().map(|coding| matches!(coding, Coding::Levels(_)));
        let sound = series.is_empty() == self.is_general()
            && series.values().all(|identity| identity.code.is_some_and(|code| (code as usize) < series.len()))
            && categorical.eq(self.schema.covariates.iter().map(|covariate| covariate.categorical));
        sound.then_some(()).ok_or_else(|| Error::format("its series or covariates do not match their scalers"))?;
        self.check_architecture()
    }

    pub(crate) fn check_architecture(&self) -> Result<()> {
        match &self.architecture {
            Architecture::Additive(additive) => additive.check(self),
            Architecture::Deep(deep) => deep.check(&self.config, &self.schema.covariates),
        }
    }

    /// Refuses rows that the model cannot use.
    pub(crate) fn check_rows(&self, dataset: &Dataset) -> Result<()> {
        match &self.architecture {
            Architecture::Additive(additive) => additive.check_conditions(dataset),
            Architecture::Deep(deep) => deep.check_rows(dataset),
        }
    }

    /// What the training rows cannot teach the model.
    pub(crate) fn inspect(&self, trained: &Dataset) -> Result<Vec<Warning>> {
        match &self.architecture {
            Architecture::Additive(additive) => additive.inspect(self, trained),
            Architecture::Deep(_) => {
                Ok(deep::constant_covariates(self).into_iter().chain(deep::idle_augmentation(self)).collect())
            }
        }
    }

    /// The model's settings, with those of `newer` that no parameter depends on.
    pub(crate) fn settings_after(&self, newer: &ModelConfig) -> ModelConfig {
        let mut config = self.config.model.clone();
        match &self.architecture {
            Architecture::Additive(_) => {
                config.adopt_dates(newer);
                config.horizon = if config.look_back() == 0 { newer.horizon } else { config.horizon };
            }
            Architecture::Deep(deep) => deep.adopt(&mut config, newer),
        }
        config
    }

    pub(crate) fn geometry(&self) -> Geometry {
        self.deep().map_or_else(|| additive::geometry(&self.config.model), |deep| deep.geometry(&self.config.model))
    }

    /// The additive model finds its own.
    pub(crate) fn regimen(&self) -> Option<Regimen> {
        self.deep().map(Deep::regimen)
    }

    /// The steps for which a forecast of `horizon` steps reads the future covariates.
    pub(crate) fn steps_read(&self, horizon: usize) -> usize {
        if self.config.model.kind == ModelKind::Nhits { self.config.model.horizon } else { horizon }
    }

    /// Whether its forecasts come from random sample paths.
    pub(crate) fn draws_paths(&self) -> bool {
        self.deep().is_some_and(Deep::draws_paths)
    }

    fn deep(&self) -> Option<&Deep> {
        if let Architecture::Deep(deep) = &self.architecture { Some(deep) } else { None }
    }

    pub(crate) fn network(&self) -> Network {
        match &self.architecture {
            Architecture::Additive(additive) => additive.network(self),
            Architecture::Deep(deep) => deep.network(self),
        }
    }

    pub(crate) fn forecaster(&self) -> Forecaster {
        match &self.architecture {
            Architecture::Additive(additive) => additive.forecaster(self, None),
            Architecture::Deep(deep) => deep.forecaster(self),
        }
    }

    /// A forecaster in which each term of output number `output` stands apart, if that has terms.
    pub(crate) fn itemised(&self, output: usize) -> Option<Forecaster> {
        match &self.architecture {
            Architecture::Additive(additive) => Some(additive.forecaster(self, Some(output))),
            Architecture::Deep(deep) => {
                Some(deep.forecaster(self)).filter(|it| output == 0 && !it.components.is_empty())
            }
        }
    }

    fn additive(&self, what: &str) -> Result<&Additive> {
        let Architecture::Additive(additive) = &self.architecture else {
            let kind = self.config.model.kind;
            return Err(Error::argument(format!("only the additive model has a table of {what}, and this is {kind}")));
        };
        Ok(additive)
    }

    pub(crate) fn parameters(&self, weights: &[f32]) -> Result<Table> {
        self.additive("parameters")?.parameters(self, &self.network().graph, weights)
    }

    pub(crate) fn seasons(&self, weights: &[f32]) -> Result<Table> {
        self.additive("seasons")?.season_shapes(self, &self.network().graph, weights)
    }

    /// The quantiles that the graph itself forecasts.
    pub(crate) fn trained_quantiles(&self) -> &[f64] {
        match self.config.model.intervals {
            Intervals::Quantile => &self.config.model.quantiles,
            Intervals::Conformal => &[],
        }
    }
}
