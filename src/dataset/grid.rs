//! Where each row belongs once the series lie end to end, one cell for each step.
//!
//! Rows are never compared with each other. One pass finds each series' first and last step, which fixes its cells;
//! a second gives each row its cell; and each column is then scattered straight into place.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow_buffer::ScalarBuffer;

use super::buckets::Buckets;
use super::parts::Parts;
use super::rows::Rows;
use super::timeline::refuse_outliers;
use crate::calendar::{Calendar, Locator};
use crate::config::Duplicates;
use crate::error::{Error, Result};
use crate::memory;

/// A grid may have this many steps for each row, and [`SPARE_STEPS`] more, which keeps memory proportional to rows.
const MAX_STEPS_PER_ROW: usize = 100;
const SPARE_STEPS: usize = 1_000_000;
/// Cells are indexed by `u32`, as rows are.
pub(super) const MAX_STEPS: usize = 4_000_000_000;

/// The threads of a pass keep no more extents than this between them, unless one alone has to.
const MAX_EXTENTS: usize = 1 << 21;

const COLUMN: &str = "a column of the dataset";

/// The cell of a row that has none.
const NOWHERE: u32 = u32::MAX;

/// The cells of one series.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    /// The calendar step of the first cell.
    pub(super) start: i64,
    pub(super) offset: usize,
    pub(super) len: usize,
    /// The cells from the start of one of its planes to that of the next, in a file.
    pub(super) room: usize,
    /// The rows of the table that belong to it.
    pub(super) rows: usize,
}

impl Span {
    pub(super) fn cells(&self) -> Range<usize> {
        self.offset..self.offset + self.len
    }

    /// The calendar step after the last cell.
    pub(super) fn end(&self) -> i64 {
        self.start.saturating_add(self.len as i64)
    }
}

/// What the first pass learns of a series.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) first: i64,
    pub(super) last: i64,
    pub(super) rows: u32,
    /// Any one of its rows, to read its key from.
    pub(super) row: u32,
}

impl Extent {
    const EMPTY: Self = Self { first: i64::MAX, last: i64::MIN, rows: 0, row: 0 };

    #[inline]
    fn include(&mut self, other: Self) {
        self.first = self.first.min(other.first);
        self.last = self.last.max(other.last);
        self.rows += other.rows;
        self.row = self.row.max(other.row);
    }

    fn steps(&self) -> usize {
        usize::try_from(self.last.abs_diff(self.first)).unwrap_or(usize::MAX).saturating_add(1)
    }

    /// The extent of every group that has a row. `step` gives a row's step, or `None` to leave the row out.
    pub(super) fn of_groups(
        rows: &Rows,
        step: impl Fn(usize) -> Result<Option<i64>> + Sync,
    ) -> Result<Vec<(usize, Self)>> {
        let groups = &rows.groups;
        let most_parts = (MAX_EXTENTS / groups.count).max(1);
        let mut parts =
            rows.parts().of_at_least((8 * groups.count).max(rows.count().div_ceil(most_parts))).map(|part| {
                let mut extents = memory::filled(groups.count, Self::EMPTY, "the series")?;
                for row in part {
                    if let Some(step) = step(row)? {
                        extents[groups.of(row)].include(Self { first: step, last: step, rows: 1, row: row as u32 });
                    }
                }
                Ok(extents)
            })?;
        let mut extents = parts.pop().unwrap_or_default();
        for part in parts {
            extents.iter_mut().zip(part).for_each(|(extent, other)| extent.include(other));
        }
        Ok(extents.into_iter().enumerate().filter(|(_, extent)| extent.rows > 0).collect())
    }

    /// The extent of every series, in the order of their keys.
    pub(super) fn in_order(rows: &Rows, calendar: &Calendar, locator: &Locator) -> Result<Vec<(usize, Self)>> {
        let step = |row: usize| locator.step(rows.ticks[row]).map(Some).ok_or_else(|| rows.off_grid(row, calendar));
        let extents = Self::of_groups(rows, step)?;
        let key_rows: Vec<usize> = extents.iter().map(|(_, extent)| extent.row as usize).collect();
        Ok(rows.keys.take(&key_rows).order(extents.len()).into_iter().map(|at| extents[at]).collect())
    }
}

