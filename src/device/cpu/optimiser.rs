//! The update of the weights. It also clears the gradient for the next step.

use super::simd::{Routine, Simd, each_vector};
use crate::device::{Optimiser, Rule, Step};

const BETA_2: f64 = 0.999;
const EPSILON: f32 = 1e-8;

/// Moments below this become zero. A moment that is fed no gradient decays into the subnormal
/// range, where arithmetic is slow, and the flag that would flush it belongs to the host.
const TINY: f32 = 1e-30;

pub(super) struct Buffers<'a> {
    pub(super) weights: &'a mut [f32],
    pub(super) gradient: &'a mut [f32],
    pub(super) first: &'a mut [f32],
    pub(super) second: &'a mut [f32],
}

/// One step's constants. Every rule is a case of
///
/// ```text
/// g = clipped gradient + penalty × w
/// m = momentum × m + intake × g
/// v = β₂ × v + (1 − β₂) × g²
/// w = shrink × w − rate × m / (√v × unbias + ε)    (SGD does not divide)
/// ```
pub(super) struct Update {
    adaptive: bool,
    clip_norm: Option<f32>,
    penalty: f32,
    momentum: f32,
    intake: f32,
    shrink: f32,
    rate: f32,
    unbias: f32,
}

impl Update {
    pub(super) fn new(optimiser: &Optimiser, step: &Step) -> Self {
        let adaptive = optimiser.rule != Rule::Sgd;
        let decoupled = optimiser.rule == Rule::Adam { decoupled: true };
        let warmed = |beta: f64| 1.0 - beta.powi(step.number.min(i32::MAX as u64) as i32);
        Self {
            adaptive,
            clip_norm: optimiser.clip_norm.map(|norm| norm as f32),
            penalty: if decoupled { 0.0 } else { optimiser.weight_decay as f32 },
            momentum: step.momentum as f32,
            intake: if adaptive { (1.0 - step.momentum) as f32 } else { 1.0 },
            shrink: if decoupled { (1.0 - step.rate * optimiser.weight_decay) as f32 } else { 1.0 },
            rate: if adaptive { step.rate / warmed(step.momentum) } else { step.rate } as f32,
            unbias: warmed(BETA_2).sqrt().recip() as f32,
        }
    }
}

fn clipping(limit: f32, squared_norm: f32) -> f32 {
    (limit / (squared_norm.sqrt() + 1e-6)).min(1.0)
}

impl Routine<Buffers<'_>> for Update {
    fn reference(&self, Buffers { weights, gradient, first, second }: Buffers) {
        let clip = self.clip_norm.map_or(1.0, |limit| clipping(limit, gradient.iter().map(|g| g * g).sum()));
        let flush = |moment: f32| if moment.abs() < TINY { 0.0 } else { moment };
        for at in 0..weights.len() {
            let g = clip * std::mem::take(&mut gradient[at]) + self.penalty * weights[at];
            first[at] = flush(self.momentum * first[at] + self.intake * g);
            let mut change = first[at];
            if self.adaptive {
                second[at] = flush(BETA_2 as f32 * second[at] + (1.0 - BETA_2) as f32 * g * g);
                change /= second[at].sqrt() * self.unbias + EPSILON;
            }
            weights[at] = self.shrink * weights[at] - self.rate * change;
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, Buffers { weights, gradient, first, second }: Buffers) {
        let len = weights.len();
        let (gradient, first, second) = (&mut gradient[..len], &mut first[..len], &mut second[..len]);
        let mut clip = 1.0;
        if let Some(limit) = self.clip_norm {
            let mut squares = simd.zero();
            each_vector!(S, at in len, {
                let g = simd.load(&gradient[at()]);
                squares = simd.mul_add(g, g, squares);
            });
            clip = clipping(limit, simd.total(squares));
        }
        each_vector!(S, at in len, {
            let w = simd.load(&weights[at()]);
            let g = simd.mul_add(simd.splat(self.penalty), w, simd.mul(simd.splat(clip), simd.load(&gradient[at()])));
            simd.store(&mut gradient[at()], simd.zero());
            let mut change = blend(simd, &mut first[at()], self.momentum, self.intake, g);
            if self.adaptive {
                let v = blend(simd, &mut second[at()], BETA_2 as f32, (1.0 - BETA_2) as f32, simd.mul(g, g));
                change = simd.div(change, simd.mul_add(simd.sqrt(v), simd.splat(self.unbias), simd.splat(EPSILON)));
            }
            simd.store(&mut weights[at()], simd.mul_add(simd.splat(-self.rate), change, simd.mul(simd.splat(self.shrink), w)));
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
