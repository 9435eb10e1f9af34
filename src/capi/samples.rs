//! The source of plain samples.

use super::array::{borrow, ferrocast_array};
use super::error::ferrocast_error;
use super::ffi::{CText, give};
use super::source::ferrocast_source;
use crate::config::parse_options;
use crate::loader::Samples;

/// Samples that are the rows of several equally long arrays: first `count` in memory, which may be none, and then
/// those in the .npy and HDF5 files that `options` lists. `options` is NULL, or JSON such as
/// {"files": [{"name": "x", "path": "train.h5", "dataset": "images"}, {"path": "y.npy"}], "cache_mb": 512}.
///
/// The arrays' data must stay valid until the source, and every loader and epoch of it, is freed. With
/// {"copy": true} it is copied instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_source_from_samples(
    arrays: *const ferrocast_array,
    count: usize,
    options: CText,
    out: Option<&mut *mut ferrocast_source>,
) -> *mut ferrocast_error {
    give(out, || {
        // SAFETY: the caller gives `count` arrays, and keeps their data for as long as the source is in use.
        let arrays = unsafe { borrow(arrays, count) }?;
        Samples::new(arrays, &parse_options(options.settings("options")?)?).map(ferrocast_source::new)
    })
}