/// How rows of one cell become one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Merge {
    Sum,
    Mean,
    /// They must agree.
    Same,
}

impl Merge {
    pub(super) fn of_targets(duplicates: Duplicates) -> Self {
        if duplicates == Duplicates::Sum { Self::Sum } else { Self::Mean }
    }

    /// Gives `put` the one value of each cell in `repeats`, which are cells with their rows, ascending. Rows that are
    /// NaN are passed over. The error is two rows that had to agree.
    fn apply(
        self,
        repeats: &[(u32, u32)],
        value: impl Fn(usize) -> f64,
        mut put: impl FnMut(usize, f64),
    ) -> Result<(), [usize; 2]> {
        let mut present = Vec::new();
        for same in repeats.chunk_by(|a, b| a.0 == b.0) {
            present.clear();
            present
                .extend(same.iter().map(|&(_, row)| (value(row as usize), row)).filter(|(value, _)| !value.is_nan()));
            // Rounding makes a sum depend on its order, which therefore must not be that of the rows.
            present.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let terms = present.iter().map(|(value, _)| value);
            let merged = match (self, present.first().zip(present.last())) {
                (_, None) => f64::NAN,
                (Self::Mean | Self::Same, Some((least, greatest))) if least.0 == greatest.0 => least.0,
                (Self::Sum, _) => terms.sum(),
                (Self::Mean, _) => terms.map(|value| value / present.len() as f64).sum(),
                (Self::Same, Some((&(_, a), &(_, b)))) => return Err([a.min(b) as usize, a.max(b) as usize]),
            };
            put(same[0].0 as usize, if merged.is_finite() { merged } else { f64::NAN });
        }
        Ok(())
    }
}

/// The cell of each row of a table.
#[derive(Debug)]
pub(super) struct Grid {
    /// One for each series, in the order of their keys.
    pub(super) spans: Vec<Span>,
    /// A row of each series.
    pub(super) key_rows: Vec<usize>,
    pub(super) len: usize,
    /// `None` when each row's cell is the row's own number, as in a sorted table without gaps.
    cells: Option<ScalarBuffer<u32>>,
    /// A bit for each cell that has a row. Empty when `cells` is `None`.
    filled: Vec<u64>,
    /// The cells that have several rows, with each of those rows, ascending.
    pub(super) repeats: Vec<(u32, u32)>,
    /// For a table on disk, in the place of `repeats`: the rows in buckets, and their cells once they are dealt.
    buckets: Option<(Buckets, ScalarBuffer<u32>)>,
    /// A bit for each cell that has several rows. Empty if none has.
    repeated: Vec<u64>,
}

impl Grid {
    /// The grid on which each series runs from its first row to its last.
    pub(super) fn new(rows: &Rows, calendar: &Calendar) -> Result<Self> {
        let locator = rows.locator(calendar)?;
        let extents = Extent::in_order(rows, calendar, &locator)?;
        if extents.iter().any(|(_, extent)| extent.steps() / 2 >= extent.rows as usize) {
            refuse_outliers(rows, calendar)?;
        }
        Self::lay_out(rows, calendar, &extents, |row| locator.step(rows.ticks[row]))
    }

    /// The grid of these extents of groups, in this order. Rows outside their group's extent are left out.
    pub(super) fn lay_out(
        rows: &Rows,
        calendar: &Calendar,
        extents: &[(usize, Extent)],
        step: impl Fn(usize) -> Option<i64> + Sync,
    ) -> Result<Self> {
        let len = checked_len(rows, calendar, extents)?;
        let mut spans = memory::reserved(extents.len(), "the series")?;
        let mut of_group = memory::filled(rows.groups.count, (0, 0, 0), "the series")?;
        let mut offset = 0;
        for &(group, extent) in extents {
            let len = extent.steps();
            spans.push(Span { start: extent.first, offset, len, room: len, rows: extent.rows as usize });
            of_group[group] = (extent.first, offset as u32, len as u32);
            offset += len;
        }
        let cell = |row: usize| {
            let (start, offset, len) = of_group[rows.groups.of(row)];
            let within = step(row).map(|step| step.wrapping_sub(start) as u64).filter(|&at| at < u64::from(len));
            within.map_or(NOWHERE, |at| offset + at as u32)
        };
        let key_rows = extents.iter().map(|(_, extent)| extent.row as usize).collect();
        let (cells, filled, repeats, buckets, repeated) = Default::default();
        let mut grid = Self { spans, key_rows, len, cells, filled, repeats, buckets, repeated };
        let in_place = |mut part: Range<usize>| Ok(part.all(|row| cell(row) as usize == row));
        if len != rows.count() || rows.parts().map(in_place)?.contains(&false) {
            grid.occupy(rows.parts().buffer(rows.table.scratch(), "the order of the rows", cell)?, rows, calendar)?;
        }
        Ok(grid)
    }

