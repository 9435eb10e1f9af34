//! The source handle.

use std::sync::Arc;

use super::dataset::ferrocast_dataset;
use super::error::ferrocast_error;
use super::ffi::{CText, free, give, required};
use crate::config::parse_options;
use crate::loader::{BatchSource, Windows};

/// Numbered items, such as windows, for loaders to put into batches. Immutable.
pub struct ferrocast_source(pub(super) Arc<dyn BatchSource>);

impl ferrocast_source {
    pub(super) fn new(source: impl BatchSource + 'static) -> Self {
        Self(Arc::new(source))
    }
}

/// The windows of a dataset. `options` is JSON such as {"lags": 96, "horizon": 24}, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_source_from_dataset(
    dataset: Option<&ferrocast_dataset>,
    options: CText,
    out: Option<&mut *mut ferrocast_source>,
) -> *mut ferrocast_error {
    give(out, || {
        let dataset = &required(dataset, "dataset")?.0;
        Windows::new(dataset, parse_options(options.settings("options")?)?).map(ferrocast_source::new)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_source_free(source: Option<Box<ferrocast_source>>) {
    free(source);
}
