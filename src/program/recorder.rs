//! A recorder checks each call as a stream would, and keeps it as a node.

use super::build::build;
use super::graph::{Node, Place, Source};
use super::recording::Recording;
use super::run::Program;
use crate::base::{Result, headroom};
use crate::layout::{Dtype, Layout, Scalar};
use crate::ops::{Argument, Effect, Fusion, Operation};
use crate::runtime::{Buffer, Storage, Stream};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Recorder {
    /// It lends its device and its memory; nothing recorded runs on it.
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

    pub fn record(&self, operation: &dyn Operation, arguments: &[Argument]) -> Result<()> {
        let mut recording = self.recording()?;
        let node = self.node(&mut recording, operation, arguments)?;
        recording.graph.nodes.push(node);
        Ok(())
    }

    /// Records the copy that gives a new buffer its contents. `arguments` are a snapshot and that buffer.
    pub fn record_initial_copy(&self, copy: &dyn Operation, arguments: &[Argument; 2]) -> Result<()> {
        let mut recording = self.recording()?;
        let node = self.node(&mut recording, copy, arguments)?;
        recording.graph.nodes.push(Node { initialises: true, fusion: Fusion::Barrier, ..node });
        Ok(())
    }

    /// Refuses what `record` would refuse.
    pub fn dry_run(&self, operation: &dyn Operation, arguments: &[Argument]) -> Result<()> {
        self.node(&mut *self.recording()?, operation, arguments).map(drop)
    }

    /// Gives the mark's number.
    pub fn mark(&self, argument: Argument) -> Result<usize> {
        let mut recording = self.recording()?;
        headroom::require_for_growth()?;
        recording.marks.all.try_reserve(1)?;
        recording.graph.bindings.scalars.try_reserve(1)?;
        let mut value = Scalar::of_float(0.0);
        match argument {
            Argument::Scalar(scalar) => {
                recording.marks.add_scalar(scalar);
                value = scalar;
            }
            Argument::Buffer(buffer) => {
                argument.check(self.stream.device(), false)?;
                let region = recording.region(&buffer.storage)?;
                recording.marks.add_buffer(buffer, region)?;
            }
            _ => bail!(Argument, "only a scalar or a buffer can be marked"),
        }
        recording.graph.bindings.scalars.push(value);
        Ok(recording.marks.all.len() - 1)
    }

    pub fn end(&self) -> Result<Program> {
        let recording = self.recording.lock().take().ok_or_else(|| error!(Handle, "the recorder has ended"))?;
        build(&self.stream, recording)
    }

    fn node(&self, recording: &mut Recording, operation: &dyn Operation, arguments: &[Argument]) -> Result<Node> {
        headroom::require_for_growth()?;
        recording.graph.nodes.try_reserve(1)?;
        let mut sources = Vec::with_capacity(arguments.len());
        for (position, argument) in arguments.iter().enumerate() {
            let source = self.source(recording, argument, operation.effect(position));
            sources.push(source.map_err(|error| error.within(operation.operand_name(position)))?);
        }
        let graph = &recording.graph;
        let operands = graph.bindings.operands(&sources);
        operation.infer(&operands)?;
        let retained = operation.retain(&self.stream, &operands)?;
        drop(operands);
        Node::new(retained, sources, &[graph.nodes.len() + 1], &graph.bindings)
    }

    fn source(&self, recording: &mut Recording, argument: &Argument, effect: Effect) -> Result<Source> {
        argument.check(self.stream.device(), effect.writes)?;
        Ok(match *argument {
            Argument::Buffer(buffer) => Source::Array(Place {
                region: recording.region(&buffer.storage)?,
                offset: buffer.offset as i64,
                dtype: buffer.dtype,
                layout: buffer.layout.clone(),
                effect,
            }),
            Argument::Scalar(scalar) => Source::Scalar(scalar),
            Argument::Size(size) => Source::Size(size),
            Argument::Mark(serial, mark) if serial == self.serial && recording.marks.is_scalar(mark) => {
                Source::Marked(mark)
            }
            Argument::Mark(..) => bail!(Argument, "a mark can only be given to the recorder that made it"),
            Argument::Host(_) => bail!(Argument, "a recorder keeps no pointer to host data; mark a buffer instead"),
        })
    }
}
