//! The type of a column apart from its values, as a file can keep it.

use arrow_schema::DataType;
use arrow_schema::ffi::FFI_ArrowSchema;
use serde::{Deserialize, Serialize};

use super::{Column, Text, TimeUnit, Values};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Kind {
    values: Form,
    zone: Option<String>,
    /// The type that it came in, in the format strings of Arrow's C data interface. A dictionary has two: that of its
    /// codes and that of its values.
    arrow: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    Floats,
    Integers,
    Text,
    Days,
    Seconds,
    Milliseconds,
    Microseconds,
    Nanoseconds,
}

const UNITS: [(Form, TimeUnit); 5] = [
    (Form::Days, TimeUnit::Days),
    (Form::Seconds, TimeUnit::Seconds),
    (Form::Milliseconds, TimeUnit::Milliseconds),
    (Form::Microseconds, TimeUnit::Microseconds),
    (Form::Nanoseconds, TimeUnit::Nanoseconds),
];

impl Kind {
    pub(crate) fn of(column: &Column) -> Self {
        let (values, zone) = match &column.values {
            Values::Floats(_) => (Form::Floats, None),
            Values::Integers(_) => (Form::Integers, None),
            Values::Times(times) => (UNITS[times.unit as usize].0, times.zone.as_deref().map(String::from)),
            Values::Text(_) | Values::Unusable { .. } => (Form::Text, None),
        };
        let origin = column.origin.as_ref().and_then(|origin| FFI_ArrowSchema::try_from(origin).ok());
        let schemas = origin.iter().flat_map(|origin| [Some(origin), origin.dictionary()]).flatten();
        Self { values, zone, arrow: schemas.map(|schema| schema.format().to_owned()).collect() }
    }

    pub(crate) fn is_text(&self) -> bool {
        self.values == Form::Text
    }

    /// A column of this kind: of `text` if it is that, else of the numbers or ticks with these `bits`. `None` if there
    /// is no such type.
    pub(crate) fn column(&self, name: &str, bits: Vec<i64>, text: Option<Text>) -> Option<Column> {
        let values = match self.values {
            Form::Text => Values::Text(text?),
            Form::Floats => Values::Floats(bits.into_iter().map(|bits| f64::from_bits(bits as u64)).collect()),
            Form::Integers => Values::Integers(bits.into()),
            form => {
                let (_, unit) = UNITS.into_iter().find(|(own, _)| *own == form)?;
                Column::times(name, bits, unit, self.zone.as_deref()).ok()?.values
            }
        };
        let origin = match &self.arrow[..] {
            [] => None,
            [plain] => Some(data_type(plain)?),
            [codes, values] => Some(DataType::Dictionary(data_type(codes)?.into(), data_type(values)?.into())),
            _ => return None,
        };
        Some(Column { origin, ..Column::new(name, values) })
    }
}

fn data_type(format: &str) -> Option<DataType> {
    // A nested type would look for its children.
    let is_plain = !format.starts_with('+') && !format.contains('\0');
    DataType::try_from(&is_plain.then(|| FFI_ArrowSchema::try_new(format, Vec::new(), None))?.ok()?).ok()
}
