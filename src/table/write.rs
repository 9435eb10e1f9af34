//! Tables as files and as JSON.

use std::io::{self, Write};
use std::iter;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Map, Value};

use super::cells::Cells;
use super::{Column, Table, Values, arrow, csv};
use crate::error::{Error, ErrorKind, Result};
use crate::files;

/// The parts of a table after its first. An error holds the [`Error`] that kept a part from being made.
pub(super) type Parts<'a> = &'a mut dyn Iterator<Item = io::Result<Table>>;

impl Table {
    /// Writes the format that the extension names: `.parquet` or `.pq`; `.arrow`, `.feather` or `.ipc`; `.arrows`
    /// for an Arrow stream; `.tsv`; and CSV for `.csv`, `.txt` or none. A further `.gz` compresses it.
    ///
    /// If the write fails, an old file stays whole.
    pub fn write(&self, path: &Path) -> Result<()> {
        self.write_with(iter::empty(), path)
    }

    /// Like [`Self::write`], followed by the rows of further tables with the same columns. It takes one at a time,
    /// and the first error among them ends the write.
    #[doc(hidden)]
    pub fn write_with(&self, rest: impl Iterator<Item = Result<Self>>, path: &Path) -> Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let plain = name.strip_suffix(".gz");
        let write: fn(&Self, Parts, &mut (dyn Write + Send)) -> io::Result<()> =
            match Path::new(plain.unwrap_or(&name)).extension().and_then(|extension| extension.to_str()) {
                None | Some("csv" | "txt") => |first, rest, out| csv::write(first, rest, ',', out),
                Some("tsv") => |first, rest, out| csv::write(first, rest, '\t', out),
                Some("parquet" | "pq") => arrow::write_parquet,
                Some("arrow" | "feather" | "ipc") => arrow::write_ipc_file,
                Some("arrows") => arrow::write_ipc_stream,
                Some(other) => {
                    return Err(Error::argument(format!(
                        "cannot write {}: tables are not written as .{other}; use .csv, .tsv, .parquet or .arrow",
                        path.display()
                    )));
                }
            };
        self.followed_by(rest, |rest| {
            files::replace(path, |out| {
                if plain.is_none() {
                    return write(self, rest, out);
                }
                let mut compressed = GzEncoder::new(out, Compression::default());
                write(self, rest, &mut compressed)?;
                compressed.try_finish()
            })
        })
    }

    /// Writes CSV in UTF-8, with times in ISO 8601 and nothing for a missing value.
    pub fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        self.write_csv_with(iter::empty(), out)
    }

    /// Like [`Self::write_csv`], followed by further rows as in [`Self::write_with`].
    #[doc(hidden)]
    pub fn write_csv_with(&self, rest: impl Iterator<Item = Result<Self>>, out: &mut dyn Write) -> Result<()> {
        self.followed_by(rest, |rest| {
            csv::write(self, rest, ',', out)
                .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot write the table: {cause}")))
        })
    }

    /// Runs `write` on checked parts. A part's own error comes back as it is, and not as a failure to write.
    fn followed_by(
        &self,
        rest: impl Iterator<Item = Result<Self>>,
        write: impl FnOnce(Parts) -> Result<()>,
    ) -> Result<()> {
        self.check_usable()?;
        let checked = |part: Self| {
            if !part.columns().iter().map(Column::name).eq(self.columns().iter().map(Column::name)) {
                return Err(Error::argument("the tables to write as one have different columns"));
            }
            part.check_usable().map(|()| part)
        };
        let mut fault = None;
        let mut rest =
            rest.map(|part| part.and_then(checked).map_err(|error| io::Error::other(fault.insert(error).clone())));
        let outcome = write(&mut rest);
        fault.map_or(outcome, Err)
    }

    /// An array with an object for each row. Times are in ISO 8601, and missing values are null.
    #[doc(hidden)]
    pub fn to_json(&self) -> Value {
        let mut columns: Vec<_> =
            self.columns().iter().map(|column| (column.name(), Cells::new(column, &mut None))).collect();
        let mut object = |row| -> Map<String, Value> {
            columns.iter_mut().map(|(name, cells)| ((*name).to_owned(), cells.get(row).to_json())).collect()
        };
        (0..self.rows()).map(|row| Value::Object(object(row))).collect()
    }

    fn check_usable(&self) -> Result<()> {
        self.columns().iter().try_for_each(|column| match &column.values {
            Values::Unusable { reason, .. } => Err(column.unusable(reason)),
            _ => Ok(()),
        })
    }
}
