//! Vectors of f32, so that each fast kernel is written once, in safe code.
//!
//! A value of a [`Simd`] type proves that the CPU has its instructions. They are only inlined
//! into code that [`Simd::enter`] reaches through `#[inline(always)]` functions, so kernels loop
//! with [`each_vector`] and plain ranges. Closures and chains of iterator adapters are inlined
//! late or never there.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod maths;
#[cfg(target_arch = "aarch64")]
mod neon;
mod noise;
#[cfg(test)]
mod wide;

pub(super) use maths::{LEAST_EXPONENT, Maths, polynomial, stage};
#[cfg(target_arch = "aarch64")]
pub(super) use neon::Neon;
pub(super) use noise::Noise;
#[cfg(test)]
pub(super) use wide::Wide;
#[cfg(target_arch = "x86_64")]
pub(super) use {avx2::Avx2, avx512::Avx512};

/// The lanes of the widest vector.
pub(super) const MAX_LANES: usize = 16;

/// A kernel: the plain form that defines it, and the vector form that must agree with it.
pub(super) trait Routine<Arguments> {
    fn reference(&self, arguments: Arguments);

    /// Implementations are `#[inline(always)]`.
    fn fast<S: Simd>(&self, simd: S, arguments: Arguments);
}

pub(super) trait Simd: Copy {
    type Vector: Copy;
    type Mask: Copy;
    const LANES: usize;
    const REGISTERS: usize;
    /// The side of the square that [`Simd::transpose_block`] turns.
    const BLOCK: usize;
    /// Whether some CPUs with these vectors have an instruction for [`Simd::dot_pairs`].
    const HAS_BF16: bool = false;

    /// Runs the fast form of `routine`, compiled for these instructions.
    fn enter<A, R: Routine<A>>(self, routine: &R, arguments: A);

