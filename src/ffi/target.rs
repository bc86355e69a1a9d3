//! What a stream's handle stands for: a stream, a recorder, or the trace of a body that is running.

use super::handles::{Located, Object, Pinned, Table};
use super::objects::{BUFFERS, new_buffer};
use super::types::{spry_buffer, spry_stream};
use crate::array::Context;
use crate::base::Result;
use crate::ops::{self, Argument, Operation};
use crate::program::Recorder;
use crate::runtime::{Buffer, Stream, StreamCore};
use parking_lot::Mutex;
use std::cell::Cell;
use std::sync::Arc;

pub static STREAMS: Table<Target> = Table::new(1);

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

impl Object for Target {}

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

/// A handle for a view, which a body that this thread is running owns.
pub fn new_view(view: Buffer) -> Result<spry_buffer> {
    match current_trace() {
        Some(trace) => trace.new_buffer(view),
        None => new_buffer(view),
    }
}
