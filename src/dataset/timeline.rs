//! Settling the calendar of a table, and refusing times that no calendar explains.

use super::distinct::distinct;
use super::grid::{Grid, MAX_STEPS};
use super::localize::localize;
use super::rows::Rows;
use crate::calendar::{Calendar, Contradiction, Frequency, Locator, Observed, Zone};
use crate::error::{Error, Result, Warning};
use crate::memory;
use crate::table::Column;

/// The calendar of the rows. Wall-clock times that step in absolute time in a declared zone become instants; `values`
/// are the columns that order a repeated hour when nothing else does.
pub(super) fn settle(rows: &mut Rows, values: &[&Column], warnings: &mut Vec<Warning>) -> Result<Calendar> {
    let config = rows.config;
    let frequency = config.frequency.clone().given().as_deref().map(Frequency::parse).transpose()?;
    let declared = config.timezone.as_deref().map(Zone::named).transpose();
    let declared = declared.map_err(|error| Error::config(format!("data.timezone: {error}")))?;
    if declared.is_some() && rows.clock.tick_nanos.is_none() {
        let name = rows.time.name();
        return Err(Error::config(format!("data.timezone is set, but column `{name}` holds plain integers; unset it")));
    }
    let zone = declared.or_else(|| rows.clock.zone.clone());
    if let Some(zone) = zone.as_ref().filter(|_| rows.clock.zone.is_none()) {
        let absolute = match &frequency {
            Some(frequency) => frequency.is_absolute(),
            None => Observed { ticks: &distinct(rows)?, clock: &rows.clock, zone: Some(zone) }
                .infer()
                .is_some_and(|calendar| calendar.is_absolute()),
        };
        if absolute {
            localize(rows, zone, values, warnings)?;
        }
    }

    let ticks = distinct(rows)?;
    let observed = Observed { ticks: &ticks, clock: &rows.clock, zone: zone.as_ref() };
    let calendar = match &frequency {
        Some(frequency) => observed.anchor(frequency).map_err(|why| contradiction(rows, observed, frequency, why))?,
        None => infer(rows, observed)?,
    };
    if observed.drifts(&calendar) {
        let message = format!(
            "the time of day in column `{}` moves by an hour, as with daylight saving; the forecast keeps the latest, \
             and data.timezone would follow the real clocks",
            rows.time.name()
        );
        warnings.push(Warning::new("unknown_zone", message));
    }
    Ok(calendar)
}

/// Makes the rows' times readable on a calendar that is already settled.
pub(super) fn adopt(
    rows: &mut Rows,
    calendar: &Calendar,
    values: &[&Column],
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let owner = if rows.earlier > 0 { "dataset" } else { "model" };
    if calendar.is_integers() != rows.clock.tick_nanos.is_none() {
        let [has, wants] =
            if calendar.is_integers() { ["dates", "plain integers"] } else { ["plain integers", "dates"] };
        return Err(Error::data(format!(
            "column `{}` holds {has}, but the {owner}'s times are {wants}",
            rows.time.name()
        )));
    }
    // Such times were put in UTC, which is not the wall clock that they were written in.
    let of_times = format!("column `{}`", rows.time.name());
    let is_mixed = |warning: &Warning| warning.code == "mixed_offsets" && warning.message.starts_with(&of_times);
    if calendar.zone().is_none() && rows.table.warnings().iter().any(is_mixed) {
        return Err(Error::data(format!(
            "column `{}` has several offsets from UTC, but the {owner}'s times have no zone; give local times without \
             offsets, or fit with data.timezone",
            rows.time.name()
        )));
    }
    // Days and seasons follow the calendar's zone, whatever the offsets. Only a bare offset can be wrong by that.
    if let Some(zone) = calendar.zone().filter(|zone| !zone.is_fixed() || calendar.is_absolute() && !zone.is_utc()) {
        warnings.retain(|warning| !is_mixed(warning));
        let is_other =
            || rows.table.warnings().iter().any(is_mixed) || rows.clock.departs_from(zone, *rows.range.end());
        if zone.is_fixed() && rows.earlier == 0 && rows.config.timezone.is_none() && is_other() {
            let message = format!(
                "{of_times} has another offset from UTC, but days and seasons still follow the model's, {}; if that is \
                 wrong, fit afresh with data.timezone",
                zone.name()
            );
            warnings.push(Warning::new("mixed_offsets", message));
        }
    }
    match calendar.zone() {
        Some(zone) if calendar.is_absolute() && rows.clock.zone.is_none() => localize(rows, zone, values, warnings),
        _ => Ok(()),
    }
}

fn infer(rows: &Rows, observed: Observed) -> Result<Calendar> {
    let Some(calendar) = observed.infer() else {
        let (name, first) = (rows.time.name(), rows.clock.describe(observed.ticks[0]));
        return Err(Error::data(match observed.ticks.len() {
            1 => format!(
                "too few rows to infer a frequency: the only time in column `{name}` is {first}; add rows, or set \
                 data.frequency"
            ),
            _ => format!("the times in column `{name}`, from {first} on, are centuries apart and follow no calendar"),
        }));
    };
    match observed.stray(&calendar) {
        None => Ok(calendar),
        Some((tick, usual)) => Err(rows.time_error(
            tick,
            format_args!(
                "{} does not fit the frequency {usual} that nearly all other times have; correct or remove the row, \
                 or set data.frequency to {calendar} if the steps between are really missing{}",
                rows.clock.describe(tick),
                zone_advice(&calendar)
            ),
        )),
    }
}

