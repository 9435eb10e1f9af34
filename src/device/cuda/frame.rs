//! The frame on the device: only what the program reads, and for a frame that is too large, only the
//! batch's windows of that.

use std::ops::Range;
use std::sync::Arc;

use super::api::Buffer;
use super::script::Queue;
use super::view::View;
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{History, Kernel, Program};
use crate::loader::{Column, EventsId, Frame, Span, TableId};
use crate::memory;

/// Something that has a word for each row of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Track {
    Column(Column),
    /// Each row's entry in a table of features.
    Slots(TableId),
    /// How many marks lie before each row, and before one past the last.
    Marks(EventsId),
}

/// Something that stays whole on the device, however large the frame is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Whole {
    /// One that long windows are cut from, anywhere in the frame.
    Column(Column),
    Features(TableId),
    /// Each mark's feature and value.
    Marks(EventsId),
}

/// The rows of a track that `kernel` reads from each window.
fn track_of(kernel: &Kernel) -> Option<(Track, Span)> {
    use Kernel::*;
    let (column, span) = match *kernel {
        Basis(op) | BasisGradient(op) => return Some((Track::Slots(op.table), Span { len: 1, ..op.span })),
        Events(op) | EventsGradient(op) => {
            return Some((Track::Marks(op.table), Span { len: op.span.len + 1, ..op.span }));
        }
        Gather(op) => (op.column, op.span),
        Embed(op) | EmbedGradient(op) => (op.codes, Span::future(1)),
        Trend(op) | TrendGradient(op) => (op.time, if op.pace.is_some() { Span::future(1) } else { op.span }),
        Covariate(op) | CovariateGradient(op) => (op.column, op.span),
        Lookup(op) | LookupGradient(op) => (op.codes, op.span),
        Residual(op) | ResidualGradient(op) => (op.column, op.span),
        Embedding(op) | EmbeddingGradient(op) => (op.codes, op.span),
        Draw(op) => (op.keys, Span::future(1)),
        _ => return None,
    };
    Some((Track::Column(column), span))
}

fn wholes_of(kernel: &Kernel) -> Vec<Whole> {
    match *kernel {
        Kernel::Basis(op) | Kernel::BasisGradient(op) => vec![Whole::Features(op.table)],
        Kernel::Events(op) | Kernel::EventsGradient(op) => vec![Whole::Marks(op.table)],
        Kernel::History(op) => vec![Whole::Column(op.column), Whole::Column(op.ages)],
        _ => Vec::new(),
    }
}

/// How many of the frame's first rows may be origins of `op`.
pub(super) fn history_origins(op: History, frame: &Frame) -> usize {
    (frame.column(op.column).len() + 1).saturating_sub(op.span.len - op.span.back)
}

/// What a program reads of a frame, on the host.
pub(super) struct Reading {
    pub(super) frame: Arc<Frame>,
    pub(super) tracks: Vec<Track>,
    /// For each track, its words if the frame does not hold them as they are.
    derived: Vec<Vec<u32>>,
    /// The rows of a window that any kernel reads.
    pub(super) reach: Span,
    /// The origins whose windows lie within the frame.
    origins: Range<usize>,
}

impl Reading {
    fn new(program: &Program, frame: Arc<Frame>) -> Result<Self> {
        let (reach, origins) = (Span::future(0), 0..usize::MAX);
        let mut reading = Self { frame, tracks: Vec::new(), derived: Vec::new(), reach, origins };
        let mut ahead = 1;
        for (track, span) in program.instructions.iter().filter_map(|step| track_of(&step.kernel)) {
            let number = reading.number(track).map_or_else(|| reading.add(track), Ok)?;
            let end = (reading.words(number).len() + span.back + 1).saturating_sub(span.len);
            reading.origins = reading.origins.start.max(span.back)..reading.origins.end.min(end);
            ahead = ahead.max(span.len.saturating_sub(span.back));
        }
        for step in &program.instructions {
            let Kernel::History(op) = step.kernel else { continue };
            reading.origins.end = reading.origins.end.min(history_origins(op, &reading.frame));
        }
        reading.reach = Span { back: reading.origins.start, len: reading.origins.start + ahead };
        Ok(reading)
    }

