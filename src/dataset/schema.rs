//! Which column plays which role: the `data` section with its defaults settled against a table.

use serde::{Deserialize, Serialize};

use crate::calendar::Calendar;
use crate::config::{DataConfig, List};
use crate::error::{Error, Result, Warning, listing};
use crate::table::{Column, Style, Table, Values};

/// Columns of integers that count time, when there is no column of dates.
const INTEGER_TIMES: [&str; 10] =
    ["time", "date", "timestamp", "time_idx", "t", "step", "period", "year", "week", "day"];

pub(super) const USUAL_KEY: &str = "unique_id";

/// The key column that output gains when there are several targets.
pub(super) const TARGET_KEY: &str = "target";

/// How a table was understood. A model keeps it, to read newer history the same way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Schema {
    pub(crate) time: String,
    pub(crate) targets: Vec<String>,
    pub(crate) series: Vec<String>,
    /// Static, then past, then future, each in the order of the configuration.
    pub(crate) covariates: Vec<Covariate>,
    pub(crate) weight: Option<String>,
    pub(crate) calendar: Calendar,
    #[serde(default, skip_serializing_if = "Style::is_silent")]
    pub(crate) style: Style,
}

/// A column that a model reads beside the target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Covariate {
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) categorical: bool,
}

/// When a covariate is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    /// Constant within a series.
    Static,
    /// Up to the forecast origin.
    Past,
    /// Ahead of the origin too.
    Future,
}

impl std::fmt::Display for Role {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.setting().trim_start_matches("data."))
    }
}

impl Role {
    pub(crate) fn setting(self) -> &'static str {
        match self {
            Self::Static => "data.static",
            Self::Past => "data.past",
            Self::Future => "data.future",
        }
    }
}

impl Schema {
    /// That of a model that comes from no one table: from a corpus, or from another library.
    pub(crate) fn blank() -> Self {
        let (time, targets, series, covariates, weight, style) = Default::default();
        Self { time, targets, series, covariates, weight, calendar: Calendar::SECONDS, style }
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.targets.is_empty()
    }

    /// `config` with every role named, so that no default can choose otherwise in another table.
    pub(crate) fn resolve(&self, config: &DataConfig) -> DataConfig {
        let covariates = |chosen: &dyn Fn(&Covariate) -> bool| {
            List(self.covariates.iter().filter(|c| chosen(c)).map(|c| c.name.clone()).collect())
        };
        DataConfig {
            time: Some(self.time.clone()),
            target: List(self.targets.clone()),
            series: Some(List(self.series.clone())),
            statics: covariates(&|c| c.role == Role::Static),
            past: covariates(&|c| c.role == Role::Past),
            future: covariates(&|c| c.role == Role::Future),
            categorical: covariates(&|c| c.categorical),
            weight: self.weight.clone(),
            ..config.clone()
        }
    }
}

/// The columns of one table, by role.
pub(super) struct Roles<'a> {
    pub(super) time: &'a Column,
    pub(super) targets: Vec<&'a Column>,
    pub(super) series: Vec<&'a Column>,
    pub(super) covariates: Vec<(&'a Column, Covariate)>,
    pub(super) weight: Option<&'a Column>,
}

