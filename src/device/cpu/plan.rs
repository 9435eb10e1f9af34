//! A program made ready for the CPU.
//!
//! A small step stays on the caller's thread. A larger one forks up to three times: workers each
//! take a fixed part of the batch, collectors make one gradient of theirs, and the optimiser
//! updates the weights in parts. So the result depends on the number of threads, but never on
//! their timing.

use std::sync::Arc;
use std::time::Instant;

use super::aligned::Aligned;
use super::collector::{CHUNK, Collector, Harvest};
use super::fork::fork;
use super::isa::Isa;
use super::kernels::product::{Bf16, SpareThreads};
use super::optimiser::{Buffers, Shrink, Squares, Update};
use super::samples::Samples;
use super::scheme::Scheme;
use super::worker::{Shared, Worker};
use crate::device::{Optimiser, Plan, Shares, State, Step};
use crate::error::Result;
use crate::graph::{ALIGNMENT, Program, Reuse};
use crate::loader::Frame;
use crate::threads::Threads;

pub(super) struct CpuPlan {
    pub(super) isa: Isa,
    pub(super) bf16: Option<Bf16>,
    threads: Threads,
    pub(super) scheme: Scheme,
    frame: Arc<Frame>,
    /// Indexed by [`State`].
    state: [Aligned; 3],
    pub(super) workers: Vec<Worker>,
    collectors: Vec<Collector>,
    spare: SpareThreads,
    /// Whether the collectors find the gradient's norm.
    clips: bool,
    samples: Samples,
    /// The seconds that the latest update from the host's gradient took.
    updating: f64,
}

impl CpuPlan {
    pub(super) fn new(isa: Isa, threads: Threads, program: &Program, batch_size: usize, reuse: Reuse) -> Result<Self> {
        let scheme = Scheme::new(program, batch_size, threads.count(), reuse);
        let moment = || Aligned::zeros(scheme.trained_len, "the optimiser's state");
        let collector = |run: &Vec<_>| Collector::new(run.clone(), scheme.collector_scratch_len);
        let most_spare = if scheme.forks(batch_size) { threads.count() - 1 } else { 0 };
        let (timed, flops) =
            if program.trains() { (program.instructions.len(), program.flops(batch_size)) } else { (0, 0) };
        Ok(Self {
            isa,
            bf16: None,
            threads,
            frame: Arc::default(),
            state: [Aligned::zeros(program.weights_len, "the parameters")?, moment()?, moment()?],
            workers: (0..scheme.division.workers).map(|at| Worker::new(&scheme, at)).collect::<Result<_>>()?,
            collectors: scheme.runs.iter().map(collector).collect::<Result<_>>()?,
            spare: SpareThreads::new(most_spare, scheme.spare_scratch_len())?,
            clips: false,
            updating: 0.0,
            samples: Samples::new(timed, flops),
            scheme,
        })
    }

    pub(super) fn split(&mut self, batch_size: usize, noise: u64, timed: bool) -> (Shared<'_>, &mut [Worker]) {
        let (shared, workers, _) = self.teams(batch_size, noise, timed);
        (shared, workers)
    }

    #[inline]
    fn teams(&mut self, batch_size: usize, noise: u64, timed: bool) -> (Shared<'_>, &mut [Worker], &mut [Collector]) {
        let threads = self.threads(batch_size).count();
        let Self { isa, bf16, ref spare, ref scheme, ref frame, .. } = *self;
        let (program, weights) = (&scheme.program, &*self.state[State::Weights as usize]);
        let shared = Shared { isa, bf16, spare, threads, scheme, program, frame, weights, batch_size, noise, timed };
        (shared, &mut self.workers, &mut self.collectors)
    }

    /// The loss of a batch. Its gradient is left with the first worker.
    pub(super) fn differentiate(&mut self, origins: &[u32], noise: u64, timed: bool) -> f32 {
        let clips = self.clips;
        let (shared, workers, collectors) = self.teams(origins.len(), noise, timed);
        let Scheme { division, deferred, runs, .. } = shared.scheme;
        // Deferred products need their rows in the arenas, so a batch that overflows them takes rounds.
        let round = if deferred.is_empty() { usize::MAX } else { division.workers * division.shard };
        let (mut loss, mut adds) = (0.0, false);
        for origins in origins.chunks(round) {
            let parts = division.parts(origins.len());
            let workers = &mut workers[..parts.count];
            let start = |_| 0;
            shared.fork(workers, [], start, |index, worker, []| {
                // The first worker's gradient is the sum of all earlier rounds.
                worker.accumulate(&shared, &origins[parts.of(index)], adds && index == 0);
            });
            loss += workers.iter().map(|worker| worker.loss).sum::<f32>();
            if division.workers > 1 || clips {
                let mut gradient = std::mem::take(&mut workers[0].gradient);
                let harvest = Harvest { shared: &shared, workers, parts, adds, measures: clips };
                let start = |index: usize| runs[index][0].range.start;
                shared.fork(collectors, [&mut gradient], start, |_, collector, [run]| collector.collect(harvest, run));
                workers[0].gradient = gradient;
            }
            adds = true;
        }
        loss
    }

