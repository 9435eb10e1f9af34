//! Long short-term memory. Each step is one product for a group of sequences, and then their cells.
//!
//! The notes hold six values for each unit of each step: the gates `i, f, g, o` after their
//! activations, `c` before the step, and `tanh(c)` after it.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use super::product::{self, Epilogue, Factor, Multiplication, Term};
use super::transpose::transpose;
use super::{Call, Gradient, Matrix};
use crate::device::cpu::simd::{Maths, Routine, Simd, each_vector, put_each};
use crate::graph::Lstm;

/// The sequences that go through the steps together. Their gates stay in the cache between a product
/// and the cells.
const GROUP: usize = 24;

/// A gradient that has faded below this is dropped, long before it would turn subnormal.
const FADED: f32 = 1e-18;

pub(super) fn scratch_len(width: usize) -> usize {
    4 * width * GROUP + product::scratch_len(GROUP, width, 4 * width)
}

pub(super) fn gradient_scratch_len(width: usize) -> usize {
    4 * width * width + product::scratch_len(GROUP, 4 * width, width)
}

#[inline(always)]
fn counts(flags: Matrix, sequence: usize, step: usize) -> bool {
    flags.values.is_empty() || flags.row(sequence)[step] != 0.0
}

/// The fast forms keep their notes in the order in which they write them, which a CPU fetches ahead by itself.
#[inline(always)]
fn noted_row(group: &Range<usize>, sequence: usize, step: usize, steps: usize) -> usize {
    group.start * steps + step * group.len() + sequence - group.start
}

/// The first `N` runs of `width` values.
#[inline(always)]
fn parts<const N: usize>(mut values: &[f32], width: usize) -> [&[f32]; N] {
    let mut parts = [values; N];
    for part in &mut parts {
        (*part, values) = values.split_at(width);
    }
    parts
}

#[inline(always)]
fn parts_mut<const N: usize>(mut values: &mut [f32], width: usize) -> [&mut [f32]; N] {
    let mut parts: [&mut [f32]; N] = std::array::from_fn(|_| Default::default());
    for part in &mut parts {
        (*part, values) = values.split_at_mut(width);
    }
    parts
}

/// The sigmoid of each vector but the last, and `tanh` of that, to within 4e-7.
///
/// A cell has five activations, which would cost half as much as its product if each took a polynomial.
/// These take a Padé approximant of `2^rest`, whose division is the sigmoid's own. They go stage by
/// stage, since a CPU cannot look far enough ahead to overlap such long chains by itself.
#[inline(always)]
fn activate<S: Simd, const N: usize>(simd: S, mut x: [S::Vector; N]) -> [S::Vector; N] {
    // At this size floats are whole numbers, and a sum's low bits are the biased exponent of a power of 2.
    let rounder = simd.splat(((3 << 22) + 127) as f32);
    let mut factors = [simd.splat(-LOG2_E); N];
    factors[N - 1] = simd.splat(-2.0 * LOG2_E);
    macro_rules! stage {
        ($at:ident => $value:expr) => {{
            let mut values = [simd.zero(); N];
            for $at in 0..N {
                values[$at] = $value;
            }
            values
        }};
    }
    x = stage!(at => simd.clamp(x[at], -20.0, 20.0));
    let rounded = stage!(at => simd.mul_add(x[at], factors[at], rounder));
    let whole = stage!(at => simd.sub(rounder, rounded[at]));
    let rest = stage!(at => simd.mul_add(x[at], factors[at], whole[at]));
    let square = stage!(at => simd.mul(rest[at], rest[at]));
    let even = stage!(at => simd.mul_add(square[at], simd.splat(0.115_236), simd.splat(2.885_408)));
    let below = stage!(at => simd.sub(even[at], rest[at]));
    let sum = stage!(at => simd.mul_add(simd.shift_left(rounded[at], 23), simd.add(even[at], rest[at]), below[at]));
    x = stage!(at => simd.div(below[at], sum[at]));
    x[N - 1] = simd.mul_add(x[N - 1], simd.splat(2.0), simd.splat(-1.0));
    x
}

