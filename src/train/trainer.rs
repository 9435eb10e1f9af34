//! The training loop. The host advances it by a number of steps or milliseconds at a time, and
//! where it pauses changes nothing about the result.

use std::cell::RefCell;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::clock::{Action, Clock};
use super::course::Course;
use super::direct::Stage;
use super::fingerprint::Fingerprint;
use super::history::{self, Epoch};
use super::logs::Logs;
use super::method::{Method, Run, Stop};
use super::progress::{Budget, Progress, cancelled};
use super::range_test::RangeTest;
use super::schedule::Plateau;
use super::scorer::Scorer;
use super::signals::Signals;
use super::windows::Windows;
use crate::config::{Config, Solver};
use crate::dataset::Dataset;
use crate::device::Choice;
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::graph::Graph;
use crate::models::Blueprint;

#[derive(PartialEq)]
enum Pause {
    Ordinary,
    Cancelled,
}

/// Everything about a fit in progress that is not a flat buffer. A checkpoint stores it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Position {
    /// Steps taken.
    pub(super) step: u64,
    /// The peak learning rate, once it is known.
    pub(super) rate: Option<f64>,
    pub(super) latest_rate: Option<f64>,
    pub(super) range_test: RangeTest,
    /// The sum of the losses of the current epoch's windows, and their number.
    pub(super) epoch_loss: (f64, usize),
    pub(super) epochs: Vec<Epoch>,
    pub(super) plateau: Plateau,
    /// The epoch with the lowest validation loss, if early stopping is on.
    pub(super) best: Option<Epoch>,
    /// Set if the direct solver runs.
    pub(super) direct: Option<Stage>,
    pub(super) validation_table: Option<Fingerprint>,
}

impl Position {
    /// Epochs finished.
    pub(super) fn epoch(&self) -> u64 {
        self.epochs.last().map_or(0, |epoch| epoch.number)
    }
}

/// In a group, only the first rank writes checkpoints and logs.
pub(super) fn writes_files(dataset: &Dataset) -> bool {
    dataset.group().is_none_or(|group| group.rank() == 0)
}

/// A fit in progress.
pub(crate) struct Fit {
    /// With a deep model's automatic settings settled.
    pub(super) config: Config,
    pub(super) dataset: Dataset,
    /// In a group it is known from the start, so that one rank alone can write a checkpoint.
    pub(super) fingerprint: OnceLock<Fingerprint>,
    pub(super) blueprint: Arc<Blueprint>,
    pub(super) graph: Graph,
    pub(super) device: Choice,
    pub(super) method: Method,
    pub(super) scorer: RefCell<Scorer>,
    pub(super) validation: Windows,
    /// The few training windows on which a finished fit is checked for divergence.
    pub(super) sanity: Windows,
    /// The training windows that are scored after each epoch, and after the last, if any are.
    pub(super) measured: Option<[Arc<Windows>; 2]>,
    pub(super) course: Course,
    /// `train.page_rows`, settled. None is all rows.
    pub(super) page_rows: Option<usize>,
    /// Whether it began from a fitted model.
    pub(super) is_warm: bool,
    pub(super) position: Position,
    /// Set once the fit is over, well or badly.
    pub(super) ending: Option<Result<()>>,
    /// The weights as they were after the latest run of steps.
    pub(super) weights: Vec<f32>,
    /// The latest weights known to give a finite loss.
    pub(super) last_good: Vec<f32>,
    pub(super) best: Vec<f32>,
    /// The running average of each epoch's weights, if one is kept.
    pub(super) average: Vec<f32>,
    /// The conformal offsets that a group found together when it finished.
    pub(super) offsets: Option<Vec<f32>>,
    pub(super) clock: Clock,
    /// The steps and seconds that came before a resume.
    pub(super) earlier: (u64, f64),
    /// The step and seconds of the latest checkpoint.
    pub(super) saved: (u64, f64),
    pub(super) logs: Logs,
    pub(super) short: Vec<usize>,
    pub(super) warnings: Vec<Warning>,
}

