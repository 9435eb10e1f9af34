//! The op cases on every instruction set that this CPU has, and what only the CPU promises.

mod optimiser;
mod plans;

use std::sync::Arc;

use super::isa::Isa;
use super::plan::CpuPlan;
use crate::device::cases::{Subject, Trial, sequences, shared_tests, trials};
use crate::device::{Plan, State};
use crate::graph::{Kernel, Operand, Place, Reuse};
use crate::threads::Threads;

impl Trial {
    fn plan(&self, isa: Isa, trains: bool, batch_size: usize, reuse: Reuse) -> CpuPlan {
        let mut plan = CpuPlan::new(isa, Threads::ONE, &self.program(trains), batch_size, reuse).unwrap();
        plan.bind(self.frame.clone()).unwrap();
        plan.write(State::Weights, &self.weights).unwrap();
        plan
    }
}

impl Subject for Isa {
    fn available() -> impl Iterator<Item = Self> {
        Self::available()
    }

    fn reference() -> Self {
        Self::Reference
    }

    fn name(self) -> &'static str {
        self.name()
    }

    fn forward(self, trial: &Trial, batch_size: usize, out: &mut [f32]) {
        trial.plan(self, false, batch_size, Reuse::On).forward(&trial.origins, out).unwrap();
    }

    fn differentiate(self, trial: &Trial, batch_size: usize, noise: u64) -> (f32, Vec<f32>) {
        let mut plan = trial.plan(self, true, batch_size, Reuse::On);
        (plan.differentiate(&trial.origins, noise, false), plan.workers[0].gradient.to_vec())
    }
}

shared_tests!(Isa);

#[cfg(target_arch = "aarch64")]
#[test]
fn the_cases_reach_neon() {
    assert_eq!(Isa::available().next().unwrap().name(), "neon");
}

/// Before each kernel, all of the arena that holds no value still to be read is filled with NaN.
/// So the run also shows that no kernel reads, or writes, past the ends of its operands.
#[test]
fn reusing_the_arena_changes_no_bit() {
    let bits = |values: &[f32]| values.iter().map(|value| value.to_bits()).collect::<Vec<_>>();
    for (trial, isa) in trials().flat_map(|trial| {
        let trial = Arc::new(trial);
        Isa::available().map(move |isa| (trial.clone(), isa))
    }) {
        let windows = trial.origins.len();
        let mut spacious = trial.plan(isa, trial.trains, windows, Reuse::Off);
        let mut result = vec![0.0; if trial.trains { 1 } else { trial.graph.shape(trial.output).len(windows) }];
        if trial.trains {
            result[0] = spacious.differentiate(&trial.origins, 0, false);
        } else {
            spacious.forward(&trial.origins, &mut result).unwrap();
        }

        let mut tight = trial.plan(isa, trial.trains, windows, Reuse::On);
        let (shared, workers) = tight.split(windows, 0, false);
        let (worker, program) = (&mut workers[0], shared.program);
        let cells = |operand: &Operand| match operand.place {
            Place::Arena(offset) => offset..offset + operand.shape.len(windows),
            _ => 0..0,
        };
        let result_cells = cells(program.loss.as_ref().or(program.results.first()).unwrap());
        for (index, instruction) in program.instructions.iter().enumerate() {
            let mut needed = vec![false; worker.arena.len()];
            needed[result_cells.clone()].fill(true);
            for later in program.instructions[index..].iter().rev() {
                needed[cells(&later.output)].fill(later.adds || matches!(later.kernel, Kernel::Insert { .. }));
                later.sides.iter().for_each(|side| needed[cells(side)].fill(false));
                later.inputs.iter().for_each(|input| needed[cells(input)].fill(true));
            }
            worker.arena.iter_mut().zip(needed).filter(|(_, needed)| !needed).for_each(|(cell, _)| *cell = f32::NAN);
            let mut expected = bits(&worker.arena);
            worker.execute(&shared, instruction, &trial.origins);
            for output in instruction.outputs() {
                expected[cells(output)].copy_from_slice(&bits(&worker.arena[cells(output)]));
            }
            assert!(bits(&worker.arena) == expected, "{}: {instruction:?} wrote outside its output", trial.name);
        }
        assert_eq!(worker.arena[result_cells], result, "{}", trial.name);
        assert!(bits(&worker.gradient) == bits(&spacious.workers[0].gradient), "{} on {}", trial.name, isa.name());
        assert!(worker.arena.len() <= spacious.workers[0].arena.len());
    }
}

#[test]
fn no_window_depends_on_the_rest_of_its_batch() {
    for trial in trials().filter(|trial| trial.origins.len() > 8).chain(sequences::trials()) {
        for isa in Isa::available() {
            assert!(trial.values(isa, 1) == trial.values(isa, 40), "{} on {}", trial.name, isa.name());
        }
    }
}
