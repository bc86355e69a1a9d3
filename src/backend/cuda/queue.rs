//! A CUDA stream as a queue.

use super::captured::{Captured, capture};
use super::conditional::Conditionals;
use super::context::Context;
use super::driver::Handle;
use super::pending::is_captured;
use super::{event::Event, function::Module, replay::Replays};
use crate::backend::{Condition, Fence, Graph, Op, Queue};
use crate::base::lock::FairLock;
use crate::base::{Code, Error, Result, settings};
use cudarc::driver::sys::CUstream_flags::CU_STREAM_NON_BLOCKING;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// `CU_STREAM_PER_THREAD`, which names another stream on each thread.
const PER_THREAD: Handle = 2;

pub struct Stream {
    context: &'static Context,
    handle: Handle,
    owned: bool,
    exposed: AtomicBool,
    replays: FairLock<Replays>,
}

impl Stream {
    pub fn create(context: &'static Context) -> Result<Self> {
        Self::unlisted(context).map(Self::listed)
    }

    fn listed(self) -> Self {
        self.context.streams.lock().live.push(self.handle);
        self
    }

    /// For a capture: nothing runs on it, so nothing waits for it.
    pub fn unlisted(context: &'static Context) -> Result<Self> {
        let (_entered, mut handle) = (context.enter_beside_capture()?, 0);
        // SAFETY: the pointer is to a local.
        unsafe { cu!(context, cuStreamCreate(&mut handle, CU_STREAM_NON_BLOCKING as u32))? };
        Ok(Self { context, handle, owned: true, exposed: false.into(), replays: FairLock::default() })
    }

    pub fn import(context: &'static Context, handle: Handle) -> Result<Self> {
        require!(handle != PER_THREAD, "cuda_stream is the per-thread stream, but any thread may use a spry stream");
        let (_entered, mut owner) = (context.enter()?, 0);
        // SAFETY: the application vouches that the handle is a stream, and the pointer is to a local.
        unsafe { cu!(context, cuStreamGetCtx(handle, &mut owner))? };
        require!(owner == context.handle()?, "cuda_stream is not a stream of {}'s primary context", context.id);
        Ok(Self { context, handle, owned: false, exposed: true.into(), replays: FairLock::default() }.listed())
    }

    /// `op` is the conditional that the other parameters are the parts of.
    ///
    /// # Safety
    /// As for `submit`, and the context is current.
    #[inline(never)]
    unsafe fn submit_conditional(&self, op: &Op, condition: Condition, flag: u64, body: &[Op]) -> Result<()> {
        let (context, _entered) = (self.context, self.context.enter_beside_capture()?);
        let ops = std::slice::from_ref(op);
        // SAFETY: the caller's promises.
        unsafe {
            if is_captured(context, self.handle) {
                return capture(context, self, Self::unlisted, ops).map(drop);
            }
            if Conditionals::get(context).is_some() {
                match Captured::new(context, Self::unlisted, ops) {
                    Ok(graph) => return graph.launch(self),
                    Err(error) if error.code() == Code::DeviceLost => return Err(error),
                    Err(error) => log!("a condition is read by the host: {error}"),
                }
            }
            let read_flag = |_: &mut ()| {
                let mut byte = 0u8;
                cu!(context, cuMemcpyAsync(&raw mut byte as u64, flag, 1, self.handle))?;
                self.sync().map(|()| byte)
            };
            condition.drive(&mut (), read_flag, |_| body.iter().try_for_each(|op| self.submit(op)))
        }
    }

    /// Asking a captured stream about its work would spoil the capture.
    fn refuse_if_captured(&self) -> Result<()> {
        if self.is_captured() {
            bail!(Unsupported, "the application is capturing this stream, so its work cannot be waited for");
        }
        Ok(())
    }
}

/// The error of a library's call. A library reports an earlier kernel's fault as a failure of its own, so the driver is
/// asked first.
#[cold]
pub fn library_failure(context: &'static Context, code: Code, message: std::fmt::Arguments) -> Error {
    match Stream::create(context).and_then(|probe| probe.is_idle()) {
        Err(lost) if lost.code() == Code::DeviceLost => lost,
        _ => Error::new(code, message).within(&context.id),
    }
}

