//! The fit of one output, by iteratively reweighted least squares.
//!
//! The first iteration is plain weighted least squares. Its errors set the strength of weight decay,
//! and decide how later iterations weigh the rows.
//!
//! An exact minimum can overfit changepoints that gradient descent never quite reaches. So weight decay is a prior,
//! which adds this for each weight to the loss, summed over the rows:
//!
//! ```text
//! PRECISION × weight_decay × noise / size² × (weight − start)² / 2
//! ```
//!
//! `size` is the mean absolute scaled target. `noise` is the mean of error × slope of the loss after the first
//! iteration, with errors cut off at `size`. `start` is 0, or the old weight in a warm start.

use super::cost::Cost;
use super::design::{Design, Sweep, Tile};
use super::kink::{Kink, Outlook};
use super::normal::Normal;
use super::pause::pause;
use super::restraints::Restraints;
use super::unknowns::Unknowns;
use super::vectors::{add_multiple, dot};
use crate::error::Result;
use crate::memory;

const WHAT: &str = "the direct solver";

/// The fit ends when a step promises less than this share of the loss, and the mean gap is less than
/// this share of a typical target.
const LEAST_GAIN: f64 = 1e-6;
const LEAST_GAP: f64 = 1e-8;

/// A ridge of this share of the loss's curvature is always there. Among collinear weights it picks
/// those of least norm, and it outweighs the rounding of the design to f32.
const LEAST_RIDGE: f64 = 1e-8;

/// Weight decay is a normal prior on each weight, with this precision for each unit of
/// `train.weight_decay`, relative to a typical target. It was chosen by held-out error on the M3 and
/// Tourism series: lone series gain from more, and panels from less.
const PRECISION: f64 = 2000.0;

/// The prior fades for a column that is zero on all but this share of the rows, such as an event's. A robust loss
/// bounds each row's pull, so a few rows could never overcome it.
const RARE: f64 = 0.2;

/// Classic reweighting crawls if more than this share of the rows lie on the loss's straight parts.
const MOST_OUTLIERS: f64 = 0.25;

/// How rows get their weights.
enum Weighing {
    Evenly,
    /// By the parabola above the loss. These are the curvatures that the normal equations hold.
    Classic(Vec<f64>),
    Interior(Vec<Kink>),
}

/// Sums over the rows of one series, or of all.
#[derive(Clone, Copy, Default)]
struct Tally {
    weight: f64,
    dispersion: f64,
}

pub(super) struct Regression<D = Design> {
    unknowns: Unknowns,
    design: D,
    cost: Cost,
    restraints: Restraints,
    weight_decay: f64,
    normal: Normal,
    weighing: Weighing,
    /// Whether the first iteration's equations were given.
    has_gram: bool,
    /// A typical target, which gives tolerances and priors their scale.
    size: f64,
    pub(super) solution: Vec<f64>,
    /// The rows' part of the gradient.
    gradient: Vec<f64>,
    direction: Vec<f64>,
    /// Scratch, for the diagonal or the whole gradient.
    spare: Vec<f64>,
}

impl<D: Sweep> Regression<D> {
    pub(super) fn new(
        unknowns: Unknowns,
        design: D,
        cost: Cost,
        restraints: Restraints,
        weight_decay: f64,
    ) -> Result<Self> {
        let size = design.typical_target();
        let zeros = || memory::filled(unknowns.len(), 0.0, WHAT);
        let (mut solution, gradient, direction, spare) = (zeros()?, zeros()?, zeros()?, zeros()?);
        solution.copy_from_slice(restraints.start());
        let (normal, weighing) = (Normal::new(&unknowns)?, Weighing::Evenly);
        Ok(Self {
            unknowns,
            design,
            cost,
            restraints,
            weight_decay,
            normal,
            weighing,
            has_gram: false,
            size,
            solution,
            gradient,
            direction,
            spare,
        })
    }

    /// After the first iteration: its `XᵀCX`, unless that depends on the targets.
    pub(super) fn first_gram(&self) -> Option<&[f64]> {
        (self.cost.width > 0.0).then(|| self.normal.gram())
    }

    /// Takes the [`Self::first_gram`] of a regression with the same columns, weights and loss, and no departures.
    pub(super) fn adopt_gram(&mut self, gram: &[f64]) {
        self.normal.set_gram(gram);
        self.has_gram = true;
    }

