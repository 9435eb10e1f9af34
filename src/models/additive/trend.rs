//! The trend: a line for each segment between changepoints.
//!
//! Its parameters are a level, a common slope, one number for each segment, and with
//! `discontinuous` growth a jump at each changepoint. A constant matrix turns them into lines.

use std::ops::Range;

use super::Additive;
use super::builder::{Builder, Curve, is_local};
use crate::config::{Growth, ModelConfig};
use crate::graph::Shrinkage;
use crate::loader::Source;

/// What each of the trend's parameters means.
pub(super) struct Segments<'a> {
    knots: &'a [f32],
    growth: Growth,
    /// Whether a segment's number is the change of slope at its start, which a penalty can set to
    /// zero. Otherwise it is its departure from the common slope, which is learnt sooner.
    cumulative: bool,
}

impl<'a> Segments<'a> {
    pub(super) fn new(config: &ModelConfig, additive: &'a Additive) -> Self {
        let growth = if additive.jumps { Growth::Discontinuous } else { config.growth };
        Self { knots: &additive.changepoints, growth, cumulative: config.trend_penalty > 0.0 }
    }

    fn slopes(&self) -> Range<usize> {
        2..3 + self.knots.len()
    }

    pub(super) fn parameters(&self) -> usize {
        match self.growth {
            Growth::Off => 1,
            Growth::Auto | Growth::Linear => self.slopes().end,
            Growth::Discontinuous => self.slopes().end + self.knots.len(),
        }
    }

    /// What one unit of `parameter` adds to a segment's level at time 0, and to its slope.
    pub(super) fn line(&self, parameter: usize, segment: usize) -> [f32; 2] {
        let start = |segment: usize| if segment == 0 { 0.0 } else { self.knots[segment - 1] };
        match parameter {
            0 => [1.0, 0.0],
            1 => [0.0, 1.0],
            jump if jump >= self.slopes().end => [f32::from(segment > jump - self.slopes().end), 0.0],
            slope => match slope - 2 {
                own if own > segment => [0.0, 0.0],
                own if own == segment || self.cumulative => [-start(own), 1.0],
                own => [start(own + 1) - start(own), 0.0],
            },
        }
    }
}

impl Builder<'_> {
    pub(super) fn trend(&mut self) -> Curve {
        let (config, knots) = (self.config, &self.additive.changepoints);
        let segments = Segments::new(config, self.additive);
        let count = segments.parameters();
        let weights =
            self.weights("trend", count, is_local(config.trend_sharing, config.trend_sharing_penalty, config));
        if config.growth != Growth::Off {
            let lasso = Shrinkage::Absolute { free: config.trend_penalty_threshold as f32 };
            self.shrink(&weights, 2..count, lasso, config.trend_penalty);
            self.tie(&weights, 1..2, config.trend_sharing_penalty);
            self.tie(&weights, 2..count, config.trend_sharing_penalty);
        }

        // A named changepoint may start a short, steep segment. Evenly spread ones stay slow, which smooths them.
        for (index, start) in knots.iter().enumerate().filter(|_| !config.changepoint_times.is_empty()) {
            let end = knots.get(index + 1).filter(|_| !segments.cumulative).unwrap_or(&1.0);
            self.hasten(&weights, 3 + index, (end - start).max(f32::EPSILON).recip());
        }

        let to_lines = *self.to_lines.get_or_insert_with(|| {
            let cells = (0..count).flat_map(|parameter| (0..=knots.len()).map(move |segment| (parameter, segment)));
            self.graph
                .constant(cells.flat_map(|(parameter, segment)| segments.line(parameter, segment)).collect(), count)
        });
        let lines = self.graph.linear(weights.row, to_lines);
        let (axis, blueprint) = (self.additive.axis, self.blueprint);
        let time = self.recipe.column(Source::Time(axis));
        let pace = axis.pace(&blueprint.schema.calendar, &blueprint.encoding).map(|pace| pace as f32);
        let knots = self.graph.constant(knots.clone(), 1);
        Box::new(move |graph, span| graph.trend(time, pace, span, lines, knots))
    }
}
