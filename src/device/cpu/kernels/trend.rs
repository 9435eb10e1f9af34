//! A piecewise linear function of time. Most spans lie in one segment, where it is one line.

use super::{Call, Gradient, put};
use crate::device::cpu::simd::{Routine, Simd, each_vector};
use crate::graph::Trend;

/// The segment of the first row of `segments`, and how many rows share it.
#[inline(always)]
fn first_run(segments: &[f32]) -> (usize, usize) {
    let first = segments[0];
    let len = if segments[segments.len() - 1] == first {
        segments.len()
    } else {
        segments.partition_point(|&segment| segment <= first)
    };
    (first as u32 as usize, len.max(1))
}

impl Routine<&mut Call<'_>> for Trend {
    fn reference(&self, call: &mut Call) {
        let (time, segments) = (call.frame.column(self.time), call.frame.column(self.segment));
        let (lines, origins) = (call.inputs[0], call.origins);
        call.each(|window, step| {
            let row = self.span.first(origins[window]) + step;
            let line = &lines.weights(window)[2 * segments[row] as usize..];
            line[0] + line[1] * time[row]
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (time, segments) = (call.frame.column(self.time), call.frame.column(self.segment));
        let (lines, span, adds) = (call.inputs[0], self.span, call.adds);
        if span.len == 1 && lines.rows == 1 {
            let (lines, _) = lines.values.as_chunks::<2>();
            for (out, &origin) in call.out.iter_mut().zip(call.origins) {
                let [level, slope] = lines[segments[span.first(origin)] as u32 as usize];
                put(out, slope.mul_add(time[span.first(origin)], level), adds);
            }
            return;
        }
        for (window, (mut out, &origin)) in call.out.chunks_exact_mut(span.len).zip(call.origins).enumerate() {
            let (lines, _) = lines.weights(window).as_chunks::<2>();
            let mut row = span.first(origin);
            while !out.is_empty() {
                let (segment, len) = first_run(&segments[row..row + out.len()]);
                let (level, slope) = (simd.splat(lines[segment][0]), simd.splat(lines[segment][1]));
                let (time, (run, rest)) = (&time[row..row + len], out.split_at_mut(len));
                each_vector!(S, at in len, {
                    simd.put(&mut run[at()], simd.mul_add(slope, simd.load(&time[at()]), level), adds);
                });
                (out, row) = (rest, row + len);
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Trend> {
    fn reference(&self, call: &mut Call) {
        let (time, segments, origins) =
            (call.frame.column(self.0.time), call.frame.column(self.0.segment), call.origins);
        call.each_gradient(|lines, window, step, gradient| {
            let row = self.0.span.first(origins[window]) + step;
            lines[2 * segments[row] as usize] += gradient;
            lines[2 * segments[row] as usize + 1] += gradient * time[row];
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        call.start_from_zero();
        let (time, segments) = (call.frame.column(self.0.time), call.frame.column(self.0.segment));
        let (span, stride) = (self.0.span, call.gradient_stride() / 2);
        let (lines, _) = call.out.as_chunks_mut::<2>();
        if span.len == 1 {
            for (window, (&gradient, &origin)) in call.inputs[0].values.iter().zip(call.origins).enumerate() {
                let line = &mut lines[window * stride + segments[span.first(origin)] as u32 as usize];
                *line = [line[0] + gradient, line[1] + gradient * time[span.first(origin)]];
            }
            return;
        }
        for (window, (mut gradients, &origin)) in
            call.inputs[0].values.chunks_exact(span.len).zip(call.origins).enumerate()
        {
            let mut row = span.first(origin);
            while !gradients.is_empty() {
                let (segment, len) = first_run(&segments[row..row + gradients.len()]);
                let (time, (run, rest)) = (&time[row..row + len], gradients.split_at(len));
                let (mut level, mut slope) = (simd.zero(), simd.zero());
                each_vector!(S, at in len, {
                    let gradient = simd.load(&run[at()]);
                    level = simd.add(level, gradient);
                    slope = simd.mul_add(gradient, simd.load(&time[at()]), slope);
                });
                let line = &mut lines[window * stride + segment];
                *line = [line[0] + simd.total(level), line[1] + simd.total(slope)];
                (gradients, row) = (rest, row + len);
            }
        }
    }
}
