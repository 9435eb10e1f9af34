//! The tasks that each instruction becomes. Each list of arguments here follows the parameters of the
//! kernel of that name in `kernels`.

mod attention;
mod distribution;
mod embedding;
mod layer;
mod lstm;
mod product;
mod terms;
mod window;

use std::ffi::CStr;
use std::ops::Range;

use super::frame::{DeviceFrame, Track};
use super::source::Source;
use super::storage::Storage;
use super::task::{Argument, Tasks, arguments};
use super::view::View;
use crate::error::Result;
use crate::graph::{Dropout, Instruction, Kernel};
use crate::loader::{Column, Span};

/// One instruction, on one part of a batch.
pub(super) struct Call<'a> {
    pub(super) storage: &'a Storage,
    pub(super) frame: &'a DeviceFrame,
    pub(super) instruction: &'a Instruction,
    /// The numbers of the part's windows. It has none for what follows from the weights alone.
    pub(super) part: Range<usize>,
    pub(super) batch_size: usize,
    pub(super) inputs: Vec<View>,
    pub(super) out: View,
    pub(super) sides: Vec<View>,
    pub(super) adds: bool,
}

impl Call<'_> {
    fn optional(&self, input: usize) -> Option<View> {
        self.inputs.get(input).copied()
    }

    /// The rows that input number `input` has for each window.
    fn rows_each(&self, input: usize) -> usize {
        self.instruction.inputs[input].shape.rows(1)
    }

    /// What a value of input number `input` counts for in a mean over the whole batch.
    fn share(&self, input: usize) -> f32 {
        1.0 / self.instruction.inputs[input].shape.len(self.batch_size) as f32
    }

    fn track(&self, track: Track) -> View {
        self.storage.track(self.frame, track)
    }

    fn column(&self, column: Column) -> View {
        self.track(Track::Column(column))
    }

    fn places(&self) -> View {
        self.storage.places().words(self.part.clone())
    }

    fn origins(&self) -> Option<View> {
        (!self.part.is_empty()).then(|| View::of(&self.storage.run.origins).words(self.part.clone()))
    }

    /// The kernels' `SPAN`.
    fn span(&self, span: Span) -> Vec<Argument> {
        arguments![self.places(), span.back, span.len]
    }

    /// What decides which values `op` drops.
    fn noise(&self, op: Dropout) -> Vec<Argument> {
        arguments![self.origins(), self.storage.run.step(), op.rate, op.salt]
    }

    fn all_inputs(&self) -> impl Iterator<Item = Argument> {
        self.inputs.iter().map(|&input| input.into())
    }

    /// A kernel with a thread for each value of the output. It takes every input, the output, its length, and `rest`.
    fn map(&self, tasks: &mut Tasks, source: Source, name: &'static CStr, rest: Vec<Argument>) {
        tasks.each(source, name, self.out.len(), arguments![..self.all_inputs(), self.out, self.out.len(), ..rest]);
    }
}

pub(super) fn copy(tasks: &mut Tasks, from: View, to: View, adds: bool) {
    tasks.each(
        Source::Arrange,
        c"copy",
        to.len(),
        arguments![from, from.stride, to, to.stride, to.len(), adds, to.cols],
    );
}

fn zeros(tasks: &mut Tasks, out: View) {
    tasks.each(Source::Arrange, c"zeros", out.len(), arguments![out, out.len()]);
}

/// Of each `rows` rows of the output.
fn transpose(tasks: &mut Tasks, input: View, out: View, rows: usize) {
    tasks.each(Source::Arrange, c"transpose", out.len(), arguments![input, out, out.len(), rows, out.cols]);
}

fn column_sums(tasks: &mut Tasks, input: View, out: View, adds: bool) {
    let View { rows, cols, .. } = input;
    tasks.sums(Source::Arrange, c"column_sums", [rows, cols], arguments![input, out, adds, rows, cols]);
}

