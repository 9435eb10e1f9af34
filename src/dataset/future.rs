//! The future table: covariates for the steps after each series' last row.

use foldhash::HashMap;

use super::columns::Cells;
use super::grid::{Extent, Grid, Span};
use super::reading::Precedent;
use super::rows::Rows;
use super::schema::{Role, Schema};
use super::{Dataset, timeline};
use crate::calendar::Calendar;
use crate::config::DataConfig;
use crate::error::{Error, Result, Warning, listing};
use crate::memory;
use crate::table::{Column, Table};

/// The rows of a future table that continue some series of the history.
pub(super) struct Future<'a> {
    pub(super) rows: Rows<'a>,
    grid: Grid,
    /// For each series of the history, the span of `grid` that continues it.
    continuations: Vec<Option<Span>>,
}

impl<'a> Future<'a> {
    /// A future table may leave out key columns. Its rows then hold for every series that matches the rest.
    pub(super) fn new(
        table: &'a Table,
        config: &'a DataConfig,
        history: &Rows<'a>,
        past: &Grid,
        schema: &Schema,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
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
        let (calendar, order) = (&schema.calendar, history.table.style().or(schema.style).date_order);
        let precedent = Precedent { calendar, continued: &past.spans, order };
        let time = precedent.times(table, table.require(&schema.time, "data.time")?, config, warnings)?;
        let mut rows = Rows::new(table, &time, &present, config, history.threads)?;
        timeline::adopt(&mut rows, calendar, &values, warnings)?;

        let mut groups: HashMap<Vec<Option<&str>>, usize> = HashMap::default();
        let everything = Extent::of_groups(&rows, |_| Ok(Some(0)))?;
        groups.extend(everything.iter().map(|&(group, extent)| (rows.keys.of(extent.row as usize).collect(), group)));
        let group_of = |row: usize| {
            let shared = history.keys.of(row).zip(&keys).filter_map(|(label, column)| column.map(|_| label));
            groups.get(&shared.collect::<Vec<_>>()).copied()
        };
        let matches: Vec<Option<usize>> = past.key_rows.iter().map(|&row| group_of(row)).collect();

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
        Ok(Self { rows, grid, continuations })
    }

    /// Where each series starts in a covariate that [`Self::extend`] has made, and where the last one ends.
    pub(super) fn offsets(&self, past: &Grid) -> Vec<usize> {
        let mut offsets = vec![0];
        for (at, (span, ahead)) in past.spans.iter().zip(&self.continuations).enumerate() {
            // One far-off start must not stretch a series whose own future is lacking.
            let steps = ahead
                .map_or(0, |ahead| ahead.end().saturating_sub(span.end()).clamp(0, steps_within_reach(ahead.rows)));
            offsets.push(offsets[at] + span.len + steps as usize);
        }
        offsets
    }

    /// A covariate on the history's grid, with each series continued from `cells` of this table.
    pub(super) fn extend(&self, past: &Grid, history: &[f64], column: &Column, cells: &Cells) -> Result<Vec<f64>> {
        let (future, offsets) = (cells.on_grid(&self.rows, &self.grid, column)?, self.offsets(past));
        let mut values = memory::reserved(offsets[past.spans.len()], "a future covariate")?;
        for ((span, ahead), &end) in past.spans.iter().zip(&self.continuations).zip(&offsets[1..]) {
            values.extend_from_slice(&history[span.cells()]);
            let at = |step: i64| {
                let ahead = ahead.as_ref()?;
                future[ahead.cells()].get(usize::try_from(step.checked_sub(ahead.start)?).ok()?).copied()
            };
            let steps = (span.end()..).take(end - values.len());
            values.extend(steps.map(|step| at(step).unwrap_or(f64::NAN)));
        }
        Ok(values)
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
        let (covariates, calendar) = (&self.schema().covariates, &self.schema().calendar);
        let future = || (0..covariates.len()).filter(|&c| covariates[c].role == Role::Future);
        let mut names = Vec::new();
        let mut lacking = Vec::new();
        // Several targets share their covariates.
        for (_, series) in self.all_series().enumerate().filter(|(at, series)| *at == 0 || series.target == 0) {
            let ahead = series.target().len()..series.target().len().saturating_add(horizon);
            let lacks = move |c: usize, at: usize| series.covariate(c).get(at).is_none_or(|value| value.is_nan());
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
        let advice = if self.contents.future_offsets.is_some() { "add them to the" } else { "give them in a" };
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
