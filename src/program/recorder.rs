//! A recorder checks each call as a stream would, and keeps it as a node.

use super::conditional::enclose;
use super::graph::{Node, Place, Source};
use super::recording::Recording;
use crate::backend::Condition;
use crate::base::{Result, headroom};
use crate::layout::{Dtype, Layout, Scalar};
use crate::ops::{Argument, Effect, Fill, Fusion, Operation};
use crate::runtime::{Buffer, Storage, Stream};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use std::collections::HashSet;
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

    pub fn create_buffer(&self, dtype: Dtype, shape: &[i64]) -> Result<Buffer> {
        self.create_in_scope(dtype, shape, 0)
    }

    /// As `create_buffer`, for a buffer that outlasts the conditional which is being recorded.
    pub fn create_outer_buffer(&self, dtype: Dtype, shape: &[i64]) -> Result<Buffer> {
        self.create_in_scope(dtype, shape, 1)
    }

    /// `outward` counts scopes from the innermost.
    fn create_in_scope(&self, dtype: Dtype, shape: &[i64], outward: usize) -> Result<Buffer> {
        let layout = Layout::contiguous(shape)?;
        let buffer = Buffer::filling(Storage::promise(&self.stream, dtype.bytes_for(layout.count())), dtype, layout);
        let mut recording = self.recording()?;
        let region = recording.add_region(&buffer.storage);
        if let Some(scope) = recording.scopes.iter_mut().rev().nth(outward) {
            scope.push(region);
        }
        Ok(buffer)
    }

    /// What a function's body gets for an argument. A scalar becomes a weak array of rank 0, which steps that can take
    /// the scalar itself never read.
    pub fn input_for(&self, argument: Argument) -> Result<Buffer> {
        let (scalar, dtype) = match argument {
            Argument::Buffer(buffer) => return Ok(buffer.clone()),
            Argument::Scalar(scalar) => (Argument::Scalar(scalar), Some(scalar.dtype)),
            Argument::Mark(serial, mark) => (
                Argument::Mark(serial, mark),
                self.recording()?.graph.bindings.scalars.get(mark).map(|value| value.dtype),
            ),
            Argument::Host(_) | Argument::Size(_) => (Argument::Size(0), None),
        };
        let dtype = dtype.ok_or_else(|| error!(Argument, "expected a buffer, a scalar or a mark of this recorder"))?;
        let mut input = self.create_buffer(dtype, &[])?;
        input.is_weak = true;
        self.record(&Fill, &[scalar, Argument::Buffer(&input)])?;
        let mut recording = self.recording()?;
        let region = recording.region(&input.storage)?;
        recording.scalar_inputs.insert(region, scalar);
        Ok(input)
    }

    /// The scalar or the mark that `input_for` made this buffer of.
    pub fn scalar_behind(&self, buffer: &Buffer) -> Option<Argument<'static>> {
        let recording = self.recording().ok().filter(|_| buffer.is_weak)?;
        recording.scalar_inputs.get(&recording.known_region(&buffer.storage)?).copied()
    }

    /// Makes the calls of `body` one step, which runs them as the condition says of `flag`, a bool of rank 0. The
    /// buffers that are made meanwhile serve only there.
    pub fn record_conditional(
        &self,
        flag: &Buffer,
        condition: Condition,
        body: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut recording = self.recording()?;
        let first = recording.graph.nodes.len();
        recording.scopes.push(Vec::new());
        drop(recording);
        let outcome = body();

        let recording = &mut *self.recording()?;
        let nodes = recording.graph.nodes.drain(first.min(recording.graph.nodes.len())..).collect();
        let own: HashSet<_> = recording.scopes.pop().into_iter().flatten().collect();
        own.iter().for_each(|&region| recording.close_region(region));
        outcome?;
        let flag = self.source(recording, &Argument::Buffer(flag), Effect::READ, false)?;
        let temporary_bytes = |region: usize| own.contains(&region).then(|| recording.storages[region].bytes);
        let bindings = &recording.graph.bindings;
        let (operation, sources) = enclose(&self.stream, bindings, nodes, temporary_bytes, (flag, condition))?;
        let node = Node::new(operation, sources, &[first + 1], bindings)?;
        recording.graph.nodes.push(node);
        Ok(())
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

    /// Ends the recording.
    pub(super) fn take(&self) -> Result<Recording> {
        self.recording.lock().take().ok_or_else(|| error!(Handle, "the recorder has ended"))
    }

    /// Ends the recording, and has bundles keep what serves its steps at any shape.
    pub fn remember_in_general(&self) {
        if let Ok(Recording { graph, .. }) = self.take() {
            graph.nodes.iter().for_each(|node| node.remember_in_general(&graph.bindings));
        }
    }

    fn node(&self, recording: &mut Recording, operation: &dyn Operation, arguments: &[Argument]) -> Result<Node> {
        headroom::require_for_growth()?;
        recording.graph.nodes.try_reserve(1)?;
        let mut sources = Vec::with_capacity(arguments.len());
        for (position, argument) in arguments.iter().enumerate() {
            let source = self.source(recording, argument, operation.effect(position), operation.takes_scalar(position));
            sources.push(source.map_err(|error| error.within(operation.operand_name(position)))?);
        }
        let graph = &recording.graph;
        let operands = graph.bindings.operands(&sources);
        operation.infer(&operands)?;
        let retained = operation.retain(&self.stream, &operands)?;
        drop(operands);
        Node::new(retained, sources, &[graph.nodes.len() + 1], &graph.bindings)
    }

    fn source(
        &self,
        recording: &mut Recording,
        argument: &Argument,
        effect: Effect,
        takes_scalar: bool,
    ) -> Result<Source> {
        argument.check(self.stream.device(), effect.writes)?;
        if let Argument::Buffer(buffer) = argument
            && let Some(&scalar) =
                recording.known_region(&buffer.storage).and_then(|own| recording.scalar_inputs.get(&own))
        {
            if takes_scalar && buffer.is_weak {
                return self.source(recording, &scalar, effect, false);
            }
            require!(!effect.writes, "it is a function's scalar argument, which cannot be written; copy it first");
        }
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
