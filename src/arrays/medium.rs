//! The bytes of a file, read at any position by any number of threads.
//!
//! Files are not mapped. A mapped file that shrinks, or whose disk fails, kills the process with SIGBUS, and only the
//! host may handle signals. A positioned read gives an error instead, and shares no cursor with a forked child.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use bytes::Bytes;

use super::damaged;
use crate::error::{Error, ErrorKind, Result};

/// An open file, or all of one that came from a stream. Cheap to clone.
#[derive(Clone)]
pub(crate) enum Medium {
    File(Arc<File>),
    Memory(Bytes),
}

impl Medium {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let failed = |cause| Error::io("read", path, &cause);
        // Opening a pipe would wait for its writer.
        match path.metadata().map_err(failed)? {
            entry if entry.is_file() => Ok(Self::File(Arc::new(File::open(path).map_err(failed)?))),
            entry if entry.is_dir() => Err(failed(io::ErrorKind::IsADirectory.into())),
            _ => Err(failed(io::ErrorKind::NotSeekable.into())),
        }
    }

    /// The size in bytes, as it is now.
    pub(crate) fn size(&self) -> Result<u64> {
        match self {
            Self::File(file) => Ok(file.metadata().map_err(refused)?.len()),
            Self::Memory(bytes) => Ok(bytes.len() as u64),
        }
    }

    /// A number that changes when the file is written to or cut.
    pub(crate) fn stamp(&self) -> Result<u64> {
        let Self::File(file) = self else { return Ok(0) };
        let entry = file.metadata().map_err(refused)?;
        let age = entry.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        Ok(age.as_nanos() as u64 ^ entry.len().rotate_left(32))
    }

    /// Fails unless the file reaches to `end`.
    pub(crate) fn check_size(&self, end: u64) -> Result<()> {
        match self.size()? {
            size if size < end => Err(damaged(format_args!("it has {size} bytes of at least {end}"))),
            _ => Ok(()),
        }
    }

    pub(crate) fn holds(&self, position: u64, signature: &[u8]) -> bool {
        let mut found = vec![0; signature.len()];
        self.read(position, &mut found).is_ok() && found == signature
    }

    pub(super) fn read(&self, position: u64, out: &mut [u8]) -> Result<()> {
        let end = position.saturating_add(out.len() as u64);
        let short = || damaged(format_args!("it ends before byte {end}"));
        match self {
            Self::File(file) => read_exact_at(file, out, position).map_err(|cause| match cause.kind() {
                io::ErrorKind::UnexpectedEof => short(),
                _ => refused(cause),
            }),
            Self::Memory(bytes) if end <= bytes.len() as u64 => {
                out.copy_from_slice(&bytes[position as usize..end as usize]);
                Ok(())
            }
            Self::Memory(_) => Err(short()),
        }
    }
}

fn refused(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot read: {cause}"))
}

#[cfg(unix)]
fn read_exact_at(file: &File, out: &mut [u8], position: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, out, position)
}

#[cfg(windows)]
fn read_exact_at(file: &File, out: &mut [u8], position: u64) -> io::Result<()> {
    let mut done = 0;
    while done < out.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut out[done..], position + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}