impl Fit {
    /// The range test's steps count against the budget too. After a cancellation or a failed write, the fit can go on.
    pub(crate) fn spend(&mut self, budget: &mut Budget) -> Result<Progress> {
        if self.ending.is_none() {
            self.check_validation()?;
            self.clock.lap(Action::Callbacks);
            let outcome = match self.dataset.group().cloned() {
                // The host's all-reduce is called on the host's thread.
                Some(group) => {
                    group.together(|| self.work(budget).and_then(|paused| self.flush_logs().map(|()| paused)))
                }
                None => self.method.threads(&self.course).run(|| self.work(budget)).flatten(),
            };
            match &outcome {
                Err(failure) if failure.kind() == ErrorKind::Device => self.abandon(failure),
                // The ranks may now stand at different steps.
                Err(failure) if self.dataset.group().is_some() => self.ending = Some(Err(failure.clone())),
                _ => {}
            }
            self.device.warn(&mut self.warnings);
            let flushed = self.flush_logs();
            self.ending.clone().unwrap_or(Ok(()))?;
            if outcome? == Pause::Cancelled {
                return Err(cancelled());
            }
            flushed?;
        }
        self.ending.clone().unwrap_or(Ok(())).map(|()| self.progress())
    }

    fn work(&mut self, budget: &mut Budget) -> Result<Pause> {
        let mut signals = self.signals(budget)?;
        while self.ending.is_none() {
            if signals.is_cancelled {
                return Ok(Pause::Cancelled);
            }
            if !self.is_over(signals) {
                self.run(budget)?;
                signals = self.signals(budget)?;
            }
            if self.ending.is_some() {
                break;
            } else if self.is_over(signals) {
                self.finish()?;
            } else if signals.checkpoint_is_due {
                self.checkpoint()?;
                signals = self.signals(budget)?;
            }
            if signals.is_spent {
                break;
            }
        }
        Ok(Pause::Ordinary)
    }

    fn run(&mut self, budget: &mut Budget) -> Result<()> {
        let Self { config, graph, course, position, weights, last_good, warnings, clock, .. } = self;
        let (step, epoch_loss) = (position.step, position.epoch_loss);
        let stop =
            self.method.advance(Run { config, graph, course, position, weights, last_good, warnings, clock, budget });
        // Steps whose weights never reached the host do not count.
        match stop.inspect_err(|_| (position.step, position.epoch_loss) = (step, epoch_loss))? {
            Stop::Loss(loss) => self.diverge(&format!("the loss became {loss}")),
            _ if self.position.step == step => {}
            _ if self.weights.iter().fold(false, |broken, weight| broken | !weight.is_finite()) => {
                self.diverge("a weight overflowed")
            }
            Stop::EpochEnd => self.end_epoch()?,
            Stop::Midway => {}
        }
        Ok(())
    }

    /// The weights of the model as it stands.
    pub(super) fn chosen_weights(&self) -> &[f32] {
        match self.position.best {
            Some(_) => &self.best,
            None if self.average.is_empty() || self.position.epoch() == 0 => &self.weights,
            None => &self.average,
        }
    }

    fn end_epoch(&mut self) -> Result<()> {
        // The first epochs are the worst, so the average starts with a short memory.
        let earlier = self.position.epoch() as f64;
        let kept = self.config.train.averaging.given().unwrap_or(0.0).min(earlier / (earlier + 3.0)) as f32;
        self.average.iter_mut().zip(&self.weights).for_each(|(mean, weight)| *mean = weight + kept * (*mean - weight));
        let weights = if self.average.is_empty() { &self.weights } else { &self.average };
        let mut validation = None;
        if !self.validation.is_empty() {
            let score = self.scorer.get_mut().score(weights, &self.validation)?;
            self.clock.lap(Action::Validation);
            if !score.loss.is_finite() {
                self.diverge(&format!("the validation loss became {}", score.loss));
                return Ok(());
            }
            validation = Some(score);
        }
        let mut training = None;
        if let Some([sample, all]) = &self.measured {
            let windows = if self.position.step == self.course.total_steps { all } else { sample };
            training = Some(self.scorer.get_mut().score(weights, windows)?).filter(|score| score.loss.is_finite());
            self.clock.lap(Action::Validation);
        }
        let (seconds, position) = (self.seconds(), &mut self.position);
        let (sum, windows) = std::mem::take(&mut position.epoch_loss);
        let (number, step, learning_rate) = (position.epoch() + 1, position.step, position.latest_rate);
        // The direct solver has no running loss.
        let loss = training.filter(|_| windows == 0).map_or(sum / windows as f64, |score| score.loss);
        let (training, penalty) = (training.filter(|_| self.config.train.metrics), self.graph.penalty(weights));
        let epoch = Epoch { number, step, seconds, learning_rate, loss, penalty, training, validation };
        history::append(&mut position.epochs, epoch);
        position.plateau.observe(&self.config.train, epoch.watched());
        let stops_early = self.config.train.patience.is_some() && validation.is_some();
        if stops_early && position.best.is_none_or(|best| epoch.watched() < best.watched()) {
            position.best = Some(epoch);
            self.best.copy_from_slice(weights);
        }
        if self.keeps_logs() {
            self.logs.record(step, number, &epoch.measures())?;
            self.clock.lap(Action::Logs);
        }
        Ok(())
    }

