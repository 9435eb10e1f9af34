//! One column of one chunk, in the scratch file.

use std::sync::Arc;

use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};

use crate::error::{Error, ErrorKind, Result};
use crate::memory;
use crate::scratch::Tape;
use crate::table::labels::{Interner, Labels};
use crate::table::{Column, Text, Times, Values};

pub(super) struct Piece {
    /// A column of its type, without rows.
    shape: Column,
    values: Extent,
    /// Of text, where each label ends and their bytes.
    labels: [Extent; 2],
}

/// A place and a length, both counted in values.
#[derive(Clone, Copy, Default)]
struct Extent(usize, usize);

impl Extent {
    fn write<T: ArrowNativeType>(values: &[T], tape: &mut Tape) -> Result<Self> {
        Ok(Self(tape.push(values)?, values.len()))
    }

    fn read<T: ArrowNativeType>(self, tape: &Buffer) -> ScalarBuffer<T> {
        if self.1 == 0 { Vec::new().into() } else { ScalarBuffer::new(tape.clone(), self.0, self.1) }
    }
}

impl Piece {
    pub(super) fn write(column: &Column, tape: &mut Tape) -> Result<Self> {
        let (mut shape, mut labels) = (column.take(&[])?, [Extent::default(); 2]);
        let values = match &column.values {
            Values::Floats(values) => Extent::write(values, tape)?,
            Values::Integers(values) | Values::Times(Times { ticks: values, .. }) => Extent::write(values, tape)?,
            Values::Text(text) => {
                let text = compact(text)?;
                let (bytes, ends) = text.labels.parts();
                let ends: Vec<u64> = ends.iter().map(|&end| end as u64).collect();
                labels = [Extent::write(&ends, tape)?, Extent::write(bytes.as_bytes(), tape)?];
                shape.values = Values::Text(Text { codes: Vec::new().into(), labels: Arc::default() });
                Extent::write(&text.codes, tape)?
            }
            Values::Unusable { rows, .. } => Extent(0, *rows),
        };
        Ok(Self { shape, values, labels })
    }

    pub(super) fn rows(&self) -> usize {
        self.values.1
    }

    pub(super) fn read(&self, tape: &Buffer) -> Result<Column> {
        Ok(self.shape.with_values(match &self.shape.values {
            Values::Floats(_) => Values::Floats(self.values.read(tape)),
            Values::Integers(_) => Values::Integers(self.values.read(tape)),
            Values::Times(times) => Values::Times(Times { ticks: self.values.read(tape), ..times.clone() }),
            Values::Text(_) => {
                let ends = self.labels[0].read::<u64>(tape).iter().map(|&end| end as usize).collect();
                let labels = Labels::from_parts(memory::copied(&self.labels[1].read(tape), "labels")?, ends);
                let labels = labels.ok_or_else(|| Error::new(ErrorKind::Io, "a scratch file came back altered"))?;
                Values::Text(Text { codes: self.values.read(tape), labels: labels.into() })
            }
            Values::Unusable { reason, .. } => Values::Unusable { rows: self.rows(), reason: reason.clone() },
        }))
    }
}

/// A slice of a column, or a chunk of a file with a dictionary, comes with the labels of the whole.
fn compact(text: &Text) -> Result<Text> {
    if text.labels.len() <= text.codes.len() {
        return Ok(text.clone());
    }
    let (mut labels, mut codes) = (Interner::default(), memory::reserved(text.codes.len(), "a column")?);
    labels.recode(text, &mut codes)?;
    Ok(labels.finish(codes))
}
