//! What the handles stand for.

use super::handles::{Located, Pinned, Table};
use super::repeat::Repeat;
use super::types::{spry_buffer, spry_kernel, spry_stream};
use crate::base::Result;
use crate::base::fork::LeakedInChild;
use crate::fft;
use crate::kernel::{Definition, WholeKernel};
use crate::program::{Action, Argument, Program, Recorder};
use crate::runtime::{Buffer, Event, Stream};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::Arc;

pub static STREAMS: Table<Target> = Table::new(1);
pub static BUFFERS: Table<Buffer> = Table::new(2);
pub static KERNELS: Table<Kernel> = Table::new(3);
pub static EVENTS: Table<Event> = Table::new(4);
pub static FFT_PLANS: Table<Arc<fft::Plan>> = Table::new(5);
pub static PROGRAMS: Table<Box<Program>> = Table::new(6);

/// Where a call goes.
pub enum Target {
    Stream(Arc<Stream>),
    Recorder(Box<Recorder>),
}

#[derive(Clone)]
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

    #[inline]
    pub fn perform(&self, action: Action, arguments: &[Argument]) -> Result<()> {
        match self {
            Self::Stream(stream) => action.run(stream, arguments),
            Self::Recorder(recorder) => recorder.record(action, arguments),
        }
    }

    /// Refuses what `perform` would refuse.
    pub fn rehearse(&self, action: Action, arguments: &[Argument]) -> Result<()> {
        match self {
            Self::Stream(stream) => action.rehearse(stream, arguments),
            Self::Recorder(recorder) => recorder.rehearse(action, arguments),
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

const RECENT_KERNELS: usize = 64;

/// A thread's own reference to a handle's kernel, and its memory of the last arguments.
struct Recent {
    id: u64,
    handle: Located<Kernel>,
    kernel: Kernel,
    repeat: Repeat,
}

thread_local! {
    static RECENT: LeakedInChild<[Cell<Option<Box<Recent>>>; RECENT_KERNELS]> =
        const { LeakedInChild::new([const { Cell::new(None) }; RECENT_KERNELS]) };
}

/// Goes back to its place when dropped. A nested call meanwhile finds that empty.
pub struct Borrowed {
    entry: ManuallyDrop<Box<Recent>>,
    home: Option<NonNull<Cell<Option<Box<Recent>>>>>,
}

impl Borrowed {
    #[inline]
    pub fn parts(&mut self) -> (&Kernel, &mut Repeat) {
        let Recent { kernel, repeat, .. } = &mut **self.entry;
        (kernel, repeat)
    }
}

impl Drop for Borrowed {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the entry is not used again, and a thread's locals are not destroyed in the middle of its call.
        let (entry, home) = unsafe { (ManuallyDrop::take(&mut self.entry), self.home.map(|home| home.as_ref())) };
        let displaced = match home {
            Some(home) => home.replace(Some(entry)),
            None => Some(entry),
        };
        if let Some(displaced) = displaced {
            drop(displaced);
        }
    }
}

impl Kernel {
    #[inline]
    pub fn with<R>(handle: spry_kernel, body: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        body(Self::borrow(handle)?.parts().0)
    }

    /// Threads that share a kernel would contend for its pin, so each keeps a reference and only reads the handle.
    #[inline(always)]
    pub fn borrow(handle: spry_kernel) -> Result<Borrowed> {
        let (id, place) = (handle.id, handle.id as usize % RECENT_KERNELS);
        // A thread that is exiting remembers nothing.
        let (home, kept) = RECENT.try_with(|recent| (NonNull::from(&recent[place]), recent[place].take())).ok().unzip();
        let entry = match kept.flatten() {
            Some(entry) if entry.id == id && entry.handle.is_live() => entry,
            other => Self::look_up(id, other)?,
        };
        Ok(Borrowed { entry: ManuallyDrop::new(entry), home })
    }

    #[cold]
    fn look_up(id: u64, _displaced: Option<Box<Recent>>) -> Result<Box<Recent>> {
        let kernel = KERNELS.get(id, "kernel")?;
        Ok(Box::new(Recent { id, handle: kernel.located(id), kernel: kernel.clone(), repeat: Repeat::default() }))
    }

    pub fn forget_recent() {
        let _ = RECENT.try_with(|recent| recent.iter().for_each(|place| place.set(None)));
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
