use serde_json::{Value, json};

use super::*;
use crate::loader::{Batch, DType};

fn fixture(name: &str) -> String {
    format!("{}/tests/data/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn samples(arrays: Vec<HostArray>, options: Value) -> Result<Samples> {
    Samples::new(arrays, &serde_json::from_value(options).unwrap())
}

#[track_caller]
fn assert_gives(source: &dyn BatchSource, items: &[usize]) {
    let batch = Batch::of(source, items).unwrap();
    let x: Vec<f32> = items.iter().flat_map(|item| (0..6).map(move |at| (10 * item + at) as f32)).collect();
    let y: Vec<i64> = items.iter().map(|item| (item * item) as i64).collect();
    assert_eq!(batch.arrays[0].shape, [items.len() as i64, 2, 3]);
    assert_eq!((batch.arrays[0].values::<f32>(), batch.arrays[1].values::<i64>()), (&x[..], &y[..]));
}

#[test]
fn rows_are_the_same_with_a_cache_without_one_and_with_one_of_the_coming_items() {
    let open =
        |cache_mb: u32| samples(vec![], json!({ "files": [{ "path": fixture("samples.h5") }], "cache_mb": cache_mb }));
    let (cached, bare) = (open(1).unwrap(), open(0).unwrap());
    let narrowed = bare.narrowed(vec![19, 3, 0, 7, 18, 3, 5]).unwrap().unwrap();
    for source in [&cached, &bare, &*narrowed] as [&dyn BatchSource; 3] {
        assert_gives(source, &[19, 3, 3, 7]);
        assert_gives(source, &[0, 18, 5]);
    }
}

#[test]
fn the_cache_is_shared_within_its_budget() {
    let bare = samples(vec![], json!({ "files": [{ "path": fixture("samples.h5") }], "cache_mb": 0 })).unwrap();
    let share = |budget| {
        let mut origins = bare.origins.clone();
        let foresight = share_cache(&mut origins, budget).unwrap();
        (origins.iter().filter(|origin| matches!(origin, Origin::File(_, Some(_)))).count(), foresight)
    };
    let (x, y) = (480 + 4 * Cache::BLOCK_BYTES, 160 + Cache::BLOCK_BYTES);
    assert_eq!(share(x + y), (2, 0));
    assert_eq!(share(4 * y), (1, 3 * y / 2 / (24 + 8 + Cache::BLOCK_BYTES)));
    assert_eq!(share(0), (0, 0));
}

#[test]
fn arrays_and_files_mix_and_must_agree() {
    let x: &'static [f32] = (0..120).map(|at| (10 * (at / 6) + at % 6) as f32).collect::<Vec<_>>().leak();
    let host = |name: &str, shape: &[usize]| {
        vec![HostArray::new(name.into(), DType::F32, shape.to_vec(), bytemuck::cast_slice(x))]
    };
    let options = json!({ "files": [{ "path": fixture("y.npy") }] });
    assert_gives(&samples(host("x", &[20, 2, 3]), options.clone()).unwrap(), &[4, 19, 0]);
    let refusal = |arrays| samples(arrays, options.clone()).err().unwrap().to_string();
    assert!(refusal(host("x", &[40, 3])).starts_with("`y` has 20 rows, but `x` has 40"));
    assert!(refusal(host("y", &[20, 6])).starts_with("several fields are called `y`"));
}

#[test]
fn a_file_that_shrinks_is_an_error_even_for_cached_rows() {
    let copy = tempfile::NamedTempFile::new().unwrap();
    std::fs::copy(fixture("samples.h5"), &copy).unwrap();
    let source = samples(vec![], json!({ "files": [{ "path": copy.path() }] })).unwrap();
    assert_gives(&source, &[1]);
    copy.as_file().set_len(100).unwrap();
    let error = Batch::of(&source, &[1]).err().unwrap();
    assert!(error.message().contains("dataset `/x`: the file is cut short"), "{error}");
}
