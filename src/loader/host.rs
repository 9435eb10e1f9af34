//! Arrays that stay in the host's memory, so that a large or mapped one is never copied.

use super::{DType, Element};
use crate::error::{Error, Result};

/// A row-major array in the machine's byte order.
#[derive(Clone, Debug)]
pub(crate) struct HostArray {
    pub(crate) name: String,
    pub(crate) dtype: DType,
    pub(crate) shape: Vec<usize>,
    /// The host promises to keep them for as long as the source exists, which is as long as anything can tell.
    bytes: &'static [u8],
}

impl HostArray {
    /// `bytes` holds just the elements of `shape`.
    pub(crate) fn new(name: String, dtype: DType, shape: Vec<usize>, bytes: &'static [u8]) -> Self {
        Self { name, dtype, shape, bytes }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes
    }

    pub(crate) fn values<T: Element>(&self) -> Result<&[T]> {
        let Self { name, dtype, .. } = self;
        if *dtype != T::DTYPE {
            return Err(Error::argument(format!("`{name}` holds {}; it must hold {}", dtype.name(), T::DTYPE.name())));
        }
        if self.bytes.is_empty() {
            return Ok(&[]);
        }
        bytemuck::try_cast_slice(self.bytes)
            .map_err(|_| Error::argument(format!("`{name}` is not aligned to {} bytes", align_of::<T>())))
    }
}
