//! Attention, and rotary positions.

use std::ffi::CStr;

use super::{Argument, Call, Source, Tasks, arguments, zeros};
use crate::device::cuda::failure;
use crate::device::cuda::source::WARP;
use crate::error::Result;
use crate::graph::{Attention, Recall, Rotate};

/// A kernel with a team for each of `pieces`, which holds one head of the first input.
fn by_heads(
    tasks: &mut Tasks,
    call: &Call,
    name: &'static CStr,
    [heads, pieces]: [usize; 2],
    first: Vec<Argument>,
) -> Result<()> {
    let (width, widest) = (call.inputs[0].cols / heads, |source: Source| source.held() * WARP);
    let Some(source) = [Source::Attention, Source::WideAttention].into_iter().find(|&source| width <= widest(source))
    else {
        return Err(failure(format!(
            "on CUDA a head of attention may be {} wide, and these are {width}; raise model.attention_heads",
            widest(Source::WideAttention)
        )));
    };
    tasks.teams(source, name, [pieces, width.div_ceil(source.held())], arguments![..first, heads, width]);
    Ok(())
}

/// The start of the kernels' `CAUSAL`, given which inputs are the queries and the flags. The keys follow the queries.
fn causal(call: &Call, op: Attention, queries: usize, flags: usize) -> Vec<Argument> {
    let keys = call.rows_each(queries + 1);
    arguments![call.optional(flags), call.rows_each(queries), keys, op.horizon, op.reach.min(keys)]
}

pub(super) fn value(tasks: &mut Tasks, call: &Call, op: Attention) -> Result<()> {
    let first = arguments![..call.all_inputs().take(3), call.out, ..causal(call, op, 0, 3)];
    by_heads(tasks, call, c"attention", [op.heads, call.out.rows * op.heads], first)
}

pub(super) fn gradient(tasks: &mut Tasks, call: &Call, op: Attention) -> Result<()> {
    let [queries, keys] = [1, 2].map(|input| call.inputs[input].rows * op.heads);
    let summaries = tasks.scratch(queries, 3);
    let around = |outputs: Vec<Argument>| {
        arguments![..call.all_inputs().take(4), ..outputs, summaries, ..causal(call, op, 1, 4)]
    };
    by_heads(tasks, call, c"queries_gradient", [op.heads, queries], around(arguments![call.out]))?;
    by_heads(tasks, call, c"keys_gradient", [op.heads, keys], around(arguments![call.sides[0], call.sides[1]]))
}

pub(super) fn shares(tasks: &mut Tasks, call: &Call, op: Attention) -> Result<()> {
    zeros(tasks, call.out);
    let first = arguments![..call.all_inputs().take(2), call.out, ..causal(call, op, 0, 2)];
    by_heads(tasks, call, c"attention_shares", [op.heads, call.out.rows], first)
}

pub(super) fn recall(tasks: &mut Tasks, call: &Call, op: Recall) -> Result<()> {
    let (paths, steps, slots) = (call.rows_each(0), call.rows_each(1), call.inputs[3].cols / call.out.cols);
    let first = arguments![..call.all_inputs(), call.out, paths, steps, op.forgotten, slots, op.filled];
    by_heads(tasks, call, c"recall", [op.heads, call.out.rows * op.heads], first)
}

pub(super) fn rotate(tasks: &mut Tasks, call: &Call, op: Rotate) {
    let (table, way) = (call.inputs[1], if op.backwards { -1f32 } else { 1.0 });
    call.map(tasks, Source::Elementwise, c"rotate", arguments![call.adds, call.out.cols, table.cols, table.rows, way]);
}
