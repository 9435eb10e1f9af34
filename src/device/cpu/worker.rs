//! One thread's arena and gradient, and the loop that runs a program over them.

use std::ops::Range;
use std::time::Instant;

use super::aligned::Aligned;
use super::isa::Isa;
use super::kernels::{self, Call, Matrix};
use crate::error::Result;
use crate::graph::{Instruction, Operand, Place, Program};
use crate::loader::Frame;

/// What all workers read during a step.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a> {
    pub(super) isa: Isa,
    pub(super) program: &'a Program,
    pub(super) frame: &'a Frame,
    pub(super) weights: &'a [f32],
    /// The most windows that an arena holds.
    pub(super) shard: usize,
    pub(super) batch_size: usize,
    pub(super) timed: bool,
}

// Apart in memory, so that workers do not write to one cache line.
#[repr(align(128))]
pub(super) struct Worker {
    pub(super) arena: Aligned,
    scratch: Aligned,
    pub(super) gradient: Aligned,
    pub(super) loss: f32,
    /// Seconds spent on each instruction in the latest timed step.
    pub(super) seconds: Vec<f64>,
}

impl Worker {
    pub(super) fn new(program: &Program, arena_len: usize, shard: usize, gradient_len: usize) -> Result<Self> {
        let scratch_len = program.instructions.iter().map(|step| kernels::scratch_len(&step.kernel, shard)).max();
        Ok(Self {
            arena: Aligned::zeros(arena_len, "the activations")?,
            scratch: Aligned::zeros(scratch_len.unwrap_or(0), "the activations")?,
            gradient: Aligned::zeros(gradient_len, "the gradient")?,
            loss: 0.0,
            seconds: vec![0.0; program.instructions.len()],
        })
    }

    /// Adds the gradient of `origins` to this worker's, and notes their part of the loss.
    pub(super) fn accumulate(&mut self, shared: Shared, origins: &[u32]) {
        self.loss = 0.0;
        if shared.timed {
            self.seconds.fill(0.0);
        }
        for origins in origins.chunks(shared.shard) {
            self.run(shared, origins);
            self.loss += self.result(&shared.program.results[0], 0)[0];
        }
    }

    pub(super) fn forward(&mut self, shared: Shared, origins: &[u32], out: &mut [f32], width: usize) {
        for (origins, out) in origins.chunks(shared.shard).zip(out.chunks_mut(shared.shard * width)) {
            self.run(shared, origins);
            let mut col = 0;
            for result in &shared.program.results {
                let cols = result.shape.cols;
                for (out, values) in out.chunks_mut(width).zip(self.result(result, origins.len()).chunks(cols)) {
                    out[col..col + cols].copy_from_slice(values);
                }
                col += cols;
            }
        }
    }

    fn result(&self, result: &Operand, windows: usize) -> &[f32] {
        let Place::Arena(offset) = result.place else { unreachable!("results are computed") };
        &self.arena[offset..offset + result.shape.len(windows)]
    }

    fn run(&mut self, shared: Shared, origins: &[u32]) {
        let mut clock = shared.timed.then(Instant::now);
        for (index, instruction) in shared.program.instructions.iter().enumerate() {
            self.execute(&shared, instruction, origins);
            if let Some(clock) = &mut clock {
                let started = std::mem::replace(clock, Instant::now());
                self.seconds[index] += (*clock - started).as_secs_f64();
            }
        }
    }

    #[inline]
    pub(super) fn execute(&mut self, shared: &Shared, instruction: &Instruction, origins: &[u32]) {
        let Instruction { kernel, output, .. } = instruction;
        let windows = origins.len();
        let len = output.shape.len(windows);
        // Splitting the arena around the output proves that no input overlaps it.
        let (before, out, after): (&[f32], _, &[f32]) = match output.place {
            Place::Arena(offset) => split_around(&mut self.arena, offset..offset + len),
            Place::Gradient(offset) => (&self.arena, &mut self.gradient[offset..offset + len], &[]),
            Place::Weights(_) | Place::Constants(_) => unreachable!("only the optimiser writes weights"),
        };
        let mut inputs = [Matrix::default(); 3];
        for (input, operand) in inputs.iter_mut().zip(&instruction.inputs) {
            let values = match operand.place {
                place if place == output.place => continue,
                Place::Weights(offset) => &shared.weights[offset..],
                Place::Constants(offset) => &shared.program.constants[offset..],
                Place::Arena(offset) if offset < before.len() => &before[offset..],
                Place::Arena(offset) => &after[offset - before.len() - len..],
                Place::Gradient(_) => unreachable!("only the optimiser reads the gradient"),
            };
            let (rows, cols) = (operand.shape.rows(windows), operand.shape.cols);
            *input = Matrix { values: &values[..rows * cols], rows, cols };
        }
        if kernel.rewrites_input() && instruction.inputs[0].place != output.place {
            out.copy_from_slice(inputs[0].values);
        }
        let (cols, adds, scratch) = (output.shape.cols, instruction.adds, &mut *self.scratch);
        let mut call =
            Call { frame: shared.frame, origins, batch_size: shared.batch_size, inputs, out, cols, adds, scratch };
        kernels::run(shared.isa, kernel, &mut call);
    }
}

#[inline]
fn split_around(arena: &mut [f32], middle: Range<usize>) -> (&[f32], &mut [f32], &[f32]) {
    let (rest, after) = arena.split_at_mut(middle.end);
    let (before, middle) = rest.split_at_mut(middle.start);
    (before, middle, after)
}
