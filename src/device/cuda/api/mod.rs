//! NVIDIA's three libraries, found at run time, behind safe types.
//!
//! The types, the constants and the signatures are cudarc's, but the calls do not go through it. It
//! panics on a missing symbol, returns a status as an enum that a newer driver may exceed, and takes
//! the first NVRTC or cuBLAS that it finds, even one too new for the driver.

mod blas;
mod context;
mod driver;
mod foreign;
mod memory;
mod nvrtc;
mod stream;

pub(in crate::device) use blas::{Blas, Gemm};
pub(in crate::device) use context::{Context, Function, Module};
pub(in crate::device) use driver::Card;
pub(in crate::device) use foreign::HostStream;
pub(in crate::device) use memory::{Buffer, Pinned};
pub(in crate::device) use nvrtc::Compiler;
pub(in crate::device) use stream::{Event, Graph, Stream};

use std::error::Error as _;
use std::ffi::{CStr, c_char};

use libloading::Library;

use super::failure;
use crate::error::Result;

/// The oldest major version of CUDA that will do.
const OLDEST: u32 = 12;

/// A table of functions that are all found at once. The build checks their parameters against cudarc's.
macro_rules! functions {
    ($table:ident in $sys:ident { $($name:ident($($parameter:ty),*) -> $result:ty;)* }) => {
        #[allow(non_snake_case, reason = "NVIDIA's names")]
        pub(super) struct $table {
            $(pub(super) $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl $table {
            fn load(file: &str) -> Result<Self> {
                $(let _: unsafe fn($($parameter),*) -> _ = $sys::$name;)*
                let library = super::open(file)?;
                Ok(Self {
                    // SAFETY: the type is the function's own, and the library is never unloaded.
                    $($name: *unsafe { library.get(stringify!($name)) }.map_err(|_| {
                        failure(format!("{file} lacks the function {}; install a newer one", stringify!($name)))
                    })?,)*
                })
            }
        }
    };
}
use functions;

/// It stays loaded, because these libraries leave threads and exit handlers behind.
fn open(file: &str) -> Result<&'static Library> {
    // SAFETY: loading runs the library's initialisers, and NVIDIA's ask nothing of their caller.
    match unsafe { Library::new(file) } {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => Err(failure(error.source().map_or_else(|| format!("{file}: {error}"), ToString::to_string))),
    }
}

/// The first major version of one of the toolkit's libraries whose file `load` accepts.
fn find<T>(name: &str, majors: impl IntoIterator<Item = u32>, load: impl Fn(&str) -> Result<T>) -> Result<T> {
    let (stem, mut causes) = (name.to_lowercase(), Vec::new());
    for major in majors {
        let file = match stem.as_str() {
            "nvrtc" if cfg!(windows) => format!("nvrtc64_{major}0_0.dll"),
            _ if cfg!(windows) => format!("{stem}64_{major}.dll"),
            _ => format!("lib{stem}.so.{major}"),
        };
        match load(&file) {
            Ok(found) => return Ok(found),
            Err(cause) => causes.push(cause.to_string()),
        }
    }
    Err(failure(format!(
        "CUDA needs NVIDIA's {name} library, and found none that it can use ({}); install it from the CUDA toolkit \
         or NVIDIA's wheel, and put its folder in LD_LIBRARY_PATH",
        causes.join("; ")
    )))
}

/// # Safety
/// `text` is null, or ends with a zero byte.
unsafe fn string(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    if text.is_null() { "unknown error".into() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into() }
}
