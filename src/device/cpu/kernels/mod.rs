//! The CPU's kernels: one file for each op, its value and gradient side by side, and the
//! reference form of each above the fast one.

#![allow(clippy::needless_range_loop, reason = "plain ranges keep their state in registers; see `simd`")]

mod activation;
mod attention;
mod basis;
mod columns;
mod covariate;
mod distribution;
mod dropout;
mod elementwise;
mod embed;
mod embedding;
mod events;
mod gate;
mod gather;
mod history;
mod lookup;
mod loss;
mod lstm;
mod moving_average;
mod norm;
mod pick;
mod pool;
pub(super) mod product;
mod repeat;
mod residual;
mod rotate;
mod scale;
mod softmax;
mod transpose;
mod trend;

use super::isa::Isa;
use crate::graph::{Instruction, Kernel, MAX_INPUTS, MAX_SIDES};
use crate::loader::{Frame, or_zero};

/// An input: `rows` rows of `cols` values.
#[derive(Clone, Copy, Default)]
pub(super) struct Matrix<'a> {
    pub(super) values: &'a [f32],
    pub(super) rows: usize,
    pub(super) cols: usize,
}

impl<'a> Matrix<'a> {
    #[inline(always)]
    fn row(&self, row: usize) -> &'a [f32] {
        &self.values[row * self.cols..][..self.cols]
    }

    /// How far apart the windows' weights lie: 0 if they share one row.
    #[inline(always)]
    fn stride(&self) -> usize {
        if self.rows == 1 { 0 } else { self.cols }
    }

    /// The weights of one window.
    #[inline(always)]
    fn weights(&self, window: usize) -> &'a [f32] {
        &self.values[window * self.stride()..][..self.cols]
    }
}

/// Everything that one run of a kernel reads and writes.
pub(super) struct Call<'a> {
    pub(super) frame: &'a Frame,
    pub(super) origins: &'a [u32],
    /// The windows of the whole step, of which `origins` may be a part.
    pub(super) batch_size: usize,
    /// The step's key for dropout.
    pub(super) noise: u64,
    /// With this, large products round their factors to bf16.
    pub(super) bf16: Option<product::Bf16>,
    pub(super) spare: &'a product::SpareThreads,
    /// Those that the instruction lacks are empty, and so are such sides.
    pub(super) inputs: [Matrix<'a>; MAX_INPUTS],
    /// For a kernel that rewrites its first input, this holds that input on entry.
    pub(super) out: &'a mut [f32],
    pub(super) cols: usize,
    pub(super) adds: bool,
    pub(super) sides: [&'a mut [f32]; MAX_SIDES],
    /// At least as long as [`scratch_len`] asks.
    pub(super) scratch: &'a mut [f32],
}

impl Call<'_> {
    /// Readies the output for a kernel that can only add.
    #[inline(always)]
    fn start_from_zero(&mut self) {
        if !self.adds {
            self.out.fill(0.0);
        }
    }

    /// How far apart the windows' weight gradients lie in the output: 0 if they share one row.
    #[inline(always)]
    fn gradient_stride(&self) -> usize {
        if self.out.len() == self.cols { 0 } else { self.cols }
    }

    /// Writes `value(row, col)` all over the output. Reference kernels are built on this.
    fn each(&mut self, value: impl Fn(usize, usize) -> f32) {
        for (at, out) in self.out.iter_mut().enumerate() {
            put(out, value(at / self.cols, at % self.cols), self.adds);
        }
    }

    /// Calls `add(weight gradients, window, step of its span, gradient there)` all over the
    /// first input. The reference gradients of ops with one row of weights are built on this.
    fn each_gradient(&mut self, add: impl Fn(&mut [f32], usize, usize, f32)) {
        self.start_from_zero();
        let (gradient, stride) = (self.inputs[0], self.gradient_stride());
        for window in 0..gradient.rows {
            for (step, &value) in gradient.row(window).iter().enumerate() {
                add(&mut self.out[window * stride..][..self.cols], window, step, value);
            }
        }
    }
}

#[inline(always)]
fn put(out: &mut f32, value: f32, adds: bool) {
    *out = if adds { *out + value } else { value };
}

/// The gradient of an op with respect to its first input.
struct Gradient<Op>(Op);

