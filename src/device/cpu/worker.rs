//! One thread's arena and gradient, and the loop that runs a program over them.

use std::time::Instant;

use super::aligned::Aligned;
use super::fork::fork;
use super::isa::Isa;
use super::kernels::product::{Bf16, SpareThreads};
use super::kernels::{self, Call, Matrix};
use super::scheme::Scheme;
use crate::error::Result;
use crate::graph::{Instruction, MAX_SIDES, Operand, Place, Program, Section};
use crate::loader::Frame;

/// What all workers read during a step.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a> {
    pub(super) isa: Isa,
    pub(super) bf16: Option<Bf16>,
    pub(super) spare: &'a SpareThreads,
    /// The threads of the pool that the step runs in, or 1 if it is in none.
    pub(super) threads: usize,
    pub(super) scheme: &'a Scheme,
    pub(super) program: &'a Program,
    pub(super) frame: &'a Frame,
    pub(super) weights: &'a [f32],
    pub(super) batch_size: usize,
    pub(super) noise: u64,
    pub(super) timed: bool,
}

impl Shared<'_> {
    /// A [`fork`] in which threads that are not at work help with the others' products.
    #[inline]
    pub(super) fn fork<Member: Send, const N: usize>(
        &self,
        members: &mut [Member],
        buffers: [&mut [f32]; N],
        start: impl Fn(usize) -> usize + Sync,
        work: impl Fn(usize, &mut Member, [&mut [f32]; N]) + Sync,
    ) {
        let count = members.len();
        self.spare.reset(self.threads.saturating_sub(count));
        fork(members, buffers, start, |number, member, parts| {
            work(number, member, parts);
            if count > 1 {
                self.spare.enlist();
            }
        });
    }
}

// Apart in memory, so that workers do not write to one cache line.
#[repr(align(128))]
pub(super) struct Worker {
    pub(super) arena: Aligned,
    scratch: Aligned,
    pub(super) gradient: Aligned,
    /// Whether the gradient holds part of this step's, so that every kernel must add to it.
    has_gradient: bool,
    /// Whether the arena holds what follows from the present weights alone.
    pub(super) is_prepared: bool,
    /// Its windows' share of the loss.
    pub(super) loss: f32,
    /// Seconds spent on each instruction in the latest timed step.
    pub(super) seconds: Vec<f64>,
}

impl Worker {
    pub(super) fn new(scheme: &Scheme, number: usize) -> Result<Self> {
        // Only the first worker's gradient receives the deferred products.
        let zeros = if number == 0 || scheme.deferred.is_empty() { Aligned::zeros } else { Aligned::sparse };
        Ok(Self {
            arena: Aligned::zeros(scheme.arena_len, "the activations")?,
            scratch: Aligned::zeros(scheme.worker_scratch_len, "the activations")?,
            gradient: zeros(scheme.trained_len, "the gradient")?,
            has_gradient: false,
            is_prepared: false,
            loss: 0.0,
            seconds: vec![0.0; if scheme.trained_len > 0 { scheme.numbers.len() } else { 0 }],
        })
    }

    /// Makes the gradient of `origins` this worker's, or `adds` it, and notes their part of the loss.
    pub(super) fn accumulate(&mut self, shared: &Shared, origins: &[u32], adds: bool) {
        (self.loss, self.has_gradient, self.is_prepared) = (0.0, adds, false);
        if !adds {
            shared.scheme.accumulated.iter().for_each(|run| self.gradient[run.clone()].fill(0.0));
            if shared.timed {
                self.seconds.fill(0.0);
            }
        }
        self.run(shared, Section::Before, &[]);
        for origins in origins.chunks(shared.scheme.division.shard) {
            self.run(shared, Section::Each, origins);
            (self.loss, self.has_gradient) = (self.loss + self.part_of_loss(shared), true);
        }
        self.has_gradient = adds;
        self.run(shared, Section::After, &[]);
    }

    /// Writes each window's results to its `width` of `out`.
    pub(super) fn forward(&mut self, shared: &Shared, origins: &[u32], mut out: &mut [f32], width: usize) {
        self.loss = 0.0;
        if !std::mem::replace(&mut self.is_prepared, true) {
            self.run(shared, Section::Before, &[]);
        }
        for origins in origins.chunks(shared.scheme.division.shard) {
            self.run(shared, Section::Each, origins);
            self.loss += self.part_of_loss(shared);
            let out = out.split_off_mut(..origins.len() * width).expect("there is a row for each window");
            let mut col = 0;
            for result in &shared.program.results {
                let cols = result.shape.len(1);
                for (out, values) in out.chunks_mut(width).zip(self.result(result, origins.len()).chunks(cols)) {
                    out[col..col + cols].copy_from_slice(values);
                }
                col += cols;
            }
        }
    }

