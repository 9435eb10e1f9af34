//! The batch handle.

use std::ffi::CString;
use std::sync::Arc;

use super::array::{code, ferrocast_array};
use super::dlpack::{self, DLManagedTensor, DLManagedTensorVersioned};
use super::error::ferrocast_error;
use super::ffi::{CText, free, give_pointer, guard, required, write_struct};
use crate::loader::{Array, Batch};
use crate::{Error, Result};

/// An array for each field of the loader, with the items along its first axis. The loader never touches it again.
pub struct ferrocast_batch {
    batch: Batch,
    names: Arc<[CString]>,
}

impl ferrocast_batch {
    pub(super) fn new(batch: Batch, names: Arc<[CString]>) -> Self {
        Self { batch, names }
    }

    fn array(&self, index: usize) -> Result<&Arc<Array>> {
        let fields = self.names.len();
        let missing = || Error::argument(format!("`index` is {index}, but the batch has {fields} fields"));
        self.batch.arrays.get(index).ok_or_else(missing)
    }
}

/// The number of fields, or 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_batch_fields(batch: Option<&ferrocast_batch>) -> usize {
    batch.map_or(0, |batch| batch.names.len())
}

/// Field `index`, whose pointers live as long as the batch. Its data starts on a multiple of 64 bytes. Set
/// `array->size` first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_batch_array(
    batch: Option<&ferrocast_batch>,
    index: usize,
    array: *mut ferrocast_array,
) -> *mut ferrocast_error {
    let view = || {
        let batch = required(batch, "batch")?;
        let array = batch.array(index)?;
        Ok(ferrocast_array {
            size: size_of::<ferrocast_array>(),
            // SAFETY: the batch keeps the name.
            name: unsafe { CText::new(batch.names[index].as_ptr()) },
            dtype: code(array.dtype),
            rank: array.shape.len(),
            shape: array.shape.as_ptr(),
            data: array.data().cast(),
        })
    };
    // SAFETY: the host passes NULL or a struct that starts with its size.
    guard(|| unsafe { write_struct(array, "array", view) })
}

/// Field `index` as a writable DLPack tensor that shares the batch's memory. Its deleter releases it, from any thread,
/// and may outlive every handle.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_batch_to_dlpack(
    batch: Option<&ferrocast_batch>,
    index: usize,
    out: Option<&mut *mut DLManagedTensorVersioned>,
) -> *mut ferrocast_error {
    give_pointer(out, || Ok(dlpack::versioned(required(batch, "batch")?.array(index)?)))
}

/// Like ferrocast_batch_to_dlpack, for consumers of DLPack before 1.0.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_batch_to_legacy_dlpack(
    batch: Option<&ferrocast_batch>,
    index: usize,
    out: Option<&mut *mut DLManagedTensor>,
) -> *mut ferrocast_error {
    give_pointer(out, || Ok(dlpack::legacy(required(batch, "batch")?.array(index)?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_batch_free(batch: Option<Box<ferrocast_batch>>) {
    free(batch);
}
