//! Series keys: which rows belong together, and what their series is called.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::Arc;

use arrow_buffer::ScalarBuffer;
use foldhash::{HashMap, HashSet};

use super::Spellings;
use super::parts::Parts;
use crate::error::{Error, Result};
use crate::scratch::Scratch;
use crate::table::{Column, NO_LABEL, Text};

/// Passes take memory for each number that a group may have, so a table on disk leaves no more than these unused.
const MAX_DENSE_GROUPS: usize = 1 << 20;

/// The key columns as labels. There are none for a lone series.
#[derive(Clone, Debug)]
pub(super) struct Keys(pub(super) Vec<Text>);

impl Keys {
    pub(super) fn new(columns: &[&Column]) -> Result<Self> {
        columns.iter().map(|column| column.labels()).collect::<Result<_>>().map(Self)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The labels of a row, one for each key column.
    pub(super) fn of(&self, row: usize) -> impl Iterator<Item = Option<&str>> {
        self.0.iter().map(move |text| text.get(row))
    }

    /// The key of a row, for a message.
    pub(super) fn label(&self, row: usize) -> Cow<'_, str> {
        const BLANK: &str = "(blank)";
        match &self.0[..] {
            [only] => only.get(row).unwrap_or(BLANK).into(),
            _ => self.of(row).map(|label| label.unwrap_or(BLANK)).collect::<Vec<_>>().join("/").into(),
        }
    }

    pub(super) fn take(&self, rows: &[usize]) -> Self {
        let take = |text: &Text| Text { codes: rows.iter().map(|&row| text.codes[row]).collect(), ..text.clone() };
        Self(self.0.iter().map(take).collect())
    }

    /// Takes the spellings of `known`, but none that would make one key of two here.
    pub(super) fn respell(&mut self, known: &Self) {
        for (text, known) in self.0.iter_mut().zip(&known.0) {
            let exact: HashSet<&str> = known.labels.iter().collect();
            if text.labels.iter().all(|label| exact.contains(label)) {
                continue;
            }
            let spellings = Spellings::of(known.labels.iter().map(|label| (label, label)));
            let mut taken: HashSet<&str> = text.labels.iter().collect();
            let mut other = |label| spellings.find(label).filter(|&other| taken.insert(other));
            let labels = text.labels.iter().map(|label| other(label).unwrap_or(label)).collect();
            text.labels = Arc::new(labels);
        }
    }

    /// The rows in the order of their keys. Numbers come first and by value, whether they were read as text or not.
    pub(super) fn order(&self, rows: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..rows).collect();
        if rows > 1 {
            let numbers: Vec<Vec<f64>> =
                self.0.iter().map(|text| (0..rows).map(|row| number(text.get(row))).collect()).collect();
            order.sort_unstable_by(|&a, &b| {
                let mut orderings = self.0.iter().zip(&numbers).map(|(text, numbers)| {
                    numbers[a].total_cmp(&numbers[b]).then_with(|| text.get(a).cmp(&text.get(b)))
                });
                orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
            });
        }
        order
    }

    /// How a row's key stands to one of `other` in [`Self::order`].
    pub(super) fn compare(&self, row: usize, other: &Self, other_row: usize) -> Ordering {
        let unlike = self.of(row).zip(other.of(other_row)).find(|(a, b)| a != b);
        unlike.map_or(Ordering::Equal, |(a, b)| number(a).total_cmp(&number(b)).then(a.cmp(&b)))
    }

    /// Numbers the distinct keys, in no particular order.
    pub(super) fn group(&self, rows: usize, parts: Parts, scratch: Option<&Scratch>) -> Result<Groups> {
        let mut groups = Groups { codes: None, count: 1 };
        for text in &self.0 {
            // A missing label takes the code after the last.
            let column = Groups { codes: Some(text.codes.clone()), count: text.labels.len() + 1 };
            let pairs = groups.count.saturating_mul(column.count);
            let most = scratch.map_or(usize::MAX, |_| MAX_DENSE_GROUPS.max(column.count));
            groups = if pairs > rows.clamp(64, most) {
                // Most pairs do not occur, so only those that do are numbered.
                let mut numbers = HashMap::default();
                let mut last = (None, 0);
                let codes = Scratch::collect(scratch, rows, "the series keys", |rows, codes| {
                    for (row, code) in rows.zip(codes) {
                        let (pair, next) = ((groups.of(row) as u32, column.of(row) as u32), numbers.len() as u32);
                        if last.0 != Some(pair) {
                            numbers.try_reserve(1).map_err(|_| Error::limit("out of memory for the series keys"))?;
                            last = (Some(pair), *numbers.entry(pair).or_insert(next));
                        }
                        *code = last.1;
                    }
                    Ok(())
                })?;
                Groups { codes: Some(codes), count: numbers.len().max(1) }
            } else if groups.count == 1 {
                column
            } else {
                let code = |row| (groups.of(row) * column.count + column.of(row)) as u32;
                Groups { codes: Some(parts.buffer(scratch, "the series keys", code)?), count: pairs }
            };
        }
        Ok(groups)
    }
}

fn number(label: Option<&str>) -> f64 {
    label.and_then(|label| label.parse().ok()).unwrap_or(f64::INFINITY)
}

/// A number for each row that is the same within a series. Not every number need be in use.
#[derive(Debug)]
pub(super) struct Groups {
    codes: Option<ScalarBuffer<u32>>,
    pub(super) count: usize,
}

impl Groups {
    #[inline]
    pub(super) fn of(&self, row: usize) -> usize {
        match self.codes.as_ref().map_or(0, |codes| codes[row]) {
            NO_LABEL => self.count - 1,
            code => code as usize,
        }
    }
}
