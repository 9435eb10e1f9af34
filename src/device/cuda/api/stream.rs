//! Queues of work on the device, the events between them, and graphs that replay them.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::ptr::{null_mut, without_provenance_mut};
use std::time::Instant;

use bytemuck::Pod;
use cudarc::driver::sys::{self, CUevent, CUevent_flags, CUgraphExec, CUstream, CUstream_flags, CUstreamCaptureMode};

use super::context::{Context, Function, Handle};
use super::memory::Buffer;
use crate::device::Transfers;
use crate::error::Result;

/// It neither waits for the host's default stream nor holds that up.
pub(in crate::device) struct Stream {
    context: &'static Context,
    pub(super) handle: Handle<CUstream>,
    transfers: Cell<Transfers>,
}

impl Stream {
    pub(in crate::device) fn new(context: &'static Context) -> Result<Self> {
        let (mut handle, flags) = (null_mut(), CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
        // SAFETY: it writes one handle.
        context.call("make a stream", |driver| unsafe { (driver.cuStreamCreate)(&mut handle, flags) })?;
        Ok(Self { context, handle: Handle(handle), transfers: Cell::default() })
    }

    /// Waits for all of its work. This is where a kernel's failure shows.
    pub(in crate::device) fn finish(&self) -> Result<()> {
        // SAFETY: the handle is ours.
        self.context.call("finish its work on the GPU", |driver| unsafe { (driver.cuStreamSynchronize)(self.handle.0) })
    }

    pub(in crate::device) fn transfers(&self) -> Transfers {
        self.transfers.get()
    }

    /// Counts `copy` as one of the transfers.
    pub(in crate::device) fn counting(&self, copy: impl FnOnce() -> Result<()>) -> Result<()> {
        let (started, before) = (Instant::now(), self.transfers.get());
        copy()?;
        let seconds = before.seconds + started.elapsed().as_secs_f64();
        self.transfers.set(Transfers { calls: before.calls + 1, seconds });
        Ok(())
    }

    /// Copies `values` to `buffer`, from its word number `first` on.
    ///
    /// # Safety
    /// They stay as they are until the stream has come this far.
    pub(in crate::device) unsafe fn start_upload<T: Pod>(
        &self,
        values: &[T],
        buffer: &Buffer,
        first: usize,
    ) -> Result<()> {
        let (bytes, to) = (size_of_val(values), buffer.stretch(first, size_of_val(values)));
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: both sides have so many bytes, and the caller keeps them.
        self.context.call("copy to the GPU", |driver| unsafe {
            (driver.cuMemcpyHtoDAsync_v2)(to, values.as_ptr().cast(), bytes, self.handle.0)
        })
    }

    /// The same, and waits.
    pub(in crate::device) fn upload<T: Pod>(&self, values: &[T], buffer: &Buffer, first: usize) -> Result<()> {
        // SAFETY: the values are borrowed until the stream has finished.
        self.counting(|| unsafe { self.start_upload(values, buffer, first) }.and_then(|()| self.finish()))
    }

    /// Waits for all of its work, and then fills `values` from `buffer`'s word number `first` on.
    pub(in crate::device) fn download<T: Pod>(&self, buffer: &Buffer, first: usize, values: &mut [T]) -> Result<()> {
        let (bytes, from) = (size_of_val(values), buffer.stretch(first, size_of_val(values)));
        self.finish()?;
        if bytes == 0 {
            return Ok(());
        }
        self.counting(|| {
            // SAFETY: both sides have so many bytes, and the values are borrowed until the stream has finished.
            self.context.call("copy from the GPU", |driver| unsafe {
                (driver.cuMemcpyDtoHAsync_v2)(values.as_mut_ptr().cast(), from, bytes, self.handle.0)
            })?;
            self.finish()
        })
    }

    /// Sets every word of `buffer`.
    pub(in crate::device) fn fill(&self, buffer: &Buffer, word: u32) -> Result<()> {
        // SAFETY: the buffer has so many words, and at least one.
        self.context.call("clear memory", |driver| unsafe {
            (driver.cuMemsetD32Async)(buffer.address(), word, buffer.len().max(1), self.handle.0)
        })
    }

    pub(in crate::device) fn record(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are alive.
        self.context.call("record an event", |driver| unsafe { (driver.cuEventRecord)(event.handle.0, self.handle.0) })
    }

    /// Its later work waits for what came before the event's latest record.
    pub(in crate::device) fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are alive.
        self.context
            .call("wait for an event", |driver| unsafe { (driver.cuStreamWaitEvent)(self.handle.0, event.handle.0, 0) })
    }

