//! What each op computes. Below, `b` is a window of the batch, `r` a row of its span, and `w` the
//! op's row of weights, which is either shared or the window's own. The ops of deep models are
//! defined beside the methods that add them to a graph.

use super::{
    Activation, Attention, Draw, Dropout, Embedding, Gate, History, Likelihood, Lstm, MovingAverage, Norm, Pick, Pool,
    Quantile, Recall, Repeat, Rotate, Standardise, Weigh, WindowScale,
};
use crate::loader::{Column, EventsId, Span, TableId};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Op {
    Parameter {
        offset: usize,
    },
    Constant(Vec<f32>),
    Gather(Gather),
    Embed(Embed),
    Trend(Trend),
    Basis(Basis),
    Events(Events),
    Covariate(Covariate),
    Lookup(Lookup),
    Residual(Residual),
    /// `input · weights`, plus a bias if there is a third input.
    Linear {
        relu: bool,
    },
    Sum,
    Multiply(Multiply),
    Detach,
    Loss(Loss),

    Zeros,
    Concat,
    Columns {
        first: usize,
    },
    Overwrite {
        first: usize,
    },
    Reshape,
    Transpose,
    Repeat(Repeat),
    Pick(Pick),

    History(History),
    WindowScale(WindowScale),
    Standardise(Standardise),
    Restore,
    Magnitude,
    MovingAverage(MovingAverage),

    Embedding(Embedding),
    Activation(Activation),
    Gate(Gate),
    Dropout(Dropout),
    Norm(Norm),
    Softmax,
    Weigh(Weigh),
    Pool(Pool),

    Lstm(Lstm),
    Attention(Attention),
    AttentionShares(Attention),
    Recall(Recall),
    Rotate(Rotate),

    Likelihood(Likelihood),
    Quantile(Quantile),
    Draw(Draw),
    Ranks,
}

/// `read(column[r])`, and 0 where that is missing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Gather {
    pub(crate) column: Column,
    pub(crate) span: Span,
    pub(crate) read: Read,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Read {
    Value,
    /// 1 where the column is not missing.
    Observed,
    /// 1 where the column holds this code.
    Indicator(f32),
}

/// `shared + table[codes[origin]]`, and `shared` alone where the code is missing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Embed {
    pub(crate) codes: Column,
}

/// `w[2s] + w[2s + 1] × time[r]`, where `s` counts the knots that the time has reached. The knots,
/// a second input, ascend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Trend {
    pub(crate) time: Column,
    /// The time from one row to the next, if that never varies. Only origins' times are then read.
    pub(crate) pace: Option<f32>,
    pub(crate) span: Span,
}

impl Trend {
    /// The time of the span's row number `step`, given the whole column.
    #[inline(always)]
    pub(crate) fn time_at(&self, time: &[f32], origin: u32, step: usize) -> f32 {
        match self.pace {
            Some(pace) => ((step as i32 - self.span.back as i32) as f32).mul_add(pace, time[origin as usize]),
            None => time[self.span.first(origin) + step],
        }
    }
}

/// `Σ_f w[f] × features[r][f]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Basis {
    pub(crate) table: TableId,
    pub(crate) span: Span,
}

/// `Σ w[feature] × value` over the marks of row `r`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Events {
    pub(crate) table: EventsId,
    pub(crate) span: Span,
}

/// `w[0] × column[r]`, and 0 where that is missing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Covariate {
    pub(crate) column: Column,
    pub(crate) span: Span,
}

/// `w[codes[r]]`, and 0 where the code is missing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lookup {
    pub(crate) codes: Column,
    pub(crate) span: Span,
}

/// `column[r] − baseline[b][r]`. Where the column is missing, the span's previous value is
/// carried forward, starting from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Residual {
    pub(crate) column: Column,
    pub(crate) span: Span,
}

/// `factor × left × right`, element by element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Multiply {
    pub(crate) factor: f32,
}

/// The cost of an error `e = prediction − target`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Loss {
    Squared,
    Absolute,
    /// `e² / 2δ` within δ and `|e| − δ/2` beyond: Huber's loss over δ, PyTorch's `SmoothL1Loss`.
    Huber {
        delta: f32,
    },
    /// `q × |e|` below the target and `(1 − q) × |e|` above it.
    Pinball {
        quantile: f32,
    },
}

impl Loss {
    pub(crate) fn cost(self, error: f64) -> f64 {
        match self {
            Self::Squared => error * error,
            Self::Absolute => error.abs(),
            Self::Huber { delta } if error.abs() < delta.into() => error * error / (2.0 * f64::from(delta)),
            Self::Huber { delta } => error.abs() - f64::from(delta) / 2.0,
            Self::Pinball { quantile } => (-error * f64::from(quantile)).max(error * (1.0 - f64::from(quantile))),
        }
    }
}
