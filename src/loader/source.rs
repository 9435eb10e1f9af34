//! What a loader draws from: numbered items, each with the same fields.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::Slot;
use crate::error::Result;
use crate::random::Random;

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DType {
    /// A byte that is 0 or 1.
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

impl DType {
    pub(crate) const ALL: [Self; 12] = {
        use DType::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64]
    };

    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// As NumPy spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "int8",
            Self::I16 => "int16",
            Self::I32 => "int32",
            Self::I64 => "int64",
            Self::U8 => "uint8",
            Self::U16 => "uint16",
            Self::U32 => "uint32",
            Self::U64 => "uint64",
            Self::F16 => "float16",
            Self::F32 => "float32",
            Self::F64 => "float64",
        }
    }
}

impl Serialize for DType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A Rust type that is one of the [`DType`]s.
pub(crate) trait Element: bytemuck::Pod {
    const DTYPE: DType;
}

macro_rules! elements {
    ($($rust:ty => $dtype:ident),*) => {
        $(impl Element for $rust {
            const DTYPE: DType = DType::$dtype;
        })*
    };
}

elements!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64);
elements!(f32 => F32, f64 => F64);

/// One of the arrays that every batch has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) dtype: DType,
    /// Of one item, at its largest.
    pub(crate) shape: Vec<usize>,
}

impl Field {
    pub(crate) fn new(name: impl Into<String>, dtype: DType, shape: &[usize]) -> Self {
        Self { name: name.into(), dtype, shape: shape.to_vec() }
    }

    /// The room that so many items need. It saturates, at a size that cannot be reserved.
    pub(super) fn bytes(&self, items: usize) -> usize {
        self.shape.iter().fold(items.saturating_mul(self.dtype.bytes()), |bytes, &len| bytes.saturating_mul(len))
    }
}

/// What goes into one batch.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// At least one. They may repeat.
    pub(crate) items: Vec<usize>,
    /// A number from 0 to 1 for each item, if the host's own generator is to make the source's random choices.
    pub(crate) draws: Option<Vec<f32>>,
    /// Depends only on the seed, the epoch, the batch's number and the rank.
    pub(crate) random: Random,
}

/// Gives an item's weight, which is finite and at least 0.
pub(crate) type Weights = Box<dyn Fn(usize) -> f64 + Send + Sync>;

/// Items numbered from 0, which can be gathered in any order.
pub(crate) trait BatchSource: Send + Sync {
    fn items(&self) -> usize;

    fn fields(&self) -> &[Field];

    /// The item with which each series starts, and then the number of items. A series may have none.
    fn groups(&self) -> Option<&[usize]> {
        None
    }

    /// A weight for each item, for the weighted sampler when the host gives none.
    fn weights(&self) -> Option<Weights> {
        None
    }

    /// A digest of the data and the source's settings, by which a position that was saved for others is refused.
    fn fingerprint(&self) -> u32 {
        0
    }

    /// What to add to the loader's description.
    fn describe(&self) -> Map<String, Value> {
        Map::new()
    }

    /// How many of the coming items it would help the source to know of at once.
    fn foresight(&self) -> usize {
        0
    }

    /// A source that gives just these items, and gives them faster.
    fn narrowed(&self, _items: Vec<usize>) -> Result<Option<Arc<dyn BatchSource>>> {
        Ok(None)
    }

    /// Writes every element of every slot, of which there is one for each field. They hold an older batch.
    ///
    /// Many threads call it at once. It must wait for no lock, because a forked child inherits the locks without
    /// the threads that held them.
    fn fill(&self, request: &Request, slots: &mut [Slot]) -> Result<()>;
}
