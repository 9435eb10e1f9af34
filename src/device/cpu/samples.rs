//! The kernels' times in a sample of the steps.

use crate::device::Shares;

/// Reading the clock around every kernel costs a small step a tenth of its time, so only one step
/// in this many is timed. A prime does not fall into step with the epoch.
const TIMED_EVERY: u64 = 31;
/// A step of this much arithmetic does not notice the clock, and a whole fit may have few of them.
const LARGE_FLOPS: u64 = 100_000_000;
const LARGE_TIMED_EVERY: u64 = 3;
const KEPT: usize = 63;

pub(super) struct Samples {
    steps: u64,
    period: u64,
    recorded: usize,
    /// The latest times of each instruction, and last of the optimiser.
    seconds: Vec<[f64; KEPT]>,
}

impl Samples {
    pub(super) fn new(instructions: usize, flops: u64) -> Self {
        let period = if flops >= LARGE_FLOPS { LARGE_TIMED_EVERY } else { TIMED_EVERY };
        Self { steps: 0, period, recorded: 0, seconds: vec![[0.0; KEPT]; instructions + 1] }
    }

    /// Counts a step, and says whether to time it.
    pub(super) fn is_due(&mut self) -> bool {
        self.steps += 1;
        self.steps % self.period == 1
    }

    /// Each instruction comes with its number. One that was fused into another takes no time.
    pub(super) fn record(&mut self, instructions: impl Iterator<Item = (usize, f64)>, optimiser: f64) {
        for (number, seconds) in instructions.chain([(self.seconds.len() - 1, optimiser)]) {
            self.seconds[number][self.recorded % KEPT] = seconds;
        }
        self.recorded += 1;
    }

    /// Medians, because a step that the system interrupts would outweigh a thousand others.
    pub(super) fn shares(&self) -> Shares {
        let count = self.recorded.clamp(1, KEPT);
        let median = |mut kept: [f64; KEPT]| *kept[..count].select_nth_unstable_by((count - 1) / 2, f64::total_cmp).1;
        let mut instructions: Vec<f64> = self.seconds.iter().copied().map(median).collect();
        Shares { optimiser: instructions.pop().unwrap_or(0.0), instructions }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_interrupted_step_does_not_move_the_shares() {
        let mut samples = Samples::new(2, 0);
        for first in [1.0, 900.0, 1.0] {
            samples.record([(1, 2.0), (0, first)].into_iter(), 3.0);
        }
        let shares = samples.shares();
        assert_eq!((shares.instructions, shares.optimiser), (vec![1.0, 2.0], 3.0));
    }
}
