//! Buffers that start on a cache line, so that whole vectors do not straddle two.

use std::ops::{Deref, DerefMut, Range};

use crate::error::Result;
use crate::graph::ALIGNMENT;
use crate::memory;

pub(super) struct Aligned {
    storage: Vec<f32>,
    used: Range<usize>,
}

impl Aligned {
    pub(super) fn zeros(len: usize, what: &str) -> Result<Self> {
        let storage = memory::filled(len.saturating_add(ALIGNMENT), 0f32, what)?;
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
