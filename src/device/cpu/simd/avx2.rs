//! AVX2 with FMA: 16 registers of 8 lanes.

use std::arch::x86_64::*;

use super::{MAX_LANES, Routine, Simd, intrinsics};

#[derive(Clone, Copy, Debug)]
pub(in crate::device::cpu) struct Avx2(());

impl Avx2 {
    pub(in crate::device::cpu) fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }

    intrinsics! {
        fn first_lanes(count: usize) -> __m256i =
            _mm256_cmpgt_epi32(_mm256_set1_epi32(count as i32), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
        // The transposes of the 4 × 4 squares in the low and the high halves.
        fn transpose_halves(rows: [__m256; 4]) -> [__m256; 4] = {
            let (a, b) = (_mm256_unpacklo_ps(rows[0], rows[1]), _mm256_unpacklo_ps(rows[2], rows[3]));
            let (c, d) = (_mm256_unpackhi_ps(rows[0], rows[1]), _mm256_unpackhi_ps(rows[2], rows[3]));
            [
                _mm256_shuffle_ps::<0x44>(a, b),
                _mm256_shuffle_ps::<0xee>(a, b),
                _mm256_shuffle_ps::<0x44>(c, d),
                _mm256_shuffle_ps::<0xee>(c, d),
            ]
        };
        // In each half, the totals of that half of the four vectors.
        fn half_totals(rows: [__m256; 4]) -> __m256 = {
            let a = _mm256_add_ps(_mm256_unpacklo_ps(rows[0], rows[1]), _mm256_unpackhi_ps(rows[0], rows[1]));
            let b = _mm256_add_ps(_mm256_unpacklo_ps(rows[2], rows[3]), _mm256_unpackhi_ps(rows[2], rows[3]));
            _mm256_add_ps(_mm256_shuffle_ps::<0x44>(a, b), _mm256_shuffle_ps::<0xee>(a, b))
        };
        fn low_halves(a: __m256, b: __m256) -> __m256 = _mm256_permute2f128_ps::<0x20>(a, b);
        fn high_halves(a: __m256, b: __m256) -> __m256 = _mm256_permute2f128_ps::<0x31>(a, b);
    }
}

impl Simd for Avx2 {
    type Vector = __m256;
    type Mask = __m256;
    const LANES: usize = 8;
    const REGISTERS: usize = 16;
    const BLOCK: usize = 8;

    #[inline(always)]
    fn enter<A, R: Routine<A>>(self, routine: &R, arguments: A) {
        #[target_feature(enable = "avx2,fma")]
        #[inline(never)]
        fn enter<A, R: Routine<A>>(simd: Avx2, routine: &R, arguments: A) {
            routine.fast(simd, arguments)
        }
        // SAFETY: `self` proves that the CPU has these features.
        unsafe { enter(self, routine, arguments) }
    }

    #[inline(always)]
    fn load(self, from: &[f32]) -> __m256 {
        // SAFETY: `from` has a whole vector, or the mask keeps the load within it.
        unsafe {
            if from.len() >= 8 {
                _mm256_loadu_ps(from.as_ptr())
            } else {
                _mm256_maskload_ps(from.as_ptr(), self.first_lanes(from.len()))
            }
        }
    }

    #[inline(always)]
    fn store(self, to: &mut [f32], value: __m256) {
        let (len, mut next) = (to.len(), to.as_mut_ptr());
        // SAFETY: `to` has room for a whole vector, or for one piece for each bit of its length.
        unsafe {
            if len >= 8 {
                return _mm256_storeu_ps(next, value);
            }
            // A masked store takes AMD's CPUs a dozen cycles.
            let mut rest = _mm256_castps256_ps128(value);
            if len & 4 != 0 {
                _mm_storeu_ps(next, rest);
                (rest, next) = (_mm256_extractf128_ps::<1>(value), next.add(4));
            }
            if len & 2 != 0 {
                _mm_storeu_si64(next.cast(), _mm_castps_si128(rest));
                (rest, next) = (_mm_movehl_ps(rest, rest), next.add(2));
            }
            if len & 1 != 0 {
                _mm_store_ss(next, rest);
            }
        }
    }

