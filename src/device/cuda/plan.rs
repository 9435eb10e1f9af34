//! A program on a GPU. Each size of batch has a script of its own, which becomes a graph.

use std::sync::Arc;
use std::time::Instant;

use super::layout::Limits;
use super::run::Update;
use super::script::{Queue, Script};
use super::source::Kernels;
use super::storage::Storage;
use super::task::Owner;
use crate::device::{MAX_RUN, Optimiser, Plan, Shares, State, Step, Transfers};
use crate::error::Result;
use crate::graph::{Place, Program};
use crate::loader::Frame;
use crate::threads::Threads;

/// A fit needs two: for its usual batch, and for its last.
const KEPT_SCRIPTS: usize = 4;
/// A run this long hides the wait at its end, and a fit still answers Ctrl-C at once.
const RUN_SECONDS: f64 = 0.02;

/// What a script does, and on how many windows.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Forward(usize),
    Step(usize, Update),
    /// The two halves of a step, between which the ranks of a group sum their gradients.
    Gradient(usize),
    Descent(Update),
}

pub(super) struct CudaPlan {
    /// It is dropped first, which waits for all work on the memory below.
    pub(super) queue: Queue,
    /// The latest to be used comes last.
    scripts: Vec<(Purpose, Script)>,
    pub(super) storage: Storage,
    run_len: usize,
}

impl CudaPlan {
    pub(super) fn new(
        kernels: &'static Kernels,
        program: &Program,
        batch_size: usize,
        limits: Limits,
        bf16: bool,
    ) -> Result<Self> {
        let queue = Queue::new(kernels)?;
        let storage = Storage::new(&queue, program, batch_size, limits, bf16)?;
        Ok(Self { queue, scripts: Vec::new(), storage, run_len: 1 })
    }

    /// Scripts hold addresses, so they go before any buffer does.
    fn forget_scripts(&mut self) -> Result<()> {
        self.queue.stream.finish()?;
        self.scripts.clear();
        Ok(())
    }

    /// Makes ready for batches of up to `windows` of `origins`, of which `queued` are sent ahead.
    fn admit(&mut self, origins: &[u32], windows: usize, queued: usize) -> Result<()> {
        self.storage.frame()?.reading.check(origins)?;
        if !self.storage.holds(windows, queued) {
            self.forget_scripts()?;
            self.storage.grow(&self.queue, windows, queued)?;
        }
        Ok(())
    }

    /// Queues one step, half of one, or one part of a forward pass. A capture costs more than a run, so all
    /// but a whole step get one only when they come again.
    fn launch(&mut self, purpose: Purpose) -> Result<()> {
        let known = self.scripts.iter().position(|(known, _)| *known == purpose);
        match known {
            Some(number) => self.scripts[number..].rotate_left(1),
            None => {
                if self.scripts.len() == KEPT_SCRIPTS {
                    self.queue.stream.finish()?;
                    self.scripts.remove(0);
                }
                let tasks = match purpose {
                    Purpose::Forward(windows) => self.storage.forward(windows)?,
                    Purpose::Step(windows, update) => self.storage.step(windows, Some(update))?,
                    Purpose::Gradient(windows) => self.storage.step(windows, None)?,
                    Purpose::Descent(update) => self.storage.descent(update),
                };
                // SAFETY: the tasks are on the storage's buffers, and scripts go before any of those is replaced.
                self.scripts.push((purpose, unsafe { Script::new(&mut self.queue, tasks) }?));
            }
        }
        let last = self.scripts.len() - 1;
        let (script, queue) = (&mut self.scripts[last].1, &self.queue);
        let is_step = matches!(purpose, Purpose::Step(..));
        if known.is_none() && is_step {
            script.warm_up(queue)?;
            queue.stream.fill(&self.storage.gradient, 0)?;
        }
        if known.is_some() || is_step {
            script.capture(queue)?;
        }
        script.run(queue)
    }

    /// Takes at most [`MAX_RUN`] steps, and notes every loss.
    fn take_run(
        &mut self,
        optimiser: &Optimiser,
        steps: &[Step],
        mut origins: &[u32],
        losses: &mut [f32],
    ) -> Result<()> {
        let started = Instant::now();
        self.admit(origins, steps.iter().map(|step| step.windows).max().unwrap_or(0), origins.len())?;
        self.storage.run.send(&self.queue, optimiser, steps, origins)?;
        for step in steps {
            let batch;
            (batch, origins) = origins.split_at(step.windows);
            self.storage.stage(&self.queue, batch)?;
            self.launch(Purpose::Step(step.windows, Update::new(optimiser)))?;
        }
        self.storage.run.read_losses(&self.queue, losses)?;
        self.run_len =
            ((RUN_SECONDS * steps.len() as f64 / started.elapsed().as_secs_f64()) as usize).clamp(1, MAX_RUN);
        Ok(())
    }

