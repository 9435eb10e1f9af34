//! Typed columns, and their readers and writers: CSV, Parquet and Arrow.

mod column;
mod labels;
mod roles;
mod times;

use std::sync::Arc;
use std::time::Duration;

pub use column::Column;
pub(crate) use column::{MISSING, Values};
pub(crate) use labels::{Labels, NO_LABEL, Text};
pub use times::TimeUnit;
pub(crate) use times::{Times, time_zone};

use crate::error::{Error, Result, Warning, listing, nearest};

/// Named columns of equal length. Immutable, and cheap to clone.
#[derive(Clone, Debug)]
pub struct Table(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    columns: Vec<Column>,
    warnings: Vec<Warning>,
    read_time: Duration,
}

impl Table {
    /// A table of the given columns, which must be equally long.
    pub fn new(columns: Vec<Column>) -> Result<Self> {
        if let Some(odd) = columns.iter().find(|column| column.rows() != columns[0].rows()) {
            let (name, rows, first) = (odd.name(), odd.rows(), &columns[0]);
            return Err(Error::data(format!(
                "column `{name}` has {rows} rows, but `{}` has {}",
                first.name(),
                first.rows()
            )));
        }
        Ok(Self(Arc::new(Contents { columns, warnings: Vec::new(), read_time: Duration::ZERO })))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.columns.first().map_or(0, Column::rows)
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.0.columns
    }

    /// The column of this name, or else the one that differs from it only in letter case and spaces.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns().iter().find(|column| column.name() == name || column.name().trim().eq_ignore_ascii_case(name))
    }

    /// The column that `setting` (such as `data.target`) names. The error lists the columns that there are.
    pub(crate) fn require(&self, name: &str, setting: &str) -> Result<&Column> {
        self.column(name).ok_or_else(|| {
            let names = || self.columns().iter().map(Column::name);
            let hint = nearest(name, names()).map_or(String::new(), |near| format!(" (did you mean `{near}`?)"));
            Error::data(format!(
                "there is no column `{name}` for {setting}{hint}; the columns are {}",
                listing(names())
            ))
        })
    }

    /// What the reader noticed and went on from.
    pub fn warnings(&self) -> &[Warning] {
        &self.0.warnings
    }

    /// Where a row stands for the user: "line 12" of a CSV file, else "row 11", both counted from 1.
    pub(crate) fn place(&self, row: usize) -> String {
        format!("row {}", row + 1)
    }

    pub(crate) fn read_time(&self) -> Duration {
        self.0.read_time
    }
}
