//! What the host sees of a fit, and how it bounds or stops one.

use std::time::{Duration, Instant};

use crate::cancel::CancelToken;
use crate::error::{Error, ErrorKind, Result};

/// The stage that a fit has reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Looking for a learning rate.
    RangeTest = 0,
    /// Taking gradient steps, or iterations of the direct solver.
    Training = 1,
    /// Finished, at the last step or early.
    Done = 2,
}

/// Where a fit stands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The stage that the fit has reached.
    pub phase: Phase,
    /// Gradient steps taken, not counting the range test's, or the direct solver's iterations, or a fleet's series.
    pub step: u64,
    /// Steps planned. For the direct solver it is an estimate until the end.
    pub total_steps: u64,
    /// Whole epochs finished.
    pub epoch: u64,
    /// Epochs planned. A fleet has none.
    pub total_epochs: u64,
    /// The mean loss of the latest epoch so far, on the scaled target. NaN before the first step.
    pub loss: f64,
    /// The latest validation loss. NaN if there is none.
    pub validation_loss: f64,
    /// The latest step's learning rate. NaN before the first step, and for the direct solver.
    pub learning_rate: f64,
    /// The time spent fitting.
    pub seconds: f64,
}

impl Progress {
    /// Of work that needs no fit.
    pub(crate) const IDLE: Self = Self {
        phase: Phase::Done,
        step: 0,
        total_steps: 0,
        epoch: 0,
        total_epochs: 0,
        loss: f64::NAN,
        validation_loss: f64::NAN,
        learning_rate: f64::NAN,
        seconds: 0.0,
    };

    /// Whether there is nothing left to do.
    pub fn is_done(&self) -> bool {
        self.phase == Phase::Done
    }
}

pub(super) fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "the fit was cancelled")
}

/// The work that one call of `advance` may still do.
pub(crate) struct Budget {
    pub(super) steps: u64,
    deadline: Option<Instant>,
    cancel: Option<CancelToken>,
}

impl Budget {
    /// Zero is no limit.
    pub(crate) fn new(max_steps: u64, max_ms: u64, cancel: Option<CancelToken>) -> Self {
        let deadline = Instant::now().checked_add(Duration::from_millis(max_ms)).filter(|_| max_ms > 0);
        Self { steps: if max_steps == 0 { u64::MAX } else { max_steps }, deadline, cancel }
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.steps == 0 || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        match &self.cancel {
            Some(token) if token.is_cancelled() => Err(cancelled()),
            _ => Ok(()),
        }
    }
}
