//! The CUDA device's tests. They need NVRTC and a driver, real or stood in for, so the make targets run them.

mod compiling;
mod plans;
mod shapes;

use super::Cuda;
use super::layout::Limits;
use super::plan::CudaPlan;
use crate::config::Precision;
use crate::device::cases::{Subject, Trial, shared_tests};
use crate::device::{Optimiser, Plan, Rule, State, Step};
use crate::graph::Program;

/// Which of a plan's ways the work takes.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    /// That of small models: our own products, scans, a frame on the device, and no memory reused.
    Small,
    /// That of large ones, whatever the size: cuBLAS, an LSTM step by step, a streamed frame, and a reused arena.
    Large,
}

impl Way {
    fn limits(self) -> Limits {
        let usual = Cuda::open(0, Precision::F32).unwrap().limits;
        match self {
            Self::Small => usual,
            Self::Large => Limits {
                spacious_bytes: 0,
                frame_bytes: 0,
                large_product: 0,
                narrow_product: 0,
                widest_scan: 0,
                workspace_len: 4096,
                ..usual
            },
        }
    }
}

/// Its arena starts as NaN, so a value that is read before it is written shows.
fn plan(trial: &Trial, program: &Program, batch_size: usize, limits: Limits, precision: Precision) -> CudaPlan {
    let Cuda { kernels, bf16, .. } = Cuda::open(0, precision).unwrap();
    let mut plan = CudaPlan::new(kernels, program, batch_size, limits, bf16).unwrap();
    plan.storage.widen(&plan.queue, batch_size).unwrap();
    plan.queue.stream.fill(&plan.storage.arena, f32::NAN.to_bits()).unwrap();
    plan.bind(trial.frame.clone()).unwrap();
    plan.write(State::Weights, &trial.weights).unwrap();
    plan
}

/// Without momentum, SGD's first moment is the gradient.
fn differentiate(plan: &mut dyn Plan, trial: &Trial, noise: u64) -> (f32, Vec<f32>) {
    let step = Step { number: 1, windows: trial.origins.len(), rate: 0.0, momentum: 0.0, penalty: 0.0, noise };
    let (mut loss, mut gradient) = ([0.0], vec![0.0; trial.weights.len()]);
    let optimiser = Optimiser { rule: Rule::Sgd, weight_decay: 0.0, clip_norm: None };
    plan.train(&optimiser, &[step], &trial.origins, &mut loss).unwrap();
    plan.read(State::FirstMoment, &mut gradient).unwrap();
    (loss[0], gradient)
}

impl Subject for Way {
    fn available() -> impl Iterator<Item = Self> {
        [Self::Small, Self::Large].into_iter()
    }

    fn reference() -> Self {
        Self::Small
    }

    /// Three parts show all that ten would.
    fn plans(trial: &Trial) -> impl Iterator<Item = (Self, usize)> {
        [(Self::Small, 40), (Self::Large, trial.origins.len().div_ceil(3).max(4))].into_iter()
    }

    fn name(self) -> &'static str {
        if self == Self::Small { "CUDA's way for small models" } else { "CUDA's way for large models" }
    }

    fn forward(self, trial: &Trial, batch_size: usize, out: &mut [f32]) {
        let mut plan = plan(trial, &trial.program(false), batch_size, self.limits(), Precision::F32);
        plan.forward(&trial.origins, out).unwrap();
    }

    fn differentiate(self, trial: &Trial, batch_size: usize, noise: u64) -> (f32, Vec<f32>) {
        differentiate(&mut plan(trial, &trial.program(true), batch_size, self.limits(), Precision::F32), trial, noise)
    }
}

shared_tests!(Way, ignore = "make test-stand-in runs it");