/// The scratch space that `instruction` needs for `windows` windows.
pub(super) fn scratch_len(instruction: &Instruction, windows: usize) -> usize {
    match &instruction.kernel {
        Kernel::Lstm(_) => lstm::scratch_len(instruction.inputs[1].shape.rows(1)),
        Kernel::LstmGradient(_) => lstm::gradient_scratch_len(instruction.inputs[2].shape.rows(1)),
        Kernel::Attention(op) | Kernel::AttentionShares(op) => attention::scratch_len(op, instruction.inputs[1].shape),
        Kernel::AttentionGradient(op) => attention::scratch_len(op, instruction.inputs[2].shape),
        Kernel::Recall(op) => {
            attention::recall_scratch_len(op, instruction.inputs[0].shape, instruction.inputs[1].shape)
        }
        Kernel::Basis(op) | Kernel::BasisGradient(op) => basis::scratch_len(op, windows),
        Kernel::Trend(_) | Kernel::TrendGradient(_) => trend::scratch_len(windows),
        Kernel::Product(op) => product::instruction_scratch_len(*op, instruction, windows),
        Kernel::History(op) => history::scratch_len(op),
        Kernel::Pick(_) => instruction.output.shape.cols,
        Kernel::WindowScale(_) => scale::scratch_len(instruction.inputs[0].shape.cols),
        Kernel::MovingAverage(op) => moving_average::scratch_len(op, instruction.output.shape.cols),
        Kernel::Draw(_) => distribution::draw_scratch_len(instruction.output.shape.cols),
        Kernel::Ranks => distribution::ranks_scratch_len(instruction.inputs[0].shape.cols),
        _ => 0,
    }
}

#[inline]
pub(super) fn run(isa: Isa, kernel: &Kernel, call: &mut Call) {
    match *kernel {
        Kernel::Lstm(op) => isa.run(&op, call),
        Kernel::LstmGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Attention(op) => isa.run(&op, call),
        Kernel::AttentionGradient(op) => isa.run(&Gradient(op), call),
        Kernel::AttentionShares(op) => isa.run(&attention::Shares(op), call),
        Kernel::Recall(op) => isa.run(&op, call),
        Kernel::Rotate(op) => isa.run(&op, call),
        Kernel::Gather(op) => isa.run(&op, call),
        Kernel::Embed(op) => isa.run(&op, call),
        Kernel::EmbedGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Trend(op) => isa.run(&op, call),
        Kernel::TrendGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Basis(op) => isa.run(&op, call),
        Kernel::BasisGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Events(op) => isa.run(&op, call),
        Kernel::EventsGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Covariate(op) => isa.run(&op, call),
        Kernel::CovariateGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Lookup(op) => isa.run(&op, call),
        Kernel::LookupGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Residual(op) => isa.run(&op, call),
        Kernel::ResidualGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Product(op) => product::run(isa, op, call),
        Kernel::Multiply(op) => isa.run(&op, call),
        Kernel::Zeros => call.out.fill(0.0),
        Kernel::Insert { first } => isa.run(&columns::Insert { first }, call),
        Kernel::Columns { first } => isa.run(&columns::Columns { first }, call),
        Kernel::ReluGradient => isa.run(&elementwise::ReluGradient, call),
        Kernel::ColumnSums => isa.run(&elementwise::ColumnSums, call),
        Kernel::Copy => isa.run(&elementwise::CopyValues, call),
        Kernel::Loss(op) => isa.run(&op, call),
        Kernel::LossGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Transpose => isa.run(&transpose::Transpose, call),
        Kernel::Repeat(op) => isa.run(&op, call),
        Kernel::RepeatGradient(op) => isa.run(&Gradient(op), call),
        Kernel::History(op) => history::history(&op, call),
        Kernel::Pick(op) => pick::pick(op, call),
        Kernel::WindowScale(op) => isa.run(&op, call),
        Kernel::Standardise(op) => isa.run(&op, call),
        Kernel::MovingAverage(op) => isa.run(&op, call),
        Kernel::Dropout(op) => isa.run(&op, call),
        Kernel::Draw(op) => isa.run(&op, call),
        Kernel::Restore => isa.run(&scale::Restore, call),
        Kernel::Magnitude => scale::magnitude(call),
        Kernel::Embedding(op) => isa.run(&op, call),
        Kernel::EmbeddingGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Activation(op) => isa.run(&op, call),
        Kernel::ActivationGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Gate(op) => isa.run(&op, call),
        Kernel::GateGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Norm(op) => isa.run(&op, call),
        Kernel::NormGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Weigh(op) => isa.run(&op, call),
        Kernel::WeighGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Pool(op) => isa.run(&op, call),
        Kernel::PoolGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Likelihood(op) => isa.run(&op, call),
        Kernel::LikelihoodGradient(op) => isa.run(&Gradient(op), call),
        Kernel::Softmax => isa.run(&softmax::Softmax, call),
        Kernel::SoftmaxGradient => isa.run(&Gradient(softmax::Softmax), call),
        Kernel::Quantile(op) => distribution::quantiles(op, call),
        Kernel::Ranks => isa.run(&distribution::Ranks, call),
    }
}
