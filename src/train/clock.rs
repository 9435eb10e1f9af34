//! Charges each stretch of a fit's time to one action.

use std::time::{Duration, Instant};

/// The trace keeps this many stretches, reserved in advance. Totals go on past it.
const TRACED: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Precompute,
    RangeTest,
    /// Drawing windows.
    Sample,
    /// Runs of whole steps, which the device's own samples divide further.
    Steps,
    /// The direct solver's iterations.
    Solve,
    Validation,
    /// The host's time between two calls of `advance`.
    Callbacks,
    Checkpoint,
    Logs,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Total {
    pub(super) calls: u64,
    pub(super) time: Duration,
}

pub(super) struct Stretch {
    pub(super) action: Action,
    pub(super) start: Duration,
    pub(super) length: Duration,
}

pub(super) struct Clock {
    started: Instant,
    /// The time up to the latest lap.
    pub(super) elapsed: Duration,
    totals: [Total; Action::Logs as usize + 1],
    pub(super) trace: Vec<Stretch>,
}

impl Clock {
    pub(super) fn start() -> Self {
        Self {
            started: Instant::now(),
            elapsed: Duration::ZERO,
            totals: Default::default(),
            trace: Vec::with_capacity(TRACED),
        }
    }

    /// Charges the time since the last lap to `action`.
    pub(super) fn lap(&mut self, action: Action) {
        let start = std::mem::replace(&mut self.elapsed, self.started.elapsed());
        let (length, total) = (self.elapsed - start, &mut self.totals[action as usize]);
        (total.calls, total.time) = (total.calls + 1, total.time + length);
        // In the trace, drawing windows is part of the steps, and a run of steps is one stretch.
        let action = if action == Action::Sample { Action::Steps } else { action };
        let room = self.trace.len() < TRACED;
        match self.trace.last_mut() {
            Some(last) if last.action == action && last.start + last.length == start => last.length += length,
            _ if room => self.trace.push(Stretch { action, start, length }),
            _ => {}
        }
    }

    pub(super) fn total(&self, action: Action) -> Total {
        self.totals[action as usize]
    }

    /// The seconds spent in ferrocast rather than in the host.
    pub(super) fn working_seconds(&self) -> f64 {
        (self.elapsed - self.total(Action::Callbacks).time).as_secs_f64()
    }
}
