//! Memory on the device, and pinned memory on the host. Both are counted in words of four bytes.
//!
//! Whoever drops either has first waited for the work that uses it. Dropping a [`super::Stream`] does so.

use std::ptr::null_mut;

use super::context::{Context, Handle};
use crate::error::Result;

pub(in crate::device) struct Buffer {
    context: &'static Context,
    address: u64,
    len: usize,
}

/// The driver refuses a size of 0.
fn bytes(len: usize) -> usize {
    len.max(1).saturating_mul(4)
}

impl Buffer {
    /// It starts at a multiple of 256 bytes, and holds anything. `what` names it in the error.
    pub(in crate::device) fn new(context: &'static Context, len: usize, what: &str) -> Result<Self> {
        let (_turn, mut address) = (context.turn()?, 0);
        let action = format_args!("reserve {:.0} MB of the GPU's memory for {what}", (bytes(len) as f64 / 1e6).ceil());
        // SAFETY: it writes one address.
        context.call(action, |driver| unsafe { (driver.cuMemAlloc_v2)(&mut address, bytes(len)) })?;
        Ok(Self { context, address, len })
    }

    pub(in crate::device) fn address(&self) -> u64 {
        self.address
    }

    pub(in crate::device) fn len(&self) -> usize {
        self.len
    }

    /// The address of `bytes` bytes from word number `first` on.
    pub(super) fn stretch(&self, first: usize, bytes: usize) -> u64 {
        assert!(4 * first + bytes <= 4 * self.len, "a copy stays within its buffer");
        self.address + 4 * first as u64
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let _turn = self.context.turn();
        // SAFETY: it is ours, and freed once. After a failure there is nothing more to do for it.
        let _ = self.context.call("free memory", |driver| unsafe { (driver.cuMemFree_v2)(self.address) });
    }
}

/// The device copies from it while the host does other work.
pub(in crate::device) struct Pinned {
    context: &'static Context,
    start: Handle<*mut u32>,
    len: usize,
}

impl Pinned {
    /// It starts as zeros.
    pub(in crate::device) fn new(context: &'static Context, len: usize, what: &str) -> Result<Self> {
        let (_turn, mut start) = (context.turn()?, null_mut());
        let action = format_args!("reserve {:.0} MB of pinned memory for {what}", (bytes(len) as f64 / 1e6).ceil());
        // SAFETY: it writes one pointer.
        context.call(action, |driver| unsafe { (driver.cuMemHostAlloc)(&mut start, bytes(len), 0) })?;
        // SAFETY: so many words were just allocated there.
        unsafe { start.cast::<u32>().write_bytes(0, len) };
        Ok(Self { context, start: Handle(start.cast()), len })
    }

    /// It is an error in a forked child, which may lack these pages.
    pub(in crate::device) fn words(&mut self) -> Result<&mut [u32]> {
        self.context.major()?;
        // SAFETY: the words are ours and initialised, and a page's start is aligned.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start.0, self.len) })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let _turn = self.context.turn();
        // SAFETY: it is ours, and freed once.
        let _ = self.context.call("free memory", |driver| unsafe { (driver.cuMemFreeHost)(self.start.0.cast()) });
    }
}
