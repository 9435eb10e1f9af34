//! Negative log-likelihoods. Each part of a batch divides by the size of the whole, so parts add up.
//!
//! The reference forms are the textbook's, in f64. In f32 their `ln Γ` would cancel each other's
//! digits, so the vector forms keep only what Stirling's formula leaves of each.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use statrs::function::gamma::{digamma, ln_gamma};

use super::{LARGEST, Window, soft, soft_lanes};
use crate::device::cpu::kernels::activation::sigmoid;
use crate::device::cpu::kernels::scale::softplus;
use crate::device::cpu::kernels::{Call, Gradient, put};
use crate::device::cpu::simd::{Maths, Routine, Simd};
use crate::graph::{Distribution, Likelihood};

/// A target counts as no more widths from its centre than this, and as no larger a count.
const FARTHEST: f32 = 1e12;
/// `½ ln 2π`.
const HALF_LN_TAU: f32 = 0.918_938_5;

/// The cost of one target, and its slope in each argument.
fn cost(distribution: Distribution, window: Window, col: usize, target: f32) -> (f64, [f64; 3]) {
    let ([a, b, c], target, farthest) = (window.at(col), f64::from(target), f64::from(FARTHEST));
    let soft_slope = |argument: f64| f64::from(sigmoid(argument as f32));
    if distribution == Distribution::NegativeBinomial {
        let ((r, log_odds), count) = (window.counts(col), target.clamp(0.0, farthest));
        let (ln_p, ln_q) = (-softplus(-log_odds), -softplus(log_odds));
        let ways = ln_gamma(count + r) - ln_gamma(r) - ln_gamma(count + 1.0);
        let of_r = digamma(r) - digamma(count + r) - ln_q;
        return (-ways - r * ln_q - count * ln_p, [of_r * soft_slope(a), r * ln_p.exp() - count * ln_q.exp(), 0.0]);
    }
    let (width, spread) = (soft(b), f64::from(window.spread));
    let z = (((target - f64::from(window.location)) / spread - a) / width).clamp(-farthest, farthest);
    let (cost, pull, of_freedom) = if distribution == Distribution::Normal {
        (0.5 * (z * z + TAU.ln()), z, 0.0)
    } else {
        let (freedom, half) = (window.freedom(col), window.freedom(col) / 2.0);
        let (tail, pull) = ((z * z / freedom).ln_1p(), z * (freedom + 1.0) / (freedom + z * z));
        let cost = ln_gamma(half) - ln_gamma(half + 0.5) + 0.5 * (PI * freedom).ln() + (half + 0.5) * tail;
        (cost, pull, 0.5 * (digamma(half) - digamma(half + 0.5) + tail + (1.0 - pull * z) / freedom))
    };
    (
        cost + (width * spread).ln(),
        [-pull / width, (1.0 - pull * z) / width * soft_slope(b), of_freedom * soft_slope(c)],
    )
}

/// The same for a vector's worth. What the caller leaves unused is never computed.
#[inline(always)]
fn costs<S: Simd>(
    simd: S,
    distribution: Distribution,
    window: Window,
    cols: Range<usize>,
    target: S::Vector,
) -> (S::Vector, [S::Vector; 3]) {
    let (a, b) = (window.load(simd, 0, cols.clone()), window.load(simd, 1, cols.clone()));
    let (spread, one) = (simd.splat(window.spread), simd.splat(1.0));
    if distribution == Distribution::NegativeBinomial {
        let count = simd.clamp(target, 0.0, FARTHEST);
        let (cost, of_r, of_odds) = negative_binomial(simd, soft_lanes(simd, a), simd.add(b, simd.ln(spread)), count);
        return (cost, [simd.mul(of_r, simd.sigmoid(a)), of_odds, simd.zero()]);
    }
    let (width, scaled) = (soft_lanes(simd, b), simd.div(simd.sub(target, simd.splat(window.location)), spread));
    let narrowness = simd.reciprocal(width);
    let z = simd.clamp(simd.mul(simd.sub(scaled, a), narrowness), -FARTHEST, FARTHEST);
    let (cost, pull, of_c) = if distribution == Distribution::Normal {
        (simd.mul(simd.mul(z, z), simd.splat(0.5)), z, simd.zero())
    } else {
        let c = window.load(simd, 2, cols);
        let (cost, pull, of_freedom) = student_t(simd, simd.add(soft_lanes(simd, c), simd.splat(2.0)), z);
        (cost, pull, simd.mul(of_freedom, simd.sigmoid(c)))
    };
    let cost = simd.add(simd.add(cost, simd.splat(HALF_LN_TAU)), simd.add(simd.ln(width), simd.ln(spread)));
    let of_b = simd.mul(simd.sub(one, simd.mul(pull, z)), simd.mul(narrowness, simd.sigmoid(b)));
    (cost, [simd.neg(simd.mul(pull, narrowness)), of_b, of_c])
}

