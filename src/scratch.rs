//! Files in the place of vectors that are too large for the heap.
//!
//! They are written by system calls and then mapped read-only, since a full disk under a writable mapping would be a
//! signal. Each loses its name as soon as it exists, so a killed process leaves none behind.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer, ToByteSlice};
use memmap2::MmapOptions;

use crate::cancel::CancelToken;
use crate::error::{Error, ErrorKind, Result};
use crate::memory;

/// What the name of a scratch file starts with, for the moment that it has one.
pub(crate) const SCRATCH_NAME: &str = "ferrocast.scratch.";

/// A folder for scratch files, and the bounds of the work that uses them.
#[derive(Clone, Debug)]
pub(crate) struct Scratch {
    folder: Arc<Path>,
    /// How many values a pass may hold in one of its buffers.
    pub(crate) batch: usize,
    pub(crate) cancel: Option<CancelToken>,
}

impl Scratch {
    pub(crate) fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), batch: 1 << 21, cancel: None }
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        match self.cancel.as_ref().is_some_and(CancelToken::is_cancelled) {
            true => Err(Error::new(ErrorKind::Cancelled, "preparing the dataset was cancelled")),
            false => Ok(()),
        }
    }

    pub(crate) fn tape(&self) -> Result<Tape> {
        let create = |number: usize| -> io::Result<File> {
            let path: PathBuf = self.folder.join(format!("{SCRATCH_NAME}{number}"));
            let file = OpenOptions::new().read(true).write(true).create_new(true).open(&path)?;
            fs::remove_file(&path).map(|()| file)
        };
        // Some systems keep the name until the file is closed.
        let is_taken = |cause: &io::Error| {
            cause.kind() == io::ErrorKind::AlreadyExists
                || (cfg!(windows) && cause.kind() == io::ErrorKind::PermissionDenied)
        };
        let mut file = create(0);
        for number in 1..1 << 18 {
            if !file.as_ref().is_err_and(is_taken) {
                break;
            }
            file = create(number);
        }
        let file = file.map_err(|cause| Error::io("write to", &self.folder, &cause))?;
        Ok(Tape { file, folder: self.folder.clone(), bytes: 0 })
    }

    /// `len` values, which `fill` makes range by range and in order. They lie in a file if there is scratch space.
    pub(crate) fn collect<T: ArrowNativeType>(
        scratch: Option<&Self>,
        len: usize,
        what: &str,
        mut fill: impl FnMut(Range<usize>, &mut [T]) -> Result<()>,
    ) -> Result<ScalarBuffer<T>> {
        let Some(scratch) = scratch else {
            let mut values = memory::filled(len, T::default(), what)?;
            return fill(0..len, &mut values).map(|()| values.into());
        };
        let size = scratch.batch.div_ceil(4);
        let (mut tape, mut block) = (scratch.tape()?, memory::filled(len.min(size), T::default(), what)?);
        for range in (0..len).step_by(size).map(|start| start..len.min(start + size)) {
            scratch.check_cancelled()?;
            let block = &mut block[..range.len()];
            fill(range, block)?;
            tape.push(block)?;
        }
        tape.finish()
    }
}

/// A scratch file that is still being written.
pub(crate) struct Tape {
    file: File,
    folder: Arc<Path>,
    bytes: usize,
}

impl Tape {
    /// Appends `values` at the next place that suits their alignment, and gives that place.
    pub(crate) fn push<T: ArrowNativeType>(&mut self, values: &[T]) -> Result<usize> {
        let at = self.bytes.div_ceil(size_of::<T>());
        self.put(at, values).map(|()| at)
    }

    /// Writes `values` from the place `at` on, which counts values of their type.
    pub(crate) fn put<T: ArrowNativeType>(&mut self, at: usize, values: &[T]) -> Result<()> {
        let (start, bytes) = (at * size_of::<T>(), values.to_byte_slice());
        if !bytes.is_empty() {
            write_at(&self.file, start as u64, bytes).map_err(|cause| Error::io("write to", &self.folder, &cause))?;
            self.bytes = self.bytes.max(start + bytes.len());
        }
        Ok(())
    }

    /// All that was written. The file lasts as long as the buffer and its slices do.
    pub(crate) fn finish<T: ArrowNativeType>(self) -> Result<ScalarBuffer<T>> {
        map(&self.file, self.bytes / size_of::<T>()).map_err(|cause| Error::io("map a file in", &self.folder, &cause))
    }
}

pub(crate) fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

/// The first `len` values of a file that has at least so many, in pages that processes share.
pub(crate) fn map<T: ArrowNativeType>(file: &File, len: usize) -> io::Result<ScalarBuffer<T>> {
    if len == 0 {
        return Ok(Vec::new().into());
    }
    // SAFETY: the mapping is read-only, and any bits are a value of `T`. Nothing of ours changes a value that a reader
    // knows of, or cuts a file short of one: scratch files have no name, and a dataset's only gain values.
    let mapping = unsafe { MmapOptions::new().len(len * size_of::<T>()).map(file)? };
    Ok(ScalarBuffer::new(Buffer::from(bytes::Bytes::from_owner(mapping)), 0, len))
}
