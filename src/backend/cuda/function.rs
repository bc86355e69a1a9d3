//! A loaded module with its one kernel, and the launch of it.

use super::context::Context;
use super::destroyer::{self, DuringCapture};
use super::driver::{Handle, NOT_FOUND};
use super::{exit, nvrtc};
use crate::backend::{Entry, Function, Grid, Limits};
use crate::base::{Code, Result, settings};
use cudarc::driver::sys::{self, CUDA_KERNEL_NODE_PARAMS, CUfunction_attribute, CUlaunchAttributeID};
use std::any::Any;
use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{
    AtomicBool,
    Ordering::{Acquire, Release},
};

pub struct Module {
    context: &'static Context,
    module: Handle,
    function: Handle,
    pub generated: bool,
    cooperative: bool,
    parameter_bytes: Option<Vec<u64>>,
    max_shared_bytes: u32,
    /// Whether the function may have all the shared memory that the device has for a block.
    opted_in: AtomicBool,
}

impl Module {
    pub fn load(context: &'static Context, limits: Limits, binary: &[u8], entry: &Entry) -> Result<Self> {
        destroyer::make_room();
        // The driver compiles PTX with a library of its own.
        let _postponed = exit::postpone()?;
        let _entered = context.enter_beside_capture()?;
        let symbol = CString::new(nvrtc::mangled_entry(binary).unwrap_or(entry.symbol.as_bytes())).unwrap_or_default();
        let (mut module, mut function) = (0, 0);
        // SAFETY: `binary` is a whole CUBIN, or PTX with its closing NUL; the other pointers are to locals.
        unsafe { cu!(context, cuModuleLoadData(&mut module, binary.as_ptr())) }.map_err(|error| {
            match error.code() {
                Code::Device if !entry.generated => {
                    error!(Load, "the driver refused the PTX or the compiled code: {error}")
                }
                _ => error,
            }
        })?;
        let mut loaded = Self {
            context,
            module,
            function,
            generated: entry.generated,
            cooperative: entry.cooperative,
            parameter_bytes: None,
            max_shared_bytes: limits.max_shared_bytes,
            opted_in: AtomicBool::new(false),
        };
        // SAFETY: the module is loaded, and the name is a C string.
        unsafe { cu!(context, cuModuleGetFunction(&mut function, module, symbol.as_ptr())) }.map_err(|error| {
            match error.code() {
                Code::Device if !entry.generated => {
                    error!(Load, "entry \"{}\" is not a __global__ function: {error}", entry.symbol)
                }
                _ => error,
            }
        })?;
        loaded.function = function;
        loaded.parameter_bytes = context.driver.cuFuncGetParamInfo.filter(|_| !entry.generated).map(|describe| {
            let size_of_parameter = |index| {
                let (mut offset, mut bytes) = (0, 0);
                // SAFETY: the function is loaded, and the pointers are to locals.
                (unsafe { describe(function, index, &mut offset, &mut bytes) } == 0).then_some(bytes as u64)
            };
            (0..).map_while(size_of_parameter).collect()
        });
        Ok(loaded)
    }

    #[inline]
    pub fn of(function: &Arc<dyn Function>) -> Result<&Self> {
        (&**function as &dyn Any)
            .downcast_ref()
            .ok_or_else(|| error!(Internal, "another device's kernel reached a GPU"))
    }

    /// # Safety
    /// The context is current, `stream` is live, and the addresses in `arguments` stay valid until the kernel has run.
    #[inline]
    pub unsafe fn launch(&self, stream: Handle, grid: &Grid, arguments: &[u8]) -> Result<()> {
        self.allow_shared_memory(grid)?;
        let mut attribute = sys::CUlaunchAttribute {
            id: CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { pad: [0; 64] },
        };
        if self.cooperative {
            (attribute.id, attribute.value.cooperative) = (CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 1);
        } else {
            attribute.value.programmaticStreamSerializationAllowed = 1;
        }
        let overlaps = self.generated && self.context.overlaps_launches && settings::LAUNCH_OVERLAP.is_on();
        let config = sys::CUlaunchConfig {
            gridDimX: grid.blocks[0],
            gridDimY: grid.blocks[1],
            gridDimZ: grid.blocks[2],
            blockDimX: grid.threads[0],
            blockDimY: grid.threads[1],
            blockDimZ: grid.threads[2],
            sharedMemBytes: grid.shared_bytes,
            hStream: stream as _,
            attrs: &mut attribute,
            numAttrs: (overlaps || self.cooperative).into(),
        };
        // SAFETY: the caller's promises; the driver copies the configuration and the arguments before it returns.
        unsafe {
            self.with_arguments(arguments, |each, packed| {
                cu!(self.context, cuLaunchKernelEx(&config, self.function, each, packed))
            })
        }
    }

