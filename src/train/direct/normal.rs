//! The normal equations `(XᵀCX + D) step = −gradient`, for diagonal `C` and `D`.
//!
//! Two series' departures never meet in a row. So each series has a small block of its own, which
//! is eliminated into a Schur complement on the shared weights. Time and memory are linear in the
//! number of series.

use super::cholesky;
use super::design::Tile;
use super::pause::pause;
use super::unknowns::Unknowns;
use super::vectors::{PADDING, add_multiple, add_outer_products, dot, vectorised};
use crate::error::{Error, ErrorKind, Result};
use crate::memory;

/// Shares of itself that the diagonal is raised by, tried in turn until rounding no longer hides
/// that the matrix is positive definite. They shorten a step, but do not move the optimum.
const DAMPINGS: [f64; 4] = [1e-13, 1e-10, 1e-7, 1e-4];

pub(super) struct Normal {
    unknowns: Unknowns,
    /// The shared weights' number, padded.
    width: usize,
    /// `[width, width]`: the shared block of `XᵀCX`.
    gram: Vec<f64>,
    /// `[series, local, width]`: each series' rows of `XᵀCX`, which begin with its own block.
    borders: Vec<f64>,
    /// `[series, local, local]`.
    local_factors: Vec<f64>,
    /// `[shared, shared]`: the Schur complement's.
    shared_factor: Vec<f64>,
    /// Scratch: a matrix like `gram`, some rows of `width`, and which they are with their weights.
    square: Vec<f64>,
    rows: Vec<f64>,
    chosen: Vec<usize>,
    weights: Vec<f64>,
}

impl Normal {
    pub(super) fn new(unknowns: &Unknowns) -> Result<Self> {
        let Unknowns { shared, local, series, .. } = *unknowns;
        let width = shared.next_multiple_of(PADDING);
        let zeros = |len: usize| memory::filled(len, 0.0, "the direct solver's equations");
        Ok(Self {
            unknowns: unknowns.clone(),
            width,
            gram: zeros(width * width)?,
            borders: zeros(series * local * width)?,
            local_factors: zeros(series * local * local)?,
            shared_factor: zeros(shared * shared)?,
            square: zeros(width * width)?,
            rows: Vec::new(),
            chosen: Vec::new(),
            weights: Vec::new(),
        })
    }

    pub(super) fn gram(&self) -> &[f64] {
        &self.gram
    }

    pub(super) fn set_gram(&mut self, gram: &[f64]) {
        self.gram.copy_from_slice(gram);
    }

    pub(super) fn clear(&mut self) {
        self.gram.fill(0.0);
        self.borders.fill(0.0);
    }

    /// Adds `changes` to the tile's part of `C`. Rows with no change cost nothing.
    pub(super) fn add(&mut self, tile: &Tile, changes: &[f64]) {
        let Self { unknowns: Unknowns { shared, local, .. }, width, .. } = *self;
        self.chosen.clear();
        self.chosen.extend((0..changes.len()).filter(|&row| changes[row] != 0.0));
        if self.chosen.is_empty() {
            return;
        }
        self.weights.clear();
        self.weights.extend(self.chosen.iter().map(|&row| changes[row]));
        self.rows.resize(self.chosen.len() * width, 0.0);
        for at in 0..shared {
            let column = tile.column(at);
            for (values, &row) in self.rows.chunks_exact_mut(width).zip(&self.chosen) {
                values[at] = column[row].into();
            }
        }
        if local == 0 {
            return add_outer_products(&mut self.gram, width, &self.rows, &self.weights);
        }
        self.square.fill(0.0);
        add_outer_products(&mut self.square, width, &self.rows, &self.weights);
        add_multiple(&mut self.gram, 1.0, &self.square);
        let border = &mut self.borders[tile.series * local * width..][..local * width];
        for (row, values) in border.chunks_exact_mut(width).enumerate() {
            (0..row).for_each(|col| values[col] += self.square[col * width + row]);
            add_multiple(&mut values[row..shared], 1.0, &self.square[row * width + row..]);
        }
    }

    /// Readies [`Self::solve`], with `diagonal` as `D`.
    pub(super) async fn factorise(&mut self, diagonal: &[f64]) -> Result<()> {
        for damping in DAMPINGS {
            if self.factorise_damped(diagonal, damping).await {
                return Ok(());
            }
        }
        Err(Error::new(ErrorKind::Diverged, "the direct solver's equations overflowed; set train.solver: gradient"))
    }

    async fn factorise_damped(&mut self, diagonal: &[f64], damping: f64) -> bool {
        let Self { unknowns: Unknowns { shared, local, series, .. }, width, .. } = *self;
        let factorise = |factor: &mut [f64], matrix: &[f64], undamped: &[f64], diagonal: &[f64]| {
            let order = diagonal.len();
            for (at, column) in factor.chunks_exact_mut(order).enumerate() {
                column[at..].copy_from_slice(&matrix[at * width..][at..order]);
                column[at] += diagonal[at] + damping * undamped[at * width + at];
            }
            cholesky::factorise(factor, order)
        };
        self.square.copy_from_slice(&self.gram);
        self.weights.clear();
        self.weights.resize(local, -1.0);
        for series in 0..series {
            let border = &self.borders[series * local * width..][..local * width];
            let factor = &mut self.local_factors[series * local * local..][..local * local];
            if !factorise(factor, border, border, &diagonal[self.unknowns.departures(series)]) {
                return false;
            }
            border.clone_into(&mut self.rows);
            vectorised(
                #[inline(always)]
                || cholesky::half_solve(factor, local, &mut self.rows),
            );
            add_outer_products(&mut self.square, width, &self.rows, &self.weights);
            pause().await;
        }
        factorise(&mut self.shared_factor, &self.square, &self.gram, &diagonal[..shared])
    }

    /// Replaces `vector` by `(XᵀCX + D)⁻¹ vector`.
    pub(super) async fn solve(&self, vector: &mut [f64]) {
        let Self { unknowns: Unknowns { shared, local, .. }, width, .. } = *self;
        let (shared_part, local_parts) = vector.split_at_mut(shared);
        if local == 0 {
            return cholesky::solve(&self.shared_factor, shared_part);
        }
        let blocks = || self.borders.chunks_exact(local * width).zip(self.local_factors.chunks_exact(local * local));
        let mut alone = vec![0.0; local];
        for ((border, factor), part) in blocks().zip(local_parts.chunks_exact(local)) {
            alone.copy_from_slice(part);
            cholesky::solve(factor, &mut alone);
            border.chunks_exact(width).zip(&alone).for_each(|(row, value)| add_multiple(shared_part, -value, row));
            pause().await;
        }
        cholesky::solve(&self.shared_factor, shared_part);
        for ((border, factor), part) in blocks().zip(local_parts.chunks_exact_mut(local)) {
            border.chunks_exact(width).zip(&mut *part).for_each(|(row, value)| *value -= dot(shared_part, row));
            cholesky::solve(factor, part);
            pause().await;
        }
    }
}
