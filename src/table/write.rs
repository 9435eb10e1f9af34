//! Tables as files and as JSON.

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Map, Value};

use super::cells::Cells;
use super::{Table, Values, arrow, csv};
use crate::error::{Error, ErrorKind, Result};
use crate::files;

impl Table {
    /// Writes the format that the extension names: `.parquet` or `.pq`; `.arrow`, `.feather` or `.ipc`; `.arrows`
    /// for an Arrow stream; `.tsv`; and CSV for `.csv`, `.txt` or none. A further `.gz` compresses it.
    ///
    /// If the write fails, an old file stays whole.
    pub fn write(&self, path: &Path) -> Result<()> {
        self.check_usable()?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let plain = name.strip_suffix(".gz");
        let write: fn(&Self, &mut (dyn Write + Send)) -> io::Result<()> =
            match Path::new(plain.unwrap_or(&name)).extension().and_then(|extension| extension.to_str()) {
                None | Some("csv" | "txt") => |table, out| csv::write(table, ',', out),
                Some("tsv") => |table, out| csv::write(table, '\t', out),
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
        files::replace(path, |out| {
            if plain.is_none() {
                return write(self, out);
            }
            let mut compressed = GzEncoder::new(out, Compression::default());
            write(self, &mut compressed)?;
            compressed.try_finish()
        })
    }

    /// Writes CSV in UTF-8, with times in ISO 8601 and nothing for a missing value.
    pub fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        self.check_usable()?;
        csv::write(self, ',', out)
            .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot write the table: {cause}")))
    }

    /// An array with an object for each row. Times are in ISO 8601, and missing values are null.
    pub fn to_json(&self) -> Value {
        let mut columns: Vec<_> = self.columns().iter().map(|column| (column.name(), Cells::new(column))).collect();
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
