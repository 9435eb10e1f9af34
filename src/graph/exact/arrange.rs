//! The ops that move values about.

use super::Operands;
use crate::graph::Op;

pub(super) fn evaluate(op: &Op, of: &Operands) -> Option<Vec<f64>> {
    Some(match *op {
        Op::Zeros => of.each(|_, _| 0.0),
        Op::Columns { first } => of.each(|row, col| of.row(0, row)[first + col]),
        Op::Overwrite { first } => of.each(|row, col| {
            let new = col.checked_sub(first).and_then(|col| of.row(1, row).get(col));
            *new.unwrap_or(&of.row(0, row)[col])
        }),
        Op::Transpose => {
            let each = of.shape.rows(1);
            of.each(|row, col| of.row(0, row / each * of.shape.cols + col)[row % each])
        }
        Op::Repeat(op) => of.each(|row, col| of.row(0, row / op.times)[col]),
        Op::Pick(op) => of.each(|row, col| of.row(0, row)[op.offset + of.row(1, 0)[col] as usize]),
        _ => return None,
    })
}
