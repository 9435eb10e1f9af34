//! Undoes the filters that HDF5 applies to a chunk.

use libdeflater::Decompressor;

use super::{Medium, damaged};
use crate::error::{Error, Result};
use crate::memory;

/// No deflate or LZF stream grows by more than this, so a chunk that claims to is damaged.
const MAX_EXPANSION: usize = 1040;
const CHECKSUM_BYTES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Filter {
    Gzip,
    /// Stores the first byte of every element, then every second byte, and so on.
    Shuffle {
        element_bytes: usize,
    },
    Fletcher32,
    Lzf,
}

impl Filter {
    /// The filter with this number in the HDF Group's register.
    pub(super) fn new(id: u16, stored_name: Option<&str>, element_bytes: usize) -> Result<Self> {
        let name = match id {
            1 => return Ok(Self::Gzip),
            2 => return Ok(Self::Shuffle { element_bytes }),
            3 => return Ok(Self::Fletcher32),
            32000 => return Ok(Self::Lzf),
            4 => "szip",
            5 => "nbit",
            6 => "scaleoffset",
            307 => "bzip2",
            32001 => "blosc",
            32004 => "lz4",
            32008 => "bitshuffle",
            32013 => "zfp",
            32015 => "zstd",
            32026 => "blosc2",
            _ => stored_name.unwrap_or("unnamed"),
        };
        Err(Error::data(format!(
            "the HDF5 filter `{}` (number {id}) is not supported; write the data with gzip, lzf or no compression",
            name.escape_debug()
        )))
    }
}

/// The buffers and inflate state of one thread, reused from chunk to chunk.
#[derive(Default)]
pub(super) struct Decoder {
    /// The chunk as far as it is decoded, in its first `length` bytes.
    current: Vec<u8>,
    length: usize,
    next: Vec<u8>,
    inflate: Option<Decompressor>,
}

impl Decoder {
    pub(super) fn read(&mut self, medium: &Medium, position: u64, length: usize) -> Result<&[u8]> {
        self.length = length;
        medium.read(position, room(&mut self.current, length)?)?;
        Ok(&self.current[..length])
    }

    /// Takes what was last read through `filters` backwards, which must give `size` bytes. Bit `i` of `skipped` says
    /// that the writer left filter `i` out, as it does where compression gains nothing.
    pub(super) fn decode(&mut self, filters: &[Filter], skipped: u32, size: usize) -> Result<&[u8]> {
        let wrong_size = || damaged("a chunk does not have the size that its dataset states");
        if size > self.length.saturating_mul(MAX_EXPANSION) {
            return Err(wrong_size());
        }
        // A checksum may have been added before compression.
        let largest = size + CHECKSUM_BYTES * filters.len();
        for (_, filter) in filters.iter().enumerate().rev().filter(|(index, _)| skipped >> index & 1 == 0) {
            let input = &self.current[..self.length];
            self.length = match *filter {
                Filter::Fletcher32 => {
                    self.length = verify(input).ok_or_else(|| damaged("a chunk fails its fletcher32 checksum"))?;
                    continue;
                }
                Filter::Gzip => (self.inflate.get_or_insert_default())
                    .zlib_decompress(input, room(&mut self.next, largest)?)
                    .map_err(|_| damaged("a chunk is not valid gzip data"))?,
                Filter::Lzf => expand_lzf(input, room(&mut self.next, largest)?)
                    .ok_or_else(|| damaged("a chunk is not valid lzf data"))?,
                Filter::Shuffle { element_bytes } => {
                    unshuffle(input, element_bytes, room(&mut self.next, input.len())?);
                    input.len()
                }
            };
            std::mem::swap(&mut self.current, &mut self.next);
        }
        if self.length == size { Ok(&self.current[..size]) } else { Err(wrong_size()) }
    }
}

fn room(buffer: &mut Vec<u8>, length: usize) -> Result<&mut [u8]> {
    if buffer.len() < length {
        // The slack spares an allocation for each chunk that is a little longer than the last.
        *buffer = memory::filled(length + length / 8, 0, "a chunk")?;
    }
    Ok(&mut buffer[..length])
}

/// The length of the data before the checksum, if that is right.
fn verify(input: &[u8]) -> Option<usize> {
    let (data, stored) = input.split_last_chunk::<CHECKSUM_BYTES>()?;
    (hdf5_reader::checksum::fletcher32(data) == u32::from_le_bytes(*stored)).then_some(data.len())
}

/// LZF is runs of literal bytes, and references back into the output.
fn expand_lzf(mut input: &[u8], out: &mut [u8]) -> Option<usize> {
    let mut end = 0;
    while let Some(&control) = input.split_off_first() {
        let (kind, low) = (usize::from(control >> 5), usize::from(control & 31));
        if kind == 0 {
            out.get_mut(end..=end + low)?.copy_from_slice(input.split_off(..=low)?);
            end += low + 1;
            continue;
        }
        let length = kind + 2 + if kind == 7 { usize::from(*input.split_off_first()?) } else { 0 };
        let distance = (low << 8) + usize::from(*input.split_off_first()?) + 1;
        let span = out.get_mut(end.checked_sub(distance)?..end + length)?;
        // Byte by byte, since a reference may overlap what it writes.
        (0..length).for_each(|at| span[at + distance] = span[at]);
        end += length;
    }
    Some(end)
}

fn unshuffle(input: &[u8], element_bytes: usize, out: &mut [u8]) {
    /// With the width known, the compiler interleaves whole vectors.
    fn interleave<const N: usize>(input: &[u8], out: &mut [u8]) {
        let elements = out.as_chunks_mut::<N>().0;
        let count = elements.len();
        let planes: [&[u8]; N] = std::array::from_fn(|plane| &input[plane * count..][..count]);
        for (at, element) in elements.iter_mut().enumerate() {
            *element = std::array::from_fn(|plane| planes[plane][at]);
        }
    }
    let count = input.len() / element_bytes;
    match element_bytes {
        _ if count == 0 => {}
        2 => interleave::<2>(input, out),
        4 => interleave::<4>(input, out),
        8 => interleave::<8>(input, out),
        _ => {
            for (plane, bytes) in input.chunks_exact(count).take(element_bytes).enumerate() {
                out[plane..].iter_mut().step_by(element_bytes).zip(bytes).for_each(|(out, byte)| *out = *byte);
            }
        }
    }
    let whole = count * element_bytes;
    out[whole..].copy_from_slice(&input[whole..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lzf_repeats_across_an_overlap_and_refuses_what_reaches_outside() {
        let mut out = [0; 16];
        assert_eq!(expand_lzf(&[1, b'a', b'b', 0b011_00000, 1, 0, b'c'], &mut out), Some(8));
        assert_eq!(&out[..8], b"abababac");
        let before_the_start: &[u8] = &[0, b'a', 0b001_00000, 1];
        for bad in [before_the_start, &[5, b'a'], &[0, b'a', 0b111_00000, 200, 0], &[0, b'a', 0b111_00000]] {
            assert_eq!(expand_lzf(bad, &mut out), None, "{bad:?}");
        }
    }

    #[test]
    fn bytes_past_the_last_whole_element_stay_in_place() {
        let mut out = [0; 7];
        unshuffle(b"adbecf!", 3, &mut out);
        assert_eq!(&out, b"abcdef!");
        unshuffle(b"acebdf!", 2, &mut out);
        assert_eq!(&out, b"abcdef!");
    }
}
