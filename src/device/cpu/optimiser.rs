//! The update of the weights.

use super::simd::{Routine, Simd, each_vector};
use crate::device::optimiser::{BETA_2, Coefficients};
use crate::device::{Optimiser, Rule, Step};
use crate::graph::{Penalty, Shrinkage};

const EPSILON: f32 = 1e-8;

/// Moments below this become zero. A moment that is fed no gradient decays into the subnormal
/// range, where arithmetic is slow, and the flag that would flush it belongs to the host.
const TINY: f32 = 1e-30;

pub(super) struct Buffers<'a> {
    pub(super) weights: &'a mut [f32],
    pub(super) gradient: &'a [f32],
    pub(super) first: &'a mut [f32],
    pub(super) second: &'a mut [f32],
    /// Empty if all are 1.
    pub(super) paces: &'a [f32],
}

pub(super) struct Update {
    adaptive: bool,
    clip: f32,
    by: Coefficients,
}

impl Update {
    /// `squares` is the square of the whole gradient's norm, which only clipping needs.
    pub(super) fn new(optimiser: &Optimiser, step: &Step, squares: f64) -> Self {
        Self {
            adaptive: optimiser.rule != Rule::Sgd,
            clip: optimiser.clip_norm.map_or(1.0, |limit| (limit / (squares.sqrt() + 1e-6)).min(1.0) as f32),
            by: Coefficients::new(optimiser, step),
        }
    }
}

/// Adds the squares of some values to a total.
pub(super) struct Squares;

impl Routine<(&[f32], &mut f64)> for Squares {
    fn reference(&self, (values, total): (&[f32], &mut f64)) {
        *total += values.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>();
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, (values, total): (&[f32], &mut f64)) {
        // Four sums, so that none waits for the one before.
        let (mut sums, mut rest) = ([simd.zero(); 4], values);
        while let Some(block) = rest.split_off(..4 * S::LANES) {
            for (index, sum) in sums.iter_mut().enumerate() {
                let value = simd.load(&block[index * S::LANES..][..S::LANES]);
                *sum = simd.mul_add(value, value, *sum);
            }
        }
        each_vector!(S, at in rest.len(), {
            let value = simd.load(&rest[at()]);
            sums[0] = simd.mul_add(value, value, sums[0]);
        });
        *total += f64::from(simd.total(simd.add(simd.add(sums[0], sums[1]), simd.add(sums[2], sums[3]))));
    }
}

impl Routine<Buffers<'_>> for Update {
    fn reference(&self, Buffers { weights, gradient, first, second, paces }: Buffers) {
        let Coefficients { decay, momentum, intake, shrink, rate, unbias, .. } = self.by;
        let flush = |moment: f32| if moment.abs() < TINY { 0.0 } else { moment };
        for at in 0..weights.len() {
            let g = self.clip * gradient[at] + decay * weights[at];
            first[at] = flush(momentum * first[at] + intake * g);
            let mut change = first[at];
            if self.adaptive {
                second[at] = flush(BETA_2 as f32 * second[at] + (1.0 - BETA_2) as f32 * g * g);
                change *= paces.get(at).unwrap_or(&1.0) / (second[at].sqrt() * unbias + EPSILON);
            }
            weights[at] = shrink * weights[at] - rate * change;
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, Buffers { weights, gradient, first, second, paces }: Buffers) {
        let Coefficients { decay, momentum, intake, shrink, rate, unbias, .. } = self.by;
        let len = weights.len();
        let (gradient, first, second) = (&gradient[..len], &mut first[..len], &mut second[..len]);
        each_vector!(S, at in len, {
            let w = simd.load(&weights[at()]);
            let g = simd.mul_add(simd.splat(decay), w, simd.mul(simd.splat(self.clip), simd.load(&gradient[at()])));
            let mut change = blend(simd, &mut first[at()], momentum, intake, g);
            if self.adaptive {
                let v = blend(simd, &mut second[at()], BETA_2 as f32, (1.0 - BETA_2) as f32, simd.mul(g, g));
                change = simd.div(change, simd.mul_add(simd.sqrt(v), simd.splat(unbias), simd.splat(EPSILON)));
                if !paces.is_empty() {
                    change = simd.mul(change, simd.load(&paces[at()]));
                }
            }
            simd.store(&mut weights[at()], simd.mul_add(simd.splat(-rate), change, simd.mul(simd.splat(shrink), w)));
        });
    }
}

