//! Ops that prepare a window's own values for a model. None has a gradient.
//!
//! A window's *scale* is one row of two values: its location, and its spread, which is above 0.

use super::{Graph, Op, Shape, Tensor};
use crate::config::WindowScaling;

/// The scale of the values whose flag, in a second input, is 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WindowScale {
    pub(crate) scaling: WindowScaling,
    /// The spread of values that have none.
    pub(crate) flat: f32,
    /// No spread is less.
    pub(crate) least: f32,
}

/// `(value − location) / spread`, cut off at ± [`Self::LIMIT`]. The scale is the second input. If
/// there is a third, the result is 0 wherever that is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Standardise;

impl Standardise {
    /// After a window that hardly varies, an ordinary value would be out of all proportion.
    pub(crate) const LIMIT: f32 = 1e4;
}

/// The mean of the `size` values around each, where the first and the last value stand in for
/// those beyond the row. `size` is odd.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MovingAverage {
    pub(crate) size: usize,
}

impl Graph {
    pub(crate) fn window_scale(&mut self, op: WindowScale, values: Tensor, observed: Tensor) -> Tensor {
        assert_eq!(self.shape(values), self.shape(observed), "window scale: a flag for each value");
        self.push(Op::WindowScale(op), &[values, observed], Shape::batch(2))
    }

    pub(crate) fn standardise(&mut self, values: Tensor, scale: Tensor, observed: Option<Tensor>) -> Tensor {
        self.check_scale(values, scale);
        assert!(observed.is_none_or(|flags| self.shape(flags) == self.shape(values)), "standardise: the flags");
        self.push_alike(Op::Standardise(Standardise), &[&[values, scale], observed.as_slice()].concat())
    }

    /// `location + spread × value`.
    pub(crate) fn restore(&mut self, values: Tensor, scale: Tensor) -> Tensor {
        self.check_scale(values, scale);
        self.push_alike(Op::Restore, &[values, scale])
    }

    /// How large a window is in another unit, whose zero lies `lift` lower and in which 1 is
    /// `exp(log_unit)`: `ln(1 + |location + lift| × exp(log_unit))`, and `ln(spread) + log_unit`.
    /// `log_unit` may be several hundred.
    pub(crate) fn magnitude(&mut self, scale: Tensor, lift: Tensor, log_unit: Tensor) -> Tensor {
        assert!([lift, log_unit].iter().all(|&value| self.shape(value) == Shape::batch(1)), "magnitude: the unit");
        self.push_alike(Op::Magnitude, &[scale, lift, log_unit])
    }

    pub(crate) fn moving_average(&mut self, values: Tensor, size: usize) -> Tensor {
        assert!(size % 2 == 1, "moving average: an odd size");
        self.push_alike(Op::MovingAverage(MovingAverage { size }), &[values])
    }

    pub(super) fn check_scale(&self, values: Tensor, scale: Tensor) {
        let (values, scale) = (self.shape(values), self.shape(scale));
        assert!(values == Shape::batch(values.cols) && scale == Shape::batch(2), "{values:?} with the scale {scale:?}");
    }
}
