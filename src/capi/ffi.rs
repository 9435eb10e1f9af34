//! Every conversion between C's pointers and Rust's values, and the guard around every export.

use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::{ptr, slice};

use serde::Serialize;

use super::error::ferrocast_error;
use crate::error::{Error, Result};

/// Runs the body of an export, so that neither an error nor a panic gets past it.
pub(super) fn guard(body: impl FnOnce() -> Result<()>) -> *mut ferrocast_error {
    match catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(Error::bug(&*panic))) {
        Ok(()) => ptr::null_mut(),
        Err(error) => Box::into_raw(Box::new(error.into())),
    }
}

pub(super) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| Error::argument(format!("`{name}` is NULL")))
}

/// The body of an export that makes a handle.
pub(super) fn give<H: From<T> + Send + Sync, T>(
    out: Option<&mut *mut H>,
    make: impl FnOnce() -> Result<T>,
) -> *mut ferrocast_error {
    give_pointer(out, || Ok(Box::into_raw(Box::new(make()?.into()))))
}

/// The body of an export that makes a string.
pub(super) fn give_text(out: Option<&mut *mut c_char>, make: impl FnOnce() -> Result<String>) -> *mut ferrocast_error {
    give_pointer(out, || Ok(c_string(make()?).into_raw()))
}

/// The body of an export that makes bytes.
pub(super) fn give_bytes(
    out: Option<&mut *mut u8>,
    size: Option<&mut usize>,
    make: impl FnOnce() -> Result<Vec<u8>>,
) -> *mut ferrocast_error {
    give_pointer(out, || {
        let size = required(size, "size")?;
        *size = 0;
        let bytes = make()?.into_boxed_slice();
        *size = bytes.len();
        Ok(Box::into_raw(bytes).cast())
    })
}

pub(super) fn give_pointer<T>(out: Option<&mut *mut T>, make: impl FnOnce() -> Result<*mut T>) -> *mut ferrocast_error {
    guard(|| {
        let out = required(out, "out")?;
        *out = ptr::null_mut();
        *out = make()?;
        Ok(())
    })
}

pub(super) fn free<H>(handle: Option<Box<H>>) {
    // There is no way to report a panic from here, but it must not unwind into C.
    let _ = catch_unwind(AssertUnwindSafe(|| drop(handle)));
}

/// `text` must be NULL, or come from [`give_text`].
pub(super) unsafe fn free_text(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: `give_text` made it with `into_raw`.
        drop(unsafe { CString::from_raw(text) });
    }
}

/// `bytes` must be NULL, or come with `size` from [`give_bytes`].
pub(super) unsafe fn free_bytes(bytes: *mut u8, size: usize) {
    if !bytes.is_null() {
        // SAFETY: `give_bytes` made it from a boxed slice of this length.
        drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(bytes, size)) });
    }
}

pub(super) fn json(value: impl Serialize) -> String {
    serde_json::json!(value).to_string()
}

/// A NUL would end the text early in C, so it becomes the replacement character.
pub(super) fn c_string(text: impl Into<String>) -> CString {
    let text = text.into();
    CString::new(if text.contains('\0') { text.replace('\0', "\u{fffd}") } else { text }).unwrap_or_default()
}

/// A `const char *` from the host: NULL, or text that ends with a NUL and outlives the call.
/// Safe code cannot make any other, which is why reading it is safe.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CText(*const c_char);

impl CText {
    pub(super) const NULL: Self = Self(ptr::null());

    /// `pointer` must be NULL, or text that ends with a NUL and outlives the result.
    pub(super) unsafe fn new(pointer: *const c_char) -> Self {
        Self(pointer)
    }

    fn c_str(&self) -> Option<&CStr> {
        // SAFETY: by the invariant of the type.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    pub(super) fn optional(&self, name: &str) -> Result<Option<&str>> {
        let text = self.c_str().map(CStr::to_str).transpose();
        text.map_err(|cause| Error::argument(format!("`{name}` is not UTF-8: {cause}")))
    }

    pub(super) fn required(&self, name: &str) -> Result<&str> {
        required(self.optional(name)?, name)
    }