    fn keeps_logs(&self) -> bool {
        writes_files(&self.dataset) && (self.config.train.log.is_some() || self.config.train.tensorboard.is_some())
    }

    fn flush_logs(&mut self) -> Result<()> {
        if self.keeps_logs() {
            self.logs.flush()?;
            self.clock.lap(Action::Logs);
        }
        Ok(())
    }

    pub(super) fn seconds(&self) -> f64 {
        self.earlier.1 + self.clock.working_seconds()
    }

    fn is_out_of_patience(&self) -> bool {
        let waited = self.position.best.map(|best| self.position.epoch() - best.number);
        waited.zip(self.config.train.patience).is_some_and(|(waited, patience)| waited >= patience)
    }

    fn is_over(&self, signals: Signals) -> bool {
        self.position.step == self.course.total_steps || self.is_out_of_patience() || signals.is_out_of_time
    }

    fn finish(&mut self) -> Result<()> {
        if let Some(group) = self.dataset.group() {
            // Ranks on different processors may have rounded differently.
            [&mut self.weights, &mut self.best, &mut self.average]
                .into_iter()
                .try_for_each(|it| group.broadcast(it))?;
            self.offsets = Some(self.calibrate()?);
        }
        let (step, total) = (self.position.step, self.course.total_steps);
        let sane = self.method.solver() == Solver::Direct
            || self.scorer.borrow_mut().is_sane(self.chosen_weights(), &self.sanity)?;
        self.clock.lap(Action::Validation);
        if !sane {
            self.diverge("its errors are larger than an untrained model's");
            return Ok(());
        }
        self.checkpoint()?;
        if step < total && !self.is_out_of_patience() {
            let mut message = format!("train.max_seconds stopped the fit at step {step} of {total}");
            if self.method.solver() == Solver::Direct && !self.blueprint.trained_quantiles().is_empty() {
                message += "; the direct solver fits quantiles last, so they may still equal the forecast";
            }
            self.warnings.push(Warning::new("time_limit", message));
        }
        self.ending = Some(Ok(()));
        Ok(())
    }

    fn diverge(&mut self, cause: &str) {
        self.weights.copy_from_slice(&self.last_good);
        let advice = match self.position.rate {
            Some(peak) => format!("Lower train.learning_rate (now {peak:e}), or set train.clip_norm"),
            None => "Look for huge values in the data, or let model.normalization scale them".to_owned(),
        };
        let message = format!("the fit diverged at step {}: {cause}. {advice}", self.position.step);
        self.ending = Some(Err(Error::new(ErrorKind::Diverged, message)));
    }

    /// Ends a fit whose device has failed. The optimiser's state went with it, so only a checkpoint can go on.
    fn abandon(&mut self, failure: &Error) {
        let mut message = format!("the device failed after step {}: {failure}", self.position.step);
        if let Some(path) = self.config.train.checkpoint.as_ref().filter(|_| self.saved.0 > 0) {
            message += &format!(". Resume from step {} with {path}, on any device", self.saved.0);
        }
        self.ending = Some(Err(Error::new(ErrorKind::Device, message)));
    }

    fn checkpoint(&mut self) -> Result<()> {
        let Some(path) = self.config.train.checkpoint.clone() else { return Ok(()) };
        // The logs must reach as far as the checkpoint, or a resume would leave a hole in them.
        self.flush_logs()?;
        let outcome = if writes_files(&self.dataset) { self.save_checkpoint(Path::new(&path)) } else { Ok(()) };
        self.clock.lap(Action::Checkpoint);
        outcome.map(|()| self.saved = (self.position.step, self.clock.elapsed.as_secs_f64()))
    }
}
