//! Checkpoints: a fit's whole state, from which it goes on to the same bits.

use std::borrow::Cow;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::archive::{self, Archive, Format, Matrix};
use super::course::Course;
use super::fingerprint::Fingerprint;
use super::method::Method;
use super::parallel::join;
use super::start::Start;
use super::trainer::{Fit, Position, writes_files};
use crate::config::{Config, Solver};
use crate::dataset::Dataset;
use crate::device::{Decision, State};
use crate::error::{Error, Result};
use crate::models::{self, Blueprint};
use crate::threads::Threads;
use crate::{files, memory};

const FORMAT: Format = Format { name: "checkpoint", version: 1 };
const MOMENTS: [(&str, State); 2] = [("first_moment", State::FirstMoment), ("second_moment", State::SecondMoment)];
const START: &str = "starting_weights";

#[derive(Serialize, Deserialize)]
struct Contents<'a> {
    blueprint: Cow<'a, Blueprint>,
    data: Fingerprint,
    course: Course,
    page_rows: Option<usize>,
    position: Cow<'a, Position>,
    seconds: f64,
    is_warm: bool,
    device: Decision,
}

impl Fit {
    /// Writes the fit's state to `path`. A failure leaves the old file whole.
    pub(crate) fn save_checkpoint(&self, path: &Path) -> Result<()> {
        if let Some(Err(failure)) = &self.ending {
            return Err(failure.clone().at("no checkpoint was written"));
        }
        let mut position = Cow::Borrowed(&self.position);
        let mut moments = Vec::new();
        let mut buffers =
            vec![("weights", &self.weights), ("best_weights", &self.best), ("average_weights", &self.average)];
        match &self.method {
            Method::Direct(direct) => buffers.push((START, &direct.start)),
            Method::Descent(descent) => {
                for (name, state) in MOMENTS {
                    let mut values = memory::filled(self.weights.len(), 0.0, "the checkpoint")?;
                    match self.position.rate {
                        // An unfinished range test starts again, and ends the same.
                        None => position.to_mut().range_test.losses.clear(),
                        Some(_) => descent.plan.read(state, &mut values)?,
                    }
                    moments.push((name, values));
                }
            }
        }
        buffers.extend(moments.iter().map(|(name, values)| (*name, values)));
        let matrices: Vec<Matrix> =
            buffers.into_iter().map(|(name, values)| Matrix { name, shape: [1, values.len()], values }).collect();
        self.dataset.verify()?;
        let (blueprint, data) =
            (Cow::Borrowed(&*self.blueprint), *self.fingerprint.get_or_init(|| Fingerprint::of(&self.dataset)));
        let bytes = archive::write(
            FORMAT,
            &Contents {
                blueprint,
                data,
                course: self.course,
                page_rows: self.page_rows,
                position,
                seconds: self.seconds(),
                is_warm: self.is_warm,
                device: self.device.decision(),
            },
            &matrices,
        )?;
        files::replace(path, |out| out.write_all(&bytes))
    }

    /// Goes on from the checkpoint at `path`, which must come from the same data and settings.
    /// Only `run`, `train.max_seconds` and the checkpoint and log settings may differ.
    pub(crate) fn resume(dataset: &Dataset, config: &Config, path: &Path) -> Result<Self> {
        dataset.together(|| Self::restore(&dataset.for_fitting(), config, path))
    }

