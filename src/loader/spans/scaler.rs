//! The centre and scale of one window's past.
//!
//! These round as PyTorch's CPU kernels do on x86-64. That matters on a flat window, where the scale is next to
//! nothing: the last bit of the mean decides whether its values scale to 0 or to nearly 1.

use std::cmp::Ordering;

use serde::Deserialize;

use crate::error::{Error, Result};

/// Its scale has float32's epsilon added, unless the method is `identity`, which gives 0 and 1.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scaler {
    method: Method,
    /// If not, the centre is 0.
    centered: bool,
    /// How many of the latest steps give the centre, and the scale. By default all do.
    #[serde(default)]
    center_steps: Option<usize>,
    #[serde(default)]
    scale_steps: Option<usize>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(tag = "name", rename_all = "snake_case", deny_unknown_fields)]
enum Method {
    Identity,
    /// The mean and the sample's standard deviation. The flags choose the order of the mean's sum.
    /// It is that of PyTorch for a contiguous column, or else for a strided one, in spans without and with gaps.
    Standard {
        vectorised: bool,
        vectorised_with_gaps: bool,
    },
    /// A middle quantile, and half the distance between two others.
    Robust {
        lower: f32,
        middle: f32,
        upper: f32,
    },
}

impl Scaler {
    pub(super) fn check(&self) -> Result<()> {
        match self.method {
            Method::Robust { lower, middle, upper }
                if ![lower, middle, upper].iter().all(|q| (0.0..=1.0).contains(q)) =>
            {
                Err(Error::config(format!("the quantiles {lower}, {middle} and {upper} must lie between 0 and 1")))
            }
            _ => Ok(()),
        }
    }

    /// The centre and the scale, NaN where there are too few values. It may reorder `past`.
    pub(super) fn fit(&self, past: &mut [f32], has_gaps: bool) -> [f32; 2] {
        let start = |steps: Option<usize>| past.len().saturating_sub(steps.unwrap_or(usize::MAX));
        let (for_center, for_scale) = (start(self.center_steps), start(self.scale_steps));
        let [center, spread] = match self.method {
            Method::Identity => return [0.0, 1.0],
            Method::Standard { vectorised, vectorised_with_gaps } => {
                let vectorised = if has_gaps { vectorised_with_gaps } else { vectorised };
                [mean(&past[for_center..], vectorised), deviation(&past[for_scale..], vectorised)]
            }
            Method::Robust { lower, middle, upper } => {
                let mut of_tail = |start: usize| {
                    past[start..].sort_unstable_by(f32::total_cmp);
                    let [lower, middle, upper] = [lower, middle, upper].map(|share| quantile(&past[start..], share));
                    [middle, (upper - lower) / 2.0]
                };
                // The shorter tail is sorted first, which leaves the longer one with the same values.
                let shorter = of_tail(for_center.max(for_scale));
                match for_center.cmp(&for_scale) {
                    Ordering::Less => [of_tail(for_center)[0], shorter[1]],
                    Ordering::Equal => shorter,
                    Ordering::Greater => [shorter[0], of_tail(for_scale)[1]],
                }
            }
        };
        [if self.centered { center } else { 0.0 }, spread + f32::EPSILON]
    }
}

fn mean(values: &[f32], vectorised: bool) -> f32 {
    const LANES: usize = 8;
    let sum = if vectorised && values.len() >= LANES {
        let (vectors, rest) = values.as_chunks::<LANES>();
        rest.iter().chain(&interleaved_sum(vectors)).fold(0.0, |sum, value| sum + value)
    } else {
        interleaved_sum(values.as_chunks::<1>().0)[0]
    };
    sum / values.len() as f32
}

fn add<const N: usize>(a: [f32; N], b: [f32; N]) -> [f32; N] {
    std::array::from_fn(|lane| a[lane] + b[lane])
}

/// Four partial sums, of every fourth vector each.
fn interleaved_sum<const N: usize>(vectors: &[[f32; N]]) -> [f32; N] {
    let (rounds, rest) = vectors.as_chunks::<4>();
    let first = rest.iter().copied().fold(tree_sum(rounds, 0), add);
    (1..4).map(|part| tree_sum(rounds, part)).fold(first, add)
}

/// One of those parts, as a tree with sixteen branches to a node, which bounds the error of a long sum.
fn tree_sum<const N: usize>(rounds: &[[[f32; N]; 4]], part: usize) -> [f32; N] {
    if rounds.len() <= 16 {
        return rounds.iter().map(|round| round[part]).fold([0.0; N], add);
    }
    let branches = rounds.chunks_exact(16usize.pow((rounds.len() - 1).ilog(16)));
    let rest = tree_sum(branches.remainder(), part);
    add(rest, branches.map(|branch| tree_sum(branch, part)).fold([0.0; N], add))
}

/// From the mean as it was rounded, so that on a flat window the scale is as large as that error.
fn deviation(values: &[f32], vectorised: bool) -> f32 {
    if values.len() < 2 {
        return f32::NAN;
    }
    let mean = f64::from(mean(values, vectorised));
    let squares: f64 = values.iter().map(|&value| (f64::from(value) - mean).powi(2)).sum();
    (squares / (values.len() - 1) as f64).sqrt() as f32
}

/// Interpolates from the nearer of the two values on either side.
fn quantile(sorted: &[f32], share: f32) -> f32 {
    // A NaN sorts to one end or the other, by its sign.
    if [sorted.first(), sorted.last()].iter().any(|end| end.is_none_or(|value| value.is_nan())) {
        return f32::NAN;
    }
    let rank = f64::from(share) * (sorted.len() - 1) as f64;
    let (below, above, weight) = (sorted[rank as usize], sorted[rank.ceil() as usize], rank.fract() as f32);
    if weight < 0.5 { weight.mul_add(above - below, below) } else { (weight - 1.0).mul_add(above - below, above) }
}
