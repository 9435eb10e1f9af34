//! The layers that treat each row on its own.

use std::ffi::CStr;

use super::{Argument, Call, Source, Tasks, View, arguments, column_sums};
use crate::graph::{Activation, Dropout, Gate, Norm, Weigh};

pub(super) fn is_elu(op: Activation) -> bool {
    match op {
        Activation::Elu => true,
        Activation::Sigmoid => false,
    }
}

/// `value` has the shape of the gate's value.
pub(super) fn gate(tasks: &mut Tasks, call: &Call, op: Gate, name: &'static CStr, value: View) {
    let is_silu = match op {
        Gate::Silu => true,
        Gate::Sigmoid => false,
    };
    let arguments = arguments![..call.all_inputs(), call.out, value.len(), call.adds, value.cols, is_silu];
    tasks.each(Source::Elementwise, name, value.len(), arguments);
}

pub(super) fn dropout(tasks: &mut Tasks, call: &Call, op: Dropout) {
    let each = call.out.len() / call.part.len().max(1);
    call.map(tasks, Source::Elementwise, c"dropout", arguments![call.adds, each, ..call.noise(op)]);
}

/// A kernel with a team for each row of the first input.
pub(super) fn by_rows(tasks: &mut Tasks, call: &Call, name: &'static CStr, first: Vec<Argument>) {
    // A thread takes a few values, which saves shuffles.
    let View { rows, cols, .. } = call.inputs[0];
    tasks.teams(Source::Rows, name, [rows, cols.div_ceil(4)], arguments![..first, cols]);
}

pub(super) fn norm(tasks: &mut Tasks, call: &Call) {
    let (inputs, tape) = (&call.inputs, call.sides.first().copied());
    let first = arguments![inputs[0], inputs[1], call.optional(2), tape, call.out, call.adds, Norm::EPSILON];
    by_rows(tasks, call, c"layer_norm", first);
}

pub(super) fn norm_gradient(tasks: &mut Tasks, call: &Call, op: Norm) {
    let (gradient @ View { rows, cols, .. }, input, tape) = (call.inputs[0], call.inputs[1], call.inputs[3]);
    by_rows(tasks, call, c"layer_norm_gradient", arguments![..call.all_inputs(), call.out, call.adds, op.centred]);
    tasks.sums(
        Source::Rows,
        c"gains_gradient",
        [rows, cols],
        arguments![gradient, input, tape, call.sides[0], rows, cols],
    );
    if let Some(&biases) = call.sides.get(1) {
        column_sums(tasks, gradient, biases, false);
    }
}

pub(super) fn weigh(tasks: &mut Tasks, call: &Call, op: Weigh) {
    let (shares, out) = (call.inputs[1].columns(op.col, 1), call.out);
    let arguments = arguments![call.inputs[0], shares, out, out.len(), call.adds, out.cols, shares.stride];
    tasks.each(Source::Elementwise, c"weigh", out.len(), arguments);
}

pub(super) fn weigh_gradient(tasks: &mut Tasks, call: &Call, op: Weigh) {
    let shares = call.out.columns(op.col, 1);
    by_rows(tasks, call, c"weigh_gradient", arguments![..call.all_inputs(), shares, shares.stride]);
}
