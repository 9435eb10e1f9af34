//! Lowers a graph to a program, and derives its gradients in reverse mode.
//!
//! Sums cost nothing here. A term that only one sum uses is computed straight into that sum's
//! buffer, and on the way back it reads that sum's gradient in place.

use super::{ALIGNMENT, Graph, Instruction, Kernel, Op, Operand, Place, Product, Program, Shape, Stage, Tensor};

const PLAIN: Product = Product { transposed: false, relu: false };

impl Graph {
    /// The program that computes `results`.
    pub(crate) fn forward(&self, results: &[Tensor]) -> Program {
        let mut lowering = Lowering::new(self, results);
        lowering.program.results = results.iter().map(|&result| lowering.value(result)).collect();
        lowering.program
    }

    /// The program that computes `loss`, a sum of losses, and adds its gradient to the parameters'.
    pub(crate) fn forward_and_backward(&self, loss: Tensor) -> Program {
        let mut lowering = Lowering::new(self, &[loss]);
        lowering.program.results = vec![lowering.value(loss)];
        lowering.stage = Stage::Backward;
        for index in (0..=loss.0).rev() {
            lowering.pass_gradient_on(Tensor(index));
        }
        lowering.program
    }
}

struct Lowering<'a> {
    graph: &'a Graph,
    /// How many needed nodes, or results, read each tensor.
    uses: Vec<usize>,
    /// Whether a parameter lies behind each tensor. Other gradients are never computed.
    trained: Vec<bool>,
    values: Vec<Option<Operand>>,
    gradients: Vec<Option<Operand>>,
    transposes: Vec<Option<Operand>>,
    buffers: usize,
    stage: Stage,
    program: Program,
}

impl<'a> Lowering<'a> {
    fn new(graph: &'a Graph, results: &[Tensor]) -> Self {
        let count = graph.nodes.len();
        let mut uses = vec![0; count];
        results.iter().for_each(|result| uses[result.0] += 1);
        for (index, node) in graph.nodes.iter().enumerate().rev() {
            if uses[index] > 0 {
                node.inputs.iter().for_each(|input| uses[input.0] += 1);
            }
        }
        let mut trained: Vec<bool> = Vec::with_capacity(count);
        for node in &graph.nodes {
            trained.push(match node.op {
                Op::Parameter { .. } => true,
                Op::Detach => false,
                _ => node.inputs.iter().any(|input| trained[input.0]),
            });
        }
        let program = Program {
            instructions: Vec::new(),
            results: Vec::new(),
            constants: Vec::new(),
            weights_len: graph.weights_len(),
            penalties: graph.penalties.clone(),
            paces: Vec::new(),
        };
        let [values, gradients, transposes] = [(); 3].map(|()| vec![None; count]);
        Self { graph, uses, trained, values, gradients, transposes, buffers: 0, stage: Stage::Forward, program }
    }

    fn buffer(&mut self, shape: Shape) -> Operand {
        self.buffers += 1;
        Operand { place: Place::Arena(self.buffers - 1), shape }
    }

    fn constant(&mut self, values: impl Iterator<Item = f32>, shape: Shape) -> Operand {
        let constants = &mut self.program.constants;
        let offset = constants.len();
        constants.extend(values);
        constants.resize(constants.len().next_multiple_of(ALIGNMENT), 0.0);
        Operand { place: Place::Constants(offset), shape }
    }

    fn emit(&mut self, kernel: Kernel, inputs: &[Operand], output: Operand, adds: bool) {
        if adds && kernel.rewrites_input() {
            let rewritten = self.compute(kernel, inputs, output.shape);
            return self.emit(Kernel::Copy, &[rewritten], output, true);
        }
        let stage = if matches!(kernel, Kernel::Gather(_)) { Stage::Gather } else { self.stage };
        self.program.instructions.push(Instruction { kernel, inputs: inputs.to_vec(), output, adds, stage });
    }