    fn occupy(&mut self, cells: ScalarBuffer<u32>, rows: &Rows, calendar: &Calendar) -> Result<()> {
        let placed = || cells.iter().enumerate().filter(|(_, cell)| **cell != NOWHERE).map(|(row, &cell)| (cell, row));
        self.filled = memory::filled(self.len.div_ceil(64), 0, "the grid")?;
        let mut repeated = Vec::new();
        for (cell, row) in placed() {
            let (word, bit) = (cell as usize / 64, 1 << (cell % 64));
            if self.filled[word] & bit != 0 {
                if rows.config.duplicates == Duplicates::Error {
                    let first = cells.iter().position(|&other| other == cell).unwrap_or(row);
                    return Err(repeated_time(rows, calendar, first, row));
                }
                if repeated.is_empty() {
                    repeated = memory::filled(self.filled.len(), 0u64, "the grid")?;
                }
                repeated[word] |= bit;
            }
            self.filled[word] |= bit;
        }
        self.repeated = repeated;
        if let Some(scratch) = rows.table.scratch() {
            let buckets = Buckets::new(&cells, self.len, scratch)?;
            let dealt = if buckets.are_in_order { cells.clone() } else { buckets.deal(&cells, |row| cells[row])? };
            self.buckets = Some((buckets, dealt));
        } else {
            self.repeats = self.repeats_among(&cells, 0..cells.len())?;
        }
        self.cells = Some(cells);
        Ok(())
    }

    pub(super) fn is_filled(&self, cell: usize) -> bool {
        self.cells.is_none() || is_set(&self.filled, cell)
    }

    /// The number of cells without a row.
    pub(super) fn gaps(&self) -> usize {
        let filled = || self.filled.iter().map(|word| word.count_ones() as usize).sum::<usize>();
        if self.cells.is_some() { self.len - filled() } else { 0 }
    }

    /// The first row of a filled cell. This searches, and is for messages.
    pub(super) fn row_of(&self, cell: usize) -> usize {
        let search = |cells: &ScalarBuffer<u32>| cells.iter().position(|&other| other as usize == cell);
        self.cells.as_ref().and_then(search).unwrap_or(cell)
    }

    /// Those of `rows` whose cell has several, each after that cell, ascending.
    fn repeats_among(&self, cells: &[u32], rows: Range<usize>) -> Result<Vec<(u32, u32)>> {
        if self.repeated.is_empty() {
            return Ok(Vec::new());
        }
        let chosen =
            || rows.clone().filter(|&row| cells[row] != NOWHERE && is_set(&self.repeated, cells[row] as usize));
        let mut repeats = memory::reserved(chosen().count(), "the repeated times")?;
        repeats.extend(chosen().map(|row| (cells[row], row as u32)));
        repeats.sort_unstable();
        Ok(repeats)
    }

    /// A column on the grid, with NaN in the cells that have no row. Of rows that share a cell, those that are NaN
    /// are passed over; `conflict` gives the error for two that had to agree.
    pub(super) fn scatter(
        &self,
        rows: &Rows,
        value: impl Fn(usize) -> f64 + Sync,
        merge: Merge,
        conflict: impl Fn(usize, usize) -> Error,
    ) -> Result<ScalarBuffer<f64>> {
        let Some(cells) = &self.cells else { return rows.parts().buffer(rows.table.scratch(), COLUMN, value) };
        if let Some(buckets) = &self.buckets {
            if buckets.0.are_in_order {
                return self.scatter_buckets(buckets, cells, value, merge, conflict);
            }
            let dealt = buckets.0.deal(cells, value)?;
            return self.scatter_buckets(buckets, cells, |place| dealt[place], merge, conflict);
        }
        // Threads write all over the column, and the rows of a shared cell may race; that cell is settled afterwards.
        let shared = Parts::new(self.len, rows.threads).collect(COLUMN, |_| AtomicU64::new(f64::NAN.to_bits()))?;
        rows.parts().map(|part| {
            for (row, &cell) in part.clone().zip(&cells[part]) {
                if let Some(slot) = shared.get(cell as usize) {
                    slot.store(value(row).to_bits(), Relaxed);
                }
            }
            Ok(())
        })?;
        // The two types have one layout, so this keeps the allocation.
        let mut column: Vec<f64> = shared.into_iter().map(|slot| f64::from_bits(slot.into_inner())).collect();
        let merged = merge.apply(&self.repeats, value, |cell, merged| column[cell] = merged);
        merged.map_err(|[first, second]| conflict(first, second))?;
        Ok(column.into())
    }

