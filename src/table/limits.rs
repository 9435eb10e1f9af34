//! What a table may hold. The limits sit far above real use, and are checked before memory is taken.

use crate::error::{Error, Result};

pub(super) const MAX_COLUMNS: usize = 100_000;
/// Rows and codes are indexed by `u32`.
pub(super) const MAX_ROWS: usize = 2_000_000_000;
pub(super) const MAX_CELLS: u64 = 4_000_000_000;
/// One row of a CSV file, and so one field too.
pub(super) const MAX_ROW_BYTES: usize = 16 << 20;
/// Tables compress five to thirty times. Only a file that repeats itself exactly comes near this.
const MAX_EXPANSION: u64 = 300;
/// How much a compressed file may give before [`MAX_EXPANSION`] applies.
const FREE_EXPANSION_BYTES: u64 = 32 << 20;

pub(super) fn check_shape(rows: usize, columns: usize) -> Result<()> {
    let excess = if columns > MAX_COLUMNS {
        format!("more columns than the limit of {MAX_COLUMNS}")
    } else if rows > MAX_ROWS {
        format!("{rows} rows; the limit is {MAX_ROWS}")
    } else if rows as u64 * columns as u64 > MAX_CELLS {
        format!("{rows} rows of {columns} columns; the limit is {MAX_CELLS} cells")
    } else {
        return Ok(());
    };
    Err(Error::limit(format!("the table has {excess}")))
}

/// Stops a small file from filling the memory.
pub(super) fn check_expansion(compressed: u64, expanded: u64) -> Result<()> {
    if expanded > FREE_EXPANSION_BYTES.max(compressed.saturating_mul(MAX_EXPANSION)) {
        return Err(Error::limit(format!(
            "the file expands past the limit of {MAX_EXPANSION} times its size; if that is right, decompress it first"
        )));
    }
    Ok(())
}

/// Makes room for `more` items in a column whose final length is not known.
pub(super) fn grow<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    values.try_reserve(more).or_else(|_| values.try_reserve_exact(more)).map_err(|_| out_of_memory())
}

pub(super) fn out_of_memory() -> Error {
    Error::limit(
        "out of memory: the table's columns, at 8 bytes a number, are past the memory limit of this process or machine; \
         raise that limit, or leave out rows and columns that are not used",
    )
}
