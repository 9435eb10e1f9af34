//! The memory plan: every intermediate value gets an offset in one arena.

use std::ops::Range;

use super::{ALIGNMENT, Operand, Place, Program};

/// Whether buffers that are never alive together may share memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reuse {
    On,
    #[cfg(test)]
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
        let count = self.instructions.iter().filter_map(|step| buffer(&step.output)).max().map_or(0, |last| last + 1);
        let mut last_use = vec![usize::MAX; count];
        if reuse == Reuse::On {
            for (index, step) in self.instructions.iter().enumerate() {
                step.inputs.iter().chain([&step.output]).filter_map(buffer).for_each(|used| last_use[used] = index);
            }
            self.results.iter().filter_map(buffer).for_each(|result| last_use[result] = usize::MAX);
        }

        let mut offsets: Vec<Option<usize>> = vec![None; count];
        // Sorted by offset.
        let mut live: Vec<(Range<usize>, usize)> = Vec::new();
        let mut arena_len = 0;
        for (index, step) in self.instructions.iter().enumerate() {
            live.retain(|(_, owner)| last_use[*owner] >= index);
            let Some(output) = buffer(&step.output).filter(|&output| offsets[output].is_none()) else { continue };
            let spent_input = step
                .inputs
                .first()
                .and_then(buffer)
                .filter(|&input| step.kernel.rewrites_input() && last_use[input] == index);
            if let Some((range, owner)) = live.iter_mut().find(|(_, owner)| Some(*owner) == spent_input) {
                (offsets[output], *owner) = (Some(range.start), output);
                continue;
            }
            let len = step.output.shape.len(windows).next_multiple_of(ALIGNMENT);
            let (mut start, mut position) = (0, 0);
            while let Some((taken, _)) = live.get(position).filter(|(taken, _)| taken.start < start + len) {
                (start, position) = (taken.end, position + 1);
            }
            live.insert(position, (start..start + len, output));
            offsets[output] = Some(start);
            arena_len = arena_len.max(start + len);
        }

        let operands = self.instructions.iter_mut().flat_map(|step| step.inputs.iter_mut().chain([&mut step.output]));
        for operand in operands.chain(&mut self.results) {
            if let Some(number) = buffer(operand) {
                operand.place = Place::Arena(offsets[number].expect("a buffer is written before it is read"));
            }
        }
        arena_len
    }
}
