//! How a batch is divided: into a *part* for each worker, and each part into *shards* that pass
//! through the program one after another.

use std::ops::Range;

use crate::graph::{Kernel, Program, Reuse, Rows, Section};

/// The arithmetic that repays a worker for a fork, a join and summing its gradient.
const FLOPS_PER_WORKER: u64 = 2_000_000;
/// Floats that stay within the second-level cache. A program with more weights than this is *wide*.
const CACHED_FLOATS: usize = 96 * 1024;
/// Fewer rows would leave the matrix tiles half empty.
const FEWEST_ROWS: usize = 32;
/// Each shard of a wide program fetches and packs all the weights, so it should have this many rows.
const WIDE_ROWS: usize = 512;
/// What the average instruction should write, to repay its call.
const FLOATS_PER_CALL: usize = 4096;
/// No reason makes a shard larger than this, unless it is a single window.
const MOST_FLOATS: usize = 8 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) struct Division {
    /// How many a whole batch keeps busy.
    pub(super) workers: usize,
    /// The most windows that an arena holds.
    pub(super) shard: usize,
    /// The fewest windows that are worth a worker.
    least_part: usize,
}

impl Division {
    pub(super) fn new(program: &Program, batch_size: usize, threads: usize) -> Self {
        let repeated = &program.instructions[program.section(Section::Each)];
        let (rows, is_wide) = (rows_per_window(program), program.weights_len > CACHED_FLOATS);
        let flops: u64 = repeated.iter().map(|step| step.flops(1)).sum();
        // A wide program has enough arithmetic to repay half-empty tiles with more cores.
        let fewest_rows = if is_wide { FEWEST_ROWS / 2 } else { FEWEST_ROWS };
        let least_part = fewest_rows.div_ceil(rows).max(FLOPS_PER_WORKER.div_ceil(flops.max(1)) as usize);
        let workers = (batch_size / least_part).clamp(1, threads);

        let part = batch_size.div_ceil(workers).max(1);
        let floats = (program.clone().lay_out(64, Reuse::On) / 64).max(1);
        let written: usize = repeated.iter().map(|step| step.output.shape.len(1)).sum();
        let wishes = [
            CACHED_FLOATS / floats,
            if is_wide { WIDE_ROWS } else { FEWEST_ROWS }.div_ceil(rows),
            FLOATS_PER_CALL * repeated.len() / written.max(1),
        ];
        let most = wishes.into_iter().fold(0, usize::max).min(MOST_FLOATS / floats).max(1);
        Self { workers, shard: part.div_ceil(part.div_ceil(most)), least_part }
    }

    /// The parts of a batch of `windows`.
    #[inline]
    pub(super) fn parts(&self, windows: usize) -> Parts {
        if self.workers == 1 {
            return Parts { windows, count: 1 };
        }
        // A worker is also worth whatever would be another's second shard.
        Parts { windows, count: (windows / self.least_part).max(windows.div_ceil(self.shard)).clamp(1, self.workers) }
    }
}

/// A batch in `count` nearly equal parts.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    windows: usize,
    pub(super) count: usize,
}

impl Parts {
    #[inline]
    pub(super) fn of(self, worker: usize) -> Range<usize> {
        if self.count == 1 {
            return 0..self.windows;
        }
        self.windows * worker / self.count..self.windows * (worker + 1) / self.count
    }
}

/// The rows that a window has in the program's products, averaged by their arithmetic.
fn rows_per_window(program: &Program) -> usize {
    let (mut rows, mut weights) = (0, 0);
    for step in program.instructions.iter().filter(|step| matches!(step.kernel, Kernel::Product(_))) {
        if let Rows::Batch(each) = step.output.shape.rows {
            let size = step.inputs[1].shape.len(1);
            (rows, weights) = (rows + each * size, weights + size);
        }
    }
    (rows / weights.max(1)).max(1)
}
