//! The table handle.

use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;

use super::arrow;
use super::column::{Plain, ferrocast_column};
use super::config::parse;
use super::error::ferrocast_error;
use super::ffi::{CText, free, give, give_text, guard, items, json, read_struct, required, write_struct};
use crate::{Error, Table};

/// Named, typed columns of equal length. Immutable.
pub struct ferrocast_table {
    pub(super) table: Table,
    /// What `ferrocast_table_column` lends out, made when first asked for.
    plain: OnceLock<Box<[OnceLock<Plain>]>>,
}

impl From<Table> for ferrocast_table {
    fn from(table: Table) -> Self {
        Self { table, plain: OnceLock::new() }
    }
}

/// Reads a CSV, Parquet, Arrow or HDF5 file. The `data` section of `config` settles what
/// the file leaves ambiguous.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_table_read(
    path: CText,
    config: CText,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || Table::read(path.path()?, &parse(&config)?))
}

/// Like ferrocast_table_read, from the contents of such a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_table_from_bytes(
    bytes: *const c_void,
    size: usize,
    config: CText,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || {
        // SAFETY: the host lends `size` bytes for the call.
        let bytes: &[u8] = unsafe { items(bytes, size, "bytes") }?;
        Table::from_reader(bytes, "the data", &parse(&config)?)
    })
}

/// Copies an array of `count` plain columns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_table_from_columns(
    columns: *const ferrocast_column,
    count: usize,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || {
        let copy = |index| {
            // SAFETY: the host lends `count` columns, and what they point to, for the call.
            unsafe { read_struct(columns, index, "columns")?.copy() }
                .map_err(|error| error.at(format_args!("column {index}")))
        };
        Table::new((0..count).map(copy).collect::<Result<_, _>>()?)
    })
}

/// Reads an Arrow C stream to its end. As is Arrow's custom, the stream is consumed: whether or not the
/// call succeeds, it is left released. The table may keep the stream's arrays until it is freed.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_table_from_arrow(
    stream: Option<&mut FFI_ArrowArrayStream>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    let stream = stream.map(arrow::take);
    give(out, || arrow::import(stream))
}

/// Counts the rows and the columns.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_table_shape(
    table: Option<&ferrocast_table>,
    rows: Option<&mut usize>,
    columns: Option<&mut usize>,
) -> *mut ferrocast_error {
    guard(|| {
        let table = &required(table, "table")?.table;
        *required(rows, "rows")? = table.rows();
        *required(columns, "columns")? = table.columns().len();
        Ok(())
    })
}

/// Shows the column at `index` as a plain array. Set `column->size` first. The pointers in it belong to
/// the table, and are valid until the table is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_table_column(
    table: Option<&ferrocast_table>,
    index: usize,
    column: *mut ferrocast_column,
) -> *mut ferrocast_error {
    let lend = || {
        let ferrocast_table { table, plain } = required(table, "table")?;
        let columns = table.columns();
        let source = columns.get(index).ok_or_else(|| {
            Error::argument(format!("`index` is {index}, but the table has {} columns", columns.len()))
        })?;
        let slot = &plain.get_or_init(|| columns.iter().map(|_| OnceLock::new()).collect())[index];
        if let Some(plain) = slot.get() {
            return Ok(plain.view());
        }
        let plain = Plain::new(source)?;
        Ok(slot.get_or_init(|| plain).view())
    };
    // SAFETY: the host lends a struct that starts with its size.
    guard(|| unsafe { write_struct(column, "column", lend) })
}

/// Fills `stream`, which need not be initialised, with the table in its original Arrow types. The caller
/// releases the stream, which may outlive the table.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_table_to_arrow(
    table: Option<&ferrocast_table>,
    stream: Option<&mut std::mem::MaybeUninit<FFI_ArrowArrayStream>>,
) -> *mut ferrocast_error {
    guard(|| arrow::export(table.map(|handle| &handle.table), stream))
}

/// Writes CSV, Parquet or Arrow, by the extension of `path`. A failure leaves an older file whole.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_table_write(table: Option<&ferrocast_table>, path: CText) -> *mut ferrocast_error {
    guard(|| required(table, "table")?.table.write(path.path()?))
}

/// How the table was understood, as JSON: format, dialect and column types.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_table_describe(
    table: Option<&ferrocast_table>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || Ok(json(required(table, "table")?.table.describe())))
}

/// The warnings from reading, as a JSON array of {code, message}.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_table_warnings(
    table: Option<&ferrocast_table>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || Ok(json(required(table, "table")?.table.warnings())))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_table_free(table: Option<Box<ferrocast_table>>) {
    free(table);
}
