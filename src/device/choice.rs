//! Which device a job runs on, and why.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::fallback::Fallback;
use super::trial::{self, Work};
use super::{Description, Device, Plan, Request, open_cpu, open_cuda};
use crate::config::{Precision, RunConfig};
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::graph::Program;
use crate::threads::Threads;

/// A CPU does this much in the time that a GPU takes to get through a batch's launches.
const FLOPS_PER_BATCH: u64 = 10_000_000;
/// A core does this much in the seconds that it takes to start CUDA, compile the kernels and time both devices.
const FLOPS_PER_CORE: f64 = 1e11;
/// Work near that size keeps no more cores than these busy.
const BUSY_CORES: usize = 4;

/// What a checkpoint keeps of a choice.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub(crate) device: String,
    pub(crate) reason: String,
}

/// The device that `run.device` names. With `auto` that is the CPU, until it is shown work that a GPU does faster.
#[derive(Clone)]
pub(crate) struct Choice {
    cpu: Arc<dyn Device>,
    gpu: Option<Arc<dyn Device>>,
    precision: Precision,
    cores: usize,
    falls_back: bool,
    /// None while `auto` has met only small work.
    reason: Option<String>,
    /// Why `auto` has given up on the GPU. Any of its plans may set it.
    failure: Arc<OnceLock<Error>>,
}

impl Choice {
    pub(crate) fn new(run: &RunConfig) -> Result<Self> {
        let (request, precision) = (Request::parse("run.device", &run.device)?, run.precision);
        let on = |cpu, gpu, reason: Option<&str>| Self {
            cpu,
            gpu,
            precision,
            cores: Threads::new(run).count(),
            falls_back: reason.is_none(),
            reason: reason.map(str::to_owned),
            failure: Arc::default(),
        };
        let (host, named) = (|| open_cpu(&in_f32(run)), Some("run.device names it"));
        match (request, open_cpu(run)) {
            (Request::Cpu, cpu) => Ok(on(cpu?, None, named)),
            (Request::Cuda(index), _) => {
                let at_key = |error: Error| error.at(format_args!("run.device is {}", run.device));
                Ok(on(host()?, Some(open_cuda(index, precision).map_err(at_key)?), named))
            }
            (Request::Auto, Ok(cpu)) => Ok(on(cpu, None, None)),
            (Request::Auto, Err(lack)) => {
                Ok(on(host()?, Some(open_cuda(0, precision).or(Err(lack))?), Some("this CPU has no bf16")))
            }
        }
    }

    /// Forecasts are always f32, so a model that was trained in bf16 runs anywhere.
    pub(crate) fn to_forecast(run: &RunConfig) -> Result<Self> {
        Self::new(&in_f32(run))
    }

    /// Whether a GPU might repay its start on so many batches.
    pub(crate) fn is_large(&self, flops_per_batch: u64, batches: f64) -> bool {
        flops_per_batch >= FLOPS_PER_BATCH
            && flops_per_batch as f64 * batches >= FLOPS_PER_CORE * self.cores.min(BUSY_CORES) as f64
    }

    /// Whether `auto` has yet to try the GPU.
    pub(crate) fn is_open(&self) -> bool {
        self.reason.is_none()
    }

    pub(crate) fn is_gpu(&self) -> bool {
        self.gpu.is_some() && self.failure.get().is_none()
    }

    fn in_use(&self) -> &dyn Device {
        self.gpu.as_deref().filter(|_| self.is_gpu()).unwrap_or(&*self.cpu)
    }

    /// Settles an open choice on the CPU.
    pub(crate) fn stay(&mut self, reason: &str) {
        self.reason.get_or_insert_with(|| reason.to_owned());
    }

    /// Settles an open choice by timing `work` on the CPU and on the first GPU.
    pub(crate) fn race(&mut self, work: &Work) -> Result<()> {
        if cfg!(target_os = "macos") {
            self.stay("this system has no CUDA");
        }
        if !self.is_open() {
            return Ok(());
        }
        let verdict = open_cuda(0, self.precision)
            .and_then(|gpu| trial::compare(&*self.cpu, &*gpu, work, self.precision).map(|times| (gpu, times)));
        match verdict {
            Ok((gpu, [on_cpu, on_gpu])) => {
                let (name, [cpu_ms, gpu_ms]) = (gpu.describe().name, [on_cpu * 1e3, on_gpu * 1e3]);
                self.stay(&format!("a batch takes {cpu_ms:.2} ms on the CPU and {gpu_ms:.2} ms on {name}"));
                self.gpu = (on_gpu < on_cpu).then_some(gpu);
                Ok(())
            }
            Err(error) => self.give_up(error),
        }
    }

    /// Settles an open choice as an earlier run of the same fit did.
    pub(crate) fn keep(&mut self, earlier: &Decision) -> Result<()> {
        if !self.is_open() {
            return Ok(());
        }
        const KEPT: &str = "the checkpoint's choice: ";
        self.stay(&format!("{KEPT}{}", earlier.reason.trim_start_matches(KEPT)));
        let Ok(Request::Cuda(index)) = Request::parse("", &earlier.device) else { return Ok(()) };
        open_cuda(index, self.precision).map(|gpu| self.gpu = Some(gpu)).or_else(|error| self.give_up(error))
    }

    fn give_up(&mut self, error: Error) -> Result<()> {
        if error.kind() != ErrorKind::Device {
            return Err(error);
        }
        self.stay("");
        self.failure.get_or_init(|| error);
        Ok(())
    }

    pub(crate) fn decision(&self) -> Decision {
        let reason = match (self.failure.get(), &self.reason) {
            (Some(failure), _) => format!("the GPU could not be used: {failure}"),
            (None, Some(reason)) => reason.clone(),
            (None, None) => "the work is too small for a GPU".to_owned(),
        };
        Decision { device: self.describe().name, reason }
    }

    /// Adds the warning that `auto` fell back, once.
    pub(crate) fn warn(&self, warnings: &mut Vec<Warning>) {
        const CODE: &str = "device_fallback";
        if let Some(failure) = self.failure.get().filter(|_| warnings.iter().all(|known| known.code != CODE)) {
            let lead = "this work is large enough for a GPU, but runs on the CPU";
            warnings.push(Warning::new(CODE, format!("{lead}: {failure}. With run.device: cpu, no GPU is tried")));
        }
    }

    pub(crate) fn host(&self) -> Description {
        self.cpu.describe()
    }
}

fn in_f32(run: &RunConfig) -> RunConfig {
    RunConfig { precision: Precision::F32, ..run.clone() }
}

impl Device for Choice {
    fn compile(&self, program: &Program, batch_size: usize) -> Result<Box<dyn Plan>> {
        if self.is_gpu() && self.falls_back {
            Fallback::compile(self.in_use(), &self.cpu, &self.failure, program, batch_size)
        } else {
            self.in_use().compile(program, batch_size)
        }
    }

    fn bytes(&self, program: &Program, batch_size: usize) -> u64 {
        self.in_use().bytes(program, batch_size)
    }

    fn describe(&self) -> Description {
        self.in_use().describe()
    }
}
