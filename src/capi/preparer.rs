//! The preparer handle.

use std::ffi::c_char;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::cancel::ferrocast_cancel_token;
use super::config::parse;
use super::dataset::ferrocast_dataset;
use super::error::ferrocast_error;
use super::exclusive::Exclusive;
use super::ffi::{CText, free, give, give_text, guard, required, shared};
use super::table::ferrocast_table;
use crate::threads::lock;
use crate::{Error, Preparer, Result};

/// Sorts any number of rows, in any order, into a dataset on disk. Exclusive.
pub struct ferrocast_preparer {
    /// Empty once it has finished.
    preparer: Exclusive<Option<Preparer>>,
    /// Outside the lock, for another thread to read during a call.
    progress: Arc<Mutex<Value>>,
}

impl From<Preparer> for ferrocast_preparer {
    fn from(mut inner: Preparer) -> Self {
        let stands = |stage: &str, done: u64, total: u64| json!({"stage": stage, "done": done, "total": total});
        let progress = Arc::new(Mutex::new(stands("reading", 0, 0)));
        let latest = progress.clone();
        inner.set_progress(move |stage, done, total| *lock(&latest) = stands(stage, done, total));
        Self { preparer: Exclusive::new("preparer", Some(inner)), progress }
    }
}

fn finished() -> Error {
    Error::argument("the preparer has finished; start another to add more rows")
}

/// The body of an export that changes a preparer, which must be NULL or live.
unsafe fn change(
    preparer: *mut ferrocast_preparer,
    work: impl FnOnce(&mut Preparer) -> Result<()>,
) -> *mut ferrocast_error {
    // SAFETY: the caller's promise.
    let preparer = unsafe { shared(preparer) };
    guard(|| required(preparer, "preparer")?.preparer.change(|slot| work(slot.as_mut().ok_or_else(finished)?)))
}

/// Starts a dataset in the folder at `path`, by the `data` section of `config`. One that is there stays whole until
/// ferrocast_preparer_finish. Until then, or until this is freed, another preparer there gets FERROCAST_ERROR_BUSY.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_preparer_new(
    path: CText,
    config: CText,
    out: Option<&mut *mut ferrocast_preparer>,
) -> *mut ferrocast_error {
    give(out, || Preparer::new(path.path()?, &parse(&config)?))
}

/// Starts to add rows to the dataset at `path`, which keeps its roles and calendar. `config` may say how the new files
/// are spelled.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_preparer_append(
    path: CText,
    config: CText,
    out: Option<&mut *mut ferrocast_preparer>,
) -> *mut ferrocast_error {
    give(out, || Preparer::append(path.path()?, &parse(&config)?))
}

/// Makes the preparer watch `token`, or no token if it is NULL. Work that was cancelled cannot carry on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_preparer_set_cancel_token(
    preparer: *mut ferrocast_preparer,
    token: Option<&ferrocast_cancel_token>,
) -> *mut ferrocast_error {
    let watch = |preparer: &mut Preparer| {
        preparer.set_cancel_token(token.map(|token| token.0.clone()));
        Ok(())
    };
    // SAFETY: the host passes NULL or a live handle.
    unsafe { change(preparer, watch) }
}

/// Takes in a file, or the files of a folder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_preparer_add_path(
    preparer: *mut ferrocast_preparer,
    path: CText,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    unsafe { change(preparer, |preparer| preparer.add_path(path.path()?)) }
}

/// Takes in a table, which may be freed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_preparer_add_table(
    preparer: *mut ferrocast_preparer,
    table: Option<&ferrocast_table>,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    unsafe { change(preparer, |preparer| preparer.add_table(&required(table, "table")?.table)) }
}

/// Writes the dataset, and opens it. It fails if adding did, and a failure leaves an older dataset whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_preparer_finish(
    preparer: *mut ferrocast_preparer,
    out: Option<&mut *mut ferrocast_dataset>,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let preparer = unsafe { shared(preparer) };
    give(out, || required(preparer, "preparer")?.preparer.change(|slot| slot.take().ok_or_else(finished)?.finish()))
}

/// How far it has come, as JSON: the `stage` (reading, sorting or writing), and so much `done` of a `total`, which is 0
/// where it is not known. Any thread may ask, even while another call runs.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_preparer_progress(
    preparer: Option<&ferrocast_preparer>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || Ok(lock(&required(preparer, "preparer")?.progress).to_string()))
}

/// Unless it has finished, the rows that it took are discarded.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_preparer_free(preparer: Option<Box<ferrocast_preparer>>) {
    free(preparer);
}
