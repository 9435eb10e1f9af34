//! One key's cells, from those that the dataset has and those that arrive.

use std::ops::Range;

use super::arrival::Arrival;
use super::merge::{Pair, recode};
use super::planes::{Content, GAP};
use super::values::Stored;
use crate::config::Duplicates;
use crate::dataset::Contents;
use crate::dataset::grid::{Merge, Span};
use crate::error::{Error, Result};

pub(super) struct Sources<'a> {
    old: Option<(&'a Span, &'a [f64])>,
    new: Option<&'a Span>,
    arrival: &'a Arrival<'a>,
    planes: &'a [Content],
    /// For each covariate, the dataset's code for each of the arrival's.
    codes: &'a [Vec<f64>],
}

impl<'a> Sources<'a> {
    pub(super) fn new(
        old: Option<(&'a Contents, &'a Stored)>,
        arrival: &'a Arrival<'a>,
        pair: Pair,
        planes: &'a [Content],
        codes: &'a [Vec<f64>],
    ) -> Self {
        let old = old.zip(pair.old()).map(|((old, stored), key)| (&old.spans[key], &stored.cells[..]));
        Self { old, new: pair.arrived().map(|key| &arrival.contents.spans[key]), arrival, planes, codes }
    }

    /// `None` outside the old steps.
    #[inline]
    fn old_cell(&self, plane: usize, step: i64) -> Option<f64> {
        let (span, cells) = self.old.filter(|(span, _)| (span.start..span.end()).contains(&step))?;
        Some(cells[span.offset + plane * span.room + (step - span.start) as usize])
    }

    #[inline]
    fn had_row(&self, step: i64) -> bool {
        self.old_cell(0, step).is_some_and(|cell| cell.to_bits() != GAP)
    }

    pub(super) fn old_steps(&self) -> usize {
        self.old.map_or(0, |(span, _)| span.len)
    }

    /// The steps that gain their first row.
    pub(super) fn steps_filled(&self) -> usize {
        let Some(span) = self.new else { return 0 };
        span.cells()
            .zip(span.start..)
            .filter(|&(cell, step)| self.arrival.grid.is_filled(cell) && !self.had_row(step))
            .count()
    }

    /// Fills `block` with one plane's cells at these steps.
    pub(super) fn cells(&self, plane: usize, steps: Range<i64>, block: &mut Vec<f64>) -> Result<()> {
        let content = self.planes[plane];
        let gap = if plane == 0 {
            f64::from_bits(GAP)
        } else if content == Content::Weight {
            0.0
        } else {
            f64::NAN
        };
        block.clear();
        block.resize((steps.end - steps.start) as usize, gap);
        // The steps that the block shares with a span, as places in each.
        let shared = |span: &Span| {
            let (start, end) = (steps.start.max(span.start), steps.end.min(span.end()));
            (start < end)
                .then(|| ((start - steps.start) as usize, (start - span.start) as usize, (end - start) as usize))
        };
        if let Some((span, cells)) = self.old
            && let Some((at, from, len)) = shared(span)
        {
            block[at..][..len].copy_from_slice(&cells[span.offset + plane * span.room + from..][..len]);
        }
        let Some((span, (at, from, len))) = self.new.and_then(|span| Some((span, shared(span)?))) else {
            return Ok(());
        };
        let codes = if let Content::Covariate(c) = content { &self.codes[c][..] } else { &[] };
        let values = &self.arrival.planes[plane].cells;
        for ((slot, cell), step) in
            block[at..][..len].iter_mut().zip(span.offset + from..).zip(span.start + from as i64..)
        {
            if self.arrival.grid.is_filled(cell) {
                let value = recode(codes, values[cell]);
                *slot = if self.had_row(step) { self.combine(plane, step, cell, [*slot, value])? } else { value };
            }
        }
        Ok(())
    }

    /// One value for a step that had rows and gains more.
    #[cold]
    fn combine(&self, plane: usize, step: i64, cell: usize, [was, is]: [f64; 2]) -> Result<f64> {
        let Arrival { rows, grid, contents, planes, .. } = self.arrival;
        let (schema, duplicates) = (&contents.schema, contents.config.duplicates);
        let refusal = |name: &str, fault: &str| {
            let row = grid.row_of(cell);
            let (series, place, time) = (rows.of_series(row), rows.table.place(row), schema.calendar.describe(step));
            Err(Error::data(format!(
                "column `{name}`{series}, {place}: the dataset already has a row at {time}{fault}"
            )))
        };
        if duplicates == Duplicates::Error {
            let advice =
                "; append only new rows, or to combine them prepare it with data.duplicates set to sum or mean";
            return refusal(&schema.time, advice);
        }
        let merged = match (self.planes[plane].merge(schema, duplicates), self.planes[plane]) {
            _ if was.is_nan() || is.is_nan() => {
                if was.is_nan() {
                    is
                } else {
                    was
                }
            }
            (Merge::Sum, _) => was + is,
            _ if was == is => was,
            (Merge::Same, Content::Covariate(c)) => {
                return refusal(
                    &schema.covariates[c].name,
                    " with another category, which data.duplicates cannot combine",
                );
            }
            _ => {
                let tally = self.planes.iter().position(|&other| other == Content::Tally(plane)).unwrap_or(plane);
                // A weight that no row gave is 0, and has no tally.
                let [old, new] =
                    [self.old_cell(tally, step).unwrap_or(0.0), planes[tally].cells[cell]].map(|rows| rows.max(0.0));
                let share = new / (old + new).max(1.0);
                (was * (1.0 - share) + is * share).clamp(was.min(is), was.max(is))
            }
        };
        Ok(if merged.is_finite() { merged } else { f64::NAN })
    }
}
