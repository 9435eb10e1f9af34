//! Exponentials, logarithms and their kin, to within a few units in the last place.
//!
//! Finite arguments give finite results, and a NaN comes through. Subnormal numbers cost some CPUs a
//! hundred cycles each, and the register that flushes them is the host's. So tails are cut off here.

#![allow(clippy::needless_range_loop, reason = "plain ranges are unrolled early; see `simd`")]

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::Simd;

/// Exponentials of less than this are 0. Even the product of two that are not is a normal number.
pub(in crate::device::cpu) const LEAST_EXPONENT: f32 = -43.0;
/// Exponentials grow no further from here on.
const GREATEST_EXPONENT: f32 = 88.0;
const MANTISSA_BITS: u32 = 23;
/// From here on, four terms of Stirling's series are exact in f32.
const STIRLING: f32 = 4.0;

/// An array of `N` vectors, each `$value` at its own `$at`.
///
/// A CPU cannot look far enough ahead to overlap chains as long as an exponential's. So the busiest
/// functions take several vectors, and go through them all at each stage.
macro_rules! stage {
    ($simd:ident, $at:ident in $count:expr => $value:expr) => {{
        let mut values = [$simd.zero(); $count];
        for $at in 0..$count {
            values[$at] = $value;
        }
        values
    }};
}
pub(in crate::device::cpu) use stage;

pub(in crate::device::cpu) trait Maths: Simd {
    #[inline(always)]
    fn neg(self, x: Self::Vector) -> Self::Vector {
        self.xor_bits(x, self.splat(-0.0))
    }

    #[inline(always)]
    fn clamp(self, x: Self::Vector, least: f32, greatest: f32) -> Self::Vector {
        self.min(self.splat(greatest), self.max(self.splat(least), x))
    }

    #[inline(always)]
    fn reciprocal(self, x: Self::Vector) -> Self::Vector {
        self.div(self.splat(1.0), x)
    }

    #[inline(always)]
    fn exp(self, x: Self::Vector) -> Self::Vector {
        let [value] = bounded_exp(self, [self.clamp(x, LEAST_EXPONENT, GREATEST_EXPONENT)]);
        self.select(self.less(x, self.splat(LEAST_EXPONENT)), self.zero(), value)
    }

    /// `exp(x) − 1`.
    #[inline(always)]
    fn exp_m1<const N: usize>(self, x: [Self::Vector; N]) -> [Self::Vector; N] {
        // The minimax fit of the relative error of (exp(rest) − 1) / rest.
        const RATIO: [f32; 6] = [1.0, 0.499_999_97, 0.166_665_43, 0.041_667_2, 0.008_366_52, 0.001_388_252_2];
        let (power, rest) = reduce(self, stage!(self, at in N => self.clamp(x[at], LEAST_EXPONENT, GREATEST_EXPONENT)));
        let (ratio, one) = (polynomials(self, rest, RATIO), self.splat(1.0));
        stage!(self, at in N => self.mul_add(self.mul(power[at], rest[at]), ratio[at], self.sub(power[at], one)))
    }

    /// What lies below the least normal number counts as that.
    #[inline(always)]
    fn ln(self, x: Self::Vector) -> Self::Vector {
        let x = self.max(self.splat(f32::MIN_POSITIVE), x);
        // x = mantissa × 2^exponent, with a mantissa between √½ and √2.
        let bits = self.add_bits(x, self.splat_bits(1f32.to_bits() - FRAC_1_SQRT_2.to_bits()));
        let exponent = self.sub(self.bits_as_number(self.shift_right(bits, MANTISSA_BITS)), self.splat(127.0));
        let fraction = self.and_bits(bits, self.splat_bits((1 << MANTISSA_BITS) - 1));
        let (mantissa, one) = (self.add_bits(fraction, self.splat(FRAC_1_SQRT_2)), self.splat(1.0));
        // ln(mantissa) = 2 artanh(ratio).
        let ratio = self.div(self.sub(mantissa, one), self.add(mantissa, one));
        let series = polynomial(self, self.mul(ratio, ratio), [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0]);
        let value = self.mul_add(exponent, self.splat(LN_2), self.mul(ratio, series));
        self.select(self.less(x, self.splat(f32::INFINITY)), value, x)
    }

    /// `ln(1 + x)`.
    #[inline(always)]
    fn ln_1p(self, x: Self::Vector) -> Self::Vector {
        let (x, one) = (self.max(self.splat(f32::EPSILON / 2.0 - 1.0), x), self.splat(1.0));
        let sum = self.add(one, x);
        let lost = self.sub(x, self.sub(sum, one));
        self.add(self.ln(sum), self.div(lost, sum))
    }

    #[inline(always)]
    fn sigmoid(self, x: Self::Vector) -> Self::Vector {
        self.sigmoids([x])[0]
    }

    #[inline(always)]
    fn sigmoids<const N: usize>(self, x: [Self::Vector; N]) -> [Self::Vector; N] {
        let odds = bounded_exp(self, stage!(self, at in N => self.clamp(x[at], LEAST_EXPONENT, -LEAST_EXPONENT)));
        let value = stage!(self, at in N => self.div(odds[at], self.add(odds[at], self.splat(1.0))));
        stage!(self, at in N => self.select(self.less(x[at], self.splat(LEAST_EXPONENT)), self.zero(), value[at]))
    }

