//! The pieces of the time column, in one unit and one zone.

use super::assembly::{Assembly, Witness, in_type_of};
use crate::error::{Error, Result, Warning};
use crate::table::csv::counted_dates;
use crate::table::{Column, Table, Times, Values};

impl Assembly {
    fn read_times(&self, table: &Table, column: &Column, witness: &Witness) -> Result<Column> {
        if self.follows_integers
            && let Some(counts) = column.counts(&self.config)?
        {
            return Ok(counts);
        }
        let in_earlier_order = self.earlier_order.and_then(|order| column.reading(&self.config, Some(order)));
        let as_settled = || witness.settled.as_times().and_then(|_| column.reading(&self.config, None));
        in_earlier_order.or_else(as_settled).map_or_else(|| table.times(column, &self.config), Ok)
    }

    /// A few times in the type that holds them all.
    fn time_sample(&mut self, column: &Column) -> Result<Column> {
        let (pieces, number) = (self.pieces(column)?, self.by_name[column.name()]);
        let mut samples = Vec::new();
        for (chunk, _) in (0..self.readings.len()).filter_map(|at| pieces.iter().find(|(chunk, _)| chunk.family == at))
        {
            let again = vec![self.readings[chunk.family].samples[&number].raw.clone()];
            // A fault is first met in the sample itself, whose rows have their places.
            samples.push(
                self.beside_sample(column, chunk, again, |table, column, own| self.read_times(table, column, own))?,
            );
        }
        let sample = Column::concat(&samples)?;
        if matches!(sample.values, Values::Text(_)) {
            return Err(unlike_times(column));
        }
        let zones = || self.readings.iter().filter_map(|reading| reading.samples[&number].settled.as_times()?.2);
        let has_several = zones().any(|zone| Some(zone) != sample.as_times().and_then(|(.., zone)| zone))
            || self.readings.iter().any(|reading| reading.samples[&number].has_several_zones);
        match (&sample.values, &self.config.timezone) {
            (Values::Times(times), Some(stated)) if has_several => {
                Ok(sample.with_values(Values::Times(Times { zone: Some(stated[..].into()), ..times.clone() })))
            }
            _ => {
                let message = format!(
                    "column `{}` has several time zones, so its times are taken in UTC; set data.timezone for days and \
                     seasons to follow local time",
                    column.name
                );
                self.warnings.extend(has_several.then(|| Warning::new("mixed_offsets", message)));
                Ok(sample)
            }
        }
    }

    pub(super) fn times(&mut self, column: &Column) -> Result<Column> {
        let sample = self.time_sample(column)?;
        let (mut tape, mut pending) = (self.spooled.scratch.tape()?, Vec::new());
        let pieces = self.pieces(column)?;
        for (at, (chunk, piece)) in pieces.iter().enumerate() {
            pending.push(self.load(piece)?);
            // Small files are read together, or the sample would cost more than they do.
            let first = pieces[at + 1 - pending.len()].0;
            let is_small = chunk.first_row + piece.rows() - first.first_row < self.spooled.scratch.batch / 16;
            if is_small && pieces.get(at + 1).is_some_and(|(next, _)| next.family == chunk.family) {
                continue;
            }
            let times = match std::mem::take(&mut pending) {
                only if only.len() == 1 && only[0].as_times().is_some() => only[0].clone(),
                all => {
                    self.beside_sample(column, first, all, |table, column, own| self.read_times(table, column, own))?
                }
            };
            match in_type_of(&sample, times)?.map(|times| times.values) {
                Some(Values::Integers(ticks) | Values::Times(Times { ticks, .. })) => tape.push(&ticks)?,
                _ => return Err(unlike_times(column)),
            };
        }
        let ticks = tape.finish()?;
        Ok(sample.with_values(match &sample.values {
            Values::Times(times) => Values::Times(Times { ticks, ..times.clone() }),
            _ => {
                if !self.follows_integers && self.readings.iter().any(|reading| reading.is_csv) {
                    self.warnings.extend(counted_dates(&column.name, &ticks, &self.config));
                }
                Values::Integers(ticks)
            }
        }))
    }
}

fn unlike_times(column: &Column) -> Error {
    Error::data(format!(
        "column `{}` is of different kinds from file to file: its times must all be plain integers, all have a time \
         zone, or all have none",
        column.name
    ))
}
