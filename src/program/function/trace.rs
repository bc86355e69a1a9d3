//! One run of a function's body on a recorder, and the graph that it became.

use crate::base::Result;
use crate::kernel::VECTOR_HALF_BYTES;
use crate::layout::{Address, Dtype, Layout};
use crate::ops::{Argument, Effect, MAX_MAPPED_BYTES};
use crate::program::clashes::FixedViews;
use crate::program::describe::describe;
use crate::program::direct::Arena;
use crate::program::graph::{Graph, Node};
use crate::program::marks::Replaceable;
use crate::program::optimise::{Shapes, optimise};
use crate::program::recorder::Recorder;
use crate::program::recording::Recording;
use crate::runtime::{Buffer, Storage, Stream};
use std::sync::Arc;

/// The caller's code. It records its steps, and gives its results.
pub type Body<'a> = dyn Fn(&Arc<Recorder>, &[Buffer]) -> Result<Vec<Buffer>> + 'a;

/// Which calls a trace is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The body sees stand-ins, and the trace serves all arguments with this signature.
    Signature,
    /// The body sees the very buffers, however they overlap.
    OneCall,
}

pub struct Trace {
    pub(super) graph: Graph,
    pub(super) arena: Arena,
    /// One for each argument, unless the trace is for one call.
    pub(super) parameters: Vec<Parameter>,
    /// The storage from outside that the steps use, and whether they write it.
    pub(super) captured: Vec<(Arc<Storage>, bool)>,
    /// The views of that storage, if the steps write any of it or any argument. Only then can overlaps matter.
    pub(super) fixed: Option<FixedViews>,
    pub(super) outputs: Vec<Output>,
    pub(super) results: Vec<TracedResult>,
    /// Whether each result is just the output of its number.
    pub(super) results_are_outputs: bool,
}

/// An array in C order that a call allocates for its results.
pub(super) struct Output {
    pub region: usize,
    pub dtype: Dtype,
    pub layout: Layout,
    pub is_weak: bool,
    /// Whether the steps could write it across the bus sooner than the device could copy it there.
    pub may_be_mapped: bool,
}

impl Output {
    /// It is the result itself if that fills its storage, and otherwise the storage's bytes.
    fn holding(result: &Buffer, region: usize) -> Result<Self> {
        let bytes = result.storage.bytes;
        let fills = result.offset == 0 && result.layout.is_contiguous() && result.view().bytes() == bytes;
        let (dtype, layout) = match fills {
            true => (result.dtype, Layout::contiguous(result.layout.shape())?),
            false => (Dtype::Uint8, Layout::contiguous(&[bytes as i64])?),
        };
        Ok(Self { region, dtype, layout, is_weak: fills && result.is_weak, may_be_mapped: false })
    }

    /// Whether it is small, and only generated kernels use it, each of which stores its elements once.
    fn is_only_stored(&self, graph: &Graph) -> bool {
        let only_stores = |node: &Node| {
            let mut places = node.places().filter(|place| place.region == self.region);
            places.all(|place| node.bound().is_some() && place.effect == Effect::OVERWRITE)
        };
        !self.dtype.is_packed()
            && self.dtype.bytes_for(self.layout.count()) <= MAX_MAPPED_BYTES
            && graph.nodes.iter().all(only_stores)
    }

    fn is(&self, result: &TracedResult) -> bool {
        let (ours, theirs) = (&self.layout, &result.layout);
        (self.dtype, self.is_weak, 0) == (result.dtype, result.is_weak, result.offset)
            && theirs.is_contiguous()
            && ours.shape() == theirs.shape()
    }
}

pub(super) enum Parameter {
    Scalar,
    Array {
        region: usize,
        is_written: bool,
        /// Where the stand-in was, and the half-bytes by whose multiples an argument may differ from that.
        traced_at: Address,
        alignment: u64,
    },
}

pub(super) struct TracedResult {
    pub origin: Origin,
    /// In half-bytes, from an argument's first element or from a storage's start.
    pub offset: i128,
    pub dtype: Dtype,
    pub layout: Layout,
    pub is_weak: bool,
}

/// What a result is a view of.
pub(super) enum Origin {
    Argument(usize),
    Output(usize),
    Captured(Arc<Storage>),
}

