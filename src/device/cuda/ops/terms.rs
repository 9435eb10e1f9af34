//! The additive terms.

use std::ffi::CStr;

use super::{Argument, Call, Source, Tasks, Track, View, arguments};
use crate::device::cuda::frame::Whole;
use crate::graph::{Basis, Covariate, Events, Lookup, Residual, Trend};

/// An op that is linear in a row of weights.
pub(super) struct Curve {
    /// The kernels of its value and of its gradient.
    names: [&'static CStr; 2],
    /// What both take after their common parameters.
    own: Vec<Argument>,
}

impl Curve {
    pub(super) fn value(self, tasks: &mut Tasks, call: &Call) {
        let (weights, len) = (call.inputs[0], call.out.len());
        let stride = if weights.rows == 1 { 0 } else { weights.cols };
        tasks.each(
            Source::Terms,
            self.names[0],
            len,
            arguments![weights, stride, call.out, len, call.adds, ..self.own],
        );
    }

    pub(super) fn gradient(self, tasks: &mut Tasks, call: &Call) {
        let (gradient, out, is_shared) = (call.inputs[0], call.out, call.out.rows == 1);
        let first = arguments![gradient, gradient.len(), out, call.adds, out.cols, is_shared, ..self.own];
        if is_shared {
            tasks.sums(Source::Terms, self.names[1], [gradient.len(), out.cols], first);
        } else {
            tasks.each(Source::Terms, self.names[1], out.len(), arguments![..first, 0u32, None::<View>, None::<View>]);
        }
    }
}

pub(super) fn trend(call: &Call, op: Trend) -> Curve {
    let (knots, pace) = (call.inputs[1], op.pace.unwrap_or(f32::NAN));
    let own = arguments![knots, knots.cols, call.column(op.time), pace, ..call.span(op.span)];
    Curve { names: [c"trend", c"trend_gradient"], own }
}

pub(super) fn basis(call: &Call, op: Basis) -> Curve {
    let table = call.frame.reading.frame.table(op.table);
    let (values, slots) = (call.frame.whole(Whole::Features(op.table)), call.track(Track::Slots(op.table)));
    let own = arguments![values, slots, table.width, table.index(1, 0), table.index(0, 1), ..call.span(op.span)];
    Curve { names: [c"basis", c"basis_gradient"], own }
}

pub(super) fn events(call: &Call, op: Events) -> Curve {
    let (marks, before) = (call.frame.whole(Whole::Marks(op.table)), call.track(Track::Marks(op.table)));
    Curve { names: [c"events", c"events_gradient"], own: arguments![marks, before, ..call.span(op.span)] }
}

pub(super) fn covariate(call: &Call, op: Covariate) -> Curve {
    Curve {
        names: [c"covariate", c"covariate_gradient"],
        own: arguments![call.column(op.column), ..call.span(op.span)],
    }
}

pub(super) fn lookup(call: &Call, op: Lookup) -> Curve {
    Curve { names: [c"lookup", c"lookup_gradient"], own: arguments![call.column(op.codes), ..call.span(op.span)] }
}

pub(super) fn residual(tasks: &mut Tasks, call: &Call, op: Residual, is_gradient: bool) {
    call.map(tasks, Source::Terms, c"residual", arguments![is_gradient, call.column(op.column), ..call.span(op.span)]);
}
