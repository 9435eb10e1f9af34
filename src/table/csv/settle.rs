//! Gives each column of a CSV file its type, once all of it has been read.

use arrow_schema::DataType;

use super::Role;
use super::run::Run;
use crate::config::{Auto, DataConfig};
use crate::error::{Result, Warning};
use crate::table::spelling::{Habit, Mark, is_missing, is_padded, read_boolean, read_numbers, read_times};
use crate::table::{Column, MISSING, Text, Times, Values};

pub(super) struct Settled {
    pub(super) columns: Vec<Column>,
    pub(super) habit: Habit,
}

/// Text that cannot be settled stays text. The error comes when, and only if, the column is used.
pub(super) fn settle(
    runs: Vec<(String, Role, Run)>,
    habit: Habit,
    config: &DataConfig,
    warnings: &mut Vec<Warning>,
) -> Result<Settled> {
    let mut marks = Vec::new();
    let mut columns = Vec::new();
    for (name, role, run) in runs {
        let values = match run {
            Run::Integers(mut values) => {
                values.shrink_to_fit();
                warnings.extend((role == Role::Time).then(|| counted_dates(&name, &values, config)).flatten());
                Values::Integers(values.into())
            }
            Run::Floats { mut values, mark, proven } => {
                values.shrink_to_fit();
                marks.extend(proven.then_some(mark));
                Values::Floats(values.into())
            }
            Run::Times(stamps) if stamps.odd_row().is_none() => {
                let (times, doubt) = stamps.finish(config);
                warnings.extend(doubt.map(|doubt| doubt.about(&name)));
                Values::Times(times)
            }
            run => Values::Text(run.into_text()?.finish()),
        };
        columns.push((Column::new(&name, values), role));
    }

    // First each column on its own evidence, then the open ones on that of the others.
    let given = config.decimal.given().map(Mark::new);
    let mut pass = |habit: Habit, marks: &mut Vec<Mark>| -> Result<()> {
        for (column, role) in columns.iter_mut().filter(|(_, role)| *role != Role::Key) {
            let Values::Text(text) = &column.values else { continue };
            let labels = || text.labels.iter().filter(|label| !is_missing(label));
            let all: Vec<&str> = text.labels.iter().collect();
            if labels().next().is_none() {
                if all.is_empty() {
                    column.values = Values::Floats(text.spread(&[], f64::NAN)?);
                }
            } else if labels().all(|label| read_boolean(label).is_some()) {
                let values: Vec<i64> = all.iter().map(|label| read_boolean(label).map_or(MISSING, i64::from)).collect();
                column.values = Values::Integers(text.spread(&values, MISSING)?);
                column.origin = Some(DataType::Boolean);
            } else if let Some(numbers) =
                (*role != Role::Time && !holds_codes(text)).then(|| read_numbers(&all, given, habit).ok()).flatten()
            {
                marks.extend(numbers.proven);
                warnings.extend(numbers.doubt.map(|doubt| doubt.about(&column.name)));
                column.values = Values::Floats(text.spread(&numbers.values, f64::NAN)?);
            } else if let Some((times, doubt)) = (*role == Role::Time
                || !labels().all(|label| label.parse::<f64>().is_ok()))
            .then(|| read_times(&all, config).ok())
            .flatten()
            {
                warnings.extend(doubt.map(|doubt| doubt.about(&column.name)));
                column.values = Values::Times(Times { ticks: text.spread(&times.ticks, MISSING)?, ..times });
            }
        }
        Ok(())
    };
    pass(Habit::Open, &mut marks)?;
    let habit = match marks.first() {
        Some(&mark) if marks.iter().all(|other| *other == mark) => Habit::Proven(mark),
        Some(_) => Habit::Open,
        None => habit,
    };
    pass(habit, &mut marks)?;
    Ok(Settled { columns: columns.into_iter().map(|(column, _)| column).collect(), habit })
}

/// Whether some label would lose digits as a number.
fn holds_codes(text: &Text) -> bool {
    let is_long = |label: &str| label.len() > 15 && label.bytes().all(|byte| byte.is_ascii_digit());
    text.labels.iter().any(|label| is_padded(label.as_bytes()) || is_long(label))
}

/// Whole numbers are valid times, but these ranges are more likely dates that lost their format.
fn counted_dates(name: &str, values: &[i64], config: &DataConfig) -> Option<Warning> {
    let all_in = |range: std::ops::Range<i64>| values.iter().all(|value| *value == MISSING || range.contains(value));
    let (what, format) = match config.date_format {
        Auto::Auto if all_in(30_000..55_000) => ("a spreadsheet's serial dates", "excel"),
        Auto::Auto if all_in(900_000_000..1_900_000_000) => ("seconds since 1970", "%s"),
        _ => return None,
    };
    let message =
        format!("column `{name}` is read as plain numbers; if it holds {what}, set data.date_format to `{format}`");
    Some(Warning::new("integer_times", message))
}
