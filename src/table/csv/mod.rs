//! CSV as it is really saved.
//!
//! `layout` reads the first lines. `blocks` cuts the rest at record ends and parses each block into one `run` a
//! column, `read` does so in parallel and joins the runs, and `settle` types what is still text.

mod blocks;
mod encoding;
mod layout;
mod read;
mod records;
mod run;
mod settle;
mod write;

use serde_json::{Value, json};

pub(super) use read::{BLOCK_BYTES, read};
use records::Fault;
pub(super) use run::spell_floats;
pub(super) use settle::{Settled, counted_dates, settle_text};
pub(super) use write::write;

use super::limits::MAX_COLUMNS;
use super::same_name;
use super::spelling::{DateOrder, Habit, Mark};
use crate::config::DataConfig;
use crate::error::Error;

/// In order of preference.
const SEPARATORS: [u8; 4] = *b",;\t|";
const BOM: &[u8] = "\u{feff}".as_bytes();

/// How a file was understood.
#[derive(Debug)]
pub(super) struct Dialect {
    pub(super) separator: u8,
    encoding: &'static str,
    header_line: Option<u64>,
    pub(super) habit: Habit,
    pub(super) date_order: Option<DateOrder>,
    /// A row and the lines above it, wherever it does not follow straight on the previous row.
    pub(super) jumps: Vec<(usize, u64)>,
    /// In a chunk, whose text is not settled yet, the decimal mark that each column of floats proves.
    pub(super) marks: Vec<Option<Mark>>,
}

impl Dialect {
    /// The line on which a row starts, counted from 1.
    pub(super) fn line(&self, row: usize) -> u64 {
        let before = &self.jumps[..self.jumps.partition_point(|(start, _)| *start <= row)];
        before.last().map_or(0, |(start, lines)| lines + (row - start) as u64) + 1
    }

    pub(super) fn describe(&self) -> Value {
        json!({
            "separator": char::from(self.separator),
            "decimal": if let Habit::Proven(mark) = self.habit { mark.char() } else { '.' },
            "encoding": self.encoding,
            "header_line": self.header_line,
        })
    }
}

/// What the configuration says that a column is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// Kept exactly as typed.
    Key,
    Time,
    Other,
}

impl Role {
    fn of(name: &str, config: &DataConfig) -> Self {
        if config.key_names().any(|key| same_name(name, key)) {
            Self::Key
        } else if same_name(name, config.time_name()) {
            Self::Time
        } else {
            Self::Other
        }
    }
}

/// An error in a block, which does not know on which line of the file it starts.
#[derive(Debug)]
struct Problem {
    line: Option<u64>,
    error: Error,
}

impl Problem {
    fn at(line: u64, error: Error) -> Self {
        Self { line: Some(line), error }
    }

    fn anywhere(error: Error) -> Self {
        Self { line: None, error }
    }

    fn of(fault: Fault, line: u64) -> Self {
        Self::at(
            line,
            match fault {
                Fault::OpenQuote => {
                    Error::data("a quote opens a field but none closes it; remove it, or quote the whole field")
                }
                Fault::TooManyFields => Error::limit(format!("there are more columns than the limit of {MAX_COLUMNS}")),
            },
        )
    }

    /// The error, for a block with this many lines above it.
    fn after(self, lines: u64) -> Error {
        match self.line {
            Some(line) => self.error.at(format_args!("line {}", lines + line + 1)),
            None => self.error,
        }
    }
}

/// Whether a label is written with an apostrophe in front, so that no spreadsheet runs it as a formula. One that
/// already looks guarded gets another, so the reader can always take exactly one away.
fn needs_guard(label: &str) -> bool {
    let bare = label.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !bare.parse().is_ok_and(f64::is_finite)
}