impl Routine<&mut Call<'_>> for Lstm {
    fn reference(&self, call: &mut Call) {
        let ([gates, weights, states, flags, _], [notes, earlier]) = (call.inputs, &mut call.sides);
        let (width, steps, sigmoid) = (weights.rows, self.steps, |x: f32| 1.0 / (1.0 + (-x).exp()));
        for (sequence, out) in call.out.chunks_mut(call.cols).enumerate() {
            let (hs, c) = out.split_at_mut(steps * width);
            c.copy_from_slice(&states.row(sequence)[width..]);
            for (step, unit) in (0..steps).flat_map(|step| (0..width).map(move |unit| (step, unit))) {
                let (row, (done, h)) = (sequence * steps + step, hs.split_at_mut(step * width));
                let before = if step == 0 { states.row(sequence) } else { &done[(step - 1) * width..] };
                let [i, f, g, o] = [0, 1, 2, 3]
                    .map(|gate| gate * width + unit)
                    .map(|col| gates.row(row)[col] + (0..width).map(|k| before[k] * weights.row(k)[col]).sum::<f32>());
                let (i, f, g, o, old) = (sigmoid(i), sigmoid(f), g.tanh(), sigmoid(o), c[unit]);
                let new = f * old + i * g;
                (h[unit], c[unit]) =
                    if counts(flags, sequence, step) { (o * new.tanh(), new) } else { (before[unit], old) };
                if !notes.is_empty() {
                    earlier[row * width + unit] = before[unit];
                    for (note, value) in [i, f, g, o, old, new.tanh()].into_iter().enumerate() {
                        notes[(6 * row + note) * width + unit] = value;
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([_, weights, states, ..], cols) = (call.inputs, call.cols);
        let width = weights.rows;
        for first in (0..states.rows).step_by(GROUP) {
            let group = first..states.rows.min(first + GROUP);
            for sequence in group.clone() {
                let (c, given) =
                    (&mut call.out[(sequence + 1) * cols - width..][..width], &states.row(sequence)[width..]);
                put_each!(S, simd, c, false, at => simd.load(&given[at()]));
            }
            for step in 0..self.steps {
                let (values, stride) = match step {
                    0 => (&states.values[first * states.cols..], states.cols),
                    _ => (&call.out[first * cols + (step - 1) * width..], cols),
                };
                let (left, (gates, scratch)) =
                    (Factor { values, stride, transposed: false }, call.scratch.split_at_mut(4 * width * GROUP));
                let terms = &[Term { left, right: Factor::of(weights, false), depth: width }];
                let (rows, cols, epilogue) = (group.len(), 4 * width, Epilogue::default());
                simd.enter(&Multiplication { terms, rows, cols, stride: cols, epilogue, bf16: None }, (gates, scratch));
                if call.sides[0].is_empty() {
                    cells::<S, false>(simd, call, group.clone(), step, self.steps);
                } else {
                    cells::<S, true>(simd, call, group.clone(), step, self.steps);
                }
            }
        }
    }
}

/// One step of a group, whose recurrent parts of the gates are in the scratch space. All of `c` comes
/// before any of `h`: one chain through both is too long for a CPU to overlap with the next.
#[inline(always)]
fn cells<S: Simd, const TRAINS: bool>(simd: S, call: &mut Call, group: Range<usize>, step: usize, steps: usize) {
    let ([gates, weights, states, flags, _], [notes, earlier]) = (call.inputs, &mut call.sides);
    let (width, cols, out, scratch) = (weights.rows, call.cols, &mut *call.out, &*call.scratch);
    // The width of a note.
    let kept = if TRAINS { width } else { 0 };
    for sequence in group.clone() {
        let row = sequence * steps + step;
        let notes = &mut notes[6 * noted_row(&group, sequence, step, steps) * kept..][..6 * kept];
        if !counts(flags, sequence, step) {
            notes.fill(0.0);
            continue;
        }
        let (own, recurrent) =
            (parts::<3>(gates.row(row), width), parts::<3>(&scratch[(sequence - group.start) * 4 * width..], width));
        let (c, [of_i, of_f, of_g, _, of_c]) =
            (&mut out[(sequence + 1) * cols - width..][..width], parts_mut(notes, kept));
        each_vector!(S, at in width, {
            let [i, f, g] = activate(simd, [
                simd.add(simd.load(&own[0][at()]), simd.load(&recurrent[0][at()])),
                simd.add(simd.load(&own[1][at()]), simd.load(&recurrent[1][at()])),
                simd.add(simd.load(&own[2][at()]), simd.load(&recurrent[2][at()])),
            ]);
            let old = simd.load(&c[at()]);
            simd.store(&mut c[at()], simd.mul_add(f, old, simd.mul(i, g)));
            if TRAINS {
                simd.store(&mut of_i[at()], i);
                simd.store(&mut of_f[at()], f);
                simd.store(&mut of_g[at()], g);
                simd.store(&mut of_c[at()], old);
            }
        });
    }
    for sequence in group.clone() {
        let row = sequence * steps + step;
        let (done, rest) = out[sequence * cols..][..cols].split_at_mut(step * width);
        let (h, c) = rest.split_at_mut((steps - step) * width);
        let (h, c) = (&mut h[..width], &c[..width]);
        let before = if step == 0 { states.row(sequence) } else { &done[(step - 1) * width..] };
        if TRAINS {
            let earlier = &mut earlier[row * width..][..width];
            put_each!(S, simd, earlier, false, at => simd.load(&before[at()]));
        }
        if !counts(flags, sequence, step) {
            h.copy_from_slice(&before[..width]);
            continue;
        }
        let (own, recurrent) =
            (&gates.row(row)[3 * width..][..width], &scratch[((sequence - group.start) * 4 + 3) * width..][..width]);
        let [of_o, _, of_squashed] =
            parts_mut(&mut notes[(6 * noted_row(&group, sequence, step, steps) + 3) * kept..], kept);
        each_vector!(S, at in width, {
            let o = simd.add(simd.load(&own[at()]), simd.load(&recurrent[at()]));
            let [o, squashed] = activate(simd, [o, simd.load(&c[at()])]);
            simd.store(&mut h[at()], simd.mul(o, squashed));
            if TRAINS {
                simd.store(&mut of_o[at()], o);
                simd.store(&mut of_squashed[at()], squashed);
            }
        });
    }
}

#[inline(always)]
fn unless_faded<S: Simd>(simd: S, gradient: S::Vector) -> S::Vector {
    simd.select(simd.less(simd.abs(gradient), simd.splat(FADED)), simd.zero(), gradient)
}

/// The side carries the gradient of the state back through the steps, and so ends as the first state's.
impl Routine<&mut Call<'_>> for Gradient<Lstm> {
    fn reference(&self, call: &mut Call) {
        let ([gradient, notes, weights, flags, _], steps) = (call.inputs, self.0.steps);
        let width = weights.rows;
        call.out.fill(0.0);
        for (sequence, state) in call.sides[0].chunks_mut(2 * width).enumerate() {
            let (of_h, of_c) = state.split_at_mut(width);
            of_h.fill(0.0);
            of_c.copy_from_slice(&gradient.row(sequence)[steps * width..]);
            for step in (0..steps).rev() {
                (0..width).for_each(|unit| of_h[unit] += gradient.row(sequence)[step * width + unit]);
                if !counts(flags, sequence, step) {
                    continue;
                }
                let row = sequence * steps + step;
                let out = &mut call.out[row * 4 * width..][..4 * width];
                for unit in 0..width {
                    let [i, f, g, o, old, squashed] = parts(notes.row(row), width).map(|note| note[unit]);
                    let of_new = of_c[unit] + of_h[unit] * o * (1.0 - squashed * squashed);
                    out[unit] = of_new * g * i * (1.0 - i);
                    out[width + unit] = of_new * old * f * (1.0 - f);
                    out[2 * width + unit] = of_new * i * (1.0 - g * g);
                    out[3 * width + unit] = of_h[unit] * squashed * o * (1.0 - o);
                    of_c[unit] = of_new * f;
                }
                (0..width).for_each(|unit| of_h[unit] = weights.row(unit).iter().zip(&*out).map(|(a, b)| a * b).sum());
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let ([gradient, notes, weights, flags, _], steps) = (call.inputs, self.0.steps);
        let (width, states, out, one) = (weights.rows, &mut *call.sides[0], &mut *call.out, simd.splat(1.0));
        let (turned, scratch) = call.scratch.split_at_mut(weights.values.len());
        transpose(simd, weights, turned);
        for first in (0..gradient.rows).step_by(GROUP) {
            let group = first..gradient.rows.min(first + GROUP);
            for sequence in group.clone() {
                let [of_h, of_c] = parts_mut(&mut states[sequence * 2 * width..], width);
                of_h.fill(0.0);
                of_c.copy_from_slice(&gradient.row(sequence)[steps * width..]);
            }
            for step in (0..steps).rev() {
                for sequence in group.clone() {
                    let (row, given) = (sequence * steps + step, &gradient.row(sequence)[step * width..][..width]);
                    let [of_h, of_c] = parts_mut(&mut states[sequence * 2 * width..], width);
                    let out = &mut out[row * 4 * width..][..4 * width];
                    if !counts(flags, sequence, step) {
                        put_each!(S, simd, of_h, true, at => simd.load(&given[at()]));
                        out.fill(0.0);
                        continue;
                    }
                    let (notes, [of_i, of_f, of_g, of_o]) =
                        (parts::<6>(notes.row(noted_row(&group, sequence, step, steps)), width), parts_mut(out, width));
                    each_vector!(S, at in width, {
                        let (i, f, g) = (simd.load(&notes[0][at()]), simd.load(&notes[1][at()]), simd.load(&notes[2][at()]));
                        let (o, old, squashed) = (simd.load(&notes[3][at()]), simd.load(&notes[4][at()]), simd.load(&notes[5][at()]));
                        let passed = unless_faded(simd, simd.mul(o, simd.add(simd.load(&of_h[at()]), simd.load(&given[at()]))));
                        let slope = simd.sub(one, simd.mul(squashed, squashed));
                        let of_new = unless_faded(simd, simd.mul_add(passed, slope, simd.load(&of_c[at()])));
                        let (written, kept) = (simd.mul(of_new, i), simd.mul(of_new, f));
                        simd.store(&mut of_i[at()], simd.mul(written, simd.mul(g, simd.sub(one, i))));
                        simd.store(&mut of_f[at()], simd.mul(kept, simd.mul(old, simd.sub(one, f))));
                        simd.store(&mut of_g[at()], simd.mul(written, simd.sub(one, simd.mul(g, g))));
                        simd.store(&mut of_o[at()], simd.mul(passed, simd.mul(squashed, simd.sub(one, o))));
                        simd.store(&mut of_c[at()], kept);
                        simd.store(&mut of_h[at()], simd.zero());
                    });
                }
                let values = &out[(first * steps + step) * 4 * width..];
                let left = Factor { values, stride: steps * 4 * width, transposed: false };
                let terms = &[Term {
                    left,
                    right: Factor { values: turned, stride: width, transposed: false },
                    depth: 4 * width,
                }];
                let (rows, epilogue) = (group.len(), Epilogue { adds: true, ..Epilogue::default() });
                let back = Multiplication { terms, rows, cols: width, stride: 2 * width, epilogue, bf16: None };
                simd.enter(&back, (&mut states[first * 2 * width..], &mut *scratch));
            }
        }
    }
}
