//! Arrays of `spry_arg`, as the layers below take them.

use super::constants::*;
use super::handles::Pinned;
use super::objects::BUFFERS;
use super::types::{spry_arg, spry_buffer};
use crate::base::Result;
use crate::layout::{Dtype, Layout, Scalar, View};
use crate::ops::{Argument, Operation};
use crate::runtime::Buffer;
use smallvec::SmallVec;

/// A kernel's parameters and a size, or a whole kernel's parameters.
pub(super) const MAX_ARGUMENTS: usize = 1024;

pub type Arguments<'a> = SmallVec<[Argument<'a>; 8]>;

/// What arguments borrow from for the length of a call.
#[derive(Default)]
pub struct Held {
    buffers: SmallVec<[Pinned<Buffer>; 8]>,
    host_layouts: SmallVec<[Layout; 3]>,
}

#[inline]
pub fn scalar(arg: &spry_arg) -> Result<Scalar> {
    require!(arg.kind == SPRY_ARG_SCALAR, "kind {} was given; expected a scalar", arg.kind);
    Ok(Scalar::new(Dtype::from_code(arg.dtype)?, arg.bits))
}

/// The dtype, address and layout of host data.
#[inline]
pub fn host_data(arg: &spry_arg) -> Result<(Dtype, u64, Layout)> {
    let ([data, count], dtype) = (arg.bits, Dtype::from_code(arg.dtype)?);
    let layout = Layout::contiguous(&[count.min(i64::MAX as u64) as i64])?;
    require!(data != 0 || count == 0, "the host data is NULL; expected {count} elements");
    Buffer::require_aligned(View::new(data, dtype, &layout), true)?;
    Ok((dtype, data, layout))
}

impl spry_arg {
    #[inline]
    pub(super) fn of_buffer(buffer: spry_buffer) -> Self {
        Self { kind: SPRY_ARG_BUFFER, dtype: 0, bits: [buffer.id, 0] }
    }

    /// For the kind `SPRY_ARG_SIZE`.
    #[inline]
    pub(super) fn size(&self) -> i64 {
        self.bits[0].min(i64::MAX as u64) as i64
    }
}

/// Whether the operation writes the argument at a position.
#[inline]
pub fn writes(operation: &impl Operation) -> impl Fn(usize) -> bool {
    |position| operation.effect(position).writes
}

impl Held {
    /// Host data is refused unless `takes_host`.
    #[inline]
    pub fn resolve<'a>(
        &'a mut self,
        args: &[spry_arg],
        takes_host: bool,
        writes: impl Fn(usize) -> bool,
        arguments: &mut Arguments<'a>,
    ) -> Result<()> {
        let at_fault = |index: usize| move |error: crate::base::Error| error.within(format_args!("args[{index}]"));
        for (index, arg) in args.iter().enumerate() {
            match arg.kind {
                SPRY_ARG_BUFFER | SPRY_ARG_CONST_BUFFER => {
                    self.buffers.push(BUFFERS.get(arg.bits[0], "buffer").map_err(at_fault(index))?)
                }
                SPRY_ARG_HOST if takes_host => self.host_layouts.push(host_data(arg).map_err(at_fault(index))?.2),
                _ => {}
            }
        }
        let (mut buffers, mut host_layouts) = (self.buffers.iter(), self.host_layouts.iter());
        for (index, arg) in args.iter().enumerate() {
            let mut convert = || {
                Ok(match arg.kind {
                    SPRY_ARG_BUFFER | SPRY_ARG_CONST_BUFFER if let Some(buffer) = buffers.next() => {
                        require!(
                            arg.kind == SPRY_ARG_BUFFER || !writes(index),
                            "a const buffer was given for an output"
                        );
                        Argument::Buffer(buffer)
                    }
                    SPRY_ARG_HOST if let Some(layout) = host_layouts.next() => {
                        Argument::Host(View::new(arg.bits[0], Dtype::from_code(arg.dtype)?, layout))
                    }
                    SPRY_ARG_HOST => {
                        bail!(Argument, "host data goes only to spry_launch_host and spry_program_run_host")
                    }
                    SPRY_ARG_SCALAR => Argument::Scalar(scalar(arg)?),
                    SPRY_ARG_SIZE => Argument::Size(arg.size()),
                    SPRY_ARG_MARK => Argument::Mark(arg.bits[1], arg.bits[0] as usize),
                    kind => bail!(Argument, "kind {kind} is unknown here; expected a buffer, a scalar or a size"),
                })
            };
            arguments.push(convert().map_err(at_fault(index))?);
        }
        Ok(())
    }
}

/// Calls `body` with the arguments of a call that takes no host data.
#[inline]
pub fn with_arguments<R>(
    args: &[spry_arg],
    writes: impl Fn(usize) -> bool,
    body: impl FnOnce(&[Argument]) -> Result<R>,
) -> Result<R> {
    let mut held = Held::default();
    let mut arguments = Arguments::new();
    held.resolve(args, false, writes, &mut arguments)?;
    body(&arguments)
}
