//! Every loss, and the L1 penalty, in one form.

use crate::graph::Loss;

/// A cost whose slope at an error `e` is `e / width`, held between `lowest` and `highest`. With no
/// width it has a kink at zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cost {
    pub(super) lowest: f64,
    pub(super) highest: f64,
    pub(super) width: f64,
}

impl Cost {
    pub(super) const ABSOLUTE: Self = Self { lowest: -1.0, highest: 1.0, width: 0.0 };

    pub(super) fn of(loss: Loss) -> Self {
        match loss {
            Loss::Squared => Self { lowest: f64::NEG_INFINITY, highest: f64::INFINITY, width: 0.5 },
            Loss::Absolute => Self::ABSOLUTE,
            Loss::Huber { delta } => Self { width: delta.into(), ..Self::ABSOLUTE },
            Loss::Pinball { quantile } => {
                // A quantile next to 0 or 1 may have been rounded onto it.
                let quantile = f64::from(quantile).clamp(1e-8, 1.0 - 1e-8);
                Self { lowest: -quantile, highest: 1.0 - quantile, width: 0.0 }
            }
        }
    }

    /// Whether the cost is a parabola around `error`.
    pub(super) fn is_curved_at(self, error: f64) -> bool {
        self.lowest * self.width < error && error < self.highest * self.width
    }

    /// The row's weight in reweighted least squares: the curvature of the parabola that touches the
    /// cost at `error` and lies above it elsewhere.
    pub(super) fn curvature(self, error: f64) -> f64 {
        (self.highest / error.abs()).min(self.width.recip())
    }

    /// The slope times the error, which measures noise in the cost's own unit.
    pub(super) fn dispersion(self, error: f64) -> f64 {
        if self.is_curved_at(error) {
            error * error / self.width
        } else {
            (self.lowest * error).max(self.highest * error)
        }
    }
}
