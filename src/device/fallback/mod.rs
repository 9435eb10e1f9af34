//! A plan that starts on a GPU, and goes on on the CPU if that fails.
//!
//! A failure takes the GPU's memory with it. So the host keeps a recent copy of the state, and a journal of the steps
//! since, which the CPU takes again.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::{Device, Optimiser, Plan, Shares, State, Step, Transfers};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Program;
use crate::loader::Frame;
use crate::memory;
use crate::threads::Threads;

const STATES: [State; 3] = [State::Weights, State::FirstMoment, State::SecondMoment];
/// Steps go on for this many times as long as it takes to copy the state after them.
const STEPS_PER_COPY: u32 = 100;

/// Even reading may have to move to the CPU.
pub(super) struct Fallback(RefCell<Running>);

struct Running {
    plan: Box<dyn Plan>,
    /// None once the plan is the CPU's.
    retreat: Option<Retreat>,
    /// Those of the plan that failed.
    transfers: Transfers,
}

/// All that it takes to bring a plan on the CPU to where the GPU's is.
struct Retreat {
    cpu: Arc<dyn Device>,
    failure: Arc<OnceLock<Error>>,
    program: Program,
    batch_size: usize,
    frame: Option<Arc<Frame>>,
    /// Indexed by [`State`]. An empty one is as it was when the plan was compiled.
    copy: [Vec<f32>; 3],
    journal: Vec<(Optimiser, Vec<Step>, Vec<u32>)>,
    until_copy: Duration,
}

impl Fallback {
    /// The first plan to fail sets `failure`, and all that share it move.
    pub(super) fn compile(
        gpu: &dyn Device,
        cpu: &Arc<dyn Device>,
        failure: &Arc<OnceLock<Error>>,
        program: &Program,
        batch_size: usize,
    ) -> Result<Box<dyn Plan>> {
        let Some(plan) = unless_failed(failure, || gpu.compile(program, batch_size))? else {
            return cpu.compile(program, batch_size);
        };
        let retreat = Retreat {
            cpu: cpu.clone(),
            failure: failure.clone(),
            program: program.clone(),
            batch_size,
            frame: None,
            copy: Default::default(),
            journal: Vec::new(),
            until_copy: Duration::ZERO,
        };
        Ok(Box::new(Self(RefCell::new(Running { plan, retreat: Some(retreat), transfers: Transfers::default() }))))
    }
}

fn unless_failed<T>(failure: &OnceLock<Error>, work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    match failure.get().is_none().then(work).transpose() {
        Err(error) if error.kind() == ErrorKind::Device => {
            failure.get_or_init(|| error);
            Ok(None)
        }
        outcome => outcome,
    }
}

impl Running {
    /// Does `work` on the GPU, or else on the CPU.
    fn attempt<T: Send>(
        &mut self,
        windows: usize,
        mut work: impl FnMut(&mut dyn Plan) -> Result<T> + Send,
    ) -> Result<T> {
        if let Some(retreat) = &self.retreat {
            if let Some(outcome) = unless_failed(&retreat.failure, || work(&mut *self.plan))? {
                return Ok(outcome);
            }
            (self.transfers, self.plan) = (self.plan.transfers(), retreat.rebuild()?);
            self.retreat = None;
        }
        // The caller entered the threads that the GPU's plan asked for.
        self.plan.threads(windows).run(|| work(&mut *self.plan))?
    }

    /// Brings the copy up to date, and empties the journal.
    fn catch_up(&mut self) -> Result<()> {
        let Some(retreat) = self.retreat.as_ref().filter(|retreat| !retreat.journal.is_empty()) else { return Ok(()) };
        let (started, len) = (Instant::now(), retreat.program.weights_len);
        let mut copy: [Vec<f32>; 3] = Default::default();
        for (state, values) in STATES.into_iter().zip(&mut copy) {
            *values = memory::filled(len, 0.0, "the copy of the GPU's state")?;
            self.attempt(1, |plan| plan.read(state, values))?;
        }
        if let Some(retreat) = &mut self.retreat {
            (retreat.copy, retreat.until_copy) = (copy, started.elapsed() * STEPS_PER_COPY);
            retreat.journal.clear();
        }
        Ok(())
    }
}