    /// Settings in JSON, where NULL changes nothing.
    pub(super) fn settings(&self, name: &str) -> Result<&str> {
        Ok(self.optional(name)?.unwrap_or_default())
    }

    /// A Unix path is bytes, in whatever encoding.
    #[cfg(unix)]
    pub(super) fn path(&self) -> Result<&Path> {
        use std::os::unix::ffi::OsStrExt;
        Ok(Path::new(std::ffi::OsStr::from_bytes(required(self.c_str(), "path")?.to_bytes())))
    }

    #[cfg(not(unix))]
    pub(super) fn path(&self) -> Result<&Path> {
        self.required("path").map(Path::new)
    }
}

/// An exclusive handle is not `const` in C, yet two threads may pass it at once, so it cannot arrive
/// as `&mut`. It must be NULL or live.
pub(super) unsafe fn shared<'a, H>(handle: *mut H) -> Option<&'a H> {
    // SAFETY: the caller's promise.
    unsafe { handle.as_ref() }
}

/// `data` must be NULL, or point to `len` items that outlive the result.
pub(super) unsafe fn items<'a, T>(data: *const c_void, len: usize, name: &str) -> Result<&'a [T]> {
    let data = data.cast::<T>();
    if len == 0 {
        return Ok(&[]);
    }
    required((!data.is_null()).then_some(()), name)?;
    if !data.is_aligned() {
        return Err(Error::argument(format!("`{name}` is not aligned to {} bytes", align_of::<T>())));
    }
    if len > isize::MAX as usize / size_of::<T>() {
        return Err(Error::argument(format!("`{name}` cannot hold {len} items; is the count negative?")));
    }
    // SAFETY: the caller's promise, and the checks above.
    Ok(unsafe { slice::from_raw_parts(data, len) })
}

pub(super) fn untyped<T>(items: &[T]) -> *const c_void {
    items.as_ptr().cast()
}

/// The size that a struct says it has, which is more than ours if the host has a newer header.
/// `pointer` must be NULL, or point to a struct that starts with its size.
///
/// No struct has grown yet. One that does must accept its older sizes here, and start its new fields past their
/// padding, which hosts need not zero.
pub(super) unsafe fn stated_size<T>(pointer: *const T, name: &str) -> Result<usize> {
    // SAFETY: the caller's promise.
    let size = *required(unsafe { pointer.cast::<usize>().as_ref() }, name)?;
    if size < size_of::<T>() || !size.is_multiple_of(align_of::<T>()) {
        let ours = size_of::<T>();
        return Err(Error::argument(format!("`{name}->size` is {size}; set it to the struct's sizeof, {ours}")));
    }
    Ok(size)
}

/// Item `index` of an array of structs that start with their size. The array must hold that item.
pub(super) unsafe fn read_struct<'a, T>(array: *const T, index: usize, name: &str) -> Result<&'a T> {
    // SAFETY: the caller's promise. The stride is the host's size of the struct, which is at least ours.
    let (item, newer) = unsafe {
        let stride = stated_size(array, name)?;
        let item = array.byte_add(index * stride);
        if *item.cast::<usize>() != stride {
            return Err(Error::argument(format!("`{name}[{index}].size` differs from the first; set it to {stride}")));
        }
        (&*item, slice::from_raw_parts(item.add(1).cast::<u8>(), stride - size_of::<T>()))
    };
    if newer.iter().any(|&byte| byte != 0) {
        return Err(Error::argument(format!("`{name}` sets fields that this release lacks; upgrade the library")));
    }
    Ok(item)
}

/// Fills the host's struct with what `make` returns, all but the size that it starts with. `make`
/// runs only if the struct is usable. `out` must be NULL, or point to such a struct.
pub(super) unsafe fn write_struct<T>(out: *mut T, name: &str, make: impl FnOnce() -> Result<T>) -> Result<()> {
    // SAFETY: the caller's promise, and the struct is at least as big as ours.
    unsafe {
        let size = stated_size(out, name)?;
        out.write(make()?);
        out.cast::<usize>().write(size);
    }
    Ok(())
}
