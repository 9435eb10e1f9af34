//! How each series of a fleet fared.

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::dataset::Dataset;
use crate::error::{Error, ErrorKind, Result, Warning, listing};
use crate::table::{Column, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Ok,
    /// It has a model, which can only repeat a level.
    Constant,
    Short,
    Failed,
    Unseen,
    /// The fit has not reached it.
    Pending,
    Empty,
}

impl Status {
    pub(crate) const ALL: [Self; 7] =
        [Self::Ok, Self::Constant, Self::Short, Self::Failed, Self::Unseen, Self::Pending, Self::Empty];

    pub(crate) fn of(outcome: &Outcome) -> Self {
        match outcome {
            Ok(member) if member.is_constant() => Self::Constant,
            Ok(_) => Self::Ok,
            Err(fault) => fault.status,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Constant => "constant",
            Self::Short => "short",
            Self::Failed => "failed",
            Self::Unseen => "unseen",
            Self::Pending => "pending",
            Self::Empty => "empty",
        }
    }

    /// About the `series` of `dataset` that have this status. The dataset itself warns of empty ones.
    pub(crate) fn warning(
        self,
        dataset: &Dataset,
        series: impl Iterator<Item = usize> + Clone,
        falls_back: bool,
    ) -> Option<Warning> {
        let (code, what) = match self {
            Self::Ok | Self::Constant | Self::Empty => return None,
            Self::Short => ("short_series", "with too few rows for their model"),
            Self::Failed => ("failed_series", "whose model failed"),
            Self::Unseen => ("unseen_series", "with no values in training"),
            Self::Pending => ("pending_series", "that the fit did not reach"),
        };
        let (count, names) = (series.clone().count(), listing(series.map(|series| dataset.series(series).label())));
        let fate = if falls_back { "get the seasonal naive forecast" } else { "were left out" };
        let message = format!("{count} series {what} {fate} (the status says why): {names}");
        (count > 0).then(|| Warning::new(code, message))
    }
}

/// Why a series has no model, or none that can forecast it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub(crate) status: Status,
    pub(crate) reason: String,
}

impl Fault {
    pub(crate) fn new(status: Status, reason: &str) -> Self {
        Self { status, reason: reason.to_owned() }
    }

    pub(crate) fn empty() -> Self {
        Self::new(Status::Empty, "every value is missing")
    }

    /// The fault of the series that met `error`. An error of the machine, or of a file, is every series' own.
    pub(crate) fn of(error: Error) -> Result<Self> {
        match error.kind() {
            ErrorKind::Data if error.message().starts_with("too few rows") => {
                Ok(Self::new(Status::Short, &error.message().replace("the longest series", "the series")))
            }
            ErrorKind::Data | ErrorKind::Config | ErrorKind::Diverged | ErrorKind::Limit => {
                Ok(Self::new(Status::Failed, error.message()))
            }
            _ => Err(error),
        }
    }
}

/// A dataset's status table, with each series' `reason`.
pub(crate) fn with_reasons<'a>(status: &Table, reasons: impl Iterator<Item = Option<&'a str>>) -> Table {
    let mut columns = status.columns().to_vec();
    columns.push(Column::text("reason", reasons).apart_from(&columns));
    Table::new(columns).expect("the columns have distinct names and one row for each series")
}