/// The cost of `z` less `½ ln 2π`, and its slopes in `z` and in the degrees of freedom.
#[inline(always)]
fn student_t<S: Simd>(simd: S, freedom: S::Vector, z: S::Vector) -> (S::Vector, S::Vector, S::Vector) {
    let (half, one, inverse) = (simd.splat(0.5), simd.splat(1.0), simd.reciprocal(freedom));
    let (lower, upper) = (simd.mul(freedom, half), simd.mul_add(freedom, half, half));
    let excess = simd.mul(simd.mul(z, z), inverse);
    let (tail, step) = (simd.ln_1p(excess), simd.ln_1p(inverse));
    let remainders = simd.sub(simd.ln_gamma_remainder(lower), simd.ln_gamma_remainder(upper));
    let cost = simd.mul_add(upper, tail, simd.add(simd.sub(half, simd.mul(lower, step)), remainders));

    let weight = simd.div(simd.add(one, inverse), simd.add(one, excess));
    let remainders = simd.sub(simd.digamma_remainder(lower), simd.digamma_remainder(upper));
    let of_constant = simd.add(simd.sub(simd.div(half, upper), step), remainders);
    let of_tail = simd.sub(tail, simd.mul(weight, excess));
    (cost, simd.mul(weight, z), simd.mul(simd.add(of_constant, of_tail), half))
}

/// The cost of a count, and its slopes in `r` and in the log-odds.
///
/// This is the saddle-point form (Loader, 2000). Of `count + r` trials, `count` succeed and `r` fail,
/// and each number is held against what the odds expect of it.
#[inline(always)]
fn negative_binomial<S: Simd>(
    simd: S,
    r: S::Vector,
    log_odds: S::Vector,
    count: S::Vector,
) -> (S::Vector, S::Vector, S::Vector) {
    // Beyond these odds the cost is a straight line.
    let bounded = simd.clamp(log_odds, -40.0, 40.0);
    let above = simd.max(simd.zero(), simd.sub(log_odds, bounded));
    let below = simd.max(simd.zero(), simd.sub(bounded, log_odds));
    let (odds, half, trials) = (simd.exp(bounded), simd.splat(0.5), simd.add(count, r));
    let q = simd.reciprocal(simd.add(odds, simd.splat(1.0)));
    let p = simd.mul(odds, q);
    let shortfall = simd.sub(simd.mul(r, p), simd.mul(count, q));
    let failures = simd.add(ln_ratio(simd, r, simd.mul(trials, q), shortfall), above);
    let successes = simd.add(ln_ratio(simd, count, simd.mul(trials, p), simd.neg(shortfall)), below);

    let remainders = simd.sub(simd.ln_gamma_remainder(r), simd.ln_gamma_remainder(trials));
    let peak = simd.mul_add(simd.ln(simd.mul(count, simd.div(trials, r))), half, simd.splat(HALF_LN_TAU));
    let of_some = simd.mul_add(count, successes, simd.add(simd.add(peak, simd.ln_gamma_remainder(count)), remainders));
    let none = simd.less(count, simd.splat(1.0 / LARGEST / LARGEST));
    let cost = simd.mul_add(r, failures, simd.select(none, simd.zero(), of_some));

    let remainders = simd.sub(simd.digamma_remainder(r), simd.digamma_remainder(trials));
    let of_peak = simd.div(simd.mul(count, half), simd.mul(trials, r));
    (cost, simd.add(failures, simd.sub(remainders, of_peak)), shortfall)
}