    /// `ln(1 + exp(x))`.
    #[inline(always)]
    fn softplus(self, x: Self::Vector) -> Self::Vector {
        self.add(self.max(self.zero(), x), self.ln_1p(self.exp(self.neg(self.abs(x)))))
    }

    /// `ln Γ(x) − ((x − ½) ln x − x + ½ ln 2π)`, for `x` from 1e-30 on. Densities need differences of
    /// `ln Γ`, whose large terms are better cancelled on paper. Below 4, the error is absolute.
    #[inline(always)]
    fn ln_gamma_remainder(self, x: Self::Vector) -> Self::Vector {
        let (small, x, far) = stirling_arguments(self, x);
        let inverse = self.reciprocal(far);
        let terms = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0];
        let series = self.mul(inverse, polynomial(self, self.mul(inverse, inverse), terms));
        // Γ(x + 4) = Γ(x) × x × rising.
        let rising = polynomial(self, x, [6.0, 11.0, 6.0, 1.0]);
        let steps = self.sub(self.ln(self.div(self.mul(far, self.mul(far, far)), rising)), self.splat(STIRLING));
        let back = self.mul_add(self.add(x, self.splat(0.5)), self.ln(self.div(far, x)), steps);
        self.add(series, self.select(small, back, self.zero()))
    }

    /// The slope of [`Self::ln_gamma_remainder`]: `ψ(x) − ln x + 1 / 2x`.
    #[inline(always)]
    fn digamma_remainder(self, x: Self::Vector) -> Self::Vector {
        let (small, x, far) = stirling_arguments(self, x);
        let inverse = self.reciprocal(far);
        let square = self.mul(inverse, inverse);
        let terms = [-1.0 / 12.0, 1.0 / 120.0, -1.0 / 252.0, 1.0 / 240.0, -1.0 / 132.0];
        let series = self.mul(square, polynomial(self, square, terms));
        // 1 / (x + 1) + 1 / (x + 2) + 1 / (x + 3).
        let between = self.div(polynomial(self, x, [11.0, 12.0, 3.0]), polynomial(self, x, [6.0, 11.0, 6.0, 1.0]));
        let steps = self.mul_add(self.add(self.reciprocal(x), inverse), self.splat(0.5), between);
        self.add(series, self.select(small, self.sub(self.ln(self.div(far, x)), steps), self.zero()))
    }
}

impl<S: Simd> Maths for S {}

/// The coefficients start with the constant.
#[inline(always)]
pub(in crate::device::cpu) fn polynomial<S: Simd, const TERMS: usize>(
    simd: S,
    x: S::Vector,
    coefficients: [f32; TERMS],
) -> S::Vector {
    polynomials(simd, [x], coefficients)[0]
}

#[inline(always)]
fn polynomials<S: Simd, const N: usize, const TERMS: usize>(
    simd: S,
    x: [S::Vector; N],
    coefficients: [f32; TERMS],
) -> [S::Vector; N] {
    let mut value = [simd.splat(coefficients[TERMS - 1]); N];
    for power in 1..TERMS {
        value = stage!(simd, at in N => simd.mul_add(value[at], x[at], simd.splat(coefficients[TERMS - 1 - power])));
    }
    value
}

/// `2ⁿ` and the rest `x − n ln 2`, for the whole number `n` that leaves the least rest.
#[inline(always)]
fn reduce<S: Simd, const N: usize>(simd: S, x: [S::Vector; N]) -> ([S::Vector; N], [S::Vector; N]) {
    // At this size floats are whole numbers, and the sum's low bits are the biased exponent of 2ⁿ.
    let rounder = simd.splat((3 << (MANTISSA_BITS - 1)) as f32 + 127.0);
    let rounded = stage!(simd, at in N => simd.mul_add(x[at], simd.splat(LOG2_E), rounder));
    let rest = stage!(simd, at in N => simd.mul_add(simd.sub(rounded[at], rounder), simd.splat(-LN_2), x[at]));
    (stage!(simd, at in N => simd.shift_left(rounded[at], MANTISSA_BITS)), rest)
}

#[inline(always)]
fn bounded_exp<S: Simd, const N: usize>(simd: S, x: [S::Vector; N]) -> [S::Vector; N] {
    // The minimax fit of the relative error of exp(rest).
    const EXP: [f32; 6] = [1.0, 0.999_999_7, 0.499_991_5, 0.166_676_37, 0.041_897_967, 0.008_290_308];
    let (power, rest) = reduce(simd, x);
    let value = polynomials(simd, rest, EXP);
    stage!(simd, at in N => simd.mul(power[at], value[at]))
}

