//! Weights that learn faster than the rest.
//!
//! Adam moves every weight by about the learning rate a step, whatever its gradient. The effect of a
//! rare event, or the slope of a short segment, has much further to go than that allows. A pace
//! multiplies its rate, which is to scale its feature while the weight keeps its meaning.

use super::{Graph, Op, Tensor};
use crate::error::Result;
use crate::loader::Tally;
use crate::memory;

/// Beyond this, a weight that seldom gets a gradient would overshoot more than it gains.
const MAX_PACE: f32 = 30.0;

impl Graph {
    /// Sets the pace of one column of `parameter`.
    pub(crate) fn hasten(&mut self, parameter: Tensor, col: usize, pace: f32) {
        self.paces.push((parameter, col, pace.clamp(1.0, MAX_PACE)));
    }

    /// Each weight's pace, or nothing if all are 1. An event's follows from how seldom and how faint it is in the
    /// training rows, of which there is a tally for each event table.
    pub(crate) fn paces(&self, tallies: &[Tally]) -> Result<Vec<f32>> {
        let mut given = self.paces.clone();
        for node in &self.nodes {
            let Op::Events(op) = node.op else { continue };
            let (Tally { rows, features }, effects) = (&tallies[op.table.0], node.inputs[0]);
            for (col, &(count, squares)) in features.iter().enumerate().filter(|(_, (_, squares))| *squares > 0.0) {
                let rarity = (*rows as f64 / count).sqrt().min(MAX_PACE.into());
                given.push((effects, col, (rarity / (squares / count).sqrt().max(1e-6)) as f32));
            }
        }
        let mut paces = memory::filled(if given.is_empty() { 0 } else { self.weights_len() }, 1.0, "the parameters")?;
        for (parameter, col, pace) in given {
            let node = &self.nodes[parameter.0];
            let Op::Parameter { offset } = node.op else { continue };
            (0..node.shape.rows(0)).for_each(|row| paces[offset + row * node.shape.cols + col] = pace);
        }
        Ok(paces)
    }
}
