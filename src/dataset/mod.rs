//! Precompute: a table's series in order on their calendar, each row held once.
//!
//! `schema` gives the columns their roles, `timeline` finds the calendar, `grid` gives each row its cell, and
//! `columns` moves the values there. Nothing here depends on the model or on a split of the data.

mod buckets;
mod build;
mod census;
mod columns;
mod corpus;
mod description;
mod distinct;
mod future;
mod grid;
mod history;
mod keys;
mod localize;
mod member;
mod output;
mod parts;
mod plane;
mod reading;
mod repeats;
mod rows;
mod schema;
mod settings;
mod spellings;
mod store;
#[cfg(test)]
mod tests;
mod timeline;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use arrow_buffer::ScalarBuffer;
use corpus::Corpus;
pub(crate) use corpus::Part;
use grid::Span;
pub(crate) use history::History;
use keys::Keys;
use member::Member;
use output::TimeFormat;
use plane::Plane;
pub(crate) use schema::{Covariate, Role, Schema};
pub(crate) use spellings::Spellings;
pub use store::Preparer;
use store::Stored;

use crate::calendar::Calendar;
use crate::config::DataConfig;
use crate::error::Warning;
use crate::table::Column;

/// Series in order on a regular calendar, ready to train on. Immutable, and cheap to clone.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// In a corpus, those of its first part.
    contents: Arc<Contents>,
    corpus: Option<Arc<Corpus>>,
    /// The series of `contents` that it shows. In a corpus, all those of its parts.
    shown: Range<usize>,
    /// In a truncated view, the steps that each series shown keeps.
    lengths: Option<ScalarBuffer<u64>>,
    member: Option<Member>,
}

/// Each key has one span of cells, the same in every column. A series is one key's span of one target.
#[derive(Debug)]
struct Contents {
    config: DataConfig,
    schema: Schema,
    time: TimeFormat,
    /// One row for each key, as labels and as it came.
    keys: Keys,
    key_columns: Vec<Column>,
    spans: Vec<Span>,
    /// With a future table, the future covariates are longer, and each key's cells lie between two of these.
    future_offsets: Option<Vec<usize>>,
    targets: Vec<Plane>,
    weight: Option<Plane>,
    covariates: Vec<CovariateValues>,
    /// Steps without a row, over all series.
    gaps: usize,
    repeated: repeats::Repeated,
    /// Lags and horizon together, only to report which series are short.
    window: usize,
    warnings: Vec<Warning>,
    timings: Timings,
    stored: Option<Stored>,
}

#[derive(Clone, Debug)]
struct CovariateValues {
    /// One for each cell, or for each key if it is static.
    values: Plane,
    categories: Arc<[String]>,
}

/// How long it took to read the table, and to make the dataset from it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timings {
    pub(crate) read: Duration,
    pub(crate) precompute: Duration,
}

impl Contents {
    fn series_count(&self) -> usize {
        self.spans.len() * self.targets.len()
    }

    fn bytes(&self) -> usize {
        let columns = self.targets.iter().chain(&self.weight).chain(self.covariates.iter().map(|c| &c.values));
        // On disk, the planes share one buffer.
        let buffers = columns.filter(|plane| plane.index == 0);
        buffers.map(|plane| size_of_val(&plane.cells[..])).sum::<usize>() + size_of_val(&self.spans[..])
    }
}

impl Dataset {
    fn whole(contents: Contents) -> Self {
        Self {
            shown: 0..contents.series_count(),
            contents: Arc::new(contents),
            corpus: None,
            lengths: None,
            member: None,
        }
    }

    /// What reading the table and making the dataset noticed and went on from.
    pub fn warnings(&self) -> &[Warning] {
        self.corpus.as_ref().map_or(&self.contents.warnings, |corpus| &corpus.warnings)
    }

    /// The `data` section as it was given.
    pub(crate) fn config(&self) -> &DataConfig {
        &self.contents.config
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.contents.schema
    }

    pub(crate) fn timings(&self) -> Timings {
        self.corpus.as_ref().map_or(self.contents.timings, |corpus| corpus.timings)
    }

    pub(crate) fn series_count(&self) -> usize {
        self.shown.len()
    }

