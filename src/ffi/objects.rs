//! What the handles stand for.

use super::free_list::EmptyBuffer;
use super::handles::{Located, Object, Pinned, Table};
use super::types::{spry_buffer, spry_kernel, spry_stream};
use crate::array::Context;
use crate::base::Result;
use crate::kernel::{Definition, WholeKernel};
use crate::ops::fft::HeldPlan;
use crate::ops::{self, Argument, Operation};
use crate::program::{Function, Program, Recorder};
use crate::runtime::{Buffer, Event, Stream, StreamCore};
use parking_lot::Mutex;
use std::cell::Cell;
use std::sync::Arc;

pub static STREAMS: Table<Target> = Table::new(1);
pub static BUFFERS: Table<Buffer> = Table::new(2);
pub static KERNELS: Table<Kernel> = Table::new(3);
pub static EVENTS: Table<Event> = Table::new(4);
pub static FFT_PLANS: Table<Arc<HeldPlan>> = Table::new(5);
pub static PROGRAMS: Table<Box<Program>> = Table::new(6);
pub static FUNCTIONS: Table<Box<Function>> = Table::new(7);

thread_local! {
    /// The stream of the body that this thread is running, or 0. It is stale if that body was left without returning.
    static CURRENT_TRACE: Cell<u64> = const { Cell::new(0) };
    static RECENT_STREAM: Cell<Option<(u64, Located<Target>, StreamCore)>> = const { Cell::new(None) };
}

/// Where a call goes.
pub enum Target {
    Stream(Arc<Stream>),
    Recorder(Arc<Recorder>),
    Trace(Box<TraceTarget>),
}

/// A recorder as a body sees it. The handles that are made on it go when it does.
pub struct TraceTarget {
    recorder: Arc<Recorder>,
    /// How many bodies were running on its thread when it began.
    pub depth: usize,
    owned: Mutex<Vec<spry_buffer>>,
}

pub enum Kernel {
    Text(Arc<Definition>),
    Whole(Arc<WholeKernel>),
}

impl Target {
    #[inline]
    pub fn of(stream: spry_stream) -> Result<Pinned<Self>> {
        STREAMS.get(stream.id, "stream")
    }

    /// As `of`, for a call on arrays. While this thread runs a body, such a call on any stream of the body's device
    /// goes to the trace, so that work on arrays from outside is not done just once, behind the function's back.
    #[inline]
    pub fn for_arrays(stream: spry_stream) -> Result<Pinned<Self>> {
        let given = Self::of(stream)?;
        let takes_it =
            |trace: &Pinned<Self>| matches!(&*given, Self::Stream(own) if own.device().is(trace.stream().device()));
        Ok(current_trace().filter(takes_it).unwrap_or(given))
    }

    #[inline]
    pub fn context(&self) -> Context<'_> {
        match self {
            Self::Stream(stream) => Context::Stream(stream),
            Self::Recorder(recorder) => Context::Recorder(recorder),
            Self::Trace(trace) => Context::Recorder(&trace.recorder),
        }
    }

    /// The stream itself, or the one that the recorder was begun on.
    #[inline]
    pub fn stream(&self) -> &Arc<Stream> {
        self.context().stream()
    }

    pub fn trace(&self) -> Option<&TraceTarget> {
        if let Self::Trace(trace) = self { Some(trace) } else { None }
    }

    /// For a call that cannot be recorded.
    #[inline]
    pub fn live(&self, call: &str) -> Result<&Arc<Stream>> {
        let Self::Stream(stream) = self else {
            bail!(Unsupported, "stream is a recorder, which runs nothing, so {call} is refused");
        };
        Ok(stream)
    }

    /// A handle for a buffer that was made here.
    #[inline]
    pub fn new_buffer(&self, buffer: Buffer) -> Result<spry_buffer> {
        let handle = new_buffer(buffer)?;
        if let Self::Trace(trace) = self {
            trace.owned.lock().push(handle);
        }
        Ok(handle)
    }

    /// Runs the operation, or records it.
    #[inline]
    pub fn perform(&self, operation: &impl Operation, arguments: &[Argument]) -> Result<()> {
        self.context().perform(operation, arguments)
    }

    /// Refuses what `perform` would refuse.
    pub fn dry_run(&self, operation: &impl Operation, arguments: &[Argument]) -> Result<()> {
        match self.context() {
            Context::Stream(stream) => ops::dry_run(stream, operation, arguments),
            Context::Recorder(recorder) => recorder.dry_run(operation, arguments),
        }
    }

    #[inline]
    pub fn issue(&self, mode: Mode, operation: &impl Operation, arguments: &[Argument]) -> Result<()> {
        match mode {
            Mode::Perform => self.perform(operation, arguments),
            Mode::DryRun => self.dry_run(operation, arguments),
        }
    }
}

impl TraceTarget {
    pub fn new(recorder: Arc<Recorder>, depth: usize) -> Self {
        Self { recorder, depth, owned: Mutex::default() }
    }
}

