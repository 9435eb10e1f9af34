//! Writes Parquet and Arrow IPC, a record batch for each part of a table.

use std::io::{self, Write};
use std::iter;

use arrow_array::{RecordBatch, RecordBatchWriter};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{ArrowError, DataType, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::export;
use crate::table::write::Parts;
use crate::table::{Column, MISSING, Table, TimeUnit, Times, Values};

pub(in crate::table) fn write_parquet(first: &Table, rest: Parts, out: &mut (dyn Write + Send)) -> io::Result<()> {
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).set_coerce_types(true).build();
    write(first, rest, without_seconds, |schema| Ok(ArrowWriter::try_new(out, schema, Some(properties))?))
}

pub(in crate::table) fn write_ipc_file(first: &Table, rest: Parts, out: &mut (dyn Write + Send)) -> io::Result<()> {
    let mut rest = rest.peekable();
    let convert = if rest.peek().is_some() { without_own_dictionary } else { Column::clone };
    write(first, &mut rest, convert, |schema| FileWriter::try_new(out, &schema))
}

pub(in crate::table) fn write_ipc_stream(first: &Table, rest: Parts, out: &mut (dyn Write + Send)) -> io::Result<()> {
    write(first, rest, Column::clone, |schema| StreamWriter::try_new(out, &schema))
}

fn write<W: RecordBatchWriter>(
    first: &Table,
    rest: Parts,
    convert: fn(&Column) -> Column,
    start: impl FnOnce(SchemaRef) -> Result<W, ArrowError>,
) -> io::Result<()> {
    let batch_of = |part: &Table| -> io::Result<RecordBatch> {
        export::batch(&part.columns().iter().map(convert).collect::<Vec<_>>(), part.rows()).map_err(io::Error::other)
    };
    let first = batch_of(first)?;
    let schema = first.schema();
    let mut writer = start(schema.clone()).map_err(io::Error::other)?;
    for batch in iter::once(Ok(first)).chain(rest.map(|part| batch_of(&part?))) {
        let batch = batch?;
        if let Some((is, was)) = batch.schema().fields().iter().zip(schema.fields()).find(|(is, was)| is != was) {
            let (name, is, was) = (is.name(), is.data_type(), was.data_type());
            return Err(io::Error::other(format!("column `{name}` began as {was}, but a later part needs {is}")));
        }
        writer.write(&batch).map_err(io::Error::other)?;
    }
    writer.close().map_err(io::Error::other)
}

/// Parquet has no timestamps in seconds. Other programs would see plain integers.
fn without_seconds(column: &Column) -> Column {
    let Values::Times(Times { ticks, unit: TimeUnit::Seconds, zone }) = &column.values else { return column.clone() };
    let ticks = ticks.iter().map(|&tick| if tick == MISSING { tick } else { tick.saturating_mul(1000) }).collect();
    column.with_values(Values::Times(Times { ticks, unit: TimeUnit::Milliseconds, zone: zone.clone() }))
}

/// An Arrow file has one dictionary for each column. Parts share the labels of text, but not those of numbers.
fn without_own_dictionary(column: &Column) -> Column {
    match (&column.origin, &column.values) {
        (_, Values::Text(_)) => column.clone(),
        (Some(DataType::Dictionary(_, values)), _) => Column { origin: Some((**values).clone()), ..column.clone() },
        _ => column.clone(),
    }
}
