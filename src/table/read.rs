//! Opens a file or a stream, and tells its format from its first bytes.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use flate2::read::MultiGzDecoder;

use super::limits::{check_expansion, out_of_memory};
use super::{Contents, Table, arrow, csv, hdf5};
use crate::arrays::Medium;
use crate::arrays::hdf5::{SIGNATURE as HDF5, is_hdf5};
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::threads::Threads;

const GZIP: &[u8] = b"\x1f\x8b";
const PARQUET: &[u8] = b"PAR1";
const ARROW_FILE: &[u8] = b"ARROW1";
const ARROW_STREAM: &[u8] = b"\xff\xff\xff\xff";
/// Files that would otherwise be taken for CSV, and refused for a reason that helps nobody.
const FOREIGN: [(&[u8], &str); 9] = [
    (b"PK\x03\x04", "a spreadsheet or a zip archive"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"BZh9", "compressed with bzip2"),
    (b"FEA1", "in version 1 of Feather"),
    (b"{\"", "JSON"),
    (b"[{", "JSON"),
    (GZIP, "compressed twice"),
];

impl Table {
    /// Reads CSV, Parquet, Arrow IPC or HDF5, gzipped or not. The content tells the format, not the name.
    ///
    /// `config.data` says which columns are keys, which stay exactly as typed, and settles ambiguous spellings.
    pub fn read(path: &Path, config: &Config) -> Result<Self> {
        let started = Instant::now();
        read_file(path, config, None).map(|contents| finish(contents, started))
    }

    /// Reads what [`Table::read`] does from a stream, such as standard input. Errors call it by `name`.
    pub fn from_reader(mut reader: impl Read + Send, name: &str, config: &Config) -> Result<Self> {
        let started = Instant::now();
        read_from(&mut reader, name, config, None).map(|contents| finish(contents, started))
    }
}

/// Takes a file's rows in chunks, as they are read. What the reader gives back is then only the last of them.
pub(super) struct Sink<'a> {
    /// About how large a chunk is to be.
    pub(super) cells: usize,
    /// Whether each of a file's columns, by their names, needs to be decoded.
    pub(super) wanted: &'a (dyn Fn(&[&str]) -> Vec<bool> + Sync),
    pub(super) accept: &'a mut (dyn FnMut(Contents) -> Result<()> + Send),
}

pub(super) fn read_file(path: &Path, config: &Config, sink: Option<&mut Sink>) -> Result<Contents> {
    let failed = |cause| Error::io("read", path, &cause);
    let mut file = File::open(path).map_err(failed)?;
    let head = read_head(&mut file).map_err(failed)?;
    // A pipe cannot seek, and is read like any stream.
    let contents = if head.starts_with(PARQUET) && file.rewind().is_ok() {
        arrow::read_parquet_file(file, Threads::new(&config.run), sink)
    } else if head.starts_with(ARROW_FILE) && file.rewind().is_ok() {
        arrow::read_ipc_file(file, sink)
    } else if let Some(medium) = Medium::open(path).ok().filter(is_hdf5) {
        hdf5::read(medium, &config.data)
    } else {
        read_stream(&head, &mut file, config, sink)
    };
    contents.map_err(|error| error.at(path.display()))
}

pub(super) fn read_from(
    reader: &mut (impl Read + Send),
    name: &str,
    config: &Config,
    sink: Option<&mut Sink>,
) -> Result<Contents> {
    let head = read_head(reader).map_err(read_error);
    head.and_then(|head| read_stream(&head, reader, config, sink)).map_err(|error| error.at(name))
}

fn finish(contents: Contents, started: Instant) -> Table {
    Table(Arc::new(Contents { read_time: started.elapsed(), ..contents }))
}

fn read_head(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    source.take(8).read_to_end(&mut head)?;
    Ok(head)
}

/// Reads `head` and then `rest`.
fn read_stream(
    head: &[u8],
    rest: &mut (dyn Read + Send),
    config: &Config,
    sink: Option<&mut Sink>,
) -> Result<Contents> {
    if !head.starts_with(GZIP) {
        return read_plain(head, rest, config, sink);
    }
    let mut plain = Gunzip { decoder: MultiGzDecoder::new(Counted { source: head.chain(rest), bytes: 0 }), bytes: 0 };
    let contents =
        read_plain(&read_head(&mut plain).map_err(read_error)?, &mut plain, config, sink).map_err(|error| {
            // The size of the file gives no idea of why the memory ran out.
            let (packed, expanded) = (plain.decoder.get_ref().bytes as f64 / 1e6, plain.bytes as f64 / 1e6);
            match error.message().ends_with(out_of_memory().message()) {
                true => error.at(format_args!("{packed:.1} MB of gzip have expanded to {expanded:.0} MB so far")),
                false => error,
            }
        })?;
    // The checksum comes last, after the point where an Arrow stream ends.
    io::copy(&mut plain, &mut io::sink()).map_err(read_error)?;
    Ok(Contents { gzip: true, ..contents })
}

fn read_plain(head: &[u8], rest: &mut (dyn Read + Send), config: &Config, sink: Option<&mut Sink>) -> Result<Contents> {
    let threads = Threads::new(&config.run);
    let mut source = head.chain(rest);
    let mut whole = || {
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes).map(|_| Bytes::from(bytes)).map_err(read_error)
    };
    if head.starts_with(PARQUET) {
        arrow::read_parquet(whole()?, threads, sink)
    } else if head.starts_with(ARROW_FILE) {
        arrow::read_ipc_file(Cursor::new(whole()?), sink)
    } else if head.starts_with(HDF5) {
        hdf5::read(Medium::Memory(whole()?), &config.data)
    } else if head.starts_with(ARROW_STREAM) {
        arrow::read_ipc_stream(source, sink)
    } else if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| head.starts_with(magic)) {
        Err(Error::data(format!("the file is {what}; save it as CSV, Parquet or Arrow, plain or with gzip")))
    } else {
        csv::read(head, &mut source, &config.data, threads, csv::BLOCK_BYTES, sink)
    }
}

pub(super) fn read_error(cause: io::Error) -> Error {
    cause.downcast::<Error>().unwrap_or_else(|cause| match cause.kind() {
        io::ErrorKind::OutOfMemory => out_of_memory(),
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => {
            Error::data(format!("the file is cut short or damaged ({cause})"))
        }
        _ => Error::new(ErrorKind::Io, format!("cannot read: {cause}")),
    })
}

struct Counted<R> {
    source: R,
    bytes: u64,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.source.read(out).inspect(|&count| self.bytes += count as u64)
    }
}

/// Decompresses, and stops a small file from filling the memory.
struct Gunzip<R> {
    decoder: MultiGzDecoder<Counted<R>>,
    bytes: u64,
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(out)?;
        self.bytes += count as u64;
        check_expansion(self.decoder.get_ref().bytes, self.bytes).map_err(io::Error::other)?;
        Ok(count)
    }
}
