//! The manifest: all that a dataset on disk holds, but for its cells.
//!
//! It is read into the heap and checked whole, so that nothing which later happens to the file can move a series.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::codec::{Decoder, Encoder, malformed, size};
use super::planes::Content;
use super::values::{Digest, Domain, Stored};
use crate::config::{Config, DataConfig};
use crate::dataset::grid::Span;
use crate::dataset::keys::Keys;
use crate::dataset::output::TimeFormat;
use crate::dataset::plane::Plane;
use crate::dataset::schema::{Covariate, Role, Schema, TARGET_KEY};
use crate::dataset::{Contents, CovariateValues, Timings};
use crate::error::{Error, Warning};
use crate::scratch;
use crate::table::{Column, Kind, NO_LABEL, Text, Values};

const MAGIC: [u8; 8] = *b"FERRODAT";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    /// Which file holds the values, and how many of its cells count.
    pub(super) generation: u64,
    pub(super) cells: usize,
    pub(super) keys: usize,
    pub(super) data: DataConfig,
    pub(super) schema: Schema,
    pub(super) time_type: Kind,
    pub(super) key_types: Vec<Kind>,
    /// Steps without a row, counted once for each key.
    pub(super) gaps: usize,
    pub(super) window: usize,
    pub(super) warnings: Vec<Warning>,
}

pub(super) struct Manifest {
    pub(super) header: Header,
    pub(super) spans: Vec<Span>,
    pub(super) digests: Vec<Digest>,
    pub(super) keys: Keys,
    pub(super) key_columns: Vec<Column>,
    pub(super) covariates: Vec<Vocabulary>,
}

/// What the manifest has of one covariate.
pub(super) struct Vocabulary {
    pub(super) categories: Arc<[String]>,
    /// One for each key, if it is static.
    pub(super) constants: Vec<f64>,
}

pub(super) fn write(contents: &Contents, stored: &Stored, out: impl Write) -> io::Result<()> {
    let header = serde_json::to_vec(&Header {
        generation: stored.generation,
        cells: stored.cells.len(),
        keys: contents.spans.len(),
        data: contents.config.clone(),
        schema: contents.schema.clone(),
        time_type: Kind::of(&contents.time.column),
        key_types: contents.key_columns.iter().map(Kind::of).collect(),
        gaps: contents.gaps / contents.targets.len(),
        window: contents.window,
        warnings: contents.warnings.clone(),
    })?;
    let mut out = Encoder::new(out);
    out.bytes(&[&MAGIC[..], &VERSION.to_le_bytes(), &(header.len() as u64).to_le_bytes(), &header].concat())?;
    let pair = |low: usize, high: usize| low as u64 | (high as u64) << 32;
    let words = |span: &Span| [span.start as u64, span.offset as u64, span.rows as u64, pair(span.len, span.room)];
    out.items(contents.spans.iter().flat_map(words).map(u64::to_le_bytes))?;
    out.items(stored.digests.iter().flat_map(|digest| [digest.checksum, digest.missing]).map(u32::to_le_bytes))?;
    for (text, column) in contents.keys.0.iter().zip(&contents.key_columns) {
        out.strings(text.labels.iter())?;
        out.items(text.codes.iter().map(|code| code.to_le_bytes()))?;
        match column.values() {
            Values::Floats(values) => out.items(values.iter().map(|value| value.to_le_bytes()))?,
            Values::Integers(values) => out.items(values.iter().map(|value| value.to_le_bytes()))?,
            Values::Times(times) => out.items(times.ticks.iter().map(|tick| tick.to_le_bytes()))?,
            Values::Text(_) | Values::Unusable { .. } => {}
        }
    }
    for (covariate, column) in contents.schema.covariates.iter().zip(&contents.covariates) {
        out.strings(column.categories.iter().map(String::as_str))?;
        if covariate.role == Role::Static {
            out.items(column.values.cells.iter().map(|value| value.to_le_bytes()))?;
        }
    }
    out.finish()
}

impl Manifest {
    pub(super) fn read(file: &File) -> io::Result<Self> {
        let mut source = Decoder::new(file, file.metadata()?.len());
        if source.item()? != MAGIC {
            return Err(malformed("it does not start as one"));
        }
        match u32::from_le_bytes(source.item()?) {
            VERSION => {}
            0 => return Err(malformed("it has no version")),
            version => {
                return Err(io::Error::other(Error::format(format!(
                    "the dataset is in format version {version}, from a newer ferrocast; this one reads up to version \
                     {VERSION}, so upgrade it, or prepare the dataset again"
                ))));
            }
        }
        let length = size(source.item()?);
        let header = serde_json::from_slice(&source.bytes(length)?);
        let header: Header = header.map_err(|cause| malformed(&cause.to_string()))?;
        let (keys, schema) = (header.keys, &header.schema);
        let spans = source.items(keys, |bytes: [u8; 32]| {
            let [start, offset, rows, both] = std::array::from_fn(|word| bytes.as_chunks().0[word]);
            let both = u64::from_le_bytes(both);
            let (len, room) = (both as u32 as usize, (both >> 32) as usize);
            Span { start: i64::from_le_bytes(start), offset: size(offset), len, room, rows: size(rows) }
        })?;
        let planes = Content::all(schema, header.data.duplicates).len();
        let digests = source.items(keys.saturating_mul(planes), |bytes| {
            let both = u64::from_le_bytes(bytes);
            Digest { checksum: both as u32, missing: (both >> 32) as u32 }
        })?;
        let (mut texts, mut key_columns) = (Vec::new(), Vec::new());
        for (name, kind) in schema.series.iter().zip(&header.key_types) {
            let text = Text { labels: source.strings()?.into(), codes: source.items(keys, u32::from_le_bytes)?.into() };
            let bits = source.items(if kind.is_text() { 0 } else { keys }, i64::from_le_bytes)?;
            key_columns
                .push(kind.column(name, bits, Some(text.clone())).ok_or_else(|| malformed("a key has no type"))?);
            texts.push(text);
        }
        let mut covariates = Vec::new();
        for covariate in &schema.covariates {
            let categories = source.strings()?.iter().map(String::from).collect();
            let constants = source.items(if covariate.role == Role::Static { keys } else { 0 }, f64::from_le_bytes)?;
            covariates.push(Vocabulary { categories, constants });
        }
        source.finish()?;
        let manifest = Self { header, spans, digests, keys: Keys(texts), key_columns, covariates };
        manifest.fault(planes).map_or(Ok(manifest), |fault| Err(malformed(fault)))
    }

