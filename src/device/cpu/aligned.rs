//! Buffers that start on a cache line, so that whole vectors do not straddle two.

use std::ops::{Deref, DerefMut, Range};

use crate::error::Result;
use crate::graph::ALIGNMENT;
use crate::memory;

#[derive(Default)]
pub(super) struct Aligned {
    storage: Vec<f32>,
    used: Range<usize>,
}

impl Aligned {
    /// For a buffer that is used from end to end.
    pub(super) fn zeros(len: usize, what: &str) -> Result<Self> {
        let mut buffer = Self::sparse(len, what)?;
        memory::prefer_huge_pages(&mut buffer);
        Ok(buffer)
    }

    /// Zeros too, of which only the pages that are written take memory.
    pub(super) fn sparse(len: usize, what: &str) -> Result<Self> {
        let storage = memory::zeroed(len.saturating_add(ALIGNMENT), what)?;
        let start = storage.as_ptr().align_offset(ALIGNMENT * size_of::<f32>()).min(ALIGNMENT);
        Ok(Self { storage, used: start..start + len })
    }
}

impl Deref for Aligned {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.storage[self.used.clone()]
    }
}

impl DerefMut for Aligned {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.used.clone()]
    }
}
