//! N-dimensional arrays in .npy and HDF5 files, read by rows: by their index along the first axis.
//!
//! Every array is a grid of chunks here. One that is stored contiguously is a single chunk without filters.

mod chunks;
mod filters;
pub(crate) mod hdf5;
mod medium;
pub(crate) mod npy;
mod number;

pub(crate) use chunks::{Array, Scratch, Wanted};
pub(crate) use medium::Medium;
pub(crate) use number::{Kind, Number};

use crate::error::Error;

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::data(format!("the file is cut short or damaged ({cause})"))
}
