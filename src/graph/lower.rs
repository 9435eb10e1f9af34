//! Lowers a graph to a program.
//!
//! Sums cost nothing here. A term that only one sum uses is computed straight into that sum's
//! buffer, and on the way back it reads that sum's gradient in place.

use super::{
    ALIGNMENT, Dropout, Embedding, Graph, History, Instruction, Kernel, Lstm, Op, Operand, Place, Product, Program,
    Rows, Section, Shape, Stage, Tensor,
};

impl Graph {
    /// The program that computes `results`, with no dropout.
    pub(crate) fn forward(&self, results: &[Tensor]) -> Program {
        Lowering::new(self, results, None, false).finish()
    }

    /// The same, and `loss`, a sum of losses.
    pub(crate) fn forward_with_loss(&self, results: &[Tensor], loss: Tensor) -> Program {
        Lowering::new(self, results, Some(loss), false).finish()
    }

    /// The program that computes `loss`, and adds its gradient to the parameters'.
    pub(crate) fn forward_and_backward(&self, loss: Tensor) -> Program {
        let mut lowering = Lowering::new(self, &[], Some(loss), true);
        lowering.stage = Stage::Backward;
        (0..=loss.0).rev().for_each(|index| lowering.pass_gradient_on(Tensor(index)));
        lowering.finish()
    }
}

/// What lowering knows of one tensor.
#[derive(Clone, Default)]
pub(super) struct Slot {
    /// How many needed nodes, or results, read it.
    pub(super) uses: usize,
    /// Whether a parameter lies behind it. Other gradients are never computed.
    pub(super) trained: bool,
    /// Whether it follows from the weights alone.
    pub(super) early: bool,
    /// Whether it is computed straight into the one sum that reads it.
    summed: bool,
    value: Option<Operand>,
    /// What its kernel kept for the gradient.
    pub(super) tape: Vec<Operand>,
    pub(super) gradient: Option<Operand>,
}

pub(super) struct Lowering<'a> {
    pub(super) graph: &'a Graph,
    pub(super) slots: Vec<Slot>,
    trains: bool,
    buffers: usize,
    stage: Stage,
    pub(super) section: Section,
    program: Program,
}

impl<'a> Lowering<'a> {
    /// Computes the values, in the order in which the model asked for them.
    fn new(graph: &'a Graph, results: &[Tensor], loss: Option<Tensor>, trains: bool) -> Self {
        let program = Program {
            instructions: Vec::new(),
            results: Vec::new(),
            loss: None,
            constants: Vec::new(),
            weights_len: graph.weights_len(),
            penalties: graph.penalties.clone(),
            paces: Vec::new(),
        };
        let (slots, stage, section) = (vec![Slot::default(); graph.nodes.len()], Stage::Forward, Section::Each);
        let mut lowering = Self { graph, slots, trains, buffers: 0, stage, section, program };
        lowering.survey(results.iter().chain(&loss));
        for index in 0..graph.nodes.len() {
            if lowering.slots[index].uses > 0 && !lowering.slots[index].summed {
                lowering.slots[index].value = Some(lowering.evaluate(Tensor(index)));
            }
        }
        lowering.program.results = results.iter().map(|&result| lowering.value(result)).collect();
        lowering.program.loss = loss.map(|loss| lowering.value(loss));
        lowering
    }

