//! A recorder checks each call as a stream would, and keeps it.

use super::command::{Command, Operand, Other, Place};
use super::generated::Generated;
use super::recording::{Mark, Recording};
use super::{Action, Argument, Program, build};
use crate::base::Result;
use crate::kernel::{self, Definition, Value};
use crate::layout::{Axes, Dtype, Layout, Scalar};
use crate::runtime::{Buffer, Storage, Stream, Work};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Recorder {
    /// Lends its device and its memory; nothing recorded runs on it.
    pub stream: Arc<Stream>,
    pub serial: u64,
    recording: Mutex<Option<Recording>>,
}

impl Recorder {
    pub fn new(stream: Arc<Stream>) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        Self { stream, serial: SERIAL.fetch_add(1, Relaxed), recording: Mutex::new(Some(Recording::default())) }
    }

    fn recording(&self) -> Result<MappedMutexGuard<'_, Recording>> {
        MutexGuard::try_map(self.recording.lock(), Option::as_mut).map_err(|_| error!(Handle, "the recorder has ended"))
    }

    pub fn create_buffer(&self, dtype: Dtype, layout: Layout) -> Result<Buffer> {
        let buffer = Buffer::filling(Storage::promise(&self.stream, dtype.bytes_for(layout.count())), dtype, layout);
        self.recording()?.add_region(&buffer.storage);
        Ok(buffer)
    }

    /// Records a copy from a snapshot. `creates` says that the buffer is new.
    pub fn record_upload(&self, snapshot: &Buffer, buffer: &Buffer, creates: bool) -> Result<()> {
        let mut recording = self.recording()?;
        let mut command =
            self.check(&mut recording, Action::Copy, &[Argument::read(snapshot), Argument::written(buffer)])?;
        if creates {
            (command.other, command.generated) = (Some(Other::Upload), None);
        }
        recording.commands.push(command);
        Ok(())
    }

    pub fn record(&self, action: Action, arguments: &[Argument]) -> Result<()> {
        let mut recording = self.recording()?;
        let command = self.check(&mut recording, action, arguments)?;
        recording.commands.push(command);
        Ok(())
    }

    /// Refuses what `record` would refuse.
    pub fn rehearse(&self, action: Action, arguments: &[Argument]) -> Result<()> {
        self.check(&mut *self.recording()?, action, arguments).map(drop)
    }

    /// Gives the mark's number.
    pub fn mark(&self, value: Argument) -> Result<usize> {
        let mut recording = self.recording()?;
        let (mark, scalar) = match value {
            Argument::Scalar(scalar) => (Mark::Scalar(scalar), scalar),
            Argument::Buffer { buffer, .. } => {
                value.check(self.stream.device())?;
                recording.region(&buffer.storage)?;
                let (ours, storage) = (buffer.view().extent(), &buffer.storage);
                let intersects = |mark: &Mark| {
                    matches!(mark, Mark::Buffer(other) if Arc::ptr_eq(storage, &other.storage)
                        && ours.start.max(other.view().extent().start) < ours.end.min(other.view().extent().end))
                };
                if let Some(earlier) = recording.marks.iter().position(intersects) {
                    bail!(Argument, "the buffer overlaps the one that is already marked as number {earlier}");
                }
                (Mark::Buffer(buffer.clone()), Scalar::of_float(0.0))
            }
            _ => bail!(Argument, "only a scalar or a buffer can be marked"),
        };
        recording.marks.push(mark);
        recording.bindings.scalars.push(scalar);
        Ok(recording.marks.len() - 1)
    }

    pub fn end(&self) -> Result<Program> {
        let recording = self.recording.lock().take().ok_or_else(|| error!(Handle, "the recorder has ended"))?;
        build::build(&self.stream, recording)
    }

    fn check(&self, recording: &mut Recording, action: Action, arguments: &[Argument]) -> Result<Command> {
        let operand = |(index, argument)| {
            self.operand(recording, argument).map_err(|error| error.within(action.name_argument(index)))
        };
        let mut operands = arguments.iter().enumerate().map(operand).collect::<Result<Vec<_>>>()?;
        let values = recording.bindings.values(&operands);
        let (definition, other) = match (action, &values[..]) {
            (Action::Kernel(definition, axes), _) => (Some((definition, axes)), None),
            (Action::Copy, &[Value::Array(source), Value::Array(destination)]) => {
                kernel::check_copy(source, destination)?;
                (Some((kernel::copy_kernel()?, Axes::NONE)), Some(Other::Copy))
            }
            (Action::Whole(kernel, grid), _) => {
                action.submit(&mut Work::rehearsal(&self.stream), &values)?;
                (None, Some(Other::Whole(kernel.clone(), grid)))
            }
            (Action::Fft(spec), _) => (None, Some(Other::Fft(spec.clone()))),
            (Action::Planned(plan), &[Value::Array(input), Value::Array(output)]) => {
                plan.check(self.stream.device(), input, output)?;
                (None, Some(Other::Planned(plan.clone())))
            }
            _ => (Some((kernel::copy_kernel()?, Axes::NONE)), Some(Other::Fill)),
        };
        let generated = definition.map(|(definition, axes)| generate(definition, &values, axes)).transpose()?;
        drop(values);
        for (index, operand) in operands.iter_mut().enumerate() {
            let Operand::Array(place) = operand else { continue };
            (place.read, place.raw) = match (definition, &other) {
                (Some((definition, _)), _) => {
                    (definition.overwritten >> index & 1 == 0, definition.text.parameters[index].raw)
                }
                (None, Some(Other::Whole(..))) => (true, true),
                (None, _) => (index == 0, false),
            };
        }
        operands.truncate(generated.as_ref().map_or(usize::MAX, |generated| generated.compiled.routine.slots.len()));
        Ok(Command { generated, other, operands, obstacle: None })
    }

    fn operand(&self, recording: &mut Recording, argument: &Argument) -> Result<Operand> {
        argument.check(self.stream.device())?;
        Ok(match *argument {
            Argument::Buffer { buffer, written } => Operand::Array(Place {
                region: recording.region(&buffer.storage)?,
                offset: buffer.offset as i64,
                dtype: buffer.dtype,
                layout: buffer.layout.clone(),
                written,
                read: true,
                raw: false,
            }),
            Argument::Scalar(scalar) => Operand::Scalar(scalar),
            Argument::Size(size) => Operand::Size(size),
            Argument::Mark(serial, mark)
                if serial == self.serial && matches!(recording.marks.get(mark), Some(Mark::Scalar(_))) =>
            {
                Operand::Marked(mark)
            }
            Argument::Mark(..) => bail!(Argument, "a mark can only be given to the recorder that made it"),
            Argument::Host(_) => bail!(Argument, "a recorder keeps no pointer to host data; mark a buffer instead"),
        })
    }
}

fn generate(definition: &Definition, values: &[Value], axes: Axes) -> Result<Generated> {
    let checked = kernel::bind(&definition.text, values, axes).and_then(|binding| {
        let compiled = definition.bound(&binding.slots);
        kernel::check_overlap(&compiled.routine, values)?;
        Ok(Generated { compiled, shape: binding.shape, reduced: binding.reduced })
    });
    checked.map_err(|error| error.within(format_args!("kernel {}", definition.text.name)))
}
