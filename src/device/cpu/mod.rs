//! The CPU device.

mod aligned;
#[cfg(test)]
mod cases;
mod isa;
mod kernels;
mod optimiser;
mod plan;
mod samples;
mod simd;
mod worker;

use super::{Description, Device, Plan};
use crate::error::Result;
use crate::graph::{Program, Reuse};
use crate::threads::Threads;
use isa::Isa;

pub(super) struct Cpu {
    isa: Isa,
    threads: Threads,
}

impl Cpu {
    pub(super) fn open(threads: Threads) -> Result<Self> {
        Ok(Self { isa: Isa::chosen()?, threads })
    }
}

impl Device for Cpu {
    fn compile(&self, program: &Program, batch_size: usize) -> Result<Box<dyn Plan>> {
        Ok(Box::new(plan::CpuPlan::new(self.isa, self.threads, program, batch_size, Reuse::On)?))
    }

    fn describe(&self) -> Description {
        Description {
            name: "cpu".into(),
            description: brand(),
            instruction_set: self.isa.name().into(),
            threads: self.threads.count(),
            memory_bytes: None,
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn brand() -> String {
    #[allow(unused_unsafe, reason = "`__cpuid` is unsafe in older compilers")]
    // SAFETY: every x86-64 CPU has these three leaves, which hold its name.
    let leaves = [0x8000_0002, 0x8000_0003, 0x8000_0004].map(|leaf| unsafe { std::arch::x86_64::__cpuid(leaf) });
    let bytes: Vec<u8> =
        leaves.iter().flat_map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]).flat_map(u32::to_le_bytes).collect();
    String::from_utf8_lossy(&bytes).trim_matches(['\0', ' ']).to_owned()
}

#[cfg(not(target_arch = "x86_64"))]
fn brand() -> String {
    std::env::consts::ARCH.to_owned()
}
