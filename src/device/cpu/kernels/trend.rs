//! A piecewise linear function of time. Most spans lie in one segment, where it is one line. Each
//! knot within a span then adds the change of line from there on.

use std::ops::Range;

use super::{Call, Gradient, put};
use crate::device::cpu::simd::{Routine, Simd, each_vector, put_each};
use crate::graph::Trend;

const LANE_NUMBERS: [f32; 16] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];

fn segment(knots: &[f32], time: f32) -> usize {
    knots.iter().filter(|&&knot| knot <= time).count()
}

/// The time of each window's first row, and the segments of its first and its last.
struct Places<'a> {
    start: &'a [f32],
    first: &'a [f32],
    last: &'a [f32],
}

pub(super) fn scratch_len(windows: usize) -> usize {
    3 * windows
}

/// Places the whole batch at once, with vectors across its windows.
#[inline(always)]
fn place<'a, S: Simd>(
    simd: S,
    op: &Trend,
    time: &[f32],
    origins: &[u32],
    knots: &[f32],
    scratch: &'a mut [f32],
) -> Places<'a> {
    let windows = origins.len();
    let (start, rest) = scratch.split_at_mut(windows);
    let (first, last) = rest[..2 * windows].split_at_mut(windows);
    for window in 0..windows {
        start[window] = op.time_at(time, origins[window], 0);
        last[window] = op.time_at(time, origins[window], op.span.len - 1);
    }
    each_vector!(S, at in windows, {
        let (start, end) = (simd.load(&start[at()]), simd.load(&last[at()]));
        let (mut before, mut within) = (simd.zero(), simd.zero());
        for &knot in knots {
            before = simd.add(before, simd.select(simd.less(start, simd.splat(knot)), simd.zero(), simd.splat(1.0)));
            within = simd.add(within, simd.select(simd.less(end, simd.splat(knot)), simd.zero(), simd.splat(1.0)));
        }
        simd.store(&mut first[at()], before);
        simd.store(&mut last[at()], within);
    });
    Places { start, first, last }
}

/// A whole number that is stored as a float. Adding 2²³ leaves it in the low bits.
#[inline(always)]
fn index(number: f32) -> usize {
    ((number + 8_388_608.0).to_bits() & 0x7f_ffff) as usize
}

/// The times of one window's span.
#[derive(Clone, Copy)]
enum Times<'a> {
    Even { at_origin: f32, pace: f32, back: i32 },
    Listed(&'a [f32]),
}

impl<'a> Times<'a> {
    #[inline(always)]
    fn new(op: &Trend, time: &'a [f32], origin: u32) -> Self {
        match op.pace {
            Some(pace) => Self::Even { at_origin: time[origin as usize], pace, back: op.span.back as i32 },
            None => Self::Listed(&time[op.span.rows(origin)]),
        }
    }

    #[inline(always)]
    fn load<S: Simd>(self, simd: S, steps: Range<usize>) -> S::Vector {
        match self {
            Self::Even { at_origin, pace, back } => {
                let rows = simd.add(simd.splat((steps.start as i32 - back) as f32), simd.load(&LANE_NUMBERS));
                simd.mul_add(rows, simd.splat(pace), simd.splat(at_origin))
            }
            Self::Listed(times) => simd.load(&times[steps]),
        }
    }
}

