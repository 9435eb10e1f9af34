// cuBLAS's general matrix product, on column-major matrices of f32.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "driver.hpp"

using namespace stand_in;

enum cublasStatus_t {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_NOT_INITIALIZED = 1,
    CUBLAS_STATUS_INVALID_VALUE = 7,
    CUBLAS_STATUS_EXECUTION_FAILED = 13,
    CUBLAS_STATUS_NOT_SUPPORTED = 15,
};
enum cublasOperation_t { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1 };
enum cudaDataType { CUDA_R_32F = 0 };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_32F_FAST_16BF = 75 };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT = -1 };
using cublasHandle_t = struct cublasContext*;

struct cublasContext {
    CUstream stream = nullptr;
    CUdeviceptr workspace = 0;
    std::size_t workspace_bytes = 0;
};

namespace {

auto& handles = *new Handles<cublasContext>;

cublasStatus_t status(CUresult code) {
    switch (code) {
        case CUDA_SUCCESS: return CUBLAS_STATUS_SUCCESS;
        case CUDA_ERROR_INVALID_HANDLE:
        case CUDA_ERROR_INVALID_CONTEXT: return CUBLAS_STATUS_NOT_INITIALIZED;
        case CUDA_ERROR_INVALID_VALUE: return CUBLAS_STATUS_INVALID_VALUE;
        case CUDA_ERROR_NOT_SUPPORTED: return CUBLAS_STATUS_NOT_SUPPORTED;
        default: return CUBLAS_STATUS_EXECUTION_FAILED;
    }
}

// To the nearest bf16, ties to even.
float narrowed(float value) {
    std::uint32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    if (value == value) bits = (bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
    std::memcpy(&value, &bits, sizeof bits);
    return value;
}

// As it is stored: each column starts `stride` floats after the one before.
struct Matrix {
    CUdeviceptr address;
    std::size_t rows, cols, stride;
    bool is_transposed;

    // `height` and `width` are those that it has in the product.
    Matrix(const void* at, cublasOperation_t operation, int height, int width, int leading)
        : address(reinterpret_cast<std::uintptr_t>(at)),
          rows(static_cast<std::size_t>(operation == CUBLAS_OP_N ? height : width)),
          cols(static_cast<std::size_t>(operation == CUBLAS_OP_N ? width : height)),
          stride(static_cast<std::size_t>(leading)),
          is_transposed(operation != CUBLAS_OP_N) {
        require(operation == CUBLAS_OP_N || operation == CUBLAS_OP_T, CUDA_ERROR_INVALID_VALUE, "an unknown operation");
        require(height >= 0 && width >= 0, CUDA_ERROR_INVALID_VALUE, "a size is negative");
        require(leading >= 1 && stride >= rows, CUDA_ERROR_INVALID_VALUE, "a leading dimension is below its rows");
        require(address % sizeof(float) == 0, CUDA_ERROR_INVALID_VALUE, "a matrix is misaligned");
    }

    std::size_t bytes() const { return rows && cols ? ((cols - 1) * stride + rows) * sizeof(float) : 0; }

    float* values() const { return bytes() ? reinterpret_cast<float*>(resolve(address, bytes())) : nullptr; }

    bool overlaps(const Matrix& other) const {
        return address < other.address + other.bytes() && other.address < address + bytes();
    }

    // As it enters the product, with no gap between its columns.
    std::vector<float> factor(bool is_narrow) const {
        const float* stored = values();
        std::vector<float> dense(rows * cols);
        for (std::size_t col = 0; col < cols; ++col) {
            for (std::size_t row = 0; row < rows; ++row) {
                const float value = stored[col * stride + row];
                dense[is_transposed ? row * cols + col : col * rows + row] = is_narrow ? narrowed(value) : value;
            }
        }
        return dense;
    }
};

void multiply(float alpha, const Matrix& a, const Matrix& b, float beta, const Matrix& c, bool is_narrow) {
    const std::vector<float> left = a.factor(is_narrow), right = b.factor(is_narrow);
    const std::size_t depth = a.is_transposed ? a.rows : a.cols;
    float* out = c.values();
    for (std::size_t col = 0; col < c.cols && c.rows > 0; ++col, out += c.stride) {
        std::vector<float> sums(c.rows);
        for (std::size_t term = 0; term < depth; ++term) {
            const float *column = &left[term * c.rows], factor = right[col * depth + term];
            for (std::size_t row = 0; row < c.rows; ++row) sums[row] += column[row] * factor;
        }
        // With a beta of 0, C need not hold numbers.
        for (std::size_t row = 0; row < c.rows; ++row) out[row] = alpha * sums[row] + (beta == 0 ? 0 : beta * out[row]);
    }
}

}  // namespace

extern "C" {

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
    return status(call_in_context(__func__, [&] {
        forbid_in_capture();
        *handle = handles.add(std::make_shared<cublasContext>());
    }));
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    return status(call_to_release(__func__, [&] { forbid_in_capture(), handles.remove(handle); }));
}

// It also forgets the workspace.
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, CUstream stream) {
    return status(call_in_context(__func__, [&] { handles.at(handle) = {stream, 0, 0}; }));
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, std::size_t bytes) {
    return status(call_in_context(__func__, [&] {
        const CUdeviceptr address = reinterpret_cast<std::uintptr_t>(workspace);
        require(address % 256 == 0, CUDA_ERROR_INVALID_VALUE, "the workspace is not aligned to 256 bytes");
        resolve(address, bytes);
        handles.at(handle) = {handles.at(handle).stream, address, bytes};
    }));
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation, int m,
                            int n, int k, const void* alpha, const void* a_at, cudaDataType a_type, int a_leading,
                            const void* b_at, cudaDataType b_type, int b_leading, const void* beta, void* c_at,
                            cudaDataType c_type, int c_leading, cublasComputeType_t compute,
                            cublasGemmAlgo_t algorithm) {
    return status(call_in_context(__func__, [&] {
        const cublasContext context = handles.at(handle);
        const bool is_narrow = compute == CUBLAS_COMPUTE_32F_FAST_16BF;
        require(a_type == CUDA_R_32F && b_type == CUDA_R_32F && c_type == CUDA_R_32F &&
                    algorithm == CUBLAS_GEMM_DEFAULT && (is_narrow || compute == CUBLAS_COMPUTE_32F),
                CUDA_ERROR_NOT_SUPPORTED, "the stand-in lacks these types");
        require(alpha && beta, CUDA_ERROR_INVALID_VALUE, "alpha or beta is NULL");
        // Without one, cuBLAS puts allocations into the graph.
        require(context.workspace || !is_capturing(context.stream), CUDA_ERROR_NOT_SUPPORTED,
                "a captured product has no workspace");
        const Matrix a(a_at, a_operation, m, k, a_leading), b(b_at, b_operation, k, n, b_leading);
        const Matrix c(c_at, CUBLAS_OP_N, m, n, c_leading);
        require(!c.overlaps(a) && !c.overlaps(b), CUDA_ERROR_INVALID_VALUE, "the product overlaps a factor");
        ++number("products");
        const float scale = *static_cast<const float*>(alpha), kept = *static_cast<const float*>(beta);
        const auto work = [=] {
            if (context.workspace) resolve(context.workspace, context.workspace_bytes);
            multiply(scale, a, b, kept, c, is_narrow);
        };
        enqueue(context.stream, work, context.workspace);
    }));
}
}
