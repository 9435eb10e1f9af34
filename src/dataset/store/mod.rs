//! Datasets on disk. docs/dataset-format.md has the format.
//!
//! `preparer` spools the input to a table on disk, and makes of it an `arrival`: a dataset like any other, whose
//! columns are scratch files. `merge` finds the arrival's series among those that are there, `writer` puts their cells
//! in the file of `values`, and `folder` commits the `manifest` that points at them.

mod arrival;
mod codec;
mod folder;
mod manifest;
mod merge;
mod planes;
mod preparer;
#[cfg(test)]
mod tests;
mod values;
mod writer;

pub use preparer::Preparer;
pub(super) use values::Stored;
