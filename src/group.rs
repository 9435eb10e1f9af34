//! The ranks that train one model together. The host supplies one collective, a sum of floats, and all other
//! exchanges are made of it.
//!
//! Ranks must make the same calls in the same order, or they wait for ever. So every message starts with a header of one
//! size, and a rank that fails sends its error in place of whichever message is due.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, ErrorKind, Result};
use crate::memory;
use crate::threads::{lock, try_lock};

const MAX_RANKS: usize = 1 << 16;

/// A float counts exactly up to 2²⁴, so it carries three bytes through a sum with the other ranks' zeros.
const BYTES_PER_FLOAT: usize = 3;
/// A message this short travels in its header, after its kind and its length.
const INLINE_FLOATS: usize = 8;
const HEADER_FLOATS: usize = 3 + INLINE_FLOATS;

/// The kinds of message. None is 0, so a rank that took no part is noticed.
const VALUE: f32 = 1.0;
const FAILURE: f32 = 4.0;

type AllReduce = dyn FnMut(&mut [f32]) -> Result<(), String> + Send;

/// This process's place among those that train one model together. See [`Dataset::in_group`](crate::Dataset::in_group).
#[derive(Clone)]
pub struct Group(Arc<Link>);

struct Link {
    rank: usize,
    world_size: usize,
    /// After a failure, the reason in its place.
    all_reduce: Mutex<Result<Box<AllReduce>>>,
    /// Whether every rank has heard of a failure in the work at hand.
    is_told: AtomicBool,
}

impl Group {
    /// `all_reduce` replaces each value by its sum over all ranks. It is called on the thread that called ferrocast,
    /// and never again once it has failed. It must fail, rather than wait for ever, when another rank has gone.
    pub fn new(
        rank: usize,
        world_size: usize,
        all_reduce: impl FnMut(&mut [f32]) -> Result<(), String> + Send + 'static,
    ) -> Result<Self> {
        if !(1..=MAX_RANKS).contains(&world_size) {
            return Err(Error::argument(format!("the world size is {world_size}, but must be from 1 to {MAX_RANKS}")));
        }
        if rank >= world_size {
            return Err(Error::argument(format!("the rank is {rank}, but must be below the world size, {world_size}")));
        }
        let all_reduce = Mutex::new(Ok(Box::new(all_reduce) as Box<AllReduce>));
        Ok(Self(Arc::new(Link { rank, world_size, all_reduce, is_told: AtomicBool::new(false) })))
    }

    pub(crate) fn rank(&self) -> usize {
        self.0.rank
    }

    pub(crate) fn world_size(&self) -> usize {
        self.0.world_size
    }

    /// Nothing may fail between the message before this and the sum, since a header cannot stand in for it.
    pub(crate) fn sum(&self, values: &mut [f32]) -> Result<()> {
        let busy = || Error::new(ErrorKind::Busy, "another call is using this group");
        let outcome = try_lock(&self.0.all_reduce).ok_or_else(busy)?.as_mut().map_err(|error| error.clone())?(values);
        outcome.map_err(|cause| self.give_up(format_args!("the all-reduce failed: {cause}")))
    }

    fn give_up(&self, cause: impl fmt::Display) -> Error {
        let error = Error::new(ErrorKind::Group, format!("rank {}: {cause}", self.rank()));
        *lock(&self.0.all_reduce) = Err(error.clone());
        error
    }

    /// Every rank's `value`, in the order of the ranks.
    pub(crate) fn gather<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<Vec<T>> {
        let unwritten =
            |cause| Error::new(ErrorKind::Internal, format!("cannot write a message to the group: {cause}"));
        let messages = self.exchange(VALUE, &serde_json::to_vec(value).map_err(unwritten)?)?;
        let values = messages.iter().map(|bytes| serde_json::from_slice(bytes));
        values.collect::<Result<_, _>>().map_err(|_| self.give_up("the ranks did not make the same calls"))
    }

