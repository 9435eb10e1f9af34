//! The order of the training windows.

use std::ops::Range;

use crate::error::Result;
use crate::memory;
use crate::random::Random;

/// Draws every window once an epoch, in an order that depends only on the seed and the epoch. So
/// a position is two numbers, and resuming needs no stored state.
pub(crate) struct Sampler {
    origins: Vec<u32>,
    order: Vec<u32>,
    seed: u64,
    epoch: Option<u64>,
    /// How much of `order` is settled. Shuffling as batches are drawn spares big data a pause
    /// before each epoch.
    drawn: usize,
    random: Random,
}

impl Sampler {
    pub(crate) fn new(origins: Vec<u32>, seed: u64) -> Result<Self> {
        let order = memory::filled(origins.len(), 0, "the order of the windows")?;
        Ok(Self { origins, order, seed, epoch: None, drawn: 0, random: Random::new(seed, 0) })
    }

    /// The origins at `positions` of the order of `epoch`.
    pub(crate) fn draw(&mut self, epoch: u64, positions: Range<usize>) -> &[u32] {
        if self.epoch != Some(epoch) {
            self.order.copy_from_slice(&self.origins);
            (self.epoch, self.drawn, self.random) = (Some(epoch), 0, Random::new(self.seed, epoch));
        }
        let (order, mut random) = (self.order.as_mut_slice(), self.random.clone());
        for position in self.drawn..positions.end {
            order.swap(position, position + random.below(order.len() - position));
        }
        (self.drawn, self.random) = (self.drawn.max(positions.end), random);
        &self.order[positions]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_epoch_is_a_permutation_that_any_position_can_rejoin() {
        let new = || Sampler::new((100..200).collect(), 7).unwrap();
        let mut sampler = new();
        let first = sampler.draw(0, 0..100).to_vec();
        let second = [sampler.draw(1, 0..30).to_vec(), sampler.draw(1, 30..100).to_vec()].concat();
        assert_ne!(first, second);
        assert_eq!(new().draw(1, 55..100), &second[55..]);
        let mut sorted = second;
        sorted.sort_unstable();
        assert_eq!(sorted, (100..200).collect::<Vec<_>>());
    }
}
