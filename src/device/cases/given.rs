//! Graphs on values that a test spells out, for what the table's ordinary values do not reach.

use std::sync::Arc;

use super::Trial;
use crate::graph::{Graph, Tensor};
use crate::loader::{Column, Frame};

/// Each window's number.
pub(in crate::device) const NUMBERS: Column = Column(0);

#[derive(Default)]
pub(in crate::device) struct Given {
    pub(in crate::device) graph: Graph,
    weights: Vec<f32>,
    windows: usize,
}

impl Given {
    /// A row of `cols` for each window. They are weights, so they get a gradient and may be NaN.
    pub(in crate::device) fn rows(&mut self, values: &[f32], cols: usize) -> Tensor {
        self.windows = values.len() / cols;
        let (number, first) = (self.graph.parameters().len(), self.graph.weights_len());
        let table = self.graph.parameter(format!("table {number}"), self.windows, cols);
        let shared = self.graph.parameter(format!("shared {number}"), 1, cols);
        self.weights.resize(self.graph.weights_len(), 0.0);
        self.weights[first..][..values.len()].copy_from_slice(values);
        self.graph.embed(NUMBERS, table, shared)
    }

    /// `result` serves as both the output and the loss.
    pub(in crate::device) fn finish(mut self, result: Tensor) -> Trial {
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
