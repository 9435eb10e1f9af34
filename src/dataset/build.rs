//! From a table to a dataset.

use std::time::Instant;

use super::columns::{self, Cells};
use super::grid::Grid;
use super::output::TimeFormat;
use super::reading::Precedent;
use super::rows::Rows;
use super::schema::{Covariate, Role, Roles, Schema};
use super::{Contents, CovariateValues, Dataset, History, Timings, census, repeats, timeline};
use crate::config::{Auto, Config, DataConfig};
use crate::error::{Error, Result, Warning, listing};
use crate::table::{Column, Table};
use crate::threads::Threads;

impl Dataset {
    /// Gives the table's columns their roles, finds its calendar, and puts each series in order on it.
    pub fn new(table: &Table, config: &Config) -> Result<Self> {
        let started = Instant::now();
        require_rows(table)?;
        let mut warnings = table.warnings().to_vec();
        let roles = Roles::choose(table, &config.data, &mut warnings)?;
        let config = Config { data: config.data_for_history(), ..config.clone() };
        let (.., contents) = Contents::infer(table, &roles, &config, warnings)?;
        Ok(Self::finish(contents, started))
    }

    /// Newer history on the calendar and in the roles of a trained model, with the future covariates that follow it.
    pub(crate) fn conform(
        history: &Table,
        future: Option<&Table>,
        schema: &Schema,
        config: &DataConfig,
        threads: Threads,
    ) -> Result<Self> {
        let started = Instant::now();
        require_rows(history)?;
        if schema.targets.is_empty() {
            return Err(Error::format("the model names no target"));
        }
        let (roles, warnings) = (Roles::find(history, schema)?, history.warnings().to_vec());
        let dataset = Self::finish(Contents::following(history, &roles, schema, config, threads, warnings)?, started);
        match future {
            None => Ok(dataset),
            future => {
                History::new(&dataset, future, schema, &config.as_given(), threads)?.part(0..dataset.series_count())
            }
        }
    }

    /// As [`Self::new`], to continue a model that has `schema`. A few rows may show no calendar or a wrong one, so they
    /// take the model's, unless it would be mostly gaps.
    pub(crate) fn continuing(table: &Table, schema: &Schema, config: &Config) -> Result<Self> {
        let (started, own) = (Instant::now(), Self::new(table, config));
        if table.rows() == 0 || own.as_ref().is_ok_and(|own| own.schema().calendar == schema.calendar) {
            return own;
        }
        let (mut warnings, data) = (table.warnings().to_vec(), config.data_for_history());
        let roles = Roles::choose(table, &data, &mut warnings)?;
        let schema = roles.schema(schema.calendar.clone(), schema.style);
        let known = Contents::following(table, &roles, &schema, &data, Threads::new(&config.run), warnings);
        let is_filled = |known: &Contents| 2 * known.gaps < known.targets.iter().map(|it| it.cells.len()).sum();
        match (own, known) {
            (_, Ok(known)) if is_filled(&known) => {
                Ok(Self::finish(Contents { config: data.as_given(), ..known }.for_training(config)?, started))
            }
            (Err(_), Err(error)) => Err(error),
            (own, _) => own,
        }
    }

    /// Any table, for a model that was trained on `schema` but needs neither its columns nor its calendar. A table that
    /// has both keeps them, since a few rows may show no frequency or a wrong one.
    pub(crate) fn adapt(history: &Table, schema: &Schema, config: &Config) -> Result<Self> {
        let own = Self::new(history, config);
        let has_the_columns = Roles::choose(history, &config.data, &mut Vec::new()).is_ok_and(|roles| {
            let found = roles.schema(schema.calendar.clone(), schema.style);
            Schema { weight: schema.weight.clone(), ..found } == *schema
        });
        let calendar = own.as_ref().ok().map(|own| &own.schema().calendar);
        let same_zone = match calendar {
            Some(calendar) => calendar.zone() == schema.calendar.zone(),
            None => config
                .data
                .timezone
                .as_deref()
                .is_none_or(|name| schema.calendar.zone().is_some_and(|zone| zone.name() == name)),
        };
        if !(has_the_columns && same_zone) || config.data.frequency != Auto::Auto || calendar == Some(&schema.calendar)
        {
            return own;
        }
        match (own, Self::conform(history, None, schema, &config.data_for_history(), Threads::new(&config.run))) {
            (Ok(own), Ok(known)) if known.contents.gaps <= own.contents.gaps => Ok(known),
            // Rows that fill the model's calendar need no frequency of their own. Others may hide a typing error.
            (Err(_), Ok(known)) if known.contents.gaps == 0 => Ok(known),
            (own, _) => own,
        }
    }

    fn finish(mut contents: Contents, started: Instant) -> Self {
        contents.warnings.extend(census::empty_series(&contents));
        contents.timings.precompute = started.elapsed();
        Self::whole(contents)
    }
}

