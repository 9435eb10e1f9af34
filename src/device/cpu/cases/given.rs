//! Graphs on values that a test spells out, for what the table's ordinary values do not reach.

use std::sync::Arc;

use super::{Isa, Trial};
use crate::device::Plan;
use crate::graph::{Graph, Reuse, Tensor};
use crate::loader::{Column, Frame};

/// Each window's number.
pub(super) const NUMBERS: Column = Column(0);

#[derive(Default)]
pub(super) struct Given {
    pub(super) graph: Graph,
    weights: Vec<f32>,
    windows: usize,
}

impl Given {
    /// A row of `cols` for each window. They are weights, so they get a gradient and may be NaN.
    pub(super) fn rows(&mut self, values: &[f32], cols: usize) -> Tensor {
        self.windows = values.len() / cols;
        let (number, first) = (self.graph.parameters().len(), self.graph.weights_len());
        let table = self.graph.parameter(format!("table {number}"), self.windows, cols);
        let shared = self.graph.parameter(format!("shared {number}"), 1, cols);
        self.weights.resize(self.graph.weights_len(), 0.0);
        self.weights[first..][..values.len()].copy_from_slice(values);
        self.graph.embed(NUMBERS, table, shared)
    }

    /// `result` serves as both the output and the loss.
    pub(super) fn finish(mut self, result: Tensor) -> Trial {
        let mut frame = Frame::default();
        frame.push((0..self.windows).map(|window| window as f32).collect());
        self.weights.resize(self.graph.weights_len(), 0.0);
        Trial {
            name: "given values".into(),
            trains: true,
            graph: self.graph,
            output: result,
            loss: result,
            weights: self.weights,
            frame: Arc::new(frame),
            origins: (0..self.windows as u32).collect(),
        }
    }
}

impl Trial {
    pub(super) fn values(&self, isa: Isa, batch_size: usize) -> Vec<f32> {
        let mut out = vec![f32::NAN; self.graph.shape(self.output).len(self.origins.len())];
        self.plan(isa, false, batch_size, Reuse::On).forward(&self.origins, &mut out).unwrap();
        out
    }

    /// The loss, and its gradient in one parameter.
    pub(super) fn gradient(&self, isa: Isa, batch_size: usize, noise: u64, parameter: usize) -> (f32, Vec<f32>) {
        let mut plan = self.plan(isa, true, batch_size, Reuse::On);
        let loss = plan.differentiate(&self.origins, noise, false);
        (loss, plan.workers[0].gradient[self.graph.parameters()[parameter].range()].to_vec())
    }
}
