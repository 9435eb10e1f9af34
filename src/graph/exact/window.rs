//! The ops that prepare a window's own values.

use super::Operands;
use crate::config::WindowScaling;
use crate::graph::{Op, Standardise};

pub(super) fn evaluate(op: &Op, of: &Operands) -> Option<Vec<f64>> {
    Some(match *op {
        Op::WindowScale(op) => of.each(|row, col| {
            let observed = of.row(0, row).iter().zip(of.row(1, row)).filter(|&(_, &flag)| flag == 1.0);
            let [location, spread] = scale(op.scaling, op.flat.into(), observed.map(|(&value, _)| value).collect());
            [location, spread.max(op.least.into())][col]
        }),
        Op::Standardise(_) => of.each(|row, col| {
            let (scale, limit) = (of.row(1, row), f64::from(Standardise::LIMIT));
            let hidden = of.inputs.len() == 3 && of.row(2, row)[col] == 0.0;
            if hidden { 0.0 } else { ((of.row(0, row)[col] - scale[0]) / scale[1]).clamp(-limit, limit) }
        }),
        Op::Restore => of.each(|row, col| of.row(1, row)[0] + of.row(1, row)[1] * of.row(0, row)[col]),
        Op::Magnitude => of.each(|row, col| {
            let (scale, lift, log_unit) = (of.row(0, row), of.row(1, row)[0], of.row(2, row)[0]);
            [((scale[0] + lift).abs() * log_unit.exp()).ln_1p(), scale[1].ln() + log_unit][col]
        }),
        Op::MovingAverage(op) => of.each(|row, col| {
            let value = |step: usize| of.row(0, row)[(col + step).saturating_sub(op.size / 2).min(of.shape.cols - 1)];
            (0..op.size).map(value).sum::<f64>() / op.size as f64
        }),
        _ => return None,
    })
}

fn scale(scaling: WindowScaling, flat: f64, mut values: Vec<f64>) -> [f64; 2] {
    if values.is_empty() {
        values.push(0.0);
    }
    values.sort_by(f64::total_cmp);
    let (last, middle) = (values.len() - 1, (values.len() - 1) / 2);
    let mean_of =
        |term: &dyn Fn(f64) -> f64| values.iter().map(|&value| term(value)).sum::<f64>() / values.len() as f64;
    let mean = mean_of(&|value| value);
    let deviation = if values[0] == values[last] { 0.0 } else { mean_of(&|value| (value - mean).powi(2)).sqrt() };
    let first_positive = |spreads: &[f64]| spreads.iter().copied().find(|&spread| spread > 0.0).unwrap_or(flat);
    let padded = |spread: f64| spread + (spread / 1000.0).min(1e-6);
    match scaling {
        WindowScaling::None => [0.0, 1.0],
        WindowScaling::Mean => [0.0, first_positive(&[mean_of(&f64::abs)])],
        WindowScaling::Standard => [mean, padded(first_positive(&[deviation]))],
        WindowScaling::Robust => {
            let mut distances: Vec<f64> = values.iter().map(|value| (value - values[middle]).abs()).collect();
            distances.sort_by(f64::total_cmp);
            [values[middle], padded(first_positive(&[distances[middle], 0.674_489_75 * deviation]))]
        }
        WindowScaling::Interquartile => {
            let [lower, upper] = [0.25, 0.75].map(|level| {
                let place: f64 = level * last as f64;
                let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
                below + place.fract() * (above - below)
            });
            [values[middle], first_positive(&[upper - lower, deviation])]
        }
    }
}
