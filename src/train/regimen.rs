//! Settles the automatic settings of a deep model's fit.

use super::course::WARM_SHORTCUT;
use crate::config::{Auto, Config, ModelKind};
use crate::models::Regimen;

/// Within a model's own bounds, a fit takes so many passes over its windows.
const PASSES: u64 = 50;
const LEAST_WARM_STEPS: u64 = 100;
const PATIENCE: u64 = 10;
const AVERAGING: f64 = 0.8;
const CLIP_NORM: f64 = 1.0;

/// Whoever gives the length of a fit expects all of it, on all the rows.
pub(super) fn stops_early_by_default(config: &Config) -> bool {
    config.model.kind != ModelKind::Additive && config.train.epochs == Auto::Auto && config.train.steps.is_none()
}

pub(super) fn settled(config: &Config, regimen: Regimen, windows: usize, is_warm: bool) -> Config {
    fn settle<T>(setting: &mut Auto<T>, usual: T) {
        if matches!(setting, Auto::Auto) {
            *setting = Auto::Given(usual);
        }
    }
    let (mut settled, stops_early) = (config.clone(), stops_early_by_default(config));
    let train = &mut settled.train;
    let pass = (windows / (train.batch_size.given().unwrap_or(regimen.batch_size) * train.accumulate)).max(1) as u64;
    settle(&mut train.batch_size, regimen.batch_size);
    settle(&mut train.learning_rate, if is_warm { regimen.rate / 3.0 } else { regimen.rate });
    train.clip_norm = train.clip_norm.or(Some(CLIP_NORM));
    if stops_early {
        let steps = (PASSES * pass).clamp(regimen.steps[0], regimen.steps[1]);
        train.steps = Some(if is_warm { (steps / WARM_SHORTCUT).max(LEAST_WARM_STEPS) } else { steps });
    }
    if let (Auto::Auto, Some(steps)) = (train.epochs, train.steps) {
        settle(&mut train.epoch_steps, (steps / 50).clamp(10, 100));
    }
    // These wait for a validation table if no steps are held out.
    if stops_early {
        train.patience = train.patience.or(Some(PATIENCE));
        settle(&mut train.averaging, AVERAGING);
    }
    settled
}
