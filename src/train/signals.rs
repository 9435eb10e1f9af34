//! What the clock and the host ask of a fit. The ranks of a group have their own of each, and all heed any one's.

use super::clock::Clock;
use super::progress::Budget;
use super::trainer::{Fit, writes_files};
use crate::config::TrainConfig;
use crate::error::Result;

const USUAL_CHECKPOINT_SECONDS: f64 = 60.0;

#[derive(Clone, Copy)]
pub(super) struct Signals {
    pub(super) is_cancelled: bool,
    pub(super) is_spent: bool,
    pub(super) is_out_of_time: bool,
    pub(super) checkpoint_is_due: bool,
}

impl Fit {
    /// In a group it also brings `budget` down to the fewest steps that any rank has left.
    pub(super) fn signals(&self, budget: &mut Budget) -> Result<Signals> {
        let (train, step) = (&self.config.train, self.position.step);
        let is_late = train.max_seconds.is_some_and(|limit| self.clock.working_seconds() >= limit);
        let mut flags = [
            budget.check_cancelled().is_err(),
            budget.is_spent(),
            is_late && step > self.earlier.0,
            writes_files(&self.dataset) && checkpoint_is_due(train, &self.clock, step, self.saved),
        ];
        if let Some(group) = self.dataset.group() {
            // In this form they fit in a message's header.
            let own = (u32::try_from(budget.steps).ok(), flags.map(u8::from));
            for (steps, others) in group.gather(&own)? {
                budget.steps = budget.steps.min(steps.map_or(u64::MAX, u64::from));
                flags.iter_mut().zip(others).for_each(|(flag, other)| *flag |= other > 0);
            }
        }
        let [is_cancelled, is_spent, is_out_of_time, checkpoint_is_due] = flags;
        Ok(Signals { is_cancelled, is_spent, is_out_of_time, checkpoint_is_due })
    }
}

/// `saved` is the step and the seconds of the latest one.
pub(super) fn checkpoint_is_due(train: &TrainConfig, clock: &Clock, step: u64, saved: (u64, f64)) -> bool {
    let interval = train.checkpoint_seconds.or(train.checkpoint_steps.is_none().then_some(USUAL_CHECKPOINT_SECONDS));
    train.checkpoint.is_some()
        && step > saved.0
        && (train.checkpoint_steps.is_some_and(|every| step / every > saved.0 / every)
            || interval.is_some_and(|interval| clock.elapsed.as_secs_f64() - saved.1 >= interval))
}
