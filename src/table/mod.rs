//! Typed columns, and their readers and writers: CSV, Parquet, Arrow and HDF5.
//!
//! A reader types only what leaves no doubt, and fails only if the file itself is broken. What is wrong with a
//! column's values comes out in `roles`, when the column is asked for as numbers or times.

mod arrow;
mod cells;
mod column;
mod concat;
mod csv;
mod hdf5;
mod holidays;
mod kind;
mod labels;
mod limits;
mod read;
mod roles;
mod spelling;
mod spool;
mod style;
#[cfg(test)]
mod tests;
mod times;
mod write;

use std::sync::Arc;
use std::time::Duration;

pub use column::Column;
pub(crate) use column::{MISSING, Values};
use foldhash::HashSet;
pub use holidays::{holiday_regions, holidays};
pub(crate) use kind::Kind;
pub(crate) use labels::{Labels, NO_LABEL, Text};
use serde_json::{Value, json};
pub(crate) use spelling::DateOrder;
pub(crate) use spool::Spool;
pub(crate) use style::Style;
pub use times::TimeUnit;
pub(crate) use times::Times;

use crate::error::{Error, Result, Warning, listing, nearest};

/// Named columns of equal length. Immutable, and cheap to clone.
#[derive(Clone, Debug)]
pub struct Table(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    columns: Vec<Column>,
    format: Format,
    gzip: bool,
    warnings: Vec<Warning>,
    read_time: Duration,
}

#[derive(Debug)]
enum Format {
    Memory,
    Csv(csv::Dialect),
    Parquet,
    Arrow,
    Hdf5,
    Spooled(Box<spool::Spooled>),
}

impl Contents {
    fn new(columns: Vec<Column>, format: Format) -> Self {
        Self { columns, format, gzip: false, warnings: Vec::new(), read_time: Duration::ZERO }
    }

    /// For columns that somebody else has named. A repeated name matters only if it is used.
    fn from_source(mut columns: Vec<Column>, format: Format) -> Self {
        let repeated = repeated_names(&columns);
        for column in columns.iter_mut().filter(|column| repeated.contains(&column.name)) {
            let reason = "several columns have this name; rename all but one".into();
            column.values = Values::Unusable { rows: column.rows(), reason };
        }
        Self::new(columns, format)
    }
}

fn repeated_names(columns: &[Column]) -> HashSet<Arc<str>> {
    let mut seen = HashSet::with_capacity_and_hasher(columns.len(), Default::default());
    columns.iter().filter(|column| !seen.insert(column.name())).map(|column| column.name.clone()).collect()
}

/// Whether two names differ only as headers do: `Unique Id` is `unique_id`, and so is NumPy's `# unique_id`.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.trim_start_matches("# ").chars().filter(|&c| !c.is_whitespace() && c != '_').flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

impl Table {
    /// A table of the given columns, which must be equally long and have different names.
    pub fn new(columns: Vec<Column>) -> Result<Self> {
        if let Some(odd) = columns.iter().find(|column| column.rows() != columns[0].rows()) {
            let (name, rows, first) = (odd.name(), odd.rows(), &columns[0]);
            return Err(Error::data(format!(
                "column `{name}` has {rows} rows, but `{}` has {}",
                first.name(),
                first.rows()
            )));
        }
        limits::check_shape(columns.first().map_or(0, Column::rows), columns.len())?;
        if let Some(name) = repeated_names(&columns).iter().min() {
            return Err(Error::data(format!("several columns are called `{name}`; rename all but one")));
        }
        Ok(Self(Arc::new(Contents::new(columns, Format::Memory))))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.columns.first().map_or(0, Column::rows)
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.0.columns
    }

    /// The column of this name, or else the only one that differs from it just in letter case, spaces and underscores.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns().iter().find(|column| column.name() == name).or_else(|| {
            let mut alike = self.columns().iter().filter(|column| same_name(column.name(), name));
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// The column that `setting` (such as `data.target`) names. The error lists the columns that there are.
    pub(crate) fn require(&self, name: &str, setting: &str) -> Result<&Column> {
        self.column(name).ok_or_else(|| {
            let names = || self.columns().iter().map(Column::name);
            let hint = match (&self.0.format, self.columns()) {
                (Format::Csv(_), [_]) => " (is data.separator needed?)".into(),
                _ if name.split(',').all(|part| self.column(part).is_some()) => {
                    format!(" (a list is written [{name}])")
                }
                _ => nearest(name, names()).map_or(String::new(), |near| format!(" (did you mean `{near}`?)")),
            };
            Error::data(format!(
                "there is no column `{name}` for {setting}{hint}; the columns are {}",
                listing(names())
            ))
        })
    }

    /// How the table was understood: `format`, `compression`, a CSV file's `dialect`, `rows`, and each of the
    /// `columns` with its `name`, `type` and count of `missing` values.
    pub fn describe(&self) -> Value {
        let (format, dialect) = match &self.0.format {
            Format::Memory | Format::Spooled(_) => ("memory", None),
            Format::Csv(dialect) => ("csv", Some(dialect.describe())),
            Format::Parquet => ("parquet", None),
            Format::Arrow => ("arrow", None),
            Format::Hdf5 => ("hdf5", None),
        };
        json!({
            "format": format,
            "compression": self.0.gzip.then_some("gzip"),
            "dialect": dialect,
            "rows": self.rows(),
            "columns": self.columns().iter().map(Column::describe).collect::<Value>(),
        })
    }

    /// What the reader noticed and went on from.
    pub fn warnings(&self) -> &[Warning] {
        &self.0.warnings
    }

    /// Where a row stands for the user: "line 12" of a CSV file, else "row 11", both counted from 1.
    pub(crate) fn place(&self, row: usize) -> String {
        match &self.0.format {
            Format::Csv(dialect) => format!("line {}", dialect.line(row)),
            Format::Spooled(spooled) => spooled.place(None, row),
            _ => format!("row {}", row + 1),
        }
    }

    pub(crate) fn read_time(&self) -> Duration {
        self.0.read_time
    }
}
