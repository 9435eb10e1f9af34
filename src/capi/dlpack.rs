//! The structs of DLPack, by which array libraries share memory. The header only declares them.

use std::ffi::c_void;
use std::sync::Arc;

use crate::device::Delivery;
use crate::loader::{Array, DType};

/// DLPack's kinds of device.
const CPU: i32 = 1;
const CUDA: i32 = 2;

/// One field of a batch. If the batch went to a GPU, its values are those there, under the field's number.
pub(super) struct Field {
    pub(super) array: Arc<Array>,
    pub(super) delivery: Option<(Arc<Delivery>, usize)>,
}

impl Field {
    pub(super) fn data(&self) -> *mut c_void {
        match &self.delivery {
            Some((delivery, index)) => std::ptr::without_provenance_mut(delivery.addresses[*index] as usize),
            None => self.array.data().cast(),
        }
    }
}

#[repr(C)]
struct DLTensor {
    data: *mut c_void,
    /// The kind of device, and its number.
    device: [i32; 2],
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements.
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
pub struct DLManagedTensor {
    dl_tensor: DLTensor,
    manager_ctx: *mut Owner,
    deleter: unsafe extern "C" fn(*mut Self),
}

#[repr(C)]
pub struct DLManagedTensorVersioned {
    version: [u32; 2],
    manager_ctx: *mut Owner,
    deleter: unsafe extern "C" fn(*mut Self),
    flags: u64,
    dl_tensor: DLTensor,
}

/// What a tensor's pointers lead into.
struct Owner {
    _field: Field,
    _strides: Vec<i64>,
}

pub(super) fn legacy(field: Field) -> *mut DLManagedTensor {
    unsafe extern "C" fn deleter(tensor: *mut DLManagedTensor) {
        // SAFETY: the consumer calls this once, with the box that was made below.
        drop(unsafe { Box::from_raw(Box::from_raw(tensor).manager_ctx) });
    }
    let (dl_tensor, manager_ctx) = share(field);
    Box::into_raw(Box::new(DLManagedTensor { dl_tensor, manager_ctx, deleter }))
}

pub(super) fn versioned(field: Field) -> *mut DLManagedTensorVersioned {
    unsafe extern "C" fn deleter(tensor: *mut DLManagedTensorVersioned) {
        // SAFETY: the consumer calls this once, with the box that was made below.
        drop(unsafe { Box::from_raw(Box::from_raw(tensor).manager_ctx) });
    }
    let (dl_tensor, manager_ctx) = share(field);
    Box::into_raw(Box::new(DLManagedTensorVersioned { version: [1, 0], manager_ctx, deleter, flags: 0, dl_tensor }))
}

fn share(field: Field) -> (DLTensor, *mut Owner) {
    let array = &field.array;
    let code = match array.dtype {
        DType::I8 | DType::I16 | DType::I32 | DType::I64 => 0,
        DType::U8 | DType::U16 | DType::U32 | DType::U64 => 1,
        DType::F16 | DType::F32 | DType::F64 => 2,
        DType::Bool => 6,
    };
    let mut strides = vec![1; array.shape.len()];
    for axis in (1..strides.len()).rev() {
        strides[axis - 1] = strides[axis] * array.shape[axis].max(1);
    }
    let tensor = DLTensor {
        data: field.data(),
        device: field.delivery.as_ref().map_or([CPU, 0], |(delivery, _)| [CUDA, delivery.gpu() as i32]),
        ndim: array.shape.len() as i32,
        code,
        bits: 8 * array.dtype.bytes() as u8,
        lanes: 1,
        shape: array.shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
    };
    (tensor, Box::into_raw(Box::new(Owner { _field: field, _strides: strides })))
}
