//! The lanes and registers of AVX-512 in software, so that any CPU can test what depends on them.

use std::array::from_fn;

use super::{Routine, Simd};

#[derive(Clone, Copy)]
pub(in crate::device::cpu) struct Wide;

type Lanes = [f32; 16];

/// Implements methods that treat each lane alike.
macro_rules! lanewise {
    ($(fn $name:ident($($vector:ident),* $(; $count:ident)?) -> $output:ty = $body:expr;)*) => {$(
        #[inline(never)]
        fn $name(self, $($vector: Lanes),* $(, $count: u32)?) -> [$output; 16] {
            from_fn(|lane| {
                $(let $vector = $vector[lane];)*
                $body
            })
        }
    )*};
}

impl Simd for Wide {
    type Vector = Lanes;
    type Mask = [bool; 16];
    const LANES: usize = 16;
    const REGISTERS: usize = 32;
    const BLOCK: usize = 8;

    #[inline(never)]
    fn enter<A, R: Routine<A>>(self, routine: &R, arguments: A) {
        routine.fast(self, arguments)
    }

    fn splat(self, value: f32) -> Lanes {
        [value; 16]
    }

    #[inline(never)]
    fn load(self, from: &[f32]) -> Lanes {
        from_fn(|lane| from.get(lane).copied().unwrap_or(0.0))
    }

    #[inline(never)]
    fn store(self, to: &mut [f32], value: Lanes) {
        to.iter_mut().zip(value).for_each(|(to, lane)| *to = lane);
    }

    lanewise! {
        fn add(a, b) -> f32 = a + b;
        fn sub(a, b) -> f32 = a - b;
        fn mul(a, b) -> f32 = a * b;
        fn div(a, b) -> f32 = a / b;
        fn mul_add(a, b, c) -> f32 = a.mul_add(b, c);
        fn sqrt(a) -> f32 = a.sqrt();
        fn abs(a) -> f32 = a.abs();
        fn min(a, b) -> f32 = if a < b { a } else { b };
        fn max(a, b) -> f32 = if a > b { a } else { b };
        fn add_bits(a, b) -> f32 = f32::from_bits(a.to_bits().wrapping_add(b.to_bits()));
        fn mul_bits(a, b) -> f32 = f32::from_bits(a.to_bits().wrapping_mul(b.to_bits()));
        fn and_bits(a, b) -> f32 = f32::from_bits(a.to_bits() & b.to_bits());
        fn xor_bits(a, b) -> f32 = f32::from_bits(a.to_bits() ^ b.to_bits());
        fn shift_left(a; count) -> f32 = f32::from_bits(a.to_bits() << count);
        fn shift_right(a; count) -> f32 = f32::from_bits(a.to_bits() >> count);
        fn bits_as_number(a) -> f32 = a.to_bits() as f32;
        fn less(a, b) -> bool = a < b;
        fn equal(a, b) -> bool = a == b;
    }

    fn mask_bits(self, mask: [bool; 16]) -> u32 {
        mask.iter().rev().fold(0, |bits, &lane| bits << 1 | u32::from(lane))
    }

    fn total(self, a: Lanes) -> f32 {
        a.iter().sum()
    }

    fn largest(self, a: Lanes) -> f32 {
        a.into_iter().fold(f32::NEG_INFINITY, f32::max)
    }

    fn unzip(self, a: Lanes, b: Lanes) -> [Lanes; 2] {
        from_fn(|odd| from_fn(|lane| [a, b].as_flattened()[2 * lane + odd]))
    }

    fn zip(self, even: Lanes, odd: Lanes) -> [Lanes; 2] {
        from_fn(|half| from_fn(|lane| [even, odd][lane % 2][8 * half + lane / 2]))
    }

    fn select(self, mask: [bool; 16], yes: Lanes, no: Lanes) -> Lanes {
        from_fn(|lane| if mask[lane] { yes[lane] } else { no[lane] })
    }

    fn transpose_block(self, from: &[f32], from_stride: usize, to: &mut [f32], to_stride: usize) {
        for (row, col) in (0..8).flat_map(|row| (0..8).map(move |col| (row, col))) {
            to[col * to_stride + row] = from[row * from_stride + col];
        }
    }
}
