//! Losses, and the ops on distributions.

use std::f64::consts::SQRT_2;

use statrs::function::erf::erfc_inv;

use super::{Argument, Call, Source, Tasks, View, arguments};
use crate::device::cuda::task::ROWS_PER_THREAD;
use crate::graph::{Distribution, Draw, Likelihood, Loss, Quantile};

pub(super) fn loss(tasks: &mut Tasks, call: &Call, op: Loss, is_gradient: bool) {
    let (kind, shape) = match op {
        Loss::Squared => (0u32, 0f32),
        Loss::Absolute => (1, 0.0),
        Loss::Huber { delta } => (2, delta),
        Loss::Pinball { quantile } => (3, quantile),
    };
    let len = call.inputs[0].len();
    let arguments = arguments![..call.all_inputs(), call.out, call.adds, len, call.share(0), kind, shape];
    if is_gradient {
        tasks.each(Source::Loss, c"loss_gradient", len, arguments);
    } else {
        tasks.sums(Source::Loss, c"loss", [len, 1], arguments);
    }
}

/// The kernels' `LAWS`. `values` has one for each distribution.
fn laws(call: &Call, distribution: Distribution, scale: View, values: View) -> Vec<Argument> {
    let family: u32 = match distribution {
        Distribution::Normal => 0,
        Distribution::StudentT => 1,
        Distribution::NegativeBinomial => 2,
    };
    arguments![call.inputs[0], scale, family, Distribution::FLOOR, values.cols, values.len()]
}

pub(super) fn likelihood(tasks: &mut Tasks, call: &Call, op: Likelihood, is_gradient: bool) {
    let [target, weight, scale] = [1, 2, 3].map(|input| call.inputs[input]);
    let arguments = arguments![..laws(call, op.0, scale, target), target, weight, call.out, call.adds, call.share(1)];
    if is_gradient {
        tasks.each(Source::Likelihood, c"likelihood_gradient", target.len(), arguments);
    } else {
        // A term costs as much as many plain ones, so it gets a thread of its own.
        tasks.sums(Source::Likelihood, c"likelihood", [target.len() * ROWS_PER_THREAD, 1], arguments);
    }
}

pub(super) fn quantile(tasks: &mut Tasks, call: &Call, op: Quantile) {
    let (level, laws) = (op.level.clamp(1e-15, 1.0 - 1e-15), laws(call, op.distribution, call.inputs[1], call.out));
    let z = -SQRT_2 * erfc_inv(2.0 * level);
    tasks.each(Source::Quantile, c"quantile", call.out.len(), arguments![..laws, call.out, level, z]);
}

pub(super) fn draw(tasks: &mut Tasks, call: &Call, op: Draw) {
    let laws = laws(call, op.distribution, call.inputs[1], call.out);
    tasks.each(
        Source::Draw,
        c"draw",
        call.out.len(),
        arguments![..laws, call.out, op.seed, call.column(op.keys), call.places()],
    );
}

pub(super) fn ranks(tasks: &mut Tasks, call: &Call) {
    // There are many ranks to find, so only a long row needs more than a thread for each.
    let (samples, out) = (call.inputs[0].cols, call.out);
    let arguments = arguments![..call.all_inputs(), out, out.cols, samples];
    tasks.teams(Source::Order, c"ranks", [out.len(), samples.div_ceil(128)], arguments);
}
