//! The files of a dataset's folder: opening them, and replacing them so that one dataset is always whole.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::manifest::{self, Manifest};
use super::values::{Stored, damaged};
use crate::dataset::{Contents, Dataset};
use crate::error::{Error, ErrorKind, Result};
use crate::scratch::SCRATCH_NAME;

const MANIFEST: &str = "ferrocast.manifest";
const DRAFT: &str = "ferrocast.draft";
const LOCK: &str = "ferrocast.lock";
/// Followed by the generation.
const VALUES: &str = "ferrocast.values.";

impl Dataset {
    /// Opens what a [`Preparer`](crate::Preparer) made, as it is now: later appends do not show. The values stay on
    /// disk, in pages that processes share, and are checked when they are first used.
    pub fn open(folder: &Path) -> Result<Self> {
        let started = Instant::now();
        let mut contents = open(folder)?;
        contents.timings.read = started.elapsed();
        Ok(Self::whole(contents))
    }

    /// Whether `path` is the folder of a dataset, whole or not.
    #[doc(hidden)]
    pub fn is_prepared(path: &Path) -> bool {
        path.join(MANIFEST).is_file()
    }
}

fn check_byte_order() -> Result<()> {
    match cfg!(target_endian = "little") {
        true => Ok(()),
        false => Err(Error::format("datasets on disk are little-endian, and this machine is not")),
    }
}

fn require_dataset(folder: &Path) -> Result<()> {
    match Dataset::is_prepared(folder) {
        true => Ok(()),
        false => {
            Err(Error::new(ErrorKind::NotFound, format!("there is no dataset in {}; prepare one", folder.display())))
        }
    }
}

fn open(folder: &Path) -> Result<Contents> {
    check_byte_order()?;
    require_dataset(folder)?;
    let failed = |cause: io::Error| match (cause.kind(), cause.downcast::<Error>()) {
        (_, Ok(error)) => error.at(folder.display()),
        (io::ErrorKind::UnexpectedEof, _) => damaged(folder, "its manifest is cut short"),
        (io::ErrorKind::InvalidData, Err(cause)) => damaged(folder, format_args!("its manifest is wrong ({cause})")),
        (_, Err(cause)) => Error::io("read", folder, &cause),
    };
    let mut lost = None;
    loop {
        let manifest = File::open(folder.join(MANIFEST)).and_then(|file| Manifest::read(&file)).map_err(failed)?;
        let generation = manifest.header.generation;
        let path = values(folder, generation);
        match File::open(&path) {
            Ok(file) => return manifest.map(folder, file).map_err(failed),
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(Error::io("read", &path, &cause)),
            Err(_) if lost == Some(generation) => return Err(damaged(folder, "its file of values is gone")),
            // A writer may just have put another dataset in its place.
            Err(_) => lost = Some(generation),
        }
    }
}

fn values(folder: &Path, generation: u64) -> PathBuf {
    folder.join(format!("{VALUES}{generation}"))
}

fn number_after(prefix: &str, name: &str) -> Option<u64> {
    let digits = name.strip_prefix(prefix)?;
    digits.parse().ok().filter(|number: &u64| number.to_string() == digits)
}

pub(super) fn is_own(name: &str) -> bool {
    [MANIFEST, DRAFT, LOCK].contains(&name) || number_after(VALUES, name).or(number_after(SCRATCH_NAME, name)).is_some()
}

/// A folder that no other writer has.
pub(super) struct Folder {
    pub(super) path: PathBuf,
    lock: File,
    /// A forked child has a copy of this, which must not act.
    process: u32,
    /// Whether files may have been written that the manifest does not list.
    is_untidy: bool,
}

