//! Text as codes into a list of distinct labels, since keys repeat on every row of a series.

use std::hash::BuildHasher;
use std::ops::Index;
use std::sync::Arc;

use arrow_buffer::ScalarBuffer;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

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
}

/// Strings packed end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labels {
    text: String,
    ends: Vec<usize>,
}

impl Labels {
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|code| &self[code])
    }

    fn span(&self, code: usize) -> std::ops::Range<usize> {
        code.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[code]
    }

    fn bytes(&self, code: u32) -> &[u8] {
        &self.text.as_bytes()[self.span(code as usize)]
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
            labels.text.push_str(label);
            labels.ends.push(labels.text.len());
            codes.insert_unique(hash, code, |&code| hasher.hash_one(labels.bytes(code)));
            code
        });
        *last
    }

    pub(super) fn finish(self, codes: Vec<u32>) -> Text {
        Text { codes: codes.into(), labels: Arc::new(self.labels) }
    }
}