    fn compute(&mut self, kernel: Kernel, inputs: &[Operand], shape: Shape) -> Operand {
        let output = self.buffer(shape);
        self.emit(kernel, inputs, output, false);
        output
    }

    /// The value of `tensor`, computed now if it has not been.
    fn value(&mut self, tensor: Tensor) -> Operand {
        if let Some(value) = self.values[tensor.0] {
            return value;
        }
        let node = &self.graph.nodes[tensor.0];
        let value = match &node.op {
            Op::Parameter { offset } => Operand { place: Place::Weights(*offset), shape: node.shape },
            Op::Constant(values) => self.constant(values.iter().copied(), node.shape),
            Op::Detach => self.value(node.inputs[0]),
            Op::Reshape => Operand { shape: node.shape, ..self.value(node.inputs[0]) },
            Op::Sum => {
                let sum = self.buffer(node.shape);
                for (index, &term) in node.inputs.iter().enumerate() {
                    self.add_term(term, sum, index > 0);
                }
                sum
            }
            op => {
                let inputs = self.inputs(tensor);
                self.compute(forward_kernel(op).expect("every other op has a kernel"), &inputs, node.shape)
            }
        };
        self.values[tensor.0] = Some(value);
        value
    }

    fn inputs(&mut self, tensor: Tensor) -> Vec<Operand> {
        self.graph.nodes[tensor.0].inputs.iter().map(|&input| self.value(input)).collect()
    }

    fn add_term(&mut self, term: Tensor, sum: Operand, adds: bool) {
        let op = &self.graph.nodes[term.0].op;
        // The gradient of a ReLU reads its value, which therefore needs a buffer of its own.
        let only_summed = self.uses[term.0] == 1 && *op != Op::Linear { relu: true };
        let (kernel, inputs) = match forward_kernel(op).filter(|_| only_summed) {
            Some(kernel) => (kernel, self.inputs(term)),
            None => (Kernel::Copy, vec![self.value(term)]),
        };
        self.emit(kernel, &inputs, sum, adds);
    }

    /// Adds what `kernel` computes to the gradient of `tensor`.
    fn contribute(&mut self, tensor: Tensor, kernel: Kernel, inputs: &[Operand]) {
        if !self.trained[tensor.0] {
            return;
        }
        let node = &self.graph.nodes[tensor.0];
        match (&node.op, self.gradients[tensor.0]) {
            (&Op::Parameter { offset }, _) => {
                self.emit(kernel, inputs, Operand { place: Place::Gradient(offset), shape: node.shape }, true);
            }
            (_, Some(gradient)) => self.emit(kernel, inputs, gradient, true),
            (_, None) if kernel == Kernel::Copy && self.uses[tensor.0] == 1 => {
                self.gradients[tensor.0] = Some(inputs[0])
            }
            (_, None) => self.gradients[tensor.0] = Some(self.compute(kernel, inputs, node.shape)),
        }
    }

