//! UTF-8, UTF-16 and Windows-1252.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The byte order of a file in UTF-16, from its mark or from the zeros between its first letters.
pub(super) fn utf16(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [0xff, 0xfe, ..] | [1..=255, 0, 1..=255, 0, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..=255, 0, 1..=255, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// Reads UTF-16 as UTF-8.
pub(super) struct Transcoder<R> {
    source: BufReader<R>,
    /// Until the end of the source.
    decoder: Option<Decoder>,
    decoded: Cursor<Vec<u8>>,
}

impl<R: Read> Transcoder<R> {
    pub(super) fn new(source: R, encoding: &'static Encoding) -> Self {
        Self { source: BufReader::new(source), decoder: Some(encoding.new_decoder()), decoded: Cursor::default() }
    }
}

impl<R: Read> Read for Transcoder<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let (Some(decoder), []) = (&mut self.decoder, self.decoded.fill_buf()?) {
            let input = self.source.fill_buf()?;
            let last = input.is_empty();
            let mut decoded = vec![0; input.len() * 2 + 16];
            let (result, read, written) = decoder.decode_to_utf8_without_replacement(input, &mut decoded, last);
            if matches!(result, DecoderResult::Malformed(..)) {
                return Err(io::Error::new(io::ErrorKind::InvalidData, "it starts as UTF-16 but does not go on so"));
            }
            decoded.truncate(written);
            self.decoded = Cursor::new(decoded);
            self.source.consume(read);
            self.decoder.take_if(|_| last);
        }
        self.decoded.read(out)
    }
}

/// Takes what is not UTF-8 as Windows-1252. Deciding byte by byte gives a key the same letters in every block, even
/// in a file that was joined from files of both kinds.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
        }
        text.into()
    })
}

/// How many of `bytes` hold the first `lines` lines.
pub(super) fn length_of_lines(bytes: &[u8], lines: u64) -> usize {
    let mut ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
    lines.checked_sub(1).map_or(0, |last| ends.nth(last as usize).map_or(bytes.len(), |end| end + 1))
}
