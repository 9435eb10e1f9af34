//! Devices. The seam is whole plans: compile a program, hand it a frame, run many steps, read the
//! results. Nothing above this module knows where the arithmetic happens.

#[cfg(test)]
mod cases;
mod choice;
mod cpu;
mod cuda;
mod fallback;
mod optimiser;
mod trial;

use std::sync::Arc;

pub(crate) use choice::{Choice, Decision};
pub(crate) use cuda::{Courier, Delivery};
pub(crate) use optimiser::{Optimiser, Rule, Step};
use serde::Serialize;
pub(crate) use trial::Work;

use crate::config::{Precision, RunConfig};
use crate::error::{Error, Result};
use crate::graph::Program;
use crate::loader::Frame;
use crate::threads::Threads;

/// The most steps in one call of [`Plan::train`].
pub(crate) const MAX_RUN: usize = 256;

/// One of the flat buffers that outlive a step. All are laid out like the weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Weights,
    FirstMoment,
    SecondMoment,
}

/// The typical seconds that a step spends on each instruction, and on the optimiser. A device may
/// time only a sample of its steps, so these give shares, not totals.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shares {
    pub(crate) instructions: Vec<f64>,
    pub(crate) optimiser: f64,
}

/// Copies between the host's memory and a device's, and the time that the host spent on them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Transfers {
    pub(crate) calls: u64,
    pub(crate) seconds: f64,
}

/// A program made ready to run on one device. After an error its state is lost.
pub(crate) trait Plan: Send {
    /// Makes `frame` the rows that origins refer to.
    fn bind(&mut self, frame: Arc<Frame>) -> Result<()>;

    fn write(&mut self, state: State, values: &[f32]) -> Result<()>;

    fn read(&self, state: State, values: &mut [f32]) -> Result<()>;

    /// Takes `steps`, each on its share of `origins`, and notes each one's loss. It stops before
    /// updating from a loss that is not finite, and returns how many steps it took.
    fn train(&mut self, optimiser: &Optimiser, steps: &[Step], origins: &[u32], losses: &mut [f32]) -> Result<usize>;

    /// The mean loss of a batch that is not empty. Its gradient goes to the host, and no state changes.
    fn gradient(&mut self, origins: &[u32], noise: u64, gradient: &mut [f32]) -> Result<f32>;

    /// Takes one step from a gradient that the host gives.
    fn descend(&mut self, optimiser: &Optimiser, step: &Step, gradient: &[f32]) -> Result<()>;

    /// How many steps the device wants at a time, if it cannot keep busy on a millisecond's worth.
    fn run_len(&self) -> Option<usize> {
        None
    }

    /// Computes the program's results. Each window's row of `out` holds them one after another.
    /// Returns the loss of these windows, if the program has one, and otherwise 0.
    fn forward(&mut self, origins: &[u32], out: &mut [f32]) -> Result<f32>;

    /// The host threads that a batch of `windows` keeps busy. It must be run within
    /// [`Threads::run`].
    fn threads(&self, windows: usize) -> Threads;

    fn shares(&self) -> Shares;

    /// All since it was compiled.
    fn transfers(&self) -> Transfers {
        Transfers::default()
    }
}

pub(crate) trait Device: Send + Sync {
    /// A plan for batches of about `batch_size` windows. Larger ones run in parts. Only a program
    /// that trains runs in a lower precision.
    fn compile(&self, program: &Program, batch_size: usize) -> Result<Box<dyn Plan>>;

    /// The memory that such a plan would take. Asking allocates nothing large.
    fn bytes(&self, program: &Program, batch_size: usize) -> u64;

    fn describe(&self) -> Description;
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Description {
    /// As `run.device` spells it.
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) instruction_set: String,
    pub(crate) threads: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) memory_bytes: Option<u64>,
}

/// What a `device` setting asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Request {
    Auto,
    Cpu,
    Cuda(usize),
}

impl Request {
    fn parse(key: &str, name: &str) -> Result<Self> {
        match name {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            _ => name.strip_prefix("cuda:").and_then(|index| index.parse().ok()).map(Self::Cuda).ok_or_else(|| {
                Error::config(format!(
                    "{key}: unknown device `{name}`; use `cpu`, `cuda`, or `cuda:1` for the second GPU"
                ))
            }),
        }
    }
}

fn open_cpu(run: &RunConfig) -> Result<Arc<dyn Device>> {
    Ok(Arc::new(cpu::Cpu::open(Threads::new(run), run.precision)?))
}

fn open_cuda(index: usize, precision: Precision) -> Result<Arc<dyn Device>> {
    Ok(Arc::new(cuda::Cuda::open(index, precision)?))
}

/// The devices that can be used here, as a JSON array. Each one's `auto` says when `run.device: auto` takes it. The
/// CPU is missing if `FERROCAST_ISA` forces an instruction set that it lacks.
pub fn devices() -> serde_json::Value {
    let entry = |device: Description, auto: &str| {
        let mut entry = serde_json::json!(device);
        entry["auto"] = auto.into();
        entry
    };
    let (gpus, on_cpu) = match cuda::devices() {
        Ok(gpus) => (gpus, "for small work, and wherever it is quicker".to_owned()),
        Err(error) => (Vec::new(), format!("always: {error}")),
    };
    let cpu = open_cpu(&RunConfig::default()).map(|cpu| entry(cpu.describe(), &on_cpu));
    let on_gpu = |index| if index == 0 { "for large work, if it is quicker" } else { "never; name it in run.device" };
    cpu.into_iter().chain(gpus.into_iter().enumerate().map(|(index, gpu)| entry(gpu, on_gpu(index)))).collect()
}
