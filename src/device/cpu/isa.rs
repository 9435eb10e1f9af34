//! The choice of instruction set, made at run time.

#[cfg(target_arch = "aarch64")]
use super::simd::Neon;
use super::simd::Routine;
#[cfg(target_arch = "x86_64")]
use super::simd::{Avx2, Avx512};
use crate::error::{Error, ErrorKind, Result};

const FORCE: &str = "FERROCAST_ISA";

#[derive(Clone, Copy, Debug)]
pub(super) enum Isa {
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
    Reference,
}

impl Isa {
    /// What this CPU can run, quickest first.
    pub(super) fn available() -> impl Iterator<Item = Self> {
        [
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            Neon::detect().map(Self::Neon),
            Some(Self::Reference),
        ]
        .into_iter()
        .flatten()
    }

    pub(super) fn chosen() -> Result<Self> {
        let forced = std::env::var(FORCE).unwrap_or_default();
        Self::available().find(|isa| forced.is_empty() || forced.eq_ignore_ascii_case(isa.name())).ok_or_else(|| {
            let names: Vec<_> = Self::available().map(Self::name).collect();
            Error::new(ErrorKind::Device, format!("{FORCE} is `{forced}`, but this CPU runs only {}", names.join(", ")))
        })
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
            Self::Reference => "reference",
        }
    }

    #[inline(always)]
    pub(super) fn run<A, R: Routine<A>>(self, routine: &R, arguments: A) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => super::simd::Simd::enter(simd, routine, arguments),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => super::simd::Simd::enter(simd, routine, arguments),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(simd) => super::simd::Simd::enter(simd, routine, arguments),
            Self::Reference => routine.reference(arguments),
        }
    }
}
