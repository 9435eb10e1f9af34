//! The size and length of a fit, and the record of one that a model keeps.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::config::{Solver, TrainConfig};

/// A warm start runs this many times fewer automatic epochs than a fresh fit.
pub(super) const WARM_SHORTCUT: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Course {
    pub(super) windows: usize,
    pub(super) batch_size: usize,
    /// The windows of a whole step: a batch, or several that accumulate.
    pub(super) step_size: usize,
    pub(super) total_steps: u64,
    /// If an epoch is not one pass. Every step is then whole, and a pass leaves out the windows that fill none.
    pub(super) epoch_steps: Option<u64>,
}

impl Course {
    /// The automatic batch size and epochs follow NeuralProphet 0.9's formulas, so that its
    /// users' fits keep their length.
    pub(super) fn new(config: &TrainConfig, windows: usize, warm: bool) -> Self {
        let count = windows as f64;
        let batch_size =
            config.batch_size.given().unwrap_or((2usize << (1.5 * count.log10()) as u32).clamp(8, 2048)).min(windows);
        let step_size = (batch_size * config.accumulate).min(windows);
        let mut course =
            Self { windows, batch_size, step_size, total_steps: 0, epoch_steps: config.epoch_steps.given() };
        let usual = (10 * (100.0 / count * (2.25 * (10.0 + count).log10()).exp2()).ceil() as u64).clamp(20, 500);
        let epochs = config.epochs.given().unwrap_or(if warm { usual / WARM_SHORTCUT } else { usual });
        course.total_steps = match (config.steps, config.epochs.given()) {
            (Some(steps), None) => steps,
            (steps, _) => (epochs * course.epoch_steps()).min(steps.unwrap_or(u64::MAX)),
        };
        course
    }

    /// Steps that each see all windows.
    pub(super) fn whole(windows: usize, total_steps: u64) -> Self {
        Self { windows, batch_size: windows, step_size: windows, total_steps, epoch_steps: None }
    }

    /// The steps that draw from one order of the windows.
    pub(super) fn pass_steps(&self) -> u64 {
        (if self.epoch_steps.is_some() { self.windows / self.step_size } else { self.windows.div_ceil(self.step_size) })
            as u64
    }

    pub(super) fn epoch_steps(&self) -> u64 {
        self.epoch_steps.unwrap_or(self.pass_steps())
    }

    pub(super) fn total_epochs(&self) -> u64 {
        self.total_steps.div_ceil(self.epoch_steps())
    }

    /// The positions in a pass's order that `count` steps cover, from step number `first` on.
    /// They must lie in one pass.
    pub(super) fn positions(&self, first: u64, count: u64) -> Range<usize> {
        let start = (first % self.pass_steps()) as usize * self.step_size;
        start..self.windows.min(start + count as usize * self.step_size)
    }
}

/// How a model was trained, with every `auto` settled. It holds no timing, so that equal fits
/// give equal files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub(crate) solver: Solver,
    pub(crate) parameters: usize,
    pub(crate) series: usize,
    pub(crate) windows: usize,
    pub(crate) batch_size: usize,
    pub(crate) steps: u64,
    pub(crate) epochs: u64,
    /// The peak.
    pub(crate) learning_rate: Option<f64>,
    pub(crate) loss: Option<f64>,
    pub(crate) validation_loss: Option<f64>,
    /// The epoch whose weights early stopping kept.
    pub(crate) best_epoch: Option<u64>,
    pub(crate) device: String,
}

impl Summary {
    /// That of weights that were trained elsewhere.
    pub(crate) fn untrained(parameters: usize) -> Self {
        let (series, windows, batch_size, steps, epochs, device) = Default::default();
        let (solver, learning_rate, loss, validation_loss, best_epoch) = (Solver::Gradient, None, None, None, None);
        Self {
            solver,
            parameters,
            series,
            windows,
            batch_size,
            steps,
            epochs,
            learning_rate,
            loss,
            validation_loss,
            best_epoch,
            device,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn automatic_sizes_are_those_of_neuralprophet() {
        // Windows, batch size and steps of NeuralProphet 0.9.0 on three public data sets.
        for (windows, batch_size, steps) in [(2599, 64, 3280), (7789, 64, 7320), (22_792, 128, 7160)] {
            let course = Course::new(&TrainConfig::default(), windows, false);
            assert_eq!((course.batch_size, course.total_steps), (batch_size, steps));
        }
    }
}