    intrinsics! {
        fn splat(value: f32) -> __m256 = _mm256_set1_ps(value);
        fn add(a: __m256, b: __m256) -> __m256 = _mm256_add_ps(a, b);
        fn sub(a: __m256, b: __m256) -> __m256 = _mm256_sub_ps(a, b);
        fn mul(a: __m256, b: __m256) -> __m256 = _mm256_mul_ps(a, b);
        fn div(a: __m256, b: __m256) -> __m256 = _mm256_div_ps(a, b);
        fn mul_add(a: __m256, b: __m256, c: __m256) -> __m256 = _mm256_fmadd_ps(a, b, c);
        fn sqrt(a: __m256) -> __m256 = _mm256_sqrt_ps(a);
        fn abs(a: __m256) -> __m256 = _mm256_andnot_ps(_mm256_set1_ps(-0.0), a);
        fn min(a: __m256, b: __m256) -> __m256 = _mm256_min_ps(a, b);
        fn max(a: __m256, b: __m256) -> __m256 = _mm256_max_ps(a, b);
        fn total(a: __m256) -> f32 = {
            let four = _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps::<1>(a));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
        };
        fn largest(a: __m256) -> f32 = {
            let four = _mm_max_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps::<1>(a));
            let two = _mm_max_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)))
        };
        fn unzip(a: __m256, b: __m256) -> [__m256; 2] = {
            let (low, high) = (_mm256_permute2f128_ps::<0x20>(a, b), _mm256_permute2f128_ps::<0x31>(a, b));
            [_mm256_shuffle_ps::<0x88>(low, high), _mm256_shuffle_ps::<0xdd>(low, high)]
        };
        fn zip(even: __m256, odd: __m256) -> [__m256; 2] = {
            let (low, high) = (_mm256_unpacklo_ps(even, odd), _mm256_unpackhi_ps(even, odd));
            [_mm256_permute2f128_ps::<0x20>(low, high), _mm256_permute2f128_ps::<0x31>(low, high)]
        };
        fn add_bits(a: __m256, b: __m256) -> __m256 =
            _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(a), _mm256_castps_si256(b)));
        fn mul_bits(a: __m256, b: __m256) -> __m256 =
            _mm256_castsi256_ps(_mm256_mullo_epi32(_mm256_castps_si256(a), _mm256_castps_si256(b)));
        fn and_bits(a: __m256, b: __m256) -> __m256 = _mm256_and_ps(a, b);
        fn xor_bits(a: __m256, b: __m256) -> __m256 = _mm256_xor_ps(a, b);
        fn shift_left(a: __m256, count: u32) -> __m256 =
            _mm256_castsi256_ps(_mm256_sllv_epi32(_mm256_castps_si256(a), _mm256_set1_epi32(count as i32)));
        fn shift_right(a: __m256, count: u32) -> __m256 =
            _mm256_castsi256_ps(_mm256_srlv_epi32(_mm256_castps_si256(a), _mm256_set1_epi32(count as i32)));
        fn bits_as_number(a: __m256) -> __m256 = _mm256_cvtepi32_ps(_mm256_castps_si256(a));
        fn less(a: __m256, b: __m256) -> __m256 = _mm256_cmp_ps::<_CMP_LT_OQ>(a, b);
        fn equal(a: __m256, b: __m256) -> __m256 = _mm256_cmp_ps::<_CMP_EQ_OQ>(a, b);
        fn mask_bits(mask: __m256) -> u32 = _mm256_movemask_ps(mask) as u32;
        fn select(mask: __m256, yes: __m256, no: __m256) -> __m256 = _mm256_blendv_ps(no, yes, mask);
    }

    #[inline(always)]
    fn totals(self, vectors: [__m256; MAX_LANES]) -> __m256 {
        let [a, b, c, d, e, f, g, h, ..] = vectors;
        let (first, second) = (self.half_totals([a, b, c, d]), self.half_totals([e, f, g, h]));
        self.add(self.low_halves(first, second), self.high_halves(first, second))
    }

    #[inline(always)]
    fn transpose_block(self, from: &[f32], from_stride: usize, to: &mut [f32], to_stride: usize) {
        let mut rows = [[self.zero(); 4]; 2];
        for row in 0..8 {
            rows[row / 4][row % 4] = self.load(&from[row * from_stride..][..8]);
        }
        let (upper, lower) = (self.transpose_halves(rows[0]), self.transpose_halves(rows[1]));
        for row in 0..4 {
            self.store(&mut to[row * to_stride..][..8], self.low_halves(upper[row], lower[row]));
            self.store(&mut to[(row + 4) * to_stride..][..8], self.high_halves(upper[row], lower[row]));
        }
    }
}