    fn restore(dataset: &Dataset, config: &Config, path: &Path) -> Result<Self> {
        let bytes = files::read(path)?;
        let at_path = |error: Error| error.at(path.display());
        let (saved, archive): (Contents, _) = Archive::open(FORMAT, &bytes).map_err(at_path)?;
        let (mut blueprint, position) = (saved.blueprint.into_owned(), saved.position.into_owned());
        dataset.verify_on(Threads::new(&config.run))?;
        let data =
            join(dataset, config, &format!("step {}", position.step))?.unwrap_or_else(|| Fingerprint::of(dataset));
        check_same_job(dataset, config, &mut blueprint, [&saved.data, &data]).map_err(at_path)?;
        blueprint.check().map_err(|cause| at_path(archive::damaged(FORMAT, cause)))?;
        if !is_possible(&position, &saved.course) || saved.page_rows == Some(0) {
            return Err(at_path(archive::damaged(FORMAT, "its position is not a possible one")));
        }

        let solver = if position.direct.is_some() { Solver::Direct } else { Solver::Gradient };
        let mut trainer = Self::set_up(
            dataset,
            config,
            Start::Resumed {
                blueprint: &blueprint,
                step: position.step,
                solver,
                is_warm: saved.is_warm,
                device: &saved.device,
                page_rows: saved.page_rows,
            },
            Some(data),
        )?;
        if (Course { total_steps: saved.course.total_steps, ..trainer.course }) != saved.course {
            return Err(at_path(archive::damaged(FORMAT, "its position does not fit the data")));
        }
        let mut course = saved.course;
        match &mut trainer.method {
            Method::Direct(direct) => {
                archive.read(START, &mut direct.start).map_err(at_path)?;
                archive.read("weights", &mut trainer.weights).map_err(at_path)?;
                course.total_steps = position.step + direct.steps_left(position.direct.unwrap_or_default());
            }
            Method::Descent(descent) => {
                for (name, state) in MOMENTS.into_iter().chain([("weights", State::Weights)]) {
                    archive.read(name, &mut trainer.weights).map_err(at_path)?;
                    descent.plan.write(state, &trainer.weights)?;
                }
            }
        }
        archive.read("best_weights", &mut trainer.best).map_err(at_path)?;
        archive.read("average_weights", &mut trainer.average).map_err(at_path)?;
        trainer.last_good.copy_from_slice(&trainer.weights);
        (trainer.earlier, trainer.course, trainer.position) = ((position.step, saved.seconds), course, position);
        super::history::reserve(&mut trainer.position.epochs, course.total_epochs());
        if writes_files(dataset) {
            files::remove_drafts(path);
        }
        Ok(trainer)
    }
}

/// Whether a fit could have got to `position`. The loop's arithmetic counts on it.
fn is_possible(position: &Position, course: &Course) -> bool {
    let Position { step, rate, range_test, epoch_loss: (_, windows), epochs, best, direct, .. } = position;
    // Far from overflowing, and from any real fit.
    const FAR: u64 = 1 << 62;
    *step <= course.total_steps
        && course.total_steps.max(*windows as u64) < FAR
        && (rate.is_some() || range_test.losses.is_empty())
        && epochs.iter().all(|epoch| epoch.number <= *step)
        && best.is_none_or(|best| best.number <= position.epoch())
        && direct.is_none_or(|stage| stage.is_possible())
}

/// Refuses a checkpoint whose `blueprint` and `saved` data are not of this dataset and these settings. The time limit may differ.
pub(super) fn check_same_job(
    dataset: &Dataset,
    config: &Config,
    blueprint: &mut Blueprint,
    [saved, data]: [&Fingerprint; 2],
) -> Result<()> {
    blueprint.config.train.max_seconds = config.train.max_seconds;
    let changes = models::lasting_config(config, dataset).changes_from(&blueprint.config);
    if !changes.is_empty() {
        return Err(Error::config(format!("the checkpoint comes from another configuration: {}", changes.join("; "))));
    }
    let (was, is) = (&blueprint.schema, models::lasting_schema(dataset));
    let calendar = (was.calendar != is.calendar).then(|| "the calendar differs".to_owned());
    let covariates = (was.covariates != is.covariates).then(|| "the covariates' roles or types differ".to_owned());
    match data.change_from(saved).or(calendar).or(covariates) {
        Some(change) => Err(Error::data(format!("the checkpoint comes from other data: {change}"))),
        None => Ok(()),
    }
}