    /// [`Self::scatter`] into a scratch file. `value` goes by the places of the rows once they are dealt.
    fn scatter_buckets(
        &self,
        (buckets, dealt): &(Buckets, ScalarBuffer<u32>),
        cells: &[u32],
        value: impl Fn(usize) -> f64,
        merge: Merge,
        conflict: impl Fn(usize, usize) -> Error,
    ) -> Result<ScalarBuffer<f64>> {
        let mut tape = buckets.scratch.tape()?;
        let widest = buckets.all.iter().map(|bucket| bucket.cells.len()).max();
        let mut window = memory::filled(widest.unwrap_or(0), f64::NAN, COLUMN)?;
        for bucket in &buckets.all {
            buckets.scratch.check_cancelled()?;
            let (first, window) = (bucket.cells.start, &mut window[..bucket.cells.len()]);
            window.fill(f64::NAN);
            bucket.rows.clone().for_each(|place| window[dealt[place] as usize - first] = value(place));
            let repeats = self.repeats_among(dealt, bucket.rows.clone())?;
            let merged = merge.apply(&repeats, &value, |cell, merged| window[cell - first] = merged);
            merged.map_err(|[a, b]| conflict(bucket.row(cells, a), bucket.row(cells, b)))?;
            tape.push(window)?;
        }
        tape.finish()
    }
}

fn is_set(bits: &[u64], at: usize) -> bool {
    bits[at / 64] >> (at % 64) & 1 == 1
}

/// The number of cells, if it is within the limits.
fn checked_len(rows: &Rows, calendar: &Calendar, extents: &[(usize, Extent)]) -> Result<usize> {
    let len = extents.iter().fold(0usize, |len, (_, extent)| len.saturating_add(extent.steps()));
    let limit = rows
        .count()
        .saturating_add(rows.earlier)
        .saturating_mul(MAX_STEPS_PER_ROW)
        .saturating_add(SPARE_STEPS)
        .min(MAX_STEPS);
    let Some((_, longest)) = extents.iter().max_by_key(|(_, extent)| extent.steps()).filter(|_| len > limit) else {
        return Ok(len);
    };
    Err(Error::limit(format!(
        "the {} rows would spread over a grid of {len} steps of frequency {calendar}; the limit is {limit} \
         ({MAX_STEPS_PER_ROW} steps a row and {SPARE_STEPS} more, {MAX_STEPS} at most). Column `{}`{} runs from {} to \
         {}: look for a mistyped time, or round irregular times to a regular step",
        rows.count(),
        rows.time.name(),
        rows.of_series(longest.row as usize),
        calendar.describe(longest.first),
        calendar.describe(longest.last),
    )))
}

pub(super) fn repeated_time(rows: &Rows, calendar: &Calendar, first: usize, second: usize) -> Error {
    let zone = if calendar.is_absolute() && calendar.zone().is_none() {
        "if these are local times and the clocks went back then, set data.timezone; "
    } else {
        ""
    };
    let step = Locator::new(calendar, &rows.clock, &rows.range).step(rows.ticks[first]).unwrap_or(0);
    Error::data(format!(
        "column `{}`{}: the time {} is repeated, on {}; {zone}if the rows belong to different series, name the columns \
         that tell them apart in data.series; to combine them, set data.duplicates to sum or mean",
        rows.time.name(),
        rows.of_series(first),
        calendar.describe(step),
        rows.places(first, second),
    ))
}
