//! Streams a frame that is too large for the device. The host gathers each batch's windows into a
//! small frame of their own, in one of two pinned buffers, while the device works on the batch before.

use super::api::{Buffer, Event, Pinned};
use super::frame::Reading;
use super::script::Queue;
use super::view::View;
use crate::error::Result;
use crate::memory;

pub(super) struct Staging {
    /// Each with the event at which the device has read it.
    pinned: [(Pinned, Event); 2],
    /// Track after track, and within each, window after window.
    tracks: Buffer,
    track_len: usize,
    /// Where each window's origin lies in a track.
    places: Buffer,
}

impl Staging {
    /// For batches of up to `windows`.
    pub(super) fn new(queue: &Queue, reading: &Reading, windows: usize) -> Result<Self> {
        let (context, reach, what) = (queue.kernels.context, reading.reach, "a batch of the data");
        let track_len = windows * reach.len;
        if u32::try_from(track_len).is_err() {
            return Err(super::failure(format!("a batch of {windows} windows is too large to stream to the GPU")));
        }
        let len = track_len * reading.tracks.len();
        let half = || -> Result<_> { Ok((Pinned::new(context, len, what)?, Event::new(context, false)?)) };
        let mut places = memory::reserved(windows, what)?;
        places.extend((0..windows).map(|window| (window * reach.len + reach.back) as u32));
        let (tracks, places) = (Buffer::new(context, len, what)?, queue.uploaded(&places, what)?);
        Ok(Self { pinned: [half()?, half()?], tracks, track_len, places })
    }

    pub(super) fn track(&self, number: usize) -> View {
        View::of(&self.tracks).matrix(number * self.track_len, 1, self.track_len)
    }

    pub(super) fn places(&self) -> View {
        View::of(&self.places)
    }

    /// The copy waits on the device for the work before it, and the host does not.
    pub(super) fn send(&mut self, queue: &Queue, reading: &Reading, origins: &[u32]) -> Result<()> {
        self.pinned.swap(0, 1);
        let ((pinned, read), reach) = (&mut self.pinned[0], reading.reach);
        read.finish()?;
        let words = pinned.words()?;
        queue.stream.counting(|| {
            for (number, staged) in words.chunks_mut(self.track_len).enumerate() {
                let track = reading.words(number);
                for (window, &origin) in staged.chunks_mut(reach.len).zip(origins) {
                    // No kernel reads this track as far ahead as it may end.
                    let rows = track.get(reach.first(origin)..).unwrap_or_default();
                    let len = rows.len().min(reach.len);
                    window[..len].copy_from_slice(&rows[..len]);
                }
            }
            // SAFETY: the buffer is not written again before its event, and the plan's stream ends before it is freed.
            unsafe { queue.stream.start_upload(words, &self.tracks, 0) }
        })?;
        queue.stream.record(read)
    }
}
