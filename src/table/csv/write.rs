//! Writes CSV that is safe to open in a spreadsheet, and that reads back whole.

use std::io::{self, Write};

use super::{SEPARATORS, needs_guard};
use crate::table::Table;
use crate::table::cells::{Cell, Cells};
use crate::table::write::Parts;

pub(in crate::table) fn write(first: &Table, rest: Parts, separator: char, out: &mut dyn Write) -> io::Result<()> {
    const FLUSH_BYTES: usize = 64 << 10;
    let mut text = String::new();
    for column in first.columns() {
        push_label(column.name(), &mut text);
        text.push(separator);
    }
    end_line(&mut text);
    let mut as_dates = vec![None; first.columns().len()];
    for part in [Ok(first.clone())].into_iter().chain(rest) {
        let part = part?;
        let columns = part.columns().iter().zip(&mut as_dates);
        let mut columns: Vec<Cells> = columns.map(|(column, as_dates)| Cells::new(column, as_dates)).collect();
        for row in 0..part.rows() {
            for cells in &mut columns {
                match cells.get(row) {
                    Cell::Text(label) => push_label(label, &mut text),
                    cell => cell.push(&mut text),
                }
                text.push(separator);
            }
            end_line(&mut text);
            if text.len() >= FLUSH_BYTES {
                out.write_all(text.as_bytes())?;
                text.clear();
            }
        }
    }
    out.write_all(text.as_bytes())
}

fn end_line(text: &mut String) {
    text.pop();
    text.push('\n');
}

fn push_label(label: &str, text: &mut String) {
    // Any separator is quoted, since a spreadsheet may split on another than ours and find a formula behind it.
    let quote =
        label.trim() != label || label.bytes().any(|byte| SEPARATORS.contains(&byte) || b"\"\n\r".contains(&byte));
    text.extend(quote.then_some('"'));
    text.extend(needs_guard(label).then_some('\''));
    if quote {
        text.push_str(&label.replace('"', "\"\""));
        text.push('"');
    } else {
        text.push_str(label);
    }
}
