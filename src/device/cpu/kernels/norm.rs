//! Layer norm and RMS norm. A vector's worth of rows goes through together, so that their totals,
//! square roots and divisions each take one instruction.
//!
//! The tape holds every row's mean, and then the reciprocal of every row's divisor.

use super::{Call, Gradient, put};
use crate::device::cpu::simd::{MAX_LANES, Maths, Routine, Simd, by_width, each_vector};
use crate::graph::Norm;

/// A row's mean, and the reciprocal of its divisor.
fn moments(op: Norm, row: &[f32]) -> (f32, f32) {
    let mean = if op.centred { row.iter().sum::<f32>() / row.len() as f32 } else { 0.0 };
    let square = row.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / row.len() as f32;
    (mean, 1.0 / (square + Norm::EPSILON).sqrt())
}

impl Routine<&mut Call<'_>> for Norm {
    fn reference(&self, call: &mut Call) {
        let [input, gains, biases, ..] = call.inputs;
        for row in 0..input.rows {
            let (mean, shrink) = moments(*self, input.row(row));
            if let tape @ [_, ..] = &mut *call.sides[0] {
                (tape[row], tape[input.rows + row]) = (mean, shrink);
            }
            for col in 0..input.cols {
                let bias = if self.centred { biases.values[col] } else { 0.0 };
                let value = (input.row(row)[col] - mean) * shrink * gains.values[col] + bias;
                put(&mut call.out[row * input.cols + col], value, call.adds);
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        if self.centred {
            by_width!(cols = call.cols, values(simd, true, cols, call))
        } else {
            values(simd, false, call.cols, call)
        }
    }
}

#[inline(always)]
fn values<S: Simd>(simd: S, centred: bool, cols: usize, call: &mut Call) {
    let ([input, gains, biases, ..], adds, all) = (call.inputs, call.adds, &mut *call.out);
    let (gains, biases) = (&gains.values[..cols], if centred { &biases.values[..cols] } else { &[] });
    let (tape, share) = (&mut *call.sides[0], simd.splat(1.0 / cols as f32));
    let (mut means, mut shrinks) = ([0.0; MAX_LANES], [0.0; MAX_LANES]);
    each_vector!(S, rows in input.rows, {
        let (first, count) = (rows().start, rows().len());
        let (group, out) = (&input.values[first * cols..][..count * cols], &mut all[first * cols..][..count * cols]);
        if centred {
            let mut sums = [simd.zero(); MAX_LANES];
            each_vector!(S, at in cols, {
                for row in 0..count {
                    sums[row] = simd.add(sums[row], simd.load(&group[row * cols..][at()]));
                }
            });
            simd.store(&mut means, simd.mul(simd.totals(sums), share));
        }
        let mut sums = [simd.zero(); MAX_LANES];
        each_vector!(S, at in cols, {
            for row in 0..count {
                let mut value = simd.load(&group[row * cols..][at()]);
                if centred {
                    value = simd.keep_first(at().len(), simd.sub(value, simd.splat(means[row])), simd.zero());
                }
                sums[row] = simd.mul_add(value, value, sums[row]);
            }
        });
        let square = simd.mul_add(simd.totals(sums), share, simd.splat(Norm::EPSILON));
        simd.store(&mut shrinks, simd.reciprocal(simd.sqrt(square)));
        if !tape.is_empty() {
            simd.store(&mut tape[rows()], simd.load(&means));
            simd.store(&mut tape[input.rows..][rows()], simd.load(&shrinks));
        }
        each_vector!(S, at in cols, {
            let (gain, bias) = (simd.load(&gains[at()]), if centred { simd.load(&biases[at()]) } else { simd.zero() });
            for row in 0..count {
                let value = simd.load(&group[row * cols..][at()]);
                let value = if centred { simd.sub(value, simd.splat(means[row])) } else { value };
                let value = simd.mul_add(simd.mul(value, simd.splat(shrinks[row])), gain, bias);
                simd.put(&mut out[row * cols..][at()], value, adds);
            }
        });
    });
}

impl Routine<&mut Call<'_>> for Gradient<Norm> {
    fn reference(&self, call: &mut Call) {
        let ([gradient, input, gains, tape, ..], cols) = (call.inputs, call.cols);
        call.sides.iter_mut().for_each(|side| side.fill(0.0));
        for row in 0..input.rows {
            let (mean, shrink) = (tape.values[row], tape.values[input.rows + row]);
            let unit = |col: usize| (input.row(row)[col] - mean) * shrink;
            let pull = |col: usize| gradient.row(row)[col] * gains.values[col];
            let shift = if self.0.centred { (0..cols).map(pull).sum::<f32>() / cols as f32 } else { 0.0 };
            let stretch = (0..cols).map(|col| pull(col) * unit(col)).sum::<f32>() / cols as f32;
            for col in 0..cols {
                let value = shrink * (pull(col) - shift - unit(col) * stretch);
                put(&mut call.out[row * cols + col], value, call.adds);
                call.sides[0][col] += gradient.row(row)[col] * unit(col);
                if self.0.centred {
                    call.sides[1][col] += gradient.row(row)[col];
                }
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        call.sides[0].fill(0.0);
        call.sides[1].fill(0.0);
        if self.0.centred {
            by_width!(cols = call.cols, gradients(simd, true, cols, call))
        } else {
            gradients(simd, false, call.cols, call)
        }
    }
}

/// With `unit` for a normed value and `pull` for its gradient, that of the input is
/// `shrink × (pull − mean(pull) − unit × mean(pull × unit))`.
#[inline(always)]
fn gradients<S: Simd>(simd: S, centred: bool, cols: usize, call: &mut Call) {
    let ([gradient, input, gains, tape, ..], adds, all) = (call.inputs, call.adds, &mut *call.out);
    let ([of_gains, of_biases], gains) = (&mut call.sides, &gains.values[..cols]);
    let (of_gains, of_biases) = (&mut of_gains[..cols], &mut of_biases[..if centred { cols } else { 0 }]);
    let share = simd.splat(1.0 / cols as f32);
    let ([mut pulls, mut products], [mut shifts, mut stretches]) =
        ([[simd.zero(); MAX_LANES]; 2], [[0.0; MAX_LANES]; 2]);
    each_vector!(S, rows in input.rows, {
        let (first, count) = (rows().start * cols, rows().len());
        let (group, gradient) = (&input.values[first..][..count * cols], &gradient.values[first..][..count * cols]);
        let (means, shrinks) = (&tape.values[rows()], &tape.values[input.rows..][rows()]);
        let out = &mut all[first..][..count * cols];
        for row in 0..count {
            let (values, gradient) = (&group[row * cols..][..cols], &gradient[row * cols..][..cols]);
            let (mean, mut sum, mut product) = (simd.splat(means[row]), simd.zero(), simd.zero());
            each_vector!(S, at in cols, {
                let value = simd.load(&values[at()]);
                let pull = simd.mul(simd.load(&gradient[at()]), simd.load(&gains[at()]));
                sum = simd.add(sum, pull);
                product = simd.mul_add(pull, if centred { simd.sub(value, mean) } else { value }, product);
            });
            (pulls[row], products[row]) = (sum, product);
        }
        if centred {
            simd.store(&mut shifts, simd.mul(simd.totals(pulls), share));
        }
        simd.store(&mut stretches, simd.mul(simd.totals(products), simd.neg(simd.mul(share, simd.load(shrinks)))));
        // Down the columns, the weights' gradients stay in registers.
        each_vector!(S, at in cols, {
            let (gain, mut of_gain, mut of_bias) = (simd.load(&gains[at()]), simd.zero(), simd.zero());
            for row in 0..count {
                let (value, shrink) = (simd.load(&group[row * cols..][at()]), simd.splat(shrinks[row]));
                let gradient = simd.load(&gradient[row * cols..][at()]);
                let unit = simd.mul(if centred { simd.sub(value, simd.splat(means[row])) } else { value }, shrink);
                let mut pull = simd.mul(gradient, gain);
                if centred {
                    (pull, of_bias) = (simd.sub(pull, simd.splat(shifts[row])), simd.add(of_bias, gradient));
                }
                of_gain = simd.mul_add(gradient, unit, of_gain);
                let value = simd.mul(simd.mul_add(unit, simd.splat(stretches[row]), pull), shrink);
                simd.put(&mut out[row * cols..][at()], value, adds);
            }
            simd.put(&mut of_gains[at()], of_gain, true);
            if centred {
                simd.put(&mut of_biases[at()], of_bias, true);
            }
        });
    });
}
