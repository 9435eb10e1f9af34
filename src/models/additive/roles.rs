//! What each covariate is to the model: a regressor, an event, or a season's condition.

use super::Additive;
use crate::config::{CovariateTerm, MAX_CHANGEPOINTS, MAX_HARMONICS, Mode, ModelConfig, Normalization};
use crate::dataset::{Covariate, Role, Schema};
use crate::error::{Error, Result, nearest};
use crate::loader::Coding;
use crate::models::Blueprint;

/// Each level of a past category gets its own matrix of lags × horizon.
const MAX_PAST_LEVELS: usize = 100;

/// A covariate that has weights of its own.
pub(super) struct Regressor<'a> {
    /// Its number in the schema.
    pub(super) index: usize,
    pub(super) name: &'a str,
    pub(super) role: Role,
    pub(super) coding: &'a Coding,
    pub(super) term: CovariateTerm,
}

impl Regressor<'_> {
    pub(super) fn levels(&self) -> Option<&[String]> {
        self.coding.levels()
    }

    pub(super) fn lags(&self, config: &ModelConfig) -> usize {
        self.term.lags.unwrap_or(config.ar_lags())
    }

    pub(super) fn component(&self) -> String {
        format!("{}_{}", self.role, self.name)
    }

    fn check(&self, config: &ModelConfig) -> Result<()> {
        let (name, is_past) = (self.name, self.role == Role::Past);
        let fault = if is_past && self.lags(config) == 0 {
            return Err(Error::config(format!("data.past: `{name}` is read through lags, but model.lags is 0")));
        } else if is_past && self.levels().is_some_and(|levels| levels.len() > MAX_PAST_LEVELS) {
            return Err(Error::limit(format!(
                "data.past: `{name}` has more than the limit of {MAX_PAST_LEVELS} categories"
            )));
        } else if is_past && self.term.mode == Mode::Multiplicative {
            "is in data.past, and so cannot be multiplicative"
        } else if !is_past && self.term.lags.is_some() {
            "has lags, but is not in data.past"
        } else if self.levels().is_some() && self.term.normalization != Normalization::Auto {
            "holds categories, which have no normalization"
        } else {
            return Ok(());
        };
        Err(Error::config(format!("model.covariates: `{name}` {fault}")))
    }
}

pub(super) fn covariate_number(schema: &Schema, name: &str) -> Option<usize> {
    schema.covariates.iter().position(|covariate| covariate.name == name)
}

impl Additive {
    /// The covariates that events and conditions read, each with the words for its use.
    pub(super) fn switches<'a>(&'a self, config: &'a ModelConfig) -> impl Iterator<Item = (&'a str, String)> {
        let events = config.events.iter().filter(|event| event.dates.is_empty());
        let events = events.map(|event| (&*event.name, format!("model.events: `{}` has no dates", event.name)));
        let conditions = self.seasons.iter().filter_map(|season| {
            Some((season.condition.as_deref()?, format!("model.seasonalities: `{}` has a condition", season.name)))
        });
        events.chain(conditions)
    }

    pub(super) fn regressors<'a>(&self, blueprint: &'a Blueprint) -> impl Iterator<Item = Regressor<'a>> + use<'a> {
        let config = &blueprint.config.model;
        let switches: Vec<String> = self.switches(config).map(|(name, _)| name.to_owned()).collect();
        let all = blueprint.schema.covariates.iter().zip(&blueprint.encoding.covariates).enumerate();
        all.filter(move |(_, (covariate, _))| !switches.contains(&covariate.name)).map(
            |(index, (covariate, coding))| Regressor {
                index,
                name: &covariate.name,
                role: covariate.role,
                coding,
                term: config.covariate(&covariate.name),
            },
        )
    }

    /// Whether the settings, the choices and the data's columns fit together.
    pub(in crate::models) fn check(&self, blueprint: &Blueprint) -> Result<()> {
        let (config, schema) = (&blueprint.config.model, &blueprint.schema);
        let sound = self.changepoints.len() <= MAX_CHANGEPOINTS
            && self.changepoints.is_sorted()
            && self.changepoints.iter().all(|time| (0.0..=1.0).contains(time))
            && self.holidays.is_sorted()
            && self.seasons.iter().all(|season| (1..=MAX_HARMONICS).contains(&season.harmonics));
        if !sound {
            return Err(Error::format("its changepoints, seasons or holidays are not possible ones"));
        }
        for (name, use_of_it) in self.switches(config) {
            let need = match covariate_number(schema, name).map(|index| &schema.covariates[index]) {
                Some(Covariate { role: Role::Future, categorical: false, .. }) => continue,
                Some(Covariate { role: Role::Future, .. }) => {
                    format!("`{name}` must hold numbers or flags, not categories")
                }
                _ => format!("data.future must list `{name}`"),
            };
            return Err(Error::config(format!("{use_of_it}, so {need}")));
        }
        let regressors: Vec<Regressor> = self.regressors(blueprint).collect();
        let names = || regressors.iter().map(|regressor| regressor.name);
        if let Some(CovariateTerm { name, .. }) =
            config.covariates.iter().find(|term| names().all(|name| name != term.name))
        {
            let cause = match (covariate_number(schema, name), nearest(name, names())) {
                (Some(_), _) => "an event or a season's condition, which has no settings here".to_owned(),
                (None, Some(near)) => format!("not a covariate; did you mean `{near}`?"),
                (None, None) => "not in data.static, data.past or data.future".to_owned(),
            };
            return Err(Error::config(format!("model.covariates: `{name}` is {cause}")));
        }
        regressors.iter().try_for_each(|regressor| regressor.check(config))?;
        if !config.past_layers.is_empty() && regressors.iter().all(|regressor| regressor.role != Role::Past) {
            return Err(Error::config("model.past_layers has no effect: data.past is empty"));
        }
        if !config.future_layers.is_empty() && self.known_regressors(blueprint).1.is_empty() {
            return Err(Error::config("model.future_layers has no effect: data.future has no numeric covariate"));
        }
        Ok(())
    }
}
