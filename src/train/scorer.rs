//! Forecasts windows without learning from them: to measure errors, to calibrate intervals, and to
//! see whether a fit ended sanely.

use serde::{Deserialize, Serialize};

use super::windows::Windows;
use crate::device::{Device, Plan, State};
use crate::error::Result;
use crate::graph::Loss;
use crate::loader::Span;
use crate::memory;
use crate::models::{Criterion, Network};

const BATCH_SIZE: usize = 256;

/// The loss is on the scaled target, and the plain errors are in the target's own unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Score {
    pub(crate) loss: f64,
    pub(crate) mae: f64,
    pub(crate) rmse: f64,
    pub(crate) scaled_mae: f64,
    pub(crate) scaled_rmse: f64,
}

/// One window's scaled forecasts, output after output, beside what happened.
struct Outcome<'a> {
    forecasts: &'a [f32],
    targets: &'a [f32],
    weights: &'a [f32],
    origin: u32,
}

impl Outcome<'_> {
    /// The steps ahead that count, each with its target.
    fn observed(&self) -> impl Iterator<Item = (usize, f32)> {
        self.targets.iter().copied().enumerate().filter(|&(step, _)| self.weights[step] > 0.0)
    }
}

pub(crate) struct Scorer {
    plan: Box<dyn Plan>,
    criterion: Criterion,
    /// Whether the plan computes the loss. It then gives only the point forecast, and the criterion has no losses.
    has_loss: bool,
    horizon: usize,
    forecasts: Vec<f32>,
}

impl Scorer {
    pub(crate) fn new(device: &dyn Device, network: &Network) -> Result<Self> {
        let (objective, horizon) = (&network.objective, network.graph.shape(network.outputs[0]).cols);
        let mut criterion = objective.criterion.clone();
        let program = match objective.held_out {
            None => network.graph.forward(&network.outputs),
            Some(loss) => {
                criterion.losses.clear();
                network.graph.forward_with_loss(&network.outputs[..1], loss)
            }
        };
        Ok(Self {
            plan: device.compile(&program, BATCH_SIZE)?,
            criterion,
            has_loss: objective.held_out.is_some(),
            horizon,
            forecasts: memory::filled(BATCH_SIZE * horizon * program.results.len(), 0.0, "the validation forecasts")?,
        })
    }

    /// The fewest targets that any step ahead has.
    pub(super) fn fewest_targets(&self, windows: &Windows) -> Result<usize> {
        let (weights, own) = (windows.frame.column(self.criterion.weight), windows.own());
        let targets = |step: usize| own.iter().filter(|&&origin| weights[origin as usize + step] > 0.0).count();
        let ranks = windows.gather((0..self.horizon).map(targets).collect::<Vec<_>>())?;
        Ok((0..self.horizon).map(|step| ranks.iter().map(|counts| counts[step]).sum()).min().unwrap_or(0))
    }

    /// Visits this rank's windows, and returns their share of the plan's mean loss.
    fn visit(
        &mut self,
        weights: &[f32],
        windows: &Windows,
        mut visit: impl FnMut(&Outcome, &[Loss]) + Send,
    ) -> Result<f64> {
        self.plan.bind(windows.frame.clone())?;
        self.plan.write(State::Weights, weights)?;
        let (future, width) = (Span::future(self.horizon), self.forecasts.len() / BATCH_SIZE);
        let columns = [self.criterion.target, self.criterion.weight].map(|column| windows.frame.column(column));
        self.plan.threads(BATCH_SIZE).run(|| {
            let mut mean = 0.0;
            for origins in windows.own().chunks(BATCH_SIZE) {
                let loss = self.plan.forward(origins, &mut self.forecasts[..origins.len() * width])?;
                mean += f64::from(loss) * origins.len() as f64 / windows.len() as f64;
                for (&origin, forecasts) in origins.iter().zip(self.forecasts.chunks(width)) {
                    let [targets, weights] = columns.map(|column| &column[future.rows(origin)]);
                    visit(&Outcome { forecasts, targets, weights, origin }, &self.criterion.losses);
                }
            }
            Ok(mean)
        })?
    }

