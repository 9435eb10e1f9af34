//! Cuts a CSV stream into blocks of whole records, and parses each into one run a column.

use std::borrow::Cow;
use std::io::Read;

use super::layout::Layout;
use super::records::{Field, Records, last_record_end};
use super::run::{Rules, Run};
use super::{Problem, Role, encoding};
use crate::error::{Error, Result};
use crate::table::limits::MAX_ROW_BYTES;
use crate::table::read::read_error;
use crate::table::spelling::quoted;

/// How much of the file the last block holds at least, so that it has all the lines below the table.
const TAIL_BYTES: usize = 2048;
const MAX_FOOTER_ROWS: usize = 10;
/// Short rows are padded, so without a limit a megabyte of them under a wide header would take gigabytes.
const MAX_BLOCK_CELLS: usize = 1 << 24;

pub(super) struct Blocks<R> {
    source: R,
    block_bytes: usize,
    /// Read but not yet handed out. Starts with a record.
    pub(super) pending: Vec<u8>,
    ended: bool,
}

impl<R: Read> Blocks<R> {
    pub(super) fn new(source: R, block_bytes: usize) -> Self {
        Self { source, block_bytes, pending: Vec::new(), ended: false }
    }

    pub(super) fn ended(&self) -> bool {
        self.ended
    }

    /// Reads until `bytes` are pending, or the source ends.
    pub(super) fn fill(&mut self, bytes: usize) -> Result<()> {
        let wanted = bytes.saturating_sub(self.pending.len());
        if !self.ended {
            self.ended =
                (&mut self.source).take(wanted as u64).read_to_end(&mut self.pending).map_err(read_error)? < wanted;
        }
        Ok(())
    }

    /// Puts the next block in `block`, and says whether it is the last.
    pub(super) fn next(&mut self, separator: u8, block: &mut Vec<u8>) -> Result<bool, Problem> {
        let mut size = self.block_bytes;
        let end = loop {
            self.fill(size + TAIL_BYTES).map_err(Problem::anywhere)?;
            if self.ended && self.pending.len() <= size + TAIL_BYTES {
                break self.pending.len();
            }
            if let Some(end) = last_record_end(&self.pending, size, separator) {
                break end;
            }
            if size >= MAX_ROW_BYTES {
                return Err(Problem::at(0, row_too_long()));
            }
            size = (size * 2).min(MAX_ROW_BYTES);
        };
        std::mem::swap(block, &mut self.pending);
        self.pending.clear();
        self.pending.extend_from_slice(&block[end..]);
        block.truncate(end);
        Ok(self.ended && self.pending.is_empty())
    }
}

pub(super) fn row_too_long() -> Error {
    let limit = MAX_ROW_BYTES >> 20;
    Error::limit(format!("a row is longer than the limit of {limit} MiB; is a quote left open?"))
}

/// One block, parsed. Its rows and lines count from 0 at its start.
#[derive(Default)]
pub(super) struct Block {
    pub(super) runs: Vec<Run>,
    pub(super) rows: usize,
    pub(super) lines: u64,
    /// A row and its line, wherever that is not the line after the previous row's.
    pub(super) jumps: Vec<(usize, u64)>,
    /// The first line with fewer fields than the header.
    pub(super) short_line: Option<u64>,
    /// The first line of the totals or notes below the table.
    pub(super) footer_line: Option<u64>,
    pub(super) windows_1252: bool,
}

pub(super) struct Parser<'a> {
    pub(super) layout: &'a Layout,
    pub(super) roles: Vec<Role>,
    pub(super) rules: Rules,
}

impl Parser<'_> {
    /// `fields` is scratch space.
    pub(super) fn parse(&self, bytes: &[u8], last: bool, fields: &mut Vec<Field>) -> Result<Block, Problem> {
        let text = encoding::decode(bytes);
        let mut block = Block { windows_1252: matches!(text, Cow::Owned(_)), ..Block::default() };
        let width = self.roles.len();
        self.split(&text, fields, &mut block)?;
        if last {
            let footer = fields.rchunks(width).take_while(|record| self.layout.is_footer(record, &text)).count();
            if (1..=MAX_FOOTER_ROWS).contains(&footer) {
                block.rows -= footer;
                fields.truncate(block.rows * width);
                let jump = block.jumps.iter().rfind(|(row, _)| *row <= block.rows);
                block.footer_line = jump.map(|(row, line)| line + (block.rows - row) as u64);
                block.short_line.take_if(|line| Some(*line) >= block.footer_line);
            }
        }
        let cells = |column| fields.iter().skip(column).step_by(width);
        block.runs =
            (0..width).map(|column| Run::parse(cells(column), &text, self.roles[column], self.rules)).collect();
        Ok(block)
    }

    /// Fills `fields` with one field for each column of each row.
    fn split(&self, text: &str, fields: &mut Vec<Field>, block: &mut Block) -> Result<(), Problem> {
        let width = self.roles.len();
        let named = self.layout.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let mut records = Records::new(text, self.layout.separator);
        let mut expected_line = None;
        fields.clear();
        loop {
            let (start, line) = (fields.len(), records.line);
            if !records.next(fields).map_err(|fault| Problem::of(fault, line))? {
                block.lines = line;
                return Ok(());
            }
            let record = &fields[start..];
            if record.iter().all(|field| field.is_empty()) || self.layout.is_aside(record, text) {
                fields.truncate(start);
                continue;
            }
            if record.len() != width {
                if let Some(extra) = record.iter().skip(width).find(|field| !field.is_empty()) {
                    let (count, extra) = (record.len(), quoted(extra.raw(text)));
                    let separator = char::from(self.layout.separator);
                    return Err(Problem::at(
                        line,
                        Error::data(format!(
                            "there are {count} fields but {width} columns, so {extra} belongs to none; \
                         put quotes around values that hold {separator:?}, or set data.separator"
                        )),
                    ));
                }
                if start > MAX_BLOCK_CELLS {
                    let message = format!(
                        "rows with far fewer than the header's {width} fields leave more than the limit of {MAX_BLOCK_CELLS} cells to pad"
                    );
                    return Err(Problem::at(line, Error::limit(message)));
                }
                block.short_line = block.short_line.or((record.len() < named).then_some(line));
                fields.resize(start + width, Field::default());
            }
            if expected_line != Some(line) {
                block.jumps.push((block.rows, line));
            }
            expected_line = Some(line + 1);
            block.rows += 1;
        }
    }
}
