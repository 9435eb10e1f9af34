//! A matrix in the device's memory, as a task sees it.

use std::ops::Range;

use super::api::Buffer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    /// It lies in the scratch space of the task's lane, and its address counts from there.
    Scratch,
}

/// Some of the columns of a matrix of four-byte words, which lies row after row.
#[derive(Clone, Copy, Debug)]
pub(super) struct View {
    /// The address of the whole matrix.
    start: u64,
    first_col: usize,
    pub(super) rows: usize,
    pub(super) cols: usize,
    /// The width of the whole matrix.
    pub(super) stride: usize,
    pub(super) access: Access,
}

impl View {
    /// All of `buffer`, as one row.
    pub(super) fn of(buffer: &Buffer) -> Self {
        Self::row(buffer.address(), buffer.len(), Access::Read)
    }

    pub(super) fn row(start: u64, len: usize, access: Access) -> Self {
        Self { start, first_col: 0, rows: 1, cols: len, stride: len, access }
    }

    /// A matrix of its own, from word number `first` of this one on.
    pub(super) fn matrix(self, first: usize, rows: usize, cols: usize) -> Self {
        assert!(self.cols == self.stride && first + rows * cols <= self.len(), "a matrix lies within its buffer");
        Self { start: self.start + 4 * first as u64, rows, cols, stride: cols, ..self }
    }

    pub(super) fn words(self, words: Range<usize>) -> Self {
        self.matrix(words.start, 1, words.len())
    }

    pub(super) fn columns(self, first: usize, cols: usize) -> Self {
        assert!(first + cols <= self.cols, "columns lie within their matrix");
        Self { first_col: self.first_col + first, cols, ..self }
    }

    pub(super) fn written(self) -> Self {
        Self { access: Access::Write, ..self }
    }

    pub(super) fn len(self) -> usize {
        self.rows * self.cols
    }

    pub(super) fn address(self) -> u64 {
        self.start + 4 * self.first_col as u64
    }

    /// Whether tasks on the two must keep their order. Those on different columns of one matrix need not.
    pub(super) fn conflicts_with(&self, other: &Self) -> bool {
        let end = |view: &Self| view.start + 4 * (view.rows * view.stride) as u64;
        let side_by_side = (self.start, self.stride) == (other.start, other.stride)
            && (self.first_col + self.cols <= other.first_col || other.first_col + other.cols <= self.first_col);
        (self.access == Access::Write || other.access == Access::Write)
            && self.start < end(other)
            && other.start < end(self)
            && !side_by_side
    }
}
