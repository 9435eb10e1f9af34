//! Readies a trainer: the split, the scalers, the frame, the plans and the first weights.

use std::cell::RefCell;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::clock::{Action, Clock};
use super::course::Course;
use super::descent::Descent;
use super::direct::{Direct, Stage, Task};
use super::feed::{self, Opening};
use super::fingerprint::Fingerprint;
use super::logs::Logs;
use super::method::Method;
use super::parallel::join;
use super::scorer::Scorer;
use super::start::Start;
use super::trainer::{Fit, Position, writes_files};
use super::windows::Windows;
use super::{history, range_test, regimen};
use crate::config::{Config, Intervals};
use crate::dataset::Dataset;
use crate::device::{Choice, Device, Work};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Graph;
use crate::memory;
use crate::threads::Threads;

/// Windows on which a finished fit is checked for divergence.
const SANITY_WINDOWS: usize = 256;

/// Training metrics are measured on one window in this many, and on no fewer than so many targets.
const MEASURED_ONE_IN: usize = 32;
const MEASURED_TARGETS: usize = 1024;

/// Where epochs are short, validation takes one window for so many of an epoch's, but no fewer than these.
const VALIDATED_ONE_IN: usize = 4;
const VALIDATED_WINDOWS: usize = 2048;

/// With pages, validation has no more targets than this, since conformal intervals keep every error.
const PAGED_TARGETS: usize = 1 << 22;

/// Beside the device's, a fit holds its latest, last good, best and averaged weights, the scorer's and the model's.
const HOST_COPIES: f64 = 6.0;

impl Fit {
    pub(crate) fn new(dataset: &Dataset, config: &Config) -> Result<Self> {
        Self::starting(dataset, config, Start::Fresh)
    }

    pub(crate) fn starting(dataset: &Dataset, config: &Config, start: Start) -> Result<Self> {
        dataset.together(|| Self::set_up(&dataset.for_fitting(), config, start, None))
    }

    /// A caller that has the `data`'s fingerprint has also joined the group.
    pub(super) fn set_up(dataset: &Dataset, config: &Config, start: Start, data: Option<Fingerprint>) -> Result<Self> {
        let clock = Clock::start();
        let data = if data.is_some() { data } else { join(dataset, config, &start)? };
        check_settings(dataset, config, start)?;
        let mut device = Choice::new(&config.run)?;
        let (split, blueprint) = start.settle(dataset, config)?;
        let blueprint = Arc::new(blueprint);
        blueprint.check_rows(dataset)?;
        let mut warnings = [dataset.warnings(), &split.warnings, &start.inspect(&blueprint, &split.trained)?].concat();
        let network = blueprint.network();
        let reach = blueprint.geometry().reach;
        let page_rows = match start {
            Start::Resumed { page_rows, .. } => page_rows,
            _ => feed::page_rows(dataset, &config.train, &network.recipe, reach)?,
        };
        let (catalogue, validation) = split.windows(&blueprint, &network.recipe, page_rows)?;
        let (windows, is_warm) = (catalogue.len(), start.is_warm());
        let settled = blueprint.regimen().map(|usual| regimen::settled(config, usual, windows, is_warm));
        let config = settled.as_ref().unwrap_or(config);
        let (train, mut course) = (&config.train, Course::new(&config.train, windows, is_warm));
        let validation = thinned(validation, config, &course, page_rows.is_some(), reach.horizon);

        let program = network.graph.forward_and_backward(network.objective.total);
        network.graph.check_size()?;
        check_room(&network.graph, device.bytes(&program, course.batch_size))?;
        let weights = start.weights(&network.graph, train.seed)?;
        let opening = Opening::new(catalogue, &course, program.flops(course.step_size), train.seed)?;
        let training = &opening.first;
        let sanity = training.sample(SANITY_WINDOWS);
        let rate = start.rate(config);
        let trials = rate.map_or(range_test::STEPS, |_| 0);
        let task = Task { config, network: &network, trained: &split.trained, course, trials, is_warm };
        let is_direct = page_rows.is_none() && start.is_direct(&task, &mut warnings)?;
        let origins = &training.origins[..course.step_size.min(training.len())];
        let work = Work {
            program: &program,
            batch_size: course.batch_size,
            frame: &training.frame,
            weights: &weights,
            origins,
        };
        settle_device(&mut device, start, &task, is_direct, &work)?;
        let scorer = Scorer::new(&device, &network)?;
        let (method, mut position, measured) = if is_direct {
            let (training, stage) = (Arc::new(opening.first), Stage::default());
            let direct = Direct::new(Box::new(device.clone()), &network, training.clone(), &weights)?;
            course = Course::whole(windows, direct.steps_left(stage));
            let position = Position { direct: Some(stage), ..Position::default() };
            (Method::Direct(direct), position, Some([training.clone(), training]))
        } else {
            let enough = (MEASURED_TARGETS / reach.horizon).max(SANITY_WINDOWS);
            let sample = || training.sample(enough.max(training.len() / MEASURED_ONE_IN));
            let measured = train.metrics.then(|| [sample(), training.clone()].map(Arc::new));
            let descent = Descent::new(&device, &network, program, opening, &weights, train, &course)?;
            (Method::Descent(Box::new(descent)), Position { rate, ..Position::default() }, measured)
        };
        history::reserve(&mut position.epochs, course.total_epochs());

        let resumed_at = if let Start::Resumed { step, .. } = start { Some(step) } else { None };
        let [log, board] = [&train.log, &train.tensorboard]
            .map(|path| path.as_deref().filter(|_| writes_files(dataset)).map(Path::new));
        let logs = Logs::open(log, board, resumed_at)?;
        let copy = |wanted: bool| memory::copied(if wanted { &weights[..] } else { &[] }, "the parameters");
        let averages = train.averaging.given().is_some_and(|share| share > 0.0);
        let (last_good, best, average) = (copy(true)?, copy(train.patience.is_some())?, copy(averages)?);
        let mut trainer = Self {
            config: config.clone(),
            dataset: dataset.clone(),
            fingerprint: data.map_or_else(OnceLock::new, OnceLock::from),
            offsets: None,
            page_rows,
            blueprint,
            graph: network.graph,
            device,
            method,
            scorer: RefCell::new(scorer),
            validation,
            sanity,
            measured,
            course,
            is_warm,
            position,
            ending: None,
            weights,
            last_good,
            best,
            average,
            clock,
            earlier: (0, 0.0),
            saved: (resumed_at.unwrap_or(0), 0.0),
            logs,
            short: split.short,
            warnings,
        };
        trainer.device.warn(&mut trainer.warnings);
        trainer.warn_of_thin_calibration("raise train.validation")?;
        trainer.clock.lap(Action::Precompute);
        Ok(trainer)
    }
}

