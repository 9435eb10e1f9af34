//! Readies a trainer: the split, the scalers, the frame, the plans and the first weights.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use super::clock::{Action, Clock};
use super::course::Course;
use super::descent::Descent;
use super::direct::{self, Direct, Stage, Task};
use super::logs::Logs;
use super::method::Method;
use super::scorer::Scorer;
use super::trainer::{Position, Trainer};
use super::windows::{Split, Windows};
use super::{history, range_test};
use crate::config::{Config, DataConfig, Solver};
use crate::dataset::Dataset;
use crate::device;
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::graph::Graph;
use crate::loader::Rows;
use crate::memory;
use crate::models::{self, Blueprint};

/// Windows on which a finished fit is checked for divergence.
const SANITY_WINDOWS: usize = 256;

/// Training metrics are measured on one window in this many, and on no fewer than so many targets.
const MEASURED_ONE_IN: usize = 32;
const MEASURED_TARGETS: usize = 1024;

/// Where a fit's weights come from.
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
    },
}

impl Trainer {
    /// Prepares a fit. The work is done by [`Trainer::advance`].
    pub fn new(dataset: &Dataset, config: &Config) -> Result<Self> {
        Self::starting(dataset, config, Start::Fresh)
    }

    pub(crate) fn starting(dataset: &Dataset, config: &Config, start: Start) -> Result<Self> {
        let clock = Clock::start();
        check_settings(dataset, config)?;
        let device = device::open(&config.run)?;
        let split = Split::new(dataset, config, models::reach(config))?;
        let (blueprint, warm, resumed) = match start {
            Start::Fresh => (Blueprint::fit(&split.trained, config)?, None, None),
            Start::Warm { blueprint, weights, rate } => {
                (continued(blueprint, &split.trained, config)?, Some((blueprint, weights, rate)), None)
            }
            Start::Resumed { blueprint, step, solver } => (blueprint.clone(), None, Some((step, solver))),
        };
        let unlearnt = blueprint.inspect(&split.trained)?;
        let network = blueprint.network();
        let mut weights = network.graph.initial_weights(config.train.seed)?;
        if let Some((old, old_weights, _)) = warm {
            carry_over(&old.network().graph, old_weights, &network.graph, &mut weights);
        }

        let (encoding, trained) = (&blueprint.encoding, Some(&split.trained));
        let identities = encoding.identify(&split.trained);
        let frame = Arc::new(network.recipe.frame(&Rows {
            dataset,
            encoding,
            identities: &identities,
            layout: &split.layout,
            trained,
        })?);
        let (train, windows) = (&config.train, split.training.len());
        let training = Windows::new(frame, split.training, &split.layout, &identities);
        let (validation, sanity) = (training.at(split.validation), training.sample(SANITY_WINDOWS));

        let mut course = Course::new(train, windows, warm.is_some());
        // A model from the direct solver has no rate, and a range test on a few new rows would find a reckless one.
        let rate = train.learning_rate.given().or(warm.map(|(.., rate)| rate.unwrap_or(models::ample_rate(config))));
        let mut warnings = [dataset.warnings(), &split.warnings, &unlearnt].concat();
        let trials = rate.map_or(range_test::STEPS, |_| 0);
        let task = Task { config, network: &network, trained: &split.trained, course, trials, is_warm: warm.is_some() };
        let is_direct = direct::is_chosen(resumed.map_or(train.solver, |(_, solver)| solver), &task, &mut warnings)?;
        // No target is beyond the direct solver's reach.
        warnings.retain(|warning| !(is_direct && warning.code == "unscaled"));
        let starts = || (0..dataset.series_count()).map(|series| dataset.series(series).start());
        if is_direct && warm.is_some_and(|(old, ..)| starts().all(|start| start > old.encoding.steps.start)) {
            let message = "the direct solver fits only the rows that it is given, and these start later than the model's; give the whole history, or set train.solver: gradient";
            warnings.push(Warning::new("partial_history", message));
        }
        let (description, scorer) = (device.describe(), Scorer::new(&*device, &network)?);
        let (method, mut position, measured) = if is_direct {
            let (training, stage) = (Arc::new(training), Stage::default());
            let direct = Direct::new(device, &network, training.clone(), &weights)?;
            course = Course::whole(windows, direct.steps_left(stage));
            (
                Method::Direct(direct),
                Position { direct: Some(stage), ..Position::default() },
                Some([training.clone(), training]),
            )
        } else {
            let enough =
                (MEASURED_TARGETS / models::reach(config).horizon).max(SANITY_WINDOWS).max(windows / MEASURED_ONE_IN);
            let measured = train.metrics.then(|| [training.sample(enough), training.clone()].map(Arc::new));
            let descent = Descent::new(&*device, &network, training, &weights, train, &course)?;
            (Method::Descent(Box::new(descent)), Position { rate, ..Position::default() }, measured)
        };
        history::reserve(&mut position.epochs, course.total_epochs());

        let resumed_at = resumed.map(|(step, _)| step);
        let logs =
            Logs::open(train.log.as_deref().map(Path::new), train.tensorboard.as_deref().map(Path::new), resumed_at)?;
        let copy = || memory::copied(&weights, "the parameters");
        let (last_good, best) = (copy()?, if train.patience.is_some() { copy()? } else { Vec::new() });
        let mut trainer = Self {
            config: config.clone(),
            dataset: dataset.clone(),
            blueprint: Arc::new(blueprint),
            graph: network.graph,
            device: description,
            method,
            scorer: RefCell::new(scorer),
            validation,
            sanity,
            measured,
            course,
            position,
            ending: None,
            weights,
            last_good,
            best,
            clock,
            earlier: (0, 0.0),
            saved: (resumed_at.unwrap_or(0), 0.0),
            logs,
            cancel: None,
            short: split.short,
            warnings,
        };
        trainer.warn_of_thin_calibration("raise train.validation");
        trainer.clock.lap(Action::Precompute);
        Ok(trainer)
    }
}

