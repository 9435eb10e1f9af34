//! Devices. The seam is whole plans: compile a program, hand it a frame, run many steps, read the
//! results. Nothing above this module knows where the arithmetic happens.

mod cpu;

use std::sync::Arc;

use serde::Serialize;

use crate::config::{Precision, RunConfig};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Program;
use crate::loader::Frame;
use crate::threads::Threads;

/// The update that a step makes, as PyTorch defines each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rule {
    /// With `decoupled` weight decay it is AdamW.
    Adam {
        decoupled: bool,
    },
    Sgd,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Optimiser {
    pub(crate) rule: Rule,
    pub(crate) weight_decay: f64,
    /// The largest norm that the whole gradient may have.
    pub(crate) clip_norm: Option<f64>,
}

/// One gradient step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    /// Counted from 1.
    pub(crate) number: u64,
    pub(crate) windows: usize,
    pub(crate) rate: f64,
    /// SGD's momentum, or Adam's β₁.
    pub(crate) momentum: f64,
    /// The share of the program's penalties that applies.
    pub(crate) penalty: f64,
    /// Decides what dropout drops.
    pub(crate) noise: u64,
}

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

/// A program made ready to run on one device.
pub(crate) trait Plan: Send {
    /// Makes `frame` the rows that origins refer to.
    fn bind(&mut self, frame: Arc<Frame>);

    fn write(&mut self, state: State, values: &[f32]);

    fn read(&self, state: State, values: &mut [f32]);

    /// Takes `steps`, each on its share of `origins`, and notes each one's loss. It stops before
    /// updating from a loss that is not finite, and returns how many steps it took.
    fn train(&mut self, optimiser: &Optimiser, steps: &[Step], origins: &[u32], losses: &mut [f32]) -> usize;

    /// Computes the program's results. Each window's row of `out` holds them one after another.
    /// Returns the loss of these windows, if the program has one, and otherwise 0.
    fn forward(&mut self, origins: &[u32], out: &mut [f32]) -> f32;

    /// The host threads that a batch of `windows` keeps busy. It must be run within
    /// [`Threads::run`].
    fn threads(&self, windows: usize) -> Threads;

    fn shares(&self) -> Shares;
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
    pub(crate) name: &'static str,
    pub(crate) description: String,
    pub(crate) instruction_set: &'static str,
    pub(crate) threads: usize,
}

/// The device that `run` asks for.
pub(crate) fn open(run: &RunConfig) -> Result<Box<dyn Device>> {
    match run.device.as_str() {
        "auto" | "cpu" => Ok(Box::new(cpu::Cpu::open(Threads::new(run), run.precision)?)),
        name if name == "cuda" || name.starts_with("cuda:") => {
            Err(Error::new(ErrorKind::Device, format!("run.device: `{name}` is not supported; use `cpu` or `auto`")))
        }
        name => Err(Error::config(format!("run.device: unknown device `{name}`; use `cpu` or `auto`"))),
    }
}

/// The same for forecasts. They are always f32, so a model that was trained in bf16 runs anywhere.
pub(crate) fn open_to_forecast(run: &RunConfig) -> Result<Box<dyn Device>> {
    open(&RunConfig { precision: Precision::F32, ..run.clone() })
}

/// The devices that can be used here, as a JSON array. It is empty if `FERROCAST_ISA` forces an
/// instruction set that this CPU lacks.
pub fn devices() -> serde_json::Value {
    open(&RunConfig::default()).iter().map(|device| serde_json::json!(device.describe())).collect()
}