    /// `squares` is the gradient's squared norm, if it is to be clipped.
    fn update(&mut self, optimiser: &Optimiser, step: &Step, squares: f64) {
        let (isa, update) = (self.isa, Update::new(optimiser, step, squares));
        let Scheme { program, updaters, .. } = &self.scheme;
        let ([weights, first, second], gradient) = (&mut self.state, &*self.workers[0].gradient);
        let start =
            |index: usize| if index == 0 { 0 } else { gradient.len() / ALIGNMENT * index / updaters * ALIGNMENT };
        // A vector of units takes no allocation.
        fork(&mut vec![(); *updaters], [weights, first, second], start, |index, (), [weights, first, second]| {
            let (gradient, paces) = (&gradient[start(index)..], program.paces.get(start(index)..).unwrap_or_default());
            isa.run(&update, Buffers { weights, gradient, first, second, paces });
        });
        for penalty in program.penalties.iter().filter(|_| step.penalty > 0.0) {
            let shrink = Shrink::new(&update, penalty);
            for run in penalty.runs() {
                let paces = program.paces.get(run.clone()).unwrap_or_default();
                isa.run(&shrink, (&mut weights[run.clone()], &second[run], paces));
            }
        }
    }

    /// Notes where a timed step's seconds went. Adding up the workers' gradients counts as the optimiser's.
    fn record(&mut self, updating: f64) {
        let (seconds, count) = (&mut self.workers[0].seconds, self.collectors.len() as f64);
        for (number, taken) in self.collectors.iter().flat_map(Collector::times) {
            seconds[number] += taken / count;
        }
        let summing = self.collectors.iter().map(Collector::summing_time).sum::<f64>() / count;
        self.samples.record(self.scheme.numbers.iter().copied().zip(seconds.iter().copied()), summing + updating);
    }
}

impl Plan for CpuPlan {
    fn bind(&mut self, frame: Arc<Frame>) -> Result<()> {
        self.frame = frame;
        Ok(())
    }

    fn write(&mut self, state: State, values: &[f32]) -> Result<()> {
        self.state[state as usize].copy_from_slice(values);
        self.workers.iter_mut().for_each(|worker| worker.is_prepared = false);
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
        self.clips = optimiser.clip_norm.is_some();
        for (index, step) in steps.iter().enumerate() {
            let batch;
            (batch, origins) = origins.split_at(step.windows);
            let timed = self.samples.is_due();
            losses[index] = self.differentiate(batch, step.noise, timed);
            if !losses[index].is_finite() {
                return Ok(index);
            }
            let clock = timed.then(Instant::now);
            self.update(optimiser, step, self.collectors.iter().map(|collector| collector.squares).sum());
            if let Some(clock) = clock {
                self.record(clock.elapsed().as_secs_f64());
            }
        }
        Ok(steps.len())
    }

    fn gradient(&mut self, origins: &[u32], noise: u64, gradient: &mut [f32]) -> Result<f32> {
        self.clips = false;
        let timed = self.samples.is_due();
        let loss = self.differentiate(origins, noise, timed);
        gradient.copy_from_slice(&self.workers[0].gradient);
        if timed {
            self.record(self.updating);
        }
        Ok(loss)
    }

    fn descend(&mut self, optimiser: &Optimiser, step: &Step, gradient: &[f32]) -> Result<()> {
        let (clock, mut squares) = (Instant::now(), 0.0);
        for values in gradient.chunks(CHUNK).filter(|_| optimiser.clip_norm.is_some()) {
            self.isa.run(&Squares, (values, &mut squares));
        }
        self.workers[0].gradient.copy_from_slice(gradient);
        self.update(optimiser, step, squares);
        self.updating = clock.elapsed().as_secs_f64();
        Ok(())
    }

    fn forward(&mut self, origins: &[u32], out: &mut [f32]) -> Result<f32> {
        let (shared, workers) = self.split(origins.len(), 0, false);
        let width: usize = shared.program.results.iter().map(|result| result.shape.len(1)).sum();
        let parts = shared.scheme.division.parts(origins.len());
        let workers = &mut workers[..parts.count];
        let start = |index| parts.of(index).start * width;
        shared.fork(workers, [out], start, |index, worker, [out]| {
            worker.forward(&shared, &origins[parts.of(index)], out, width);
        });
        Ok(workers.iter().map(|worker| worker.loss).sum())
    }

    fn threads(&self, windows: usize) -> Threads {
        // One pool serves every size of plan.
        if self.scheme.forks(windows) { self.threads } else { Threads::ONE }
    }

    fn shares(&self) -> Shares {
        self.samples.shares()
    }
}
