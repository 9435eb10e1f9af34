//! The loader handle.

use std::ffi::{CString, c_char};
use std::sync::Arc;

use super::epoch::ferrocast_epoch;
use super::error::ferrocast_error;
use super::ffi::{CText, c_string, free, give, give_text, guard, items, json, required};
use super::source::ferrocast_source;
use crate::config::{LoaderOptions, parse_options};
use crate::device::Courier;
use crate::loader::Loader;

/// Batches for the host's own model, gathered ahead on threads.
pub struct ferrocast_loader {
    loader: Arc<Loader>,
    /// Of the fields, for every batch to share.
    names: Arc<[CString]>,
    courier: Option<Arc<Courier>>,
}

/// `options` is JSON such as {"batch_size": 512}, or NULL. `weights` is NULL unless the sampler is `weighted`: then it
/// may hold one for each item or for each series.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_loader_new(
    source: Option<&ferrocast_source>,
    options: CText,
    weights: *const f64,
    weight_count: usize,
    out: Option<&mut *mut ferrocast_loader>,
) -> *mut ferrocast_error {
    give(out, || {
        let source = required(source, "source")?.0.clone();
        // SAFETY: the host passes NULL or that many numbers.
        let given = unsafe { items(weights.cast(), weight_count, "weights") }?;
        let options: LoaderOptions = parse_options(options.settings("options")?)?;
        let courier = Courier::to(&options.device)?;
        let loader = Arc::new(Loader::new(source, options, (!weights.is_null()).then_some(given))?);
        let names = loader.fields().iter().map(|field| c_string(&field.name)).collect();
        Ok(ferrocast_loader { loader, names, courier })
    })
}

/// A JSON object: `items`, `batches` in an epoch, `fields` with the name, dtype and shape of one item, `options`, and
/// what the source adds.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_loader_describe(
    loader: Option<&ferrocast_loader>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || Ok(json(required(loader, "loader")?.loader.describe())))
}

/// Begins the next epoch, or the rest of the one whose position was restored.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_loader_begin(
    loader: Option<&ferrocast_loader>,
    out: Option<&mut *mut ferrocast_epoch>,
) -> *mut ferrocast_error {
    give(out, || {
        let ferrocast_loader { loader, names, courier } = required(loader, "loader")?;
        Ok(ferrocast_epoch::new(loader.begin()?, names.clone(), courier.clone()))
    })
}

/// Begins an epoch for a host with its own sampler. It has only the batches of ferrocast_epoch_submit.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_loader_begin_chosen(
    loader: Option<&ferrocast_loader>,
    out: Option<&mut *mut ferrocast_epoch>,
) -> *mut ferrocast_error {
    give(out, || {
        let ferrocast_loader { loader, names, courier } = required(loader, "loader")?;
        Ok(ferrocast_epoch::new(loader.begin_chosen(), names.clone(), courier.clone()))
    })
}

/// Sets the number of the next epoch to begin. A position that was restored within that epoch is kept.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_loader_set_epoch(loader: Option<&ferrocast_loader>, epoch: u64) -> *mut ferrocast_error {
    guard(|| required(loader, "loader")?.loader.set_epoch(epoch))
}

/// The position after the last batch that the newest epoch gave, as a JSON object with `epoch` and `batch`.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_loader_position(
    loader: Option<&ferrocast_loader>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || Ok(json(required(loader, "loader")?.loader.position())))
}

/// Makes the next epoch begin at `position`, which must come from the same data and options, on any rank.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_loader_restore(loader: Option<&ferrocast_loader>, position: CText) -> *mut ferrocast_error {
    guard(|| required(loader, "loader")?.loader.restore(position.required("position")?))
}

/// Its epochs and batches stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_loader_free(loader: Option<Box<ferrocast_loader>>) {
    free(loader);
}
