//! The lock inside handles that serve one thread at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError, RwLock, TryLockError, TryLockResult};

use crate::error::{Error, ErrorKind, Result};

pub(super) struct Exclusive<T> {
    name: &'static str,
    /// Never waited for: it turns a clash with a changing call into `Busy`.
    gate: RwLock<()>,
    /// Readers queue here, because `T` need not be `Sync`. A panic leaves its error in place of the value.
    value: Mutex<Result<T>>,
}

impl<T> Exclusive<T> {
    pub(super) fn new(name: &'static str, value: T) -> Self {
        Self { name, gate: RwLock::new(()), value: Mutex::new(Ok(value)) }
    }

    pub(super) fn read<R>(&self, work: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        self.run(self.gate.try_read(), |value| work(value))
    }

    pub(super) fn change<R>(&self, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        self.run(self.gate.try_write(), work)
    }

    fn run<G, R>(&self, pass: TryLockResult<G>, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let name = self.name;
        if let Err(TryLockError::WouldBlock) = pass {
            return Err(Error::new(ErrorKind::Busy, format!("the {name} is busy: it serves one thread at a time")));
        }
        let mut slot = self.value.lock().unwrap_or_else(PoisonError::into_inner);
        let value = slot.as_mut().map_err(|poison| poison.clone())?;
        catch_unwind(AssertUnwindSafe(|| work(value))).unwrap_or_else(|panic| {
            let error = Error::bug(&*panic);
            *slot = Err(error.clone().at(format_args!("this {name} failed earlier and can only be freed")));
            Err(error)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_keeps_its_message_and_poisons_only_its_handle() {
        let (broken, sound) = (Exclusive::new("trainer", 1), Exclusive::new("trainer", 2));
        let first = broken.change::<()>(|value| panic!("planted in {value}")).unwrap_err();
        let later = broken.read(|value| Ok(*value)).unwrap_err();
        for error in [&first, &later] {
            assert_eq!(error.kind(), ErrorKind::Internal);
            assert!(error.message().ends_with("planted in 1"), "{error}");
        }
        assert!(later.message().contains("failed earlier"));
        assert_eq!(sound.read(|value| Ok(*value)), Ok(2));
    }

    #[test]
    fn a_change_excludes_every_other_call_while_it_runs() {
        let handle = Exclusive::new("trainer", ());
        let kind = |outcome: Result<()>| outcome.unwrap_err().kind();
        assert_eq!(kind(handle.change(|()| handle.change(|()| Ok(())))), ErrorKind::Busy);
        assert_eq!(kind(handle.change(|()| handle.read(|()| Ok(())))), ErrorKind::Busy);
        assert_eq!(kind(handle.read(|()| handle.change(|()| Ok(())))), ErrorKind::Busy);
        assert_eq!(handle.change(|()| Ok(())), Ok(()));
    }
}
