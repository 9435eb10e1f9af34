//! One column of a dataset, in memory or in a mapped file.

use arrow_buffer::ScalarBuffer;

use super::grid::Span;

/// The cells of one column. Clones share them.
#[derive(Clone, Debug)]
pub(super) struct Plane {
    /// In memory, this column alone. On disk, all columns: each key has its planes one after another.
    pub(super) cells: ScalarBuffer<f64>,
    /// How many of a key's planes lie before this one.
    pub(super) index: usize,
}

impl Plane {
    pub(super) fn of(&self, span: &Span) -> &[f64] {
        &self.cells[span.offset + self.index * span.room..][..span.len]
    }
}

impl From<ScalarBuffer<f64>> for Plane {
    fn from(cells: ScalarBuffer<f64>) -> Self {
        Self { cells, index: 0 }
    }
}

impl From<Vec<f64>> for Plane {
    fn from(cells: Vec<f64>) -> Self {
        ScalarBuffer::from(cells).into()
    }
}
