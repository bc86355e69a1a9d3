//! The driver functions that spry uses. The required ones are all in CUDA 12.1.

use crate::base::Result;
use cudarc::driver::sys::{CUDA_KERNEL_NODE_PARAMS, CUgraphNodeParams, CUlaunchConfig};
use std::ffi::{CStr, c_char, c_void};

/// A context, stream, event, module, function, graph or node. As an integer it can cross threads, as the driver allows.
pub type Handle = usize;

/// `CU_STREAM_LEGACY`.
pub const DEFAULT_STREAM: Handle = 1;

pub const OUT_OF_MEMORY: i32 = 2;
pub const NOT_FOUND: i32 = 500;
pub const NOT_READY: i32 = 600;

function_table! {
    Driver from open(), "the CUDA driver library libcuda.so.1";
    required {
        fn cuInit(u32);
        fn cuDriverGetVersion(*mut i32);
        fn cuGetErrorName(i32, *mut *const c_char);
        fn cuDeviceGetCount(*mut i32);
        fn cuDeviceGet(*mut i32, i32);
        fn cuDeviceGetName(*mut c_char, i32, i32);
        fn cuDeviceTotalMem_v2(*mut usize, i32);
        fn cuDeviceGetAttribute(*mut i32, u32, i32);
        fn cuDevicePrimaryCtxRetain(*mut Handle, i32);
        fn cuCtxGetCurrent(*mut Handle);
        fn cuCtxSetCurrent(Handle);
        fn cuThreadExchangeStreamCaptureMode(*mut u32);

        fn cuMemAlloc_v2(*mut u64, usize);
        fn cuMemFree_v2(u64);
        fn cuMemHostAlloc(*mut u64, usize, u32);
        fn cuMemFreeHost(u64);
        fn cuMemcpyAsync(u64, u64, usize, Handle);
        fn cuPointerGetAttributes(u32, *const u32, *const *mut c_void, u64);

        fn cuStreamCreate(*mut Handle, u32);
        fn cuStreamDestroy_v2(Handle);
        fn cuStreamGetCtx(Handle, *mut Handle);
        fn cuStreamAddCallback(Handle, extern "C" fn(Handle, i32, *mut c_void), *mut c_void, u32);
        fn cuStreamQuery(Handle);
        fn cuStreamSynchronize(Handle);
        fn cuStreamWaitEvent(Handle, Handle, u32);
        fn cuStreamIsCapturing(Handle, *mut u32);
        fn cuStreamBeginCapture_v2(Handle, u32);
        fn cuStreamEndCapture(Handle, *mut Handle);
        fn cuStreamGetCaptureInfo_v2(Handle, *mut u32, *mut u64, *mut Handle, *mut *const Handle, *mut usize);

        fn cuEventCreate(*mut Handle, u32);
        fn cuEventDestroy_v2(Handle);
        fn cuEventRecord(Handle, Handle);
        fn cuEventQuery(Handle);
        fn cuEventSynchronize(Handle);
        fn cuEventElapsedTime(*mut f32, Handle, Handle);

        fn cuModuleLoadData(*mut Handle, *const u8);
        fn cuModuleUnload(Handle);
        fn cuModuleGetFunction(*mut Handle, Handle, *const c_char);
        fn cuModuleGetGlobal_v2(*mut u64, *mut usize, Handle, *const c_char);
        fn cuFuncGetAttribute(*mut i32, u32, Handle);
        fn cuFuncSetAttribute(Handle, u32, i32);
        fn cuLaunchKernelEx(*const CUlaunchConfig, Handle, *mut *mut c_void, *mut *mut c_void);

        fn cuGraphCreate(*mut Handle, u32);
        fn cuGraphDestroy(Handle);
        fn cuGraphAddKernelNode_v2(*mut Handle, Handle, *const Handle, usize, *const CUDA_KERNEL_NODE_PARAMS);
        fn cuGraphInstantiateWithFlags(*mut Handle, Handle, u64);
        fn cuGraphExecKernelNodeSetParams_v2(Handle, Handle, *const CUDA_KERNEL_NODE_PARAMS);
        fn cuGraphExecDestroy(Handle);
        fn cuGraphLaunch(Handle, Handle);
    }
    optional {
        fn cuModuleLoadDataEx(*mut Handle, *const std::ffi::c_char, u32, *const u32, *const *mut c_void);
        fn cuFuncGetParamInfo(Handle, usize, *mut usize, *mut usize);
        fn cuGraphConditionalHandleCreate(*mut u64, Handle, Handle, u32, u32);
        fn cuGraphAddNode(*mut Handle, Handle, *const Handle, usize, *mut CUgraphNodeParams);
        fn cuStreamUpdateCaptureDependencies(Handle, *mut Handle, usize, u32);
        fn cuStreamBeginCaptureToGraph(Handle, Handle, *const Handle, *const c_void, usize, u32);
    }
}

/// # Safety
/// Loading runs the library's constructors.
unsafe fn open() -> Result<libloading::Library> {
    // SAFETY: the caller's promise.
    unsafe { libloading::Library::new("libcuda.so.1") }.map_err(|_| {
        error!(
            Unavailable,
            "the CUDA driver library libcuda.so.1 is missing: the loader cannot find it (see LD_LIBRARY_PATH)"
        )
    })
}

impl Driver {
    pub fn status_name(&self, status: i32) -> String {
        let mut name = std::ptr::null();
        // SAFETY: on success the driver stores the address of a static C string.
        unsafe {
            match (self.cuGetErrorName)(status, &mut name) {
                0 if !name.is_null() => format!("{} ({status})", CStr::from_ptr(name).to_string_lossy()),
                _ => format!("CUDA error {status}"),
            }
        }
    }
}

/// As the driver counts: 13000 is 13.0.
pub fn version() -> Result<i32> {
    let mut version = 0;
    // SAFETY: the pointer is to a local.
    match unsafe { (Driver::get()?.cuDriverGetVersion)(&mut version) } {
        0 => Ok(version),
        status => {
            bail!(Unavailable, "the CUDA driver does not tell its version: {}", Driver::get()?.status_name(status))
        }
    }
}

pub fn version_text(version: i32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}
