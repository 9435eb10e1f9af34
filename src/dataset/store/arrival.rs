//! The new rows as a dataset of their own, whose columns are scratch files.

use super::merge::{Pair, pair};
use super::planes::Content;
use super::zones;
use crate::calendar::{Calendar, Locator};
use crate::config::{Config, DataConfig};
use crate::dataset::columns::Cells;
use crate::dataset::distinct::distinct;
use crate::dataset::grid::{Extent, Grid};
use crate::dataset::plane::Plane;
use crate::dataset::rows::Rows;
use crate::dataset::schema::{Roles, Schema, USUAL_KEY};
use crate::dataset::{Contents, census, timeline};
use crate::error::{Error, Result, Warning};
use crate::table::{Column, Spool, Table};
use crate::threads::Threads;

pub(super) struct Arrival<'a> {
    pub(super) rows: Rows<'a>,
    pub(super) grid: Grid,
    pub(super) contents: Contents,
    /// In the order of the file.
    pub(super) planes: Vec<Plane>,
    /// Each key of the dataset to be, in order.
    pub(super) pairs: Vec<Pair>,
}

/// The spool's rows as one table, with the roles of its columns in a schema that has no calendar yet. They are those of
/// `earlier` rows, if there are any.
pub(super) fn assemble(
    spool: Spool,
    config: &DataConfig,
    earlier: Option<&Contents>,
) -> Result<(Table, Schema, Vec<Warning>)> {
    let (assembly, mut noticed) = (spool.close()?, Vec::new());
    let sample = assembly.sample().clone();
    let roles = match earlier {
        Some(old) if old.config.series.is_none() && old.keys.is_empty() && sample.column(USUAL_KEY).is_some() => {
            return Err(Error::data(format!(
                "the new rows have a column `{USUAL_KEY}`, but the dataset is one series without a key; leave the \
                 column out, or prepare the dataset again with it"
            )));
        }
        Some(old) => Roles::find_weighted(&sample, &old.schema)?,
        None => Roles::choose(&sample, config, &mut noticed)?,
    };
    let covariates = |categorical: bool| {
        roles.covariates.iter().filter(move |(_, own)| own.categorical == categorical).map(|(column, _)| *column)
    };
    let labels: Vec<&Column> = roles.series.iter().copied().chain(covariates(true)).collect();
    let numbers: Vec<&Column> = roles.targets.iter().copied().chain(roles.weight).chain(covariates(false)).collect();
    let follows_integers = earlier.is_some_and(|old| old.schema.calendar.is_integers());
    let table = assembly.finish(roles.time, follows_integers, &labels, &numbers)?;
    let warnings = [table.warnings(), &noticed].concat();
    Ok((table, roles.schema(Calendar::SECONDS, sample.style()), warnings))
}

impl<'a> Arrival<'a> {
    /// The first rows of a dataset.
    pub(super) fn first(table: &'a Table, roles: &Roles, config: &'a Config, warnings: Vec<Warning>) -> Result<Self> {
        let (rows, grid, mut contents) = Contents::infer(table, roles, config, warnings)?;
        contents.warnings.extend(census::empty_series(&contents));
        let pairs = (0..contents.spans.len()).map(|key| Pair::new(None, Some(key))).collect();
        Self::new(rows, grid, contents, roles, pairs)
    }

    /// Rows that join those of `old`. Each of its series reaches to touch the one that it continues.
    pub(super) fn later(
        table: &'a Table,
        roles: &Roles,
        config: &'a Config,
        mut warnings: Vec<Warning>,
        old: &Contents,
    ) -> Result<Self> {
        let calendar = &old.schema.calendar;
        let mut rows = Rows::new(table, roles.time.clone(), &roles.series, &config.data, Threads::new(&config.run))?;
        rows.earlier = old.spans.iter().map(|span| span.rows).sum::<usize>().max(1);
        rows.keys.respell(&old.keys);
        let zone = rows.clock.zone.clone();
        timeline::adopt(&mut rows, calendar, &roles.values(), &mut warnings)?;
        let locator = rows.locator(calendar)?;
        let mut extents = Extent::in_order(&rows, calendar, &locator)?;
        let keys = rows.keys.take(&extents.iter().map(|(_, extent)| extent.row as usize).collect::<Vec<_>>());
        let pairs = pair(&old.keys, old.spans.len(), &keys, extents.len())?;
        let mut continues = vec![false; rows.groups.count];
        for (old_key, new_key) in pairs.iter().filter_map(|pair| pair.old().zip(pair.arrived())) {
            let (span, (group, extent)) = (&old.spans[old_key], &mut extents[new_key]);
            (extent.first, extent.last) = (extent.first.min(span.end()), extent.last.max(span.start - 1));
            continues[*group] = true;
        }
        refuse_outliers(&rows, &locator, old, continues)?;
        warnings.extend(zones::compare(&rows, zone.as_ref(), &locator, old)?);
        let mut grid = Grid::lay_out(&rows, calendar, &extents, |row| locator.step(rows.ticks[row]))?;
        let schema = Schema { style: old.schema.style.or(table.style()), ..old.schema.clone() };
        let contents = Contents::new(&rows, &mut grid, roles, schema, warnings)?;
        Self::new(rows, grid, contents, roles, pairs)
    }

    fn new(rows: Rows<'a>, grid: Grid, contents: Contents, roles: &Roles, pairs: Vec<Pair>) -> Result<Self> {
        let (mut planes, mut columns) = (Vec::new(), Vec::new());
        for content in Content::all(&contents.schema, rows.config.duplicates) {
            let (plane, column) = match content {
                Content::Target(target) => (Some(contents.targets[target].clone()), Some(roles.targets[target])),
                Content::Weight => (contents.weight.clone(), roles.weight),
                Content::Covariate(c) => (Some(contents.covariates[c].values.clone()), Some(roles.covariates[c].0)),
                Content::Tally(plane) => {
                    let cells = Cells::numbers(&rows, columns[plane], &mut Vec::new())?;
                    (Some(cells.tally(&rows, &grid)?.into()), None)
                }
            };
            planes.extend(plane);
            columns.extend(column);
        }
        Ok(Self { rows, grid, contents, planes, pairs })
    }
}

/// The rule for mistyped times, where the old ones are taken to fill their range.
fn refuse_outliers(rows: &Rows, locator: &Locator, old: &Contents, continues: Vec<bool>) -> Result<()> {
    let (calendar, ticks) = (&old.schema.calendar, distinct(rows)?);
    let step = |tick: i64| locator.step(tick).unwrap_or(0);
    let first = old.spans.iter().map(|span| span.start).min().unwrap_or(0);
    let end = old.spans.iter().map(|span| span.end()).max().unwrap_or(0);
    let before = &ticks[..ticks.partition_point(|&tick| step(tick) < first)];
    let after = &ticks[ticks.partition_point(|&tick| step(tick) < end)..];
    let known = (end.abs_diff(first) as usize).min(usize::MAX / 2);
    let nth = |at: usize| match at.checked_sub(before.len()) {
        None => step(before[at]),
        Some(at) if at < known => first + at as i64,
        Some(at) => step(after[at - known]),
    };
    let Some(body) = timeline::body(before.len() + known + after.len(), nth, calendar) else { return Ok(()) };
    let body = body.map(nth);
    let is_within = |row: usize| (body[0]..=body[1]).contains(&step(rows.ticks[row]));
    timeline::refuse_strays(rows, is_within, continues, body.map(|step| calendar.describe(step)))
}
