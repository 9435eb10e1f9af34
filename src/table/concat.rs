//! Columns one after another, in the one type that holds them all.

use arrow_buffer::{ArrowNativeType, ScalarBuffer};

use super::labels::Interner;
use super::spelling::is_missing;
use super::{Column, MISSING, NO_LABEL, Text, Times, Values};
use crate::error::Result;
use crate::memory;

impl Column {
    /// The rows of `parts`, under the name of the first. Integers widen to floats, times to the finest unit, and instants
    /// of several zones go to UTC. Any other mixture is text. A part without a value has no say.
    pub(crate) fn concat(parts: &[Self]) -> Result<Self> {
        if let [only] = parts {
            return Ok(only.clone());
        }
        let rows = parts.iter().map(Self::rows).sum();
        let mut telling: Vec<&Self> = parts.iter().filter(|part| part.first_value().is_some()).collect();
        if telling.is_empty() {
            telling.extend(parts.iter().find(|part| matches!(part.values, Values::Text(_))).or(parts.first()));
        }
        let all = |passes: fn(&Values) -> bool| telling.iter().all(|part| passes(&part.values));
        let unusable = parts.iter().find_map(|part| match &part.values {
            Values::Unusable { reason, .. } => Some(Values::Unusable { rows, reason: reason.clone() }),
            _ => None,
        });
        let values = if let Some(unusable) = unusable {
            unusable
        } else if all(|values| matches!(values, Values::Integers(_))) {
            Values::Integers(join(parts, rows, MISSING, |part, out| out.extend(part.as_integers().unwrap_or(&[])))?)
        } else if all(|values| matches!(values, Values::Integers(_) | Values::Floats(_))) {
            Values::Floats(join(parts, rows, f64::NAN, |part, out| {
                let widened = |&value: &i64| if value == MISSING { f64::NAN } else { value as f64 };
                out.extend(part.as_floats().unwrap_or(&[]));
                out.extend(part.as_integers().unwrap_or(&[]).iter().map(widened));
            })?)
        } else if let Some(times) = times(parts, &telling, rows)? {
            Values::Times(times)
        } else {
            Values::Text(text(parts, rows)?)
        };
        let origin = telling[0].origin.clone().filter(|_| telling.iter().all(|part| part.origin == telling[0].origin));
        let are_dates =
            telling[0].are_dates.filter(|_| telling.iter().all(|part| part.are_dates == telling[0].are_dates));
        Ok(Self { name: parts[0].name.clone(), values, origin, are_dates })
    }

    /// The first row that is not missing, in any spelling.
    pub(super) fn first_value(&self) -> Option<usize> {
        match &self.values {
            Values::Floats(values) => values.iter().position(|value| !value.is_nan()),
            Values::Integers(values) | Values::Times(Times { ticks: values, .. }) => {
                values.iter().position(|&value| value != MISSING)
            }
            Values::Text(text) => (0..self.rows()).find(|&row| text.get(row).is_some_and(|label| !is_missing(label))),
            Values::Unusable { rows, .. } => (*rows > 0).then_some(0),
        }
    }

    /// So many rows from `start` on, without a copy.
    pub(super) fn slice(&self, start: usize, rows: usize) -> Self {
        self.with_values(match &self.values {
            Values::Floats(values) => Values::Floats(values.slice(start, rows)),
            Values::Integers(values) => Values::Integers(values.slice(start, rows)),
            Values::Times(times) => Values::Times(Times { ticks: times.ticks.slice(start, rows), ..times.clone() }),
            Values::Text(text) => Values::Text(Text { codes: text.codes.slice(start, rows), ..text.clone() }),
            Values::Unusable { reason, .. } => Values::Unusable { rows, reason: reason.clone() },
        })
    }
}

/// A part for which `push` pushes nothing is `missing` throughout.
fn join<T: ArrowNativeType>(
    parts: &[Column],
    rows: usize,
    missing: T,
    mut push: impl FnMut(&Column, &mut Vec<T>),
) -> Result<ScalarBuffer<T>> {
    let mut values = memory::to_fill(rows, "a column")?;
    for part in parts {
        let end = values.len() + part.rows();
        push(part, &mut values);
        values.resize(end, missing);
    }
    Ok(values.into())
}

/// `None` unless the parts are all instants or all on the wall clock, and the finest unit can count them.
fn times(parts: &[Column], telling: &[&Column], rows: usize) -> Result<Option<Times>> {
    let Some(all) = telling.iter().map(|part| part.as_times()).collect::<Option<Vec<_>>>() else { return Ok(None) };
    let (_, mut unit, mut zone) = all[0];
    for &(_, other_unit, other_zone) in &all {
        if other_zone.is_some() != zone.is_some() {
            return Ok(None);
        }
        unit = unit.max(other_unit);
        zone = if other_zone == zone { zone } else { Some("UTC") };
    }
    let mut fits = true;
    let ticks = join(parts, rows, MISSING, |part, out| {
        let Some((ticks, own, _)) = part.as_times() else { return };
        let factor = own.nanos() / unit.nanos();
        out.extend(ticks.iter().map(|&tick| {
            let (scaled, overflows) = if tick == MISSING { (tick, false) } else { tick.overflowing_mul(factor) };
            fits &= !overflows;
            scaled
        }));
    })?;
    Ok(fits.then(|| Times { ticks, unit, zone: zone.map(Into::into) }))
}

fn text(parts: &[Column], rows: usize) -> Result<Text> {
    let (mut labels, mut codes) = (Interner::default(), memory::to_fill(rows, "a column")?);
    for part in parts {
        labels.recode(&part.labels()?, &mut codes)?;
    }
    Ok(labels.finish(codes))
}

impl Interner {
    /// Appends the code here of each row of `text`. Labels that no row has are not taken in.
    pub(super) fn recode(&mut self, text: &Text, codes: &mut Vec<u32>) -> Result<()> {
        let mut known = memory::filled(text.labels.len(), NO_LABEL, "the labels of a column")?;
        for &code in &text.codes {
            codes.push(match known.get_mut(code as usize) {
                None => NO_LABEL,
                Some(known) if *known != NO_LABEL => *known,
                Some(known) => {
                    let label = &text.labels[code as usize];
                    self.reserve(1, label.len())?;
                    *known = self.code(label);
                    *known
                }
            });
        }
        Ok(())
    }
}
