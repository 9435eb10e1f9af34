//! The `data` section: which column plays which role, and how to read it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Auto, List};

/// Which column plays which role, and how the file is read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DataConfig {
    /// The column of times. By default `ds`, else the one column of dates.
    pub(crate) time: Option<String>,
    /// The column to forecast. By default `y`, else the one numeric column left. A list makes each column a series.
    pub(crate) target: List<String>,
    /// The columns that tell series apart. By default `unique_id` or `ID` if present, else there is one series.
    pub(crate) series: Option<List<String>>,
    /// Covariates that are constant within a series.
    #[serde(rename = "static")]
    pub(crate) statics: List<String>,
    /// Covariates known up to the forecast origin.
    pub(crate) past: List<String>,
    /// Covariates known ahead.
    pub(crate) future: List<String>,
    /// Which covariates are categories. Text always is.
    pub(crate) categorical: List<String>,
    /// The column of each row's weight in the loss.
    pub(crate) weight: Option<String>,
    /// The step between rows, such as `15min`, `h`, `D`, `B`, `W`, `MS`, `ME`, `QS` or `YS`.
    pub(crate) frequency: Auto<String>,
    /// The IANA time zone of the calendar. By default the time column's own.
    pub(crate) timezone: Option<String>,
    /// What to do with rows of one series that have the same time.
    pub(crate) duplicates: Duplicates,
    /// How a CSV file spells its dates, in strftime notation such as `%d/%m/%Y`.
    pub(crate) date_format: Auto<String>,
    /// The character between a CSV file's fields.
    pub(crate) separator: Auto<char>,
    /// The decimal mark of a CSV file's numbers: `.` or `,`.
    pub(crate) decimal: Auto<char>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Duplicates {
    #[default]
    Error,
    Sum,
    Mean,
}
