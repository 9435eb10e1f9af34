//! Tells a source which items a long stretch of batches will want, before the first of them is gathered.
//!
//! A shuffled batch takes one row each from many compressed chunks. A source that knows the stretch decodes a chunk
//! once, and keeps all the rows of it that are coming.

use std::sync::{Arc, Mutex, MutexGuard};

use super::BatchSource;
use super::order::Order;
use super::position::Position;
use crate::error::Result;
use crate::memory;

/// The workers are in two stretches as they pass from one to the next.
pub(super) const STRETCHES: usize = 2;
/// Listing and sorting more would hold up the first batch.
const MAX_ITEMS: usize = 1 << 20;
const LOCK_ATTEMPTS: usize = 1000;

type Source = Arc<dyn BatchSource>;

/// The sources for the stretches in use, by their numbers. The one used last comes last.
#[derive(Default)]
pub(super) struct Lookahead(Mutex<Vec<(u128, Source)>>);

impl Lookahead {
    /// What to gather the batch at `position` from. It gives the same values as `source`.
    pub(super) fn source(&self, source: &Source, order: &Order, position: Position) -> Result<Source> {
        let span = source.foresight().min(MAX_ITEMS) / order.batch_size();
        if span < 2 {
            return Ok(source.clone());
        }
        // Stretches run on across epochs, which may be short.
        let (span, batches) = (span as u128, u128::from(order.batches));
        let stretch = (u128::from(position.epoch) * batches + u128::from(position.batch)) / span;
        match self.lock().map(|mut known| touch(&mut known, stretch)) {
            Some(None) => {}
            found => return Ok(found.flatten().unwrap_or_else(|| source.clone())),
        }
        let mut items = memory::reserved(span as usize * order.batch_size(), "the items of the coming batches")?;
        for batch in stretch * span..(stretch + 1) * span {
            let position = Position { epoch: (batch / batches) as u64, batch: (batch % batches) as u64 };
            items.extend(order.request(position)?.items);
        }
        let (Some(narrowed), Some(mut known)) = (source.narrowed(items)?, self.lock()) else {
            return Ok(source.clone());
        };
        // Another worker may have been quicker.
        if let Some(found) = touch(&mut known, stretch) {
            return Ok(found);
        }
        let oldest = (known.len() == STRETCHES).then(|| known.remove(0));
        known.push((stretch, narrowed.clone()));
        // Freeing it takes longer than others should wait for the lock.
        drop((known, oldest));
        Ok(narrowed)
    }

    /// The lock is only held for a moment, unless by a thread that a fork left behind.
    fn lock(&self) -> Option<MutexGuard<'_, Vec<(u128, Source)>>> {
        (0..LOCK_ATTEMPTS).find_map(|_| self.0.try_lock().inspect_err(|_| std::thread::yield_now()).ok())
    }
}

fn touch(known: &mut [(u128, Source)], stretch: u128) -> Option<Source> {
    let index = known.iter().position(|(number, _)| *number == stretch)?;
    known[index..].rotate_left(1);
    known.last().map(|(_, source)| source.clone())
}
