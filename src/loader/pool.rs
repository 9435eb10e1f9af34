//! Buffers that go round between the workers and the host.
//!
//! Nothing here waits. A buffer that the host keeps is replaced by a new one, and one that comes back to a full or
//! vanished pool is freed. So any thread may return one at any time, even after a fork has left a lock held.

use std::mem;
use std::sync::{Arc, Mutex, Weak};

use crate::error::Result;
use crate::memory;

/// A cache line, and what JAX needs to take an array without a copy.
const ALIGNMENT: usize = 64;

pub(super) struct Pool {
    /// An empty vector is a free place.
    spares: Box<[Mutex<Vec<u8>>]>,
}

impl Pool {
    pub(super) fn new(spares: usize) -> Arc<Self> {
        Arc::new(Self { spares: (0..spares).map(|_| Mutex::default()).collect() })
    }

    /// A buffer of at least `bytes`, with whatever it last held.
    pub(super) fn take(self: &Arc<Self>, bytes: usize) -> Result<Buffer> {
        let needed = bytes.saturating_add(ALIGNMENT);
        let mut spares = self.spares.iter().filter_map(|spare| Some(mem::take(&mut *spare.try_lock().ok()?)));
        let storage = match spares.find(|spare| spare.len() >= needed) {
            Some(spare) => spare,
            None => memory::filled(needed, 0, "a batch")?,
        };
        let start = storage.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        Ok(Buffer { storage, start, pool: Arc::downgrade(self) })
    }
}

pub(super) struct Buffer {
    storage: Vec<u8>,
    start: usize,
    pool: Weak<Pool>,
}

impl Buffer {
    pub(super) fn bytes(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..]
    }

    pub(super) fn written(&self) -> &[u8] {
        &self.storage[self.start..]
    }

    /// For the host, who may write there. So no reference to the bytes is made on the way.
    pub(super) fn pointer(&self) -> *mut u8 {
        self.storage.as_ptr().wrapping_add(self.start).cast_mut()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Some(pool) = self.pool.upgrade() else { return };
        let mut places = pool.spares.iter().filter_map(|spare| spare.try_lock().ok());
        if let Some(mut place) = places.find(|place| place.is_empty()) {
            *place = mem::take(&mut self.storage);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_is_reused_only_once_it_is_given_back() {
        let pool = Pool::new(1);
        let (mut first, second) = (pool.take(100).unwrap(), pool.take(100).unwrap());
        assert!([&first, &second].iter().all(|buffer| buffer.pointer().addr() % 64 == 0));
        first.bytes()[0] = 7;
        drop((first, second));
        let (mut reused, mut fresh) = (pool.take(50).unwrap(), pool.take(50).unwrap());
        assert_eq!([reused.bytes()[0], fresh.bytes()[0]], [7, 0]);
    }

    #[test]
    fn a_lock_that_is_never_released_stops_nobody() {
        let pool = Pool::new(2);
        mem::forget(pool.spares[0].lock());
        pool.take(8).unwrap().bytes()[0] = 7;
        assert_eq!(pool.take(8).unwrap().bytes()[0], 7);
    }
}
