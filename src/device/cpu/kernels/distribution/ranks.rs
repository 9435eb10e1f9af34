//! Order statistics. A sorting network has no branch, so each lane of a vector can sort a row of its own.
//!
//! A row with a NaN has no order, and gives NaN at every rank.

use crate::device::cpu::kernels::Call;
use crate::device::cpu::simd::{MAX_LANES, Routine, Simd};

pub(in crate::device::cpu::kernels) fn scratch_len(samples: usize) -> usize {
    samples * MAX_LANES
}

pub(in crate::device::cpu::kernels) struct Ranks;

impl Routine<&mut Call<'_>> for Ranks {
    fn reference(&self, call: &mut Call) {
        let [samples, ranks, ..] = call.inputs;
        let sorted = &mut call.scratch[..samples.cols];
        for (row, out) in call.out.chunks_mut(call.cols).enumerate() {
            sorted.copy_from_slice(samples.row(row));
            sorted.sort_unstable_by(f32::total_cmp);
            if sorted.iter().any(|value| value.is_nan()) {
                sorted.fill(f32::NAN);
            }
            out.iter_mut().zip(ranks.values).for_each(|(out, &rank)| *out = sorted[rank as usize]);
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let [samples, ranks, ..] = call.inputs;
        let columns = &mut call.scratch[..samples.cols * S::LANES];
        for first in (0..samples.rows).step_by(S::LANES) {
            let rows = first..samples.rows.min(first + S::LANES);
            for lane in 0..S::LANES {
                let values = samples.row((first + lane).min(rows.end - 1));
                for col in 0..values.len() {
                    columns[col * S::LANES + lane] = values[col];
                }
            }
            let (mut ordered, mut flags) = (simd.splat(1.0), [0.0; MAX_LANES]);
            for col in 0..samples.cols {
                ordered = simd.where_observed(simd.load(&columns[col * S::LANES..][..S::LANES]), ordered);
            }
            simd.store(&mut flags, ordered);
            sort(simd, columns);
            for (lane, row) in rows.enumerate() {
                for col in 0..ranks.cols {
                    let value = columns[ranks.values[col] as u32 as usize * S::LANES + lane];
                    call.out[row * ranks.cols + col] = if flags[lane] == 0.0 { f32::NAN } else { value };
                }
            }
        }
    }
}

/// Sorts vectors lane by lane, with Batcher's merge exchange.
#[inline(always)]
fn sort<S: Simd>(simd: S, vectors: &mut [f32]) {
    let count = vectors.len() / S::LANES;
    let top = count.next_power_of_two() / 2;
    let mut bit = top;
    while bit > 0 {
        exchange(simd, vectors, bit, 0, bit);
        let mut span = top;
        while span > bit {
            exchange(simd, vectors, bit, bit, span - bit);
            span /= 2;
        }
        bit /= 2;
    }
}

/// Puts in order each vector whose number has `set` as its `bit`, and the one `distance` after it.
#[inline(always)]
fn exchange<S: Simd>(simd: S, vectors: &mut [f32], bit: usize, set: usize, distance: usize) {
    let (end, mut number) = ((vectors.len() / S::LANES).saturating_sub(distance), set);
    while number < end {
        let (lower, upper) = (number * S::LANES, (number + distance) * S::LANES);
        let (a, b) = (simd.load(&vectors[lower..][..S::LANES]), simd.load(&vectors[upper..][..S::LANES]));
        simd.store(&mut vectors[lower..][..S::LANES], simd.min(a, b));
        simd.store(&mut vectors[upper..][..S::LANES], simd.max(a, b));
        // A carry passes over the bit.
        number = ((number | bit) + 1) & !bit | set;
    }
}
