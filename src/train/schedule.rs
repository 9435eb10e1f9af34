//! The learning rate and momentum of each step, as PyTorch's schedulers give them.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use super::course::Course;
use crate::config::{ScheduleKind, TrainConfig};

pub(super) const USUAL_MOMENTUM: f64 = 0.9;

/// The only state that a schedule has: what `plateau` remembers of the losses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Plateau {
    best: Option<f64>,
    stale_epochs: u64,
    cuts: i32,
}

impl Plateau {
    pub(super) fn observe(&mut self, config: &TrainConfig, loss: f64) {
        if self.best.is_none_or(|best| loss < best * (1.0 - 1e-4)) {
            (self.best, self.stale_epochs) = (Some(loss), 0);
        } else if self.stale_epochs >= config.plateau_patience.given().unwrap_or(5) {
            (self.cuts, self.stale_epochs) = (self.cuts.saturating_add(1), 0);
        } else {
            self.stale_epochs += 1;
        }
    }
}

/// The share of the peak rate, and the momentum, at `step` (counted from 0).
pub(super) fn at(config: &TrainConfig, course: &Course, plateau: &Plateau, step: u64) -> (f64, f64) {
    let (position, total) = (step as f64, course.total_steps as f64);
    let mut momentum = USUAL_MOMENTUM;
    let share = match config.schedule {
        ScheduleKind::Constant => 1.0,
        ScheduleKind::OneCycle => {
            // Up from a tenth of the peak and back over 60% of the fit, then down to a hundredth.
            let (top, back) = (0.3 * total - 1.0, 0.6 * total - 2.0);
            let height = match position {
                _ if position <= top => 1.0 - falling(position, top),
                _ if position <= back => falling(position - top, back - top),
                _ => 0.0,
            };
            momentum = 0.95 - 0.1 * height;
            if position <= top.max(back) {
                0.1 + 0.9 * height
            } else {
                0.01 + 0.09 * falling(position - back, total - 1.0 - back)
            }
        }
        ScheduleKind::Cosine => {
            let warmup = config.warmup_steps.given().unwrap_or(course.total_steps / 20) as f64;
            if position < warmup { (position + 1.0) / warmup } else { falling(position - warmup, total - warmup) }
        }
        ScheduleKind::Exponential => {
            let decay = config
                .rate_decay
                .given()
                .unwrap_or_else(|| 0.01f64.powf(1.0 / (course.total_epochs().max(2) - 1) as f64));
            decay.powf((step / course.epoch_steps()) as f64)
        }
        ScheduleKind::Plateau => config.rate_decay.given().unwrap_or(0.1).powi(plateau.cuts),
    };
    (share, config.momentum.given().unwrap_or(momentum))
}

/// Half a cosine, from 1 at position 0 down to 0 at `length`.
fn falling(position: f64, length: f64) -> f64 {
    0.5 + 0.5 * (PI * position / length.max(f64::MIN_POSITIVE)).cos()
}
