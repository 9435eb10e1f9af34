//! Forecasts windows of the training frame without learning from them: to validate, to calibrate
//! intervals, and to see whether a fit ended sanely.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::windows::Window;
use crate::device::{Device, Plan, State};
use crate::error::Result;
use crate::graph::Loss;
use crate::loader::{Column, Frame, Identity, Span};
use crate::memory;
use crate::models::Network;

const BATCH_SIZE: usize = 256;

/// The loss is on the scaled target, and the errors are in the target's own unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Score {
    pub(super) loss: f64,
    pub(super) mae: f64,
    pub(super) rmse: f64,
}

/// One window's scaled forecasts, output after output, beside what happened.
struct Outcome<'a> {
    forecasts: &'a [f32],
    targets: &'a [f32],
    weights: &'a [f32],
    window: usize,
}

impl Outcome<'_> {
    /// The steps ahead that count, each with its target.
    fn observed(&self) -> impl Iterator<Item = (usize, f32)> {
        self.targets.iter().copied().enumerate().filter(|&(step, _)| self.weights[step] > 0.0)
    }
}

pub(super) struct Scorer {
    plan: Box<dyn Plan>,
    frame: Arc<Frame>,
    losses: Vec<Loss>,
    target: Column,
    weight: Column,
    horizon: usize,
    origins: Vec<u32>,
    /// Each validation window's scale, as the width of its series.
    widths: Vec<f64>,
    forecasts: Vec<f32>,
}

impl Scorer {
    pub(super) fn new(
        device: &dyn Device,
        network: &Network,
        frame: &Arc<Frame>,
        validation: &[Window],
        identities: &[Identity],
    ) -> Result<Self> {
        let mut plan = device.compile(&network.graph.forward(&network.outputs), BATCH_SIZE)?;
        plan.bind(frame.clone());
        let (objective, horizon) = (&network.objective, network.graph.shape(network.outputs[0]).cols);
        Ok(Self {
            plan,
            frame: frame.clone(),
            losses: objective.losses.clone(),
            target: objective.target,
            weight: objective.weight,
            horizon,
            origins: validation.iter().map(|&(origin, _)| origin).collect(),
            widths: validation.iter().map(|&(_, series)| identities[series].scale.width).collect(),
            forecasts: memory::filled(BATCH_SIZE * horizon * network.outputs.len(), 0.0, "the validation forecasts")?,
        })
    }

    pub(super) fn validation_windows(&self) -> usize {
        self.origins.len()
    }

    /// The fewest validation targets that any step ahead has.
    pub(super) fn fewest_targets(&self) -> usize {
        let weights = self.frame.column(self.weight);
        let targets =
            |step: usize| self.origins.iter().filter(|&&origin| weights[origin as usize + step] > 0.0).count();
        (0..self.horizon).map(targets).min().unwrap_or(0)
    }

    /// Visits the windows at `origins`, or else the validation windows.
    fn visit(
        &mut self,
        weights: &[f32],
        origins: Option<&[u32]>,
        mut visit: impl FnMut(&Outcome, &[Loss], &[f64]) + Send,
    ) -> Result<()> {
        self.plan.write(State::Weights, weights);
        let (future, width) = (Span::future(self.horizon), self.horizon * self.losses.len());
        self.plan.threads(BATCH_SIZE).run(|| {
            for (batch, origins) in origins.unwrap_or(&self.origins).chunks(BATCH_SIZE).enumerate() {
                self.plan.forward(origins, &mut self.forecasts[..origins.len() * width]);
                for (index, (&origin, forecasts)) in origins.iter().zip(self.forecasts.chunks(width)).enumerate() {
                    let [targets, weights] =
                        [self.target, self.weight].map(|column| &self.frame.column(column)[future.rows(origin)]);
                    visit(
                        &Outcome { forecasts, targets, weights, window: batch * BATCH_SIZE + index },
                        &self.losses,
                        &self.widths,
                    );
                }
            }
        })
    }

    pub(super) fn validate(&mut self, weights: &[f32]) -> Result<Score> {
        // Errors are summed in units of the widest scale, where their squares cannot overflow.
        let unit = self.widths.iter().fold(f64::MIN_POSITIVE, |unit, &width| unit.max(width));
        let (mut count, mut loss, mut absolute, mut squared) = (0.0, 0.0, 0.0, 0.0);
        self.visit(weights, None, |outcome, losses, widths| {
            let width = widths[outcome.window] / unit;
            for (step, target) in outcome.observed() {
                let error =
                    |output: usize| f64::from(outcome.forecasts[output * outcome.targets.len() + step] - target);
                loss += f64::from(outcome.weights[step])
                    * losses.iter().enumerate().map(|(output, loss)| loss.cost(error(output))).sum::<f64>();
                (count, absolute, squared) =
                    (count + 1.0, absolute + (width * error(0)).abs(), squared + (width * error(0)).powi(2));
            }
        })?;
        let restore = |error: f64| (unit * error).min(f64::MAX);
        Ok(Score { loss: loss / count, mae: restore(absolute / count), rmse: restore((squared / count).sqrt()) })
    }

    /// Whether the typical error on these windows is below that of forecasting each series'
    /// minimum, with some room. A rate that is far too high can fail this with a finite loss.
    pub(super) fn is_sane(&mut self, weights: &[f32], origins: &[u32]) -> Result<bool> {
        let (mut errors, mut level) = (Vec::new(), 0.0);
        self.visit(weights, Some(origins), |outcome, _, _| {
            for (step, target) in outcome.observed() {
                errors.push((outcome.forecasts[step] - target).abs());
                level += f64::from(target.abs());
            }
        })?;
        let limit = 1.5 * level / errors.len() as f64 + 0.25;
        Ok(2 * errors.iter().filter(|&&error| f64::from(error) <= limit).count() >= errors.len())
    }

    /// Split conformal prediction: for each quantile and step ahead, what to add to the scaled
    /// point forecast. It is an order statistic of the validation errors, rounded outwards.
    pub(super) fn calibrate(&mut self, weights: &[f32], quantiles: &[f64]) -> Result<Vec<f32>> {
        let reserve = |_| memory::reserved(self.origins.len(), "the validation errors");
        let mut errors: Vec<Vec<f32>> = (0..self.horizon).map(reserve).collect::<Result<_>>()?;
        self.visit(weights, None, |outcome, _, widths| {
            // A constant series has no errors to tell of.
            for (step, target) in outcome.observed().filter(|_| widths[outcome.window] > 0.0) {
                errors[step].push(target - outcome.forecasts[step]);
            }
        })?;
        errors.iter_mut().for_each(|errors| errors.sort_unstable_by(f32::total_cmp));
        // A step ahead with no target borrows the errors of the nearest that has some.
        let nearest = |step: usize| {
            (0..errors.len()).filter(|&other| !errors[other].is_empty()).min_by_key(|other| other.abs_diff(step))
        };
        let errors: Vec<&[f32]> = (0..errors.len())
            .map(|step| errors[if errors[step].is_empty() { nearest(step).unwrap_or(step) } else { step }].as_slice())
            .collect();
        let offset = |quantile: f64, errors: &[f32]| {
            let rank = quantile * (errors.len() + 1) as f64;
            let rank = if quantile < 0.5 { (rank + 1e-9).floor() } else { (rank - 1e-9).ceil() };
            errors.get((rank as usize).min(errors.len()).saturating_sub(1)).copied().unwrap_or(0.0)
        };
        Ok(quantiles.iter().flat_map(|&quantile| errors.iter().map(move |errors| offset(quantile, errors))).collect())
    }
}
