//! What belongs to no handle: versions, devices, and the freeing of strings and bytes.

use std::ffi::c_char;

use super::error::ferrocast_error;
use super::ffi::{free_bytes, free_text, give_text, json};

/// The version of the ABI in this header. It rises when the ABI grows; nothing is ever removed or changed.
pub const FERROCAST_ABI_VERSION: u32 = 1;

/// The ABI version of the loaded library. A host needs at least the FERROCAST_ABI_VERSION that it was built with.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_abi_version() -> u32 {
    FERROCAST_ABI_VERSION
}

/// The release of the loaded library, such as "1.2.3". The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The devices that can train, as a JSON array of {name, description, instruction_set, threads, auto}. A GPU also has
/// memory_bytes.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_devices(out: Option<&mut *mut c_char>) -> *mut ferrocast_error {
    give_text(out, || Ok(json(crate::devices())))
}

/// Frees text that arrived in a `char **out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_string_free(string: *mut c_char) {
    // SAFETY: the host hands back what it was given.
    unsafe { free_text(string) }
}

/// Frees bytes that arrived in a `uint8_t **out`, with the size that came with them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_bytes_free(bytes: *mut u8, size: usize) {
    // SAFETY: the host hands back what it was given.
    unsafe { free_bytes(bytes, size) }
}
