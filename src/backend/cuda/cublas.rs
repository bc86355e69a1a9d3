//! Matrix products through cuBLAS, and the batched LU that is part of it.

use super::context::Context;
use super::driver::Handle;
use super::exit;
use super::toolkit::Component;
use crate::backend::{LibraryCall, MatrixProduct, PlannedCall, Queue};
use crate::base::{Code, Result};
use crate::layout::{Class, Dtype, Scalar};
use cudarc::cublas::sys::{cublasComputeType_t, cublasGemmAlgo_t, cublasMath_t, cudaDataType};
use std::sync::Arc;

/// NVIDIA advises this much work area for Hopper, and the smaller one serves products with few results as well.
pub const WORK_BYTES: [u64; 2] = [4 << 20, 32 << 20];
const MAX_SMALL_WORK: i64 = 1 << 30;

static COMPONENT: Component =
    Component { name: "cublas", lag: 0, wheel: "nvidia-cublas", setting: &crate::base::settings::CUDA_CUBLAS };

function_table! {
    Cublas from COMPONENT.open(), "the cuBLAS library libcublas.so";
    required {
        fn cublasCreate_v2(*mut Handle);
        fn cublasSetMathMode(Handle, u32);
        fn cublasSetStream_v2(Handle, Handle);
        fn cublasSetWorkspace_v2(Handle, u64, usize);
        fn cublasGemmStridedBatchedEx_64(
            Handle, u32, u32, i64, i64, i64, *const u64, u64, u32, i64, i64, u64, u32, i64, i64,
            *const u64, u64, u32, i64, i64, i64, u32, i32
        );
    }
    optional {}
    typed {
        fn getrf_batched = ["cublas?getrfBatched"](Handle, i32, u64, i32, u64, u64, i32);
        fn getrs_batched = ["cublas?getrsBatched"](Handle, u32, i32, i32, u64, i32, u64, u64, i32, *mut i32, i32);
    }
}

pub fn data_type(dtype: Dtype) -> u32 {
    (match dtype {
        Dtype::Float16 => cudaDataType::CUDA_R_16F,
        Dtype::Bfloat16 => cudaDataType::CUDA_R_16BF,
        Dtype::Float32 => cudaDataType::CUDA_R_32F,
        Dtype::Float64 => cudaDataType::CUDA_R_64F,
        Dtype::Complex64 => cudaDataType::CUDA_C_32F,
        _ => cudaDataType::CUDA_C_64F,
    }) as u32
}

/// Loads the library and makes the context's one handle, unless that has been done.
pub fn start(context: &'static Context) -> Result<()> {
    static EXIT_HANDLERS: exit::Handlers = exit::Handlers::new();
    let library = Cublas::get()?;
    if *context.cublas.lock() != 0 {
        return Ok(());
    }
    EXIT_HANDLERS.before(|| {
        let (_entered, _no_capture) = (context.enter_beside_capture()?, context.capture_lock.read());
        let mut handle = context.cublas.lock();
        // SAFETY: the context is current, and the pointer is to the handle's place.
        unsafe {
            if *handle == 0 {
                check(context, (library.cublasCreate_v2)(&mut *handle), "cublasCreate")?;
            }
            // Partial sums of 16-bit products would otherwise be rounded to 16 bits.
            let mode = cublasMath_t::CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION as u32;
            check(context, (library.cublasSetMathMode)(*handle, mode), "cublasSetMathMode")
        }
    })
}

/// Makes calls with the context's handle, set to a queue and a work area. Each call has a work area of its own, so that
/// streams do not change each other's choice of algorithm.
///
/// # Safety
/// `start` has succeeded, the context is current, and the work area is valid until the calls have run.
pub unsafe fn with_handle(
    context: &'static Context,
    queue: &dyn Queue,
    (work_area, work_bytes): (u64, u64),
    calls: impl FnOnce(&Cublas, Handle) -> Result<()>,
) -> Result<()> {
    let (library, _postponed, handle) = (Cublas::get()?, exit::postpone()?, context.cublas.lock());
    // SAFETY: the caller's promises, and the lock makes the handle ours.
    unsafe {
        check(context, (library.cublasSetStream_v2)(*handle, queue.native()), "cublasSetStream")?;
        check(context, (library.cublasSetWorkspace_v2)(*handle, work_area, work_bytes as usize), "cublasSetWorkspace")?;
    }
    calls(library, *handle)
}

