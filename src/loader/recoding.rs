//! From a dataset's codes for a covariate's categories to a model's.

use std::cell::LazyCell;

use crate::dataset::{Dataset, Spellings};

pub(crate) struct Recoding<'a> {
    labels: &'a [String],
    /// The dataset's codes that occur, ascending, where a view holds few of its table's. Otherwise all count.
    held: Option<Vec<usize>>,
    /// For each that counts, and NaN where the model has not seen it.
    codes: Vec<f32>,
}

impl<'a> Recoding<'a> {
    /// The model's code for each of `labels`, NaN for those that it has not seen.
    pub(crate) fn of_labels<'l>(levels: &[String], labels: impl Iterator<Item = &'l String>) -> Vec<f32> {
        let known: foldhash::HashMap<&String, u32> = levels.iter().zip(0..).collect();
        let spellings = LazyCell::new(|| Spellings::of(levels.iter().zip(0u32..)));
        let code = |label: &String| known.get(label).copied().or_else(|| spellings.find(label));
        labels.map(|label| code(label).map_or(f32::NAN, |code| code as f32)).collect()
    }

    /// `levels` are the categories that the model knows for covariate number `covariate`.
    pub(crate) fn new(levels: &[String], dataset: &'a Dataset, covariate: usize) -> Self {
        let labels = dataset.categories(covariate);
        // A fleet comes here for each series, and must not pay each time for the labels of all.
        let values = || dataset.all_series().flat_map(|series| series.covariate(covariate));
        let held = values().nth(labels.len()).is_none().then(|| {
            let mut held: Vec<usize> = values().filter(|code| !code.is_nan()).map(|&code| code as usize).collect();
            held.sort_unstable();
            held.dedup();
            held
        });
        let codes = match &held {
            Some(held) => Self::of_labels(levels, held.iter().map(|&code| &labels[code])),
            None => Self::of_labels(levels, labels.iter()),
        };
        Self { labels, held, codes }
    }

    /// The model's code for one of the covariate's values. NaN is missing or unseen.
    #[inline]
    pub(crate) fn code(&self, value: f64) -> f32 {
        if value.is_nan() { f32::NAN } else { self.codes[self.place(value)] }
    }

    /// The labels of those of the covariate's `values` that the model has not seen, each once.
    pub(crate) fn unseen<'v>(&self, values: impl Iterator<Item = &'v f64>) -> Vec<&'a String> {
        let mut occurs = vec![false; self.codes.len()];
        values.filter(|value| !value.is_nan()).for_each(|&value| occurs[self.place(value)] = true);
        (0..occurs.len())
            .filter(|&place| occurs[place] && self.codes[place].is_nan())
            .map(|at| self.label(at))
            .collect()
    }

    #[inline]
    fn place(&self, value: f64) -> usize {
        self.held.as_ref().map_or(value as usize, |held| held.partition_point(|&code| code < value as usize))
    }

    fn label(&self, place: usize) -> &'a String {
        &self.labels[self.held.as_ref().map_or(place, |held| held[place])]
    }
}
