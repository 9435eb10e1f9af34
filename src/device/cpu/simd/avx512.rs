//! AVX-512: 32 registers of 16 lanes, and masked loads and stores at full speed.

use std::arch::x86_64::*;

use super::{Avx2, Routine, Simd, intrinsics};

#[derive(Clone, Copy, Debug)]
pub(in crate::device::cpu) struct Avx512(Avx2);

impl Avx512 {
    pub(in crate::device::cpu) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        Avx2::detect().filter(|_| present).map(Self)
    }
}

#[inline(always)]
fn first_lanes(count: usize) -> __mmask16 {
    ((1u32 << count.min(16)) - 1) as __mmask16
}

impl Simd for Avx512 {
    type Vector = __m512;
    type Mask = __mmask16;
    const LANES: usize = 16;
    const REGISTERS: usize = 32;
    const BLOCK: usize = Avx2::BLOCK;
    const HAS_BF16: bool = true;

    #[inline(always)]
    fn enter<A, R: Routine<A>>(self, routine: &R, arguments: A) {
        #[target_feature(enable = "avx512f,avx512dq,avx512vl,avx2,fma")]
        #[inline(never)]
        fn enter<A, R: Routine<A>>(simd: Avx512, routine: &R, arguments: A) {
            routine.fast(simd, arguments)
        }
        // SAFETY: `self` proves that the CPU has these features.
        unsafe { enter(self, routine, arguments) }
    }

    #[inline(always)]
    fn load(self, from: &[f32]) -> __m512 {
        // SAFETY: the mask keeps the load within `from`.
        unsafe { _mm512_maskz_loadu_ps(first_lanes(from.len()), from.as_ptr()) }
    }

    #[inline(always)]
    fn store(self, to: &mut [f32], value: __m512) {
        // SAFETY: the mask keeps the store within `to`.
        unsafe { _mm512_mask_storeu_ps(to.as_mut_ptr(), first_lanes(to.len()), value) }
    }

    intrinsics! {
        fn splat(value: f32) -> __m512 = _mm512_set1_ps(value);
        fn add(a: __m512, b: __m512) -> __m512 = _mm512_add_ps(a, b);
        fn sub(a: __m512, b: __m512) -> __m512 = _mm512_sub_ps(a, b);
        fn mul(a: __m512, b: __m512) -> __m512 = _mm512_mul_ps(a, b);
        fn div(a: __m512, b: __m512) -> __m512 = _mm512_div_ps(a, b);
        fn mul_add(a: __m512, b: __m512, c: __m512) -> __m512 = _mm512_fmadd_ps(a, b, c);
        fn sqrt(a: __m512) -> __m512 = _mm512_sqrt_ps(a);
        fn abs(a: __m512) -> __m512 = _mm512_abs_ps(a);
        fn min(a: __m512, b: __m512) -> __m512 = _mm512_min_ps(a, b);
        fn max(a: __m512, b: __m512) -> __m512 = _mm512_max_ps(a, b);
        fn total(a: __m512) -> f32 = _mm512_reduce_add_ps(a);
        fn largest(a: __m512) -> f32 = _mm512_reduce_max_ps(a);
        // In these permutations, lanes from 16 on are those of the second vector.
        fn unzip(a: __m512, b: __m512) -> [__m512; 2] = {
            let even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
            let odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
            [_mm512_permutex2var_ps(a, even, b), _mm512_permutex2var_ps(a, odd, b)]
        };
        fn zip(even: __m512, odd: __m512) -> [__m512; 2] = {
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            [_mm512_permutex2var_ps(even, low, odd), _mm512_permutex2var_ps(even, high, odd)]
        };
        fn add_bits(a: __m512, b: __m512) -> __m512 =
            _mm512_castsi512_ps(_mm512_add_epi32(_mm512_castps_si512(a), _mm512_castps_si512(b)));
        fn mul_bits(a: __m512, b: __m512) -> __m512 =
            _mm512_castsi512_ps(_mm512_mullo_epi32(_mm512_castps_si512(a), _mm512_castps_si512(b)));
        fn and_bits(a: __m512, b: __m512) -> __m512 = _mm512_and_ps(a, b);
        fn xor_bits(a: __m512, b: __m512) -> __m512 = _mm512_xor_ps(a, b);
        fn shift_left(a: __m512, count: u32) -> __m512 =
            _mm512_castsi512_ps(_mm512_sllv_epi32(_mm512_castps_si512(a), _mm512_set1_epi32(count as i32)));
        fn shift_right(a: __m512, count: u32) -> __m512 =
            _mm512_castsi512_ps(_mm512_srlv_epi32(_mm512_castps_si512(a), _mm512_set1_epi32(count as i32)));
        fn bits_as_number(a: __m512) -> __m512 = _mm512_cvtepi32_ps(_mm512_castps_si512(a));
        fn less(a: __m512, b: __m512) -> __mmask16 = _mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b);
        fn equal(a: __m512, b: __m512) -> __mmask16 = _mm512_cmp_ps_mask::<_CMP_EQ_OQ>(a, b);
        fn mask_bits(mask: __mmask16) -> u32 = _cvtmask16_u32(mask);
        fn select(mask: __mmask16, yes: __m512, no: __m512) -> __m512 = _mm512_mask_blend_ps(mask, no, yes);
    }

    #[inline(always)]
    unsafe fn dot_pairs(self, a: __m512, b: __m512, c: __m512) -> __m512 {
        // The intrinsic would only be inlined into a second form of `enter`.
        #[target_feature(enable = "avx512f")]
        #[inline]
        unsafe fn dot_pairs(a: __m512, b: __m512, mut c: __m512) -> __m512 {
            // SAFETY: the caller vouches for the instruction, which touches no memory.
            unsafe {
                std::arch::asm!(
                    "vdpbf16ps {c}, {a}, {b}",
                    a = in(zmm_reg) a, b = in(zmm_reg) b, c = inout(zmm_reg) c,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            c
        }
        // SAFETY: `self` proves AVX-512, and the caller the rest.
        unsafe { dot_pairs(a, b, c) }
    }

    #[inline(always)]
    fn transpose_block(self, from: &[f32], from_stride: usize, to: &mut [f32], to_stride: usize) {
        self.0.transpose_block(from, from_stride, to, to_stride);
    }
}
