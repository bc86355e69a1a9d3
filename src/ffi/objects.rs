//! What the handles stand for, but for streams, which `target.rs` has.

use super::free_list::EmptyBuffer;
use super::handles::{Object, Pinned, Table};
use super::types::{spry_buffer, spry_kernel};
use crate::base::Result;
use crate::kernel::{Definition, WholeKernel};
use crate::ops::fft::HeldPlan;
use crate::program::{Function, Program};
use crate::runtime::{Buffer, Event};
use std::sync::Arc;

pub static BUFFERS: Table<Buffer> = Table::new(2);
pub static KERNELS: Table<Kernel> = Table::new(3);
pub static EVENTS: Table<Event> = Table::new(4);
pub static FFT_PLANS: Table<Arc<HeldPlan>> = Table::new(5);
pub static PROGRAMS: Table<Box<Program>> = Table::new(6);
pub static FUNCTIONS: Table<Box<Function>> = Table::new(7);

pub enum Kernel {
    Text(Arc<Definition>),
    Whole(Arc<WholeKernel>),
}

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
