//! The error handle and its codes.

use std::ffi::{CString, c_char};

use super::ffi::{c_string, free};
use crate::error::{Error, ErrorKind};

/// A call was made wrongly: a NULL pointer, an index out of range.
pub const FERROCAST_ERROR_ARGUMENT: i32 = 1;
/// The configuration has an unknown key or a value that cannot be used.
pub const FERROCAST_ERROR_CONFIG: i32 = 2;
/// The data cannot be read as a table, or cannot be modelled.
pub const FERROCAST_ERROR_DATA: i32 = 3;
/// A file or folder does not exist.
pub const FERROCAST_ERROR_NOT_FOUND: i32 = 4;
/// The operating system refused a read or a write.
pub const FERROCAST_ERROR_IO: i32 = 5;
/// A model file or checkpoint is damaged, foreign or from a newer release.
pub const FERROCAST_ERROR_FORMAT: i32 = 6;
/// Training made the loss explode. The trainer keeps its last good weights.
pub const FERROCAST_ERROR_DIVERGED: i32 = 7;
/// The host cancelled the work. The handle can carry on.
pub const FERROCAST_ERROR_CANCELLED: i32 = 8;
/// Another thread is using an exclusive handle.
pub const FERROCAST_ERROR_BUSY: i32 = 9;
/// The input is past a stated limit, or memory ran out.
pub const FERROCAST_ERROR_LIMIT: i32 = 10;
/// The requested device or instruction set is not available.
pub const FERROCAST_ERROR_DEVICE: i32 = 11;
/// A bug in ferrocast.
pub const FERROCAST_ERROR_INTERNAL: i32 = 12;
/// The all-reduce of a group failed, or another of its ranks did.
pub const FERROCAST_ERROR_GROUP: i32 = 13;

/// A failure: a code for programs and a message for people.
pub struct ferrocast_error {
    code: i32,
    message: CString,
}

impl From<Error> for ferrocast_error {
    fn from(error: Error) -> Self {
        // A match, so that a new kind cannot be left out of the header.
        let code = match error.kind() {
            ErrorKind::Argument => FERROCAST_ERROR_ARGUMENT,
            ErrorKind::Config => FERROCAST_ERROR_CONFIG,
            ErrorKind::Data => FERROCAST_ERROR_DATA,
            ErrorKind::NotFound => FERROCAST_ERROR_NOT_FOUND,
            ErrorKind::Io => FERROCAST_ERROR_IO,
            ErrorKind::Format => FERROCAST_ERROR_FORMAT,
            ErrorKind::Diverged => FERROCAST_ERROR_DIVERGED,
            ErrorKind::Cancelled => FERROCAST_ERROR_CANCELLED,
            ErrorKind::Busy => FERROCAST_ERROR_BUSY,
            ErrorKind::Limit => FERROCAST_ERROR_LIMIT,
            ErrorKind::Device => FERROCAST_ERROR_DEVICE,
            ErrorKind::Internal => FERROCAST_ERROR_INTERNAL,
            ErrorKind::Group => FERROCAST_ERROR_GROUP,
        };
        Self { code, message: c_string(error.message()) }
    }
}

/// One of the FERROCAST_ERROR_ codes, or 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_error_code(error: Option<&ferrocast_error>) -> i32 {
    error.map_or(0, |error| error.code)
}

/// What was wrong, where, and what to do; "" for NULL. The text lives as long as the error.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_error_message(error: Option<&ferrocast_error>) -> *const c_char {
    error.map_or(c"", |error| &error.message).as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_error_free(error: Option<Box<ferrocast_error>>) {
    free(error);
}