    fn add(&mut self, track: Track) -> Result<usize> {
        let mut derived = Vec::new();
        if let Track::Marks(table) = track {
            let table = self.frame.events(table);
            derived = memory::reserved(table.rows() + 1, "the events")?;
            derived.extend((0..=table.rows()).map(|row| table.marks(0..row).len() as u32));
        }
        self.tracks.push(track);
        self.derived.push(derived);
        Ok(self.tracks.len() - 1)
    }

    pub(super) fn number(&self, track: Track) -> Option<usize> {
        self.tracks.iter().position(|&known| known == track)
    }

    /// Of track number `number`.
    pub(super) fn words(&self, number: usize) -> &[u32] {
        match self.tracks[number] {
            Track::Column(column) => bytemuck::cast_slice(self.frame.column(column)),
            Track::Slots(table) => &self.frame.table(table).slots,
            Track::Marks(_) => &self.derived[number],
        }
    }

    /// A kernel that read outside its buffer would end all use of the card in this process.
    pub(super) fn check(&self, origins: &[u32]) -> Result<()> {
        match origins.iter().find(|&&origin| !self.origins.contains(&(origin as usize))) {
            Some(origin) => {
                let message =
                    format!("a bug in ferrocast, please report it: the window at row {origin} leaves its frame");
                Err(Error::new(ErrorKind::Internal, message))
            }
            None => Ok(()),
        }
    }
}

pub(super) struct DeviceFrame {
    pub(super) reading: Reading,
    wholes: Vec<(Whole, Buffer)>,
    /// The tracks one after another, unless they are streamed.
    tracks: Option<Buffer>,
    /// Where each track starts there, and where the last ends.
    starts: Vec<usize>,
}

impl DeviceFrame {
    /// Tracks of more than `max_bytes`, or that find no room, are streamed.
    pub(super) fn new(queue: &Queue, program: &Program, frame: Arc<Frame>, max_bytes: u64) -> Result<Self> {
        let (reading, mut wholes) = (Reading::new(program, frame)?, Vec::new());
        for whole in program.instructions.iter().flat_map(|step| wholes_of(&step.kernel)) {
            if wholes.iter().all(|(known, _)| *known != whole) {
                wholes.push((whole, upload(queue, &reading.frame, whole)?));
            }
        }
        let mut starts = vec![0];
        (0..reading.tracks.len()).for_each(|number| starts.push(starts[number] + reading.words(number).len()));
        let len = starts[reading.tracks.len()];
        let tracks =
            (4 * len as u64 <= max_bytes).then(|| Buffer::new(queue.kernels.context, len, "the data").ok()).flatten();
        if let Some(buffer) = &tracks {
            (0..reading.tracks.len())
                .try_for_each(|number| queue.stream.upload(reading.words(number), buffer, starts[number]))?;
        }
        Ok(Self { reading, wholes, tracks, starts })
    }

    pub(super) fn is_streamed(&self) -> bool {
        self.tracks.is_none()
    }

    /// Track number `number`, unless it is streamed.
    pub(super) fn resident(&self, number: usize) -> Option<View> {
        self.tracks.as_ref().map(|tracks| View::of(tracks).words(self.starts[number]..self.starts[number + 1]))
    }

    pub(super) fn whole(&self, whole: Whole) -> View {
        let found = self.wholes.iter().find(|(known, _)| *known == whole);
        View::of(&found.expect("all that the program reads was uploaded").1)
    }
}

fn upload(queue: &Queue, frame: &Frame, whole: Whole) -> Result<Buffer> {
    match whole {
        Whole::Column(column) => queue.uploaded(frame.column(column), "the data"),
        Whole::Features(table) => queue.uploaded(&frame.table(table).values, "the seasons' features"),
        Whole::Marks(table) => {
            let marks = frame.events(table).marks(0..frame.events(table).rows());
            let mut words = memory::reserved(marks.len(), "the events")?;
            words.extend(marks.iter().map(|mark| [mark.feature, mark.value.to_bits()]));
            queue.uploaded(&words, "the events")
        }
    }
}
