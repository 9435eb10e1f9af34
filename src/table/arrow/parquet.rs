//! Parquet. Each column of each row group is decoded on its own, straight into its place in the table.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};

use arrow_schema::{DataType, Field, Fields, Schema};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use rayon::prelude::*;

use super::guarded;
use super::import::{Coder, Decoded, Storage, floats, import_in_chunks, integers};
use crate::error::{Error, Result};
use crate::memory;
use crate::table::labels::Interner;
use crate::table::limits::check_shape;
use crate::table::read::{Sink, read_error};
use crate::table::{Column, Contents, Format, NO_LABEL, Values};
use crate::threads::{Threads, lock};

/// Small enough for a batch to be in the cache still when it is copied.
const BATCH_CELLS: usize = 16_384;
/// Starting a task walks the whole schema, so the columns of a very wide table are decoded several at a time.
const MAX_TASKS_PER_GROUP: usize = 32;
const PARALLEL_CELLS: usize = 100_000;

fn damaged(cause: impl std::fmt::Display) -> Error {
    super::damaged("Parquet", cause)
}

pub(in crate::table) fn read_parquet_file(file: File, threads: Threads, sink: Option<&mut Sink>) -> Result<Contents> {
    let length = file.metadata().map_err(read_error)?.len();
    read_parquet(SharedFile { file: Arc::new(Mutex::new(file)), length, position: 0 }, threads, sink)
}

pub(in crate::table) fn read_parquet(
    source: impl ChunkReader + Clone + 'static,
    threads: Threads,
    sink: Option<&mut Sink>,
) -> Result<Contents> {
    guarded("Parquet", || {
        let metadata = ArrowReaderMetadata::load(&source, ArrowReaderOptions::new()).map_err(damaged)?;
        // The decoder panics on these. That is caught, but only after the host's panic hook has printed it.
        let mut chunks = metadata.metadata().row_groups().iter().flat_map(|group| group.columns());
        if chunks.any(|chunk| {
            chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()).min(chunk.compressed_size()) < 0
        }) {
            return Err(damaged("a column has a negative place or size"));
        }
        let schema = metadata.schema().clone();
        let sizes = metadata.metadata().row_groups().iter().map(|group| usize::try_from(group.num_rows()));
        let sizes: Vec<usize> = sizes.collect::<Result<_, _>>().map_err(damaged)?;
        if let Some(sink) = sink {
            let reader = Reader { source, metadata: with_dictionaries(metadata), sizes, threads: Threads::ONE };
            return reader.stream(schema.fields(), sink);
        }
        let rows = sizes.iter().fold(0usize, |sum, size| sum.saturating_add(*size));
        check_shape(rows, schema.fields().len())?;
        let threads = if rows * schema.fields().len() < PARALLEL_CELLS { Threads::ONE } else { threads };
        let reader = Reader { source, metadata: with_dictionaries(metadata), sizes, threads };

        let mut storages = reader.storages(schema.fields(), rows)?;
        let labels = reader.decode(&mut storages)?;
        let columns = schema.fields().iter().zip(storages).zip(labels);
        let columns = columns.map(|((field, storage), labels)| storage.finish(field, rows, labels));
        Ok(Contents::from_source(columns.collect::<Result<_>>()?, Format::Parquet))
    })
}

fn map<T: Send, U: Send>(
    threads: Threads,
    items: Vec<T>,
    work: impl Fn(T) -> Result<U> + Send + Sync,
) -> Result<Vec<U>> {
    if threads == Threads::ONE {
        return items.into_iter().map(work).collect();
    }
    threads.install(|| items.into_par_iter().with_max_len(1).map(work).collect())?
}

/// Asks for text as dictionaries, which is how it is stored, so that no key is copied or hashed on every row.
fn with_dictionaries(metadata: ArrowReaderMetadata) -> ArrowReaderMetadata {
    let coded = DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into());
    let fields = metadata.schema().fields().iter().map(|field| match Storage::of(field.data_type()) {
        Storage::Codes(_) => Field::clone(field).with_data_type(coded.clone()),
        _ => Field::clone(field),
    });
    let options = ArrowReaderOptions::new().with_schema(Schema::new(fields.collect::<Vec<_>>()).into());
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), options).unwrap_or(metadata)
}

