//! The driver, and what it tells of the cards without making a context.

use std::ffi::{c_char, c_int, c_uint, c_ulonglong, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use cudarc::driver::sys::{
    self, CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUfunction, CUgraph, CUgraphExec, CUmodule,
    CUresult, CUstream, CUstreamCaptureMode,
};

use super::{OLDEST, failure, functions, string};
use crate::error::Result;

pub(super) type Status = c_uint;

functions!(Functions in sys {
    cuInit(c_uint) -> Status;
    cuDriverGetVersion(*mut c_int) -> Status;
    cuGetErrorName(CUresult, *mut *const c_char) -> Status;
    cuGetErrorString(CUresult, *mut *const c_char) -> Status;
    cuDeviceGetCount(*mut c_int) -> Status;
    cuDeviceGet(*mut CUdevice, c_int) -> Status;
    cuDeviceGetName(*mut c_char, c_int, CUdevice) -> Status;
    cuDeviceTotalMem_v2(*mut usize, CUdevice) -> Status;
    cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice) -> Status;
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice) -> Status;
    cuCtxPushCurrent_v2(CUcontext) -> Status;
    cuCtxPopCurrent_v2(*mut CUcontext) -> Status;
    cuMemAlloc_v2(*mut CUdeviceptr, usize) -> Status;
    cuMemFree_v2(CUdeviceptr) -> Status;
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint) -> Status;
    cuMemFreeHost(*mut c_void) -> Status;
    cuMemcpyHtoDAsync_v2(CUdeviceptr, *const c_void, usize, CUstream) -> Status;
    cuMemcpyDtoHAsync_v2(*mut c_void, CUdeviceptr, usize, CUstream) -> Status;
    cuMemsetD32Async(CUdeviceptr, c_uint, usize, CUstream) -> Status;
    cuStreamCreate(*mut CUstream, c_uint) -> Status;
    cuStreamDestroy_v2(CUstream) -> Status;
    cuStreamSynchronize(CUstream) -> Status;
    cuStreamWaitEvent(CUstream, CUevent, c_uint) -> Status;
    cuEventCreate(*mut CUevent, c_uint) -> Status;
    cuEventDestroy_v2(CUevent) -> Status;
    cuEventRecord(CUevent, CUstream) -> Status;
    cuEventSynchronize(CUevent) -> Status;
    cuEventElapsedTime(*mut f32, CUevent, CUevent) -> Status;
    cuModuleLoadData(*mut CUmodule, *const c_void) -> Status;
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char) -> Status;
    cuLaunchKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream, *mut *mut c_void, *mut *mut c_void
    ) -> Status;
    cuStreamBeginCapture_v2(CUstream, CUstreamCaptureMode) -> Status;
    cuStreamEndCapture(CUstream, *mut CUgraph) -> Status;
    cuGraphInstantiateWithFlags(*mut CUgraphExec, CUgraph, c_ulonglong) -> Status;
    cuGraphLaunch(CUgraphExec, CUstream) -> Status;
    cuGraphDestroy(CUgraph) -> Status;
    cuGraphExecDestroy(CUgraphExec) -> Status;
});

pub(super) struct Driver {
    pub(super) functions: Functions,
    /// The newest major version of CUDA that it runs.
    pub(super) major: u32,
}

