//! The rows that windows are copied from. Columns that go out together form a block, in which one window is one run
//! of f32. A block of moderate size is encoded once and held. Of a larger one, each window is encoded when it is asked
//! for, straight from the dataset. No series is padded, so no size depends on the look-back.

use std::ops::Range;

use crate::config::TimeFeature;
use crate::dataset::{Dataset, Role, Series};
use crate::error::{Error, Result};
use crate::memory;

/// Codes are held as f32.
const MAX_CATEGORIES: usize = 1 << 24;

/// The rows that a pass over a block encodes at once.
const RUN_ROWS: usize = 4096;

/// What a block's columns are.
#[derive(Clone)]
pub(super) enum Columns {
    Target,
    Weight,
    /// Those of the schema, which are all static or all not.
    Covariates(Vec<usize>),
    /// The calendar's features, up to so many steps past each series.
    Dates(Vec<TimeFeature>, usize),
}

impl Columns {
    fn width(&self) -> usize {
        match self {
            Self::Target | Self::Weight => 1,
            Self::Covariates(covariates) => covariates.len(),
            Self::Dates(features, _) => features.len(),
        }
    }

    /// One of those that the dataset holds.
    fn values<'a>(&self, series: Series<'a>, column: usize) -> &'a [f64] {
        match self {
            Self::Target => series.target(),
            Self::Weight => series.weight().unwrap_or_default(),
            Self::Covariates(covariates) => series.covariate(covariates[column]),
            Self::Dates(..) => &[],
        }
    }

    /// Appends `[rows, width]`.
    #[inline]
    fn encode(&self, series: Series, rows: Range<usize>, out: &mut Vec<f32>) {
        if let Self::Dates(features, _) = self {
            let steps = series.start() + rows.start as i64..series.start() + rows.end as i64;
            return series.calendar().push_features(features, steps, out);
        }
        let (start, width) = (out.len(), self.width());
        if width == 1 {
            return out.extend(self.values(series, 0)[rows].iter().map(|&value| value as f32));
        }
        out.resize(start + rows.len() * width, 0.0);
        for column in 0..width {
            let values = &self.values(series, column)[rows.clone()];
            out[start..].chunks_exact_mut(width).zip(values).for_each(|(row, &value)| row[column] = value as f32);
        }
    }
}

/// One of the blocks, which is `[rows, width]`.
#[derive(Clone, Copy)]
pub(super) struct Block {
    index: usize,
    pub(super) width: usize,
    /// Whether no value is missing, so that a copy need not look.
    pub(super) is_complete: bool,
}

/// A block that was encoded once.
struct Held {
    values: Vec<f32>,
    /// The row at which each series starts.
    starts: Vec<usize>,
}

/// Some rows of one series.
type Run = (usize, Range<usize>);

pub(super) struct Blocks {
    dataset: Dataset,
    /// The size of the largest block that is held.
    most_bytes: usize,
    blocks: Vec<(Columns, Option<Held>)>,
}

impl Blocks {
    pub(super) fn new(dataset: &Dataset, most_bytes: usize) -> Self {
        Self { dataset: dataset.clone(), most_bytes, blocks: Vec::new() }
    }

    pub(super) fn add(&mut self, columns: Columns) -> Result<Block> {
        let (is_complete, width) = (self.check(&columns)?, columns.width());
        let (starts, runs) = self.lay_out(&columns);
        let len = runs.iter().map(|(_, rows)| rows.len()).sum::<usize>().saturating_mul(width);
        let mut held = None;
        if len <= self.most_bytes / size_of::<f32>() {
            let mut values = memory::reserved(len, "the rows of a loader")?;
            self.each_short(runs).for_each(|(series, rows)| columns.encode(series, rows, &mut values));
            held = Some(Held { values, starts });
        }
        self.blocks.push((columns, held));
        Ok(Block { index: self.blocks.len() - 1, width, is_complete })
    }

