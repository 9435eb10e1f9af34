//! Tables over Arrow's C stream interface. Rust hosts use it too, since arrow-rs's own types change with each release.

use std::ffi::c_void;
use std::mem::{self, MaybeUninit};

use arrow_array::RecordBatchIterator;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};

use super::ffi::required;
use crate::{Error, Result, Table};

impl Table {
    /// Reads an Arrow C stream to its end, such as an `FFI_ArrowArrayStream` of any release of arrow-rs. Whether or not
    /// that succeeds, the stream is left released. The table may keep its arrays.
    ///
    /// # Safety
    ///
    /// `stream` must be null, or point to a valid `struct ArrowArrayStream` that nothing else is using.
    pub unsafe fn from_arrow_stream(stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        import(unsafe { stream.cast::<FFI_ArrowArrayStream>().as_mut() }.map(take))
    }

    /// Fills an Arrow C stream with the table in its original Arrow types. The caller releases the stream, which may
    /// outlive the table.
    ///
    /// # Safety
    ///
    /// `stream` must be null, or point to room for a `struct ArrowArrayStream`. What it held is not released.
    pub unsafe fn to_arrow_stream(&self, stream: *mut c_void) -> Result<()> {
        // SAFETY: the caller's promise.
        export(Some(self), unsafe { stream.cast::<MaybeUninit<FFI_ArrowArrayStream>>().as_mut() })
    }
}

/// Moves a stream out of the host's struct, and marks that as released.
pub(super) fn take(stream: &mut FFI_ArrowArrayStream) -> FFI_ArrowArrayStream {
    mem::replace(stream, FFI_ArrowArrayStream::empty())
}

pub(super) fn import(stream: Option<FFI_ArrowArrayStream>) -> Result<Table> {
    let reader = RecordBatchStreamReader::try_new(required(stream, "stream")?);
    Table::from_arrow(reader.map_err(|cause| Error::argument(format!("cannot read `stream`: {cause}")))?)
}

/// A failure leaves the stream marked as released.
pub(super) fn export(table: Option<&Table>, stream: Option<&mut MaybeUninit<FFI_ArrowArrayStream>>) -> Result<()> {
    let stream = required(stream, "stream")?.write(FFI_ArrowArrayStream::empty());
    let batch = required(table, "table")?.to_arrow()?;
    let schema = batch.schema();
    *stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema)));
    Ok(())
}
