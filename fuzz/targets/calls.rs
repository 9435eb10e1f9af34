//! A sequence of calls to the C ABI, which calls/calls.cpp makes.
#![no_main]

use std::env;

use ferrocast_fuzz::{faults, jobs, seeds};
use libfuzzer_sys::fuzz_target;

unsafe extern "C" {
    fn run_calls(input: *const u8, size: usize);
}

/// Each call alone. Zeros choose the usual arguments, and the handles that a call needs are made on the way.
fn write_seeds() {
    seeds::write("calls", (0..80).map(|call| vec![call]));
}

fn run(input: &[u8]) {
    // Empty for each input, so that a fault does not depend on the files of an earlier one.
    let (start, folder) = (env::current_dir().unwrap(), jobs::empty_folder("files"));
    env::set_current_dir(folder).unwrap();
    // SAFETY: the pointer and size are a slice's.
    unsafe { run_calls(input.as_ptr(), input.len()) };
    env::set_current_dir(start).unwrap();
}

fuzz_target!(init: write_seeds(), |input: &[u8]| faults::watch(input, || run(input)));