    /// The context must be current.
    #[inline]
    pub fn allow_shared_memory(&self, grid: &Grid) -> Result<()> {
        if grid.shared_bytes == 0 || self.opted_in.load(Acquire) { Ok(()) } else { self.opt_in() }
    }

    /// The limit belongs to the function and not to a launch. Every thread sets the same value, the highest, so none
    /// lowers it under another's launch.
    #[cold]
    fn opt_in(&self) -> Result<()> {
        let declared = CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES as u32;
        let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as u32;
        let mut static_bytes = 0;
        // SAFETY: the function is loaded, and the pointer is to a local.
        unsafe {
            cu!(self.context, cuFuncGetAttribute(&mut static_bytes, declared, self.function))?;
            cu!(self.context, cuFuncSetAttribute(self.function, limit, self.max_shared_bytes as i32 - static_bytes))?;
        }
        self.opted_in.store(true, Release);
        Ok(())
    }

    /// Describes a launch as a graph node, for the length of `call`.
    #[inline]
    pub fn as_node<R>(&self, grid: &Grid, arguments: &[u8], call: impl FnOnce(&CUDA_KERNEL_NODE_PARAMS) -> R) -> R {
        self.with_arguments(arguments, |each, packed| {
            call(&CUDA_KERNEL_NODE_PARAMS {
                func: self.function as _,
                gridDimX: grid.blocks[0],
                gridDimY: grid.blocks[1],
                gridDimZ: grid.blocks[2],
                blockDimX: grid.threads[0],
                blockDimY: grid.threads[1],
                blockDimZ: grid.threads[2],
                sharedMemBytes: grid.shared_bytes,
                kernelParams: each,
                extra: packed,
                kern: null_mut(),
                ctx: null_mut(),
            })
        })
    }

    /// A generated kernel has one parameter; a whole kernel's go as one packed buffer.
    #[inline]
    fn with_arguments<R>(&self, arguments: &[u8], call: impl FnOnce(*mut *mut c_void, *mut *mut c_void) -> R) -> R {
        let (mut start, bytes) = (arguments.as_ptr() as *mut c_void, arguments.len());
        if self.generated || bytes == 0 {
            return call(&mut start, null_mut());
        }
        let [pointer_tag, size_tag] =
            [sys::CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, sys::CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT];
        let mut packed = [pointer_tag as _, start, size_tag as _, &raw const bytes as _, null_mut()];
        call(null_mut(), packed.as_mut_ptr())
    }
}

impl Function for Module {
    fn accumulator_bytes(&self) -> Result<u64> {
        // An array of that size stands for the number, since reading a value would wait for the device.
        self.variable("spry__accumulator").map(|[_, bytes]| bytes)
    }

    fn variable(&self, name: &str) -> Result<[u64; 2]> {
        let (_entered, mut address, mut bytes) = (self.context.enter_beside_capture()?, 0, 0);
        let symbol = CString::new(name).unwrap_or_default();
        // SAFETY: the module is loaded, the name is a C string, and the pointers are to locals.
        let status = unsafe {
            (self.context.driver.cuModuleGetGlobal_v2)(&mut address, &mut bytes, self.module, symbol.as_ptr())
        };
        require!(
            status != NOT_FOUND || self.generated,
            "name: the code has no __constant__ or __device__ variable \"{name}\""
        );
        self.context.check(status, "cuModuleGetGlobal_v2").map(|()| [address, bytes as u64])
    }

    fn parameter_bytes(&self) -> Option<&[u64]> {
        self.parameter_bytes.as_deref()
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let (context, module) = (self.context, self.module);
        // SAFETY: nothing holds the module, and its queued work has ended by then.
        destroyer::defer(context, DuringCapture::Keep, move || drop(unsafe { cu!(context, cuModuleUnload(module)) }));
    }
}
