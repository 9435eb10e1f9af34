//! Finds where in the file a dataset's chunks lie, and which filters they went through.

use bytes::Bytes;
use hdf5_reader::btree_v1::{BTreeV1Key, collect_btree_v1_leaves_storage};
use hdf5_reader::chunk_index::{self, ChunkEntry};
use hdf5_reader::error::{Error as ParseError, Result as Parsed};
use hdf5_reader::extensible_array::collect_extensible_array_chunk_entries_storage;
use hdf5_reader::fixed_array::collect_fixed_array_chunk_entries_storage;
use hdf5_reader::io::Cursor;
use hdf5_reader::messages::HdfMessage;
use hdf5_reader::messages::layout::{ChunkIndexing, DataLayout};
use hdf5_reader::{Dataset, Hdf5File};

use super::{File, guarded};
use crate::arrays::chunks::{Chunk, Grid};
use crate::arrays::filters::Filter;
use crate::arrays::{Array, Medium, damaged};
use crate::error::{Error, Result};
use crate::memory;

/// The format's own limit: a chunk has 32 bits to say which were skipped.
const MAX_FILTERS: usize = 32;

pub(super) fn locate(file: &File, dataset: &Dataset) -> Result<Array> {
    let (shape, element_bytes) = (dataset.shape(), guarded(|| dataset.raw_element_size())?);
    if dataset.max_dims().is_some_and(|largest| shape.iter().zip(largest).any(|(size, largest)| size > largest)) {
        return Err(damaged("the dataset is larger than its own maximum"));
    }
    let header = guarded(|| file.parsed.get_or_parse_header(dataset.address()))?;
    let (mut layout, mut filters, mut fill) = (None, Vec::new(), Vec::new());
    for message in &header.messages {
        match message {
            HdfMessage::DataLayout(message) => layout = Some(&message.layout),
            HdfMessage::FillValue(message) => fill = message.value.clone().unwrap_or(fill),
            HdfMessage::FilterPipeline(pipeline) => {
                for filter in pipeline.filters.iter().take(MAX_FILTERS) {
                    let width = filter.client_data.first().map_or(element_bytes, |&bytes| bytes.max(1) as usize);
                    filters.push(Filter::new(filter.id, filter.name.as_deref(), width)?);
                }
            }
            HdfMessage::ExternalFiles(_) => return Err(Error::data("storage in external files is not supported")),
            _ => {}
        }
    }
    let superblock = file.parsed.superblock();
    let unwritten = |address| Cursor::is_undefined_offset(address, superblock.offset_size);
    let position = |address: u64| address.saturating_add(superblock.base_address);
    let medium = file.medium.clone();
    match *layout.ok_or_else(|| damaged("the dataset has no layout"))? {
        DataLayout::Compact { ref data } => {
            Array::contiguous(Medium::Memory(Bytes::copy_from_slice(data)), 0, shape, element_bytes)
        }
        DataLayout::Contiguous { address, .. } | DataLayout::Chunked { address, .. } if unwritten(address) => {
            Array::chunked(medium, Grid::new(shape, shape, element_bytes)?, Vec::new(), Vec::new(), fill)
        }
        DataLayout::Contiguous { address, size } => {
            let array = Array::contiguous(medium, position(address), shape, element_bytes)?;
            let agrees = size == (array.rows() * array.row_bytes()) as u64;
            if agrees { Ok(array) } else { Err(damaged("the dataset's size and shape do not agree")) }
        }
        DataLayout::Chunked { address, ref dims, ref chunk_indexing, .. } => {
            // Some versions of the message end with the size of an element.
            let steps = dims.get(..shape.len()).filter(|steps| !steps.contains(&0));
            let steps = steps.ok_or_else(|| damaged("the dataset's chunks have no shape"))?;
            let grid = Grid::new(shape, &steps.iter().map(|&step| step.into()).collect::<Vec<_>>(), element_bytes)?;
            let entries = guarded(|| index(&file.parsed, dataset, address, steps, chunk_indexing.as_ref()))?;
            let mut chunks = memory::reserved(entries.len(), "the index of chunks")?;
            for entry in entries {
                let Some(number) = grid.number(&entry.offsets)? else { continue };
                // The newer indexes store no size where there are no filters.
                let length = if entry.size == 0 { grid.chunk_bytes() } else { entry.size as usize };
                chunks.push(Chunk { number, position: position(entry.address), length, skipped: entry.filter_mask });
            }
            Array::chunked(medium, grid, chunks, filters, fill)
        }
    }
}

/// The written chunks, from whichever of the format's six indexes the dataset has at `address`.
fn index(
    file: &Hdf5File,
    dataset: &Dataset,
    address: u64,
    steps: &[u32],
    kind: Option<&ChunkIndexing>,
) -> Parsed<Vec<ChunkEntry>> {
    let (storage, offsets, lengths) = (file.storage(), file.superblock().offset_size, file.superblock().length_size);
    let (shape, largest, rank) = (dataset.shape(), dataset.max_dims(), steps.len());
    // The indexes of a fixed size are laid out for the shape that the dataset may grow to.
    let allotted = largest.unwrap_or(shape);
    match kind {
        None => {
            let leaves =
                collect_btree_v1_leaves_storage(storage, address, offsets, lengths, Some(rank as u32), steps, None)?;
            let entry = |(key, address)| match key {
                BTreeV1Key::RawData { chunk_size, filter_mask, offsets } => {
                    Ok(ChunkEntry { address, size: chunk_size.into(), filter_mask, offsets })
                }
                BTreeV1Key::Group { .. } => Err(ParseError::InvalidBTreeSignature),
            };
            leaves.into_iter().map(entry).collect()
        }
        Some(&ChunkIndexing::SingleChunk { filtered_size, filters }) => {
            Ok(vec![chunk_index::single_chunk_entry(address, filtered_size, filters, rank)])
        }
        Some(ChunkIndexing::Implicit) => {
            let element_bytes = dataset.raw_element_size()?;
            chunk_index::collect_implicit_chunk_entries(address, allotted, steps, element_bytes, None, storage.len())
        }
        Some(ChunkIndexing::FixedArray { .. }) => {
            collect_fixed_array_chunk_entries_storage(storage, address, offsets, lengths, allotted, steps, None)
        }
        Some(ChunkIndexing::ExtensibleArray { .. }) => collect_extensible_array_chunk_entries_storage(
            storage, address, offsets, lengths, shape, largest, steps, None,
        ),
        Some(ChunkIndexing::BTreeV2) => {
            chunk_index::collect_v2_chunk_entries_storage(storage, address, offsets, lengths, rank as u32, steps, None)
        }
    }
}
