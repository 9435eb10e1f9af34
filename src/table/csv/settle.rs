//! Gives each column of a CSV file its type, once all of it has been read.

use arrow_schema::DataType;

use super::Role;
use super::run::Run;
use crate::config::{Auto, DataConfig};
use crate::error::{Result, Warning};
use crate::table::spelling::{
    DateOrder, Dated, Habit, Mark, is_code, is_date, is_missing, is_number, read_boolean, read_numbers, read_times,
};
use crate::table::{Column, MISSING, Text, Times, Values, same_name};

pub(in crate::table) struct Settled {
    pub(in crate::table) columns: Vec<Column>,
    pub(in crate::table) habit: Habit,
    pub(in crate::table) date_order: Option<DateOrder>,
}

/// A run as a column of its own type, and the decimal mark that it proves.
pub(super) fn typed(
    name: &str,
    run: Run,
    config: &DataConfig,
    warnings: &mut Vec<Warning>,
) -> Result<(Column, Option<Mark>)> {
    let (values, mark) = match run {
        Run::Integers(mut values) => {
            values.shrink_to_fit();
            (Values::Integers(values.into()), None)
        }
        Run::Floats { mut values, mark, proven } => {
            values.shrink_to_fit();
            (Values::Floats(values.into()), proven.then_some(mark))
        }
        Run::Times(stamps) if stamps.odd_row().is_none() => {
            let (times, doubt) = stamps.finish(config);
            warnings.extend(doubt.map(|doubt| doubt.about(name)));
            (Values::Times(times), None)
        }
        run => (Values::Text(run.into_text()?.finish()), None),
    };
    Ok((Column::new(name, values), mark))
}

/// Text that cannot be settled stays text. The error comes when, and only if, the column is used.
pub(in crate::table) fn settle_text(
    columns: Vec<Column>,
    mut marks: Vec<Mark>,
    habit: Habit,
    config: &DataConfig,
    warnings: &mut Vec<Warning>,
) -> Result<Settled> {
    let with_role = |column: Column| {
        let role = Role::of(column.name(), config);
        (column, role)
    };
    let mut columns: Vec<(Column, Role)> = columns.into_iter().map(with_role).collect();

    // Other text that looks like dates may be codes, so only a column that can be the time column is read as one.
    let mut date_order = None;
    let timed = columns.iter().any(|(_, role)| *role == Role::Time);
    for (column, role) in columns.iter_mut().filter(|(_, role)| *role != Role::Key) {
        if *role != Role::Time {
            as_flags(column)?;
            marks.extend(as_numbers(column, Habit::Open, config, warnings)?);
        }
        let declared = config.column_names().any(|name| same_name(column.name(), name));
        if *role == Role::Time || (!timed && !declared && !column.holds_numbers()) {
            date_order = date_order.or(as_times(column, config, warnings)?);
        }
    }
    // What a column's own values left open, those of the others may settle.
    let habit = match marks.first() {
        Some(&mark) if marks.iter().all(|other| *other == mark) => Habit::Proven(mark),
        Some(_) => Habit::Open,
        None => habit,
    };
    for (column, _) in columns.iter_mut().filter(|(_, role)| *role == Role::Other) {
        as_numbers(column, habit, config, warnings)?;
    }
    Ok(Settled { columns: columns.into_iter().map(|(column, _)| column).collect(), habit, date_order })
}

/// A text column and its labels, if the first that is not missing passes. That spares a look at all the others.
fn text_like(column: &Column, passes: impl Fn(&str) -> bool) -> Option<(&Text, Vec<&str>)> {
    let Values::Text(text) = &column.values else { return None };
    let first = text.labels.iter().find(|label| !is_missing(label));
    first.map_or(text.labels.len() == 0, passes).then(|| (text, text.labels.iter().collect()))
}

fn as_flags(column: &mut Column) -> Result<()> {
    let Some((text, labels)) = text_like(column, |label| read_boolean(label).is_some()) else { return Ok(()) };
    let read = |label: &&str| read_boolean(label).map(i64::from).or(is_missing(label).then_some(MISSING));
    if let Some(flags) = labels.iter().map(read).collect::<Option<Vec<_>>>().filter(|flags| !flags.is_empty()) {
        column.values = Values::Integers(text.spread(&flags, MISSING)?);
        column.origin = Some(DataType::Boolean);
    }
    Ok(())
}

/// Gives the decimal mark, if the column proves one.
fn as_numbers(
    column: &mut Column,
    habit: Habit,
    config: &DataConfig,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Mark>> {
    let Some((text, labels)) = text_like(column, is_number).filter(|(text, _)| !text.labels.iter().any(is_code)) else {
        return Ok(None);
    };
    let Ok(numbers) = read_numbers(&labels, config.decimal.given().map(Mark::new), habit) else { return Ok(None) };
    warnings.extend(numbers.doubt.map(|doubt| doubt.about(&column.name)));
    column.values = Values::Floats(text.spread(&numbers.values, f64::NAN)?);
    Ok(numbers.proven)
}

/// Gives the order of day and month, if the column proves one.
fn as_times(column: &mut Column, config: &DataConfig, warnings: &mut Vec<Warning>) -> Result<Option<DateOrder>> {
    let Some((text, labels)) = text_like(column, |label| is_date(label) || config.date_format != Auto::Auto) else {
        return Ok(None);
    };
    let Ok(Dated { times, order, doubt }) = read_times(&labels, config, None) else { return Ok(None) };
    warnings.extend(doubt.map(|doubt| doubt.about(&column.name)));
    column.values = Values::Times(Times { ticks: text.spread(&times.ticks, MISSING)?, ..times });
    Ok(order)
}

/// Whole numbers are valid times, but these ranges are more likely dates that lost their format.
pub(in crate::table) fn counted_dates(name: &str, values: &[i64], config: &DataConfig) -> Option<Warning> {
    let all_in = |range: std::ops::Range<i64>| values.iter().all(|value| *value == MISSING || range.contains(value));
    let weeks = || values.iter().map(|value| value % 100);
    let are_weeks = || weeks().all(|week| (1..=53).contains(&week)) && weeks().any(|week| week > 12);
    let (what, format) = match config.date_format {
        Auto::Auto if all_in(10_000..55_000) => ("a spreadsheet's serial dates", "excel"),
        Auto::Auto if all_in(900_000_000..1_900_000_000) => ("seconds since 1970", "%s"),
        Auto::Auto if all_in(190_000..210_000) && are_weeks() => ("years and weeks", "%G%V"),
        _ => return None,
    };
    let message =
        format!("column `{name}` is read as plain numbers; if it holds {what}, set data.date_format to `{format}`");
    Some(Warning::new("integer_times", message))
}