    /// Solves one weighted least-squares problem. Returns whether the fit has converged.
    pub(super) async fn iterate(&mut self) -> Result<bool> {
        let first = matches!(self.weighing, Weighing::Evenly);
        if first {
            self.set_ridge(self.even_curvature(), &[], &[]);
        }
        let dispersion = self.weigh_rows().await?;
        self.restraints.curvatures(&mut self.spare);
        self.normal.factorise(&self.spare).await?;
        let gain = self.solve(0.0).await;
        if first {
            add_multiple(&mut self.solution, 1.0, &self.direction);
            return self.take_stock().await.map(|()| false);
        }

        let mut outlook = Outlook::default();
        if self.restraints.has_kinks() || matches!(self.weighing, Weighing::Interior(_)) {
            // A gap far below the tolerance would only pin the kinks while the rows' weights still move.
            let gap = self.follow(0.0).await?.aim().max(LEAST_GAP * self.size / 100.0);
            self.correct_gradient(gap).await?;
            self.solve(gap).await;
            outlook = self.follow(gap).await?;
        }
        self.step(outlook.length()).await;

        let exact = self.design.rows() as f64 * self.cost.dispersion(self.size * LEAST_GAIN.sqrt());
        let converged =
            gain <= LEAST_GAIN * dispersion.max(exact) && outlook.gap(outlook.length()) <= LEAST_GAP * self.size;
        if converged {
            self.restraints.snap(&mut self.solution, self.size);
        }
        Ok(converged)
    }

    fn even_curvature(&self) -> f64 {
        1.0 / if self.cost.width > 0.0 { self.cost.width } else { self.size }
    }

    /// Updates the normal equations and the gradient. Returns the sum of the rows' dispersions.
    async fn weigh_rows(&mut self) -> Result<f64> {
        let (even, has_gram) = (self.even_curvature(), std::mem::take(&mut self.has_gram));
        let Self { unknowns, design, cost, normal, weighing, solution, gradient, .. } = self;
        gradient.fill(0.0);
        if matches!(weighing, Weighing::Interior(_)) {
            normal.clear();
        }
        let (mut dispersion, mut values, mut changes) = (0.0, Vec::new(), Vec::new());
        let weigh = |tile: &Tile| {
            errors(tile, unknowns, solution, &mut values);
            changes.resize(values.len(), 0.0);
            for (((row, value), change), &weight) in
                tile.rows.clone().zip(&mut values).zip(&mut changes).zip(tile.weights())
            {
                let (error, weight) = (*value, f64::from(weight));
                let (slope, curvature_change) = match weighing {
                    Weighing::Evenly => (even * error, even),
                    Weighing::Classic(curvatures) => {
                        let curvature = cost.curvature(error);
                        (curvature * error, curvature - std::mem::replace(&mut curvatures[row], curvature))
                    }
                    Weighing::Interior(kinks) => {
                        kinks[row].error = error;
                        let parabola = kinks[row].parabola(*cost, 0.0);
                        (parabola.slope, parabola.curvature)
                    }
                };
                (*value, *change) = (weight * slope, weight * curvature_change);
                dispersion += weight * cost.dispersion(error);
            }
            tile.add_gradient(unknowns, &values, gradient);
            if !has_gram {
                normal.add(tile, &changes);
            }
        };
        design.sweep(weigh).await?;
        Ok(dispersion)
    }

    /// Finds the direction. Returns the fall in the objective that its slope promises.
    async fn solve(&mut self, gap: f64) -> f64 {
        self.spare.copy_from_slice(&self.gradient);
        self.restraints.add_gradient(&self.solution, gap, &mut self.spare);
        self.direction.iter_mut().zip(&self.spare).for_each(|(direction, slope)| *direction = -slope);
        self.normal.solve(&mut self.direction).await;
        -dot(&self.direction, &self.spare)
    }

    /// Gives each kink its part of the direction.
    async fn follow(&mut self, gap: f64) -> Result<Outlook> {
        let Self { unknowns, design, cost, restraints, weighing, direction, .. } = self;
        let (mut outlook, mut changes) = (Outlook::default(), Vec::new());
        restraints.follow(direction, gap, &mut outlook);
        if let Weighing::Interior(kinks) = weighing {
            let follow = |tile: &Tile| {
                tile.multiply(unknowns, direction, &mut changes);
                for ((kink, &change), &weight) in kinks[tile.rows.clone()].iter_mut().zip(&changes).zip(tile.weights())
                {
                    if weight > 0.0 {
                        kink.follow(*cost, gap, change, weight.into(), &mut outlook);
                    }
                }
            };
            design.sweep(follow).await?;
        }
        Ok(outlook)
    }