    /// # Safety
    /// `arguments` are the kernel's, each at its natural alignment. The memory that it will touch is
    /// allocated until it has run.
    pub(in crate::device) unsafe fn launch(
        &self,
        (function, name): (Function, &CStr),
        [across, down]: [u32; 2],
        threads: u32,
        arguments: &[u8],
    ) -> Result<()> {
        let mut size = arguments.len();
        let mut extra: [*mut c_void; 5] = [
            without_provenance_mut(sys::CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT as usize),
            arguments.as_ptr().cast_mut().cast(),
            without_provenance_mut(sys::CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT as usize),
            (&raw mut size).cast(),
            without_provenance_mut(sys::CU_LAUNCH_PARAM_END_AS_INT as usize),
        ];
        let (stream, extra) = (self.handle.0, extra.as_mut_ptr());
        // SAFETY: the caller's promise. The driver copies the arguments before it returns.
        self.context.call(format_args!("launch the kernel {name:?}"), |driver| unsafe {
            (driver.cuLaunchKernel)(function.0.0, across, down, 1, threads, 1, 1, 0, stream, null_mut(), extra)
        })
    }

    /// What `queue` puts on this stream, and on those that it forks to and joins, as a graph. None of it runs,
    /// and `queue` may neither allocate nor free.
    pub(in crate::device) fn capture(&self, queue: impl FnOnce() -> Result<()>) -> Result<Graph> {
        // In this mode the host's other threads may go on allocating and waiting.
        let (mode, context) = (CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, self.context);
        let (action, mut graph, mut handle) = ("make a graph of the step", null_mut(), null_mut());
        let _turn = context.turn()?;
        // SAFETY: the capture is ended below, on this thread, whatever happens between.
        context.call(action, |driver| unsafe { (driver.cuStreamBeginCapture_v2)(self.handle.0, mode) })?;
        let queued = queue();
        // SAFETY: it writes one handle, which is null if the capture failed.
        let ended = context.call(action, |driver| unsafe { (driver.cuStreamEndCapture)(self.handle.0, &mut graph) });
        let made = queued.and(ended).and_then(|()| {
            // SAFETY: the graph is whole, and it writes one handle.
            context.call(action, |driver| unsafe { (driver.cuGraphInstantiateWithFlags)(&mut handle, graph, 0) })
        });
        if !graph.is_null() {
            // SAFETY: an instance does not need the graph that it was made from.
            let _ = context.call(action, |driver| unsafe { (driver.cuGraphDestroy)(graph) });
        }
        made.map(|()| Graph { context, handle: Handle(handle) })
    }

    /// # Safety
    /// The memory that the graph's work touches is allocated until it has run.
    pub(in crate::device) unsafe fn replay(&self, graph: &Graph) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context.call("launch a step", |driver| unsafe { (driver.cuGraphLaunch)(graph.handle.0, self.handle.0) })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = self.finish();
        // SAFETY: it is ours, and destroyed once.
        let _ = self.context.call("free a stream", |driver| unsafe { (driver.cuStreamDestroy_v2)(self.handle.0) });
    }
}

pub(in crate::device) struct Event {
    pub(super) context: &'static Context,
    pub(super) handle: Handle<CUevent>,
}

impl Event {
    /// One that is not `timed` is cheaper.
    pub(in crate::device) fn new(context: &'static Context, timed: bool) -> Result<Self> {
        let flags = if timed { CUevent_flags::CU_EVENT_DEFAULT } else { CUevent_flags::CU_EVENT_DISABLE_TIMING };
        let mut handle = null_mut();
        // SAFETY: it writes one handle.
        context.call("make an event", |driver| unsafe { (driver.cuEventCreate)(&mut handle, flags as u32) })?;
        Ok(Self { context, handle: Handle(handle) })
    }

    /// Waits for what came before its latest record, if it has one.
    pub(in crate::device) fn finish(&self) -> Result<()> {
        // SAFETY: the handle is ours.
        self.context.call("finish its work on the GPU", |driver| unsafe { (driver.cuEventSynchronize)(self.handle.0) })
    }

    /// Both are timed, and have happened.
    pub(in crate::device) fn seconds_since(&self, earlier: &Self) -> Result<f64> {
        let mut milliseconds = 0.0;
        // SAFETY: both handles are alive, and it writes one float.
        self.context.call("time a kernel", |driver| unsafe {
            (driver.cuEventElapsedTime)(&mut milliseconds, earlier.handle.0, self.handle.0)
        })?;
        Ok(f64::from(milliseconds) / 1e3)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it is ours, and destroyed once. The driver keeps it for work that still waits.
        let _ = self.context.call("free an event", |driver| unsafe { (driver.cuEventDestroy_v2)(self.handle.0) });
    }
}

pub(in crate::device) struct Graph {
    context: &'static Context,
    handle: Handle<CUgraphExec>,
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: it is ours, and destroyed once.
        let _ = self.context.call("free a graph", |driver| unsafe { (driver.cuGraphExecDestroy)(self.handle.0) });
    }
}
