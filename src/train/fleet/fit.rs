//! A fleet's fit. The host advances it as it does any other, and a step is a series.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::iter::{IntoParallelRefMutIterator, ParallelIterator};

use super::member::Member;
use super::worker::{Finished, Job, Queue, Round, Worker};
use super::{Fault, Fleet, Outcome, Status, lone_run};
use crate::config::{Config, TrainConfig};
use crate::dataset::Dataset;
use crate::device::Choice;
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::memory;
use crate::models::{self, Blueprint};
use crate::threads::Threads;
use crate::train::clock::{Action, Clock};
use crate::train::direct::LoneSolver;
use crate::train::setup::check_settings;
use crate::train::signals::checkpoint_is_due;
use crate::train::{Budget, Fitted, Progress, Start, continued};

/// So many of the longest series may be tried, to learn whether the settings suit any.
const TRIED: usize = 16;

/// A worker takes so many quick fits at a time, which then share their matrices.
const QUICK_RUN: usize = 16;

/// The workers stop this often, in seconds, for the checkpoint and the time limit.
const ROUND: f64 = 1.0;

/// What a fleet's fit starts from.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    Nothing,
    /// One model, which each series goes on from.
    Model(&'a Fitted),
    Fleet(&'a Blueprint, &'a Fleet),
}

pub(crate) struct FleetFit {
    pub(super) config: Config,
    pub(super) job: Arc<Job>,
    queue: Queue,
    pub(super) workers: Vec<Worker>,
    /// For each series. Until its fit ends, that is the model that it starts from.
    outcomes: Vec<Outcome>,
    /// What each series' fit noticed, once it has ended.
    pub(super) notices: Vec<Option<Vec<Warning>>>,
    /// The series of an earlier fleet that the dataset lacks.
    others: Vec<(String, Outcome)>,
    pub(super) step: u64,
    pub(super) is_done: bool,
    pub(super) clock: Clock,
    /// The steps and seconds that came before a resume.
    pub(super) earlier: (u64, f64),
    /// The step and seconds of the latest checkpoint.
    pub(super) saved: (u64, f64),
    pub(super) warnings: Vec<Warning>,
}

impl FleetFit {
    pub(crate) fn new(dataset: &Dataset, config: &Config, origin: Origin) -> Result<Self> {
        let clock = Clock::start();
        let start = match origin {
            Origin::Nothing => Start::Fresh,
            Origin::Model(model) => Start::Warm { blueprint: &model.blueprint, weights: &[], rate: None },
            Origin::Fleet(blueprint, _) => Start::Warm { blueprint, weights: &[], rate: None },
        };
        check_settings(dataset, config, start)?;
        dataset.refuse_corpus("train.per_series")?;
        let train = TrainConfig { max_seconds: None, ..config.train.without_files() };
        let each = Config { train, run: lone_run(&config.run), ..config.clone() };
        Choice::new(&each.run)?;

        let count = dataset.series_count();
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_cached_key(|&series| {
            let series = dataset.series(series);
            (Reverse(series.target().len() - series.missing()), series.target().len(), series.start())
        });
        let tried = || order.iter().take(TRIED).map(|&series| (series, dataset.subset(series..series + 1)));
        let pending = Err(Fault::new(Status::Pending, "the fit has not reached it"));
        let (mut outcomes, mut others) = (memory::filled(count, pending, "the fleet")?, Vec::new());
        let common = match origin {
            Origin::Nothing => first_success(tried().map(|(_, one)| Blueprint::fit(&one, &one, 0, config)))?,
            Origin::Model(Fitted { blueprint, weights, offsets, summary }) => {
                if !blueprint.is_general() {
                    let advice = "start from a fleet or a Lag-Llama, or set it to false";
                    return Err(Error::config(format!(
                        "train.per_series is true, but the model is no fleet; {advice}"
                    )));
                }
                let (graph, rate) = (blueprint.network().graph, summary.learning_rate);
                outcomes.fill(Ok(Arc::new(Member::new(blueprint, &graph, [weights, offsets], rate, &mut None)?)));
                continued(blueprint, dataset, config)?
            }
            Origin::Fleet(common, fleet) => {
                let mut is_absent = vec![true; fleet.outcomes.len()];
                for (outcome, place) in outcomes.iter_mut().zip(fleet.find(dataset)) {
                    place.inspect(|&place| is_absent[place] = false);
                    if let Some(Ok(member)) = place.map(|place| &fleet.outcomes[place].1) {
                        *outcome = Ok(member.clone());
                    }
                }
                others.extend(fleet.outcomes.iter().zip(is_absent).filter(|it| it.1).map(|it| it.0.clone()));
                continued(common, dataset, config)?
            }
        };
        let common = Arc::new(Blueprint { config: models::lasting_config(config, dataset), ..common });
        let job = Arc::new(Job { dataset: dataset.clone(), config: each, common });

        // A setting that the longest series cannot use is the user's fault, and not a series'.
        let trial =
            |(series, one): (usize, Dataset)| job.start(&one, outcomes[series].as_deref().ok())?.check_validation();
        if let Err(error) = first_success(tried().map(trial))
            && error.kind() != ErrorKind::Data
        {
            return Err(error);
        }

        let threads = Threads::new(&config.run).count().min(count);
        let is_quick = matches!(origin, Origin::Nothing) && LoneSolver::may_suit(&job.config);
        let run = if is_quick { (count / (8 * threads)).clamp(1, QUICK_RUN) } else { 1 };
        let mut fit = Self {
            config: config.clone(),
            job,
            queue: Queue { series: order, taken: 0.into(), run },
            workers: (0..threads).map(|_| Worker::default()).collect(),
            outcomes,
            notices: memory::filled(count, None, "the fleet")?,
            others,
            step: 0,
            is_done: false,
            clock,
            earlier: (0, 0.0),
            saved: (0, 0.0),
            warnings: dataset.warnings().to_vec(),
        };
        fit.clock.lap(Action::Precompute);
        Ok(fit)
    }

