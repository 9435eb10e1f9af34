//! Arrow record batches, and the two file formats that are read through them.

mod export;
mod import;
mod ipc;
mod messages;
mod parquet;
mod period;
mod write;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(super) use self::ipc::{read_ipc_file, read_ipc_stream};
pub(super) use self::parquet::{read_parquet, read_parquet_file};
pub(super) use self::write::{write_ipc_file, write_ipc_stream, write_parquet};
use crate::error::{Error, Result};

fn damaged(format: &str, cause: impl Display) -> Error {
    let cause = cause.to_string();
    // Such as the 128-bit integers of Polars, which make the whole schema unreadable.
    Error::data(if cause.contains("Int type with bit width") {
        format!("a column of the {format} file has a type that cannot be read ({cause}); cast it to 64 bits")
    } else {
        format!("the {format} file is cut short or damaged ({cause})")
    })
}

/// The decoders trust some of the lengths in a file, and panic where those are wrong.
fn guarded<T>(format: &str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(damaged(format, "its lengths do not agree")))
}
