//! The layers that treat each row on its own, as they are outside training.

use super::Operands;
use crate::graph::{Activation, Gate, Norm, Op};

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

pub(super) fn evaluate(op: &Op, of: &Operands) -> Option<Vec<f64>> {
    let cols = of.shape.cols;
    let rows = || of.inputs[0].0.chunks(cols);
    Some(match *op {
        Op::Embedding(op) => of.each(|row, col| {
            let code = of.frame.column(op.codes)[op.span.first(of.origins[row / op.span.len]) + row % op.span.len];
            of.row(0, if code.is_nan() { 0 } else { 1 + code as usize })[col]
        }),
        Op::Activation(op) => of.each(|row, col| match (op, of.row(0, row)[col]) {
            (Activation::Elu, x) => x.max(0.0) + x.min(0.0).exp() - 1.0,
            (Activation::Sigmoid, x) => sigmoid(x),
        }),
        Op::Gate(op) => of.each(|row, col| match (op, of.row(0, row)[col], of.row(0, row)[cols + col]) {
            (Gate::Sigmoid, a, b) => a * sigmoid(b),
            (Gate::Silu, a, b) => a * sigmoid(a) * b,
        }),
        Op::Dropout(_) => of.inputs[0].0.to_vec(),
        Op::Norm(op) => {
            let moments = rows().map(|row| {
                let mean = if op.centred { row.iter().sum::<f64>() / cols as f64 } else { 0.0 };
                let square = row.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / cols as f64;
                (mean, (square + f64::from(Norm::EPSILON)).sqrt())
            });
            let moments: Vec<_> = moments.collect();
            of.each(|row, col| {
                let ((mean, divisor), bias) = (moments[row], if op.centred { of.row(2, 0)[col] } else { 0.0 });
                (of.row(0, row)[col] - mean) / divisor * of.row(1, 0)[col] + bias
            })
        }
        Op::Softmax => {
            let totals: Vec<f64> = rows().map(|row| row.iter().map(|value| value.exp()).sum()).collect();
            of.each(|row, col| of.row(0, row)[col].exp() / totals[row])
        }
        Op::Weigh(op) => of.each(|row, col| of.row(0, row)[col] * of.row(1, row)[op.col]),
        Op::Pool(op) => {
            of.each(|row, col| of.row(0, row)[col * op.size..].iter().copied().take(op.size).fold(f64::MIN, f64::max))
        }
        _ => return None,
    })
}
