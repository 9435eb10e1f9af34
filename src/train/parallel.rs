//! Steps that the ranks of a group take together.
//!
//! Every rank draws the same batch, as one process would. Each differentiates its own part, the parts are summed, and
//! all make the same update.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::fingerprint::Fingerprint;
use super::windows::Sharing;
use crate::config::{Config, TrainConfig};
use crate::dataset::Dataset;
use crate::device::{Optimiser, Plan, Step};
use crate::error::{Error, ErrorKind, Result};
use crate::memory;
use crate::random::Random;
use crate::threads::Threads;

/// The loss and a count of failures travel after the gradient.
const TAIL: usize = 2;

pub(super) struct Parallel {
    sharing: Sharing,
    own: Vec<u32>,
    message: Vec<f32>,
}

impl Parallel {
    pub(super) fn new(sharing: Sharing, step_size: usize, weights_len: usize) -> Result<Self> {
        let message = memory::filled(weights_len + TAIL, 0.0, "the gradient")?;
        Ok(Self { sharing, own: memory::reserved(step_size, "the batches")?, message })
    }

    /// Like [`Plan::train`]. A rank that has failed still joins the next sum, to say so.
    pub(super) fn train(
        &mut self,
        plan: &mut dyn Plan,
        optimiser: &Optimiser,
        steps: &[Step],
        mut origins: Result<&[u32]>,
        losses: &mut [f32],
    ) -> Result<usize> {
        let len = self.message.len() - TAIL;
        for (index, step) in steps.iter().enumerate() {
            origins = origins.and_then(|origins| {
                let (batch, rest) = origins.split_at(step.windows);
                caught(|| self.differentiate(plan, step, batch)).map(|()| rest)
            });
            self.message[len + 1] = f32::from(origins.is_err());
            self.sharing.group.sum(&mut self.message)?;
            let rest = origins?;
            if self.message[len + 1] != 0.0 {
                self.sharing.group.gather(&())?;
                return Err(Error::new(ErrorKind::Group, "the all-reduce did not give the sum of the ranks' values"));
            }
            losses[index] = self.message[len];
            if !losses[index].is_finite() {
                return Ok(index);
            }
            let threads = plan.threads(step.windows);
            origins = caught(|| threads.run(|| plan.descend(optimiser, step, &self.message[..len]))?).map(|()| rest);
        }
        origins.map(|_| steps.len())
    }

    /// Puts this rank's share of the batch's gradient and loss in the message.
    fn differentiate(&mut self, plan: &mut dyn Plan, step: &Step, batch: &[u32]) -> Result<()> {
        self.own.clear();
        self.own.extend(self.sharing.own(batch));
        let len = self.message.len() - TAIL;
        if self.own.is_empty() {
            self.message.fill(0.0);
            return Ok(());
        }
        // Dropout goes by the rows of the frame, and two shards' frames have the same row numbers.
        let rank = self.sharing.group.rank() as u64;
        let noise = if self.sharing.are_shards { Random::nth(step.noise, rank) } else { step.noise };
        let threads = plan.threads(step.windows);
        self.message[len] = threads.run(|| plan.gradient(&self.own, noise, &mut self.message[..len]))??;
        let share = self.own.len() as f32 / batch.len() as f32;
        self.message.iter_mut().for_each(|value| *value *= share);
        Ok(())
    }
}

/// Between two sums even a panic must wait its turn to be told.
pub(super) fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::bug(&*panic)))
}

/// Refuses ranks that would not take the same steps, and gives the fingerprint of their data. `start` tells what this
/// one starts from. Outside a group there is nothing to do.
pub(super) fn join(dataset: &Dataset, config: &Config, start: &dyn Display) -> Result<Option<Fingerprint>> {
    let Some(group) = dataset.group() else { return Ok(None) };
    dataset.verify_on(Threads::new(&config.run))?;
    // Runs of steps end where a checkpoint is due.
    let checkpoint_steps = config.train.checkpoint_steps;
    let train = TrainConfig { max_seconds: None, checkpoint_steps, ..config.train.without_files() };
    let settings = Config { model: config.model.clone(), train, ..Config::default() };
    let all = group.gather(&(settings, start.to_string()))?;
    for (rank, (settings, start)) in all.iter().enumerate() {
        let changes = settings.changes_from(&all[0].0);
        if !changes.is_empty() {
            return Err(Error::config(format!("rank {rank} has other settings than rank 0: {}", changes.join("; "))));
        }
        if *start != all[0].1 {
            return Err(Error::argument(format!("rank 0 starts from {}, but rank {rank} from {start}", all[0].1)));
        }
    }
    Fingerprint::of_group(dataset, group).map(Some)
}