fn check_settings(dataset: &Dataset, config: &Config) -> Result<()> {
    config.check()?;
    let (given, built_with) = (&config.data, dataset.config());
    if ![&DataConfig::default(), built_with, &dataset.schema().resolve(built_with)].contains(&given) {
        let [given, built_with] = [given, built_with].map(|data| Config { data: data.clone(), ..Config::default() });
        let changes = given.changes_from(&built_with).join("; ");
        return Err(Error::config(format!("the dataset was built with other settings: {changes}")));
    }
    let train = &config.train;
    match train.checkpoint.as_deref().map(Path::new) {
        None if train.checkpoint_steps.is_some() || train.checkpoint_seconds.is_some() => {
            Err(Error::config("a checkpoint interval is set, but train.checkpoint names no file"))
        }
        Some(path) if path.is_dir() || path.parent().is_none_or(|folder| !folder.join(".").is_dir()) => {
            Err(Error::new(
                ErrorKind::NotFound,
                format!("train.checkpoint: {} is not a file in a folder that exists", path.display()),
            ))
        }
        _ => Ok(()),
    }
}

/// The blueprint of a warm start: the old one, with room for new series and categories.
fn continued(old: &Blueprint, trained: &Dataset, config: &Config) -> Result<Blueprint> {
    let model = |config: &Config| Config { model: config.model.clone(), ..Config::default() };
    let mut before = model(&old.config);
    if models::reach(config) == models::reach(&before) {
        before.model.horizon = config.model.horizon;
    }
    before.model.adopt_dates(&config.model);
    let changes = model(config).changes_from(&before);
    if !changes.is_empty() {
        return Err(Error::config(format!("a warm start keeps the model's settings, but {}", changes.join("; "))));
    }
    let (was, is) = (&old.schema, trained.schema());
    if was.calendar != is.calendar {
        let calendars = format!("the model's frequency is {} and the data's is {}", was.calendar, is.calendar);
        return Err(Error::data(format!("a warm start needs the model's calendar, zone and grid: {calendars}")));
    }
    if was.covariates != is.covariates {
        let names = crate::error::listing(was.covariates.iter().map(|covariate| &covariate.name));
        return Err(Error::data(format!(
            "a warm start needs the model's covariates, in the same roles and types: [{names}]"
        )));
    }
    let mut blueprint =
        Blueprint { config: models::lasting_config(config, trained), schema: is.clone(), ..old.clone() };
    blueprint.encoding.extend(trained)?;
    Ok(blueprint)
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
