//! Seeded random numbers. The generator is ours because its sequence is part of the promise that
//! a seed gives the same model, and that a checkpoint resumes exactly.

/// SplitMix64 (Steele, Lea and Flood, 2014).
#[derive(Clone, Debug)]
pub(crate) struct Random(u64);

impl Random {
    const STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;

    /// The sequence number `stream` of `seed`. Different streams are independent.
    pub(crate) fn new(seed: u64, stream: u64) -> Self {
        Self(Self(Self(seed).bits() ^ stream).bits())
    }

    #[inline]
    pub(crate) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(Self::STRIDE);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// The bits at one place of the sequence of `key`, which is itself random.
    #[inline]
    pub(crate) fn nth(key: u64, place: u64) -> u64 {
        Self(key.wrapping_add(place.wrapping_mul(Self::STRIDE))).bits()
    }

    /// Uniform in `0..bound`.
    #[inline]
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// Uniform in `[0, 1)`.
    pub(crate) fn uniform(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Standard normal, by the Box–Muller transform.
    pub(crate) fn normal(&mut self) -> f64 {
        let radius = (-2.0 * (1.0 - self.uniform()).ln()).sqrt();
        radius * (std::f64::consts::TAU * self.uniform()).cos()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sequence_is_splitmix64() {
        let mut random = Random(0);
        assert_eq!([random.bits(), random.bits()], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }

    #[test]
    fn normal_draws_have_unit_variance() {
        let mut random = Random::new(1, 2);
        let draws: Vec<f64> = (0..20_000).map(|_| random.normal()).collect();
        assert!((draws.iter().sum::<f64>() / 20_000.0).abs() < 0.03);
        assert!((draws.iter().map(|x| x * x).sum::<f64>() / 20_000.0 - 1.0).abs() < 0.04);
    }
}
