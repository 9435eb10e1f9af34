//! Which items each batch of each epoch holds. That is a pure function of the position, so threads can work on any
//! batches at once, ranks need no agreement, and resuming replays nothing.

use super::permutation::shuffled;
use super::position::{MAX_BATCHES, Position};
use super::{BatchSource, Request, Weights};
use crate::config::{LoaderOptions, Sampling};
use crate::error::{Error, Result};
use crate::memory;
use crate::random::Random;

/// The most running sums that are kept of a source's own weights.
const MAX_SUMS: usize = 1 << 22;

/// How one pass picks its items.
enum Draw {
    InOrder,
    Shuffled,
    /// The last item of each series.
    Last(Vec<usize>),
    /// A series by its weight, then any of its items. Both are by series: running sums, and first items.
    Series(Vec<f64>, Vec<usize>),
    /// An item by its weight, given as running sums.
    Item(Vec<f64>),
    /// The same by the source's own weights.
    Own(SparseSums),
}

pub(super) struct Order {
    draw: Draw,
    /// The draws in one pass, over all ranks.
    pass: usize,
    pub(super) batches: u64,
    pub(super) options: LoaderOptions,
}

impl Order {
    pub(super) fn new(source: &dyn BatchSource, options: LoaderOptions, weights: Option<&[f64]>) -> Result<Self> {
        if source.items() == 0 {
            return Err(Error::data("there is nothing to load: the source has no items"));
        }
        let draw = Draw::new(source, options.sampler, weights)?;
        let pass = if let Draw::Last(items) = &draw { items.len() } else { source.items() };
        let batches = match options.batches_per_epoch {
            Some(batches) => batches,
            None if options.drop_last => (pass / options.world_size / options.batch_size) as u64,
            None => pass.div_ceil(options.world_size).div_ceil(options.batch_size) as u64,
        };
        if batches > MAX_BATCHES {
            return Err(Error::limit(format!("an epoch has {batches} batches; the limit is {MAX_BATCHES}")));
        }
        Ok(Self { draw, pass, batches, options })
    }

    /// The most items that a batch holds.
    pub(super) fn batch_size(&self) -> usize {
        let LoaderOptions { batch_size, world_size, batches_per_epoch, .. } = self.options;
        if batches_per_epoch.is_some() { batch_size } else { batch_size.min(self.pass.div_ceil(world_size)) }
    }

    pub(super) fn after(&self, Position { epoch, batch }: Position) -> Position {
        if batch + 1 < self.batches { Position { epoch, batch: batch + 1 } } else { Position::start_of(epoch + 1) }
    }

    pub(super) fn request(&self, position: Position) -> Result<Request> {
        let LoaderOptions { seed, batch_size, rank, world_size, batches_per_epoch, .. } = self.options;
        // A fixed number of batches cuts epochs out of passes that follow one another without end.
        let (batch, first_pass) = match batches_per_epoch {
            Some(batches) => (position.epoch * batches + position.batch, 0),
            None => (position.batch, position.epoch),
        };
        let start = u128::from(batch) * batch_size as u128 * world_size as u128 + rank as u128;
        let mut at = (start % self.pass as u128) as usize;
        let (mut pass, len) = match batches_per_epoch {
            Some(_) => ((start / self.pass as u128) as u64, batch_size),
            // A rank whose share has run out repeats one item, so that all have as many batches.
            None => (first_pass, self.pass.saturating_sub(start as usize).div_ceil(world_size).clamp(1, batch_size)),
        };
        let mut items = memory::reserved(len, "a batch")?;
        let mut key = Random::new(seed, pass).bits();
        for _ in 0..len {
            if at >= self.pass {
                (pass, at) = (pass.wrapping_add((at / self.pass) as u64), at % self.pass);
                key = Random::new(seed, pass).bits();
            }
            items.push(self.item(key, at));
            at += world_size;
        }
        Ok(Request { items, draws: None, random: self.random(position) })
    }

    /// For the source's own choices in one batch.
    pub(super) fn random(&self, Position { epoch, batch }: Position) -> Random {
        let LoaderOptions { seed, rank, world_size, .. } = self.options;
        Random::new(Random::new(seed, !epoch).bits(), batch * world_size as u64 + rank as u64)
    }

    /// The weights, for a fingerprint.
    pub(super) fn sums(&self) -> &[f64] {
        match &self.draw {
            Draw::Series(sums, _) | Draw::Item(sums) | Draw::Own(SparseSums { sums, .. }) => sums,
            Draw::InOrder | Draw::Shuffled | Draw::Last(_) => &[],
        }
    }

    fn item(&self, key: u64, at: usize) -> usize {
        match &self.draw {
            Draw::InOrder => at,
            Draw::Shuffled => shuffled(key, self.pass, at),
            Draw::Last(items) => items[at],
            Draw::Item(sums) => pick(sums, &mut Random::new(key, at as u64)),
            Draw::Own(sums) => sums.pick(&mut Random::new(key, at as u64)),
            Draw::Series(sums, starts) => {
                let mut random = Random::new(key, at as u64);
                let series = pick(sums, &mut random);
                starts[series] + random.below(starts[series + 1] - starts[series])
            }
        }
    }
}

