//! Long windows, and their augmentation by the plain sums of a Fourier transform.

use std::f64::consts::TAU;

use super::Operands;
use crate::graph::{Fate, History, Op};
use crate::loader::Frame;

pub(super) fn evaluate(op: &Op, of: &Operands) -> Option<Vec<f64>> {
    let Op::History(op) = op else { return None };
    Some(of.origins.iter().flat_map(|&origin| op.exactly(of.frame, origin, None)).collect())
}

impl History {
    /// One window, in a training step with this `noise` or outside training.
    pub(crate) fn exactly(&self, frame: &Frame, origin: u32, noise: Option<u64>) -> Vec<f64> {
        let (column, (back, len)) = (frame.column(self.column), (self.span.back, self.span.len));
        let absent = |origin: u32| back.saturating_sub(frame.column(self.ages)[origin as usize] as usize);
        let cells = |origin: u32, first: usize| -> Vec<Option<f64>> {
            let cell = |at: usize| (at >= absent(origin)).then(|| f64::from(column[origin as usize + at - back]));
            (first..len).map(|at| cell(at).filter(|value| !value.is_nan())).collect()
        };
        let mut own = cells(origin, absent(origin));
        let origins = column.len() + 1 + back - len;
        if let Some((partner, fates)) =
            self.augmentation.zip(noise).and_then(|(it, noise)| it.draw(noise, origin, origins))
        {
            own = augmented(&own, &cells(partner, absent(origin)), fates);
        }
        let values = own.into_iter().map(|cell| cell.map_or(0.0, |value| if self.flags { 1.0 } else { value }));
        std::iter::repeat_n(0.0, absent(origin)).chain(values).collect()
    }
}

/// The standard values, the mean and the deviation.
fn standardised(cells: &[Option<f64>]) -> (Vec<f64>, f64, f64) {
    let observed = || cells.iter().flatten();
    let mean = observed().sum::<f64>() / observed().count().max(1) as f64;
    let deviation = (observed().map(|value| (value - mean).powi(2)).sum::<f64>() / observed().count() as f64).sqrt();
    let standard =
        |cell: &Option<f64>| cell.filter(|_| deviation > 0.0).map_or(0.0, |value| (value - mean) / deviation);
    (cells.iter().map(standard).collect(), mean, deviation)
}

fn augmented(own: &[Option<f64>], partner: &[Option<f64>], fates: impl Iterator<Item = Fate>) -> Vec<Option<f64>> {
    let ((values, mean, deviation), (others, ..)) = (standardised(own), standardised(partner));
    let (len, mut result) = (own.len().next_power_of_two(), vec![0.0; own.len()]);
    for (frequency, fate) in (1..=len / 2).zip(fates).filter(|&(_, fate)| fate != Fate::Masked) {
        let source = if fate == Fate::Kept { &values } else { &others };
        let share = if 2 * frequency == len { 1.0 } else { 2.0 } / len as f64;
        for wave in [f64::cos, f64::sin] {
            let wave = |at: usize| wave(TAU * (frequency * at) as f64 / len as f64);
            let amplitude: f64 = source.iter().enumerate().map(|(at, value)| value * wave(at)).sum();
            result.iter_mut().enumerate().for_each(|(at, sum)| *sum += share * amplitude * wave(at));
        }
    }
    own.iter().zip(result).map(|(cell, value)| cell.map(|_| mean + deviation * value)).collect()
}