    pub(crate) fn score(&mut self, weights: &[f32], windows: &Windows) -> Result<Score> {
        // Errors are summed in units of the widest scale, where their squares cannot overflow.
        let unit = windows.widths.iter().fold(f64::MIN_POSITIVE, |unit, &(_, width)| unit.max(width));
        let (mut count, mut loss, mut scaled, mut restored) = (0.0, 0.0, [0.0; 2], [0.0; 2]);
        let planned = self.visit(weights, windows, |outcome, losses| {
            let (mut absolute, mut squared) = (0.0, 0.0);
            for (step, target) in outcome.observed() {
                let error =
                    |output: usize| f64::from(outcome.forecasts[output * outcome.targets.len() + step] - target);
                loss += f64::from(outcome.weights[step])
                    * losses.iter().enumerate().map(|(output, loss)| loss.cost(error(output))).sum::<f64>();
                (count, absolute, squared) = (count + 1.0, absolute + error(0).abs(), squared + error(0).powi(2));
            }
            let width = windows.width(outcome.origin) / unit;
            scaled = [scaled[0] + absolute, scaled[1] + squared];
            restored = [restored[0] + width * absolute, restored[1] + width * width * squared];
        })?;
        let own = [[unit, planned, count, loss, scaled[0], scaled[1], restored[0], restored[1]]];
        // The bits travel, because a sum may not be finite. Alone, nothing is allocated.
        let gathered = windows.sharing.as_ref().map(|it| it.group.gather(&own[0].map(f64::to_bits))).transpose()?;
        let ranks = gathered.as_deref().map_or(&own[..], bytemuck::cast_slice::<[u64; 8], [f64; 8]>);
        let unit = ranks.iter().fold(unit, |unit, rank| unit.max(rank[0]));
        let sum = |at: usize, power| ranks.iter().map(|rank| rank[at] * (rank[0] / unit).powi(power)).sum::<f64>();
        let [planned, count, loss] = [1, 2, 3].map(|at| sum(at, 0));
        let (scaled, restored) = ([sum(4, 0), sum(5, 0)], [sum(6, 1), sum(7, 2)]);
        let means = |[absolute, squared]: [f64; 2]| [absolute / count, (squared / count).sqrt()];
        let ([mae, rmse], [scaled_mae, scaled_rmse]) =
            (means(restored).map(|error| (unit * error).min(f64::MAX)), means(scaled));
        Ok(Score { loss: if self.has_loss { planned } else { loss / count }, mae, rmse, scaled_mae, scaled_rmse })
    }

    /// Whether the typical error on these windows is below that of forecasting each series'
    /// minimum, with some room. A rate that is far too high can fail this with a finite loss.
    pub(super) fn is_sane(&mut self, weights: &[f32], windows: &Windows) -> Result<bool> {
        let (mut errors, mut level) = (Vec::new(), 0.0);
        self.visit(weights, windows, |outcome, _| {
            for (step, target) in outcome.observed() {
                errors.push((outcome.forecasts[step] - target).abs());
                level += f64::from(target.abs());
            }
        })?;
        let (level, count) =
            windows.gather((level, errors.len()))?.iter().fold((0.0, 0), |sums, own| (sums.0 + own.0, sums.1 + own.1));
        let limit = 1.5 * level / count as f64 + 0.25;
        let small = windows.gather(errors.iter().filter(|&&error| f64::from(error) <= limit).count())?;
        Ok(2 * small.iter().sum::<usize>() >= count)
    }

    /// Split conformal prediction: for each quantile and step ahead, what to add to the scaled
    /// point forecast. It is an order statistic of the validation errors, rounded outwards.
    pub(super) fn calibrate(&mut self, weights: &[f32], windows: &Windows, quantiles: &[f64]) -> Result<Vec<f32>> {
        let own = windows.own().len();
        let reserve = |_| memory::reserved(own, "the validation errors");
        let mut errors: Vec<Vec<f32>> = (0..self.horizon).map(reserve).collect::<Result<_>>()?;
        self.visit(weights, windows, |outcome, _| {
            // A constant series has no errors to tell of.
            let varies = windows.width(outcome.origin) > 0.0;
            for (step, target) in outcome.observed().filter(|_| varies) {
                errors[step].push(target - outcome.forecasts[step]);
            }
        })?;
        for errors in &mut errors {
            let ranks = windows.gather(errors.iter().map(|error| error.to_bits()).collect::<Vec<_>>())?;
            *errors = ranks.into_iter().flatten().map(f32::from_bits).collect();
            errors.sort_unstable_by(f32::total_cmp);
        }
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
