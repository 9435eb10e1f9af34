//! The `run` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Auto, within};
use crate::error::Result;

pub(crate) const MAX_THREADS: usize = 512;

/// Where the work runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RunConfig {
    /// The device that trains and forecasts: `cpu`, `cuda`, or `cuda:N` for GPU number N. `auto` leaves small work on the CPU; otherwise it times the CPU and the first GPU, and takes the quicker.
    pub(crate) device: String,
    /// The most CPU threads to use. `auto` allows one for each core. Small models use one, which is quicker.
    pub(crate) threads: Auto<usize>,
    /// The precision of large matrix products in training. `bf16` rounds their factors, and keeps sums, weights and
    /// forecasts in f32. It needs a CPU with AVX512-BF16, or with Arm's BF16.
    pub(crate) precision: Precision,
}

impl Default for RunConfig {
    fn default() -> Self {
        Self { device: "auto".into(), threads: Auto::Auto, precision: Precision::F32 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Precision {
    F32,
    Bf16,
}

impl RunConfig {
    pub(super) fn check(&self) -> Result<()> {
        self.threads.given().map_or(Ok(()), |count| within("run.threads", count, 1..=MAX_THREADS))
    }
}
