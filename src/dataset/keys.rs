//! Series keys: which rows belong together, and what their series is called.

use std::borrow::Cow;
use std::cmp::Ordering;

use arrow_buffer::ScalarBuffer;
use foldhash::HashMap;

use super::parts::Parts;
use crate::error::Result;
use crate::table::{Column, NO_LABEL, Text};

/// The key columns as labels. There are none for a lone series.
#[derive(Debug)]
pub(super) struct Keys(Vec<Text>);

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

    /// The rows in the order of their keys. Numbers come first and by value, whether they were read as text or not.
    pub(super) fn order(&self, rows: usize) -> Vec<usize> {
        let number = |label: Option<&str>| label.and_then(|label| label.parse().ok()).unwrap_or(f64::INFINITY);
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

    /// Numbers the distinct keys, in no particular order.
    pub(super) fn group(&self, rows: usize, parts: Parts) -> Result<Groups> {
        let mut groups = Groups { codes: None, count: 1 };
        for text in &self.0 {
            // A missing label takes the code after the last.
            let column = Groups { codes: Some(text.codes.clone()), count: text.labels.len() + 1 };
            let pairs = groups.count.saturating_mul(column.count);
            groups = if pairs > rows.max(64) {
                // Most pairs do not occur, so only those that do are numbered.
                let mut numbers = HashMap::default();
                let mut codes = crate::memory::reserved(rows, "the series keys")?;
                let mut last = (None, 0);
                codes.extend((0..rows).map(|row| {
                    let (pair, next) = ((groups.of(row) as u32, column.of(row) as u32), numbers.len() as u32);
                    if last.0 != Some(pair) {
                        last = (Some(pair), *numbers.entry(pair).or_insert(next));
                    }
                    last.1
                }));
                Groups { codes: Some(codes.into()), count: numbers.len().max(1) }
            } else if groups.count == 1 {
                column
            } else {
                let code = |row| (groups.of(row) * column.count + column.of(row)) as u32;
                Groups { codes: Some(parts.collect("the series keys", code)?.into()), count: pairs }
            };
        }
        Ok(groups)
    }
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
