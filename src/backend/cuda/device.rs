//! Finding the GPUs, and each one as a `Device`.

use super::context::Context;
use super::driver::{self, Driver};
use super::pointer::allocation_at;
use super::{DLPACK_KIND, captured::Captured, exit, function::Module, nvrtc, pending, queue::Stream, toolkit};
use crate::backend::{
    Device, Dialect, Entry, FftLibrary, Function, Graph, Limits, MatrixLibrary, MemoryKind, Op, Queue,
};
use crate::base::Result;
use cudarc::driver::sys::{CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTALLOC_PORTABLE};
use cudarc::driver::sys::{CUdevice_attribute, CUdevice_attribute::*};
use std::ffi::CStr;
use std::sync::{Arc, OnceLock};

pub struct Gpu {
    context: Context,
    ordinal: i32,
    name: String,
    memory_bytes: u64,
    /// 90 for compute capability 9.0.
    capability: u32,
    driver_version: i32,
    target: String,
    limits: Limits,
}

fn gpus() -> Result<&'static [Gpu]> {
    static GPUS: OnceLock<Result<Vec<Gpu>>> = OnceLock::new();
    exit::watch_this_thread();
    GPUS.get_or_init(discover).as_deref().map_err(Clone::clone)
}

/// Those that cannot be used are counted too.
pub fn count() -> usize {
    gpus().map_or(0, <[_]>::len)
}

pub fn open(ordinal: usize) -> Result<&'static dyn Device> {
    let Some(gpu) = gpus()?.get(ordinal) else {
        bail!(Unavailable, "there is no device \"cuda:{ordinal}\": the driver lists {} GPUs", count());
    };
    toolkit::require_usable(&gpu.name, gpu.capability, gpu.driver_version).map_err(|error| error.within(gpu.id()))?;
    Ok(gpu)
}

fn discover() -> Result<Vec<Gpu>> {
    let (driver, version) = (Driver::get()?, driver::version()?);
    let check = |status| match status {
        0 => Ok(()),
        _ => Err(error!(Unavailable, "the CUDA driver libcuda.so.1 offers no GPU: {}", driver.status_name(status))),
    };
    let describe = |ordinal| {
        let (mut device, mut name, mut memory) = (0, [0u8; 128], 0);
        // SAFETY: every pointer is to a local of the size that the call writes.
        unsafe {
            check((driver.cuDeviceGet)(&mut device, ordinal))?;
            check((driver.cuDeviceGetName)(name.as_mut_ptr().cast(), name.len() as i32, device))?;
            check((driver.cuDeviceTotalMem_v2)(&mut memory, device))?;
        }
        let attribute = |attribute: CUdevice_attribute| {
            let mut value = 0;
            // SAFETY: the pointer is to a local.
            check(unsafe { (driver.cuDeviceGetAttribute)(&mut value, attribute as u32, device) }).map(|()| value as u32)
        };
        let capability = toolkit::capability(driver, device).or_else(|status| check(status).map(|()| 0))?;
        let limits = Limits {
            max_shared_bytes: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            max_argument_bytes: if capability < 70 { 4096 } else { Dialect::Cuda.limits().max_argument_bytes },
            ..Dialect::Cuda.limits()
        };
        Ok(Gpu {
            // Graphs take programmatic dependencies from CUDA 12.3 on.
            context: Context::new(driver, format!("cuda:{ordinal}"), device, capability >= 90 && version >= 12030),
            ordinal,
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
            memory_bytes: memory as u64,
            capability,
            driver_version: version,
            target: format!("sm_{capability}"),
            limits,
        })
    };
    let mut count = 0;
    // SAFETY: the pointer is to a local.
    unsafe {
        check((driver.cuInit)(0))?;
        check((driver.cuDeviceGetCount)(&mut count))?;
    }
    (0..count).map(describe).collect()
}

impl Device for Gpu {
    fn id(&self) -> &str {
        &self.context.id
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    fn memory_bytes(&self) -> u64 {
        self.memory_bytes
    }

    fn dlpack(&self) -> [i32; 2] {
        [DLPACK_KIND, self.ordinal]
    }

    fn is_cpu_addressable(&self) -> bool {
        false
    }

    fn dialect(&self) -> Dialect {
        Dialect::Cuda
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn target(&self) -> &str {
        &self.target
    }

    fn runs(&self, target: &str) -> bool {
        // Code for an older card waits for its predecessor only if both have programmatic launch, as one major does.
        nvrtc::capability(target).is_some_and(|built| built / 10 == self.capability / 10 && built <= self.capability)
    }

    fn load(&'static self, binary: &[u8], entry: &Entry) -> Result<Arc<dyn Function>> {
        Ok(Arc::new(Module::load(&self.context, self.limits(), binary, entry)?))
    }

    fn allocate(&self, kind: MemoryKind, bytes: u64) -> Result<u64> {
        let (_entered, mut pointer) = (self.context.enter_beside_capture()?, 0);
        let everywhere = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the pointer is to a local.
        unsafe {
            match kind {
                MemoryKind::Own => cu!(self.context, cuMemAlloc_v2(&mut pointer, bytes as usize))?,
                MemoryKind::Shared => cu!(self.context, cuMemHostAlloc(&mut pointer, bytes as usize, everywhere))?,
            }
        }
        Ok(pointer)
    }

    unsafe fn free(&self, kind: MemoryKind, pointer: u64, _: u64) {
        let Ok(_entered) = self.context.enter_beside_capture() else { return };
        // SAFETY: the caller passes an allocation of this kind that nothing uses.
        let _ = unsafe {
            match kind {
                MemoryKind::Own => cu!(self.context, cuMemFree_v2(pointer)),
                MemoryKind::Shared => cu!(self.context, cuMemFreeHost(pointer)),
            }
        };
    }

    fn is_page_locked(&self, pointer: u64, bytes: u64) -> bool {
        // The driver refuses a copy that leaves the range in which it starts, even for another page-locked one.
        let Ok(Some(allocation)) = allocation_at(&self.context, pointer) else { return false };
        allocation.is_page_locked && allocation.range.contains(&pointer) && pointer + bytes <= allocation.range.end
    }

    fn check_import(&self, pointer: u64, bytes: u64) -> Result<()> {
        for end in [pointer, pointer + bytes - 1] {
            let Some(allocation) = allocation_at(&self.context, end)? else {
                bail!(
                    Argument,
                    "data: the {bytes} bytes at {pointer:#x} are not memory that {} can address",
                    self.id()
                );
            };
            let owner = allocation.ordinal;
            let reachable = owner == self.ordinal || allocation.is_page_locked || allocation.is_managed;
            require!(reachable, "data: {pointer:#x} is memory of cuda:{owner}, but the stream is on {}", self.id());
        }
        Ok(())
    }

    fn create_queue(&'static self) -> Result<Arc<dyn Queue>> {
        Ok(Arc::new(Stream::create(&self.context)?))
    }

    fn import_queue(&'static self, native: usize) -> Result<Arc<dyn Queue>> {
        Ok(Arc::new(Stream::import(&self.context, native)?))
    }

    fn sync(&'static self) -> Result<bool> {
        pending::sync_all(&self.context)
    }

    fn build_graph(&'static self, ops: &[Op<'static>]) -> Result<Option<Box<dyn Graph>>> {
        Ok(Some(Box::new(Captured::new(&self.context, Stream::unlisted, ops)?)))
    }

    fn fft(&'static self) -> Option<&'static dyn FftLibrary> {
        Some(&self.context)
    }

    fn matrices(&'static self) -> &'static dyn MatrixLibrary {
        &self.context
    }
}
