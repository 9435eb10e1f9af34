//! The moving average. A running sum in f32 would drift, so the vector form adds afresh for each
//! value: first short runs, and then runs of those.

use super::Call;
use crate::device::cpu::simd::{MAX_LANES, Routine, Simd};
use crate::graph::MovingAverage;

/// The vector form's time grows with the root of the size. Beyond this, the running sum is quicker.
const LARGEST: usize = 401;
/// Vectors of sums that are kept side by side.
const SUMS: usize = 4;

/// Room for a row with its edges, and for sums that run past its end.
fn padded_len(op: &MovingAverage, cols: usize) -> usize {
    cols + 2 * (op.size.min(LARGEST) + SUMS * MAX_LANES)
}

pub(super) fn scratch_len(op: &MovingAverage, cols: usize) -> usize {
    2 * padded_len(op, cols)
}

/// Adds `count` strips of `values`, each `stride` after the last.
#[inline(always)]
fn add_strips<S: Simd>(simd: S, sums: &mut [S::Vector; SUMS], values: &[f32], count: usize, stride: usize) {
    for strip in 0..count {
        let strip = &values[strip * stride..][..SUMS * S::LANES];
        for part in 0..SUMS {
            sums[part] = simd.add(sums[part], simd.load(&strip[part * S::LANES..]));
        }
    }
}

impl Routine<&mut Call<'_>> for MovingAverage {
    fn reference(&self, call: &mut Call) {
        let (reach, last) = (self.size / 2, call.cols - 1);
        for (out, values) in call.out.chunks_mut(call.cols).zip(call.inputs[0].values.chunks(call.cols)) {
            let value = |col: usize| f64::from(values[col.min(last)]);
            let edges = reach as f64 * value(0) + reach.saturating_sub(last) as f64 * value(last);
            let mut sum = edges + (0..=reach.min(last)).map(value).sum::<f64>();
            for (col, out) in out.iter_mut().enumerate() {
                *out = (sum / self.size as f64) as f32;
                sum += value(col + reach + 1) - value(col.saturating_sub(reach));
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        if self.size > LARGEST {
            return self.reference(call);
        }
        let (input, cols, reach, strip) = (call.inputs[0], call.cols, self.size / 2, SUMS * S::LANES);
        let (run, share) = (self.size.isqrt(), simd.splat(1.0 / self.size as f32));
        let (runs, rest) = (self.size / run, self.size % run);
        let (padded, run_sums) = call.scratch[..scratch_len(self, cols)].split_at_mut(padded_len(self, cols));
        // Spare lanes add up whatever lies here, and subnormal leftovers would slow them.
        padded[cols..].fill(0.0);
        run_sums[cols..].fill(0.0);
        for row in 0..input.rows {
            let (values, out) = (input.row(row), &mut call.out[row * cols..][..cols]);
            padded[..reach].fill(values[0]);
            padded[reach..][..cols].copy_from_slice(values);
            padded[reach + cols..][..reach].fill(values[cols - 1]);
            for first in (0..cols + (runs - 1) * run).step_by(strip) {
                let (mut sums, to) = ([simd.zero(); SUMS], &mut run_sums[first..][..strip]);
                add_strips(simd, &mut sums, &padded[first..], run, 1);
                for part in 0..SUMS {
                    simd.store(&mut to[part * S::LANES..], sums[part]);
                }
            }
            for first in (0..cols).step_by(strip) {
                let mut sums = [simd.zero(); SUMS];
                add_strips(simd, &mut sums, &run_sums[first..], runs, run);
                add_strips(simd, &mut sums, &padded[first + runs * run..], rest, 1);
                for part in 0..SUMS {
                    simd.store(&mut out[cols.min(first + part * S::LANES)..], simd.mul(sums[part], share));
                }
            }
        }
    }
}