    fn survey<'t>(&mut self, wanted: impl Iterator<Item = &'t Tensor>) {
        let nodes = &self.graph.nodes;
        wanted.for_each(|result| self.slots[result.0].uses += 1);
        for (index, node) in nodes.iter().enumerate().rev() {
            if self.slots[index].uses > 0 {
                node.inputs.iter().for_each(|input| self.slots[input.0].uses += 1);
            }
        }
        for (index, node) in nodes.iter().enumerate() {
            let inputs = || node.inputs.iter().map(|input| &self.slots[input.0]);
            let early = matches!(node.shape.rows, Rows::Fixed(_)) && inputs().all(|input| input.early);
            let trained = match node.op {
                Op::Parameter { .. } => true,
                Op::Detach => false,
                _ => inputs().any(|input| input.trained),
            };
            (self.slots[index].early, self.slots[index].trained) = (early, trained);
            let is_sum = node.op == Op::Sum && self.slots[index].uses > 0;
            for term in node.inputs.iter().filter(|_| is_sum) {
                // The gradient of a ReLU reads its value, which therefore needs a buffer of its own.
                let op = &nodes[term.0].op;
                let adds = self.kernel(op).is_some_and(|kernel| kernel.can_add()) && *op != Op::Linear { relu: true };
                self.slots[term.0].summed = adds && self.slots[term.0].uses == 1;
            }
        }
    }

    fn finish(mut self) -> Program {
        self.program.instructions.sort_by_key(|instruction| instruction.section);
        self.program
    }

    pub(super) fn buffer(&mut self, shape: Shape) -> Operand {
        self.buffers += 1;
        Operand { place: Place::Arena(self.buffers - 1), shape }
    }

    pub(super) fn emit(&mut self, kernel: Kernel, inputs: &[Operand], output: Operand, sides: &[Operand], adds: bool) {
        if adds && !kernel.can_add() {
            let part = self.buffer(output.shape);
            self.emit(kernel, inputs, part, sides, false);
            return self.emit(Kernel::Copy, &[part], output, &[], true);
        }
        let (stage, section) = (if kernel.loads() { Stage::Gather } else { self.stage }, self.section);
        let (inputs, sides) = (inputs.to_vec(), sides.to_vec());
        self.program.instructions.push(Instruction { kernel, inputs, output, sides, adds, stage, section });
    }

    pub(super) fn compute(&mut self, kernel: Kernel, inputs: &[Operand], shape: Shape) -> Operand {
        let output = self.buffer(shape);
        self.emit(kernel, inputs, output, &[], false);
        output
    }

    pub(super) fn value(&self, tensor: Tensor) -> Operand {
        self.slots[tensor.0].value.expect("a value is computed before it is read")
    }

    pub(super) fn values(&self, tensors: &[Tensor]) -> Vec<Operand> {
        tensors.iter().map(|&tensor| self.value(tensor)).collect()
    }

    fn evaluate(&mut self, tensor: Tensor) -> Operand {
        let node = &self.graph.nodes[tensor.0];
        self.section = if self.slots[tensor.0].early { Section::Before } else { Section::Each };
        match &node.op {
            Op::Parameter { offset } => Operand { place: Place::Weights(*offset), shape: node.shape },
            Op::Constant(values) => {
                let constants = &mut self.program.constants;
                let offset = constants.len();
                constants.extend(values);
                constants.resize(constants.len().next_multiple_of(ALIGNMENT), 0.0);
                Operand { place: Place::Constants(offset), shape: node.shape }
            }
            Op::Sum => {
                let sum = self.buffer(node.shape);
                for (index, &term) in node.inputs.iter().enumerate() {
                    if self.slots[term.0].summed {
                        self.run(term, sum, index > 0);
                    } else {
                        self.emit(Kernel::Copy, &[self.value(term)], sum, &[], index > 0);
                    }
                }
                sum
            }
            Op::Concat => {
                let (whole, mut first) = (self.buffer(node.shape), 0);
                for part in self.values(&node.inputs) {
                    self.emit(Kernel::Insert { first }, &[part], whole, &[], false);
                    first += part.shape.cols;
                }
                whole
            }
            &Op::Overwrite { first } => {
                let store = self.value(node.inputs[0]);
                self.emit(Kernel::Insert { first }, &[self.value(node.inputs[1])], store, &[], false);
                store
            }
            op if self.kernel(op).is_some() => {
                let value = self.buffer(node.shape);
                self.run(tensor, value, false);
                value
            }
            _ => Operand { shape: node.shape, ..self.value(node.inputs[0]) },
        }
    }

    /// Runs the kernel of `tensor`'s op, and keeps what its gradient will need.
    fn run(&mut self, tensor: Tensor, output: Operand, adds: bool) {
        let node = &self.graph.nodes[tensor.0];
        let inputs = self.values(&node.inputs);
        let tape = match node.op {
            _ if !(self.trains && self.slots[tensor.0].trained) => vec![],
            Op::Norm(_) => vec![Shape { cols: 2, ..node.shape }],
            Op::Lstm(_) => Lstm::tape(inputs[0].shape).to_vec(),
            _ => vec![],
        };
        let tape: Vec<Operand> = tape.into_iter().map(|shape| self.buffer(shape)).collect();
        self.emit(self.kernel(&node.op).expect("the op has a kernel"), &inputs, output, &tape, adds);
        self.slots[tensor.0].tape = tape;
    }

    /// The one kernel that computes `op`, if there is such.
    fn kernel(&self, op: &Op) -> Option<Kernel> {
        Some(match *op {
            Op::Parameter { .. } | Op::Constant(_) | Op::Sum | Op::Concat | Op::Overwrite { .. } => return None,
            Op::Reshape | Op::Detach => return None,
            Op::Dropout(_) if !self.trains => return None,
            Op::Embedding(op) if !self.trains => {
                Kernel::Embedding(Embedding { unknown: Dropout { rate: 0.0, ..op.unknown }, ..op })
            }
            Op::Gather(op) => Kernel::Gather(op),
            Op::Embed(op) => Kernel::Embed(op),
            Op::Trend(op) => Kernel::Trend(op),
            Op::Basis(op) => Kernel::Basis(op),
            Op::Events(op) => Kernel::Events(op),
            Op::Covariate(op) => Kernel::Covariate(op),
            Op::Lookup(op) => Kernel::Lookup(op),
            Op::Residual(op) => Kernel::Residual(op),
            Op::Linear { relu } => Kernel::Product(Product { relu, ..Product::default() }),
            Op::Multiply(op) => Kernel::Multiply(op),
            Op::Loss(loss) => Kernel::Loss(loss),
            Op::Zeros => Kernel::Zeros,
            Op::Columns { first } => Kernel::Columns { first },
            Op::Transpose => Kernel::Transpose,
            Op::Repeat(op) => Kernel::Repeat(op),
            Op::Pick(op) => Kernel::Pick(op),
            Op::History(op) => Kernel::History(History { augmentation: op.augmentation.filter(|_| self.trains), ..op }),
            Op::WindowScale(op) => Kernel::WindowScale(op),
            Op::Standardise(op) => Kernel::Standardise(op),
            Op::Restore => Kernel::Restore,
            Op::Magnitude => Kernel::Magnitude,
            Op::MovingAverage(op) => Kernel::MovingAverage(op),
            Op::Embedding(op) => Kernel::Embedding(op),
            Op::Activation(op) => Kernel::Activation(op),
            Op::Gate(op) => Kernel::Gate(op),
            Op::Dropout(op) => Kernel::Dropout(op),
            Op::Norm(op) => Kernel::Norm(op),
            Op::Softmax => Kernel::Softmax,
            Op::Weigh(op) => Kernel::Weigh(op),
            Op::Pool(op) => Kernel::Pool(op),
            Op::Lstm(op) => Kernel::Lstm(op),
            Op::Attention(op) => Kernel::Attention(op),
            Op::AttentionShares(op) => Kernel::AttentionShares(op),
            Op::Recall(op) => Kernel::Recall(op),
            Op::Rotate(op) => Kernel::Rotate(op),
            Op::Likelihood(op) => Kernel::Likelihood(op),
            Op::Quantile(op) => Kernel::Quantile(op),
            Op::Draw(op) => Kernel::Draw(op),
            Op::Ranks => Kernel::Ranks,
        })
    }
}
