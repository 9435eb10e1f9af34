//! Data-parallel training over the host's all-reduce.

use std::ffi::c_void;

use super::dataset::ferrocast_dataset;
use super::error::ferrocast_error;
use super::ffi::{give, required};
use crate::Group;

/// Replaces each of `count` floats with its sum over all ranks, which must all get the same bits. It runs on the thread
/// that called the library. Returns 0, or anything else for a failure, after which it is not called again. It should
/// fail rather than wait for ever for a rank that is gone. It must not throw or longjmp.
pub type ferrocast_all_reduce = Option<extern "C" fn(values: *mut f32, count: usize, context: *mut c_void) -> i32>;

/// Frees a context of the host's, on any thread.
pub type ferrocast_release = Option<extern "C" fn(context: *mut c_void)>;

struct Context {
    pointer: *mut c_void,
    release: ferrocast_release,
}

// SAFETY: the pointer only goes back to the host's functions, and the header says on which threads those run.
unsafe impl Send for Context {}

impl Context {
    fn sum(&self, all_reduce: extern "C" fn(*mut f32, usize, *mut c_void) -> i32, values: &mut [f32]) -> i32 {
        all_reduce(values.as_mut_ptr(), values.len(), self.pointer)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            release(self.pointer);
        }
    }
}

/// Makes `dataset` rank `rank` of `world_size` that train one model together. Each rank has whole series of its own, or
/// all have the same dataset. Every rank must make this call, and then in the same order each call that starts a
/// trainer on `*out`, sets its validation or advances it.
///
/// `release`, which may be NULL, gets `context` exactly once: when `*out` and its trainers have all been freed, or
/// before this call fails.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_dataset_in_group(
    dataset: Option<&ferrocast_dataset>,
    rank: usize,
    world_size: usize,
    all_reduce: ferrocast_all_reduce,
    release: ferrocast_release,
    context: *mut c_void,
    out: Option<&mut *mut ferrocast_dataset>,
) -> *mut ferrocast_error {
    let context = Context { pointer: context, release };
    give(out, move || {
        let (dataset, all_reduce) = (required(dataset, "dataset")?, required(all_reduce, "all_reduce")?);
        let group = Group::new(rank, world_size, move |values| match context.sum(all_reduce, values) {
            0 => Ok(()),
            status => Err(format!("it returned {status}")),
        })?;
        dataset.0.in_group(&group)
    })
}
