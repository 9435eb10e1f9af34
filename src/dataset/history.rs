//! A dataset as the history that a model continues, with the future table that follows it.

use std::ops::Range;

use super::future::Future;
use super::output::TimeFormat;
use super::schema::{Covariate, Role, Schema};
use super::{Contents, CovariateValues, Dataset, Series};
use crate::config::DataConfig;
use crate::error::{Error, Result, Warning, listing};
use crate::memory;
use crate::table::{Table, same_name};
use crate::threads::Threads;

/// It reads none of the dataset's values until a part is asked for.
pub(crate) struct History {
    dataset: Dataset,
    schema: Schema,
    time: TimeFormat,
    /// The dataset's covariate for each of the schema's. It may have more.
    sources: Vec<usize>,
    future: Option<Future>,
    warnings: Vec<Warning>,
    threads: Threads,
}

impl History {
    /// `schema` is the model's, and `config` says how to read the future table.
    pub(crate) fn new(
        dataset: &Dataset,
        future: Option<&Table>,
        schema: &Schema,
        config: &DataConfig,
        threads: Threads,
    ) -> Result<Self> {
        dataset.refuse_corpus("a forecast")?;
        let sources = sources(dataset.schema(), schema)?;
        let schema = Schema { style: dataset.schema().style.or(schema.style), ..schema.clone() };
        let future = future.filter(|table| table.rows() > 0);
        if future.is_some() && !schema.covariates.iter().any(|covariate| covariate.role == Role::Future) {
            return Err(Error::config("there is a future table, but data.future names no covariate to read from it"));
        }
        let mut warnings = dataset.warnings().to_vec();
        let read = |table| Future::new(table, &dataset.contents, (&schema, &sources), config, threads, &mut warnings);
        let future = future.map(read).transpose().map_err(|error| error.at("the future table"))?;
        Ok(Self {
            dataset: dataset.clone(),
            schema,
            time: dataset.contents.time.clone(),
            sources,
            future,
            warnings,
            threads,
        })
    }

    /// Gives the times of every part one type, which holds `horizon` steps after the latest series' end.
    pub(crate) fn reaching(mut self, horizon: usize) -> Result<Self> {
        let end = self.dataset.contents.spans.iter().map(|span| span.end()).max().unwrap_or(0);
        // A time that no type holds is the fault of the part that has it.
        if let Ok(latest) = self.dataset.time_column(None, &[end.saturating_add(horizon as i64 - 1)]) {
            self.time.column = latest.widened().take(&[])?;
        }
        Ok(self)
    }

    /// Its series, with the dataset's own covariates.
    pub(crate) fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    /// Checks that every future covariate is known for `horizon` steps after each series' end.
    pub(crate) fn require_future(&self, horizon: usize) -> Result<()> {
        let lacks = |series: Series, c: usize, at: usize| {
            let step = series.start().saturating_add(at as i64);
            self.future.as_ref().is_none_or(|future| {
                at - series.len >= future.steps(series.key, series.span()) || future.value(c, series.key, step).is_nan()
            })
        };
        self.dataset.require_known(&self.schema.covariates, horizon, self.future.is_some(), &lacks)
    }

