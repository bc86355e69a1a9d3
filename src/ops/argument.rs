//! What a caller gives an operation, and what that becomes for the layers below.

use super::Operation;
use crate::base::Result;
use crate::kernel::{Operand, Operands};
use crate::layout::{Scalar, View};
use crate::runtime::{Access, Buffer, Device};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Buffer(&'a Buffer),
    /// The caller's own memory, which only `run_on_host_data` takes.
    Host(View<'a>),
    Scalar(Scalar),
    Size(i64),
    /// A replaceable scalar: its recorder's serial, and its number there.
    Mark(u64, usize),
}

/// A call's operands, and the storages that work on them must be ordered by.
#[derive(Default)]
pub struct Resolved<'a> {
    pub operands: Operands<'a>,
    pub accesses: SmallVec<[Access<'a>; 8]>,
}

impl<'a> Argument<'a> {
    #[inline]
    pub fn operand(&self) -> Result<Operand<'a>> {
        Ok(match *self {
            Self::Buffer(buffer) => Operand::Array(buffer.view()),
            Self::Host(view) => Operand::Array(view),
            Self::Scalar(scalar) => Operand::Scalar(scalar),
            Self::Size(size) => Operand::Size(size),
            Self::Mark(..) => bail!(Argument, "a mark can only be given to the recorder that made it"),
        })
    }

    /// Refuses a buffer that `device` cannot use in this way.
    #[inline]
    pub fn check(&self, device: &Device, is_written: bool) -> Result<()> {
        let Self::Buffer(buffer) = self else { return Ok(()) };
        buffer.storage.require_on(device)?;
        if is_written { buffer.require_writable() } else { Ok(()) }
    }

    /// As `check`, for work that is to run now, and so needs memory.
    #[inline(always)]
    pub fn check_now(&self, device: &Device, is_written: bool) -> Result<()> {
        self.check(device, is_written)?;
        if let Self::Buffer(buffer) = self { buffer.storage.require_placed() } else { Ok(()) }
    }
}

impl<'a> Resolved<'a> {
    /// Refuses the arguments that work on `device` cannot use now. It fills in place, since it is too large to move.
    #[inline(always)]
    pub fn fill(&mut self, device: &Device, operation: &impl Operation, arguments: &[Argument<'a>]) -> Result<()> {
        for (position, argument) in arguments.iter().enumerate() {
            let at_fault = |error: crate::base::Error| error.within(operation.operand_name(position));
            if let Argument::Buffer(buffer) = argument {
                let writes = operation.effect(position).writes;
                argument.check_now(device, writes).map_err(at_fault)?;
                self.accesses.push(Access { storage: &buffer.storage, writes });
            }
            self.operands.push(argument.operand().map_err(at_fault)?);
        }
        Ok(())
    }
}
