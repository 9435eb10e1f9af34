//! Loading a window's values, and scaling them.

use super::{Call, Source, Tasks, arguments};
use crate::config::WindowScaling;
use crate::device::cuda::frame::{Whole, history_origins};
use crate::graph::{Augmentation, Gather, History, Read, Standardise, WindowScale};

pub(super) fn gather(tasks: &mut Tasks, call: &Call, op: Gather) {
    let (read, code) = match op.read {
        Read::Value => (0u32, 0f32),
        Read::Observed => (1, 0.0),
        Read::Indicator(code) => (2, code),
    };
    let (column, len) = (call.column(op.column), call.out.len());
    tasks.each(
        Source::Window,
        c"gather",
        len,
        arguments![column, call.out, len, call.adds, read, code, ..call.span(op.span)],
    );
}

pub(super) fn history(tasks: &mut Tasks, call: &Call, op: History) {
    const { assert!(Augmentation::MAX_LEN <= 4096, "the kernel's transform has room for so many") };
    let (out, [column, ages]) = (call.out, [op.column, op.ages].map(|column| call.frame.whole(Whole::Column(column))));
    let first = || arguments![column, ages, call.origins(), op.span.back, op.span.len, out];
    tasks.each(Source::History, c"history", out.len(), arguments![..first(), out.len(), op.flags]);
    if let Some(Augmentation { share, mask, mix }) = op.augmentation {
        let (noise, partners) = (call.storage.run.step(), history_origins(op, &call.frame.reading.frame));
        tasks.launch(
            Source::History,
            c"augment",
            [out.rows, 1],
            arguments![..first(), noise, partners, share, mask, mix],
        );
    }
}

pub(super) fn scale(tasks: &mut Tasks, call: &Call, op: WindowScale) {
    let scaling: u32 = match op.scaling {
        WindowScaling::None => 0,
        WindowScaling::Mean => 1,
        WindowScaling::Standard => 2,
        WindowScaling::Robust => 3,
        WindowScaling::Interquartile => 4,
    };
    let (rows, cols) = (call.out.rows, call.inputs[0].cols);
    let arguments = arguments![..call.all_inputs(), call.out, scaling, op.flat, op.least, cols];
    tasks.teams(Source::Order, c"window_scale", [rows, cols.div_ceil(8)], arguments);
}

pub(super) fn standardise(tasks: &mut Tasks, call: &Call) {
    let (inputs, out) = (&call.inputs, call.out);
    let arguments = arguments![inputs[0], inputs[1], call.optional(2), out, out.len(), out.cols, Standardise::LIMIT];
    tasks.each(Source::Window, c"standardise", out.len(), arguments);
}
