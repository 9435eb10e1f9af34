//! The `data` section: which column plays which role, and how to read it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Auto, List};
use crate::error::{Error, Result};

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
    #[serde(deserialize_with = "super::values::text_or_integer")]
    pub(crate) frequency: Auto<String>,
    /// The IANA time zone of the calendar. By default the time column's own.
    pub(crate) timezone: Option<String>,
    /// What to do with rows of one series that have the same time.
    pub(crate) duplicates: Duplicates,
    /// How dates are spelled: strftime notation such as `%d/%m/%Y`, or `excel` for a spreadsheet's serial numbers.
    pub(crate) date_format: Auto<String>,
    /// The character between a CSV file's fields.
    pub(crate) separator: Auto<char>,
    /// The decimal mark of a CSV file's numbers: `.` or `,`.
    pub(crate) decimal: Auto<char>,
    /// The group or dataset of an HDF5 file that holds the table. By default the only one.
    pub(crate) table: Option<String>,
}

impl DataConfig {
    pub(super) fn check(&self) -> Result<()> {
        let fault = match (self.separator, self.decimal, &self.date_format) {
            (Auto::Given(separator), _, _) if !Self::can_separate(separator) => {
                format!(
                    "data.separator is {separator:?}; it must be a tab, a space or an ASCII sign other than a quote"
                )
            }
            (_, Auto::Given(mark), _) if mark != '.' && mark != ',' => {
                format!("data.decimal is {mark:?}; it must be `.` or `,`")
            }
            (_, _, Auto::Given(format)) if format != "excel" && !format.contains('%') => {
                format!("data.date_format is `{format}`; it must be strftime notation such as `%d/%m/%Y`, or `excel`")
            }
            _ => return Ok(()),
        };
        Err(Error::config(fault))
    }

    pub(crate) fn can_separate(separator: char) -> bool {
        matches!(separator, '\t' | ' ') || (separator.is_ascii_punctuation() && separator != '"')
    }

    /// The name under which the time column is first looked for.
    pub(crate) fn time_name(&self) -> &str {
        self.time.as_deref().unwrap_or("ds")
    }

    /// The columns whose values are labels, whatever they look like.
    pub(crate) fn key_names(&self) -> impl Iterator<Item = &str> {
        let defaults = ["unique_id", "ID"].into_iter().filter(|_| self.series.is_none());
        self.series.iter().flat_map(|series| &series.0).chain(&self.categorical.0).map(String::as_str).chain(defaults)
    }

    /// The names that a header is expected to hold.
    pub(crate) fn column_names(&self) -> impl Iterator<Item = &str> {
        let lists = [&self.target, &self.statics, &self.past, &self.future].into_iter().flat_map(|list| &list.0);
        lists.chain(&self.weight).map(String::as_str).chain(self.key_names()).chain([self.time_name(), "y"])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Duplicates {
    #[default]
    Error,
    Sum,
    Mean,
    // What `error` comes to in a fleet: the rows are averaged, and their series is marked to fail.
    #[serde(skip)]
    Mark,
}
