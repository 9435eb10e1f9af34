//! New rows whose clock is not that of the dataset. Its calendar stays, so they can only be warned of.

use crate::calendar::{Locator, Zone};
use crate::dataset::Contents;
use crate::dataset::distinct::distinct;
use crate::dataset::rows::Rows;
use crate::error::{Result, Warning};

const ADVICE: &str = "if that is wrong, prepare the dataset again with data.timezone";

/// `given` is the zone that the rows came in, before they were put on the dataset's calendar.
pub(super) fn compare(rows: &Rows, given: Option<&Zone>, locator: &Locator, old: &Contents) -> Result<Option<Warning>> {
    let (calendar, column) = (&old.schema.calendar, rows.time.name());
    let is_declared = old.config.timezone.is_some();
    let is_mixed = old.warnings.iter().any(|warning| warning.code == "mixed_offsets");
    let (code, fault) = match (given, calendar.zone()) {
        // Text spells the times of a named zone with offsets.
        (Some(given), Some(zone)) if given.is_fixed() && !zone.is_fixed() => return Ok(None),
        (Some(given), None) if calendar.is_absolute() => (
            "unknown_zone",
            format!("is in {}, but the dataset has no zone, so the local times are taken as they stand", given.name()),
        ),
        (None, Some(zone)) if calendar.is_absolute() && !is_declared => {
            ("unknown_zone", format!("has no zone, so its times are taken in the dataset's, {}", zone.name()))
        }
        (Some(given), Some(zone)) if given != zone && !is_declared && !is_mixed => (
            "mixed_offsets",
            format!("is in {}, but days and seasons still follow the dataset's zone, {}", given.name(), zone.name()),
        ),
        (Some(_), Some(zone)) if zone.is_fixed() && !calendar.is_absolute() && drifts(rows, locator, old)? => (
            "unknown_zone",
            "is an hour off the dataset's time of day, as with daylight saving, and the dataset keeps its own".into(),
        ),
        _ => return Ok(None),
    };
    Ok(Some(Warning::new(code, format!("column `{column}` of the appended rows {fault}; {ADVICE}"))))
}

/// Whether some time is not exactly that of its step.
fn drifts(rows: &Rows, locator: &Locator, old: &Contents) -> Result<bool> {
    let ticks = distinct(rows)?;
    let steps: Vec<i64> = ticks.iter().filter_map(|&tick| locator.step(tick)).collect();
    Ok(old.schema.calendar.ticks(&steps, &rows.clock)?[..] != ticks[..])
}
