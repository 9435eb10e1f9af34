//! Text as codes into a list of distinct labels, since keys repeat on every row of a series.

use std::hash::BuildHasher;
use std::ops::Index;
use std::sync::Arc;

use arrow_buffer::{ArrowNativeType, ScalarBuffer};
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::limits::{grow, out_of_memory};
use crate::error::Result;
use crate::memory;

/// The code of a missing label.
pub(crate) const NO_LABEL: u32 = u32::MAX;

/// One code a row. The labels are distinct, in no particular order, and need not all be in use.
#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub(crate) codes: ScalarBuffer<u32>,
    pub(crate) labels: Arc<Labels>,
}

impl Text {
    pub(crate) fn get(&self, row: usize) -> Option<&str> {
        let code = self.codes[row];
        (code != NO_LABEL).then(|| &self.labels[code as usize])
    }

    /// The labels by code, with nothing in the place of those that no row has.
    pub(super) fn labels_in_use(&self) -> Vec<&str> {
        let mut used = vec![false; self.labels.len()];
        self.codes.iter().filter(|code| **code != NO_LABEL).for_each(|&code| used[code as usize] = true);
        self.labels.iter().zip(used).map(|(label, used)| if used { label } else { "" }).collect()
    }

    /// Gives each row the value of its label.
    pub(super) fn spread<T: ArrowNativeType>(&self, by_code: &[T], missing: T) -> Result<ScalarBuffer<T>> {
        let mut values = memory::to_fill(self.codes.len(), "a column")?;
        values.extend(self.codes.iter().map(|&code| by_code.get(code as usize).copied().unwrap_or(missing)));
        Ok(values.into())
    }
}

/// Strings packed end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labels {
    text: String,
    ends: Vec<usize>,
}

impl Labels {
    /// From what [`Self::parts`] gives. `None` if it is not that.
    pub(crate) fn from_parts(bytes: Vec<u8>, ends: Vec<usize>) -> Option<Self> {
        let text = String::from_utf8(bytes).ok()?;
        (ends.is_sorted() && ends.iter().all(|&end| text.is_char_boundary(end))).then_some(Self { text, ends })
    }

    /// The labels end to end, and where each one ends.
    pub(crate) fn parts(&self) -> (&str, &[usize]) {
        (&self.text, &self.ends)
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|code| &self[code])
    }

    #[inline]
    fn push(&mut self, label: &str) {
        self.text.push_str(label);
        self.ends.push(self.text.len());
    }

    fn span(&self, code: usize) -> std::ops::Range<usize> {
        code.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[code]
    }

    fn bytes(&self, code: u32) -> &[u8] {
        &self.text.as_bytes()[self.span(code as usize)]
    }
}

impl<'a> FromIterator<&'a str> for Labels {
    fn from_iter<All: IntoIterator<Item = &'a str>>(all: All) -> Self {
        let mut labels = Self::default();
        all.into_iter().for_each(|label| labels.push(label));
        labels
    }
}

impl Index<usize> for Labels {
    type Output = str;

    fn index(&self, code: usize) -> &str {
        &self.text[self.span(code)]
    }
}

/// Gives each distinct label the next code.
#[derive(Default)]
pub(super) struct Interner {
    labels: Labels,
    codes: HashTable<u32>,
    hasher: RandomState,
    last: u32,
}

impl Interner {
    pub(super) fn code(&mut self, label: &str) -> u32 {
        let Self { labels, codes, hasher, last } = self;
        let bytes = label.as_bytes();
        // Rows mostly come series by series, or time by time with the series in a fixed order.
        for guess in [*last, *last + 1] {
            if (guess as usize) < labels.len() && labels.bytes(guess) == bytes {
                *last = guess;
                return guess;
            }
        }
        let hash = hasher.hash_one(bytes);
        *last = codes.find(hash, |&code| labels.bytes(code) == bytes).copied().unwrap_or_else(|| {
            let code = labels.len() as u32;
            labels.push(label);
            codes.insert_unique(hash, code, |&code| hasher.hash_one(labels.bytes(code)));
            code
        });
        *last
    }

    pub(super) fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Makes room for so many more labels of so many bytes in all.
    pub(super) fn reserve(&mut self, count: usize, bytes: usize) -> Result<()> {
        let Self { labels, codes, hasher, .. } = self;
        codes.try_reserve(count, |&code| hasher.hash_one(labels.bytes(code))).map_err(|_| out_of_memory())?;
        labels.text.try_reserve(bytes).map_err(|_| out_of_memory())?;
        grow(&mut labels.ends, count)
    }

    /// Takes in the labels of `other`, and gives the code here for each of its codes.
    pub(super) fn merge(&mut self, other: &Self) -> Result<Vec<u32>> {
        self.reserve(other.labels.len(), other.labels.text.len())?;
        Ok(other.labels.iter().map(|label| self.code(label)).collect())
    }

    pub(super) fn finish(self, mut codes: Vec<u32>) -> Text {
        codes.shrink_to_fit();
        Text { codes: codes.into(), labels: Arc::new(self.labels) }
    }
}

/// A column of text that is still growing.
#[derive(Default)]
pub(super) struct TextBuilder {
    pub(super) codes: Vec<u32>,
    pub(super) interner: Interner,
}

impl TextBuilder {
    pub(super) fn push(&mut self, label: Option<&str>) -> Result<()> {
        grow(&mut self.codes, 1)?;
        self.interner.reserve(1, label.map_or(0, str::len))?;
        self.codes.push(label.map_or(NO_LABEL, |label| self.interner.code(label)));
        Ok(())
    }

    pub(super) fn append(&mut self, other: &Self) -> Result<()> {
        let recoded = self.interner.merge(&other.interner)?;
        grow(&mut self.codes, other.codes.len())?;
        self.codes.extend(other.codes.iter().map(|&code| recoded.get(code as usize).copied().unwrap_or(NO_LABEL)));
        Ok(())
    }

    pub(super) fn finish(self) -> Text {
        self.interner.finish(self.codes)
    }
}