impl Retreat {
    fn rebuild(&self) -> Result<Box<dyn Plan>> {
        let mut plan = self.cpu.compile(&self.program, self.batch_size)?;
        self.frame.iter().try_for_each(|frame| plan.bind(frame.clone()))?;
        for (state, values) in STATES.into_iter().zip(&self.copy).filter(|(_, values)| !values.is_empty()) {
            plan.write(state, values)?;
        }
        for (optimiser, steps, origins) in &self.journal {
            plan.threads(self.batch_size)
                .run(|| plan.train(optimiser, steps, origins, &mut vec![0.0; steps.len()]))??;
        }
        Ok(plan)
    }
}

impl Plan for Fallback {
    fn bind(&mut self, frame: Arc<Frame>) -> Result<()> {
        let running = self.0.get_mut();
        running.catch_up()?;
        running.attempt(1, |plan| plan.bind(frame.clone()))?;
        if let Some(retreat) = &mut running.retreat {
            retreat.frame = Some(frame);
        }
        Ok(())
    }

    fn write(&mut self, state: State, values: &[f32]) -> Result<()> {
        let running = self.0.get_mut();
        running.catch_up()?;
        running.attempt(1, |plan| plan.write(state, values))?;
        if let Some(retreat) = &mut running.retreat {
            retreat.copy[state as usize] = memory::copied(values, "the copy of the GPU's state")?;
        }
        Ok(())
    }

    fn read(&self, state: State, values: &mut [f32]) -> Result<()> {
        self.0.borrow_mut().attempt(1, |plan| plan.read(state, values))
    }

    fn train(&mut self, optimiser: &Optimiser, steps: &[Step], origins: &[u32], losses: &mut [f32]) -> Result<usize> {
        let (running, started) = (self.0.get_mut(), Instant::now());
        let windows = steps.first().map_or(0, |step| step.windows);
        let taken = running.attempt(windows, |plan| plan.train(optimiser, steps, origins, losses))?;
        if let Some(retreat) = running.retreat.as_mut().filter(|_| taken > 0) {
            let used = steps[..taken].iter().map(|step| step.windows).sum();
            retreat.journal.push((*optimiser, steps[..taken].to_vec(), origins[..used].to_vec()));
            retreat.until_copy = retreat.until_copy.saturating_sub(started.elapsed());
            if retreat.until_copy.is_zero() {
                running.catch_up()?;
            }
        }
        Ok(taken)
    }

    fn gradient(&mut self, origins: &[u32], noise: u64, gradient: &mut [f32]) -> Result<f32> {
        self.0.get_mut().attempt(origins.len(), |plan| plan.gradient(origins, noise, gradient))
    }

    /// Only a group takes such steps, and it never leaves a GPU to `auto`.
    fn descend(&mut self, _: &Optimiser, _: &Step, _: &[f32]) -> Result<()> {
        Err(Error::config("a group must name its GPU in run.device"))
    }

    fn run_len(&self) -> Option<usize> {
        self.0.borrow().plan.run_len()
    }

    fn forward(&mut self, origins: &[u32], out: &mut [f32]) -> Result<f32> {
        self.0.get_mut().attempt(origins.len(), |plan| plan.forward(origins, out))
    }

    fn threads(&self, windows: usize) -> Threads {
        self.0.borrow().plan.threads(windows)
    }

    fn shares(&self) -> Shares {
        self.0.borrow().plan.shares()
    }

    fn transfers(&self) -> Transfers {
        let running = self.0.borrow();
        if running.retreat.is_some() { running.plan.transfers() } else { running.transfers }
    }
}

#[cfg(test)]
mod tests;