    fn part_of_loss(&self, shared: &Shared) -> f32 {
        shared.program.loss.map_or(0.0, |loss| self.result(&loss, 0)[0])
    }

    pub(super) fn result(&self, result: &Operand, windows: usize) -> &[f32] {
        let Place::Arena(offset) = result.place else { unreachable!("results are computed") };
        &self.arena[offset..offset + result.shape.len(windows)]
    }

    fn run(&mut self, shared: &Shared, section: Section, origins: &[u32]) {
        let mut clock = shared.timed.then(Instant::now);
        for index in shared.scheme.sections[section as usize].clone() {
            self.execute(shared, &shared.program.instructions[index], origins);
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
        // Cutting the outputs out of the arena proves that nothing overlaps them.
        let mut arena = Pieces::of(&mut self.arena);
        let (out, adds) = match output.place {
            Place::Arena(offset) => (arena.take(offset, output.shape.len(windows)), instruction.adds),
            Place::Gradient(offset) => {
                (&mut self.gradient[offset..offset + output.shape.len(windows)], instruction.adds || self.has_gradient)
            }
            Place::Weights(_) | Place::Constants(_) => unreachable!("only the optimiser writes weights"),
        };
        let &Shared { frame, batch_size, noise, bf16, spare, .. } = shared;
        let (cols, scratch, inputs, sides) =
            (output.shape.cols, &mut *self.scratch, Default::default(), Default::default());
        // Filled where it lies: a tiny step would notice a copy of it.
        let mut call = Call { frame, origins, batch_size, noise, bf16, spare, inputs, out, cols, adds, sides, scratch };
        for (side, operand) in call.sides.iter_mut().zip(&instruction.sides) {
            let Place::Arena(offset) = operand.place else { unreachable!("sides lie in the arena") };
            *side = arena.take(offset, operand.shape.len(windows));
        }
        for (input, operand) in call.inputs.iter_mut().zip(&instruction.inputs) {
            let values = match operand.place {
                place if place == output.place => continue,
                Place::Weights(offset) => &shared.weights[offset..],
                Place::Constants(offset) => &shared.program.constants[offset..],
                Place::Arena(offset) => arena.from(offset),
                Place::Gradient(_) => unreachable!("only the optimiser reads the gradient"),
            };
            let (rows, cols) = (operand.shape.rows(windows), operand.shape.cols);
            *input = Matrix { values: &values[..rows * cols], rows, cols };
        }
        if kernel.rewrites_input() && instruction.inputs[0].place != output.place {
            call.out.copy_from_slice(call.inputs[0].values);
        }
        kernels::run(shared.isa, kernel, &mut call);
    }
}

/// What is left of the arena, each piece with its offset.
struct Pieces<'a> {
    pieces: [(usize, &'a mut [f32]); 2 + MAX_SIDES],
    count: usize,
}

impl<'a> Pieces<'a> {
    #[inline]
    fn of(arena: &'a mut [f32]) -> Self {
        let mut pieces: [(usize, &mut [f32]); 2 + MAX_SIDES] = Default::default();
        pieces[0].1 = arena;
        Self { pieces, count: 1 }
    }

    #[inline]
    fn holding(&self, offset: usize) -> usize {
        if self.count == 1 {
            return 0;
        }
        let holds = |(start, values): &(usize, &mut [f32])| (*start..start + values.len()).contains(&offset);
        self.pieces.iter().position(holds).expect("operands do not overlap")
    }

    #[inline]
    fn take(&mut self, offset: usize, len: usize) -> &'a mut [f32] {
        let (start, values) = &mut self.pieces[self.holding(offset)];
        let (before, rest) = std::mem::take(values).split_at_mut(offset - *start);
        let (taken, after) = rest.split_at_mut(len);
        *values = before;
        self.pieces[self.count] = (offset + len, after);
        self.count += 1;
        taken
    }

    #[inline]
    fn from(&self, offset: usize) -> &[f32] {
        let (start, values) = &self.pieces[self.holding(offset)];
        &values[offset - start..]
    }
}
