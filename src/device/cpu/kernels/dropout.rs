//! Dropout keeps no mask. The way back draws the same noise again.

use super::Call;
use crate::device::cpu::simd::{Noise, Routine, Simd, each_vector};
use crate::graph::Dropout;
use crate::random::Random;

/// What one op drops in one step.
#[derive(Clone, Copy)]
pub(super) struct Mask {
    key: u64,
    /// Noise below this drops a value.
    threshold: f32,
}

impl Mask {
    #[inline(always)]
    pub(super) fn new(op: Dropout, noise: u64) -> Self {
        Self { key: Random::new(noise, op.salt.into()).bits(), threshold: op.rate * Noise::RANGE }
    }

    #[inline(always)]
    fn noise(self, origin: u32) -> Noise {
        Noise(Random::nth(self.key, origin.into()) as u32)
    }

    #[inline(always)]
    pub(super) fn drops(self, origin: u32, place: usize) -> bool {
        self.noise(origin).at(place) < self.threshold
    }
}

/// The windows' origins, and how many values each has. What follows from the weights alone is one window.
#[inline(always)]
fn windows<'a>(call: &Call<'a>) -> (&'a [u32], usize) {
    let origins = if call.origins.is_empty() { &[0] } else { call.origins };
    (origins, call.out.len() / origins.len())
}

impl Routine<&mut Call<'_>> for Dropout {
    fn reference(&self, call: &mut Call) {
        let (input, mask, (origins, len)) = (call.inputs[0], Mask::new(*self, call.noise), windows(call));
        call.each(|row, col| {
            let at = row * input.cols + col;
            if mask.drops(origins[at / len], at % len) { 0.0 } else { input.values[at] * (1.0 / (1.0 - self.rate)) }
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (mask, (origins, len), adds) = (Mask::new(*self, call.noise), windows(call), call.adds);
        let (threshold, growth) = (simd.splat(mask.threshold), simd.splat(1.0 / (1.0 - self.rate)));
        for window in 0..origins.len() {
            let (input, out) = (&call.inputs[0].values[window * len..][..len], &mut call.out[window * len..][..len]);
            let mut noise = mask.noise(origins[window]).vectors(simd);
            each_vector!(S, at in len, {
                let dropped = simd.less(noise.take(), threshold);
                let grown = simd.mul(simd.load(&input[at()]), growth);
                simd.put(&mut out[at()], simd.select(dropped, simd.zero(), grown), adds);
            });
        }
    }
}
