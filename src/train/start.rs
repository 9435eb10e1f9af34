//! What a fit starts from: nothing, a fitted model, or a checkpoint.

use std::fmt;

use super::direct::{self, Task};
use super::split::Split;
use crate::config::{Config, ModelKind, Solver};
use crate::dataset::{Dataset, Series};
use crate::device::Decision;
use crate::error::{Error, Result, Warning};
use crate::graph::Graph;
use crate::models::{self, Blueprint};

/// On plain noise, an 80% interval that is trained on this many values covers about 63%.
const QUANTILE_VALUES: usize = 100;

/// Where a fit's weights come from.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    Fresh,
    /// A fitted model, and the peak rate that it was trained at.
    Warm {
        blueprint: &'a Blueprint,
        weights: &'a [f32],
        rate: Option<f64>,
    },
    /// A checkpoint, whose state the caller then restores.
    Resumed {
        blueprint: &'a Blueprint,
        step: u64,
        solver: Solver,
        is_warm: bool,
        device: &'a Decision,
        page_rows: Option<usize>,
    },
}

/// For a message, and to tell two ranks' starts apart.
impl fmt::Display for Start<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fresh => write!(out, "nothing"),
            Self::Warm { weights, .. } => write!(out, "model {:08x}", crc32fast::hash(bytemuck::cast_slice(weights))),
            Self::Resumed { step, .. } => write!(out, "step {step}"),
        }
    }
}

impl Start<'_> {
    pub(super) fn is_warm(self) -> bool {
        matches!(self, Self::Warm { .. } | Self::Resumed { is_warm: true, .. })
    }

    /// The rows to train on, and the model's blueprint. A warm start's has room for new series and categories.
    pub(super) fn settle(self, dataset: &Dataset, config: &Config) -> Result<(Split, Blueprint)> {
        if config.model.kind != ModelKind::LagLlama {
            dataset.refuse_corpus(&format!("model.kind {}", config.model.kind))?;
        }
        let split = |geometry| Split::new(dataset, config, geometry, self.is_warm());
        match self {
            Self::Fresh => {
                let split = split(models::geometry(config, dataset)?)?;
                Blueprint::fit(dataset, &split.trained, split.held_out, config).map(|blueprint| (split, blueprint))
            }
            Self::Warm { blueprint, .. } => {
                let mut blueprint = continued(blueprint, dataset, config)?;
                let split = split(blueprint.geometry())?;
                if !blueprint.is_general() {
                    blueprint.encoding.extend(&split.trained)?;
                }
                Ok((split, blueprint))
            }
            Self::Resumed { blueprint, .. } => Ok((split(blueprint.geometry())?, blueprint.clone())),
        }
    }

    /// What the `trained` rows cannot teach the model.
    pub(super) fn inspect(self, blueprint: &Blueprint, trained: &Dataset) -> Result<Vec<Warning>> {
        let mut warnings = blueprint.inspect(trained)?;
        let has_seen_enough = self.is_warm() && blueprint.encoding.longest >= QUANTILE_VALUES;
        if !(blueprint.trained_quantiles().is_empty() || has_seen_enough) {
            let observed = trained.all_series().flat_map(Series::target).filter(|value| !value.is_nan());
            if trained.gather(observed.take(QUANTILE_VALUES).count())?.iter().sum::<usize>() < QUANTILE_VALUES {
                let message =
                    format!("quantiles that are trained on fewer than {QUANTILE_VALUES} values are too narrow");
                warnings.push(Warning::new("narrow_quantiles", message));
            }
        }
        Ok(warnings)
    }

    /// The peak learning rate, unless a range test must find it.
    pub(super) fn rate(self, config: &Config) -> Option<f64> {
        config.train.learning_rate.given().or(match self {
            // A model from the direct solver has no rate, and a range test on a few new rows would find a reckless one.
            Self::Warm { rate, .. } => Some(rate.unwrap_or(models::ample_rate(&config.model))),
            Self::Fresh | Self::Resumed { .. } => None,
        })
    }

    pub(super) fn weights(self, graph: &Graph, seed: u64) -> Result<Vec<f32>> {
        let mut weights = graph.initial_weights(seed)?;
        if let Self::Warm { blueprint, weights: old, .. } = self {
            carry_over(&blueprint.network().graph, old, graph, &mut weights);
        }
        Ok(weights)
    }

    /// Whether the direct solver runs. It brings `warnings` into line with that.
    pub(super) fn is_direct(self, task: &Task, warnings: &mut Vec<Warning>) -> Result<bool> {
        let solver = if let Self::Resumed { solver, .. } = self { solver } else { task.config.train.solver };
        if solver == Solver::Direct {
            task.trained.refuse_group("the direct solver")?;
        }
        if task.trained.group().is_some() || !direct::is_chosen(solver, task, warnings)? {
            return Ok(false);
        }
        // No target is beyond the direct solver's reach.
        warnings.retain(|warning| warning.code != "unscaled");
        if let Self::Warm { blueprint, .. } = self
            && task.trained.all_series().all(|series| series.start() > blueprint.encoding.steps.start)
        {
            let message = "the direct solver fits only the rows that it is given, and these start later than the model's; give the whole history, or set train.solver: gradient";
            warnings.push(Warning::new("partial_history", message));
        }
        Ok(true)
    }
}

/// The blueprint of a warm start: the old one, with the new settings.
pub(crate) fn continued(old: &Blueprint, dataset: &Dataset, config: &Config) -> Result<Blueprint> {
    let only = |model| Config { model, ..Config::default() };
    let changes = only(config.model.clone()).changes_from(&only(old.settings_after(&config.model)));
    if !changes.is_empty() {
        return Err(Error::config(format!("a warm start keeps the model's settings, but {}", changes.join("; "))));
    }
    let (was, is) = (&old.schema, dataset.schema());
    if was.calendar != is.calendar && !old.is_general() {
        let [wants, has] = [was, is].map(|schema| schema.calendar.in_full());
        return Err(Error::data(format!("the model keeps its calendar, with {wants}, but the data has {has}")));
    }
    if was.covariates != is.covariates && !old.is_general() {
        let names = crate::error::listing(was.covariates.iter().map(|covariate| &covariate.name));
        return Err(Error::data(format!("the model needs its covariates, in the same roles and types: [{names}]")));
    }
    let (config, schema) = (models::lasting_config(config, dataset), models::lasting_schema(dataset));
    let blueprint = Blueprint { config, schema, ..old.clone() };
    blueprint.check_architecture().map(|()| blueprint)
}

/// Copies each old parameter into the corner of its namesake, which may have grown.
fn carry_over(old: &Graph, old_weights: &[f32], new: &Graph, weights: &mut [f32]) {
    for parameter in new.parameters() {
        let Some(known) = old.parameters().iter().find(|known| known.name == parameter.name) else { continue };
        for (row, known_row) in
            weights[parameter.range()].chunks_mut(parameter.cols).zip(old_weights[known.range()].chunks(known.cols))
        {
            row[..known.cols].copy_from_slice(known_row);
        }
    }
}
