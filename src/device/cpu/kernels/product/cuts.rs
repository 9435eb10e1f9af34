//! One side of a matrix, cut into runs.

use std::ops::Range;

/// Consecutive runs of `0..len`: one of `first`, and then of `width` while they last.
#[derive(Clone, Copy)]
pub(super) struct Cuts {
    pub(super) first: usize,
    pub(super) width: usize,
    pub(super) len: usize,
}

impl Cuts {
    #[inline(always)]
    pub(super) fn even(width: usize, len: usize) -> Self {
        Self { first: width, width, len }
    }

    #[inline(always)]
    pub(super) fn runs(self) -> impl Iterator<Item = Range<usize>> {
        let mut run = 0..self.first;
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let next = run.end..run.end + self.width;
                let run = std::mem::replace(&mut run, next);
                (run.start < self.len).then(|| run.start..run.end.min(self.len))
            },
        )
    }
}

/// The length of the fewest equal runs, none above `most`, that cover `len`.
#[inline(always)]
pub(super) fn equal_share(len: usize, most: usize) -> usize {
    if len <= most { len } else { len.div_ceil(len.div_ceil(most)) }
}
