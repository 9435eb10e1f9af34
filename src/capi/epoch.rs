//! The epoch handle.

use std::ffi::CString;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use super::batch::ferrocast_batch;
use super::error::ferrocast_error;
use super::exclusive::Exclusive;
use super::ffi::{self, free, give_pointer, guard, required, shared};
use crate::device::Courier;
use crate::loader::Epoch;

/// One iteration over a loader. Exclusive, but a loader can have several at once.
pub struct ferrocast_epoch {
    epoch: Exclusive<Epoch>,
    names: Arc<[CString]>,
    courier: Option<Arc<Courier>>,
}

impl ferrocast_epoch {
    pub(super) fn new(epoch: Epoch, names: Arc<[CString]>, courier: Option<Arc<Courier>>) -> Self {
        Self { epoch: Exclusive::new("epoch", epoch), names, courier }
    }
}

/// The number of batches that are still to come.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_epoch_remaining(
    epoch: Option<&ferrocast_epoch>,
    out: Option<&mut u64>,
) -> *mut ferrocast_error {
    guard(|| {
        *required(out, "out")? = required(epoch, "epoch")?.epoch.read(|epoch| Ok(epoch.remaining()))?;
        Ok(())
    })
}

/// Waits for the next batch for at most `max_ms` milliseconds; 0 is no limit. `*out` is NULL if no batch remains, or if
/// the time ran out. A batch that cannot be read gives its error, and the next call goes on to the one after.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_epoch_next(
    epoch: *mut ferrocast_epoch,
    max_ms: u64,
    out: Option<&mut *mut ferrocast_batch>,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let epoch = unsafe { shared(epoch) };
    give_pointer(out, || {
        let ferrocast_epoch { epoch, names, courier } = required(epoch, "epoch")?;
        let patience = if max_ms == 0 { Duration::MAX } else { Duration::from_millis(max_ms) };
        let Some(batch) = epoch.change(|epoch| epoch.next(patience))? else { return Ok(ptr::null_mut()) };
        let delivery = courier.as_ref().map(|courier| courier.send(&batch)).transpose()?;
        Ok(Box::into_raw(Box::new(ferrocast_batch::new(batch, names.clone(), delivery))))
    })
}

/// Adds one batch to an epoch from ferrocast_loader_begin_chosen. `draws` is NULL, or holds a number from 0 to 1 for
/// each item, which then makes the source's random choice for it in place of the loader's seed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_epoch_submit(
    epoch: *mut ferrocast_epoch,
    items: *const i64,
    count: usize,
    draws: *const f32,
) -> *mut ferrocast_error {
    guard(|| {
        // SAFETY: the host passes NULL or a live handle, and NULL or `count` numbers.
        let (epoch, items, draws) = unsafe {
            let draws = (!draws.is_null()).then(|| ffi::items(draws.cast(), count, "draws")).transpose()?;
            (required(shared(epoch), "epoch")?, ffi::items(items.cast(), count, "items")?, draws)
        };
        epoch.epoch.change(|epoch| epoch.submit(items, draws))
    })
}

/// It need not be finished. Its batches stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_epoch_free(epoch: Option<Box<ferrocast_epoch>>) {
    free(epoch);
}
