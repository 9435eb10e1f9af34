//! Takes a loader's batches to a GPU, for the host's own model.
//!
//! A batch is copied on a stream of ours, beside the host's work. Two events keep the order without making the host
//! wait: its stream waits for the copy, and the next copy into the same memory waits for what it had queued by the time
//! that it released the batch.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::api::{Buffer, Context, Event, HostStream, Pinned, Stream};
use crate::device::Request;
use crate::error::{Error, Result};
use crate::loader::Batch;

/// What DLPack asks of a field's address.
const ALIGNMENT: usize = 256;
/// The work on the slot that was released last is still queued, so a copy takes an older one.
const MIN_SPARES: usize = 2;
const MAX_SPARES: usize = 4;

const LEGACY_STREAM: HostStream = HostStream(1);
const THREADS_STREAM: HostStream = HostStream(2);

/// Room for one batch on both sides.
struct Slot {
    pinned: Pinned,
    buffer: Buffer,
    arrived: Event,
    /// One for each stream that used the batch.
    released: Vec<Event>,
}

impl Slot {
    fn new(context: &'static Context, len: usize) -> Result<Self> {
        let (pinned, buffer) = (Pinned::new(context, len, "a batch")?, Buffer::new(context, len, "a batch")?);
        Ok(Self { pinned, buffer, arrived: Event::new(context, false)?, released: Vec::new() })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // If a wait fails, the GPU has stopped all work.
        let _ = self.released.iter().chain([&self.arrived]).try_for_each(Event::finish);
    }
}

pub(crate) struct Courier {
    context: &'static Context,
    stream: Mutex<Stream>,
    /// The oldest comes first.
    spares: Mutex<VecDeque<Slot>>,
}

/// A forked child must not wait for a lock that a thread of its parent held.
fn lock<'a, T>(context: &Context, mutex: &'a Mutex<T>) -> Result<MutexGuard<'a, T>> {
    context.major().map(|_| mutex.lock().unwrap_or_else(PoisonError::into_inner))
}

impl Courier {
    /// For a loader's `device`. The CPU needs none.
    pub(crate) fn to(device: &str) -> Result<Option<Arc<Self>>> {
        let index = match Request::parse("`device`", device)? {
            Request::Cpu => return Ok(None),
            Request::Cuda(index) => index,
            Request::Auto => {
                return Err(Error::config("`device` is auto, but a loader must be told where the model is"));
            }
        };
        let context = Context::open(index).map_err(|error| error.at(format_args!("`device` is {device}")))?;
        Ok(Some(Arc::new(Self { context, stream: Stream::new(context)?.into(), spares: Mutex::default() })))
    }

    /// Starts one copy of all the fields.
    pub(crate) fn send(self: &Arc<Self>, batch: &Batch) -> Result<Arc<Delivery>> {
        let (context, mut starts, mut bytes) = (self.context, Vec::new(), 0);
        for array in &batch.arrays {
            starts.push(bytes);
            bytes += array.bytes().len().next_multiple_of(ALIGNMENT);
        }
        let spare =
            lock(context, &self.spares).map(|mut spares| (spares.len() >= MIN_SPARES).then(|| spares.pop_front()))?;
        let len = bytes / size_of::<u32>();
        let mut slot =
            spare.flatten().filter(|slot| slot.buffer.len() >= len).map_or_else(|| Slot::new(context, len), Ok)?;
        slot.arrived.finish()?;
        let words = &mut slot.pinned.words()?[..len];
        for (array, &start) in batch.arrays.iter().zip(&starts) {
            bytemuck::cast_slice_mut(words)[start..][..array.bytes().len()].copy_from_slice(array.bytes());
        }
        let stream = lock(context, &self.stream)?;
        slot.released.iter().try_for_each(|event| stream.wait_for(event))?;
        // SAFETY: the pinned words are neither written nor freed before `arrived`, or else before the stream's end.
        unsafe { stream.start_upload(words, &slot.buffer, 0) }?;
        stream.record(&slot.arrived).inspect_err(|_| drop(stream.finish()))?;
        slot.released.clear();
        let (address, courier) = (slot.buffer.address(), Arc::downgrade(self));
        let addresses = starts.into_iter().map(|start| address + start as u64).collect();
        Ok(Arc::new(Delivery { context, addresses, slot: Some(slot), streams: Mutex::default(), courier }))
    }
}

/// A batch on the GPU, or on its way there.
pub(crate) struct Delivery {
    context: &'static Context,
    /// Of each field.
    pub(crate) addresses: Vec<u64>,
    /// Until it is dropped.
    slot: Option<Slot>,
    streams: Mutex<Vec<HostStream>>,
    courier: Weak<Courier>,
}

impl Delivery {
    pub(crate) fn gpu(&self) -> usize {
        self.context.card.index
    }

    /// Makes a `CUstream` wait for the copy.
    ///
    /// # Safety
    /// The stream is alive until this is dropped.
    pub(crate) unsafe fn use_on(&self, stream: usize) -> Result<()> {
        let (stream, mut streams) = (HostStream(stream.max(LEGACY_STREAM.0)), lock(self.context, &self.streams)?);
        if let Some(slot) = self.slot.as_ref().filter(|_| stream == THREADS_STREAM || !streams.contains(&stream)) {
            // SAFETY: the caller's promise.
            unsafe { stream.wait_for(&slot.arrived) }?;
            // Another thread may release the batch. The legacy stream waits for every thread's own.
            streams.push(if stream == THREADS_STREAM { LEGACY_STREAM } else { stream });
        }
        Ok(())
    }

    /// DLPack takes a consumer that names no stream to be on the legacy default stream.
    pub(crate) fn use_by_default(&self) -> Result<()> {
        let is_unused = lock(self.context, &self.streams)?.is_empty();
        // SAFETY: that stream is always there.
        if is_unused { unsafe { self.use_on(LEGACY_STREAM.0) } } else { Ok(()) }
    }

    fn release(&mut self) -> Result<()> {
        let Some(mut slot) = self.slot.take() else { return Ok(()) };
        for stream in lock(self.context, &self.streams)?.iter() {
            let event = Event::new(self.context, false)?;
            // SAFETY: the promise made to `use_on`.
            unsafe { stream.record(&event) }?;
            slot.released.push(event);
        }
        let Some(courier) = self.courier.upgrade() else { return Ok(()) };
        let mut spares = lock(self.context, &courier.spares)?;
        spares.push_back(slot);
        let surplus = (spares.len() > MAX_SPARES).then(|| spares.pop_front());
        drop((spares, surplus));
        Ok(())
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        // After a failure the slot is freed instead.
        let _ = self.release();
    }
}