    /// Some of the series, in the model's columns, with the warnings and the categories of all. Only their future
    /// covariates are copied.
    pub(crate) fn part(&self, series: Range<usize>) -> Result<Dataset> {
        let (whole, targets) = (&*self.dataset.contents, self.schema.targets.len());
        let view = self.dataset.subset(series);
        let series = view.verify_on(self.threads).map(|()| view.shown)?;
        let keys = series.start / targets..series.end.div_ceil(targets);
        let rows: Vec<usize> = keys.clone().collect();
        let future_offsets = self.future.as_ref().map(|future| {
            let lens = keys.clone().map(|key| whole.spans[key].len + future.steps(key, &whole.spans[key]));
            [0].into_iter().chain(lens).scan(0, |end, len| Some(*end + len).inspect(|next| *end = *next)).collect()
        });
        let covariates = (0..self.sources.len()).map(|c| self.covariate(c, keys.clone()));
        let part = Dataset::whole(Contents {
            config: whole.config.clone(),
            schema: self.schema.clone(),
            time: self.time.clone(),
            keys: whole.keys.take(&rows),
            key_columns: whole.key_columns.iter().map(|column| column.take(&rows)).collect::<Result<_>>()?,
            spans: whole.spans[keys.clone()].to_vec(),
            future_offsets,
            targets: whole.targets.clone(),
            weight: None,
            covariates: covariates.collect::<Result<_>>()?,
            warnings: self.warnings.clone(),
            repeated: whole.repeated.clone(),
            stored: None,
            ..*whole
        });
        Ok(part.subset(series.start - keys.start * targets..series.end - keys.start * targets))
    }

    fn covariate(&self, c: usize, keys: Range<usize>) -> Result<CovariateValues> {
        let (spans, own) = (&self.dataset.contents.spans, &self.dataset.contents.covariates[self.sources[c]]);
        let Some((future, ahead)) = self.future.as_ref().and_then(|future| Some((future, future.covariate(c)?))) else {
            let is_static = self.schema.covariates[c].role == Role::Static;
            let values = if is_static { own.values.cells[keys].to_vec().into() } else { own.values.clone() };
            return Ok(CovariateValues { values, categories: own.categories.clone() });
        };
        let len = keys.clone().map(|key| spans[key].len + future.steps(key, &spans[key])).sum();
        let mut values = memory::reserved(len, "a future covariate")?;
        for (key, span) in keys.map(|key| (key, &spans[key])) {
            values.extend(own.values.of(span).iter().map(|&value| ahead.recode(value)));
            values.extend((span.end()..).take(future.steps(key, span)).map(|step| future.value(c, key, step)));
        }
        Ok(CovariateValues { values: values.into(), categories: ahead.categories.clone() })
    }
}

/// Checks that a dataset's `own` schema suits the model's, and finds each of the model's covariates in it.
fn sources(own: &Schema, model: &Schema) -> Result<Vec<usize>> {
    let refusal = |fault: String| {
        Error::data(format!(
            "the dataset does not suit the model: {fault}; prepare it with the model's `data` settings"
        ))
    };
    let times = [own, model].map(|schema| std::slice::from_ref(&schema.time));
    for (setting, [has, wants]) in
        [("time", times), ("series", [&own.series, &model.series]), ("target", [&own.targets, &model.targets])]
    {
        if has.len() != wants.len() || has.iter().zip(wants).any(|(has, wants)| !same_name(has, wants)) {
            let [has, wants] = [has, wants].map(listing);
            return Err(refusal(format!("its data.{setting} is [{has}], and the model's is [{wants}]")));
        }
    }
    if own.calendar != model.calendar {
        let [has, wants] = [&own.calendar, &model.calendar].map(|calendar| calendar.in_full());
        return Err(refusal(format!("it has {has}, and the model has {wants}")));
    }
    let kind = |Covariate { role, categorical, .. }: &Covariate| {
        format!("{role} and {}", if *categorical { "categorical" } else { "numeric" })
    };
    let source = |wanted: &Covariate| {
        let (name, all) = (&wanted.name, || own.covariates.iter());
        let exact = all().position(|own| own.name == *name);
        let Some(c) = exact.or_else(|| all().position(|own| same_name(&own.name, name))) else {
            return Err(refusal(format!("it has no covariate `{name}` for {}", wanted.role.setting())));
        };
        match [&own.covariates[c], wanted].map(kind) {
            [is, was] if is == was => Ok(c),
            [is, was] => Err(refusal(format!("its covariate `{name}` is {is}, and the model's is {was}"))),
        }
    };
    model.covariates.iter().map(source).collect()
}
