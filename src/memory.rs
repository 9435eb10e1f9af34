//! Large allocations that fail with an error instead of aborting the host.

use std::alloc::{Layout, alloc_zeroed};
use std::ptr::NonNull;

use crate::error::{Error, Result};

/// An empty vector with room for `len` items. `what` names them in the error.
pub(crate) fn reserved<T>(len: usize, what: &str) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| refusal::<T>(len, what))?;
    Ok(items)
}

/// [`reserved`], for a vector that is about to be filled, so that huge pages waste nothing.
pub(crate) fn to_fill<T>(len: usize, what: &str) -> Result<Vec<T>> {
    let mut items = reserved(len, what)?;
    prefer_huge_pages(items.spare_capacity_mut());
    Ok(items)
}

fn refusal<T>(len: usize, what: &str) -> Error {
    let megabytes = len as f64 * size_of::<T>() as f64 / 1e6;
    Error::limit(format!("out of memory: cannot reserve {megabytes:.0} MB for {what}"))
}

/// `len` zeros. The system supplies a large vector's pages only when they are first written.
pub(crate) fn zeroed(len: usize, what: &str) -> Result<Vec<f32>> {
    let layout = Layout::array::<f32>(len.max(1)).map_err(|_| refusal::<f32>(len, what))?;
    // SAFETY: the layout is not empty, and is that of a vector of this capacity. Zero bytes are the float 0.
    unsafe {
        let start = NonNull::new(alloc_zeroed(layout)).ok_or_else(|| refusal::<f32>(len, what))?;
        Ok(Vec::from_raw_parts(start.as_ptr().cast(), len, len.max(1)))
    }
}

/// Asks Linux for huge pages wherever whole ones fit within `values`. The rows of a wide matrix
/// otherwise lie on a page each, more than the CPU can remember, and a long vector takes a fault for each.
pub(crate) fn prefer_huge_pages<T>(values: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = values.as_ptr().cast::<u8>().align_offset(HUGE_PAGE);
    let pages = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE;
    if pages > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the pages are ours, and the advice changes no value. A refusal does no harm.
        unsafe {
            libc::madvise(values.as_mut_ptr().byte_add(skipped).cast(), pages * HUGE_PAGE, libc::MADV_HUGEPAGE);
        }
    }
}

/// A vector of `len` copies of `value`.
pub(crate) fn filled<T: Clone>(len: usize, value: T, what: &str) -> Result<Vec<T>> {
    let mut items = to_fill(len, what)?;
    items.resize(len, value);
    Ok(items)
}

/// A copy of `items`.
pub(crate) fn copied<T: Copy>(items: &[T], what: &str) -> Result<Vec<T>> {
    let mut copy = to_fill(items.len(), what)?;
    copy.extend_from_slice(items);
    Ok(copy)
}

/// Refuses work that needs more `bytes` than the process can have. A system that overcommits would grant them,
/// and kill the host later.
pub(crate) fn check_room(bytes: f64, what: &str, advice: &str) -> Result<()> {
    const SURELY_THERE: f64 = 128e6;
    match (bytes > SURELY_THERE).then(room).flatten() {
        Some(room) if bytes > room => Err(Error::limit(format!(
            "out of memory: {what} needs {:.0} MB, but there are only {:.0} MB; {advice}",
            bytes / 1e6,
            room / 1e6
        ))),
        _ => Ok(()),
    }
}

/// The least of what the machine has free, the control group's limit and the process's own. Only Linux tells.
fn room() -> Option<f64> {
    let number = |path: &str, label: &str| {
        let text = std::fs::read_to_string(path).ok()?;
        text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse::<f64>().ok()
    };
    let swap = number("/proc/meminfo", "SwapFree:").unwrap_or(0.0);
    let limits = [
        number("/proc/meminfo", "MemAvailable:").map(|free| 1024.0 * (free + swap)),
        number("/sys/fs/cgroup/memory.max", ""),
        number("/sys/fs/cgroup/memory/memory.limit_in_bytes", ""),
        number("/proc/self/limits", "Max address space"),
    ];
    limits.into_iter().flatten().reduce(f64::min)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_size_is_an_error() {
        let error = filled(usize::MAX / 16, 0f64, "the test").unwrap_err();
        assert!(error.message().contains("for the test"), "{error}");
        assert_eq!(zeroed(usize::MAX / 16, "the test").unwrap_err().kind(), error.kind());
    }
}
