//! Large allocations that fail with an error instead of aborting the host.

use crate::error::{Error, Result};

/// An empty vector with room for `len` items. `what` names them in the error.
pub(crate) fn reserved<T>(len: usize, what: &str) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| {
        let megabytes = len as f64 * size_of::<T>() as f64 / 1e6;
        Error::limit(format!("out of memory: cannot reserve {megabytes:.0} MB for {what}"))
    })?;
    Ok(items)
}

/// A vector of `len` copies of `value`.
pub(crate) fn filled<T: Clone>(len: usize, value: T, what: &str) -> Result<Vec<T>> {
    let mut items = reserved(len, what)?;
    items.resize(len, value);
    Ok(items)
}

/// A copy of `items`.
pub(crate) fn copied<T: Copy>(items: &[T], what: &str) -> Result<Vec<T>> {
    let mut copy = reserved(items.len(), what)?;
    copy.extend_from_slice(items);
    Ok(copy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_size_is_an_error() {
        let error = filled(usize::MAX / 16, 0f64, "the test").unwrap_err();
        assert!(error.message().contains("for the test"), "{error}");
    }
}
