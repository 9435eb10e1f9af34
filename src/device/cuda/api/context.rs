//! A card's primary context, which the host's other users of CUDA share, and the code loaded into it.

use std::ffi::CStr;
use std::fmt::Display;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cudarc::driver::sys::{CUcontext, CUfunction, CUmodule};

use super::driver::{Card, Driver, Functions, Status};
use crate::error::Result;

/// Making one takes a good part of a second, so it is kept until the process ends.
pub(in crate::device) struct Context {
    pub(in crate::device) card: Card,
    pub(super) driver: &'static Driver,
    handle: Handle<CUcontext>,
    capture: Mutex<()>,
}

/// One of the driver's own pointers.
#[derive(Clone, Copy)]
pub(super) struct Handle<T>(pub(super) T);

// SAFETY: we never follow the pointer, and the driver takes its handles from any thread.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: the same.
unsafe impl<T> Sync for Handle<T> {}

/// It stays loaded as long as its context.
#[derive(Clone, Copy)]
pub(in crate::device) struct Module(Handle<CUmodule>);

#[derive(Clone, Copy)]
pub(in crate::device) struct Function(pub(super) Handle<CUfunction>);

impl Context {
    pub(in crate::device) fn open(index: usize) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<&Context>> = Mutex::new(Vec::new());
        let (driver, card) = (Driver::get()?, Card::new(index)?);
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(context) = open.iter().find(|context| context.card.index == index) {
            return Ok(context);
        }
        let mut handle = null_mut();
        // SAFETY: it writes one handle.
        let status = unsafe { (driver.functions.cuDevicePrimaryCtxRetain)(&mut handle, card.device) };
        driver.check("open the GPU", status)?;
        let context = &*Box::leak(Box::new(Self { card, driver, handle: Handle(handle), capture: Mutex::new(()) }));
        open.push(context);
        Ok(context)
    }

    /// The newest major version of CUDA that the driver runs. It is an error in a forked child.
    pub(in crate::device) fn major(&self) -> Result<u32> {
        Driver::get().map(|driver| driver.major)
    }

    /// Runs `work` with this as the thread's context, and then gives the host's own back.
    pub(super) fn enter<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let driver = Driver::get()?;
        // SAFETY: the context is never released.
        driver.check("use the GPU", unsafe { (driver.functions.cuCtxPushCurrent_v2)(self.handle.0) })?;
        let result = work();
        // SAFETY: it takes off what was just pushed, so it cannot fail.
        unsafe { (driver.functions.cuCtxPopCurrent_v2)(&mut null_mut()) };
        Ok(result)
    }

    /// Waiting for the whole card spoils a capture on any thread, and allocating, freeing and loading may all do
    /// so. They and captures therefore take turns.
    pub(super) fn turn(&self) -> Result<MutexGuard<'_, ()>> {
        Driver::get().map(|_| self.capture.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// One call of the driver. `action` completes "CUDA cannot".
    pub(super) fn call(&self, action: impl Display, call: impl FnOnce(&Functions) -> Status) -> Result<()> {
        self.driver.check(action, self.enter(|| call(&self.driver.functions))?)
    }

    /// # Safety
    /// `image` is all that [`super::Compiler::compile`] gave: the driver takes no length.
    pub(in crate::device) unsafe fn load(&self, image: &[u8]) -> Result<Module> {
        let _turn = self.turn()?;
        // An ELF file's headers are read in place, so they need their alignment.
        let (aligned, mut module) = (image.chunks(8).map(padded_word).collect::<Vec<u64>>(), null_mut());
        // SAFETY: the caller's promise.
        self.call("load the kernels", |driver| unsafe {
            (driver.cuModuleLoadData)(&mut module, aligned.as_ptr().cast())
        })?;
        Ok(Module(Handle(module)))
    }

    pub(in crate::device) fn function(&self, module: Module, name: &CStr) -> Result<Function> {
        let (_turn, mut function) = (self.turn()?, null_mut());
        // SAFETY: the module is still loaded, and the name ends with a zero byte.
        self.call(format_args!("find the kernel {name:?}"), |driver| unsafe {
            (driver.cuModuleGetFunction)(&mut function, module.0.0, name.as_ptr())
        })?;
        Ok(Function(Handle(function)))
    }
}

fn padded_word(bytes: &[u8]) -> u64 {
    u64::from_ne_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
}
