//! Gathers rows from a grid of chunks.

use std::ops::Range;

use super::filters::{Decoder, Filter};
use super::{Medium, damaged};
use crate::error::{Error, Result};
use crate::memory;

/// Copying this much from the page cache costs about what one more system call does.
const MAX_GAP_BYTES: usize = 4096;
/// How much of a chunk without filters is read at once.
const MAX_SPAN_BYTES: usize = 256 << 10;

/// A row to read, and which row of the output it becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Wanted {
    pub(crate) row: usize,
    pub(crate) place: usize,
}

/// What one thread needs while it reads.
#[derive(Default)]
pub(crate) struct Scratch {
    decoder: Decoder,
    piece: Piece,
}

/// A chunk that has been written.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Chunk {
    /// Its place in the grid, in row-major order.
    pub(super) number: usize,
    pub(super) position: u64,
    pub(super) length: usize,
    /// A bit for each filter that was not applied.
    pub(super) skipped: u32,
}

/// How an array of at least one axis is cut into chunks. No product of its sizes overflows.
#[derive(Clone, PartialEq)]
pub(super) struct Grid {
    shape: Vec<usize>,
    chunk: Vec<usize>,
    element_bytes: usize,
}

impl Grid {
    pub(super) fn new(shape: &[u64], chunk: &[u64], element_bytes: usize) -> Result<Self> {
        if shape.is_empty() {
            return Err(Error::data("it is a single value, and has no rows"));
        }
        let fits = |sizes: &[u64]| {
            let bytes = sizes.iter().try_fold(element_bytes as u64, |bytes, &size| bytes.checked_mul(size.max(1)));
            bytes.is_some_and(|bytes| bytes > 0 && bytes < isize::MAX as u64 / 2)
        };
        if shape.len() != chunk.len() || !fits(shape) || !fits(chunk) {
            return Err(damaged(format_args!("it states the shape {shape:?}")));
        }
        Ok(Self {
            shape: shape.iter().map(|&size| size as usize).collect(),
            chunk: chunk.iter().map(|&size| size.max(1) as usize).collect(),
            element_bytes,
        })
    }

    /// The number of the chunk that starts at these indices. A dataset that has shrunk may keep some outside it.
    pub(super) fn number(&self, corner: &[u64]) -> Result<Option<usize>> {
        let mut number = 0;
        for ((&index, &size), &step) in corner.iter().zip(&self.shape).zip(&self.chunk) {
            if index % step as u64 != 0 {
                return Err(damaged("a chunk lies off its grid"));
            } else if index >= size as u64 {
                return Ok(None);
            }
            number = number * size.div_ceil(step) + index as usize / step;
        }
        Ok(Some(number))
    }

    pub(super) fn chunk_bytes(&self) -> usize {
        self.chunk[0] * self.piece_bytes()
    }

    /// The size of one row of a chunk.
    fn piece_bytes(&self) -> usize {
        self.chunk[1..].iter().product::<usize>() * self.element_bytes
    }

    /// How many chunks each row lies in.
    fn pieces(&self) -> usize {
        self.shape.iter().zip(&self.chunk).skip(1).map(|(size, step)| size.div_ceil(*step)).product()
    }
}

/// Where one row of a chunk goes in a row of the array: as runs of equal length.
#[derive(Default)]
struct Piece {
    /// Each run's offset in the chunk's row, and in the array's.
    runs: Vec<(usize, usize)>,
    run_bytes: usize,
}

impl Piece {
    /// Becomes the piece with this index among those of a row.
    fn locate(&mut self, grid: &Grid, mut index: usize) -> Result<()> {
        self.runs.clear();
        self.runs.push((0, 0));
        self.run_bytes = grid.element_bytes;
        let (mut from_stride, mut to_stride) = (grid.element_bytes, grid.element_bytes);
        for (&size, &step) in grid.shape.iter().zip(&grid.chunk).skip(1).rev() {
            let start = index % size.div_ceil(step) * step;
            index /= size.div_ceil(step);
            // A chunk at the edge is stored whole.
            let extent = step.min(size - start);
            self.runs.iter_mut().for_each(|(_, to)| *to += start * to_stride);
            if self.run_bytes == from_stride && self.run_bytes == to_stride {
                self.run_bytes *= extent;
            } else {
                let inner = self.runs.len();
                self.runs.try_reserve(inner * (extent - 1)).map_err(|_| Error::limit("out of memory for a chunk"))?;
                for at in inner..inner * extent {
                    let (from, to) = self.runs[at - inner];
                    self.runs.push((from + from_stride, to + to_stride));
                }
            }
            (from_stride, to_stride) = (from_stride * step, to_stride * size);
        }
        Ok(())
    }

