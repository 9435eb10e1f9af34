//! The batch handle.

use std::ffi::{CString, c_void};
use std::sync::Arc;

use super::array::{code, ferrocast_array};
use super::dlpack::{self, DLManagedTensor, DLManagedTensorVersioned, Field};
use super::error::ferrocast_error;
use super::ffi::{CText, free, give_pointer, guard, required, write_struct};
use crate::device::Delivery;
use crate::loader::Batch;
use crate::{Error, Result};

/// An array for each field of the loader, with the items along its first axis. The loader never touches it again.
pub struct ferrocast_batch {
    batch: Batch,
    names: Arc<[CString]>,
    delivery: Option<Arc<Delivery>>,
}

impl ferrocast_batch {
    pub(super) fn new(batch: Batch, names: Arc<[CString]>, delivery: Option<Arc<Delivery>>) -> Self {
        Self { batch, names, delivery }
    }

    fn field(&self, index: usize) -> Result<Field> {
        let fields = self.names.len();
        let missing = || Error::argument(format!("`index` is {index}, but the batch has {fields} fields"));
        let array = self.batch.arrays.get(index).ok_or_else(missing)?.clone();
        Ok(Field { array, delivery: self.delivery.clone().map(|delivery| (delivery, index)) })
    }

    fn lend(&self, index: usize) -> Result<Field> {
        self.delivery.as_deref().map_or(Ok(()), Delivery::use_by_default).and_then(|()| self.field(index))
    }
}

/// The number of fields, or 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_batch_fields(batch: Option<&ferrocast_batch>) -> usize {
    batch.map_or(0, |batch| batch.names.len())
}

/// The number of the GPU that holds the batch. It is -1 in the host's memory, and for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_batch_gpu(batch: Option<&ferrocast_batch>) -> i32 {
    batch.and_then(|batch| batch.delivery.as_ref()).map_or(-1, |delivery| delivery.gpu() as i32)
}

/// Makes a CUDA stream wait for a batch on a GPU. Name each stream that is to use it; NULL is the legacy default stream.
/// The batch and its tensors may then be freed while that work is still queued, but must be freed before the stream is.
/// It does nothing for a batch in the host's memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_batch_use_on(
    batch: Option<&ferrocast_batch>,
    stream: *mut c_void,
) -> *mut ferrocast_error {
    // SAFETY: the host passes a stream that outlives the batch.
    let use_on = |delivery: &Delivery| unsafe { delivery.use_on(stream.expose_provenance()) };
    guard(|| required(batch, "batch")?.delivery.as_deref().map_or(Ok(()), use_on))
}

/// Field `index`, whose pointers live as long as the batch. Its data starts on a multiple of 64 bytes, in the
/// GPU's memory if the batch is there. Set `array->size` first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_batch_array(
    batch: Option<&ferrocast_batch>,
    index: usize,
    array: *mut ferrocast_array,
) -> *mut ferrocast_error {
    let view = || {
        let batch = required(batch, "batch")?;
        let field = batch.field(index)?;
        let array = &field.array;
        Ok(ferrocast_array {
            size: size_of::<ferrocast_array>(),
            // SAFETY: the batch keeps the name.
            name: unsafe { CText::new(batch.names[index].as_ptr()) },
            dtype: code(array.dtype),
            rank: array.shape.len(),
            shape: array.shape.as_ptr(),
            data: field.data(),
        })
    };
    // SAFETY: the host passes NULL or a struct that starts with its size.
    guard(|| unsafe { write_struct(array, "array", view) })
}

/// Field `index` as a writable DLPack tensor that shares the batch's memory. Its deleter releases it, from any thread,
/// and may outlive every handle. On a GPU, the legacy default stream is taken to use it unless another has been named.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_batch_to_dlpack(
    batch: Option<&ferrocast_batch>,
    index: usize,
    out: Option<&mut *mut DLManagedTensorVersioned>,
) -> *mut ferrocast_error {
    give_pointer(out, || Ok(dlpack::versioned(required(batch, "batch")?.lend(index)?)))
}

/// Like ferrocast_batch_to_dlpack, for consumers of DLPack before 1.0.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_batch_to_legacy_dlpack(
    batch: Option<&ferrocast_batch>,
    index: usize,
    out: Option<&mut *mut DLManagedTensor>,
) -> *mut ferrocast_error {
    give_pointer(out, || Ok(dlpack::legacy(required(batch, "batch")?.lend(index)?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_batch_free(batch: Option<Box<ferrocast_batch>>) {
    free(batch);
}
