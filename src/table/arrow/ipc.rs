//! Arrow IPC, as a file (Feather) and as a stream.

use std::io::{Read, Seek};

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::ArrowError;

use super::import::import_in_chunks;
use super::messages::{CheckedStream, check_file};
use super::{damaged, guarded};
use crate::error::{Error, Result};
use crate::table::limits::out_of_memory;
use crate::table::read::{Sink, read_error};
use crate::table::{Contents, Format};

pub(in crate::table) fn read_ipc_file(mut source: impl Read + Seek, sink: Option<&mut Sink>) -> Result<Contents> {
    guarded("Arrow", || {
        check_file(&mut source).map_err(read_error)?;
        import(FileReader::try_new_buffered(source, None).map_err(failed)?, sink)
    })
}

pub(in crate::table) fn read_ipc_stream(source: impl Read, sink: Option<&mut Sink>) -> Result<Contents> {
    guarded("Arrow", || import(StreamReader::try_new(CheckedStream::new(source), None).map_err(failed)?, sink))
}

fn import(batches: impl RecordBatchReader, sink: Option<&mut Sink>) -> Result<Contents> {
    let contents = |columns| Contents::from_source(columns, Format::Arrow);
    import_in_chunks(&batches.schema(), batches, failed, contents, sink)
}

fn failed(cause: ArrowError) -> Error {
    match cause {
        ArrowError::IoError(_, cause) => read_error(cause),
        ArrowError::MemoryError(_) => out_of_memory(),
        cause => damaged("Arrow", cause),
    }
}