impl Contents {
    /// Those of a table on its own calendar, with its rows and their grid.
    pub(super) fn infer<'a>(
        table: &'a Table,
        roles: &Roles,
        config: &'a Config,
        mut warnings: Vec<Warning>,
    ) -> Result<(Rows<'a>, Grid, Self)> {
        let time = table.times(roles.time, &config.data)?;
        warnings.extend(table.doubt_about_times(&time, &config.data));
        let mut rows = Rows::new(table, time, &roles.series, &config.data, Threads::new(&config.run))?;
        let calendar = timeline::settle(&mut rows, &roles.values(), &mut warnings)?;
        let mut grid = Grid::new(&rows, &calendar)?;
        if config.data.frequency == Auto::Auto && grid.gaps() >= grid.len / 3 {
            timeline::refuse_irregular(&rows, &grid, &calendar)?;
        }
        let contents = Self::new(&rows, &mut grid, roles, roles.schema(calendar, table.style()), warnings)?;
        Ok((rows, grid, contents.for_training(config)?))
    }

    /// Those of a table on the calendar of `schema`, and read by its style where the table shows none.
    fn following(
        table: &Table,
        roles: &Roles,
        schema: &Schema,
        config: &DataConfig,
        threads: Threads,
        mut warnings: Vec<Warning>,
    ) -> Result<Self> {
        let precedent = Precedent { calendar: &schema.calendar, continued: &[], order: schema.style.date_order };
        let time = precedent.times(table, roles.time, config, &mut warnings)?;
        let settings = schema.style.settings_for(table, config);
        let mut rows = Rows::new(table, time, &roles.series, &settings, threads)?;
        timeline::adopt(&mut rows, &schema.calendar, &roles.values(), &mut warnings)?;
        let mut grid = Grid::new(&rows, &schema.calendar)?;
        let own = Schema { style: table.style().or(schema.style), ..schema.clone() };
        Self::new(&rows, &mut grid, roles, own, warnings)
    }

    fn for_training(self, config: &Config) -> Result<Self> {
        if self.targets.iter().flat_map(|target| &target.cells).all(|value| value.is_nan()) {
            let names = listing(self.schema.targets.iter().map(|name| format!("`{name}`")));
            return Err(Error::data(format!("there is nothing to forecast: every value of {names} is missing")));
        }
        Ok(Self { window: config.model.look_back() + config.model.horizon, ..self })
    }

    /// It takes the grid's spans.
    pub(super) fn new(
        rows: &Rows,
        grid: &mut Grid,
        roles: &Roles,
        schema: Schema,
        mut warnings: Vec<Warning>,
    ) -> Result<Self> {
        let repeated = repeats::find(rows, grid, &schema.calendar, &mut warnings)?;
        let cells = roles.targets.iter().map(|column| Cells::numbers(rows, column, &mut warnings));
        let cells: Vec<Cells> = cells.collect::<Result<_>>()?;
        let weight = roles.weight.map(|column| columns::weight(rows, grid, column, &cells)).transpose()?;
        let targets =
            roles.targets.iter().zip(cells).map(|(column, cells)| columns::target(rows, grid, column, &cells));
        let targets: Vec<_> = targets.collect::<Result<_>>()?;

        let missing = targets.iter().map(|values| columns::count_missing(rows, values)).sum::<Result<usize>>()?;
        let gaps = grid.gaps() * targets.len();
        warnings.extend(census::missing_values(&schema, missing, gaps));
        let key_columns: Vec<Column> =
            roles.series.iter().map(|column| rows.table.take(column, &grid.key_rows)).collect::<Result<_>>()?;
        let keys = rows.keys.take(&grid.key_rows);
        warnings.extend(census::missing_keys(&keys, grid.spans.len()));
        warnings.extend(census::similar_keys(&keys, grid.spans.len()));
        let covariates = (roles.covariates.iter())
            .map(|(column, covariate)| CovariateValues::new(rows, grid, column, covariate, &mut warnings))
            .collect::<Result<_>>()?;
        Ok(Self {
            config: rows.config.as_given(),
            time: TimeFormat::new(rows, &schema.calendar)?,
            schema,
            keys,
            key_columns,
            future_offsets: None,
            spans: std::mem::take(&mut grid.spans),
            targets: targets.into_iter().map(Into::into).collect(),
            weight: weight.map(Into::into),
            covariates,
            gaps,
            repeated,
            window: 0,
            warnings,
            timings: Timings { read: rows.table.read_time(), precompute: Default::default() },
            stored: None,
        })
    }
}

impl CovariateValues {
    fn new(
        rows: &Rows,
        grid: &Grid,
        column: &Column,
        covariate: &Covariate,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let (cells, categories) = if covariate.categorical {
            Cells::categories(&[column])?
        } else {
            (vec![Cells::numbers(rows, column, warnings)?], Vec::new())
        };
        let values = match covariate.role {
            Role::Static => cells[0].by_series(rows, grid, column)?.into(),
            Role::Past | Role::Future => cells[0].on_grid(rows, grid, column)?,
        };
        warnings.extend(census::missing_covariate(covariate, columns::count_missing(rows, &values)?, grid.gaps()));
        Ok(Self { values: values.into(), categories: categories.into() })
    }
}

fn require_rows(table: &Table) -> Result<()> {
    if table.rows() == 0 { Err(Error::data("too few rows: the table has none")) } else { Ok(()) }
}
