//! Models. Each is a function from a configuration to a graph, and knows nothing of threads,
//! vectors or devices.

mod additive;
mod listing;
mod objective;

use serde::{Deserialize, Serialize};

use crate::config::{Config, Intervals, ModelKind, RunConfig};
use crate::dataset::{Dataset, Schema};
use crate::error::{Error, Result, Warning};
use crate::graph::{Graph, Tensor};
use crate::loader::{Coding, Encoding, Reach, Recipe, Scaling};
use crate::table::Table;
pub(crate) use objective::Objective;

/// The registry: each kind of model, with the choices that it made from the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Architecture {
    Additive(additive::Additive),
}

/// Everything about a model but its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Blueprint {
    pub(crate) config: Config,
    pub(crate) schema: Schema,
    pub(crate) encoding: Encoding,
    pub(crate) architecture: Architecture,
}

/// A model's graph, and what it reads.
pub(crate) struct Network {
    pub(crate) graph: Graph,
    pub(crate) recipe: Recipe,
    /// The scaled point forecast, then each trained quantile.
    pub(crate) outputs: Vec<Tensor>,
    pub(crate) objective: Objective,
}

/// One of the terms that an output sums, over the horizon.
pub(crate) struct Component {
    pub(crate) name: String,
    pub(crate) value: Tensor,
}

/// The rows that one window of the configured model covers.
pub(crate) fn reach(config: &Config) -> Reach {
    match config.model.kind {
        ModelKind::Additive => additive::reach(&config.model),
    }
}

/// The highest peak learning rate that a long fit of the configured model gains from.
pub(crate) fn ample_rate(config: &Config) -> f64 {
    match config.model.kind {
        ModelKind::Additive => additive::ample_rate(&config.model),
    }
}

/// The part of `config` that belongs to a model: not where one run happened or kept its files.
pub(crate) fn lasting_config(config: &Config, dataset: &Dataset) -> Config {
    Config {
        data: dataset.schema().resolve(dataset.config()),
        model: config.model.clone(),
        train: config.train.without_files(),
        run: RunConfig::default(),
    }
}

impl Blueprint {
    /// Settles scalers and every automatic choice, from the training rows alone.
    pub(crate) fn fit(trained: &Dataset, config: &Config) -> Result<Self> {
        let schema = trained.schema().clone();
        let encoding = Encoding::fit(trained, Scaling::new(&config.model, &schema))?;
        let architecture = match config.model.kind {
            ModelKind::Additive => {
                Architecture::Additive(additive::Additive::choose(&config.model, &schema.calendar, &encoding)?)
            }
        };
        let blueprint = Self { config: lasting_config(config, trained), schema, encoding, architecture };
        blueprint.check_architecture().map(|()| blueprint)
    }

    /// Whether a blueprint from a file holds together.
    pub(crate) fn check(&self) -> Result<()> {
        self.config.check()?;
        let Encoding { series, covariates, .. } = &self.encoding;
        let categorical = covariates.iter().map(|coding| matches!(coding, Coding::Levels(_)));
        let sound = !series.is_empty()
            && series.values().all(|identity| identity.code.is_some_and(|code| (code as usize) < series.len()))
            && categorical.eq(self.schema.covariates.iter().map(|covariate| covariate.categorical));
        sound.then_some(()).ok_or_else(|| Error::format("its series or covariates do not match their scalers"))?;
        self.check_architecture()
    }

    fn check_architecture(&self) -> Result<()> {
        let Architecture::Additive(additive) = &self.architecture;
        additive.check(self)
    }

    /// Refuses rows that the model cannot use.
    pub(crate) fn check_rows(&self, dataset: &Dataset) -> Result<()> {
        let Architecture::Additive(additive) = &self.architecture;
        additive.check_conditions(dataset)
    }

    /// The same for training rows. It also notes what they cannot teach the model.
    pub(crate) fn inspect(&self, trained: &Dataset) -> Result<Vec<Warning>> {
        self.check_rows(trained)?;
        let Architecture::Additive(additive) = &self.architecture;
        additive.inspect(self, trained)
    }

    pub(crate) fn network(&self) -> Network {
        let (mut graph, mut recipe) = (Graph::default(), Recipe::default());
        let Architecture::Additive(additive) = &self.architecture;
        let (outputs, _) = additive.build(self, &mut graph, &mut recipe, false);
        let objective = Objective::new(self, &outputs, &mut graph, &mut recipe);
        Network { graph, recipe, outputs, objective }
    }

    /// A graph with the same parameters as the network's, in which each term of output number
    /// `output` stands apart.
    pub(crate) fn components(&self, output: usize) -> (Graph, Recipe, Vec<Component>) {
        let (mut graph, mut recipe) = (Graph::default(), Recipe::default());
        let Architecture::Additive(additive) = &self.architecture;
        let (_, mut components) = additive.build(self, &mut graph, &mut recipe, true);
        (graph, recipe, components.swap_remove(output))
    }

    pub(crate) fn parameters(&self, weights: &[f32]) -> Result<Table> {
        let Architecture::Additive(additive) = &self.architecture;
        additive.parameters(self, &self.network().graph, weights)
    }

    pub(crate) fn seasons(&self, weights: &[f32]) -> Result<Table> {
        let Architecture::Additive(additive) = &self.architecture;
        additive.season_shapes(self, &self.network().graph, weights)
    }

    /// The quantiles that the graph itself forecasts.
    pub(crate) fn trained_quantiles(&self) -> &[f64] {
        match self.config.model.intervals {
            Intervals::Quantile => &self.config.model.quantiles,
            Intervals::Conformal => &[],
        }
    }
}
