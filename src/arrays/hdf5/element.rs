//! What the elements of an HDF5 dataset are.

use hdf5_reader::messages::datatype::{StringPadding, StringSize, VarLenKind};
use hdf5_reader::{ByteOrder, Datatype};

use crate::arrays::{Kind, Number};

pub(crate) enum Element {
    Number(Number),
    /// Integers, and the names of their stored values.
    Enumeration(Number, Vec<(Vec<u8>, String)>),
    /// NumPy's datetime64, with its unit, as h5py stores it in an opaque type.
    Datetime(Number, String),
    FixedText {
        bytes: usize,
        space_padded: bool,
    },
    /// A reference to text elsewhere in the file.
    VariableText,
    Compound(Vec<Member>),
    /// What it is instead, in the plural.
    Unsupported(String),
}

pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) offset: usize,
    pub(crate) element: Element,
}

impl Element {
    /// `encoded` is the datatype message, for the layout of bits that the parser leaves out.
    pub(super) fn of_dataset(datatype: &Datatype, encoded: &[u8]) -> Self {
        // After eight bytes that every class has come the offset and precision in bits, and then a float's position
        // and size of the exponent.
        let fills = |bytes: u8| encoded.get(8..12) == Some(&[0, 0, bytes.wrapping_mul(8), 0]);
        let exponent = |bytes: u8| (bytes, encoded.get(13).copied().unwrap_or(0));
        match *datatype {
            Datatype::FixedPoint { size: size @ ..=8, .. } if !fills(size) => {
                Self::Unsupported("integers with padding bits".into())
            }
            Datatype::FloatingPoint { size: size @ ..=8, .. }
                if !fills(size) || !matches!(exponent(size), (2, 5) | (4, 8) | (8, 11)) =>
            {
                Self::Unsupported("floats that are not IEEE, such as bfloat16".into())
            }
            _ => Self::new(datatype),
        }
    }

    pub(super) fn new(datatype: &Datatype) -> Self {
        let unsupported = |what: &str| Self::Unsupported(what.into());
        let number = |kind, bytes: u8, order| match Number::new(kind, bytes.into(), order == ByteOrder::BigEndian) {
            Some(number) => Self::Number(number),
            None => Self::Unsupported(format!("{}-bit numbers", u32::from(bytes) * 8)),
        };
        match *datatype {
            Datatype::FixedPoint { size, signed: true, byte_order } => number(Kind::Signed, size, byte_order),
            Datatype::FixedPoint { size, byte_order, .. } | Datatype::Bitfield { size, byte_order } => {
                number(Kind::Unsigned, size, byte_order)
            }
            Datatype::FloatingPoint { size, byte_order } => number(Kind::Float, size, byte_order),
            Datatype::Enum { ref base, ref members } => {
                let mut names: Vec<_> =
                    members.iter().map(|member| (member.value.clone(), member.name.clone())).collect();
                names.sort();
                match Self::new(base) {
                    // NumPy's bool, as h5py stores it.
                    Self::Number(Number { bytes: 1, .. })
                        if names == [(vec![0], "FALSE".into()), (vec![1], "TRUE".into())] =>
                    {
                        number(Kind::Boolean, 1, ByteOrder::LittleEndian)
                    }
                    Self::Number(number) => Self::Enumeration(number, names),
                    _ => unsupported("enumerations of an unusual type"),
                }
            }
            Datatype::String { size: StringSize::Fixed(bytes), padding, .. } => {
                Self::FixedText { bytes: bytes as usize, space_padded: padding == StringPadding::SpacePad }
            }
            Datatype::String { .. } | Datatype::VarLen { kind: VarLenKind::String, .. } => Self::VariableText,
            Datatype::Compound { ref fields, .. } => Self::Compound(
                (fields.iter())
                    .map(|field| Member {
                        name: field.name.clone(),
                        offset: field.byte_offset as usize,
                        element: Self::new(&field.datatype),
                    })
                    .collect(),
            ),
            Datatype::Opaque { size: 8, ref tag } => Self::datetime(tag).unwrap_or_else(|| unsupported("opaque bytes")),
            Datatype::Opaque { .. } => unsupported("opaque bytes"),
            Datatype::VarLen { .. } => unsupported("sequences of variable length"),
            Datatype::Array { .. } => unsupported("elements that are arrays themselves"),
            Datatype::Reference { .. } => unsupported("references to other objects"),
        }
    }

    /// From a tag such as `NUMPY:<M8[ns]`.
    fn datetime(tag: &str) -> Option<Self> {
        let (order, unit) = tag.strip_prefix("NUMPY:")?.strip_suffix(']')?.split_once("M8[")?;
        Some(Self::Datetime(Number::new(Kind::Signed, 8, order == ">")?, unit.into()))
    }

    /// For a message, after "it holds".
    pub(crate) fn description(&self) -> &str {
        match self {
            Self::Number(_) | Self::Enumeration(..) => "numbers",
            Self::Datetime(..) => "datetime64 values",
            Self::FixedText { .. } | Self::VariableText => "text",
            Self::Compound(_) => "a compound type, such as records or complex numbers",
            Self::Unsupported(what) => what,
        }
    }
}
