//! The memory plan: every intermediate value gets an offset in one arena.

use std::ops::Range;

use super::{ALIGNMENT, Operand, Place, Program, Section};

/// Whether buffers that are never alive together may share memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reuse {
    On,
    Off,
}

fn buffer(operand: &Operand) -> Option<usize> {
    match operand.place {
        Place::Arena(buffer) => Some(buffer),
        _ => None,
    }
}

impl Program {
    /// Turns buffer numbers into offsets, for batches of up to `windows`. Returns the arena's
    /// length. Each buffer takes the lowest gap that fits, which keeps the hot part small.
    pub(crate) fn lay_out(&mut self, windows: usize, reuse: Reuse) -> usize {
        let written = || self.instructions.iter().flat_map(|step| step.outputs()).filter_map(buffer);
        let count = written().max().map_or(0, |last| last + 1);
        let last_use = if reuse == Reuse::On { self.last_uses(count) } else { vec![usize::MAX; count] };

        let mut offsets: Vec<Option<usize>> = vec![None; count];
        // Sorted by offset.
        let mut live: Vec<(Range<usize>, usize)> = Vec::new();
        let mut arena_len = 0;
        for (index, step) in self.instructions.iter().enumerate() {
            live.retain(|(_, owner)| last_use[*owner] >= index);
            for operand in step.outputs() {
                let Some(output) = buffer(operand).filter(|&output| offsets[output].is_none()) else { continue };
                let spent_input = step
                    .inputs
                    .first()
                    .and_then(buffer)
                    .filter(|&input| step.kernel.rewrites_input() && last_use[input] == index);
                if let Some((range, owner)) = live.iter_mut().find(|(_, owner)| Some(*owner) == spent_input) {
                    (offsets[output], *owner) = (Some(range.start), output);
                    continue;
                }
                let len = operand.shape.len(windows).next_multiple_of(ALIGNMENT);
                let (mut start, mut position) = (0, 0);
                while let Some((taken, _)) = live.get(position).filter(|(taken, _)| taken.start < start + len) {
                    (start, position) = (taken.end, position + 1);
                }
                live.insert(position, (start..start + len, output));
                offsets[output] = Some(start);
                arena_len = arena_len.max(start + len);
            }
        }

        let steps = self.instructions.iter_mut();
        let operands = steps.flat_map(|step| step.inputs.iter_mut().chain([&mut step.output]).chain(&mut step.sides));
        for operand in operands.chain(&mut self.results).chain(&mut self.loss) {
            if let Some(number) = buffer(operand) {
                operand.place = Place::Arena(offsets[number].expect("a buffer is written before it is read"));
            }
        }
        arena_len
    }

    /// The number of the last instruction that needs each buffer.
    fn last_uses(&self, count: usize) -> Vec<usize> {
        let (mut last_use, mut is_early) = (vec![0; count], vec![false; count]);
        let repeated = self.section(Section::Each);
        for (index, step) in self.instructions.iter().enumerate() {
            for used in step.inputs.iter().chain(step.outputs()).filter_map(buffer) {
                is_early[used] |= step.section == Section::Before;
                // The next part of the batch needs it again.
                last_use[used] = if is_early[used] && step.section == Section::Each { repeated.end } else { index };
            }
        }
        self.results.iter().chain(&self.loss).filter_map(buffer).for_each(|result| last_use[result] = usize::MAX);
        last_use
    }
}
