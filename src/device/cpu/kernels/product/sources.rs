//! Where the values of one block of a factor lie, before they are packed.
//!
//! A factor's *lines* are the rows of a left one, or the columns of a right one. Its *steps* run
//! along the depth. A *word* holds one step of f32, or two of bf16.

use std::ops::Range;

use super::Term;

#[derive(Clone, Copy)]
pub(super) enum Side {
    Left,
    Right,
}

/// One term's share of a block.
pub(super) struct Source<'a> {
    pub(super) values: &'a [f32],
    pub(super) stride: usize,
    /// Whether the rows of `values` are lines. Otherwise they are steps.
    pub(super) by_line: bool,
    pub(super) lines: usize,
    pub(super) steps: usize,
    /// How many of the block's words come before it.
    pub(super) top: usize,
}

/// The sources of a block, whose `words` count through all the terms, end to end.
pub(super) struct Sources<'a> {
    terms: &'a [Term<'a>],
    side: Side,
    words: Range<usize>,
    lines: Range<usize>,
    /// The word at which the first of `terms` starts.
    start: usize,
    bf16: bool,
}

impl<'a> Sources<'a> {
    pub(super) fn new(terms: &'a [Term<'a>], side: Side, words: Range<usize>, lines: Range<usize>, bf16: bool) -> Self {
        Self { terms: if lines.is_empty() { &[] } else { terms }, side, words, lines, start: 0, bf16 }
    }

    /// At most how many floats they hold.
    pub(super) fn len(&self) -> usize {
        (self.words.len() * self.lines.len()) << usize::from(self.bf16)
    }
}

impl Term<'_> {
    pub(super) fn words(&self, bf16: bool) -> usize {
        if bf16 { self.depth.div_ceil(2) } else { self.depth }
    }
}

impl<'a> Iterator for Sources<'a> {
    type Item = Source<'a>;

    fn next(&mut self) -> Option<Source<'a>> {
        loop {
            let (term, start) = (self.terms.split_off_first()?, self.start);
            self.start += term.words(self.bf16);
            let shared = self.words.start.max(start)..self.words.end.min(self.start);
            if shared.is_empty() {
                continue;
            }
            let [first, end] = [shared.start, shared.end].map(|word| (word - start) << usize::from(self.bf16));
            let (values, stride, by_line) = match self.side {
                Side::Left => (term.left.from(self.lines.start, first), term.left.stride, !term.left.transposed),
                Side::Right => (term.right.from(first, self.lines.start), term.right.stride, term.right.transposed),
            };
            let (steps, top) = (end.min(term.depth) - first, shared.start - self.words.start);
            return Some(Source { values, stride, by_line, lines: self.lines.len(), steps, top });
        }
    }
}
