//! The pieces of a column of keys or categories, under one set of codes.

use foldhash::HashMap;

use super::assembly::{Assembly, in_type_of};
use crate::error::{Error, Result};
use crate::memory;
use crate::table::labels::Interner;
use crate::table::limits::{grow, out_of_memory};
use crate::table::{Column, MISSING, NO_LABEL, Text, Times, Values};

impl Assembly {
    /// The column as text. If it came as something else, `originals` gains the value of each label.
    pub(super) fn labels(&self, column: &Column, originals: &mut Vec<Column>) -> Result<Column> {
        let (mut tape, mut labels, mut distinct) =
            (self.spooled.scratch.tape()?, Interner::default(), Distinct::default());
        for (_, piece) in self.pieces(column)? {
            let piece = self.load(piece)?.renamed(&column.name);
            let mut codes = memory::reserved(piece.rows(), "a column")?;
            if !is_typed(column) {
                labels.recode(&piece.labels()?, &mut codes)?;
            } else {
                let unlike = || Error::data(format!("column `{}` has types that do not go together", column.name));
                match in_type_of(column, piece)?.ok_or_else(unlike)?.values {
                    // Adding 0 makes one value of the two zeros.
                    Values::Floats(values) => {
                        let bits = |value: &f64| if value.is_nan() { MISSING } else { (value + 0.0).to_bits() as i64 };
                        distinct.recode(values.iter().map(bits), &mut codes)?;
                    }
                    Values::Integers(values) | Values::Times(Times { ticks: values, .. }) => {
                        distinct.recode(values.iter().copied(), &mut codes)?;
                    }
                    _ => return Err(unlike()),
                }
            }
            tape.push(&codes)?;
        }
        let codes = tape.finish()?;
        if !is_typed(column) {
            return Ok(column.with_values(Values::Text(Text { codes, ..labels.finish(Vec::new()) })));
        }
        let original = distinct.finish(column);
        // Distinct values have distinct labels, which are coded in order.
        let text = Text { codes, ..original.labels()? };
        originals.push(original);
        Ok(Column::new(&column.name, Values::Text(text)))
    }
}

fn is_typed(column: &Column) -> bool {
    matches!(column.values, Values::Floats(_) | Values::Integers(_) | Values::Times(_))
}

/// Gives each distinct number or time the next code. Floats go by their bits.
#[derive(Default)]
struct Distinct {
    codes: HashMap<i64, u32>,
    values: Vec<i64>,
}

impl Distinct {
    fn recode(&mut self, values: impl Iterator<Item = i64>, codes: &mut Vec<u32>) -> Result<()> {
        let mut last = (MISSING, NO_LABEL);
        for value in values {
            if value != last.0 {
                last = (value, if value == MISSING { NO_LABEL } else { self.code(value)? });
            }
            codes.push(last.1);
        }
        Ok(())
    }

    fn code(&mut self, value: i64) -> Result<u32> {
        if let Some(&code) = self.codes.get(&value) {
            return Ok(code);
        }
        self.codes.try_reserve(1).map_err(|_| out_of_memory())?;
        grow(&mut self.values, 1)?;
        self.codes.insert(value, self.values.len() as u32);
        self.values.push(value);
        Ok(self.values.len() as u32 - 1)
    }

    /// The value of each code and then a missing one, in the type of `column`.
    fn finish(mut self, column: &Column) -> Column {
        self.values.push(MISSING);
        column.with_values(match &column.values {
            Values::Floats(_) => {
                let float = |&bits: &i64| if bits == MISSING { f64::NAN } else { f64::from_bits(bits as u64) };
                Values::Floats(self.values.iter().map(float).collect())
            }
            Values::Times(times) => Values::Times(Times { ticks: self.values.into(), ..times.clone() }),
            _ => Values::Integers(self.values.into()),
        })
    }
}
