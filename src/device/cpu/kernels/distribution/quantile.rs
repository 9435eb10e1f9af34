//! Quantiles, in f64. They are searches, which vectors do not help, so there is one form.

use std::f64::consts::{PI, SQRT_2};

use statrs::function::beta::{checked_beta_reg, ln_beta};
use statrs::function::erf::{erfc, erfc_inv};

use super::Window;
use crate::device::cpu::kernels::Call;
use crate::graph::{Distribution, Quantile};

pub(in crate::device::cpu::kernels) fn quantiles(op: Quantile, call: &mut Call) {
    let ([arguments, scale, ..], count) = (call.inputs, call.cols);
    let (level, window) = (Level::new(op.level), |row: usize| Window::new(arguments, scale, count, row));
    match op.distribution {
        Distribution::Normal => call.each(|row, col| window(row).value(col, level.z)),
        Distribution::StudentT => {
            let curve = Curve::new(level.z);
            call.each(|row, col| window(row).value(col, curve.at(window(row).freedom(col))));
        }
        Distribution::NegativeBinomial => call.each(|row, col| {
            let (r, log_odds) = window(row).counts(col);
            negative_binomial(level, r, log_odds.exp()).clamp(0.0, f32::MAX.into()) as f32
        }),
    }
}

#[derive(Clone, Copy)]
struct Level {
    probability: f64,
    /// The standard normal's quantile.
    z: f64,
}

impl Level {
    fn new(probability: f64) -> Self {
        let probability = probability.clamp(1e-15, 1.0 - 1e-15);
        Self { probability, z: -SQRT_2 * erfc_inv(2.0 * probability) }
    }
}

/// The regularised incomplete beta function, and NaN where it has no value.
fn beta(a: f64, b: f64, x: f64) -> f64 {
    checked_beta_reg(a, b, x).unwrap_or(f64::NAN)
}

/// One quantile of Student's t, for any degrees of freedom from 2 on. `ln(t / z)` is so smooth in
/// their reciprocal that a few searches and Chebyshev's polynomials give it to all the digits of an f32.
struct Curve {
    z: f64,
    coefficients: [f64; Self::NODES],
}

impl Curve {
    const NODES: usize = 16;

    fn new(z: f64) -> Self {
        // Nearer the median, the ratio no longer changes, and the search loses its digits.
        let normal = z.abs().max(1e-3);
        let (tail, mut t, mut coefficients) = (erfc(normal / SQRT_2), normal, [0.0; Self::NODES]);
        for node in 0..Self::NODES {
            let x = -(PI * (node as f64 + 0.5) / Self::NODES as f64).cos();
            t = student_t(4.0 / (x + 1.0), tail, t);
            let (part, mut before, mut current) = ((t / normal).ln() * 2.0 / Self::NODES as f64, x, 1.0);
            for coefficient in &mut coefficients {
                *coefficient += part * current;
                (before, current) = (current, 2.0 * x * current - before);
            }
        }
        Self { z, coefficients }
    }

    /// By Clenshaw's recurrence.
    fn at(&self, freedom: f64) -> f64 {
        let x = 4.0 / freedom - 1.0;
        let step = |(next, after): (f64, f64), coefficient: &f64| (coefficient - after + 2.0 * x * next, next);
        let (next, after) = self.coefficients[1..].iter().rfold((0.0, 0.0), step);
        self.z * (self.coefficients[0] / 2.0 - after + x * next).exp()
    }
}

/// The `t` outside which, on both sides together, lies the probability `tails`. On logarithmic axes the
/// tails are concave, so Newton's method cannot go astray.
fn student_t(freedom: f64, tails: f64, mut t: f64) -> f64 {
    let (half, ln_area) = (freedom / 2.0, ln_beta(freedom / 2.0, 0.5));
    for _ in 0..30 {
        let x = freedom / (freedom + t * t);
        let outside = beta(half, 0.5, x);
        let density = 2.0 * ((half + 0.5) * x.ln() - ln_area).exp() / freedom.sqrt();
        let step = (outside / tails).ln() * outside / (t * density);
        t *= step.exp();
        if step.abs() < 1e-5 {
            break;
        }
    }
    t
}

fn negative_binomial(level: Level, r: f64, odds: f64) -> f64 {
    /// From these odds on, more only stretch the distribution.
    const STRETCHED: f64 = 1e8;
    /// From this many expected failures on, the distribution is all but normal.
    const BELL: f64 = 1e4;
    if odds > STRETCHED {
        return negative_binomial(level, r, STRETCHED) * (odds.min(f32::MAX.into()) / STRETCHED);
    }
    let (mean, p, z) = (r * odds, odds / (1.0 + odds), level.z);
    if mean.is_nan() {
        return mean;
    }
    if mean < 200.0 {
        let mut mass = (-r * odds.ln_1p()).exp();
        let mut reached = mass;
        for count in (0..400).map(f64::from) {
            if reached >= level.probability {
                return count;
            }
            mass *= p * (r + count) / (count + 1.0);
            reached += mass;
        }
    }
    let deviation = (mean * (1.0 + odds)).sqrt();
    let skew = (1.0 + 2.0 * odds) / deviation;
    if r * p > BELL {
        // The Cornish–Fisher expansion.
        let kurtosis = 6.0 / r + 1.0 / (deviation * deviation);
        let second = kurtosis * (z * z - 3.0) * z / 24.0 - skew * skew * (2.0 * z * z - 5.0) * z / 36.0;
        return (mean + deviation * (z + skew * (z * z - 1.0) / 6.0 + second) - 0.5).ceil();
    }
    // Wilson and Hilferty's cube root, for the gamma distribution with the same three moments.
    let root = (1.0 + skew * (z / 6.0 - skew / 36.0)).max(0.0);
    let guess = (mean + deviation * 2.0 / skew * (root.powi(3) - 1.0)).max(0.0).round();
    search(level.probability, r, odds, guess)
}

/// The least count of a negative binomial that reaches `probability`, to the digits of an f32.
fn search(probability: f64, r: f64, odds: f64, mut count: f64) -> f64 {
    /// Newton's method needs about three rounds. After so many, halving takes over.
    const PATIENCE: usize = 12;
    let (ln_p, ln_q) = (-(1.0 / odds).ln_1p(), -odds.ln_1p());
    let (mut too_few, mut plenty) = (-1.0, f64::INFINITY);
    for round in 0..200 {
        let excess = beta(r, count + 1.0, 1.0 / (1.0 + odds)) - probability;
        let mass = (r * ln_q + count * ln_p - ln_beta(r, count + 1.0)).exp() / (r + count);
        let precision = (count * 3e-8).max(1.0);
        *(if excess >= 0.0 { &mut plenty } else { &mut too_few }) = count;
        if (0.0..mass * precision).contains(&excess) || plenty - too_few <= precision {
            break;
        }
        // Steps are taken in the count's logarithm, since the mass may be crowded near 0.
        let next = if round < PATIENCE {
            (count + 1.0) * (-excess / (mass * (count + 1.0))).clamp(-2.0, 2.0).exp() - 1.0
        } else {
            ((too_few + plenty) / 2.0).min(2.0 * count)
        };
        count = next.ceil().max(too_few + 1.0).min(plenty - 1.0);
    }
    plenty
}