    /// A checksum shows that the file is as it was written, but not that what wrote it made sense.
    fn fault(&self, planes: usize) -> Option<&'static str> {
        let Header { cells, schema, data, key_types, .. } = &self.header;
        let mut names = HashSet::default();
        let mut columns = schema.series.iter().chain([&schema.time]).map(String::as_str);
        let are_distinct =
            columns.all(|name| names.insert(name)) && (schema.targets.len() < 2 || names.insert(TARGET_KEY));
        let is_complete =
            !self.spans.is_empty() && !schema.targets.is_empty() && key_types.len() == schema.series.len();
        if !(are_distinct && is_complete && Config { data: data.clone(), ..Config::default() }.check().is_ok()) {
            return Some("its columns or settings are not possible ones");
        }
        let (mut free, mut steps, mut rows) = (*cells, 0, 0);
        let fits = |(span, digests): (&Span, &[Digest])| {
            let extent = span.room.saturating_mul(planes);
            let has_room = extent <= free && span.offset <= cells - extent;
            (free, steps) = (free.saturating_sub(extent), span.len.saturating_add(steps));
            rows = span.rows.saturating_add(rows);
            has_room
                && rows <= usize::MAX / 2
                && (1..=span.room).contains(&span.len)
                && span.start.unsigned_abs() <= 1 << 62
                && digests.iter().all(|digest| digest.missing as usize <= span.len)
        };
        if !self.spans.iter().zip(self.digests.chunks(planes)).all(fits) || self.header.gaps > steps {
            return Some("a series does not fit its place");
        }
        let is_coded =
            |text: &Text| text.codes.iter().all(|&code| code == NO_LABEL || (code as usize) < text.labels.len());
        let holds = |(column, covariate): (&Vocabulary, &Covariate)| match covariate.categorical {
            true => Domain::Codes(column.categories.len()).holds(&column.constants),
            false => Domain::Numbers.holds(&column.constants) && column.categories.is_empty(),
        };
        let has_keys = !self.keys.is_empty() || self.spans.len() == 1;
        let is_sound =
            has_keys && self.keys.0.iter().all(is_coded) && self.covariates.iter().zip(&schema.covariates).all(holds);
        (!is_sound).then_some("a key or a static covariate has no possible value")
    }

    fn time(&self) -> Option<TimeFormat> {
        let Header { schema, time_type, .. } = &self.header;
        let time = TimeFormat::of(time_type.column(&schema.time, Vec::new(), None)?).ok()?;
        let widen = |[first, last]: [i64; 2], span: &Span| [first.min(span.start), last.max(span.end() - 1)];
        time.can_tell(&schema.calendar, self.spans.iter().fold([i64::MAX, i64::MIN], widen)).then_some(time)
    }

    /// The dataset that it makes with `file`, its file of values.
    pub(super) fn map(self, folder: &Path, file: File) -> io::Result<Contents> {
        let time = self.time().ok_or_else(|| malformed("its times are not possible ones"))?;
        let Header { generation, cells, data, schema, gaps, window, warnings, .. } = self.header;
        if file.metadata()?.len() / 8 < cells as u64 {
            return Err(malformed("it lists more values than their file has"));
        }
        let (cells, planes) = (scratch::map(&file, cells)?, Content::all(&schema, data.duplicates));
        let plane = |index| Plane { cells: cells.clone(), index };
        let mut next = schema.targets.len() + usize::from(schema.weight.is_some());
        let covariates = self.covariates.into_iter().zip(&schema.covariates).map(|(column, covariate)| {
            let values = if covariate.role == Role::Static { column.constants.into() } else { plane(next) };
            next += usize::from(covariate.role != Role::Static);
            CovariateValues { values, categories: column.categories }
        });
        let verified = self.spans.iter().map(|_| AtomicBool::new(false)).collect();
        Ok(Contents {
            time,
            keys: self.keys,
            key_columns: self.key_columns,
            spans: self.spans,
            future_offsets: None,
            targets: (0..schema.targets.len()).map(plane).collect(),
            weight: schema.weight.as_ref().map(|_| plane(schema.targets.len())),
            covariates: covariates.collect(),
            gaps: gaps * schema.targets.len(),
            repeated: Default::default(),
            window,
            warnings,
            timings: Timings { read: Duration::ZERO, precompute: Duration::ZERO },
            stored: Some(Stored {
                folder: folder.into(),
                generation,
                file,
                cells,
                planes,
                digests: self.digests,
                verified,
            }),
            config: data,
            schema,
        })
    }
}