    /// Gives every rank the first one's `values`.
    pub(crate) fn broadcast(&self, values: &mut [f32]) -> Result<()> {
        self.gather(&())?;
        if self.rank() > 0 {
            values.fill(0.0);
        }
        if values.is_empty() { Ok(()) } else { self.sum(values) }
    }

    /// Does `work`, which all ranks do at once, so that it fails on all of them or on none.
    pub(crate) fn together<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.is_told.store(false, Relaxed);
        let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            self.tell(&Error::bug(&*panic));
            resume_unwind(panic)
        });
        outcome.inspect_err(|error| self.tell(error)).and_then(|value| self.gather(&()).map(|_| value))
    }

    fn tell(&self, error: &Error) {
        if !self.0.is_told.load(Relaxed) {
            // This rank's own error is the one to report.
            let _ = self.exchange(FAILURE, error.message().as_bytes());
        }
    }

    fn exchange(&self, kind: f32, message: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut headers = vec![[0.0; HEADER_FLOATS]; self.world_size()];
        let own = &mut headers[self.rank()];
        own[0] = kind;
        pack(&(message.len() as u64).to_le_bytes(), &mut own[1..3]);
        pack(message, &mut own[3..]);
        self.sum(headers.as_flattened_mut())?;
        let is_whole = |value: &f32| (0.0..(1 << 24) as f32).contains(value) && value.fract() == 0.0;
        let is_sound = |header: &[f32; _]| [VALUE, FAILURE].contains(&header[0]) && header.iter().all(is_whole);
        if !headers.iter().all(is_sound) {
            return Err(self.give_up("the all-reduce did not give the exact sum over each rank of the world, once"));
        }

        let lens: Vec<usize> = headers.iter().map(|header| header[1] as usize | (header[2] as usize) << 24).collect();
        let is_inline = lens.iter().all(|&len| len <= INLINE_FLOATS * BYTES_PER_FLOAT);
        let messages: Vec<Vec<u8>> = match is_inline {
            true => headers.iter().zip(&lens).map(|(header, &len)| unpack(&header[3..], len)).collect(),
            false => self.exchange_bodies(message, &lens)?,
        };
        let Some(failed) = headers.iter().position(|header| header[0] == FAILURE) else { return Ok(messages) };
        self.0.is_told.store(true, Relaxed);
        let cause = String::from_utf8_lossy(&messages[failed]);
        Err(Error::new(ErrorKind::Group, format!("rank {failed} failed: {cause}")))
    }

    fn exchange_bodies(&self, message: &[u8], lens: &[usize]) -> Result<Vec<Vec<u8>>> {
        let floats = |lens: &[usize]| lens.iter().map(|len| len.div_ceil(BYTES_PER_FLOAT)).sum::<usize>();
        let room = memory::filled(floats(lens), 0.0, "the ranks' messages");
        // The others must learn of a lack of memory before they start a sum that this rank cannot join.
        let mut lacking = [f32::from(room.is_err())];
        self.sum(&mut lacking)?;
        let mut bodies = match room {
            Ok(bodies) if lacking == [0.0] => bodies,
            _ => return Err(self.give_up("a rank has no memory for the group's messages")),
        };
        pack(message, &mut bodies[floats(&lens[..self.rank()])..]);
        self.sum(&mut bodies)?;
        let mut rest = &bodies[..];
        let next = |&len: &usize| unpack(rest.split_off(..floats(&[len])).unwrap_or_default(), len);
        Ok(lens.iter().map(next).collect())
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "rank {} of {}", self.rank(), self.world_size())
    }
}

/// As many of `bytes` as `floats` has room for.
fn pack(bytes: &[u8], floats: &mut [f32]) {
    for (float, bytes) in floats.iter_mut().zip(bytes.chunks(BYTES_PER_FLOAT)) {
        *float = bytes.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte)) as f32;
    }
}

fn unpack(floats: &[f32], len: usize) -> Vec<u8> {
    floats.iter().flat_map(|&float| (float as u32).to_le_bytes().into_iter().take(BYTES_PER_FLOAT)).take(len).collect()
}
