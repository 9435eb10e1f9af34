//! Progress, and the loop that `fit` offers over `advance`.

use std::ffi::c_void;

use super::ffi::write_struct;
use crate::{Error, ErrorKind, Phase, Progress, Result};

/// Phase: searching for a learning rate.
pub const FERROCAST_PHASE_RANGE_TEST: i32 = 0;
/// Phase: training.
pub const FERROCAST_PHASE_TRAINING: i32 = 1;
/// Phase: nothing is left to do.
pub const FERROCAST_PHASE_DONE: i32 = 2;

/// How far training has come.
#[repr(C)]
pub struct ferrocast_progress {
    /// sizeof(ferrocast_progress), set by the caller.
    pub size: usize,
    /// One of FERROCAST_PHASE_.
    pub phase: i32,
    pub step: u64,
    pub total_steps: u64,
    pub epoch: u64,
    pub total_epochs: u64,
    pub loss: f64,
    /// NaN until there has been a validation.
    pub validation_loss: f64,
    pub learning_rate: f64,
    /// The time spent so far.
    pub seconds: f64,
}

/// Hears of progress on the thread that called `fit`, and may use the handle but not free it. Returns 0 to
/// carry on, or anything else to stop. It must not throw or longjmp.
pub type ferrocast_callback = Option<extern "C" fn(progress: &ferrocast_progress, context: *mut c_void) -> i32>;

impl From<Progress> for ferrocast_progress {
    fn from(progress: Progress) -> Self {
        Self {
            size: size_of::<Self>(),
            phase: match progress.phase {
                Phase::RangeTest => FERROCAST_PHASE_RANGE_TEST,
                Phase::Training => FERROCAST_PHASE_TRAINING,
                Phase::Done => FERROCAST_PHASE_DONE,
            },
            step: progress.step,
            total_steps: progress.total_steps,
            epoch: progress.epoch,
            total_epochs: progress.total_epochs,
            loss: progress.loss,
            validation_loss: progress.validation_loss,
            learning_rate: progress.learning_rate,
            seconds: progress.seconds,
        }
    }
}

/// Runs `advance`, and tells the host how far it came. `out` must be NULL, or point to a struct that
/// starts with its size.
pub(super) unsafe fn report(out: *mut ferrocast_progress, advance: impl FnOnce() -> Result<Progress>) -> Result<()> {
    if out.is_null() {
        return advance().map(drop);
    }
    // SAFETY: the caller's promise.
    unsafe { write_struct(out, "progress", || advance().map(Into::into)) }
}

/// Calls `advance` with a limit in milliseconds until the work is done, or `halt` once the callback stops it.
pub(super) fn fit(
    callback: ferrocast_callback,
    context: *mut c_void,
    advance: impl Fn(u64) -> Result<Progress>,
    halt: impl FnOnce() -> Result<()>,
) -> Result<()> {
    const CALLBACK_MS: u64 = 100;
    loop {
        let progress = advance(callback.map_or(0, |_| CALLBACK_MS))?;
        let stop = callback.is_some_and(|callback| callback(&progress.into(), context) != 0);
        if progress.is_done() {
            return Ok(());
        }
        if stop {
            halt()?;
            return Err(Error::new(ErrorKind::Cancelled, "the callback stopped the fit"));
        }
    }
}