/// The windows to validate on: all, unless that would take too long or too much memory.
fn thinned(all: Windows, config: &Config, course: &Course, is_paged: bool, horizon: usize) -> Windows {
    match (course.epoch_steps, config.model.intervals) {
        (Some(steps), Intervals::Quantile) => {
            all.sample((steps as usize * course.step_size / VALIDATED_ONE_IN).max(VALIDATED_WINDOWS))
        }
        _ if is_paged => all.sample(PAGED_TARGETS / horizon),
        _ => all,
    }
}

/// Settles `run.device: auto`. `work` is a step of gradient descent.
fn settle_device(device: &mut Choice, start: Start, task: &Task, is_direct: bool, work: &Work) -> Result<()> {
    let Task { trained, course, trials, .. } = task;
    if trained.group().is_some() {
        device.stay("a group trains on the CPU unless run.device names a GPU");
    } else if let Start::Resumed { device: earlier, .. } = start {
        device.keep(earlier)?;
    } else if is_direct {
        device.stay("the direct solver runs on the CPU");
    } else if device.is_large(work.program.flops(course.step_size), course.total_steps as f64 + *trials as f64) {
        device.race(work)?;
    }
    Ok(())
}

/// Refuses a model that memory cannot hold, before any of it is taken.
fn check_room(graph: &Graph, device_bytes: u64) -> Result<()> {
    let (bytes, count) =
        (HOST_COPIES * 4.0 * graph.weights_len() as f64 + device_bytes as f64, graph.parameter_count());
    let what = format!("training a model of {count} parameters");
    memory::check_room(bytes, &what, "lower its layers' widths, model.lags, model.horizon or run.threads")
}

pub(super) fn check_settings(dataset: &Dataset, config: &Config, start: Start) -> Result<()> {
    config.check()?;
    let general = if let Start::Warm { blueprint, .. } = start { Some(blueprint) } else { None };
    dataset.verify_on(Threads::new(&config.run))?;
    dataset.check_settings(&config.data, general.filter(|it| it.is_general()).map(|it| &it.config.data))?;
    let train = &config.train;
    match train.checkpoint.as_deref().map(Path::new) {
        None if train.checkpoint_steps.is_some() || train.checkpoint_seconds.is_some() => {
            Err(Error::config("a checkpoint interval is set, but train.checkpoint names no file"))
        }
        Some(_) if !writes_files(dataset) => Ok(()),
        Some(path) if path.is_dir() || path.parent().is_none_or(|folder| !folder.join(".").is_dir()) => {
            Err(Error::new(
                ErrorKind::NotFound,
                format!("train.checkpoint: {} is not a file in a folder that exists", path.display()),
            ))
        }
        _ => Ok(()),
    }
}