/// `ln(found / expected)`. Where the two are close, their `difference` has more digits than their ratio.
#[inline(always)]
fn ln_ratio<S: Simd>(simd: S, found: S::Vector, expected: S::Vector, difference: S::Vector) -> S::Vector {
    let change = simd.div(difference, expected);
    simd.select(simd.less(change, simd.splat(-0.5)), simd.ln(simd.div(found, expected)), simd.ln_1p(change))
}

/// `weight × value`, and 0 where the weight is, even if the value is not finite.
#[inline(always)]
fn weighed<S: Simd>(simd: S, weight: S::Vector, value: S::Vector) -> S::Vector {
    simd.select(simd.equal(weight, simd.zero()), simd.zero(), simd.mul(weight, value))
}

#[inline(always)]
fn share(call: &Call) -> f32 {
    1.0 / (call.batch_size * call.inputs[1].cols) as f32
}

/// The weighted cost of one target and its slopes, as parts of the batch's mean.
fn part(op: Likelihood, call: &Call, row: usize, col: usize) -> (f64, [f64; 3]) {
    let [arguments, targets, weights, scale, ..] = call.inputs;
    let weight = f64::from(weights.row(row)[col]) * f64::from(share(call));
    if weight == 0.0 {
        return Default::default();
    }
    let (cost, slopes) = cost(op.0, Window::new(arguments, scale, targets.cols, row), col, targets.row(row)[col]);
    (weight * cost, slopes.map(|slope| weight * slope))
}

impl Routine<&mut Call<'_>> for Likelihood {
    fn reference(&self, call: &mut Call) {
        let (len, cols) = (call.inputs[1].values.len(), call.inputs[1].cols);
        let mean: f64 = (0..len).map(|at| part(*self, call, at / cols, at % cols).0).sum();
        put(&mut call.out[0], mean as f32, call.adds);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([arguments, targets, weights, scale, ..], mut sum) = (call.inputs, simd.zero());
        for row in 0..targets.rows {
            let window = Window::new(arguments, scale, targets.cols, row);
            for first in (0..targets.cols).step_by(S::LANES) {
                let cols = first..targets.cols.min(first + S::LANES);
                let (cost, _) = costs(simd, self.0, window, cols.clone(), simd.load(&targets.row(row)[cols.clone()]));
                sum = simd.add(sum, weighed(simd, simd.load(&weights.row(row)[cols]), cost));
            }
        }
        let mean = simd.total(sum) * share(call);
        put(&mut call.out[0], mean, call.adds);
    }
}

impl Routine<&mut Call<'_>> for Gradient<Likelihood> {
    fn reference(&self, call: &mut Call) {
        let (len, cols) = (call.inputs[1].values.len(), call.inputs[1].cols);
        for (row, col) in (0..len).map(|at| (at / cols, at % cols)) {
            let (_, slopes) = part(self.0, call, row, col);
            for which in 0..self.0.0.arguments() {
                put(&mut call.out[row * call.cols + which * cols + col], slopes[which] as f32, call.adds);
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([arguments, targets, weights, scale, ..], share) = (call.inputs, simd.splat(share(call)));
        let Likelihood(distribution) = self.0;
        for row in 0..targets.rows {
            let window = Window::new(arguments, scale, targets.cols, row);
            for first in (0..targets.cols).step_by(S::LANES) {
                let cols = first..targets.cols.min(first + S::LANES);
                let target = simd.load(&targets.row(row)[cols.clone()]);
                let (_, slopes) = costs(simd, distribution, window, cols.clone(), target);
                let weight = simd.mul(simd.load(&weights.row(row)[cols.clone()]), share);
                for which in 0..distribution.arguments() {
                    let out = &mut call.out[row * call.cols + which * targets.cols..][cols.clone()];
                    simd.put(out, weighed(simd, weight, slopes[which]), call.adds);
                }
            }
        }
    }
}
