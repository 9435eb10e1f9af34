//! The handle of a forecast in parts.

use std::ptr;

use super::dataset::ferrocast_dataset;
use super::error::ferrocast_error;
use super::exclusive::Exclusive;
use super::ffi::{free, give, give_pointer, required, shared};
use super::forecast::ferrocast_forecast;
use super::predictor::ferrocast_predictor;
use super::table::ferrocast_table;
use crate::Parts;

/// A forecast that is made a few whole series at a time. Exclusive.
pub struct ferrocast_parts(Exclusive<Parts>);

impl From<Parts> for ferrocast_parts {
    fn from(inner: Parts) -> Self {
        Self(Exclusive::new("forecast in parts", inner))
    }
}

/// Starts the forecast of ferrocast_predictor_predict_dataset in parts. Each has at most so many `rows`, or 65,536 for
/// 0, unless one series has more. `future` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_predictor_predict_parts(
    predictor: Option<&ferrocast_predictor>,
    history: Option<&ferrocast_dataset>,
    future: Option<&ferrocast_table>,
    rows: usize,
    out: Option<&mut *mut ferrocast_parts>,
) -> *mut ferrocast_error {
    give(out, || {
        required(predictor, "predictor")?.0.read(|predictor| {
            predictor.predict_parts(&required(history, "history")?.0, future.map(|future| &future.table), rows)
        })
    })
}

/// Starts that of ferrocast_predictor_hindcast_dataset likewise.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_predictor_hindcast_parts(
    predictor: Option<&ferrocast_predictor>,
    history: Option<&ferrocast_dataset>,
    rows: usize,
    out: Option<&mut *mut ferrocast_parts>,
) -> *mut ferrocast_error {
    give(out, || {
        required(predictor, "predictor")?.0.read(|it| it.hindcast_parts(&required(history, "history")?.0, rows))
    })
}

/// Makes the next part. `*out` is NULL if none remains, as after an error. The warnings about the history come with the
/// first part, and the rest with the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_parts_next(
    parts: *mut ferrocast_parts,
    out: Option<&mut *mut ferrocast_forecast>,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let parts = unsafe { shared(parts) };
    give_pointer(out, || {
        let part = required(parts, "parts")?.0.change(|parts| parts.next().transpose())?;
        Ok(part.map_or(ptr::null_mut(), |part| Box::into_raw(Box::new(part.into()))))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_parts_free(parts: Option<Box<ferrocast_parts>>) {
    free(parts);
}
