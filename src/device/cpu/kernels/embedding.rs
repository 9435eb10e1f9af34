//! A row of a table for each step of each window.

use super::columns::copy;
use super::dropout::Mask;
use super::{Call, Gradient};
use crate::device::cpu::simd::{Routine, Simd};
use crate::graph::Embedding;

/// Finds each step's row in a table of `rows`.
struct Entries<'a> {
    op: Embedding,
    codes: &'a [f32],
    unknown: Mask,
    rows: usize,
}

impl<'a> Entries<'a> {
    #[inline(always)]
    fn new(op: Embedding, call: &Call<'a>, rows: usize) -> Self {
        Self { op, codes: call.frame.column(op.codes), unknown: Mask::new(op.unknown, call.noise), rows }
    }

    /// The codes of a window. It has none if they are to count as unknown.
    #[inline(always)]
    fn codes(&self, origin: u32) -> &'a [f32] {
        let unknown = self.op.unknown.rate > 0.0 && self.unknown.drops(origin, 0);
        if unknown { &[] } else { &self.codes[self.op.span.rows(origin)] }
    }

    #[inline(always)]
    fn row(&self, codes: &[f32], step: usize) -> usize {
        match codes.get(step) {
            Some(&code) if code >= 0.0 && (code as u32 as usize) < self.rows - 1 => code as u32 as usize + 1,
            _ => 0,
        }
    }
}

impl Routine<&mut Call<'_>> for Embedding {
    fn reference(&self, call: &mut Call) {
        let (table, origins, steps) = (call.inputs[0], call.origins, self.span.len);
        let entries = Entries::new(*self, call, table.rows);
        call.each(|row, col| table.row(entries.row(entries.codes(origins[row / steps]), row % steps))[col]);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        let (table, steps) = (call.inputs[0], self.span.len);
        let (entries, adds, out) = (Entries::new(*self, call, table.rows), call.adds, &mut *call.out);
        for window in 0..call.origins.len() {
            let codes = entries.codes(call.origins[window]);
            for step in 0..steps {
                let to = &mut out[(window * steps + step) * table.cols..][..table.cols];
                copy(simd, table.row(entries.row(codes, step)), to, adds);
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Embedding> {
    fn reference(&self, call: &mut Call) {
        call.start_from_zero();
        let (gradient, steps) = (call.inputs[0], self.0.span.len);
        let entries = Entries::new(self.0, call, call.out.len() / call.cols);
        for row in 0..gradient.rows {
            let entry = entries.row(entries.codes(call.origins[row / steps]), row % steps);
            for col in 0..call.cols {
                call.out[entry * call.cols + col] += gradient.row(row)[col];
            }
        }
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, call: &mut Call) {
        call.start_from_zero();
        let (gradient, steps) = (call.inputs[0], self.0.span.len);
        let (entries, out) = (Entries::new(self.0, call, call.out.len() / call.cols), &mut *call.out);
        for window in 0..call.origins.len() {
            let codes = entries.codes(call.origins[window]);
            for step in 0..steps {
                let to = &mut out[entries.row(codes, step) * gradient.cols..][..gradient.cols];
                copy(simd, gradient.row(window * steps + step), to, true);
            }
        }
    }
}
