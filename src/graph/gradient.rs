//! The gradient of each op, for reverse mode.

use super::lower::Lowering;
use super::{Kernel, Op, Operand, Place, Product, Rotate, Section, Tensor};

impl Lowering<'_> {
    /// The gradient of `tensor`, ready to be added to.
    fn accumulator(&mut self, tensor: Tensor) -> Operand {
        let node = &self.graph.nodes[tensor.0];
        if let Op::Parameter { offset } = node.op {
            return Operand { place: Place::Gradient(offset), shape: node.shape };
        }
        self.slots[tensor.0].gradient.unwrap_or_else(|| {
            // Every part of the batch adds to the gradient of what all parts share.
            let section = if self.slots[tensor.0].early { Section::Before } else { Section::Each };
            let current = std::mem::replace(&mut self.section, section);
            let zeros = self.compute(Kernel::Zeros, &[], node.shape);
            self.section = current;
            *self.slots[tensor.0].gradient.insert(zeros)
        })
    }

    /// Adds what `kernel` computes to the gradient of `tensor`.
    fn contribute(&mut self, tensor: Tensor, kernel: Kernel, inputs: &[Operand]) {
        let slot = &self.slots[tensor.0];
        if slot.trained && !slot.early && slot.uses == 1 && kernel == Kernel::Copy {
            self.slots[tensor.0].gradient = Some(inputs[0]);
        } else if slot.trained {
            self.contribute_with_sides(tensor, kernel, inputs, &[]);
        }
    }

    /// The same, for a kernel whose sides are gradients of `others`.
    fn contribute_with_sides(&mut self, tensor: Tensor, kernel: Kernel, inputs: &[Operand], others: &[Tensor]) {
        let sides: Vec<Operand> = others.iter().map(|&other| self.buffer(self.graph.shape(other))).collect();
        let slot = &self.slots[tensor.0];
        let adds = slot.trained && (slot.early || slot.gradient.is_some());
        let gradient = if adds { self.accumulator(tensor) } else { self.buffer(self.graph.shape(tensor)) };
        self.emit(kernel, inputs, gradient, &sides, adds);
        if !adds && self.slots[tensor.0].trained {
            self.slots[tensor.0].gradient = Some(gradient);
        }
        others.iter().zip(sides).for_each(|(&other, side)| self.contribute(other, Kernel::Copy, &[side]));
    }

    /// The same, for a kernel that touches only some columns.
    fn contribute_part(&mut self, tensor: Tensor, kernel: Kernel, inputs: &[Operand]) {
        if self.slots[tensor.0].trained {
            let gradient = self.accumulator(tensor);
            self.emit(kernel, inputs, gradient, &[], true);
        }
    }

    /// The match has no wildcard, so an op without a rule does not build.
    pub(super) fn pass_gradient_on(&mut self, tensor: Tensor) {
        let (node, slot) = (&self.graph.nodes[tensor.0], self.slots[tensor.0].clone());
        let inputs = node.inputs.as_slice();
        self.section = if slot.early { Section::After } else { Section::Each };
        let start = match node.op {
            Op::Loss(op) => Some(Kernel::LossGradient(op)),
            Op::Likelihood(op) => Some(Kernel::LikelihoodGradient(op)),
            _ => None,
        };
        if let Some(kernel) = start.filter(|_| slot.uses > 0) {
            return self.contribute(inputs[0], kernel, &self.values(inputs));
        }
        let Some(gradient) = slot.gradient else { return };
        match node.op {
            Op::Parameter { .. } | Op::Constant(_) | Op::Gather(_) | Op::History(_) | Op::Zeros | Op::Detach => {}
            Op::Loss(_) | Op::Likelihood(_) => {}
            Op::Overwrite { .. }
            | Op::Pick(_)
            | Op::WindowScale(_)
            | Op::Standardise(_)
            | Op::Restore
            | Op::Magnitude
            | Op::MovingAverage(_)
            | Op::AttentionShares(_)
            | Op::Recall(_)
            | Op::Quantile(_)
            | Op::Draw(_)
            | Op::Ranks => {
                panic!("{:?} has no gradient, but a loss depends on it", node.op)
            }
            Op::Embed(op) => {
                self.contribute(inputs[0], Kernel::EmbedGradient(op), &[gradient]);
                self.contribute(inputs[1], Kernel::ColumnSums, &[gradient]);
            }
            Op::Trend(op) => self.contribute(inputs[0], Kernel::TrendGradient(op), &[gradient, self.value(inputs[1])]),
            Op::Basis(op) => self.contribute(inputs[0], Kernel::BasisGradient(op), &[gradient]),
            Op::Events(op) => self.contribute(inputs[0], Kernel::EventsGradient(op), &[gradient]),
            Op::Covariate(op) => self.contribute(inputs[0], Kernel::CovariateGradient(op), &[gradient]),
            Op::Lookup(op) => self.contribute(inputs[0], Kernel::LookupGradient(op), &[gradient]),
            Op::Residual(op) => self.contribute(inputs[0], Kernel::ResidualGradient(op), &[gradient]),
            Op::Linear { relu: false } => self.linear_gradients(inputs, gradient),
            Op::Linear { relu: true } => {
                let gradient = self.compute(Kernel::ReluGradient, &[gradient, self.value(tensor)], node.shape);
                self.linear_gradients(inputs, gradient);
            }
            Op::Sum => inputs.iter().for_each(|&term| self.contribute(term, Kernel::Copy, &[gradient])),
            Op::Multiply(op) => {
                for (own, other) in [(0, 1), (1, 0)] {
                    self.contribute(inputs[own], Kernel::Multiply(op), &[gradient, self.value(inputs[other])]);
                }
            }
            Op::Concat => {
                let mut first = 0;
                for &part in inputs {
                    self.contribute(part, Kernel::Columns { first }, &[gradient]);
                    first += self.graph.shape(part).cols;
                }
            }
            Op::Columns { first } => self.contribute_part(inputs[0], Kernel::Insert { first }, &[gradient]),
            Op::Reshape => {
                self.contribute(inputs[0], Kernel::Copy, &[Operand { shape: self.graph.shape(inputs[0]), ..gradient }]);
            }
            Op::Transpose => self.contribute(inputs[0], Kernel::Transpose, &[gradient]),
            Op::Repeat(op) => self.contribute(inputs[0], Kernel::RepeatGradient(op), &[gradient]),
            Op::Embedding(op) => self.contribute(inputs[0], Kernel::EmbeddingGradient(op), &[gradient]),
            Op::Activation(op) => {
                self.contribute(inputs[0], Kernel::ActivationGradient(op), &[gradient, self.value(tensor)]);
            }
            Op::Gate(op) => self.contribute(inputs[0], Kernel::GateGradient(op), &[gradient, self.value(inputs[0])]),
            Op::Dropout(op) => self.contribute(inputs[0], Kernel::Dropout(op), &[gradient]),
            Op::Norm(op) => {
                let read = [gradient, self.value(inputs[0]), self.value(inputs[1]), slot.tape[0]];
                self.contribute_with_sides(inputs[0], Kernel::NormGradient(op), &read, &inputs[1..]);
            }
            Op::Softmax => self.contribute(inputs[0], Kernel::SoftmaxGradient, &[gradient, self.value(tensor)]),
            Op::Weigh(op) => {
                self.contribute_part(inputs[1], Kernel::WeighGradient(op), &[gradient, self.value(inputs[0])]);
                self.contribute(inputs[0], Kernel::Weigh(op), &[gradient, self.value(inputs[1])]);
            }
            Op::Pool(op) => self.contribute(inputs[0], Kernel::PoolGradient(op), &[gradient, self.value(inputs[0])]),
            Op::Lstm(op) => {
                let read = [vec![gradient, slot.tape[0], self.value(inputs[1])], self.values(&inputs[3..])].concat();
                let (gates, state) =
                    (self.buffer(self.graph.shape(inputs[0])), self.buffer(self.graph.shape(inputs[2])));
                self.emit(Kernel::LstmGradient(op), &read, gates, &[state], false);
                self.contribute(inputs[1], Kernel::Product(WEIGHTS_GRADIENT), &[slot.tape[1], gates]);
                self.contribute(inputs[0], Kernel::Copy, &[gates]);
                self.contribute(inputs[2], Kernel::Copy, &[state]);
            }
            Op::Attention(op) => {
                let read = [vec![gradient], self.values(inputs)].concat();
                self.contribute_with_sides(inputs[0], Kernel::AttentionGradient(op), &read, &inputs[1..3]);
            }
            Op::Rotate(op) => {
                let back = Rotate { backwards: !op.backwards };
                self.contribute(inputs[0], Kernel::Rotate(back), &[gradient, self.value(inputs[1])]);
            }
        }
    }

    fn linear_gradients(&mut self, inputs: &[Tensor], gradient: Operand) {
        // The weights' gradient goes first: it is the input's last reader, so the input's own
        // gradient can then take its place while that is still in the cache.
        self.contribute(inputs[1], Kernel::Product(WEIGHTS_GRADIENT), &[self.value(inputs[0]), gradient]);
        if let Some(&bias) = inputs.get(2) {
            self.contribute(bias, Kernel::ColumnSums, &[gradient]);
        }
        self.contribute(inputs[0], Kernel::Product(INPUT_GRADIENT), &[gradient, self.value(inputs[1])]);
    }
}

const WEIGHTS_GRADIENT: Product = Product { left_transposed: true, right_transposed: false, relu: false };
const INPUT_GRADIENT: Product = Product { left_transposed: false, right_transposed: true, relu: false };
