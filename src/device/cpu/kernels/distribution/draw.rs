//! Random values of distributions.
//!
//! The symmetric ones take one coordinate of a point with a random angle and radius: Box and Muller's
//! method for the normal, and Bailey's (1994) for Student's t. Neither rejects, so both fit vectors.

use std::f32::consts::PI;

use super::variates::{gamma, poisson};
use super::{Window, soft_lanes};
use crate::device::cpu::kernels::Call;
use crate::device::cpu::simd::{Maths, Routine, Simd, polynomial};
use crate::graph::{Distribution, Draw};
use crate::random::Random;

/// The Taylor series of `sin(x) / x`, in `x²`.
const SINE: [f32; 7] =
    [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0, 1.0 / 6_227_020_800.0];

pub(in crate::device::cpu::kernels) fn scratch_len(cols: usize) -> usize {
    2 * cols.next_multiple_of(2)
}

#[inline(always)]
fn generator(op: &Draw, call: &Call, window: usize) -> Random {
    Random::new(op.seed, call.frame.column(op.keys)[call.origins[window] as usize].to_bits().into())
}

/// For each column, the probability of a larger radius, and an angle within a right angle of 0.
#[inline(always)]
fn points(mut random: Random, cols: usize, scratch: &mut [f32]) -> (&[f32], &[f32]) {
    let (tails, angles) = scratch[..scratch_len(cols)].split_at_mut(scratch_len(cols) / 2);
    for pair in 0..cols.div_ceil(2) {
        let bits = random.bits();
        let tail = ((bits >> 24) as i64 as f32 + 0.5) / (1u64 << 40) as f32;
        let angle = ((bits as i32 & 0xff_ffff) - 0x80_0000) as f32 * (PI / (1 << 24) as f32);
        tails[2 * pair..][..2].copy_from_slice(&[tail, tail]);
        angles[2 * pair..][..2].copy_from_slice(&[angle, -angle]);
    }
    (tails, angles)
}

/// A Poisson count whose mean is a gamma variate.
fn count(random: &mut Random, (r, log_odds): (f64, f64)) -> f32 {
    if (r + log_odds).is_nan() {
        return f32::NAN;
    }
    let mean = gamma(random, r) * log_odds.exp().min(f32::MAX.into());
    (poisson(random, mean) as f32).min(f32::MAX)
}

impl Routine<&mut Call<'_>> for Draw {
    fn reference(&self, call: &mut Call) {
        let ([arguments, scale, ..], cols) = (call.inputs, call.cols);
        for row in 0..arguments.rows {
            let (window, mut random) = (Window::new(arguments, scale, cols, row), generator(self, call, row));
            let out = call.out[row * cols..][..cols].iter_mut().enumerate();
            if self.distribution == Distribution::NegativeBinomial {
                // Each column has its own sequence, since rejections use up numbers.
                let key = random.bits();
                out.for_each(|(col, out)| *out = count(&mut Random::new(key, col as u64), window.counts(col)));
                continue;
            }
            let (tails, angles) = points(random, cols, call.scratch);
            for (col, out) in out {
                let mut square = -2.0 * f64::from(tails[col]).ln();
                if self.distribution == Distribution::StudentT {
                    square = window.freedom(col) * (square / window.freedom(col)).exp_m1();
                }
                *out = window.value(col, square.sqrt() * f64::from(angles[col]).sin());
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        if self.distribution == Distribution::NegativeBinomial {
            return self.reference(call);
        }
        let ([arguments, scale, ..], cols) = (call.inputs, call.cols);
        for row in 0..arguments.rows {
            let (window, random) = (Window::new(arguments, scale, cols, row), generator(self, call, row));
            let ((tails, angles), out) = (points(random, cols, call.scratch), &mut call.out[row * cols..][..cols]);
            for first in (0..cols).step_by(S::LANES) {
                let at = || first..cols.min(first + S::LANES);
                let mut square = simd.mul(simd.ln(simd.load(&tails[at()])), simd.splat(-2.0));
                if self.distribution == Distribution::StudentT {
                    let freedom = simd.add(soft_lanes(simd, window.load(simd, 2, at())), simd.splat(2.0));
                    square = simd.mul(freedom, simd.exp_m1([simd.div(square, freedom)])[0]);
                }
                let angle = simd.load(&angles[at()]);
                let z = simd.mul(simd.sqrt(square), simd.mul(angle, polynomial(simd, simd.mul(angle, angle), SINE)));
                let scaled = simd.mul_add(soft_lanes(simd, window.load(simd, 1, at())), z, window.load(simd, 0, at()));
                simd.store(
                    &mut out[at()],
                    simd.mul_add(scaled, simd.splat(window.spread), simd.splat(window.location)),
                );
            }
        }
    }
}
