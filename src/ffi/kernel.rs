//! Defining kernels.

use super::boundary::{guard, optional_text, produce, read_struct, text};
use super::constants::{
    SPRY_CUDA_PTX, SPRY_CUDA_SOURCE, SPRY_KERNEL_CHECKED, SPRY_KERNEL_COOPERATIVE, SPRY_KERNEL_FAST_MATH,
};
use super::error::spry_error;
use super::objects::{KERNELS, Kernel};
use super::types::{spry_kernel, spry_kernel_options};
use crate::base::Result;
use crate::kernel::{self, Definition, Description, Options, WholeKernel};
use std::ffi::c_char;
use std::sync::Arc;

/// # Safety
/// `options` is NULL or as the header requires.
unsafe fn with_options<R>(options: *const spry_kernel_options, body: impl FnOnce(Options) -> Result<R>) -> Result<R> {
    if options.is_null() {
        return body(Options::default());
    }
    // SAFETY: the caller's promise; null pointers and no flags are valid options.
    let given = unsafe { read_struct(options, "options")? };
    let unknown = given.flags & !(SPRY_KERNEL_FAST_MATH | SPRY_KERNEL_CHECKED | SPRY_KERNEL_COOPERATIVE);
    require!(
        unknown == 0,
        "options->flags has unknown bits {unknown:#x}; expected SPRY_KERNEL_FAST_MATH, _CHECKED or _COOPERATIVE"
    );
    let texts =
        [given.name, given.preamble, given.loop_prep, given.after_loop, given.reduce_type, given.compiler_flags];
    // SAFETY: the caller's promise.
    let texts = texts.map(|text| unsafe { optional_text(text) }.unwrap_or_default());
    let [name, preamble, loop_prep, after_loop, reduce_type, compiler_flags] = texts.each_ref().map(|text| &**text);
    let [fast_math, checked, cooperative] =
        [SPRY_KERNEL_FAST_MATH, SPRY_KERNEL_CHECKED, SPRY_KERNEL_COOPERATIVE].map(|flag| given.flags & flag != 0);
    body(Options {
        name,
        preamble,
        loop_prep,
        after_loop,
        reduce_type,
        compiler_flags,
        fast_math,
        checked,
        cooperative,
    })
}

/// `code` pairs each text with its name.
///
/// # Safety
/// The pointers are as the header requires.
pub unsafe fn define<const N: usize>(
    inputs: *const c_char,
    outputs: *const c_char,
    code: [(*const c_char, &str); N],
    options: *const spry_kernel_options,
) -> Result<Arc<Definition>> {
    // SAFETY: the caller's promise.
    unsafe {
        let (inputs, outputs) = (text(inputs, "inputs")?, text(outputs, "outputs")?);
        let given = code.map(|(pointer, name)| text(pointer, name));
        let mut code = [""; N];
        for (place, text) in code.iter_mut().zip(&given) {
            *place = text.as_ref().map_err(Clone::clone)?;
        }
        with_options(options, |options| {
            kernel::define(&Description { inputs: &inputs, outputs: &outputs, code: &code, options })
        })
    }
}

fn new_kernel(kernel: Kernel) -> Result<spry_kernel> {
    KERNELS.insert(kernel).map(|id| spry_kernel { id })
}

/// Creates an elementwise kernel, in the language of `cupy.ElementwiseKernel`. `options` may be NULL. The kernel is
/// compiled at its first launch, once for the whole process, however often it is created. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_kernel_create(
    inputs: *const c_char,
    outputs: *const c_char,
    operation: *const c_char,
    options: *const spry_kernel_options,
    out: *mut spry_kernel,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe { produce(out, || new_kernel(Kernel::Text(define(inputs, outputs, [(operation, "operation")], options)?))) }
}

/// Creates a reduction, in the language of `cupy.ReductionKernel`. `options` may be NULL. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_reduction_create(
    inputs: *const c_char,
    outputs: *const c_char,
    map: *const c_char,
    reduce: *const c_char,
    post_map: *const c_char,
    identity: *const c_char,
    options: *const spry_kernel_options,
    out: *mut spry_kernel,
) -> *mut spry_error {
    let code = [(map, "map"), (reduce, "reduce"), (post_map, "post_map"), (identity, "identity")];
    // SAFETY: the pointers are as the header requires.
    unsafe { produce(out, || new_kernel(Kernel::Text(define(inputs, outputs, code, options)?))) }
}

/// Creates a whole CUDA kernel, for `spry_launch_grid`. `format` is `SPRY_CUDA_SOURCE` or `SPRY_CUDA_PTX`, and `entry`
/// names a `__global__` function, in source with any template arguments, as in `scale<float>`. Of `options`, which may
/// be NULL, the preamble, the compiler flags, fast math and `SPRY_KERNEL_COOPERATIVE` apply. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_cuda_kernel_create(
    code: *const c_char,
    format: u32,
    entry: *const c_char,
    options: *const spry_kernel_options,
    out: *mut spry_kernel,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        produce(out, || {
            require!(
                matches!(format, SPRY_CUDA_SOURCE | SPRY_CUDA_PTX),
                "format is {format}; expected SPRY_CUDA_SOURCE or _PTX"
            );
            let (code, entry) = (text(code, "code")?, text(entry, "entry")?);
            let kernel =
                with_options(options, |options| WholeKernel::new(&code, format == SPRY_CUDA_PTX, &entry, &options))?;
            new_kernel(Kernel::Whole(Arc::new(kernel)))
        })
    }
}

/// Frees a kernel. Its queued launches go on, and its compiled code stays in the cache. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_kernel_free(kernel: spry_kernel) -> *mut spry_error {
    guard(|| KERNELS.remove(kernel.id, "kernel"))
}
