//! NEON: 32 registers of 4 lanes. It has no masks, so a tail goes through the stack.

use std::arch::aarch64::*;

use super::{Routine, Simd, intrinsics};

#[derive(Clone, Copy, Debug)]
pub(in crate::device::cpu) struct Neon(());

impl Neon {
    pub(in crate::device::cpu) fn detect() -> Option<Self> {
        std::arch::is_aarch64_feature_detected!("neon").then_some(Self(()))
    }
}

impl Simd for Neon {
    type Vector = float32x4_t;
    type Mask = uint32x4_t;
    const LANES: usize = 4;
    const REGISTERS: usize = 32;
    const BLOCK: usize = 4;
    const HAS_BF16: bool = true;

    #[inline(always)]
    fn enter<A, R: Routine<A>>(self, routine: &R, arguments: A) {
        #[target_feature(enable = "neon")]
        #[inline(never)]
        fn enter<A, R: Routine<A>>(simd: Neon, routine: &R, arguments: A) {
            routine.fast(simd, arguments)
        }
        // SAFETY: `self` proves that the CPU has this feature.
        unsafe { enter(self, routine, arguments) }
    }

    #[inline(always)]
    fn load(self, from: &[f32]) -> float32x4_t {
        let lanes = match *from {
            [a, b, c, d, ..] => [a, b, c, d],
            [a, b, c] => [a, b, c, 0.0],
            [a, b] => [a, b, 0.0, 0.0],
            [a] => [a, 0.0, 0.0, 0.0],
            [] => [0.0; 4],
        };
        // SAFETY: `lanes` is a whole vector.
        unsafe { vld1q_f32(lanes.as_ptr()) }
    }

    #[inline(always)]
    fn store(self, to: &mut [f32], value: float32x4_t) {
        let mut lanes = [0.0; 4];
        // SAFETY: `lanes` has room for a whole vector.
        unsafe { vst1q_f32(lanes.as_mut_ptr(), value) };
        match to.first_chunk_mut() {
            Some(whole) => *whole = lanes,
            None => to.iter_mut().zip(lanes).for_each(|(to, lane)| *to = lane),
        }
    }

    intrinsics! {
        fn splat(value: f32) -> float32x4_t = vdupq_n_f32(value);
        fn add(a: float32x4_t, b: float32x4_t) -> float32x4_t = vaddq_f32(a, b);
        fn sub(a: float32x4_t, b: float32x4_t) -> float32x4_t = vsubq_f32(a, b);
        fn mul(a: float32x4_t, b: float32x4_t) -> float32x4_t = vmulq_f32(a, b);
        fn div(a: float32x4_t, b: float32x4_t) -> float32x4_t = vdivq_f32(a, b);
        fn mul_add(a: float32x4_t, b: float32x4_t, c: float32x4_t) -> float32x4_t = vfmaq_f32(c, a, b);
        fn sqrt(a: float32x4_t) -> float32x4_t = vsqrtq_f32(a);
        fn abs(a: float32x4_t) -> float32x4_t = vabsq_f32(a);
        fn min(a: float32x4_t, b: float32x4_t) -> float32x4_t = vminq_f32(a, b);
        fn max(a: float32x4_t, b: float32x4_t) -> float32x4_t = vmaxq_f32(a, b);
        fn total(a: float32x4_t) -> f32 = vaddvq_f32(a);
        fn largest(a: float32x4_t) -> f32 = vmaxvq_f32(a);
        fn unzip(a: float32x4_t, b: float32x4_t) -> [float32x4_t; 2] = [vuzp1q_f32(a, b), vuzp2q_f32(a, b)];
        fn zip(a: float32x4_t, b: float32x4_t) -> [float32x4_t; 2] = [vzip1q_f32(a, b), vzip2q_f32(a, b)];
        fn add_bits(a: float32x4_t, b: float32x4_t) -> float32x4_t =
            vreinterpretq_f32_u32(vaddq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        fn mul_bits(a: float32x4_t, b: float32x4_t) -> float32x4_t =
            vreinterpretq_f32_u32(vmulq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        fn and_bits(a: float32x4_t, b: float32x4_t) -> float32x4_t =
            vreinterpretq_f32_u32(vandq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        fn xor_bits(a: float32x4_t, b: float32x4_t) -> float32x4_t =
            vreinterpretq_f32_u32(veorq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        fn shift_left(a: float32x4_t, count: u32) -> float32x4_t =
            vreinterpretq_f32_u32(vshlq_u32(vreinterpretq_u32_f32(a), vdupq_n_s32(count as i32)));
        fn shift_right(a: float32x4_t, count: u32) -> float32x4_t =
            vreinterpretq_f32_u32(vshlq_u32(vreinterpretq_u32_f32(a), vdupq_n_s32(-(count as i32))));
        fn bits_as_number(a: float32x4_t) -> float32x4_t = vcvtq_f32_u32(vreinterpretq_u32_f32(a));
        fn less(a: float32x4_t, b: float32x4_t) -> uint32x4_t = vcltq_f32(a, b);
        fn equal(a: float32x4_t, b: float32x4_t) -> uint32x4_t = vceqq_f32(a, b);
        fn mask_bits(mask: uint32x4_t) -> u32 =
            vaddvq_u32(vandq_u32(mask, vcombine_u32(vcreate_u32(0x2_0000_0001), vcreate_u32(0x8_0000_0004))));
        fn select(mask: uint32x4_t, yes: float32x4_t, no: float32x4_t) -> float32x4_t = vbslq_f32(mask, yes, no);
    }

    #[inline(always)]
    unsafe fn dot_pairs(self, a: float32x4_t, b: float32x4_t, mut c: float32x4_t) -> float32x4_t {
        // SAFETY: the caller vouches for the instruction, which touches no memory. It has no stable intrinsic.
        unsafe {
            std::arch::asm!(
                ".arch_extension bf16",
                "bfdot {c:v}.4s, {a:v}.8h, {b:v}.8h",
                a = in(vreg) a, b = in(vreg) b, c = inout(vreg) c,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        c
    }

    #[inline(always)]
    fn transpose_block(self, from: &[f32], from_stride: usize, to: &mut [f32], to_stride: usize) {
        let even = self.zip(self.load(&from[..4]), self.load(&from[2 * from_stride..][..4]));
        let odd = self.zip(self.load(&from[from_stride..][..4]), self.load(&from[3 * from_stride..][..4]));
        for half in 0..2 {
            for (row, value) in self.zip(even[half], odd[half]).into_iter().enumerate() {
                self.store(&mut to[(2 * half + row) * to_stride..][..4], value);
            }
        }
    }
}
