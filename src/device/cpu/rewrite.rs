//! What the CPU changes in a program before it lays it out. No rewrite changes what is computed.

use std::collections::HashMap;
use std::ops::Range;

use super::division::Division;
use super::kernels::product::MOST_TERMS;
use crate::graph::{Instruction, Kernel, Operand, Place, Program, Rows, Section, Shape};

/// A smaller gradient is as quickly cleared along with its neighbours.
const FEWEST_SET: usize = 1024;
/// A smaller gradient stays in each worker's cache, where summing it costs less than a second fork.
const FEWEST_DEFERRED: usize = 16 * 1024;

pub(super) struct Rewritten {
    pub(super) program: Program,
    /// The number that each instruction had before.
    pub(super) numbers: Vec<usize>,
    /// How many of the last instructions are weights' gradients that no worker computes. They are
    /// computed for the whole batch at once, from rows that stay in the workers' arenas.
    pub(super) deferred: usize,
}

impl Rewritten {
    pub(super) fn new(program: &Program, division: Division, batch_size: usize) -> Self {
        let numbers = (0..program.instructions.len()).collect();
        let mut rewritten = Self { program: program.clone(), numbers, deferred: 0 };
        if program.trains() {
            rewritten.fuse_masks();
            rewritten.set_gradients();
            if (2..=MOST_TERMS).contains(&division.workers) && division.workers * division.shard >= batch_size {
                rewritten.defer_gradients(division.workers, batch_size);
            }
        }
        rewritten
    }

    /// Keeps the instructions at `order`, in that order.
    fn arrange(&mut self, order: &[usize]) {
        self.program.instructions = order.iter().map(|&at| self.program.instructions[at].clone()).collect();
        self.numbers = order.iter().map(|&at| self.numbers[at]).collect();
    }

    /// A product that completes the gradient of a ReLU's value masks it too, in its registers.
    fn fuse_masks(&mut self) {
        let (uses, steps) = (Uses::of(&self.program), &mut self.program.instructions);
        let (mut kept, mut renamed) = (Vec::new(), HashMap::new());
        for at in 0..steps.len() {
            let Instruction { inputs, output, sides, .. } = &mut steps[at];
            for operand in inputs.iter_mut().chain([output]).chain(sides) {
                operand.place = *renamed.get(&operand.place).unwrap_or(&operand.place);
            }
            let masking = (steps[at].kernel == Kernel::ReluGradient).then(|| steps[at].inputs[0].place);
            let product = masking.and_then(|gradient| uses.0.get(&gradient)).filter(|uses| uses.reads == 1);
            match product.map(|uses| uses.last_write).filter(|&product| is_bare_product(&steps[product])) {
                Some(product) if steps[product].section == steps[at].section => {
                    let no_bias = Operand { place: Place::Constants(0), shape: Shape::fixed(0, 0) };
                    let mask = steps[at].inputs[1];
                    steps[product].inputs.extend([no_bias, mask]);
                    renamed.insert(steps[at].output.place, steps[product].output.place);
                }
                _ => kept.push(at),
            }
        }
        self.arrange(&kept);
    }

    /// A product that is the only source of a large gradient sets it in a step's first shard, so
    /// that it is neither cleared nor read. Here `adds` comes to mean "in the first shard too".
    fn set_gradients(&mut self) {
        let uses = Uses::of(&self.program);
        for step in self.program.instructions.iter_mut().filter(|step| is_bare_product(step)) {
            let is_only = matches!(step.output.place, Place::Gradient(_)) && uses.0[&step.output.place].writes == 1;
            step.adds &= !(is_only && step.output.shape.len(0) >= FEWEST_SET);
        }
    }

    /// Where the workers' copies of a gradient would be larger than the rows that it comes from,
    /// they share the rows instead.
    fn defer_gradients(&mut self, workers: usize, batch_size: usize) {
        let (uses, steps) = (Uses::of(&self.program), &mut self.program.instructions);
        let (deferred, kept): (Vec<usize>, Vec<usize>) = (0..steps.len()).partition(|&at| {
            let step = &steps[at];
            let is_final = |input: &Operand| {
                matches!((input.place, input.shape.rows), (Place::Arena(_), Rows::Batch(_)))
                    && uses.0[&input.place].last_write < at
            };
            let size = step.output.shape.len(0);
            sets_gradient(step)
                && step.inputs.iter().all(is_final)
                && size >= FEWEST_DEFERRED
                && workers * size > step.inputs[1].shape.len(batch_size)
        });
        deferred.iter().for_each(|&at| steps[at].section = Section::After);
        self.deferred = deferred.len();
        self.arrange(&[kept, deferred].concat());
    }
}

fn is_bare_product(step: &Instruction) -> bool {
    matches!(step.kernel, Kernel::Product(op) if !op.relu) && step.inputs.len() == 2
}

fn sets_gradient(step: &Instruction) -> bool {
    matches!(step.output.place, Place::Gradient(_)) && !step.adds
}

/// Where in the gradient an instruction writes.
pub(super) fn gradient_range(step: &Instruction) -> Range<usize> {
    let Place::Gradient(offset) = step.output.place else { unreachable!("it computes a parameter's gradient") };
    offset..offset + step.output.shape.len(0)
}

/// The runs of the gradient that no product sets.
pub(super) fn accumulated(program: &Program) -> Vec<Range<usize>> {
    let mut set: Vec<_> = program.instructions.iter().filter(|step| sets_gradient(step)).map(gradient_range).collect();
    set.sort_by_key(|range| range.start);
    let starts = std::iter::once(0).chain(set.iter().map(|range| range.end));
    let ends = set.iter().map(|range| range.start).chain([program.weights_len]);
    starts.zip(ends).map(|(start, end)| start..end).filter(|run| !run.is_empty()).collect()
}

#[derive(Default)]
struct Use {
    reads: usize,
    writes: usize,
    last_write: usize,
}

struct Uses(HashMap<Place, Use>);

impl Uses {
    fn of(program: &Program) -> Self {
        let mut uses: HashMap<Place, Use> = HashMap::new();
        for (at, step) in program.instructions.iter().enumerate() {
            step.inputs.iter().for_each(|input| uses.entry(input.place).or_default().reads += 1);
            for output in step.outputs() {
                let written = uses.entry(output.place).or_default();
                (written.writes, written.last_write) = (written.writes + 1, at);
            }
        }
        Self(uses)
    }
}
