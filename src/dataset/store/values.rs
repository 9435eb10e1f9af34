//! The file of values, and the checks that come before any of them is used.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow_buffer::ScalarBuffer;
use rayon::prelude::*;

use super::planes::Content;
use crate::config::RunConfig;
use crate::dataset::{Contents, Dataset};
use crate::error::{Error, Result};
use crate::threads::Threads;

/// Fewer cells than this are checked in a few milliseconds, on the caller's thread.
const PARALLEL_CELLS: usize = 1 << 22;
/// So many cells stay in the cache from their checksum to their other checks.
const BLOCK_CELLS: usize = 4096;

/// What a dataset that was opened from a folder has beside its contents.
#[derive(Debug)]
pub(in crate::dataset) struct Stored {
    pub(super) folder: PathBuf,
    pub(super) generation: u64,
    pub(super) file: File,
    /// As much of the file as the manifest lists.
    pub(super) cells: ScalarBuffer<f64>,
    pub(super) planes: Vec<Content>,
    /// For each key, one for each plane.
    pub(super) digests: Vec<Digest>,
    pub(super) verified: Vec<AtomicBool>,
}

/// What the manifest knows of one key's cells in one plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Digest {
    pub(super) checksum: u32,
    pub(super) missing: u32,
}

impl Digest {
    /// Takes in the cells that follow.
    pub(super) fn extend(&mut self, cells: &[f64]) {
        let mut checksum = crc32fast::Hasher::new_with_initial(self.checksum);
        checksum.update(bytemuck::cast_slice(cells));
        self.checksum = checksum.finalize();
        self.missing += cells.iter().filter(|cell| cell.is_nan()).count() as u32;
    }
}

/// The values that a column can hold, and that its readers rely on.
#[derive(Clone, Copy)]
pub(super) enum Domain {
    Numbers,
    Weights,
    Codes(usize),
}

impl Domain {
    fn of(plane: Content, contents: &Contents) -> Self {
        match plane {
            Content::Weight => Self::Weights,
            Content::Covariate(c) if contents.schema.covariates[c].categorical => {
                Self::Codes(contents.covariates[c].categories.len())
            }
            _ => Self::Numbers,
        }
    }

    pub(super) fn holds(self, cells: &[f64]) -> bool {
        // Without an early exit the loops are vectorised.
        fn all(cells: &[f64], passes: impl Fn(f64) -> bool) -> bool {
            cells.iter().fold(true, |all, &cell| all & passes(cell))
        }
        match self {
            Self::Numbers => all(cells, |cell| !cell.is_infinite()),
            Self::Weights => all(cells, |cell| (0.0..=f64::MAX).contains(&cell)),
            Self::Codes(count) => {
                all(cells, |cell| cell.is_nan() || (cell < count as f64 && f64::from(cell as u32) == cell))
            }
        }
    }
}

impl Stored {
    pub(in crate::dataset) fn missing(&self, key: usize, plane: usize) -> usize {
        self.digest(key, plane).missing as usize
    }

    pub(super) fn digest(&self, key: usize, plane: usize) -> Digest {
        self.digests[key * self.planes.len() + plane]
    }

    pub(super) fn verify(
        &self,
        contents: &Contents,
        keys: impl Iterator<Item = usize>,
        threads: Threads,
    ) -> Result<()> {
        // A page past the end of a file would be a signal.
        let bytes = self.file.metadata().map_err(|cause| Error::io("read", &self.folder, &cause))?.len();
        if bytes / 8 < self.cells.len() as u64 {
            return Err(damaged(&self.folder, "its file of values has been cut short since it was opened"));
        }
        let due: Vec<usize> = keys.filter(|&key| !self.verified[key].load(Relaxed)).collect();
        if due.is_empty() {
            return Ok(());
        }
        let domains: Vec<Domain> = self.planes.iter().map(|&plane| Domain::of(plane, contents)).collect();
        let fails = |key: &usize| !self.is_sound(contents, *key, &domains);
        let cells: usize = due.iter().map(|&key| contents.spans[key].len * domains.len()).sum();
        let failed = match cells < PARALLEL_CELLS || threads == Threads::ONE {
            true => due.into_iter().find(fails),
            false => threads.install(|| due.into_par_iter().find_first(fails))?,
        };
        match failed {
            None => Ok(()),
            Some(_) if contents.keys.is_empty() => Err(damaged(&self.folder, "its values have been altered")),
            Some(key) => {
                let label = contents.keys.label(key);
                Err(damaged(&self.folder, format_args!("the values of series `{label}` have been altered")))
            }
        }
    }

    fn is_sound(&self, contents: &Contents, key: usize, domains: &[Domain]) -> bool {
        let (span, all) = (&contents.spans[key], &self.cells);
        let sound = domains.iter().enumerate().all(|(plane, domain)| {
            let mut digest = Digest::default();
            let mut blocks = all[span.offset + plane * span.room..][..span.len].chunks(BLOCK_CELLS);
            blocks.all(|block| {
                digest.extend(block);
                domain.holds(block)
            }) && digest == self.digest(key, plane)
        });
        self.verified[key].store(sound, Relaxed);
        sound
    }
}

pub(super) fn damaged(folder: &Path, how: impl std::fmt::Display) -> Error {
    Error::format(format!("the dataset in {} is damaged: {how}; prepare it again", folder.display()))
}

impl Dataset {
    /// Checks the values of a dataset on disk against their checksums, each series once. Whatever reads values does so
    /// itself, so this serves only to learn of damage early. In memory there is nothing to check.
    #[doc(hidden)]
    pub fn verify(&self) -> Result<()> {
        self.verify_on(Threads::new(&RunConfig::default()))
    }

    /// The same, for work that has been told how many threads to use.
    pub(crate) fn verify_on(&self, threads: Threads) -> Result<()> {
        if self.is_corpus() {
            return self.parts().iter().try_for_each(|part| part.dataset.verify_on(threads));
        }
        let Some(stored) = &self.contents.stored else { return Ok(()) };
        let targets = self.contents.targets.len();
        stored.verify(&self.contents, self.shown.start / targets..self.shown.end.div_ceil(targets), threads)
    }

    /// The folder that it was opened from. A corpus has that of the first part that has one.
    pub(crate) fn path(&self) -> Option<&Path> {
        let own = self.contents.stored.as_ref().map(|stored| stored.folder.as_path());
        own.or_else(|| self.parts().iter().find_map(|part| part.dataset.path()))
    }
}
