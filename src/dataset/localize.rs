//! From wall-clock times to instants, through the hour that is skipped in spring and the one repeated in autumn.

use std::cmp::Ordering;

use super::rows::Rows;
use crate::calendar::{Wall, Zone};
use crate::error::{Result, Warning};
use crate::memory;
use crate::scratch::Scratch;
use crate::table::{Column, TimeUnit, Times, Values};

/// A row whose wall-clock time came twice.
struct Ambiguous {
    group: usize,
    wall: i64,
    row: usize,
    /// Ticks from the first time that the clock showed it to the second.
    delay: i64,
}

/// Replaces the rows' wall-clock times by instants in `zone`.
///
/// Two rows of a series at one repeated time take the two instants. Which is the earlier shows only in the order of
/// the rows, so that decides where the series is in order, forwards or backwards. Where it is not, `values` decide,
/// so that every shuffle of a table gives the same result.
pub(super) fn localize(rows: &mut Rows, zone: &Zone, values: &[&Column], warnings: &mut Vec<Warning>) -> Result<()> {
    let own_unit = rows.time.as_times().map_or(TimeUnit::Seconds, |(_, unit, _)| unit);
    let unit = own_unit.max(TimeUnit::Seconds);
    let (scale, per_second) = (own_unit.nanos() / unit.nanos(), TimeUnit::Seconds.nanos() / unit.nanos());
    let offsets = rows.clock.offsets(Some(zone), &rows.range);
    let wall = |row: usize| offsets.of_wall(rows.clock.seconds(rows.ticks[row]).0);

    let (parts, scratch) = (rows.parts(), rows.table.scratch());
    let (mut instants, ambiguous) = parts.fill_buffer(scratch, "the times", |part, instants: &mut [i64]| {
        let mut ambiguous = Vec::new();
        for (row, instant) in part.zip(instants) {
            let offset = match wall(row) {
                Wall::Once(offset) => offset,
                Wall::Twice { first, second } => {
                    let delay = i64::from(first - second) * per_second;
                    ambiguous.push(Ambiguous { group: rows.groups.of(row), wall: rows.ticks[row], row, delay });
                    first
                }
                Wall::Skipped { .. } => {
                    let message = format!(
                        "{} never happened in {}, where the clocks went forward past it; if these times ignore \
                         daylight saving, set data.timezone to a fixed offset such as +01:00, or unset it",
                        rows.clock.describe(rows.ticks[row]),
                        zone.name()
                    );
                    return Err(rows.error(&rows.time, row, message));
                }
            };
            *instant = (rows.ticks[row] * scale).saturating_sub(i64::from(offset) * per_second);
        }
        Ok(ambiguous)
    })?;

    let mut ambiguous: Vec<Ambiguous> = ambiguous.into_iter().flatten().collect();
    if !ambiguous.is_empty() {
        ambiguous.sort_unstable_by_key(|row| (row.group, row.wall, row.row));
        let orders = orders(rows, |row| matches!(wall(row), Wall::Once(_)))?;
        let (mut guessed, mut delayed) = (Vec::new(), Vec::new());
        for same in ambiguous.chunk_by_mut(|a, b| (a.group, a.wall) == (b.group, b.wall)) {
            let by_value = |a: &Ambiguous, b: &Ambiguous| {
                values.iter().fold(Ordering::Equal, |ordering, column| ordering.then(compare(column, a.row, b.row)))
            };
            match orders[same[0].group] {
                _ if same.len() == 1 => guessed.push(same[0].row),
                Order { rises: _, falls: false } => {}
                Order { rises: false, falls: true } => same.reverse(),
                Order { rises: true, falls: true } => {
                    same.sort_by(by_value);
                    guessed.extend(by_value(&same[0], &same[same.len() - 1]).is_ne().then_some(same[0].row));
                }
            }
            delayed.extend(same[same.len().div_ceil(2)..].iter().map(|later| (later.row, later.delay)));
        }
        delayed.sort_unstable();
        let mut delayed = delayed.into_iter().peekable();
        instants = Scratch::collect(scratch, rows.count(), "the times", |part, out| {
            out.copy_from_slice(&instants[part.clone()]);
            while let Some((row, delay)) = delayed.next_if(|(row, _)| part.contains(row)) {
                out[row - part.start] = instants[row].saturating_add(delay);
            }
            Ok(())
        })?;
        if let Some(&row) = guessed.iter().min() {
            let message = format!(
                "{}{} came twice in {}, and the rows do not show which is meant ({}; {} such in all); a value there \
                 may be placed an hour off, which times with offsets would avoid",
                rows.clock.describe(rows.ticks[row]),
                rows.of_series(row),
                zone.name(),
                rows.table.place(row),
                guessed.len()
            );
            warnings.push(Warning::new("ambiguous_times", message));
        }
    }
    let times = Times { ticks: instants, unit, zone: Some(zone.name().into()) };
    rows.set_time(Column::new(rows.time.name(), Values::Times(times)))
}

/// Whether a series' time ever rises, and ever falls, from one of its rows to the next.
#[derive(Clone, Copy, Default)]
struct Order {
    rises: bool,
    falls: bool,
}

fn orders(rows: &Rows, counts: impl Fn(usize) -> bool) -> Result<Vec<Order>> {
    let mut orders = memory::filled(rows.groups.count, Order::default(), "the series")?;
    let mut latest = memory::filled(rows.groups.count, None, "the series")?;
    for row in (0..rows.count()).filter(|&row| counts(row)) {
        let (group, tick) = (rows.groups.of(row), rows.ticks[row]);
        let before = latest[group].replace(tick).unwrap_or(tick);
        orders[group].rises |= tick > before;
        orders[group].falls |= tick < before;
    }
    Ok(orders)
}

fn compare(column: &Column, a: usize, b: usize) -> Ordering {
    match column.values() {
        Values::Floats(values) => values[a].total_cmp(&values[b]),
        Values::Integers(values) | Values::Times(Times { ticks: values, .. }) => values[a].cmp(&values[b]),
        Values::Text(text) => text.get(a).cmp(&text.get(b)),
        Values::Unusable { .. } => Ordering::Equal,
    }
}
