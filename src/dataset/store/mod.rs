//! Datasets on disk.

mod values;

pub(super) use values::Stored;
