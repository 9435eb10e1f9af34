//! Evenly spaced whole numbers, with a test of membership that needs no division.

/// The numbers `origin + index × spacing`, for indices from 0 up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lattice {
    origin: i64,
    spacing: u64,
    /// The inverse of the odd part of `spacing`, modulo 2⁶⁴.
    inverse: u64,
    last_index: u64,
}

impl Lattice {
    /// With a spacing of 0 it holds the origin alone.
    pub(crate) fn new(origin: i64, spacing: u64) -> Self {
        let odd = spacing.checked_shr(spacing.trailing_zeros()).unwrap_or(1);
        // An odd number is its own inverse to three bits, and each of Newton's steps doubles that.
        let inverse = (0..5).fold(odd, |x, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x))));
        Self { origin, spacing, inverse, last_index: u64::MAX.checked_div(spacing).unwrap_or(0) }
    }

    /// The widest lattice from `origin` that holds all the `values`, none of which may be less.
    pub(crate) fn spanning(origin: i64, values: impl IntoIterator<Item = i64>) -> Self {
        values.into_iter().fold(Self::new(origin, 0), |lattice, value| match lattice.index(value) {
            Some(_) => lattice,
            None => Self::new(origin, gcd(lattice.spacing, value.abs_diff(origin))),
        })
    }

    pub(crate) fn spacing(self) -> u64 {
        self.spacing
    }

    /// The index of a value that is not less than the origin. Multiplying by the inverse maps the multiples of the
    /// spacing onto their quotients, and so everything else past the last of them (Granlund and Montgomery, 1994).
    #[inline]
    pub(crate) fn index(self, value: i64) -> Option<u64> {
        let distance = value.wrapping_sub(self.origin) as u64;
        let index = distance.wrapping_mul(self.inverse).rotate_right(self.spacing.trailing_zeros());
        (index <= self.last_index).then_some(index)
    }

    pub(crate) fn value(self, index: u64) -> i64 {
        self.origin.wrapping_add_unsigned(index.wrapping_mul(self.spacing))
    }
}

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn indices_agree_with_division() {
        let mut random = Random::new(1, 0);
        for _ in 0..20_000 {
            let spacing = (random.bits() >> random.below(64)).max(1);
            let distance = match random.bits() >> random.below(64) {
                distance if random.below(2) == 0 => distance - distance % spacing,
                distance => distance,
            };
            let index = Lattice::new(i64::MIN, spacing).index(i64::MIN.wrapping_add_unsigned(distance));
            assert_eq!(index, (distance % spacing == 0).then_some(distance / spacing), "{distance} / {spacing}");
        }
    }

    #[test]
    fn the_widest_lattice_has_the_greatest_common_spacing() {
        assert_eq!(Lattice::spanning(-7, [53, -7, 17, 29]).spacing(), 12);
        assert_eq!(Lattice::spanning(5, [5, 5]).spacing(), 0);
    }
}
