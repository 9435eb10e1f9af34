//! The work that a device must be able to do: each op's value, and its gradient.

use super::{
    Activation, Attention, Basis, Covariate, Draw, Dropout, Embed, Embedding, Events, Gate, Gather, History,
    Likelihood, Lookup, Loss, Lstm, MovingAverage, Multiply, Norm, Pick, Pool, Quantile, Recall, Repeat, Residual,
    Rotate, Shape, Standardise, Trend, Weigh, WindowScale,
};

/// `left · right`, plus a bias if there is a third input. Either may be read as its transpose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Product {
    pub(crate) left_transposed: bool,
    pub(crate) right_transposed: bool,
    pub(crate) relu: bool,
}

/// A kernel sets, or adds to, one output. One that is named after an op reads that op's inputs. A
/// gradient kernel's first input is the gradient of its op's value, and its output is that of the op's
/// first input. Other inputs and side outputs are listed here.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kernel {
    Gather(Gather),
    Embed(Embed),
    EmbedGradient(Embed),
    Trend(Trend),
    /// Also reads the knots.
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
    /// Zeroes the gradient where the second input, the layer's value, is zero.
    ReluGradient,
    ColumnSums,
    Loss(Loss),
    /// Reads the loss's own inputs: a loss is where gradients start.
    LossGradient(Loss),

    Zeros,
    Copy,
    /// As many columns of the input as the output has, from number `first` on.
    Columns {
        first: usize,
    },
    /// Puts the input in the output's columns from number `first` on, and leaves the rest.
    Insert {
        first: usize,
    },
    /// Of each window's own rows.
    Transpose,
    Repeat(Repeat),
    RepeatGradient(Repeat),
    Pick(Pick),

    History(History),
    WindowScale(WindowScale),
    Standardise(Standardise),
    Restore,
    Magnitude,
    MovingAverage(MovingAverage),

    Embedding(Embedding),
    EmbeddingGradient(Embedding),
    Activation(Activation),
    /// Also reads the op's value.
    ActivationGradient(Activation),
    Gate(Gate),
    /// Also reads the op's input.
    GateGradient(Gate),
    /// It is its own gradient.
    Dropout(Dropout),
    /// In training, a side gets two values for each row, in an order of the kernel's own: its mean,
    /// and the reciprocal of its divisor.
    Norm(Norm),
    /// Also reads the op's input, the gains and those values. The sides get the gradients of the
    /// gains and of any biases.
    NormGradient(Norm),
    Softmax,
    /// Also reads the op's value.
    SoftmaxGradient,
    /// On the gradient, it gives that of its first input.
    Weigh(Weigh),
    /// Also reads the op's first input, and adds to one column of the gradient of its second.
    WeighGradient(Weigh),
    Pool(Pool),
    /// Also reads the op's input.
    PoolGradient(Pool),

    /// In training, the sides are [`Lstm::tape`].
    Lstm(Lstm),
    /// Also reads the notes, the weights and any flags. The side gets the gradient of the first state.
    LstmGradient(Lstm),
    Attention(Attention),
    /// Also reads the op's inputs. The sides get the gradients of the keys and of the values.
    AttentionGradient(Attention),
    AttentionShares(Attention),
    Recall(Recall),
    /// Turned the other way, it is its own gradient.
    Rotate(Rotate),

    Likelihood(Likelihood),
    /// Reads the likelihood's own inputs.
    LikelihoodGradient(Likelihood),
    Quantile(Quantile),
    Draw(Draw),
    Ranks,
}

impl Kernel {
    /// The variant's name in lower case, such as `norm gradient`.
    pub(crate) fn name(&self) -> String {
        let mut name = String::new();
        for letter in format!("{self:?}").chars().take_while(char::is_ascii_alphabetic) {
            if letter.is_ascii_uppercase() && !name.is_empty() {
                name.push(' ');
            }
            name.push(letter.to_ascii_lowercase());
        }
        name
    }

    /// Whether the kernel rewrites its first input. The planner gives both one place when nothing
    /// else needs the input.
    pub(crate) fn rewrites_input(&self) -> bool {
        matches!(self, Self::Residual(_) | Self::ResidualGradient(_) | Self::ReluGradient)
    }

    /// Whether the kernel may be asked to add to its output.
    pub(crate) fn can_add(&self) -> bool {
        use Kernel::*;
        let only_sets = matches!(self, Zeros | Transpose | Pick(_) | Activation(_) | Softmax | Pool(_))
            || matches!(self, History(_) | WindowScale(_) | Standardise(_) | Restore | Magnitude | MovingAverage(_))
            || matches!(self, Lstm(_) | LstmGradient(_) | Quantile(_) | Draw(_) | Ranks)
            || matches!(self, Attention(_) | AttentionGradient(_) | AttentionShares(_) | Recall(_));
        !(only_sets || self.rewrites_input())
    }

    /// Whether it is part of loading a batch.
    pub(super) fn loads(&self) -> bool {
        matches!(self, Self::Gather(_) | Self::WindowScale(_) | Self::Standardise(_) | Self::Magnitude | Self::Pick(_))
            || matches!(self, Self::History(_))
    }

    /// The arithmetic in the op's definition, whatever shortcut a device finds. An exponential or a
    /// logarithm counts as one operation.
    pub(crate) fn flops(&self, inputs: &[Shape], output: Shape, windows: usize) -> u64 {
        use Kernel::*;
        let written = output.len(windows) as u64;
        let (read, input_cols) = inputs.first().map_or((0, 0), |input| (input.len(windows) as u64, input.cols as u64));
        let rows_of = |input: usize| inputs[input].rows(1) as u64;
        // Twice the keys that a query sees, on average.
        let seen = |op: &super::Attention| (2 * op.horizon + inputs[0].rows(1) - 1).min(2 * op.reach) as u64;
        match self {
            Gather(_) | Zeros | Transpose | Columns { .. } | Insert { .. } | Repeat(_) | Pick(_) | Embedding(_) => 0,
            History(_) => 0,
            Embed(_) | Lookup(_) | Events(_) | Copy | Dropout(_) | Weigh(_) => written,
            Residual(_) | ResidualGradient(_) | ReluGradient | PoolGradient(_) => written,
            EmbedGradient(_) | LookupGradient(_) | EventsGradient(_) | ColumnSums => read,
            RepeatGradient(_) | EmbeddingGradient(_) | Pool(_) | Ranks => read,
            Trend(_) | Covariate(_) | Multiply(_) | Standardise(_) | Restore => 2 * written,
            TrendGradient(_) | CovariateGradient(_) | WeighGradient(_) => 2 * read,
            Magnitude | MovingAverage(_) | Activation(_) | ActivationGradient(_) | Rotate(_) => 3 * written,
            Gate(_) | GateGradient(_) | Softmax | SoftmaxGradient => 4 * written,
            Loss(_) | LossGradient(_) | WindowScale(_) => 4 * read,
            Norm(_) | NormGradient(_) | Likelihood(_) | LikelihoodGradient(_) | Quantile(_) | Draw(_) => 8 * read,
            Basis(_) => 2 * written * input_cols,
            BasisGradient(_) | Product(_) => 2 * read * output.cols as u64,
            Lstm(_) => read * (2 * rows_of(1) + 4),
            LstmGradient(_) => written * (2 * rows_of(2) + 4),
            AttentionShares(op) => read * seen(op),
            Attention(op) => 2 * read * seen(op),
            AttentionGradient(op) => 4 * read * seen(op),
            Recall(op) => 4 * read * (rows_of(1) - op.forgotten as u64 + op.filled as u64),
        }
    }
}
