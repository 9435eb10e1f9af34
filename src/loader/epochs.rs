//! The loader that hosts use for their own models: a source, an order, and epochs to iterate over.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::lookahead::Lookahead;
use super::order::Order;
use super::pool::Pool;
use super::position::{Cursor, Position, Saved};
use super::prefetch::{Gatherer, Job, Prefetcher};
use super::{Batch, BatchSource, Field, Request};
use crate::config::{LoaderOptions, RunConfig};
use crate::error::{Error, Result};
use crate::memory;
use crate::threads::Threads;

/// A gather is bound by memory, which a few threads saturate, and the model needs the cores.
const AUTO_THREADS: usize = 4;
/// Small batches are prefetched up to this many, or this many bytes.
const AUTO_DEPTH: (usize, usize) = (8, 16 << 20);
/// A host's loop holds one batch while it asks for the next.
const HELD_BY_HOST: usize = 2;

pub(crate) struct Loader {
    gatherer: Arc<Gatherer>,
    cursor: Cursor,
    /// Between epochs, the threads that are already at work on the next. Never waited for.
    parked: Mutex<Option<Prefetcher>>,
    /// Past any u32 until it is first needed, since it may read all the data.
    fingerprint: AtomicU64,
}

impl Loader {
    /// Starts no thread: the first epoch does.
    pub(crate) fn new(source: Arc<dyn BatchSource>, options: LoaderOptions, weights: Option<&[f64]>) -> Result<Self> {
        options.check()?;
        let cores = || Threads::new(&RunConfig::default()).count();
        let threads = options.threads.given().unwrap_or_else(|| cores().min(AUTO_THREADS));
        let order = Order::new(&*source, options, weights)?;
        let bytes = source.fields().iter().map(|field| field.bytes(order.batch_size())).fold(1, usize::saturating_add);
        let depth = order.options.prefetch.given();
        let depth = depth.unwrap_or((AUTO_DEPTH.1 / bytes).min(AUTO_DEPTH.0).max(threads + 1));
        let pools = source.fields().iter().map(|_| Pool::new(depth + HELD_BY_HOST)).collect();
        Ok(Self {
            gatherer: Arc::new(Gatherer { source, order, lookahead: Lookahead::default(), pools, threads, depth }),
            cursor: Cursor::default(),
            parked: Mutex::new(None),
            fingerprint: AtomicU64::new(u64::MAX),
        })
    }

    pub(crate) fn fields(&self) -> &[Field] {
        self.gatherer.source.fields()
    }

    pub(crate) fn describe(&self) -> Value {
        let Gatherer { source, order, threads, depth, .. } = &*self.gatherer;
        let mut options = json!(order.options);
        (options["threads"], options["prefetch"]) = (json!(threads), json!(depth));
        let mut description =
            json!({ "items": source.items(), "batches": order.batches, "fields": source.fields(), "options": options });
        for (key, value) in source.describe() {
            description[key] = value;
        }
        description
    }

    /// The next epoch, or the rest of one whose position was restored.
    pub(crate) fn begin(self: &Arc<Self>) -> Result<Epoch> {
        let (next, batches) = (self.cursor.claim(), self.gatherer.order.batches);
        let mut prefetcher = self.unpark();
        if batches > 0 {
            prefetcher.aim(next)?;
        }
        let remaining = batches - next.batch;
        Ok(Epoch {
            loader: self.clone(),
            prefetcher: Some(prefetcher),
            next,
            remaining,
            chosen: false,
            untouched: true,
        })
    }

    /// An epoch of the batches that the host submits.
    pub(crate) fn begin_chosen(self: &Arc<Self>) -> Epoch {
        let next = Position::start_of(self.cursor.claim_aside());
        let mut prefetcher = self.unpark();
        prefetcher.clear();
        Epoch { loader: self.clone(), prefetcher: Some(prefetcher), next, remaining: 0, chosen: true, untouched: false }
    }

    pub(crate) fn set_epoch(&self, epoch: u64) -> Result<()> {
        self.cursor.set_epoch(Position::start_of(epoch).checked()?.epoch);
        Ok(())
    }

    /// The position after the last batch that the newest epoch gave, as JSON.
    pub(crate) fn position(&self) -> Value {
        json!(self.saved())
    }

    pub(crate) fn restore(&self, json: &str) -> Result<()> {
        self.cursor.seek(self.saved().admit(json, self.gatherer.order.batches)?);
        Ok(())
    }

