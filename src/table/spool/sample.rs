//! The few values of a column that decide how all of it is read.
//!
//! The readers of numbers and dates look only at a column's distinct values. A sample has the first of those, and
//! after them each one that is spelled in a new way.

use std::hash::{BuildHasher, Hash};
use std::mem::discriminant;

use foldhash::HashSet;
use foldhash::quality::FixedState;

use crate::config::DataConfig;
use crate::error::Result;
use crate::memory;
use crate::table::csv::spell_floats;
use crate::table::spelling::{Mark, date_traits, number_traits};
use crate::table::{Column, Times, Values, same_name};

/// More than the choice of roles looks at.
const FEW: usize = 128;
/// More than there are months that can be spelled as 202401.
const MANY: usize = 5000;

/// What a column may turn out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Interest {
    Labels,
    Time,
    /// A target, a weight or a covariate.
    Values,
    /// The settings do not name it, but they leave the time or the target open.
    Candidate,
    None,
}

impl Interest {
    /// Of each column of a file.
    pub(super) fn all(names: &[&str], config: &DataConfig) -> impl Iterator<Item = Self> {
        let mentions = move |name: &str| config.column_names().filter(|other| same_name(name, other)).count();
        // The defaults themselves are one mention.
        let is_free = |name: &str| mentions(name) == 1 && names.iter().filter(|own| same_name(own, name)).count() == 1;
        let is_settled = (config.time.is_some() || is_free("ds")) && (!config.target.is_empty() || is_free("y"));
        names.iter().map(move |name| match name {
            _ if config.key_names().any(|key| same_name(name, key)) => Self::Labels,
            _ if same_name(name, config.time_name()) => Self::Time,
            _ if mentions(name) > 0 => Self::Values,
            _ if is_settled => Self::None,
            _ => Self::Candidate,
        })
    }
}

#[derive(Default)]
pub(super) struct Sample {
    /// Each with the decimal mark that its chunk proved, if it is of floats.
    parts: Vec<(Column, Option<Mark>)>,
    /// The rows of the spool that the parts have.
    pub(super) rows: Vec<usize>,
    /// Hashes of the first distinct values, and of the types and spellings so far.
    values: HashSet<u64>,
    traits: HashSet<u64>,
    /// Whether it has a value twice, which tells a key from a row number.
    has_repeat: bool,
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

impl Sample {
    pub(super) fn add(
        &mut self,
        column: &Column,
        mark: Option<Mark>,
        first_row: usize,
        interest: Interest,
        config: &DataConfig,
    ) -> Result<()> {
        let limit = if matches!(interest, Interest::Labels | Interest::Time) { MANY } else { FEW };
        let mut picked = Vec::new();
        let mut pick = |sample: &mut Self, row: usize, value: u64, is_new_spelling: bool| {
            let is_repeat = sample.values.contains(&value);
            let is_early = !is_repeat && sample.values.len() < limit && sample.values.insert(value);
            picked.extend((is_early || is_new_spelling || (is_repeat && !sample.has_repeat)).then_some(row));
            sample.has_repeat |= is_repeat;
        };
        let is_done =
            |sample: &Self| sample.values.len() >= limit && (sample.has_repeat || interest != Interest::Labels);
        let mut each = |sample: &mut Self, bits: &mut dyn Iterator<Item = u64>| {
            for (row, bits) in bits.enumerate() {
                if is_done(sample) {
                    break;
                }
                pick(sample, row, bits, false);
            }
        };
        match &column.values {
            // Their type says all there is to say of these, and the first rows serve to choose roles.
            Values::Floats(values) => each(self, &mut values.iter().take(MANY).map(|value| value.to_bits())),
            Values::Times(Times { ticks, .. }) => each(self, &mut ticks.iter().take(MANY).map(|&tick| tick as u64)),
            Values::Integers(values) => {
                let rows = if interest == Interest::Time || !self.has_repeat { values.len() } else { MANY };
                each(self, &mut values.iter().take(rows).map(|&value| value as u64));
            }
            Values::Text(text) => {
                let is_read = !matches!(interest, Interest::Labels | Interest::None);
                let mut visited = memory::filled(text.labels.len() + 1, false, "the labels of a column")?;
                for (row, &code) in text.codes.iter().enumerate() {
                    if !is_read && (is_done(self) || (self.has_repeat && row >= MANY && interest == Interest::Labels)) {
                        break;
                    }
                    if !std::mem::replace(&mut visited[text.labels.len().min(code as usize)], true) {
                        let label = text.get(row).unwrap_or_default();
                        let is_new = is_read && self.note_spelling(label, interest, config);
                        pick(self, row, hash(label), is_new);
                    } else if !self.has_repeat {
                        pick(self, row, hash(text.get(row).unwrap_or_default()), true);
                        self.has_repeat = true;
                    }
                }
            }
            Values::Unusable { .. } => {}
        }
        let unit_and_zone = column.as_times().map(|(_, unit, zone)| (unit.nanos(), zone));
        let kind = (discriminant(&column.values), &column.origin, unit_and_zone, mark.map(Mark::char));
        if let Some(row) = column.first_value().filter(|_| self.traits.insert(hash(kind))) {
            picked.push(row);
            picked.sort_unstable();
            picked.dedup();
        }
        if !picked.is_empty() {
            // A concatenation leaves behind the labels that are not in use.
            self.parts.push((Column::concat(&[column.take(&picked)?, column.take(&[])?])?, mark));
            self.rows.extend(picked.iter().map(|row| first_row + row));
        }
        Ok(())
    }

    /// Whether `label` tells a reader of numbers or dates something that no earlier one has.
    fn note_spelling(&mut self, label: &str, interest: Interest, config: &DataConfig) -> bool {
        let mut is_new = interest != Interest::Time && self.traits.insert(hash(number_traits(label)));
        if interest != Interest::Values {
            let (day, clock) = date_traits(label, config);
            is_new |= self.traits.insert(hash(day)) | self.traits.insert(hash(("clock", clock)));
        }
        is_new
    }

    pub(super) fn marks(&self) -> impl Iterator<Item = Mark> {
        self.parts.iter().filter_map(|(_, mark)| *mark)
    }

    pub(super) fn has_several_zones(&self) -> bool {
        let mut zones = self.parts.iter().filter_map(|(part, _)| part.as_times()?.2);
        zones.next().is_some_and(|first| zones.any(|zone| zone != first))
    }

    /// Whether some chunk was read as floats without a decimal comma.
    pub(super) fn has_points(&self) -> bool {
        self.parts.iter().any(|(part, mark)| part.as_floats().is_some() && *mark != Some(Mark::Comma))
    }

    /// Its values as one column. Beside text, floats are spelled with the mark that they came with.
    pub(super) fn column(&self, name: &str) -> Result<Column> {
        let is_text = |part: &Column| matches!(part.values, Values::Text(_)) && part.first_value().is_some();
        let has_text = self.parts.iter().any(|(part, _)| is_text(part));
        let parts = self.parts.iter().map(|(part, mark)| match (part.as_floats(), mark) {
            (Some(values), Some(mark)) if has_text => Ok(Column::new(name, Values::Text(spell_floats(values, *mark)?))),
            _ => Ok(part.renamed(name)),
        });
        Column::concat(&parts.collect::<Result<Vec<_>>>()?)
    }
}
