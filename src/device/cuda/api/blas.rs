//! cuBLAS, for large matrix products. It is big, so only a plan that has one loads it.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::{null_mut, without_provenance_mut};

use cudarc::cublas::sys::{
    self, cublasComputeType_t, cublasGemmAlgo_t, cublasHandle_t, cublasOperation_t, cublasStatus_t, cudaDataType,
    cudaStream_t,
};

use super::context::{Context, Handle};
use super::{OLDEST, Stream, failure, find, functions};
use crate::error::Result;

type Status = c_uint;

functions!(Functions in sys {
    cublasCreate_v2(*mut cublasHandle_t) -> Status;
    cublasDestroy_v2(cublasHandle_t) -> Status;
    cublasSetStream_v2(cublasHandle_t, cudaStream_t) -> Status;
    cublasSetWorkspace_v2(cublasHandle_t, *mut c_void, usize) -> Status;
    cublasGemmEx(
        cublasHandle_t, cublasOperation_t, cublasOperation_t, c_int, c_int, c_int,
        *const c_void, *const c_void, cudaDataType, c_int, *const c_void, cudaDataType, c_int,
        *const c_void, *mut c_void, cudaDataType, c_int, cublasComputeType_t, cublasGemmAlgo_t
    ) -> Status;
});

pub(in crate::device) struct Blas {
    context: &'static Context,
    functions: Functions,
    handle: Handle<cublasHandle_t>,
}

/// A product of f32 matrices that lie row after row.
#[derive(Clone, Copy)]
pub(in crate::device) struct Gemm {
    pub(in crate::device) rows: usize,
    pub(in crate::device) cols: usize,
    pub(in crate::device) depth: usize,
    /// Of the left factor and of the right.
    pub(in crate::device) strides: [usize; 2],
    pub(in crate::device) transposed: [bool; 2],
    pub(in crate::device) adds: bool,
    /// Whether the tensor cores may round the factors to bf16. Sums stay f32.
    pub(in crate::device) bf16: bool,
    /// In words. With a workspace of our own it allocates nothing in a capture, and products that run
    /// side by side give the same bits every time.
    pub(in crate::device) workspace_len: usize,
}

fn check(action: &str, status: Status) -> Result<()> {
    const NO_MEMORY: Status = cublasStatus_t::CUBLAS_STATUS_ALLOC_FAILED as Status;
    match status {
        0 => Ok(()),
        NO_MEMORY => Err(failure(format!("cuBLAS cannot {action}: out of memory"))),
        _ => Err(failure(format!("cuBLAS cannot {action} (error {status})"))),
    }
}

impl Blas {
    /// That of CUDA `preferred` if it is there, and otherwise the newest that the driver runs.
    pub(in crate::device) fn new(context: &'static Context, preferred: u32) -> Result<Self> {
        let others = (OLDEST..=context.major()?).rev().filter(|&major| major != preferred);
        let functions = find("cuBLAS", [preferred].into_iter().chain(others), Functions::load)?;
        let (_turn, mut handle) = (context.turn()?, null_mut());
        // SAFETY: it writes one handle, which belongs to the current context.
        check("start", context.enter(|| unsafe { (functions.cublasCreate_v2)(&mut handle) })?)?;
        Ok(Self { context, functions, handle: Handle(handle) })
    }

    /// The addresses are the left factor's, the right one's, the output's and the workspace's.
    ///
    /// # Safety
    /// They have the sizes that `gemm` says, and are allocated until it has run. The workspace starts at a
    /// multiple of 256 bytes, and nothing else uses it meanwhile.
    pub(in crate::device) unsafe fn multiply(&self, stream: &Stream, gemm: &Gemm, addresses: [u64; 4]) -> Result<()> {
        use {cublasComputeType_t::*, cublasOperation_t::*};
        const F32: cudaDataType = cudaDataType::CUDA_R_32F;
        let [left, right, out, workspace] = addresses.map(|address| without_provenance_mut::<c_void>(address as usize));
        let [left_way, right_way] =
            gemm.transposed.map(|transposed| if transposed { CUBLAS_OP_T } else { CUBLAS_OP_N });
        let [rows, cols, depth] = [gemm.rows, gemm.cols, gemm.depth].map(|len| len as c_int);
        let [left_stride, right_stride] = gemm.strides.map(|stride| stride as c_int);
        let factors = [1.0, f32::from(gemm.adds)];
        let [alpha, beta] = factors.each_ref().map(|factor| std::ptr::from_ref(factor).cast());
        let arithmetic = if gemm.bf16 { CUBLAS_COMPUTE_32F_FAST_16BF } else { CUBLAS_COMPUTE_32F };
        let (functions, handle, action) = (&self.functions, self.handle.0, "multiply two matrices");
        // SAFETY: the caller's promise. `alpha` and `beta` are read before the call returns.
        self.context.enter(|| unsafe {
            // Setting the stream forgets the workspace.
            check(action, (functions.cublasSetStream_v2)(handle, stream.handle.0.cast()))?;
            check(action, (functions.cublasSetWorkspace_v2)(handle, workspace, 4 * gemm.workspace_len))?;
            // Its matrices lie column after column, so it is asked for the transpose: the factors change places.
            #[rustfmt::skip]
            let status = (functions.cublasGemmEx)(
                handle, right_way, left_way, cols, rows, depth,
                alpha, right, F32, right_stride, left, F32, left_stride,
                beta, out, F32, cols, arithmetic, cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            );
            check(action, status)
        })?
    }
}

impl Drop for Blas {
    fn drop(&mut self) {
        let _turn = self.context.turn();
        // SAFETY: it is ours, and destroyed once.
        let _ = self.context.enter(|| unsafe { (self.functions.cublasDestroy_v2)(self.handle.0) });
    }
}
