//! Weights for costs with a kink, from a primal-dual interior-point method with Mehrotra's
//! corrector, as Portnoy and Koenker (1997) use for quantile regression. The classic weight
//! `1 / |error|` would take hundreds of iterations, and never tell which penalised weights are zero.
//!
//! A term with error `e` is at its optimum when, for a slope `u` within the cost's bounds,
//!
//! ```text
//! e − width × u = above − below        above × (highest − u) = below × (u − lowest) = gap = 0
//! ```
//!
//! Each iteration takes a Newton step on these towards a smaller gap. Eliminating `u`, `above` and
//! `below` leaves a weighted least-squares problem.

use super::cost::Cost;

/// Steps go this share of the way to the nearest bound.
const BOLDNESS: f64 = 0.995;

#[derive(Clone, Copy, Debug, Default)]
struct Point {
    slope: f64,
    above: f64,
    below: f64,
}

/// One term's variables.
#[derive(Clone, Copy, Debug)]
pub(super) struct Kink {
    pub(super) error: f64,
    at: Point,
    /// The latest direction. The predictor's gives the corrector its second-order terms.
    change: Point,
}

impl Kink {
    /// Starts `room` away from the bounds.
    pub(super) fn new(error: f64, room: f64) -> Self {
        let at = Point { slope: 0.0, above: error.max(0.0) + room, below: (-error).max(0.0) + room };
        Self { error, at, change: Point::default() }
    }

    /// The term's parabola in a step that aims for `gap`.
    #[inline(always)]
    pub(super) fn parabola(&self, cost: Cost, gap: f64) -> Parabola {
        let (Point { slope, above, below }, change) = (self.at, self.change);
        let nearness = [cost.highest - slope, slope - cost.lowest].map(f64::recip);
        let aims = [gap + change.above * change.slope, gap - change.below * change.slope];
        let curvature = (cost.width + above * nearness[0] + below * nearness[1]).recip();
        let pull = self.error - cost.width * slope - aims[0] * nearness[0] + aims[1] * nearness[1];
        Parabola { slope: slope + curvature * pull, curvature, nearness, aims }
    }

    /// Finds the direction that goes with a change of the error, and adds it to `outlook`.
    #[inline(always)]
    pub(super) fn follow(&mut self, cost: Cost, gap: f64, error_change: f64, weight: f64, outlook: &mut Outlook) {
        let (Parabola { slope, curvature, nearness, aims }, at) = (self.parabola(cost, gap), self.at);
        let slope = slope - at.slope + curvature * error_change;
        let above = (aims[0] + at.above * slope) * nearness[0] - at.above;
        let below = (aims[1] - at.below * slope) * nearness[1] - at.below;
        self.change = Point { slope, above, below };

        let haste = (slope * nearness[0]).max(-slope * nearness[1]).max((-above / at.above).max(-below / at.below));
        let room = [cost.highest - at.slope, at.slope - cost.lowest];
        outlook.haste = outlook.haste.max(haste);
        outlook.weight += 2.0 * weight;
        outlook.gaps[0] += weight * (at.above * room[0] + at.below * room[1]);
        outlook.gaps[1] += weight * (above * room[0] + below * room[1] + slope * (at.below - at.above));
        outlook.gaps[2] += weight * slope * (below - above);
    }

    pub(super) fn step(&mut self, length: f64) {
        let change = std::mem::take(&mut self.change);
        self.at.slope += length * change.slope;
        self.at.above += length * change.above;
        self.at.below += length * change.below;
    }

    /// Near the optimum, either the error or the slope's distance from a bound is vanishing. This
    /// tells whether it is the error, given the size of a large one.
    pub(super) fn holds(&self, cost: Cost, size: f64) -> bool {
        self.at.above.max(self.at.below) < size * (cost.highest - self.at.slope).min(self.at.slope - cost.lowest)
    }
}

pub(super) struct Parabola {
    pub(super) slope: f64,
    pub(super) curvature: f64,
    /// For the upper bound and the lower: one over the slope's distance from it, and the gap aimed for.
    nearness: [f64; 2],
    aims: [f64; 2],
}

/// Where a direction leads all the terms.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Outlook {
    /// One over the length at which the first variable meets its bound.
    haste: f64,
    weight: f64,
    /// The weighted sum of the gaps, as a polynomial in the step's length.
    gaps: [f64; 3],
}

impl Outlook {
    pub(super) fn length(&self) -> f64 {
        (BOLDNESS / self.haste).min(1.0)
    }

    /// The mean gap after a step of `length`. It is 0 if there are no terms.
    pub(super) fn gap(&self, length: f64) -> f64 {
        (self.gaps[0] + length * (self.gaps[1] + length * self.gaps[2])) / self.weight.max(f64::MIN_POSITIVE)
    }

    /// Mehrotra's choice of the gap to aim for: the further the predictor got, the smaller.
    pub(super) fn aim(&self) -> f64 {
        self.gap(0.0) * (self.gap(self.length()) / self.gap(0.0)).powi(3).min(1.0)
    }
}
