//! Targets, weights and covariates, checked and put on the grid.

use arrow_buffer::ScalarBuffer;
use foldhash::HashMap;

use super::grid::{Grid, Merge};
use super::parts::Parts;
use super::rows::Rows;
use crate::error::{Error, Result, Warning};
use crate::memory;
use crate::table::{Column, NO_LABEL, Text};

/// A column as one number a row.
pub(super) enum Cells {
    Numbers(ScalarBuffer<f64>),
    /// The table's codes, and the dataset's code for each of those.
    Categories(Text, Vec<f64>),
}

impl Cells {
    /// Infinities count as missing, with a warning: they mostly come from the logarithm of, or a division by, zero.
    pub(super) fn numbers(rows: &Rows, column: &Column, warnings: &mut Vec<Warning>) -> Result<Self> {
        let values = rows.table.numbers(column, rows.config)?;
        let counts = rows.parts().map(|part| Ok(values[part].iter().filter(|value| value.is_infinite()).count()))?;
        let count: usize = counts.into_iter().sum();
        if count > 0 {
            let row = values.iter().position(|value| value.is_infinite()).unwrap_or(0);
            let message = format!(
                "{} in column `{}` treated as missing; the first is on {}{}",
                counted(count, "infinite value"),
                column.name(),
                rows.table.place(row),
                rows.of_series(row)
            );
            warnings.push(Warning::new("infinite_values", message));
        }
        Ok(Self::Numbers(values))
    }

    /// Columns coded alike, and the sorted labels that occur in any of them.
    pub(super) fn categories(columns: &[&Column]) -> Result<(Vec<Self>, Vec<String>)> {
        let texts: Vec<Text> = columns.iter().map(|column| column.labels()).collect::<Result<_>>()?;
        let mut labels = Vec::new();
        for text in &texts {
            let mut used = memory::filled(text.labels.len(), false, "the categories")?;
            text.codes.iter().filter(|&&code| code != NO_LABEL).for_each(|&code| used[code as usize] = true);
            labels.extend(text.labels.iter().zip(used).filter_map(|(label, used)| used.then_some(label)));
        }
        labels.sort_unstable();
        labels.dedup();
        let codes: HashMap<&str, f64> = labels.iter().enumerate().map(|(code, &label)| (label, code as f64)).collect();
        let recoded = |text: &Text| text.labels.iter().map(|label| *codes.get(label).unwrap_or(&f64::NAN)).collect();
        let cells = texts.iter().map(|text| Self::Categories(text.clone(), recoded(text))).collect();
        Ok((cells, labels.into_iter().map(String::from).collect()))
    }

    /// Finite, or NaN.
    #[inline]
    fn get(&self, row: usize) -> f64 {
        match self {
            Self::Numbers(values) if values[row].is_finite() => values[row],
            Self::Numbers(_) => f64::NAN,
            Self::Categories(text, codes) => *codes.get(text.codes[row] as usize).unwrap_or(&f64::NAN),
        }
    }

    /// A covariate on the grid. Rows at one time give their mean, since the sum of two prices means nothing.
    pub(super) fn on_grid(&self, rows: &Rows, grid: &Grid, column: &Column) -> Result<ScalarBuffer<f64>> {
        let merge = if matches!(self, Self::Numbers(_)) { Merge::Mean } else { Merge::Same };
        self.scatter(rows, grid, column, merge)
    }

    fn scatter(&self, rows: &Rows, grid: &Grid, column: &Column, merge: Merge) -> Result<ScalarBuffer<f64>> {
        let conflict = |first, second| {
            Error::data(format!(
                "column `{}`{}: {} have the same time but different categories, which data.duplicates cannot combine",
                column.name(),
                rows.of_series(first),
                rows.places(first, second)
            ))
        };
        grid.scatter(rows, |row| self.get(row), merge, conflict)
    }

    /// How many of each cell's rows have a value, or NaN if none has.
    pub(super) fn tally(&self, rows: &Rows, grid: &Grid) -> Result<ScalarBuffer<f64>> {
        let one = |row| if self.get(row).is_nan() { f64::NAN } else { 1.0 };
        grid.scatter(rows, one, Merge::Sum, |_, _| unreachable!("a sum has no conflicts"))
    }

    /// The one value of each series. Rows may leave it out, but not contradict it.
    pub(super) fn by_series(&self, rows: &Rows, grid: &Grid, column: &Column) -> Result<Vec<f64>> {
        let mut values = memory::filled(rows.groups.count, (f64::NAN, 0), "a static covariate")?;
        for row in 0..rows.count() {
            let (value, (known, first)) = (self.get(row), &mut values[rows.groups.of(row)]);
            if known.is_nan() {
                (*known, *first) = (value, row);
            } else if !value.is_nan() && value != *known {
                return Err(Error::data(format!(
                    "column `{}`{} is in data.static, but differs between {}; if it changes over time, move it to \
                     data.past or data.future",
                    column.name(),
                    rows.of_series(row),
                    rows.places(*first, row)
                )));
            }
        }
        Ok(grid.key_rows.iter().map(|&row| values[rows.groups.of(row)].0).collect())
    }
}

pub(super) fn target(rows: &Rows, grid: &Grid, column: &Column, cells: &Cells) -> Result<ScalarBuffer<f64>> {
    cells.scatter(rows, grid, column, Merge::of_targets(rows.config.duplicates))
}

/// The weights on the grid. Only a row with no target value may go without one.
pub(super) fn weight(rows: &Rows, grid: &Grid, column: &Column, targets: &[Cells]) -> Result<ScalarBuffer<f64>> {
    let weights = rows.table.numbers(column, rows.config)?;
    for (row, &weight) in weights.iter().enumerate() {
        if weight < 0.0 || weight.is_infinite() {
            return Err(rows.error(
                column,
                row,
                format_args!("the weight is {weight}; it must be finite and at least 0"),
            ));
        }
        if weight.is_nan() && targets.iter().any(|target| !target.get(row).is_nan()) {
            return Err(rows.error(column, row, "the weight is missing; give the row one, or 0 to leave it out"));
        }
    }
    if rows.earlier == 0 && !weights.iter().any(|&weight| weight > 0.0) {
        return Err(Error::data(format!("every weight in column `{}` is 0, so no row would count", column.name())));
    }
    let weights = Cells::Numbers(weights).scatter(rows, grid, column, Merge::Mean)?;
    let or_zero = |cell: usize| if weights[cell].is_nan() { 0.0 } else { weights[cell] };
    Parts::new(weights.len(), rows.threads).buffer(rows.table.scratch(), "the weights", or_zero)
}

pub(super) fn count_missing(rows: &Rows, values: &[f64]) -> Result<usize> {
    let counts = Parts::new(values.len(), rows.threads).map(|part| Ok(missing(&values[part])))?;
    Ok(counts.into_iter().sum())
}

pub(super) fn missing(values: &[f64]) -> usize {
    values.iter().filter(|value| value.is_nan()).count()
}

/// "1 gap", "2 gaps".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
