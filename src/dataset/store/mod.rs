//! Datasets on disk. docs/compatibility.md has the format.
//!
//! `preparer` spools the input to a table on disk, and makes of it an `arrival`: a dataset like any other, whose
//! columns are scratch files. `merge` finds the arrival's series among those that are there, `placement` gives them room
//! in the file of `values`, `writer` fills that from their `sources`, and `folder` commits the `manifest` that lists it.

mod arrival;
mod codec;
mod folder;
mod manifest;
mod merge;
mod placement;
mod planes;
mod preparer;
mod sources;
#[cfg(test)]
mod tests;
mod values;
mod writer;
mod zones;

pub use preparer::Preparer;
pub(super) use values::Stored;