impl Driver {
    /// A forked child inherits the driver but not its threads, and perhaps a held lock. So it is
    /// turned away before it can reach either.
    pub(super) fn get() -> Result<&'static Self> {
        static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
        static OWNER: AtomicU32 = AtomicU32::new(0);
        let process = std::process::id();
        let owner = OWNER.compare_exchange(0, process, Ordering::AcqRel, Ordering::Acquire).err().unwrap_or(process);
        if owner != process && !matches!(DRIVER.get(), Some(Err(_))) {
            return Err(failure(
                "CUDA does not work in a process that was forked after its parent used CUDA; start the process \
                 afresh (in Python, with the `spawn` method), or use the device `cpu`",
            ));
        }
        DRIVER.get_or_init(Self::load).as_ref().map_err(Clone::clone)
    }

    fn load() -> Result<Self> {
        let functions =
            Functions::load(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }).map_err(|cause| {
                failure(format!("CUDA needs NVIDIA's driver, and found none that it can use ({cause})"))
            })?;
        let (mut driver, mut version) = (Self { functions, major: 0 }, 0);
        // SAFETY: it writes one integer, and may be called first.
        driver.check("ask the driver's version", unsafe { (driver.functions.cuDriverGetVersion)(&mut version) })?;
        driver.major = version as u32 / 1000;
        if driver.major < OLDEST {
            return Err(failure(format!(
                "NVIDIA's driver is too old: it runs CUDA {}.{}, and {OLDEST}.0 is needed; update the driver",
                driver.major,
                version % 1000 / 10
            )));
        }
        // SAFETY: the flags must be 0.
        driver.check("start the driver", unsafe { (driver.functions.cuInit)(0) })?;
        Ok(driver)
    }

    /// `action` completes "CUDA cannot".
    pub(super) fn check(&self, action: impl std::fmt::Display, status: Status) -> Result<()> {
        type Explain = unsafe extern "C" fn(CUresult, *mut *const c_char) -> Status;
        type ExplainAny = unsafe extern "C" fn(Status, *mut *const c_char) -> Status;
        if status == CUresult::CUDA_SUCCESS as Status {
            return Ok(());
        }
        let [name, text] = [self.functions.cuGetErrorName, self.functions.cuGetErrorString].map(|explain| {
            let mut text = std::ptr::null();
            // SAFETY: in C the enum is any such integer. The driver gives a static string, or null.
            unsafe {
                std::mem::transmute::<Explain, ExplainAny>(explain)(status, &mut text);
                string(text)
            }
        });
        Err(failure(format!("CUDA cannot {action}: {text} ({name}, {status})")))
    }
}

#[derive(Clone, Debug)]
pub(in crate::device) struct Card {
    pub(in crate::device) index: usize,
    pub(in crate::device) name: String,
    /// The compute capability, as in `sm_90`.
    pub(in crate::device) architecture: u32,
    pub(in crate::device) memory_bytes: u64,
    pub(super) device: CUdevice,
}

impl Card {
    pub(in crate::device) fn count() -> Result<usize> {
        let (driver, mut count) = (Driver::get()?, 0);
        // SAFETY: it writes one integer.
        driver.check("count the GPUs", unsafe { (driver.functions.cuDeviceGetCount)(&mut count) })?;
        Ok(count as usize)
    }

    pub(in crate::device) fn new(index: usize) -> Result<Self> {
        use CUdevice_attribute::*;
        match Self::count()? {
            0 => return Err(failure("NVIDIA's driver finds no GPU")),
            count if index >= count => {
                return Err(failure(format!("there is no device `cuda:{index}`; the last is `cuda:{}`", count - 1)));
            }
            _ => {}
        }
        let driver = Driver::get()?;
        let (functions, check) = (&driver.functions, |status| driver.check("describe the GPU", status));
        let (mut device, mut name, mut bytes, mut major, mut minor) = (0, [0; 256], 0, 0, 0);
        // SAFETY: each writes to the variable that it is given. The name's last byte stays zero.
        let name = unsafe {
            check((functions.cuDeviceGet)(&mut device, index as c_int))?;
            check((functions.cuDeviceTotalMem_v2)(&mut bytes, device))?;
            check((functions.cuDeviceGetAttribute)(&mut major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device))?;
            check((functions.cuDeviceGetAttribute)(&mut minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))?;
            check((functions.cuDeviceGetName)(name.as_mut_ptr(), name.len() as c_int - 1, device))?;
            string(name.as_ptr())
        };
        Ok(Self { index, name, architecture: (10 * major + minor) as u32, memory_bytes: bytes as u64, device })
    }
}