/// The match has no wildcard, so a kernel that this device lacks does not build.
pub(super) fn translate(tasks: &mut Tasks, call: &Call) -> Result<()> {
    use Source::{Arrange, Elementwise};
    let &Call { ref inputs, out, adds, .. } = call;
    match call.instruction.kernel {
        Kernel::Zeros => zeros(tasks, out),
        Kernel::Copy => copy(tasks, inputs[0].matrix(0, out.rows, out.cols), out, adds),
        Kernel::Columns { first } => copy(tasks, inputs[0].columns(first, out.cols), out, adds),
        Kernel::Insert { first } => copy(tasks, inputs[0], out.columns(first, inputs[0].cols), adds),
        Kernel::Transpose => transpose(tasks, inputs[0], out, call.instruction.output.shape.rows(1)),
        Kernel::ColumnSums => column_sums(tasks, inputs[0], out, adds),
        Kernel::Repeat(op) => call.map(tasks, Arrange, c"repeat", arguments![adds, out.cols, op.times]),
        Kernel::RepeatGradient(op) => {
            call.map(tasks, Arrange, c"repeat_gradient", arguments![adds, out.cols, op.times])
        }
        Kernel::Pick(op) => call.map(tasks, Arrange, c"pick", arguments![out.cols, inputs[0].cols, op.offset]),

        Kernel::Gather(op) => window::gather(tasks, call, op),
        Kernel::History(op) => window::history(tasks, call, op),
        Kernel::WindowScale(op) => window::scale(tasks, call, op),
        Kernel::Standardise(_) => window::standardise(tasks, call),
        Kernel::Restore => call.map(tasks, Source::Window, c"restore", arguments![out.cols]),
        Kernel::Magnitude => call.map(tasks, Source::Window, c"magnitude", Vec::new()),
        Kernel::MovingAverage(op) => call.map(tasks, Source::Window, c"moving_average", arguments![out.cols, op.size]),

        Kernel::Trend(op) => terms::trend(call, op).value(tasks, call),
        Kernel::TrendGradient(op) => terms::trend(call, op).gradient(tasks, call),
        Kernel::Basis(op) => terms::basis(call, op).value(tasks, call),
        Kernel::BasisGradient(op) => terms::basis(call, op).gradient(tasks, call),
        Kernel::Events(op) => terms::events(call, op).value(tasks, call),
        Kernel::EventsGradient(op) => terms::events(call, op).gradient(tasks, call),
        Kernel::Covariate(op) => terms::covariate(call, op).value(tasks, call),
        Kernel::CovariateGradient(op) => terms::covariate(call, op).gradient(tasks, call),
        Kernel::Lookup(op) => terms::lookup(call, op).value(tasks, call),
        Kernel::LookupGradient(op) => terms::lookup(call, op).gradient(tasks, call),
        Kernel::Residual(op) => terms::residual(tasks, call, op, false),
        Kernel::ResidualGradient(op) => terms::residual(tasks, call, op, true),

        Kernel::Embed(op) => embedding::Codes::from(op).value(tasks, call),
        Kernel::EmbedGradient(op) => embedding::Codes::from(op).gradient(tasks, call),
        Kernel::Embedding(op) => embedding::Codes::from(op).value(tasks, call),
        Kernel::EmbeddingGradient(op) => embedding::Codes::from(op).gradient(tasks, call),

        Kernel::Product(op) => product::multiply(tasks, call, op, [inputs[0], inputs[1], out], call.optional(2), adds),
        Kernel::Multiply(op) => call.map(tasks, Elementwise, c"multiply", arguments![adds, op.factor]),
        Kernel::ReluGradient => call.map(tasks, Elementwise, c"relu_gradient", Vec::new()),
        Kernel::Activation(op) => call.map(tasks, Elementwise, c"activation", arguments![layer::is_elu(op)]),
        Kernel::ActivationGradient(op) => {
            call.map(tasks, Elementwise, c"activation_gradient", arguments![adds, layer::is_elu(op)])
        }
        Kernel::Gate(op) => layer::gate(tasks, call, op, c"gate", out),
        Kernel::GateGradient(op) => layer::gate(tasks, call, op, c"gate_gradient", inputs[0]),
        Kernel::Dropout(op) => layer::dropout(tasks, call, op),
        Kernel::Norm(_) => layer::norm(tasks, call),
        Kernel::NormGradient(op) => layer::norm_gradient(tasks, call, op),
        Kernel::Softmax => layer::by_rows(tasks, call, c"softmax", arguments![inputs[0], out]),
        Kernel::SoftmaxGradient => {
            layer::by_rows(tasks, call, c"softmax_gradient", arguments![inputs[0], inputs[1], out, adds])
        }
        Kernel::Weigh(op) => layer::weigh(tasks, call, op),
        Kernel::WeighGradient(op) => layer::weigh_gradient(tasks, call, op),
        Kernel::Pool(op) => call.map(tasks, Elementwise, c"pool", arguments![out.cols, inputs[0].cols, op.size]),
        Kernel::PoolGradient(op) => {
            call.map(tasks, Elementwise, c"pool_gradient", arguments![adds, inputs[0].cols, out.cols, op.size])
        }

        Kernel::Lstm(op) => lstm::value(tasks, call, op),
        Kernel::LstmGradient(op) => lstm::gradient(tasks, call, op),
        Kernel::Attention(op) => attention::value(tasks, call, op)?,
        Kernel::AttentionGradient(op) => attention::gradient(tasks, call, op)?,
        Kernel::AttentionShares(op) => attention::shares(tasks, call, op)?,
        Kernel::Recall(op) => attention::recall(tasks, call, op)?,
        Kernel::Rotate(op) => attention::rotate(tasks, call, op),

        Kernel::Loss(op) => distribution::loss(tasks, call, op, false),
        Kernel::LossGradient(op) => distribution::loss(tasks, call, op, true),
        Kernel::Likelihood(op) => distribution::likelihood(tasks, call, op, false),
        Kernel::LikelihoodGradient(op) => distribution::likelihood(tasks, call, op, true),
        Kernel::Quantile(op) => distribution::quantile(tasks, call, op),
        Kernel::Draw(op) => distribution::draw(tasks, call, op),
        Kernel::Ranks => distribution::ranks(tasks, call),
    }
    Ok(())
}
