//! Arrays of any shape, in and out.

use std::ffi::c_void;

use super::ffi::{CText, items, read_struct};
use crate::loader::{DType, HostArray};
use crate::{Error, Result};

/// Element type: a byte that is 0 or 1.
pub const FERROCAST_DTYPE_BOOL: i32 = 1;
pub const FERROCAST_DTYPE_INT8: i32 = 2;
pub const FERROCAST_DTYPE_INT16: i32 = 3;
pub const FERROCAST_DTYPE_INT32: i32 = 4;
pub const FERROCAST_DTYPE_INT64: i32 = 5;
pub const FERROCAST_DTYPE_UINT8: i32 = 6;
pub const FERROCAST_DTYPE_UINT16: i32 = 7;
pub const FERROCAST_DTYPE_UINT32: i32 = 8;
pub const FERROCAST_DTYPE_UINT64: i32 = 9;
pub const FERROCAST_DTYPE_FLOAT16: i32 = 10;
pub const FERROCAST_DTYPE_FLOAT32: i32 = 11;
pub const FERROCAST_DTYPE_FLOAT64: i32 = 12;

pub(super) fn code(dtype: DType) -> i32 {
    match dtype {
        DType::Bool => FERROCAST_DTYPE_BOOL,
        DType::I8 => FERROCAST_DTYPE_INT8,
        DType::I16 => FERROCAST_DTYPE_INT16,
        DType::I32 => FERROCAST_DTYPE_INT32,
        DType::I64 => FERROCAST_DTYPE_INT64,
        DType::U8 => FERROCAST_DTYPE_UINT8,
        DType::U16 => FERROCAST_DTYPE_UINT16,
        DType::U32 => FERROCAST_DTYPE_UINT32,
        DType::U64 => FERROCAST_DTYPE_UINT64,
        DType::F16 => FERROCAST_DTYPE_FLOAT16,
        DType::F32 => FERROCAST_DTYPE_FLOAT32,
        DType::F64 => FERROCAST_DTYPE_FLOAT64,
    }
}

/// A contiguous, row-major array in the machine's byte order.
#[repr(C)]
pub struct ferrocast_array {
    /// sizeof(ferrocast_array)
    pub size: usize,
    pub name: CText,
    /// One of FERROCAST_DTYPE_.
    pub dtype: i32,
    /// The number of axes.
    pub rank: usize,
    /// The length of each axis.
    pub shape: *const i64,
    pub data: *const c_void,
}

impl ferrocast_array {
    /// The pointers must be NULL or as the struct says, and `data` must outlive the result.
    unsafe fn borrow(&self) -> Result<HostArray> {
        let name = self.name.required("name")?.to_owned();
        let dtype = DType::ALL.into_iter().find(|&dtype| code(dtype) == self.dtype);
        let dtype = dtype
            .ok_or_else(|| Error::argument(format!("`dtype` is {}, which is none of FERROCAST_DTYPE_", self.dtype)))?;
        // SAFETY: the caller's promise.
        let lengths: &[i64] = unsafe { items(self.shape.cast(), self.rank, "shape") }?;
        let impossible = || Error::argument(format!("`shape` is {lengths:?}, which no array can have"));
        let shape: Vec<usize> =
            lengths.iter().map(|&len| len.try_into()).collect::<Result<_, _>>().map_err(|_| impossible())?;
        let len = shape.iter().try_fold(dtype.bytes(), |bytes, &len| bytes.checked_mul(len)).ok_or_else(impossible)?;
        // SAFETY: the caller's promise.
        Ok(HostArray::new(name, dtype, shape, unsafe { items(self.data, len, "data") }?))
    }
}

/// `arrays` must be NULL or point to `count` structs, whose `data` outlives the result.
pub(super) unsafe fn borrow(arrays: *const ferrocast_array, count: usize) -> Result<Vec<HostArray>> {
    let borrow = |index| {
        // SAFETY: the caller's promise.
        let array = unsafe { read_struct(arrays, index, "arrays")?.borrow() };
        array.map_err(|error| error.at(format_args!("arrays[{index}]")))
    };
    (0..count).map(borrow).collect()
}
