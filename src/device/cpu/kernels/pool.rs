//! Max pooling. Pairs, the usual size, have a vector form.

use super::{Call, Gradient, put};
use crate::device::cpu::simd::{Routine, Simd, each_vector};
use crate::graph::Pool;

/// The place of the first of the largest values, or of a NaN.
#[inline(always)]
fn winner(values: &[f32]) -> usize {
    let (mut place, mut top) = (0, values[0]);
    for at in 1..values.len() {
        (place, top) =
            std::hint::select_unpredictable(top < values[at] || values[at].is_nan(), (at, values[at]), (place, top));
    }
    place
}

/// The first values of up to a vector's worth of pairs, and the second.
#[inline(always)]
fn rivals<S: Simd>(simd: S, pairs: &[f32]) -> [S::Vector; 2] {
    simd.unzip(simd.load(pairs), simd.load(&pairs[S::LANES.min(pairs.len())..]))
}

/// `yes` where the second of a pair wins, and `no` elsewhere.
#[inline(always)]
fn if_second_wins<S: Simd>(simd: S, [first, second]: [S::Vector; 2], yes: S::Vector, no: S::Vector) -> S::Vector {
    simd.select(simd.equal(second, second), simd.select(simd.less(first, second), yes, no), yes)
}

impl Routine<&mut Call<'_>> for Pool {
    fn reference(&self, call: &mut Call) {
        for (row, out) in call.out.chunks_mut(call.cols).enumerate() {
            for (out, values) in out.iter_mut().zip(call.inputs[0].row(row).chunks(self.size)) {
                *out = values[winner(values)];
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        if self.size != 2 {
            return self.reference(call);
        }
        let (input, cols) = (call.inputs[0], call.cols);
        for row in 0..input.rows {
            let (values, out) = (input.row(row), &mut call.out[row * cols..][..cols]);
            // One that is left over has no rival.
            out[cols - 1] = values[input.cols - 1];
            each_vector!(S, at in input.cols / 2, {
                let pairs = rivals(simd, &values[2 * at().start..][..2 * at().len()]);
                simd.store(&mut out[at()], if_second_wins(simd, pairs, pairs[1], pairs[0]));
            });
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Pool> {
    fn reference(&self, call: &mut Call) {
        call.start_from_zero();
        let ([gradient, input, ..], size) = (call.inputs, self.0.size);
        for (row, out) in call.out.chunks_mut(call.cols).enumerate() {
            for (col, values) in input.row(row).chunks(size).enumerate() {
                out[col * size + winner(values)] += gradient.row(row)[col];
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        if self.0.size != 2 {
            return self.reference(call);
        }
        let ([gradient, input, ..], cols, adds) = (call.inputs, call.cols, call.adds);
        for row in 0..input.rows {
            let (gradient, values, out) = (gradient.row(row), input.row(row), &mut call.out[row * cols..][..cols]);
            each_vector!(S, at in cols / 2, {
                let (first, len) = (2 * at().start, 2 * at().len());
                let (pairs, gradient) = (rivals(simd, &values[first..][..len]), simd.load(&gradient[at()]));
                let of_first = if_second_wins(simd, pairs, simd.zero(), gradient);
                let [low, high] = simd.zip(of_first, if_second_wins(simd, pairs, gradient, simd.zero()));
                let (out_low, out_high) = out[first..][..len].split_at_mut(S::LANES.min(len));
                simd.put(out_low, low, adds);
                simd.put(out_high, high, adds);
            });
            if cols % 2 == 1 {
                put(&mut out[cols - 1], gradient[cols / 2], adds);
            }
        }
    }
}
