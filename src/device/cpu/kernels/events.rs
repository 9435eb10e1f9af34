//! The effects of events. Few rows have any, so the fast forms visit only those.

use super::{Call, Gradient};
use crate::device::cpu::simd::{Routine, Simd};
use crate::graph::Events;

impl Routine<&mut Call<'_>> for Events {
    fn reference(&self, call: &mut Call) {
        let (table, effects, origins) = (call.frame.events(self.table), call.inputs[0], call.origins);
        call.each(|window, step| {
            let row = self.span.first(origins[window]) + step;
            let marks = table.marks(row..row + 1).iter();
            marks.map(|mark| effects.weights(window)[mark.feature as usize] * mark.value).sum()
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, _: S, call: &mut Call) {
        call.start_from_zero();
        let (table, span) = (call.frame.events(self.table), self.span);
        for window in 0..call.origins.len() {
            let rows = span.rows(call.origins[window]);
            for mark in table.marks(rows.clone()) {
                let effect = call.inputs[0].weights(window)[mark.feature as usize];
                call.out[window * span.len + mark.row as usize - rows.start] += effect * mark.value;
            }
        }
    }
}

impl Routine<&mut Call<'_>> for Gradient<Events> {
    fn reference(&self, call: &mut Call) {
        let (table, origins) = (call.frame.events(self.0.table), call.origins);
        call.each_gradient(|effects, window, step, gradient| {
            let row = self.0.span.first(origins[window]) + step;
            table.marks(row..row + 1).iter().for_each(|mark| effects[mark.feature as usize] += gradient * mark.value);
        });
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, _: S, call: &mut Call) {
        call.start_from_zero();
        let (table, span, stride) = (call.frame.events(self.0.table), self.0.span, call.gradient_stride());
        for window in 0..call.origins.len() {
            let rows = span.rows(call.origins[window]);
            for mark in table.marks(rows.clone()) {
                let gradient = call.inputs[0].values[window * span.len + mark.row as usize - rows.start];
                call.out[window * stride + mark.feature as usize] += gradient * mark.value;
            }
        }
    }
}
