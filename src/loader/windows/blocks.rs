//! The frame that windows are copied from. Columns that go out together lie side by side, so that one window of one
//! field is one run of memory. No series is padded, so its size does not depend on the look-back.

use crate::config::TimeFeature;
use crate::dataset::{Dataset, Role, Series};
use crate::error::{Error, Result};
use crate::loader::{Column, Frame, Layout, Reach};
use crate::memory;

/// Codes are held as f32.
const MAX_CATEGORIES: usize = 1 << 24;

/// What a block has a row for.
#[derive(Clone, Copy)]
enum Rows {
    Steps,
    Series,
    /// The calendar's steps, which series share.
    Calendar,
}

/// A column of the frame that is `[rows, width]`.
#[derive(Clone, Copy)]
pub(super) struct Block {
    column: Column,
    pub(super) width: usize,
    rows: Rows,
}

pub(super) struct Blocks {
    frame: Frame,
    count: usize,
    layout: Layout,
    /// Where each series starts in a block of steps, and in one of the calendar.
    first_step: Vec<usize>,
    first_date: Vec<usize>,
}

impl Blocks {
    pub(super) fn new(dataset: &Dataset) -> Result<Self> {
        let all = (0..dataset.series_count()).map(|series| (series, 0..dataset.series(series).target().len()));
        let layout = Layout::new(Reach { lags: 0, horizon: 1 }, all)?;
        let mut first_step = vec![0; dataset.series_count()];
        layout.extents.iter().for_each(|extent| first_step[extent.series] = extent.frame_row(0) as usize);
        Ok(Self { frame: Frame::default(), count: 0, layout, first_step, first_date: Vec::new() })
    }

    /// A block of one value for each step.
    pub(super) fn add_column(&mut self, dataset: &Dataset, values: impl Fn(Series) -> &[f64]) -> Result<Block> {
        let column = self.narrowed(dataset, values)?;
        Ok(self.push(column, 1, Rows::Steps))
    }

    /// A block of the schema's `covariates`, which are all static or all not.
    pub(super) fn add_covariates(&mut self, dataset: &Dataset, covariates: &[usize]) -> Result<Block> {
        let (schema, width) = (&dataset.schema().covariates, covariates.len());
        let constant = schema[covariates[0]].role == Role::Static;
        let rows = if constant { dataset.series_count() } else { self.layout.rows };
        let mut block = memory::filled(rows.saturating_mul(width), 0.0, "the covariates")?;
        for (at, &c) in covariates.iter().enumerate() {
            if dataset.categories(c).len() > MAX_CATEGORIES {
                let name = &schema[c].name;
                return Err(Error::limit(format!("`{name}` has more than the limit of {MAX_CATEGORIES} categories")));
            }
            let column = if constant {
                check_range(dataset, |series| series.covariate(c))?;
                (0..rows).map(|series| dataset.series(series).covariate(c)[0] as f32).collect()
            } else {
                self.narrowed(dataset, |series| series.covariate(c))?
            };
            block.chunks_exact_mut(width).zip(column).for_each(|(row, value)| row[at] = value);
        }
        Ok(self.push(block, width, if constant { Rows::Series } else { Rows::Steps }))
    }

    /// A block of calendar features that reaches `ahead` steps past each series, and holds no step twice.
    pub(super) fn add_time_features(
        &mut self,
        dataset: &Dataset,
        features: &[TimeFeature],
        ahead: usize,
    ) -> Result<Block> {
        let mut by_start: Vec<usize> = (0..dataset.series_count()).collect();
        by_start.sort_by_key(|&series| dataset.series(series).start());
        self.first_date = vec![0; by_start.len()];
        let (mut runs, mut rows) = (Vec::new(), 0);
        let mut covered = i64::MIN;
        for index in by_start {
            let series = dataset.series(index);
            let (start, end) = (series.start(), series.start().saturating_add((series.target().len() + ahead) as i64));
            covered = covered.max(start);
            self.first_date[index] = rows - (covered - start) as usize;
            if end > covered {
                rows += (end - covered) as usize;
                runs.push(covered..end);
                covered = end;
            }
        }
        let mut block = memory::reserved(rows.saturating_mul(features.len()), "the time features")?;
        runs.into_iter().for_each(|steps| dataset.schema().calendar.push_features(features, steps, &mut block));
        Ok(self.push(block, features.len(), Rows::Calendar))
    }

    /// The block from a series' first row on.
    #[inline]
    pub(super) fn of_series(&self, block: Block, series: usize) -> &[f32] {
        let first = match block.rows {
            Rows::Steps => self.first_step[series],
            Rows::Series => series,
            Rows::Calendar => self.first_date[series],
        };
        &self.frame.column(block.column)[first * block.width..]
    }

    pub(super) fn is_complete(&self, block: Block) -> bool {
        self.frame.is_complete(block.column)
    }

    pub(super) fn checksum(&self, start: u32) -> u32 {
        let columns = (0..self.count).map(|column| bytemuck::cast_slice(self.frame.column(Column(column))));
        columns.fold(start, crc32c::crc32c_append)
    }

    fn narrowed(&self, dataset: &Dataset, values: impl Fn(Series) -> &[f64]) -> Result<Vec<f32>> {
        check_range(dataset, &values)?;
        self.layout.column(|extent, out| extent.copy(values(dataset.series(extent.series)), out, |value| value as f32))
    }

    fn push(&mut self, values: Vec<f32>, width: usize, rows: Rows) -> Block {
        self.frame.push(values);
        self.count += 1;
        Block { column: Column(self.count - 1), width, rows }
    }
}

fn check_range(dataset: &Dataset, values: impl Fn(Series) -> &[f64]) -> Result<()> {
    for series in dataset.all_series() {
        let mut cells = (series.start()..).zip(values(series));
        let Some((step, value)) = cells.find(|(_, value)| value.abs() > f32::MAX.into()) else { continue };
        return Err(Error::data(format!(
            "the value {value:e} {} is too large for a float32 batch",
            dataset.place(series, step)
        )));
    }
    Ok(())
}