impl<'a> Roles<'a> {
    /// The roles that `config` gives, and the defaults for the rest.
    pub(super) fn choose(table: &'a Table, config: &DataConfig, warnings: &mut Vec<Warning>) -> Result<Self> {
        let mut cast = Cast { table, taken: Vec::new() };
        let time = config.time.as_deref().map(|name| cast.take(name, "data.time")).transpose()?;
        let mut targets = cast.take_all(&config.target, "data.target")?;
        let series = config.series.as_deref().map(|names| cast.take_all(names, "data.series")).transpose()?;
        let mut covariates = Vec::new();
        for (names, role) in
            [(&config.statics, Role::Static), (&config.past, Role::Past), (&config.future, Role::Future)]
        {
            covariates.extend(cast.take_all(names, role.setting())?.into_iter().map(|column| (column, role)));
        }
        let weight = config.weight.as_deref().map(|name| cast.take(name, "data.weight")).transpose()?;

        let series = series.map_or_else(|| cast.default_series(warnings), Ok)?;
        let time = time.map_or_else(|| cast.default_time(config), Ok)?;
        if targets.is_empty() {
            targets.push(cast.default_target()?);
        }
        if targets.len() > 1 && series.iter().chain([&time]).any(|column| column.name() == TARGET_KEY) {
            return Err(Error::data(format!(
                "with several targets the forecast gains a column `{TARGET_KEY}`, but the data has one; rename it"
            )));
        }

        let mut declared = Vec::new();
        for name in config.categorical.iter() {
            let column = table.require(name, "data.categorical")?;
            if !covariates.iter().any(|(covariate, _)| same(covariate, column)) {
                return Err(Error::config(format!(
                    "data.categorical names `{name}`, which is not a covariate; add it to data.static, data.past or \
                     data.future"
                )));
            }
            declared.push(column);
        }
        let covariates = covariates.into_iter().map(|(column, role)| {
            let categorical =
                declared.iter().chain(&series).any(|other| same(other, column)) || is_text(table, column, config)?;
            Ok((column, Covariate { name: column.name().to_owned(), role, categorical }))
        });
        let covariates = covariates.collect::<Result<_>>()?;
        Ok(Self { time, targets, series, covariates, weight })
    }

    /// The roles that a model was trained with. Weights matter only in training, and are left out.
    pub(super) fn find(table: &'a Table, schema: &Schema) -> Result<Self> {
        let all =
            |names: &[String], setting| names.iter().map(|name| table.require(name, setting)).collect::<Result<_>>();
        let covariates = schema.covariates.iter().map(|c| Ok((table.require(&c.name, c.role.setting())?, c.clone())));
        Ok(Self {
            time: table.require(&schema.time, "data.time")?,
            targets: all(&schema.targets, "data.target")?,
            series: all(&schema.series, "data.series")?,
            covariates: covariates.collect::<Result<_>>()?,
            weight: None,
        })
    }

    /// Those of a dataset, weights and all.
    pub(super) fn find_weighted(table: &'a Table, schema: &Schema) -> Result<Self> {
        let weight = schema.weight.as_deref().map(|name| table.require(name, "data.weight")).transpose()?;
        Ok(Self { weight, ..Self::find(table, schema)? })
    }

    /// The columns whose values go on the grid.
    pub(super) fn values(&self) -> Vec<&'a Column> {
        self.targets
            .iter()
            .copied()
            .chain(self.covariates.iter().map(|(column, _)| *column))
            .chain(self.weight)
            .collect()
    }

    pub(super) fn schema(&self, calendar: Calendar, style: Style) -> Schema {
        let name = |column: &Column| column.name().to_owned();
        Schema {
            time: name(self.time),
            targets: self.targets.iter().copied().map(name).collect(),
            series: self.series.iter().copied().map(name).collect(),
            covariates: self.covariates.iter().map(|(_, covariate)| covariate.clone()).collect(),
            weight: self.weight.map(name),
            calendar,
            style,
        }
    }
}

fn same(a: &Column, b: &Column) -> bool {
    std::ptr::eq(a, b)
}

/// Text is a category, but numbers with a slip of the pen among them must not silently become one.
fn is_text(table: &Table, column: &Column, config: &DataConfig) -> Result<bool> {
    let text = matches!(column.values(), Values::Text(_));
    if text && column.holds_numbers() {
        table.numbers(column, config).map_err(|error| {
            Error::new(error.kind(), format!("{error}. If the column holds categories, list it in data.categorical"))
        })?;
    }
    Ok(text)
}

/// The columns that have a role so far, and the setting that gave it.
struct Cast<'a> {
    table: &'a Table,
    taken: Vec<(&'a Column, &'static str)>,
}

