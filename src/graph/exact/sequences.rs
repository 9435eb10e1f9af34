use super::Operands;
use crate::graph::Op;

pub(super) fn evaluate(_: &Op, _: &Operands) -> Option<Vec<f64>> {
    None
}
