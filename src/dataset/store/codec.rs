//! Little-endian arrays and lists of strings, under one checksum.

use std::io::{self, Read, Write};

use crate::memory;
use crate::table::Labels;

const BLOCK_BYTES: usize = 1 << 16;
const CHECKSUM_BYTES: u64 = 4;

pub(super) fn malformed(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}

pub(super) struct Encoder<W> {
    out: W,
    block: Vec<u8>,
    checksum: crc32fast::Hasher,
}

impl<W: Write> Encoder<W> {
    pub(super) fn new(out: W) -> Self {
        Self { out, block: Vec::new(), checksum: crc32fast::Hasher::new() }
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.block.extend_from_slice(bytes);
        if self.block.len() < BLOCK_BYTES { Ok(()) } else { self.flush() }
    }

    pub(super) fn items<const N: usize>(&mut self, mut items: impl Iterator<Item = [u8; N]>) -> io::Result<()> {
        items.try_for_each(|item| self.bytes(&item))
    }

    /// Their count, where each one ends, and their bytes.
    pub(super) fn strings<'a>(&mut self, strings: impl ExactSizeIterator<Item = &'a str> + Clone) -> io::Result<()> {
        let mut end = 0;
        self.bytes(&(strings.len() as u64).to_le_bytes())?;
        self.items(strings.clone().map(|string| {
            end += string.len() as u64;
            end.to_le_bytes()
        }))?;
        strings.into_iter().try_for_each(|string| self.bytes(string.as_bytes()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.checksum.update(&self.block);
        self.out.write_all(&self.block).map(|()| self.block.clear())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        self.out.write_all(&self.checksum.finalize().to_le_bytes())
    }
}

/// It takes no memory for a count that the file is too short to bear out.
pub(super) struct Decoder<R> {
    source: R,
    /// The bytes that are left before the checksum.
    left: u64,
    block: Vec<u8>,
    checksum: crc32fast::Hasher,
}

impl<R: Read> Decoder<R> {
    pub(super) fn new(source: R, bytes: u64) -> Self {
        let (left, checksum) = (bytes.saturating_sub(CHECKSUM_BYTES), crc32fast::Hasher::new());
        Self { source, left, block: vec![0; BLOCK_BYTES], checksum }
    }

    pub(super) fn items<T, const N: usize>(
        &mut self,
        count: usize,
        decode: impl Fn([u8; N]) -> T,
    ) -> io::Result<Vec<T>> {
        let left = (count as u64).checked_mul(N as u64).and_then(|bytes| self.left.checked_sub(bytes));
        self.left = left.ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut items = memory::to_fill(count, "the series").map_err(io::Error::other)?;
        while items.len() < count {
            let block = &mut self.block[..(count - items.len()).min(BLOCK_BYTES / N) * N];
            self.source.read_exact(block)?;
            self.checksum.update(block);
            items.extend(block.as_chunks().0.iter().map(|&item| decode(item)));
        }
        Ok(items)
    }

    pub(super) fn item<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        Ok(self.items(1, |item| item)?[0])
    }

    pub(super) fn bytes(&mut self, count: usize) -> io::Result<Vec<u8>> {
        self.items(count, |[byte]| byte)
    }

    pub(super) fn strings(&mut self) -> io::Result<Labels> {
        let count = size(self.item()?);
        let ends = self.items(count, size)?;
        let bytes = self.bytes(ends.last().copied().unwrap_or(0))?;
        Labels::from_parts(bytes, ends).ok_or_else(|| malformed("a label is not text"))
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        let mut stated = [0; CHECKSUM_BYTES as usize];
        self.source.read_exact(&mut stated)?;
        match self.left == 0 && u32::from_le_bytes(stated) == self.checksum.finalize() {
            true => Ok(()),
            false => Err(malformed("it fails its checksum")),
        }
    }
}

pub(super) fn size(bytes: [u8; 8]) -> usize {
    usize::try_from(u64::from_le_bytes(bytes)).unwrap_or(usize::MAX)
}