    fn splat(self, value: f32) -> Self::Vector;
    /// Loads up to a vector's worth. Lanes past the end of `from` are zero.
    fn load(self, from: &[f32]) -> Self::Vector;
    /// Stores as many lanes as `to` has room for.
    fn store(self, to: &mut [f32], value: Self::Vector);

    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn div(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a × b + c`, rounded once.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    fn sqrt(self, a: Self::Vector) -> Self::Vector;
    fn abs(self, a: Self::Vector) -> Self::Vector;
    /// A NaN in `b` comes through.
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// A NaN in `b` comes through.
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn total(self, a: Self::Vector) -> f32;
    /// The largest lane. A NaN may or may not come through.
    fn largest(self, a: Self::Vector) -> f32;
    /// The even lanes of `a` and then of `b`, and their odd lanes.
    fn unzip(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];
    /// The inverse of [`Simd::unzip`].
    fn zip(self, even: Self::Vector, odd: Self::Vector) -> [Self::Vector; 2];

    // These take each lane's bits as a u32, and wrap around.
    fn add_bits(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul_bits(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn and_bits(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn xor_bits(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn shift_left(self, a: Self::Vector, count: u32) -> Self::Vector;
    fn shift_right(self, a: Self::Vector, count: u32) -> Self::Vector;
    /// The u32, which is below 2³¹, as a float.
    fn bits_as_number(self, a: Self::Vector) -> Self::Vector;

    fn less(self, a: Self::Vector, b: Self::Vector) -> Self::Mask;
    fn equal(self, a: Self::Vector, b: Self::Vector) -> Self::Mask;
    fn select(self, mask: Self::Mask, yes: Self::Vector, no: Self::Vector) -> Self::Vector;
    /// A bit for each lane, the first lane's lowest.
    fn mask_bits(self, mask: Self::Mask) -> u32;

    /// Writes the transpose of the square at the start of `from` to the start of `to`.
    fn transpose_block(self, from: &[f32], from_stride: usize, to: &mut [f32], to_stride: usize);

    #[inline(always)]
    fn zero(self) -> Self::Vector {
        self.splat(0.0)
    }

    #[inline(always)]
    fn splat_bits(self, bits: u32) -> Self::Vector {
        self.splat(f32::from_bits(bits))
    }

    /// In each lane, the total of one of the first [`Simd::LANES`] vectors. It is much quicker than
    /// so many calls of [`Simd::total`], and adds each vector's lanes in the same order as any other's.
    #[inline(always)]
    fn totals(self, mut vectors: [Self::Vector; MAX_LANES]) -> Self::Vector {
        for round in 1..=Self::LANES.ilog2() {
            for pair in 0..Self::LANES >> round {
                let [even, odd] = self.unzip(vectors[2 * pair], vectors[2 * pair + 1]);
                vectors[pair] = self.add(even, odd);
            }
        }
        vectors[0]
    }

    /// Reads each lane of `a` and `b` as two bf16, and adds both of their products to `c`. This
    /// form, in software, defines the instructions and stands in for them in tests.
    ///
    /// # Safety
    /// With [`Simd::HAS_BF16`], the CPU must have the instruction.
    unsafe fn dot_pairs(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector {
        let [mut left, mut right, mut sums] = [[0.0; MAX_LANES]; 3];
        [(&mut left, a), (&mut right, b), (&mut sums, c)].into_iter().for_each(|(to, value)| self.store(to, value));
        for ((sum, left), right) in sums.iter_mut().zip(left).zip(right) {
            let halves = |pair: f32| [pair.to_bits() & 0xffff_0000, pair.to_bits() << 16].map(f32::from_bits);
            halves(left).into_iter().zip(halves(right)).for_each(|(left, right)| *sum += left * right);
        }
        self.load(&sums)
    }

    /// Asks for the cache line at `address`, which need not be valid.
    #[inline(always)]
    fn prefetch(self, address: *const f32) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch never faults.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: a prefetch never faults.
        unsafe {
            std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags));
        }
    }

    /// The first `count` lanes of `value`, and the rest of `other`.
    #[inline(always)]
    fn keep_first(self, count: usize, value: Self::Vector, other: Self::Vector) -> Self::Vector {
        const NUMBERS: [f32; MAX_LANES] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        if count >= Self::LANES {
            return value;
        }
        self.select(self.less(self.load(&NUMBERS), self.splat(count as i32 as f32)), value, other)
    }

    /// `value`, and 0 in the lanes where `source` is missing.
    #[inline(always)]
    fn where_observed(self, source: Self::Vector, value: Self::Vector) -> Self::Vector {
        self.select(self.equal(source, source), value, self.zero())
    }

    /// Sets `to` to `value`, or adds `value` to it.
    #[inline(always)]
    fn put(self, to: &mut [f32], value: Self::Vector, adds: bool) {
        let value = if adds { self.add(self.load(to), value) } else { value };
        self.store(to, value);
    }
}

/// Stops the compiler from unrolling the loop around it. Most rows are a few vectors long, and
/// there the set-up of an unrolled loop costs more than the row.
#[inline(always)]
pub(super) fn keep_rolled() {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// Runs `$body` on each vector's worth of `0..$len`, given as the range `$at`. The body is
/// compiled twice: for whole vectors, where the length is a constant, and for the tail.
macro_rules! each_vector {
    ($simd:ident, $at:ident in $len:expr, $body:block) => {{
        let len: usize = $len;
        let whole = len - len % $simd::LANES;
        let mut start = 0;
        while start < whole {
            let $at = || start..start + $simd::LANES;
            $body
            start += $simd::LANES;
            $crate::device::cpu::simd::keep_rolled();
        }
        if whole < len {
            let $at = || whole..len;
            $body
        }
    }};
}
pub(super) use each_vector;

/// Sets all of `$out` to `$value`, or adds it, a vector's worth `$at` at a time. `$value` may
/// read `$out` there.
///
/// A tail is a whole vector that overlaps the one before it, computed first and stored last. A
/// masked store would stall the next row's loads, which lie in its footprint.
macro_rules! put_each {
    ($type:ident, $simd:ident, $out:ident, $adds:expr, $at:ident => $value:expr) => {{
        let (len, adds): (usize, bool) = ($out.len(), $adds);
        if len < $type::LANES {
            let $at = || 0..len;
            let value = $value;
            $simd.put($out, value, adds);
        } else {
            let last = len - $type::LANES;
            let $at = || last..last + $type::LANES;
            let tail = $value;
            let tail = if adds { $simd.add($simd.load(&$out[$at()]), tail) } else { tail };
            let mut start = 0;
            while start < last {
                let $at = || start..start + $type::LANES;
                let value = $value;
                $simd.put(&mut $out[$at()], value, adds);
                start += $type::LANES;
                $crate::device::cpu::simd::keep_rolled();
            }
            $simd.store(&mut $out[$at()], tail);
        }
    }};
}
pub(super) use put_each;

/// Runs `$body` with `$cols` as the width of its rows. In rows of one cache line, loops and checks of
/// bounds are a quarter of the time, so that width gets a copy in which it is a constant.
macro_rules! by_width {
    ($cols:ident = $width:expr, $body:expr) => {
        match $width {
            16 => {
                let $cols: usize = 16;
                $body
            }
            $cols => $body,
        }
    };
}
pub(super) use by_width;

/// Implements methods of [`Simd`] that are one expression of intrinsics on registers.
macro_rules! intrinsics {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),*) -> $output {
            // SAFETY: `self` proves that the CPU has the instructions, and they touch no memory.
            unsafe { $body }
        }
    )*};
}
use intrinsics;
