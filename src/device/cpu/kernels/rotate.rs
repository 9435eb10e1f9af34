//! Rotary positions.

use super::Call;
use crate::device::cpu::simd::{Routine, Simd, each_vector, keep_rolled};
use crate::graph::Rotate;

impl Routine<&mut Call<'_>> for Rotate {
    fn reference(&self, call: &mut Call) {
        let [input, table, ..] = call.inputs;
        let (half, way) = (table.cols / 2, if self.backwards { -1.0 } else { 1.0 });
        call.each(|row, col| {
            let (values, angles) = (input.row(row), table.row(row % table.rows));
            let other = if col % table.cols < half { -values[col + half] } else { values[col - half] };
            values[col] * angles[col % half] + way * other * angles[half + col % half]
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([input, table, ..], adds) = (call.inputs, call.adds);
        let (half, way) = (table.cols / 2, simd.splat(if self.backwards { -1.0 } else { 1.0 }));
        let (heads, mut position) = (input.cols / table.cols, 0);
        for row in 0..input.rows {
            let (values, out) = (input.row(row), &mut call.out[row * input.cols..][..input.cols]);
            let (cosines, sines) = table.row(position).split_at(half);
            each_vector!(S, at in half, {
                let (cos, sin) = (simd.load(&cosines[at()]), simd.mul(way, simd.load(&sines[at()])));
                let (negated, lanes) = (simd.sub(simd.zero(), sin), at().len());
                for head in 0..heads {
                    let first = head * table.cols + at().start;
                    let (values, out) = (&values[first..][..half + lanes], &mut out[first..][..half + lanes]);
                    let (a, b) = (simd.load(&values[..lanes]), simd.load(&values[half..][..lanes]));
                    simd.put(&mut out[..lanes], simd.mul_add(b, negated, simd.mul(a, cos)), adds);
                    simd.put(&mut out[half..][..lanes], simd.mul_add(a, sin, simd.mul(b, cos)), adds);
                    keep_rolled();
                }
            });
            position = if position + 1 == table.rows { 0 } else { position + 1 };
        }
    }
}
