//! Which rows a span covers, and which of its steps are past and future.

use std::ops::Range;

use super::spec::Split;
use crate::error::{Error, Result};

/// One span, split at its origin. Steps count from the start of the span.
#[derive(Clone, Debug)]
pub(super) struct Window {
    pub(super) rows: Range<usize>,
    /// More than the rows, if the span has gaps.
    pub(super) steps: usize,
    /// The first step that the window keeps.
    pub(super) start: usize,
    pub(super) origin: usize,
    pub(super) stated_future: usize,
}

impl Window {
    /// The window over rows `first` to `last`, both included.
    pub(super) fn new(time: &[i64], first: i32, last: i32, split: &Split) -> Result<Self> {
        if first < 0 || last < first || last as usize >= time.len() {
            return Err(Error::data(format!("rows {first} to {last} are not among the {} that there are", time.len())));
        }
        let rows = first as usize..last as usize + 1;
        let until_end = |from: i64| i128::from(time[rows.end - 1]) - i128::from(from) + 1;
        let count = |steps: i128| steps.clamp(0, i32::MAX.into()) as usize;
        let steps = count(until_end(time[rows.start])).max(rows.len());
        let allowed = split.earliest_origin.map_or(steps, |origin| count(until_end(origin)));
        let future = split.max_future.min(allowed).min(steps.saturating_sub(split.min_past));
        if future == 0 {
            return Err(Error::data(format!(
                "rows {first} to {last} leave no future, after a past of {} steps and the earliest origin",
                split.min_past
            )));
        }
        Ok(Self { rows, steps, start: 0, origin: steps - future, stated_future: future })
    }

    /// Keeps the shortest past that is allowed, and the share `draw` of the rest.
    pub(super) fn shorten(&mut self, draw: f32, split: &Split) {
        let spare = self.origin - split.min_past;
        let dropped = spare.saturating_sub((spare as f32 * draw).round_ties_even() as usize);
        let stated_future = (self.stated_future + dropped).min(split.max_future);
        // A window is left whole unless it would get shorter in all.
        if stated_future < self.stated_future + dropped {
            self.start = dropped;
            if split.overstate_future {
                self.stated_future = stated_future;
            }
        }
    }

    pub(super) fn has_gaps(&self) -> bool {
        self.steps > self.rows.len()
    }

    pub(super) fn past(&self) -> Range<usize> {
        self.start..self.origin
    }

    pub(super) fn future(&self) -> Range<usize> {
        self.origin..self.steps
    }

    pub(super) fn kept(&self) -> Range<usize> {
        self.start..self.steps
    }

    /// For each step of a span with gaps, the latest row at or before it.
    pub(super) fn carry_forward(&self, time: &[i64], rows: &mut Vec<usize>) -> Result<()> {
        if !time[self.rows.clone()].is_sorted() {
            return Err(Error::data(format!("`time` falls within rows {} to {}", self.rows.start, self.rows.end - 1)));
        }
        let mut row = self.rows.start;
        rows.clear();
        rows.extend((0..self.steps as i64).map(|step| {
            while row + 1 < self.rows.end && time[row + 1] <= time[self.rows.start] + step {
                row += 1;
            }
            row
        }));
        Ok(())
    }
}
