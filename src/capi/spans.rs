//! The source of windows over a host's own encoded rows.

use super::array::{borrow, ferrocast_array};
use super::error::ferrocast_error;
use super::ffi::{CText, give};
use super::source::ferrocast_source;
use crate::Error;
use crate::loader::SpanSource;

/// Windows at spans of rows that the host has chosen and encoded. `spec` is JSON that gives each array its part; see
/// docs/loaders.md. The arrays' data is borrowed until the source and every loader and epoch made from it are freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_source_from_spans(
    arrays: *const ferrocast_array,
    count: usize,
    spec: CText,
    out: Option<&mut *mut ferrocast_source>,
) -> *mut ferrocast_error {
    give(out, || {
        // SAFETY: the host passes NULL or `count` arrays, and keeps their data as the comment above says.
        let arrays = unsafe { borrow(arrays, count) }?;
        let spec = serde_json::from_str(spec.required("spec")?);
        let spec = spec.map_err(|cause| Error::config(format!("`spec`: {cause}")))?;
        SpanSource::new(arrays, spec).map(ferrocast_source::new)
    })
}