    async fn correct_gradient(&mut self, gap: f64) -> Result<()> {
        let Self { unknowns, design, cost, weighing: Weighing::Interior(kinks), gradient, .. } = self else {
            return Ok(());
        };
        gradient.fill(0.0);
        let mut slopes = Vec::new();
        let correct = |tile: &Tile| {
            let rows = kinks[tile.rows.clone()].iter().zip(tile.weights());
            slopes.clear();
            slopes.extend(rows.map(|(kink, &weight)| f64::from(weight) * kink.parabola(*cost, gap).slope));
            tile.add_gradient(unknowns, &slopes, gradient);
        };
        design.sweep(correct).await
    }

    async fn step(&mut self, length: f64) {
        add_multiple(&mut self.solution, length, &self.direction);
        self.restraints.step(length, &self.solution);
        if let Weighing::Interior(kinks) = &mut self.weighing {
            for kinks in kinks.chunks_mut(1 << 14) {
                kinks.iter_mut().for_each(|kink| kink.step(length));
                pause().await;
            }
        }
    }

    /// Draws the lessons of the first iteration.
    async fn take_stock(&mut self) -> Result<()> {
        let (even, rows) = (self.even_curvature(), self.design.rows());
        let Self { unknowns, design, cost, solution, size, .. } = self;
        let mut tallies = memory::filled(unknowns.series.max(1), Tally::default(), WHAT)?;
        let (mut total, mut outliers, mut absolute, mut values) = (0f64, 0f64, 0f64, Vec::new());
        let mut nonzeros = vec![0usize; unknowns.shared];
        let count = |tile: &Tile| {
            for (column, nonzeros) in nonzeros.iter_mut().enumerate() {
                *nonzeros += tile.column(column).iter().map(|&value| u32::from(value != 0.0)).sum::<u32>() as usize;
            }
            errors(tile, unknowns, solution, &mut values);
            let tally = &mut tallies[tile.series];
            for (&error, weight) in values.iter().zip(tile.weights().iter().map(|&weight| f64::from(weight))) {
                // A spike is no reason to distrust the other rows.
                tally.dispersion += weight * cost.dispersion(error.clamp(-*size, *size));
                tally.weight += weight;
                outliers += weight * f64::from(!cost.is_curved_at(error));
                (total, absolute) = (total + weight, absolute + weight * error.abs());
            }
        };
        design.sweep(count).await?;

        let room = (absolute / total).max(1e-4 * *size);
        self.weighing = if outliers <= MOST_OUTLIERS * total {
            Weighing::Classic(memory::filled(rows, even, WHAT)?)
        } else {
            let mut kinks = memory::reserved(rows, WHAT)?;
            let start = |tile: &Tile| {
                errors(tile, unknowns, solution, &mut values);
                kinks.extend(values.iter().map(|&error| Kink::new(error, room)));
            };
            design.sweep(start).await?;
            Weighing::Interior(kinks)
        };
        self.restraints.engage(&self.solution, room);
        self.set_ridge(self.cost.dispersion(self.size) / self.size.powi(2), &tallies, &nonzeros);
        Ok(())
    }

    /// The ridge of a prior is the noise over its variance. So exact data is fitted exactly, and the
    /// more rows there are, the less the ridge counts.
    fn set_ridge(&mut self, curvature: f64, tallies: &[Tally], nonzeros: &[usize]) {
        let (rows, unknowns) = (self.design.rows() as f64, &self.unknowns);
        let precision = PRECISION * self.weight_decay / self.size.powi(2);
        let fill = |ridges: &mut [f64], own_rows: f64, noise: f64| {
            ridges.fill(LEAST_RIDGE * curvature * own_rows);
            for (ridge, &nonzeros) in ridges.iter_mut().zip(nonzeros) {
                *ridge += precision * noise * (nonzeros as f64 / (RARE * rows)).min(1.0).powi(2);
            }
        };
        let sum = |part: fn(&Tally) -> f64| tallies.iter().map(part).sum::<f64>();
        let noise = sum(|tally| tally.dispersion) / sum(|tally| tally.weight).max(f64::MIN_POSITIVE);
        fill(&mut self.restraints.ridge[..unknowns.shared], rows, noise);
        for series in 0..unknowns.series {
            // Each departure absorbs a row's noise, so as many rows with the panel's noise stand in.
            let (own, borrowed) = (tallies.get(series).copied().unwrap_or_default(), unknowns.local as f64);
            let noise = (own.dispersion + borrowed * noise) / (own.weight + borrowed);
            fill(&mut self.restraints.ridge[unknowns.departures(series)], rows / unknowns.series as f64, noise);
        }
    }
}

fn errors(tile: &Tile, unknowns: &Unknowns, solution: &[f64], errors: &mut Vec<f64>) {
    tile.multiply(unknowns, solution, errors);
    add_multiple(errors, -1.0, tile.goals());
}
