//! Random values that need rejection. Their sequences are part of the promise that a seed gives the
//! same forecast.

use statrs::function::gamma::ln_gamma;

use crate::random::Random;

/// With the scale 1, by the method of Marsaglia and Tsang (2000). `shape` is finite and above 0.
pub(super) fn gamma(random: &mut Random, shape: f64) -> f64 {
    if shape < 1.0 {
        return gamma(random, shape + 1.0) * (1.0 - random.uniform()).powf(1.0 / shape);
    }
    let centre = shape - 1.0 / 3.0;
    loop {
        let z = random.normal();
        let cube = (1.0 + z / (9.0 * centre).sqrt()).powi(3);
        let u = random.uniform();
        if cube > 0.0 && (u < 1.0 - 0.0331 * z.powi(4) || u.ln() < 0.5 * z * z + centre * (1.0 - cube + cube.ln())) {
            return centre * cube;
        }
    }
}

pub(super) fn poisson(random: &mut Random, mean: f64) -> f64 {
    match mean {
        ..10.0 => poisson_by_inversion(random, mean),
        ..1e9 => poisson_by_rejection(random, mean),
        // Here the skew is less than an f32 can show.
        _ => (mean * (1.0 + random.normal() / mean.sqrt())).round(),
    }
}

fn poisson_by_inversion(random: &mut Random, mean: f64) -> f64 {
    let (mut left, mut mass, mut count) = (random.uniform(), (-mean).exp(), 0.0);
    while left >= mass && mass > 1e-18 {
        (left, count) = (left - mass, count + 1.0);
        mass *= mean / count;
    }
    count
}

/// Transformed rejection with a squeeze (Hörmann, 1993).
fn poisson_by_rejection(random: &mut Random, mean: f64) -> f64 {
    let b = 0.931 + 2.53 * mean.sqrt();
    let (a, area, squeeze) = (0.02483 * b - 0.059, 1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2.0));
    loop {
        let (u, v) = (random.uniform() - 0.5, random.uniform());
        let margin = 0.5 - u.abs();
        let count = ((2.0 * a / margin + b) * u + mean + 0.43).floor();
        if margin >= 0.07 && v <= squeeze {
            return count;
        }
        let height = v * area / (a / (margin * margin) + b);
        if count >= 0.0 && height.ln() <= count * mean.ln() - mean - ln_gamma(count + 1.0) {
            return count;
        }
    }
}
