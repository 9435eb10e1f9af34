//! The ops on distributions. Draws have no value but the kernel's, and are held against the quantiles.

use std::f64::consts::{PI, SQRT_2};

use statrs::function::beta::beta_reg;
use statrs::function::erf::erfc;
use statrs::function::gamma::ln_gamma;

use super::Operands;
use crate::graph::{Distribution, Op};

pub(super) fn evaluate(op: &Op, of: &Operands) -> Option<Vec<f64>> {
    Some(match *op {
        Op::Likelihood(op) => {
            let (len, cols) = (of.inputs[1].0.len(), of.inputs[1].1.cols);
            let costs = (0..len).map(|at| (at / cols, at % cols)).map(|(row, col)| {
                let law = Law::new(op.0, of.row(0, row), of.row(3, row), col);
                -of.row(2, row)[col] * law.ln_density(of.row(1, row)[col])
            });
            vec![costs.sum::<f64>() / len as f64]
        }
        Op::Quantile(op) => {
            of.each(|row, col| Law::new(op.distribution, of.row(0, row), of.row(1, row), col).quantile(op.level))
        }
        Op::Ranks => of.each(|row, col| {
            let mut sorted = of.row(0, row).to_vec();
            sorted.sort_by(f64::total_cmp);
            sorted[of.row(1, 0)[col] as usize]
        }),
        _ => return None,
    })
}

#[derive(Clone, Copy)]
enum Law {
    Normal { centre: f64, width: f64 },
    StudentT { centre: f64, width: f64, freedom: f64 },
    NegativeBinomial { r: f64, odds: f64 },
}

impl Law {
    fn new(distribution: Distribution, arguments: &[f64], scale: &[f64], col: usize) -> Self {
        let argument = |which: usize| arguments[which * arguments.len() / distribution.arguments() + col];
        let soft = |which: usize| argument(which).exp().ln_1p() + f64::from(Distribution::FLOOR);
        let (centre, width) = (scale[0] + scale[1] * argument(0), scale[1] * soft(1));
        match distribution {
            Distribution::Normal => Self::Normal { centre, width },
            Distribution::StudentT => Self::StudentT { centre, width, freedom: 2.0 + soft(2) },
            Distribution::NegativeBinomial => Self::NegativeBinomial { r: soft(0), odds: argument(1).exp() * scale[1] },
        }
    }

    fn ln_density(self, value: f64) -> f64 {
        match self {
            Self::Normal { centre, width } => {
                -((value - centre) / width).powi(2) / 2.0 - (width * (2.0 * PI).sqrt()).ln()
            }
            Self::StudentT { centre, width, freedom } => {
                let peak =
                    ln_gamma((freedom + 1.0) / 2.0) - ln_gamma(freedom / 2.0) - (width * (freedom * PI).sqrt()).ln();
                peak - (freedom + 1.0) / 2.0 * (((value - centre) / width).powi(2) / freedom).ln_1p()
            }
            Self::NegativeBinomial { r, odds } => {
                let ways = ln_gamma(value + r) - ln_gamma(r) - ln_gamma(value + 1.0);
                ways + value * odds.ln() - (value + r) * odds.ln_1p()
            }
        }
    }

    fn quantile(self, level: f64) -> f64 {
        // From the probability of lying further out than some number of widths, on either side.
        let symmetric = |centre: f64, width: f64, outside: &dyn Fn(f64) -> f64| {
            let (mut near, mut far) = (0.0, 64.0);
            for _ in 0..30 {
                let middle = (near + far) / 2.0;
                *(if outside(middle) > 2.0 * level.min(1.0 - level) { &mut near } else { &mut far }) = middle;
            }
            centre + width * f64::copysign(near, level - 0.5)
        };
        match self {
            Self::Normal { centre, width } => symmetric(centre, width, &|z| erfc(z / SQRT_2)),
            Self::StudentT { centre, width, freedom } => {
                symmetric(centre, width, &|t| beta_reg(freedom / 2.0, 0.5, freedom / (freedom + t * t)))
            }
            Self::NegativeBinomial { .. } => {
                let mut reached = 0.0;
                let enough = |count: &f64| {
                    reached += self.ln_density(*count).exp();
                    reached >= level
                };
                (0..u32::MAX).map(f64::from).find(enough).unwrap()
            }
        }
    }
}
