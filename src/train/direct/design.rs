//! The design matrix: a row for each step ahead of each training window, and a column for each
//! shared weight. A column is what the output gains when its weight is raised, so the solver needs
//! no knowledge of the model.

use std::ops::Range;
use std::sync::Arc;

use super::pause::pause;
use super::unknowns::Unknowns;
use super::vectors::{add_multiple, dot, vectorised};
use crate::device::{Plan, State};
use crate::error::Result;
use crate::loader::{Column, Span};
use crate::memory;
use crate::train::windows::Windows;

/// Slabs of rows are kept up to this size. The rest are computed again in each pass.
pub(super) const KEPT_BYTES: usize = 128 << 20;
/// Not a power of two, which would put all columns in one set of the cache.
const SLAB_ROWS: usize = 4000;
pub(super) const TILE_ROWS: usize = 256;

/// How far a weight is raised. Dividing by it is exact, and leaves no trace of the output's rounding.
pub(super) const RAISE: f32 = (1u64 << 30) as f32;

/// A slab's columns: what the weights have to explain, the rows' weights, and then the design's.
pub(super) const LEADING: usize = 2;

/// What one output of the model is fitted to, and the plan that computes it.
pub(super) struct Sample {
    pub(super) plan: Box<dyn Plan>,
    pub(super) windows: Arc<Windows>,
    pub(super) target: Column,
    pub(super) weight: Column,
    pub(super) horizon: usize,
}

/// Consecutive rows, all of one series if there are departures.
pub(super) struct Tile<'a> {
    pub(super) series: usize,
    pub(super) rows: Range<usize>,
    pub(super) values: &'a [f32],
    pub(super) stride: usize,
}

impl Tile<'_> {
    #[inline(always)]
    fn stored(&self, column: usize) -> &[f32] {
        &self.values[column * self.stride..][..self.rows.len()]
    }

    /// The targets, less the part of the output that these weights have no say in.
    pub(super) fn goals(&self) -> &[f32] {
        self.stored(0)
    }

    pub(super) fn weights(&self) -> &[f32] {
        self.stored(1)
    }

    #[inline(always)]
    pub(super) fn column(&self, column: usize) -> &[f32] {
        self.stored(LEADING + column)
    }

    /// Sets `products` to the rows times `vector`.
    pub(super) fn multiply(&self, unknowns: &Unknowns, vector: &[f64], products: &mut Vec<f64>) {
        products.clear();
        products.resize(self.rows.len(), 0.0);
        let departures = &vector[unknowns.departures(self.series)];
        vectorised(
            #[inline(always)]
            || {
                for (column, shared) in vector[..unknowns.shared].iter().enumerate() {
                    add_multiple(products, shared + departures.get(column).unwrap_or(&0.0), self.column(column));
                }
            },
        );
    }

    /// Adds each row times its slope to `gradient`.
    pub(super) fn add_gradient(&self, unknowns: &Unknowns, slopes: &[f64], gradient: &mut [f64]) {
        let departures = unknowns.departures(self.series);
        vectorised(
            #[inline(always)]
            || {
                for column in 0..unknowns.shared {
                    let sum = dot(self.column(column), slopes);
                    gradient[column] += sum;
                    if column < unknowns.local {
                        gradient[departures.start + column] += sum;
                    }
                }
            },
        );
    }
}

/// The rows of a regression, wherever they are kept.
pub(super) trait Sweep {
    fn rows(&self) -> usize;

    /// The mean absolute target, or 1 if that is 0.
    fn typical_target(&self) -> f64;

    /// Visits all rows, in order.
    async fn sweep(&mut self, visit: impl FnMut(&Tile)) -> Result<()>;
}

pub(super) struct Design {
    sample: Sample,
    codes: Option<Column>,
    /// The model's weights, with this output's own at zero.
    base: Vec<f32>,
    /// Each column's weight in `base`.
    cells: Vec<usize>,
    slab_windows: usize,
    /// Each with its number. The last holds, in turn, all the slabs that are not kept.
    slabs: Vec<(Option<usize>, Vec<f32>)>,
}

