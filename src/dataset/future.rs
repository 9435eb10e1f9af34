//! The future table: covariates for the steps after each series' last row.

use std::sync::Arc;

use arrow_buffer::ScalarBuffer;
use foldhash::HashMap;

use super::columns::Cells;
use super::grid::{Extent, Grid, Span};
use super::reading::Precedent;
use super::rows::Rows;
use super::schema::{Covariate, Role, Schema};
use super::{Contents, Dataset, Series, timeline};
use crate::calendar::Calendar;
use crate::config::DataConfig;
use crate::error::{Error, Result, Warning, listing};
use crate::memory;
use crate::table::{Column, Table};
use crate::threads::Threads;

/// The rows of a future table that continue some series of the history.
pub(super) struct Future {
    /// For each key of the history, the cells that continue it.
    continuations: Vec<Option<Span>>,
    /// One for each covariate of the schema. Only the future ones have values.
    covariates: Vec<Option<Ahead>>,
}

/// One covariate of a future table.
pub(super) struct Ahead {
    values: ScalarBuffer<f64>,
    /// Those of the history and of this table, sorted.
    pub(super) categories: Arc<[String]>,
    /// The code among those for each of the history's.
    recoded: Vec<f64>,
}

impl Future {
    /// `sources` gives the history's covariate for each of the schema's. A future table may leave out key columns. Its
    /// rows then hold for every series that matches the rest.
    pub(super) fn new(
        table: &Table,
        past: &Contents,
        (schema, sources): (&Schema, &[usize]),
        config: &DataConfig,
        threads: Threads,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let config = &schema.style.settings_for(table, config);
        warnings.extend_from_slice(table.warnings());
        let covariates = schema.covariates.iter().filter(|covariate| covariate.role == Role::Future);
        let values: Vec<&Column> = covariates.map(|c| table.require(&c.name, "data.future")).collect::<Result<_>>()?;
        let keys: Vec<Option<&Column>> = schema.series.iter().map(|name| table.column(name)).collect();
        let present: Vec<&Column> = keys.iter().flatten().copied().collect();
        if present.len() < keys.len() && past.spans.len() > 1 {
            let absent = schema.series.iter().zip(&keys).filter(|(_, column)| column.is_none());
            let absent = listing(absent.map(|(name, _)| format!("`{name}`")));
            let message =
                format!("the future table has no column {absent}, so series that differ only there share its rows");
            warnings.push(Warning::new("shared_future", message));
        }
        let (calendar, order) = (&schema.calendar, schema.style.date_order);
        let precedent = Precedent { calendar, continued: &past.spans, order };
        let time = precedent.times(table, table.require(&schema.time, "data.time")?, config, warnings)?;
        let mut rows = Rows::new(table, time, &present, config, threads)?;
        timeline::adopt(&mut rows, calendar, &values, warnings)?;

        let mut groups: HashMap<Vec<Option<&str>>, usize> = HashMap::default();
        let everything = Extent::of_groups(&rows, |_| Ok(Some(0)))?;
        groups.extend(everything.iter().map(|&(group, extent)| (rows.keys.of(extent.row as usize).collect(), group)));
        let group_of = |key: usize| {
            let shared = past.keys.of(key).zip(&keys).filter_map(|(label, column)| column.map(|_| label));
            groups.get(&shared.collect::<Vec<_>>()).copied()
        };
        let matches: Vec<Option<usize>> = (0..past.spans.len()).map(group_of).collect();

        let mut reach = memory::filled(rows.groups.count, 0, "the series")?;
        everything.iter().for_each(|&(group, extent)| reach[group] = steps_within_reach(extent.rows as usize));
        let mut wanted = memory::filled(rows.groups.count, (i64::MAX, i64::MIN), "the series")?;
        for (span, group) in past.spans.iter().zip(&matches).filter_map(|(span, group)| Some((span, (*group)?))) {
            let (first, last) = &mut wanted[group];
            (*first, *last) = (span.end().min(*first), span.end().saturating_add(reach[group]).max(*last));
        }
        let locator = rows.locator(calendar)?;
        let extents = Extent::of_groups(&rows, |row| {
            let ((first, last), tick) = (wanted[rows.groups.of(row)], rows.ticks[row]);
            let is_wanted = |step: &i64| (first..=last).contains(step);
            match locator.step(tick) {
                None if is_wanted(&calendar.step_near(tick, &rows.clock)) && !locator.is_day_off(tick) => {
                    Err(rows.off_grid(row, calendar))
                }
                step => Ok(step.filter(is_wanted)),
            }
        })?;
        let grid = Grid::lay_out(&rows, calendar, &extents, |row| locator.step(rows.ticks[row]))?;
        let span_of = |group| extents.binary_search_by_key(&group, |&(group, _)| group).ok().map(|at| grid.spans[at]);
        let continuations = matches.into_iter().map(|group| span_of(group?)).collect();
        let mut values = values.into_iter();
        let covariates = schema.covariates.iter().zip(sources).map(|(covariate, &source)| {
            let Some(column) = (covariate.role == Role::Future).then(|| values.next()).flatten() else {
                return Ok(None);
            };
            let known = covariate.categorical.then_some(&past.covariates[source].categories[..]);
            Ahead::new(&rows, &grid, column, known, warnings).map(Some)
        });
        Ok(Self { continuations, covariates: covariates.collect::<Result<_>>()? })
    }

