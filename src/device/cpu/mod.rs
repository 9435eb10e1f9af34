//! The CPU device.

mod aligned;
#[cfg(test)]
mod cases;
mod collector;
mod division;
mod fork;
mod isa;
mod kernels;
mod optimiser;
mod plan;
mod rewrite;
mod samples;
mod scheme;
mod simd;
mod worker;

use super::{Description, Device, Plan};
use crate::config::Precision;
use crate::error::Result;
use crate::graph::{Program, Reuse};
use crate::threads::Threads;
use isa::Isa;
use kernels::product::Bf16;
use scheme::Scheme;

pub(super) struct Cpu {
    isa: Isa,
    bf16: Option<Bf16>,
    threads: Threads,
}

impl Cpu {
    pub(super) fn open(threads: Threads, precision: Precision) -> Result<Self> {
        let isa = Isa::chosen()?;
        let bf16 = (precision == Precision::Bf16).then(|| Bf16::detect(isa)).transpose()?;
        Ok(Self { isa, bf16, threads })
    }
}

impl Device for Cpu {
    fn compile(&self, program: &Program, batch_size: usize) -> Result<Box<dyn Plan>> {
        let mut plan = plan::CpuPlan::new(self.isa, self.threads, program, batch_size, Reuse::On)?;
        plan.bf16 = self.bf16.filter(|_| program.trains());
        Ok(Box::new(plan))
    }

    fn bytes(&self, program: &Program, batch_size: usize) -> u64 {
        Scheme::new(program, batch_size, self.threads.count(), Reuse::On).bytes()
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
