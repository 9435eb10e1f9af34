//! A shuffle that stores nothing: a keyed Feistel network, which is one-to-one on a power of two, applied until it
//! lands in range (Black and Rogaway, 2002).

/// Pairs of rounds.
const ROUNDS: u64 = 4;
/// Narrower halves have too few round functions for all orders to be about as likely.
const MIN_BITS: u32 = 6;

/// The number at `position` when `0..len` is shuffled by `key`.
pub(super) fn shuffled(key: u64, len: usize, position: usize) -> usize {
    let bits = (usize::BITS - (len - 1).leading_zeros()).max(MIN_BITS);
    let (low_bits, high_bits) = (bits / 2, bits - bits / 2);
    let (mut low, mut high) = (position as u64 & ((1 << low_bits) - 1), position as u64 >> low_bits);
    loop {
        for round in 0..ROUNDS {
            low ^= scramble(key, 2 * round, high) >> (64 - low_bits);
            high ^= scramble(key, 2 * round + 1, low) >> (64 - high_bits);
        }
        let number = (high << low_bits | low) as usize;
        if number < len {
            return number;
        }
    }
}

/// Only the high bits are well mixed.
#[inline]
fn scramble(key: u64, round: u64, half: u64) -> u64 {
    let mixed = (key ^ (round << 32 | half)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed ^ (mixed >> 29)).wrapping_mul(0x94d0_49bb_1331_11eb)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn every_number_comes_once() {
        for len in (1..70).chain([255, 256, 257, 5000]) {
            let mut numbers: Vec<usize> = (0..len).map(|position| shuffled(len as u64, len, position)).collect();
            numbers.sort_unstable();
            assert!(numbers.into_iter().eq(0..len), "{len}");
        }
    }

    #[test]
    fn neighbours_are_independent_and_uniform() {
        const CELLS: usize = 10;
        let mut random = Random::new(3, 0);
        for len in [10, 1000, 1 << 40] {
            let mut counts = [[0f64; CELLS]; CELLS];
            for _ in 0..9000 {
                let key = random.bits();
                let [first, second] = [4, 5].map(|position| shuffled(key, len, position) * CELLS / len);
                counts[first][second] += 1.0;
            }
            let apart = (0..CELLS).flat_map(|a| (0..CELLS).filter(move |&b| a != b).map(move |b| counts[a][b]));
            let expected = apart.clone().sum::<f64>() / 90.0;
            let chi_squared: f64 = apart.map(|count| (count - expected).powi(2) / expected).sum();
            // The 0.9999 quantile with 89 degrees of freedom is about 147.
            assert!(chi_squared < 147.0, "{len}: {chi_squared}");
        }
    }
}