    fn saved(&self) -> Saved {
        let Gatherer { source, order, .. } = &*self.gatherer;
        let fingerprint = u32::try_from(self.fingerprint.load(Ordering::Relaxed)).unwrap_or_else(|_| {
            let outline = json!([source.items(), source.fields(), source.groups()]).to_string();
            let parts = [outline.as_bytes(), bytemuck::cast_slice(order.sums())];
            parts.into_iter().fold(source.fingerprint(), crc32c::crc32c_append)
        });
        self.fingerprint.store(fingerprint.into(), Ordering::Relaxed);
        Saved::new(self.cursor.position(), fingerprint, &order.options)
    }

    fn unpark(&self) -> Prefetcher {
        let parked = self.parked.try_lock().ok().and_then(|mut parked| parked.take());
        parked.unwrap_or_else(|| Prefetcher::new(self.gatherer.clone()))
    }
}

/// One iteration over a loader. Several can run at once, each with threads of its own.
pub(crate) struct Epoch {
    loader: Arc<Loader>,
    /// Goes back to the loader with the last batch.
    prefetcher: Option<Prefetcher>,
    /// The batch to give next, or if the host chooses them, to submit next.
    next: Position,
    remaining: u64,
    chosen: bool,
    /// Whether it holds the loader's position and has given nothing.
    untouched: bool,
}

impl Epoch {
    pub(crate) fn remaining(&self) -> u64 {
        self.remaining
    }

    /// Adds a batch of the host's choice.
    pub(crate) fn submit(&mut self, items: &[i64], draws: Option<&[f32]>) -> Result<()> {
        let Some(prefetcher) = self.prefetcher.as_mut().filter(|_| self.chosen) else {
            return Err(Error::argument("this epoch follows the loader's sampler, so nothing can be submitted to it"));
        };
        let Gatherer { source, order, .. } = &*self.loader.gatherer;
        if items.is_empty() {
            return Err(Error::argument("a batch needs at least one item"));
        }
        if let Some(item) = items.iter().find(|&&item| !(0..source.items() as i64).contains(&item)) {
            return Err(Error::argument(format!("there is no item {item}: they run from 0 to {}", source.items() - 1)));
        }
        if let Some(draw) = draws.into_iter().flatten().find(|draw| !(0.0..=1.0).contains(*draw)) {
            return Err(Error::argument(format!("a draw is {draw}; it must be from 0 to 1")));
        }
        let mut numbers = memory::reserved(items.len(), "a batch")?;
        numbers.extend(items.iter().map(|&item| item as usize));
        let request = Request { items: numbers, draws: draws.map(<[f32]>::to_vec), random: order.random(self.next) };
        prefetcher.ask(Job::Chosen(Arc::new(request)))?;
        (self.next.batch, self.remaining) = (self.next.batch + 1, self.remaining + 1);
        Ok(())
    }

    /// The next batch, unless none remains or `patience` runs out. One that fails is passed over.
    pub(crate) fn next(&mut self, patience: Duration) -> Result<Option<Batch>> {
        let Some(prefetcher) = self.prefetcher.as_mut().filter(|_| self.remaining > 0) else { return Ok(None) };
        if !self.chosen {
            prefetcher.aim(self.next)?;
        }
        let Some(outcome) = prefetcher.receive(patience)? else { return Ok(None) };
        (self.remaining, self.untouched) = (self.remaining - 1, false);
        if !self.chosen {
            let given = self.next;
            self.next = self.loader.gatherer.order.after(given);
            self.loader.cursor.advance(given, self.next);
            if self.remaining == 0 {
                self.park();
            }
        }
        outcome.map(Some)
    }

    fn park(&mut self) {
        let Some(mut prefetcher) = self.prefetcher.take() else { return };
        if self.chosen || self.loader.gatherer.order.batches == 0 {
            prefetcher.clear();
        } else if prefetcher.aim(self.loader.cursor.upcoming()).is_err() {
            return;
        }
        // Whatever was there is stopped after the lock is released.
        let _replaced = self.loader.parked.try_lock().map(|mut parked| parked.replace(prefetcher));
    }
}

impl Drop for Epoch {
    fn drop(&mut self) {
        if self.untouched {
            self.loader.cursor.release(self.next);
        }
        if Arc::strong_count(&self.loader) > 1 {
            self.park();
        }
    }
}
