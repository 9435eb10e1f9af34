//! A look at the messages of Arrow IPC before they are decoded. A compressed buffer states its full size, so a small
//! file that would fill the memory is refused before any is taken.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use arrow_ipc::{Message, root_as_footer, root_as_message};

use crate::table::limits::check_expansion;

/// Stands before the length of each message, since version 0.15 of the format.
const CONTINUATION: i32 = -1;

/// Checks what the batches of a file expand to. Any other fault is left for the decoder to name.
pub(super) fn check_file(file: &mut (impl Read + Seek)) -> io::Result<()> {
    let size = file.seek(SeekFrom::End(0))?;
    // The file ends with the footer, its length and `ARROW1`.
    let Some(end) = size.checked_sub(10) else { return Ok(()) };
    file.seek(SeekFrom::Start(end))?;
    let length = u64::from(u32::from_le_bytes(read_array(file)?));
    let Some(start) = end.checked_sub(length) else { return Ok(()) };
    let mut footer = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    append(file, length as i64, &mut footer)?;
    let Ok(footer) = root_as_footer(&footer) else { return Ok(()) };

    let (mut head, mut expanded) = (Vec::new(), 0u64);
    for block in footer.dictionaries().into_iter().chain(footer.recordBatches()).flat_map(|blocks| blocks.iter()) {
        head.clear();
        file.seek(SeekFrom::Start(place(block.offset())?))?;
        if let Some(message) = read_head(file, &mut head)? {
            let body = place(block.offset().saturating_add(block.metaDataLength().into()))?;
            expanded = expanded.saturating_add(expanded_bytes(message, file, body)?);
            check_expansion(size, expanded).map_err(io::Error::other)?;
        }
    }
    Ok(())
}

/// A stream that hands on each message once it is checked. It must not run out: the format lets a stream stop after
/// any batch, but every writer marks the end, and without that mark a cut stream would pass for a shorter table.
pub(super) struct CheckedStream<R> {
    source: R,
    message: Cursor<Vec<u8>>,
    bytes: u64,
    expanded: u64,
}

impl<R: Read> CheckedStream<R> {
    pub(super) fn new(source: R) -> Self {
        Self { source, message: Cursor::default(), bytes: 0, expanded: 0 }
    }

    fn advance(&mut self) -> io::Result<()> {
        let (mut head, mut bytes) = (Vec::new(), std::mem::take(self.message.get_mut()));
        bytes.clear();
        let message = read_head(&mut self.source, &mut head)?;
        let body_bytes = message.map_or(0, |message| message.bodyLength());
        append(&mut self.source, body_bytes, &mut bytes)?;
        if let Some(message) = message {
            self.expanded = self.expanded.saturating_add(expanded_bytes(message, &mut Cursor::new(&bytes), 0)?);
        }
        bytes.try_reserve_exact(head.len())?;
        bytes.splice(..0, head);
        self.bytes += bytes.len() as u64;
        self.message = Cursor::new(bytes);
        check_expansion(self.bytes, self.expanded).map_err(io::Error::other)
    }
}

impl<R: Read> Read for CheckedStream<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if !out.is_empty() && self.message.position() == self.message.get_ref().len() as u64 {
            // The decoder would take this kind of error for the end.
            self.advance().map_err(|cause| match cause.kind() {
                io::ErrorKind::UnexpectedEof => invalid("the Arrow stream has no end mark"),
                _ => cause,
            })?;
        }
        self.message.read(out)
    }
}

/// Reads a message up to its body. The end mark has no message.
fn read_head<'a>(source: &mut impl Read, head: &'a mut Vec<u8>) -> io::Result<Option<Message<'a>>> {
    let mut word = || read_array::<4>(source).inspect(|word| head.extend(word)).map(i32::from_le_bytes);
    let length = match word()? {
        CONTINUATION => word()?,
        length => length,
    };
    let start = head.len();
    append(source, length.into(), head)?;
    let head: &'a [u8] = head;
    (length > 0).then(|| root_as_message(&head[start..]).map_err(|_| invalid("a message cannot be read"))).transpose()
}

/// What the compressed buffers of a message hold. Its body starts at `body` in `source`.
fn expanded_bytes(message: Message, source: &mut (impl Read + Seek), body: u64) -> io::Result<u64> {
    let batch = message.header_as_record_batch().or_else(|| message.header_as_dictionary_batch()?.data());
    let buffers = batch.filter(|batch| batch.compression().is_some()).and_then(|batch| batch.buffers());
    let mut total = 0u64;
    for buffer in buffers.into_iter().flat_map(|buffers| buffers.iter()).filter(|buffer| buffer.length() >= 8) {
        source.seek(SeekFrom::Start(body + place(buffer.offset())?))?;
        // A buffer that did not shrink is stored as it is, and states -1.
        total = total.saturating_add(i64::from_le_bytes(read_array(source)?).try_into().unwrap_or(0));
    }
    Ok(total)
}

fn read_array<const N: usize>(source: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes).map(|()| bytes)
}

/// Takes memory only for the bytes that are really there.
fn append(source: &mut impl Read, count: i64, out: &mut Vec<u8>) -> io::Result<()> {
    let count = place(count)?;
    if source.take(count).read_to_end(out)? as u64 == count { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn place(stated: i64) -> io::Result<u64> {
    stated.try_into().map_err(|_| invalid("a place or size is negative"))
}

fn invalid(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}
