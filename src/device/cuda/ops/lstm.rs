//! Long short-term memory: a scan in one launch, or a product and a cell for each step.

use super::product::multiply;
use super::{Call, Source, Tasks, View, arguments, transpose};
use crate::device::cuda::source::BLOCK;
use crate::graph::{Lstm, Product};

/// Beyond so many sequences for each step, the card is full, and a product that shares the weights
/// between them repays its launches.
const SEQUENCES_PER_STEP: usize = 256;

fn scans(call: &Call, op: Lstm, sequences: usize, width: usize) -> bool {
    width <= call.storage.limits.widest_scan.min(BLOCK) && sequences <= SEQUENCES_PER_STEP * op.steps
}

pub(super) fn value(tasks: &mut Tasks, call: &Call, op: Lstm) {
    let ([inputs, weights, first], flags, out) =
        ([0, 1, 2].map(|input| call.inputs[input]), call.optional(3), call.out);
    let (sequences, width, tape) = (out.rows, weights.rows, [0, 1].map(|side| call.sides.get(side).copied()));
    let rest = || arguments![first, flags, out, tape[0], tape[1], op.steps, width];
    if scans(call, op, sequences, width) {
        return tasks.launch(Source::Lstm, c"lstm_scan", [sequences, 1], arguments![inputs, weights, ..rest()]);
    }
    let (gates, len) = (tasks.scratch(sequences, 4 * width), sequences * width);
    for step in 0..op.steps {
        let hidden = step.checked_sub(1).map_or(first.columns(0, width), |before| out.columns(before * width, width));
        multiply(tasks, call, Product::default(), [hidden, weights, gates], None, false);
        tasks.each(Source::Lstm, c"lstm_cell", len, arguments![inputs, gates, ..rest(), step, len]);
    }
}

pub(super) fn gradient(tasks: &mut Tasks, call: &Call, op: Lstm) {
    let ([gradient, notes, weights], flags) = ([0, 1, 2].map(|input| call.inputs[input]), call.optional(3));
    let (sequences, width) = (gradient.rows, weights.rows);
    let rest = |third: View| arguments![gradient, notes, third, flags, call.out, call.sides[0], op.steps, width];
    if scans(call, op, sequences, width) {
        let turned = tasks.scratch(4 * width, width);
        transpose(tasks, weights, turned, turned.rows);
        return tasks.launch(Source::Lstm, c"lstm_scan_gradient", [sequences, 1], rest(turned));
    }
    let (through_gates, len) = (tasks.scratch(sequences, width), sequences * width);
    let cell = |tasks: &mut Tasks, step: i32| {
        tasks.each(
            Source::Lstm,
            c"lstm_cell_gradient",
            len,
            arguments![..rest(through_gates), step.cast_unsigned(), len],
        );
    };
    let (by_sequence, back) =
        (call.out.matrix(0, sequences, op.steps * 4 * width), Product { right_transposed: true, ..Product::default() });
    for step in (0..op.steps).rev() {
        cell(tasks, step as i32);
        multiply(
            tasks,
            call,
            back,
            [by_sequence.columns(step * 4 * width, 4 * width), weights, through_gates],
            None,
            false,
        );
    }
    cell(tasks, -1);
}
