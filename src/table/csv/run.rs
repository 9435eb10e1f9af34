//! A run of one column's rows that are all of one type.
//!
//! Blocks are parsed apart from each other, so each picks the narrowest type that its own cells leave no doubt about,
//! and keeps anything else as text. Runs then join up, and text is settled once the whole column is known.

use std::mem;

use super::Role;
use super::records::Field;
use crate::error::Result;
use crate::table::labels::{NO_LABEL, TextBuilder};
use crate::table::limits::grow;
use crate::table::spelling::{Mark, Stamp, Stamps, is_missing, is_padded, read_digits, read_integer};
use crate::table::{MISSING, Text};

pub(super) enum Run {
    Integers(Vec<i64>),
    /// `proven` if some value does not fit the other mark.
    Floats {
        values: Vec<f64>,
        mark: Mark,
        proven: bool,
    },
    Times(Stamps),
    Text(TextBuilder),
}

/// What the whole file says about spelling.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub(super) decimal: Option<Mark>,
    pub(super) comma_separated: bool,
    /// False if `data.date_format` has the first say.
    pub(super) iso_dates: bool,
    /// False if times with offsets are to stay text, since their zone depends on rows that these will not be joined to.
    pub(super) offsets: bool,
}

/// Floats hold every whole number up to this.
const EXACT: u64 = 1 << 53;

impl Run {
    pub(super) fn parse<'a>(
        cells: impl ExactSizeIterator<Item = &'a Field> + Clone,
        text: &str,
        role: Role,
        rules: Rules,
    ) -> Self {
        let cells = cells.copied();
        // A run of nothing but "NA" may be North America, so it stays text until more is known.
        let typed = role != Role::Key && !cells.clone().all(|cell| is_missing(cell.raw(text)));
        let floats = |mark| floats(cells.clone(), text, mark, rules);
        let parse = || {
            integers(cells.clone(), text)
                .or_else(|| rules.iso_dates.then(|| times(cells.clone(), text, rules))?)
                .or_else(|| match rules.decimal {
                    // As a float, the month 2024.10 would become 2024.1.
                    _ if role == Role::Time => None,
                    Some(mark) => floats(mark),
                    None => floats(Mark::Point).or_else(|| floats(Mark::Comma)),
                })
        };
        typed.then(parse).flatten().unwrap_or_else(|| {
            let mut builder = TextBuilder::default();
            builder.codes.extend(cells.map(|cell| match cell.label(text) {
                label if label.is_empty() => NO_LABEL,
                label => builder.interner.code(&label),
            }));
            Self::Text(builder)
        })
    }

    pub(super) fn append(&mut self, mut next: Self) -> Result<()> {
        if let Some(gap) = next.as_gap_in(self) {
            next = gap;
        } else if let Some(gap) = self.as_gap_in(&next) {
            *self = gap;
        }
        self.widen_to(&next);
        next.widen_to(self);
        let joined = match (&mut *self, &mut next) {
            (Self::Integers(values), Self::Integers(more)) => {
                grow(values, more.len()).map(|()| values.append(more)).map(|()| true)?
            }
            (
                Self::Floats { values, mark, proven },
                Self::Floats { values: more, mark: next_mark, proven: next_proven },
            ) if mark == next_mark => {
                grow(values, more.len())?;
                values.append(more);
                *proven |= *next_proven;
                true
            }
            (Self::Times(stamps), Self::Times(more)) => stamps.append(more)?,
            _ => false,
        };
        if !joined {
            let mut text = mem::replace(self, Self::Integers(Vec::new())).into_text()?;
            text.append(&next.into_text()?)?;
            *self = Self::Text(text);
        }
        Ok(())
    }

    /// This run in the type of `other`, if it is text that spells only missing values.
    fn as_gap_in(&self, other: &Self) -> Option<Self> {
        let Self::Text(text) = self else { return None };
        let rows = text.codes.len();
        match *other {
            Self::Text(_) => None,
            _ if !text.interner.labels().iter().all(is_missing) => None,
            Self::Integers(_) => Some(Self::Integers(vec![MISSING; rows])),
            Self::Floats { mark, .. } => Some(Self::Floats { values: vec![f64::NAN; rows], mark, proven: false }),
            Self::Times(_) => {
                let mut stamps = Stamps::with_capacity(rows);
                stamps.push_missing(rows);
                Some(Self::Times(stamps))
            }
        }
    }

    fn widen_to(&mut self, other: &Self) {
        if let (Self::Integers(values), &Self::Floats { mark, .. }) = (&mut *self, other) {
            let values =
                mem::take(values).into_iter().map(|value| if value == MISSING { f64::NAN } else { value as f64 });
            *self = Self::Floats { values: values.collect(), mark, proven: false };
        }
    }

    pub(super) fn into_text(self) -> Result<TextBuilder> {
        let mut text = TextBuilder::default();
        match self {
            Self::Text(text) => return Ok(text),
            Self::Integers(values) => {
                values
                    .iter()
                    .try_for_each(|&value| text.push((value != MISSING).then(|| value.to_string()).as_deref()))?;
            }
            Self::Floats { values, mark, proven } => {
                for value in values {
                    let mut label = value.to_string();
                    // A fourth decimal keeps the proof that the mark does not group thousands.
                    if proven && label.rfind('.').is_some_and(|point| point + 4 == label.len()) {
                        label.push('0');
                    }
                    let label = if mark == Mark::Comma { label.replace('.', ",") } else { label };
                    text.push((!value.is_nan()).then_some(&label))?;
                }
            }
            Self::Times(stamps) => stamps.spell(|label| text.push(label))?,
        }
        Ok(text)
    }
}