    fn copy(&self, from: &[u8], to: &mut [u8]) {
        /// h5py's own choice of chunks often leaves runs of an element or two, too short for a call to `memcpy`.
        #[inline(always)]
        fn each(runs: &[(usize, usize)], bytes: usize, from: &[u8], to: &mut [u8]) {
            runs.iter().for_each(|run| to[run.1..][..bytes].copy_from_slice(&from[run.0..][..bytes]));
        }
        match self.run_bytes {
            1 => each(&self.runs, 1, from, to),
            4 => each(&self.runs, 4, from, to),
            8 => each(&self.runs, 8, from, to),
            bytes => each(&self.runs, bytes, from, to),
        }
    }
}

/// An array in a file. Its elements are read as they are stored.
pub(crate) struct Array {
    medium: Medium,
    grid: Grid,
    /// By number.
    chunks: Vec<Chunk>,
    filters: Vec<Filter>,
    /// The element that unwritten chunks are full of. Empty for zeros.
    fill: Vec<u8>,
}

impl Array {
    pub(super) fn contiguous(medium: Medium, position: u64, shape: &[u64], element_bytes: usize) -> Result<Self> {
        let grid = Grid::new(shape, shape, element_bytes)?;
        let chunk =
            (!shape.contains(&0)).then(|| Chunk { number: 0, position, length: grid.chunk_bytes(), skipped: 0 });
        Self::chunked(medium, grid, chunk.into_iter().collect(), Vec::new(), Vec::new())
    }

    pub(super) fn chunked(
        medium: Medium,
        grid: Grid,
        mut chunks: Vec<Chunk>,
        filters: Vec<Filter>,
        fill: Vec<u8>,
    ) -> Result<Self> {
        chunks.sort_unstable_by_key(|chunk| chunk.number);
        if chunks.windows(2).any(|pair| pair[0].number == pair[1].number) {
            return Err(damaged("two chunks claim one place"));
        } else if filters.is_empty() && chunks.iter().any(|chunk| chunk.length != grid.chunk_bytes()) {
            return Err(damaged("a chunk does not have the size that its dataset states"));
        } else if !fill.is_empty() && fill.len() != grid.element_bytes {
            return Err(damaged("the fill value does not have the size of an element"));
        }
        let end = chunks.iter().map(|chunk| chunk.position.saturating_add(chunk.length as u64)).max().unwrap_or(0);
        medium.check_size(end)?;
        Ok(Self { medium, grid, chunks, filters, fill })
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.grid.shape
    }

    pub(crate) fn rows(&self) -> usize {
        self.grid.shape[0]
    }

    pub(crate) fn element_bytes(&self) -> usize {
        self.grid.element_bytes
    }

    pub(crate) fn row_bytes(&self) -> usize {
        self.grid.shape[1..].iter().product::<usize>() * self.grid.element_bytes
    }

    /// The rows that are best read together. They start at each multiple of this.
    pub(crate) fn block_rows(&self) -> usize {
        match self.filters[..] {
            [] => self.grid.chunk[0].min((MAX_SPAN_BYTES / self.grid.piece_bytes()).max(1)),
            _ => self.grid.chunk[0],
        }
    }

    pub(crate) fn is_filtered(&self) -> bool {
        !self.filters.is_empty()
    }

    /// Whether a row by itself costs several reads.
    pub(crate) fn splits_rows(&self) -> bool {
        self.grid.pieces() > 1
    }

    /// Whether both find their rows at the same places in a file.
    pub(crate) fn lies_like(&self, other: &Self) -> bool {
        self.grid == other.grid && self.chunks == other.chunks && self.filters == other.filters
    }

