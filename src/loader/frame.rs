//! The rows that a device gathers its batches from.

use std::ops::Range;

use super::EventTable;

/// The consecutive rows that an op reads from each window, counted from the window's origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    /// How many rows before the origin it starts.
    pub(crate) back: usize,
    pub(crate) len: usize,
}

impl Span {
    /// The `lags` rows just before the origin.
    pub(crate) fn past(lags: usize) -> Self {
        Self { back: lags, len: lags }
    }

    /// The `horizon` rows from the origin on.
    pub(crate) fn future(horizon: usize) -> Self {
        Self { back: 0, len: horizon }
    }

    #[inline(always)]
    pub(crate) fn first(self, origin: u32) -> usize {
        origin as usize - self.back
    }

    #[inline(always)]
    pub(crate) fn rows(self, origin: u32) -> Range<usize> {
        self.first(origin)..self.first(origin) + self.len
    }
}

/// What a model reads for a frame's value.
#[inline(always)]
pub(crate) fn or_zero(value: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value }
}

/// The number of one of a frame's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Column(pub(crate) usize);

/// The number of one of a frame's feature tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TableId(pub(crate) usize);

/// The number of one of a frame's event tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EventsId(pub(crate) usize);

/// Every series' rows end to end, scaled and narrowed to f32. NaN is a missing value, and codes
/// are whole numbers. Series are padded so that no window leaves its own.
#[derive(Debug, Default)]
pub(crate) struct Frame {
    columns: Vec<Vec<f32>>,
    complete: Vec<bool>,
    pub(crate) tables: Vec<FeatureTable>,
    pub(crate) events: Vec<EventTable>,
}

impl Frame {
    pub(crate) fn push(&mut self, column: Vec<f32>) {
        self.complete.push(!column.iter().fold(false, |missing, value| missing | value.is_nan()));
        self.columns.push(column);
    }

    /// Whether no value of the column is missing, so that a kernel need not look.
    #[inline(always)]
    pub(crate) fn is_complete(&self, column: Column) -> bool {
        self.complete[column.0]
    }

    #[inline(always)]
    pub(crate) fn column(&self, column: Column) -> &[f32] {
        &self.columns[column.0]
    }

    #[inline(always)]
    pub(crate) fn table(&self, table: TableId) -> &FeatureTable {
        &self.tables[table.0]
    }

    #[inline(always)]
    pub(crate) fn events(&self, table: EventsId) -> &EventTable {
        &self.events[table.0]
    }
}

/// Features that repeat, stored once. A span that starts at frame row `r` has the features of
/// the table's entries from `slots[r]` on.
#[derive(Debug)]
pub(crate) struct FeatureTable {
    pub(crate) slots: Vec<u32>,
    pub(crate) entries: usize,
    pub(crate) width: usize,
    /// Whether `values` is `[width, entries]`, so that vectors run along time, which suits long
    /// spans. Otherwise it is `[entries, width]`.
    pub(crate) by_feature: bool,
    pub(crate) values: Vec<f32>,
}

impl FeatureTable {
    pub(crate) fn index(&self, entry: usize, feature: usize) -> usize {
        if self.by_feature { feature * self.entries + entry } else { entry * self.width + feature }
    }

    pub(crate) fn value(&self, entry: usize, feature: usize) -> f32 {
        self.values[self.index(entry, feature)]
    }
}

/// Copies one window's values, with 0 for those that are missing. Trainers and loaders both gather with it.
#[inline(always)]
pub(crate) fn copy_window(values: &[f32], out: &mut [f32]) {
    // Windows are short. Fixed blocks, the last of which overlaps, become vectors with no set-up and no tail.
    const BLOCK: usize = 8;
    let (len, out) = (values.len(), &mut out[..values.len()]);
    if len < BLOCK {
        return (0..len).for_each(|at| out[at] = or_zero(values[at]));
    }
    for block in 0..len.div_ceil(BLOCK) {
        let start = (block * BLOCK).min(len - BLOCK);
        let mut cells = [0.0; BLOCK];
        cells.copy_from_slice(&values[start..][..BLOCK]);
        for cell in &mut cells {
            *cell = or_zero(*cell);
        }
        out[start..][..BLOCK].copy_from_slice(&cells);
    }
}