    pub(super) fn covariate(&self, c: usize) -> Option<&Ahead> {
        self.covariates[c].as_ref()
    }

    /// How many steps it adds to a key's `span`.
    pub(super) fn steps(&self, key: usize, span: &Span) -> usize {
        // One far-off start must not stretch a series whose own future is lacking.
        let steps = |ahead: Span| ahead.end().saturating_sub(span.end()).clamp(0, steps_within_reach(ahead.rows));
        self.continuations[key].map_or(0, steps) as usize
    }

    /// Covariate `c` at a calendar step, or NaN.
    pub(super) fn value(&self, c: usize, key: usize, step: i64) -> f64 {
        let value = || {
            let cells = self.continuations[key]?;
            let at = usize::try_from(step.checked_sub(cells.start)?).ok()?;
            self.covariate(c)?.values[cells.cells()].get(at).copied()
        };
        value().unwrap_or(f64::NAN)
    }
}

impl Ahead {
    /// A category comes with the labels that are `known` from the history.
    fn new(
        rows: &Rows,
        grid: &Grid,
        column: &Column,
        known: Option<&[String]>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let Some(known) = known else {
            let values = Cells::numbers(rows, column, warnings)?.on_grid(rows, grid, column)?;
            return Ok(Self { values, categories: Arc::default(), recoded: Vec::new() });
        };
        let (cells, categories) = Cells::categories(&[&Column::text("", known.iter().map(String::as_str)), column])?;
        let recoded = known.iter().map(|label| categories.partition_point(|other| other < label) as f64).collect();
        Ok(Self { values: cells[1].on_grid(rows, grid, column)?, categories: categories.into(), recoded })
    }

    /// A value of the history, in this table's coding.
    pub(super) fn recode(&self, value: f64) -> f64 {
        if value.is_nan() { value } else { self.recoded.get(value as usize).copied().unwrap_or(value) }
    }
}

/// A forecast needs an unbroken run of steps, so with this many future rows none far past a series' end can matter.
/// Some are kept all the same, for the error that lists what is lacking to be exact.
fn steps_within_reach(rows: usize) -> i64 {
    2 * rows as i64 + 64
}

impl Dataset {
    /// Checks that every future covariate is known for `horizon` steps after each series' end.
    pub(crate) fn require_future(&self, horizon: usize) -> Result<()> {
        let lacks = |series: Series, c: usize, at: usize| series.covariate(c).get(at).is_none_or(|v| v.is_nan());
        self.require_known(&self.schema().covariates, horizon, self.contents.future_offsets.is_some(), &lacks)
    }

    /// The same for any `covariates`, given whether a series `lacks` one of them on a row past its end.
    pub(super) fn require_known(
        &self,
        covariates: &[Covariate],
        horizon: usize,
        has_table: bool,
        lacks: &dyn Fn(Series, usize, usize) -> bool,
    ) -> Result<()> {
        let calendar = &self.schema().calendar;
        let future = || (0..covariates.len()).filter(|&c| covariates[c].role == Role::Future);
        let mut names = Vec::new();
        let mut lacking = Vec::new();
        // Several targets share their covariates.
        for (_, series) in self.all_series().enumerate().filter(|(at, series)| *at == 0 || series.target == 0) {
            let ahead = series.target().len()..series.target().len().saturating_add(horizon);
            let lacks = move |c: usize, at: usize| lacks(series, c, at);
            let mut lacked = future().filter(|&c| ahead.clone().any(|at| lacks(c, at))).peekable();
            if lacked.peek().is_some() {
                names.extend(lacked.filter(|c| !names.contains(c)).collect::<Vec<_>>());
                lacking.push((series, ahead.filter(move |&at| future().any(|c| lacks(c, at)))));
            }
        }
        if lacking.is_empty() {
            return Ok(());
        }
        const SERIES_SHOWN: usize = 5;
        let mut places: Vec<String> = (lacking.iter().take(SERIES_SHOWN))
            .map(|(series, steps)| {
                let times = listing(steps.clone().map(|at| Time(calendar, series.start().saturating_add(at as i64))));
                match self.contents.keys.label(series.key) {
                    _ if self.contents.keys.is_empty() => format!("at {times}"),
                    label => format!("for series `{label}` at {times}"),
                }
            })
            .collect();
        if lacking.len() > SERIES_SHOWN {
            places.push(format!("and for {} more series", lacking.len() - SERIES_SHOWN));
        }
        let names = listing(names.iter().map(|&c| format!("`{}`", covariates[c].name)));
        let advice = if has_table { "add them to the" } else { "give them in a" };
        Err(Error::data(format!(
            "the forecast needs future values of {names}, which are missing {}; {advice} future table",
            places.join("; ")
        )))
    }
}

/// A step that is spelled only if it is shown.
struct Time<'a>(&'a Calendar, i64);

impl std::fmt::Display for Time<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.describe(self.1))
    }
}
