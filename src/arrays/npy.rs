//! NumPy's .npy files: a signature, a version, a Python dictionary that describes the array, and its elements.

use super::{Array, Kind, Medium, Number, damaged};
use crate::error::{Error, Result};
use crate::memory;

const SIGNATURE: &[u8] = b"\x93NUMPY";
/// Only a structured type with thousands of fields needs more.
const MAX_HEADER_BYTES: usize = 1 << 20;

pub(crate) fn is_npy(medium: &Medium) -> bool {
    medium.holds(0, SIGNATURE)
}

/// An array in Fortran order has each row scattered over the file. It is turned in memory, up to `budget` bytes.
pub(crate) fn open(medium: Medium, budget: usize) -> Result<(Array, Number)> {
    let mut version = [0; 2];
    medium.read(SIGNATURE.len() as u64, &mut version)?;
    let length_bytes = match version {
        [1, _] => 2,
        [2 | 3, _] => 4,
        [major, minor] => return Err(Error::data(format!("version {major}.{minor} of .npy is not supported"))),
    };
    let mut length = [0; 4];
    medium.read(8, &mut length[..length_bytes])?;
    let (start, length) = (8 + length_bytes as u64, u32::from_le_bytes(length));
    let mut header = vec![0; MAX_HEADER_BYTES.min(length as usize)];
    medium.read(start, &mut header)?;
    let (number, shape, by_columns) = parse(&String::from_utf8_lossy(&header))?;
    let start = start + u64::from(length);
    let array = Array::contiguous(medium.clone(), start, &shape, number.bytes)?;
    let size = array.rows() * array.row_bytes();
    if !by_columns {
        return Ok((array, number));
    } else if size > budget {
        return Err(Error::data("it is in Fortran order and larger than cache_mb; save numpy.ascontiguousarray of it"));
    }
    let mut stored = memory::filled(size, 0, "an array in Fortran order")?;
    medium.read(start, &mut stored)?;
    let turned = Medium::Memory(row_major(&stored, array.shape(), number.bytes)?.into());
    Ok((Array::contiguous(turned, 0, &shape, number.bytes)?, number))
}

fn row_major(column_major: &[u8], shape: &[usize], element_bytes: usize) -> Result<Vec<u8>> {
    let mut out = memory::reserved(column_major.len(), "an array in Fortran order")?;
    for mut index in 0..column_major.len() / element_bytes {
        let mut stored = 0;
        for size in shape.iter().rev() {
            (stored, index) = (stored * size + index % size, index / size);
        }
        out.extend_from_slice(&column_major[stored * element_bytes..][..element_bytes]);
    }
    Ok(out)
}

/// The type, the shape, and whether the order is not that of rows.
fn parse(header: &str) -> Result<(Number, Vec<u64>, bool)> {
    let header: String = header.replace('"', "'").split_whitespace().collect();
    let unreadable = || damaged("its .npy header cannot be read");
    let after = |key: &str| header.split_once(key).map(|(_, rest)| rest).ok_or_else(unreadable);
    let number = match after("'descr':")?.strip_prefix('\'') {
        Some(rest) => number(rest.split_once('\'').ok_or_else(unreadable)?.0)?,
        None => return Err(Error::data("it is a structured array; save each of its fields as an array of its own")),
    };
    let sizes = after("'shape':(")?.split_once(')').ok_or_else(unreadable)?.0.split_terminator(',');
    // Python 2 wrote `3L`.
    let shape: Vec<u64> =
        sizes.map(|size| size.trim_end_matches('L').parse().map_err(|_| unreadable())).collect::<Result<_>>()?;
    match after("'fortran_order':")? {
        rest if rest.starts_with("False") => Ok((number, shape, false)),
        rest if rest.starts_with("True") => {
            let long_axes = shape.iter().filter(|size| **size > 1).count();
            Ok((number, shape, long_axes > 1))
        }
        _ => Err(unreadable()),
    }
}

/// The type that NumPy spells like `<f4`.
fn number(spelling: &str) -> Result<Number> {
    let big_endian = spelling.starts_with('>') || (cfg!(target_endian = "big") && !spelling.starts_with('<'));
    let mut rest = spelling.trim_start_matches(['<', '>', '|', '=']).chars();
    let letter = rest.next();
    let sized = |kind| Number::new(kind, rest.as_str().parse().ok()?, big_endian).ok_or("numbers of that size").into();
    let number: Option<Result<Number, &str>> = match letter {
        Some('b') => sized(Kind::Boolean),
        Some('i') => sized(Kind::Signed),
        Some('u') => sized(Kind::Unsigned),
        Some('f') => sized(Kind::Float),
        Some('O') => Some(Err("Python objects")),
        Some('S' | 'U') => Some(Err("text")),
        Some('c') => Some(Err("complex numbers")),
        Some('M' | 'm') => Some(Err("datetime64 or timedelta64 values")),
        _ => None,
    };
    number.unwrap_or(Err("an unknown type")).map_err(|what| {
        let spelling = spelling.escape_debug();
        Error::data(format!("it holds {what} (dtype `{spelling}`); save it as flags, integers or floats up to 64 bits"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_of_other_writers_are_read() {
        let (number, shape, _) = parse(r#"{"shape": (3L, 2L), "fortran_order": False, "descr": ">i2"}"#).unwrap();
        assert_eq!((Some(number), shape), (Number::new(Kind::Signed, 2, true), vec![3, 2]));
        let column = parse("{'descr': '<f4', 'fortran_order': True, 'shape': (5, 1), }").unwrap();
        assert_eq!((column.1, column.2), (vec![5, 1], false));
        assert!(parse("{'descr': '<f4', 'fortran_order': False, 'shape': (-5,), }").is_err());
    }
}
