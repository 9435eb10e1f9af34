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
    let layered = json!({"lags": 96, "horizon": 12, "ar_layers": [64], "quantiles": [0.9]});
    let small =
        |kind: &str| json!({"kind": kind, "lags": 12, "horizon": 4, "hidden_size": 16, "layers": 2, "dropout": 0.1});
    let additive = [(json!({}), 1), (json!({"lags": 72, "horizon": 24}), 1), (layered, 2)]
        .map(|(model, threads)| (model, threads, 200));
    let wide = json!({"kind": "nhits", "lags": 64, "horizon": 4, "scaling": "robust"});
    let deep = [wide, small("deepar"), small("tft"), small("lag_llama")].map(|model| (model, 2, 4));
    for (model, threads, run) in additive.into_iter().chain(deep).chain([(json!({"kind": "dlinear"}), 1, 4)]) {
        let mut train =
            json!({"steps": 1000, "batch_size": 128, "learning_rate": 0.01, "validation": 100, "clip_norm": 1});
        if run < 100 {
            (train["epoch_steps"], train["averaging"], train["patience"]) = (json!(2), json!(0.5), json!(99));
        }
        let config =
            Config::from_json(&json!({"model": model, "train": train, "run": {"threads": threads}}).to_string())
                .unwrap();
        let start = ALLOCATIONS.load(Ordering::Relaxed);
        let mut trainer = Trainer::new(&Dataset::new(&table, &config).unwrap(), &config).unwrap();
        trainer.advance(run, 0).unwrap();
        assert!(ALLOCATIONS.load(Ordering::Relaxed) > start, "the allocator does not count");
        // The pool's and the harness's threads allocate when they start, which may be late. What a
        // step or an epoch allocated would show in every one of these runs of several epochs.
        let counts = [2, 3, 4].map(|runs| {
            let before = ALLOCATIONS.load(Ordering::Relaxed);
            assert_eq!(trainer.advance(run, 0).unwrap().step, runs * run);
            ALLOCATIONS.load(Ordering::Relaxed) - before
        });
        assert!(counts.contains(&0), "{counts:?} allocations with {model}");
        assert!(trainer.profile().to_json().contains(&format!(r#""threads":{threads},"device""#)));
    }

    let model = json!({"kind": "lag_llama", "lags": 2, "hidden_size": 4, "layers": 1, "lag_steps": [1, 40]});
    let train = json!({"steps": 100, "batch_size": 4, "epoch_steps": 10, "validation": 5});
    let config = Config::from_json(&json!({"model": model, "train": train}).to_string()).unwrap();
    let dataset = Dataset::new(&table, &config).unwrap();
    let mut trainer = Trainer::new(&Dataset::corpus(&[dataset.clone(), dataset], None).unwrap(), &config).unwrap();
    let counts = [(); 4].map(|()| {
        let before = ALLOCATIONS.load(Ordering::Relaxed);
        trainer.advance(20, 0).unwrap();
        ALLOCATIONS.load(Ordering::Relaxed) - before
    });
    assert!(counts.contains(&0), "{counts:?} allocations on an augmented corpus");
}
