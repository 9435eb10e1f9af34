//! A log with one JSON object on each line.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{Error, Result};

pub(super) struct JsonLines {
    path: PathBuf,
    out: BufWriter<File>,
}

impl JsonLines {
    pub(super) fn open(path: &Path, resumed_at: Option<u64>) -> Result<Self> {
        let file = match resumed_at {
            // A pipe or a device has no past to keep.
            Some(step) if path.is_file() => {
                drop_after(path, step).and_then(|()| OpenOptions::new().append(true).open(path))
            }
            _ => File::create(path),
        };
        let file = file.map_err(|cause| Error::io("write", path, &cause))?;
        Ok(Self { path: path.to_owned(), out: BufWriter::new(file) })
    }

    pub(super) fn record<'a>(
        &mut self,
        step: u64,
        epoch: u64,
        values: impl Iterator<Item = (&'a str, f64)>,
    ) -> Result<()> {
        let write = |out: &mut BufWriter<File>| {
            write!(out, "{{\"step\":{step},\"epoch\":{epoch}")?;
            for (name, value) in values {
                out.write_all(b",")?;
                serde_json::to_writer(&mut *out, name)?;
                out.write_all(b":")?;
                serde_json::to_writer(&mut *out, &value)?;
            }
            out.write_all(b"}\n")
        };
        write(&mut self.out).map_err(|cause| Error::io("write", &self.path, &cause))
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.out.flush().map_err(|cause| Error::io("write", &self.path, &cause))
    }
}

/// Cuts the log before its first line that is torn or later than `last_step`.
fn drop_after(path: &Path, last_step: u64) -> io::Result<()> {
    #[derive(Deserialize)]
    struct Record {
        step: u64,
    }

    let file = OpenOptions::new().read(true).write(true).open(path)?;
    let mut reader = BufReader::new(&file);
    let (mut line, mut kept) = (Vec::new(), 0);
    loop {
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        let is_later = serde_json::from_slice(&line).is_ok_and(|record: Record| record.step > last_step);
        if is_later || !line.ends_with(b"\n") {
            return file.set_len(kept);
        }
        kept += line.len() as u64;
    }
}
