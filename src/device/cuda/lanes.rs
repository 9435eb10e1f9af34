//! Which tasks may run side by side. A small model's kernels each fill a fraction of the card, so its
//! step lasts as long as its longest chain of them.
//!
//! A lane is a stream while the step is captured. The graph keeps only the order that follows.

use super::task::Task;

pub(super) const LANES: usize = 8;

/// The search is quadratic. Longer programs are unrolled loops, which are one chain anyway.
pub(super) const MAX_TASKS: usize = 4096;

#[derive(Clone, Debug, Default)]
pub(super) struct Placement {
    pub(super) lane: usize,
    /// The numbers of the tasks on other lanes that it waits for.
    pub(super) waits: Vec<usize>,
}

/// For each lane, the number of the latest of its tasks that are known to have ended.
type Clock = [Option<usize>; LANES];

fn merge(clock: &mut Clock, other: &Clock) {
    clock.iter_mut().zip(other).for_each(|(own, &other)| *own = other.max(*own));
}

pub(super) fn place(tasks: &[Task]) -> Vec<Placement> {
    if tasks.len() > MAX_TASKS {
        return vec![Placement::default(); tasks.len()];
    }
    let (mut placements, mut clocks): (Vec<Placement>, Vec<Clock>) = (Vec::new(), Vec::new());
    let mut tails = Clock::default();
    for (number, task) in tasks.iter().enumerate() {
        // Going backwards, a task that a later need already implies is passed over.
        let (mut clock, mut needs) = (Clock::default(), Vec::new());
        for earlier in (0..number).rev() {
            let is_implied = clock[placements[earlier].lane] >= Some(earlier);
            if !is_implied && (task.is_chained && earlier + 1 == number || task.conflicts_with(&tasks[earlier])) {
                merge(&mut clock, &clocks[earlier]);
                needs.push(earlier);
            }
        }
        // A lane whose work it must wait for anyway costs nothing. Otherwise the stalest is likeliest to be free.
        let lane = (0..LANES)
            .filter(|&lane| clock[lane] == tails[lane])
            .max_by_key(|&lane| (tails[lane], LANES - lane))
            .or((0..LANES).min_by_key(|&lane| tails[lane]))
            .unwrap_or(0);
        let before = tails[lane].map_or(Clock::default(), |tail| clocks[tail]);
        needs.retain(|&need| before[placements[need].lane] < Some(need));
        merge(&mut clock, &before);
        (clock[lane], tails[lane]) = (Some(number), Some(number));
        clocks.push(clock);
        placements.push(Placement { lane, waits: needs });
    }
    placements
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::cuda::source::Source;
    use crate::device::cuda::task::{Owner, Tasks, arguments};
    use crate::device::cuda::view::{Access, View};
    use crate::random::Random;

    fn cell(number: usize) -> View {
        View::row(4096, 1000, Access::Read).words(number..number + 1)
    }

    fn copy(tasks: &mut Tasks, from: usize, to: usize) {
        tasks.each(Source::Arrange, c"copy", 1, arguments![cell(from), cell(to).written()]);
    }

    #[test]
    fn branches_get_lanes_of_their_own() {
        let mut tasks = Tasks::new();
        [(0, 1), (1, 2), (2, 3), (1, 4), (4, 5), (5, 3)].into_iter().for_each(|(from, to)| copy(&mut tasks, from, to));
        let found: Vec<_> = place(&tasks.list).into_iter().map(|placement| (placement.lane, placement.waits)).collect();
        assert_eq!(found, [(0, vec![]), (0, vec![]), (0, vec![]), (1, vec![0]), (1, vec![]), (1, vec![2])]);
    }

    #[test]
    fn tasks_that_conflict_keep_their_order() {
        let mut random = Random::new(0, 0);
        for cells in [3, 20, 100] {
            let mut tasks = Tasks::new();
            for _ in 0..120 {
                if random.below(2) == 0 {
                    tasks.begin(Owner::Plan);
                    tasks.scratch(random.below(2), 1);
                }
                copy(&mut tasks, random.below(cells), random.below(cells));
            }
            // Each task's ancestors, as bits.
            let (placements, mut ancestors) = (place(&tasks.list), Vec::<u128>::new());
            for (number, (task, own)) in tasks.list.iter().zip(&placements).enumerate() {
                let before = placements[..number].iter().rposition(|other| other.lane == own.lane);
                let parents = own.waits.iter().chain(&before);
                ancestors.push(parents.fold(0, |all, &parent| all | ancestors[parent] | 1 << parent));
                assert!(!task.is_chained || before == Some(number - 1));
                for earlier in (0..number).filter(|&earlier| task.conflicts_with(&tasks.list[earlier])) {
                    assert_eq!(ancestors[number] >> earlier & 1, 1, "task {number} may pass task {earlier}");
                }
            }
        }
    }
}