    /// Some rows of one series. They lie in `scratch` unless the block is held.
    #[inline]
    pub(super) fn cells<'a>(
        &'a self,
        block: Block,
        series: usize,
        rows: Range<usize>,
        scratch: &'a mut Vec<f32>,
    ) -> &'a [f32] {
        match &self.blocks[block.index] {
            (_, Some(Held { values, starts })) => {
                &values[(starts[series] + rows.start) * block.width..][..rows.len() * block.width]
            }
            (columns, None) => {
                scratch.clear();
                columns.encode(self.dataset.series(series), rows, scratch);
                scratch
            }
        }
    }

    /// Of the dataset's values, whether they are held or not.
    pub(super) fn checksum(&self, mut sum: u32) -> u32 {
        let mut cells = Vec::new();
        for (columns, _) in self.blocks.iter().filter(|(columns, _)| !matches!(columns, Columns::Dates(..))) {
            for (series, rows) in self.each_short(self.lay_out(columns).1) {
                cells.clear();
                columns.encode(series, rows, &mut cells);
                sum = crc32c::crc32c_append(sum, bytemuck::cast_slice(&cells));
            }
        }
        sum
    }

    /// The row of the block at which each series starts, and the runs that fill the block.
    fn lay_out(&self, columns: &Columns) -> (Vec<usize>, Vec<Run>) {
        let (dataset, count) = (&self.dataset, self.dataset.series_count());
        let len = |index| dataset.series(index).target().len();
        let (mut starts, mut runs, mut rows) = (vec![0; count], Vec::new(), 0);
        let Columns::Dates(_, ahead) = columns else {
            let is_static = |c: usize| dataset.schema().covariates[c].role == Role::Static;
            let is_static = matches!(columns, Columns::Covariates(covariates) if is_static(covariates[0]));
            for (index, start) in starts.iter_mut().enumerate() {
                let len = if is_static { 1 } else { len(index) };
                (*start, rows) = (rows, rows + len);
                runs.push((index, 0..len));
            }
            return (starts, runs);
        };
        // Series share the calendar, so no step is held twice.
        let mut by_start: Vec<usize> = (0..count).collect();
        by_start.sort_by_key(|&index| dataset.series(index).start());
        let mut covered = i64::MIN;
        for index in by_start {
            let (start, len) = (dataset.series(index).start(), len(index).saturating_add(*ahead));
            let known = (covered.max(start) - start) as usize;
            starts[index] = rows - known;
            if len > known {
                runs.push((index, known..len));
                (rows, covered) = (rows + len - known, start.saturating_add(len as i64));
            }
        }
        (starts, runs)
    }

    /// The runs in pieces that stay in the cache.
    fn each_short(&self, runs: Vec<Run>) -> impl Iterator<Item = (Series<'_>, Range<usize>)> {
        runs.into_iter().flat_map(|(index, rows)| {
            let (series, end) = (self.dataset.series(index), rows.end);
            rows.step_by(RUN_ROWS).map(move |first| (series, first..end.min(first + RUN_ROWS)))
        })
    }

    /// Refuses what f32 cannot hold, and says whether every value is present.
    fn check(&self, columns: &Columns) -> Result<bool> {
        let dataset = &self.dataset;
        if let Columns::Covariates(covariates) = columns
            && let Some(&c) = covariates.iter().find(|&&c| dataset.categories(c).len() > MAX_CATEGORIES)
        {
            let name = &dataset.schema().covariates[c].name;
            return Err(Error::limit(format!("`{name}` has more than the limit of {MAX_CATEGORIES} categories")));
        }
        let is_too_large = |value: &f64| value.abs() > f32::MAX.into();
        let mut is_complete = true;
        for (column, series) in (0..columns.width()).flat_map(|at| dataset.all_series().map(move |one| (at, one))) {
            let values = columns.values(series, column);
            let note = |(large, missing), value: &f64| (large | is_too_large(value), missing | value.is_nan());
            let (large, missing) = values.iter().fold((false, false), note);
            if large && let Some(row) = values.iter().position(is_too_large) {
                let (value, place) = (values[row], dataset.place(series, series.start() + row as i64));
                return Err(Error::data(format!("the value {value:e} {place} is too large for a float32 batch")));
            }
            is_complete &= !missing;
        }
        Ok(is_complete)
    }
}
