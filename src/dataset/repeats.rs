//! Repeated times in a fleet's table, which fail their own series and no other.

use std::sync::Arc;

use super::Series;
use super::columns::counted;
use super::grid::{Grid, repeated_time};
use super::rows::Rows;
use crate::calendar::Calendar;
use crate::config::Duplicates;
use crate::error::{Error, Result, Warning, listing};

/// For each key with a repeated time, in order: the offset of its span, and the error that it would have been alone.
pub(super) type Repeated = Arc<[(usize, Error)]>;

/// Where most series repeat a time, the table lacks a key or a time zone, and that is an error.
pub(super) fn find(rows: &Rows, grid: &Grid, calendar: &Calendar, warnings: &mut Vec<Warning>) -> Result<Repeated> {
    let key_of = |cell: u32| grid.spans.partition_point(|span| span.offset <= cell as usize) - 1;
    let repeats = if rows.config.duplicates == Duplicates::Mark { &grid.repeats[..] } else { &[] };
    let firsts: Vec<_> = repeats.chunk_by(|a, b| key_of(a.0) == key_of(b.0)).map(|own| (own[0], own[1].1)).collect();
    let fault = |&((cell, first), second): &((u32, u32), u32)| {
        (grid.spans[key_of(cell)].offset, repeated_time(rows, calendar, first as usize, second as usize))
    };
    if 2 * firsts.len() > grid.spans.len() {
        return Err(fault(&firsts[0]).1);
    }
    if !firsts.is_empty() {
        let (keys, names) = (counted(firsts.len(), "key"), firsts.iter().map(|it| rows.keys.label(it.1 as usize)));
        let advice = "a fleet gives them no model unless data.duplicates is sum or mean";
        let message = format!("rows that repeat a time were averaged under {keys} ({}); {advice}", listing(names));
        warnings.push(Warning::new("repeated_times", message));
    }
    Ok(firsts.iter().map(fault).collect())
}

impl Series<'_> {
    /// Refuses a series whose repeated time was let through for the sake of the others.
    pub(crate) fn check_times(self) -> Result<()> {
        let repeated = &self.contents.repeated;
        let place = repeated.binary_search_by_key(&self.span().offset, |(offset, _)| *offset);
        place.map_or(Ok(()), |place| Err(repeated[place].1.clone()))
    }
}
