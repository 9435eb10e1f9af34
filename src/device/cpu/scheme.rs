//! Every decision about a plan and every size in it, made before anything large is allocated.

use std::ops::Range;

use super::collector::{self, Piece};
use super::division::Division;
use super::kernels;
use super::rewrite::{self, Rewritten};
use crate::graph::{Instruction, Program, Reuse, Section};

/// The weights whose update repays a thread for its fork and join.
const WEIGHTS_PER_UPDATER: usize = 32 * 1024;

pub(super) struct Scheme {
    /// Rewritten, and laid out for one shard.
    pub(super) program: Program,
    /// The number that each instruction had in the program that was given.
    pub(super) numbers: Vec<usize>,
    pub(super) division: Division,
    /// The instructions that workers run, by [`Section`].
    pub(super) sections: [Range<usize>; 3],
    /// The instructions that collectors run.
    pub(super) deferred: Range<usize>,
    /// The runs of the gradient that a worker clears before a step.
    pub(super) accumulated: Vec<Range<usize>>,
    /// Each collector's run of the gradient.
    pub(super) runs: Vec<Vec<Piece>>,
    /// How many threads share the optimiser's work.
    pub(super) updaters: usize,
    pub(super) arena_len: usize,
    pub(super) worker_scratch_len: usize,
    pub(super) collector_scratch_len: usize,
    /// The length of the gradient and of each moment. A program that does not train has none.
    pub(super) trained_len: usize,
}

impl Scheme {
    pub(super) fn new(program: &Program, batch_size: usize, threads: usize, reuse: Reuse) -> Self {
        let division = Division::new(program, batch_size, threads);
        let trained_len = if program.trains() { program.weights_len } else { 0 };
        let Rewritten { mut program, numbers, deferred } = Rewritten::new(program, division, batch_size);
        let arena_len = program.lay_out(division.shard, reuse);
        let deferred = numbers.len() - deferred..numbers.len();
        let mut sections = [Section::Before, Section::Each, Section::After].map(|section| program.section(section));
        sections[Section::After as usize].end = deferred.start;
        let scratch_len = |steps: &[Instruction], windows: usize| {
            steps.iter().map(|step| kernels::scratch_len(step, windows)).max().unwrap_or(0)
        };
        let (accumulated, runs) = match trained_len {
            0 => Default::default(),
            _ => (
                rewrite::accumulated(&program),
                collector::assign(&program, deferred.clone(), division.workers, batch_size, threads),
            ),
        };
        // Each worker's rows are padded to a whole word of bf16, so allow them a window more.
        let gathered = division.workers * (division.shard + 1);
        Self {
            worker_scratch_len: scratch_len(&program.instructions[..deferred.start], division.shard),
            collector_scratch_len: scratch_len(&program.instructions[deferred.clone()], gathered),
            updaters: (trained_len / WEIGHTS_PER_UPDATER).clamp(1, threads),
            program,
            numbers,
            division,
            sections,
            deferred,
            accumulated,
            runs,
            arena_len,
            trained_len,
        }
    }

    /// Whether a batch of `windows` needs a pool.
    #[inline]
    pub(super) fn forks(&self, windows: usize) -> bool {
        // A step of training may be larger than the batch that is asked about.
        let workers = if self.trained_len > 0 { self.division.workers } else { self.division.parts(windows).count };
        workers.max(self.runs.len()).max(self.updaters) > 1
    }

    pub(super) fn spare_scratch_len(&self) -> usize {
        self.worker_scratch_len.max(self.collector_scratch_len)
    }

    /// The memory that a plan uses once all of its workers have run.
    pub(super) fn bytes(&self) -> u64 {
        let Self { program, division, .. } = self;
        let deferred = program.instructions[self.deferred.clone()].iter().map(|step| step.output.shape.len(0));
        let own_gradient = self.trained_len - deferred.sum::<usize>();
        let counts = [
            (1, program.weights_len + program.constants.len() + program.paces.len()),
            (3, self.trained_len),
            (division.workers - 1, own_gradient),
            (division.workers, self.arena_len + self.worker_scratch_len),
            (self.runs.len(), self.collector_scratch_len),
        ];
        let floats: f64 = counts.into_iter().map(|(count, len)| count as f64 * len as f64).sum();
        (floats * size_of::<f32>() as f64) as u64
    }
}
