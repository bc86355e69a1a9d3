//! Replaying a trace on one stream, with each call's arguments and new memory for its results and temporaries.

use super::trace::{Origin, Output, Parameter, Trace};
use crate::backend::{Dialect, MemoryKind};
use crate::base::Result;
use crate::layout::{Address, Scalar};
use crate::ops::{Argument, phase_mask};
use crate::program::clashes::RunArray;
use crate::program::direct::Direct;
use crate::program::graph::{Graph, Node};
use crate::program::instance::Instance;
use crate::runtime::{Access, Buffer, Storage, Stream, Work};
use smallvec::SmallVec;
use std::sync::Arc;

/// A device graph costs about as much as this many calls save by it, and many signatures are seen only once.
const CALLS_BEFORE_GRAPH: u32 = 3;
/// A device graph keeps its steps' scratch memory between calls. Work that needs more is too long to gain from one.
const MAX_KEPT_SCRATCH_BYTES: u64 = 4 << 20;

pub type Results = SmallVec<[Buffer; 2]>;

pub struct Call<'a> {
    pub stream: &'a Arc<Stream>,
    /// Buffers and scalars.
    pub arguments: &'a [Argument<'a>],
    /// It may refuse the results, before anything has run.
    pub accept: &'a dyn Fn(&[Buffer]) -> Result<()>,
    /// Whether only the host will read the results, so that small ones may be written straight to its memory.
    pub is_for_host: bool,
}

impl<'a> Call<'a> {
    /// A call that takes any results, and leaves them on the device.
    pub fn plain(stream: &'a Arc<Stream>, arguments: &'a [Argument<'a>]) -> Self {
        Self { stream, arguments, accept: &|_| Ok(()), is_for_host: false }
    }
}

pub struct Runner {
    pub trace: Arc<Trace>,
    direct: Direct,
    calls: u32,
    /// This is `Bound::phases` of the call that `direct` last ran.
    phases: Option<u128>,
    instance: Option<Box<Instance>>,
}

/// What one call binds.
#[derive(Default)]
struct Bound<'a> {
    bases: SmallVec<[(usize, Address); 8]>,
    scalars: SmallVec<[(usize, Scalar); 4]>,
    accesses: SmallVec<[Access<'a>; 8]>,
    /// The bits of the arguments' addresses that plans depend on, or `None` if they are too many for this.
    phases: Option<u128>,
}

impl Runner {
    pub fn new(trace: Arc<Trace>) -> Self {
        Self { direct: Direct::new(&trace.graph), trace, calls: 0, phases: None, instance: None }
    }

    /// Such a runner keeps nothing on the device, and so serves any stream.
    pub fn without_graph(trace: Arc<Trace>) -> Self {
        Self { calls: CALLS_BEFORE_GRAPH, ..Self::new(trace) }
    }

    /// Plans every step, and runs none.
    pub fn warm(&mut self, stream: &Stream) -> Result<()> {
        self.phases = None;
        self.direct.submit(&mut Work::dry_run(stream), &self.trace.graph.nodes)
    }

