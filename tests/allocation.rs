//! A training step allocates nothing. The allocator counts for the whole process, so this file
//! holds one test.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use ferrocast::{Column, Config, Dataset, Table, TimeUnit, Trainer};
use serde_json::json;

struct Counting;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller keeps the contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn steps_epochs_and_validation_allocate_nothing() {
    let hours = Column::times("ds", (0..2000).map(|hour| hour * 3600).collect(), TimeUnit::Seconds, None).unwrap();
    let table =
        Table::new(vec![hours, Column::floats("y", (0..2000).map(|hour| f64::from(hour * hour % 97)).collect())])
            .unwrap();
    let deep = json!({"lags": 96, "horizon": 12, "ar_layers": [64], "quantiles": [0.9]});
    for (model, threads) in [(json!({}), 1), (json!({"lags": 72, "horizon": 24}), 1), (deep, 2)] {
        let train = json!({"steps": 1000, "batch_size": 128, "learning_rate": 0.01, "validation": 100, "clip_norm": 1});
        let config =
            Config::from_json(&json!({"model": model, "train": train, "run": {"threads": threads}}).to_string())
                .unwrap();
        let start = ALLOCATIONS.load(Ordering::Relaxed);
        let mut trainer = Trainer::new(&Dataset::new(&table, &config).unwrap(), &config).unwrap();
        trainer.advance(100, 0).unwrap();
        assert!(ALLOCATIONS.load(Ordering::Relaxed) > start, "the allocator does not count");
        // The pool's and the harness's threads allocate when they start, which may be late. What a
        // step or an epoch allocated would show in every one of these runs of a dozen epochs.
        let counts = [300, 500, 700].map(|end| {
            let before = ALLOCATIONS.load(Ordering::Relaxed);
            assert_eq!(trainer.advance(200, 0).unwrap().step, end);
            ALLOCATIONS.load(Ordering::Relaxed) - before
        });
        assert!(counts.contains(&0), "{counts:?} allocations with {model}");
        assert!(trainer.profile().to_json().contains(&format!(r#""threads":{threads},"device""#)));
    }
}
