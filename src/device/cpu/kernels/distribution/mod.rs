//! The kernels on the distributions that a model forecasts.

mod draw;
mod likelihood;
mod quantile;
mod ranks;
mod variates;

pub(super) use draw::scratch_len as draw_scratch_len;
pub(super) use quantile::quantiles;
pub(super) use ranks::{Ranks, scratch_len as ranks_scratch_len};

use std::ops::Range;

use super::Matrix;
use super::scale::softplus;
use crate::device::cpu::simd::{Maths, Simd};
use crate::graph::Distribution;

/// Arguments count as no larger than this, which keeps every product of them finite.
const LARGEST: f32 = 1e9;

fn soft(argument: f64) -> f64 {
    softplus(argument) + f64::from(Distribution::FLOOR)
}

#[inline(always)]
fn soft_lanes<S: Simd>(simd: S, argument: S::Vector) -> S::Vector {
    simd.add(simd.softplus(argument), simd.splat(Distribution::FLOOR))
}

/// One window's distributions.
#[derive(Clone, Copy)]
struct Window<'a> {
    arguments: &'a [f32],
    count: usize,
    location: f32,
    spread: f32,
}

impl<'a> Window<'a> {
    #[inline(always)]
    fn new(arguments: Matrix<'a>, scale: Matrix, count: usize, row: usize) -> Self {
        Self { arguments: arguments.row(row), count, location: scale.row(row)[0], spread: scale.row(row)[1] }
    }

    /// The arguments of one distribution, with 0 for any that it lacks.
    fn at(&self, col: usize) -> [f64; 3] {
        let argument = |which: usize| self.arguments.get(which * self.count + col).copied().unwrap_or(0.0);
        [0, 1, 2].map(|which| argument(which).clamp(-LARGEST, LARGEST).into())
    }

    /// One argument of up to a vector's worth of distributions.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, which: usize, cols: Range<usize>) -> S::Vector {
        simd.clamp(simd.load(&self.arguments[which * self.count..][cols]), -LARGEST, LARGEST)
    }

    /// The value of a symmetric distribution whose standard form has the value `z`.
    fn value(&self, col: usize, z: f64) -> f32 {
        let [a, b, _] = self.at(col);
        (f64::from(self.location) + f64::from(self.spread) * (a + soft(b) * z)) as f32
    }

    fn freedom(&self, col: usize) -> f64 {
        2.0 + soft(self.at(col)[2])
    }

    /// A negative binomial's `r`, and the logarithm of its odds.
    fn counts(&self, col: usize) -> (f64, f64) {
        let [a, b, _] = self.at(col);
        (soft(a), b + f64::from(self.spread).ln())
    }
}
