//! The dataset handle.

use std::ffi::c_char;

use super::config::parse;
use super::error::ferrocast_error;
use super::ffi::{CText, free, give, give_text, items, json, required};
use super::table::ferrocast_table;
use crate::Dataset;

/// Series sorted onto their calendar, ready to train on. Immutable.
pub struct ferrocast_dataset(pub(super) Dataset);

impl From<Dataset> for ferrocast_dataset {
    fn from(inner: Dataset) -> Self {
        Self(inner)
    }
}

/// Prepares a table by the `data` section of `config`.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_dataset_new(
    table: Option<&ferrocast_table>,
    config: CText,
    out: Option<&mut *mut ferrocast_dataset>,
) -> *mut ferrocast_error {
    give(out, || Dataset::new(&required(table, "table")?.table, &parse(&config)?))
}

/// Opens the dataset that a preparer wrote to the folder at `path`. Its rows stay on disk, and later appends do not
/// change what it shows. It keeps its own `data` section, which a fit's settings may repeat but not contradict.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_dataset_open(
    path: CText,
    out: Option<&mut *mut ferrocast_dataset>,
) -> *mut ferrocast_error {
    give(out, || Dataset::open(path.path()?))
}

/// Joins `count` datasets into one on which to train Lag-Llama. They may differ in columns, frequency and length, and
/// may be freed afterwards. Training draws from each in proportion to its weight. If `weights` is NULL, that is its
/// number of series.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_dataset_corpus(
    datasets: *const *const ferrocast_dataset,
    weights: *const f64,
    count: usize,
    out: Option<&mut *mut ferrocast_dataset>,
) -> *mut ferrocast_error {
    give(out, || {
        // SAFETY: the host lends `count` pointers, each NULL or a live handle.
        let handles: &[Option<&ferrocast_dataset>] = unsafe { items(datasets.cast(), count, "datasets") }?;
        // SAFETY: the host lends NULL or `count` numbers.
        let weights = (!weights.is_null()).then(|| unsafe { items(weights.cast(), count, "weights") }).transpose()?;
        let own = |(index, &handle)| {
            required(handle, &format!("datasets[{index}]")).map(|it: &ferrocast_dataset| it.0.clone())
        };
        Dataset::corpus(&handles.iter().enumerate().map(own).collect::<Result<Vec<_>, _>>()?, weights)
    })
}

/// How the data was understood, as JSON: column roles, frequency, series and gaps.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_dataset_describe(
    dataset: Option<&ferrocast_dataset>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || Ok(json(required(dataset, "dataset")?.0.describe())))
}

/// The warnings about the data, as a JSON array of {code, message}.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_dataset_warnings(
    dataset: Option<&ferrocast_dataset>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || Ok(json(required(dataset, "dataset")?.0.warnings())))
}

/// A row for each series: the series columns, rows, missing, status.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_dataset_status(
    dataset: Option<&ferrocast_dataset>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || Ok(required(dataset, "dataset")?.0.status()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_dataset_free(dataset: Option<Box<ferrocast_dataset>>) {
    free(dataset);
}
