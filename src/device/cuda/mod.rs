//! The CUDA device. A program becomes a list of tasks (`ops`), those are spread over lanes and captured
//! as a graph (`script`), and a step is one launch of that (`plan`).

mod api;
mod frame;
mod handover;
mod lanes;
mod layout;
mod ops;
mod plan;
mod run;
mod script;
mod source;
mod staging;
mod storage;
mod task;
#[cfg(test)]
mod tests;
mod view;

use super::{Description, Device, Plan};
use crate::config::Precision;
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Program;
use api::Card;
pub(crate) use handover::{Courier, Delivery};
use layout::Limits;
use plan::CudaPlan;
use source::Kernels;

/// The first architecture whose tensor cores take bf16.
const FIRST_WITH_BF16: u32 = 80;

fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Device, message)
}

pub(super) struct Cuda {
    kernels: &'static Kernels,
    limits: Limits,
    bf16: bool,
}

impl Cuda {
    pub(super) fn open(index: usize, precision: Precision) -> Result<Self> {
        let (Card { name, architecture, memory_bytes, .. }, bf16) = (Card::new(index)?, precision == Precision::Bf16);
        if bf16 && architecture < FIRST_WITH_BF16 {
            return Err(failure(format!(
                "run.precision: `bf16` needs a GPU of the architecture sm_{FIRST_WITH_BF16} or later, and the {name} \
                 is sm_{architecture}; use `f32`"
            )));
        }
        Ok(Self { kernels: Kernels::open(index)?, limits: Limits::new(memory_bytes, architecture), bf16 })
    }
}

impl Device for Cuda {
    fn compile(&self, program: &Program, batch_size: usize) -> Result<Box<dyn Plan>> {
        Ok(Box::new(CudaPlan::new(self.kernels, program, batch_size, self.limits, self.bf16)?))
    }

    /// Of the host's memory. A plan fits itself to the card's, and says so if it cannot.
    fn bytes(&self, program: &Program, _: usize) -> u64 {
        (size_of_val(&program.instructions[..]) + 4 * (program.constants.len() + program.paces.len())) as u64
    }

    fn describe(&self) -> Description {
        describe(&self.kernels.context.card)
    }
}

fn describe(card: &Card) -> Description {
    Description {
        name: format!("cuda:{}", card.index),
        description: card.name.clone(),
        instruction_set: format!("sm_{}", card.architecture),
        threads: 1,
        memory_bytes: Some(card.memory_bytes),
    }
}

/// It starts the driver, but makes no context.
pub(super) fn devices() -> Result<Vec<Description>> {
    (0..Card::count()?).map(|index| Ok(describe(&Card::new(index)?))).collect()
}