impl Drop for TraceTarget {
    fn drop(&mut self) {
        let is_live = |handle: &&spry_buffer| BUFFERS.locate(handle.id).is_some_and(|found| found.is_live());
        // The body may have freed some itself.
        for handle in self.owned.get_mut().iter().filter(is_live) {
            let _ = BUFFERS.remove(handle.id, "buffer");
        }
    }
}

#[inline]
pub fn current_trace() -> Option<Pinned<Target>> {
    match CURRENT_TRACE.get() {
        0 => None,
        id => STREAMS.try_get(id),
    }
}

pub fn with_current_trace<R>(stream: spry_stream, body: impl FnOnce() -> R) -> R {
    let outer = CURRENT_TRACE.replace(stream.id);
    let result = body();
    CURRENT_TRACE.set(outer);
    result
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Perform,
    DryRun,
}

/// The stream that this thread last named, which it can use again without a pin. `None` unless `stream` is a live
/// stream, and no recorder.
#[inline(always)]
pub fn recent_stream(stream: spry_stream) -> Option<(Located<Target>, StreamCore)> {
    match RECENT_STREAM.get() {
        Some((id, handle, core)) if id == stream.id && handle.is_live() => Some((handle, core)),
        _ => switch_stream(stream),
    }
}

#[inline(never)]
fn switch_stream(stream: spry_stream) -> Option<(Located<Target>, StreamCore)> {
    let target = STREAMS.try_get(stream.id)?;
    let Target::Stream(live) = &*target else { return None };
    RECENT_STREAM.set(Some((stream.id, target.located(stream.id), live.core)));
    Some((target.located(stream.id), live.core))
}

impl Object for Target {}
impl Object for Event {}
impl Object for Arc<HeldPlan> {}
impl Object for Box<Program> {}

impl Object for Box<Function> {
    fn tag(&self) -> u64 {
        self.serial
    }
}

impl Object for Buffer {
    #[inline]
    fn tag(&self) -> u64 {
        self.storage.pooled_home()
    }
}

impl Object for Kernel {
    /// The definition's serial, and in the lowest bit whether it is a reduction. Serials start at 1.
    fn tag(&self) -> u64 {
        match self {
            Self::Text(definition) => definition.serial << 1 | u64::from(definition.text.is_reduction()),
            Self::Whole(_) => 0,
        }
    }
}

#[inline]
pub fn buffer(handle: spry_buffer, name: &str) -> Result<Pinned<Buffer>> {
    BUFFERS.get(handle.id, name)
}

pub fn buffers(handles: &[spry_buffer], name: &str) -> Result<Vec<Buffer>> {
    let find = |(index, handle): (usize, &spry_buffer)| match BUFFERS.try_get(handle.id) {
        Some(found) => Ok(Buffer::clone(&found)),
        None => buffer(*handle, &format!("{name}[{index}]")).map(|found| Buffer::clone(&found)),
    };
    handles.iter().enumerate().map(find).collect()
}

#[inline]
pub fn new_buffer(buffer: Buffer) -> Result<spry_buffer> {
    let id = match EmptyBuffer::take() {
        Some(empty) => empty.replace(buffer),
        None => BUFFERS.insert(buffer)?,
    };
    Ok(spry_buffer { id })
}

/// A handle for a view, which a body that this thread is running owns.
pub fn new_view(view: Buffer) -> Result<spry_buffer> {
    match current_trace() {
        Some(trace) => trace.new_buffer(view),
        None => new_buffer(view),
    }
}

impl Kernel {
    #[inline]
    pub fn of(handle: spry_kernel) -> Result<Pinned<Self>> {
        KERNELS.get(handle.id, "kernel")
    }

    /// The serial of an elementwise kernel's or a reduction's definition. Threads that share a kernel would contend for
    /// its pin, so this takes none.
    #[inline(always)]
    pub fn serial(handle: spry_kernel, reduces: bool) -> Option<u64> {
        let tag = KERNELS.locate(handle.id)?.tag()?;
        (tag != 0 && tag & 1 == u64::from(reduces)).then_some(tag >> 1)
    }

    /// `reduces` is `None` if either sort will do.
    #[inline]
    pub fn definition(&self, reduces: Option<bool>) -> Result<&Arc<Definition>> {
        match self {
            Self::Text(definition) if reduces.is_none_or(|reduces| reduces == definition.text.is_reduction()) => {
                Ok(definition)
            }
            _ => Err(self.misused()),
        }
    }

    #[cold]
    pub fn misused(&self) -> crate::base::Error {
        let (name, sort, call) = match self {
            Self::Text(definition) if definition.text.is_reduction() => {
                (&*definition.text.name, "a reduction", "spry_reduce")
            }
            Self::Text(definition) => (&*definition.text.name, "elementwise", "spry_launch"),
            Self::Whole(kernel) => (kernel.name(), "a whole CUDA kernel", "spry_launch_grid"),
        };
        error!(Argument, "kernel: {name} is {sort}; run it with {call}")
    }
}
