//! Runs a few batches on two devices, to see whether they agree and which is quicker. It has plans of its own, so it
//! changes no result.

use std::sync::Arc;
use std::time::Instant;

use super::{Device, Optimiser, Plan, Rule, State, Step};
use crate::config::Precision;
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Program;
use crate::loader::Frame;
use crate::memory;

/// The CPU runs no more of a batch than this. The rest would take it proportionally longer.
const SAMPLE_FLOPS: u64 = 2_000_000_000;
/// The best round counts, since the first finds everything cold.
const ROUNDS: usize = 3;
/// A round is as many batches as make this much, so that a GPU's one wait is shared as it is in a fit.
const ROUND_FLOPS: u64 = 400_000_000;
const MAX_ROUND: u64 = 16;

/// One batch of a job.
pub(crate) struct Work<'a> {
    pub(crate) program: &'a Program,
    pub(crate) batch_size: usize,
    pub(crate) frame: &'a Arc<Frame>,
    pub(crate) weights: &'a [f32],
    pub(crate) origins: &'a [u32],
}

/// The seconds that the batch takes on each device.
pub(super) fn compare(cpu: &dyn Device, gpu: &dyn Device, work: &Work, precision: Precision) -> Result<[f64; 2]> {
    let windows = work.origins.len();
    let shares = work.program.flops(windows).div_ceil(SAMPLE_FLOPS).max(1);
    let sample = &work.origins[..windows.div_ceil(shares as usize)];
    let mut on_gpu = Runner::new(gpu, work, work.batch_size)?;
    let mut on_cpu = Runner::new(cpu, work, work.batch_size.min(sample.len()))?;
    // Rounding differs, and more so where each device narrows other products to bf16. A fault is far larger.
    let tolerance = if precision == Precision::F32 { 0.02 } else { 0.1 };
    let gap = gap(&on_cpu.outcome(sample)?, &on_gpu.outcome(sample)?);
    if gap > tolerance {
        let message = format!("the results of {} differ from the CPU's by {:.0}%", gpu.describe().name, 100.0 * gap);
        return Err(Error::new(ErrorKind::Device, message));
    }
    Ok([on_cpu.time(sample)? * windows as f64 / sample.len() as f64, on_gpu.time(work.origins)?])
}

/// The distance between two results, as a share of the first's size. Only the same values may be not finite.
fn gap(expected: &[f32], found: &[f32]) -> f64 {
    let (mut distance, mut size) = (0.0, f64::MIN_POSITIVE);
    for (&expected, &found) in expected.iter().zip(found) {
        match (expected.is_finite(), found.is_finite()) {
            (true, true) => {
                distance += (f64::from(expected) - f64::from(found)).abs();
                size += f64::from(expected.abs());
            }
            (false, false) => {}
            _ => return 1.0,
        }
    }
    distance / size
}

struct Runner<'a> {
    plan: Box<dyn Plan>,
    program: &'a Program,
    /// The gradient, or each window's results.
    out: Vec<f32>,
}

impl<'a> Runner<'a> {
    fn new(device: &dyn Device, work: &Work<'a>, batch_size: usize) -> Result<Self> {
        let mut plan = device.compile(work.program, batch_size)?;
        plan.bind(work.frame.clone())?;
        plan.write(State::Weights, work.weights)?;
        Ok(Self { plan, program: work.program, out: Vec::new() })
    }

    fn make_room(&mut self, windows: usize) -> Result<()> {
        let results = self.program.results.iter().map(|result| result.shape.len(1) * windows);
        let len = if self.program.trains() { self.program.weights_len } else { results.sum() };
        memory::filled(len, 0.0, "the devices' trial").map(|out| self.out = out)
    }

    fn run(&mut self, origins: &[u32], count: usize) -> Result<()> {
        let (Self { plan, program, out }, windows) = (self, origins.len());
        // With no momentum the first moment is the gradient, and at no rate every step is the same.
        let optimiser = Optimiser { rule: Rule::Adam { decoupled: true }, weight_decay: 0.0, clip_norm: None };
        let steps = vec![Step { number: 1, windows, rate: 0.0, momentum: 0.0, penalty: 0.0, noise: 0 }; count];
        plan.threads(windows).run(|| {
            if program.trains() {
                plan.train(&optimiser, &steps, &origins.repeat(count), &mut vec![0.0; count]).map(drop)
            } else {
                (0..count).try_for_each(|_| plan.forward(origins, out).map(drop))
            }
        })?
    }

    fn outcome(&mut self, origins: &[u32]) -> Result<Vec<f32>> {
        self.make_room(origins.len())?;
        self.run(origins, 1)?;
        if self.program.trains() {
            self.plan.read(State::FirstMoment, &mut self.out)?;
        }
        Ok(std::mem::take(&mut self.out))
    }

    fn time(&mut self, origins: &[u32]) -> Result<f64> {
        self.make_room(origins.len())?;
        let count = (ROUND_FLOPS / self.program.flops(origins.len()).max(1)).clamp(1, MAX_ROUND) as usize;
        (0..ROUNDS).try_fold(f64::INFINITY, |best, _| {
            let started = Instant::now();
            self.run(origins, count).map(|()| best.min(started.elapsed().as_secs_f64() / count as f64))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_is_relative_and_notices_a_lone_nan() {
        assert_eq!(gap(&[3.0, -1.0, f32::NAN], &[3.5, -1.5, f32::INFINITY]), 0.25);
        assert_eq!(gap(&[0.0, 0.0], &[0.0, 0.0]), 0.0);
        assert_eq!(gap(&[1.0, 2.0], &[1.0, f32::NAN]), 1.0);
    }
}
