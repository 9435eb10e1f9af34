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
    }
}
