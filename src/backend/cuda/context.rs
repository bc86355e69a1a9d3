//! A GPU's primary context: entered only when it is not current, and always left as it was found.

use super::driver::{Driver, Handle, NOT_READY, OUT_OF_MEMORY};
use crate::backend::Fence;
use crate::base::{Error, Result, counters};
use cudarc::driver::sys::{CUresult, cudaError_enum::*};
use parking_lot::{Mutex, RwLock};
use std::sync::{Arc, OnceLock};

thread_local! {
    /// A thread of spry's own starts with no context, and costs the application nothing by entering one.
    pub static IS_OWN_THREAD: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// After any of these the driver refuses all further work in the context.
const FATAL: [CUresult; 16] = [
    CUDA_ERROR_ECC_UNCORRECTABLE,
    CUDA_ERROR_NVLINK_UNCORRECTABLE,
    CUDA_ERROR_CONTAINED,
    CUDA_ERROR_ILLEGAL_ADDRESS,
    CUDA_ERROR_LAUNCH_TIMEOUT,
    CUDA_ERROR_CONTEXT_IS_DESTROYED,
    CUDA_ERROR_ASSERT,
    CUDA_ERROR_HARDWARE_STACK_ERROR,
    CUDA_ERROR_ILLEGAL_INSTRUCTION,
    CUDA_ERROR_MISALIGNED_ADDRESS,
    CUDA_ERROR_INVALID_ADDRESS_SPACE,
    CUDA_ERROR_INVALID_PC,
    CUDA_ERROR_LAUNCH_FAILED,
    CUDA_ERROR_TENSOR_MEMORY_LEAK,
    CUDA_ERROR_MPS_CLIENT_TERMINATED,
    CUDA_ERROR_EXTERNAL_DEVICE,
];
const CAPTURE_RELAXED: u32 = 2;

pub struct Context {
    pub driver: &'static Driver,
    pub id: String,
    pub device: i32,
    /// Whether a kernel may start while the one before it ends.
    pub overlaps_launches: bool,
    /// Untimed events that wait to be used again.
    pub spare_events: Mutex<Vec<Handle>>,
    pub streams: Mutex<Streams>,
    /// Shared by library calls that wait for the whole context, and exclusive for spry's own captures, which such a
    /// wait would spoil.
    pub capture_lock: RwLock<()>,
    /// The kernel that sets a graph's condition, or `None` if the driver cannot load it.
    pub condition_setter: OnceLock<Option<Handle>>,
    /// The one cuBLAS handle, or 0 until it is needed.
    pub cublas: Mutex<Handle>,
    /// The sessions of cuSOLVER that no thread has now.
    pub cusolver: Mutex<Vec<SolverSession>>,
    handle: OnceLock<Handle>,
    starting: Mutex<()>,
    lost: OnceLock<Error>,
}

/// Where spry's work may be pending.
#[derive(Default)]
pub struct Streams {
    pub live: Vec<Handle>,
    /// Behind the last work of streams that are gone.
    pub ends: Vec<Arc<dyn Fence>>,
}

/// A cuSOLVER handle with its two sets of options. It has device memory of its own, so it serves one stream at a time.
#[derive(Default)]
pub struct SolverSession {
    pub handles: [Handle; 3],
    /// The stream that last used it, and a fence behind that use.
    pub last_use: Option<(Handle, Arc<dyn Fence>)>,
}

/// While it lives, the context is current on this thread.
pub struct Entered<'a> {
    driver: &'a Driver,
    previous: Option<Handle>,
    capture_mode: Option<u32>,
}

impl Context {
    pub fn new(driver: &'static Driver, id: String, device: i32, overlaps_launches: bool) -> Self {
        let (handle, lost) = (OnceLock::new(), OnceLock::new());
        Self {
            condition_setter: OnceLock::new(),
            driver,
            id,
            device,
            overlaps_launches,
            spare_events: Mutex::default(),
            streams: Mutex::default(),
            capture_lock: RwLock::default(),
            cublas: Mutex::new(0),
            cusolver: Mutex::default(),
            handle,
            starting: Mutex::new(()),
            lost,
        }
    }

    #[inline]
    pub fn handle(&self) -> Result<Handle> {
        self.handle.get().map_or_else(|| self.start(), |&handle| Ok(handle))
    }

    #[cold]
    fn start(&self) -> Result<Handle> {
        let _alone = self.starting.lock();
        if let Some(&handle) = self.handle.get() {
            return Ok(handle);
        }
        let mut handle = 0;
        // SAFETY: the pointer is to a local. The context is never released, so nothing is torn down at exit.
        unsafe { cu!(self, cuDevicePrimaryCtxRetain(&mut handle, self.device))? };
        Ok(*self.handle.get_or_init(|| handle))
    }

    #[inline]
    pub fn enter(&self) -> Result<Entered<'_>> {
        if let Some(fault) = self.lost.get() {
            return Err(fault.clone());
        }
        let (own, mut current) = (self.handle()?, 0);
        // SAFETY: the pointer is to a local, and `own` is a retained context.
        unsafe {
            cu!(self, cuCtxGetCurrent(&mut current))?;
            if current != own {
                cu!(self, cuCtxSetCurrent(own))?;
                if !IS_OWN_THREAD.get() {
                    counters::CONTEXT_SWITCHES.increment();
                }
            }
        }
        Ok(Entered { driver: self.driver, previous: (current != own).then_some(current), capture_mode: None })
    }

    /// For calls that allocate, load or poll, which would otherwise spoil a capture that the application has begun.
    pub fn enter_beside_capture(&self) -> Result<Entered<'_>> {
        let (mut entered, mut mode) = (self.enter()?, CAPTURE_RELAXED);
        // SAFETY: the pointer is to a local.
        unsafe { cu!(self, cuThreadExchangeStreamCaptureMode(&mut mode))? };
        entered.capture_mode = Some(mode);
        Ok(entered)
    }

    #[inline]
    pub fn check(&self, status: i32, call: &str) -> Result<()> {
        if status == 0 { Ok(()) } else { Err(self.failure(status, call)) }
    }

    /// For the calls that answer "not yet" with a status.
    pub fn check_ready(&self, status: i32, call: &str) -> Result<bool> {
        if status == NOT_READY { Ok(false) } else { self.check(status, call).map(|()| true) }
    }

    #[cold]
    fn failure(&self, status: i32, call: &str) -> Error {
        let (id, name) = (&self.id, self.driver.status_name(status));
        if FATAL.iter().any(|&fatal| fatal as i32 == status) {
            let lost = || {
                error!(
                    DeviceLost,
                    "{id}: the context is lost after a device fault, {name}, seen in {call}; this GPU takes no more \
                     work until the process restarts (kernel.checked finds raw indices that are out of bounds)"
                )
            };
            self.lost.get_or_init(lost).clone()
        } else if status == OUT_OF_MEMORY {
            error!(OutOfMemory, "{id}: {call} failed with {name}")
        } else {
            error!(Device, "{id}: {call} failed with {name}")
        }
    }
}

impl Drop for Entered<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: both values are what the driver reported for this thread.
        unsafe {
            if let Some(mode) = &mut self.capture_mode {
                (self.driver.cuThreadExchangeStreamCaptureMode)(mode);
            }
            if let Some(previous) = self.previous {
                (self.driver.cuCtxSetCurrent)(previous);
            }
        }
    }
}
