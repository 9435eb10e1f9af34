//! What one file proves about its spelling, for a later one that is too short to prove it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::spelling::{DateOrder, Habit, read_times};
use super::{Column, Format, MISSING, Table, Times, Values};
use crate::config::{Auto, DataConfig};

/// How a CSV file spells what could be read in two ways. Other tables have the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Style {
    pub(crate) date_order: Option<DateOrder>,
    /// A separator, and the decimal mark that goes with it. A file with another separator may have another mark.
    decimal: Option<(char, char)>,
}

impl Style {
    /// This style, with `other` where it says nothing.
    pub(crate) fn or(self, other: Self) -> Self {
        Self { date_order: self.date_order.or(other.date_order), decimal: self.decimal.or(other.decimal) }
    }

    pub(crate) fn is_silent(&self) -> bool {
        *self == Self::default()
    }

    /// `config`, with this style's decimal mark if `table` is of the same dialect and proves none.
    pub(crate) fn settings_for<'a>(self, table: &Table, config: &'a DataConfig) -> Cow<'a, DataConfig> {
        match (&table.0.format, self.decimal, config.decimal) {
            (Format::Csv(dialect), Some((separator, mark)), Auto::Auto)
                if separator == char::from(dialect.separator) && !matches!(dialect.habit, Habit::Proven(_)) =>
            {
                Cow::Owned(DataConfig { decimal: Auto::Given(mark), ..config.clone() })
            }
            _ => Cow::Borrowed(config),
        }
    }
}

impl Table {
    pub(crate) fn style(&self) -> Style {
        let Format::Csv(dialect) = &self.0.format else { return Style::default() };
        // Between commas, no number is left open.
        let decimal = match dialect.habit {
            Habit::Proven(mark) if dialect.separator != b',' => Some((char::from(dialect.separator), mark.char())),
            _ => None,
        };
        Style { date_order: dialect.date_order, decimal }
    }
}

impl Column {
    /// This column of text as times, in each order of day and month that makes all of it dates.
    pub(crate) fn readings(&self, config: &DataConfig) -> Vec<(DateOrder, Self)> {
        let Values::Text(text) = &self.values else { return Vec::new() };
        let labels = text.labels_in_use();
        let read = |order| {
            let times = read_times(&labels, config, Some(order)).ok()?.times;
            let times = Times { ticks: text.spread(&times.ticks, MISSING).ok()?, ..times };
            Some((order, Self::new(&self.name, Values::Times(times))))
        };
        DateOrder::ALL.into_iter().filter_map(read).collect()
    }
}