struct Multiplier {
    context: &'static Context,
    product: MatrixProduct,
    work_bytes: u64,
}

pub fn plan_product(context: &'static Context, product: &MatrixProduct) -> Result<PlannedCall> {
    start(context)?;
    let work = [product.batch, product.columns, product.depth].into_iter().fold(product.rows, i64::saturating_mul);
    let work_bytes = WORK_BYTES[usize::from(work > MAX_SMALL_WORK)];
    Ok(PlannedCall { call: Arc::new(Multiplier { context, product: *product, work_bytes }), work_bytes })
}

impl LibraryCall for Multiplier {
    unsafe fn run(&self, queue: &dyn Queue, addresses: &[u64]) -> Result<()> {
        let &[left, right, products, work_area] = addresses else { bail!(Internal, "a product takes four addresses") };
        let MatrixProduct { dtype, batch, rows, columns, depth, strides, allows_tf32 } = self.product;
        let is_double = matches!(dtype, Dtype::Float64 | Dtype::Complex128);
        let computed = match (is_double, allows_tf32 && dtype.bits() > 16) {
            (true, _) => cublasComputeType_t::CUBLAS_COMPUTE_64F,
            (false, true) => cublasComputeType_t::CUBLAS_COMPUTE_32F_FAST_TF32,
            (false, false) => cublasComputeType_t::CUBLAS_COMPUTE_32F,
        };
        let scaled_in = if dtype.class() == Class::Float && !is_double { Dtype::Float32 } else { dtype };
        // cuBLAS reads a complex number as one aligned value.
        #[repr(align(16))]
        struct Aligned([u64; 2]);
        let (one, zero, stored) =
            (Aligned(Scalar::of_float(1.0).convert(scaled_in)?.bits), Aligned([0; 2]), data_type(dtype));
        // cuBLAS stores by columns, so it forms the transposed product from the transposed factors. Each factor gives
        // whether it must be transposed again, and its leading dimension.
        let [(left_turn, left_pitch), (right_turn, right_pitch)] =
            strides.map(|[_, row_step, column_step]| if column_step == 1 { (0, row_step) } else { (1, column_step) });
        // SAFETY: the caller promises the addresses, and the library reads the two scalars before it returns.
        unsafe {
            with_handle(self.context, queue, (work_area, self.work_bytes), |library, handle| {
                #[rustfmt::skip]
                let status = (library.cublasGemmStridedBatchedEx_64)(
                    handle, right_turn, left_turn, columns, rows, depth, one.0.as_ptr(),
                    right, stored, right_pitch, strides[1][0],
                    left, stored, left_pitch, strides[0][0],
                    zero.0.as_ptr(), products, stored, columns, rows * columns,
                    batch, computed as u32, cublasGemmAlgo_t::CUBLAS_GEMM_DFALT as i32,
                );
                check(self.context, status, "cublasGemmStridedBatchedEx")
            })
        }
    }
}

pub fn check(context: &'static Context, status: i32, call: &str) -> Result<()> {
    let (code, name) = match status {
        0 => return Ok(()),
        1 => (Code::Device, "NOT_INITIALIZED"),
        3 => (Code::OutOfMemory, "ALLOC_FAILED"),
        7 => (Code::Device, "INVALID_VALUE"),
        8 => (Code::Unsupported, "ARCH_MISMATCH"),
        13 => (Code::Device, "EXECUTION_FAILED"),
        15 => (Code::Unsupported, "NOT_SUPPORTED"),
        _ => (Code::Device, "INTERNAL_ERROR"),
    };
    Err(super::queue::library_failure(
        context,
        code,
        format_args!("{call} failed with CUBLAS_STATUS_{name} ({status})"),
    ))
}