impl Routine<&mut Call<'_>> for Trend {
    fn reference(&self, call: &mut Call) {
        let (time, [lines, knots, ..], origins) = (call.frame.column(self.time), call.inputs, call.origins);
        call.each(|window, step| {
            let time = self.time_at(time, origins[window], step);
            let line = &lines.weights(window)[2 * segment(knots.values, time)..];
            line[0] + line[1] * time
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (op, knots, windows) = (*self, call.inputs[1].values, call.origins.len());
        let (time, origins) = (call.frame.column(op.time), call.origins);
        let Places { start, first, last } = place(simd, &op, time, origins, knots, call.scratch);
        let ((lines, _), len, adds) = (call.inputs[0].values.as_chunks::<2>(), op.span.len, call.adds);
        let (stride, out) = (call.inputs[0].stride() / 2, &mut call.out[..windows * len]);
        if len == 1 {
            for window in 0..windows {
                let [level, slope] = lines[window * stride + index(first[window])];
                put(&mut out[window], slope.mul_add(start[window], level), adds);
            }
            return;
        }
        for window in 0..windows {
            let (out, [level, slope]) =
                (&mut out[window * len..][..len], lines[window * stride + index(first[window])]);
            let times = Times::new(&op, time, origins[window]);
            put_each!(S, simd, out, adds, at => simd.mul_add(simd.splat(slope), times.load(simd, at()), simd.splat(level)));
        }
        for window in 0..windows {
            for segment in index(first[window])..index(last[window]) {
                let (out, before, after) = (
                    &mut out[window * len..][..len],
                    lines[window * stride + segment],
                    lines[window * stride + segment + 1],
                );
                let times = Times::new(&op, time, origins[window]);
                put_each!(S, simd, out, true, at => {
                    let time = times.load(simd, at());
                    let change = simd.mul_add(simd.splat(after[1] - before[1]), time, simd.splat(after[0] - before[0]));
                    simd.select(simd.less(time, simd.splat(knots[segment])), simd.zero(), change)
                });
            }
        }
    }
}

/// The gradients of a line's level and slope, over the part of a span from the time `start` on.
#[inline(always)]
fn line_gradient<S: Simd>(simd: S, times: Times, gradients: &[f32], start: Option<f32>) -> [f32; 2] {
    let (mut level, mut slope) = (simd.zero(), simd.zero());
    each_vector!(S, at in gradients.len(), {
        let (time, mut gradient) = (times.load(simd, at()), simd.load(&gradients[at()]));
        if let Some(start) = start {
            gradient = simd.select(simd.less(time, simd.splat(start)), simd.zero(), gradient);
        }
        (level, slope) = (simd.add(level, gradient), simd.mul_add(gradient, time, slope));
    });
    [simd.total(level), simd.total(slope)]
}

#[inline(always)]
fn add(line: &mut [f32; 2], [level, slope]: [f32; 2]) {
    *line = [line[0] + level, line[1] + slope];
}

impl Routine<&mut Call<'_>> for Gradient<Trend> {
    fn reference(&self, call: &mut Call) {
        let (time, knots, origins) = (call.frame.column(self.0.time), call.inputs[1].values, call.origins);
        call.each_gradient(|lines, window, step, gradient| {
            let time = self.0.time_at(time, origins[window], step);
            lines[2 * segment(knots, time)] += gradient;
            lines[2 * segment(knots, time) + 1] += gradient * time;
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        call.start_from_zero();
        let (op, knots, windows) = (self.0, call.inputs[1].values, call.origins.len());
        let (len, stride) = (op.span.len, call.gradient_stride() / 2);
        let (time, origins) = (call.frame.column(op.time), call.origins);
        let Places { start, first, last } = place(simd, &op, time, origins, knots, call.scratch);
        let ((lines, _), gradients) = (call.out.as_chunks_mut::<2>(), &call.inputs[0].values[..windows * len]);
        if len == 1 {
            for window in 0..windows {
                let (gradient, time) = (gradients[window], start[window]);
                add(&mut lines[window * stride + index(first[window])], [gradient, gradient * time]);
            }
            return;
        }
        for window in 0..windows {
            let gradient =
                line_gradient(simd, Times::new(&op, time, origins[window]), &gradients[window * len..][..len], None);
            add(&mut lines[window * stride + index(first[window])], gradient);
        }
        for window in 0..windows {
            for segment in index(first[window])..index(last[window]) {
                let [level, slope] = line_gradient(
                    simd,
                    Times::new(&op, time, origins[window]),
                    &gradients[window * len..][..len],
                    Some(knots[segment]),
                );
                add(&mut lines[window * stride + segment], [-level, -slope]);
                add(&mut lines[window * stride + segment + 1], [level, slope]);
            }
        }
    }
}