    /// False if nothing was done, because the arguments overlap or are aligned in a way that the trace did not foresee.
    pub fn call(&mut self, call: &Call, results: &mut Results) -> Result<bool> {
        let (trace, stream) = (&*self.trace, &**call.stream);
        let mut viewed = Results::new();
        let mut bound = Bound::default();
        if !bound.take_arguments(trace, stream, call.arguments)? {
            return Ok(false);
        }
        let outputs = if trace.results_are_outputs { &mut *results } else { &mut viewed };
        for Output { dtype, layout, is_weak, may_be_mapped, .. } in &trace.outputs {
            // The system may have no memory to page-lock.
            let mapped = (call.is_for_host && *may_be_mapped)
                .then(|| Buffer::allocate(stream, MemoryKind::Shared, *dtype, layout.shape()));
            outputs.push(match mapped {
                Some(Ok(output)) => output,
                _ => Buffer::allocate(stream, MemoryKind::Own, *dtype, layout.shape())?,
            });
            outputs.last_mut().into_iter().for_each(|output| output.is_weak = *is_weak);
        }
        if !trace.results_are_outputs {
            view_results(trace, call.arguments, &viewed, results)?;
        }
        (call.accept)(results)?;
        let outputs = if trace.results_are_outputs { &*results } else { &viewed };
        for (Output { region, .. }, output) in trace.outputs.iter().zip(outputs) {
            bound.bases.push((*region, output.view().at));
            bound.accesses.push(output.storage.writing());
        }
        for (storage, writes) in &trace.captured {
            bound.accesses.push(Access { storage, writes: *writes });
        }

        self.direct.bind(bound.bases.iter().copied());
        for &(mark, scalar) in &bound.scalars {
            self.direct.bindings.scalars[mark] = scalar;
        }
        self.calls = self.calls.saturating_add(1);
        let is_due = self.calls == CALLS_BEFORE_GRAPH && gains_from_graph(stream, &trace.graph);
        // An application's capture must keep the temporaries, as only scratch memory can be kept.
        if (is_due || self.instance.is_some()) && !stream.is_captured() {
            let arena = Storage::allocate(stream, MemoryKind::Own, trace.arena.bytes)?;
            if is_due {
                self.direct.bind(trace.arena.bases(arena.pointer()));
                let graph = Graph { nodes: trace.graph.nodes.clone(), bindings: self.direct.bindings.clone() };
                let instance = Instance::new(stream, graph)?;
                self.instance = (instance.scratch_bytes() <= MAX_KEPT_SCRATCH_BYTES).then(|| Box::new(instance));
            }
            if let Some(instance) = &mut self.instance {
                instance.rebind(
                    stream,
                    bound.bases.iter().copied().chain(trace.arena.bases(arena.pointer())),
                    &bound.scalars,
                )?;
                return instance.run(stream, bound.accesses.iter().copied().chain([arena.writing()])).map(|()| true);
            }
        }
        let mut work = stream.work(&bound.accesses);
        self.direct.borrow_arena(&mut work, &trace.arena)?;
        // If only the call's own memory is written, nothing overlaps otherwise than before.
        if trace.fixed.is_none() && self.phases.is_some() && self.phases == bound.phases {
            return self.direct.submit_again(&mut work, &trace.graph.nodes).map(|()| true);
        }
        self.phases = None;
        self.direct.submit(&mut work, &trace.graph.nodes)?;
        self.phases = bound.phases;
        Ok(true)
    }
}

/// A lone kernel is replayed by its queue.
fn gains_from_graph(stream: &Stream, graph: &Graph) -> bool {
    let has_several_ops = graph.nodes.len() > 1 || graph.nodes.iter().any(|node| node.bound().is_none());
    stream.device().dialect != Dialect::Cpu && has_several_ops && !graph.nodes.iter().any(Node::is_checked)
}

fn view_results(trace: &Trace, arguments: &[Argument], outputs: &[Buffer], results: &mut Results) -> Result<()> {
    for result in &trace.results {
        let (storage, base) = match &result.origin {
            Origin::Output(number) => (&outputs[*number].storage, 0),
            Origin::Captured(storage) => (storage, 0),
            Origin::Argument(position) => match arguments[*position] {
                Argument::Buffer(buffer) => (&buffer.storage, buffer.offset),
                _ => bail!(Internal, "a result is a view of a scalar"),
            },
        };
        let mut view =
            Buffer::within(storage.clone(), i128::from(base) + result.offset, result.dtype, result.layout.clone())?;
        view.is_weak = result.is_weak;
        results.push(view);
    }
    Ok(())
}

impl<'a> Bound<'a> {
    /// False as for `Runner::call`.
    fn take_arguments(&mut self, trace: &Trace, stream: &Stream, arguments: &[Argument<'a>]) -> Result<bool> {
        let phase_mask = phase_mask(stream.device());
        self.phases = Some(0);
        let mut arrays = SmallVec::<[RunArray; 4]>::new();
        for (mark, pair) in trace.parameters.iter().zip(arguments).enumerate() {
            match pair {
                (Parameter::Scalar, Argument::Scalar(scalar)) => self.scalars.push((mark, *scalar)),
                (
                    &Parameter::Array { region, is_written, traced_at, alignment },
                    argument @ Argument::Buffer(buffer),
                ) => {
                    argument
                        .check_now(stream.device(), is_written)
                        .map_err(|error| error.within(format_args!("args[{mark}]")))?;
                    let view = buffer.view();
                    if view.at.distance_from(traced_at).unsigned_abs() & (alignment - 1) != 0 {
                        return Ok(false);
                    }
                    let (classes, phase) = (u128::from(phase_mask) + 1, u128::from(view.at.half_bytes() & phase_mask));
                    self.phases = self.phases.and_then(|earlier| earlier.checked_mul(classes)).map(|room| room + phase);
                    self.bases.push((region, view.at));
                    self.accesses.push(Access { storage: &buffer.storage, writes: is_written });
                    if trace.fixed.is_some() {
                        arrays.push(RunArray { mark, region, view, is_written, is_moved: true, is_host_data: false });
                    }
                }
                _ => bail!(Internal, "an argument is not of its signature's kind"),
            }
        }
        Ok(trace.fixed.as_ref().is_none_or(|fixed| fixed.find_clash(&arrays, false).is_none()))
    }
}
