//! The work that a device must be able to do: each op's value, and its gradient.

use super::{Basis, Covariate, Embed, Events, Gather, Lookup, Loss, Multiply, Residual, Shape, Trend};

/// `left · right`, plus a bias if there is a third input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Product {
    /// Whether `left` is read as its transpose.
    pub(crate) transposed: bool,
    pub(crate) relu: bool,
}

/// A kernel reads up to three inputs and sets, or adds to, one output. A gradient kernel's first
/// input is the gradient of its op's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kernel {
    Gather(Gather),
    Embed(Embed),
    EmbedGradient(Embed),
    Trend(Trend),
    TrendGradient(Trend),
    Basis(Basis),
    BasisGradient(Basis),
    Events(Events),
    EventsGradient(Events),
    Covariate(Covariate),
    CovariateGradient(Covariate),
    Lookup(Lookup),
    LookupGradient(Lookup),
    Residual(Residual),
    ResidualGradient(Residual),
    Product(Product),
    Multiply(Multiply),
    Concat,
    /// As many columns of the input as the output has, from number `first` on.
    Columns {
        first: usize,
    },
    Transpose,
    /// Zeroes the gradient where the second input, the layer's value, is zero.
    ReluGradient,
    ColumnSums,
    Copy,
    Loss(Loss),
    /// Reads the loss's own inputs: a loss is where gradients start.
    LossGradient(Loss),
}

impl Kernel {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Gather(_) => "gather",
            Self::Embed(_) => "embed",
            Self::EmbedGradient(_) => "embed gradient",
            Self::Trend(_) => "trend",
            Self::TrendGradient(_) => "trend gradient",
            Self::Basis(_) => "basis",
            Self::BasisGradient(_) => "basis gradient",
            Self::Events(_) => "events",
            Self::EventsGradient(_) => "events gradient",
            Self::Covariate(_) => "covariate",
            Self::CovariateGradient(_) => "covariate gradient",
            Self::Lookup(_) => "lookup",
            Self::LookupGradient(_) => "lookup gradient",
            Self::Residual(_) => "residual",
            Self::ResidualGradient(_) => "residual gradient",
            Self::Product(_) => "product",
            Self::Multiply(_) => "multiply",
            Self::Concat => "concat",
            Self::Columns { .. } => "columns",
            Self::Transpose => "transpose",
            Self::ReluGradient => "relu gradient",
            Self::ColumnSums => "column sums",
            Self::Copy => "copy",
            Self::Loss(_) => "loss",
            Self::LossGradient(_) => "loss gradient",
        }
    }

    /// Whether the kernel rewrites its first input. Such a kernel never adds to its output, and
    /// the planner gives both one place when nothing else needs the input.
    pub(crate) fn rewrites_input(&self) -> bool {
        matches!(self, Self::Residual(_) | Self::ResidualGradient(_) | Self::ReluGradient)
    }

    /// The arithmetic in the op's definition, whatever shortcut a device finds.
    pub(crate) fn flops(&self, inputs: &[Shape], output: Shape, windows: usize) -> u64 {
        let written = output.len(windows) as u64;
        let (read, input_cols) = inputs.first().map_or((0, 0), |input| (input.len(windows) as u64, input.cols as u64));
        match self {
            Self::Gather(_) | Self::Transpose | Self::Concat | Self::Columns { .. } => 0,
            Self::Embed(_) | Self::Lookup(_) | Self::Events(_) | Self::Copy => written,
            Self::Residual(_) | Self::ResidualGradient(_) | Self::ReluGradient => written,
            Self::EmbedGradient(_) | Self::LookupGradient(_) | Self::EventsGradient(_) | Self::ColumnSums => read,
            Self::Trend(_) | Self::Covariate(_) | Self::Multiply(_) => 2 * written,
            Self::TrendGradient(_) | Self::CovariateGradient(_) => 2 * read,
            Self::Basis(_) => 2 * written * input_cols,
            Self::BasisGradient(_) | Self::Product(_) => 2 * read * output.cols as u64,
            Self::Loss(_) | Self::LossGradient(_) => 4 * read,
        }
    }
}
