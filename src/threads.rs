//! The thread pools that ferrocast owns. Rayon's global pool belongs to the host, so parallel
//! iterators may only run inside [`Threads::install`].

use std::num::NonZero;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::config::{Auto, MAX_THREADS, RunConfig};
use crate::error::{Error, Result};

/// How many threads a piece of work may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Threads(usize);

impl Threads {
    pub(crate) const ONE: Self = Self(1);

    pub(crate) fn new(config: &RunConfig) -> Self {
        Self::exactly(match config.threads {
            Auto::Auto => cores(),
            Auto::Given(count) => count,
        })
    }

    pub(crate) fn exactly(count: usize) -> Self {
        Self(count.clamp(1, MAX_THREADS))
    }

    pub(crate) fn count(self) -> usize {
        self.0
    }

    /// Like [`Self::install`], but one thread is the caller's own.
    pub(crate) fn run<T: Send>(self, work: impl FnOnce() -> T + Send) -> Result<T> {
        if self == Self::ONE { Ok(work()) } else { self.install(work) }
    }

    /// Runs `work` on a pool of this many threads. Entering a pool costs some 25 µs, so small
    /// work is better done without.
    pub(crate) fn install<T: Send>(self, work: impl FnOnce() -> T + Send) -> Result<T> {
        let slot = &Pools::of_this_process().by_size[self.0 - 1];
        let pool = match slot.get() {
            Some(pool) => pool,
            None => {
                let pool = ThreadPoolBuilder::new()
                    .num_threads(self.0)
                    .thread_name(|index| format!("ferrocast-{index}"))
                    .build()
                    .map_err(|cause| {
                        Error::limit(format!("cannot start {} threads ({cause}); lower run.threads", self.0))
                    })?;
                slot.get_or_init(|| pool)
            }
        };
        Ok(pool.install(work))
    }
}

/// Our locks are the standard library's, since parking_lot's share a table that a fork could leave locked. A panic is
/// reported where it is caught, so poison is passed over.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Like [`lock`], unless another thread holds it.
pub(crate) fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

fn cores() -> usize {
    // Asking reads the cgroup files, which takes longer than a whole small forecast.
    static CORES: AtomicUsize = AtomicUsize::new(0);
    if CORES.load(Ordering::Relaxed) == 0 {
        CORES.store(std::thread::available_parallelism().map_or(1, NonZero::get), Ordering::Relaxed);
    }
    CORES.load(Ordering::Relaxed)
}

struct Pools {
    process: u32,
    by_size: Vec<OnceLock<ThreadPool>>,
}

impl Pools {
    /// A forked child inherits the pools but not their threads, and perhaps a held lock. So it
    /// abandons them, and nothing on the way to its own takes a lock.
    fn of_this_process() -> &'static Self {
        static CURRENT: AtomicPtr<Pools> = AtomicPtr::new(std::ptr::null_mut());
        let process = std::process::id();
        loop {
            let current = CURRENT.load(Ordering::Acquire);
            // SAFETY: `CURRENT` holds null or a leaked box, which is never freed.
            match unsafe { current.as_ref() } {
                Some(pools) if pools.process == process => return pools,
                _ => {
                    let by_size = (0..MAX_THREADS).map(|_| OnceLock::new()).collect();
                    let fresh = Box::into_raw(Box::new(Self { process, by_size }));
                    // The loser of a race leaks a few kilobytes of empty slots, once.
                    let _ = CURRENT.compare_exchange(current, fresh, Ordering::AcqRel, Ordering::Acquire);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_runs_on_our_own_pool_of_the_asked_size() {
        let seen = Threads::exactly(3)
            .install(|| (rayon::current_num_threads(), std::thread::current().name().map(String::from)));
        let (count, name) = seen.unwrap();
        assert_eq!(count, 3);
        assert!(name.unwrap().starts_with("ferrocast-"));
    }
}
