//! Products of bf16. Packing rounds two steps of depth into each 32-bit word, so blocks and tiles
//! see an ordinary product of half the depth, and only the multiplication itself differs.

use crate::device::cpu::isa::Isa;
use crate::device::cpu::simd::{Simd, each_vector, put_each};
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

/// The nearest bf16, ties to even.
pub(super) fn round(value: f32) -> f32 {
    let bits = value.to_bits();
    f32::from_bits(bits.wrapping_add(0x7fff + (bits >> 16 & 1)) & 0xffff_0000)
}

/// [`round`], but the low halves are left as they come.
#[inline(always)]
fn round_high<S: Simd>(simd: S, values: S::Vector) -> S::Vector {
    let is_odd = simd.and_bits(simd.shift_right(values, 16), simd.splat_bits(1));
    simd.add_bits(simd.add_bits(values, simd.splat_bits(0x7fff)), is_odd)
}

#[inline(always)]
fn pair<S: Simd>(simd: S, even: S::Vector, odd: S::Vector) -> S::Vector {
    let high = simd.and_bits(round_high(simd, odd), simd.splat_bits(0xffff_0000));
    simd.xor_bits(high, simd.shift_right(round_high(simd, even), 16))
}

/// Pairs each element of `even` with the one below it, in `odd`. A last step has zeros below it.
#[inline(always)]
pub(super) fn pair_rows<S: Simd>(simd: S, even: &[f32], odd: Option<&[f32]>, to: &mut [f32]) {
    let even = &even[..to.len()];
    if let Some(odd) = odd {
        let odd = &odd[..to.len()];
        put_each!(S, simd, to, false, at => pair(simd, simd.load(&even[at()]), simd.load(&odd[at()])));
    } else {
        put_each!(S, simd, to, false, at => pair(simd, simd.load(&even[at()]), simd.zero()));
    }
}

/// Pairs the neighbours of `from`, to the start of `to`.
#[inline(always)]
pub(super) fn pair_neighbours<S: Simd>(simd: S, from: &[f32], to: &mut [f32]) {
    each_vector!(S, at in from.len() / 2, {
        let steps = &from[2 * at().start..][..2 * at().len()];
        let (first, second) = steps.split_at(steps.len().min(S::LANES));
        let [even, odd] = simd.unzip(simd.load(first), simd.load(second));
        simd.store(&mut to[at()], pair(simd, even, odd));
    });
    if from.len() % 2 == 1 {
        to[from.len() / 2] = f32::from_bits(round(from[from.len() - 1]).to_bits() >> 16);
    }
}
