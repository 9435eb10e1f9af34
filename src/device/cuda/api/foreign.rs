//! Events on a stream of the host's own.

use std::ptr::with_exposed_provenance_mut;

use super::Event;
use crate::error::Result;

/// A `CUstream` as a number. 0 and 1 are the legacy default stream, and 2 is the calling thread's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::device) struct HostStream(pub(in crate::device) usize);

impl HostStream {
    /// # Safety
    /// The stream is alive.
    pub(in crate::device) unsafe fn record(self, event: &Event) -> Result<()> {
        // SAFETY: the caller's promise.
        event.context.call("record an event on the batch's stream", |driver| unsafe {
            (driver.cuEventRecord)(event.handle.0, with_exposed_provenance_mut(self.0))
        })
    }

    /// Its later work waits for what came before the event's latest record.
    ///
    /// # Safety
    /// The stream is alive.
    pub(in crate::device) unsafe fn wait_for(self, event: &Event) -> Result<()> {
        // SAFETY: the caller's promise.
        event.context.call("make the stream wait for the batch", |driver| unsafe {
            (driver.cuStreamWaitEvent)(with_exposed_provenance_mut(self.0), event.handle.0, 0)
        })
    }
}
