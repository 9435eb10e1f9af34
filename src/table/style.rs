//! What one file proves about its spelling, for a later one that is too short to prove it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::spelling::{DateOrder, Habit, Mark, read_times};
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
    /// That of a CSV file.
    pub(super) fn of(separator: u8, habit: Habit, date_order: Option<DateOrder>) -> Self {
        // Between commas, a point is taken for granted.
        let decimal = match habit {
            Habit::Proven(mark) if separator != b',' || mark == Mark::Comma => {
                Some((char::from(separator), mark.char()))
            }
            _ => None,
        };
        Self { date_order, decimal }
    }

    /// What it says of numbers in a file with this separator.
    pub(super) fn habit(self, separator: u8) -> Option<Habit> {
        self.decimal.filter(|(own, _)| *own == char::from(separator)).map(|(_, mark)| Habit::Proven(Mark::new(mark)))
    }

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
        match &self.0.format {
            Format::Csv(dialect) => Style::of(dialect.separator, dialect.habit, dialect.date_order),
            Format::Spooled(spooled) => spooled.style,
            _ => Style::default(),
        }
    }
}

impl Column {
    /// This column of text as times, in each order of day and month that makes all of it dates.
    pub(crate) fn readings(&self, config: &DataConfig) -> Vec<(DateOrder, Self)> {
        DateOrder::ALL.into_iter().filter_map(|order| Some((order, self.reading(config, Some(order))?))).collect()
    }

    /// This column of text as times, in the given order or else in the one that fits.
    pub(super) fn reading(&self, config: &DataConfig, order: Option<DateOrder>) -> Option<Self> {
        let Values::Text(text) = &self.values else { return None };
        let times = read_times(&text.labels_in_use(), config, order).ok()?.times;
        Some(Self::new(&self.name, Values::Times(Times { ticks: text.spread(&times.ticks, MISSING).ok()?, ..times })))
    }
}
