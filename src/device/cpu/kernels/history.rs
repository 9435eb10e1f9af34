//! Long windows that stop at their series' start, and their augmentation. Copies and transforms need one form only.

use std::sync::OnceLock;

use rustfft::algorithm::Radix4;
use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftDirection};

use super::Call;
use crate::graph::{Augmentation, Fate, History};
use crate::loader::{Frame, copy_window};

const SIZES: usize = Augmentation::MAX_LEN.ilog2() as usize + 1;

/// The transform of `len` values, a power of two.
fn transform(len: usize) -> &'static Radix4<f32> {
    static TRANSFORMS: [OnceLock<Radix4<f32>>; SIZES] = [const { OnceLock::new() }; SIZES];
    TRANSFORMS[len.ilog2() as usize].get_or_init(|| Radix4::new(len, FftDirection::Forward))
}

/// It also readies every transform that a step may need, so that none allocates.
pub(super) fn scratch_len(op: &History) -> usize {
    let lens = (0..=op.span.len.next_power_of_two().ilog2()).map(|bits| 1 << bits);
    let needs = lens.filter(|_| op.augmentation.is_some()).map(|len| len + transform(len).get_inplace_scratch_len());
    2 * needs.max().unwrap_or(0)
}

/// The end of the span at `origin` that its series has.
fn own_rows<'a>(op: &History, frame: &'a Frame, origin: u32) -> &'a [f32] {
    let origin = origin as usize;
    let back = op.span.back.min(frame.column(op.ages)[origin] as usize);
    &frame.column(op.column)[origin - back..origin + op.span.len - op.span.back]
}

pub(super) fn history(op: &History, call: &mut Call) {
    let frame = call.frame;
    let origins = frame.column(op.column).len() + 1 - (op.span.len - op.span.back);
    for (&origin, out) in call.origins.iter().zip(call.out.chunks_exact_mut(op.span.len)) {
        let values = own_rows(op, frame, origin);
        let (absent, out) = out.split_at_mut(op.span.len - values.len());
        absent.fill(0.0);
        if op.flags {
            out.iter_mut().zip(values).for_each(|(out, value)| *out = f32::from(!value.is_nan()));
        } else if let Some((partner, fates)) = op.augmentation.and_then(|it| it.draw(call.noise, origin, origins)) {
            let partner = own_rows(op, frame, partner);
            augment(values, &partner[partner.len().saturating_sub(values.len())..], fates, call.scratch, out);
        } else {
            copy_window(values, out);
        }
    }
}

/// Of the values that are not NaN. A constant's deviation is exactly 0.
fn mean_and_deviation(values: &[f32]) -> (f32, f32) {
    let mut observed = values.iter().filter(|value| !value.is_nan()).map(|&value| f64::from(value));
    let first = observed.next().unwrap_or(0.0);
    let (count, sum, squares) = observed.fold((1.0, 0.0, 0.0), |(count, sum, squares), value| {
        (count + 1.0, sum + (value - first), squares + (value - first).powi(2))
    });
    ((first + sum / count) as f32, (squares / count - (sum / count).powi(2)).max(0.0).sqrt() as f32)
}

/// One transform serves both windows, with the partner as the imaginary part. A turn by `−i` makes a frequency of that
/// real, and the second transform, of the conjugate, leads back.
fn augment(values: &[f32], partner: &[f32], fates: impl Iterator<Item = Fate>, scratch: &mut [f32], out: &mut [f32]) {
    let len = values.len().next_power_of_two();
    let pairs = scratch.len() / 2;
    let (spectrum, scratch) = bytemuck::cast_slice_mut::<_, Complex32>(&mut scratch[..2 * pairs]).split_at_mut(len);
    let scratch = &mut scratch[..transform(len).get_inplace_scratch_len()];
    let standard = |value: f32, (mean, deviation): (f32, f32)| {
        if value.is_nan() || deviation == 0.0 { 0.0 } else { (value - mean) / deviation }
    };
    let (own, other) = (mean_and_deviation(values), mean_and_deviation(partner));
    spectrum.fill(Complex32::ZERO);
    spectrum.iter_mut().zip(values).for_each(|(cell, &value)| cell.re = standard(value, own));
    let cells = spectrum[values.len() - partner.len()..].iter_mut();
    cells.zip(partner).for_each(|(cell, &value)| cell.im = standard(value, other));

    transform(len).process_with_scratch(spectrum, scratch);
    for (frequency, fate) in (1..=len / 2).zip(fates) {
        let factor = Complex32::new(f32::from(fate == Fate::Kept), -f32::from(fate == Fate::Mixed));
        let [rising, falling] = [frequency, len - frequency].map(|at| (spectrum[at] * factor).conj());
        (spectrum[frequency], spectrum[len - frequency]) = (rising, falling);
    }
    transform(len).process_with_scratch(spectrum, scratch);

    let (mean, spread) = (own.0, own.1 / len as f32);
    for ((out, value), cell) in out.iter_mut().zip(values).zip(spectrum) {
        *out = if value.is_nan() { 0.0 } else { mean + spread * cell.re };
    }
}