/// Fixed local hours that are kept in UTC look like hourly data with gaps.
fn zone_advice(calendar: &Calendar) -> &'static str {
    match calendar.step_seconds() == Some(3600.0) && calendar.zone().is_some_and(Zone::is_fixed) {
        true => ". If these are fixed local hours across a change of the clocks, set data.timezone",
        false => "",
    }
}

fn contradiction(rows: &Rows, observed: Observed, frequency: &Frequency, why: Contradiction) -> Error {
    let name = rows.time.name();
    match why {
        Contradiction::Kind => {
            let holds = if rows.clock.tick_nanos.is_some() { "dates" } else { "plain integers" };
            Error::data(format!("data.frequency is {frequency}, but column `{name}` holds {holds}; leave it at auto"))
        }
        Contradiction::Coarser(found) => Error::data(format!(
            "data.frequency is {frequency}, but the times in column `{name}` have frequency {found}; set that, or auto"
        )),
        Contradiction::Between(tick) => {
            let advice = match observed.infer().filter(|found| observed.stray(found).is_none()) {
                Some(found) => format!("the times have frequency {found}, which auto would choose"),
                None => "correct or remove the row".to_owned(),
            };
            let time = rows.clock.describe(tick);
            rows.time_error(tick, format_args!("{time} contradicts data.frequency, which is {frequency}; {advice}"))
        }
    }
}

/// Refuses a few times that stand further from all the others than those span, as a mistyped year does. It would
/// otherwise stretch its series over a long gap, or move the forecast to the wrong century.
pub(super) fn refuse_outliers(rows: &Rows, calendar: &Calendar) -> Result<()> {
    let ticks = distinct(rows)?;
    let locator = Locator::new(calendar, &rows.clock, &rows.range);
    let Some(body) = body(ticks.len(), |at| locator.step(ticks[at]).unwrap_or(0), calendar) else { return Ok(()) };
    let [first, last] = body.map(|at| ticks[at]);
    let (is_within, ends) = (|row| (first..=last).contains(&rows.ticks[row]), [first, last]);
    let in_body = memory::filled(rows.groups.count, false, "the series")?;
    refuse_strays(rows, is_within, in_body, ends.map(|tick| rows.clock.describe(tick)))
}

/// The first and the last of so many ascending steps that are no outliers, unless none is.
pub(super) fn body(count: usize, step: impl Fn(usize) -> i64, calendar: &Calendar) -> Option<[usize; 2]> {
    const LEAST_STEPS: f64 = 20.0;
    const LEAST_SECONDS: f64 = 300.0 * 86_400.0;
    let distance = |from: usize, to: usize| step(to).abs_diff(step(from)) as f64;
    let least_gap = calendar.step_seconds().map_or(0.0, |seconds| LEAST_SECONDS / seconds).max(LEAST_STEPS);
    if count < 4 {
        return None;
    }
    // The body is what remains without the few first and last times, grown over every gap that is not too wide.
    let few = (count / 100).clamp(3, MAX_STEPS / 100).min((count - 2) / 2);
    let (mut first, mut last) = (few, count - 1 - few);
    loop {
        let widest = distance(first, last).max(least_gap);
        if first > 0 && distance(first - 1, first) <= widest {
            first -= 1;
        } else if last + 1 < count && distance(last, last + 1) <= widest {
            last += 1;
        } else {
            return Some([first, last]).filter(|body| *body != [0, count - 1]);
        }
    }
}

/// Refuses a row outside the body of the times, which has these `ends`, if its series has one within. `in_body` has
/// the groups that are known to.
pub(super) fn refuse_strays(
    rows: &Rows,
    is_within: impl Fn(usize) -> bool,
    mut in_body: Vec<bool>,
    [first, last]: [String; 2],
) -> Result<()> {
    // A series that lies wholly apart from the others stretches over nothing.
    (0..rows.count()).filter(|&row| is_within(row)).for_each(|row| in_body[rows.groups.of(row)] = true);
    let Some(row) = (0..rows.count()).find(|&row| !is_within(row) && in_body[rows.groups.of(row)]) else {
        return Ok(());
    };
    let message = format!(
        "{} lies far from the other times, which run from {first} to {last}; correct it if it is mistyped, or remove \
         the row",
        rows.clock.describe(rows.ticks[row])
    );
    Err(rows.error(&rows.time, row, message))
}

/// Refuses an inferred calendar on which hardly any row is one step after another of its series. Such a calendar is
/// only the common divisor of irregular times, or of series that each have their own anchor.
pub(super) fn refuse_irregular(rows: &Rows, grid: &Grid, calendar: &Calendar) -> Result<()> {
    let mut pairs = 0;
    let mut adjacent = 0;
    let mut example = None;
    for span in &grid.spans {
        let mut cells = span.cells().filter(|&cell| grid.is_filled(cell));
        let Some(mut before) = cells.next() else { continue };
        for cell in cells {
            pairs += 1;
            match cell - before {
                1 => adjacent += 1,
                _ => example = example.or(Some((before, cell))),
            }
            before = cell;
        }
    }
    let Some((before, after)) = example.filter(|_| pairs >= 4 && adjacent * 20 < pairs) else { return Ok(()) };
    let (before, after) = (grid.row_of(before), grid.row_of(after));
    Err(Error::data(format!(
        "the times in column `{}` share no regular calendar: the only frequency that holds them all is {calendar}, yet \
         hardly any rows are one such step apart ({}{} go from {} to {}). Put the times of all series on one grid, \
         or set data.frequency to {calendar} if the steps between are really missing{}",
        rows.time.name(),
        rows.places(before, after),
        rows.of_series(before),
        rows.clock.describe(rows.ticks[before]),
        rows.clock.describe(rows.ticks[after]),
        zone_advice(calendar),
    )))
}
