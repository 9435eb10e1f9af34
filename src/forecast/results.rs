//! A backtest's forecasts, and their errors overall, by series and by step ahead.

use serde_json::{Map, Value};

use super::engine::{Outputs, output_columns};
use super::metrics::{Errors, QuantileErrors, naive_error, seasonal_naive};
use super::points::{Point, Points, Request};
use crate::config::{Config, ModelConfig};
use crate::dataset::Dataset;
use crate::error::{Error, Result};
use crate::memory;
use crate::table::{Column, Table};

#[derive(Clone, Copy, Default)]
struct Scores {
    model: Errors,
    quantiles: QuantileErrors,
    baseline: Errors,
    naive: Errors,
}

pub(super) struct Results {
    dataset: Dataset,
    config: ModelConfig,
    /// Each has the same number of origins.
    requests: Vec<Request>,
    outputs: Outputs,
}

impl Results {
    pub(super) fn new(dataset: &Dataset, config: &Config, requests: Vec<Request>) -> Result<Self> {
        let held_out = |request: &Request| &dataset.series(request.series).target()[request.origins.start..];
        if requests.iter().flat_map(held_out).all(|value| value.is_nan()) {
            return Err(Error::data("the holdout has no observed value to compare forecasts with"));
        }
        let len =
            requests.iter().map(|request| request.origins().len()).sum::<usize>().saturating_mul(config.model.horizon);
        let outputs = (0..=config.model.quantiles.len())
            .map(|_| memory::filled(len, 0.0, "the backtest's forecasts"))
            .collect::<Result<_>>()?;
        Ok(Self { dataset: dataset.clone(), config: config.model.clone(), requests, outputs })
    }

    /// Stores the forecasts of `requests`, which start at each series' origin number `first`.
    pub(super) fn record(&mut self, first: usize, requests: &[Request], outputs: &Outputs) {
        for (all, new) in self.outputs.iter_mut().zip(outputs) {
            let each = all.len() / self.requests.len();
            for (request, new) in requests.iter().zip(new.chunks(new.len() / requests.len())) {
                let position = self.requests.partition_point(|known| known.series < request.series);
                all[position * each + first * self.config.horizon..][..new.len()].copy_from_slice(new);
            }
        }
    }

    /// In the order of `outputs`.
    fn points(&self) -> Points<'_> {
        Points { dataset: &self.dataset, requests: &self.requests, horizon: self.config.horizon }
    }

    fn scores(&self, groups: usize, group: impl Fn(&Point) -> usize) -> Vec<Scores> {
        let season = self.dataset.schema().calendar.season();
        let targets: Vec<&[f64]> =
            self.requests.iter().map(|request| self.dataset.series(request.series).target()).collect();
        let units: Vec<_> = self
            .requests
            .iter()
            .zip(&targets)
            .map(|(request, target)| naive_error(&target[..request.origins.start], season))
            .collect();
        let mut all = vec![Scores::default(); groups];
        for (at, point) in self.points().iter().enumerate() {
            let (history, future) = targets[point.request].split_at(point.origin);
            let (actual, unit, scores) = (future[point.ahead], units[point.request], &mut all[group(&point)]);
            if !actual.is_nan() {
                scores.model.add(actual, self.outputs[0][at], unit);
                scores.quantiles.add(
                    actual,
                    self.config
                        .quantiles
                        .iter()
                        .zip(&self.outputs[1..])
                        .map(|(&quantile, values)| (quantile, values[at])),
                );
                scores.baseline.add(actual, seasonal_naive(history, season, point.ahead), unit);
                scores.naive.add(actual, seasonal_naive(history, 1, 0), unit);
            }
        }
        all
    }

    pub(super) fn overall(&self) -> Map<String, Value> {
        let object = |measures: &[(&str, f64)]| {
            measures.iter().map(|&(name, value)| (name.to_owned(), value.into())).collect::<Map<_, _>>()
        };
        let scores = self.scores(1, |_| 0)[0];
        let mut overall = object(&[&scores.model.measures()[..], &scores.quantiles.measures()].concat());
        overall.insert("baseline".into(), object(&scores.baseline.measures()).into());
        overall.insert("naive".into(), object(&scores.naive.measures()).into());
        overall
    }

    fn table(&self, keys: Vec<Column>, scores: &[Scores]) -> Result<Table> {
        let mut columns =
            vec![Column::integers("count", scores.iter().map(|scores| scores.model.count as i64).collect())];
        let mut add = |prefix: &str, measures: &dyn Fn(&Scores) -> Vec<(&'static str, f64)>| {
            let rows: Vec<_> = scores.iter().map(measures).collect();
            for (index, (name, _)) in rows[0].iter().enumerate() {
                columns.push(Column::floats(&format!("{prefix}{name}"), rows.iter().map(|row| row[index].1).collect()));
            }
        };
        add("", &|scores| scores.model.measures().into());
        if !self.config.quantiles.is_empty() {
            add("", &|scores| scores.quantiles.measures().into());
        }
        add("baseline_", &|scores| scores.baseline.measures().into());
        Table::new(keys.iter().cloned().chain(columns.into_iter().map(|column| column.apart_from(&keys))).collect())
    }

    pub(super) fn by_series(&self) -> Result<Table> {
        let series: Vec<u32> = self.requests.iter().map(|request| request.series as u32).collect();
        self.table(self.dataset.key_columns(&series)?, &self.scores(series.len(), |point| point.request))
    }

    pub(super) fn by_step(&self) -> Result<Table> {
        let steps = Column::integers("step", (1..=self.config.horizon as i64).collect());
        self.table(vec![steps], &self.scores(self.config.horizon, |point| point.ahead))
    }

    pub(super) fn forecasts(&self) -> Result<Table> {
        let values = [self.points().actual()?].into_iter().chain(output_columns(&self.config, self.outputs.clone()));
        self.points().table(true, values)
    }
}
