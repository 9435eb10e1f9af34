//! The numeric types that both file formats hold.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Boolean,
    Signed,
    Unsigned,
    Float,
}

/// A flag, an integer of 1 to 8 bytes, or an IEEE float of 2 to 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number {
    pub(crate) kind: Kind,
    pub(crate) bytes: usize,
    big_endian: bool,
}

impl Number {
    pub(super) fn new(kind: Kind, bytes: usize, big_endian: bool) -> Option<Self> {
        let exists = match kind {
            Kind::Boolean => bytes == 1,
            Kind::Signed | Kind::Unsigned => matches!(bytes, 1 | 2 | 4 | 8),
            Kind::Float => matches!(bytes, 2 | 4 | 8),
        };
        exists.then_some(Self { kind, bytes, big_endian })
    }

    /// Turns stored values into this machine's: its byte order, and 0 or 1 for a flag.
    pub(crate) fn make_native(self, values: &mut [u8]) {
        fn swap<const N: usize>(values: &mut [u8]) {
            values.as_chunks_mut::<N>().0.iter_mut().for_each(|value| value.reverse());
        }
        match self.bytes {
            _ if self.kind == Kind::Boolean => values.iter_mut().for_each(|flag| *flag = u8::from(*flag != 0)),
            _ if self.big_endian == cfg!(target_endian = "big") => {}
            2 => swap::<2>(values),
            4 => swap::<4>(values),
            8 => swap::<8>(values),
            _ => {}
        }
    }
}
