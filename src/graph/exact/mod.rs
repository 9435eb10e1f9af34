//! The graph's meaning, evaluated in f64 straight from each op's definition. Tests hold lowering,
//! the planner and the kernels against it.

mod arrange;
mod distribution;
mod history;
mod layer;
mod sequences;
mod window;

use super::{Graph, Op, Read, Rows, Shape, Tensor};
use crate::loader::{Column, Frame, Span};

/// Every tensor's value, one after the other.
pub(crate) struct Values(Vec<Vec<f64>>);

impl std::ops::Index<Tensor> for Values {
    type Output = [f64];

    fn index(&self, tensor: Tensor) -> &[f64] {
        &self.0[tensor.0]
    }
}

/// What one op is evaluated on.
struct Operands<'a> {
    /// Each input's values, and its shape.
    inputs: Vec<(&'a [f64], Shape)>,
    /// Of the op's value.
    shape: Shape,
    frame: &'a Frame,
    origins: &'a [u32],
}

impl Operands<'_> {
    fn row(&self, input: usize, row: usize) -> &[f64] {
        let (values, shape) = self.inputs[input];
        &values[row * shape.cols..][..shape.cols]
    }

    /// The op's whole value, from `value(row, col)`.
    fn each(&self, value: impl Fn(usize, usize) -> f64) -> Vec<f64> {
        (0..self.shape.len(self.origins.len())).map(|at| value(at / self.shape.cols, at % self.shape.cols)).collect()
    }
}

impl Graph {
    /// With `frozen`, detached tensors keep the values they have there, as they do under a
    /// gradient.
    pub(crate) fn evaluate(&self, weights: &[f64], frame: &Frame, origins: &[u32], frozen: Option<&Values>) -> Values {
        let mut values = Values(Vec::new());
        for (index, node) in self.nodes.iter().enumerate() {
            let inputs = node.inputs.iter().map(|&input| (&values[input], self.shape(input))).collect();
            let operands = Operands { inputs, shape: node.shape, frame, origins };
            let families = [
                arrange::evaluate,
                history::evaluate,
                window::evaluate,
                layer::evaluate,
                distribution::evaluate,
                sequences::evaluate,
            ];
            if let Some(value) = families.iter().find_map(|evaluate| evaluate(&node.op, &operands)) {
                values.0.push(value);
                continue;
            }
            let cols = node.shape.cols;
            let input = |which: usize, row: usize, col: usize| {
                let shape = self.shape(node.inputs[which]);
                values[node.inputs[which]][if shape.rows == Rows::Fixed(1) { col } else { row * shape.cols + col }]
            };
            let element = |row: usize, col: usize| -> f64 {
                let cell = |column: Column, span: Span| {
                    Some(f64::from(frame.column(column)[span.first(origins[row]) + col]))
                        .filter(|value| !value.is_nan())
                };
                match &node.op {
                    Op::Parameter { offset } => weights[offset + row * cols + col],
                    Op::Constant(constants) => constants[row * cols + col].into(),
                    Op::Gather(op) => cell(op.column, op.span).map_or(0.0, |value| match op.read {
                        Read::Value => value,
                        Read::Observed => 1.0,
                        Read::Indicator(code) => f64::from(value == f64::from(code)),
                    }),
                    Op::Embed(op) => {
                        let code = frame.column(op.codes)[origins[row] as usize];
                        input(1, 0, col) + if code.is_nan() { 0.0 } else { input(0, code as usize, col) }
                    }
                    Op::Trend(op) => {
                        let time = f64::from(op.time_at(frame.column(op.time), origins[row], col));
                        let segment = values[node.inputs[1]].iter().filter(|&&knot| knot <= time).count();
                        input(0, row, 2 * segment) + input(0, row, 2 * segment + 1) * time
                    }
                    Op::Basis(op) => {
                        let table = frame.table(op.table);
                        let entry = table.slots[op.span.first(origins[row]) + col] as usize;
                        (0..table.width)
                            .map(|feature| input(0, row, feature) * f64::from(table.value(entry, feature)))
                            .sum()
                    }
                    Op::Events(op) => {
                        let at = op.span.first(origins[row]) + col;
                        let marks = frame.events(op.table).marks(at..at + 1).iter();
                        marks.map(|mark| input(0, row, mark.feature as usize) * f64::from(mark.value)).sum()
                    }
                    Op::Covariate(op) => cell(op.column, op.span).map_or(0.0, |value| value * input(0, row, 0)),
                    Op::Lookup(op) => cell(op.codes, op.span).map_or(0.0, |code| input(0, row, code as usize)),
                    Op::Residual(op) => {
                        let column = &frame.column(op.column)[op.span.rows(origins[row])];
                        let latest = column[..=col].iter().rposition(|value| !value.is_nan());
                        latest.map_or(0.0, |col| f64::from(column[col]) - input(0, row, col))
                    }
                    Op::Linear { relu } => {
                        let product: f64 =
                            (0..self.shape(node.inputs[0]).cols).map(|k| input(0, row, k) * input(1, k, col)).sum();
                        let value = product + if node.inputs.len() == 3 { input(2, 0, col) } else { 0.0 };
                        if *relu { value.max(0.0) } else { value }
                    }
                    Op::Sum => (0..node.inputs.len()).map(|term| input(term, row, col)).sum(),
                    Op::Multiply(op) => f64::from(op.factor) * input(0, row, col) * input(1, row, col),
                    Op::Concat => {
                        let widths = node.inputs.iter().map(|&part| self.shape(part).cols).enumerate();
                        let (part, col) =
                            widths.flat_map(|(part, cols)| (0..cols).map(move |col| (part, col))).nth(col).unwrap();
                        input(part, row, col)
                    }
                    Op::Reshape => values[node.inputs[0]][row * cols + col],
                    Op::Detach => frozen.map_or(input(0, row, col), |frozen| frozen.0[index][row * cols + col]),
                    Op::Loss(loss) => {
                        let [prediction, target, weight] = [0, 1, 2].map(|which| &values[node.inputs[which]]);
                        let costs = (0..target.len()).map(|at| weight[at] * loss.cost(prediction[at] - target[at]));
                        costs.sum::<f64>() / target.len() as f64
                    }
                    op => unreachable!("{op:?} is evaluated whole"),
                }
            };
            let value = operands.each(element);
            values.0.push(value);
        }
        values
    }
}
