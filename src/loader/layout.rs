//! Which rows of which series a frame holds, and where.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::memory;

/// The rows that a window covers: `lags` before its origin, and `horizon` from it on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reach {
    pub(crate) lags: usize,
    pub(crate) horizon: usize,
}

impl Reach {
    pub(crate) fn rows(self) -> usize {
        self.lags + self.horizon
    }
}

/// One series' part of a frame.
#[derive(Clone, Debug)]
pub(crate) struct Extent {
    pub(crate) series: usize,
    /// Counted from the series' first row. Those before it and past its end are padding.
    pub(crate) rows: Range<i64>,
    start: usize,
}

impl Extent {
    pub(crate) fn len(&self) -> usize {
        (self.rows.end - self.rows.start) as usize
    }

    /// The frame's number for one of the series' rows.
    pub(crate) fn frame_row(&self, row: usize) -> u32 {
        (self.start as i64 + row as i64 - self.rows.start) as u32
    }

    /// Fills this extent's part of a column with `encode` of `values`. The padding stays as it is.
    #[inline]
    pub(super) fn copy(&self, values: &[f64], out: &mut [f32], encode: impl Fn(f64) -> f32) {
        let (skipped, padding) = (self.rows.start.max(0) as usize, (-self.rows.start).max(0) as usize);
        for (out, &value) in out[padding..].iter_mut().zip(values.get(skipped..).unwrap_or_default()) {
            *out = encode(value);
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) extents: Vec<Extent>,
    pub(super) reach: Reach,
    pub(super) rows: usize,
}

impl Layout {
    /// Room for the windows of `reach` at each series' `origins`, with at most `padding` rows before its first.
    pub(super) fn padded(
        reach: Reach,
        padding: usize,
        origins: impl IntoIterator<Item = (usize, Range<usize>)>,
    ) -> Result<Self> {
        let mut layout = Self { extents: Vec::new(), reach, rows: 0 };
        for (series, origins) in origins.into_iter().filter(|(_, origins)| !origins.is_empty()) {
            let first = (origins.start as i64 - reach.lags as i64).max(-(padding as i64));
            let rows = first..(origins.end - 1 + reach.horizon) as i64;
            let extent = Extent { series, rows, start: layout.rows };
            layout.rows += extent.len();
            if layout.rows > u32::MAX as usize {
                return Err(Error::limit(format!(
                    "the series and their windows cover more than the limit of {} rows",
                    u32::MAX
                )));
            }
            layout.extents.push(extent);
        }
        Ok(layout)
    }

    /// A column that is missing wherever `fill` leaves it alone.
    pub(super) fn column(&self, mut fill: impl FnMut(&Extent, &mut [f32])) -> Result<Vec<f32>> {
        let mut column = memory::filled(self.rows, f32::NAN, "the scaled rows")?;
        for extent in &self.extents {
            fill(extent, &mut column[extent.start..][..extent.len()]);
        }
        Ok(column)
    }
}
