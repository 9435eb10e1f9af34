//! Numbers and times as people spell them.
//!
//! One value can often be read in two ways (`1.234`, `01/02/2024`), so the readers here take all the distinct values
//! of a column, and choose the one reading that fits them all.

mod clock;
mod date;
mod numbers;
mod order;
mod stamps;

pub(super) use numbers::{
    Habit, Mark, is_code, is_number, is_padded, number_traits, read_boolean, read_digits, read_integer, read_numbers,
};
pub(crate) use order::DateOrder;
pub(super) use order::{Dated, date_traits, read_times};
pub(super) use stamps::{Stamp, Stamps};

use crate::error::Warning;

/// Why a column cannot be read, and which of its distinct values shows it.
#[derive(Debug)]
pub(super) struct Misread {
    pub(super) index: usize,
    /// Continues a sentence that starts with the value.
    pub(super) reason: String,
}

impl Misread {
    fn new(index: usize, reason: impl Into<String>) -> Self {
        Self { index, reason: reason.into() }
    }
}

/// A reading that is likely but not proven.
#[derive(Debug)]
pub(super) struct Doubt {
    code: &'static str,
    message: String,
}

impl Doubt {
    pub(super) fn about(self, column: &str) -> Warning {
        Warning::new(self.code, format!("column `{column}` {}", self.message))
    }
}

/// Whether this is how some program or person says that there is no value.
pub(super) fn is_missing(text: &str) -> bool {
    const WORDS: [&str; 32] = [
        "", "na", "n/a", "n.a.", "nan", "-nan", "nat", "<na>", "null", "(null)", "none", "nil", "missing", "\\n", "-",
        "--", "---", "–", "—", "?", ".", "..", "...", "#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!",
        "#name?", "#null!",
    ];
    let text = text.trim();
    !text.starts_with(|first: char| first.is_ascii_digit()) && WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Whether this is a date in some reading.
pub(super) fn is_date(text: &str) -> bool {
    date::read(text).is_some_and(|(day, _)| day.exists())
}

/// Whether this is a date like 31.01.2024, which goes with decimal commas.
pub(super) fn is_dotted_date(text: &str) -> bool {
    date::read(text).is_some_and(|(day, _)| day.dotted)
}

/// Whether whole numbers are beyond doubt a spreadsheet's serial numbers of months, and so lie on no even grid.
pub(super) fn are_serial_months(values: &[i64]) -> bool {
    let mut distinct = values.chunk_by(|a, b| a == b).map(|same| same[0]).take(24);
    distinct.clone().count() >= 3 && distinct.all(|value| date::serial_bounds_month(&value.to_string()) == Some(true))
}

/// Continues a sentence that starts with a serial number.
pub(super) const SERIAL_HINT: &str =
    "looks like a spreadsheet's serial date; if it is, set data.date_format to `excel`";

/// A value for a message: in backquotes, on one line, and not too long.
pub(super) fn quoted(value: &str) -> String {
    let mut shown: String = value.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if value.chars().nth(60).is_some() {
        shown.push('…');
    }
    format!("`{shown}`")
}
