//! The order of the training windows.

use std::ops::Range;

use crate::error::Result;
use crate::memory;
use crate::random::Random;

/// Windows that together get a share of the draws.
#[derive(Clone, Debug)]
pub(crate) struct Stratum {
    /// Their places in the list. There is at least one.
    pub(crate) windows: Range<usize>,
    /// Its share and those of all before it. The last one's is 1.
    pub(crate) up_to: f64,
}

impl Stratum {
    /// The place of the window that lies so far, from 0 to 1, through all the shares.
    pub(crate) fn place(strata: &[Self], share: f64) -> usize {
        let index = strata.partition_point(|stratum| stratum.up_to <= share).min(strata.len() - 1);
        let (Self { windows, up_to }, below) = (&strata[index], strata[..index].last().map_or(0.0, |last| last.up_to));
        windows.start + (((share - below) / (up_to - below) * windows.len() as f64) as usize).min(windows.len() - 1)
    }
}

/// Draws every window once an epoch, in an order that depends only on the seed and the epoch. So
/// a position is two numbers, and resuming needs no stored state. With strata, each draw is independent.
pub(crate) struct Sampler {
    origins: Vec<u32>,
    strata: Vec<Stratum>,
    order: Vec<u32>,
    seed: u64,
    epoch: Option<u64>,
    /// How much of `order` is settled. Shuffling as batches are drawn spares big data a pause
    /// before each epoch.
    drawn: usize,
    random: Random,
}

impl Sampler {
    pub(crate) fn new(origins: Vec<u32>, strata: Vec<Stratum>, seed: u64) -> Result<Self> {
        let order = memory::filled(origins.len(), 0, "the order of the windows")?;
        Ok(Self { origins, strata, order, seed, epoch: None, drawn: 0, random: Random::new(seed, 0) })
    }

    /// The origins at `positions` of the order of `epoch`.
    pub(crate) fn draw(&mut self, epoch: u64, positions: Range<usize>) -> &[u32] {
        if !self.strata.is_empty() {
            let key = Random::new(self.seed, epoch).bits();
            self.order.clear();
            for position in positions {
                let share = Random::new(key, position as u64).uniform();
                self.order.push(self.origins[Stratum::place(&self.strata, share)]);
            }
            return &self.order;
        }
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
    fn strata_are_drawn_by_their_shares_whatever_their_sizes() {
        let strata = vec![Stratum { windows: 0..4, up_to: 0.8 }, Stratum { windows: 4..10_000, up_to: 1.0 }];
        let new = || Sampler::new((0..10_000).collect(), strata.clone(), 7).unwrap();
        let drawn = new().draw(3, 0..10_000).to_vec();
        for wanted in [0..1, 3..4, 4..10_000] {
            let count = drawn.iter().filter(|origin| wanted.contains(*origin)).count();
            assert!((1850..2150).contains(&count), "{wanted:?}: {count}");
        }
        assert_eq!(new().draw(3, 55..100), &drawn[55..100]);
        assert_ne!(new().draw(4, 55..100), &drawn[55..100]);
    }

    #[test]
    fn an_epoch_is_a_permutation_that_any_position_can_rejoin() {
        let new = || Sampler::new((100..200).collect(), Vec::new(), 7).unwrap();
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
