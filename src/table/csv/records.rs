//! Splits CSV text into records and fields.
//!
//! This is not the `csv` crate because fields stay where they are instead of being copied, spaces may stand around
//! quotes, and a stray quote that would swallow rows is an error.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2_iter, memrchr2};

use crate::table::limits::MAX_COLUMNS;

/// Where a field lies in its text, without its quotes or the spaces around it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Field {
    start: u32,
    end: u32,
    quoted: bool,
}

impl Field {
    pub(super) fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub(super) fn bytes(self, text: &str) -> &[u8] {
        &text.as_bytes()[self.start as usize..self.end as usize]
    }

    #[inline]
    pub(super) fn raw(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }

    /// The field as it was typed.
    #[inline]
    pub(super) fn label(self, text: &str) -> Cow<'_, str> {
        let raw = self.raw(text);
        let label = if self.quoted { raw } else { raw.trim() };
        let label = label.strip_prefix('\'').filter(|rest| super::needs_guard(rest)).unwrap_or(label);
        if self.quoted && label.contains('"') { label.replace("\"\"", "\"").into() } else { label.into() }
    }
}

/// Why a record cannot be split.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fault {
    OpenQuote,
    TooManyFields,
}

pub(super) struct Records<'a> {
    text: &'a [u8],
    separator: u8,
    /// Where the next record starts, and how many lines end before that.
    pub(super) position: usize,
    pub(super) line: u64,
}

impl<'a> Records<'a> {
    /// The text must be shorter than 4 GB, as a block is.
    pub(super) fn new(text: &'a str, separator: u8) -> Self {
        Self { text: text.as_bytes(), separator, position: 0, line: 0 }
    }

    /// Appends the next record's fields, and says whether there was one.
    #[inline]
    pub(super) fn next(&mut self, fields: &mut Vec<Field>) -> Result<bool, Fault> {
        let (text, mut at) = (self.text, self.position);
        if at >= text.len() {
            return Ok(false);
        }
        for _ in 0..=MAX_COLUMNS {
            at = self.after_spaces(at);
            let (field, stop) = if text.get(at) == Some(&b'"') { self.quoted(at)? } else { self.plain(at, at) };
            fields.push(field);
            at = stop + 1;
            if text.get(stop) != Some(&self.separator) {
                at += usize::from(text.get(stop) == Some(&b'\r') && text.get(at) == Some(&b'\n'));
                self.position = at.min(text.len());
                self.line += 1;
                return Ok(true);
            }
        }
        Err(Fault::TooManyFields)
    }

    #[inline]
    fn after_spaces(&self, mut at: usize) -> usize {
        while self.text.get(at) == Some(&b' ') {
            at += 1;
        }
        at
    }

    /// The field from `start` to the first separator or line end from `from` on, and where that is.
    #[inline]
    fn plain(&self, start: usize, from: usize) -> (Field, usize) {
        let stop = self.field_end(from);
        let end = start + self.text[start..stop].trim_ascii_end().len();
        (Field { start: start as u32, end: end as u32, quoted: false }, stop)
    }

    fn quoted(&mut self, open: usize) -> Result<(Field, usize), Fault> {
        let close = closing_quote(self.text, open).ok_or(Fault::OpenQuote)?;
        let lines = line_ends(&self.text[open..close]);
        let stop = if self.separator == b' ' { close + 1 } else { self.after_spaces(close + 1) };
        if self.text.get(stop).is_none_or(|&byte| self.ends_field(byte)) {
            self.line += lines;
            Ok((Field { start: open as u32 + 1, end: close as u32, quoted: true }, stop))
        } else if lines == 0 {
            // Quotes that are part of the text: "Best" seller.
            Ok(self.plain(open, stop))
        } else {
            Err(Fault::OpenQuote)
        }
    }

    fn ends_field(&self, byte: u8) -> bool {
        byte == self.separator || byte == b'\n' || byte == b'\r'
    }

    /// Looks at eight bytes at a time. Fields are too short for `memchr` to pay for its call.
    #[inline]
    fn field_end(&self, mut at: usize) -> usize {
        const ONES: u64 = u64::MAX / 255;
        while let Some(&bytes) = self.text[at..].first_chunk() {
            let word = u64::from_le_bytes(bytes);
            // The lowest high bit of this marks the first byte that equals `byte`.
            let equal = |byte: u8| {
                let differences = word ^ (ONES * u64::from(byte));
                differences.wrapping_sub(ONES) & !differences
            };
            let found = (equal(self.separator) | equal(b'\n') | equal(b'\r')) & (ONES << 7);
            if found != 0 {
                return at + found.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        at + self.text[at..].iter().take_while(|&&byte| !self.ends_field(byte)).count()
    }
}

fn closing_quote(text: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr(b'"', &text[at..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

fn line_ends(text: &[u8]) -> u64 {
    memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count() as u64
}

/// Where the last whole record that ends within `limit` ends. The text starts with a record and goes on past `limit`.
pub(super) fn last_record_end(text: &[u8], limit: usize, separator: u8) -> Option<usize> {
    let last_between = |from: usize, to: usize| memrchr2(b'\n', b'\r', &text[from..to]).map(|at| from + at);
    // Line ends count only between quoted fields.
    let (mut last, mut outside) = (None, Some(0));
    for quote in memchr_iter(b'"', &text[..limit]) {
        let Some(from) = outside else { break };
        let before = || text[..quote].iter().rev().find(|&&byte| byte != b' ' || separator == b' ');
        if quote >= from && before().is_none_or(|&byte| byte == separator || byte == b'\n' || byte == b'\r') {
            last = last_between(from, quote).or(last);
            outside = closing_quote(text, quote).map(|close| close + 1).filter(|&after| after <= limit);
        }
    }
    let last = outside.and_then(|from| last_between(from, limit)).or(last)?;
    Some(last + if text[last..].starts_with(b"\r\n") { 2 } else { 1 })
}
