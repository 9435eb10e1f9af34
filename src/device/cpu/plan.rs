//! A program laid out for the CPU, and shared between threads by size.
//!
//! A small step stays on the caller's thread. A larger one gives each worker a fixed part of the
//! batch, with one fork and join, and adds the workers' gradients in order. So the result depends
//! on the number of threads, but never on their timing.

use std::sync::Arc;
use std::time::Instant;

use super::aligned::Aligned;
use super::isa::Isa;
use super::optimiser::{Buffers, Shrink, Update};
use super::samples::Samples;
use super::worker::{Shared, Worker};
use crate::device::{Optimiser, Plan, Shares, State, Step};
use crate::error::Result;
use crate::graph::{Program, Reuse, Stage};
use crate::loader::Frame;
use crate::threads::Threads;

/// The arithmetic that repays a worker for a fork, a join and summing its gradient.
const FLOPS_PER_WORKER: u64 = 2_000_000;
/// Floats of activations in a shard, so that a step works within the second-level cache.
const SHARD_FLOATS: usize = 96 * 1024;
/// Smaller shards would leave the matrix tiles half empty.
const MIN_SHARD: usize = 32;

pub(super) struct CpuPlan {
    isa: Isa,
    threads: Threads,
    pub(super) program: Program,
    shard: usize,
    frame: Arc<Frame>,
    /// Indexed by [`State`].
    state: [Aligned; 3],
    pub(super) workers: Vec<Worker>,
    samples: Samples,
}

impl CpuPlan {
    pub(super) fn new(isa: Isa, threads: Threads, program: &Program, batch_size: usize, reuse: Reuse) -> Result<Self> {
        let worthwhile = (program.flops(batch_size) / FLOPS_PER_WORKER).min((batch_size / MIN_SHARD) as u64);
        let workers = (worthwhile as usize).clamp(1, threads.count());
        let part = batch_size.div_ceil(workers);
        let floats_per_window = (program.clone().lay_out(2 * MIN_SHARD, reuse) / (2 * MIN_SHARD)).max(1);
        let shard = part.div_ceil(part.div_ceil((SHARD_FLOATS / floats_per_window).max(MIN_SHARD)));

        let mut program = program.clone();
        let arena_len = program.lay_out(shard, reuse);
        let trains = program.instructions.iter().any(|step| step.stage == Stage::Backward);
        let trained_len = if trains { program.weights_len } else { 0 };
        let moment = || Aligned::zeros(trained_len, "the optimiser's state");
        Ok(Self {
            isa,
            // One pool serves every size of plan.
            threads: if workers > 1 { threads } else { Threads::ONE },
            shard,
            frame: Arc::default(),
            state: [Aligned::zeros(program.weights_len, "the parameters")?, moment()?, moment()?],
            workers: (0..workers)
                .map(|_| Worker::new(&program, arena_len, shard, trained_len))
                .collect::<Result<_>>()?,
            samples: Samples::new(program.instructions.len()),
            program,
        })
    }

    pub(super) fn split(&mut self, batch_size: usize, noise: u64, timed: bool) -> (Shared<'_>, &mut [Worker]) {
        let (program, frame, weights) = (&self.program, &*self.frame, &*self.state[State::Weights as usize]);
        (
            Shared { isa: self.isa, program, frame, weights, shard: self.shard, batch_size, noise, timed },
            &mut self.workers,
        )
    }

    /// The loss of a batch. Its gradient is left with the first worker.
    pub(super) fn differentiate(&mut self, origins: &[u32], noise: u64, timed: bool) -> f32 {
        let (shared, workers) = self.split(origins.len(), noise, timed);
        accumulate(workers, shared, origins)
    }
}

/// Halves the workers, and the batch with them, until one is left.
fn accumulate(workers: &mut [Worker], shared: Shared, origins: &[u32]) -> f32 {
    if let [worker] = workers {
        worker.accumulate(shared, origins);
        return worker.loss;
    }
    let (half, count) = (workers.len() / 2, workers.len());
    let ((left, right), (first, second)) = (workers.split_at_mut(half), origins.split_at(origins.len() * half / count));
    let losses = rayon::join(|| accumulate(left, shared, first), || accumulate(right, shared, second));
    for (sum, part) in left[0].gradient.iter_mut().zip(right[0].gradient.iter_mut()) {
        *sum += std::mem::take(part);
    }
    losses.0 + losses.1
}

fn forward(workers: &mut [Worker], shared: Shared, origins: &[u32], out: &mut [f32], width: usize) -> f32 {
    if workers.len() == 1 || origins.len() < 2 * MIN_SHARD {
        return workers[0].forward(shared, origins, out, width);
    }
    let half = workers.len() / 2;
    let middle = origins.len() * half / workers.len();
    let ((left, right), (first, second)) = (workers.split_at_mut(half), out.split_at_mut(middle * width));
    let losses = rayon::join(
        || forward(left, shared, &origins[..middle], first, width),
        || forward(right, shared, &origins[middle..], second, width),
    );
    losses.0 + losses.1
}

impl Plan for CpuPlan {
    fn bind(&mut self, frame: Arc<Frame>) -> Result<()> {
        self.frame = frame;
        Ok(())
    }

    fn write(&mut self, state: State, values: &[f32]) -> Result<()> {
        self.state[state as usize].copy_from_slice(values);
        Ok(())
    }

    fn read(&self, state: State, values: &mut [f32]) -> Result<()> {
        values.copy_from_slice(&self.state[state as usize]);
        Ok(())
    }

    fn train(
        &mut self,
        optimiser: &Optimiser,
        steps: &[Step],
        mut origins: &[u32],
        losses: &mut [f32],
    ) -> Result<usize> {
        for (index, step) in steps.iter().enumerate() {
            let batch;
            (batch, origins) = origins.split_at(step.windows);
            let timed = self.samples.is_due();
            losses[index] = self.differentiate(batch, step.noise, timed);
            let gradient = &mut *self.workers[0].gradient;
            if !losses[index].is_finite() {
                gradient.fill(0.0);
                return Ok(index);
            }
            let clock = timed.then(Instant::now);
            let [weights, first, second] = &mut self.state;
            let (update, paces) = (Update::new(optimiser, step), &self.program.paces[..]);
            self.isa.run(&update, Buffers { weights, gradient, first, second, paces });
            for penalty in self.program.penalties.iter().filter(|_| step.penalty > 0.0) {
                let shrink = Shrink::new(&update, step, penalty);
                for run in penalty.runs() {
                    let paces = paces.get(run.clone()).unwrap_or_default();
                    self.isa.run(&shrink, (&mut weights[run.clone()], &second[run], paces));
                }
            }
            if let Some(clock) = clock {
                self.samples.record(&self.workers[0].seconds, clock.elapsed().as_secs_f64());
            }
        }
        Ok(steps.len())
    }

    fn forward(&mut self, origins: &[u32], out: &mut [f32]) -> Result<f32> {
        let width = self.program.results.iter().map(|result| result.shape.len(1)).sum();
        let (shared, workers) = self.split(origins.len(), 0, false);
        Ok(forward(workers, shared, origins, out, width))
    }

    fn threads(&self, windows: usize) -> Threads {
        if windows < 2 * MIN_SHARD { Threads::ONE } else { self.threads }
    }

    fn shares(&self) -> Shares {
        self.samples.shares()
    }
}