impl Draw {
    fn new(source: &dyn BatchSource, sampler: Sampling, weights: Option<&[f64]>) -> Result<Self> {
        let starts = |name: &str| {
            let reason = || format!("the sampler `{name}` needs series, and this source has only plain samples");
            source.groups().ok_or_else(|| Error::config(reason()))
        };
        match (sampler, weights) {
            (Sampling::Weighted, Some(weights)) => Self::weighted(source, memory::copied(weights, "the weights")?),
            (Sampling::Weighted, None) => match source.weights() {
                Some(weights) => SparseSums::new(weights, source.items(), MAX_SUMS).map(Self::Own),
                None => Err(Error::config("the sampler `weighted` needs weights, or data with a weight column")),
            },
            (_, Some(_)) => Err(Error::config("weights were given, so `sampler` must be `weighted`")),
            (Sampling::InOrder, None) => Ok(Self::InOrder),
            (Sampling::Shuffled, None) => Ok(Self::Shuffled),
            (Sampling::BySeries, None) => Self::by_series(starts("by_series")?, std::iter::repeat(1.0)),
            (Sampling::Last, None) => {
                let with_items = starts("last")?.windows(2).filter(|series| series[0] < series[1]);
                Ok(Self::Last(with_items.map(|series| series[1] - 1).collect()))
            }
        }
    }

    fn weighted(source: &dyn BatchSource, weights: Vec<f64>) -> Result<Self> {
        if let Some(at) = weights.iter().position(|weight| !(weight.is_finite() && *weight >= 0.0)) {
            return Err(Error::data(format!("weight {at} is {}; it must be finite and at least 0", weights[at])));
        }
        match source.groups() {
            _ if weights.len() == source.items() => Ok(Self::Item(running_sums(weights)?)),
            Some(starts) if weights.len() == starts.len() - 1 => Self::by_series(starts, weights.into_iter()),
            starts => Err(Error::data(format!(
                "there are {} weights; give one for each of the {} items{}",
                weights.len(),
                source.items(),
                starts.map_or(String::new(), |starts| format!(", or for each of the {} series", starts.len() - 1))
            ))),
        }
    }

    fn by_series(starts: &[usize], weights: impl Iterator<Item = f64>) -> Result<Self> {
        let weights = starts.windows(2).zip(weights).map(|(series, weight)| weight * f64::from(series[0] < series[1]));
        Ok(Self::Series(running_sums(weights.collect())?, starts.to_vec()))
    }
}

/// Weights are summed in units of the largest, so that the total can neither overflow nor vanish.
fn largest(weights: impl Iterator<Item = f64>) -> Result<f64> {
    let largest = Some(weights.fold(0.0, f64::max)).filter(|&largest| largest > 0.0);
    largest.ok_or_else(|| Error::data("there is nothing to draw: no item has a weight above 0"))
}

fn running_sums(mut weights: Vec<f64>) -> Result<Vec<f64>> {
    let largest = largest(weights.iter().copied())?;
    let mut sum = 0.0;
    for weight in &mut weights {
        sum += *weight / largest;
        *weight = sum;
    }
    Ok(weights)
}

/// Never one whose weight is 0: the point lies above 0, and the first sum to reach it has just grown.
fn pick(sums: &[f64], random: &mut Random) -> usize {
    let point = point(sums, random);
    sums.partition_point(|&sum| sum < point)
}

fn point(sums: &[f64], random: &mut Random) -> f64 {
    (1.0 - random.uniform()) * sums[sums.len() - 1]
}

/// The running sum at the end of each run of items. A draw adds up its run again, which gives the same bits.
struct SparseSums {
    sums: Vec<f64>,
    run: usize,
    weights: Weights,
    largest: f64,
}

impl SparseSums {
    fn new(weights: Weights, items: usize, most: usize) -> Result<Self> {
        let (largest, run) = (largest((0..items).map(&weights))?, items.div_ceil(most));
        let (mut sums, mut sum) = (memory::reserved(items.div_ceil(run), "the weights")?, 0.0);
        for first in (0..items).step_by(run) {
            (first..items.min(first + run)).for_each(|item| sum += weights(item) / largest);
            sums.push(sum);
        }
        Ok(Self { sums, run, weights, largest })
    }

    fn pick(&self, random: &mut Random) -> usize {
        let point = point(&self.sums, random);
        let run = self.sums.partition_point(|&sum| sum < point);
        let (first, mut sum) = (run * self.run, self.sums[..run].last().copied().unwrap_or(0.0));
        let reaches = |&item: &usize| {
            sum += (self.weights)(item) / self.largest;
            sum >= point
        };
        let last = first + self.run - 1;
        (first..last).find(reaches).unwrap_or(last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_sums_pick_what_all_of_them_would() {
        let mut random = Random::new(3, 0);
        let weights: Vec<f64> = (0..101).map(|_| random.normal().max(0.0)).collect();
        let all = running_sums(weights.clone()).unwrap();
        for most in [1, 7, 101] {
            let weights = weights.clone();
            let sparse = SparseSums::new(Box::new(move |item| weights[item]), all.len(), most).unwrap();
            assert!((0..2000).all(|at| sparse.pick(&mut Random::new(1, at)) == pick(&all, &mut Random::new(1, at))));
        }
    }
}
