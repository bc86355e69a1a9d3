//! What the handles stand for.

use super::handles::{Located, Object, Pinned, Table};
use super::types::{spry_buffer, spry_kernel, spry_stream};
use crate::base::Result;
use crate::kernel::{Definition, WholeKernel};
use crate::ops::fft::HeldPlan;
use crate::ops::{self, Argument, Operation};
use crate::program::{Program, Recorder};
use crate::runtime::{Buffer, Event, Stream, StreamCore};
use std::sync::Arc;

pub static STREAMS: Table<Target> = Table::new(1);
pub static BUFFERS: Table<Buffer> = Table::new(2);
pub static KERNELS: Table<Kernel> = Table::new(3);
pub static EVENTS: Table<Event> = Table::new(4);
pub static FFT_PLANS: Table<Arc<HeldPlan>> = Table::new(5);
pub static PROGRAMS: Table<Box<Program>> = Table::new(6);

/// Where a call goes.
pub enum Target {
    Stream(Arc<Stream>),
    Recorder(Box<Recorder>),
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

    /// The stream itself, or the one that the recorder was begun on.
    #[inline]
    pub fn stream(&self) -> &Arc<Stream> {
        match self {
            Self::Stream(stream) => stream,
            Self::Recorder(recorder) => &recorder.stream,
        }
    }

    /// For a call that cannot be recorded.
    #[inline]
    pub fn live(&self, call: &str) -> Result<&Arc<Stream>> {
        match self {
            Self::Stream(stream) => Ok(stream),
            Self::Recorder(_) => bail!(Unsupported, "stream is a recorder, which runs nothing, so {call} is refused"),
        }
    }

    /// Runs the operation, or records it.
    #[inline]
    pub fn perform(&self, operation: &impl Operation, arguments: &[Argument]) -> Result<()> {
        match self {
            Self::Stream(stream) => ops::run(stream, operation, arguments),
            Self::Recorder(recorder) => recorder.record(operation, arguments),
        }
    }

    /// Refuses what `perform` would refuse.
    pub fn dry_run(&self, operation: &impl Operation, arguments: &[Argument]) -> Result<()> {
        match self {
            Self::Stream(stream) => ops::dry_run(stream, operation, arguments),
            Self::Recorder(recorder) => recorder.dry_run(operation, arguments),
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

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Perform,
    DryRun,
}

/// The stream that a thread last named, which it can use again without a pin.
#[derive(Clone, Copy)]
pub struct RecentStream(Option<(u64, Located<Target>, StreamCore)>);

impl RecentStream {
    pub const NONE: Self = Self(None);

    /// `None` unless `stream` is a live stream, and no recorder.
    #[inline]
    pub fn get(&mut self, stream: spry_stream) -> Option<(Located<Target>, StreamCore)> {
        match self.0 {
            Some((id, handle, core)) if id == stream.id && handle.is_live() => Some((handle, core)),
            _ => self.switch_to(stream),
        }
    }

    #[inline(never)]
    fn switch_to(&mut self, stream: spry_stream) -> Option<(Located<Target>, StreamCore)> {
        let target = STREAMS.try_get(stream.id)?;
        let Target::Stream(live) = &*target else { return None };
        self.0 = Some((stream.id, target.located(stream.id), live.core));
        Some((target.located(stream.id), live.core))
    }
}

impl Object for Target {}
impl Object for Event {}
impl Object for Arc<HeldPlan> {}
impl Object for Box<Program> {}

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

#[inline]
pub fn new_buffer(buffer: Buffer) -> Result<spry_buffer> {
    BUFFERS.insert(buffer).map(|id| spry_buffer { id })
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
