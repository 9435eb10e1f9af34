//! A forecast on its way out: whole from a table, and part by part from a prepared dataset.

use std::path::Path;

use ferrocast::{Config, Dataset, Forecast, Parts, Predictor, Result, Table};

use crate::console::Console;
use crate::files;

/// What `forecast` and `predict` continue.
pub(super) enum History {
    Table(Table),
    Prepared(Dataset),
}

impl History {
    pub(super) fn read(path: &Path, config: &Config) -> Result<Self> {
        match Dataset::is_prepared(path) {
            true => Dataset::open(path).map(Self::Prepared),
            false => files::read_table(path, config).map(Self::Table),
        }
    }

    pub(super) fn dataset(&self, config: &Config) -> Result<Dataset> {
        match self {
            Self::Table(table) => Dataset::new(table, config),
            Self::Prepared(dataset) => Ok(dataset.clone()),
        }
    }
}

/// Only the first part is kept. The others are made again for each further output that needs them.
pub(super) struct Forecasts<'a> {
    pub(super) first: Forecast,
    /// Those after the first, until an output has taken them.
    rest: Option<Parts>,
    /// Starts a prepared dataset's parts, if it has several.
    again: Option<Box<dyn Fn() -> Result<Parts> + 'a>>,
}

impl<'a> Forecasts<'a> {
    pub(super) fn new(
        mut predictor: Predictor,
        history: &'a History,
        future: Option<&'a Table>,
        is_hindcast: bool,
    ) -> Result<Self> {
        let dataset = match history {
            History::Prepared(dataset) => dataset,
            History::Table(table) => {
                let first = if is_hindcast { predictor.hindcast(table) } else { predictor.predict(table, future) }?;
                return Ok(Self { first, rest: None, again: None });
            }
        };
        let start = move || match is_hindcast {
            true => predictor.hindcast_parts(dataset, 0),
            false => predictor.predict_parts(dataset, future, 0),
        };
        let mut parts = start()?;
        let first = parts.next().expect("a dataset has a series")?;
        let again = (parts.size_hint().0 > 0).then(|| Box::new(start) as _);
        Ok(Self { first, rest: Some(parts), again })
    }

    /// The table that `pick` takes from each part after the first.
    pub(super) fn rest(
        &mut self,
        pick: impl Fn(&Forecast) -> Result<Table>,
        console: &mut Console,
    ) -> Result<impl Iterator<Item = Result<Table>>> {
        let (parts, known) = match self.rest.take() {
            None => (self.again.as_ref().map(|start| start()).transpose()?, 1),
            rest => (rest, 0),
        };
        let rest = parts.into_iter().flatten().skip(known);
        Ok(rest.map(move |part| pick(&part.inspect(|part| console.warn(part.warnings()))?)))
    }

    /// The part to draw.
    pub(super) fn drawn(&self, plot: &Path, console: &Console) -> Result<&Forecast> {
        if self.again.is_some() {
            let count = self.first.status()?.rows();
            console.note(format_args!("{} draws on the first {count} series only", plot.display()));
        }
        Ok(&self.first)
    }
}
