//! What counts as a fault beside a crash: a panic even if it is caught, a hang, and a large allocation that cannot fail.

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::{env, fs, process};

const MAX_ALLOCATION: usize = 64 << 20;
/// Of CPU time, so that a busy machine is not taken for a hang.
const MAX_SECONDS: i64 = 30;

/// Refuses large allocations. The library must turn that into an error; where it does not, Rust aborts.
struct Scarce;

#[global_allocator]
static ALLOCATOR: Scarce = Scarce;

// SAFETY: each call goes to the system's allocator unchanged, or fails.
unsafe impl GlobalAlloc for Scarce {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > MAX_ALLOCATION { null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.size() > MAX_ALLOCATION { null_mut() } else { unsafe { System.alloc_zeroed(layout) } }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Runs one input. libfuzzer-sys aborts at a panic, before the library can catch it. But if `FUZZ_PANICS` names a
/// folder, the first input to panic at each place goes there and the search goes on.
pub fn watch(input: &[u8], run: impl FnOnce()) {
    set_alarm(MAX_SECONDS);
    match env::var_os("FUZZ_PANICS") {
        Some(folder) => collect_panics(input, Path::new(&folder), run),
        None => run(),
    }
    set_alarm(0);
}

fn collect_panics(input: &[u8], folder: &Path, run: impl FnOnce()) {
    static SEEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let (input, folder) = (input.to_vec(), folder.to_owned());
    panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map_or(String::new(), |place| place.to_string().replace('/', "-"));
        if SEEN.lock().unwrap().insert(place.clone()) {
            eprintln!("{panic}\n{}", std::backtrace::Backtrace::capture());
            fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(format!("at{place}")), &input)).unwrap();
        }
    }));
    let _ = panic::catch_unwind(AssertUnwindSafe(run));
}

/// 0 turns it off. libFuzzer prints the stack of an abort, and keeps the input.
fn set_alarm(seconds: i64) {
    extern "C" fn hung(_: i32) {
        eprintln!("one input has taken {MAX_SECONDS} s");
        process::abort();
    }
    let after = |tv_sec| libc::timeval { tv_sec, tv_usec: 0 };
    // SAFETY: the handler ends the process, and the timer's value outlives the call.
    unsafe {
        libc::signal(libc::SIGPROF, hung as extern "C" fn(i32) as usize);
        libc::setitimer(
            libc::ITIMER_PROF,
            &libc::itimerval { it_interval: after(0), it_value: after(seconds) },
            null_mut(),
        );
    }
}