    /// The given rows, one after the other. They must ascend.
    pub(crate) fn read_rows(
        &self,
        rows: impl ExactSizeIterator<Item = usize>,
        scratch: &mut Scratch,
    ) -> Result<Vec<u8>> {
        let mut out = memory::filled(rows.len().saturating_mul(self.row_bytes()), 0, "an array's rows")?;
        let mut rows = rows.enumerate().map(|(place, row)| Wanted { row, place }).peekable();
        let (step, mut wanted) = (self.block_rows(), Vec::new());
        while let Some(block) = rows.peek().map(|first| first.row / step) {
            wanted.clear();
            wanted.try_reserve(step.min(rows.len())).map_err(|_| Error::limit("out of memory for a chunk"))?;
            wanted.extend(std::iter::from_fn(|| rows.next_if(|next| next.row / step == block)));
            self.gather(&wanted, &mut out, scratch)?;
        }
        Ok(out)
    }

    /// Copies rows to their places in `out`, and decodes each chunk once. `wanted` is sorted by row.
    pub(crate) fn gather(&self, wanted: &[Wanted], out: &mut [u8], scratch: &mut Scratch) -> Result<()> {
        let (step, pieces) = (self.grid.chunk[0], self.grid.pieces());
        for wanted in wanted.chunk_by(|a, b| a.row / step == b.row / step) {
            let first = wanted[0].row / step * pieces;
            let written = self.written(first..first + pieces);
            if written.len() < pieces {
                wanted.iter().for_each(|one| self.fill(self.place(out, one)));
            }
            for chunk in written {
                scratch.piece.locate(&self.grid, chunk.number - first)?;
                self.gather_chunk(chunk, wanted, out, scratch)?;
            }
        }
        Ok(())
    }

    fn written(&self, numbers: Range<usize>) -> &[Chunk] {
        // Where no chunk before it is unwritten, as is usual, a chunk's number is its index.
        let index = |number: usize| match self.chunks.get(number.wrapping_sub(1)) {
            Some(before) if before.number + 1 == number => number,
            _ => self.chunks.partition_point(|chunk| chunk.number < number),
        };
        &self.chunks[index(numbers.start)..index(numbers.end)]
    }

    fn place<'a>(&self, out: &'a mut [u8], wanted: &Wanted) -> &'a mut [u8] {
        let bytes = self.row_bytes();
        &mut out[wanted.place * bytes..][..bytes]
    }

    fn fill(&self, row: &mut [u8]) {
        match self.fill.len() {
            0 => row.fill(0),
            bytes => row.chunks_exact_mut(bytes).for_each(|element| element.copy_from_slice(&self.fill)),
        }
    }

    fn gather_chunk(&self, chunk: &Chunk, mut wanted: &[Wanted], out: &mut [u8], scratch: &mut Scratch) -> Result<()> {
        let Scratch { decoder, piece } = scratch;
        let (piece_bytes, row_bytes) = (self.grid.piece_bytes(), self.row_bytes());
        let first_row = wanted[0].row - wanted[0].row % self.grid.chunk[0];
        let offset = |one: &Wanted| (one.row - first_row) * piece_bytes;
        // `bytes` is the part of the chunk from `start` on.
        let scatter = |wanted: &[Wanted], bytes: &[u8], start: usize, out: &mut [u8]| {
            wanted.iter().for_each(|one| piece.copy(&bytes[offset(one) - start..], &mut out[one.place * row_bytes..]));
        };
        if self.is_filtered() {
            decoder.read(&self.medium, chunk.position, chunk.length)?;
            scatter(wanted, decoder.decode(&self.filters, chunk.skipped, self.grid.chunk_bytes())?, 0, out);
            return Ok(());
        }
        while let Some(start) = wanted.first().map(offset) {
            let near = |pair: &&[Wanted]| {
                offset(&pair[1]) - offset(&pair[0]) <= MAX_GAP_BYTES && offset(&pair[1]) - start < MAX_SPAN_BYTES
            };
            let span;
            (span, wanted) = wanted.split_at(1 + wanted.windows(2).take_while(near).count());
            let position = chunk.position + start as u64;
            match span {
                [one] if piece.run_bytes == row_bytes => self.medium.read(position, self.place(out, one))?,
                _ => {
                    let length = offset(&span[span.len() - 1]) + piece_bytes - start;
                    scatter(span, decoder.read(&self.medium, position, length)?, start, out);
                }
            }
        }
        Ok(())
    }
}