/// Whether `x` is too small for the series, `x` if it is, and where to sum the series.
#[inline(always)]
fn stirling_arguments<S: Simd>(simd: S, x: S::Vector) -> (S::Mask, S::Vector, S::Vector) {
    let (x, edge) = (simd.clamp(x, 1e-30, 1e9), simd.splat(STIRLING));
    let small = simd.less(x, edge);
    (small, simd.min(edge, x), simd.select(small, simd.add(x, edge), x))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use statrs::function::gamma::{digamma, ln_gamma};

    use super::*;
    use crate::device::cpu::isa::Isa;
    use crate::device::cpu::simd::{Routine, each_vector};

    #[derive(Clone, Copy, Debug)]
    enum Function {
        Exp,
        ExpM1,
        Ln,
        Ln1p,
        Sigmoid,
        Softplus,
        LnGammaRemainder,
        DigammaRemainder,
    }
    use Function::*;

    /// Each function, where it is accurate, and the size below which its error is absolute.
    const DOMAINS: [(Function, f32, f32, f32); 8] = [
        (Exp, LEAST_EXPONENT, GREATEST_EXPONENT, 0.0),
        (ExpM1, f32::MIN, GREATEST_EXPONENT, 0.0),
        (Ln, f32::MIN_POSITIVE, f32::MAX, 0.0),
        (Ln1p, -0.9999, f32::MAX, 0.0),
        (Sigmoid, LEAST_EXPONENT, f32::MAX, 0.0),
        (Softplus, LEAST_EXPONENT, f32::MAX, 0.0),
        (LnGammaRemainder, 1e-30, 1e6, 2.0),
        (DigammaRemainder, 1e-30, 1e6, 1.0),
    ];

    impl Routine<&mut [f32]> for Function {
        fn reference(&self, values: &mut [f32]) {
            for value in values {
                let x = f64::from(*value);
                *value = match self {
                    Exp => x.exp(),
                    ExpM1 => x.exp_m1(),
                    Ln => x.ln(),
                    Ln1p => x.ln_1p(),
                    Sigmoid => 1.0 / (1.0 + (-x).exp()),
                    Softplus => x.max(0.0) + (-x.abs()).exp().ln_1p(),
                    LnGammaRemainder => ln_gamma(x) - ((x - 0.5) * x.ln() - x + 0.5 * TAU.ln()),
                    DigammaRemainder => digamma(x) - x.ln() + 0.5 / x,
                } as f32;
            }
        }

        #[inline(always)]
        fn fast<S: Simd>(&self, simd: S, values: &mut [f32]) {
            each_vector!(S, at in values.len(), {
                let x = simd.load(&values[at()]);
                let value = match self {
                    Exp => simd.exp(x),
                    ExpM1 => simd.exp_m1([x])[0],
                    Ln => simd.ln(x),
                    Ln1p => simd.ln_1p(x),
                    Sigmoid => simd.sigmoid(x),
                    Softplus => simd.softplus(x),
                    LnGammaRemainder => simd.ln_gamma_remainder(x),
                    DigammaRemainder => simd.digamma_remainder(x),
                };
                simd.store(&mut values[at()], value);
            });
        }
    }

    fn arguments() -> impl Iterator<Item = f32> {
        let of_every_size = (0..=u32::MAX).step_by(199_999).map(f32::from_bits).filter(|x| x.is_normal());
        of_every_size.chain((-9000..9000).map(|step| step as f32 * 0.010_07)).chain([f32::MIN, f32::MAX])
    }

    fn apply(isa: Isa, function: Function, arguments: &[f32]) -> Vec<f32> {
        let mut values = arguments.to_vec();
        isa.run(&function, &mut values[..]);
        values
    }

    #[test]
    fn functions_are_accurate_to_four_units_in_the_last_place() {
        for (function, least, greatest, floor) in DOMAINS {
            let arguments: Vec<f32> = arguments().filter(|x| (least..=greatest).contains(x)).collect();
            let exact = apply(Isa::Reference, function, &arguments);
            for isa in Isa::available() {
                for ((got, exact), x) in apply(isa, function, &arguments).iter().zip(&exact).zip(&arguments) {
                    let tolerance = 4.0 * f32::EPSILON * exact.abs().max(floor);
                    assert!((got - exact).abs() <= tolerance, "{function:?}({x}) is {exact}, not {got}");
                }
            }
        }
    }

    #[test]
    fn results_are_normal_numbers_or_zero_and_nan_comes_through() {
        let arguments: Vec<f32> = arguments().collect();
        for isa in Isa::available().filter(|isa| !matches!(isa, Isa::Reference)) {
            for (function, ..) in DOMAINS {
                for (got, x) in apply(isa, function, &arguments).into_iter().zip(&arguments) {
                    assert!(got.is_normal() || got == 0.0, "{function:?}({x}) is {got}");
                }
                assert!(apply(isa, function, &[f32::NAN, -f32::NAN]).iter().all(|got| got.is_nan()), "{function:?}");
            }
            assert_eq!(apply(isa, Exp, &[f32::NEG_INFINITY, -50.0, 0.0]), [0.0, 0.0, 1.0]);
            assert_eq!(apply(isa, Sigmoid, &[-50.0, 0.0, 50.0]), [0.0, 0.5, 1.0]);
        }
    }
}
