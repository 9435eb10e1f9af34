//! Where a loader stands, in memory and as the host saves it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::config::LoaderOptions;
use crate::error::{Error, Result};

pub(super) const MAX_BATCHES: u64 = u32::MAX as u64;
const MAX_EPOCH: u64 = 1 << 30;
/// Of the format of a saved position.
const VERSION: u64 = 1;

/// A batch of an epoch, both counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position {
    pub(super) epoch: u64,
    pub(super) batch: u64,
}

impl Position {
    pub(super) fn start_of(epoch: u64) -> Self {
        Self { epoch, batch: 0 }
    }

    pub(super) fn checked(self) -> Result<Self> {
        if self.epoch > MAX_EPOCH {
            return Err(Error::limit(format!("the epoch is {}; the limit is {MAX_EPOCH}", self.epoch)));
        }
        Ok(self)
    }
}

/// The next batch that the host will get, and whether an iterator is under way to it. It is one word, so that it needs
/// no lock that a fork could leave held.
#[derive(Default)]
pub(super) struct Cursor(AtomicU64);

impl Cursor {
    pub(super) fn position(&self) -> Position {
        unpack(self.0.load(Ordering::Relaxed))
    }

    /// Where the next iterator will start. An epoch that was left halfway is not taken up again.
    pub(super) fn upcoming(&self) -> Position {
        upcoming(self.0.load(Ordering::Relaxed))
    }

    /// Hands the upcoming position to a new iterator.
    pub(super) fn claim(&self) -> Position {
        upcoming(self.update(|word| pack(upcoming(word), true)))
    }

    /// Takes back the position of an iterator that gave no batch. Frameworks make such iterators only to look.
    pub(super) fn release(&self, claimed: Position) {
        self.update(|word| if word == pack(claimed, true) { pack(claimed, false) } else { word });
    }

    /// The number of an epoch of the host's own batches. It does not disturb an epoch that is partly done.
    pub(super) fn claim_aside(&self) -> u64 {
        let position = self.position();
        if position.batch > 0 { position.epoch } else { self.claim().epoch }
    }

    /// Follows an iterator, unless a newer one or the host has moved the cursor since.
    pub(super) fn advance(&self, from: Position, to: Position) {
        self.update(|word| if word == pack(from, true) { pack(to, to.epoch == from.epoch) } else { word });
    }

    pub(super) fn seek(&self, position: Position) {
        self.0.store(pack(position, false), Ordering::Relaxed);
    }

    /// Keeps a position that was restored within that epoch, since training loops set the epoch after restoring.
    pub(super) fn set_epoch(&self, epoch: u64) {
        self.update(|word| if upcoming(word).epoch == epoch { word } else { pack(Position::start_of(epoch), false) });
    }

    fn update(&self, change: impl Fn(u64) -> u64) -> u64 {
        let mut word = self.0.load(Ordering::Relaxed);
        while let Err(newer) = self.0.compare_exchange(word, change(word), Ordering::Relaxed, Ordering::Relaxed) {
            word = newer;
        }
        word
    }
}

fn pack(position: Position, under_way: bool) -> u64 {
    position.epoch << 33 | position.batch << 1 | u64::from(under_way)
}

fn unpack(word: u64) -> Position {
    Position { epoch: word >> 33, batch: word >> 1 & MAX_BATCHES }
}

fn upcoming(word: u64) -> Position {
    if word & 1 == 1 { Position::start_of(unpack(word).epoch + 1) } else { unpack(word) }
}

fn entries(options: &impl Serialize) -> Map<String, Value> {
    serde_json::json!(options).as_object().cloned().unwrap_or_default()
}

/// The options that are not at their defaults, by name. A fingerprint of these outlasts the release that adds another.
pub(super) fn departures<Options: Serialize + Default>(options: &Options) -> BTreeMap<String, Value> {
    let defaults = entries(&Options::default());
    entries(options).into_iter().filter(|(key, value)| defaults[key] != *value).collect()
}

/// A position with all that gives it its meaning.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    version: u64,
    epoch: u64,
    batch: u64,
    fingerprint: u32,
    options: Map<String, Value>,
}

impl Saved {
    pub(super) fn new(Position { epoch, batch }: Position, fingerprint: u32, options: &LoaderOptions) -> Self {
        let mut options = entries(options);
        // Ranks move in step, so one's position serves all.
        options.retain(|key, _| !["rank", "threads", "prefetch", "device"].contains(&key.as_str()));
        Self { version: VERSION, epoch, batch, fingerprint, options }
    }

    /// The position in `json`, if it was saved by a loader like the one that saved this.
    pub(super) fn admit(&self, json: &str, batches: u64) -> Result<Position> {
        let unreadable = |cause| Error::format(format!("this is not a loader's position: {cause}"));
        let saved: Value = serde_json::from_str(json).map_err(unreadable)?;
        if let Some(version) = saved["version"].as_u64().filter(|&version| version > VERSION) {
            return Err(Error::format(format!(
                "this position has format version {version}, from a newer ferrocast; this release reads up to version \
                 {VERSION}"
            )));
        }
        let Self { epoch, batch, fingerprint, options, .. } = serde_json::from_value(saved).map_err(unreadable)?;
        // An option that is newer than the position had its default.
        let defaults = entries(&LoaderOptions::default());
        let was = |key: &str| options.get(key).unwrap_or(&defaults[key]);
        let changes = self.options.iter().filter(|(key, value)| was(key) != *value);
        let changes: Vec<_> =
            changes.map(|(key, value)| format!("`{key}` was {} and is now {value}", was(key))).collect();
        if !changes.is_empty() {
            return Err(Error::config(format!("the position was saved with other options: {}", changes.join(", "))));
        }
        if fingerprint != self.fingerprint {
            return Err(Error::data("the position was saved for other data, windows or weights"));
        }
        if batch >= batches.max(1) {
            return Err(Error::format(format!("the position is at batch {batch}, but an epoch has {batches}")));
        }
        Position { epoch, batch }.checked()
    }
}
