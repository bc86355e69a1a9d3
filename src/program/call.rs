//! One call that does work on buffers, whether it goes to a stream or to a recorder.

use crate::backend::Grid;
use crate::base::Result;
use crate::fft;
use crate::kernel::{self, Definition, Value, WholeKernel};
use crate::layout::{Axes, Scalar, View};
use crate::runtime::{Access, Buffer, Device, Stream, Work};
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum Action<'a> {
    Kernel(&'a Arc<Definition>, Axes<'a>),
    Whole(&'a Arc<WholeKernel>, Grid),
    /// Of a source and a destination.
    Copy,
    /// Of a scalar and a destination.
    Fill,
    /// Of an input and an output.
    Fft(&'a fft::Spec),
    Planned(&'a Arc<fft::Plan>),
}

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Buffer {
        buffer: &'a Buffer,
        written: bool,
    },
    /// The caller's memory, which only `launch_on_host_data` takes.
    Host(View<'a>),
    Scalar(Scalar),
    Size(i64),
    /// A replaceable scalar: its recorder's serial, and its number there.
    Mark(u64, usize),
}

/// A call's arguments as the layers below take them.
#[derive(Default)]
pub struct Resolved<'a> {
    pub values: SmallVec<[Value<'a>; 8]>,
    pub accesses: SmallVec<[Access<'a>; 8]>,
}

impl<'a> Argument<'a> {
    pub fn read(buffer: &'a Buffer) -> Self {
        Self::Buffer { buffer, written: false }
    }

    pub fn written(buffer: &'a Buffer) -> Self {
        Self::Buffer { buffer, written: true }
    }

    #[inline]
    pub fn value(&self) -> Result<Value<'a>> {
        Ok(match *self {
            Self::Buffer { buffer, .. } => Value::Array(buffer.view()),
            Self::Host(view) => Value::Array(view),
            Self::Scalar(scalar) => Value::Scalar(scalar),
            Self::Size(size) => Value::Size(size),
            Self::Mark(..) => bail!(Argument, "a mark can only be given to the recorder that made it"),
        })
    }

    /// Refuses a buffer that `device` cannot use in this way.
    #[inline]
    pub fn check(&self, device: &Device) -> Result<()> {
        let Self::Buffer { buffer, written } = self else { return Ok(()) };
        buffer.storage.require_on(device)?;
        if *written { buffer.require_writable() } else { Ok(()) }
    }

    /// As `check`, for work that is to run now, and so needs memory.
    #[inline(always)]
    pub fn check_now(&self, device: &Device) -> Result<()> {
        self.check(device)?;
        if let Self::Buffer { buffer, .. } = self { buffer.storage.require_placed() } else { Ok(()) }
    }
}

impl<'a> Resolved<'a> {
    #[inline]
    pub fn push(&mut self, device: &Device, argument: Argument<'a>) -> Result<()> {
        argument.check_now(device)?;
        if let Argument::Buffer { buffer, written } = argument {
            self.accesses.push(Access { storage: &buffer.storage, writes: written });
        }
        self.values.push(argument.value()?);
        Ok(())
    }
}

impl Action<'_> {
    /// What a message calls argument `index`.
    #[cold]
    pub fn name_argument(&self, index: usize) -> String {
        let parameter = |definition: &Definition| Some(format!(" ({})", definition.text.parameters.get(index)?.name));
        match self {
            Self::Kernel(definition, _) => format!("args[{index}]{}", parameter(definition).unwrap_or_default()),
            Self::Whole(..) => format!("args[{index}]"),
            Self::Copy => ["source", "destination"][index].to_owned(),
            Self::Fill => ["scalar", "buffer"][index].to_owned(),
            Self::Fft(_) | Self::Planned(_) => ["in", "out"][index].to_owned(),
        }
    }

    #[inline]
    pub fn resolve<'a>(&self, device: &Device, arguments: &[Argument<'a>], resolved: &mut Resolved<'a>) -> Result<()> {
        for (index, argument) in arguments.iter().enumerate() {
            resolved.push(device, *argument).map_err(|error| error.within(self.name_argument(index)))?;
        }
        Ok(())
    }

    #[inline]
    pub fn run(&self, stream: &Stream, arguments: &[Argument]) -> Result<()> {
        let mut resolved = Resolved::default();
        self.resolve(stream.device(), arguments, &mut resolved)?;
        self.submit(&mut stream.work(&resolved.accesses), &resolved.values)
    }

    /// Refuses the buffers that `resolve` would refuse, and collects nothing.
    #[inline(always)]
    pub fn check(&self, device: &Device, arguments: &[Argument]) -> Result<()> {
        for (index, argument) in arguments.iter().enumerate() {
            argument.check_now(device).map_err(|error| error.within(self.name_argument(index)))?;
        }
        Ok(())
    }

    /// Checks, compiles and plans, and runs nothing.
    pub fn rehearse(&self, stream: &Stream, arguments: &[Argument]) -> Result<()> {
        let mut resolved = Resolved::default();
        self.resolve(stream.device(), arguments, &mut resolved)?;
        self.submit(&mut Work::rehearsal(stream), &resolved.values)
    }

    #[inline]
    pub(super) fn submit(&self, work: &mut Work, values: &[Value]) -> Result<()> {
        match (*self, values) {
            (Self::Kernel(definition, axes), _) => kernel::run(work, definition, values, axes),
            (Self::Whole(kernel, grid), _) => kernel.launch(work, grid, values),
            (Self::Copy, &[Value::Array(source), Value::Array(destination)]) => kernel::copy(work, source, destination),
            (Self::Fill, &[Value::Scalar(scalar), Value::Array(destination)]) => {
                kernel::fill(work, destination, scalar)
            }
            (Self::Fft(spec), &[Value::Array(input), Value::Array(output)]) => {
                fft::run(work, spec, input, output).map(drop)
            }
            (Self::Planned(plan), &[Value::Array(input), Value::Array(output)]) => plan.run(work, input, output),
            _ => bail!(Internal, "a call has arguments of the wrong kinds"),
        }
    }
}