impl<'a> Cast<'a> {
    fn take(&mut self, name: &str, setting: &'static str) -> Result<&'a Column> {
        let column = self.table.require(name, setting)?;
        for &(_, earlier) in self.taken.iter().filter(|(taken, _)| same(taken, column)) {
            if setting != "data.weight" && (earlier, setting) != ("data.series", "data.static") {
                let place = if earlier == setting { "twice".to_owned() } else { format!("and also in {earlier}") };
                return Err(Error::config(format!("column `{name}` stands in {setting} {place}; give it one role")));
            }
        }
        self.taken.push((column, setting));
        Ok(column)
    }

    fn take_all(&mut self, names: &[String], setting: &'static str) -> Result<Vec<&'a Column>> {
        names.iter().map(|name| self.take(name, setting)).collect()
    }

    fn is_free(&self, column: &Column) -> bool {
        !self.taken.iter().any(|(taken, _)| same(taken, column))
    }

    fn free(&self, wanted: impl Fn(&Column) -> bool) -> Vec<&'a Column> {
        self.table.columns().iter().filter(|column| self.is_free(column) && wanted(column)).collect()
    }

    fn free_named(&self, name: &str) -> Option<&'a Column> {
        self.table.column(name).filter(|column| self.is_free(column))
    }

    fn default_series(&mut self, warnings: &mut Vec<Warning>) -> Result<Vec<&'a Column>> {
        let may_be_key = |column: &&Column| {
            self.taken.iter().all(|&(taken, setting)| !same(taken, column) || setting == "data.static")
        };
        let mut named = [USUAL_KEY, "ID"].into_iter().filter_map(|name| self.table.column(name));
        let Some(column) = named.find(may_be_key) else { return Ok(Vec::new()) };
        self.taken.push((column, "data.series"));
        if column.name().trim().eq_ignore_ascii_case("id") && self.table.rows() > 1 {
            let (text, mut seen) = (column.labels()?, foldhash::HashSet::default());
            if text.codes.iter().all(|code| seen.insert(code)) {
                let message = format!(
                    "column `{}` differs on every row, so it is taken for a row number and not for the key of a \
                     series; data.series overrides this",
                    column.name()
                );
                warnings.push(Warning::new("row_numbers", message));
                return Ok(Vec::new());
            }
        }
        Ok(vec![column])
    }

    fn default_time(&mut self, config: &DataConfig) -> Result<&'a Column> {
        let mut found = self.free_named("ds").map_or_else(|| self.free(|c| c.holds_dates(config)), |ds| vec![ds]);
        if found.is_empty() {
            found = INTEGER_TIMES.into_iter().filter_map(|name| self.free_named(name)).collect();
        }
        let names = || Column::text("", self.table.columns().iter().map(|column| Some(column.name())));
        if found.is_empty() && names().holds_dates(config) {
            return Err(Error::data(
                "the dates are in the header, but must run down a column; transpose the table, and list its series \
                 in data.target",
            ));
        }
        let column = self.the_one(&found, "the times", "data.time")?;
        self.taken.push((column, "data.time"));
        Ok(column)
    }

    fn default_target(&self) -> Result<&'a Column> {
        if let Some(y) = self.free_named("y") {
            return Ok(y);
        }
        match self.free(|_| true)[..] {
            // Reading it as numbers will say what is wrong with it, and where.
            [only] => Ok(only),
            _ => self.the_one(&self.free(Column::holds_numbers), "the values to forecast", "data.target"),
        }
    }

    fn the_one(&self, found: &[&'a Column], what: &str, setting: &str) -> Result<&'a Column> {
        let quoted = |column: &Column| format!("`{}`", column.name());
        match found {
            [only] => Ok(only),
            [] => Err(Error::data(format!(
                "none of the columns {} seems to hold {what}; name one in {setting}",
                listing(self.table.columns().iter().map(quoted))
            ))),
            _ => Err(Error::data(format!(
                "any of the columns {} could hold {what}; choose with {setting}",
                listing(found.iter().copied().map(quoted))
            ))),
        }
    }
}