/// Sets `moment` to `keep × moment + intake × news`, and returns it.
#[inline(always)]
fn blend<S: Simd>(simd: S, moment: &mut [f32], keep: f32, intake: f32, news: S::Vector) -> S::Vector {
    let value = simd.mul_add(simd.splat(keep), simd.load(moment), simd.mul(simd.splat(intake), news));
    let value = simd.select(simd.less(simd.abs(value), simd.splat(TINY)), simd.zero(), value);
    simd.store(moment, value);
    value
}

/// The proximal step of one penalty, after an update: each weight moves down the penalty's slope at
/// its own rate, and stops at zero. A gradient step would leave it jittering around zero.
pub(super) struct Shrink {
    kind: Shrinkage,
    adaptive: bool,
    /// The penalty's strength times the rate, before Adam divides it.
    pull: f32,
    unbias: f32,
}

impl Shrink {
    pub(super) fn new(&Update { adaptive, by, .. }: &Update, penalty: &Penalty) -> Self {
        Self { kind: penalty.kind, adaptive, pull: (by.pull * penalty.strength) as f32, unbias: by.unbias }
    }
}

/// Runs on weights, their second moments and their paces, of which there may be none.
impl Routine<(&mut [f32], &[f32], &[f32])> for Shrink {
    fn reference(&self, (weights, second, paces): (&mut [f32], &[f32], &[f32])) {
        for (at, weight) in weights.iter_mut().enumerate() {
            let own_rate = paces.get(at).unwrap_or(&1.0) / (second[at].sqrt() * self.unbias + EPSILON);
            let pull = if self.adaptive { self.pull * own_rate } else { self.pull };
            let size = weight.abs();
            let size = match self.kind {
                Shrinkage::Absolute { free } => size.min((size - pull).max(free)),
                // The slope that counts is the one where the weight lands, so a first try finds that.
                Shrinkage::Logarithmic { knee } => size - pull / (knee + (size - pull / (knee + size)).max(0.0)),
                Shrinkage::Squared => size / (1.0 + 2.0 * pull),
            };
            *weight = if size < TINY { 0.0 } else { size.copysign(*weight) };
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, (weights, second, paces): (&mut [f32], &[f32], &[f32])) {
        let second = &second[..weights.len()];
        each_vector!(S, at in second.len(), {
            let (weight, mut pull) = (simd.load(&weights[at()]), simd.splat(self.pull));
            if self.adaptive {
                let root = simd.sqrt(simd.load(&second[at()]));
                pull = simd.div(pull, simd.mul_add(root, simd.splat(self.unbias), simd.splat(EPSILON)));
                if !paces.is_empty() {
                    pull = simd.mul(pull, simd.load(&paces[at()]));
                }
            }
            let size = simd.abs(weight);
            let size = match self.kind {
                Shrinkage::Absolute { free } => simd.min(simd.max(simd.splat(free), simd.sub(size, pull)), size),
                Shrinkage::Logarithmic { knee } => {
                    let first_try = simd.sub(size, simd.div(pull, simd.add(simd.splat(knee), size)));
                    simd.sub(size, simd.div(pull, simd.add(simd.splat(knee), simd.max(simd.zero(), first_try))))
                }
                Shrinkage::Squared => simd.div(size, simd.mul_add(simd.splat(2.0), pull, simd.splat(1.0))),
            };
            let signed = simd.select(simd.less(weight, simd.zero()), simd.sub(simd.zero(), size), size);
            simd.store(&mut weights[at()], simd.select(simd.less(size, simd.splat(TINY)), simd.zero(), signed));
        });
    }
}
