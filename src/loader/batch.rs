//! A batch while a source writes it, and once the host has it.

use std::sync::Arc;

use super::pool::{Buffer, Pool};
use super::{BatchSource, DType, Element, Request};
use crate::error::Result;

/// Where a source writes one field of a batch: `[items, the field's shape...]`, row-major.
pub(crate) struct Slot(Array);

impl Slot {
    pub(crate) fn bytes(&mut self) -> &mut [u8] {
        let len = self.0.bytes().len();
        &mut self.0.buffer.bytes()[..len]
    }

    pub(crate) fn values<T: Element>(&mut self) -> &mut [T] {
        assert_eq!(size_of::<T>(), self.0.dtype.bytes(), "the field holds {}", self.0.dtype.name());
        bytemuck::cast_slice_mut(self.bytes())
    }

    /// Cuts each item's first axis to `steps` for this batch, which stays contiguous.
    pub(crate) fn shorten(&mut self, steps: usize) {
        assert!(steps as i64 <= self.0.shape[1], "a field cannot be longer than it was declared");
        self.0.shape[1] = steps as i64;
    }
}

/// One field of a finished batch. Each has a buffer of its own, so to keep a small one does not hold the rest.
pub(crate) struct Array {
    pub(crate) dtype: DType,
    pub(crate) shape: Vec<i64>,
    buffer: Buffer,
}

impl Array {
    pub(crate) fn data(&self) -> *mut u8 {
        self.buffer.pointer()
    }

    /// Only until the host has the array, for it may then write there.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.buffer.written()[..self.shape.iter().product::<i64>() as usize * self.dtype.bytes()]
    }

    #[cfg(test)]
    pub(crate) fn values<T: Element>(&self) -> &[T] {
        assert_eq!(size_of::<T>(), self.dtype.bytes());
        // SAFETY: the buffer is aligned, holds the shape's elements, and no test writes to it.
        unsafe { std::slice::from_raw_parts(self.data().cast(), self.shape.iter().product::<i64>() as usize) }
    }
}

pub(crate) struct Batch {
    /// In the order of the source's fields.
    pub(crate) arrays: Vec<Arc<Array>>,
}

impl Batch {
    /// `pools` has one for each field.
    pub(super) fn gather(source: &dyn BatchSource, request: &Request, pools: &[Arc<Pool>]) -> Result<Self> {
        let items = request.items.len();
        let mut slots = Vec::with_capacity(pools.len());
        for (field, pool) in source.fields().iter().zip(pools) {
            let shape = [items].iter().chain(&field.shape).map(|&len| len as i64).collect();
            slots.push(Slot(Array { dtype: field.dtype, shape, buffer: pool.take(field.bytes(items))? }));
        }
        source.fill(request, &mut slots)?;
        Ok(Self { arrays: slots.into_iter().map(|slot| Arc::new(slot.0)).collect() })
    }

    #[cfg(test)]
    pub(crate) fn of(source: &dyn BatchSource, items: &[usize]) -> Result<Self> {
        let random = crate::random::Random::new(0, 0);
        Self::requested(source, &Request { items: items.to_vec(), draws: None, random })
    }

    /// Gathers into dirty buffers, so that an element that the source leaves out shows.
    #[cfg(test)]
    pub(crate) fn requested(source: &dyn BatchSource, request: &Request) -> Result<Self> {
        let pools: Vec<_> = source.fields().iter().map(|_| Pool::new(1)).collect();
        for (field, pool) in source.fields().iter().zip(&pools) {
            pool.take(field.bytes(request.items.len()))?.bytes().fill(0xff);
        }
        Self::gather(source, request, &pools)
    }
}