    /// Runs the largest batch's step once more, kernel by kernel, with an update that changes nothing.
    fn time(&self, shares: &mut Shares) -> Result<()> {
        let steps = self.scripts.iter().filter_map(|(purpose, script)| match purpose {
            Purpose::Step(windows, _) | Purpose::Gradient(windows) => Some((windows, script)),
            Purpose::Forward(_) | Purpose::Descent(_) => None,
        });
        let Some((_, script)) = steps.max_by_key(|(windows, _)| **windows) else { return Ok(()) };
        self.storage.run.halt(&self.queue)?;
        let times = script.time(&self.queue);
        self.queue.stream.fill(&self.storage.gradient, 0)?;
        for (owner, seconds) in times? {
            match owner {
                Owner::Instruction(number) => shares.instructions[number] += seconds,
                Owner::Optimiser | Owner::Plan => shares.optimiser += seconds,
            }
        }
        Ok(())
    }
}

impl Plan for CudaPlan {
    fn bind(&mut self, frame: Arc<Frame>) -> Result<()> {
        if self.storage.is_bound_to(&frame) {
            return Ok(());
        }
        self.forget_scripts()?;
        self.storage.bind(&self.queue, frame)
    }

    fn write(&mut self, state: State, values: &[f32]) -> Result<()> {
        self.queue.stream.upload(values, &self.storage.state[state as usize], 0)
    }

    fn read(&self, state: State, values: &mut [f32]) -> Result<()> {
        self.queue.stream.download(&self.storage.state[state as usize], 0, values)
    }

    fn train(
        &mut self,
        optimiser: &Optimiser,
        steps: &[Step],
        mut origins: &[u32],
        losses: &mut [f32],
    ) -> Result<usize> {
        for (number, (steps, losses)) in
            steps.chunks(MAX_RUN).zip(losses[..steps.len()].chunks_mut(MAX_RUN)).enumerate()
        {
            let own;
            (own, origins) = origins.split_at(steps.iter().map(|step| step.windows).sum());
            self.take_run(optimiser, steps, own, losses)?;
            if let Some(taken) = losses.iter().position(|loss| !loss.is_finite()) {
                return Ok(number * MAX_RUN + taken);
            }
        }
        Ok(steps.len())
    }

    fn gradient(&mut self, origins: &[u32], noise: u64, gradient: &mut [f32]) -> Result<f32> {
        self.admit(origins, origins.len(), origins.len())?;
        self.storage.run.send_batch(&self.queue, noise, origins)?;
        self.storage.stage(&self.queue, origins)?;
        self.launch(Purpose::Gradient(origins.len()))?;
        let mut loss = [0.0];
        self.storage.run.read_losses(&self.queue, &mut loss)?;
        self.queue.stream.download(&self.storage.gradient, 0, gradient)?;
        self.queue.stream.fill(&self.storage.gradient, 0).map(|()| loss[0])
    }

    fn descend(&mut self, optimiser: &Optimiser, step: &Step, gradient: &[f32]) -> Result<()> {
        self.storage.run.send_update(&self.queue, optimiser, step)?;
        self.queue.stream.upload(gradient, &self.storage.gradient, 0)?;
        self.launch(Purpose::Descent(Update::new(optimiser)))
    }

    fn run_len(&self) -> Option<usize> {
        Some(self.run_len)
    }

    fn forward(&mut self, origins: &[u32], out: &mut [f32]) -> Result<f32> {
        if !self.storage.is_wide_enough(origins.len()) {
            self.forget_scripts()?;
            self.storage.widen(&self.queue, origins.len())?;
        }
        let (part, width, mut loss) = (self.storage.layout.part, self.storage.layout.width, 0.0);
        self.admit(origins, part, 0)?;
        for (number, batch) in origins.chunks(part).enumerate() {
            self.queue.stream.upload(batch, &self.storage.run.origins, 0)?;
            self.storage.stage(&self.queue, batch)?;
            self.launch(Purpose::Forward(batch.len()))?;
            let (stream, Storage { arena, layout, .. }) = (&self.queue.stream, &self.storage);
            stream.download(arena, layout.arena_len, &mut out[number * part * width..][..batch.len() * width])?;
            if let Some(Place::Arena(offset)) = layout.program.loss.map(|loss| loss.place) {
                let mut mean = [0f32];
                stream.download(arena, offset, &mut mean)?;
                loss += mean[0] * (batch.len() as f32 / origins.len() as f32);
            }
        }
        Ok(loss)
    }

    fn threads(&self, _: usize) -> Threads {
        Threads::ONE
    }

    fn shares(&self) -> Shares {
        let count = self.storage.layout.program.instructions.len();
        let mut shares = Shares { instructions: vec![0.0; count], optimiser: 0.0 };
        // Where nothing could be timed, every kernel counts alike.
        if self.time(&mut shares).is_err() || shares.instructions.iter().sum::<f64>() <= 0.0 {
            return Shares { instructions: vec![1.0; count], optimiser: 1.0 };
        }
        shares
    }

    fn transfers(&self) -> Transfers {
        self.queue.stream.transfers()
    }
}
