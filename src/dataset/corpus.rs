//! A corpus: the series of several datasets one after another, each dataset on its own calendar.

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Dataset, Series, Timings};
use crate::error::{Error, Result, Warning};
use crate::table::Column;

#[derive(Debug)]
pub(super) struct Corpus {
    parts: Vec<Part>,
    pub(super) warnings: Vec<Warning>,
    pub(super) timings: Timings,
}

/// One dataset of a corpus.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) dataset: Dataset,
    /// The numbers that its series have in the corpus.
    pub(crate) series: Range<usize>,
    /// Of the windows that training draws.
    pub(crate) share: f64,
}

impl Dataset {
    /// Several datasets as one to train Lag-Llama on. They may differ in columns, frequency and length. Training draws
    /// from each in proportion to its weight. Without `weights`, that is its number of series.
    pub fn corpus(datasets: &[Self], weights: Option<&[f64]>) -> Result<Self> {
        let first = datasets.first().ok_or_else(|| Error::argument("a corpus needs at least one table"))?;
        let usual: Vec<f64> = datasets.iter().map(|dataset| dataset.series_count() as f64).collect();
        let weights = weights.unwrap_or(&usual);
        if weights.len() != datasets.len() {
            let (tables, weights) = (datasets.len(), weights.len());
            return Err(Error::argument(format!("the corpus has {tables} tables but {weights} weights")));
        }
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        let total: f64 = weights.iter().map(|weight| weight / heaviest).sum();
        let timings = Timings { read: Default::default(), precompute: Default::default() };
        let mut corpus = Corpus { parts: Vec::new(), warnings: Vec::new(), timings };
        for (index, (dataset, &weight)) in datasets.iter().zip(weights).enumerate() {
            let place = Part::place(index);
            check_part(dataset, weight).map_err(|error| error.at(&place))?;
            let series = corpus.series_count()..corpus.series_count() + dataset.series_count();
            corpus.parts.push(Part { dataset: dataset.clone(), series, share: weight / heaviest / total });
            let placed = |warning: &Warning| Warning::new(&warning.code, format!("{place}: {}", warning.message));
            corpus.warnings.extend(dataset.warnings().iter().map(placed));
            corpus.timings.read += dataset.timings().read;
            corpus.timings.precompute += dataset.timings().precompute;
        }
        let shown = 0..corpus.series_count();
        Ok(Self {
            contents: first.contents.clone(),
            corpus: Some(Arc::new(corpus)),
            shown,
            lengths: None,
            member: None,
        })
    }

    pub(crate) fn is_corpus(&self) -> bool {
        self.corpus.is_some()
    }

    /// Those of a corpus, never truncated. Any other dataset has none.
    pub(crate) fn parts(&self) -> &[Part] {
        self.corpus.as_ref().map_or(&[], |corpus| &corpus.parts)
    }

    /// `what` works on one calendar and one set of keys.
    pub(crate) fn refuse_corpus(&self, what: &str) -> Result<()> {
        if self.is_corpus() {
            return Err(Error::argument(format!("{what} takes one table; only lag_llama trains on a corpus")));
        }
        Ok(())
    }
}

fn check_part(dataset: &Dataset, weight: f64) -> Result<()> {
    if dataset.is_corpus() {
        Err(Error::argument("it is a corpus itself"))
    } else if dataset.group().is_some() {
        Err(Error::argument("it is in a group; make the corpus first, and put that in the group"))
    } else if !(weight > 0.0 && weight.is_finite()) {
        Err(Error::argument(format!("its weight is {weight}, but must be finite and above 0")))
    } else if let Some(covariate) = dataset.schema().covariates.first() {
        let (setting, name) = (covariate.role.setting(), &covariate.name);
        Err(Error::config(format!("{setting} names `{name}`, but a corpus has no covariates")))
    } else {
        Ok(())
    }
}

impl Part {
    /// Its name in messages.
    pub(crate) fn place(index: usize) -> String {
        format!("table {} of the corpus", index + 1)
    }
}

impl Corpus {
    pub(super) fn series_count(&self) -> usize {
        self.parts.last().map_or(0, |part| part.series.end)
    }

    pub(super) fn series(&self, index: usize) -> Series<'_> {
        let part = &self.parts[self.parts.partition_point(|part| part.series.end <= index)];
        part.dataset.series(index - part.series.start)
    }

    /// Each part keeps its place and its share, even if none of its series is left.
    pub(super) fn subset(&self, series: &Range<usize>) -> Self {
        let within = |inner: &Range<usize>, outer: &Range<usize>| {
            let [start, end] = [inner.start, inner.end].map(|at| at.clamp(outer.start, outer.end) - outer.start);
            start..end
        };
        let parts = self.parts.iter().map(|part| Part {
            dataset: part.dataset.subset(within(series, &part.series)),
            series: within(&part.series, series),
            share: part.share,
        });
        Self { parts: parts.collect(), warnings: self.warnings.clone(), timings: self.timings }
    }

    /// The tables' keys differ, so a series goes by its table's number and its label.
    pub(super) fn key_columns(&self) -> Vec<Column> {
        let tables = (1..).zip(&self.parts).flat_map(|(number, part)| part.series.clone().map(move |_| number));
        let labels: Vec<_> = (0..self.series_count()).map(|index| self.series(index).label()).collect();
        vec![Column::integers("table", tables.collect()), Column::text("series", labels.iter().map(|label| &**label))]
    }

    pub(super) fn describe(&self) -> Value {
        let tables = self.parts.iter().map(|part| {
            let mut table = part.dataset.describe();
            table["share"] = json!(part.share);
            table
        });
        json!({"series": self.series_count(), "tables": tables.collect::<Vec<_>>(), "warnings": self.warnings})
    }
}