struct Reader<S> {
    source: S,
    metadata: ArrowReaderMetadata,
    /// The rows of each row group.
    sizes: Vec<usize>,
    threads: Threads,
}

/// One column of one row group.
struct Chunk<'a> {
    column: usize,
    place: Place<'a>,
    coder: Coder,
    outcome: Decoded,
}

enum Place<'a> {
    Floats(&'a mut [f64]),
    Integers(&'a mut [i64]),
    Codes(&'a mut [u32]),
}

impl<S: ChunkReader + Clone + 'static> Reader<S> {
    /// Room for each column's values.
    fn storages(&self, fields: &Fields, rows: usize) -> Result<Vec<Storage>> {
        let mut storages: Vec<Storage> = fields.iter().map(|field| Storage::of(field.data_type())).collect();
        let chunks = self.metadata.metadata().row_groups().iter().flat_map(|group| group.columns().iter().enumerate());
        for (leaf, _) in
            chunks.filter(|(_, chunk)| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO))
        {
            let reason = "it is compressed with Brotli or LZO; save it with snappy, zstd, lz4 or gzip";
            storages[self.metadata.parquet_schema().get_column_root_idx(leaf)] = Storage::Unusable(reason.into());
        }
        map(self.threads, storages, |storage| {
            Ok(match storage {
                Storage::Floats(_) => Storage::Floats(memory::filled(rows, 0.0, "a column")?),
                Storage::Integers(_) => Storage::Integers(memory::filled(rows, 0, "a column")?),
                Storage::Codes(_) => Storage::Codes(memory::filled(rows, 0, "a column")?),
                unusable @ Storage::Unusable(_) => unusable,
            })
        })
    }

    /// Reads row group after row group, and only the columns that the sink wants.
    fn stream(&self, fields: &Fields, sink: &mut Sink) -> Result<Contents> {
        check_shape(0, fields.len())?;
        let names: Vec<&str> = fields.iter().map(|field| field.name().as_str()).collect();
        let refusal = |(storage, is_wanted): (Storage, bool)| match storage {
            Storage::Unusable(reason) => Some(reason.into()),
            _ => (!is_wanted).then(|| "it has no role in the first file".into()),
        };
        let refusals: Vec<Option<Arc<str>>> =
            self.storages(fields, 0)?.into_iter().zip((sink.wanted)(&names)).map(refusal).collect();
        let decoded: Vec<usize> = (0..fields.len()).filter(|&at| refusals[at].is_none()).collect();
        let batch_rows = (sink.cells / 8).div_ceil(decoded.len().max(1)).max(1);
        // With nothing to decode, one row is enough to say why.
        let batches = (0..self.sizes.len()).filter(|_| !decoded.is_empty()).flat_map(|group| {
            let (batches, failure) = match self.batches(group, decoded.iter().copied(), batch_rows) {
                Ok(batches) => (Some(batches), None),
                Err(cause) => (None, Some(Err(cause.into()))),
            };
            batches.into_iter().flatten().chain(failure)
        });
        let rows = Cell::new(0);
        let contents = |columns: Vec<Column>| {
            let count = columns.first().map_or(1, Column::rows);
            rows.set(rows.get() + count);
            let mut columns = columns.into_iter();
            let all = refusals.iter().zip(&names).filter_map(|(refusal, name)| match refusal.clone() {
                Some(reason) => Some(Column::new(name, Values::Unusable { rows: count, reason })),
                None => columns.next(),
            });
            let restored = all.zip(fields).map(|(column, field)| Column {
                origin: column.origin.is_some().then(|| field.data_type().clone()),
                ..column
            });
            Contents::from_source(restored.collect(), Format::Parquet)
        };
        let schema = self.metadata.schema().project(&decoded).map_err(damaged)?;
        let last = import_in_chunks(&schema, batches, damaged, contents, Some(sink))?;
        if !decoded.is_empty() && rows.get() != self.sizes.iter().fold(0usize, |sum, size| sum.saturating_add(*size)) {
            return Err(damaged("its row groups do not have the rows that they state"));
        }
        Ok(last)
    }

    fn batches(
        &self,
        group: usize,
        columns: impl Iterator<Item = usize>,
        rows: usize,
    ) -> Result<ParquetRecordBatchReader, ParquetError> {
        ParquetRecordBatchReaderBuilder::new_with_metadata(self.source.clone(), self.metadata.clone())
            .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), columns))
            .with_row_groups(vec![group])
            .with_batch_size(rows)
            .build()
    }

    /// Fills the storages, and gives each column's labels.
    fn decode(&self, storages: &mut [Storage]) -> Result<Vec<Interner>> {
        let width = storages.len();
        let mut groups: Vec<Vec<Chunk>> = self.sizes.iter().map(|_| Vec::new()).collect();
        for (column, storage) in storages.iter_mut().enumerate() {
            let places: Vec<Place> = match storage {
                Storage::Floats(values) => self.split(values).map(Place::Floats).collect(),
                Storage::Integers(values) => self.split(values).map(Place::Integers).collect(),
                Storage::Codes(codes) => self.split(codes).map(Place::Codes).collect(),
                Storage::Unusable(_) => Vec::new(),
            };
            for (chunks, place) in groups.iter_mut().zip(places) {
                chunks.push(Chunk { column, place, coder: Coder::default(), outcome: Ok(()) });
            }
        }
        let together = width.div_ceil(MAX_TASKS_PER_GROUP).max(1);
        let tasks = groups.iter_mut().enumerate();
        let tasks = tasks.flat_map(|(group, chunks)| chunks.chunks_mut(together).map(move |chunks| (group, chunks)));
        map(self.threads, tasks.collect(), |(group, chunks)| self.decode_chunks(group, chunks))?;

        // Each row group has coded its text in its own way.
        let mut labels: Vec<Interner> = (0..width).map(|_| Interner::default()).collect();
        let (mut recodings, mut refusals) = (Vec::new(), Vec::new());
        for Chunk { column, place, coder, outcome } in groups.into_iter().flatten() {
            refusals.extend(outcome.err().map(|reason| (column, reason)));
            if let Place::Codes(codes) = place {
                recodings.push((codes, labels[column].merge(&coder.labels)?));
            }
        }
        map(self.threads, recodings, |(codes, recoded)| {
            codes.iter_mut().for_each(|code| *code = recoded.get(*code as usize).copied().unwrap_or(NO_LABEL));
            Ok(())
        })?;
        for (column, reason) in refusals {
            storages[column] = Storage::Unusable(reason.into());
        }
        Ok(labels)
    }

    fn split<'a, T>(&self, mut values: &'a mut [T]) -> impl Iterator<Item = &'a mut [T]> {
        self.sizes.iter().filter_map(move |&size| values.split_off_mut(..size))
    }

    fn decode_chunks(&self, group: usize, chunks: &mut [Chunk]) -> Result<()> {
        let columns = chunks.iter().map(|chunk| chunk.column);
        let batches = self.batches(group, columns, (BATCH_CELLS / chunks.len()).max(1024));
        let mut start = 0;
        for batch in batches.map_err(damaged)? {
            let batch = batch.map_err(damaged)?;
            let rows = start..start + batch.num_rows();
            start = rows.end;
            if start > self.sizes[group] {
                break;
            }
            for (chunk, array) in chunks.iter_mut().zip(batch.columns()) {
                chunk.outcome = chunk.outcome.and(match &mut chunk.place {
                    Place::Floats(values) => floats(array, &mut values[rows.clone()]),
                    Place::Integers(values) => integers(array, &mut values[rows.clone()]),
                    Place::Codes(codes) => chunk.coder.code(array, &mut codes[rows.clone()]),
                });
            }
        }
        if start != self.sizes[group] {
            return Err(damaged(format_args!("row group {group} does not have the rows that it states")));
        }
        Ok(())
    }
}

/// A file with a position for each of its readers. Clones of a `File` share theirs, which threads cannot.
#[derive(Clone)]
struct SharedFile {
    file: Arc<Mutex<File>>,
    length: u64,
    position: u64,
}

impl Read for SharedFile {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(self.position))?;
        file.read(out).inspect(|&count| self.position += count as u64)
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Self>;

    fn get_read(&self, position: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(Self { position, ..self.clone() }))
    }

    fn get_bytes(&self, position: u64, length: usize) -> Result<Bytes, ParquetError> {
        if position.saturating_add(length as u64) > self.length {
            return Err(ParquetError::EOF("a page lies past the end".into()));
        }
        let mut bytes = memory::filled(length, 0, "a page").map_err(|error| ParquetError::External(error.into()))?;
        Self { position, ..self.clone() }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