    /// Series are in the order of their keys, and within a key in that of the targets.
    pub(crate) fn series(&self, index: usize) -> Series<'_> {
        debug_assert!(index < self.series_count());
        let whole = match &self.corpus {
            Some(corpus) => corpus.series(index),
            None => Series::whole(&self.contents, self.shown.start + index),
        };
        self.lengths.as_ref().map_or(whole, |lengths| Series { len: lengths[index] as usize, ..whole })
    }

    pub(crate) fn all_series(&self) -> impl Iterator<Item = Series<'_>> + Clone {
        (0..self.series_count()).map(|index| self.series(index))
    }

    /// The rows of the longest series.
    pub(crate) fn longest(&self) -> usize {
        self.whole_lengths().into_iter().max().unwrap_or(0)
    }

    /// The rows of the median series.
    pub(crate) fn typical_length(&self) -> usize {
        let mut lengths = self.whole_lengths();
        lengths.sort_unstable();
        lengths.get(lengths.len() / 2).copied().unwrap_or(0)
    }

    /// The labels that the codes of covariate `c` index: sorted, but for those that an append brought, which follow.
    /// A numeric covariate has none.
    pub(crate) fn categories(&self, c: usize) -> &[String] {
        &self.contents.covariates[c].categories
    }

    /// Where a value stands, for a message.
    pub(crate) fn place(&self, series: Series, step: i64) -> String {
        match (series.calendar().describe(step), series.label()) {
            (time, label) if label.is_empty() => format!("at {time}"),
            (time, label) => format!("at {time} in series `{label}`"),
        }
    }

    /// A view that keeps at most so many leading steps of each series. Future covariates stay visible past the end.
    pub(crate) fn truncated(&self, lengths: &[usize]) -> Self {
        let lengths = (0..self.series_count()).map(|index| lengths[index].min(self.series(index).len) as u64);
        Self { lengths: Some(lengths.collect()), ..self.clone() }
    }

    /// A view of some of the series, numbered from 0 again. It copies nothing, and may part the targets of one key.
    /// Its warnings and categories remain those of the whole.
    pub(crate) fn subset(&self, series: Range<usize>) -> Self {
        assert!(series.start <= series.end && series.end <= self.series_count());
        let corpus = self.corpus.as_ref().map(|corpus| Arc::new(corpus.subset(&series)));
        let first = if corpus.is_some() { 0 } else { self.shown.start + series.start };
        let lengths = self.lengths.as_ref().map(|lengths| lengths.slice(series.start, series.len()));
        Self { contents: self.contents.clone(), corpus, shown: first..first + series.len(), lengths, member: None }
    }
}

/// One series of a dataset.
#[derive(Clone, Copy)]
pub(crate) struct Series<'a> {
    contents: &'a Contents,
    key: usize,
    target: usize,
    len: usize,
}

impl<'a> Series<'a> {
    fn whole(contents: &'a Contents, index: usize) -> Self {
        let (key, target) = (index / contents.targets.len(), index % contents.targets.len());
        Self { contents, key, target, len: contents.spans[key].len }
    }

    /// Its name in messages. A lone series without a key has none.
    pub(crate) fn label(self) -> Cow<'a, str> {
        let key = self.contents.keys.label(self.key);
        match self.target_name() {
            None => key,
            Some(target) if self.contents.keys.is_empty() => target.into(),
            Some(target) => format!("{key}/{target}").into(),
        }
    }

    /// A name that no other series has, and that is the same whatever type the key came in.
    pub(crate) fn id(self) -> String {
        let mut id = String::new();
        for (at, label) in self.contents.keys.of(self.key).chain(self.target_name().map(Some)).enumerate() {
            if at > 0 {
                id.push('/');
            }
            match label {
                Some(label) if label.contains(['\\', '/']) => id += &label.replace('\\', r"\\").replace('/', r"\/"),
                Some(label) => id += label,
                None => id += r"\0",
            }
        }
        id
    }

    pub(crate) fn calendar(self) -> &'a Calendar {
        &self.contents.schema.calendar
    }

    /// The calendar step of its first row.
    pub(crate) fn start(self) -> i64 {
        self.span().start
    }

    /// A value for each step from its first row to its last: finite, or NaN where missing.
    pub(crate) fn target(self) -> &'a [f64] {
        self.cells(&self.contents.targets[self.target])
    }

    /// Its rows from the first that has a target on.
    pub(crate) fn history(self) -> Range<usize> {
        self.target().iter().position(|value| !value.is_nan()).unwrap_or(self.len)..self.len
    }

    /// A finite weight of at least 0 for each step, and 0 in gaps.
    pub(crate) fn weight(self) -> Option<&'a [f64]> {
        self.contents.weight.as_ref().map(|weight| self.cells(weight))
    }

    /// Covariate `c` of the schema, NaN where missing: one value if it is static, one for each step if it is past, and
    /// at least that many if it is future. A category is its index in [`Dataset::categories`].
    pub(crate) fn covariate(self, c: usize) -> &'a [f64] {
        let values = &self.contents.covariates[c].values;
        match (self.contents.schema.covariates[c].role, &self.contents.future_offsets) {
            (Role::Static, _) => &values.cells[self.key..=self.key],
            (Role::Past, _) => self.cells(values),
            (Role::Future, None) => values.of(self.span()),
            (Role::Future, Some(offsets)) => &values.cells[offsets[self.key]..offsets[self.key + 1]],
        }
    }

    fn span(self) -> &'a Span {
        &self.contents.spans[self.key]
    }

    fn cells(self, column: &'a Plane) -> &'a [f64] {
        &column.of(self.span())[..self.len]
    }

    fn target_name(self) -> Option<&'a str> {
        (self.contents.targets.len() > 1).then(|| self.contents.schema.targets[self.target].as_str())
    }

    /// Its steps without a value. The manifest of a dataset on disk has counted them.
    pub(crate) fn missing(self) -> usize {
        self.counted_missing().unwrap_or_else(|| columns::missing(self.target()))
    }

    fn is_empty(self) -> bool {
        let none_present = || self.target().iter().all(|value| value.is_nan());
        self.counted_missing().map_or_else(none_present, |missing| missing == self.len)
    }

    fn counted_missing(self) -> Option<usize> {
        let stored = self.contents.stored.as_ref().filter(|_| self.len == self.span().len)?;
        Some(stored.missing(self.key, self.target))
    }
}