impl Queue for Stream {
    unsafe fn submit(&self, op: &Op) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: the context is current, the stream is live, and the caller promises valid addresses.
        unsafe {
            match op {
                Op::Launch { function, grid, arguments } => {
                    let module = Module::of(function)?;
                    let replayed = module.generated
                        && settings::LAUNCH_REPLAY.is_on()
                        && !self.is_captured()
                        && self.replays.lock().launch(self.context, self.handle, function, grid, arguments)?;
                    if replayed { Ok(()) } else { module.launch(self.handle, grid, arguments) }
                }
                Op::Copy { source, destination, bytes } => {
                    cu!(self.context, cuMemcpyAsync(*destination, *source, *bytes as usize, self.handle))
                }
                Op::Call { call, addresses } => call.run(self, addresses),
                Op::Conditional { condition, flag, body } => self.submit_conditional(op, *condition, *flag, body),
                Op::Move { .. } | Op::Strands(_) => bail!(Internal, "a CPU operation reached a GPU"),
            }
        }
    }

    fn record(&self, timed: bool) -> Result<Arc<dyn Fence>> {
        self.refuse_if_captured()?;
        Ok(Arc::new(Event::record(self.context, self.handle, timed)?))
    }

    fn wait(&self, fence: &dyn Fence) -> Result<()> {
        // A capture cannot depend on work outside it, so there the host waits instead.
        let Some(event) = Event::of(fence).filter(|_| !self.is_captured()) else {
            return fence.sync();
        };
        let _entered = self.context.enter()?;
        // SAFETY: the stream and the event are live.
        unsafe { cu!(self.context, cuStreamWaitEvent(self.handle, event.handle, 0)) }
    }

    fn sync(&self) -> Result<()> {
        self.refuse_if_captured()?;
        let _entered = self.context.enter_beside_capture()?;
        // SAFETY: the stream is live.
        unsafe { cu!(self.context, cuStreamSynchronize(self.handle)) }
    }

    fn notify(&self, reached: Box<dyn FnOnce() + Send>) -> Result<()> {
        type Reached = Box<dyn FnOnce() + Send>;
        extern "C" fn call(_: Handle, _: i32, reached: *mut c_void) {
            // SAFETY: the pointer is the box from below, and the driver calls this once.
            unsafe { Box::from_raw(reached.cast::<Reached>())() }
        }
        self.refuse_if_captured()?;
        let (_entered, reached) = (self.context.enter_beside_capture()?, Box::into_raw(Box::new(reached)));
        // A host function would not be called after a fault, and its waiter would wait for ever.
        // SAFETY: the stream is live, and the box is freed by the callback or else here.
        unsafe {
            cu!(self.context, cuStreamAddCallback(self.handle, call, reached.cast(), 0))
                .inspect_err(|_| drop(Box::from_raw(reached)))
        }
    }

    fn is_idle(&self) -> Result<bool> {
        if self.is_captured() {
            return Ok(false);
        }
        let _entered = self.context.enter_beside_capture()?;
        // SAFETY: the stream is live.
        self.context.check_ready(unsafe { (self.context.driver.cuStreamQuery)(self.handle) }, "cuStreamQuery")
    }

    #[inline]
    fn is_captured(&self) -> bool {
        self.is_exposed() && is_captured(self.context, self.handle)
    }

    fn is_synchronous(&self) -> bool {
        false
    }

    fn native(&self) -> usize {
        self.handle
    }

    fn export(&self) -> Result<usize> {
        self.exposed.store(true, Relaxed);
        Ok(self.handle)
    }

    #[inline]
    fn is_exposed(&self) -> bool {
        self.exposed.load(Relaxed)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let mut streams = self.context.streams.lock();
        if let Some(index) = streams.live.iter().position(|&handle| handle == self.handle) {
            streams.live.swap_remove(index);
            streams.ends.retain(|end| !end.is_reached().unwrap_or(true));
            streams.ends.extend(self.record(false));
        }
        drop(streams);
        if self.owned
            && let Ok(_entered) = self.context.enter()
        {
            // SAFETY: the stream is ours alone, and the driver lets its queued work finish.
            let _ = unsafe { cu!(self.context, cuStreamDestroy_v2(self.handle)) };
        }
    }
}
