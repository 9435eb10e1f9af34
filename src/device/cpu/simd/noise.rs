//! Random numbers that follow from a key and a place alone, and are the same on every instruction set.

use super::{MAX_LANES, Simd};

/// 2³² over the golden ratio: its multiples spread places evenly over all 32 bits.
const STRIDE: u32 = 0x9e37_79b9;
/// The multipliers of Wellons' `lowbias32` hash.
const MIXERS: [u32; 2] = [0x7feb_352d, 0x846c_a68b];
/// As many as an f32 holds exactly.
const BITS: u32 = 24;

const LANE_STRIDES: [f32; MAX_LANES] = {
    let (mut strides, mut lane) = ([0.0; MAX_LANES], 0);
    while lane < strides.len() {
        strides[lane] = f32::from_bits(STRIDE.wrapping_mul(lane as u32));
        lane += 1;
    }
    strides
};

/// An endless row of whole numbers, uniform below [`Self::RANGE`].
#[derive(Clone, Copy)]
pub(in crate::device::cpu) struct Noise(pub(in crate::device::cpu) u32);

impl Noise {
    pub(in crate::device::cpu) const RANGE: f32 = (1 << BITS) as f32;

    #[inline(always)]
    pub(in crate::device::cpu) fn at(self, place: usize) -> f32 {
        let bits = self.0.wrapping_add((place as u32).wrapping_mul(STRIDE));
        let bits = (bits ^ (bits >> 16)).wrapping_mul(MIXERS[0]);
        let bits = (bits ^ (bits >> 15)).wrapping_mul(MIXERS[1]);
        (bits >> (32 - BITS)) as f32
    }

    /// The whole row, a vector's worth at a time.
    #[inline(always)]
    pub(in crate::device::cpu) fn vectors<S: Simd>(self, simd: S) -> Vectors<S> {
        Vectors { simd, counters: simd.add_bits(simd.splat_bits(self.0), simd.load(&LANE_STRIDES)) }
    }
}

pub(in crate::device::cpu) struct Vectors<S: Simd> {
    simd: S,
    counters: S::Vector,
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub(in crate::device::cpu) fn take(&mut self) -> S::Vector {
        let (simd, bits) = (self.simd, self.counters);
        self.counters = simd.add_bits(bits, simd.splat_bits(STRIDE.wrapping_mul(S::LANES as u32)));
        let bits = simd.mul_bits(simd.xor_bits(bits, simd.shift_right(bits, 16)), simd.splat_bits(MIXERS[0]));
        let bits = simd.mul_bits(simd.xor_bits(bits, simd.shift_right(bits, 15)), simd.splat_bits(MIXERS[1]));
        simd.bits_as_number(simd.shift_right(bits, 32 - BITS))
    }
}