/// Floats as text that proves the mark that they were read with.
pub(in crate::table) fn spell_floats(values: &[f64], mark: Mark) -> Result<Text> {
    Ok(Run::Floats { values: values.to_vec(), mark, proven: true }.into_text()?.finish())
}

fn integers(cells: impl ExactSizeIterator<Item = Field>, text: &str) -> Option<Run> {
    let mut values = Vec::with_capacity(cells.len());
    for cell in cells {
        values.push(read_integer(cell.bytes(text)).or_else(|| is_missing(cell.raw(text)).then_some(MISSING))?);
    }
    Some(Run::Integers(values))
}

fn floats(cells: impl ExactSizeIterator<Item = Field>, text: &str, mark: Mark, rules: Rules) -> Option<Run> {
    let mut values = Vec::with_capacity(cells.len());
    let (mut proven, mut commas) = (rules.decimal.is_some(), false);
    for cell in cells {
        let bytes = cell.bytes(text);
        let Some(value) = read_digits(bytes, mark) else {
            values.push(is_missing(cell.raw(text)).then_some(f64::NAN)?);
            continue;
        };
        // Codes such as 007, and those too long for a float, must not lose digits.
        if is_padded(bytes) || (value.abs() >= EXACT as f64 && bytes.iter().all(u8::is_ascii_digit)) {
            return None;
        }
        if !proven {
            proven = read_digits(bytes, mark.other()).is_none();
            commas |= bytes.contains(&b',');
        }
        values.push(value);
    }
    (proven || (rules.comma_separated && !commas)).then_some(Run::Floats { values, mark, proven })
}

fn times(cells: impl ExactSizeIterator<Item = Field>, text: &str, rules: Rules) -> Option<Run> {
    let mut stamps = Stamps::with_capacity(cells.len());
    for cell in cells {
        match Stamp::read_iso(cell.bytes(text)) {
            Some(stamp) if !rules.offsets && stamp.has_offset() => return None,
            Some(stamp) => stamps.push(stamp)?,
            None => is_missing(cell.raw(text)).then(|| stamps.push_missing(1))?,
        }
    }
    Some(Run::Times(stamps))
}