impl Design {
    /// `cells` are those of all the unknowns.
    pub(super) fn new(
        mut sample: Sample,
        unknowns: &Unknowns,
        cells: &[usize],
        mut base: Vec<f32>,
        kept_bytes: usize,
    ) -> Result<Self> {
        sample.plan.bind(sample.windows.frame.clone())?;
        cells.iter().for_each(|&cell| base[cell] = 0.0);
        // The plan takes all weights for each column of a slab, so slabs must grow with them for
        // the time to stay linear in the number of series.
        let slab_windows = SLAB_ROWS.max(base.len() / 8).div_ceil(sample.horizon);
        let slab_bytes = slab_windows * sample.horizon * (LEADING + unknowns.shared) * size_of::<f32>();
        let slabs = vec![(None, Vec::new()); kept_bytes / slab_bytes + 1];
        Ok(Self { sample, codes: unknowns.codes, base, cells: cells[..unknowns.shared].to_vec(), slab_windows, slabs })
    }

    async fn compute(&mut self, origins: &[u32], mut slab: Vec<f32>) -> Result<Vec<f32>> {
        let Sample { plan, windows, target, weight, horizon } = &mut self.sample;
        let (rows, future) = (origins.len() * *horizon, Span::future(*horizon));
        let len = rows * (LEADING + self.cells.len());
        if slab.len() < len {
            slab = memory::filled(len, 0.0, "the direct solver's rows")?;
        }
        let mut forward = |weights: &[f32], out: &mut [f32]| {
            plan.write(State::Weights, weights)?;
            plan.threads(origins.len()).run(|| plan.forward(origins, out))?.map(drop)
        };
        let (goals, rest) = slab.split_at_mut(rows);
        let (weights, columns) = rest.split_at_mut(rows);
        forward(&self.base, goals)?;
        for (&cell, column) in self.cells.iter().zip(columns.chunks_exact_mut(rows)) {
            self.base[cell] = RAISE;
            forward(&self.base, column)?;
            self.base[cell] = 0.0;
            column.iter_mut().zip(&*goals).for_each(|(value, unraised)| *value = (*value - unraised) / RAISE);
            pause().await;
        }
        let [given_targets, given_weights] = [*target, *weight].map(|column| windows.frame.column(column));
        let frame_rows = origins.iter().flat_map(|&origin| future.rows(origin));
        for ((row, goal), weight) in frame_rows.zip(goals).zip(weights) {
            *weight = given_weights[row];
            *goal = if *weight > 0.0 { given_targets[row] - *goal } else { 0.0 };
        }
        Ok(slab)
    }
}

impl Sweep for Design {
    fn rows(&self) -> usize {
        self.sample.windows.len() * self.sample.horizon
    }

    /// A sample of the windows is enough.
    fn typical_target(&self) -> f64 {
        let Sample { windows, target, .. } = &self.sample;
        let (some, targets) = (windows.sample(SLAB_ROWS), windows.frame.column(*target));
        let sizes = some.origins.iter().map(|&origin| f64::from(targets[origin as usize].abs()));
        let (sum, count) =
            sizes.filter(|size| !size.is_nan()).fold((0.0, 0.0), |(sum, count), size| (sum + size, count + 1.0));
        if sum > 0.0 { sum / count } else { 1.0 }
    }

    async fn sweep(&mut self, mut visit: impl FnMut(&Tile)) -> Result<()> {
        let (windows, horizon) = (self.sample.windows.clone(), self.sample.horizon);
        let codes = self.codes.map(|codes| windows.frame.column(codes));
        let series = |origin: u32| codes.map_or(0, |codes| codes[origin as usize] as usize);
        for (number, origins) in windows.origins.chunks(self.slab_windows).enumerate() {
            let place = number.min(self.slabs.len() - 1);
            if self.slabs[place].0 != Some(number) {
                let spare = std::mem::take(&mut self.slabs[place].1);
                self.slabs[place] = (Some(number), self.compute(origins, spare).await?);
            }
            let mut done = 0;
            while done < origins.len() {
                let next = &origins[done..origins.len().min(done + TILE_ROWS.div_ceil(horizon))];
                let count = next.partition_point(|&origin| series(origin) == series(next[0]));
                let first = (number * self.slab_windows + done) * horizon;
                visit(&Tile {
                    series: series(next[0]),
                    rows: first..first + count * horizon,
                    values: &self.slabs[place].1[done * horizon..],
                    stride: origins.len() * horizon,
                });
                done += count;
                pause().await;
            }
        }
        Ok(())
    }
}
