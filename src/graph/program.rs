//! A lowered graph: what a device compiles.

use std::ops::Range;

use super::{Kernel, Penalty, Shape};

pub(crate) const MAX_INPUTS: usize = 5;
pub(crate) const MAX_SIDES: usize = 2;

/// An offset, in floats, into one of a plan's flat buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Weights(usize),
    /// Laid out like the weights. Kernels only ever add to it, so batches accumulate.
    Gradient(usize),
    Constants(usize),
    Arena(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operand {
    pub(crate) place: Place,
    pub(crate) shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Gather,
    Forward,
    Backward,
}

/// A device may run a batch in parts. Work on the weights alone need not be repeated for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Section {
    /// Once: what follows from the weights alone.
    Before,
    /// For each part of the batch.
    Each,
    /// Once: the gradients of what was computed before.
    After,
}

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub(crate) kernel: Kernel,
    pub(crate) inputs: Vec<Operand>,
    pub(crate) output: Operand,
    /// Further outputs, which lie in the arena and are always set whole.
    pub(crate) sides: Vec<Operand>,
    /// Whether the kernel adds to its output instead of setting it.
    pub(crate) adds: bool,
    pub(crate) stage: Stage,
    pub(crate) section: Section,
}

impl Instruction {
    pub(crate) fn outputs(&self) -> impl Iterator<Item = &Operand> {
        [&self.output].into_iter().chain(&self.sides)
    }

    pub(crate) fn flops(&self, windows: usize) -> u64 {
        let inputs: Vec<Shape> = self.inputs.iter().map(|input| input.shape).collect();
        self.kernel.flops(&inputs, self.output.shape, windows)
    }
}

/// Kernels in the order in which they run, section after section. Until [`Program::lay_out`], a place in the arena is
/// only a buffer's number.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(crate) instructions: Vec<Instruction>,
    /// What the graph was asked for, of each window.
    pub(crate) results: Vec<Operand>,
    /// The share of the batch's loss that the windows in hand have.
    pub(crate) loss: Option<Operand>,
    pub(crate) constants: Vec<f32>,
    pub(crate) weights_len: usize,
    /// They are no part of the loss or its gradient. The optimiser applies them.
    pub(crate) penalties: Vec<Penalty>,
    /// What Adam multiplies each weight's rate by. It is empty if that is 1 for all.
    pub(crate) paces: Vec<f32>,
}

impl Program {
    /// The numbers of a section's instructions.
    pub(crate) fn section(&self, section: Section) -> Range<usize> {
        let steps = &self.instructions;
        steps.partition_point(|step| step.section < section)..steps.partition_point(|step| step.section <= section)
    }

    pub(crate) fn trains(&self) -> bool {
        self.instructions.iter().any(|step| step.stage == Stage::Backward)
    }

    pub(crate) fn flops(&self, windows: usize) -> u64 {
        self.instructions.iter().map(|instruction| instruction.flops(windows)).sum()
    }
}
