//! Products of bf16. Packing rounds two steps of depth into each 32-bit word, so blocks and tiles
//! see an ordinary product of half the depth, and only the multiplication itself differs.

use crate::device::cpu::isa::Isa;
use crate::device::cpu::simd::Simd;
use crate::error::{Error, ErrorKind, Result};

/// Proves that the instruction set which it was made for has [`Simd::dot_pairs`].
#[derive(Clone, Copy, Debug)]
pub(in crate::device::cpu) struct Bf16(());

impl Bf16 {
    pub(in crate::device::cpu) fn detect(isa: Isa) -> Result<Self> {
        let present = match isa {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(_) => is_x86_feature_detected!("avx512bf16"),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(_) => false,
            #[cfg(target_arch = "aarch64")]
            Isa::Neon(_) => std::arch::is_aarch64_feature_detected!("bf16"),
            Isa::Reference => true,
        };
        let needed = if cfg!(target_arch = "aarch64") { "BFDOT (FEAT_BF16)" } else { "VDPBF16PS (AVX512-BF16)" };
        present.then_some(Self(())).ok_or_else(|| {
            let message = format!(
                "run.precision: bf16 needs the instruction {needed}, which this CPU does not offer with {}; use `f32`",
                isa.name()
            );
            Error::new(ErrorKind::Device, message)
        })
    }

    /// For vectors whose `dot_pairs` is the software form.
    #[cfg(test)]
    pub(in crate::device::cpu) fn in_software<S: Simd>(_: S) -> Self {
        assert!(!S::HAS_BF16);
        Self(())
    }
}

/// Whether tiles of bf16 are compiled for `S`.
pub(super) const fn is_built<S: Simd>() -> bool {
    S::HAS_BF16 || cfg!(test)
}

/// The nearest bf16, ties to even, in the high half.
#[inline(always)]
fn round_bits(value: f32) -> u32 {
    let bits = value.to_bits();
    bits.wrapping_add(0x7fff + (bits >> 16 & 1)) & 0xffff_0000
}

pub(super) fn round(value: f32) -> f32 {
    f32::from_bits(round_bits(value))
}

#[inline(always)]
fn pair(even: f32, odd: f32) -> f32 {
    f32::from_bits(round_bits(even) >> 16 | round_bits(odd))
}

/// Pairs each element of `even` with the one below it, in `odd`. A last step has zeros below it.
#[inline(always)]
pub(super) fn pair_rows(even: &[f32], odd: Option<&[f32]>, to: &mut [f32]) {
    let even = &even[..to.len()];
    match odd.map(|odd| &odd[..to.len()]) {
        Some(odd) => {
            for at in 0..to.len() {
                to[at] = pair(even[at], odd[at]);
            }
        }
        None => {
            for at in 0..to.len() {
                to[at] = pair(even[at], 0.0);
            }
        }
    }
}

/// Pairs the neighbours of `from`, to the start of `to`.
#[inline(always)]
pub(super) fn pair_neighbours(from: &[f32], to: &mut [f32]) {
    let (pairs, rest) = from.as_chunks::<2>();
    let whole = &mut to[..pairs.len()];
    for at in 0..pairs.len() {
        whole[at] = pair(pairs[at][0], pairs[at][1]);
    }
    if let [last] = *rest {
        to[pairs.len()] = pair(last, 0.0);
    }
}