    /// The gradient rules. The match has no wildcard, so an op without a rule does not build.
    fn pass_gradient_on(&mut self, tensor: Tensor) {
        let node = &self.graph.nodes[tensor.0];
        let inputs = node.inputs.as_slice();
        if let (Op::Loss(loss), 1..) = (&node.op, self.uses[tensor.0]) {
            let operands = self.inputs(tensor);
            return self.contribute(inputs[0], Kernel::LossGradient(*loss), &operands);
        }
        let Some(gradient) = self.gradients[tensor.0] else { return };
        match node.op {
            Op::Parameter { .. } | Op::Constant(_) | Op::Gather(_) | Op::Detach | Op::Loss(_) => {}
            Op::Embed(op) => {
                self.contribute(inputs[0], Kernel::EmbedGradient(op), &[gradient]);
                self.contribute(inputs[1], Kernel::ColumnSums, &[gradient]);
            }
            Op::Trend(op) => {
                let knots = self.value(inputs[1]);
                self.contribute(inputs[0], Kernel::TrendGradient(op), &[gradient, knots]);
            }
            Op::Basis(op) => self.contribute(inputs[0], Kernel::BasisGradient(op), &[gradient]),
            Op::Events(op) => self.contribute(inputs[0], Kernel::EventsGradient(op), &[gradient]),
            Op::Covariate(op) => self.contribute(inputs[0], Kernel::CovariateGradient(op), &[gradient]),
            Op::Lookup(op) => self.contribute(inputs[0], Kernel::LookupGradient(op), &[gradient]),
            Op::Residual(op) => self.contribute(inputs[0], Kernel::ResidualGradient(op), &[gradient]),
            Op::Linear { relu: false } => self.linear_gradients(inputs, gradient),
            Op::Linear { relu: true } => {
                let value = self.value(tensor);
                let gradient = self.compute(Kernel::ReluGradient, &[gradient, value], node.shape);
                self.linear_gradients(inputs, gradient);
            }
            Op::Sum => inputs.iter().for_each(|&term| self.contribute(term, Kernel::Copy, &[gradient])),
            Op::Multiply(op) => {
                for (own, other) in [(0, 1), (1, 0)] {
                    let other = self.value(inputs[other]);
                    self.contribute(inputs[own], Kernel::Multiply(op), &[gradient, other]);
                }
            }
            Op::Concat => {
                self.contribute(inputs[0], Kernel::Columns { first: 0 }, &[gradient]);
                self.contribute(inputs[1], Kernel::Columns { first: self.graph.shape(inputs[0]).cols }, &[gradient]);
            }
            Op::Reshape => {
                self.contribute(inputs[0], Kernel::Copy, &[Operand { shape: self.graph.shape(inputs[0]), ..gradient }]);
            }
        }
    }

    fn linear_gradients(&mut self, inputs: &[Tensor], gradient: Operand) {
        // The weights' gradient goes first: it is the input's last reader, so the input's own
        // gradient can then take its place while that is still in the cache.
        let input = self.value(inputs[0]);
        self.contribute(inputs[1], Kernel::Product(Product { transposed: true, ..PLAIN }), &[input, gradient]);
        if let Some(&bias) = inputs.get(2) {
            self.contribute(bias, Kernel::ColumnSums, &[gradient]);
        }
        if self.trained[inputs[0].0] {
            let transposed = self.transposes[inputs[1].0].unwrap_or_else(|| self.transposed(inputs[1]));
            self.transposes[inputs[1].0] = Some(transposed);
            self.contribute(inputs[0], Kernel::Product(PLAIN), &[gradient, transposed]);
        }
    }

    fn transposed(&mut self, matrix: Tensor) -> Operand {
        let node = &self.graph.nodes[matrix.0];
        let (rows, cols) = (node.shape.rows(0), node.shape.cols);
        let shape = Shape::fixed(cols, rows);
        match &node.op {
            Op::Constant(values) => {
                self.constant((0..values.len()).map(|at| values[at % rows * cols + at / rows]), shape)
            }
            _ => {
                let value = self.value(matrix);
                self.compute(Kernel::Transpose, &[value], shape)
            }
        }
    }
}

fn forward_kernel(op: &Op) -> Option<Kernel> {
    Some(match *op {
        Op::Parameter { .. } | Op::Constant(_) | Op::Sum | Op::Reshape | Op::Detach => return None,
        Op::Gather(op) => Kernel::Gather(op),
        Op::Embed(op) => Kernel::Embed(op),
        Op::Trend(op) => Kernel::Trend(op),
        Op::Basis(op) => Kernel::Basis(op),
        Op::Events(op) => Kernel::Events(op),
        Op::Covariate(op) => Kernel::Covariate(op),
        Op::Lookup(op) => Kernel::Lookup(op),
        Op::Residual(op) => Kernel::Residual(op),
        Op::Linear { relu } => Kernel::Product(Product { relu, ..PLAIN }),
        Op::Multiply(op) => Kernel::Multiply(op),
        Op::Concat => Kernel::Concat,
        Op::Loss(loss) => Kernel::Loss(loss),
    })
}