    /// Takes up the series that a checkpoint had finished. It must come before any work.
    pub(super) fn restore(&mut self, fleet: &Fleet, notices: Vec<Option<Vec<Warning>>>) {
        self.outcomes.iter_mut().zip(&fleet.outcomes).for_each(|(own, (_, outcome))| own.clone_from(outcome));
        self.queue.series.retain(|&series| notices[series].is_none());
        (self.step, self.notices) = (notices.iter().flatten().count() as u64, notices);
    }

    pub(super) fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// The fleet as it stands, and its settings and columns.
    pub(crate) fn fitted(&self) -> (Arc<Blueprint>, Fleet) {
        let own = self.job.dataset.all_series().map(|series| series.id()).zip(self.outcomes.iter().cloned());
        let outcomes = own.chain(self.others.iter().cloned()).collect();
        (self.job.common.clone(), Fleet::new(outcomes, self.job.config.run.device.clone()))
    }

    pub(crate) fn spend(&mut self, budget: &mut Budget) -> Result<Progress> {
        if !self.is_done {
            self.clock.lap(Action::Callbacks);
        }
        while !self.is_done {
            budget.check_cancelled()?;
            if !self.is_over() {
                self.round(budget)?;
            }
            if self.is_over() {
                self.checkpoint()?;
                self.finish();
            } else if checkpoint_is_due(&self.config.train, &self.clock, self.step, self.saved) {
                self.checkpoint()?;
            }
            if budget.is_spent() {
                break;
            }
        }
        Ok(self.progress())
    }

    fn round(&mut self, budget: &mut Budget) -> Result<()> {
        let Self { config: Config { train, .. }, job, queue, workers, outcomes, .. } = self;
        let to_checkpoint = train.checkpoint_steps.map_or(u64::MAX, |every| every - self.step % every);
        let limits = [train.max_seconds.map(|limit| limit - self.clock.working_seconds()), train.checkpoint_seconds];
        let end = Instant::now() + Duration::from_secs_f64(limits.into_iter().flatten().fold(ROUND, f64::min).max(0.0));
        let round = Round { job, queue, outcomes, budget, steps: budget.steps.min(to_checkpoint).into(), end };
        let outcome = match &mut workers[..] {
            [only] => Ok(only.work(&round)),
            workers => Threads::new(&self.config.run)
                .install(|| workers.par_iter_mut().try_for_each(|worker| worker.work(&round))),
        };
        for Finished { series, outcome, warnings } in self.workers.iter_mut().flat_map(|it| it.finished.drain(..)) {
            (self.outcomes[series], self.notices[series]) = (outcome, Some(warnings));
            (self.step, budget.steps) = (self.step + 1, budget.steps - 1);
        }
        self.clock.lap(Action::Solve);
        outcome?
    }

    fn is_over(&self) -> bool {
        let out_of_time = self.config.train.max_seconds.is_some_and(|limit| self.clock.working_seconds() >= limit);
        self.step == self.outcomes.len() as u64 || (out_of_time && self.clock.total(Action::Solve).calls > 0)
    }

    fn finish(&mut self) {
        self.workers.fill_with(Worker::default);
        self.warn();
        self.is_done = true;
    }

    fn checkpoint(&mut self) -> Result<()> {
        let Some(path) = &self.config.train.checkpoint else { return Ok(()) };
        let outcome = self.save_checkpoint(Path::new(path));
        self.clock.lap(Action::Checkpoint);
        outcome.map(|()| self.saved = (self.step, self.clock.elapsed.as_secs_f64()))
    }
}

/// Or else the first error.
fn first_success<T>(mut attempts: impl Iterator<Item = Result<T>>) -> Result<T> {
    let first = attempts.next().unwrap_or_else(|| Err(Error::data("there is no series to fit")));
    first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))
}