impl Trace {
    pub fn new(stream: &Arc<Stream>, body: &Body, arguments: &[Argument], reach: Reach) -> Result<Self> {
        let recorder = Arc::new(Recorder::new(stream.clone()));
        let mut inputs = Vec::new();
        for (position, &argument) in arguments.iter().enumerate() {
            let input = match (argument, reach) {
                (_, Reach::OneCall) => recorder.input_for(argument),
                (Argument::Buffer(buffer), _) => {
                    argument.check_now(stream.device(), false).and_then(|()| stand_in(&recorder, buffer))
                }
                _ => recorder.mark(argument).and_then(|mark| recorder.input_for(Argument::Mark(recorder.serial, mark))),
            };
            inputs.push(input.map_err(|error| error.within(format_args!("args[{position}]")))?);
        }
        let results = body(&recorder, &inputs);
        let mut recording = recorder.take()?;
        let stand_ins = if reach == Reach::Signature { arguments.iter().zip(&inputs).collect() } else { Vec::new() };
        let stand_in_of = |storage: &Arc<Storage>| {
            let holds = |(argument, input): &(&Argument, &Buffer)| {
                matches!(argument, Argument::Buffer(_)) && Arc::ptr_eq(&input.storage, storage)
            };
            stand_ins.iter().position(holds)
        };

        let (mut outputs, mut traced) = (Vec::new(), Vec::new());
        for (number, result) in results?.iter().enumerate() {
            let at_fault = |error: crate::base::Error| error.within(format_args!("result {number}"));
            let (region, mut offset) =
                (recording.region(&result.storage).map_err(at_fault)?, i128::from(result.offset));
            let origin = if let Some(position) = stand_in_of(&result.storage) {
                offset -= i128::from(inputs[position].offset);
                Origin::Argument(position)
            } else if result.storage.is_placed() {
                Origin::Captured(result.storage.clone())
            } else if let Some(known) = outputs.iter().position(|output: &Output| output.region == region) {
                Origin::Output(known)
            } else {
                outputs.push(Output::holding(result, region)?);
                Origin::Output(outputs.len() - 1)
            };
            let Buffer { dtype, is_weak, .. } = *result;
            traced.push(TracedResult { origin, offset, dtype, layout: result.layout.clone(), is_weak });
        }

        recording.marks.split_off_regions(&mut recording.graph)?;
        for (number, (region, storage)) in
            recording.graph.bindings.regions.iter_mut().zip(&recording.storages).enumerate()
        {
            // All that has elements in a stand-in has moved to its mark's region.
            let bytes = if stand_in_of(storage).is_some() { 0 } else { storage.bytes };
            let is_temporary = !storage.is_placed() && outputs.iter().all(|output| output.region != number);
            region.temporary_bytes = is_temporary.then_some(bytes);
        }
        Self::build(stream, &recording, outputs, traced)
    }

    fn build(
        stream: &Stream,
        recording: &Recording,
        mut outputs: Vec<Output>,
        results: Vec<TracedResult>,
    ) -> Result<Self> {
        let graph = optimise(stream, &recording.graph, Shapes::Varying)?;
        let parameter = |replaceable: &Replaceable| match replaceable {
            Replaceable::Scalar(_) => Parameter::Scalar,
            Replaceable::Buffer(marked) => Parameter::Array {
                region: marked.region,
                is_written: marked.effect.writes,
                traced_at: marked.buffer.view().at,
                alignment: marked.alignment,
            },
        };
        let parameters: Vec<_> = recording.marks.all.iter().map(|mark| parameter(&mark.replaceable)).collect();

        let is_captured = |region: usize| recording.storages.get(region).is_some_and(|storage| storage.is_placed());
        let uses = graph.region_uses().into_iter().enumerate().filter(|&(region, _)| is_captured(region));
        let captured: Vec<_> =
            uses.filter_map(|(region, is_written)| Some((recording.storages[region].clone(), is_written?))).collect();
        let writes_outside = captured.iter().any(|&(_, is_written)| is_written)
            || parameters.iter().any(|parameter| matches!(parameter, Parameter::Array { is_written: true, .. }));
        let places = graph.nodes.iter().flat_map(Node::places).filter(|place| is_captured(place.region));
        let fixed = writes_outside.then(|| FixedViews::new(places, &graph.bindings));
        // Outputs are numbered as results first name them, so equal counts mean that each result has its own.
        let results_are_outputs =
            outputs.len() == results.len() && outputs.iter().zip(&results).all(|(output, result)| output.is(result));
        for output in &mut outputs {
            output.may_be_mapped = results_are_outputs && output.is_only_stored(&graph);
        }
        Ok(Self { arena: Arena::of(&graph), graph, parameters, captured, fixed, outputs, results, results_are_outputs })
    }

    pub fn describe(&self, stream: &Stream) -> String {
        describe("function", stream.device(), &self.graph, self.arena.bytes)
    }
}

/// A marked buffer with no memory, laid out as `buffer` is. It is aligned alike too, so that the code that is compiled
/// for it serves this call.
fn stand_in(recorder: &Recorder, buffer: &Buffer) -> Result<Buffer> {
    let view = buffer.view();
    let (start, end) = (view.extent().start, view.extent().end);
    let lead = start.half_bytes() % VECTOR_HALF_BYTES;
    let bytes = (lead + end.distance_from(start) as u64).div_ceil(2);
    let storage = recorder.create_buffer(Dtype::Uint8, &[bytes as i64])?.storage.clone();
    let offset = i128::from(lead) + i128::from(view.at.distance_from(start));
    let mut stand_in = Buffer::within(storage, offset, buffer.dtype, buffer.layout.clone())?;
    stand_in.is_weak = buffer.is_weak;
    recorder.mark(Argument::Buffer(&stand_in))?;
    Ok(stand_in)
}