impl Folder {
    pub(super) fn create(path: &Path) -> Result<Self> {
        check_byte_order()?;
        fs::create_dir_all(path).map_err(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => Error::argument(format!("{} is a file, not a folder", path.display())),
            _ => Error::io("create", path, &cause),
        })?;
        let mut folder = Self::lock(path)?;
        folder.tidy();
        Ok(folder)
    }

    /// One that has a dataset, with that dataset.
    pub(super) fn reopen(path: &Path) -> Result<(Self, Contents)> {
        require_dataset(path)?;
        let (mut folder, contents) = (Self::lock(path)?, open(path)?);
        folder.sweep(contents.stored.as_ref());
        Ok((folder, contents))
    }

    fn lock(path: &Path) -> Result<Self> {
        // The host may change its working folder meanwhile.
        let absolute = std::path::absolute(path).map_err(|cause| Error::io("write to", path, &cause))?;
        let lock = OpenOptions::new().write(true).create(true).truncate(false).open(absolute.join(LOCK));
        let lock = lock.map_err(|cause| Error::io("write to", path, &cause))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: absolute, lock, process: std::process::id(), is_untidy: false }),
            Err(TryLockError::WouldBlock) => {
                let message = format!("another writer is preparing {}; wait until it has finished", path.display());
                Err(Error::new(ErrorKind::Busy, message))
            }
            Err(TryLockError::Error(cause)) => Err(Error::io("lock", path, &cause)),
        }
    }

    fn names(&self) -> impl Iterator<Item = String> + use<> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok())
    }

    /// The file of values of that generation, or else a new one.
    pub(super) fn values(&mut self, generation: Option<u64>) -> Result<(u64, File)> {
        self.is_untidy = true;
        let latest = || self.names().filter_map(|name| number_after(VALUES, &name)).max().unwrap_or(0);
        let number = generation.unwrap_or_else(|| latest().wrapping_add(1));
        let path = values(&self.path, number);
        let file = OpenOptions::new().read(true).write(true).create_new(generation.is_none()).open(&path);
        // A private dataset stays private, and a shared one shared.
        let file = file.and_then(|file| match fs::metadata(self.path.join(MANIFEST)) {
            Ok(old) if generation.is_none() => file.set_permissions(old.permissions()).map(|()| file),
            _ => Ok(file),
        });
        Ok((number, file.map_err(|cause| Error::io("write", &path, &cause))?))
    }

    /// The values reach the disk before the manifest that lists them takes the old one's place.
    pub(super) fn commit(&mut self, contents: &Contents, stored: &Stored) -> Result<()> {
        let draft = self.path.join(DRAFT);
        let steps = || -> io::Result<()> {
            stored.file.sync_all()?;
            let file = File::create_new(&draft)?;
            if let Ok(old) = fs::metadata(self.path.join(MANIFEST)) {
                file.set_permissions(old.permissions())?;
            }
            manifest::write(contents, stored, &file)?;
            file.sync_all()?;
            self.sync()?;
            fs::rename(&draft, self.path.join(MANIFEST))
        };
        steps().map_err(|cause| Error::io("write to", &self.path, &cause))?;
        self.sweep(Some(stored));
        Ok(())
    }

    /// Makes the folder's list of names last, where a folder can be asked to.
    fn sync(&self) -> io::Result<()> {
        let synced = if cfg!(unix) { File::open(&self.path)?.sync_all() } else { Ok(()) };
        let is_refusal =
            |cause: &io::Error| matches!(cause.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported);
        synced.or_else(|cause| if is_refusal(&cause) { Ok(()) } else { Err(cause) })
    }

    /// Removes what a writer that failed or was killed has left.
    fn tidy(&mut self) {
        let is_absent = || {
            fs::symlink_metadata(self.path.join(MANIFEST)).is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound)
        };
        match open(&self.path) {
            Ok(contents) => self.sweep(contents.stored.as_ref()),
            Err(_) if is_absent() => self.sweep(None),
            // There is no telling which values that manifest needs.
            Err(_) => drop(fs::remove_file(self.path.join(DRAFT))),
        }
    }

    /// Removes our files but for those of `current`. What cannot go now is only wasted space, until the next time.
    fn sweep(&mut self, current: Option<&Stored>) {
        self.is_untidy = false;
        // Until the new manifest is surely on the disk, the old one's values must stay.
        let is_settled = self.sync().is_ok();
        for name in self.names() {
            let path = self.path.join(&name);
            let _ = match (number_after(VALUES, &name), current) {
                (Some(generation), Some(current)) if generation == current.generation => {
                    let bytes = size_of_val(&current.cells[..]) as u64;
                    match fs::metadata(&path).is_ok_and(|file| file.len() > bytes) {
                        true => OpenOptions::new().write(true).open(&path).and_then(|file| file.set_len(bytes)),
                        false => Ok(()),
                    }
                }
                (Some(_), _) if is_settled => fs::remove_file(path),
                _ if name == DRAFT || number_after(SCRATCH_NAME, &name).is_some() => fs::remove_file(path),
                _ => Ok(()),
            };
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            if self.is_untidy {
                self.tidy();
            }
            // Closing would not do it while a forked child has the file open.
            let _ = self.lock.unlock();
        }
    }
}
