//! A lowered graph: what a device compiles.

use super::{Kernel, Penalty, Shape};

/// An offset, in floats, into one of a plan's flat buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub(crate) kernel: Kernel,
    pub(crate) inputs: Vec<Operand>,
    pub(crate) output: Operand,
    /// Whether the kernel adds to its output instead of setting it.
    pub(crate) adds: bool,
    pub(crate) stage: Stage,
}

impl Instruction {
    pub(crate) fn flops(&self, windows: usize) -> u64 {
        let inputs: Vec<Shape> = self.inputs.iter().map(|input| input.shape).collect();
        self.kernel.flops(&inputs, self.output.shape, windows)
    }
}

/// Kernels in the order in which they run. Until [`Program::lay_out`], a place in the arena is
/// only a buffer's number.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(crate) instructions: Vec<Instruction>,
    /// What the graph was asked for. A training program has one result, the loss.
    pub(crate) results: Vec<Operand>,
    pub(crate) constants: Vec<f32>,
    pub(crate) weights_len: usize,
    /// They are no part of the loss or its gradient. The optimiser applies them.
    pub(crate) penalties: Vec<Penalty>,
    /// What Adam multiplies each weight's rate by. It is empty if that is 1 for all.
    pub(crate) paces: Vec<f32>,
}

impl Program {
    pub(crate) fn flops(&self, windows: usize) -> u64 {
        self.instructions.iter().map(|instruction| instruction.flops(windows)).sum()
    }
}
